//! Compares providerSpecs as the control-plane operator does. Any difference replaces a machine.

use serde_json::{Map, Value};

use crate::cloud::Cloud;
use crate::release::Release;
use crate::render::yaml::without_nulls;

/// A cloud's particulars. Paths are keys joined by dots, without list indexes.
pub struct Comparison {
    /// Fields for which an absent value differs from an empty one, because Go holds them by pointer.
    pub presence_matters: &'static [&'static str],
    /// Fields that are maps rather than structs.
    pub maps: &'static [&'static str],
    /// The boot image, which 4.21 and later leave out of the comparison.
    pub boot_image: Option<&'static str>,
}

/// A providerSpec reduced to what the operator compares.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparable(Value);

impl Comparable {
    /// What a Machine made from this template would hold.
    pub fn desired<C: Cloud>(spec: &C::Spec, release: Release) -> Self {
        Self::new::<C>(spec, release, false)
    }

    /// Unlike a template, an existing Machine keeps its empty lists and maps, and they count.
    pub fn existing<C: Cloud>(spec: &C::Spec, release: Release) -> Self {
        Self::new::<C>(spec, release, true)
    }

    fn new<C: Cloud>(spec: &C::Spec, release: Release, keep_empty: bool) -> Self {
        let mut value = without_nulls(spec);
        if let (Some(fields), Some(image)) =
            (value.as_object_mut(), C::COMPARISON.boot_image.filter(|_| release >= Release(4, 21)))
        {
            fields.remove(image);
        }
        reduce(&mut value, "", &C::COMPARISON, keep_empty);
        Self(value)
    }

    /// Paths of the fields that differ.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let mut found = Vec::new();
        differences(&self.0, &other.0, String::new(), &mut found);
        found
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

pub fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_i64() == Some(0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

fn differences(a: &Value, b: &Value, path: String, found: &mut Vec<String>) {
    match (a, b) {
        _ if a == b => {}
        (Value::Array(left), Value::Array(right)) if left.len() == right.len() => {
            for (index, (left, right)) in left.iter().zip(right).enumerate() {
                differences(left, right, format!("{path}[{index}]"), found);
            }
        }
        (Value::Object(left), Value::Object(right)) => {
            let keys: std::collections::BTreeSet<_> = [left, right].into_iter().flat_map(Map::keys).collect();
            keys.into_iter().for_each(|key| differences(&a[key], &b[key], join(&path, key), found));
        }
        _ => found.push(path),
    }
}
