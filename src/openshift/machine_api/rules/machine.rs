//! Rules about any object, and about the Machine or template in it.

use std::collections::BTreeMap;

use crate::finding::schema_rules::NOT_ALLOWED;
use crate::finding::{Report, rules};
use crate::openshift::machine_api::names::{is_label_key, is_label_value, is_qualified, is_subdomain};
use crate::openshift::machine_api::{
    CLUSTER_LABEL, LifecycleHook, MachineSpec, NAMESPACE, Object, ObjectMeta, OwnerReference, ROLE_LABEL, Selector,
    TYPE_LABEL, Taint, check_labels,
};
use crate::openshift::{Kind, Role};
use crate::yaml::placeholder::surely_differ;
use crate::yaml::{Field, List, Node, StringMap, Text};

rules! {
    WRONG_KIND = Error "object-kind" {
        class: Key,
        finds: "An `apiVersion` or `kind` that the Machine API, the autoscalers or Hive do not serve.",
        breaks: "The API server has no such resource.",
        fix: "Use the spelling that the message gives.",
    }
    NAME = Error "object-name" {
        finds: "An object without a valid name, a ControlPlaneMachineSet not named `cluster`, or a ClusterAutoscaler not named `default`.",
        breaks: "The API server refuses it.",
        fix: "Use a lower-case DNS name.",
    }
    WRONG_NAMESPACE = Warning "object-namespace" {
        finds: "A machine object outside `openshift-machine-api`.",
        breaks: "It is stored, and no controller acts on it.",
        fix: "Set `metadata.namespace: openshift-machine-api`.",
    }
    SELECTOR = Error "selector-mismatch" {
        finds: "A selector that is empty, or does not match the labels of its own template.",
        breaks: "The webhook refuses a mismatch. A MachineSet with an empty selector is never acted on.",
        fix: "Give the selector and the template the same labels.",
    }
    STALLS = Error "machine-never-created" {
        finds: "A Machine or template that is admitted but cannot work: no providerSpec, an empty cluster label, a bad taint or a negative count.",
        breaks: "No instance or Node ever appears.",
        fix: "Correct the field that the message names.",
    }
    REFUSED = Error "provider-spec-refused" {
        finds: "A providerSpec that OpenShift's webhooks or the machine controller refuse.",
        breaks: "`oc apply` fails, or the Machine goes to Failed.",
        fix: "Correct the field that the message names.",
    }
    INEFFECTIVE = Warning "provider-spec-ineffective" {
        finds: "A providerSpec field that is ignored, or left to a default that is rarely meant.",
        breaks: "The machine is created, but not as it is written.",
        fix: "Use the form that the message names.",
    }
    NO_EGRESS = Warning "machine-no-egress" {
        finds: "On AWS, a machine in a public subnet that gets no public address. On Azure, a MachineSet without `publicLoadBalancer`, when another set of its cluster has one.",
        breaks: "The machine has no way out, so it cannot pull images and never becomes ready.",
        fix: "Do as the message says, or suppress this if there is a proxy, a mirror or another way out.",
    }
    USER_DATA = Error "machine-user-data" {
        finds: "A control-plane machine with the workers' user data, which is also what an omitted Secret becomes. The reverse is a warning.",
        breaks: "The machine boots into the wrong role, and a control-plane rollout sticks.",
        fix: "Set `userDataSecret.name: master-user-data`.",
    }
}

pub fn role(labels: &StringMap) -> Role {
    let says_master = |key: &str| matches!(labels.text(key), Some("master" | "control-plane"));
    if says_master(ROLE_LABEL) || says_master(TYPE_LABEL) { Role::Master } else { Role::Worker }
}

/// Whether no placeholder or patch leaves the role open.
pub fn has_known_role(labels: &StringMap, report: &Report) -> bool {
    let is_known =
        |key: &str| labels.get(key).is_some_and(|label| !label.is_unknown()) || report.lacks_key(labels, key);
    role(labels) == Role::Master || (is_known(ROLE_LABEL) && is_known(TYPE_LABEL))
}

