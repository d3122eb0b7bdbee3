//! Finds placeholders in text that need not be YAML yet.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Bytes. An opening mark that is not closed within these is ordinary text, so the search stays linear.
const LONGEST_EXPRESSION: usize = 2000;
const LONGEST_NAME: usize = 120;
/// Opening marks that may go unclosed before the rest are taken for ordinary text.
const MAX_UNCLOSED: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `${X}`, which an OpenShift Template replaces too.
    Braced,
    /// `${{X}}`, a Template's way to give a number or a list.
    DoubleBraced,
    /// `$X`, `$(X)`, `{{ x }}` or `<x>`.
    Value,
    /// `if`, `for`, `range` and their like.
    BlockStart,
    /// `else`, or a statement that stands alone, such as `include`.
    Statement,
    BlockEnd,
    /// A comment or an assignment, which prints nothing.
    Silent,
}

#[derive(Clone, Debug)]
pub struct Placeholder<'t> {
    pub form: Form,
    pub bytes: Range<usize>,
    pub spelling: &'t str,
    /// The variable, or the whole expression if it is more than that.
    pub name: &'t str,
}

impl Form {
    pub fn is_statement(self) -> bool {
        matches!(self, Self::BlockStart | Self::Statement | Self::BlockEnd)
    }
}

/// In the order of the text. Comments hold none.
pub fn placeholders_in(text: &str) -> Vec<Placeholder<'_>> {
    let bytes = text.as_bytes();
    // Nearly every manifest has a `{}`.
    let may_hold_one = memchr::memchr3_iter(b'$', b'{', b'<', bytes)
        .any(|at| !bytes[at..].starts_with(b"{}") || bytes[..at].ends_with(b"%"));
    let mut found = Vec::new();
    let mut open_quote = None;
    let mut unclosed = 0;
    let mut at = 0;
    while may_hold_one && at < bytes.len() && unclosed < MAX_UNCLOSED {
        match bytes[at] {
            b'\n' => open_quote = None,
            quote @ (b'"' | b'\'') if open_quote.is_none() => open_quote = Some(quote),
            quote if open_quote == Some(quote) => open_quote = None,
            b'#' if open_quote.is_none() && (at == 0 || bytes[at - 1].is_ascii_whitespace()) => {
                at += memchr::memchr(b'\n', &bytes[at..]).unwrap_or(bytes.len() - at);
                continue;
            }
            // A tag that is written out, and what a Go template prints for a value that is not set.
            b'<' if text[..at].ends_with('!') || text[at..].starts_with("<no value>") => {}
            b'$' | b'{' | b'<' | b'%' => {
                if let Some((form, length, name)) = placeholder_at(&text[at..]) {
                    found.push(Placeholder { form, bytes: at..at + length, spelling: &text[at..at + length], name });
                    at += length;
                    continue;
                }
                let opens_expression =
                    ["${", "$(", "{{", "{%", "{#", "%{", "<%"].iter().any(|mark| text[at..].starts_with(mark));
                unclosed += usize::from(opens_expression);
            }
            _ => {}
        }
        at += 1;
    }
    found
}

/// What a script would replace with sed: `__name__`, `MACHINE_NETWORK` or `REPLICAS`. Nothing but their look marks them.
pub fn bare_markers_in(text: &str) -> Vec<Placeholder<'_>> {
    static MARKER: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?m)^ *#.*|__[A-Za-z][A-Za-z0-9_]*?__|(?-u:\b)([A-Z]{6,}|[A-Z0-9]*[A-Z]_[A-Z0-9_]+)(?-u:\b)").ok()
    });
    let found = MARKER.iter().flat_map(|marker| marker.find_iter(text)).filter(|found| !found.as_str().contains('#'));
    found
        .map(|found| Placeholder {
            form: Form::Value,
            bytes: found.range(),
            spelling: found.as_str(),
            name: found.as_str(),
        })
        .collect()
}

