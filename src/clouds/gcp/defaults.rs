//! The installer's limits and defaults on GCP, by release.

use crate::openshift::install_config::{Architecture, CredentialsMode, InstallLimits, NameRule, Publish};
use crate::openshift::{Release, Role};

pub const INSTALL: InstallLimits = InstallLimits {
    master_counts: &[1, 3, 5],
    compute_pools: &[Role::Worker],
    cluster_name: Some(NameRule {
        allows: is_cluster_name,
        expected: "a name that starts with a letter, not with `goog`, and holds nothing like `google`",
    }),
    architectures: &[Architecture::Amd64, Architecture::Arm64],
    mixes_architectures: true,
    publish: &[Publish::External, Publish::Internal],
    credentials_modes: &[CredentialsMode::Mint, CredentialsMode::Passthrough, CredentialsMode::Manual],
    uses_coreos_stream: true,
    cluster_api_since: CLUSTER_API,
    labels_sets_with_role: false,
};

pub const OWN_DNS: Release = Release(4, 15);
pub const MORE_DISK_TYPES: Release = Release(4, 16);
pub const TAGS_ON_MACHINES: Release = Release(4, 16);
pub const CLUSTER_API: Release = Release(4, 17);
pub const DISK_TABLE: Release = Release(4, 17);
pub const ANY_SERVICE_ACCOUNT: Release = Release(4, 17);
pub const CONFIDENTIAL_TECHNOLOGIES: Release = Release(4, 19);
pub const DEFAULT_KEY_LOCATION: Release = Release(4, 20);
pub const PRIVATE_ZONE: Release = Release(4, 20);
pub const PRIVATE_SERVICE_CONNECT: Release = Release(4, 21);
pub const UNMANAGED_FIREWALL: Release = Release(4, 21);
pub const DISK_TYPE_BY_SERIES: Release = Release(4, 22);
pub const NO_AI_ZONES: Release = Release(4, 22);
/// Earlier releases apply the defaults of a key and a disk type to each layer, before they merge them.
pub const DEFAULTS_AFTER_MERGING: Release = Release(5, 0);
pub const ACCOUNT_OF_SCOPED_PROJECT: Release = Release(5, 0);

pub const DISK_GIB: i64 = 128;
pub const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

/// The same for every role, and for a single node.
pub fn machine_type(architecture: Architecture) -> &'static str {
    if architecture == Architecture::Arm64 { "t2a-standard-4" } else { "n2-standard-4" }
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
