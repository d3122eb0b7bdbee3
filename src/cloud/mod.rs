//! What a cloud has to provide. Each cloud's folder has the same files.

pub mod aws;
pub mod azure;
pub mod openstack;

pub use aws::Aws;
pub use azure::Azure;
pub use openstack::OpenStack;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::facts::{Accounts, Facts, Lookup, Scope};
use crate::finding::{Report, Rule};
use crate::install_config::InstallConfig;
use crate::machine_api::FailureDomains;
use crate::machine_api::compare::{ClusterDefault, Comparison};
use crate::plan::quota::{Allowance, Charge};
use crate::plan::{Install, Plan, Request, Shape};
use crate::source::{List, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
pub enum Platform {
    Aws,
    Azure,
    OpenStack,
}

/// Evaluates `$body` with `$cloud` naming the type of `$platform`'s cloud.
macro_rules! on_cloud {
    ($platform:expr, $cloud:ident => $body:expr) => {
        match $platform {
            $crate::cloud::Platform::Aws => {
                type $cloud = $crate::cloud::Aws;
                $body
            }
            $crate::cloud::Platform::Azure => {
                type $cloud = $crate::cloud::Azure;
                $body
            }
            $crate::cloud::Platform::OpenStack => {
                type $cloud = $crate::cloud::OpenStack;
                $body
            }
        }
    };
}
pub(crate) use on_cloud;

impl Platform {
    pub const ALL: [Self; 3] = [Self::Aws, Self::Azure, Self::OpenStack];

    /// As `failureDomains.platform` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Aws => "AWS",
            Self::Azure => "Azure",
            Self::OpenStack => "OpenStack",
        }
    }

    /// As a key of install-config or of `failureDomains`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Aws => "aws",
            Self::Azure => "azure",
            Self::OpenStack => "openstack",
        }
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|platform| platform.key().eq_ignore_ascii_case(key))
    }

    pub fn spec_kind(self) -> &'static str {
        on_cloud!(self, C => C::SPEC_KIND)
    }
}

/// A cloud. Every machine, whether it comes from a pool, a manifest or a failure domain, becomes a `Spec`, and each
/// rule about machines is written once, over that.
pub trait Cloud: Sized + 'static {
    const PLATFORM: Platform;
    /// The `kind` of its providerSpec.
    const SPEC_KIND: &'static str;
    const COMPARISON: Comparison;

    /// Its providerSpec.
    type Spec: Clone + Default + Serialize + DeserializeOwned + JsonSchema;
    /// One of its control-plane failure domains.
    type Domain: Clone + Default + Serialize;
    type Facts: Clone + Default + Serialize + DeserializeOwned + Send + Sync;

    fn accounts(facts: &Facts) -> &Accounts<Self>;
    /// Marks the lists from which a later change of size or zone can be judged as wanted.
    fn want_catalogues(facts: &Self::Facts);

    /// `os_cloud` is the clouds.yaml entry that the user named outside the input.
    fn config_scope(config: &InstallConfig, os_cloud: &str) -> Scope;
    fn spec_scope(spec: &Self::Spec, os_cloud: &str) -> Scope;

    /// Judges the cloud's part of an install-config, and turns the pools into machines.
    fn plan(install: &Install, facts: &Self::Facts, report: &mut Report) -> Plan<Self>;

    /// Does to a manifest's providerSpec what OpenShift's webhooks do: fills in defaults, and refuses what they would.
    fn admit(spec: &mut Self::Spec, cluster: &str, in_control_plane_set: bool, report: &mut Report);
    /// The fields of an admitted providerSpec whose defaults depend on the cluster.
    fn cluster_defaults(spec: &Self::Spec) -> Vec<ClusterDefault>;
    /// Judges whether the cloud can create this machine.
    fn judge(machine: &Request<Self::Spec>, facts: &Self::Facts, report: &mut Report);
    fn shape(spec: &Self::Spec) -> Shape;
    fn user_data(spec: &Self::Spec) -> &Text;
    fn set_size(spec: &mut Self::Spec, size: Text);

    fn quota_rule() -> &'static Rule;
    /// What one such machine takes from each quota, as far as is known.
    fn charges(spec: &Self::Spec, facts: &Self::Facts) -> Vec<Charge>;
    fn allowance<'f>(quota: &str, facts: &'f Self::Facts) -> Lookup<'f, Allowance>;

    fn domains(listed: &FailureDomains) -> &List<Self::Domain>;
    /// The template, with the values that `domain` sets.
    fn inject(template: &Self::Spec, domain: &Self::Domain) -> Self::Spec;
    /// The text by which the control-plane operator sorts and compares the failure domain that `spec` lies in.
    fn domain_key(spec: &Self::Spec) -> String;
}
