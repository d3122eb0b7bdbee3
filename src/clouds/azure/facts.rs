//! What one Azure subscription has in one region. The field names are the facts file's format.
//! Azure ignores letter case, so every key is in lower case.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

use crate::facts::{Fact, Table};
use crate::openshift::install_config::Architecture;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Facts {
    pub subscription: Fact<String>,
    /// What a cluster's Secret gives the machines that leave it out.
    pub defaults: Fact<Defaults>,
    /// Whether these facts are of a region. It is asked for machines that name none, and the first decides.
    pub is_of_region: Table<bool>,
    pub regions: Fact<Vec<String>>,
    /// Empty for a region that does not exist.
    pub sizes: Fact<BTreeMap<String, Size>>,
    pub usages: Fact<BTreeMap<String, Usage>>,
    pub network_usages: Fact<BTreeMap<String, Usage>>,
    /// What Azure Policy has against a VM, by its [`PolicyQuestion`].
    pub policy_denials: Table<Vec<Denial>>,
    /// Those of the region, by `GROUP/NAME` as Azure spells them.
    pub all_networks: Fact<BTreeMap<String, Network>>,
    /// The public ones, each as `GROUP/DOMAIN`.
    pub dns_zones: Fact<Vec<String>>,
    /// These are keyed by [`path`].
    pub networks: Table<Network>,
    pub images: Table<Image>,
    pub resources: Table<Resource>,
    /// Whether a resource group has anything in it.
    pub group_in_use: Table<bool>,
    /// Whether an image's terms have been accepted.
    pub agreements: Table<bool>,
    /// True for each that exists.
    pub dns_records: Table<bool>,
    /// The state of a resource provider, or of one of its features.
    pub registrations: Table<String>,
}

/// Each is empty if there is none.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Defaults {
    pub region: String,
    pub group: String,
}

/// A VM, as far as policies usually look at one. As JSON, it is a key.
#[derive(Serialize, Deserialize)]
pub struct PolicyQuestion {
    /// The address of its group. Empty for one that is yet to be created.
    pub group: String,
    pub size: String,
    pub tags: BTreeMap<String, String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Denial {
    /// The name of the assignment.
    pub policy: String,
    pub of: Denied,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Denied {
    Size,
    Location,
    /// Azure does not say for what.
    Machine,
}

impl Facts {
    pub fn size(&self, name: &str) -> Option<&Size> {
        self.sizes.get().ok()?.get(&name.to_ascii_lowercase())
    }
}

/// Addresses are keys in facts files, so this set must not change.
const ESCAPED_IN_NAME: &AsciiSet = &NON_ALPHANUMERIC.remove(b'*').remove(b'-').remove(b'.').remove(b'_');

/// A resource's address, below the subscription unless it starts with one. Names are escaped, so each stays one part.
pub fn path<'a>(parts: impl IntoIterator<Item = &'a str>) -> String {
    let mut path = String::with_capacity(160);
    for part in parts {
        path.push('/');
        path.extend(utf8_percent_encode(part, ESCAPED_IN_NAME));
    }
    path.make_ascii_lowercase();
    path
}

/// One name, escaped as in a [`path`].
#[cfg(feature = "azure")]
pub fn escaped(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED_IN_NAME).to_string()
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Size {
    pub name: String,
    /// The key of its quota.
    pub family: Option<String>,
    /// In Azure's order, restricted ones included.
    pub zones: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub restricted: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub restricted_zones: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ultra_zones: Vec<String>,
    /// Under Azure's own names. One that is missing is unknown, not false.
    pub capabilities: BTreeMap<String, String>,
}

impl Size {
    pub fn capability(&self, name: &str) -> Option<&str> {
        self.capabilities.get(name).map(String::as_str)
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.capability(name).map(|value| value.eq_ignore_ascii_case("true"))
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.capability(name)?.parse().ok()
    }

