//! Machines, MachineSets, ControlPlaneMachineSets and MachineHealthChecks, apart from any cloud.

pub mod compare;
pub mod names;
pub mod rules;
mod selector;
mod types;

pub use selector::{Labels, Selector, check_labels};
pub use types::*;

pub const GROUP: &str = "machine.openshift.io";
pub const NAMESPACE: &str = "openshift-machine-api";
pub const CLUSTER_LABEL: &str = "machine.openshift.io/cluster-api-cluster";
pub const ROLE_LABEL: &str = "machine.openshift.io/cluster-api-machine-role";
pub const TYPE_LABEL: &str = "machine.openshift.io/cluster-api-machine-type";
pub const SET_LABEL: &str = "machine.openshift.io/cluster-api-machineset";
/// The key under which a ControlPlaneMachineSet holds its template.
pub const TEMPLATE_KEY: &str = "machines_v1beta1_machine_openshift_io";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ObjectKind {
    Machine,
    MachineSet,
    ControlPlaneMachineSet,
    MachineHealthCheck,
}

impl ObjectKind {
    pub const ALL: [Self; 4] =
        [Self::Machine, Self::MachineSet, Self::ControlPlaneMachineSet, Self::MachineHealthCheck];

    pub fn name(self) -> &'static str {
        match self {
            Self::Machine => "Machine",
            Self::MachineSet => "MachineSet",
            Self::ControlPlaneMachineSet => "ControlPlaneMachineSet",
            Self::MachineHealthCheck => "MachineHealthCheck",
        }
    }

    pub fn api_version(self) -> &'static str {
        match self {
            Self::ControlPlaneMachineSet => "machine.openshift.io/v1",
            _ => "machine.openshift.io/v1beta1",
        }
    }
}
