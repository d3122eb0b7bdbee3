//! The kinds of definition that shiftvet checks.

use super::machine_api::paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
pub enum Kind {
    InstallConfig,
    Machine,
    MachineSet,
    #[strum(serialize = "ControlPlaneMachineSet")]
    Cpms,
    #[strum(serialize = "MachineHealthCheck")]
    HealthCheck,
}

impl Kind {
    /// The kinds of the Machine API.
    pub const OBJECTS: [Self; 4] = [Self::Machine, Self::MachineSet, Self::Cpms, Self::HealthCheck];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn object_named(name: &str) -> Option<Self> {
        Self::OBJECTS.into_iter().find(|kind| kind.name() == name)
    }

    pub fn api_version(self) -> &'static str {
        match self {
            Self::InstallConfig => "v1",
            Self::Cpms => "machine.openshift.io/v1",
            Self::Machine | Self::MachineSet | Self::HealthCheck => "machine.openshift.io/v1beta1",
        }
    }

    /// Where an object of this kind has its providerSpec.
    pub fn provider_spec_path(self) -> Option<&'static str> {
        match self {
            Self::Machine => Some(paths::MACHINE_PROVIDER_SPEC),
            Self::MachineSet => Some(paths::SET_PROVIDER_SPEC),
            Self::Cpms => Some(paths::CPMS_PROVIDER_SPEC),
            Self::InstallConfig | Self::HealthCheck => None,
        }
    }
}
