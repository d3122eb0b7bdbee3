//! Which fields of two revisions of a definition differ. Only their paths are ever told, since a value may be secret.

use std::collections::BTreeSet;

use serde_json::Value;

use super::REFUSED;
use crate::check::declaration::{Declaration, Written};
use crate::finding::Finding;
use crate::input::Caveat;
use crate::openshift::Kind;
use crate::openshift::machine_api::paths::{CPMS_MACHINES, MACHINE_PROVIDER_SPEC};
use crate::yaml::FieldPath;
use crate::yaml::placeholder::placeholders_in;

/// An export adds these as empty mappings. Elsewhere one may mean something, as `spotMarketOptions: {}` does.
const IDLE_WHEN_EMPTY: [&str; 5] = ["metadata", "labels", "annotations", "lifecycleHooks", "matchLabels"];
/// With it, Hive lets a pool's platform change.
const PLATFORM_OVERRIDE: &str = "hive.openshift.io/override-machinepool-platform";

/// Two revisions that are not spelt alike.
pub(super) struct Edit {
    kind: Kind,
    pub before: Value,
    pub after: Value,
    has_other_config: bool,
}

impl Edit {
    /// A missing side is an empty one, as for a patch that comes or goes.
    pub fn between(before: Option<&Declaration>, after: Option<&Declaration>) -> Option<Self> {
        let kind = after.or(before)?.name.kind;
        let leaves_the_rest = after.is_some_and(|after| after.caveat == Some(Caveat::MustHave))
            && before.is_some_and(|before| !before.is_partial());
        let [before, after] = [before, after].map(|side| side.and_then(|one| one.written.as_deref()));
        if before.zip(after).is_some_and(|(before, after)| before.is_spelt_like(after)) {
            return None;
        }
        let configs = [before, after].map(|side| side.and_then(|written| written.config.as_ref()));
        let [before, mut after] = [before, after].map(|side| side.map(Written::object).unwrap_or_default());
        if leaves_the_rest {
            fill_in(&mut after, &before);
        }
        Some(Self { kind, before, after, has_other_config: matches!(configs, [Some(a), Some(b)] if a != b) })
    }

    /// The paths, from `path`, of what differs below it.
    pub fn differences(&self, path: &str) -> Vec<FieldPath> {
        let path = FieldPath::from(path);
        let mut found = Vec::new();
        compare(path.value_in(&self.before), path.value_in(&self.after), FieldPath::default(), &mut found);
        found
    }

    pub fn changes(&self, path: &str) -> bool {
        !self.differences(path).is_empty()
    }

    pub fn changes_count(&self) -> bool {
        ["spec.replicas", "spec.autoscaling.minReplicas", "spec.size"].iter().any(|path| self.changes(path))
    }

    /// What differs in all that new machines are made from. A providerSpec's fields go by their own short names.
    pub fn template_fields(&self) -> Vec<String> {
        let (template, apart): (&str, &[&str]) = match self.kind {
            Kind::MachineSet => ("spec.template", &[]),
            Kind::Cpms => (CPMS_MACHINES, &[]),
            Kind::Machine => (MACHINE_PROVIDER_SPEC, &[]),
            Kind::MachinePool => ("spec", &["replicas", "autoscaling"]),
            Kind::ClusterPool => ("spec", &["size", "maxSize", "maxConcurrent", "runningCount", "hibernateAfter"]),
            Kind::ClusterDeployment => ("spec.provisioning", &[]),
            _ => ("", &[]),
        };
        let provider_spec = FieldPath::from(MACHINE_PROVIDER_SPEC);
        let mut paths = self.differences(template);
        paths.retain(|path| !apart.iter().any(|key| path.starts_with(*key)));
        let short = paths
            .into_iter()
            .map(|path| path.strip_prefix(&provider_spec).filter(|rest| !rest.is_empty()).unwrap_or(path));
        let mut fields: Vec<String> =
            short.map(|path| if path.is_empty() { template.into() } else { path.to_string() }).collect();
        fields.extend(self.has_other_config.then(|| "its install-config".into()));
        fields
    }

