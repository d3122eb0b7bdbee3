//! The fields of the four kinds. Doc comments become the schemas' descriptions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Selector;
use crate::openshift::platform::FailureDomains;
use crate::yaml::{Field, Flag, Int, List, Opaque, StringMap, Text};

/// An object of the OpenShift Machine API.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["apiVersion", "kind"]))]
pub struct Object<S> {
    /// The API group and version.
    pub api_version: Text,
    /// The kind of object.
    pub kind: Text,
    /// Name, namespace and labels.
    pub metadata: Field<ObjectMeta>,
    /// What is asked for.
    pub spec: Field<S>,
    /// What the cluster reports. Not checked.
    #[expect(dead_code, reason = "listed so that it counts as known")]
    status: Field<Opaque>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ObjectMeta {
    /// A lower-case DNS name.
    pub name: Text,
    /// A prefix from which the server makes a name.
    pub generate_name: Text,
    /// `openshift-machine-api`, for machine objects.
    pub namespace: Text,
    /// Keys and values that selectors match.
    pub labels: StringMap,
    /// Keys and values for tools.
    pub annotations: StringMap,
    /// The objects that this one belongs to.
    pub owner_references: List<OwnerReference>,
    /// Work that must finish before deletion.
    finalizers: List<String>,
    /// Set by the server.
    pub creation_timestamp: Text,
    /// Set by the server while the object is being deleted.
    pub deletion_timestamp: Text,
    deletion_grace_period_seconds: Field<Opaque>,
    generation: Field<Opaque>,
    managed_fields: Field<Opaque>,
    resource_version: Field<Opaque>,
    self_link: Field<Opaque>,
    uid: Field<Opaque>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["apiVersion", "kind", "name", "uid"]))]
pub struct OwnerReference {
    pub api_version: Text,
    pub kind: Text,
    pub name: Text,
    pub uid: Text,
    controller: Flag,
    block_owner_deletion: Flag,
}

/// Names a Secret in the cluster.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct SecretReference {
    /// The Secret's name.
    pub name: Text,
    /// The Secret's namespace.
    pub namespace: Text,
}

impl SecretReference {
    pub fn local(name: impl Into<String>) -> Field<Self> {
        Field::derived(Self { name: Text::derived(name), ..Self::default() })
    }

    pub fn in_machine_api(name: &str) -> Field<Self> {
        Field::derived(Self { name: Text::derived(name), namespace: Text::derived(super::NAMESPACE) })
    }
}

impl Field<SecretReference> {
    pub fn default_name(&mut self, name: &str) {
        self.name.default_to(name);
        if self.is_absent() {
            *self = self.with_default(self.value.clone());
        }
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "keys that no rule reads are listed so that they count as known")]
pub struct MachineSpec {
    /// Labels and annotations for the Node.
    pub metadata: Field<ObjectMeta>,
    /// Work that holds up draining or termination.
    pub lifecycle_hooks: Field<LifecycleHooks>,
    /// Taints for the Node.
    pub taints: List<Taint>,
    /// The cloud's part.
    pub provider_spec: Field<ProviderSpecField>,
    /// The cloud's id of the instance. Set by the controller.
    #[serde(rename = "providerID")]
    pub provider_id: Text,
    /// Preview feature sets only.
    #[serde(rename = "authoritativeAPI")]
    authoritative_api: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct ProviderSpecField {
    /// The machine in its cloud's terms. `kind` says which cloud.
    #[serde(rename = "value")]
    pub payload: Field<Opaque>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LifecycleHooks {
    /// Hooks that must be removed before the Node is drained.
    pub pre_drain: List<LifecycleHook>,
    /// Hooks that must be removed before the instance is terminated.
    pub pre_terminate: List<LifecycleHook>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("x-required" = ["name", "owner"]))]
pub struct LifecycleHook {
    /// Unique in its list.
    pub name: Text,
    /// Who removes the hook.
    pub owner: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["key", "effect"]))]
#[expect(dead_code, reason = "keys that no rule reads are listed so that they count as known")]
pub struct Taint {
    /// The taint's key.
    pub key: Text,
    /// The taint's value.
    pub value: Text,
    /// `NoSchedule`, `PreferNoSchedule` or `NoExecute`.
    #[schemars(extend("examples" = ["NoSchedule", "PreferNoSchedule", "NoExecute"]))]
    pub effect: Text,
    time_added: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "keys that no rule reads are listed so that they count as known")]
