//! A pool's zones, root volume and ids, before and after `defaultMachinePlatform` is merged in.

use super::compute::FLAVOR_NOT_FOUND;
use crate::clouds::openstack::PoolConfig;
use crate::clouds::openstack::config::RootVolume;
use crate::finding::{Report, Severity, rules};
use crate::openshift::install_config::rules::{CONFLICT, DISK_TOO_SMALL, distinct_zones};
use crate::openshift::machine_api::names::is_uuid;
use crate::yaml::{List, Text};

rules! {
    FAILURE_DOMAINS = Error "openstack-failure-domains" {
        finds: "Compute zones, volume zones and volume types that cannot be paired off by position.",
        breaks: "The installer refuses them or crashes, or the cluster rejects the ControlPlaneMachineSet.",
        fix: "Give one volume zone and type, or one for each compute zone.",
    }
}

/// Checks one layer by itself, as the installer does, and returns it with the deprecated spelling converted.
pub fn read_layer(layer: &PoolConfig, report: &mut Report) -> PoolConfig {
    let mut layer = layer.clone();
    upconvert_volume_type(&mut layer.root_volume, report);
    if let Some(volume) = layer.root_volume.if_present() {
        report.require_as(&FAILURE_DOMAINS, &volume.types, "with a root volume");
        report.require_reference(&DISK_TOO_SMALL, &volume.size, "with a root volume, and is never inherited");
        require_volume_zones(&layer, report);
    }
    for id in layer.additional_network_ids.iter_mut().chain(layer.additional_security_group_ids.iter_mut()) {
        require_uuid(id, report);
    }
    layer
}

fn upconvert_volume_type(volume: &mut RootVolume, report: &mut Report) {
    if volume.single_type.is_non_empty() && volume.types.is_non_empty() {
        report
            .add(&CONFLICT, &volume.single_type, "cannot stand beside `types`, which replaces it")
            .related(&volume.types, "the newer field");
    } else if !volume.single_type.is_blank() {
        volume.types = volume.single_type.with(vec![volume.single_type.clone()]);
    }
}

fn require_volume_zones(pool: &PoolConfig, report: &mut Report) {
    if pool.zones.iter().any(Text::is_non_empty) {
        let why = "when a pool with a root volume has compute zones";
        report.require_as(&FAILURE_DOMAINS, &pool.root_volume.zones, why);
    }
}

/// An id that is refused is not looked up as well.
pub fn require_uuid(id: &mut Text, report: &mut Report) {
    if id.is_present() && !report.allow(id, is_uuid(id), "a UUID") {
        id.invalidate();
    }
}

pub fn check_merged(pool: &PoolConfig, defaults: &PoolConfig, report: &mut Report) {
    if pool.flavor.is_blank() {
        // One line there would fix every pool, so it is one finding.
        let why = "here or in each pool: OpenStack has no default flavor";
        report.missing(&FLAVOR_NOT_FOUND, defaults.flavor.origin, why);
    }
    let volume = &pool.root_volume;
    // With a root volume, a repeated compute zone may still make a domain of its own.
    if volume.zones.len() < 2 && volume.types.len() < 2 {
        distinct_zones(&pool.zones, Severity::Warning, report);
    }
    if volume.is_present() && !pool.zones.is_unread() {
        require_volume_zones(pool, report);
        check_list_lengths(pool, report);
    }
}

/// The lists are zipped into failure domains, so each has one entry or one for each domain.
fn check_list_lengths(pool: &PoolConfig, report: &mut Report) {
    let volume = &pool.root_volume;
    if volume.zones.len() > 1 && volume.zones.len() != pool.zones.len() {
        report_length(&volume.zones, "volume zones", pool, report);
    }
    // With one zone or none, the types alone make the domains.
    let zone_count = pool.zones.len().max(volume.zones.len());
    if volume.types.len() > 1 && zone_count > 1 && volume.types.len() != zone_count {
        report_length(&volume.types, "volume types", pool, report);
    }
}

fn report_length(list: &List<String>, noun: &str, pool: &PoolConfig, report: &mut Report) {
    if report.is_unresolved_at(&pool.root_volume.zones) {
        return;
    }
    let text = format!("{} {noun} cannot be paired with {} compute zones", list.len(), pool.zones.len());
    report
        .add(&FAILURE_DOMAINS, list, text)
        .related(&pool.zones, "the compute zones")
        .help("give one, or one for each compute zone");
}
