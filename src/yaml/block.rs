//! Reads the plain block style that `oc` and the installer write, several times faster than a whole YAML parser.
//!
//! It takes ASCII lines that hold a key, a dash, a scalar on one line, `{}`, `[]` or a comment. At anything else, and
//! at every fault, it gives up, and the whole parser has the say. A property test holds the two against each other.

use std::borrow::Cow;
use std::ops::Range;

use serde_saphyr::granit_parser::{Marker, Span};

use super::build::{Builder, NO_ANCHOR};
use super::{Document, DocumentSource, DocumentText, NodeKind};

/// Well below the length at which YAML no longer takes text for a key.
const LONGEST_KEY: usize = 512;

/// `None` unless all of it is in that style.
pub(super) fn read(written: DocumentText) -> Option<Document> {
    let text = written.text;
    // Without an early exit, this compiles to vector instructions.
    let is_plain_ascii = text.bytes().fold(true, |all, byte| all & (matches!(byte, b' '..=b'~') | (byte == b'\n')));
    if !is_plain_ascii {
        return None;
    }
    let builder = Builder::new(DocumentSource::Text(written));
    let mut reader = Reader { builder, open: Vec::with_capacity(16), awaits_block: true, line: Line::default() };
    for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
        let start = if reader.line.number == 0 { 0 } else { reader.line.start + reader.line.text.len() + 1 };
        reader.line = Line { text: &text[start..end], start, number: reader.line.number + 1 };
        reader.read_line()?;
    }
    if reader.awaits_block {
        return None;
    }
    while !reader.open.is_empty() {
        reader.close()?;
    }
    reader.builder.finish().ok()
}

#[derive(Clone, Copy, Default)]
struct Line<'t> {
    text: &'t str,
    /// Its offset in the document.
    start: usize,
    /// From 1.
    number: usize,
}

struct Reader<'t> {
    builder: Builder<'t>,
    /// The column and the kind of each block that has not ended.
    open: Vec<(usize, NodeKind)>,
    /// The last key has no value yet, or nothing has been read.
    awaits_block: bool,
    line: Line<'t>,
}

impl Line<'_> {
    fn byte(&self, column: usize) -> Option<u8> {
        self.text.as_bytes().get(column).copied()
    }

    fn after_spaces(&self, column: usize) -> usize {
        column + self.text.as_bytes()[column..].iter().take_while(|byte| **byte == b' ').count()
    }

    fn is_blank_at(&self, column: usize) -> bool {
        self.byte(column).is_none_or(|byte| byte == b' ')
    }

    fn has_dash_at(&self, column: usize) -> bool {
        self.byte(column) == Some(b'-') && self.is_blank_at(column + 1)
    }

    /// Whether only spaces and a comment follow.
    fn ends_at(&self, column: usize) -> bool {
        let next = self.after_spaces(column);
        self.byte(next).is_none_or(|byte| byte == b'#' && (next == 0 || self.is_blank_at(next - 1)))
    }

    /// Where the unquoted text at `column` ends, and whether it is a key.
    fn plain_end(&self, column: usize) -> Option<(usize, bool)> {
        self.byte(column).filter(|first| first.is_ascii_alphanumeric() || matches!(first, b'_' | b'/'))?;
        let bytes = self.text.as_bytes();
        let ends_it = |at: &usize| if bytes[*at] == b':' { self.is_blank_at(at + 1) } else { bytes[at - 1] == b' ' };
        let stop = memchr::memchr2_iter(b':', b'#', &bytes[column..]).map(|length| column + length).find(ends_it);
        let end = bytes[..stop.unwrap_or(bytes.len())].trim_ascii_end().len();
        match stop.filter(|stop| bytes[*stop] == b':') {
            Some(colon) => (colon == end && end - column <= LONGEST_KEY).then_some((end, true)),
            None => Some((end, false)),
        }
    }

    fn span(&self, columns: Range<usize>) -> Span {
        let marker =
            |column| Marker::new(self.start + column, self.number, column).with_byte_offset(Some(self.start + column));
        Span::new(marker(columns.start), marker(columns.end))
    }
}

