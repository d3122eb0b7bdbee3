//! Changes what a YAML or JSON document says, and keeps every byte that does not have to change.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::path::Step;
use super::splice::{self, Splice};
use super::value::spelling;
use super::write::to_text;
use super::{FieldPath, Node, SourceFile};
use crate::error::{Result, refuse};

/// Keys are matched in any letter case.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Missing keys are created, and an index one past the end appends.
    Set(FieldPath, Value),
    Remove(FieldPath),
}

impl Edit {
    pub fn set(path: impl Into<FieldPath>, value: impl Into<Value>) -> Self {
        Self::Set(path.into(), value.into())
    }

    pub fn remove(path: impl Into<FieldPath>) -> Self {
        Self::Remove(path.into())
    }

    pub fn apply_to(&self, root: &mut Value) {
        match self {
            Self::Set(path, value) => {
                let place = path.steps().iter().fold(root, existing_or_new);
                *place = value.clone();
            }
            Self::Remove(path) => remove_from(root, path),
        }
    }
}

fn remove_from(root: &mut Value, path: &FieldPath) {
    let Some((last, above)) = path.steps().split_last() else { return };
    let Some(parent) = above.iter().try_fold(root, existing) else { return };
    match (parent, last) {
        (Value::Object(fields), Step::Key(name)) => fields.retain(|key, _| !key.eq_ignore_ascii_case(name)),
        (Value::Array(items), Step::Index(index)) if *index < items.len() => {
            items.remove(*index);
        }
        _ => {}
    }
}

fn existing<'v>(value: &'v mut Value, step: &Step) -> Option<&'v mut Value> {
    match step {
        Step::Key(key) => {
            let key = spelling(value, key)?.clone();
            value.get_mut(key)
        }
        Step::Index(index) => value.get_mut(index),
    }
}

/// A value of the wrong shape gives way to a mapping or a list.
fn existing_or_new<'v>(value: &'v mut Value, step: &Step) -> &'v mut Value {
    match step {
        Step::Key(key) => {
            let key = spelling(value, key).unwrap_or(key).clone();
            if !value.is_object() {
                *value = Value::Null;
            }
            &mut value[key]
        }
        Step::Index(index) => {
            let mut items = if let Value::Array(items) = value.take() { items } else { Vec::new() };
            let index = items.len().min(*index);
            if index == items.len() {
                items.push(Value::Null);
            }
            *value = items.into();
            &mut value[index]
        }
    }
}

/// What the text's first document says.
pub fn value_of(text: &str) -> Result<Value> {
    with_root(text, |root| Ok(root.to_json()))
}

pub fn apply(text: &str, edits: &[Edit]) -> Result<String> {
    let mut wanted = value_of(text)?;
    for edit in edits {
        edit.apply_to(&mut wanted);
    }
    rewrite(text, &wanted)
}

/// Removes one difference at a time, and reads the text again after each, so the result is known to say `wanted`.
pub fn rewrite(text: &str, wanted: &Value) -> Result<String> {
    const MAX_SPLICES: usize = 2000;
    let mut text = text.to_owned();
    let uses_crlf = text.contains("\r\n");
    for _ in 0..MAX_SPLICES {
        let Some(splice) = next_splice(&text, wanted)? else { return Ok(text) };
        if text.get(splice.bytes.clone()).is_none() {
            break;
        }
        let replacement = if uses_crlf { splice.text.replace('\n', "\r\n") } else { splice.text };
        text.replace_range(splice.bytes, &replacement);
    }
    refuse!("the document's layout is too unusual to be edited in place")
}

/// The splice for the first difference, with its bytes counted from the start of `text`.
fn next_splice(text: &str, wanted: &Value) -> Result<Option<Splice>> {
    with_root(text, |root| {
        let Some(Splice { bytes, text }) = difference(root, wanted)? else { return Ok(None) };
        let offset = root.document.source.offset();
        Ok(Some(Splice { bytes: offset + bytes.start..offset + bytes.end, text }))
    })
}

