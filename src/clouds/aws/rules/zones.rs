//! A machine's region and zone.

use super::network::zones_of_subnet;
use crate::clouds::aws::facts::{Facts, Zone};
use crate::clouds::aws::{Spec, defaults};
use crate::finding::{Reason, Report, rules, suggest};
use crate::openshift::Role;
use crate::provider::MachineRequest;
use crate::yaml::Text;

rules! {
    REGION_NOT_FOUND = Error "aws-region-not-found" {
        class: Reference,
        finds: "A region that does not exist, or that the account has not enabled.",
        breaks: "Nothing can be created there.",
        fix: "Correct the name, or enable the region.",
    }
    ZONE_NOT_FOUND = Error "aws-zone-not-found" {
        class: Reference,
        finds: "A zone that is not in the region, is not open to the account, or has none of the cluster's subnets.",
        breaks: "The installer refuses it, or the Machine goes to Failed.",
        fix: "Use one of the zones that the message lists.",
    }
}

/// Returns whether it is worth asking about anything else.
pub fn check_region(region: &Text, facts: &Facts, report: &mut Report) -> bool {
    if region.is_unread() {
        return false;
    }
    if !defaults::is_region_name(region) {
        report.add(&REGION_NOT_FOUND, region, format!("{region} is not a region's name, such as us-east-1"));
        return false;
    }
    // A region that does not exist shows only as a failed call.
    let region_is_silent = match facts.zones.get() {
        Ok(zones) => zones.is_empty(),
        Err(reason) => matches!(reason, Reason::Failed(_)),
    };
    if !region_is_silent || !region.is_non_empty() {
        return true;
    }
    let Ok(regions) = facts.regions.get() else { return true };
    let Some(&is_enabled) = regions.get(&region.value) else {
        report.not_found(&REGION_NOT_FOUND, "region", region, regions.keys().map(String::as_str));
        return false;
    };
    if !is_enabled {
        report.add(&REGION_NOT_FOUND, region, format!("region {region} is not enabled for this account"));
    }
    is_enabled
}

/// Returns the usable zones that the machine may land in: the one that it names, or else its subnet's.
pub fn check(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) -> Vec<Text> {
    let named = &machine.spec.placement.availability_zone;
    if !named.is_blank() {
        let is_usable = named.is_non_empty() && check_zone(machine, named, facts, report);
        return if is_usable { vec![named.clone()] } else { Vec::new() };
    }
    let mut usable = Vec::new();
    for zone in zones_of_subnet(machine, facts, report) {
        // A subnet proves that its zone exists, so the list of zones is not asked for.
        if facts.zones.peek().is_none() || check_zone(machine, &zone, facts, report) {
            usable.push(zone);
        }
    }
    usable
}

/// Returns whether the zone is known to be usable.
fn check_zone(machine: &MachineRequest<Spec>, zone: &Text, facts: &Facts, report: &mut Report) -> bool {
    let region = &machine.spec.placement.region;
    if !zone.starts_with(region.as_str()) {
        let draft = report.add(&ZONE_NOT_FOUND, zone, format!("zone {zone} is not in region {region}"));
        draft.related(region, "the region");
        if facts.zones.peek().is_some() {
            draft.help(format!("its zones for this machine are {}", suggest::list(open_zones(machine, facts))));
        }
        return false;
    }
    let Some(zones) = report.require_fact(facts.zones.get(), "zone", zone) else { return false };
    let Some(found) = zones.iter().find(|known| known.name == zone.value) else {
        let help = suggest::choices(zone, "this machine can use", open_zones(machine, facts));
        report.not_found(&ZONE_NOT_FOUND, "zone", zone, []).help(help);
        return false;
    };
    if !found.opted_in {
        let help = format!("opt in to the zone group {}", found.group);
        report.add(&ZONE_NOT_FOUND, zone, format!("the account has not opted in to zone {zone}")).help(help);
    } else if !found.available {
        let help = format!("available: {}", suggest::list(open_zones(machine, facts)));
        report.add(&ZONE_NOT_FOUND, zone, format!("zone {zone} is not available")).help(help);
    }
    found.is_usable()
}

/// The zones that the machine could move to: those that offer its type, if any does.
pub fn open_zones<'f>(machine: &MachineRequest<Spec>, facts: &'f Facts) -> Vec<&'f str> {
    // A pool keeps to edge zones or to the others.
    let suits_role = |zone: &Zone| !machine.is_planned() || zone.is_edge() == (machine.role == Role::Edge);
    let zones = facts.zones.get().map(Vec::as_slice).unwrap_or_default();
    let usable: Vec<&str> =
        zones.iter().filter(|zone| zone.is_usable() && suits_role(zone)).map(|zone| zone.name.as_str()).collect();

    let Some(instance_type) = machine.spec.instance_type.if_non_empty() else { return usable };
    let offered = facts.offered_zones(instance_type).unwrap_or_default();
    let offering: Vec<&str> = usable.iter().copied().filter(|name| offered.iter().any(|zone| zone == name)).collect();
    if offering.is_empty() { usable } else { offering }
}
