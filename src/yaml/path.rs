//! The way from the root of a document to one of its values.

use std::fmt;

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::common::Common;

/// It is shown as `compute[0].platform`. In code it is written with dots alone, as `compute.0.platform`; a key that has
/// dots of its own is added with [`Self::key`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FieldPath(pub(super) Common<Vec<Step>>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(String),
    Index(usize),
}

impl FieldPath {
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.0.push(Step::Key(key.into()));
        self
    }

    pub fn index(mut self, index: usize) -> Self {
        self.0.push(Step::Index(index));
        self
    }

    pub fn join(mut self, below: impl Into<Self>) -> Self {
        self.0.extend_from_slice(&below.into().0);
        self
    }

    pub(super) fn steps(&self) -> &[Step] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The keys, without the indexes between them.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|step| match step {
            Step::Key(key) => Some(key.as_str()),
            Step::Index(_) => None,
        })
    }

    /// The last key and the indexes after it, such as `zones[1]`. People know a field by this.
    pub fn name(&self) -> String {
        let last_key = self.0.iter().rposition(|step| matches!(step, Step::Key(_))).unwrap_or_default();
        Self(self.0[last_key..].to_vec().into()).to_string()
    }

    /// The list, if this is one of its items.
    pub fn without_last_index(mut self) -> Self {
        self.0.pop_if(|step| matches!(step, Step::Index(_)));
        self
    }

    pub fn parent(&self) -> Option<Self> {
        let (_, above) = self.0.split_last()?;
        Some(Self(above.to_vec().into()))
    }

    pub fn starts_with(&self, above: impl Into<Self>) -> bool {
        self.0.starts_with(&above.into().0)
    }

    pub fn strip_prefix(&self, above: &Self) -> Option<Self> {
        self.0.strip_prefix(above.0.as_slice()).map(|rest| Self(rest.to_vec().into()))
    }

    /// The value there, or null. Keys must match exactly.
    pub fn value_in<'v>(&self, root: &'v Value) -> &'v Value {
        self.0.iter().fold(root, |value, step| match step {
            Step::Key(key) => &value[key],
            Step::Index(index) => &value[index],
        })
    }
}

impl From<&str> for FieldPath {
    fn from(dotted: &str) -> Self {
        let step = |word: &str| word.parse().map_or_else(|_| Step::Key(word.to_owned()), Step::Index);
        Self(dotted.split('.').filter(|word| !word.is_empty()).map(step).collect::<Vec<_>>().into())
    }
}

impl From<String> for FieldPath {
    fn from(dotted: String) -> Self {
        dotted.as_str().into()
    }
}

impl From<&FieldPath> for FieldPath {
    fn from(path: &Self) -> Self {
        path.clone()
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if position == 0 => f.write_str(key)?,
                Step::Key(key) => write!(f, ".{key}")?,
                Step::Index(index) => write!(f, "[{index}]")?,
            }
        }
        Ok(())
    }
}

impl Serialize for FieldPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_key_with_dots_stays_one_key() {
        let path = FieldPath::from("metadata.labels").key("example.com/team");
        assert_eq!(path.name(), "example.com/team");
        assert_eq!(path.value_in(&json!({"metadata": {"labels": {"example.com/team": "a"}}})), "a");
    }

    #[test]
    fn an_item_is_named_by_its_list() {
        let path = FieldPath::from("compute.0.zones.1");
        assert_eq!((path.to_string().as_str(), path.name().as_str()), ("compute[0].zones[1]", "zones[1]"));
        assert_eq!(path.without_last_index().to_string(), "compute[0].zones");
    }

    #[test]
    fn a_prefix_is_whole_keys() {
        let path = FieldPath::from("spec.providerSpecs.value");
        assert!(path.starts_with("spec") && !path.starts_with("spec.providerSpec"));
    }
}
