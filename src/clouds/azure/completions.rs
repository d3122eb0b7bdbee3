//! Well-known values, for an editor to complete. No rule reads them: only the cloud says what exists.

const REGIONS: &str = "australiaeast brazilsouth canadacentral centralindia centralus eastasia eastus eastus2 francecentral \
    germanywestcentral israelcentral italynorth japaneast koreacentral northcentralus northeurope norwayeast \
    polandcentral qatarcentral southafricanorth southcentralus southeastasia spaincentral swedencentral \
    switzerlandnorth uaenorth uksouth westeurope westus westus2 westus3";

pub const DISK_TYPES: &[&str] = &["Premium_LRS", "StandardSSD_LRS", "Standard_LRS"];

pub fn regions() -> Vec<&'static str> {
    REGIONS.split(' ').collect()
}

/// The usual families, in the sizes that suit a node.
pub fn types() -> Vec<String> {
    let families = [
        ("D", "s_v3"),
        ("D", "s_v5"),
        ("D", "as_v5"),
        ("D", "ps_v5"),
        ("E", "s_v5"),
        ("F", "s_v2"),
        ("NC", "as_T4_v3"),
    ];
    families
        .iter()
        .flat_map(|(series, traits)| [4, 8, 16].map(|vcpus| format!("Standard_{series}{vcpus}{traits}")))
        .collect()
}
