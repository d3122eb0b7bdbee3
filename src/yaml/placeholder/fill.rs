//! Parses a document that has placeholders. The tree keeps the places of the text as the user wrote it.

use std::borrow::Cow;
use std::ops::Range;

use super::{Form, Placeholder, placeholders_in};
use crate::yaml::tree::{Slot, Substitution};
use crate::yaml::{Document, DocumentSource, DocumentText, NodeKind, ParseError, SourceFile};

/// While the text is parsed, a placeholder's number stands between these two private-use characters.
const TOKEN_START: char = '\u{e000}';
const TOKEN_END: char = '\u{e001}';
/// The most bytes that values may add to a document.
const MAX_GROWTH: usize = 16 << 20;

/// What takes a placeholder's place.
#[derive(Clone, Copy)]
pub enum Filling<'v> {
    Unknown,
    /// Put in before parsing, as envsubst, Jinja and Helm do.
    Raw(&'v str),
    /// Put in after parsing, so that the scalar stays text.
    Text(&'v str),
    /// Like `Text`, with a value that is not known.
    UnknownText,
    /// Takes the place of a whole scalar, quotes included, if it is JSON.
    Json(&'v str),
}

/// Why a document has no tree.
pub enum Unfilled {
    /// A loop or a condition decides its structure.
    Statements,
    /// It is not YAML, and may become so once its placeholders are filled.
    NotYamlYet,
    Broken(ParseError),
}

/// One placeholder, and what stands for it in the text that is parsed.
struct Edit<'t> {
    form: Form,
    written: Range<usize>,
    filled: Range<usize>,
    /// What its token becomes in a scalar.
    restored: &'t str,
    is_known: bool,
    makes_text: bool,
    /// It has its line to itself, and was made a comment.
    stands_alone: bool,
    /// Its token was met in a scalar that holds all of its effect.
    is_in_scalar: bool,
}

struct Filled<'t> {
    text: String,
    edits: Vec<Edit<'t>>,
}

impl<'t> DocumentText<'t> {
    pub fn parse_filled<'v>(self, fill: impl Fn(&Placeholder) -> Filling<'v>) -> Result<Document<'t>, Unfilled> {
        self.parse_replacing(&placeholders_in(self.text), fill)
    }

    /// `placeholders` are those of this text, in order.
    pub fn parse_replacing<'v>(
        self,
        placeholders: &[Placeholder<'t>],
        fill: impl Fn(&Placeholder) -> Filling<'v>,
    ) -> Result<Document<'t>, Unfilled> {
        if placeholders.is_empty() {
            return self.parse().map_err(Unfilled::Broken);
        }
        let source = DocumentSource::Text(self);
        let too_large = || source.limit(format!("values may add {} MiB to a document", MAX_GROWTH >> 20));
        let mut filled =
            Filled::new(self.text, placeholders, |found| fill(found)).ok_or_else(|| Unfilled::Broken(too_large()))?;
        let file = SourceFile { name: self.file.name.clone(), text: std::mem::take(&mut filled.text), ..*self.file };
        let lines = Lines::of(self.text);

        let parsed = match (DocumentText { file: &file, text: &file.text, ..self }).parse() {
            Ok(parsed) => parsed,
            Err(ParseError::Syntax { message, at, .. }) => {
                let at = filled.written_offset(at, Side::Start);
                return Err(match filled.cause_of_error(self.text, at, &lines) {
                    Some(edit) if edit.form.is_statement() => Unfilled::Statements,
                    Some(_) => Unfilled::NotYamlYet,
                    None => Unfilled::Broken(source.syntax_error(message, at)),
                });
            }
            Err(limit) => return Err(Unfilled::Broken(limit)),
        };
        let mut slots: Vec<Slot<'t>> = parsed.slots.iter().map(|slot| filled.restore(slot)).collect();
        if filled.loose_edits().any(|edit| edit.form.is_statement()) {
            return Err(Unfilled::Statements);
        }
        lines.place(&mut slots);
        let gaps: Vec<u32> = filled.loose_edits().map(|edit| edit.written.start as u32).collect();
        mark_values_of_gaps(&mut slots, &gaps);
        Ok(Document { source, number: 0, slots, duplicates: parsed.duplicates, gaps, is_outline: false })
    }
}

