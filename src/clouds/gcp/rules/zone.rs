//! Zones: whether they exist and are up, and which the installer takes for a pool that lists none.

use crate::clouds::gcp::facts::{Facts, Locations};
use crate::clouds::gcp::series::is_custom;
use crate::clouds::gcp::{Gcp, PoolConfig, Spec, defaults};
use crate::finding::{Report, Severity, rules, suggest};
use crate::openshift::Role;
use crate::openshift::install_config::rules::distinct_zones;
use crate::provider::zones::DefaultZones;
use crate::provider::{Install, MachineType, Remedy};
use crate::yaml::Text;

rules! {
    NOT_FOUND = Error "gcp-zone-not-found" {
        class: Reference,
        finds: "A zone that the project does not have in the region, or that is down.",
        breaks: "The installer refuses it, or the Machine goes to Failed.",
        fix: "Use one of the zones that the message lists.",
    }
    DEFAULT_FAILS = Error "gcp-default-fails" {
        class: InstallerDefault,
        finds: "A zone left to the installer, for a pool or for the bootstrap machine, that is down or lacks the machine or disk type. `render` and `prepare` choose one that works, and warn.",
        breaks: "The installer puts a machine where it cannot be created.",
        fix: "Add the `zones` line that the message gives, or use `shiftvet prepare`.",
    }
}

/// Returns the machine's zone, if that is known to exist. What a zone lacks is told only of such a one.
pub fn check<'s>(spec: &'s Spec, facts: &Facts, report: &mut Report) -> Option<&'s Text> {
    let zone = spec.zone.if_non_empty()?;
    let is_listed = check_listed(zone, &spec.region, facts, report);
    // Where the zones could not be listed, one that has the boot disk's type exists all the same.
    let has_disk_type = |name: &Text| facts.disk_types.get(name).is_ok() && !facts.lacks_disk_type(name, zone);
    let is_known =
        facts.locations.peek().is_some() || spec.boot_disk().is_some_and(|(_, disk)| has_disk_type(&disk.disk_type));
    (is_listed && is_known).then_some(zone)
}

/// Returns whether nothing is known against the zone.
pub fn check_listed(zone: &Text, region: &Text, facts: &Facts, report: &mut Report) -> bool {
    let locations = facts.locations.peek().filter(|locations| !locations.zones.is_empty());
    let text = match locations.map(|locations| locations.zones.get(zone.as_str())) {
        Some(Some(true)) => return true,
        Some(Some(false)) => format!("zone {zone} is down"),
        Some(None) => format!("the project has no zone {zone} in region {}", region.value),
        None if zone.starts_with(region.as_str()) || facts.is_nowhere() => return true,
        None => format!("zone {zone} is not in region {region}"),
    };
    let help = locations.map(|locations| suggest::choices(zone, "the zones that are up are", locations.zones_up()));
    report.add(&NOT_FOUND, zone, text).maybe_help(help);
    false
}

/// Completes "zone Z, which …", if a machine of these types is known to fail there.
pub fn hindrance(zone: &str, machine_type: &str, disk_type: Option<&str>, facts: &Facts) -> Option<String> {
    if facts.locations.peek().is_some_and(|locations| !locations.is_up(zone)) {
        return Some("is down".to_owned());
    }
    if facts.offered_type(machine_type).is_some_and(|offered| !offered.is_open_in(zone)) {
        return Some(format!("lacks machine type {machine_type:?}"));
    }
    disk_type.filter(|name| facts.lacks_disk_type(name, zone)).map(|name| format!("lacks disk type {name:?}"))
}

/// The pool's zones, or one without a name while they are not known.
pub fn of_pool(install: &Install<Gcp>, role: Role, pool: &PoolConfig, facts: &Facts, report: &mut Report) -> Vec<Text> {
    let mut zones = distinct_zones(&pool.zones, Severity::Error, report);
    for zone in &zones {
        report.require_reference(&NOT_FOUND, zone, "to name a zone");
    }
    if pool.zones.is_blank()
        && let Some(locations) = facts.locations.peek()
    {
        zones = default_zones(install, role, pool, locations, facts, report);
    }
    if zones.is_empty() { vec![pool.zones.with(String::new()).or_absent()] } else { zones }
}

fn default_zones(
    install: &Install<Gcp>,
    role: Role,
    pool: &PoolConfig,
    locations: &Locations,
    facts: &Facts,
    report: &mut Report,
) -> Vec<Text> {
    let name = &pool.machine_type;
    let is_passed_over = |zone: &str| install.release >= defaults::NO_AI_ZONES && zone.contains("-ai");
    let mut candidates: Vec<&str> = locations.zones_up().filter(|zone| !is_passed_over(zone)).collect();
    if candidates.is_empty() && !facts.is_nowhere() {
        report.add(&NOT_FOUND, &pool.zones, format!("no zone of region {} is up", install.platform.region));
    }
    let mut offered = name.if_non_empty().and_then(|name| facts.offered_type(name)).map(|found| found.into_owned());
    let disk_type = pool.os_disk.disk_type.if_present().map(|disk_type| disk_type.as_str());
    if let Some(offered) = &mut offered {
        // The installer looks at a listed type's zones, but not at a custom type's or at the disk's.
        if !is_custom(name) && candidates.iter().any(|zone| offered.is_open_in(zone)) {
            candidates.retain(|zone| offered.is_open_in(zone));
        }
        offered.zones.retain(|zone| hindrance(zone, name, disk_type, facts).is_none());
    }
    let zones = DefaultZones::new(candidates, offered.as_ref(), install.installer_choices(role));
    let explain = |zone: &&str| Some(format!("{zone}, which {}", hindrance(zone, name, disk_type, facts)?));
    if !zones.failing.is_empty() {
        let text = format!("the installer would use zone {}", suggest::list(zones.failing.iter().filter_map(explain)));
        let remedy = Remedy {
            advice: format!("add `zones: {:?}` to the pool", zones.usable),
            choice: format!("zones {} are used instead", suggest::list(&zones.usable)),
        };
        install.mode.offer(remedy, report.add(&DEFAULT_FAILS, &pool.zones, text));
    }
    zones.as_fields(&pool.zones)
}
