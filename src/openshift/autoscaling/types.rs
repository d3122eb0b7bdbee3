//! The fields of the two autoscalers. Doc comments become the schemas' descriptions.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::openshift::install_config::Toggle;
use crate::yaml::{Field, Flag, Int, List, Text};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["minReplicas", "maxReplicas", "scaleTargetRef"]))]
pub struct MachineAutoscalerSpec {
    /// From 0.
    pub min_replicas: Int,
    /// From 1.
    pub max_replicas: Int,
    /// The MachineSet to scale, in the same namespace.
    pub scale_target_ref: Field<ScaleTarget>,
}

/// A MachineSet of `machine.openshift.io/v1beta1`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["apiVersion", "kind", "name"]))]
pub struct ScaleTarget {
    /// `machine.openshift.io/v1beta1`.
    pub api_version: Text,
    /// `MachineSet`.
    pub kind: Text,
    /// The set's name.
    pub name: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "keys that no rule reads are listed so that they count as known")]
pub struct ClusterAutoscalerSpec {
    /// They count every Node, the control plane's too.
    pub resource_limits: Field<ResourceLimits>,
    /// Whether and when idle Nodes are removed.
    pub scale_down: Field<ScaleDown>,
    pub scale_up: Field<ScaleUp>,
    pub expanders: List<Expander>,
    pub max_node_provision_time: Text,
    pub log_verbosity: Int,
    enforce_node_group_min_size: Field<Toggle>,
    balance_similar_node_groups: Flag,
    balancing_ignored_labels: List<String>,
    ignore_daemonsets_utilization: Flag,
    max_pod_grace_period: Int,
    pod_priority_threshold: Int,
    skip_nodes_with_local_storage: Flag,
    startup_taints: List<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
pub enum Expander {
    #[default]
    Random,
    LeastWaste,
    Priority,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ResourceLimits {
    /// 0 means no limit.
    pub max_nodes_total: Int,
    /// The vCPUs of all Nodes, the control plane included.
    pub cores: Field<Range>,
    /// GiB.
    pub memory: Field<Range>,
    /// A range for each model of GPU.
    pub gpus: List<GpuLimit>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("x-required" = ["min", "max"]))]
pub struct Range {
    pub min: Int,
    pub max: Int,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("x-required" = ["type", "min", "max"]))]
pub struct GpuLimit {
    /// The value of the Node label `cluster-api/accelerator`.
    #[serde(rename = "type")]
    pub kind: Text,
    pub min: Int,
    pub max: Int,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["enabled"]))]
pub struct ScaleDown {
    pub enabled: Flag,
    pub delay_after_add: Text,
    pub delay_after_delete: Text,
    pub delay_after_failure: Text,
    pub unneeded_time: Text,
    /// Text, between 0 and 1, such as "0.5".
    pub utilization_threshold: Text,
    #[expect(dead_code, reason = "listed so that it counts as known")]
    cordon_node_before_terminating: Field<Toggle>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ScaleUp {
    pub new_pod_scale_up_delay: Text,
}