#[derive(Clone, Copy)]
enum Side {
    Start,
    End,
}

impl<'t> Filled<'t> {
    /// `None` if the values are too large.
    fn new(
        text: &'t str,
        placeholders: &[Placeholder<'t>],
        fill: impl Fn(&Placeholder) -> Filling<'t>,
    ) -> Option<Self> {
        let mut filled = Self { text: String::with_capacity(text.len()), edits: Vec::new() };
        let mut copied = 0;
        let mut growth = 0;
        let mut line_is_comment = false;
        let mut line_is_blank = true;
        for (index, placeholder) in placeholders.iter().enumerate() {
            let is_value = matches!(placeholder.form, Form::Braced | Form::DoubleBraced | Form::Value);
            let mut filling = if is_value { fill(placeholder) } else { Filling::Unknown };
            let mut written = placeholder.bytes.clone();
            if let Filling::Json(value) = filling {
                filling = match whole_scalar(text, &written).filter(|scalar| scalar.start >= copied) {
                    Some(scalar) if serde_json::from_str::<serde::de::IgnoredAny>(value).is_ok() => {
                        written = scalar;
                        Filling::Raw(value)
                    }
                    Some(_) => Filling::Text(value),
                    None => Filling::Text(placeholder.spelling),
                };
            }
            let before = text.get(copied..written.start)?;
            filled.text.push_str(before);
            line_is_comment &= !before.contains('\n');
            line_is_blank = is_at_line_start(before) && (line_is_blank || before.contains('\n'));
            let opens_line = !line_is_comment && line_is_blank;
            let is_unknown =
                matches!(filling, Filling::Unknown | Filling::UnknownText) && placeholder.form != Form::Silent;
            let after = if opens_line && is_unknown { rest_of_line(text, &placeholders[index..]) } else { "" };
            let stands_alone = is_unknown && (line_is_comment || (opens_line && is_blank_or_comment(after)));
            // `${OFF} key: value` may be a line that a `#` switches off.
            let may_switch_line = opens_line && is_unknown && !stands_alone && opens_entry(after);

            let start = filled.text.len();
            match filling {
                _ if placeholder.form == Form::Silent => {}
                Filling::Raw(value) => filled.text.push_str(value),
                _ => filled.text += &format!("{}{TOKEN_START}{index}{TOKEN_END}", if stands_alone { "#" } else { "" }),
            }
            let restored = if let Filling::Text(value) = filling { value } else { placeholder.spelling };
            growth += if let Filling::Raw(value) = filling { value.len() } else { restored.len() };
            if growth > MAX_GROWTH + text.len() {
                return None;
            }
            line_is_comment = stands_alone;
            line_is_blank &= filled.text.len() == start;
            copied = written.end;
            filled.edits.push(Edit {
                form: if may_switch_line { Form::Statement } else { placeholder.form },
                written,
                filled: start..filled.text.len(),
                restored,
                is_known: !is_unknown,
                makes_text: matches!(filling, Filling::Text(_) | Filling::UnknownText)
                    && placeholder.form == Form::Braced,
                stands_alone,
                is_in_scalar: false,
            });
        }
        filled.text.push_str(&text[copied..]);
        Some(filled)
    }

    /// An offset within a value counts as one at the placeholder's start or end.
    fn written_offset(&self, filled: usize, side: Side) -> usize {
        let started = match side {
            Side::Start => self.edits.partition_point(|edit| edit.filled.start <= filled),
            Side::End => self.edits.partition_point(|edit| edit.filled.start < filled),
        };
        match (self.edits[..started].last(), side) {
            (None, _) => filled,
            (Some(edit), _) if filled >= edit.filled.end => edit.written.end + (filled - edit.filled.end),
            (Some(edit), Side::Start) => edit.written.start,
            (Some(edit), Side::End) => edit.written.end,
        }
    }

    /// The unknown placeholder that may be why the text is not YAML at `at`.
    fn cause_of_error(&self, text: &str, at: usize, lines: &Lines) -> Option<&Edit<'t>> {
        let error_line = lines.number_at(at);
        let unknown = || self.edits.iter().filter(|edit| !edit.is_known);
        let shapes_a_line = |edit: &&Edit| {
            let line = lines.number_at(edit.written.start);
            let may_open_a_block = line + 1 == error_line && is_whole_value(text, &edit.written);
            line == error_line || may_open_a_block || is_at_line_start(&text[..edit.written.start])
        };
        unknown().find(|edit| edit.form.is_statement()).or_else(|| unknown().find(shapes_a_line))
    }

