//! OpenStack.

mod change;
#[cfg(feature = "openstack")]
mod client;
mod clouds_yaml;
pub mod cluster_api;
#[cfg(feature = "openstack")]
mod collect;
mod config;
mod facts;
mod plan;
mod provider_spec;
mod rules;
#[cfg(feature = "openstack")]
mod sign_in;

pub use clouds_yaml::configured_region;
#[cfg(feature = "openstack")]
pub use collect::Collector;
pub use config::{PlatformConfig, PoolConfig};
pub use provider_spec::{Domain, Spec};
pub use rules::admission::check_domains;
pub use rules::all as all_rules;

use super::{Cloud, Platform};
#[cfg(not(feature = "openstack"))]
pub use crate::facts::Omitted as Collector;
use crate::facts::{Accounts, Facts, Lookup, Scope};
use crate::finding::{Report, Rule};
use crate::install_config::InstallConfig;
use crate::machine_api::FailureDomains;
use crate::machine_api::compare::{ClusterDefault, Comparison};
use crate::plan::quota::{Allowance, Charge};
use crate::plan::{Install, Plan, Request, Shape};
use crate::source::{List, Text};

pub struct OpenStack;

impl Cloud for OpenStack {
    const PLATFORM: Platform = Platform::OpenStack;
    const SPEC_KIND: &'static str = "OpenstackProviderSpec";
    const COMPARISON: Comparison = provider_spec::COMPARISON;

    type Spec = Spec;
    type Domain = Domain;
    type Facts = facts::Facts;

    fn accounts(facts: &Facts) -> &Accounts<Self> {
        &facts.openstack
    }

    fn want_catalogues(facts: &Self::Facts) {
        facts.want_catalogues();
    }

    fn config_scope(config: &InstallConfig, os_cloud: &str) -> Scope {
        let name = config.platform.openstack.cloud.given().map_or(os_cloud, |name| name.as_str());
        Scope { name: name.to_owned(), ..Scope::default() }
    }

    /// A manifest's `cloudName` is the cluster's own alias, which means nothing outside it.
    fn spec_scope(_: &Spec, os_cloud: &str) -> Scope {
        Scope { name: os_cloud.to_owned(), ..Scope::default() }
    }

    fn plan(install: &Install, facts: &Self::Facts, report: &mut Report) -> Plan<Self> {
        plan::plan(install, facts, report)
    }

    fn admit(spec: &mut Spec, _: &str, in_control_plane_set: bool, report: &mut Report) {
        rules::admission::admit(spec, in_control_plane_set, report);
    }

    fn cluster_defaults(_: &Spec) -> Vec<ClusterDefault> {
        Vec::new()
    }

    fn judge(machine: &Request<Spec>, facts: &Self::Facts, report: &mut Report) {
        rules::compute::check(machine, facts, report);
        rules::storage::check(machine, facts, report);
        rules::network::check(machine, facts, report);
    }

    fn shape(spec: &Spec) -> Shape {
        spec.shape()
    }

    fn user_data(spec: &Spec) -> &Text {
        &spec.user_data_secret.name
    }

    fn set_size(spec: &mut Spec, size: Text) {
        spec.flavor = size;
    }

    fn quota_rule() -> &'static Rule {
        &rules::quota::EXCEEDED
    }

    fn charges(spec: &Spec, facts: &Self::Facts) -> Vec<Charge> {
        rules::quota::charges(spec, facts)
    }

    fn allowance<'f>(quota: &str, facts: &'f Self::Facts) -> Lookup<'f, Allowance> {
        rules::quota::allowance(quota, facts)
    }

    fn domains(listed: &FailureDomains) -> &List<Domain> {
        &listed.openstack
    }

    fn inject(template: &Spec, domain: &Domain) -> Spec {
        domain.inject(template)
    }

    fn domain_key(spec: &Spec) -> String {
        spec.domain_key()
    }
}
