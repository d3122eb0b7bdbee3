//! Flavors, images, compute zones and server groups.

use crate::clouds::openstack::Spec;
use crate::clouds::openstack::facts::{Facts, Flavor, Image, Zone};
use crate::finding::{Lookup, Report, Rule, rules, suggest};
use crate::openshift::install_config::Architecture;
use crate::openshift::install_config::rules::check_disk_size;
use crate::openshift::machine_api::rules::machine::REFUSED;
use crate::openshift::{ADVISED_DISK_GIB, LEAST_DISK_GIB};
use crate::provider::sizes::{self, Needs};
use crate::provider::{MachineRequest, MachineType};
use crate::yaml::Text;

rules! {
    FLAVOR_NOT_FOUND = Error "openstack-flavor-not-found" {
        class: Reference,
        finds: "A flavor that the project cannot see, or none at all. An id is not resolved.",
        breaks: "The installer skips all its other checks, and the server is never created.",
        fix: "Use a name from `openstack flavor list`.",
    }
    FLAVOR_TOO_SMALL = Error "openstack-flavor-too-small" {
        finds: "A flavor below 4 vCPUs and 16 GiB for the control plane, or 2 and 8 for a worker. Bare-metal flavors are exempt.",
        breaks: "The installer refuses it; a Node of that size cannot carry its load.",
        fix: "Use the flavor that the message suggests.",
    }
    FLAVOR_DISK = Error "openstack-flavor-disk" {
        finds: "A flavor whose disk is missing or too small, with no root volume. Under 100 GiB is a warning.",
        breaks: "Nova refuses the server, or its disk fills up.",
        fix: "Add a `rootVolume`, or use a flavor with a disk.",
    }
    IMAGE_NOT_FOUND = Error "openstack-image-not-found" {
        class: Reference,
        finds: "An image name that the project cannot see.",
        breaks: "The server is never created.",
        fix: "Use a name from `openstack image list`.",
    }
    IMAGE_UNUSABLE = Error "openstack-image-unusable" {
        finds: "An image that is not active, is for another architecture, or needs more memory than the flavor has.",
        breaks: "Nova refuses the server, or it does not boot.",
        fix: "Use another image or flavor.",
    }
    ZONE_NOT_FOUND = Error "openstack-zone-not-found" {
        class: Existence,
        finds: "A compute zone that does not exist or is not available.",
        breaks: "The Machine fails with \"could not find compute availability zone\".",
        fix: "Use a zone from `openstack availability zone list --compute`.",
    }
    SERVER_GROUP = Error "openstack-server-group-not-found" {
        class: Existence,
        finds: "A server group id that does not exist or disagrees with the name. A missing name is fine: it is created.",
        breaks: "The Machine goes to Failed.",
        fix: "Use an id from `openstack server group list`, or give only a name.",
    }
    AMBIGUOUS = Error "openstack-name-ambiguous" {
        class: Reference,
        finds: "A name or filter that matches several objects where one is needed.",
        breaks: "The installer skips its checks; the server is not created, or lands in the wrong place.",
        fix: "Use the id where the field takes one, or rename one of the objects.",
    }
}

/// The least disk that the boot image fits on.
const BOOT_IMAGE_GIB: i64 = 16;

pub fn check(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    let image = check_image(machine, facts, report);
    let image_gib = image.map_or(0, |image| i64::from(image.min_disk_gib));
    if spec.root_volume.disk_size.is_non_empty() {
        check_disk_size(&spec.root_volume.disk_size, image_gib, report);
    }
    let flavor = FlavorCheck { machine, facts, image_gib }.run(report);
    if let Some(flavor) = flavor
        && let Some(image) = image
        && flavor.ram_mib < image.min_ram_mib
    {
        let text = format!(
            "flavor {} has {} MiB of memory, and image {:?} needs {}",
            spec.flavor, flavor.ram_mib, image.name, image.min_ram_mib
        );
        report.add(&IMAGE_UNUSABLE, &spec.flavor, text);
    }
    let zone = &spec.availability_zone;
    if let Some(zones) = machine.look_up("compute zone", zone, |_| facts.compute_zones.get(), report) {
        check_zone(&ZONE_NOT_FOUND, "compute zone", zone, zones, report);
    }
    check_server_group(machine, facts, report);
}

