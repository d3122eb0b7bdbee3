//! Amazon Web Services.

mod change;
#[cfg(feature = "aws")]
mod client;
#[cfg(feature = "aws")]
mod collect;
mod completions;
mod config;
mod defaults;
mod facts;
mod failure;
mod hive;
mod installer_files;
mod inventory;
mod offerings;
mod placement;
mod plan;
mod provider_spec;
#[cfg(feature = "aws")]
mod replies;
mod rules;
#[cfg(feature = "aws")]
mod sign_in;
mod tailor;
mod ties;

pub use config::{PlatformConfig, PoolConfig};
pub use provider_spec::{FailureDomain, Spec};

use crate::finding::Rule;
use crate::openshift::Platform;
use crate::openshift::install_config::InstallLimits;
use crate::provider::{Cloud, Example, examples};

pub struct Aws;

impl Cloud for Aws {
    const PLATFORM: Platform = Platform::Aws;
    const RULES: &'static [&'static [&'static Rule]] = rules::ALL;
    const INSTALL: InstallLimits = defaults::INSTALL;
    const EXAMPLES: &'static [Example] = examples!("aws");

    type Config = PlatformConfig;
    type Pool = PoolConfig;
    type HivePlatform = hive::Platform;
    type HivePool = hive::Pool;
    type Planner<'a> = plan::PoolPlanner<'a>;
    type Spec = Spec;
    type FailureDomain = FailureDomain;
    type Facts = facts::Facts;
    #[cfg(feature = "aws")]
    type Collector = collect::Collector;
    #[cfg(not(feature = "aws"))]
    type Collector = crate::facts::Omitted;
}
