//! JSON with one line for each thing in the cloud, so that a review of a facts file shows what has changed.

use serde_json::Value;

/// The file, its accounts, an account and its facts always take several lines.
const QUESTION_DEPTH: usize = 4;
/// Anything longer is a catalogue within an answer.
const LONGEST_ITEM: usize = 1000;

pub fn one_item_a_line(file: &Value) -> String {
    let mut text = String::new();
    write(file, 0, &mut text);
    text + "\n"
}

fn write(value: &Value, depth: usize, text: &mut String) {
    let found = value.as_object().filter(|answer| answer.len() == 1).and_then(|answer| answer.get("found"));
    if let Some(found) = found.filter(|_| depth >= QUESTION_DEPTH) {
        text.push_str("{\"found\": ");
        write_members(found, depth, depth == QUESTION_DEPTH || is_catalogue(found), text);
        return text.push('}');
    }
    let is_unanswered = value.get("unknown").is_some_and(Value::is_string);
    write_members(value, depth, depth <= QUESTION_DEPTH && !is_unanswered, text);
}

fn is_catalogue(value: &Value) -> bool {
    let members = members_of(value);
    members.len() > 1 && members.iter().all(|(_, member)| member.is_object())
}

fn members_of(value: &Value) -> Vec<(Option<&String>, &Value)> {
    match value {
        Value::Array(items) => items.iter().map(|item| (None, item)).collect(),
        Value::Object(entries) => entries.iter().map(|(key, member)| (Some(key), member)).collect(),
        _ => Vec::new(),
    }
}

fn write_members(value: &Value, depth: usize, on_own_lines: bool, text: &mut String) {
    let members = members_of(value);
    if !on_own_lines || members.is_empty() {
        let compact = value.to_string();
        if compact.len() <= LONGEST_ITEM || members.is_empty() {
            return text.push_str(&compact);
        }
    }
    let (open, close) = if value.is_array() { ('[', ']') } else { ('{', '}') };
    text.push(open);
    for (index, (key, member)) in members.into_iter().enumerate() {
        text.push_str(if index == 0 { "\n" } else { ",\n" });
        text.push_str(&"  ".repeat(depth + 1));
        if let Some(key) = key {
            text.push_str(&format!("{}: ", Value::from(key.as_str())));
        }
        write(member, depth + 1, text);
    }
    text.push_str(&format!("\n{}{close}", "  ".repeat(depth)));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_item_has_one_line_and_nothing_is_lost() {
        let facts = json!({
            "zones": {"found": [{"name": "a", "tags": {"found": 1}}, {"name": "b"}]},
            "images": {"x": "absent", "y": {"found": {"size": 1, "tags": ["t"]}}},
            "types": {"a": {"found": {"small": {"cpus": 1}, "large": {"cpus": 2}}}},
            "quota": {"unknown": "denied"},
        });
        let file = json!({"version": 1, "accounts": [{"facts": facts}]});
        let text = one_item_a_line(&file);
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), file);
        let lines: Vec<&str> = text.lines().map(|line| line.trim().trim_end_matches(',')).collect();
        for item in [r#"{"name":"b"}"#, r#""y": {"found": {"size":1,"tags":["t"]}}"#, r#""small": {"cpus":1}"#] {
            assert!(lines.contains(&item), "{item} in {text}");
        }
    }
}
