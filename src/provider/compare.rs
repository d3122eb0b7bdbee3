//! Compares providerSpecs as the control-plane operator does. Any difference replaces a machine.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::Admission;
use crate::openshift::Release;
use crate::yaml::{FieldPath, is_zero, without_nulls};

const IGNORES_BOOT_IMAGE_SINCE: Release = Release(4, 21);

/// A cloud's particulars. Paths are keys joined by dots, without list indexes.
pub struct Comparison {
    /// Fields for which an absent value differs from an empty one: Go holds them by pointer, or writes them when empty.
    pub presence_matters: &'static [&'static str],
    /// Fields that are maps rather than structs.
    pub maps: &'static [&'static str],
    /// The boot image, which 4.21 and later leave out of the comparison.
    pub boot_image: Option<&'static str>,
}

/// A field that is left to the webhook, which fills it in from what only the cluster knows.
#[derive(Clone, Debug)]
pub struct ClusterDefault {
    pub path: &'static str,
    /// Whether the webhook may choose this value.
    pub could_be: fn(&Value) -> bool,
}

/// A providerSpec reduced to what the operator compares.
#[derive(Clone, Debug)]
pub struct Comparable {
    value: Value,
    cluster_defaults: Vec<ClusterDefault>,
    /// Paths of the values that could not be read. In lower case, since keys may be written in any.
    unread: BTreeSet<String>,
}

/// What becomes of a list or map with nothing in it.
#[derive(Clone, Copy, PartialEq)]
enum EmptyCollections {
    Dropped,
    Kept,
}

impl Comparable {
    /// What a Machine made from this template would hold.
    pub fn desired<S: Admission>(spec: &S, release: Release) -> Self {
        Self::new(spec, release, EmptyCollections::Dropped)
    }

    /// Unlike a template, an existing Machine keeps its empty lists and maps, and they count.
    pub fn existing<S: Admission>(spec: &S, release: Release) -> Self {
        Self::new(spec, release, EmptyCollections::Kept)
    }

    fn new<S: Admission>(spec: &S, release: Release, empty: EmptyCollections) -> Self {
        let value = S::COMPARISON.reduce(without_nulls(spec), release, empty);
        Self { value, cluster_defaults: spec.cluster_defaults(), unread: BTreeSet::new() }
    }

    #[cfg(test)]
    pub fn of_value(value: Value) -> Self {
        Self { value, cluster_defaults: Vec::new(), unread: BTreeSet::new() }
    }

    /// Leaves values that could not be read out of every comparison: they are not known to differ.
    pub fn pass_over(&mut self, unread: &[FieldPath]) {
        self.unread.extend(unread.iter().map(|path| path.to_string().to_ascii_lowercase()));
    }

    /// Whether no field is known to differ.
    pub fn matches(&self, other: &Self) -> bool {
        self.value == other.value || self.differences(other).is_empty()
    }

    /// Paths of the fields that are known to differ.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let mut found = Vec::new();
        Sides { left: self, right: other }.compare(&self.value, &other.value, String::new(), &mut found);
        found
    }

    /// Whether the value at `path` is not known, and may turn out to be `value`.
    fn may_hold(&self, path: &str, value: &Value) -> bool {
        self.unread.contains(&path.to_ascii_lowercase())
            || self.cluster_defaults.iter().any(|default| default.path == path && (default.could_be)(value))
    }

    fn has_unknown_below(&self, path: &str) -> bool {
        let prefix = format!("{path}.");
        let lower_prefix = prefix.to_ascii_lowercase();
        let next_unread = self.unread.range(lower_prefix.clone()..).next();
        next_unread.is_some_and(|unread| unread.starts_with(&lower_prefix))
            || self.cluster_defaults.iter().any(|default| default.path.starts_with(&prefix))
    }
}

