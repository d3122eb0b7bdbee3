//! `shiftvet schema`

use crate::check::schema_of;
use crate::openshift::Kind;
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
    MachineAutoscaler,
    ClusterAutoscaler,
    MachinePool,
    ClusterDeployment,
    ClusterPool,
    /// shiftvet.yaml
    #[value(alias = "config")]
    Settings,
    /// What --format json prints
    Report,
}

impl SchemaKind {
    pub fn text(self) -> String {
        let mut schema = match self {
            Self::InstallConfig => schema_of(Kind::InstallConfig),
            Self::Machine => schema_of(Kind::Machine),
            Self::MachineSet => schema_of(Kind::MachineSet),
            Self::ControlPlaneMachineSet => schema_of(Kind::Cpms),
            Self::MachineHealthCheck => schema_of(Kind::HealthCheck),
            Self::MachineAutoscaler => schema_of(Kind::MachineAutoscaler),
            Self::ClusterAutoscaler => schema_of(Kind::ClusterAutoscaler),
            Self::MachinePool => schema_of(Kind::MachinePool),
            Self::ClusterDeployment => schema_of(Kind::ClusterDeployment),
            Self::ClusterPool => schema_of(Kind::ClusterPool),
            Self::Settings => crate::decode::schema::of::<SettingsFile>(),
            Self::Report => crate::output::json::schema(),
        };
        schema.sort_all_objects();
        format!("{schema:#}\n")
    }
}
