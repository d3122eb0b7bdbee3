//! Images, and how they fit the machine and its disks.

use crate::clouds::gcp::Spec;
use crate::clouds::gcp::facts::{Facts, Image, Type};
use crate::clouds::gcp::names::image_address;
use crate::clouds::gcp::provider_spec::Disk;
use crate::finding::{Report, rules};
use crate::openshift::install_config::rules::{DISK_TOO_SMALL, check_disk_size};
use crate::openshift::install_config::{Architecture, Toggle};
use crate::provider::MachineRequest;
use crate::yaml::Text;

rules! {
    NOT_FOUND = Error "gcp-image-not-found" {
        class: Reference,
        finds: "An image or image family that does not exist. For the release's own image this is a warning.",
        breaks: "The installer refuses it, or the Machine goes to Failed.",
        fix: "Use one from `gcloud compute images list --project PROJECT`.",
    }
    UNUSABLE = Error "gcp-image-unusable" {
        finds: "An image that is obsolete, is for another architecture, or lacks UEFI where secure boot is on. A deprecated one is a warning.",
        breaks: "The instance is never created, or does not boot.",
        fix: "Use a current image for the machine's architecture.",
    }
}

/// `offered` is the machine's type, if that is known.
pub fn check(machine: &MachineRequest<Spec>, offered: Option<&Type>, facts: &Facts, report: &mut Report) {
    for disk in machine.spec.disks.iter() {
        let image = find(&disk.image, facts, report);
        check_size(disk, image.and_then(|image| image.disk_gib).unwrap_or(0), report);
        let Some(image) = image else { continue };
        check_deprecation(&disk.image, image, report);
        if disk.boot.value {
            check_boots(machine, offered, &disk.image, image, report);
        }
    }
}

/// For a machine whose images cannot be looked up.
pub fn check_sizes_alone(spec: &Spec, report: &mut Report) {
    for disk in spec.disks.iter() {
        check_size(disk, 0, report);
    }
}

fn check_size(disk: &Disk, image_gib: i64, report: &mut Report) {
    let Some(size) = disk.size.if_non_empty() else { return };
    if disk.boot.value {
        check_disk_size(size, image_gib, report);
    } else if size.value < image_gib {
        let text = format!("{size} GiB is too small for the image, which needs {image_gib} GiB");
        report.add(&DISK_TOO_SMALL, size, text).help(format!("use {image_gib} or more"));
    }
}

pub fn find<'f>(name: &Text, facts: &'f Facts, report: &mut Report) -> Option<&'f Image> {
    let Some(address) = image_address(name.if_non_empty()?) else {
        let help = "write a bare name, or projects/PROJECT/global/images/NAME, or …/images/family/FAMILY";
        report.add(&NOT_FOUND, name, format!("{name} is not the path of an image")).help(help);
        return None;
    };
    let lookup = facts.images.get(&address);
    let is_release_image = !name.is_written();
    // The release's own image is the installer's word, and a recording need not have it.
    let image = if is_release_image {
        report.optional_fact(lookup, format_args!("the release's image {name}"))?
    } else {
        report.require_fact(lookup, "image", name)?
    };
    if image.is_none() {
        let draft = report.add(&NOT_FOUND, name, format!("image {name} does not exist"));
        draft.warning_if(is_release_image).help("`gcloud compute images list --project PROJECT` lists those that do");
    }
    image
}

fn check_deprecation(name: &Text, image: &Image, report: &mut Report) {
    let Some(state) = &image.deprecation else { return };
    let still_works = state == "DEPRECATED";
    let consequence = if still_works { "it may be withdrawn" } else { "no disk can be made from it" };
    let draft = report.add(&UNUSABLE, name, format!("image {name} is marked {state}, so {consequence}"));
    draft.about("state").warning_if(still_works);
}

fn check_boots(
    machine: &MachineRequest<Spec>,
    offered: Option<&Type>,
    name: &Text,
    image: &Image,
    report: &mut Report,
) {
    let Spec { machine_type, shielded_instance_config: shielding, .. } = machine.spec;
    // Where a manifest names no type, the webhook picks one of the cluster's architecture.
    let is_chosen = machine.is_planned() || machine_type.is_written();
    let of_type = offered.filter(|_| is_chosen).and_then(|offered| Architecture::parse(&offered.architecture));
    if let Some(built_for) = image.architecture.as_deref().and_then(Architecture::parse)
        && let Some(wanted) = machine.architecture.map(|of_pool| of_pool.value).or(of_type)
        && built_for != wanted
        // Where the type agrees with the image, it is the pool that differs from both, and that has been told.
        && of_type != Some(built_for)
    {
        let text = format!(
            "image {name} is {}, but the machine, of type {machine_type}, is {}",
            built_for.name(),
            wanted.name()
        );
        report.add(&UNUSABLE, name, text).related(machine_type, "the type");
    } else if shielding.secure_boot.value == Toggle::Enabled && !image.has_uefi {
        let text = format!("image {name} is not UEFI_COMPATIBLE, which secure boot needs");
        report.add(&UNUSABLE, name, text).related(&shielding.secure_boot, "asked for here");
    }
}
