//! Whether the project has the APIs, and the caller the permissions, that an install needs.

use crate::clouds::gcp::Gcp;
use crate::clouds::gcp::facts::Facts;
use crate::finding::{Report, rules, suggest};
use crate::provider::Install;

rules! {
    API_DISABLED = Error "gcp-api-disabled" {
        finds: "An API that the installer needs, and that is not enabled in the project.",
        breaks: "The installer refuses to create the cluster.",
        fix: "Run the command that the message gives.",
    }
    PERMISSIONS = Warning "gcp-permissions" {
        finds: "A permission of the installer that the caller lacks. Nothing is said of a caller that may create nothing.",
        breaks: "If the same identity installs, the install stops part of the way through.",
        fix: "Grant the permissions, or install with another identity.",
    }
}

const APIS: [&str; 6] = ["cloudresourcemanager", "compute", "dns", "iam", "iamcredentials", "serviceusage"];

/// One permission stands for each kind of thing that every install creates.
const OF_EVERY_INSTALL: [&str; 5] = [
    "compute.addresses.create",
    "compute.disks.create",
    "compute.forwardingRules.create",
    "compute.instances.create",
    "storage.buckets.create",
];
const OF_A_NEW_NETWORK: [&str; 4] =
    ["compute.firewalls.create", "compute.networks.create", "compute.routers.create", "compute.subnetworks.create"];

#[cfg(feature = "gcp")]
pub fn all_permissions() -> impl Iterator<Item = &'static str> {
    OF_EVERY_INSTALL.into_iter().chain(OF_A_NEW_NETWORK)
}

pub fn check(install: &Install<Gcp>, facts: &Facts, report: &mut Report) {
    let project = &install.platform.project;
    if let Some(enabled) = report.optional_fact(facts.services.get(), "that the installer's APIs are enabled") {
        let disabled = APIS.iter().filter(|api| !enabled.contains(**api));
        let disabled: Vec<String> = disabled.map(|api| format!("{api}.googleapis.com")).collect();
        if !disabled.is_empty() {
            let text = format!("project {project} has not enabled {}", suggest::list(&disabled));
            report
                .add(&API_DISABLED, project, text)
                .help(format!("run `gcloud services enable {}`", disabled.join(" ")));
        }
    }
    let Some(held) = report.optional_fact(facts.permissions.get(), "whether the caller may install") else { return };
    let of_network = OF_A_NEW_NETWORK.iter().filter(|_| install.platform.network.is_blank());
    let lacking: Vec<_> =
        OF_EVERY_INSTALL.iter().chain(of_network).filter(|name| held.get(**name) == Some(&false)).collect();
    // A role for reading is not the one that will install.
    if !lacking.is_empty() && held.values().any(|is_held| *is_held) {
        report.add(&PERMISSIONS, project, format!("in project {project}, the caller lacks {}", suggest::list(lacking)));
    }
}
