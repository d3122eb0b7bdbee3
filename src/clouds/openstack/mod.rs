//! OpenStack.

#[cfg(feature = "openstack")]
mod catalog;
mod change;
#[cfg(feature = "openstack")]
mod client;
mod clouds_yaml;
#[cfg(feature = "openstack")]
mod collect;
mod config;
#[cfg(feature = "openstack")]
mod credentials;
mod defaults;
mod facts;
mod failure;
mod hive;
mod installer_files;
mod inventory;
mod offerings;
mod plan;
mod provider_spec;
#[cfg(feature = "openstack")]
mod replies;
mod rules;
#[cfg(feature = "openstack")]
mod sign_in;
mod tailor;
mod ties;
#[cfg(feature = "openstack")]
mod tls;

pub use config::{PlatformConfig, PoolConfig};
pub use provider_spec::{FailureDomain, Spec};

use crate::finding::Rule;
use crate::openshift::Platform;
use crate::openshift::install_config::InstallLimits;
use crate::provider::{Cloud, Example, examples};

pub struct OpenStack;

impl Cloud for OpenStack {
    const PLATFORM: Platform = Platform::OpenStack;
    const RULES: &'static [&'static [&'static Rule]] = rules::ALL;
    const INSTALL: InstallLimits = defaults::INSTALL;
    const EXAMPLES: &'static [Example] = examples!("openstack");

    type Config = PlatformConfig;
    type Pool = PoolConfig;
    type HivePlatform = hive::Platform;
    type HivePool = hive::Pool;
    type Planner<'a> = plan::PoolPlanner<'a>;
    type Spec = Spec;
    type FailureDomain = FailureDomain;
    type Facts = facts::Facts;
    #[cfg(feature = "openstack")]
    type Collector = collect::Collector;
    #[cfg(not(feature = "openstack"))]
    type Collector = crate::facts::Omitted;
}
