//! JSON whose long lists are made one item at a time, as they are written.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use serde_json::Value;

pub enum Streamed<'a> {
    Whole(Value),
    /// It can be written once.
    List(RefCell<Box<dyn Iterator<Item = Streamed<'a>> + 'a>>),
    Members(BTreeMap<String, Streamed<'a>>),
}

impl<'a> Streamed<'a> {
    pub fn list(items: impl Iterator<Item = Self> + 'a) -> Self {
        Self::List(RefCell::new(Box::new(items)))
    }

    /// The members of `object`, and `more`.
    pub fn object<const N: usize>(object: Value, more: [(&str, Self); N]) -> Self {
        let Value::Object(members) = object else { return Self::Whole(object) };
        let members = members.into_iter().map(|(key, value)| (key, Self::Whole(value)));
        Self::Members(members.chain(more.map(|(key, value)| (key.to_owned(), value))).collect())
    }
}

impl Serialize for Streamed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Whole(value) => value.serialize(serializer),
            Self::List(items) => serializer.collect_seq(&mut *items.borrow_mut()),
            Self::Members(members) => members.serialize(serializer),
        }
    }
}
