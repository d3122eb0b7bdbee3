//! A tree for text that is not YAML, going by indentation alone. It tells what a template or a broken file holds and
//! on which lines, and is never judged.

use std::ops::Range;

use serde_saphyr::granit_parser::{Marker, Span};

use super::build::{Builder, MAX_DEPTH, NO_ANCHOR};
use super::placeholder::{Filling, placeholders_in};
use super::{Document, DocumentSource, DocumentText, NodeKind, ParseError};

impl<'t> DocumentText<'t> {
    /// The best tree that can be had without any value. `None` past a limit.
    pub fn parse_or_outline(self) -> Option<Document<'t>> {
        self.parse_filled(|_| Filling::Unknown).or_else(|_| self.outline()).ok()
    }

    /// The root is a list, since the branches of a template may each be an object.
    fn outline(self) -> Result<Document<'t>, ParseError> {
        let builder = Builder::new(DocumentSource::Text(self));
        let mut outline = Outline { text: self.text, builder, open: Vec::new(), type_keys: Vec::new() };
        let mut lines = lines_of(self.text).peekable();
        outline.builder.begin(NodeKind::Sequence, NO_ANCHOR, Span::empty(Marker::new(0, 1, 0)))?;
        while let Some(line) = lines.next() {
            let Some(key_column) = outline.add_line(line)? else { continue };
            let is_in_block = |next: &Line| next.column() > key_column || next.is_blank_or_statement();
            let mut end = line.end();
            while let Some(next) = lines.next_if(is_in_block) {
                end = next.end();
            }
            outline.add_value(line, line.end()..end)?;
        }
        outline.close_while(|_| true)?;
        outline.builder.end(Span::empty(Marker::new(0, 1, 0)))?;
        Ok(Document { is_outline: true, ..outline.builder.finish()? })
    }
}

#[derive(Clone, Copy)]
struct Line<'t> {
    /// What is still to be read of it.
    text: &'t str,
    number: usize,
    start: usize,
    /// Where `text` starts in the document.
    offset: usize,
}

fn lines_of(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut next_start = 0;
    text.split_inclusive('\n').zip(1..).map(move |(line, number)| {
        let start = next_start;
        next_start += line.len();
        Line { text: line.trim_end(), number, start, offset: start }.after(0)
    })
}

impl<'t> Line<'t> {
    /// Passes over `bytes` and the white space after them.
    fn after(self, bytes: usize) -> Self {
        let text = self.text[bytes..].trim_start();
        Self { text, offset: self.offset + self.text.len() - text.len(), ..self }
    }

    fn column(self) -> usize {
        self.offset - self.start
    }

    fn end(self) -> usize {
        self.offset + self.text.len()
    }

    fn is_blank_or_statement(self) -> bool {
        self.text.is_empty() || self.text.starts_with("{{") || self.text.starts_with("{%")
    }

    fn span(self, bytes: Range<usize>) -> Span {
        let marker = |at: usize| Marker::new(at, self.number, at - self.start).with_byte_offset(Some(at));
        Span::new(marker(bytes.start), marker(bytes.end))
    }

    /// The key that it opens with, and the length up to and with the colon.
    fn key(self) -> Option<(&'t str, usize)> {
        let is_end_of_key = |&(at, _): &(usize, &str)| {
            self.text[at + 1..].chars().next().is_none_or(char::is_whitespace) || self.text[..at].ends_with('"')
        };
        let (colon, _) = self.text.match_indices(':').find(is_end_of_key)?;
        let key = unquoted(self.text[..colon].trim_end());
        let is_key = !key.is_empty() && !key.contains([' ', '#']) && key != "<<";
        is_key.then_some((key, colon + 1))
    }

    /// Without a comment, or JSON's comma.
    fn value(self) -> &'t str {
        let text = if self.text.starts_with('#') { "" } else { self.text };
        text.split(" #").next().unwrap_or_default().trim_end_matches([' ', ','])
    }
}

fn unquoted(text: &str) -> &str {
    ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

struct OpenCollection {
    kind: NodeKind,
    column: usize,
    /// A key or a dash has had no value yet.
    awaits_value: bool,
}

struct Outline<'t> {
    text: &'t str,
    builder: Builder<'t>,
    open: Vec<OpenCollection>,
    /// Those of `apiVersion` and `kind` that the outermost mapping has had. A second one starts another object.
    type_keys: Vec<&'t str>,
}

