//! What only a pool of an install-config has, and a machine does not.

use super::resources::{PROFILE_NOT_FOUND, check_host};
use super::subnets::Network;
use super::volume::INVALID;
use crate::cloud::aws::placement::Placer;
use crate::cloud::aws::{PoolConfig, defaults};
use crate::finding::Report;
use crate::install_config::rules::CONFLICT;
use crate::source::read::{NOT_ALLOWED, REQUIRED};

pub fn check(placer: &Placer, own: &PoolConfig, pool: &PoolConfig, report: &mut Report) {
    let (install, facts) = (placer.install, placer.facts);
    let platform = &install.config.platform.aws;
    install.require_release(defaults::INSTANCE_PROFILES, &pool.iam_profile, report);
    install.require_release(defaults::THROUGHPUT_AND_CPU_OPTIONS, &pool.root_volume.throughput, report);
    install.require_release(defaults::THROUGHPUT_AND_CPU_OPTIONS, &pool.cpu_options, report);
    install.require_release(defaults::DEDICATED_HOSTS_AND_DUAL_STACK, &pool.host_placement, report);

    let layer = if install.release >= defaults::POOLS_MERGED_FIRST { pool } else { own };
    for volume in [&layer.root_volume, &platform.default_machine_platform.root_volume]
        .into_iter()
        .filter(|volume| volume.kind.is_given())
    {
        report.require_as(&INVALID, &volume.size, "by the installer when the volume's `type` is set");
    }
    if defaults::has_no_published_image(&platform.region) {
        report.require_as(&REQUIRED, &pool.ami_id, "in this region, which has no published boot image");
    }
    if pool.cpu_options.is_set() {
        report.require_present(&pool.cpu_options.confidential_compute);
    }

    let role = &pool.iam_role;
    if role.is_given() && pool.iam_profile.is_given() {
        report.add(&CONFLICT, role, "cannot stand beside `iamProfile`").related(&pool.iam_profile, "the profile");
    } else if role.is_given() && matches!(report.need(facts.roles.get(role), "IAM role", role), Some(None)) {
        report.add(&PROFILE_NOT_FOUND, role, format!("IAM role {role} does not exist"));
    }

    let groups = &pool.additional_security_group_ids;
    if groups.len() > 10 {
        report.add(&NOT_ALLOWED, groups, format!("lists {} groups; the most is 10", groups.len()));
    }
    if groups.is_given() && matches!(placer.network, Network::Created) {
        report.add(
            &CONFLICT,
            groups,
            "needs existing subnets: a group belongs to a VPC, and this cluster's is yet to be created",
        );
    }

    let hosts = &pool.host_placement;
    if hosts.is_set() && hosts.dedicated_host.is_empty() == (hosts.affinity.as_str() == "DedicatedHost") {
        report.add(
            &CONFLICT,
            hosts,
            "needs `dedicatedHost` with affinity DedicatedHost, and takes none with any other",
        );
    }
    hosts.dedicated_host.iter().for_each(|host| check_host(&host.id, facts, report));
}
