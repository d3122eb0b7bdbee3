//! Documents that were never text, and plain values.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;
use serde_saphyr::granit_parser::{Marker, Span};

use super::build::{Builder, NO_ANCHOR};
use super::{Document, DocumentSource, NodeKind, ParseError};

impl<'t> Document<'t> {
    /// An object from an API, or one that shiftvet has put together. Findings give `name` as its file.
    pub fn from_value(name: &'t Arc<str>, value: &'t Value) -> Result<Self, ParseError> {
        let mut builder = Builder::new(DocumentSource::Object(name));
        add(&mut builder, value)?;
        builder.finish()
    }
}

fn add<'t>(builder: &mut Builder<'t>, value: &'t Value) -> Result<(), ParseError> {
    let place = next_place(builder);
    match value {
        Value::String(text) => builder.scalar(NodeKind::Quoted, Cow::Borrowed(text), place),
        Value::Null | Value::Bool(_) | Value::Number(_) => {
            builder.scalar(NodeKind::Plain, value.to_string().into(), place)
        }
        Value::Array(items) => {
            builder.begin(NodeKind::Sequence, NO_ANCHOR, place)?;
            for item in items {
                add(builder, item)?;
            }
            builder.end(place)
        }
        Value::Object(fields) => {
            builder.begin(NodeKind::Mapping, NO_ANCHOR, place)?;
            for (key, field) in fields {
                builder.scalar(NodeKind::Quoted, Cow::Borrowed(key), next_place(builder))?;
                add(builder, field)?;
            }
            builder.end(place)
        }
    }
}

/// There are no lines, so a node's number stands for its column. Findings then sort in reading order.
fn next_place(builder: &Builder) -> Span {
    let number = builder.node_count();
    Span::empty(Marker::new(number, 1, number).with_byte_offset(Some(number)))
}

/// Whether Go would take the value for "not set".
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

/// The spelling that counts, if the mapping has the key in any letter case. Go keeps the last in byte order.
pub(super) fn spelling<'v>(mapping: &'v Value, key: &str) -> Option<&'v String> {
    mapping.as_object()?.keys().filter(|known| known.eq_ignore_ascii_case(key)).max()
}

/// A key's value in any letter case, or null.
pub fn member<'v>(mapping: &'v Value, key: &str) -> &'v Value {
    spelling(mapping, key).map_or(&Value::Null, |key| &mapping[key])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_read_back_with_its_types() {
        let value = json!({"<<": {"a": "no"}, "list": [1, 1.5, "010", null, true, {}, []]});
        let name = "object".into();
        assert_eq!(Document::from_value(&name, &value).ok().unwrap().root().to_json(), value);
    }

    #[test]
    fn a_value_is_held_to_the_limit_on_nesting() {
        let value = (0..100).fold(json!(1), |inner, _| json!([inner]));
        assert!(matches!(Document::from_value(&"deep".into(), &value), Err(ParseError::Limit(_))));
    }
}