impl Comparison {
    /// The boot image of a providerSpec, or null. Of a list on the way to it, the first item counts.
    pub fn boot_image_of(&self, spec: &Value) -> Value {
        let Some(path) = self.boot_image else { return Value::Null };
        path.split('.').fold(spec, |value, key| &value.get(0).unwrap_or(value)[key]).clone()
    }

    /// Whether one of the [`Comparable::differences`] is in the boot image.
    pub fn is_in_boot_image(&self, difference: &str) -> bool {
        let mut keys = difference.split('.').filter_map(|step| step.split('[').next());
        self.boot_image.is_some_and(|path| path.split('.').all(|key| keys.next() == Some(key)))
    }

    fn reduce(&self, mut spec: Value, release: Release, empty: EmptyCollections) -> Value {
        if release >= IGNORES_BOOT_IMAGE_SINCE
            && let Some(boot_image) = self.boot_image
        {
            remove_everywhere(&mut spec, boot_image);
        }
        self.drop_zero_fields(&mut spec, "", empty);
        spec
    }

    /// Removes the fields that Go cannot tell from absent ones.
    fn drop_zero_fields(&self, value: &mut Value, path: &str, empty: EmptyCollections) {
        match value {
            Value::Array(items) => {
                for item in items {
                    self.drop_zero_fields(item, path, empty);
                }
            }
            Value::Object(fields) if !self.maps.contains(&path) => fields.retain(|key, field| {
                let path = join(path, key);
                self.drop_zero_fields(field, &path, empty);
                self.differs_from_absent(field, &path, empty)
            }),
            _ => {}
        }
    }

    fn differs_from_absent(&self, field: &Value, path: &str, empty: EmptyCollections) -> bool {
        if !is_zero(field) || self.presence_matters.contains(&path) {
            return true;
        }
        let is_collection = field.is_array() || self.maps.contains(&path);
        is_collection && empty == EmptyCollections::Kept
    }
}

/// Removes the field at `path`, from every item of a list on the way to it.
fn remove_everywhere(value: &mut Value, path: &str) {
    match (value, path.split_once('.')) {
        (Value::Array(items), _) => items.iter_mut().for_each(|item| remove_everywhere(item, path)),
        (Value::Object(fields), None) => drop(fields.remove(path)),
        (Value::Object(fields), Some((key, below))) => {
            if let Some(field) = fields.get_mut(key) {
                remove_everywhere(field, below);
            }
        }
        _ => {}
    }
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

/// The two providerSpecs of a comparison.
struct Sides<'a> {
    left: &'a Comparable,
    right: &'a Comparable,
}

