//! Well-known values, for an editor to complete. No rule reads them: only the cloud says what exists.

const REGIONS: &str = "africa-south1 asia-east1 asia-east2 asia-northeast1 asia-northeast2 asia-northeast3 asia-south1 asia-south2 \
    asia-southeast1 asia-southeast2 australia-southeast1 australia-southeast2 europe-central2 europe-north1 \
    europe-southwest1 europe-west1 europe-west2 europe-west3 europe-west4 europe-west6 europe-west8 europe-west9 \
    me-west1 northamerica-northeast1 northamerica-northeast2 southamerica-east1 us-central1 us-east1 us-east4 \
    us-east5 us-south1 us-west1 us-west2 us-west3 us-west4";

pub const DISK_TYPES: &[&str] = &["pd-ssd", "pd-balanced", "hyperdisk-balanced", "pd-standard"];

pub fn regions() -> Vec<&'static str> {
    REGIONS.split(' ').collect()
}

/// The usual families, in the sizes that suit a node.
pub fn types() -> Vec<String> {
    let families =
        ["n2-standard", "n2-highmem", "n2d-standard", "n4-standard", "e2-standard", "t2a-standard", "g2-standard"];
    families.iter().flat_map(|family| [4, 8, 16, 32].map(|vcpus| format!("{family}-{vcpus}"))).collect()
}
