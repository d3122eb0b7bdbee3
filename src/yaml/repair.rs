//! Rewrites the forms that only Go's YAML library accepts into standard YAML, all in one pass.
//!
//! The pass follows Go's scanner just far enough to know what is a comment, a scalar or between brackets. It checks
//! nothing: the parser reads the result, and refuses what is still wrong.

use serde_saphyr::granit_parser::{Marker, Span};

pub(super) struct Repaired {
    pub text: String,
    /// The indexes in `text` of the characters that were put in, in order. Each is one byte long.
    inserted: Vec<usize>,
}

impl Repaired {
    /// `None` if there is nothing to repair.
    pub fn of(original: &str) -> Option<Self> {
        let repairs = Scanner { text: original.as_bytes(), ..Scanner::default() }.find_repairs();
        if repairs.is_empty() {
            return None;
        }
        let mut repaired = Self { text: String::with_capacity(original.len()), inserted: Vec::new() };
        let mut copied = 0;
        let mut characters = 0;
        for Repair { at, replaces, with } in repairs {
            let unchanged = original.get(copied..at)?;
            repaired.text.extend([unchanged, with]);
            characters += unchanged.chars().count();
            repaired.inserted.extend(characters + replaces..characters + with.len());
            characters += with.len();
            copied = at + replaces;
        }
        repaired.text.push_str(original.get(copied..)?);
        Some(repaired)
    }

    /// The same place in the text as the user wrote it.
    pub fn original_place(&self, place: Marker) -> Marker {
        let inserted_before = |index: usize| self.inserted.partition_point(|&inserted| inserted < index);
        let in_text = inserted_before(place.index());
        let on_line = in_text - inserted_before(place.index().saturating_sub(place.col()));
        Marker::new(place.index() - in_text, place.line(), place.col() - on_line)
            .with_byte_offset(place.byte_offset().map(|offset| offset.saturating_sub(in_text)))
    }

    pub fn original_span(&self, span: Span) -> Span {
        Span::new(self.original_place(span.start), self.original_place(span.end))
    }
}

/// ASCII in the place of as much ASCII, or of less.
struct Repair {
    at: usize,
    replaces: usize,
    with: &'static str,
}

#[derive(Default)]
struct Scanner<'t> {
    text: &'t [u8],
    at: usize,
    line_start: usize,
    open_brackets: usize,
    /// The columns of the block collections that are open.
    indents: Vec<usize>,
    /// The column of what a colon on this line would make a key.
    key_column: Option<usize>,
    repairs: Vec<Repair>,
}