impl Reader<'_> {
    fn read_line(&mut self) -> Option<()> {
        let line = self.line;
        let mut column = line.after_spaces(0);
        if line.ends_at(column) || (line.number == 1 && line.text == "---") {
            return Some(());
        }
        self.enter_block(column)?;
        let is_item = line.has_dash_at(column);
        if is_item {
            column = line.after_spaces(column + 1);
        }
        let Some((key_end, true)) = line.plain_end(column) else {
            return if is_item { self.read_value(column) } else { None };
        };
        if is_item {
            self.begin(NodeKind::Mapping, column)?;
        }
        self.add_scalar(NodeKind::Plain, column..key_end, 0)?;
        self.awaits_block = line.ends_at(key_end + 1);
        if self.awaits_block { Some(()) } else { self.read_value(line.after_spaces(key_end + 1)) }
    }

    /// Makes the block that has an entry at `column` the innermost one.
    fn enter_block(&mut self, column: usize) -> Option<()> {
        let kind = if self.line.has_dash_at(column) { NodeKind::Sequence } else { NodeKind::Mapping };
        if std::mem::take(&mut self.awaits_block) {
            // A list may stand at the column of its key.
            let is_inside =
                |(outer, _): &(usize, _)| column > *outer || (column == *outer && kind == NodeKind::Sequence);
            return if self.open.last().is_none_or(is_inside) { self.begin(kind, column) } else { None };
        }
        while *self.open.last()? != (column, kind) {
            let (own_column, own_kind) = *self.open.last()?;
            let has_ended = own_column > column || (own_column == column && own_kind == NodeKind::Sequence);
            has_ended.then(|| self.close())??;
        }
        Some(())
    }

    fn read_value(&mut self, column: usize) -> Option<()> {
        let line = self.line;
        let end = match &line.text.as_bytes()[column..] {
            [b'{', b'}', ..] => self.add_empty(NodeKind::Mapping, column)?,
            [b'[', b']', ..] => self.add_empty(NodeKind::Sequence, column)?,
            [quote @ (b'"' | b'\''), rest @ ..] => {
                let length = memchr::memchr2(*quote, b'\\', rest).filter(|at| rest[*at] == *quote)?;
                self.add_scalar(NodeKind::Quoted, column..column + length + 2, 1)?
            }
            _ => match line.plain_end(column)? {
                (end, false) => self.add_scalar(NodeKind::Plain, column..end, 0)?,
                (_, true) => return None,
            },
        };
        line.ends_at(end).then_some(())
    }

    /// Returns the column after it.
    fn add_scalar(&mut self, kind: NodeKind, columns: Range<usize>, quotes: usize) -> Option<usize> {
        let text = &self.line.text[columns.start + quotes..columns.end - quotes];
        self.builder.scalar(kind, Cow::Borrowed(text), self.line.span(columns.clone())).ok()?;
        Some(columns.end)
    }

    fn add_empty(&mut self, kind: NodeKind, column: usize) -> Option<usize> {
        self.builder.begin(kind, NO_ANCHOR, self.line.span(column..column + 1)).ok()?;
        self.builder.end(self.line.span(column + 1..column + 2)).ok()?;
        Some(column + 2)
    }

    fn begin(&mut self, kind: NodeKind, column: usize) -> Option<()> {
        // The whole parser has a list at the column of its key start after the first dash.
        let is_at_its_key = self.open.last().is_some_and(|(outer, _)| *outer == column);
        let start = if is_at_its_key { self.line.after_spaces(column + 1) } else { column };
        self.open.push((column, kind));
        self.builder.begin(kind, NO_ANCHOR, self.line.span(start..start)).ok()
    }

    fn close(&mut self) -> Option<()> {
        self.open.pop();
        self.builder.end(self.line.span(0..0)).ok()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::yaml::SourceFile;

    const SAMPLE: &str = "---\n# A comment\na: b c # d\nlist:\n- x\n- k: 'v'\n  l:\n    - \"\"\n    -   {}\n\n  m: []\nz:\n  a: 1\n  a: http://h:1/#p";

    /// Whether it reads the text. If it does, every field of every node is as the whole parser has it.
    fn agrees(text: &str) -> bool {
        let file = SourceFile::new("", text.to_owned());
        let written = DocumentText { file: &file, text, offset: 0, lines_before: 0, columns_before: 0 };
        let Some(quick) = read(written) else { return false };
        let whole = written.parse_whole_yaml().ok().unwrap_or_else(|| panic!("the parser refuses {text:?}"));
        assert_eq!(quick.slots.len(), whole.slots.len(), "{text:?}");
        quick.slots.iter().zip(&whole.slots).for_each(|(quick, whole)| assert_eq!(quick, whole, "{text:?}"));
        assert_eq!(quick.duplicates, whole.duplicates, "{text:?}");
        true
    }

    #[test]
    fn what_the_installer_writes_is_read() {
        assert!(agrees(SAMPLE));
        assert!(include_str!("../../examples/openstack/cluster.yaml").split("---\n").skip(1).all(agrees));
    }

    proptest! {
        #![proptest_config(Config { cases: 4000, rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..Config::default() })]

        #[test]
        fn lines_of_any_shape_are_read_alike_or_not_at_all(
            text in r#"(( {0,4})(- {1,2})?([ab]:|[ab]: [a-c:#,\[\]{}'" -]{1,4}|a: (\{\}|\[\]|'a'|"b")|c|#)( #)? ?\n){1,5}"#
        ) {
            agrees(&text);
        }

        #[test]
        fn so_is_a_document_with_a_few_slips(slips in prop::collection::vec((0..SAMPLE.len(), 0..3usize, "[ \n -~]{0,2}"), 1..3)) {
            let mut text = SAMPLE.to_owned();
            for (at, length, put_in) in slips {
                text.replace_range(at.min(text.len())..(at + length).min(text.len()), &put_in);
            }
            agrees(&text);
        }
    }
}
