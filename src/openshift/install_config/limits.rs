//! What the installer takes on one cloud. Each cloud states its own, and the cloud-neutral rules read them.

use super::{Architecture, CredentialsMode, Publish};
use crate::openshift::{Platform, Release, Role};

pub struct InstallLimits {
    pub master_counts: &'static [i64],
    pub compute_pools: &'static [Role],
    /// What the cluster's name must be, besides a DNS name.
    pub cluster_name: Option<NameRule>,
    pub architectures: &'static [Architecture],
    /// Whether the workers may be of another architecture than the control plane.
    pub mixes_architectures: bool,
    pub publish: &'static [Publish],
    pub credentials_modes: &'static [CredentialsMode],
    /// Whether the boot image is looked up in the release's CoreOS stream.
    pub uses_coreos_stream: bool,
    /// The first release that builds the masters and the bootstrap through Cluster API.
    pub cluster_api_since: Release,
    /// Whether a MachineSet itself, and not only its Machines, has the role's labels.
    pub labels_sets_with_role: bool,
}

pub struct NameRule {
    pub allows: fn(&str) -> bool,
    /// Completes "it must be …".
    pub expected: &'static str,
}

/// The cloud that a cluster is to be installed on.
#[derive(Clone, Copy)]
pub struct InstallTarget {
    pub platform: Platform,
    /// The limits of every cloud, since a message may say where else a setting works.
    pub limits_of: fn(Platform) -> &'static InstallLimits,
    /// `None` for a multi-architecture release, or one that is not known.
    pub release_architecture: Option<Architecture>,
}

impl InstallTarget {
    pub fn limits(self) -> &'static InstallLimits {
        (self.limits_of)(self.platform)
    }
}
