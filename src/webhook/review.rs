//! An AdmissionReview: what it asks for, and how much of that is shiftvet's business.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::body::{MAX_OBJECT_BYTES, Pruned};
use crate::check::{Context, Results, check_group};
use crate::clouds::Facts;
use crate::input::Definition;
use crate::input::cluster::links::link_of;
use crate::openshift::Kind;
use crate::yaml::Document;
use crate::yaml::edit::Edit;

pub const API_VERSION: &str = "admission.k8s.io/v1";
/// They create objects from templates that were checked when they were written. A refusal would reach nobody and stop
/// a repair. The second also tries each master out with a dry run, on every reconcile.
const CONTROLLERS: [&str; 3] = [
    "system:serviceaccount:openshift-machine-api:machine-api-controllers",
    "system:serviceaccount:openshift-machine-api:control-plane-machine-set-operator",
    "system:serviceaccount:hive:hive-controllers",
];

/// It scales all day, and reads no warning.
const AUTOSCALER: &str = "system:serviceaccount:openshift-machine-api:cluster-autoscaler";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub api_version: String,
    pub request: AdmissionRequest,
}

/// kube's own type refuses a whole review for one malformed member of the object, which is ours to report.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AdmissionRequest {
    pub uid: String,
    #[serde(default)]
    pub operation: String,
    #[serde(default)]
    namespace: String,
    #[serde(default)]
    resource: Option<Resource>,
    #[serde(default)]
    sub_resource: Option<String>,
    #[serde(default)]
    dry_run: Option<bool>,
    #[serde(default)]
    user_info: Option<User>,
    #[serde(default)]
    object: Pruned,
    #[serde(default)]
    old_object: Pruned,
}

#[derive(Deserialize)]
struct Resource {
    resource: Option<String>,
}

#[derive(Deserialize)]
struct User {
    username: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReviewScope {
    /// Nothing that it changes could stop a machine from being created.
    None,
    /// Only the rules that need no cloud.
    Offline,
    /// Findings are told, and refuse nothing.
    Advise,
    /// The same for a person, who can wait for the cloud.
    Warn,
    Full,
}

impl AdmissionRequest {
    pub fn kind(&self) -> Option<Kind> {
        let group = self.object.value["apiVersion"].as_str()?.split('/').next()?;
        let mut reviewed = Kind::served().filter(|kind| *kind != Kind::ClusterImageSet);
        reviewed.find(|kind| kind.group() == group && self.object.value["kind"] == kind.name())
    }

    /// The kind, namespace and name of the object that this one names.
    pub fn link(&self) -> Option<(Kind, &str, &str)> {
        let (kind, name) = link_of(self.kind()?, &self.object.value)?;
        Some((kind, self.namespace(), name))
    }

    pub fn namespace(&self) -> &str {
        self.object.value["metadata"]["namespace"].as_str().unwrap_or(&self.namespace)
    }

    /// Whether a person raises a MachineSet's count through the scale subresource, which leaves out a count of 0.
    pub fn scales_a_set_up(&self) -> bool {
        let is_scale = self.sub_resource.as_deref() == Some("scale")
            && self.resource.as_ref().and_then(|of| of.resource.as_deref()) == Some("machinesets");
        let [before, after] =
            [&self.old_object.value, &self.object.value].map(|scale| scale["spec"]["replicas"].as_i64().unwrap_or(0));
        is_scale && after > before && self.user() != AUTOSCALER && !CONTROLLERS.contains(&self.user())
    }

    /// A request to scale `set`, as an update of the whole.
    pub fn into_update_of(self, set: Value) -> Self {
        let scaled = |Pruned { value: scale, .. }: &Pruned| {
            let mut set = set.clone();
            Edit::set("spec.replicas", scale["spec"]["replicas"].as_i64().unwrap_or(0)).apply_to(&mut set);
            Pruned::of(&set)
        };
        Self { object: scaled(&self.object), old_object: scaled(&self.old_object), sub_resource: None, ..self }
    }

    /// The count of a MachineSet before an update that raises it.
    pub fn grows_from(&self) -> Option<i64> {
        let [before, after] = [&self.old_object.value, &self.object.value].map(|set| set["spec"]["replicas"].as_i64());
        before.filter(|_| self.kind() == Some(Kind::MachineSet) && after > before)
    }

