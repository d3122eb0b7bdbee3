//! Flavors, images, compute zones and server groups.

use crate::clouds::openstack::Spec;
use crate::clouds::openstack::facts::{Facts, Flavor, Image, Zone};
use crate::finding::{Report, Rule, rules, suggest};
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

const BOOT_IMAGE_GIB: i64 = 16;

pub fn check(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    let image = check_image(machine, facts, report);
    let image_gib = image.map_or(0, |image| i64::from(image.min_disk_gib));
    if spec.root_volume.disk_size.is_non_empty() {
        check_disk_size(&spec.root_volume.disk_size, image_gib, report);
    }
    let flavor = check_flavor(machine, image_gib, facts, report);
    if let Some((flavor, image)) = flavor.zip(image).filter(|(flavor, image)| flavor.ram_mib < image.min_ram_mib) {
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
    match zones.iter().find(|zone| zone.name == name.value) {
        Some(zone) if zone.available => return true,
        Some(_) => report
            .add(rule, name, format!("{noun} {name} is not available"))
            .help(format!("available: {}", suggest::list(available))),
        None => report.not_found(rule, noun, name, available),
    };
    false
}

/// The one match, or a finding that lists the ids of several.
pub fn only<'f, T>(
    noun: &str,
    name: &Text,
    matches: &[&'f T],
    id: impl Fn(&T) -> &str,
    report: &mut Report,
) -> Option<&'f T> {
    if matches.len() > 1 {
        let ids = suggest::list(matches.iter().map(|it| id(it)));
        report
            .add(&AMBIGUOUS, name, format!("{name} is ambiguous: it matches {} {noun}s", matches.len()))
            .help(format!("their ids are {ids}"));
    }
    matches.first().copied().filter(|_| matches.len() == 1)
}

fn check_flavor<'f>(
    machine: &MachineRequest<Spec>,
    image_gib: i64,
    facts: &'f Facts,
    report: &mut Report,
) -> Option<&'f Flavor> {
    let (name, role) = (&machine.spec.flavor, machine.role);
    let flavors = machine.look_up("flavor", name, |_| facts.flavors.get(), report)?;
    let least_disk = if machine.spec.root_volume.is_absent() { LEAST_DISK_GIB.max(image_gib) } else { 0 };
    let smallest = || {
        let fitting =
            Needs::of(machine, |_| false).types_that_fit(facts, |other| i64::from(other.disk_gib) >= least_disk);
        match fitting.into_iter().min_by_key(|(_, other)| (other.dimensions(), other.disk_gib)) {
            Some((name, _)) => format!("the smallest flavor that fits is {name:?}"),
            None => "no flavor of this project fits".to_owned(),
        }
    };
    let matches: Vec<&Flavor> = flavors.iter().filter(|flavor| flavor.name == name.value).collect();
    if matches.is_empty() {
        let help = match flavors.iter().find(|flavor| flavor.id == name.value) {
            Some(flavor) => format!("that is the id of {:?}; write the name", flavor.name),
            None => format!(
                "{}; {}",
                suggest::choices(name, "the cloud has", flavors.iter().map(|it| it.name.as_str())),
                smallest()
            ),
        };
        report.not_found(&FLAVOR_NOT_FOUND, "flavor", name, []).help(help);
    }
    let flavor = only("flavor", name, &matches, |flavor| &flavor.id, report)?;
    let below_minimum = sizes::below_minimum(role, flavor);
    let disk = i64::from(flavor.disk_gib);
    let disk_is_scant = least_disk > 0 && disk < least_disk.max(ADVISED_DISK_GIB);
    if below_minimum.is_none() && !disk_is_scant {
        return Some(flavor);
    }
    // A bare-metal flavor's figures say nothing about the hardware.
    let asked = || facts.bare_metal.get(&flavor.id).map(|found| found == Some(&true));
    let bare_metal = flavor.bare_metal.map_or_else(asked, Ok);
    if bare_metal == Ok(true) {
        return None;
    }
    if let Some(reason) = below_minimum {
        report.require_fact(bare_metal, "the extra specs of flavor", name)?;
        // A disk that boots is part of the same fault, and is accepted with it. One that does not boot is another.
        let disk_is_small = (image_gib.max(BOOT_IMAGE_GIB)..least_disk).contains(&disk);
        let of_disk = if disk_is_small { format!(". Its {disk} GiB disk is too small too") } else { String::new() };
        report.add(&FLAVOR_TOO_SMALL, name, format!("flavor {name} {reason}{of_disk}")).help(smallest());
        if disk_is_small {
            return Some(flavor);
        }
    }
    if disk < least_disk {
        let has = if disk == 0 { "no disk".to_owned() } else { format!("a disk of only {disk} GiB") };
        let text = format!("flavor {name} has {has}, and there is no `rootVolume`; {least_disk} GiB are needed");
        report.add(&FLAVOR_DISK, name, text).help(format!("add a `rootVolume`; without one, {}", smallest()));
    } else if disk_is_scant {
        let text =
            format!("flavor {name} has a {disk} GiB disk, less than the {ADVISED_DISK_GIB} GiB that OpenShift advises");
        report.add(&FLAVOR_DISK, name, text).warning();
    }
    Some(flavor)
}

fn check_image<'f>(machine: &MachineRequest<Spec>, facts: &'f Facts, report: &mut Report) -> Option<&'f Image> {
    let spec = machine.spec;
    let (name, why) = match spec.root_volume.is_absent() {
        true => (&spec.image, "unless there is a `rootVolume`"),
        false => (&spec.root_volume.source, "to name the image; `image` is unused with a root volume"),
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
    let image = only("image", name, &matches, |image| &image.id, report)?;
    let built_for = image.architecture.as_deref().and_then(Architecture::parse);
    if image.status != "active" {
        report.add(&IMAGE_UNUSABLE, name, format!("image {name} is {}, not active", image.status));
    } else if let Some((built_for, pool)) =
        built_for.zip(machine.architecture).filter(|(image, pool)| *image != pool.value)
    {
        report.add(
            &IMAGE_UNUSABLE,
            name,
            format!("image {name} is for {}, but the pool is {}", built_for.name(), pool.name()),
        );
    }
    Some(image)
}

fn check_server_group(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let (id, name) = (&machine.spec.server_group_id, &machine.spec.server_group_name);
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
        only("server group", name, &matches, |group| &group.id, report);
    }
}
