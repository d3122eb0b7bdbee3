//! The installer's defaults and names on AWS, by release.

use crate::openshift::install_config::{Architecture, CredentialsMode, InstallLimits, Publish};
use crate::openshift::{Release, Role};

pub const INSTALL: InstallLimits = InstallLimits {
    master_counts: &[1, 3, 5],
    compute_pools: &[Role::Worker, Role::Edge],
    cluster_name: None,
    architectures: &[Architecture::Amd64, Architecture::Arm64],
    mixes_architectures: true,
    publish: &[Publish::External, Publish::Internal],
    credentials_modes: &[CredentialsMode::Mint, CredentialsMode::Passthrough, CredentialsMode::Manual],
    uses_coreos_stream: true,
    cluster_api_since: Release(4, 16),
    labels_sets_with_role: false,
};

pub const ROOT_GIB: i64 = 120;
pub const INSTANCE_PROFILES: Release = Release(4, 17);
pub const ALL_TAGS_VALIDATED: Release = Release(4, 18);
pub const SUBNET_ROLES: Release = Release(4, 19);
pub const OWNED_VPC_REFUSED: Release = Release(4, 20);
pub const THROUGHPUT_AND_CPU_OPTIONS: Release = Release(4, 21);
pub const POOLS_MERGED_FIRST: Release = Release(4, 21);
pub const VOLUME_SIZE_OPTIONAL: Release = Release(4, 21);
pub const DEDICATED_HOSTS_AND_DUAL_STACK: Release = Release(4, 22);

/// The types that the installer tries, in order.
pub fn instance_types(release: Release, architecture: Architecture, single_master: bool) -> Vec<&'static str> {
    let (own, shared): (&[&str], &[&str]) = match (architecture, single_master) {
        (Architecture::Arm64, false) => return vec!["m6g.xlarge"],
        (Architecture::Arm64, true) => return vec!["m6g.2xlarge"],
        (_, false) => (&["m6i.xlarge", "m5.xlarge", "r5.xlarge"], &["c5.2xlarge", "m5.2xlarge", "c5d.2xlarge"]),
        (_, true) => (&["m6i.2xlarge", "m5.2xlarge", "r5.2xlarge"], &["c5.2xlarge", "c5d.2xlarge"]),
    };
    [own, shared, release.pick([(Release::OLDEST, &[]), (Release(4, 15), &["r5.2xlarge"][..])])].concat()
}

pub fn most_additional_groups(release: Release) -> usize {
    release.pick([(Release::OLDEST, 15), (Release(4, 16), 10)])
}

pub fn volume_type(role: Role) -> &'static str {
    if role == Role::Edge { "gp2" } else { "gp3" }
}

/// A zone that the installer keeps out of the VPCs it creates, since it offers few current types.
pub fn skips_zone(release: Release, zone: &str) -> bool {
    release >= Release(4, 19) && zone == "us-east-1e"
}

/// What follows the infra ID in the name of a created subnet.
pub fn subnet_name(release: Release, public: bool, zone: &str) -> String {
    let prefix = release.pick([(Release::OLDEST, ""), (Release(4, 16), "subnet-")]);
    format!("{prefix}{}-{zone}", if public { "public" } else { "private" })
}

/// What follows the infra ID in the names of a role's security groups.
pub fn security_groups(release: Release, role: Role) -> &'static [&'static str] {
    match role.is_control_plane() {
        true => {
            release.pick([(Release::OLDEST, &["master-sg"]), (Release(4, 16), &["node", "lb", "controlplane"][..])])
        }
        false => release.pick([(Release::OLDEST, &["worker-sg"]), (Release(4, 16), &["node", "lb"][..])]),
    }
}

/// Elsewhere, the installer cannot copy the boot image into a region that its stream lacks.
pub fn is_standard_partition(region: &str) -> bool {
    !["us-gov-", "cn-", "us-iso", "eusc-"].iter().any(|prefix| region.starts_with(prefix))
}

pub fn has_no_published_image(region: &str) -> bool {
    ["cn-", "us-iso"].iter().any(|prefix| region.starts_with(prefix))
}

pub fn is_region_name(region: &str) -> bool {
    region.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// Whether the name has the form of `us-east-1`, and is not of China's partition.
pub fn is_public_region(region: &str) -> bool {
    let is_word = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_number = |part: &str| (1..=2).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
    let parts: Vec<&str> = region.split('-').collect();
    let [area, side, number] = parts[..] else { return false };
    area.len() == 2 && area != "cn" && is_word(area) && is_word(side) && is_number(number)
}