    pub fn name(&self) -> &str {
        self.object.value["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub fn user(&self) -> &str {
        self.user_info.as_ref().and_then(|user| user.username.as_deref()).unwrap_or_default()
    }

    pub fn scope(&self) -> ReviewScope {
        let Some(kind) = self.kind() else { return ReviewScope::None };
        if self.sub_resource.as_ref().is_some_and(|name| !name.is_empty()) {
            return ReviewScope::None;
        }
        let by_controller = CONTROLLERS.contains(&self.user());
        match self.operation.as_str() {
            "CREATE" if by_controller && self.dry_run == Some(true) => ReviewScope::None,
            "CREATE" if by_controller => ReviewScope::Advise,
            "CREATE" => ReviewScope::Full,
            "UPDATE" if by_controller => ReviewScope::None,
            // What has changed in it is not known.
            "UPDATE" if self.object.bytes.max(self.old_object.bytes) > MAX_OBJECT_BYTES => ReviewScope::Full,
            "UPDATE" => scope_of_update(kind, &self.old_object.value, &self.object.value),
            _ => ReviewScope::None,
        }
    }

    /// The object, and for an update the object as it was.
    pub fn into_subjects(self, kind: Kind) -> (Subject, Option<Subject>) {
        let name: Arc<str> = format!("{}/{}", kind.name(), self.name()).into();
        let has_old = self.operation == "UPDATE" && self.old_object.value.is_object();
        let old = if has_old { Some(Subject::new(kind, &name, self.old_object)) } else { None };
        (Subject::new(kind, &name, self.object), old)
    }
}

fn scope_of_update(kind: Kind, old: &Value, new: &Value) -> ReviewScope {
    let is_being_deleted = !new["metadata"]["deletionTimestamp"].is_null();
    if is_being_deleted {
        return ReviewScope::None;
    }
    let is_unchanged = |pointer| old.pointer(pointer) == new.pointer(pointer);
    if is_unchanged("/spec") {
        return if is_unchanged("/metadata/labels") { ReviewScope::None } else { ReviewScope::Offline };
    }
    match kind {
        Kind::Machine if is_unchanged("/spec/providerSpec") => ReviewScope::Offline,
        Kind::MachineSet | Kind::MachinePool if only_scales_down(&old["spec"], &new["spec"]) => ReviewScope::None,
        Kind::MachineSet if only_scales_down(&new["spec"], &old["spec"]) && is_unchanged("/metadata/labels") => {
            ReviewScope::Warn
        }
        _ => ReviewScope::Full,
    }
}

fn only_scales_down(old_spec: &Value, new_spec: &Value) -> bool {
    let (Some(old_replicas), Some(new_replicas)) = (old_spec["replicas"].as_u64(), new_spec["replicas"].as_u64())
    else {
        return false;
    };
    let (Value::Object(old_fields), Value::Object(new_fields)) = (old_spec, new_spec) else { return false };
    new_replicas < old_replicas
        && old_fields.len() == new_fields.len()
        && old_fields.iter().all(|(key, value)| key == "replicas" || new_spec[key] == *value)
}

/// An object under review.
pub struct Subject {
    kind: Kind,
    name: Arc<str>,
    pub value: Value,
    /// Its size as JSON.
    pub bytes: usize,
}

impl Subject {
    fn new(kind: Kind, name: &Arc<str>, Pruned { value, bytes }: Pruned) -> Self {
        Self { kind, name: name.clone(), value, bytes }
    }

    /// Of what it `links` to, only what bears on this object is told.
    pub fn check(&self, links: Option<&Self>, context: &Context, facts: &Facts) -> Results {
        let mut results = Results::default();
        let document = match Document::from_value(&self.name, &self.value) {
            Ok(document) => document,
            Err(error) => {
                results.refusals.push(error.into());
                return results;
            }
        };
        let mut linked =
            links.and_then(|other| Some((other.kind, Document::from_value(&other.name, &other.value).ok()?)));
        let mut group = vec![Definition::new(self.kind, document.root())];
        if let Some((kind, other)) = &mut linked {
            other.number = 1;
            group.push(Definition::new(*kind, other.root()));
        }
        check_group(&group, context, facts, &mut results);
        results.keep_to(&self.name);
        results
    }

    pub fn linked(kind: Kind, object: Value) -> Self {
        Self::new(kind, &kind.name().into(), Pruned::of(&object))
    }
}

#[derive(Default)]
pub struct Decision {
    /// Reasons to refuse. Without any, the request is admitted.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    /// A reference went unchecked.
    pub unverified: bool,
}

impl Decision {
    pub fn unchecked(why: &str) -> Self {
        Self { errors: Vec::new(), warnings: vec![format!("not checked: {why}")], unverified: true }
    }

    /// Its name in the log and the metrics.
    pub fn outcome(&self) -> &'static str {
        if !self.errors.is_empty() {
            "refused"
        } else if self.unverified {
            "unverified"
        } else if !self.warnings.is_empty() {
            "warned"
        } else {
            "admitted"
        }
    }

