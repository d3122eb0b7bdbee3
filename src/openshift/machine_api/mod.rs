//! Machines, MachineSets, ControlPlaneMachineSets and MachineHealthChecks, apart from any cloud.

mod duration;
mod labels;
pub mod names;
pub mod paths;
pub mod rules;
mod selector;
mod types;

pub use duration::is_duration;
pub use labels::{Labels, ShortKey, check_labels};
pub use selector::Selector;
pub use types::*;

use crate::finding::suggest;
use crate::yaml::Node;

pub const GROUP: &str = "machine.openshift.io";
pub const NAMESPACE: &str = "openshift-machine-api";
pub const CLUSTER_LABEL: &str = "machine.openshift.io/cluster-api-cluster";
pub const ROLE_LABEL: &str = "machine.openshift.io/cluster-api-machine-role";
pub const TYPE_LABEL: &str = "machine.openshift.io/cluster-api-machine-type";
pub const SET_LABEL: &str = "machine.openshift.io/cluster-api-machineset";
/// The key under which a ControlPlaneMachineSet holds its template.
pub const TEMPLATE_KEY: &str = "machines_v1beta1_machine_openshift_io";

/// Whether an `apiVersion` names the Machine API's group, or a slip for it.
pub fn is_our_group(api_version: &str) -> bool {
    let group = api_version.split('/').next().unwrap_or_default();
    group == GROUP || suggest::misspelling_of(group, [GROUP]).is_some()
}

/// The value of a label, straight from the tree. `labels` is the path of the map.
pub fn label<'d>(object: Node<'d>, labels: &str, key: &str) -> Option<&'d str> {
    object.find(labels)?.entries().find(|(name, _)| name.text() == key).map(|(_, value)| value.text())
}
