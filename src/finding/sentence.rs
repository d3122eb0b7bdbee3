//! Makes a sentence of a rule's text, which may leave its subject, the field, unsaid.

/// A text that opens with one of these goes on from the field's name, as in "is required".
const VERBS: [&str; 34] = [
    "already",
    "belongs",
    "can",
    "cannot",
    "changes",
    "could",
    "describes",
    "differs",
    "disagrees",
    "does",
    "equals",
    "gives",
    "has",
    "holds",
    "is",
    "lacks",
    "leaves",
    "lets",
    "lists",
    "makes",
    "matches",
    "may",
    "must",
    "names",
    "needs",
    "overlaps",
    "repeats",
    "replaces",
    "selects",
    "sets",
    "stands",
    "takes",
    "will",
    "would",
];
/// These speak of a part of the field, as in "entry 2 is empty".
const PARTS: [&str; 7] = ["block", "entry", "expected", "its", "line", "their", "this"];

pub fn about(field: &str, text: String) -> String {
    let first_word = text.split([' ', ',', ';', ':']).next().unwrap_or_default();
    let opens_with_value = text.starts_with(|first: char| first == '"' || first == '-' || first.is_ascii_digit());
    // A choice has no quotes, as in "Mixed needs OpenShift 4.15".
    let opens_with_choice = matches!(text.split(' ').nth(1), Some("needs" | "takes"));
    if VERBS.contains(&first_word) || opens_with_value || opens_with_choice {
        format!("`{field}` {text}")
    } else if PARTS.contains(&first_word) {
        format!("in `{field}`, {text}")
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_field_is_named_only_where_the_text_needs_it() {
        for (text, sentence) in [
            ("is required", "`zones[2]` is required"),
            ("\"a\" is not allowed", "`zones[2]` \"a\" is not allowed"),
            ("Local needs a cache", "`zones[2]` Local needs a cache"),
            ("entry 2 is empty", "in `zones[2]`, entry 2 is empty"),
            ("zone \"a\" does not exist", "zone \"a\" does not exist"),
        ] {
            assert_eq!(about("zones[2]", text.into()), sentence);
        }
    }
}
