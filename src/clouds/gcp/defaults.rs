//! The installer's limits and defaults on GCP, by release.

use super::series::{PD_SSD, Series};
use super::{Gcp, PlatformConfig, PoolConfig};
use crate::openshift::install_config::gates::Gate;
use crate::openshift::install_config::{Architecture, CredentialsMode, InstallLimits, NameRule, Publish};
use crate::openshift::{Release, Releases, Role};
use crate::provider::{Install, MachinePool};

pub const INSTALL: InstallLimits = InstallLimits {
    master_counts: &[1, 3, 5],
    compute_pools: &[Role::Worker],
    cluster_name: Some(NameRule {
        allows: is_cluster_name,
        expected: "a name that starts with a letter, not with `goog`, and holds nothing like `google`",
    }),
    architectures: &[Architecture::Amd64, Architecture::Arm64],
    mixes_architectures: Releases::since(Release(4, 17)),
    publish: &[Publish::External, Publish::Internal],
    credentials_modes: &[
        (CredentialsMode::Mint, Releases::ALL),
        (CredentialsMode::Passthrough, Releases::ALL),
        (CredentialsMode::Manual, Releases::ALL),
    ],
    cluster_mtu: None,
    assigns_ipv6_range: false,
    uses_coreos_stream: true,
    cluster_api_since: CLUSTER_API,
    sorts_failure_domains: Releases::up_to(Release(4, 16)),
    labels_sets_with_role: false,
};

pub const OWN_DNS: Release = Release(4, 15);
pub const MORE_DISK_TYPES: Release = Release(4, 16);
pub const TAGS_ON_MACHINES: Release = Release(4, 16);
pub const CLUSTER_API: Release = Release(4, 17);
pub const DISK_TABLE: Release = Release(4, 17);
pub const ANY_SERVICE_ACCOUNT: Release = Release(4, 17);
const DEFAULT_KEY_LOCATION: Release = Release(4, 20);
pub const SERVICE_ENDPOINTS: Release = Release(4, 19);
pub const PRIVATE_ZONE: Release = Release(4, 20);
pub const PRIVATE_SERVICE_CONNECT: Release = Release(4, 21);
pub const UNMANAGED_FIREWALL: Release = Release(4, 21);
pub const SPOT_MACHINES: Release = Release(4, 21);
pub const DISK_TYPE_BY_SERIES: Release = Release(4, 22);
pub const NO_AI_ZONES: Release = Release(4, 22);
/// Earlier releases apply the defaults of a key and a disk type to each layer, before they merge them.
const DEFAULTS_AFTER_MERGING: Release = Release(5, 0);
pub const ACCOUNT_OF_SCOPED_PROJECT: Release = Release(5, 0);

pub const LABELS_AND_TAGS_GATES: &[Gate] = &[
    Gate::TechPreviewOnly(Releases::only(Release(4, 14))),
    Gate::Preview("GCPLabelsTags", Releases::between(Release(4, 15), Release(4, 16))),
];
pub const OWN_DNS_GATES: &[Gate] = &[
    Gate::Preview("GCPClusterHostedDNS", Releases::between(OWN_DNS, Release(4, 19))),
    Gate::Preview("GCPClusterHostedDNSInstall", Releases::only(Release(4, 20))),
];
pub const SERVICE_ENDPOINT_GATES: &[Gate] = &[
    Gate::Preview("GCPCustomAPIEndpoints", Releases::only(SERVICE_ENDPOINTS)),
    Gate::Preview("GCPCustomAPIEndpointsInstall", Releases::only(Release(4, 20))),
];

pub const DISK_GIB: i64 = 128;
pub const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

/// The pool with what it inherits, and with the release's defaults.
pub fn complete(install: &Install<Gcp>, pool: &MachinePool<Gcp>) -> PoolConfig {
    let Install { platform, release, .. } = *install;
    let mut own = pool.platform.clone();
    let mut inherited = platform.default_machine_platform.value.clone();
    if release < DEFAULTS_AFTER_MERGING {
        default_key(&mut own, platform, release);
        default_key(&mut inherited, platform, release);
        // A type in `defaultMachinePlatform` is overlooked.
        default_disk_type(&mut own, release);
    }
    let mut merged = own.merged(&inherited);
    if release >= DEFAULTS_AFTER_MERGING {
        default_key(&mut merged, platform, release);
        default_disk_type(&mut merged, release);
    }
    // The same for every role, and for a single node.
    let is_arm = pool.architecture.value == Architecture::Arm64;
    merged.machine_type.default_to(if is_arm { "t2a-standard-4" } else { "n2-standard-4" });
    merged.os_disk.disk_type.default_to(PD_SSD);
    merged.os_disk.size.default_to(DISK_GIB);
    merged
}

/// Gives a key that lacks them the cluster's project and region.
fn default_key(pool: &mut PoolConfig, platform: &PlatformConfig, release: Release) {
    let key = &mut pool.os_disk.encryption_key.kms_key;
    if release >= DEFAULT_KEY_LOCATION && key.is_present() {
        key.project.default_to(platform.project.as_str());
        key.location.default_to(platform.region.as_str());
    }
}

fn default_disk_type(pool: &mut PoolConfig, release: Release) {
    if release >= DISK_TYPE_BY_SERIES
        && let Some([usual, ..]) = Series::of(&pool.machine_type).disk_types(release)
    {
        pool.os_disk.disk_type.default_to(*usual);
    }
}

fn is_cluster_name(name: &str) -> bool {
    name.starts_with(char::is_alphabetic) && !name.starts_with("goog") && !name.replace('0', "o").contains("google")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cluster_may_not_be_named_like_google() {
        assert!(is_cluster_name("good"));
        for name in ["1st", "goog-1", "my-google", "my-g00gle"] {
            assert!(!is_cluster_name(name), "{name}");
        }
    }
}
