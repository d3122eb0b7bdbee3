//! A change as a JSON merge patch (RFC 7386), for `oc patch --type merge`.

use serde_json::{Map, Value, json};

use crate::input::cluster::LAST_APPLIED;

/// The patch that turns one object into another. It leaves `status` and the server's metadata alone.
pub fn between(old: &Value, new: &Value) -> Value {
    merge_patch(&patchable(old), &patchable(new))
}

pub fn removes_a_key(patch: &Value) -> bool {
    match patch {
        Value::Null => true,
        Value::Object(fields) => fields.values().any(removes_a_key),
        _ => false,
    }
}

/// What a patch may change. The maps are always there, so that a patch removes single keys and never a whole map.
fn patchable(object: &Value) -> Value {
    let metadata_map = |key: &str| object["metadata"][key].as_object().cloned().unwrap_or_default();
    let labels = metadata_map("labels");
    let mut annotations = metadata_map("annotations");
    annotations.remove(LAST_APPLIED);
    json!({"metadata": {"labels": labels, "annotations": annotations}, "spec": object["spec"]})
}

fn merge_patch(old: &Value, new: &Value) -> Value {
    let (Value::Object(old_fields), Value::Object(new_fields)) = (old, new) else { return new.clone() };
    let mut patch = Map::new();
    for key in new_fields.keys().chain(old_fields.keys()) {
        // A missing key reads as null, which in a patch removes it.
        if old[key] != new[key] && !patch.contains_key(key) {
            patch.insert(key.clone(), merge_patch(&old[key], &new[key]));
        }
    }
    Value::Object(patch)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_holds_only_what_differs() {
        let old = json!({"spec": {"replicas": 3, "disk": {"size": 100, "type": "ssd"}}});
        let new = json!({"spec": {"replicas": 3, "disk": {"size": 200, "type": "ssd"}, "state": "Active"}});
        assert_eq!(between(&old, &new), json!({"spec": {"disk": {"size": 200}, "state": "Active"}}));
        assert_eq!(between(&old, &old), json!({}));
    }

    #[test]
    fn a_list_is_replaced_whole() {
        let old = json!({"spec": {"zones": [{"zone": "a", "subnet": "x"}, {"zone": "b"}]}});
        let new = json!({"spec": {"zones": [{"zone": "a"}, {"zone": "b"}]}});
        assert_eq!(between(&old, &new), new);
        assert!(!removes_a_key(&between(&old, &new)));
    }

    #[test]
    fn labels_are_removed_one_by_one() {
        let patch = between(&json!({"metadata": {"labels": {"team": "a"}}}), &json!({}));
        assert_eq!(patch, json!({"metadata": {"labels": {"team": null}}}));
        assert!(removes_a_key(&patch));
    }

    #[test]
    fn what_the_server_and_oc_wrote_is_left_alone() {
        let export = json!({"metadata": {"uid": "1", "annotations": {LAST_APPLIED: "{}"}}, "status": {"replicas": 3}});
        assert_eq!(between(&export, &json!({})), json!({}));
    }
}
