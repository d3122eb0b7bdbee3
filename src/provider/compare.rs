//! Compares providerSpecs as the control-plane operator does. Any difference replaces a machine.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::Admission;
use crate::openshift::Release;
use crate::yaml::{FieldPath, is_zero, without_nulls};

/// A cloud's particulars. Paths are keys joined by dots, without list indexes.
pub struct Comparison {
    /// Fields for which an absent value differs from an empty one, because Go holds them by pointer.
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

impl Comparable {
    /// What a Machine made from this template would hold.
    pub fn desired<S: Admission>(spec: &S, release: Release) -> Self {
        Self::new(spec, release, false)
    }

    /// Unlike a template, an existing Machine keeps its empty lists and maps, and they count.
    pub fn existing<S: Admission>(spec: &S, release: Release) -> Self {
        Self::new(spec, release, true)
    }

    fn new<S: Admission>(spec: &S, release: Release, keep_empty: bool) -> Self {
        let mut value = without_nulls(spec);
        if let (Some(fields), Some(image)) =
            (value.as_object_mut(), S::COMPARISON.boot_image.filter(|_| release >= Release(4, 21)))
        {
            fields.remove(image);
        }
        reduce(&mut value, "", &S::COMPARISON, keep_empty);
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

fn reduce(value: &mut Value, path: &str, comparison: &Comparison, keep_empty: bool) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| reduce(item, path, comparison, keep_empty)),
        Value::Object(fields) if !comparison.maps.contains(&path) => fields.retain(|key, member| {
            let path = join(path, key);
            reduce(member, &path, comparison, keep_empty);
            let collection = member.is_array() || comparison.maps.contains(&path.as_str());
            !is_zero(member) || comparison.presence_matters.contains(&path.as_str()) || collection && keep_empty
        }),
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
            (Value::Object(_), Value::Object(_)) => self.compare_members(left, right, &path, found),
            // A mapping that held nothing but unknown values has been reduced away.
            (Value::Null, Value::Object(_)) if self.left.has_unknown_below(&path) => {
                self.compare_members(left, right, &path, found);
            }
            (Value::Object(_), Value::Null) if self.right.has_unknown_below(&path) => {
                self.compare_members(left, right, &path, found);
            }
            _ => found.push(path),
        }
    }

    fn compare_members(&self, left: &Value, right: &Value, path: &str, found: &mut Vec<String>) {
        let keys: BTreeSet<&String> =
            [left, right].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect();
        for key in keys {
            self.compare(&left[key], &right[key], join(path, key), found);
        }
    }
}
