//! What the installer takes on OpenStack. It has no default flavor or zones.

use strum::VariantArray;

use crate::openshift::install_config::gates::Gate;
use crate::openshift::install_config::{Architecture, CredentialsMode, InstallLimits, NameRule, Publish};
use crate::openshift::{Release, Releases, Role};

pub const INSTALL: InstallLimits = InstallLimits {
    master_counts: &[3],
    compute_pools: &[Role::Worker],
    cluster_name: Some(NameRule { allows: |name| !name.contains('.'), expected: "a name without dots" }),
    architectures: Architecture::VARIANTS,
    mixes_architectures: Releases::NONE,
    publish: &[Publish::External],
    credentials_modes: &[(CredentialsMode::Passthrough, Releases::since(Release(4, 21)))],
    cluster_mtu: None,
    assigns_ipv6_range: false,
    // The boot image is named after the cluster.
    uses_coreos_stream: false,
    cluster_api_since: Release(4, 16),
    sorts_failure_domains: Releases::NONE,
    labels_sets_with_role: true,
};

// The first release with each feature or behaviour.
pub const IPV6_FIRST: Release = Release(4, 15);
pub const OWN_BALANCER_ANYWHERE: Release = Release(4, 15);
pub const SUBNET_BY_TAG_ALONE: Release = Release(4, 16);
pub const NO_TRUNKS: Release = Release(4, 17);
pub const IPV6_ONLY: Release = Release(4, 18);
pub const OWN_BALANCER_NEEDS_VIPS: Release = Release(4, 19);
pub const VIPS_IN_RANGES_ORDER: Release = Release(4, 20);
pub const DNS_RECORDS_TYPE: Release = Release(4, 21);
/// Early builds of it refuse a user-managed load balancer's VIP in the allocation pool.
pub const OWN_BALANCER_OUTSIDE_POOL: Releases = Releases::only(Release(4, 20));

pub const CONTROL_PLANE_PORT_GATES: &[Gate] = &[Gate::TechPreviewOnly(Releases::only(Release(4, 14)))];
pub const EXTERNAL_RECORDS_GATES: &[Gate] = &[Gate::Preview("OnPremDNSRecords", Releases::since(DNS_RECORDS_TYPE))];