    pub fn reply(&self, uid: &str) -> Value {
        let mut response = json!({"uid": uid, "allowed": self.errors.is_empty()});
        if !self.warnings.is_empty() {
            response["warnings"] = brief(&self.warnings).iter().map(|warning| format!("shiftvet: {warning}")).collect();
        }
        if !self.errors.is_empty() {
            let message = brief(&self.errors).join("\n");
            response["status"] = json!({"code": 403, "reason": "Forbidden", "message": message});
        }
        json!({"apiVersion": API_VERSION, "kind": "AdmissionReview", "response": response})
    }
}

/// As much as a terminal or a log line can take.
pub fn brief(lines: &[String]) -> Vec<String> {
    const MAX_LINES: usize = 12;
    const MAX_CHARS: usize = 700;
    let mut shown: Vec<String> =
        lines.iter().take(MAX_LINES).map(|line| line.chars().take(MAX_CHARS).collect()).collect();
    if lines.len() > MAX_LINES {
        shown.push(format!("and {} more", lines.len() - MAX_LINES));
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    fn object(kind: Kind) -> Value {
        let spec = json!({"replicas": 3, "providerSpec": {"size": "small"}});
        json!({"apiVersion": kind.api_version(), "kind": kind.name(), "metadata": {}, "spec": spec})
    }

    fn request(operation: &str, kind: Kind) -> AdmissionRequest {
        let request = json!({"uid": "1", "operation": operation, "object": object(kind), "oldObject": object(kind)});
        serde_json::from_str(&request.to_string()).unwrap()
    }

    /// An update that sets these keys in a section of the object.
    fn update(kind: Kind, section: &str, changes: Value) -> AdmissionRequest {
        let mut request = request("UPDATE", kind);
        for (key, value) in changes.as_object().unwrap() {
            request.object.value[section][key] = value.clone();
        }
        request
    }

    fn by_controller(request: AdmissionRequest) -> AdmissionRequest {
        AdmissionRequest { user_info: Some(User { username: Some(CONTROLLERS[0].into()) }), ..request }
    }

    #[test]
    fn a_controller_is_never_refused() {
        let resize = update(Kind::Machine, "spec", json!({"providerSpec": {"size": "large"}}));
        assert_eq!(resize.scope(), ReviewScope::Full);
        assert_eq!(by_controller(resize).scope(), ReviewScope::None);
        assert_eq!(request("CREATE", Kind::Machine).scope(), ReviewScope::Full);
        assert_eq!(by_controller(request("CREATE", Kind::Machine)).scope(), ReviewScope::Advise);
    }

    #[test]
    fn deletions_subresources_and_other_groups_are_not_reviewed() {
        let mut departing = update(Kind::Machine, "spec", json!({"providerSpec": {}}));
        departing.object.value["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:00Z");
        let status = AdmissionRequest { sub_resource: Some("status".into()), ..request("CREATE", Kind::Machine) };
        let mut cluster_api = request("CREATE", Kind::Machine);
        cluster_api.object.value["apiVersion"] = json!("cluster.x-k8s.io/v1beta1");
        let requests = [request("DELETE", Kind::Machine), departing, status, cluster_api];
        assert_eq!(requests.map(|request| request.scope()), [ReviewScope::None; 4]);
    }

    #[test]
    fn of_the_metadata_only_labels_are_reviewed_and_without_the_cloud() {
        let scope = |changes| update(Kind::MachineSet, "metadata", changes).scope();
        assert_eq!(scope(json!({"annotations": {"a": "b"}})), ReviewScope::None);
        assert_eq!(scope(json!({"labels": {"a": "b"}})), ReviewScope::Offline);
    }

    #[test]
    fn a_machine_that_keeps_its_provider_spec_needs_no_cloud() {
        assert_eq!(update(Kind::Machine, "spec", json!({"taints": []})).scope(), ReviewScope::Offline);
    }

    #[test]
    fn a_machine_set_may_scale_down_if_nothing_else_changes() {
        let scope = |changes| update(Kind::MachineSet, "spec", changes).scope();
        assert_eq!(scope(json!({"replicas": 2})), ReviewScope::None);
        assert_eq!(scope(json!({"replicas": 4})), ReviewScope::Warn);
        assert_eq!(scope(json!({"replicas": 2, "providerSpec": {}})), ReviewScope::Full);
        assert_eq!(scope(json!({"replicas": 2, "deletePolicy": "Oldest"})), ReviewScope::Full);
        assert_eq!(update(Kind::Cpms, "spec", json!({"replicas": 2})).scope(), ReviewScope::Full);
    }
}
