//! Rules about any object, and about the Machine or template in it.

use crate::finding::schema_rules::NOT_ALLOWED;
use crate::finding::{Report, rules};
use crate::openshift::machine_api::names::{is_qualified, is_subdomain};
use crate::openshift::machine_api::{
    CLUSTER_LABEL, MachineSpec, NAMESPACE, Object, ROLE_LABEL, Selector, TYPE_LABEL, check_labels,
};
use crate::openshift::{Kind, Role};
use crate::yaml::{Field, StringMap, Text};

rules! {
    WRONG_KIND = Error "object-kind" {
        class: Key,
        finds: "An `apiVersion` or `kind` that the Machine API does not serve.",
        breaks: "The API server has no such resource.",
        fix: "Use the spelling that the message gives.",
    }
    NAME = Error "object-name" {
        finds: "An object without a valid name, or a ControlPlaneMachineSet not named `cluster`.",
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
    USER_DATA = Error "machine-user-data" {
        finds: "A control-plane machine with the workers' user data, which is also what an omitted Secret becomes. The reverse is a warning.",
        breaks: "The machine boots into the wrong role, and a control-plane rollout sticks.",
        fix: "Set `userDataSecret.name: master-user-data`.",
    }
}

pub fn role(labels: &StringMap) -> Role {
    let is = |names: &[&str]| {
        [ROLE_LABEL, TYPE_LABEL].iter().any(|key| labels.text(key).is_some_and(|it| names.contains(&it)))
    };
    if is(&["master", "control-plane"]) { Role::Master } else { Role::Worker }
}

pub fn check_object<S>(kind: Kind, object: &Object<S>, report: &mut Report) {
    // An object with neither is an item of a typed list, whose own type has been checked.
    let typed_by_list = object.api_version.is_blank() && object.kind.is_blank();
    for (field, right) in [(&object.api_version, kind.api_version()), (&object.kind, kind.name())] {
        if !typed_by_list && report.require(field) && field.as_str() != right {
            report.add(&WRONG_KIND, field, format!("{field} is not served; it must be {right}")).fix(right);
        }
    }
    let metadata = &object.metadata;
    let name = &metadata.name;
    let is_generated = name.is_blank() && metadata.generate_name.is_non_empty() && kind != Kind::Cpms;
    if !is_generated && report.require_as(&NAME, name, "") {
        if kind == Kind::Cpms && name.as_str() != "cluster" {
            report.add(&NAME, name, format!("{name} is refused; a ControlPlaneMachineSet must be named \"cluster\""));
        } else if !is_subdomain(name) {
            report.add(&NAME, name, format!("{name} is not a lower-case DNS name"));
        }
    }
    if let Some(namespace) = metadata.namespace.if_non_empty().filter(|it| it.as_str() != NAMESPACE) {
        report.add(&WRONG_NAMESPACE, namespace, format!("{namespace} is not watched; machines live in {NAMESPACE}"));
    }
    check_labels(&metadata.labels, report);
    for (_, value) in metadata.annotations.iter().filter(|(key, _)| !is_qualified(&key.to_ascii_lowercase(), 63)) {
        report.add(&NOT_ALLOWED, value, "is not a valid annotation key");
    }
}

pub fn check_selector(selector: &Field<Selector>, labels: &StringMap, report: &mut Report) {
    let labels_valid = check_labels(labels, report);
    if !selector.check(report) || !labels_valid {
        return;
    }
    if selector.is_empty() {
        report.add(&SELECTOR, selector, "is empty, so the controller would never act on this object");
    } else if let Some((key, field)) = selector.first_miss(|key| labels.text(key)) {
        let has = labels.get(key).map_or("no such label".into(), |value| value.to_string());
        let draft = report.add(
            &SELECTOR,
            field,
            format!("the selector's {field} does not match the template, which has {has}"),
        );
        draft.related(labels.get(key).map_or(labels.origin, |label| label.origin), "the template's labels");
    }
}

pub fn check_machine(labels: &StringMap, spec: &MachineSpec, report: &mut Report) {
    if let Some(label) = labels.get(CLUSTER_LABEL).filter(|label| label.is_blank()) {
        report.add(&STALLS, label, "is empty, so the controller would never create the machine");
    }
    check_labels(&spec.metadata.labels, report);
    for owner in spec.metadata.owner_references.iter() {
        for field in [&owner.api_version, &owner.kind, &owner.name, &owner.uid] {
            report.require_present(field);
        }
    }
    check_unique(spec.metadata.owner_references.iter().map(|owner| &owner.uid), report);
    for hooks in [&spec.lifecycle_hooks.pre_drain, &spec.lifecycle_hooks.pre_terminate] {
        for hook in hooks.iter() {
            if report.require_present(&hook.name) {
                let valid = (3..=256).contains(&hook.name.len()) && is_qualified(&hook.name, 256);
                report.allow(
                    &hook.name,
                    valid,
                    "a name of 3 to 256 letters, digits and `-_.`, after an optional `domain/`",
                );
            }
            if report.require_present(&hook.owner) {
                report.allow(&hook.owner, (3..=512).contains(&hook.owner.chars().count()), "3 to 512 characters long");
            }
        }
        check_unique(hooks.iter().map(|hook| &hook.name), report);
    }
    for taint in spec.taints.iter() {
        report.require_present(&taint.key);
        let effect = &taint.effect;
        if report.require_present(effect) && !["NoSchedule", "PreferNoSchedule", "NoExecute"].contains(&effect.as_str())
        {
            report
                .add(&STALLS, effect, format!("{effect} cannot be put on a Node"))
                .help("use NoSchedule, PreferNoSchedule or NoExecute");
        }
    }
}

pub fn check_unique<'a>(keys: impl Iterator<Item = &'a Text>, report: &mut Report) {
    let mut seen = std::collections::BTreeMap::new();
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