/// Returns whether the zone can be used.
pub fn check_zone(rule: &'static Rule, noun: &str, name: &Text, zones: &[Zone], report: &mut Report) -> bool {
    let available = zones.iter().filter(|zone| zone.available).map(|zone| zone.name.as_str());
    let Some(zone) = zones.iter().find(|zone| zone.name == name.value) else {
        report.not_found(rule, noun, name, available);
        return false;
    };
    if !zone.available {
        report
            .add(rule, name, format!("{noun} {name} is not available"))
            .help(format!("available: {}", suggest::list(available)));
    }
    zone.available
}

/// The one match, or a finding that lists the ids of several.
pub fn only_match<'f, T>(
    noun: &str,
    name: &Text,
    matches: &[&'f T],
    id: impl Fn(&T) -> &str,
    report: &mut Report,
) -> Option<&'f T> {
    match matches {
        [] => None,
        [only] => Some(only),
        several => {
            let ids = suggest::list(several.iter().map(|object| id(object)));
            report
                .add(&AMBIGUOUS, name, format!("{name} is ambiguous: it matches {} {noun}s", several.len()))
                .help(format!("their ids are {ids}"));
            None
        }
    }
}

/// The check of one machine's flavor.
struct FlavorCheck<'a, 'f> {
    machine: &'a MachineRequest<'a, Spec>,
    facts: &'f Facts,
    /// The disk that the image asks for.
    image_gib: i64,
}

impl<'f> FlavorCheck<'_, 'f> {
    /// Returns the flavor, if its figures can be relied on.
    fn run(&self, report: &mut Report) -> Option<&'f Flavor> {
        let name = &self.machine.spec.flavor;
        let flavor = self.find(report)?;
        let below_minimum = sizes::below_minimum(self.machine.role, flavor);
        let disk_gib = i64::from(flavor.disk_gib);
        let least_disk_gib = self.least_disk_gib();
        let disk_is_below_advice = least_disk_gib > 0 && disk_gib < least_disk_gib.max(ADVISED_DISK_GIB);
        if below_minimum.is_none() && !disk_is_below_advice {
            return Some(flavor);
        }
        // A bare-metal flavor's figures say nothing about the hardware.
        let bare_metal = self.is_bare_metal(flavor);
        if bare_metal == Ok(true) {
            return None;
        }
        if let Some(reason) = below_minimum {
            report.require_fact(bare_metal, "the extra specs of flavor", name)?;
            // A disk that boots is part of the same fault, and is accepted with it. One that does not boot is another.
            let boots = disk_gib >= self.image_gib.max(BOOT_IMAGE_GIB);
            if boots && disk_gib < least_disk_gib {
                let text = format!("flavor {name} {reason}. Its {disk_gib} GiB disk is too small too");
                report.add(&FLAVOR_TOO_SMALL, name, text).help(self.suggest_smallest());
                return Some(flavor);
            }
            report.add(&FLAVOR_TOO_SMALL, name, format!("flavor {name} {reason}")).help(self.suggest_smallest());
        }
        if disk_is_below_advice {
            self.report_disk(disk_gib, report);
        }
        Some(flavor)
    }

    fn find(&self, report: &mut Report) -> Option<&'f Flavor> {
        let name = &self.machine.spec.flavor;
        let flavors = self.machine.look_up("flavor", name, |_| self.facts.flavors.get(), report)?;
        let matches: Vec<&Flavor> = flavors.iter().filter(|flavor| flavor.name == name.value).collect();
        if matches.is_empty() {
            let help = if let Some(flavor) = flavors.iter().find(|flavor| flavor.id == name.value) {
                format!("that is the id of {:?}; write the name", flavor.name)
            } else {
                let names = flavors.iter().map(|flavor| flavor.name.as_str());
                format!("{}; {}", suggest::choices(name, "the cloud has", names), self.suggest_smallest())
            };
            sizes::mend_swap(name, self.facts, report.not_found(&FLAVOR_NOT_FOUND, "flavor", name, []).help(help));
        }
        only_match("flavor", name, &matches, |flavor| &flavor.id, report)
    }

    /// Zero with a root volume, which takes the place of the flavor's disk.
    fn least_disk_gib(&self) -> i64 {
        if self.machine.spec.root_volume.is_absent() { LEAST_DISK_GIB.max(self.image_gib) } else { 0 }
    }

    fn is_bare_metal(&self, flavor: &Flavor) -> Lookup<bool> {
        match flavor.bare_metal {
            Some(listed) => Ok(listed),
            None => Ok(self.facts.bare_metal.get(&flavor.id)? == Some(&true)),
        }
    }

    fn report_disk(&self, disk_gib: i64, report: &mut Report) {
        let name = &self.machine.spec.flavor;
        let least_gib = self.least_disk_gib();
        if disk_gib < least_gib {
            let has = if disk_gib == 0 { "no disk".to_owned() } else { format!("a disk of only {disk_gib} GiB") };
            let text = format!("flavor {name} has {has}, and there is no `rootVolume`; {least_gib} GiB are needed");
            let help = format!("add a `rootVolume`; without one, {}", self.suggest_smallest());
            report.add(&FLAVOR_DISK, name, text).help(help);
        } else {
            let text = format!(
                "flavor {name} has a {disk_gib} GiB disk, less than the {ADVISED_DISK_GIB} GiB that OpenShift advises"
            );
            report.add(&FLAVOR_DISK, name, text).warning();
        }
    }

    fn suggest_smallest(&self) -> String {
        let has_the_disk = |flavor: &Flavor| i64::from(flavor.disk_gib) >= self.least_disk_gib();
        let own = self
            .facts
            .flavors
            .peek()
            .and_then(|all| all.iter().find(|flavor| flavor.name == self.machine.spec.flavor.value));
        let fitting = Needs::of(self.machine, |_| false).like(own).types_that_fit(self.facts, has_the_disk);
        match fitting.into_iter().min_by_key(|(_, flavor)| (flavor.dimensions(), flavor.disk_gib)) {
            Some((name, _)) => format!("the smallest flavor that fits is {name:?}"),
            None => "no flavor of this project fits".to_owned(),
        }
    }
}

