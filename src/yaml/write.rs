//! Values as YAML text that Kubernetes reads back unchanged.

use serde::Serialize;
use serde_json::Value;

use crate::error::{Error, Result};

/// The value with its keys sorted, and without the fields that are absent.
pub fn without_nulls(value: &impl Serialize) -> Value {
    fn prune(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|_, field| !field.is_null());
                fields.values_mut().for_each(prune);
            }
            Value::Array(items) => items.iter_mut().for_each(prune),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(value).unwrap_or_default();
    prune(&mut value);
    value.sort_all_objects();
    value
}

/// Block style in the installer's layout, with each scalar on one line and no final line break.
pub fn to_text(value: &impl Serialize) -> Result<String> {
    let mut options = serde_saphyr::SerializerOptions::default();
    options.prefer_block_scalars = false;
    options.compact_list_indent = true;
    let text = serde_saphyr::to_string_with_options(value, options);
    Ok(text.map_err(|cause| Error::Refused(format!("cannot write YAML: {cause}")))?.trim_end_matches('\n').to_owned())
}
