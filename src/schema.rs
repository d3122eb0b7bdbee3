//! JSON Schemas, generated from the types that input is read into.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

use crate::install_config::InstallConfig;
use crate::machine_api::{ControlPlaneSpec, HealthCheckSpec, MachineSetSpec, MachineSpec, Object, ObjectKind};
use crate::settings::SettingsFile;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum SchemaKind {
    InstallConfig,
    Machine,
    #[value(alias = "machineset")]
    MachineSet,
    #[value(aliases = ["cpms", "controlplanemachineset"])]
    ControlPlaneMachineSet,
    #[value(aliases = ["mhc", "machinehealthcheck"])]
    MachineHealthCheck,
    /// shiftvet.yaml
    #[value(alias = "config")]
    Settings,
}

impl SchemaKind {
    pub fn schema(self) -> Value {
        let mut schema = match self {
            Self::InstallConfig => {
                let mut schema = of::<InstallConfig>();
                accept_coercion(&mut schema);
                schema["title"] = "install-config.yaml".into();
                schema
            }
            Self::Machine => of_object(ObjectKind::Machine),
            Self::MachineSet => of_object(ObjectKind::MachineSet),
            Self::ControlPlaneMachineSet => of_object(ObjectKind::ControlPlaneMachineSet),
            Self::MachineHealthCheck => of_object(ObjectKind::MachineHealthCheck),
            Self::Settings => of::<SettingsFile>(),
        };
        schema.sort_all_objects();
        schema
    }
}

pub fn of_object(kind: ObjectKind) -> Value {
    let mut schema = match kind {
        ObjectKind::Machine => of::<Object<MachineSpec>>(),
        ObjectKind::MachineSet => of::<Object<MachineSetSpec>>(),
        ObjectKind::ControlPlaneMachineSet => of::<Object<ControlPlaneSpec>>(),
        ObjectKind::MachineHealthCheck => of::<Object<HealthCheckSpec>>(),
    };
    schema["title"] = kind.name().into();
    schema["properties"]["kind"]["const"] = kind.name().into();
    schema["properties"]["apiVersion"]["const"] = kind.api_version().into();
    schema
}

/// Draft 7, which editors support best, with everything inline.
pub fn of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.with_transform(RecursiveTransform(loosen)).into_generator().into_root_schema_for::<T>().to_value()
}

/// The derive takes every field for required. Here a field may be absent or null unless `x-required` lists it.
fn loosen(schema: &mut Schema) {
    schema.remove("format");
    schema.remove("required");
    let required = schema.remove("x-required");
    if schema.get("type").is_some() && schema.get("properties").is_some() {
        schema.insert("additionalProperties".into(), false.into());
    }
    for (name, field) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        if !required.as_ref().and_then(Value::as_array).is_some_and(|names| names.contains(&json!(name))) {
            widen(field, &["null"]);
            if let Some(Value::Array(choices)) = field.get_mut("enum") {
                choices.push(Value::Null);
            }
        }
    }
    if let Some(required) = required {
        schema.insert("required".into(), required);
    }
}

fn widen(schema: &mut Value, more: &[&str]) {
    let Some(types) = schema.get_mut("type") else { return };
    let mut all = types.as_array().cloned().unwrap_or_else(|| vec![types.clone()]);
    all.extend(more.iter().map(|name| json!(name)));
    *types = all.into();
}

/// The installer takes `zones: [1, 2]` for text.
fn accept_coercion(schema: &mut Value) {
    if (schema["type"] == "string" || schema["type"][0] == "string") && schema.get("enum").is_none() {
        widen(schema, &["number", "boolean"]);
    }
    schema.as_object_mut().into_iter().flat_map(|members| members.values_mut()).for_each(accept_coercion);
}
