//! JSON Schemas, generated from the types that input is read into.

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Value, json};

/// Draft 7, which editors support best, with everything inline.
pub fn of<T: JsonSchema>() -> Value {
    SchemaParts::of::<T>().finish()
}

/// The schema of a type that leaves some blocks undecoded, while their schemas are put in.
pub struct SchemaParts {
    generator: SchemaGenerator,
    root: Schema,
}

impl SchemaParts {
    pub fn of<T: JsonSchema>() -> Self {
        let mut generator =
            SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
        Self { root: generator.root_schema_for::<T>(), generator }
    }

    pub fn part<T: JsonSchema>(&mut self) -> Value {
        self.generator.subschema_for::<T>().to_value()
    }

    /// Adds the keywords of `part` to the field at `path`, where any index stands for the items of a list.
    pub fn insert(&mut self, path: &str, part: Value) {
        let step = |step: &str| {
            if step.parse::<usize>().is_ok() { "/items".to_owned() } else { format!("/properties/{step}") }
        };
        let pointer: String = path.split('.').map(step).collect();
        let Some(field) = self.root.pointer_mut(&pointer) else { return };
        let mut keywords = part.as_object().cloned().unwrap_or_default();
        // The field's own description wins over its type's.
        if let Some(own) = field.as_object() {
            let non_empty = own.iter().filter(|(_, value)| *value != "");
            keywords.extend(non_empty.map(|(keyword, value)| (keyword.clone(), value.clone())));
        }
        *field = keywords.into();
    }

    pub fn finish(mut self) -> Value {
        RecursiveTransform(loosen).transform(&mut self.root);
        self.root.to_value()
    }
}

/// The derive takes every field for required. Here a field may be absent or null unless `x-required` lists it.
fn loosen(schema: &mut Schema) {
    schema.remove("format");
    schema.remove("required");
    let required = schema.remove("x-required");
    if schema.get("type").is_some() && schema.get("properties").is_some() {
        schema.insert("additionalProperties".into(), false.into());
    }
    let is_required =
        |name: &str| required.as_ref().and_then(Value::as_array).is_some_and(|names| names.contains(&json!(name)));
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        for (name, field) in properties {
            if !is_required(name) {
                accept_null(field);
            }
        }
    }
    if let Some(required) = required {
        schema.insert("required".into(), required);
    }
}

fn accept_null(schema: &mut Value) {
    widen(schema, &["null"]);
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.push(Value::Null);
    }
}

fn widen(schema: &mut Value, more: &[&str]) {
    let Some(types) = schema.get_mut("type") else { return };
    let mut all = types.as_array().cloned().unwrap_or_else(|| vec![types.clone()]);
    all.extend(more.iter().map(|name| json!(name)));
    *types = all.into();
}

/// Go writes a choice that was not made as empty text, so exports have it.
pub fn accept_blank_choices(schema: &mut Value) {
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.push("".into());
    }
    if let Value::Object(keywords) = schema {
        keywords.values_mut().for_each(accept_blank_choices);
    }
}

/// The installer takes `zones: [1, 2]` for text.
pub fn accept_coercion(schema: &mut Value) {
    if (schema["type"] == "string" || schema["type"][0] == "string") && schema.get("enum").is_none() {
        widen(schema, &["number", "boolean"]);
    }
    if let Value::Object(keywords) = schema {
        for inner in keywords.values_mut() {
            accept_coercion(inner);
        }
    }
}
