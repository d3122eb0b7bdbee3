//! Rules about a MachineSet and the other sets of its cluster.

use std::collections::HashMap;
use std::path::Path;

use super::summary::ObjectSummary;
use crate::clouds::on_cloud;
use crate::finding::{Finding, rules};
use crate::openshift::machine_api::rules::machine::NO_EGRESS;
use crate::openshift::machine_api::{CLUSTER_LABEL, Labels, SET_LABEL, Selector, ShortKey};
use crate::openshift::{Kind, Platform};
use crate::provider::{Cloud, ProviderSpec};

rules! {
    SELECTORS_OVERLAP = Warning "selector-overlap" {
        finds: "A MachineSet whose selector also matches the template of another set of its cluster.",
        breaks: "Either may adopt the other's orphaned Machine, and whatever selects by that label takes both.",
        fix: "Give each set a `machine.openshift.io/cluster-api-machineset` label of its own, in the selector and the template.",
    }
}

/// What is kept of a MachineSet's selector.
pub enum SetSelector {
    /// The cluster and the set that its own template is labelled with, as in nearly every set.
    Usual,
    Other(Box<Selector>),
}

impl SetSelector {
    pub(super) fn new(selector: &Selector, template: &Labels) -> Option<Self> {
        // A selector that misses its own template has been reported.
        if selector.is_empty() || !selector.matches(template) {
            return None;
        }
        let keys: Vec<&str> = selector.match_labels.keys().map(String::as_str).collect();
        let is_usual = keys == [CLUSTER_LABEL, SET_LABEL] && selector.match_expressions.is_empty();
        Some(if is_usual { Self::Usual } else { Self::Other(Box::new(selector.clone())) })
    }
}

/// Without a label, only sets in one folder are taken for one cluster's.
#[derive(PartialEq, Eq, Hash)]
enum Cluster<'o> {
    Labelled(&'o str),
    Folder(Option<&'o Path>),
}

pub(super) fn check(objects: &[&ObjectSummary]) -> Vec<Finding> {
    let mut clusters: HashMap<(Platform, Cluster), Vec<&ObjectSummary>> = HashMap::new();
    for set in objects.iter().filter(|object| matches!(object.kind, Kind::MachineSet | Kind::Cpms)) {
        let Some(platform) = set.platform else { continue };
        let cluster = set.labels.get(CLUSTER_LABEL).map_or_else(|| Cluster::Folder(set.folder()), Cluster::Labelled);
        clusters.entry((platform, cluster)).or_default().push(set);
    }
    let mut findings = Vec::new();
    for ((platform, _), sets) in clusters.iter().filter(|(_, sets)| sets.len() > 1) {
        findings.extend(overlapping_selectors(sets));
        findings.extend(lacking_egress(*platform, sets));
    }
    findings
}

fn overlapping_selectors(sets: &[&ObjectSummary]) -> Vec<Finding> {
    let machine_sets = || sets.iter().copied().filter(|set| set.kind == Kind::MachineSet);
    let goes_by_own_name = |set: &ObjectSummary| {
        matches!(set.selector, Some(SetSelector::Usual)) && set.labels.get(SET_LABEL) == Some(&set.name)
    };
    if machine_sets().all(goes_by_own_name) {
        return Vec::new();
    }
    let mut by_label = HashMap::new();
    let mut by_key = HashMap::new();
    for set in machine_sets() {
        for label @ (key, _) in set.labels.entries() {
            by_label.entry(label).or_insert_with(Vec::new).push(set);
            by_key.entry(key).or_insert_with(Vec::new).push(set);
        }
    }
    let with_key = |key| by_key.get(&ShortKey::new(key)).map_or(&[][..], Vec::as_slice);
    let with_label = |key, value| by_label.get(&Labels::entry(key, value)).map_or(&[][..], Vec::as_slice);

    let mut findings = Vec::new();
    for set in machine_sets() {
        // Two of one name are duplicates, or alternatives.
        let is_another = |other: &&&ObjectSummary| other.kind == Kind::MachineSet && other.name != set.name;
        let other = match &set.selector {
            None => None,
            // A set that is labelled with its own name is the original, and the copy is told.
            Some(SetSelector::Usual) => match set.labels.get(SET_LABEL) {
                Some(label) if label != *set.name => with_label(SET_LABEL, label).iter().find(is_another),
                _ => None,
            },
            Some(SetSelector::Other(selector)) => {
                // Only the sets that meet its rarest requirement are tried.
                let meeting_each = selector.needed_labels().map(|(key, values)| match values {
                    [] => vec![with_key(key)],
                    values => values.iter().map(|value| with_label(key, value)).collect(),
                });
                let rarest = meeting_each.min_by_key(|groups| groups.iter().map(|group| group.len()).sum::<usize>());
                let candidates = rarest.unwrap_or_else(|| vec![sets]);
                candidates.into_iter().flatten().filter(is_another).find(|other| selector.matches(&other.labels))
            }
        };
        if let Some(other) = other {
            let text = format!("the selector of {:?} also matches the Machines of {:?}", set.name, other.name);
            let help = format!("set {SET_LABEL} to the set's own name, in the selector and the template");
            findings
                .push(about_both(Finding::new(&SELECTORS_OVERLAP, Some(set.location()), text).with_help(help), other));
        }
    }
    findings
}

fn lacking_egress(platform: Platform, sets: &[&ObjectSummary]) -> Vec<Finding> {
    let Some(other) = sets.iter().find(|set| set.traits.names_egress == Some(true)) else { return Vec::new() };
    let key = on_cloud!(platform, C => <C as Cloud>::Spec::EGRESS_KEY);
    let lacking = sets.iter().filter(|set| set.kind == Kind::MachineSet && set.traits.names_egress == Some(false));
    let warn = |set: &&ObjectSummary| {
        let text = format!("{:?} has no `{key}`, which is the way out for the nodes of {:?}", set.name, other.name);
        about_both(Finding::new(&NO_EGRESS, Some(set.location()), text), other)
    };
    lacking.map(warn).collect()
}

fn about_both(finding: Finding, other: &ObjectSummary) -> Finding {
    Finding { related: vec![(other.location(), "the other set".into())], ..finding }
}
