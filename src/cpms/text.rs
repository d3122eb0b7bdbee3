//! The text of one ControlPlaneMachineSet, kept byte for byte apart from the edits made to it.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::error::{Result, refuse};
use crate::openshift::Kind;
use crate::yaml::edit::{self, Edit};
use crate::yaml::{Embedding, FieldPath, Node, SourceFile, to_text};

const SERVER_SET: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];
/// `oc apply` keeps a copy of the whole object here, which would contradict the change.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

#[derive(Clone)]
pub struct CpmsText {
    pub file: Arc<str>,
    /// Where `body` stands in the file.
    embedding: Embedding,
    body: String,
    /// The text before and after, when the file holds no other object.
    surroundings: Option<(String, String)>,
}

impl CpmsText {
    pub fn of_value(file: &str, value: &Value) -> Result<Self> {
        Ok(Self {
            file: file.into(),
            embedding: Embedding::default(),
            body: to_text(value)? + "\n",
            surroundings: None,
        })
    }

    /// `alone` says that its file holds nothing else.
    pub fn cut_out(node: Node, alone: bool) -> Result<Self> {
        let file = node.document.source.name().clone();
        if node.parent().is_none()
            && let Some(chunk) = node.document.source.written()
        {
            let marker = chunk.text.split_inclusive('\n').next().filter(|line| line.trim_end() == "---");
            let (start, end) = (chunk.offset + marker.map_or(0, str::len), chunk.offset + chunk.text.len());
            let text = &chunk.file.text;
            return Ok(Self {
                file,
                embedding: Embedding {
                    lines_before: chunk.lines_before + u32::from(marker.is_some()),
                    columns_before: chunk.columns_before,
                    indent: 0,
                },
                body: text[start..end].to_owned(),
                surroundings: alone.then(|| (text[..start].to_owned(), text[end..].to_owned())),
            });
        }
        let (line, _) = node.position();
        let embedding = Embedding { lines_before: line.saturating_sub(1), ..Embedding::default() };
        let mut value = node.to_json();
        let as_written = unindent(node)
            .map(|body| Self { file: file.clone(), embedding, body, surroundings: None })
            // An item that leans on an anchor outside it cannot stand alone as it was written.
            .filter(|item| item.value().is_ok_and(|own| own == value));
        let edits = type_from_list(node);
        edits.iter().for_each(|edit| edit.apply_to(&mut value));
        match as_written.map(|item| item.edited(&edits)) {
            Some(Ok(item)) => Ok(item),
            _ => Self::of_value(&file, &value),
        }
    }

    pub fn is_whole_file(&self) -> bool {
        self.surroundings.is_some()
    }

    pub fn text(&self) -> String {
        let (before, after) = self.surroundings.clone().unwrap_or_default();
        format!("{before}{}{after}", self.body)
    }

    /// The text on the lines that it has in its file, so that findings point there.
    pub fn source(&self) -> SourceFile {
        SourceFile::embedded(&self.file, self.body.clone(), self.embedding)
    }

    pub fn read<T>(&self, reader: impl FnOnce(Node) -> T) -> Result<T> {
        let source = self.source();
        let Some(chunk) = source.documents().last() else { refuse!("{} is empty", self.file) };
        Ok(reader(chunk.parse()?.root()))
    }

    pub fn value(&self) -> Result<Value> {
        self.read(|root| root.to_json())
    }

    /// What a patch may change. The maps are always there, so that a patch removes single keys and never a whole map.
    pub fn patchable(&self) -> Result<Value> {
        let object = self.value()?;
        let [labels, mut annotations] =
            ["labels", "annotations"].map(|key| object["metadata"][key].as_object().cloned().unwrap_or_default());
        annotations.remove(LAST_APPLIED);
        Ok(json!({"metadata": {"labels": labels, "annotations": annotations}, "spec": object["spec"]}))
    }

    pub fn edited(&self, edits: &[Edit]) -> Result<Self> {
        let body = if edits.is_empty() { self.body.clone() } else { edit::apply(&self.body, edits)? };
        Ok(Self { body, ..self.clone() })
    }

    pub fn without_server_fields(&self) -> Result<Self> {
        self.edited(&self.read(|root| {
            if !is_export(root) {
                return Vec::new();
            }
            let has = |node: Option<Node>, key: &str| node.is_some_and(|it| it.entries().any(|it| it.0.text() == key));
            let set = SERVER_SET.iter().filter(|key| has(root.get("metadata"), key));
            let mut edits: Vec<Edit> = set.map(|key| Edit::remove(format!("metadata.{key}"))).collect();
            edits.extend(has(Some(root), "status").then(|| Edit::remove("status")));
            let annotations = root.find("metadata.annotations");
            if has(annotations, LAST_APPLIED) {
                let only = annotations.is_some_and(|all| all.entries().count() == 1);
                let all = FieldPath::from("metadata.annotations");
                edits.push(Edit::remove(if only { all } else { all.key(LAST_APPLIED) }));
            }
            edits
        })?)
    }
}

/// Whether an API server wrote this. The installer's `creationTimestamp: null` and `status: {}` do not count.
pub fn is_export(root: Node) -> bool {
    SERVER_SET.iter().any(|key| root.get("metadata").and_then(|metadata| metadata.get(key)).is_some())
        || root.get("status").is_some_and(|status| status.entries().next().is_some())
}

/// What an item of a ControlPlaneMachineSetList may leave to its list, and needs to stand alone.
fn type_from_list(item: Node) -> Vec<Edit> {
    if !item.get_text("kind").is_empty() {
        return Vec::new();
    }
    let kind = Kind::Cpms;
    vec![Edit::set("apiVersion", kind.api_version()), Edit::set("kind", kind.name())]
}

/// The text of a list's item, moved to the left margin.
fn unindent(item: Node) -> Option<String> {
    let (text, span) = (item.document.source.text(), item.span());
    let line_start = text.get(..span.start)?.rfind('\n').map_or(0, |at| at + 1);
    let lead = &text[line_start..span.start];
    let (margin, mut own) = (lead.len() - lead.trim_start_matches([' ', '-', '\t']).len(), text.get(span.clone())?);
    if !own.starts_with('{') {
        // A block ends with its line, and with it any comment there.
        own = text[span.end..].find('\n').map_or(&text[span.start..], |rest| &text[span.start..span.end + rest]);
    }
    let lines = own.split_inclusive('\n').map(|line| {
        let indent = line.len() - line.trim_start_matches([' ', '\t']).len();
        &line[indent.min(margin)..]
    });
    Some(lines.collect::<String>().trim_end().to_owned() + if own.contains("\r\n") { "\r\n" } else { "\n" })
}

/// The JSON merge patch (RFC 7386) that turns `old` into `new`.
pub fn merge_patch(old: &Value, new: &Value) -> Value {
    let (Value::Object(before), Value::Object(after)) = (old, new) else { return new.clone() };
    let keys = after.keys().chain(before.keys()).filter(|key| old[key] != new[key]);
    keys.map(|key| (key, merge_patch(&old[key], &new[key]))).collect()
}