pub struct MachineSetSpec {
    /// How many Machines. Default: 1.
    pub replicas: Int,
    /// How long a Machine must be ready to count as available.
    min_ready_seconds: Int,
    /// Which Machine goes first when scaling down.
    delete_policy: Field<DeletePolicy>,
    /// Must match the template's labels. Cannot be changed.
    pub selector: Field<Selector>,
    /// What new Machines are made from. Existing ones are not changed.
    pub template: Field<MachineTemplate>,
    /// Preview feature sets only.
    #[serde(rename = "authoritativeAPI")]
    authoritative_api: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
enum DeletePolicy {
    #[default]
    Random,
    Newest,
    Oldest,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct MachineTemplate {
    /// Labels and annotations for each Machine.
    pub metadata: Field<ObjectMeta>,
    /// Each Machine's spec.
    pub spec: Field<MachineSpec>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["selector", "template"]))]
pub struct ControlPlaneSpec {
    /// 3 or 5. Cannot be changed.
    #[schemars(extend("enum" = [3, 5]))]
    pub replicas: Int,
    /// Must match the template's labels. Cannot be changed.
    pub selector: Field<Selector>,
    /// Only an Active set replaces machines, and it cannot be made Inactive again.
    pub state: Field<ControlPlaneState>,
    /// How outdated machines are replaced.
    pub strategy: Field<Strategy>,
    /// The start of new machines' names.
    pub machine_name_prefix: Text,
    /// What the machines should be. Any change to the providerSpec replaces them all.
    pub template: Field<ControlPlaneTemplate>,
}

impl ControlPlaneSpec {
    pub fn replica_count(&self) -> i64 {
        self.replicas.if_present().map_or(3, |replicas| replicas.value)
    }

    /// Any count but 5 is refused or is 3, and is forecast as 3.
    pub fn machine_count(&self) -> usize {
        if self.replicas.value == 5 { 5 } else { 3 }
    }

    pub fn is_active(&self) -> bool {
        self.state.value == ControlPlaneState::Active
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub enum ControlPlaneState {
    #[default]
    Inactive,
    Active,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Strategy {
    /// `RollingUpdate` replaces machines by itself; `OnDelete` waits for each to be deleted.
    #[serde(rename = "type")]
    pub kind: Field<StrategyKind>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub enum StrategyKind {
    #[default]
    RollingUpdate,
    OnDelete,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("x-required" = ["machineType", "machines_v1beta1_machine_openshift_io"]))]
pub struct ControlPlaneTemplate {
    /// Always `machines_v1beta1_machine_openshift_io`.
    #[serde(rename = "machineType")]
    pub machine_type: Text,
    /// The template itself.
    #[serde(rename = "machines_v1beta1_machine_openshift_io")]
    pub machines: Field<ControlPlaneMachines>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["metadata", "spec"]))]
pub struct ControlPlaneMachines {
    /// The places to spread the machines over.
    pub failure_domains: Field<FailureDomains>,
    /// Labels and annotations for each Machine.
    pub metadata: Field<ObjectMeta>,
    /// Each Machine's spec, less what the failure domains set.
    pub spec: Field<MachineSpec>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HealthCheckSpec {
    /// The Machines to watch. An empty selector takes all, the control plane included.
    pub selector: Field<Selector>,
    /// Node conditions, any one of which makes a Machine unhealthy.
    pub unhealthy_conditions: List<UnhealthyCondition>,
    /// Remediation stops while more Machines than this are unhealthy: a count or a percentage. Default: 100%.
    #[schemars(extend("type" = ["integer", "string"], "pattern" = "^((100|[0-9]{1,2})%|[0-9]+)$"))]
    pub max_unhealthy: Field<Value>,
    /// How long a Machine may be without a Node. "0" turns this off. Default: 10m.
    pub node_startup_timeout: Text,
    /// Create an object from this template instead of deleting the Machine.
    remediation_template: Field<Value>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
pub struct UnhealthyCondition {
    /// A Node condition, such as `Ready`.
    #[serde(rename = "type")]
    pub kind: Text,
    /// "True", "False" or "Unknown", in quotes.
    pub status: Text,
    /// How long the condition must last, such as `300s`.
    pub timeout: Text,
}
