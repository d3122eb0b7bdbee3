//! What the installer takes on one cloud. Each cloud states its own, and the cloud-neutral rules read them.

use super::{Architecture, CredentialsMode, Publish};
use crate::openshift::{Platform, Release, Releases, Role};

pub struct InstallLimits {
    pub master_counts: &'static [i64],
    pub compute_pools: &'static [Role],
    /// What the cluster's name must be, besides a DNS name.
    pub cluster_name: Option<NameRule>,
    pub architectures: &'static [Architecture],
    /// Where the workers may be of another architecture than the control plane.
    pub mixes_architectures: Releases,
    pub publish: &'static [Publish],
    pub credentials_modes: &'static [(CredentialsMode, Releases)],
    /// The least and the most `clusterNetworkMTU`, if it may be set.
    pub cluster_mtu: Option<(i64, i64)>,
    /// Whether the cloud gives a new network its IPv6 range, so that `machineNetwork` need not.
    pub assigns_ipv6_range: bool,
    /// Whether the boot image is looked up in the release's CoreOS stream.
    pub uses_coreos_stream: bool,
    /// The first release that builds the masters and the bootstrap through Cluster API.
    pub cluster_api_since: Release,
    /// Where the ControlPlaneMachineSet lists its zones sorted, though the Machines keep the pool's order.
    pub sorts_failure_domains: Releases,
    /// Whether a MachineSet itself, and not only its Machines, has the role's labels.
    pub labels_sets_with_role: bool,
}

pub struct NameRule {
    pub allows: fn(&str) -> bool,
    /// Completes "it must be …".
    pub expected: &'static str,
}

/// When the installer reads the config, which decides what it will mind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstallerRun {
    /// Some time, after the user has put the secrets in.
    Later,
    /// Right after this check, on this very text.
    Next,
    /// Hive puts its own pull secret in, and has the installer pass over unknown keys.
    ByHive,
    /// It has accepted the config, and written an install directory.
    Done,
}

/// The installer that a config is meant for.
#[derive(Clone, Copy)]
pub struct TargetInstaller {
    pub release: Release,
    pub run: InstallerRun,
}

/// The cloud that a cluster is to be installed on.
#[derive(Clone, Copy)]
pub struct InstallTarget {
    pub platform: Platform,
    pub installer: TargetInstaller,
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