impl<'t> Outline<'t> {
    /// Returns the key's column if a block of text follows. A line that fits nowhere is passed over.
    fn add_line(&mut self, mut line: Line<'t>) -> Result<Option<usize>, ParseError> {
        if line.is_blank_or_statement() {
            // An entry may follow a statement on its line.
            let leading = placeholders_in(line.text).into_iter().next().filter(|first| first.form.is_statement());
            let Some(statement) = leading else { return Ok(None) };
            line = line.after(statement.bytes.end);
            line.start += statement.bytes.end;
        }
        // In indented JSON, a brace on its own line opens an item.
        while line.text == "-" || line.text.starts_with("- ") || (line.text == "{" && !self.open.is_empty()) {
            if !self.enter(NodeKind::Sequence, line)? {
                return Ok(None);
            }
            line = line.after(1);
        }
        let key_column = line.column();
        if let Some((key, length)) = line.key() {
            let is_outermost = self.open.first().is_none_or(|outermost| key_column <= outermost.column);
            if is_outermost && ["apiVersion", "kind"].contains(&key) {
                if self.type_keys.contains(&key) {
                    self.close_while(|_| true)?;
                    self.type_keys.clear();
                }
                self.type_keys.push(key);
            }
            if !self.enter(NodeKind::Mapping, line)? {
                return Ok(None);
            }
            self.builder.scalar(NodeKind::Quoted, key.into(), line.span(line.offset..line.offset + length - 1))?;
            line = line.after(length);
        } else if !self.open.last().is_some_and(|open| open.awaits_value && open.column < key_column) {
            return Ok(None);
        }
        match line.value() {
            "" | "{" | "[" => {}
            block if block.starts_with(['|', '>']) => return Ok(Some(key_column)),
            anchor if anchor.starts_with('&') && !anchor.contains(' ') => {}
            value => self.add_value(line, line.offset..line.offset + value.len())?,
        }
        Ok(None)
    }

    fn add_value(&mut self, line: Line, bytes: Range<usize>) -> Result<(), ParseError> {
        if let Some(open) = self.open.last_mut() {
            open.awaits_value = false;
        }
        self.builder.scalar(NodeKind::Quoted, unquoted(&self.text[bytes.clone()]).into(), line.span(bytes))
    }

    /// Makes room for a dash or a key at the start of `line`. Returns whether there is any.
    fn enter(&mut self, kind: NodeKind, line: Line) -> Result<bool, ParseError> {
        let column = line.column();
        // A list may stand at its key's own column.
        let ends_list = |open: &OpenCollection| kind == NodeKind::Mapping && open.kind == NodeKind::Sequence;
        self.close_while(|open| open.column > column || (open.column == column && ends_list(open)))?;
        let has_room = self.open.len() + 2 < usize::from(MAX_DEPTH);
        match self.open.last_mut() {
            Some(open) if open.column == column && open.kind == kind => {
                if std::mem::replace(&mut open.awaits_value, true) {
                    self.add_null()?;
                }
                return Ok(true);
            }
            Some(open) if open.awaits_value && has_room => open.awaits_value = false,
            Some(_) => return Ok(false),
            None => {}
        }
        self.builder.begin(kind, NO_ANCHOR, line.span(line.offset..line.offset))?;
        self.open.push(OpenCollection { kind, column, awaits_value: true });
        Ok(true)
    }

    fn close_while(&mut self, has_ended: impl Fn(&OpenCollection) -> bool) -> Result<(), ParseError> {
        while let Some(open) = self.open.pop_if(|open| has_ended(open)) {
            if open.awaits_value {
                self.add_null()?;
            }
            self.builder.end(Span::empty(Marker::new(0, 1, 0)))?;
        }
        Ok(())
    }

    fn add_null(&mut self) -> Result<(), ParseError> {
        self.builder.scalar(NodeKind::Plain, "".into(), Span::empty(Marker::new(0, 1, 0)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::yaml::SourceFile;

    fn outline(text: &str) -> Value {
        let file = SourceFile::new("a.yaml", text.to_owned());
        file.documents().next().unwrap().outline().ok().unwrap().root().to_json()
    }

    #[test]
    fn statements_and_broken_lines_are_passed_over() {
        let text = "{{ if .a }}\nkind: 'List' # a\nitems:\n{{- range .b }}\n- name: {{ . }}-c\n  ]]\n  spec:\n{{ end }}\n- d\n";
        assert_eq!(outline(text), json!([{"kind": "List", "items": [{"name": "{{ . }}-c", "spec": null}, "d"]}]));
    }

    #[test]
    fn each_branch_of_a_template_is_an_object() {
        let text = "{% if a %}kind: A\nb: |\n  kind: C\n{% else %}\nkind: B\n";
        assert_eq!(outline(text), json!([{"kind": "A", "b": "\n  kind: C\n{% else %}"}, {"kind": "B"}]));
    }

    #[test]
    fn indented_json_has_an_outline_too() {
        let text = "{\n  \"items\": [\n    {\n      \"kind\": \"A\",\n    },\n    {\n      \"kind\":\"B\"\n";
        assert_eq!(outline(text), json!([{"items": [{"kind": "A"}, {"kind": "B"}]}]));
    }
}
