//! The bytes to change for one small edit, in the style of the text around them.

use std::ops::Range;

use serde_json::{Value, json};

use super::write::to_text;
use super::{Node, NodeKind, Scalar};
use crate::error::Result;

/// `bytes` are counted from the start of the document's text.
pub(super) struct Splice {
    pub bytes: Range<usize>,
    pub text: String,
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
    match (node.span().is_empty(), node.key()) {
        (true, Some(key)) if key.id != node.id => {
            text[end(key)..].find(':').map_or(end(key), |colon| end(key) + colon + 1)
        }
        _ => text[..node.span().end].trim_end().len(),
    }
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |newline| newline + 1)
}

fn line_end(text: &str, at: usize) -> usize {
    text[at..].find(['\r', '\n']).map_or(text.len(), |length| at + length)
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

fn is_flow(node: Node) -> bool {
    // A block list may be said to start at its first item, whose bracket is not the list's own.
    let opens = |node: Node| source(node)[start(node)..].starts_with(['{', '[']);
    let bracketed = |node: Node| {
        node.scalar().is_none()
            && opens(node)
            && node.items().next().is_none_or(|first| first.is_copied() || start(first) > start(node))
    };
    std::iter::successors(Some(node), |node| node.parent()).any(bracketed)
}

fn block(value: &Value, indent: usize) -> Result<String> {
    Ok(to_text(value)?.replace('\n', &format!("\n{:indent$}", "")))
}

/// JSON, which is also YAML. Where its neighbours go without quotes, so does a word that needs none.
fn flow(value: &Value, among: Node) -> String {
    let mut neighbours = among.subtree().filter_map(|id| among.document.node(id));
    let bare = neighbours.any(|node| node.kind() == NodeKind::Plain && matches!(node.scalar(), Some(Scalar::Text(_))));
    let is_word = |text: &str| {
        text.starts_with(char::is_alphabetic) && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
    };
    match value.as_str() {
        Some(word) if bare && is_word(word) && Scalar::resolve(word) == Scalar::Text(word) => word.to_owned(),
        _ => value.to_string(),
    }
}

/// A comma, and a new line if the collection has its members on lines of their own.
fn separator(member: Node) -> String {
    let before = &source(member)[line_start(source(member), start(member))..start(member)];
    if before.trim().is_empty() { format!(",\n{before}") } else { ", ".to_owned() }
}

fn at(position: usize, text: String) -> Splice {
    Splice { bytes: position..position, text }
}

pub(super) fn replace(node: Node, value: &Value) -> Result<Splice> {
    let (text, parent) = (source(node), node.parent().unwrap_or(node));
    let nests = value.as_object().is_some_and(|it| !it.is_empty()) || value.as_array().is_some_and(|it| !it.is_empty());
    let written = node.scalar().is_some() && !node.span().is_empty() && !text[start(node)..].starts_with(['|', '>']);
    let bytes = start(node)..end(node);
    let quoted = match (text[start(node)..].chars().next().filter(|_| written), value.as_str()) {
        (Some('\''), Some(new)) if !new.contains(char::is_control) => Some(format!("'{}'", new.replace('\'', "''"))),
        (Some('"'), Some(_)) => Some(value.to_string()),
        _ => None,
    };
    Ok(match (quoted, node.key()) {
        (Some(text), _) => Splice { bytes, text },
        _ if is_flow(parent) && !node.span().is_empty() => Splice { bytes, text: flow(value, parent) },
        _ if written && !nests => Splice { bytes, text: to_text(value)? },
        (None, Some(key)) if is_flow(parent) => Splice { bytes: end(key)..end(node), text: format!(": {value}") },
        (None, Some(key)) => {
            let entry = block(&json!({"k": value}), column(text, start(key)))?;
            Splice { bytes: end(key)..end(node), text: entry[1..].to_owned() }
        }
        (None, None) if node.id == 0 => Splice { bytes, text: to_text(value)? },
        (None, None) => {
            Splice { bytes: dash(node)..end(node), text: block(&json!([value]), column(text, dash(node)))? }
        }
    })
}

/// A new line at the end of a block collection.
fn append_line(collection: Node, indent: usize, member: &Value) -> Result<Splice> {
    let last = collection.document.node(collection.subtree().end - 1).filter(|node| !node.is_copied());
    let end = last.map_or(0, end).max(end(collection));
    Ok(at(line_end(source(collection), end), format!("\n{:indent$}{}", "", block(member, indent)?)))
}

/// A new member before the closing bracket.
fn append_member(collection: Node, first: Node, member: &str) -> Splice {
    let inside = source(collection)[..end(collection) - 1].trim_end();
    let last =
        collection.entries().map(|(_, value)| value).chain(collection.items()).last().filter(|node| !node.is_copied());
    at(last.map_or(inside.len(), end), format!("{}{member}", separator(first)))
}

pub(super) fn add_entry(mapping: Node, key: &str, value: &Value) -> Result<Splice> {
    let first = mapping.entries().map(|(key, _)| key).find(|key| !key.is_copied()).unwrap_or(mapping);
    match is_flow(mapping) {
        true => Ok(append_member(mapping, first, &format!("{}: {}", flow(&key.into(), mapping), flow(value, mapping)))),
        false => append_line(mapping, column(source(mapping), start(first)), &json!({key: value})),
    }
}

/// Adds an item before `next`, or at the end.
pub(super) fn add_item(list: Node, next: Option<Node>, value: &Value) -> Result<Splice> {
    let first = list.items().find(|item| !item.is_copied()).unwrap_or(list);
    let indent = column(source(list), dash(first));
    match (is_flow(list), next) {
        (true, Some(next)) => Ok(at(start(next), flow(value, list) + &separator(first))),
        (true, None) => Ok(append_member(list, first, &flow(value, list))),
        (false, Some(next)) => Ok(at(dash(next), format!("{}\n{:indent$}", block(&json!([value]), indent)?, ""))),
        (false, None) => append_line(list, indent, &json!([value])),
    }
}

/// Removes an entry, from its key to its value, or an item, given as both. It is never its collection's last one left.
pub(super) fn remove(first: Node, last: Node) -> Splice {
    let (text, parent) = (source(first), first.parent().unwrap_or(first));
    let members: Vec<Node> =
        parent.entries().map(|(key, _)| key).chain(parent.items()).filter(|node| !node.is_copied()).collect();
    let (next, previous) =
        (members.iter().find(|node| node.id > first.id), members.iter().rfind(|node| node.id < first.id));
    let opening = |member: Node| if member.is_key() || is_flow(parent) { start(member) } else { dash(member) };
    let from = opening(first);
    let has_own_line = text[line_start(text, from)..from].trim().is_empty() && !is_flow(parent);
    let deepest = last.document.node(last.subtree().end - 1).filter(|node| !node.is_copied());
    let to = deepest.map_or(0, end).max(end(last));
    let bytes = match (next, previous) {
        _ if has_own_line => line_start(text, from)..text[to..].find('\n').map_or(text.len(), |length| to + length + 1),
        (Some(next), _) => from..opening(*next),
        (None, Some(previous)) => end(previous.value())..to,
        (None, None) => from..to,
    };
    Splice { bytes, text: String::new() }
}