/// Like [`rewrite`], but a layout that cannot be edited in place is written out afresh, without its comments.
/// Only the first document is then left.
pub fn rewrite_or_reformat(text: &str, wanted: &Value) -> Result<String> {
    rewrite(text, wanted).or_else(|_| Ok(to_text(wanted)? + "\n"))
}

/// The comments of all documents, as lines and texts.
pub fn comments(file: &SourceFile) -> Vec<(u32, String)> {
    let mut comments = Vec::new();
    for document in file.documents().filter_map(|text| text.parse().ok()) {
        comments.extend(document.comments().map(|comment| (comment.line, comment.text.to_owned())));
    }
    comments
}

/// The lines of `before` whose comments `after` lacks.
pub fn lost_comments(before: &SourceFile, after: &str) -> Vec<u32> {
    let mut kept: HashMap<String, usize> = HashMap::new();
    for (_, text) in comments(&SourceFile::new("", after.to_owned())) {
        *kept.entry(text).or_default() += 1;
    }
    let mut lost = Vec::new();
    for (line, text) in comments(before) {
        match kept.get_mut(&text) {
            Some(count @ 1..) => *count -= 1,
            _ => lost.push(line),
        }
    }
    lost
}

fn with_root<T>(text: &str, read: impl FnOnce(Node) -> Result<T>) -> Result<T> {
    let file = SourceFile::new("the edited document", text.to_owned());
    for document_text in file.documents() {
        let document = document_text.parse()?;
        if !document.root().is_null() {
            return read(document.root());
        }
    }
    refuse!("the document to edit is empty")
}

fn difference(node: Node, wanted: &Value) -> Result<Option<Splice>> {
    if node.to_json() == *wanted {
        return Ok(None);
    }
    refuse_if_shared(node)?;
    // An empty collection has no layout to follow or to keep, so it is replaced whole.
    match wanted {
        Value::Object(fields) if !fields.is_empty() && node.entries().next().is_some() => {
            mapping_difference(node, fields)
        }
        Value::Array(items) if !items.is_empty() && node.items().next().is_some() => list_difference(node, items),
        _ => splice::replace(node, wanted).map(Some),
    }
}

/// Keys are added before any is removed, so that the mapping is never left empty.
fn mapping_difference(mapping: Node, wanted: &Map<String, Value>) -> Result<Option<Splice>> {
    let lacks = |name: &str| mapping.entries().all(|(key, _)| key.text() != name);
    if let Some((name, value)) = wanted.iter().find(|(name, _)| lacks(name)) {
        return splice::add_entry(mapping, name, value).map(Some);
    }
    for (key, value) in mapping.entries() {
        let Some(wanted_value) = wanted.get(key.text()) else { return removal(key).map(Some) };
        if let Some(splice) = difference(value, wanted_value)? {
            return Ok(Some(splice));
        }
    }
    Ok(None)
}

/// An item that stays keeps its text, though others come or go before it.
fn list_difference(list: Node, wanted: &[Value]) -> Result<Option<Splice>> {
    let items: Vec<Node> = list.items().collect();
    let equal = items.iter().zip(wanted).take_while(|(item, wanted)| item.to_json() == **wanted).count();
    match (items.get(equal), wanted.get(equal)) {
        (None, None) => Ok(None),
        (None, Some(new)) => splice::add_item(list, None, new).map(Some),
        (Some(&item), None) => removal(item).map(Some),
        (Some(&item), Some(new)) => {
            let stays = wanted[equal..].contains(&item.to_json());
            if stays && items.len() < wanted.len() {
                refuse_if_shared(item)?;
                splice::add_item(list, Some(item), new).map(Some)
            } else if !stays && items.len() > wanted.len() {
                removal(item).map(Some)
            } else {
                difference(item, new)
            }
        }
    }
}

fn removal(key_or_item: Node) -> Result<Splice> {
    refuse_if_shared(key_or_item)?;
    refuse_if_shared(key_or_item.value())?;
    Ok(splice::remove(key_or_item))
}

