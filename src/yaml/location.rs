//! Places in a file, with as much of the line as is safe to show.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::path::Step;
use super::{DocumentSource, FieldPath, Node, NodeKind, secrets};
use crate::common::{Common, Known};

/// Past this column an excerpt would be a wall of text.
const MAX_EXCERPT: usize = 240;

#[derive(Clone, Debug, Default)]
pub struct Location {
    pub file: Arc<str>,
    pub line: u32,
    pub column: u32,
    pub field: FieldPath,
    pub excerpt: Option<Common<Excerpt>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Excerpt {
    pub text: String,
    pub marked: Range<usize>,
}

impl Location {
    /// A scalar is shown with its key; a key or a collection by the key alone.
    pub fn of(node: Node) -> Self {
        let shown = if has_scalar_value(node) { node } else { node.key().unwrap_or(node) };
        let (line, column) = shown.position();
        Self {
            file: node.document.source.name().clone(),
            line,
            column,
            field: node.path(),
            excerpt: excerpt(shown).map(Common::from),
        }
    }

    /// Nothing tells which values of a broken document are secret, so all are masked.
    pub(super) fn in_broken_text(source: DocumentSource, at: usize) -> Self {
        let whole = source.text();
        let at = whole.floor_char_boundary(at.min(whole.trim_end().len()));
        let line = line_around(whole, at);
        let column = whole[line.start..at].chars().count();
        let line_number = 1 + whole[..at].matches('\n').count();
        let has_own_lines = source.written().is_none_or(|written| written.file.embedding.pinned.is_none());
        let excerpt = masked_excerpt(&whole[line], column).filter(|_| has_own_lines).map(Common::from);
        let (line, column) = source.position(line_number as u32, column as u32);
        Self { file: source.name().clone(), line, column, field: FieldPath::default(), excerpt }
    }
}

/// What places in different documents may have in common.
#[derive(Default)]
pub struct KnownPlaces {
    fields: Known<Vec<Step>>,
    excerpts: Known<Excerpt>,
}

impl KnownPlaces {
    pub fn share(&self, at: &mut Location) {
        self.fields.share(&mut at.field.0);
        at.excerpt.iter_mut().for_each(|excerpt| self.excerpts.share(excerpt));
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

fn line_around(text: &str, at: usize) -> Range<usize> {
    let start = text[..at].rfind(['\n', '\r']).map_or(0, |line_break| line_break + 1);
    let end = text[at..].find(['\n', '\r']).map_or(text.len(), |length| at + length);
    start..end
}

/// Marks the one character at `column`, which counts from 0.
fn masked_excerpt(line: &str, column: usize) -> Option<Excerpt> {
    if column >= MAX_EXCERPT {
        return None;
    }
    let text: String = secrets::mask_values(line).chars().take(MAX_EXCERPT).collect();
    let start = text.char_indices().nth(column).map_or(text.len(), |(index, _)| index);
    let marked = start..text.ceil_char_boundary(start + 1);
    Some(Excerpt { text, marked })
}

/// Only the entry that holds `node` is shown: comments and other entries on the line may be secret.
fn excerpt(node: Node) -> Option<Excerpt> {
    let written = node.document.source.written().filter(|written| written.file.embedding.pinned.is_none())?;
    let text = written.text;
    let span = node.span();
    if node.column() as usize > MAX_EXCERPT || text.get(span.clone()).is_none() {
        return None;
    }
    let line = line_around(text, span.start);
    let list = list_on_line(node, &line);
    let value = list.unwrap_or(node);
    let key = value.key().filter(|key| lies_within(*key, &line));
    let entry_start = key.unwrap_or(value).span().start.min(span.start);

    let mut shown = " ".repeat(written.file.embedding.indent as usize);
    shown.extend(text.get(line.start..entry_start)?.chars().map(blank_out));
    shown.push_str(text.get(entry_start..span.start)?);

    let mark_start = shown.len();
    let is_secret = !node.is_key() && secrets::holds_secret(node);
    if node.scalar().is_some() && !is_secret {
        shown.push_str(secrets::before_secret(text.get(span.start..span.end.min(line.end))?));
    } else {
        shown.push('…');
    }
    let marked = mark_start..shown.len();

    if node.is_key() {
        shown.push_str(if has_scalar_value(node.value()) { ": …" } else { ":" });
    } else if !is_secret && let Some(list) = list {
        shown.push_str(text.get(span.end..list.span().end)?);
    }
    let is_fit_to_show = shown.len() <= MAX_EXCERPT && secrets::scrub(&shown) == shown;
    is_fit_to_show.then_some(Excerpt { text: shown, marked })
}

/// The list that `item` is in, if that is all scalars on this one line. Such a list is shown whole.
fn list_on_line<'d>(item: Node<'d>, line: &Range<usize>) -> Option<Node<'d>> {
    item.parent().filter(|parent| {
        parent.kind() == NodeKind::Sequence
            && lies_within(*parent, line)
            && parent.items().all(|sibling| sibling.scalar().is_some())
    })
}

fn lies_within(node: Node, bytes: &Range<usize>) -> bool {
    bytes.start <= node.span().start && node.span().end <= bytes.end
}

fn has_scalar_value(node: Node) -> bool {
    node.scalar().is_some() && !node.is_null()
}

/// Dashes and tabs stay, so that the entry keeps its place in the line.
fn blank_out(character: char) -> char {
    if matches!(character, '-' | '\t') { character } else { ' ' }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::{Embedding, ParseError, SourceFile};

    fn locate(file: &SourceFile, path: &str) -> Location {
        let document = file.documents().last().unwrap().parse().ok().unwrap();
        Location::of(document.root().find(path).unwrap())
    }

    /// The excerpt, with its marked part in angle brackets.
    fn shown(location: Location) -> String {
        let Excerpt { mut text, marked } = Excerpt::clone(&location.excerpt.unwrap());
        text.insert(marked.end, '>');
        text.insert(marked.start, '<');
        text
    }

    #[test]
    fn an_excerpt_shows_one_entry_and_no_secret() {
        for (text, path, expected) in [
            ("a: x # private\n", "a", "a: <x>"),
            ("- {b: 1, a: x}\n", "0.a", "-        a: <x>"),
            ("zones: [a, b, c]\n", "zones.1", "zones: [a, <b>, c]"),
            ("a:\n  b: 1\n", "a", "<a>:"),
            ("proxy:\n  url: x\n", "proxy.url", "  url: <…>"),
        ] {
            assert_eq!(shown(locate(&SourceFile::new("", text.into()), path)), expected);
        }
    }

    #[test]
    fn embedded_text_is_located_in_the_file_around_it() {
        let block_scalar = Embedding { lines_before: 10, columns_before: 0, indent: 4, pinned: None };
        let file = SourceFile::embedded("outer.yaml", "a: 1\n---\nb:\n  c: x\n".into(), block_scalar);
        let location = locate(&file, "b.c");
        assert_eq!(location.to_string(), "outer.yaml:14:10");
        assert_eq!(shown(location), "      c: <x>");
    }

    #[test]
    fn text_that_starts_within_a_line_is_shifted_on_that_line_only() {
        let within_line = Embedding { lines_before: 2, columns_before: 20, indent: 0, pinned: None };
        let file = SourceFile::embedded("outer.json", "{\"a\": 1,\n \"b\": 2}".into(), within_line);
        assert_eq!(locate(&file, "a").to_string(), "outer.json:3:27");
        assert_eq!(locate(&file, "b").to_string(), "outer.json:4:7");
    }

    #[test]
    fn a_syntax_error_in_embedded_text_points_into_the_file_and_masks_values() {
        let block_scalar = Embedding { lines_before: 10, columns_before: 0, indent: 4, pinned: None };
        let file = SourceFile::embedded("outer.yaml", "a: 1\nb: !!int word\n".into(), block_scalar);
        let Err(ParseError::Syntax { location, .. }) = file.documents().next().unwrap().parse() else {
            panic!("it parses");
        };
        assert_eq!(location.to_string(), "outer.yaml:12:14");
        assert_eq!(shown(*location), "b: ***** <*>***");
    }
}
