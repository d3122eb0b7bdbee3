//! Keeping text from being obeyed by the terminal or the CI system that shows it.
//!
//! GitHub Actions obeys a line that starts with `::` after white space, and `##[` anywhere. Azure Pipelines obeys
//! `##vso[` anywhere, and TeamCity `##teamcity[`.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Text for people. It keeps its line feeds and colours, and a backslash spoils each command.
pub fn text(text: &str) -> String {
    static COLOUR: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("\x1b\\[[0-9;]*m").ok());
    let inert_line = |coloured: &str| {
        // A colour in the middle of a command is gone by the time that it reaches a log.
        let plain = COLOUR.as_ref().map_or(coloured.into(), |colour| colour.replace_all(coloured, ""));
        let mut inert = within_line(&plain);
        let visible = inert.trim_start_matches(|character: char| !character.is_ascii_graphic());
        if visible.starts_with("::") {
            inert.insert(inert.len() - visible.len(), '\\');
        }
        if inert == plain { coloured.to_owned() } else { inert }
    };
    text.split('\n').map(inert_line).collect::<Vec<_>>().join("\n")
}

/// Text that does not start a line, and cannot end one.
pub fn within_line(text: &str) -> String {
    replace_commands(text, "##${word}\\[").replace(is_control, "\u{fffd}")
}

/// JSON with the same values. What is escaped here can stand only in a string.
pub fn json(json: &str) -> String {
    let mut inert = String::with_capacity(json.len());
    for character in replace_commands(json, "#\\u0023${word}[").chars() {
        if character != '\n' && is_control(character) {
            inert.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            inert.push(character);
        }
    }
    inert
}

fn replace_commands<'a>(text: &'a str, replacement: &str) -> Cow<'a, str> {
    static COMMAND: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"##(?<word>[A-Za-z]*)\[").ok());
    if !text.contains("##") {
        return text.into();
    }
    COMMAND.as_ref().map_or("".into(), |command| command.replace_all(text, replacement))
}

/// Unicode's line and paragraph separators count too.
fn is_control(character: char) -> bool {
    (character.is_control() && character != '\t') || matches!(character, '\u{2028}' | '\u{2029}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_spoilt_and_the_rest_is_kept() {
        for (given, wanted) in [
            ("a\n \t::error::x\n", "a\n \t\\::error::x\n"),
            ("\u{a0}\u{200b}::error::x", "\u{a0}\u{200b}\\::error::x"),
            ("a\r::error::x\u{2028}::y", "a\u{fffd}::error::x\u{fffd}::y"),
            ("a ###[error] ##VSO[task.x]", "a ###\\[error] ##VSO\\[task.x]"),
            ("\x1b[1m:\x1b[0m:error #\x1b[0m#[x]", "\\::error ##\\[x]"),
            ("\x1b[1mfd00::1\x1b[0m ## [a]\n", "\x1b[1mfd00::1\x1b[0m ## [a]\n"),
        ] {
            assert_eq!(text(given), wanted);
            assert_eq!(text(wanted), wanted);
        }
    }

    #[test]
    fn json_keeps_its_values() {
        let value = serde_json::json!({"##[a]": "\\###[b] ##vso[c]\u{85}\u{2028}::d"});
        let inert = json(&format!("{value:#}"));
        assert!(inert.is_ascii() && !inert.contains("##[") && !inert.contains("##vso["), "{inert}");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&inert).unwrap(), value);
    }
}