/// The form, length and name of the placeholder that `text` opens with.
fn placeholder_at(text: &str) -> Option<(Form, usize, &str)> {
    let enclosed = |open: &str, close: &str, longest: usize| {
        let rest = text.strip_prefix(open)?;
        let inner = &rest[..rest[..rest.floor_char_boundary(longest)].find(close)?];
        Some((open.len() + inner.len() + close.len(), inner))
    };
    let on_one_line = |open, close| enclosed(open, close, LONGEST_NAME).filter(|(_, inner)| !inner.contains('\n'));
    match text.as_bytes() {
        [b'$', b'{', b'{', ..] => on_one_line("${{", "}}").map(|(length, name)| (Form::DoubleBraced, length, name)),
        [b'$', b'{', ..] => {
            let length = "$".len() + bracketed_length(&text[1..], "{", "}")?;
            let inner = &text["${".len()..length - "}".len()];
            // A shell takes the name from `${X:-default}`.
            Some((Form::Braced, length, inner.split_once(":-").map_or(inner, |(name, _)| name)))
        }
        [b'$', b'(', ..] => {
            let length = "$".len() + bracketed_length(&text[1..], "(", ")")?;
            Some((Form::Value, length, &text["$(".len()..length - ")".len()]))
        }
        [b'$', first, ..] if first.is_ascii_alphabetic() || *first == b'_' => {
            let length = text[1..].bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
            Some((Form::Value, 1 + length, &text[1..=length]))
        }
        [b'{', b'{', ..] => go_or_jinja_expression(text),
        [b'{', b'#', ..] => enclosed("{#", "#}", LONGEST_EXPRESSION).map(|(length, _)| (Form::Silent, length, "")),
        [b'{', b'%', ..] => enclosed("{%", "%}", LONGEST_EXPRESSION).map(statement),
        [b'%', b'{', ..] => on_one_line("%{", "}").map(statement),
        [b'<', b'%', b'=', ..] => on_one_line("<%=", "%>").map(|(length, name)| (Form::Value, length, name.trim())),
        [b'<', b'%', ..] => on_one_line("<%", "%>").map(statement),
        [b'<', first, ..] if first.is_ascii_alphanumeric() || b"_ ".contains(first) => {
            let (length, name) = on_one_line("<", ">").filter(|(_, name)| !name.contains(['<', '"']))?;
            Some((Form::Value, length, name.trim()))
        }
        _ => None,
    }
}

/// One of Jinja's, Terraform's or ERB's.
fn statement((length, inner): (usize, &str)) -> (Form, usize, &str) {
    let inner = inner.trim_matches(['-', '+', '~']).trim();
    let form = match first_word(inner) {
        "set" if inner.contains('=') => Form::Silent,
        "import" | "from" => Form::Silent,
        "if" | "for" | "raw" | "block" | "macro" | "filter" | "with" | "set" => Form::BlockStart,
        word if word.starts_with("end") => Form::BlockEnd,
        _ => Form::Statement,
    };
    (form, length, inner)
}

fn go_or_jinja_expression(text: &str) -> Option<(Form, usize, &str)> {
    let rest = &text["{{".len()..text.floor_char_boundary(LONGEST_EXPRESSION)];
    // A Go comment may hold anything.
    if rest.trim_start_matches(['-', ' ']).starts_with("/*") {
        let comment_end = rest.find("*/")?;
        return Some((Form::Silent, "{{".len() + comment_end + rest[comment_end..].find("}}")? + "}}".len(), ""));
    }
    let length = bracketed_length(text, "{", "}").filter(|length| text[..*length].ends_with("}}"))?;
    let mut inner = &text["{{".len()..length - "}}".len()];
    // ACM renders `{{hub … hub}}` on the hub.
    if let Some(on_hub) = inner.strip_prefix("hub").and_then(|rest| rest.strip_suffix("hub")) {
        inner = on_hub;
    }
    let inner = inner.trim_matches('-').trim();
    let after_variable = inner.strip_prefix('$').map(|rest| rest[first_word(rest).len()..].trim_start());
    let form = match first_word(inner) {
        _ if after_variable.is_some_and(|rest| rest.starts_with(":=") || rest.starts_with('=')) => Form::Silent,
        "if" | "range" | "with" | "define" | "block" if inner.contains([' ', '(']) => Form::BlockStart,
        "else" | "break" | "continue" => Form::Statement,
        "end" => Form::BlockEnd,
        _ => Form::Value,
    };
    Some((form, length, inner))
}

fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
}

/// The length of what `text` opens with, up to the matching `close`. Brackets in strings do not count, unless the
/// quotes do not pair up, as when the expression stands in a quoted scalar that escapes them.
fn bracketed_length(text: &str, open: &str, close: &str) -> Option<usize> {
    let bytes = &text.as_bytes()[..text.len().min(LONGEST_EXPRESSION)];
    let length_with = |quotes: &[u8]| {
        let mut depth = 0;
        let mut open_quote = None;
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            match open_quote {
                _ if byte == b'\\' => at += 1,
                Some(quote) if quote == byte => open_quote = None,
                Some(quote) if byte == b'\n' && quote != b'`' => return None,
                Some(_) => {}
                None if quotes.contains(&byte) => open_quote = Some(byte),
                None if open.as_bytes() == [byte] => depth += 1,
                None if close.as_bytes() == [byte] && depth == 1 => return Some(at + 1),
                None if close.as_bytes() == [byte] => depth -= 1,
                // Only `{{ }}` spans lines.
                None if byte == b'\n' && !text.starts_with("{{") => return None,
                None => {}
            }
            at += 1;
        }
        None
    };
    length_with(b"\"'`").or_else(|| length_with(b""))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<(Form, &str)> {
        placeholders_in(text).into_iter().map(|found| (found.form, found.name)).collect()
    }

    #[test]
    fn each_syntax_gives_its_name() {
        let names: Vec<&str> =
            found("a: ${A}-$B_1.{{ c }}<d e>$(F)${G:-x}${{H}}{{- .i -}}").iter().map(|f| f.1).collect();
        assert_eq!(names, ["A", "B_1", "c", "d e", "F", "G", "H", ".i"]);
    }

    #[test]
    fn an_expression_may_hold_strings_and_other_expressions() {
        for expression in [
            r#"{{ x | default("}}") }}"#,
            r##"{{ printf "a: #%s" .b }}"##,
            "{{ lookup('x', '{{ y }}') }}",
            r#"{{ fromSecret "{{hub .a hub}}" "b" }}"#,
            "{{ {'a': {'b': 1}} | to_json }}",
            r#"{{ index .a \"b\" }}"#,
        ] {
            let text = format!("a: {expression}-b\nc: 'd'\n");
            let spellings: Vec<&str> = placeholders_in(&text).iter().map(|found| found.spelling).collect();
            assert_eq!(spellings, [expression]);
        }
    }

    #[test]
    fn statements_are_told_from_values() {
        use Form::*;
        let forms = |text| found(text).into_iter().map(|(form, _)| form).collect::<Vec<_>>();
        assert_eq!(forms("{%- for a in b %}{% else %}{% endfor -%}"), [BlockStart, Statement, BlockEnd]);
        assert_eq!(forms("{{hub- if .a hub}}{{ range_name }}{{- end }}"), [BlockStart, Value, BlockEnd]);
        assert_eq!(
            forms("{# a #}{{/* it's }} */}}{{ $a := 1 }}{% set a = 1 %}{{ $a }}"),
            [Silent, Silent, Silent, Silent, Value]
        );
        assert_eq!(forms("%{ for a in b ~}%{ endfor }"), [BlockStart, BlockEnd]);
    }

    #[test]
    fn comments_and_ordinary_text_hold_none() {
        assert_eq!(found("# ${A}\na: b # {{ c }}\n<<: *d\ne: $5 {a: {b: c}} 40% {{ open\n"), []);
        assert_eq!(found("a: \"b #${C}\"").len(), 1);
    }
}
