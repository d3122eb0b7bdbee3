//! Zones: whether the region has them, and whether the size can be used there.

use std::collections::BTreeSet;

use super::features::ultra_asked_at;
use super::size::{INCAPABLE, RESTRICTED, Suggestions};
use crate::clouds::azure::Spec;
use crate::clouds::azure::facts::Size;
use crate::finding::{Report, rules, suggest};
use crate::provider::zones;

rules! {
    ZONE_NOT_FOUND = Error "azure-zone-not-found" {
        class: Reference,
        finds: "A zone that the region, or the size there, does not have.",
        breaks: "The VM is never created.",
        fix: "Use the zones that the message lists, or none in a region without zones.",
    }
}

fn sorted<'a>(zones: impl Iterator<Item = &'a String>) -> Vec<&'a String> {
    zones.collect::<BTreeSet<_>>().into_iter().collect()
}

/// Returns whether the machine has a zone, and the region has that zone. This holds whatever the size.
pub fn check_zone_exists(suggestions: &Suggestions, size: Option<&Size>, report: &mut Report) -> bool {
    let Spec { zone, vm_size: name, location, .. } = suggestions.machine.spec;
    if !zone.is_non_empty() {
        return false;
    }
    if suggestions.region_has_zone(zone) {
        return true;
    }
    let all = sorted(suggestions.sizes.values().flat_map(|size| &size.zones));
    if all.is_empty() {
        // One cause, however many zones the pool lists.
        let first = suggestions.machine.pool_zones.iter().find(|zone| zone.is_non_empty()).unwrap_or(zone);
        let text = format!("region {location} has no zones, so there is no zone {first}");
        report.add(&ZONE_NOT_FOUND, first, text).help("leave the zones out; the machines will not be zone-redundant");
    } else {
        let open = size.map(|size| sorted(size.open_zones())).unwrap_or_default();
        let help = if open.is_empty() {
            format!("its zones are {}", suggest::list(all))
        } else {
            format!("size {name} is open in zones {}", suggest::list(open))
        };
        report.add(&ZONE_NOT_FOUND, zone, format!("region {location} has no zone {zone}")).help(help);
    }
    false
}

/// Returns whether the size is offered in the machine's zone, if only to other subscriptions.
pub fn check_zone(suggestions: &Suggestions, size: &Size, report: &mut Report) -> bool {
    let Spec { zone, vm_size: name, location, .. } = suggestions.machine.spec;
    let offered = size.zones.contains(zone);
    // A size that is closed in all of the region has been reported as such.
    if size.open_zones().any(|open| *open == zone.value) || (size.restricted && offered) {
        return true;
    }
    let open = sorted(size.open_zones());
    let mut help = suggestions.alternatives(Some(size));
    if !open.is_empty() {
        help = format!("its open zones are {}; {help}", suggest::list(&open));
    }
    // Where no zone would do, the size is what to change.
    let (at, other) = zones::blame(name, zone, !open.is_empty());
    let draft = if size.restricted_zones.contains(zone) {
        let closed = if open.is_empty() { suggest::list(&size.restricted_zones) } else { zone.to_string() };
        let text = format!("size {name} is restricted: it is closed to this subscription in zone {closed}");
        report.add(&RESTRICTED, at, text)
    } else {
        report.add(&ZONE_NOT_FOUND, at, format!("size {name} is not offered in zone {zone} of {}", location.value))
    };
    draft.about(name).related(other, "chosen here").help(help);
    offered
}

pub fn check_ultra_zone(suggestions: &Suggestions, size: &Size, report: &mut Report) {
    let Spec { zone, vm_size: name, .. } = suggestions.machine.spec;
    let Some(asked) = ultra_asked_at(suggestions.machine.spec) else { return };
    if !size.lacks_ultra_in(zone) {
        return;
    }
    let (without_ultra, with_ultra): (Vec<&String>, Vec<&String>) =
        sorted(size.open_zones()).into_iter().partition(|zone| size.lacks_ultra_in(zone));
    // Default zones have one cause, so all of them are told at once.
    let (at, lacking) =
        if zone.is_written() { (zone.origin, zone.to_string()) } else { (asked, suggest::list(without_ultra)) };
    let help = if with_ultra.is_empty() {
        suggestions.alternatives(Some(size))
    } else {
        format!("use `zones: {with_ultra:?}`")
    };
    let draft = report.add(&INCAPABLE, at, format!("size {name} has no Ultra disks in zone {lacking}"));
    draft.about(name).related(asked, "asked for here").help(help);
}
