//! `platform.gcp`: the project, the network's fields, labels and tags.

use super::resources::{TAG, check_tags};
use super::{dns, project};
use crate::clouds::gcp::config::{FirewallRules, Label};
use crate::clouds::gcp::facts::Facts;
use crate::clouds::gcp::{Gcp, PlatformConfig, defaults};
use crate::finding::schema_rules::REQUIRED;
use crate::finding::{Report, rules};
use crate::openshift::install_config::CredentialsMode;
use crate::openshift::install_config::rules::{CONFLICT, TOO_NEW};
use crate::provider::Install;
use crate::yaml::List;

rules! {
    LABEL = Error "gcp-label-invalid" {
        finds: "A user label that is reserved or malformed, or more than 32 of them.",
        breaks: "The installer refuses the file.",
        fix: "Rename or remove the label.",
    }
}

const MOST_LABELS: usize = 32;
const RESERVED_LABEL_PREFIXES: [&str; 2] = ["kubernetes-io", "openshift-io"];

pub fn check(install: &Install<Gcp>, facts: &Facts, report: &mut Report) {
    let platform = install.platform;
    check_new_fields(install, report);
    check_network_fields(install, report);
    check_labels(&platform.user_labels, report);
    let has_project = report.require(&platform.project);
    let has_region = report.require(&platform.region);

    // The rest asks the cloud.
    if has_project && has_region && project::check(&platform.project, &platform.region, facts, report) {
        dns::check(install, facts, report);
        check_tags(&platform.user_tags, facts, report);
        check_tags_are_new(platform, facts, report);
    }
}

fn check_new_fields(install: &Install<Gcp>, report: &mut Report) {
    let platform = install.platform;
    install.require_release(defaults::OWN_DNS, &platform.user_provisioned_dns, report);
    install.require_release(defaults::UNMANAGED_FIREWALL, &platform.firewall_rules_management, report);
    for (block, since) in
        [(&platform.dns, defaults::PRIVATE_ZONE), (&platform.endpoint, defaults::PRIVATE_SERVICE_CONNECT)]
    {
        if block.is_present() && install.release < since {
            report.add(
                &TOO_NEW,
                block,
                format!("needs OpenShift {since} or later; {} does not know it", install.release),
            );
        }
    }
}

fn check_network_fields(install: &Install<Gcp>, report: &mut Report) {
    let PlatformConfig { network, network_project, control_plane_subnet, compute_subnet, .. } = install.platform;
    let together = [network, control_plane_subnet, compute_subnet];
    if network_project.is_non_empty() || together.iter().any(|name| name.is_non_empty()) {
        for name in together {
            report.require_as(&REQUIRED, name, "with an existing network: its name and both subnets come together");
        }
    }
    let mode = &install.config.credentials_mode;
    if network_project.is_non_empty() && mode.value == CredentialsMode::Mint && !mode.is_unread() {
        let draft = report.add(&CONFLICT, network_project, "needs `credentialsMode: Passthrough` or `Manual`");
        draft.related(mode, "set here");
    }
    let PlatformConfig { endpoint, firewall_rules_management: firewall, .. } = install.platform;
    if network.is_blank() && endpoint.is_present() {
        report.add(&CONFLICT, endpoint, "needs an existing `network`");
    }
    if network.is_blank() && firewall.value == FirewallRules::Unmanaged {
        report.add(&CONFLICT, firewall, "Unmanaged needs an existing `network`");
    }
}

fn check_labels(labels: &List<Label>, report: &mut Report) {
    if labels.len() > MOST_LABELS {
        report.add(&LABEL, labels, format!("has {} labels; the most is {MOST_LABELS}", labels.len()));
    }
    for Label { key, value } in labels.iter().map(|label| &label.value) {
        if report.require_as(&LABEL, key, "") {
            if RESERVED_LABEL_PREFIXES.iter().any(|prefix| key.starts_with(prefix)) {
                report.add(&LABEL, key, format!("the label key {key} is reserved"));
            } else if !is_label_text(key) || !key.starts_with(char::is_alphabetic) {
                report.add(
                    &LABEL,
                    key,
                    "a label's key takes up to 63 lower-case letters, digits and `_-`, from a letter",
                );
            }
        }
        if report.require_as(&LABEL, value, "") && !is_label_text(value) {
            report.add(&LABEL, value, "a label's value takes up to 63 lower-case letters, digits and `_-`");
        }
    }
}

fn is_label_text(text: &str) -> bool {
    text.len() <= 63 && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'))
}

fn check_tags_are_new(platform: &PlatformConfig, facts: &Facts, report: &mut Report) {
    for name in platform.user_tags.iter().filter_map(|tag| tag.namespaced_name()) {
        let Some(inherited) = report.optional_fact(facts.project_tags.get(), "that the project lacks the user tags")
        else {
            return;
        };
        if inherited.contains(name.as_str()) {
            let text = format!("the project already has tag {name}, and the installer refuses to repeat it");
            report.add(&TAG, &name, text).help("remove it; the machines inherit it");
        }
    }
}
