//! An AdmissionReview: what it asks for, and how much of that is shiftvet's business.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::check::{Context, Results, check_group};
use crate::clouds::Facts;
use crate::input::Definition;
use crate::openshift::Kind;
use crate::openshift::machine_api::GROUP;
use crate::yaml::Document;

pub const API_VERSION: &str = "admission.k8s.io/v1";
/// They create objects from templates that were judged when they were written. A refusal would reach nobody and stop
/// a repair. The second also tries a Machine out on every write to its ControlPlaneMachineSet, and fails the write.
const CONTROLLERS: [&str; 2] = [
    "system:serviceaccount:openshift-machine-api:machine-api-controllers",
    "system:serviceaccount:openshift-machine-api:control-plane-machine-set-operator",
];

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
    sub_resource: Option<String>,
    #[serde(default)]
    user_info: Value,
    #[serde(default)]
    object: Value,
    #[serde(default)]
    old_object: Value,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ReviewScope {
    /// Nothing that it changes could stop a machine from being created.
    None,
    /// Only the rules that need no cloud.
    Offline,
    /// Findings are told, and refuse nothing.
    Advise,
    Full,
}

impl AdmissionRequest {
    pub fn kind(&self) -> Option<Kind> {
        let ours = self.object["apiVersion"].as_str()?.split('/').next() == Some(GROUP);
        Kind::OBJECTS.into_iter().find(|kind| ours && self.object["kind"] == kind.name())
    }

    pub fn name(&self) -> &str {
        self.object["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub fn user(&self) -> &str {
        self.user_info["username"].as_str().unwrap_or_default()
    }

    pub fn scope(&self) -> ReviewScope {
        let whole = self.sub_resource.as_deref().is_none_or(str::is_empty);
        let Some(kind) = self.kind().filter(|_| whole) else { return ReviewScope::None };
        let (old, new) = (&self.old_object, &self.object);
        let same = |pointer| old.pointer(pointer) == new.pointer(pointer);
        let by_controller = CONTROLLERS.contains(&self.user());
        match self.operation.as_str() {
            "CREATE" if by_controller => ReviewScope::Advise,
            "CREATE" => ReviewScope::Full,
            "UPDATE" if by_controller || !new["metadata"]["deletionTimestamp"].is_null() => ReviewScope::None,
            "UPDATE" if same("/spec") && same("/metadata/labels") => ReviewScope::None,
            "UPDATE" if same("/spec") || kind == Kind::Machine && same("/spec/providerSpec") => ReviewScope::Offline,
            "UPDATE" if kind == Kind::MachineSet && scales_down(&old["spec"], &new["spec"]) => ReviewScope::None,
            "UPDATE" => ReviewScope::Full,
            _ => ReviewScope::None,
        }
    }

    /// The object, and for an update the object as it was.
    pub fn into_subjects(self, kind: Kind) -> (Subject, Option<Subject>) {
        let name: Arc<str> = format!("{}/{}", kind.name(), self.name()).into();
        let old = Some(self.old_object).filter(|old| self.operation == "UPDATE" && old.is_object());
        (Subject::new(kind, &name, self.object), old.map(|old| Subject::new(kind, &name, old)))
    }
}

fn scales_down(old: &Value, new: &Value) -> bool {
    fn rest(spec: &Value) -> impl Iterator<Item = (&String, &Value)> {
        spec.as_object().into_iter().flatten().filter(|(key, _)| *key != "replicas")
    }
    let fewer = new["replicas"].as_u64().zip(old["replicas"].as_u64()).is_some_and(|(new, old)| new < old);
    fewer && rest(old).count() == rest(new).count() && rest(old).all(|(key, value)| new[key] == *value)
}

pub struct Subject {
    kind: Kind,
    name: Arc<str>,
    pub value: Value,
    /// Its size as JSON.
    pub bytes: usize,
}

impl Subject {
    /// Keeps only what describes a machine.
    fn new(kind: Kind, name: &Arc<str>, mut object: Value) -> Self {
        if let Some(members) = object.as_object_mut() {
            members.retain(|key, _| ["apiVersion", "kind", "metadata", "spec"].contains(&key.as_str()));
        }
        if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.remove("managedFields");
        }
        if let Some(annotations) = object.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut) {
            annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        }
        Self { kind, name: name.clone(), bytes: object.to_string().len(), value: object }
    }

    pub fn check(&self, context: &Context, facts: &Facts) -> Results {
        let mut results = Results::default();
        match Document::from_value(&self.name, &self.value) {
            Ok(document) => check_group(&[Definition::new(self.kind, document.root())], context, facts, &mut results),
            Err(error) => results.refusals.push(error.into()),
        }
        results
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

    pub fn reply(&self, uid: &str) -> Value {
        let mut response = json!({"uid": uid, "allowed": self.errors.is_empty()});
        if !self.warnings.is_empty() {
            response["warnings"] = brief(&self.warnings).map(|warning| format!("shiftvet: {warning}")).collect();
        }
        if !self.errors.is_empty() {
            let message = brief(&self.errors).collect::<Vec<_>>().join("\n");
            response["status"] = json!({"code": 403, "reason": "Forbidden", "message": message});
        }
        json!({"apiVersion": API_VERSION, "kind": "AdmissionReview", "response": response})
    }
}

/// As much as a terminal or a log line can take.
pub fn brief(lines: &[String]) -> impl Iterator<Item = String> {
    const MAX_LINES: usize = 12;
    const MAX_CHARS: usize = 700;
    let more = (lines.len() > MAX_LINES).then(|| format!("and {} more", lines.len() - MAX_LINES));
    lines.iter().take(MAX_LINES).map(|line| line.chars().take(MAX_CHARS).collect()).chain(more)
}
