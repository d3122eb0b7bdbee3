//! The kinds of definition that shiftvet checks.

use super::machine_api::{self, paths};
use super::{autoscaling, hive};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
pub enum Kind {
    InstallConfig,
    Machine,
    MachineSet,
    #[strum(serialize = "ControlPlaneMachineSet")]
    Cpms,
    #[strum(serialize = "MachineHealthCheck")]
    HealthCheck,
    MachineAutoscaler,
    ClusterAutoscaler,
    MachinePool,
    ClusterDeployment,
    ClusterPool,
    /// It is read only for the sake of what names it, and is not listed.
    ClusterImageSet,
}

impl Kind {
    /// The kinds of the Machine API.
    pub const OBJECTS: [Self; 4] = [Self::Machine, Self::MachineSet, Self::Cpms, Self::HealthCheck];
    pub const AUTOSCALERS: [Self; 2] = [Self::MachineAutoscaler, Self::ClusterAutoscaler];
    pub const HIVE: [Self; 4] = [Self::MachinePool, Self::ClusterDeployment, Self::ClusterPool, Self::ClusterImageSet];

    /// All that an API server serves.
    pub fn served() -> impl Iterator<Item = Self> {
        Self::OBJECTS.into_iter().chain(Self::AUTOSCALERS).chain(Self::HIVE)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Of the Machine API.
    pub fn object_named(name: &str) -> Option<Self> {
        Self::OBJECTS.into_iter().find(|kind| kind.name() == name)
    }

    pub fn is_of_hive(self) -> bool {
        Self::HIVE.contains(&self)
    }

    pub fn group(self) -> &'static str {
        match self {
            Self::InstallConfig => "",
            Self::Machine | Self::MachineSet | Self::Cpms | Self::HealthCheck => machine_api::GROUP,
            Self::MachineAutoscaler | Self::ClusterAutoscaler => autoscaling::GROUP,
            Self::MachinePool | Self::ClusterDeployment | Self::ClusterPool | Self::ClusterImageSet => hive::GROUP,
        }
    }

    pub fn api_version(self) -> &'static str {
        match self {
            Self::InstallConfig => "v1",
            Self::Cpms => "machine.openshift.io/v1",
            Self::Machine | Self::MachineSet | Self::HealthCheck => "machine.openshift.io/v1beta1",
            Self::MachineAutoscaler => "autoscaling.openshift.io/v1beta1",
            Self::ClusterAutoscaler => "autoscaling.openshift.io/v1",
            Self::MachinePool | Self::ClusterDeployment | Self::ClusterPool | Self::ClusterImageSet => {
                "hive.openshift.io/v1"
            }
        }
    }

    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    pub fn is_cluster_scoped(self) -> bool {
        matches!(self, Self::ClusterAutoscaler | Self::ClusterImageSet)
    }

    /// Whether a controller acts on it only in the Machine API's namespace.
    pub fn lives_with_machines(self) -> bool {
        Self::OBJECTS.contains(&self) || self == Self::MachineAutoscaler
    }

    /// Whether it can name anything in a cloud.
    pub fn has_references(self) -> bool {
        !matches!(self, Self::HealthCheck | Self::MachineAutoscaler | Self::ClusterAutoscaler | Self::ClusterImageSet)
    }

    /// Where an object of this kind has its providerSpec.
    pub fn provider_spec_path(self) -> Option<&'static str> {
        match self {
            Self::Machine => Some(paths::MACHINE_PROVIDER_SPEC),
            Self::MachineSet => Some(paths::SET_PROVIDER_SPEC),
            Self::Cpms => Some(paths::CPMS_PROVIDER_SPEC),
            _ => None,
        }
    }
}
