//! Places in a file, with as much of the line as is safe to show.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{DocumentSource, FieldPath, Node, NodeKind, secrets};

/// Past this column an excerpt would be a wall of text.
const MAX_EXCERPT: usize = 240;

#[derive(Clone, Debug, Default)]
pub struct Location {
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
    pub field: FieldPath,

    pub excerpt: Option<Excerpt>,
}

#[derive(Clone, Debug)]
pub struct Excerpt {
    pub text: String,
    pub marked: Range<usize>,
}

impl Location {
    /// A scalar is shown with its key; a key or a collection by the key alone.
    pub fn of(node: Node) -> Self {
        let shown = if node.scalar().is_some() && !node.is_null() { node } else { node.key().unwrap_or(node) };
        let (line, column) = shown.position();
        Self { file: node.document.source.name().clone(), line, column, field: node.path(), excerpt: excerpt(shown) }
    }

    /// Nothing tells which values of a broken document are secret, so all are masked.
    pub(super) fn in_broken_text(source: DocumentSource, at: usize) -> Self {
        let whole = source.text();
        let at = whole.floor_char_boundary(at.min(whole.trim_end().len()));
        let line = line_around(whole, at);
        let column = whole[line.start..at].chars().count();
        let text: String = secrets::mask_values(&whole[line]).chars().take(MAX_EXCERPT).collect();
        let start = text.char_indices().nth(column).map_or(text.len(), |(index, _)| index);
        let marked = start..text.ceil_char_boundary(start + 1);
        let in_file = source.position(1 + whole[..at].matches('\n').count() as u32, column as u32);
        Self {
            file: source.name().clone(),
            line: in_file.0,
            column: in_file.1,
            field: FieldPath::default(),
            excerpt: (column < MAX_EXCERPT).then_some(Excerpt { text, marked }),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

fn line_around(text: &str, at: usize) -> Range<usize> {
    text[..at].rfind(['\n', '\r']).map_or(0, |end| end + 1)
        ..text[at..].find(['\n', '\r']).map_or(text.len(), |n| at + n)
}

/// Only the entry that holds `node` is shown: comments and other entries on the line may be secret.
fn excerpt(node: Node) -> Option<Excerpt> {
    let written = node.document.source.written()?;
    let (text, span) = (written.text, node.span());
    if node.position().1 as usize > MAX_EXCERPT || text.get(span.clone()).is_none() {
        return None;
    }
    let line = line_around(text, span.start);
    let on_line = |other: &Node| line.start <= other.span().start && other.span().end <= line.end;
    let list = node.parent().filter(|parent| parent.kind() == NodeKind::Sequence && on_line(parent));
    let entry = list.filter(|list| list.items().all(|item| item.scalar().is_some())).unwrap_or(node);
    let from = entry.key().filter(on_line).unwrap_or(entry).span().start.min(span.start);
    let mut shown = " ".repeat(written.file.embedding.indent as usize);
    shown.extend(text.get(line.start..from)?.chars().map(|c| if matches!(c, '-' | '\t') { c } else { ' ' }));
    shown.push_str(text.get(from..span.start)?);
    let start = shown.len();
    let hidden = !node.is_key() && secrets::holds_secret(node);
    let own = match node.scalar() {
        Some(_) if !hidden => secrets::before_secret(text.get(span.start..span.end.min(line.end))?),
        _ => "…",
    };
    shown.push_str(own);
    let marked = start..shown.len();
    match node.is_key() {
        true if node.value().scalar().is_some() && !node.value().is_null() => shown.push_str(": …"),
        true => shown.push(':'),
        false if entry.id != node.id && !hidden => shown.push_str(text.get(span.end..entry.span().end)?),
        false => {}
    }
    (shown.len() <= MAX_EXCERPT && secrets::scrub(&shown) == shown).then_some(Excerpt { text: shown, marked })
}
