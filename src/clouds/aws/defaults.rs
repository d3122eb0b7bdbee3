//! The installer's defaults and names on AWS, by release.

use crate::openshift::install_config::gates::Gate;
use crate::openshift::install_config::{Architecture, CredentialsMode, InstallLimits, Publish};
use crate::openshift::{Release, Releases, Role};

pub const INSTALL: InstallLimits = InstallLimits {
    master_counts: &[1, 3, 5],
    compute_pools: &[Role::Worker, Role::Edge],
    cluster_name: None,
    architectures: &[Architecture::Amd64, Architecture::Arm64],
    mixes_architectures: Releases::since(Release(4, 17)),
    publish: &[Publish::External, Publish::Internal],
    credentials_modes: &[
        (CredentialsMode::Mint, Releases::ALL),
        (CredentialsMode::Passthrough, Releases::ALL),
        (CredentialsMode::Manual, Releases::ALL),
    ],
    // The VPC's MTU of 9001, less the overlay's 100 bytes.
    cluster_mtu: Some((1000, 8901)),
    assigns_ipv6_range: true,
    uses_coreos_stream: true,
    cluster_api_since: Release(4, 16),
    sorts_failure_domains: Releases::NONE,
    labels_sets_with_role: false,
};

pub const ROOT_GIB: i64 = 120;
/// With an infra ID after it, the tag by which a cluster claims a resource.
pub const CLUSTER_TAG: &str = "kubernetes.io/cluster/";

// The first release with each feature or behaviour.
pub const OWN_ADDRESS_POOL: Release = Release(4, 16);
pub const BEST_EFFORT_DELETION: Release = Release(4, 16);
pub const VPC_BY_CLUSTER_API: Release = Release(4, 16);
pub const INSTANCE_PROFILES: Release = Release(4, 17);
pub const ALL_TAGS_VALIDATED: Release = Release(4, 18);
pub const SPACES_IN_TAGS: Release = Release(4, 18);
pub const OWN_DNS: Release = Release(4, 18);
pub const SUBNET_ROLES: Release = Release(4, 19);
pub const OWNED_VPC_REFUSED: Release = Release(4, 20);
pub const NO_EXPERIMENTAL_TAGS: Release = Release(4, 20);
pub const THROUGHPUT_AND_CPU_OPTIONS: Release = Release(4, 21);
pub const POOLS_MERGED_FIRST: Release = Release(4, 21);
pub const VOLUME_SIZE_OPTIONAL: Release = Release(4, 21);
pub const DEDICATED_HOSTS_AND_DUAL_STACK: Release = Release(4, 22);

pub const OWN_DNS_GATES: &[Gate] = &[
    Gate::Preview("AWSClusterHostedDNS", Releases::between(OWN_DNS, Release(4, 19))),
    Gate::Preview("AWSClusterHostedDNSInstall", Releases::between(Release(4, 20), Release(4, 22))),
    Gate::OnByDefault("AWSClusterHostedDNSInstall", Releases::since(Release(5, 0))),
];
pub const DEDICATED_HOST_GATES: &[Gate] =
    &[Gate::Preview("AWSDedicatedHosts", Releases::since(DEDICATED_HOSTS_AND_DUAL_STACK))];
pub const DUAL_STACK_GATES: &[Gate] =
    &[Gate::Preview("AWSDualStackInstall", Releases::since(DEDICATED_HOSTS_AND_DUAL_STACK))];
pub const SOVEREIGN_CLOUD_GATES: &[Gate] =
    &[Gate::Preview("AWSEuropeanSovereignCloudInstall", Releases::since(Release(4, 22)))];

