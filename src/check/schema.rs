//! The whole schema of each kind: OpenShift's own fields, with every cloud's blocks put in.

use serde_json::{Value, json};

use crate::clouds::on_cloud;
use crate::decode::Decode;
use crate::decode::schema::{SchemaParts, accept_blank_choices, accept_coercion};
use crate::openshift::autoscaling::{ClusterAutoscalerSpec, MachineAutoscalerSpec};
use crate::openshift::hive::{ClusterPoolSpec, DeploymentSpec, MachinePoolSpec};
use crate::openshift::install_config::InstallConfig;
use crate::openshift::machine_api::{ControlPlaneSpec, HealthCheckSpec, MachineSetSpec, MachineSpec, Object, paths};
use crate::openshift::{Kind, Platform};
use crate::provider::{Cloud, ProviderSpec};
use crate::yaml::Opaque;

pub fn schema_of(kind: Kind) -> Value {
    generator_of(kind)()
}

/// A function, since a decoder needs the schema only for a misplaced key.
pub(super) fn generator_of(kind: Kind) -> fn() -> Value {
    match kind {
        Kind::InstallConfig => install_config,
        Kind::Machine => || object::<MachineSpec>(Kind::Machine),
        Kind::MachineSet => || object::<MachineSetSpec>(Kind::MachineSet),
        Kind::Cpms => || object::<ControlPlaneSpec>(Kind::Cpms),
        Kind::HealthCheck => || object::<HealthCheckSpec>(Kind::HealthCheck),
        Kind::MachineAutoscaler => || object::<MachineAutoscalerSpec>(Kind::MachineAutoscaler),
        Kind::ClusterAutoscaler => || object::<ClusterAutoscalerSpec>(Kind::ClusterAutoscaler),
        Kind::MachinePool => || object::<MachinePoolSpec>(Kind::MachinePool),
        Kind::ClusterDeployment => || object::<DeploymentSpec>(Kind::ClusterDeployment),
        Kind::ClusterPool => || object::<ClusterPoolSpec>(Kind::ClusterPool),
        Kind::ClusterImageSet => || object::<Opaque>(Kind::ClusterImageSet),
    }
}

fn install_config() -> Value {
    let mut parts = SchemaParts::of::<InstallConfig>();
    for platform in Platform::all() {
        let key = platform.key();
        let (config, pool) =
            on_cloud!(platform, C => (parts.part::<<C as Cloud>::Config>(), parts.part::<<C as Cloud>::Pool>()));
        parts.insert(&format!("platform.{key}"), config);
        parts.insert(&format!("controlPlane.platform.{key}"), pool.clone());
        parts.insert(&format!("compute.0.platform.{key}"), pool);
    }
    let mut schema = parts.finish();
    accept_coercion(&mut schema);
    schema["title"] = "install-config.yaml".into();
    schema
}

fn object<Spec: Decode>(kind: Kind) -> Value {
    let mut parts = SchemaParts::of::<Object<Spec>>();
    if let Some(path) = kind.provider_spec_path() {
        let mut by_kind: Vec<Value> =
            Platform::all().map(|platform| on_cloud!(platform, C => provider_spec::<C>(&mut parts))).collect();
        let kinds: Vec<&str> =
            Platform::all().map(|platform| on_cloud!(platform, C => <C as Cloud>::Spec::KIND)).collect();
        by_kind.push(
            json!({"properties": {"kind": {"description": "Decides which other keys there are.", "examples": kinds}}}),
        );
        parts.insert(path, json!({"type": "object", "allOf": by_kind}));
    }
    if kind == Kind::Cpms {
        for platform in Platform::all() {
            let domain = on_cloud!(platform, C => parts.part::<<C as Cloud>::FailureDomain>());
            parts.insert(&format!("{}.{}.0", paths::CPMS_FAILURE_DOMAINS, platform.key()), domain);
        }
    }
    for platform in Platform::all() {
        let block = match kind {
            Kind::MachinePool => on_cloud!(platform, C => parts.part::<<C as Cloud>::HivePool>()),
            Kind::ClusterDeployment | Kind::ClusterPool => {
                on_cloud!(platform, C => parts.part::<<C as Cloud>::HivePlatform>())
            }
            _ => break,
        };
        parts.insert(&format!("spec.platform.{}", platform.key()), block);
    }
    let mut schema = parts.finish();
    schema["title"] = kind.name().into();
    schema["properties"]["kind"]["const"] = kind.name().into();
    schema["properties"]["apiVersion"]["const"] = kind.api_version().into();
    schema
}

fn provider_spec<C: Cloud>(parts: &mut SchemaParts) -> Value {
    let has_its_kind = json!({"properties": {"kind": {"const": C::Spec::KIND}}, "x-required": ["kind"]});
    let mut spec = parts.part::<C::Spec>();
    accept_blank_choices(&mut spec);
    json!({"if": has_its_kind, "then": spec})
}
