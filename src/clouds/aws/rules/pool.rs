//! What only a pool of an install-config has, and a machine does not.

use std::collections::HashSet;

use super::compute::{TOO_SMALL, TYPE_NOT_FOUND};
use super::resources::{PROFILE_NOT_FOUND, check_host};
use super::subnets::Network;
use super::volume::{INVALID, check_overridden_type, needs_iops, refuse_needless_iops};
use super::zones::ZONE_NOT_FOUND;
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
    install.require_release_if_present(defaults::THROUGHPUT_AND_CPU_OPTIONS, &merged.cpu_options, report);
    let hosts = &merged.host_placement;
    install.require_release_if_present(defaults::DEDICATED_HOSTS_AND_DUAL_STACK, hosts, report);
    install.require_gate(defaults::DEDICATED_HOST_GATES, hosts, hosts.is_present(), report);

    let as_validated = if install.release >= defaults::POOLS_MERGED_FIRST { merged } else { &pool.platform };
    check_layer(placer, as_validated, merged, report);
    check_layer(placer, &install.platform.default_machine_platform, merged, report);
    if defaults::has_no_published_image(&install.platform.region) {
        report.require_as(&REQUIRED, &merged.ami_id, "in this region, which has no published boot image");
    }
    if pool.role == Role::Master && !pool.platform.instance_type.is_blank() {
        check_default_type(&install.platform.default_machine_platform.instance_type, facts, report);
    }
    check_iam_role(merged, facts, report);
    check_hosts(pool.role, merged, facts, report);
}

/// The installer validates `defaultMachinePlatform` by itself, even where every pool overrides it.
fn check_layer(placer: &Placer, layer: &PoolConfig, merged: &PoolConfig, report: &mut Report) {
    check_root_volume(placer.install, &layer.root_volume, &merged.root_volume, report);
    check_additional_groups(placer, &layer.additional_security_group_ids, report);
    if layer.cpu_options.is_present() {
        report.require_present(&layer.cpu_options.confidential_compute);
    }
    // The zones that are used are held against the cloud.
    let region = &placer.install.platform.region;
    if layer.zones.origin != merged.zones.origin && region.is_non_empty() {
        for zone in layer.zones.iter().filter(|zone| zone.is_present() && !zone.starts_with(region.as_str())) {
            report.add(&ZONE_NOT_FOUND, zone, format!("zone {zone} is not in region {region}"));
        }
    }
}

/// What the installer asks of a volume that has a type. A fault that the `merged` one has too is left to the machine.
fn check_root_volume(install: &Install<Aws>, volume: &RootVolume, merged: &RootVolume, report: &mut Report) {
    let RootVolume { kind, size, iops, throughput, .. } = volume;
    if !kind.is_non_empty() {
        return;
    }
    if install.release < defaults::VOLUME_SIZE_OPTIONAL {
        report.require_as(&INVALID, size, "by the installer when the volume's `type` is set");
    }
    if size.value < 0 && size.origin != merged.size.origin {
        report.add(&INVALID, size, "cannot be negative");
    }
    refuse_needless_iops(kind, iops, report);
    let is_overridden = kind.origin != merged.kind.origin;
    if is_overridden {
        check_overridden_type(kind, throughput, report);
    }
    let is_mended_elsewhere = is_overridden || merged.iops.is_non_empty();
    if install.release < defaults::POOLS_MERGED_FIRST && needs_iops(kind) && is_mended_elsewhere {
        let why = format!("beside `type: {}`, since the installer validates each layer alone", kind.value);
        report.require_as(&INVALID, iops, &why);
    }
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
    let affinity = &hosts.affinity;
    let is_known = needs_hosts || affinity.as_str() == "AnyAvailable";
    let has_affinity = report.require(affinity) && report.allow(affinity, is_known, "AnyAvailable or DedicatedHost");
    if role != Role::Worker {
        report.add(&CONFLICT, hosts, "is for the worker pool only");
    } else if has_affinity && lists_hosts != needs_hosts {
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
