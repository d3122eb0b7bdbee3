//! Google Cloud.

mod bootstrap;
mod change;
#[cfg(feature = "gcp")]
mod client;
#[cfg(feature = "gcp")]
mod collect;
mod completions;
mod config;
#[cfg(feature = "gcp")]
mod credentials;
mod defaults;
mod facts;
mod failure;
mod hive;
mod installer_files;
mod inventory;
mod names;
mod offerings;
mod plan;
mod provider_spec;
#[cfg(feature = "gcp")]
mod replies;
mod rules;
mod series;
#[cfg(feature = "gcp")]
mod sign_in;
mod tailor;
mod ties;

pub use config::{PlatformConfig, PoolConfig};
pub use provider_spec::{FailureDomain, Spec};

use crate::finding::Rule;
use crate::openshift::Platform;
use crate::openshift::install_config::InstallLimits;
use crate::provider::{Cloud, Example, examples};

pub struct Gcp;

impl Cloud for Gcp {
    const PLATFORM: Platform = Platform::Gcp;
    const RULES: &'static [&'static [&'static Rule]] = rules::ALL;
    const INSTALL: InstallLimits = defaults::INSTALL;
    const EXAMPLES: &'static [Example] = examples!("gcp");

    type Config = PlatformConfig;
    type Pool = PoolConfig;
    type HivePlatform = hive::Platform;
    type HivePool = hive::Pool;
    type Planner<'a> = plan::PoolPlanner<'a>;
    type Spec = Spec;
    type FailureDomain = FailureDomain;
    type Facts = facts::Facts;
    #[cfg(feature = "gcp")]
    type Collector = collect::Collector;
    #[cfg(not(feature = "gcp"))]
    type Collector = crate::facts::Omitted;
}
