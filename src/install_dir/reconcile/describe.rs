//! Says in words what an edit changes.

use serde_json::Value;

use crate::yaml::FieldPath;

/// "path: old -> new" for each value that differs.
pub fn describe_changes(before: &Value, after: &Value) -> Vec<String> {
    let mut changes = Vec::new();
    collect(before, after, FieldPath::default(), &mut changes);
    changes
}

fn collect(before: &Value, after: &Value, path: FieldPath, changes: &mut Vec<String>) {
    if before == after {
        return;
    }
    match (before, after) {
        (Value::Object(old), Value::Object(new)) => {
            // The path within the providerSpec is the part that people know.
            let is_provider_spec = path.keys().collect::<Vec<_>>().ends_with(&["providerSpec", "value"]);
            let path = if is_provider_spec { FieldPath::default() } else { path };
            let added = new.keys().filter(|key| !old.contains_key(*key));
            for key in old.keys().chain(added) {
                collect(&before[key], &after[key], path.clone().key(key), changes);
            }
        }
        (Value::Array(old), Value::Array(new)) => {
            for index in 0..old.len().max(new.len()) {
                collect(&before[index], &after[index], path.clone().index(index), changes);
            }
        }
        _ => changes.push(format!("{path}: {} -> {}", shown(before), shown(after))),
    }
}

fn shown(value: &Value) -> String {
    if value.is_null() { "unset".to_owned() } else { value.to_string() }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_starts_afresh_within_the_provider_spec() {
        let before = json!({"spec": {"replicas": 1, "providerSpec": {"value": {"disks": [{"size": 1}, "b"]}}}});
        let after = json!({"spec": {"replicas": 2, "providerSpec": {"value": {"disks": [{"size": 2}], "zone": "a"}}}});
        assert_eq!(
            describe_changes(&before, &after),
            ["disks[0].size: 1 -> 2", "disks[1]: \"b\" -> unset", "zone: unset -> \"a\"", "spec.replicas: 1 -> 2"]
        );
    }
}
