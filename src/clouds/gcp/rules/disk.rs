//! Disk types: whether the machine's series takes them, and whether its zone has them.

use super::machine_type::usable_zones;
use crate::clouds::gcp::facts::Facts;
use crate::clouds::gcp::provider_spec::Disk;
use crate::clouds::gcp::series::{DISK_TYPES, HYPERDISK, PD_BALANCED, PD_SSD, PD_STANDARD, Series};
use crate::clouds::gcp::{Spec, defaults};
use crate::finding::{Reason, Report, rules, suggest};
use crate::openshift::{Release, Role};
use crate::provider::{MachineRequest, zones};
use crate::yaml::{Int, Text};

rules! {
    INVALID = Error "gcp-disk-invalid" {
        finds: "A disk type that OpenShift does not take there, a size outside 16 to 65536 GiB, or a second boot disk.",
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

pub const LEAST_GIB: i64 = 16;
pub const MOST_GIB: i64 = 65_536;

/// What holds in any zone.
pub fn check_settings(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let Spec { disks, machine_type, .. } = machine.spec;
    let has_series = machine_type.is_present() && !facts.lacks_type(machine_type);
    for disk in disks.iter() {
        check_size(disk, report);
        if disk.disk_type.is_non_empty() {
            check_type(machine, &disk.disk_type, has_series.then_some(machine_type), report);
        }
    }
    if let Some(second) = disks.iter().filter(|disk| disk.boot.value).nth(1) {
        report.add(&INVALID, &second.boot, "makes a second boot disk; a machine can have one").help("use false");
    }
}

fn check_size(disk: &Disk, report: &mut Report) {
    // A boot disk's least size is higher, and is told together with its image's.
    let is_small_boot_disk = disk.boot.value && disk.size.value < LEAST_GIB;
    if disk.size.is_non_empty() && !is_small_boot_disk {
        check_size_in_range(&disk.size, report);
    }
}

pub fn check_size_in_range(size: &Int, report: &mut Report) {
    if !(LEAST_GIB..=MOST_GIB).contains(&size.value) {
        let help = format!("use {LEAST_GIB} to {MOST_GIB}");
        report.add(&INVALID, size, format!("{size} GiB is not a size that a disk can have")).help(help);
    }
}

/// The disk types that a machine may have with one machine type.
pub enum Allowed {
    Types(Vec<&'static str>),
    /// The release's installer has no table for the series, and so refuses it.
    NoSeries,
    /// No table has the series.
    Unknown,
}

/// Those that OpenShift takes for the machine, whatever its type.
fn taken_by_openshift(machine: &MachineRequest<Spec>) -> &'static [&'static str] {
    let is_installed_master = machine.is_planned() && machine.role.is_control_plane();
    match (is_installed_master, machine.release >= defaults::MORE_DISK_TYPES) {
        (true, true) => &[PD_SSD, PD_BALANCED, HYPERDISK],
        (true, false) => &[PD_SSD],
        (false, true) => &DISK_TYPES,
        (false, false) => &[PD_SSD, PD_BALANCED, PD_STANDARD],
    }
}

/// What OpenShift, Compute Engine and, for a pool, the release's installer all allow.
pub fn allowed_with(machine: &MachineRequest<Spec>, machine_type: &str) -> Allowed {
    let series = Series::of(machine_type);
    let release = machine.release;
    // The installer never sees a type that is given for the bootstrap alone.
    let is_from_config = machine.role != Role::Bootstrap || machine.spec.machine_type.is_written();
    let meets_installer = machine.is_planned() && is_from_config && release >= defaults::DISK_TABLE;
    let installer_table = series.disk_types(if meets_installer { release } else { Release::NEWEST });
    match (installer_table, series.disk_types(Release::NEWEST)) {
        (Some(of_installer), Some(attachable)) => {
            let taken = taken_by_openshift(machine).iter().copied();
            Allowed::Types(taken.filter(|name| of_installer.contains(name) && attachable.contains(name)).collect())
        }
        _ if meets_installer && release < defaults::DISK_TYPE_BY_SERIES => Allowed::NoSeries,
        _ => Allowed::Unknown,
    }
}

/// `machine_type` is `None` where that has been reported.
fn check_type(machine: &MachineRequest<Spec>, disk_type: &Text, machine_type: Option<&Text>, report: &mut Report) {
    let release = machine.release;
    let allowed = machine_type.map(|name| (name, allowed_with(machine, name)));
    let taken = taken_by_openshift(machine);
    if !taken.contains(&disk_type.as_str()) {
        let choices = match &allowed {
            Some((_, Allowed::Types(fitting))) => fitting.as_slice(),
            _ => taken,
        };
        let text =
            format!("{disk_type} is not a disk type that OpenShift {release} takes for a {}", machine.role.base());
        report.add(&INVALID, disk_type, text).help(advice(machine, disk_type, choices)).unresolved();
        return;
    }
    let Some((name, allowed)) = allowed else { return };
    let needs_disk_type = machine.is_planned() && release >= defaults::DISK_TYPE_BY_SERIES && !disk_type.is_written();
    let (at, text, help) = match allowed {
        Allowed::Types(fitting) if fitting.contains(&disk_type.as_str()) => return,
        Allowed::Types(fitting) => {
            let (at, default) = if disk_type.is_written() { (disk_type, "") } else { (name, "the default ") };
            (
                at,
                format!("machine type {name} does not take {default}disk type {disk_type}"),
                advice(machine, disk_type, &fitting),
            )
        }
        Allowed::NoSeries => (
            name,
            format!("the installer of {release} does not know the series of {name}, and refuses it"),
            "use another series, such as n2, and add this one as a MachineSet after the install".to_owned(),
        ),
        Allowed::Unknown if needs_disk_type => (
            name,
            format!("the installer knows no disk type for the series of {name}"),
            "name the pool's `osDisk.diskType`".to_owned(),
        ),
        Allowed::Unknown => {
            let why = Reason::Limitation("shiftvet does not know the series");
            return report.not_checked(format!("that machine type {name} takes disk type {disk_type}"), why, disk_type);
        }
    };
    let draft = report.add(&NOT_FOR_SERIES, at, text).about(name).help(help);
    draft.related(name, "the machine type").related(disk_type, "the disk type");
}

/// A pool is named, since a change in `defaultMachinePlatform` may not suit the other pool.
fn advice(machine: &MachineRequest<Spec>, written: &Text, allowed: &[&str]) -> String {
    let choices = suggest::alternatives(allowed);
    if let Some(meant) = suggest::misspelling_of(written, allowed.iter().copied()) {
        format!("did you mean {meant:?}?")
    } else if machine.role == Role::Bootstrap {
        format!("the bootstrap has the masters' disk; give it a type of their series, which takes {written}")
    } else if allowed.is_empty() {
        "this release takes no disk type that the series does; use another, such as n2".to_owned()
    } else if machine.is_planned() {
        format!("in the {} pool, set `osDisk.diskType` to {choices}", machine.role.base())
    } else {
        format!("set the disk's type to {choices}")
    }
}

/// `zone` is the machine's, if that is known to exist.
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
