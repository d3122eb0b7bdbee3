//! What the installer takes on OpenStack. It has no default flavor or zones.

use strum::VariantArray;

use crate::openshift::install_config::{Architecture, CredentialsMode, InstallLimits, NameRule, Publish};
use crate::openshift::{Release, Role};

pub const INSTALL: InstallLimits = InstallLimits {
    master_counts: &[3],
    compute_pools: &[Role::Worker],
    cluster_name: Some(NameRule { allows: |name| !name.contains('.'), expected: "a name without dots" }),
    architectures: Architecture::VARIANTS,
    mixes_architectures: false,
    publish: &[Publish::External],
    credentials_modes: &[CredentialsMode::Passthrough],
    // The boot image is named after the cluster.
    uses_coreos_stream: false,
    cluster_api_since: Release(4, 16),
    labels_sets_with_role: true,
};