    /// An error for each field that the cluster would not let change.
    pub fn refusals(&self, after: &Declaration) -> Vec<Finding> {
        let may_change_platform = self.after["metadata"]["annotations"][PLATFORM_OVERRIDE] == "true";
        let fixed: &[&str] = match self.kind {
            Kind::MachineSet => &["spec.selector"],
            Kind::MachinePool if may_change_platform => &["spec.clusterDeploymentRef", "spec.name"],
            Kind::MachinePool => &["spec.clusterDeploymentRef", "spec.name", "spec.platform"],
            Kind::ClusterDeployment => &["spec.baseDomain", "spec.clusterName", "spec.provisioning"],
            _ => &[],
        };
        let refusal = |path: &str| {
            let text = "cannot change, so the cluster refuses this update";
            let finding = Finding::new(&REFUSED, Some(after.place_of(&path.into())), text);
            match (self.kind, path) {
                (Kind::MachinePool, "spec.platform") => {
                    finding.with_help(format!("make a new pool, or set the annotation {PLATFORM_OVERRIDE} to \"true\""))
                }
                _ => finding,
            }
        };
        fixed.iter().filter(|path| self.surely_changes(path)).map(|path| refusal(path)).collect()
    }

    /// A placeholder may stand for the other side's value, and what is left out may be left alone.
    fn surely_changes(&self, path: &str) -> bool {
        let is_known = |object: &Value, below: &FieldPath| {
            let field = FieldPath::from(path).value_in(object);
            !field.is_null() && below.value_in(field).as_str().is_none_or(|text| placeholders_in(text).is_empty())
        };
        self.differences(path).iter().any(|below| is_known(&self.before, below) && is_known(&self.after, below))
    }
}

/// What a `musthave` policy leaves out of an object stays as it is.
fn fill_in(part: &mut Value, whole: &Value) {
    let (Value::Object(part), Value::Object(whole)) = (part, whole) else { return };
    for (key, value) in whole {
        part.entry(key).and_modify(|own| fill_in(own, value)).or_insert_with(|| value.clone());
    }
}

fn compare(before: &Value, after: &Value, at: FieldPath, found: &mut Vec<FieldPath>) {
    let key = at.keys().last().unwrap_or_default();
    if before == after || (says_nothing(key, before) && says_nothing(key, after)) {
        return;
    }
    let is_entered = |side: &Value, other: &Value| {
        side.as_object().is_some_and(|fields| other.is_object() || (other.is_null() && !fields.is_empty()))
    };
    match (before, after) {
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                compare(old, new, at.clone().index(index), found);
            }
        }
        _ if is_entered(before, after) || is_entered(after, before) => {
            let keys: BTreeSet<&String> =
                [before, after].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys()).collect();
            let known = found.len();
            keys.into_iter().for_each(|key| compare(&before[key], &after[key], at.clone().key(key), found));
            // A mapping of blanks still differs from none.
            if found.len() == known && before.is_null() != after.is_null() {
                found.push(at);
            }
        }
        _ => found.push(at),
    }
}

fn says_nothing(key: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => {
            IDLE_WHEN_EMPTY.contains(&key) && fields.iter().all(|(key, field)| says_nothing(key, field))
        }
        Value::Bool(_) | Value::Number(_) => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn differences(before: Value, after: Value) -> Vec<String> {
        let edit = Edit { kind: Kind::MachineSet, before, after, has_other_config: false };
        edit.differences("").iter().map(ToString::to_string).collect()
    }

    #[test]
    fn what_an_export_adds_is_no_difference() {
        let exported = json!({"a": 1, "metadata": {"creationTimestamp": null}, "tags": [], "keyName": ""});
        assert_eq!(differences(json!({"a": 1}), exported), [""; 0]);
    }

    #[test]
    fn an_empty_mapping_can_be_a_request() {
        for options in [json!({}), json!({"maxPrice": null})] {
            assert_eq!(differences(json!({}), json!({"spotMarketOptions": options})), ["spotMarketOptions"]);
        }
    }

    #[test]
    fn a_difference_is_named_as_far_down_as_it_can_be() {
        let before = json!({"disks": [{"size": 1}], "zones": ["a"], "ami": {"id": "x"}});
        let after = json!({"disks": [{"size": 2}], "zones": ["a", "b"], "labels": {"team": "y"}});
        assert_eq!(differences(before, after), ["ami.id", "disks[0].size", "labels.team", "zones"]);
    }
}
