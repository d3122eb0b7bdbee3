//! What a cloud has to provide, and all that is written once over that: sizes, zones, pools, quota and rollouts.

pub mod compare;
pub mod failure;
pub mod hive;
mod install;
mod install_plan;
pub mod installer_files;
pub mod inventory;
mod offerings;
mod plan;
pub mod quota;
mod request;
pub mod rollout;
pub mod sizes;
mod spec;
pub mod starter;
pub mod stream;
pub mod tailor;
pub mod ties;
pub mod zones;

pub use install::{Install, InstallerChoices, MachinePool, Mode, PlatformBlock, PoolChoices, Remedy};
pub use install_plan::{InstallPlan, PlannedMachine, PoolPlan};
use installer_files::InstallerFiles;
pub use offerings::{AccountFacts, Gpus, MachineType, Offerings};
pub use plan::{ControlPlanePlan, Plan, PlannedMachineSet, Planner, share};
pub use request::{MachineRequest, MachineRules};
use rollout::change::Changeable;
use serde::Serialize;
pub use spec::{Admission, DecodedSpec, ProviderSpec, Shape, Traits};

use crate::decode::Decode;
use crate::facts::Collect;
use crate::finding::Rule;
use crate::openshift::Platform;
use crate::openshift::install_config::InstallLimits;

/// A cloud. It only names its types: the behaviour is theirs, so the compiler lists what a new cloud still lacks.
///
/// Every machine, whether it comes from a pool, a manifest or a failure domain, becomes a `Spec`, and each rule about
/// machines is written once, over that.
pub trait Cloud: Sized + 'static {
    const PLATFORM: Platform;
    /// The `RULES` of each of its files.
    const RULES: &'static [&'static [&'static Rule]];
    const INSTALL: InstallLimits;
    /// What `shiftvet example` writes.
    const EXAMPLES: &'static [Example];

    /// `platform.<cloud>` of an install-config.
    type Config: PlatformBlock;
    /// A pool's own block.
    type Pool: Decode;
    /// `spec.platform.<cloud>` of a ClusterDeployment or a ClusterPool.
    type HivePlatform: hive::HivePlatform<Self>;
    /// The same of a MachinePool.
    type HivePool: hive::HivePool<Self>;
    /// Turns pools into machines.
    type Planner<'a>: Planner<'a, Self>;
    type Spec: ProviderSpec<Facts = Self::Facts, FailureDomain = Self::FailureDomain>
        + Admission
        + MachineRules
        + Changeable
        + InstallerFiles
        + tailor::Tailor
        + ties::Ties
        + failure::Diagnosis;
    type FailureDomain: Decode + Clone + Serialize;
    type Facts: AccountFacts + Offerings + inventory::Inventory + starter::Starter;
    #[cfg_attr(not(feature = "net"), allow(dead_code))]
    type Collector: Collect<Self::Facts>;
}

pub struct Example {
    pub name: &'static str,
    pub text: &'static str,
}

/// The files of one folder of `examples/`.
macro_rules! examples {
    ($folder:literal) => {
        examples!($folder: "install-config.yaml", "existing-network.yaml", "broken.yaml", "cluster.yaml", "facts.json")
    };
    ($folder:literal: $($name:literal),+) => {
        &[$($crate::provider::Example {
            name: $name,
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/", $folder, "/", $name)),
        }),+]
    };
}
pub(crate) use examples;
