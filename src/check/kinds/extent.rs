//! How much of a definition was judged, and which of its unknown values keep it from passing.

use std::collections::BTreeSet;

use crate::finding::{Reason, Report, suggest};
use crate::input::{Caveat, Definition, Judged};
use crate::openshift::Kind;
use crate::openshift::machine_api::TEMPLATE_KEY;
use crate::yaml::placeholder::{bare_markers_in, placeholders_in};
use crate::yaml::{Node, secrets};

/// What stands under these keys is looked up in a cloud, or decides what is.
const REFERENCE_KEYS: [&str; 7] =
    ["providerSpec", "failureDomains", "platform", "networking", "baseDomain", "architecture", "publish"];
/// One of these holds references if it is a placeholder as a whole.
const HOLDER_KEYS: [&str; 5] = ["spec", "template", TEMPLATE_KEY, "controlPlane", "compute"];
/// What stands under these is never looked up, wherever they are.
const INERT_KEYS: [&str; 12] = [
    "tags",
    "userTags",
    "labels",
    "userLabels",
    "metadata",
    "serverMetadata",
    "userDataSecret",
    "credentialsSecret",
    "cloudsSecret",
    "credentialsSecretRef",
    "credentialsAssumeRole",
    "selector",
];

fn is_among(key: &str, names: &[&str]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(key))
}

/// The keys from `node` up to its definition, the innermost first.
fn keys_above<'d>(node: Node<'d>, definition: &Definition) -> impl Iterator<Item = &'d str> {
    let top = definition.node.id;
    let within = node.self_and_ancestors().take_while(move |above| above.id != top);
    within.filter_map(Node::key).map(Node::text)
}

/// A `$` or a `<` in an annotation is mostly prose, and no rule reads one.
fn unknown_nodes<'d>(definition: &Definition<'d>) -> impl Iterator<Item = Node<'d>> {
    let nodes = definition.unknowns.placeholders.iter().filter_map(|(_, id)| definition.node.document.node(*id));
    let is_patch_directive =
        |node: &Node| ["$patch", "$retainKeys", "$setElementOrder"].iter().any(|name| node.text().starts_with(name));
    nodes.filter(move |node| {
        node.is_unknown() && !is_patch_directive(node) && !keys_above(*node, definition).any(|key| key == "annotations")
    })
}

fn is_reference(node: Node, definition: &Definition) -> bool {
    let keys: Vec<&str> = keys_above(node, definition).collect();
    // Hive compares a deployment's domain with nothing.
    if definition.kind == Kind::ClusterDeployment && keys.contains(&"baseDomain") {
        return false;
    }
    let is_holder = node.is_key() || keys.first().is_some_and(|key| is_among(key, &HOLDER_KEYS));
    let mut below_reference = keys.iter().take_while(|key| !is_among(key, &REFERENCE_KEYS));
    let is_inert = secrets::holds_secret(node) || below_reference.any(|key| is_among(key, &INERT_KEYS));
    definition.kind.has_references()
        && !is_inert
        && (is_holder || keys.iter().any(|key| is_among(key, &REFERENCE_KEYS)))
}

/// Whether its names, labels and counts are as they will be applied.
pub(super) fn is_certain(definition: &Definition) -> bool {
    definition.caveat.is_none() && unknown_nodes(definition).all(secrets::holds_secret)
}

pub(super) fn list_unknowns(definition: &Definition, report: &mut Report) {
    for node in unknown_nodes(definition).filter(|node| is_reference(*node, definition)) {
        for name in names_of(node, definition) {
            report.unverified(format!("what depends on {name}"), Reason::Placeholder, node);
        }
    }
    let has_references =
        || definition.node.descendants().any(|node| node.is_key() && is_among(node.text(), &REFERENCE_KEYS));
    let may_hide_references = definition.caveat == Some(Caveat::Gaps) && definition.kind.has_references();
    let is_said_elsewhere = definition.caveat.is_some_and(Caveat::needs_build);
    if definition.unknowns.is_partial && !is_said_elsewhere && (may_hide_references || has_references()) {
        report.unverified("the fields that it leaves out", Reason::Partial, definition.node);
    }
}

/// Its placeholders, if they are short and cannot be pieces of a secret, or else its key.
fn names_of(node: Node, definition: &Definition) -> Vec<String> {
    const LONGEST_SHOWN: usize = 60;
    // A bare `$` may be a part of any text.
    let is_marked =
        |spelling: &str| spelling.ends_with(['}', '>']) || is_reference(node, definition) || spelling == node.text();
    let marked = placeholders_in(node.text());
    let spellings =
        if marked.is_empty() { bare_markers_in(node.text()) } else { marked }.into_iter().map(|found| found.spelling);
    let shown: Vec<String> = spellings
        .filter(|spelling| is_marked(spelling) && spelling.len() <= LONGEST_SHOWN && !spelling.contains('\n'))
        .map(String::from)
        .collect();
    if !secrets::holds_secret(node) && !shown.is_empty() {
        return shown;
    }
    let key = keys_above(node, definition).find(|key| placeholders_in(key).is_empty());
    vec![key.map_or("a key".to_owned(), |key| format!("`{key}`"))]
}

pub(super) fn judged(definition: &Definition, report: &Report) -> Judged {
    let mut reasons: Vec<String> = definition.caveat.iter().map(Caveat::to_string).collect();
    let unknown: BTreeSet<String> = unknown_nodes(definition).flat_map(|node| names_of(node, definition)).collect();
    if !unknown.is_empty() && definition.caveat != Some(Caveat::Chart) {
        reasons.push(format!("there is no value for {}; give values with --var or `vars`", suggest::list(unknown)));
    }
    if let Some(reason) = report
        .unverified_entries()
        .map(|entry| &entry.why)
        .find(|reason| matches!(reason, Reason::OtherPlatform { .. }))
    {
        reasons.push(format!("it is for another platform, and {reason}"));
    }
    for entry in report.unverified_entries().filter(|entry| matches!(entry.why, Reason::Unlinked(_))) {
        reasons.push(format!("{} was not read: {}", entry.what, entry.why));
    }
    if reasons.is_empty() { Judged::Whole } else { Judged::Part { why: reasons.join("; and ").into() } }
}