    /// Statements and whole lines that belong to no scalar.
    fn loose_edits(&self) -> impl Iterator<Item = &Edit<'t>> {
        self.edits.iter().filter(|edit| !edit.is_in_scalar && (edit.stands_alone || edit.form.is_statement()))
    }

    /// The slot as it is in the written text. Its line and column are still to be set.
    fn restore<'s>(&mut self, slot: &Slot) -> Slot<'s> {
        let start = self.written_offset(slot.start as usize, Side::Start);
        let end = self.written_offset(slot.end as usize, Side::End).max(start);
        let next_edit = self.edits.get(self.edits.partition_point(|edit| edit.filled.end < slot.start as usize));
        let is_touched = next_edit.is_some_and(|edit| edit.filled.start <= slot.end as usize);
        let (text, met) = self.without_tokens(&slot.text);

        let count = |form: Form| met.iter().filter(|&&index| self.edits[index].form == form).count();
        let is_balanced = count(Form::BlockStart) == count(Form::BlockEnd)
            && (count(Form::Statement) == 0 || count(Form::BlockStart) > 0);
        let holds_statements = !slot.is_key && (slot.kind == NodeKind::Quoted || is_balanced);
        for &index in &met {
            self.edits[index].is_in_scalar |= holds_statements;
        }
        let is_scalar = matches!(slot.kind, NodeKind::Plain | NodeKind::Quoted);
        let substitution = if met.iter().any(|&index| !self.edits[index].is_known) {
            Substitution::Unknown
        } else if is_touched && is_scalar {
            Substitution::Filled
        } else {
            Substitution::None
        };
        Slot {
            text: Cow::Owned(text),
            start: start as u32,
            end: end as u32,
            kind: if met.is_empty() { slot.kind } else { NodeKind::Quoted },
            substitution,
            is_parameter_text: met.iter().any(|&index| self.edits[index].makes_text),
            ..*slot
        }
    }

    /// The text with each token restored, and the numbers of their edits.
    fn without_tokens(&self, text: &str) -> (String, Vec<usize>) {
        let mut pieces = text.split(TOKEN_START);
        let mut restored = pieces.next().unwrap_or_default().to_owned();
        let mut met = Vec::new();
        for piece in pieces {
            let token = piece.split_once(TOKEN_END).and_then(|(number, rest)| Some((number.parse().ok()?, rest)));
            // The user's text may have these characters too, but cannot have a value put in twice with them.
            let is_next = |index: usize| index < self.edits.len() && met.last().is_none_or(|last| *last < index);
            let Some((index, rest)) = token.filter(|(index, _)| is_next(*index)) else {
                restored.push(TOKEN_START);
                restored.push_str(piece);
                continue;
            };
            if self.edits[index].stands_alone {
                restored.pop();
            }
            restored.extend([self.edits[index].restored, rest]);
            met.push(index);
        }
        (restored, met)
    }
}