impl Sides<'_> {
    fn compare(&self, left: &Value, right: &Value, path: String, found: &mut Vec<String>) {
        if left == right || self.left.may_hold(&path, right) || self.right.may_hold(&path, left) {
            return;
        }
        match (left, right) {
            (Value::Array(left), Value::Array(right)) if left.len() == right.len() => {
                for (index, (left, right)) in left.iter().zip(right).enumerate() {
                    self.compare(left, right, format!("{path}[{index}]"), found);
                }
            }
            (Value::Object(_), Value::Object(_)) => self.compare_fields(left, right, &path, found),
            // A mapping that held nothing but unknown values has been reduced away.
            (Value::Null, Value::Object(_)) if self.left.has_unknown_below(&path) => {
                self.compare_fields(left, right, &path, found);
            }
            (Value::Object(_), Value::Null) if self.right.has_unknown_below(&path) => {
                self.compare_fields(left, right, &path, found);
            }
            _ => found.push(path),
        }
    }

    fn compare_fields(&self, left: &Value, right: &Value, path: &str, found: &mut Vec<String>) {
        let keys: BTreeSet<&String> =
            [left, right].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect();
        for key in keys {
            self.compare(&left[key], &right[key], join(path, key), found);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const COMPARISON: Comparison =
        Comparison { presence_matters: &["publicIp", "disks.iops"], maps: &["tags"], boot_image: Some("image") };
    const NONE: [&str; 0] = [];

    fn template(spec: Value) -> Comparable {
        Comparable::of_value(COMPARISON.reduce(spec, Release(4, 20), EmptyCollections::Dropped))
    }

    fn machine(spec: Value) -> Comparable {
        Comparable::of_value(COMPARISON.reduce(spec, Release(4, 20), EmptyCollections::Kept))
    }

    #[test]
    fn a_zero_value_is_an_absent_one_unless_go_holds_it_by_pointer() {
        let bare = template(json!({"disks": [{"size": 120}]}));
        let plain = machine(json!({"disks": [{"size": 120, "type": ""}], "spot": false, "placement": {"group": 0}}));
        let pointers = machine(json!({"disks": [{"size": 120, "iops": 0}], "publicIp": false}));
        assert_eq!(plain.differences(&bare), NONE);
        assert_eq!(pointers.differences(&bare), ["disks[0].iops", "publicIp"]);
    }

    #[test]
    fn an_empty_collection_of_a_machine_differs_even_from_the_same_in_the_template() {
        let spec = json!({"groups": [], "tags": {}, "placement": {}});
        assert_eq!(machine(spec.clone()).differences(&template(spec)), ["groups", "tags"]);
    }

    #[test]
    fn an_empty_value_in_a_map_counts() {
        let tagged = machine(json!({"tags": {"team": "a", "shared": ""}}));
        assert_eq!(tagged.differences(&template(json!({"tags": {"team": "a"}}))), ["tags.shared"]);
    }

    #[test]
    fn lists_are_compared_in_order_and_as_a_whole_when_their_lengths_differ() {
        let old = machine(json!({"groups": ["a", "b"]}));
        assert_eq!(old.differences(&template(json!({"groups": ["b", "a"]}))), ["groups[0]", "groups[1]"]);
        assert_eq!(old.differences(&template(json!({"groups": ["a"]}))), ["groups"]);
    }

    #[test]
    fn the_boot_image_is_left_out_from_4_21() {
        let reduced = |release| COMPARISON.reduce(json!({"image": "a", "size": "b"}), release, EmptyCollections::Kept);
        assert_eq!(reduced(Release(4, 20)), json!({"image": "a", "size": "b"}));
        assert_eq!(reduced(Release(4, 21)), json!({"size": "b"}));
    }

    #[test]
    fn a_boot_image_may_be_a_field_of_every_disk() {
        let comparison = Comparison { boot_image: Some("disks.image"), ..COMPARISON };
        let spec = json!({"disks": [{"image": "a", "size": 1}, {"image": "b"}], "image": "c"});
        assert_eq!(comparison.boot_image_of(&spec), "a");
        assert_eq!(
            comparison.reduce(spec, Release(4, 21), EmptyCollections::Kept),
            json!({"disks": [{"size": 1}, {}], "image": "c"})
        );
        let differences = ["disks[1].image", "disks", "disks[0].size", "image"];
        assert_eq!(differences.map(|path| comparison.is_in_boot_image(path)), [true, false, false, false]);
    }

    #[test]
    fn an_unread_value_hides_no_difference_beside_it() {
        let whole = template(json!({"osDisk": {"sizeGB": 120, "type": "ssd"}}));
        let mut unread = machine(json!({"osDisk": {"sizeGB": 0}}));
        unread.pass_over(&["osdisk.SizeGB".into()]);
        assert_eq!(unread.differences(&whole), ["osDisk.type"]);
        assert_eq!(whole.differences(&unread), ["osDisk.type"]);
    }

    #[test]
    fn a_cluster_default_matches_only_what_the_webhook_could_choose() {
        let mut open = template(json!({}));
        open.cluster_defaults.push(ClusterDefault { path: "size", could_be: |size| size == "large" });
        assert!(open.matches(&machine(json!({"size": "large"}))));
        assert!(!open.matches(&machine(json!({"size": "small"}))));
    }
}
