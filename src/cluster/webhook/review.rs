//! An AdmissionReview: what it asks for, and how much of that is shiftvet's business.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::finding::Finding;
use crate::machine_api::{GROUP, ObjectKind};
use crate::source::SourceFile;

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
    pub request: Request,
}

/// kube's own type refuses a whole review for one malformed member of the object, which is ours to report.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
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
pub enum Scrutiny {
    /// Nothing that it changes could stop a machine from being created.
    None,
    /// Only the rules that need no cloud.
    Offline,
    /// Findings are told, and refuse nothing.
    Advise,
    Full,
}

impl Request {
    pub fn kind(&self) -> Option<ObjectKind> {
        let ours = self.object["apiVersion"].as_str()?.split('/').next() == Some(GROUP);
        ObjectKind::ALL.into_iter().find(|kind| ours && self.object["kind"] == kind.name())
    }

    pub fn name(&self) -> &str {
        self.object["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub fn user(&self) -> &str {
        self.user_info["username"].as_str().unwrap_or_default()
    }

    pub fn scrutiny(&self) -> Scrutiny {
        let whole = self.sub_resource.as_deref().is_none_or(str::is_empty);
        let Some(kind) = self.kind().filter(|_| whole) else { return Scrutiny::None };
        let (old, new) = (&self.old_object, &self.object);
        let same = |pointer| old.pointer(pointer) == new.pointer(pointer);
        let by_controller = CONTROLLERS.contains(&self.user());
        match self.operation.as_str() {
            "CREATE" if by_controller => Scrutiny::Advise,
            "CREATE" => Scrutiny::Full,
            "UPDATE" if by_controller || !new["metadata"]["deletionTimestamp"].is_null() => Scrutiny::None,
            "UPDATE" if same("/spec") && same("/metadata/labels") => Scrutiny::None,
            "UPDATE" if same("/spec") || kind == ObjectKind::Machine && same("/spec/providerSpec") => Scrutiny::Offline,
            "UPDATE" if kind == ObjectKind::MachineSet && scales_down(&old["spec"], &new["spec"]) => Scrutiny::None,
            "UPDATE" => Scrutiny::Full,
            _ => Scrutiny::None,
        }
    }

    /// The object, and for an update the object as it was.
    pub fn into_subjects(self) -> (Subject, Option<Subject>) {
        let name = format!("{}/{}", self.kind().map_or("", ObjectKind::name), self.name());
        let old = Some(self.old_object).filter(|old| self.operation == "UPDATE" && old.is_object());
        (Subject::new(&name, self.object), old.map(|old| Subject::new(&name, old)))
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
    value: Value,
    pub file: SourceFile,
}

impl Subject {
    /// Keeps only what describes a machine, so that nothing can pass for an install-config and bring endpoints along.
    fn new(name: &str, mut object: Value) -> Self {
        if let Some(members) = object.as_object_mut() {
            members.retain(|key, _| ["apiVersion", "kind", "metadata", "spec"].contains(&key.as_str()));
        }
        if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.remove("managedFields");
        }
        if let Some(annotations) = object.pointer_mut("/metadata/annotations").and_then(Value::as_object_mut) {
            annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        }
        Self { file: SourceFile::new(name, object.to_string()), value: object }
    }

    /// What makes a finding the same one after an edit: its rule, its field without list indexes, and the value there.
    /// A block changes with any member of it, so there the message stands for the value. The values at
    /// related places count too, since a finding about two fields sits on only one of them.
    pub fn identify(&self, finding: &Finding) -> (&'static str, String, Value) {
        let field = finding.location.as_ref().map_or("", |at| at.field.as_str());
        let scalar = |field: &str| find(&self.value, field).filter(|it| !it.is_object() && !it.is_array()).cloned();
        let value = scalar(field).unwrap_or_else(|| without_indexes(&finding.message).into());
        let related = finding.related.iter().filter_map(|(at, _)| scalar(&at.field));
        (finding.rule.id, without_indexes(field), [value].into_iter().chain(related).collect())
    }
}

fn without_indexes(text: &str) -> String {
    let mut parts = text.split('[');
    let head = parts.next().unwrap_or_default().to_owned();
    parts.fold(head, |text, part| text + "[" + part.trim_start_matches(|c: char| c.is_ascii_digit()))
}

/// The value at a path such as `a.b[0].c`. Keys may have dots of their own.
fn find<'v>(value: &'v Value, path: &str) -> Option<&'v Value> {
    match value {
        _ if path.is_empty() => Some(value),
        Value::Array(items) => {
            let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
            find(items.get(index.parse::<usize>().ok()?)?, rest)
        }
        Value::Object(members) => members.iter().find_map(|(key, member)| {
            let rest = path.strip_prefix('.').unwrap_or(path).strip_prefix(key.as_str())?;
            (rest.is_empty() || rest.starts_with(['.', '['])).then(|| find(member, rest))?
        }),
        _ => None,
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
