//! What only a pool of an install-config has, and a machine does not.

use std::collections::HashSet;

use super::compute::{TOO_SMALL, TYPE_NOT_FOUND};
use super::resources::{PROFILE_NOT_FOUND, check_host};
use super::subnets::Network;
use super::volume::{INVALID, refuse_needless_iops};
use crate::clouds::aws::config::RootVolume;
use crate::clouds::aws::facts::Facts;
use crate::clouds::aws::placement::Placer;
use crate::clouds::aws::{Aws, PoolConfig, defaults};
use crate::finding::Report;
use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
use crate::openshift::Role;
use crate::openshift::install_config::rules::CONFLICT;
use crate::provider::{Install, MachinePool, sizes};
use crate::yaml::{List, Text};

/// `merged` is the pool's block with what it inherits.
pub fn check(placer: &Placer, pool: &MachinePool<Aws>, merged: &PoolConfig, report: &mut Report) {
    let Placer { install, facts, .. } = placer;
    install.require_release(defaults::INSTANCE_PROFILES, &merged.iam_profile, report);
    install.require_release(defaults::THROUGHPUT_AND_CPU_OPTIONS, &merged.root_volume.throughput, report);
    install.require_release(defaults::THROUGHPUT_AND_CPU_OPTIONS, &merged.cpu_options, report);
    install.require_release(defaults::DEDICATED_HOSTS_AND_DUAL_STACK, &merged.host_placement, report);

    let as_validated = if install.release >= defaults::POOLS_MERGED_FIRST { merged } else { &pool.platform };
    check_root_volume(install, &as_validated.root_volume, report);
    check_root_volume(install, &install.platform.default_machine_platform.root_volume, report);
    if defaults::has_no_published_image(&install.platform.region) {
        report.require_as(&REQUIRED, &merged.ami_id, "in this region, which has no published boot image");
    }
    if merged.cpu_options.is_present() {
        report.require_present(&merged.cpu_options.confidential_compute);
    }
    if pool.role == Role::Master && !pool.platform.instance_type.is_blank() {
        check_default_type(&install.platform.default_machine_platform.instance_type, facts, report);
    }
    check_iam_role(merged, facts, report);
    check_additional_groups(placer, &merged.additional_security_group_ids, report);
    check_hosts(pool.role, merged, facts, report);
}

/// What the installer asks of a volume that has a type.
fn check_root_volume(install: &Install<Aws>, volume: &RootVolume, report: &mut Report) {
    if !volume.kind.is_non_empty() {
        return;
    }
    if install.release < defaults::VOLUME_SIZE_OPTIONAL {
        report.require_as(&INVALID, &volume.size, "by the installer when the volume's `type` is set");
    }
    refuse_needless_iops(&volume.kind, &volume.iops, report);
}

fn check_iam_role(pool: &PoolConfig, facts: &Facts, report: &mut Report) {
    let Some(name) = pool.iam_role.if_non_empty() else { return };
    if pool.iam_profile.is_non_empty() {
        report.add(&CONFLICT, name, "cannot stand beside `iamProfile`").related(&pool.iam_profile, "the profile");
    }
    let Some(arn) = report.require_fact(facts.roles.get(name), "IAM role", name) else { return };
    if arn.is_none() {
        report.add(&PROFILE_NOT_FOUND, name, format!("IAM role {name} does not exist"));
    }
}

fn check_additional_groups(placer: &Placer, groups: &List<String>, report: &mut Report) {
    let most = defaults::most_additional_groups(placer.install.release);
    if groups.len() > most {
        report.add(&NOT_ALLOWED, groups, format!("lists {} groups; the most is {most}", groups.len()));
    }
    if groups.is_non_empty() && matches!(placer.network, Network::Created) {
        let text = "needs existing subnets: a group belongs to a VPC, and this cluster's is yet to be created";
        report.add(&CONFLICT, groups, text);
    }
}

/// The installer holds the default type to the control plane's minimum, even when only workers use it.
fn check_default_type(name: &Text, facts: &Facts, report: &mut Report) {
    if !name.is_non_empty() {
        return;
    }
    let Some(found) = report.require_fact(facts.instance_type(name), "instance type", name) else { return };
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
    let lists_hosts = !hosts.dedicated_host.is_empty();
    let needs_hosts = hosts.affinity.as_str() == "DedicatedHost";
    if role != Role::Worker {
        report.add(&CONFLICT, hosts, "is for the worker pool only");
    } else if lists_hosts != needs_hosts {
        let text = "needs `dedicatedHost` with affinity DedicatedHost, and takes none with any other";
        report.add(&CONFLICT, hosts, text);
    }
    let mut zones_with_host = HashSet::new();
    for id in hosts.dedicated_host.iter().map(|host| &host.id) {
        check_host(id, facts, report);
        let Some(zone) = facts.peek_host_zone(id) else { continue };
        if pool.zones.is_non_empty() && !pool.zones.iter().any(|listed| listed.value == zone) {
            report.add(&CONFLICT, id, format!("dedicated host {id} is in {zone}, which is not a zone of the pool"));
        } else if !zones_with_host.insert(zone) {
            report.add(&CONFLICT, id, format!("dedicated host {id} is a second one in {zone}"));
        }
    }
}