/// A key without a value may get one from the placeholder on the lines below it.
fn mark_values_of_gaps(slots: &mut [Slot], gaps: &[u32]) {
    let written: Vec<usize> = (0..slots.len()).filter(|&id| !slots[id].copied && slots[id].is_key).collect();
    for gap in gaps {
        let Some(&key) = written[..written.partition_point(|&id| slots[id].start < *gap)].last() else { continue };
        if let Some(value) = slots.get_mut(key + 1).filter(|value| {
            value.kind == NodeKind::Plain && value.start == value.end && matches!(&*value.text, "" | "~")
        }) {
            value.text = Cow::Borrowed("");
            value.kind = NodeKind::Quoted;
            value.substitution = Substitution::Unknown;
        }
    }
}

fn is_at_line_start(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

fn is_blank_or_comment(rest_of_line: &str) -> bool {
    let rest = rest_of_line.trim_start();
    rest.is_empty() || rest.starts_with('#')
}

fn opens_entry(rest_of_line: &str) -> bool {
    let is_apart = rest_of_line.starts_with([' ', '\t']) && !rest_of_line.trim_start().starts_with(':');
    is_apart || rest_of_line.starts_with("- ")
}

/// What follows the first of `placeholders` on its line, and those that follow it with only spaces between.
fn rest_of_line<'t>(text: &'t str, placeholders: &[Placeholder]) -> &'t str {
    let mut end = placeholders.first().map_or(0, |first| first.bytes.start);
    for placeholder in placeholders {
        if !text[end..placeholder.bytes.start].bytes().all(|byte| byte == b' ') {
            break;
        }
        end = placeholder.bytes.end;
    }
    text[end..].lines().next().unwrap_or_default()
}

fn is_whole_value(text: &str, bytes: &Range<usize>) -> bool {
    let before = text[..bytes.start].trim_end_matches(' ');
    let after = text[bytes.end..].trim_start_matches(' ');
    let is_apart = before.len() < bytes.start || text[bytes.start..].starts_with(['"', '\'']);
    let opens_value = (is_apart && before.ends_with([':', '-', '\n'])) || before.ends_with(['[', ',']);
    opens_value && (after.is_empty() || after.starts_with(['\n', '\r', '#', ',', ']', '}']))
}

/// The bytes of the scalar, with its quotes, if the placeholder is all of it.
fn whole_scalar(text: &str, placeholder: &Range<usize>) -> Option<Range<usize>> {
    let is_between =
        |quote: char| text[..placeholder.start].ends_with(quote) && text[placeholder.end..].starts_with(quote);
    let quotes = usize::from(is_between('"') || is_between('\''));
    let scalar = placeholder.start - quotes..placeholder.end + quotes;
    is_whole_value(text, &scalar).then_some(scalar)
}

/// Where each line of a text starts.
struct Lines<'t> {
    text: &'t str,
    starts: Vec<usize>,
}

impl<'t> Lines<'t> {
    fn of(text: &'t str) -> Self {
        let later = memchr::memchr_iter(b'\n', text.as_bytes()).map(|line_break| line_break + 1);
        Self { text, starts: std::iter::once(0).chain(later).collect() }
    }

    /// From 1.
    fn number_at(&self, offset: usize) -> u32 {
        self.starts.partition_point(|start| *start <= offset) as u32
    }