    /// Whether it boots images of a Hyper-V generation, such as `V2`.
    pub fn boots(&self, generation: &str) -> Option<bool> {
        let mut generations = self.capability("HyperVGenerations")?.split(',');
        Some(generations.any(|listed| listed.trim().eq_ignore_ascii_case(generation)))
    }

    pub fn open_zones(&self) -> impl Iterator<Item = &String> {
        self.zones.iter().filter(|zone| !self.restricted && !self.restricted_zones.contains(zone))
    }

    pub fn architecture(&self) -> Option<Architecture> {
        Architecture::parse(self.capability("CpuArchitectureType")?)
    }

    pub fn has_ultra(&self) -> bool {
        !self.ultra_zones.is_empty() || self.flag("UltraSSDAvailable") == Some(true)
    }

    /// Whether it has Ultra disks in some zones, but not in this one.
    pub fn lacks_ultra_in(&self, zone: &str) -> bool {
        !self.ultra_zones.is_empty() && !self.ultra_zones.iter().any(|ultra| ultra == zone)
    }

    pub fn is_confidential(&self) -> bool {
        matches!(self.capability("ConfidentialComputingType"), Some("SNP" | "TDX"))
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Usage {
    pub name: String,
    pub label: String,
    pub limit: i64,
    pub used: i64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Network {
    pub location: String,
    pub subnets: Vec<Subnet>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Subnet {
    pub name: String,
    pub prefixes: Vec<ipnet::IpNet>,
    pub nat_gateway: bool,
    pub addresses_in_use: Option<i64>,
}

impl Subnet {
    /// Azure keeps five of each IPv4 range for itself. `None` if it has no such range.
    pub fn usable_addresses(&self) -> Option<i64> {
        let ranges = self.prefixes.iter().filter(|range| range.addr().is_ipv4());
        ranges.map(|range| (1_i64 << (32 - range.prefix_len())) - 5).reduce(i64::saturating_add)
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub generation: Option<String>,
    pub architecture: Option<String>,
    pub disk_gib: Option<i64>,
    /// The purchase plan's publisher, product and name.
    pub plan: Option<[String; 3]>,
    /// Where a managed or gallery image can be used. Empty if no version of it can.
    pub regions: Option<Vec<String>>,
    /// The call that failed to tell them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why_no_regions: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub specialized: bool,
    /// The version that a marketplace image's `latest` stands for.
    pub newest: Option<String>,
}

/// Anything of which only a little matters.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resource {
    pub location: String,
    /// A storage account's SKU, or an encryption set's type.
    pub kind: Option<String>,
    /// Keys of the tags by which a cluster claims it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cluster_tags: Vec<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_in_lower_case_and_each_name_is_one_part() {
        assert_eq!(path(["resourceGroups", "My-RG_1.*"]), "/resourcegroups/my-rg_1.*");
        assert_eq!(path(["a/../b", "", "%2F"]), "/a%2f..%2fb//%252f");
    }

    #[test]
    fn a_path_escapes_the_bytes_that_facts_files_have_escaped() {
        assert_eq!(
            path([r##" !"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"##]),
            "/%20%21%22%23%24%25%26%27%28%29*%2b%2c-.%2f%3a%3b%3c%3d%3e%3f%40%5b%5c%5d%5e_%60%7b%7c%7d%7e"
        );
        // Only ASCII letters lose their case.
        assert_eq!(path(["Éé\n"]), "/%c3%89%c3%a9%0a");
    }

    #[test]
    fn a_missing_capability_is_unknown_rather_than_false() {
        let size =
            r#"{"name": "S", "zones": [], "capabilities": {"HyperVGenerations": "V1, v2", "PremiumIO": "False"}}"#;
        let size: Size = serde_json::from_str(size).unwrap();
        assert_eq!(size.boots("V2"), Some(true));
        assert_eq!(size.boots("V3"), Some(false));
        assert_eq!(size.flag("PremiumIO"), Some(false));
        assert_eq!(size.flag("EncryptionAtHostSupported"), None);
    }
}