impl Scanner<'_> {
    fn find_repairs(mut self) -> Vec<Repair> {
        while let Some(byte) = self.peek(0) {
            match byte {
                b'\t' if self.open_brackets > 0 => self.replace(" "),
                b' ' | b'\t' | b'\r' | b'\n' => self.advance(),
                b'#' => self.comment(),
                _ => self.token(byte),
            }
        }
        self.repairs
    }

    fn token(&mut self, first: u8) {
        let column = self.column();
        let in_block = self.open_brackets == 0;
        if in_block {
            while self.indents.pop_if(|indent| *indent > column).is_some() {}
        }
        match first {
            b'-' | b'.' if self.is_at_document_marker() => self.at += 3,
            b'-' | b'?' if self.is_blank(1) => self.open_entry(column),
            b':' if self.is_blank(1) || !in_block => self.open_entry(self.key_column.unwrap_or(column)),
            b'|' | b'>' if in_block => self.block_scalar(),
            b']' | b'}' => {
                self.open_brackets = self.open_brackets.saturating_sub(1);
                self.advance();
            }
            b',' => self.advance(),
            _ => {
                self.key_column.get_or_insert(column);
                self.node(first);
            }
        }
    }

    fn node(&mut self, first: u8) {
        match first {
            b'[' | b'{' => {
                self.open_brackets += 1;
                self.advance();
            }
            b'&' | b'*' => self.anchor_or_alias(),
            b'!' => self.skip_while(|byte| !byte.is_ascii_whitespace()),
            b'"' | b'\'' => self.quoted_scalar(first),
            b'-' if self.open_brackets > 0 && matches!(self.peek(1), Some(b',' | b']' | b'}')) => self.replace("'-'"),
            _ => self.plain_scalar(),
        }
    }

    /// Passes a dash, a question mark or a colon, whose entry starts at `column`.
    fn open_entry(&mut self, column: usize) {
        if self.open_brackets == 0 {
            if column >= self.content_column() {
                self.indents.push(column);
            }
            self.key_column = None;
        }
        self.advance();
    }

    /// Go needs no space before a comment.
    fn comment(&mut self) {
        if self.column() > 0 && !self.text[self.at - 1].is_ascii_whitespace() {
            self.insert_space();
        }
        self.skip_rest_of_line();
    }

    /// In Go a colon ends the name, so that `*alias: value` is an entry.
    fn anchor_or_alias(&mut self) {
        self.advance();
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
        if self.peek(0) == Some(b':') && self.is_blank(1) {
            self.insert_space();
        }
    }

    /// A doubled single quote passes for the end of one scalar and the start of the next, which does no harm.
    fn quoted_scalar(&mut self, quote: u8) {
        self.advance();
        while let Some(byte) = self.peek(0) {
            self.advance();
            match (byte, quote, self.peek(0)) {
                _ if byte == quote => return,
                (b'\\', b'"', Some(b'\'')) => self.replace("x27"),
                (b'\\', b'"', Some(_)) => self.advance(),
                _ => {}
            }
        }
    }

    fn plain_scalar(&mut self) {
        self.advance();
        while let Some(byte) = self.peek(0) {
            let ends_here = match byte {
                b':' => self.is_blank(1),
                b',' | b'[' | b']' | b'{' | b'}' => self.open_brackets > 0,
                b'#' => self.text[self.at - 1].is_ascii_whitespace(),
                _ => false,
            };
            if ends_here {
                return;
            }
            if !byte.is_ascii_whitespace() {
                self.advance();
                continue;
            }
            self.skip_while(|byte| byte.is_ascii_whitespace());
            if self.open_brackets == 0 && self.column() < self.content_column() {
                return;
            }
        }
    }

    fn block_scalar(&mut self) {
        let least_column = self.content_column();
        // Go lets the `|` stand right below its key or dash.
        if self.column() < least_column {
            self.insert_space();
        }
        self.advance();
        let mut text_column = None;
        while let Some(indicator @ (b'+' | b'-' | b'1'..=b'9')) = self.peek(0) {
            if indicator.is_ascii_digit() {
                text_column = Some(least_column.max(1) + usize::from(indicator - b'1'));
            }
            self.advance();
        }
        if self.peek(0) == Some(b'#') {
            self.insert_space();
        }
        while self.peek(0).is_some() {
            self.skip_rest_of_line();
            self.skip_while(|byte| matches!(byte, b' ' | b'\r' | b'\n'));
            if self.column() < *text_column.get_or_insert(self.column().max(least_column).max(1)) {
                return;
            }
        }
    }

    /// The least column of a line that continues the value of the innermost block entry.
    fn content_column(&self) -> usize {
        self.indents.last().map_or(0, |indent| indent + 1)
    }

    /// In bytes. Only ASCII can stand before a column that counts as indentation.
    fn column(&self) -> usize {
        self.at - self.line_start
    }

    fn is_at_document_marker(&self) -> bool {
        self.column() == 0 && matches!(self.text.get(self.at..self.at + 3), Some(b"---" | b"...")) && self.is_blank(3)
    }

    fn peek(&self, ahead: usize) -> Option<u8> {
        self.text.get(self.at + ahead).copied()
    }

    fn is_blank(&self, ahead: usize) -> bool {
        self.peek(ahead).is_none_or(|byte| byte.is_ascii_whitespace())
    }

    fn advance(&mut self) {
        if matches!(self.peek(0), Some(b'\r' | b'\n')) {
            self.line_start = self.at + 1;
            self.key_column = None;
        }
        self.at += 1;
    }

    fn skip_while(&mut self, skips: impl Fn(u8) -> bool) {
        while self.peek(0).is_some_and(&skips) {
            self.advance();
        }
    }

    fn skip_rest_of_line(&mut self) {
        self.skip_while(|byte| !matches!(byte, b'\r' | b'\n'));
    }

    fn insert_space(&mut self) {
        self.repairs.push(Repair { at: self.at, replaces: 0, with: " " });
    }

    /// Replaces the next byte, and passes it.
    fn replace(&mut self, with: &'static str) {
        self.repairs.push(Repair { at: self.at, replaces: 1, with });
        self.advance();
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::yaml::SourceFile;
    use crate::yaml::edit::value_of;

    #[test]
    fn text_that_only_looks_like_such_a_form_is_kept() {
        let text = "---\na: \"b\"#c\nplain: x\"#y [-]\n  \"#z \\'\nblock: |#c\n  \"q\"#r\n\n  *s: [-]\n\
                    list:\n- k: >1-\n    '\n   \"#\n  l: 'it''s\\'#c\nquoted: \"\\\\'\u{7ff}\\'\"#c\n";
        let expected = json!({
            "a": "b",
            "plain": "x\"#y [-] \"#z \\'",
            "block": "\"q\"#r\n\n*s: [-]\n",
            "list": [{"k": " '\n\"#", "l": "it's\\"}],
            "quoted": "\\'\u{7ff}'",
        });
        assert_eq!(value_of(text).unwrap(), expected);
    }

    #[test]
    fn places_are_those_of_the_text_as_written() {
        let text = "a: &k é\nb: [\"\\'\",#c\n\t-, \"\\'\", {*k: x}]\n";
        let file = SourceFile::new("", text.to_owned());
        let document = file.documents().next().unwrap().parse().ok().unwrap();
        for (path, written, position) in [("b.1", "-", (3, 2)), ("b.2", "\"\\'\"", (3, 5)), ("b.3.é", "x", (3, 16))] {
            let node = document.root().find(path).unwrap();
            assert_eq!((&text[node.span()], node.position()), (written, position));
        }
    }
}