    /// Sets each slot's line and column from its offset. They are taken in order, so a long line is counted once.
    fn place(&self, slots: &mut [Slot]) {
        let mut in_order: Vec<&mut Slot> = slots.iter_mut().collect();
        in_order.sort_by_key(|slot| slot.start);
        let (mut counted_to, mut column) = (0, 0);
        for slot in in_order {
            let start = slot.start as usize;
            slot.line = self.number_at(start);
            let line_start = self.starts[slot.line as usize - 1];
            if counted_to <= line_start {
                (counted_to, column) = (line_start, 0);
            }
            column += self.text.get(counted_to..start).map_or(0, |passed| passed.chars().count());
            counted_to = start;
            slot.column = column as u32;
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn with_document<T>(text: &str, read: impl FnOnce(Result<Document, Unfilled>) -> T) -> T {
        let file = SourceFile::new("a.yaml", text.to_owned());
        let fill = |placeholder: &Placeholder| match placeholder.name {
            "RAW" => Filling::Raw("3"),
            "LINES" => Filling::Raw("x: 1\ny: 2"),
            "TEXT" => Filling::Text("3"),
            "JSON" => Filling::Json("[1, 2]"),
            _ => Filling::Unknown,
        };
        read(file.documents().next().unwrap().parse_filled(fill))
    }

    fn value(text: &str) -> Value {
        with_document(text, |parsed| parsed.ok().unwrap().root().to_json())
    }

    fn unknown_paths(text: &str) -> Vec<String> {
        with_document(text, |parsed| {
            parsed.ok().unwrap().nodes().filter(|node| node.is_unknown()).map(|node| node.path().to_string()).collect()
        })
    }

    #[test]
    fn a_value_gets_the_type_that_its_tool_would_give_it() {
        let text = "a: ${RAW}\nb: '${RAW}'\nc: ${TEXT}\nd: \"${{JSON}}\"\ne: x-${{JSON}}\n";
        assert_eq!(value(text), json!({"a": 3, "b": "3", "c": "3", "d": [1, 2], "e": "x-${{JSON}}"}));
    }

    #[test]
    fn an_unknown_value_keeps_its_spelling_wherever_it_stands() {
        let text = "a: {{ x | d('a: b') }}-b\nb: [${X}, c]\n{{ k }}/c: \"{{ f \"q\" }}\"\nd: |\n  {{ e }}\n";
        let expected =
            json!({"a": "{{ x | d('a: b') }}-b", "b": ["${X}", "c"], "{{ k }}/c": "{{ f \"q\" }}", "d": "{{ e }}\n"});
        assert_eq!(value(text), expected);
    }

    #[test]
    fn places_are_those_of_the_text_as_written() {
        with_document("${LINES}\n{# a\nb #}\nz: [{{ é }}, ${RAW}, last]\n", |parsed| {
            let document = parsed.ok().unwrap();
            let last = document.root().find("z.2").unwrap();
            assert_eq!(last.position(), (4, 22));
            assert_eq!(&document.source.text()[last.span()], "last");
            assert_eq!(document.root().get("y").unwrap().line(), 1);
        });
    }

    #[test]
    fn a_placeholder_on_its_own_line_is_the_value_of_the_key_above() {
        assert_eq!(unknown_paths("a:\n  {{ x }}\nb:\nc: 1\n"), ["a"]);
        assert_eq!(unknown_paths("a: {% if x %}1{% else %}2{% endif %}\n{{ $y := 1 }}\nb: 1\n"), ["a"]);
    }

    #[test]
    fn statements_outside_scalars_leave_no_tree() {
        for text in ["{% if a %}\nb: 1\n{% endif %}\n", "{{ if .a }}b: 1{{ end }}\n", "a:\n${OFF}  b: 1\n"] {
            assert!(with_document(text, |parsed| matches!(parsed, Err(Unfilled::Statements))), "{text}");
        }
        assert_eq!(unknown_paths("a: |\n  {{ if .a }}\n  b\n  {{ end }}\n"), ["a"]);
    }

    #[test]
    fn a_syntax_error_far_from_any_placeholder_is_an_error() {
        assert!(with_document("a: ${X}-b\nc: 1\nd: [\n", |parsed| matches!(parsed, Err(Unfilled::Broken(_)))));
        assert!(with_document("a: ${X}\n  b: 1\n", |parsed| matches!(parsed, Err(Unfilled::NotYamlYet))));
    }
}
