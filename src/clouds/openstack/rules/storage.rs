//! Volume types and volume zones.

use super::compute::check_zone;
use super::quota::check_volume_size;
use crate::clouds::openstack::Spec;
use crate::clouds::openstack::facts::{Facts, VolumeType};
use crate::finding::{Report, rules, suggest};
use crate::provider::MachineRequest;
use crate::yaml::Text;

rules! {
    TYPE_NOT_FOUND = Error "openstack-volume-type-not-found" {
        class: Reference,
        finds: "A volume type that the project cannot see, or that the cloud limits to other zones.",
        breaks: "The Machine stays in Provisioning for ever.",
        fix: "Use a name from `openstack volume type list`.",
    }
    ZONE_NOT_FOUND = Error "openstack-volume-zone-not-found" {
        class: Reference,
        finds: "A volume zone that does not exist or is not available. Compute zones are a separate list.",
        breaks: "The Machine stays in Provisioning for ever.",
        fix: "Use a zone from `openstack availability zone list --volume`.",
    }
}

pub fn check(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    if let Some(root) = spec.root_volume.if_present() {
        check_volume(machine, &root.volume_type, &root.availability_zone, facts, report);
        check_volume_size(&root.disk_size, facts, report);
    }
    for device in spec.volume_devices() {
        let volume = &device.storage.volume;
        check_volume(machine, &volume.volume_type, &volume.availability_zone, facts, report);
        check_volume_size(&device.size, facts, report);
    }
}

fn check_volume(machine: &MachineRequest<Spec>, type_name: &Text, zone: &Text, facts: &Facts, report: &mut Report) {
    let zone_is_usable = match machine.look_up("volume zone", zone, |_| facts.volume_zones.get(), report) {
        Some(zones) => check_zone(&ZONE_NOT_FOUND, "volume zone", zone, zones, report),
        None => false,
    };
    if zone.is_blank() && !machine.is_planned() {
        check_default_zone(&machine.spec.availability_zone, zone, facts, report);
    }
    let Some(volume_type) = find_type(machine, type_name, facts, report) else { return };
    let served_zones = &volume_type.zones;
    if zone_is_usable && !served_zones.is_empty() && !served_zones.contains(zone) {
        let text = format!("volume type {type_name} is served in {} only, not in {zone}", suggest::list(served_zones));
        report.add(&TYPE_NOT_FOUND, type_name, text).about(zone).related(zone, "the volume zone");
    }
}

fn find_type<'f>(
    machine: &MachineRequest<Spec>,
    name: &Text,
    facts: &'f Facts,
    report: &mut Report,
) -> Option<&'f VolumeType> {
    let types = machine.look_up("volume type", name, |_| facts.volume_types.get(), report)?;
    // Cinder takes an id too, but the installer goes by name.
    let takes_id = !machine.is_planned();
    let found = types.iter().find(|listed| listed.name == name.value || (takes_id && listed.id == name.value));
    if found.is_none() {
        report.not_found(&TYPE_NOT_FOUND, "volume type", name, types.iter().map(|listed| listed.name.as_str()));
    }
    found
}

/// Without a zone of its own, a volume is asked for under the compute zone's name. Cinder may be set to fall back.
fn check_default_zone(compute_zone: &Text, volume_zone: &Text, facts: &Facts, report: &mut Report) {
    let Some(name) = compute_zone.if_non_empty() else { return };
    let Some(zones) = report.optional_fact(facts.volume_zones.get(), "the default volume zone") else { return };
    // A compute zone that does not exist has been reported.
    let is_compute_zone =
        facts.compute_zones.peek().is_some_and(|zones| zones.iter().any(|zone| zone.name == name.value));
    if is_compute_zone && !zones.iter().any(|zone| zone.name == name.value) {
        let text = format!("is not set, so the volume is asked for in {name}, which is a compute zone only");
        let help = format!("set it to one of {}", suggest::list(zones.iter().map(|zone| &zone.name)));
        report.add(&ZONE_NOT_FOUND, volume_zone, text).help(help).warning();
    }
}
