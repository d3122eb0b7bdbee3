//! The project and the region, on which all other look-ups depend.

use crate::clouds::gcp::facts::Facts;
use crate::clouds::gcp::names::out_of_reach;
use crate::finding::{Report, rules, suggest};
use crate::yaml::Text;

rules! {
    PROJECT_NOT_FOUND = Error "gcp-project-not-found" {
        class: Reference,
        finds: "A project that Compute Engine does not know.",
        breaks: "Nothing can be created in it.",
        fix: "Use the project's id, not its name, from `gcloud projects list`.",
    }
    REGION_NOT_FOUND = Error "gcp-region-not-found" {
        class: Reference,
        finds: "A region that the project does not have.",
        breaks: "Nothing can be created there.",
        fix: "Use one of the regions that the message lists.",
    }
}

/// Returns whether what is in the region can be asked about. If not, the report says why.
pub fn check(project: &Text, region: &Text, facts: &Facts, report: &mut Report) -> bool {
    if !region.is_non_empty() || project.is_unread() {
        return false;
    }
    if let Some(why) = out_of_reach(project, region) {
        report.unverified(format!("the references in project {project}"), why, project);
        return false;
    }
    // Without an answer the other questions are still put, so that they share a round.
    let Some(locations) = report.require_fact(facts.locations.get(), "the zones of region", region) else {
        return true;
    };
    if locations.regions.is_empty() {
        report_missing(project, report);
    } else if locations.zones.is_empty() {
        let help = suggest::choices(region, "the project has", locations.regions.iter().map(String::as_str));
        report.add(&REGION_NOT_FOUND, region, format!("region {region} does not exist")).help(help);
    }
    !locations.zones.is_empty()
}

pub fn report_missing(project: &Text, report: &mut Report) {
    let text = if project.is_blank() {
        "is not set, and the project of the credentials does not exist".to_owned()
    } else {
        format!("project {project} does not exist")
    };
    report.add(&PROJECT_NOT_FOUND, project, text).help("use an id from `gcloud projects list`");
}
