//! JSON, which `oc` reads with a JSON parser. It allows characters, escapes and keys that YAML does not.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_saphyr::granit_parser::{Marker, Span};

use super::build::{Builder, NO_ANCHOR};
use super::file::BOM;
use super::{Document, DocumentSource, DocumentText, NodeKind, ParseError};

const WHITE_SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

fn opens_object(text: &str) -> bool {
    text.trim_start_matches(WHITE_SPACE).starts_with('{')
}

pub(super) fn is_object(text: &str) -> bool {
    opens_object(text) && serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// Where each document after the first starts, in a text that opens with JSON objects, as `jq '.items[]'` prints them.
pub(super) fn later_documents(text: &str) -> impl Iterator<Item = usize> {
    let first = text.trim_start_matches(BOM);
    let start = opens_object(first).then_some(text.len() - first.len());
    std::iter::successors(start, |&start| next_document(text, start)).skip(1)
}

fn next_document(text: &str, start: usize) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    let rest = text[start + values.byte_offset()..].trim_start_matches(|c| WHITE_SPACE.contains(&c) || c == BOM);
    let next = text.len() - rest.len();
    // `jq` prints `null` for what it does not find, and `oc` passes over that.
    let is_json = rest.starts_with('{') || rest.starts_with("null");
    // `oc` also takes what `cat a.json b.yaml` prints.
    let is_yaml = || {
        let (key, _) = rest.split_once(':').unwrap_or_default();
        text[..next].ends_with('\n') && !key.is_empty() && key.chars().all(|c| c.is_ascii_alphabetic())
    };
    (is_json || is_yaml()).then_some(next)
}

/// Builds the tree of a document that [`is_object`] has accepted, so nothing here checks the grammar.
pub(super) fn parse(written: DocumentText<'_>) -> Result<Document<'_>, ParseError> {
    let mut builder = Builder::new(DocumentSource::Text(written));
    let mut offset = 0;
    let mut line = 1;
    let mut column = 0;
    while let Some(token) = first_token(&written.text[offset..]) {
        let start = Marker::new(0, line, column).with_byte_offset(Some(offset));
        offset += token.len();
        column += token.chars().count();
        let span = Span::new(start, Marker::new(1, line, column).with_byte_offset(Some(offset)));
        match token.as_bytes()[0] {
            b'\n' => {
                line += 1;
                column = 0;
            }
            b' ' | b'\t' | b'\r' | b',' | b':' => {}
            b'{' => builder.begin(NodeKind::Mapping, NO_ANCHOR, span)?,
            b'[' => builder.begin(NodeKind::Sequence, NO_ANCHOR, span)?,
            b'}' | b']' => builder.end(span)?,
            b'"' => builder.scalar(NodeKind::Quoted, unescape(&token[1..token.len() - 1]), span)?,
            _ => builder.scalar(NodeKind::Plain, token.into(), span)?,
        }
    }
    builder.finish()
}

fn first_token(text: &str) -> Option<&str> {
    let bytes = text.as_bytes();
    let length = match bytes.first()? {
        b'"' => {
            let mut end = 1;
            while *bytes.get(end)? != b'"' {
                end += if bytes[end] == b'\\' { 2 } else { 1 };
            }
            end + 1
        }
        b' ' => bytes.iter().take_while(|byte| **byte == b' ').count(),
        b'{' | b'}' | b'[' | b']' | b',' | b':' | b'\t' | b'\r' | b'\n' => 1,
        _ => bytes.iter().position(|byte| b",]} \t\r\n".contains(byte))?,
    };
    text.get(..length)
}

/// Half a surrogate pair becomes U+FFFD, as in Go. serde_json would refuse it.
fn unescape(written: &str) -> Cow<'_, str> {
    if !written.contains('\\') {
        return written.into();
    }
    let mut units = Vec::with_capacity(written.len());
    let mut rest = written;
    while let Some((literal, escape)) = rest.split_once('\\') {
        units.extend(literal.encode_utf16());
        let (unit, length) = match escape.as_bytes() {
            [b'u', ..] => (escape.get(1..5).and_then(|hex| u16::from_str_radix(hex, 16).ok()).unwrap_or_default(), 5),
            [b'b', ..] => (0x08, 1),
            [b't', ..] => (0x09, 1),
            [b'n', ..] => (0x0a, 1),
            [b'f', ..] => (0x0c, 1),
            [b'r', ..] => (0x0d, 1),
            [itself, ..] => (u16::from(*itself), 1),
            [] => (0, 0),
        };
        units.push(unit);
        rest = escape.get(length..).unwrap_or_default();
    }
    units.extend(rest.encode_utf16());
    String::from_utf16_lossy(&units).into()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::yaml::SourceFile;

    fn values(text: &str) -> Vec<Value> {
        let file = SourceFile::new("", text.to_owned());
        file.documents().map(|written| written.parse().ok().unwrap().root().to_json()).collect()
    }

    #[test]
    fn every_character_is_read_back() {
        let text: String = ('\0'..='\u{2fff}').chain(['\u{feff}', '\u{fffd}', '\u{ffff}', '😀']).collect();
        let value = json!({&text: [text, -1, 1.5, null, true, {}, []], "<<": {"a": "\\"}});
        assert_eq!(values(&format!("{value}{value:#}")), [value.clone(), value]);
    }

    #[test]
    fn escapes_are_read_as_go_reads_them() {
        assert_eq!(values(r#"{"a":"\ud83d\ude00 \ud800x \/"}"#), [json!({"a": "😀 \u{fffd}x /"})]);
    }
}
