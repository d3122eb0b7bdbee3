//! The text of one ControlPlaneMachineSet, kept byte for byte apart from the edits made to it.

use std::sync::Arc;

use serde_json::Value;

use crate::error::{Result, refuse};
use crate::input::cluster::LAST_APPLIED;
use crate::openshift::Kind;
use crate::yaml::edit::{self, Edit};
use crate::yaml::{DocumentText, Embedding, FieldPath, Node, SourceFile, to_text};

/// The keys of `metadata` that an API server sets.
const SERVER_METADATA: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

#[derive(Clone)]
pub struct CpmsText {
    pub file: Arc<str>,
    /// Where `body` stands in the file.
    embedding: Embedding,
    body: String,
    /// `None` unless it is a document of a file.
    surroundings: Option<Surroundings>,
}

/// The rest of a file.
#[derive(Clone)]
struct Surroundings {
    before: String,
    after: String,
    has_other_objects: bool,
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

    pub fn cut_out(node: Node, objects_in_file: usize) -> Result<Self> {
        match node.document.source.written() {
            Some(document) if node.parent().is_none() => Ok(Self::of_document(document, objects_in_file)),
            _ => Self::of_list_item(node),
        }
    }

    fn of_document(document: DocumentText, objects_in_file: usize) -> Self {
        let mut start = document.offset;
        let end = document.offset + document.text.len();
        let mut embedding = Embedding {
            lines_before: document.lines_before,
            columns_before: document.columns_before,
            indent: 0,
            pinned: None,
        };
        let first_line = document.text.split_inclusive('\n').next().unwrap_or_default();
        if first_line.trim_end() == "---" {
            start += first_line.len();
            embedding.lines_before += 1;
        }
        let text = &document.file.text;
        let (before, after) = (text[..start].to_owned(), text[end..].to_owned());
        let surroundings = Some(Surroundings { before, after, has_other_objects: objects_in_file > 1 });
        Self { file: document.file.name.clone(), embedding, body: text[start..end].to_owned(), surroundings }
    }

    /// The item as it was written where that can stand alone, and else written anew.
    fn of_list_item(item: Node) -> Result<Self> {
        let file = item.document.source.name();
        let mut value = item.to_json();
        let edits = type_from_list(item);
        if let Some(body) = unindent(item) {
            let (line, _) = item.position();
            let embedding = Embedding { lines_before: line.saturating_sub(1), ..Embedding::default() };
            let as_written = Self { file: file.clone(), embedding, body, surroundings: None };
            // It does not if it uses an anchor outside itself.
            let stands_alone = as_written.value().is_ok_and(|own_value| own_value == value);
            if stands_alone && let Ok(with_type) = as_written.edited(&edits) {
                return Ok(with_type);
            }
        }
        for edit in &edits {
            edit.apply_to(&mut value);
        }
        Self::of_value(file, &value)
    }

    pub fn is_a_document(&self) -> bool {
        self.surroundings.is_some()
    }

    /// With the comments around it, if it has its file to itself.
    pub fn text(&self) -> String {
        let is_alone = self.surroundings.as_ref().is_some_and(|around| !around.has_other_objects);
        if is_alone { self.whole_file() } else { self.body.clone() }
    }

    pub fn whole_file(&self) -> String {
        match &self.surroundings {
            Some(Surroundings { before, after, .. }) => format!("{before}{}{after}", self.body),
            None => self.body.clone(),
        }
    }

    /// The text on the lines that it has in its file, so that findings point there.
    pub fn source(&self) -> SourceFile {
        SourceFile::embedded(&self.file, self.body.clone(), self.embedding)
    }

    pub fn read<T>(&self, reader: impl FnOnce(Node) -> T) -> Result<T> {
        let source = self.source();
        let Some(document) = source.documents().last() else { refuse!("{} is empty", self.file) };
        Ok(reader(document.parse()?.root()))
    }

    pub fn value(&self) -> Result<Value> {
        self.read(|root| root.to_json())
    }

    pub fn edited(&self, edits: &[Edit]) -> Result<Self> {
        let body = if edits.is_empty() { self.body.clone() } else { edit::apply(&self.body, edits)? };
        Ok(Self { body, ..self.clone() })
    }

    pub fn without_server_fields(&self) -> Result<Self> {
        let removals = self.read(server_field_removals)?;
        self.edited(&removals)
    }
}

