//! The bytes to change for one small edit, in the style of the text around them.

use std::ops::Range;

use serde_json::{Value, json};

use super::write::to_text;
use super::{Node, NodeKind, Scalar};
use crate::error::Result;

pub(super) struct Splice {
    /// Counted from the start of the document's text.
    pub bytes: Range<usize>,
    pub text: String,
}

impl Splice {
    fn insert(position: usize, text: String) -> Self {
        Self { bytes: position..position, text }
    }
}

fn source(node: Node<'_>) -> &str {
    node.document.source.text()
}

fn start(node: Node) -> usize {
    node.span().start
}

/// Where the node's last visible character ends. An empty value ends after its colon or dash.
fn end(node: Node) -> usize {
    let text = source(node);
    if node.span().is_empty()
        && !node.is_key()
        && let Some(key) = node.key()
    {
        let key_end = end(key);
        return text[key_end..].find(':').map_or(key_end, |colon| key_end + colon + 1);
    }
    text[..node.span().end].trim_end().len()
}

/// Like [`end`], but past the colon of a last value that is empty, which the span of a collection leaves out.
fn end_with_children(node: Node) -> usize {
    match node.document.node(node.subtree().end - 1) {
        Some(last) if !last.is_copied() => end(last).max(end(node)),
        _ => end(node),
    }
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(['\r', '\n']).map_or(text.len(), |length| at + length)
}

fn next_line_start(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |length| at + length + 1)
}

/// What stands before `at` on its line, if that is all white space.
fn indentation(text: &str, at: usize) -> Option<&str> {
    let before = &text[line_start(text, at)..at];
    before.trim().is_empty().then_some(before)
}

fn column(text: &str, at: usize) -> usize {
    text[line_start(text, at)..at].chars().count()
}

/// The dash before an item of a block list.
fn dash(item: Node) -> usize {
    let text = source(item);
    let is_dash = |at: &usize| text[at + 1..].chars().next().is_none_or(char::is_whitespace);
    text[..start(item)].rmatch_indices('-').map(|(at, _)| at).find(is_dash).unwrap_or(start(item))
}

/// Whether the node is a collection in brackets, or lies in one.
fn is_flow(node: Node) -> bool {
    node.self_and_ancestors().any(has_brackets)
}

fn has_brackets(node: Node) -> bool {
    if node.scalar().is_some() || !source(node)[start(node)..].starts_with(['{', '[']) {
        return false;
    }
    // A block list may be said to start at its first item, whose bracket is not the list's own.
    node.items().next().is_none_or(|first| first.is_copied() || start(first) > start(node))
}

/// The keys of a mapping or the items of a list, less those that an alias has brought.
fn written_children(collection: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let keys = collection.entries().map(|(key, _)| key);
    keys.chain(collection.items()).filter(|child| !child.is_copied())
}

fn block_text(value: &Value, indent: usize) -> Result<String> {
    Ok(to_text(value)?.replace('\n', &format!("\n{:indent$}", "")))
}

/// JSON, which is also YAML. Where other text in the collection goes without quotes, so does a word that needs none.
fn flow_text(value: &Value, collection: Node) -> String {
    let is_unquoted_text =
        |node: Node| node.kind() == NodeKind::Plain && matches!(node.scalar(), Some(Scalar::Text(_)));
    match value.as_str() {
        Some(word) if needs_no_quotes(word) && collection.descendants().any(is_unquoted_text) => word.to_owned(),
        _ => value.to_string(),
    }
}

fn needs_no_quotes(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        && Scalar::resolve(text) == Scalar::Text(text)
}

/// A comma, and a new line if the collection's first child has a line of its own.
fn separator(first: Node) -> String {
    match indentation(source(first), start(first)) {
        Some(indentation) => format!(",\n{indentation}"),
        None => ", ".to_owned(),
    }
}

pub(super) fn replace(node: Node, value: &Value) -> Result<Splice> {
    if let Some(text) = text_in_place_of(node, value)? {
        return Ok(Splice { bytes: start(node)..end(node), text });
    }
    // The layout after the key, or from the dash, has to change too.
    let text = source(node);
    let Some(parent) = node.parent() else {
        return Ok(Splice { bytes: start(node)..end(node), text: to_text(value)? });
    };
    let Some(key) = node.key() else {
        let item = block_text(&json!([value]), column(text, dash(node)))?;
        return Ok(Splice { bytes: dash(node)..end(node), text: item });
    };
    let after_key = if is_flow(parent) {
        format!(": {value}")
    } else {
        const STAND_IN_KEY: &str = "k";
        let entry = block_text(&json!({STAND_IN_KEY: value}), column(text, start(key)))?;
        entry[STAND_IN_KEY.len()..].to_owned()
    };
    Ok(Splice { bytes: end(key)..end(node), text: after_key })
}

