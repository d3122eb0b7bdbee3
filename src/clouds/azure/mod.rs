//! Microsoft Azure.

mod change;
#[cfg(feature = "azure")]
mod client;
#[cfg(feature = "azure")]
mod collect;
mod completions;
#[cfg(feature = "azure")]
mod compute;
mod config;
mod defaults;
mod facts;
mod failure;
mod hive;
mod installer_files;
mod inventory;
mod offerings;
mod plan;
mod provider_spec;
#[cfg(feature = "azure")]
mod replies;
mod rules;
#[cfg(feature = "azure")]
mod sign_in;
mod tailor;
mod ties;

pub use config::{PlatformConfig, PoolConfig};
pub use provider_spec::{FailureDomain, Spec};

use crate::finding::Rule;
use crate::openshift::Platform;
use crate::openshift::install_config::InstallLimits;
use crate::provider::{Cloud, Example, examples};

pub struct Azure;

impl Cloud for Azure {
    const PLATFORM: Platform = Platform::Azure;
    const RULES: &'static [&'static [&'static Rule]] = rules::ALL;
    const INSTALL: InstallLimits = defaults::INSTALL;
    const EXAMPLES: &'static [Example] = examples!("azure");

    type Config = PlatformConfig;
    type Pool = PoolConfig;
    type HivePlatform = hive::Platform;
    type HivePool = hive::Pool;
    type Planner<'a> = plan::PoolPlanner<'a>;
    type Spec = Spec;
    type FailureDomain = FailureDomain;
    type Facts = facts::Facts;
    #[cfg(feature = "azure")]
    type Collector = collect::Collector;
    #[cfg(not(feature = "azure"))]
    type Collector = crate::facts::Omitted;
}
