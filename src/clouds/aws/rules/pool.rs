//! What only a pool of an install-config has, and a machine does not.

use std::collections::HashSet;

use super::compute::{TOO_SMALL, TYPE_NOT_FOUND};
use super::resources::{PROFILE_NOT_FOUND, check_host};
use super::subnets::Network;
use super::volume::{INVALID, refuse_needless_iops};
use crate::clouds::aws::facts::Facts;
use crate::clouds::aws::placement::Placer;
use crate::clouds::aws::{PoolConfig, defaults};
use crate::finding::Report;
use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
use crate::openshift::Role;
use crate::openshift::install_config::rules::CONFLICT;
use crate::provider::sizes;
use crate::yaml::Text;

pub fn check(placer: &Placer, role: Role, own: &PoolConfig, pool: &PoolConfig, report: &mut Report) {
    let (install, facts) = (placer.install, placer.facts);
    let platform = install.platform;
    install.require_release(defaults::INSTANCE_PROFILES, &pool.iam_profile, report);
    install.require_release(defaults::THROUGHPUT_AND_CPU_OPTIONS, &pool.root_volume.throughput, report);
    install.require_release(defaults::THROUGHPUT_AND_CPU_OPTIONS, &pool.cpu_options, report);
    install.require_release(defaults::DEDICATED_HOSTS_AND_DUAL_STACK, &pool.host_placement, report);

    let layer = if install.release >= defaults::POOLS_MERGED_FIRST { pool } else { own };
    for volume in [&layer.root_volume, &platform.default_machine_platform.root_volume]
        .into_iter()
        .filter(|volume| volume.kind.is_non_empty())
    {
        if install.release < defaults::VOLUME_SIZE_OPTIONAL {
            report.require_as(&INVALID, &volume.size, "by the installer when the volume's `type` is set");
        }
        refuse_needless_iops(&volume.kind, &volume.iops, report);
    }
    if defaults::has_no_published_image(&platform.region) {
        report.require_as(&REQUIRED, &pool.ami_id, "in this region, which has no published boot image");
    }
    if pool.cpu_options.is_present() {
        report.require_present(&pool.cpu_options.confidential_compute);
    }

    if role == Role::Master && !own.instance_type.is_blank() {
        check_default_type(&platform.default_machine_platform.instance_type, facts, report);
    }

    let iam_role = &pool.iam_role;
    if iam_role.is_non_empty() && pool.iam_profile.is_non_empty() {
        report.add(&CONFLICT, iam_role, "cannot stand beside `iamProfile`").related(&pool.iam_profile, "the profile");
    }
    if iam_role.is_non_empty()
        && matches!(report.require_fact(facts.roles.get(iam_role), "IAM role", iam_role), Some(None))
    {
        report.add(&PROFILE_NOT_FOUND, iam_role, format!("IAM role {iam_role} does not exist"));
    }

    let groups = &pool.additional_security_group_ids;
    let most = defaults::most_additional_groups(install.release);
    if groups.len() > most {
        report.add(&NOT_ALLOWED, groups, format!("lists {} groups; the most is {most}", groups.len()));
    }
    if groups.is_non_empty() && matches!(placer.network, Network::Created) {
        report.add(
            &CONFLICT,
            groups,
            "needs existing subnets: a group belongs to a VPC, and this cluster's is yet to be created",
        );
    }

    check_hosts(role, pool, facts, report);
}

/// The installer holds the default type to the control plane's minimum, even when only workers use it.
fn check_default_type(name: &Text, facts: &Facts, report: &mut Report) {
    let Some(found) =
        name.if_non_empty().and_then(|name| report.require_fact(facts.instance_type(name), "instance type", name))
    else {
        return;
    };
    let Some(found) = found else {
        let known = facts.all_types.get().into_iter().flat_map(|all| all.keys()).map(String::as_str);
        report.not_found(&TYPE_NOT_FOUND, "instance type", name, known);
        return;
    };
    if let Some(reason) = sizes::below_minimum(Role::Master, found) {
        let text = format!("instance type {name} {reason}, and the installer asks that of `defaultMachinePlatform`");
        report.add(&TOO_SMALL, name, text).help("move `type` to the compute pool");
    }
}

fn check_hosts(role: Role, pool: &PoolConfig, facts: &Facts, report: &mut Report) {
    let Some(hosts) = pool.host_placement.if_present() else { return };
    if role != Role::Worker {
        report.add(&CONFLICT, hosts, "is for the worker pool only");
    } else if hosts.dedicated_host.is_empty() == (hosts.affinity.as_str() == "DedicatedHost") {
        report.add(
            &CONFLICT,
            hosts,
            "needs `dedicatedHost` with affinity DedicatedHost, and takes none with any other",
        );
    }
    let mut taken = HashSet::new();
    for id in hosts.dedicated_host.iter().map(|host| &host.id) {
        check_host(id, facts, report);
        let Some(zone) = facts.hosts.peek().and_then(|known| known.get(&id.value)) else { continue };
        if pool.zones.is_non_empty() && !pool.zones.iter().any(|own| own.value == *zone) {
            report.add(&CONFLICT, id, format!("dedicated host {id} is in {zone}, which is not a zone of the pool"));
        } else if !taken.insert(zone) {
            report.add(&CONFLICT, id, format!("dedicated host {id} is a second one in {zone}"));
        }
    }
}
