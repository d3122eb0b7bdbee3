//! A machine's AMI.

use super::selection::check_filters;
use crate::clouds::aws::Spec;
use crate::clouds::aws::facts::{Facts, Image};
use crate::finding::{Reason, Report, rules};
use crate::provider::MachineRequest;
use crate::yaml::Text;

rules! {
    AMI_NOT_FOUND = Error "aws-ami-not-found" {
        class: Reference,
        finds: "An AMI that does not exist in the region, is not shared with the account, or is not available. A warning for one that Allowed AMIs would hide, while that is in audit mode.",
        breaks: "The instance is never launched.",
        fix: "Use an AMI of this region, or leave `amiID` out.",
    }
    AMI_BY_FILTER = Error "aws-ami-by-filter" {
        class: InstallerDefault,
        finds: "An AMI that is named by filters, without `ami.id`. It is a warning where the installer writes it so, for a region in which the release has no image.",
        breaks: "The webhook refuses every Machine that is made later, so the set cannot scale.",
        fix: "Give the image's id in `ami.id`, or in the install-config's `amiID`.",
    }
}

/// Returns the image, if it is known to be available.
pub fn check<'f>(machine: &MachineRequest<Spec>, facts: &'f Facts, report: &mut Report) -> Option<&'f Image> {
    if machine.spec.ami.id.is_blank() {
        check_by_filters(machine, report);
    }
    let id = machine.spec.ami.id.if_non_empty()?;
    // The release's own image is the installer's word, so a recording need not have it.
    let is_the_releases = !id.is_written();
    let found = if is_the_releases {
        report.optional_fact(facts.images.get(id), format_args!("the release's AMI {id}"))?
    } else {
        report.require_fact(facts.images.get(id), "AMI", id)?
    };
    let Some(image) = found else {
        let settings = report.optional_fact(facts.allowed_images.get(), "whether Allowed AMIs hides an AMI");
        let text = format!("AMI {id} does not exist in {}, or is not shared with this account", machine.spec.region());
        let cause =
            "Allowed AMIs is enabled, and hides every image that does not meet its criteria; add the AMI's owner";
        report
            .add(&AMI_NOT_FOUND, id, text)
            .maybe_help(settings.filter(|state| *state == "enabled").map(|_| cause.into()));
        return None;
    };
    if image.state != "available" {
        report.add(&AMI_NOT_FOUND, id, format!("AMI {id} is {}, not available", image.state));
        return None;
    }
    // With the setting enabled, such an image is not listed at all.
    if image.allowed == Some(false) {
        let text =
            format!("AMI {id} does not meet the criteria of Allowed AMIs, and cannot be used once that is enabled");
        report.add(&AMI_NOT_FOUND, id, text).warning();
    }
    Some(image)
}

pub fn warn_of_copy(region: &Text, report: &mut Report) {
    let text = format!(
        "the release has no AMI in {region}, so the installer copies one and names it by a filter, with which no set can scale"
    );
    let help = "set `defaultMachinePlatform.amiID`, or put the copy's id into `ami.id` after the install";
    report.add(&AMI_BY_FILTER, region, text).help(help).warning();
}

/// Such an image is unverified, unless it is the one that the installer will copy.
fn check_by_filters(machine: &MachineRequest<Spec>, report: &mut Report) {
    let ami = &machine.spec.ami;
    if !check_filters(&AMI_NOT_FOUND, "AMI", ami, report) {
        return;
    }
    let values = ami.filters.iter().flat_map(|filter| filter.values.iter());
    if let Some(value) = values.chain(ami.identifier()).find_map(|value| machine.existing(value)) {
        let reason = Reason::Limitation("shiftvet looks AMIs up by `id` only");
        report.unverified(format!("the AMI with {value}"), reason, value);
    }
}
