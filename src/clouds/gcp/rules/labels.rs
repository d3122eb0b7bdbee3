//! Labels and network tags.

use crate::clouds::gcp::Spec;
use crate::clouds::gcp::config::Label;
use crate::clouds::gcp::names::is_resource_name;
use crate::finding::{Report, rules};
use crate::provider::MachineRequest;
use crate::yaml::List;

rules! {
    LABEL = Error "gcp-label-invalid" {
        finds: "A label or network tag that is malformed, or a user label that is reserved, or more than 32 of those.",
        breaks: "The installer refuses the file, or the instance is never created.",
        fix: "Rename or remove it.",
    }
}

const MOST_USER_LABELS: usize = 32;
const RESERVED_PREFIXES: [&str; 2] = ["kubernetes-io", "openshift-io"];
const KEY_FORM: &str = "a label's key takes up to 63 lower-case letters, digits and `_-`, from a letter";
const VALUE_FORM: &str = "a label's value takes up to 63 lower-case letters, digits and `_-`";

pub fn check(machine: &MachineRequest<Spec>, report: &mut Report) {
    let spec = machine.spec;
    check_network_tags(&spec.tags, report);
    // A pool's labels are the install's user labels, which have stricter rules.
    if machine.is_planned() {
        return;
    }
    let maps = spec.disks.iter().map(|disk| &disk.labels).chain([&spec.labels]);
    for (key, value) in maps.flat_map(|labels| labels.iter()).filter(|(_, value)| value.is_present()) {
        if !is_key(key) {
            report.add(&LABEL, value, KEY_FORM);
        } else if !is_value(value) {
            report.add(&LABEL, value, VALUE_FORM);
        }
    }
}

pub fn check_network_tags(tags: &List<String>, report: &mut Report) {
    for tag in tags.iter().filter(|tag| tag.is_written() && !is_resource_name(tag)) {
        let help = "use up to 63 lower-case letters, digits and `-`, from a letter to a letter or digit";
        report.add(&LABEL, tag, format!("{tag} is not a valid network tag")).help(help);
    }
}

/// Unlike Compute Engine, the installer takes no empty value, and no letter outside ASCII.
pub fn check_user_labels(labels: &List<Label>, report: &mut Report) {
    if labels.len() > MOST_USER_LABELS {
        report.add(&LABEL, labels, format!("has {} labels; the most is {MOST_USER_LABELS}", labels.len()));
    }
    for Label { key, value } in labels.iter().map(|label| &label.value) {
        if RESERVED_PREFIXES.iter().any(|prefix| key.starts_with(prefix)) {
            report.add(&LABEL, key, format!("the label key {key} is reserved"));
        } else if report.require_as(&LABEL, key, "") && !(key.is_ascii() && is_key(key)) {
            report.add(&LABEL, key, KEY_FORM);
        }
        if report.require_as(&LABEL, value, "") && !(value.is_ascii() && is_value(value)) {
            report.add(&LABEL, value, VALUE_FORM);
        }
    }
}

fn is_key(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && is_value(text)
}

fn is_value(text: &str) -> bool {
    let is_allowed =
        |character: char| (character.is_alphanumeric() && !character.is_uppercase()) || "_-".contains(character);
    text.chars().count() <= 63 && text.chars().all(is_allowed)
}