fn check_image<'f>(machine: &MachineRequest<Spec>, facts: &'f Facts, report: &mut Report) -> Option<&'f Image> {
    let spec = machine.spec;
    let (name, why) = if spec.root_volume.is_absent() {
        (&spec.image, "unless there is a `rootVolume`")
    } else {
        (&spec.root_volume.source, "to name the image; `image` is unused with a root volume")
    };
    report.require_reference(&REFUSED, name, why);
    let images = machine.look_up("image", name, |_| facts.images.get(), report)?;
    let matches: Vec<&Image> = images.iter().filter(|image| image.name == name.value).collect();
    if matches.is_empty() {
        let draft = report.not_found(&IMAGE_NOT_FOUND, "image", name, images.iter().map(|image| image.name.as_str()));
        if let Some(image) = images.iter().find(|image| image.id == name.value) {
            draft.help(format!("that is the id of {:?}; write the name", image.name));
        }
    }
    let image = only_match("image", name, &matches, |image| &image.id, report)?;
    if image.status != "active" {
        report.add(&IMAGE_UNUSABLE, name, format!("image {name} is {}, not active", image.status));
    } else if let Some(built_for) = image.architecture.as_deref().and_then(Architecture::parse)
        && let Some(pool) = machine.architecture
        && built_for != pool.value
    {
        let text = format!("image {name} is for {}, but the pool is {}", built_for.name(), pool.name());
        report.add(&IMAGE_UNUSABLE, name, text);
    }
    Some(image)
}

fn check_server_group(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let id = &machine.spec.server_group_id;
    let name = &machine.spec.server_group_name;
    if let Some(groups) = machine.look_up("server group", id, |_| facts.server_groups.get(), report) {
        match groups.iter().find(|group| group.id == id.value) {
            None => {
                let known = suggest::list(groups.iter().map(|group| format!("{} ({})", group.id, group.name)));
                report.not_found(&SERVER_GROUP, "server group", id, []).help(format!("the cloud has {known}"));
            }
            Some(group) if name.is_non_empty() && group.name != name.value => {
                report
                    .add(&SERVER_GROUP, id, format!("server group {id} is named {:?}, not {name}", group.name))
                    .related(name, "the name");
            }
            Some(_) => {}
        }
    } else if name.is_written() && id.is_blank() {
        let groups =
            report.optional_fact(facts.server_groups.get(), format_args!("that server group {name} is unique"));
        let matches: Vec<_> = groups.into_iter().flatten().filter(|group| group.name == name.value).collect();
        only_match("server group", name, &matches, |group| &group.id, report);
    }
}
