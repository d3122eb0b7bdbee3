//! Disk types: whether the machine's series takes them, and whether its zone has them.

use super::machine_type::usable_zones;
use crate::clouds::gcp::Spec;
use crate::clouds::gcp::facts::Facts;
use crate::clouds::gcp::series::{DISK_TYPES, Series};
use crate::finding::{Reason, Report, rules, suggest};
use crate::provider::zones;
use crate::yaml::Text;

rules! {
    INVALID = Error "gcp-disk-invalid" {
        finds: "A disk type that OpenShift does not take there, or a size outside 16 to 65536 GiB.",
        breaks: "The installer or the webhook refuses it.",
        fix: "Use a value that the message gives.",
    }
    NOT_FOR_SERIES = Error "gcp-disk-not-for-series" {
        finds: "A disk type that the machine's series does not take, or a series for which the release's installer knows no disk type.",
        breaks: "The installer refuses it, or the Machine goes to Failed.",
        fix: "Use a disk type that the message lists. The newest series take `hyperdisk-balanced` only.",
    }
    NOT_IN_ZONE = Error "gcp-disk-not-in-zone" {
        finds: "A disk type that the machine's zone does not offer.",
        breaks: "The instance is never created.",
        fix: "Use the zones that the message lists, or another disk type.",
    }
}

const LEAST_GIB: i64 = 16;
const MOST_GIB: i64 = 65_536;

/// What needs no cloud.
pub fn check_settings(spec: &Spec, report: &mut Report) {
    for disk in spec.disks.iter() {
        if let Some(size) = disk.size.if_non_empty() {
            // A small boot disk is held against its image.
            let is_told_elsewhere = disk.boot.value && size.value < LEAST_GIB;
            if !is_told_elsewhere {
                report.within(&INVALID, size, LEAST_GIB, MOST_GIB);
            }
        }
        let Some(disk_type) = disk.disk_type.if_non_empty() else { continue };
        if check_type_is_among(disk_type, &DISK_TYPES, "", report) && spec.machine_type.is_present() {
            check_series(&spec.machine_type, disk_type, report);
        }
    }
}

/// `for_what` completes "… is not a disk type that OpenShift takes". Returns whether it is among the `allowed`.
pub fn check_type_is_among(disk_type: &Text, allowed: &[&str], for_what: &str, report: &mut Report) -> bool {
    let is_allowed = allowed.contains(&disk_type.as_str());
    if !is_allowed {
        let text = format!("{disk_type} is not a disk type that OpenShift takes {for_what}");
        let help = suggest::choices(disk_type, "it takes", allowed.iter().copied());
        report.add(&INVALID, disk_type, text.trim_end()).help(help).unresolved();
    }
    is_allowed
}

fn check_series(machine_type: &Text, disk_type: &Text, report: &mut Report) {
    match Series::of(machine_type).attachable_disk_types() {
        Some(allowed) => check_type_fits(machine_type, disk_type, allowed, report),
        None => {
            let why = Reason::Limitation("shiftvet does not know the series");
            report.not_checked(format!("that machine type {machine_type} takes disk type {disk_type}"), why, disk_type);
        }
    }
}

pub fn check_type_fits(machine_type: &Text, disk_type: &Text, allowed: &[&str], report: &mut Report) {
    if allowed.contains(&disk_type.as_str()) {
        return;
    }
    let (at, other, default) =
        if disk_type.is_written() { (disk_type, machine_type, "") } else { (machine_type, disk_type, "the default ") };
    let text = format!("machine type {machine_type} does not take {default}disk type {disk_type}");
    let help = format!("set the disk's type to {}", suggest::alternatives(allowed));
    report.add(&NOT_FOR_SERIES, at, text).about(machine_type).related(other, "chosen here").help(help);
}

/// `zone` is the machine's, unless it has none yet or that has been reported.
pub fn check_zone(spec: &Spec, zone: Option<&Text>, facts: &Facts, report: &mut Report) {
    let disk_types = spec.disks.iter().filter_map(|disk| disk.disk_type.if_present());
    for disk_type in disk_types.filter(|name| DISK_TYPES.contains(&name.as_str())) {
        let Some(offered) = report.require_fact(facts.disk_types.get(disk_type), "disk type", disk_type) else {
            continue;
        };
        let Some(zone) = zone.filter(|zone| facts.lacks_disk_type(disk_type, zone)) else { continue };
        let open = usable_zones(offered.into_iter().flatten(), facts);
        let (at, other) = zones::blame(disk_type, zone, !open.is_empty());
        let help = format!("of this region's zones, it is in {}", suggest::list(open));
        let draft = report.add(&NOT_IN_ZONE, at, format!("disk type {disk_type} is not offered in zone {zone}"));
        draft.about(disk_type).related(other, "chosen here").help(help);
    }
}
