//! A pool's zones, root volume and ids, before and after `defaultMachinePlatform` is merged in.

use super::compute::FLAVOR_NOT_FOUND;
use crate::clouds::openstack::PoolConfig;
use crate::finding::{Report, rules};
use crate::openshift::install_config::rules::{CONFLICT, DISK_TOO_SMALL, distinct_zones};
use crate::openshift::machine_api::names::is_uuid;
use crate::yaml::Text;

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
    let volume = &mut layer.root_volume.value;
    if volume.single_type.is_non_empty() && volume.types.is_non_empty() {
        report
            .add(&CONFLICT, &volume.single_type, "cannot stand beside `types`, which replaces it")
            .related(&volume.types, "the newer field");
    } else if !volume.single_type.is_blank() {
        volume.types = volume.single_type.with(vec![volume.single_type.clone()]);
    }
    if layer.root_volume.is_present() {
        report.require_as(&FAILURE_DOMAINS, &layer.root_volume.types, "with a root volume");
        report.require_reference(
            &DISK_TOO_SMALL,
            &layer.root_volume.size,
            "with a root volume, and is never inherited",
        );
        if layer.zones.iter().any(Text::is_non_empty) {
            report.require_as(
                &FAILURE_DOMAINS,
                &layer.root_volume.zones,
                "when a pool with a root volume has compute zones",
            );
        }
    }
    layer
        .additional_network_ids
        .iter_mut()
        .chain(layer.additional_security_group_ids.iter_mut())
        .for_each(|id| require_uuid(id, report));
    layer
}

/// An id that is refused is not looked up as well.
pub fn require_uuid(id: &mut Text, report: &mut Report) {
    if id.is_present() && !report.allow(id, is_uuid(id), "a UUID") {
        id.invalidate();
    }
}

pub fn check_merged(pool: &PoolConfig, defaults: &PoolConfig, report: &mut Report) {
    if pool.flavor.is_blank() {
        // One line there would mend every pool, so it is one finding.
        let why = "here or in each pool: OpenStack has no default flavor";
        report.missing(&FLAVOR_NOT_FOUND, defaults.flavor.origin, why);
    }
    let volume = &pool.root_volume;
    // With a root volume, a repeated compute zone may still make a domain of its own.
    if volume.zones.len() < 2 && volume.types.len() < 2 {
        distinct_zones(&pool.zones, true, report);
    }
    if !volume.is_present() || pool.zones.is_unread() {
        return;
    }
    let zones = pool.zones.len();
    if pool.zones.iter().any(Text::is_non_empty) {
        report.require_as(&FAILURE_DOMAINS, &volume.zones, "when a pool with a root volume has compute zones");
    }
    for (list, noun, expected) in
        [(&volume.zones, "volume zones", zones.max(1)), (&volume.types, "volume types", zones.max(volume.zones.len()))]
    {
        let free = noun == "volume types" && expected <= 1;
        if list.len() > 1 && list.len() != expected && !free && !report.is_unresolved_at(&volume.zones) {
            let text = format!("{} {noun} cannot be paired with {zones} compute zones", list.len());
            report
                .add(&FAILURE_DOMAINS, list, text)
                .related(&pool.zones, "the compute zones")
                .help("give one, or one for each compute zone");
        }
    }
}