fn refuse_if_shared(node: Node) -> Result<()> {
    if node.is_copied() {
        refuse!("`{}` is shared through a YAML anchor, and cannot be changed alone; write it out first", node.path());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_is_asked_for_changes() {
        let cases = [
            ("a: 'x' # why\nb: 1\n", Edit::set("A", "z"), "a: 'z' # why\nb: 1\n"),
            ("a: \"x\"  # why\n", Edit::set("a", "z"), "a: \"z\"  # why\n"),
            ("a: x\n", Edit::set("a", "no"), "a: \"no\"\n"),
            (
                "a:\r\n  b: 1 # c\r\nz: 2\r\n",
                Edit::set("a.c.d", json!([1])),
                "a:\r\n  b: 1 # c\r\n  c:\r\n    d:\r\n    - 1\r\nz: 2\r\n",
            ),
            ("a: {}\nb:\n", Edit::set("a.x", 1), "a:\n  x: 1\nb:\n"),
            ("a: {}\nb:\nc: 1", Edit::set("b.x", 1), "a: {}\nb:\n  x: 1\nc: 1"),
            ("a: [x, z] # c\n", Edit::set("a", json!(["x", "w", "z"])), "a: [x, w, z] # c\n"),
            ("a:\n- x # one\n- w # two\n- z # three\n", Edit::remove("a.1"), "a:\n- x # one\n- z # three\n"),
            ("- a: 1\n  b: 2\n", Edit::remove("0.a"), "- b: 2\n"),
            ("a: |\n  text\n\nb: 1\n", Edit::remove("b"), "a: |\n  text\n\n"),
            ("a: |\n  text\n", Edit::set("b", 1), "a: |\n  text\nb: 1\n"),
            ("{\n  \"a\": 1\n}\n", Edit::set("b", "x"), "{\n  \"a\": 1,\n  \"b\": \"x\"\n}\n"),
            (
                "\u{feff}# top\n---\nb: &b {x: 1}\nc:\n  <<: *b\n",
                Edit::set("c.z", 2),
                "\u{feff}# top\n---\nb: &b {x: 1}\nc:\n  <<: *b\n  z: 2\n",
            ),
        ];
        for (before, edit, after) in cases {
            assert_eq!(apply(before, &[edit]).unwrap(), after);
        }
    }

    #[test]
    fn a_value_shared_by_an_anchor_is_refused() {
        for path in ["a.x", "b.x"] {
            let error = apply("a: &s {x: 1}\nb: *s\n", &[Edit::set(path, 2)]).unwrap_err();
            assert!(error.to_string().contains("anchor"), "{error}");
        }
    }

    #[test]
    fn a_comment_that_stood_twice_is_lost_once() {
        let before = SourceFile::new("", "a: 1 # why\nb: 2 # why\nc: '# text'\n".into());
        assert_eq!(lost_comments(&before, "a: 1 # why\n"), [2]);
    }

    fn document() -> impl Strategy<Value = Value> {
        let words = prop::sample::select(vec!["x", "no", "010", "a: b", "", "a, b", "é", "- x", "two\nlines", "it's"]);
        let leaf = prop_oneof![Just(Value::Null), (0..3).prop_map(Value::from), words.prop_map(Value::from)];
        let mapping = |inner: BoxedStrategy<Value>, least| {
            prop::collection::btree_map("[a-d]", inner, least..4).prop_map(|fields| json!(fields))
        };
        let tree = leaf.prop_recursive(3, 16, 3, move |inner| {
            prop_oneof![prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from), mapping(inner, 0)]
        });
        mapping(tree.boxed(), 1)
    }

    proptest! {
        #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_document_can_be_turned_into_any_other(from in document(), to in document()) {
            for text in [to_text(&from).unwrap() + "\n", format!("{from:#}"), from.to_string()] {
                let edited = rewrite(&text, &to).unwrap();
                prop_assert_eq!(&value_of(&edited).unwrap(), &to);
                prop_assert!(!text.starts_with('{') || serde_json::from_str::<Value>(&edited).is_ok(), "{}", edited);
            }
        }
    }
}
