//! Lays a rendered object over the installer's own, so that what the installer wrote and we do not know survives.

use serde_json::{Map, Value};

use crate::yaml::is_zero;

/// Keys that say where a machine goes and what it boots from. Where the plan has none, the file must have none.
const PLANNED_KEYS: [&str; 11] = [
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
        (Value::Object(existing), Value::Object(desired)) => merge_objects(existing, desired, schema, siblings),
        (Value::Array(existing), Value::Array(desired)) => merge_lists(existing, desired, schema, siblings),
        (existing, _) => *existing = desired.clone(),
    }
}

fn merge_objects(existing: &mut Map<String, Value>, desired: &Map<String, Value>, schema: &Value, siblings: &[&Value]) {
    existing.retain(|key, value| desired.contains_key(key) || survives(key, value, schema, siblings));
    for (key, desired) in desired {
        let siblings: Vec<&Value> = siblings.iter().map(|sibling| &sibling[key]).collect();
        merge(existing.entry(key).or_insert(Value::Null), desired, &schema["properties"][key], &siblings);
    }
}

/// Whether a key that the plan does not have stays.
fn survives(key: &str, value: &Value, schema: &Value, siblings: &[&Value]) -> bool {
    let is_known = schema["properties"].get(key).is_some();
    if !is_known || is_zero(value) {
        return true;
    }
    !PLANNED_KEYS.contains(&key) && siblings.iter().all(|sibling| sibling[key] == *value)
}

/// Items go by their position. Further ones stay, up to the first that a sibling lacks.
fn merge_lists(existing: &mut Vec<Value>, desired: &[Value], schema: &Value, siblings: &[&Value]) {
    let is_in_all = |index: &usize| siblings.iter().all(|sibling| sibling.get(*index) == existing.get(*index));
    let further = (desired.len()..existing.len()).take_while(is_in_all).count();
    existing.resize(desired.len() + further, Value::Null);
    for (index, desired) in desired.iter().enumerate() {
        let siblings: Vec<&Value> = siblings.iter().map(|sibling| &sibling[index]).collect();
        merge(&mut existing[index], desired, &schema["items"], &siblings);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn merged(mut existing: Value, desired: Value, siblings: &[&Value]) -> Value {
        let schema = json!({"properties": {"size": {}, "spot": {}, "zone": {}}});
        merge(&mut existing, &desired, &schema, siblings);
        existing
    }

    #[test]
    fn the_plan_wins_and_an_unknown_or_empty_value_survives() {
        let existing = json!({"size": "small", "new": 1, "zone": ""});
        assert_eq!(
            merged(existing, json!({"size": "large"}), &[&json!({})]),
            json!({"size": "large", "new": 1, "zone": ""})
        );
    }

    #[test]
    fn a_known_value_survives_only_if_all_siblings_have_it() {
        let spot = json!({"spot": true});
        assert_eq!(merged(spot.clone(), json!({}), &[&spot, &spot]), spot);
        assert_eq!(merged(spot.clone(), json!({}), &[&spot, &json!({})]), json!({}));
    }

    #[test]
    fn a_zone_that_the_plan_lacks_goes_even_if_all_have_it() {
        let zoned = json!({"zone": "a"});
        assert_eq!(merged(zoned.clone(), json!({}), &[&zoned]), json!({}));
    }

    #[test]
    fn further_items_stay_up_to_the_first_that_a_sibling_lacks() {
        let sibling = json!(["a", "b", "other", "d"]);
        assert_eq!(merged(json!(["old", "b", "c", "d"]), json!(["a"]), &[&sibling]), json!(["a", "b"]));
        assert_eq!(merged(json!(["old"]), json!(["a", "b"]), &[]), json!(["a", "b"]));
    }
}