fn server_field_removals(root: Node) -> Vec<Edit> {
    let mut edits = Vec::new();
    if !is_export(root) {
        return edits;
    }
    for key in SERVER_METADATA {
        if root.get("metadata").is_some_and(|metadata| has_key(metadata, key)) {
            edits.push(Edit::remove(format!("metadata.{key}")));
        }
    }
    if has_key(root, "status") {
        edits.push(Edit::remove("status"));
    }
    // The copy of the object would contradict the change.
    if let Some(annotations) = root.find("metadata.annotations")
        && has_key(annotations, LAST_APPLIED)
    {
        let path = FieldPath::from("metadata.annotations");
        let is_the_only_one = annotations.entries().count() == 1;
        edits.push(Edit::remove(if is_the_only_one { path } else { path.key(LAST_APPLIED) }));
    }
    edits
}

/// Unlike [`Node::get`], this counts a key whose value is null.
fn has_key(mapping: Node, name: &str) -> bool {
    mapping.entries().any(|(key, _)| key.text() == name)
}

/// Whether an API server wrote this. The installer's `creationTimestamp: null` and `status: {}` do not count.
pub fn is_export(root: Node) -> bool {
    SERVER_METADATA.iter().any(|key| root.get("metadata").and_then(|metadata| metadata.get(key)).is_some())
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
    let text = item.document.source.text();
    let span = item.span();
    let line_start = text.get(..span.start)?.rfind('\n').map_or(0, |newline| newline + 1);
    let margin = count_leading(&text[line_start..span.start], &[' ', '-', '\t']);

    let mut written = text.get(span.clone())?;
    if !written.starts_with('{') {
        // A block ends with its line, and with it any comment there.
        let line_end = text[span.end..].find('\n').map_or(text.len(), |length| span.end + length);
        written = &text[span.start..line_end];
    }
    let mut unindented = String::new();
    for line in written.split_inclusive('\n') {
        let indent = count_leading(line, &[' ', '\t']);
        unindented.push_str(&line[indent.min(margin)..]);
    }
    let line_ending = if written.contains("\r\n") { "\r\n" } else { "\n" };
    Some(format!("{}{line_ending}", unindented.trim_end()))
}

fn count_leading(text: &str, characters: &[char]) -> usize {
    text.len() - text.trim_start_matches(characters).len()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read<T>(text: &str, reader: impl FnOnce(Node) -> T) -> T {
        let file = SourceFile::new("cpms.yaml", text.to_owned());
        let document = file.documents().last().unwrap().parse().ok().unwrap();
        reader(document.root())
    }

    fn last_item(list: Node) -> Node {
        list.get("items").unwrap().items().last().unwrap()
    }

    fn unindented(list: &str) -> String {
        read(list, |root| unindent(last_item(root)).unwrap())
    }

    #[test]
    fn a_block_item_moves_to_the_margin_with_its_comments() {
        let list = "items:\n  - kind: A\n    spec:\n      # why\n      replicas: 3 # odd\nkind: List\n";
        assert_eq!(unindented(list), "kind: A\nspec:\n  # why\n  replicas: 3 # odd\n");
    }

    #[test]
    fn a_comment_left_of_the_item_loses_none_of_its_text() {
        assert_eq!(unindented("items:\n  - kind: A\n # note\n    spec: b"), "kind: A\n# note\nspec: b\n");
    }

    #[test]
    fn an_item_keeps_its_line_endings() {
        assert_eq!(unindented("items:\r\n- kind: A\r\n  spec: b\r\n"), "kind: A\r\nspec: b\r\n");
    }

    #[test]
    fn a_json_item_ends_at_its_brace() {
        let list = "{\n  \"items\": [\n    {\n      \"kind\": \"A\"\n    }]\n}\n";
        assert_eq!(unindented(list), "{\n  \"kind\": \"A\"\n}\n");
    }

    #[test]
    fn an_item_that_uses_an_anchor_outside_it_is_written_anew() {
        let list = "items:\n- &shared {replicas: 3}\n- kind: A\n  spec: *shared\n";
        let item = read(list, |root| CpmsText::cut_out(last_item(root), 2).unwrap());
        assert_eq!(item.value().unwrap(), json!({"kind": "A", "spec": {"replicas": 3}}));
    }

    #[test]
    fn server_fields_are_removed_from_an_export_only() {
        let cleaned =
            |text| read(text, |root| CpmsText::cut_out(root, 1).unwrap()).without_server_fields().unwrap().text();
        let export = "---\nmetadata:\n  name: cluster\n  uid: a\nstatus:\n  replicas: 3\n";
        let from_installer = "metadata:\n  creationTimestamp: null\n  name: cluster\nstatus: {}\n";
        assert_eq!(cleaned(export), "---\nmetadata:\n  name: cluster\n");
        assert_eq!(cleaned(from_installer), from_installer);
    }
}