pub fn check_object<S>(kind: Kind, object: &Object<S>, report: &mut Report) {
    // An object with neither is an item of a typed list, whose own type has been checked.
    let typed_by_list = object.api_version.is_blank() && object.kind.is_blank();
    if !typed_by_list {
        check_served(&object.api_version, kind.api_version(), report);
        check_served(&object.kind, kind.name(), report);
    }
    let metadata = &object.metadata;
    check_name(kind, metadata, report);
    let namespace = &metadata.namespace;
    if kind.lives_with_machines() && namespace.is_non_empty() && namespace.as_str() != NAMESPACE {
        report.add(&WRONG_NAMESPACE, namespace, format!("{namespace} is not watched; machines live in {NAMESPACE}"));
    }
    check_labels(&metadata.labels, report);
    for (key, value) in metadata.annotations.iter() {
        // Unlike a label's, its domain may have capitals.
        if !is_label_key(&key.to_ascii_lowercase()) {
            report.add(&NOT_ALLOWED, value, "is not a valid annotation key");
        }
    }
}

fn check_served(field: &Text, served: &str, report: &mut Report) {
    if report.require(field) && field.as_str() != served {
        report.add(&WRONG_KIND, field, format!("{field} is not served; it must be {served}")).fix(served);
    }
}

fn check_name(kind: Kind, metadata: &ObjectMeta, report: &mut Report) {
    let name = &metadata.name;
    let may_have_prefix = metadata.generate_name.is_non_empty() || metadata.generate_name.is_unknown();
    let is_generated = name.is_blank() && may_have_prefix && kind != Kind::Cpms;
    if is_generated || !report.require_as(&NAME, name, "") {
        return;
    }
    if kind == Kind::Cpms && name.as_str() != "cluster" {
        report.add(&NAME, name, format!("{name} is refused; a ControlPlaneMachineSet must be named \"cluster\""));
    } else if kind == Kind::ClusterAutoscaler && name.as_str() != "default" {
        report.add(&NAME, name, format!("{name} is refused; a ClusterAutoscaler must be named \"default\""));
    } else if !is_subdomain(name) {
        report.add(&NAME, name, format!("{name} is not a lower-case DNS name"));
    }
}

pub fn check_selector(selector: &Field<Selector>, labels: &StringMap, report: &mut Report) {
    let labels_valid = check_labels(labels, report);
    if !selector.check(report) || !labels_valid {
        return;
    }
    if selector.is_empty() && !report.may_have_more_keys(&selector.match_labels) {
        report.add(&SELECTOR, selector, "is empty, so the controller would never act on this object");
        return;
    }
    let spelling = |value: &Text| report.node(value).filter(|_| value.is_unknown()).map(Node::text);
    let written_labels = selector.match_labels.iter().filter_map(|(key, wanted)| Some((key, wanted, labels.get(key)?)));
    let mut unknown_pairs =
        written_labels.filter_map(|(key, wanted, found)| Some((key, wanted, spelling(wanted)?, spelling(found)?)));
    let unknown_miss = unknown_pairs.find(|(_, _, wanted, found)| surely_differ(wanted, found));
    let is_known = |(key, wanted): &(&str, &Text)| match labels.get(*key) {
        Some(label) => !label.is_unknown() && !wanted.is_unknown(),
        None => report.lacks_key(labels, key),
    };
    let known_miss = selector.misses(|key| labels.text(key)).find(is_known);
    if let Some((key, wanted)) = known_miss.or(unknown_miss.map(|(key, wanted, _, _)| (key.as_str(), wanted))) {
        let shown = |value: &Text| spelling(value).map_or(value.clone(), |text| value.with(text.to_owned()));
        let field = &shown(wanted);
        let (found, found_at) = match labels.get(key) {
            Some(label) => (shown(label).to_string(), label.origin),
            None => ("no such label".to_owned(), labels.origin),
        };
        let text = format!("the selector wants {field} for `{key}`, and the template has {found}");
        report.add(&SELECTOR, field, text).related(found_at, "the template's labels");
    }
}

pub fn check_machine(labels: &StringMap, spec: &MachineSpec, report: &mut Report) {
    if let Some(label) = labels.get(CLUSTER_LABEL).filter(|label| label.is_present() && label.is_empty()) {
        report.add(&STALLS, label, "is empty, so the controller would never create the machine");
    }
    check_labels(&spec.metadata.labels, report);
    check_owners(&spec.metadata.owner_references, report);
    check_hooks(&spec.lifecycle_hooks.pre_drain, report);
    check_hooks(&spec.lifecycle_hooks.pre_terminate, report);
    for taint in spec.taints.iter() {
        check_taint(taint, report);
    }
}

fn check_owners(owners: &List<OwnerReference>, report: &mut Report) {
    for owner in owners.iter() {
        for field in [&owner.api_version, &owner.kind, &owner.name, &owner.uid] {
            report.require_present(field);
        }
    }
    check_unique(owners.iter().map(|owner| &owner.uid), report);
}

