//! MachineAutoscalers, the ClusterAutoscaler, and the annotations by which a MachineSet scales from zero.

pub mod capacity;
pub mod rules;
mod types;

pub use types::*;

pub const GROUP: &str = "autoscaling.openshift.io";
/// The Node label that a GPU limit's `type` is held against.
pub const ACCELERATOR_LABEL: &str = "cluster-api/accelerator";