/// `None` if the value does not fit where the node's own text stands.
fn text_in_place_of(node: Node, value: &Value) -> Result<Option<String>> {
    if node.span().is_empty() {
        return Ok(None);
    }
    let written = &source(node)[start(node)..];
    let is_inline_scalar = node.scalar().is_some() && !written.starts_with(['|', '>']);
    if is_inline_scalar && let Some(quoted) = in_same_quotes(written, value) {
        return Ok(Some(quoted));
    }
    let parent = node.parent().unwrap_or(node);
    if is_flow(parent) {
        return Ok(Some(flow_text(value, parent)));
    }
    if is_inline_scalar && !has_children(value) {
        return Ok(Some(to_text(value)?));
    }
    Ok(None)
}

/// The value in the quotes that `written` opens with, if it has any and they can hold the value.
fn in_same_quotes(written: &str, value: &Value) -> Option<String> {
    let text = value.as_str()?;
    match written.chars().next()? {
        '\'' if !text.contains(char::is_control) => Some(format!("'{}'", text.replace('\'', "''"))),
        '"' => Some(value.to_string()),
        _ => None,
    }
}

fn has_children(value: &Value) -> bool {
    match value {
        Value::Object(fields) => !fields.is_empty(),
        Value::Array(items) => !items.is_empty(),
        _ => false,
    }
}

/// A new line at the end of a block collection. `addition` is a collection of the same kind, with one child.
fn append_to_block(collection: Node, indent: usize, addition: &Value) -> Result<Splice> {
    let position = line_end(source(collection), end_with_children(collection));
    Ok(Splice::insert(position, format!("\n{:indent$}{}", "", block_text(addition, indent)?)))
}

/// A new child before the closing bracket.
fn append_to_flow(collection: Node, first: Node, addition: &str) -> Splice {
    let values = collection.entries().map(|(_, value)| value);
    let position = match values.chain(collection.items()).last() {
        Some(last) if !last.is_copied() => end(last),
        _ => source(collection)[..end(collection) - 1].trim_end().len(),
    };
    Splice::insert(position, format!("{}{addition}", separator(first)))
}

pub(super) fn add_entry(mapping: Node, key: &str, value: &Value) -> Result<Splice> {
    let first = written_children(mapping).next().unwrap_or(mapping);
    if is_flow(mapping) {
        let entry = format!("{}: {}", flow_text(&key.into(), mapping), flow_text(value, mapping));
        return Ok(append_to_flow(mapping, first, &entry));
    }
    append_to_block(mapping, column(source(mapping), start(first)), &json!({key: value}))
}

/// Adds an item before `next`, or at the end.
pub(super) fn add_item(list: Node, next: Option<Node>, value: &Value) -> Result<Splice> {
    let first = written_children(list).next().unwrap_or(list);
    if is_flow(list) {
        let item = flow_text(value, list);
        return Ok(match next {
            Some(next) => Splice::insert(start(next), item + &separator(first)),
            None => append_to_flow(list, first, &item),
        });
    }
    let indent = column(source(list), dash(first));
    let addition = json!([value]);
    match next {
        Some(next) => Ok(Splice::insert(dash(next), format!("{}\n{:indent$}", block_text(&addition, indent)?, ""))),
        None => append_to_block(list, indent, &addition),
    }
}

/// Removes an item, or a key with its value. It is never its collection's last one left.
pub(super) fn remove(child: Node) -> Splice {
    let text = source(child);
    let parent = child.parent().unwrap_or(child);
    let in_flow = is_flow(parent);
    let opening = |sibling: Node| if sibling.is_key() || in_flow { start(sibling) } else { dash(sibling) };
    let from = opening(child);
    let to = end_with_children(child.value());

    let has_own_line = !in_flow && indentation(text, from).is_some();
    let next = written_children(parent).find(|sibling| sibling.id > child.id);
    let previous = written_children(parent).take_while(|sibling| sibling.id < child.id).last();
    let bytes = if has_own_line {
        line_start(text, from)..next_line_start(text, to)
    } else if let Some(next) = next {
        from..opening(next)
    } else if let Some(previous) = previous {
        end(previous.value())..to
    } else {
        from..to
    };
    Splice { bytes, text: String::new() }
}