fn check_hooks(hooks: &List<LifecycleHook>, report: &mut Report) {
    for hook in hooks.iter() {
        let LifecycleHook { name, owner } = &hook.value;
        if report.require_present(name) {
            let valid = (3..=256).contains(&name.len()) && is_qualified(name, 256);
            report.allow(name, valid, "a name of 3 to 256 letters, digits and `-_.`, after an optional `domain/`");
        }
        if report.require_present(owner) {
            report.allow(owner, (3..=512).contains(&owner.chars().count()), "3 to 512 characters long");
        }
    }
    check_unique(hooks.iter().map(|hook| &hook.name), report);
}

pub fn check_taint(taint: &Taint, report: &mut Report) {
    report.require_present(&taint.key);
    for (part, is_valid) in [(&taint.key, is_label_key(&taint.key)), (&taint.value, is_label_value(&taint.value))] {
        if part.is_present() && !is_valid {
            report.add(&STALLS, part, format!("{part} cannot be put on a Node")).help("a taint is spelt as a label is");
        }
    }
    let effect = &taint.effect;
    if report.require_present(effect) && !["NoSchedule", "PreferNoSchedule", "NoExecute"].contains(&effect.as_str()) {
        let text = format!("{effect} cannot be put on a Node");
        report.add(&STALLS, effect, text).help("use NoSchedule, PreferNoSchedule or NoExecute");
    }
}

pub fn check_unique<'a>(keys: impl Iterator<Item = &'a Text>, report: &mut Report) {
    let mut seen = BTreeMap::new();
    for key in keys.filter(|key| key.is_present()) {
        if let Some(first) = seen.insert(key.as_str(), key) {
            report.add(&NOT_ALLOWED, key, format!("{key} stands twice in the list")).related(first, "first here");
        }
    }
}

pub fn check_user_data(role: Role, secret: &Text, report: &mut Report) {
    let (own, other) = if role.is_control_plane() { ("master", "worker") } else { ("worker", "master") };
    if secret.strip_prefix(other).is_some_and(|rest| rest.starts_with("-user-data")) {
        let given = if secret.is_written() { "is" } else { "defaults to" };
        let draft = report.add(&USER_DATA, secret, format!("{given} {secret}, so this {own} would boot as a {other}"));
        draft.help(format!("use {own}-user-data")).warning_if(!role.is_control_plane());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::Strictness::Kubernetes;
    use crate::decode::testing::Input;
    use crate::openshift::machine_api::MachineSetSpec;

    fn check_set(input: Input) -> Vec<String> {
        input.check(|spec: &Field<MachineSetSpec>, report| {
            let labels = &spec.template.metadata.labels;
            check_selector(&spec.selector, labels, report);
            check_machine(labels, &spec.template.spec, report);
        })
    }

    fn set(selector: &str, labels: &str) -> Input {
        Input::new(&format!("selector: {{{selector}}}\ntemplate: {{metadata: {{labels: {{{labels}}}}}}}"), Kubernetes)
    }

    #[test]
    fn a_selector_misses_only_the_labels_that_a_patch_writes() {
        let selector = "matchLabels: {team: a}, matchExpressions: []";
        assert_eq!(check_set(set(selector, "other: b")).len(), 1);
        assert_eq!(check_set(set(selector, "other: b").patch()), [""; 0]);
        assert_eq!(
            check_set(set(selector, "team: b").patch()),
            ["the selector wants \"a\" for `team`, and the template has \"b\""]
        );
    }

    #[test]
    fn a_placeholder_among_a_selectors_values_may_match() {
        let selector = "matchExpressions: [{key: team, operator: In, values: [a, $TEAM]}]";
        assert_eq!(check_set(set(selector, "team: b")), [""; 0]);
    }

    #[test]
    fn a_cluster_label_that_a_patch_removes_is_not_empty() {
        let labels = format!("{CLUSTER_LABEL}: null");
        assert_eq!(check_set(set("matchLabels: $LABELS", &labels)).len(), 1);
        assert_eq!(check_set(set("matchLabels: {a: $A}", &labels).patch()), [""; 0]);
    }

    #[test]
    fn a_placeholder_for_the_prefix_stands_in_for_the_name() {
        let messages = |text: &str| {
            Input::new(text, Kubernetes)
                .check(|metadata: &Field<ObjectMeta>, report| check_name(Kind::Machine, metadata, report))
        };
        assert_eq!(messages("generateName: $PREFIX"), [""; 0]);
        assert_eq!(messages("generateName: null"), ["`name` is required"]);
    }
}
