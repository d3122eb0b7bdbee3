//! Volume types and volume zones.

use super::compute::check_zone;
use crate::clouds::openstack::Spec;
use crate::clouds::openstack::facts::Facts;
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
    }
    for device in spec.additional_block_devices.iter().filter(|device| device.storage.kind.as_str() == "Volume") {
        check_volume(machine, &device.storage.volume.kind, &device.storage.volume.availability_zone, facts, report);
    }
}

fn check_volume(machine: &MachineRequest<Spec>, kind: &Text, zone: &Text, facts: &Facts, report: &mut Report) {
    let zones = machine.look_up("volume zone", zone, |_| facts.volume_zones.get(), report);
    let zone_exists = zones.is_some_and(|zones| check_zone(&ZONE_NOT_FOUND, "volume zone", zone, zones, report));
    if zone.is_blank() && !machine.is_planned() {
        check_borrowed_zone(&machine.spec.availability_zone, zone, facts, report);
    }
    let Some(types) = machine.look_up("volume type", kind, |_| facts.volume_types.get(), report) else { return };
    // Cinder takes an id too, but the installer goes by name.
    match types.iter().find(|it| it.name == kind.value || it.id == kind.value && !machine.is_planned()) {
        None => _ = report.not_found(&TYPE_NOT_FOUND, "volume type", kind, types.iter().map(|it| it.name.as_str())),
        Some(found) if zone_exists && !found.zones.is_empty() && !found.zones.contains(zone) => {
            let text = format!("volume type {kind} is served in {} only, not in {zone}", suggest::list(&found.zones));
            report.add(&TYPE_NOT_FOUND, kind, text).about(zone).related(zone, "the volume zone");
        }
        Some(_) => {}
    }
}

/// Without a zone of its own, a volume is asked for under the compute zone's name. Cinder may be set to fall back.
fn check_borrowed_zone(compute_zone: &Text, missing: &Text, facts: &Facts, report: &mut Report) {
    let Some(name) = compute_zone.if_non_empty() else { return };
    let Some(zones) = report.optional_fact(facts.volume_zones.get(), "the default volume zone") else { return };
    // A compute zone that does not exist has been reported.
    let exists = facts.compute_zones.peek().is_some_and(|zones| zones.iter().any(|zone| zone.name == name.value));
    if exists && !zones.iter().any(|zone| zone.name == name.value) {
        let text = format!("is not set, so the volume is asked for in {name}, which is a compute zone only");
        let help = format!("set it to one of {}", suggest::list(zones.iter().map(|zone| &zone.name)));
        report.add(&ZONE_NOT_FOUND, missing, text).help(help).warning();
    }
}
