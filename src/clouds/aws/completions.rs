//! Well-known values, for an editor to complete. No rule reads them: only the cloud says what exists.

const REGIONS: &str = "af-south-1 ap-east-1 ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-south-2 ap-southeast-1 \
    ap-southeast-2 ap-southeast-3 ap-southeast-4 ca-central-1 ca-west-1 eu-central-1 eu-central-2 eu-north-1 \
    eu-south-1 eu-south-2 eu-west-1 eu-west-2 eu-west-3 il-central-1 me-central-1 me-south-1 sa-east-1 us-east-1 \
    us-east-2 us-gov-east-1 us-gov-west-1 us-west-1 us-west-2";

pub const DISK_TYPES: &[&str] = &["gp3", "gp2", "io1", "io2"];

pub fn regions() -> Vec<&'static str> {
    REGIONS.split(' ').collect()
}

/// The usual families, in the sizes that suit a node.
pub fn types() -> Vec<String> {
    let families = ["m6i", "m7i", "m6a", "m5", "c6i", "c7i", "r6i", "r7i", "m6g", "m7g", "g4dn", "g5", "g6"];
    let sizes = ["xlarge", "2xlarge", "4xlarge", "8xlarge"];
    families.iter().flat_map(|family| sizes.map(|size| format!("{family}.{size}"))).collect()
}
