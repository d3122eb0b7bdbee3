//! Respells the forms that serde_yaml reads otherwise than the installer does. Programs that write YAML use them.
//!
//! Once an anchor's name is used again, serde_yaml gives its aliases the value of the next anchor, which may be another
//! cloud's password. It leaves a `!!binary` value in base64, and refuses an empty `!!null`.

use std::collections::HashMap;
use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_saphyr::granit_parser::{Scanner, StrInput, TokenType};

pub fn respelt_for_serde_yaml(text: &str) -> String {
    let mut respelt = String::with_capacity(text.len());
    let mut copied_up_to = 0;
    for (bytes, replacement) in replacements(text) {
        respelt.push_str(text.get(copied_up_to..bytes.start).unwrap_or_default());
        respelt.push_str(&replacement);
        copied_up_to = bytes.end;
    }
    respelt + text.get(copied_up_to..).unwrap_or_default()
}

/// In the order of the text. serde_yaml is the one to report text that is broken.
fn replacements(text: &str) -> Vec<(Range<usize>, String)> {
    let mut replacements = Vec::new();
    let mut repeats_by_anchor: HashMap<String, usize> = HashMap::new();
    // After a `!!binary`, where the value's tag and anchor end.
    let mut binary_value_from = None;
    for token in Scanner::new(StrInput::new(text)).map_while(Result::ok) {
        let (span, kind) = token.into_parts();
        let end = span.end.byte_offset().unwrap_or_default();
        let name = match kind {
            TokenType::Anchor { name, .. } => {
                repeats_by_anchor.entry(name.to_string()).and_modify(|repeats| *repeats += 1).or_default();
                binary_value_from = binary_value_from.and(Some(end));
                name
            }
            TokenType::Alias { name, .. } => name,
            TokenType::Tag { handle, suffix, .. } => {
                if handle == "!!" && suffix == "null" {
                    replacements.push((span.start.byte_offset().unwrap_or(end)..end, String::new()));
                }
                binary_value_from = (handle == "!!" && suffix == "binary").then_some(end);
                continue;
            }
            TokenType::Scalar { value, .. } => {
                if let Some(start) = binary_value_from.take()
                    && let Some(quoted) = decoded_and_quoted(&value)
                {
                    // A block scalar's span takes in the next line's indentation.
                    let visible_end = text.get(..end).unwrap_or_default().trim_end().len();
                    replacements.push((start..visible_end.max(start), format!(" {quoted}")));
                }
                continue;
            }
            _ => continue,
        };
        if let Some(repeats @ 1..) = repeats_by_anchor.get(name.as_ref()) {
            replacements.push((end..end, format!("-repeat-{repeats}")));
        }
    }
    replacements
}

fn decoded_and_quoted(base64: &str) -> Option<String> {
    let bytes = BASE64_STANDARD.decode(base64.replace(['\r', '\n'], "")).ok()?;
    serde_json::to_string(&String::from_utf8_lossy(&bytes)).ok()
}