/// The types that the installer tries, in order.
pub fn instance_types(release: Release, architecture: Architecture, is_single_master: bool) -> Vec<&'static str> {
    if architecture == Architecture::Arm64 {
        return vec![if is_single_master { "m6g.2xlarge" } else { "m6g.xlarge" }];
    }
    let mut types = if is_single_master {
        vec!["m6i.2xlarge", "m5.2xlarge", "r5.2xlarge", "c5.2xlarge", "c5d.2xlarge"]
    } else {
        vec!["m6i.xlarge", "m5.xlarge", "r5.xlarge", "c5.2xlarge", "m5.2xlarge", "c5d.2xlarge"]
    };
    if release >= Release(4, 15) && !is_single_master {
        types.push("r5.2xlarge");
    }
    types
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
pub fn private_subnet_name(release: Release, zone: &str) -> String {
    format!("{}private-{zone}", subnet_prefix(release))
}

pub fn public_subnet_name(release: Release, zone: &str) -> String {
    format!("{}public-{zone}", subnet_prefix(release))
}

fn subnet_prefix(release: Release) -> &'static str {
    release.pick([(Release::OLDEST, ""), (Release(4, 16), "subnet-")])
}

/// What follows the infra ID in the names of a role's security groups.
pub fn security_groups(release: Release, role: Role) -> &'static [&'static str] {
    if role.is_control_plane() {
        release.pick([(Release::OLDEST, &["master-sg"]), (Release(4, 16), &["node", "lb", "controlplane"][..])])
    } else {
        release.pick([(Release::OLDEST, &["worker-sg"]), (Release(4, 16), &["node", "lb"][..])])
    }
}

/// Elsewhere, the installer cannot copy the boot image into a region that its stream lacks.
pub fn is_standard_partition(region: &str) -> bool {
    !["us-gov-", "cn-", "us-iso", "eusc-"].iter().any(|prefix| region.starts_with(prefix))
}

/// Where the partition's global services are. `None` in one whose regions shiftvet does not know.
#[cfg(feature = "aws")]
pub fn home_region(region: &str) -> Option<&'static str> {
    if region.starts_with("us-gov-") {
        Some("us-gov-west-1")
    } else if region.starts_with("cn-") {
        Some("cn-north-1")
    } else {
        is_standard_partition(region).then_some("us-east-1")
    }
}

pub fn is_european_sovereign(region: &str) -> bool {
    region.starts_with("eusc-")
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_more_default_type_is_tried_from_4_15() {
        let before = instance_types(Release(4, 14), Architecture::Amd64, false);
        assert_eq!(before, ["m6i.xlarge", "m5.xlarge", "r5.xlarge", "c5.2xlarge", "m5.2xlarge", "c5d.2xlarge"]);
        assert_eq!(instance_types(Release(4, 15), Architecture::Amd64, false), [before, vec!["r5.2xlarge"]].concat());
    }

    #[test]
    fn a_single_master_gets_twice_the_size() {
        let release = Release(4, 20);
        assert_eq!(instance_types(release, Architecture::Arm64, false), ["m6g.xlarge"]);
        assert_eq!(instance_types(release, Architecture::Arm64, true), ["m6g.2xlarge"]);
        assert_eq!(
            instance_types(release, Architecture::Amd64, true),
            ["m6i.2xlarge", "m5.2xlarge", "r5.2xlarge", "c5.2xlarge", "c5d.2xlarge"]
        );
    }

    #[test]
    fn generated_names_change_in_4_16() {
        assert_eq!(private_subnet_name(Release(4, 15), "us-east-1a"), "private-us-east-1a");
        assert_eq!(public_subnet_name(Release(4, 16), "us-east-1a"), "subnet-public-us-east-1a");
        assert_eq!(security_groups(Release(4, 15), Role::Edge), ["worker-sg"]);
        assert_eq!(security_groups(Release(4, 16), Role::Bootstrap), ["node", "lb", "controlplane"]);
    }

    #[test]
    fn only_regions_of_the_commercial_partition_are_public() {
        for region in ["us-east-1", "ap-southeast-12"] {
            assert!(is_public_region(region), "{region}");
        }
        for region in
            ["cn-north-1", "us-gov-west-1", "eusc-de-east-1", "us-east-1a", "us-east-123", "US-east-1", "us--1", ""]
        {
            assert!(!is_public_region(region), "{region}");
        }
    }
}
