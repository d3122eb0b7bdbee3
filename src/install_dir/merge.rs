//! Lays a rendered object over the installer's own, so that what the installer wrote and we do not know survives.

use serde_json::Value;

use crate::yaml::is_zero;

/// Keys that say where a machine goes and what it boots from. Where the plan has none, the file must have none.
const PLANNED: [&str; 11] = [
    "arn",
    "availabilityZone",
    "diskEncryptionSet",
    "failureDomains",
    "filters",
    "id",
    "iops",
    "rootVolume",
    "throughputMib",
    "uuid",
    "zone",
];

/// `schema` describes `existing`. `siblings` are the same place in the other control-plane files: a known value that
/// not all of them have is a hand edit, and would make the operator replace machines.
pub fn merge(existing: &mut Value, desired: &Value, schema: &Value, siblings: &[&Value]) {
    match (existing, desired) {
        (Value::Object(fields), Value::Object(wanted)) => {
            fields.retain(|key, value| {
                let shared = siblings.iter().all(|sibling| sibling[key] == *value);
                let known = schema["properties"].get(key).is_some();
                wanted.contains_key(key) || is_zero(value) || !known || shared && !PLANNED.contains(&key.as_str())
            });
            for (key, wanted) in wanted {
                let siblings: Vec<&Value> = siblings.iter().map(|sibling| &sibling[key]).collect();
                merge(fields.entry(key).or_insert(Value::Null), wanted, &schema["properties"][key], &siblings);
            }
        }
        (Value::Array(items), Value::Array(wanted)) => {
            let is_everywhere = |index: &usize| siblings.iter().all(|sibling| sibling.get(*index) == items.get(*index));
            let kept = (wanted.len()..items.len()).take_while(is_everywhere).count();
            items.resize(wanted.len() + kept, Value::Null);
            for (index, (item, wanted)) in items.iter_mut().zip(wanted).enumerate() {
                let siblings: Vec<&Value> = siblings.iter().map(|sibling| &sibling[index]).collect();
                merge(item, wanted, &schema["items"], &siblings);
            }
        }
        (existing, _) => *existing = desired.clone(),
    }
}

/// "path: old -> new" for each value that differs.
pub fn describe(before: &Value, after: &Value, path: &str, changes: &mut Vec<String>) {
    let shown = |value: &Value| if value.is_null() { "unset".to_owned() } else { value.to_string() };
    match (before, after) {
        _ if before == after => {}
        (Value::Object(old), Value::Object(new)) => {
            for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
                // The path within the providerSpec is the part that people know.
                let path = if path.is_empty() || path.ends_with("providerSpec.value") {
                    key.clone()
                } else {
                    format!("{path}.{key}")
                };
                describe(&before[key], &after[key], &path, changes);
            }
        }
        (Value::Array(old), Value::Array(new)) => {
            (0..old.len().max(new.len()))
                .for_each(|index| describe(&before[index], &after[index], &format!("{path}[{index}]"), changes));
        }
        _ => changes.push(format!("{path}: {} -> {}", shown(before), shown(after))),
    }
}
