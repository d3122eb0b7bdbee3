//! Microsoft Azure.

mod change;
#[cfg(feature = "azure")]
mod client;
pub mod cluster_api;
#[cfg(feature = "azure")]
mod collect;
mod config;
mod defaults;
mod facts;
mod plan;
mod provider_spec;
mod rules;
#[cfg(feature = "azure")]
mod sign_in;

#[cfg(feature = "azure")]
pub use collect::Collector;
pub use config::{PlatformConfig, PoolConfig};
pub use provider_spec::{Domain, Spec};
pub use rules::admission::check_domains;
pub use rules::all as all_rules;
pub use rules::install::refuse_unsupported;

use super::{Cloud, Platform};
#[cfg(not(feature = "azure"))]
pub use crate::facts::Omitted as Collector;
use crate::facts::{Accounts, Facts, Lookup, Scope};
use crate::finding::{Report, Rule};
use crate::install_config::InstallConfig;
use crate::machine_api::FailureDomains;
use crate::machine_api::compare::{ClusterDefault, Comparison};
use crate::plan::quota::{Allowance, Charge};
use crate::plan::{Install, Plan, Request, Shape};
use crate::source::{List, Text};

pub struct Azure;

impl Cloud for Azure {
    const PLATFORM: Platform = Platform::Azure;
    const SPEC_KIND: &'static str = "AzureMachineProviderSpec";
    const COMPARISON: Comparison = provider_spec::COMPARISON;

    type Spec = Spec;
    type Domain = Domain;
    type Facts = facts::Facts;

    fn accounts(facts: &Facts) -> &Accounts<Self> {
        &facts.azure
    }

    fn want_catalogues(facts: &Self::Facts) {
        facts.want_catalogues();
    }

    fn config_scope(config: &InstallConfig, _: &str) -> Scope {
        let platform = &config.platform.azure;
        defaults::scope(platform.cloud_name.set().map(|name| name.value), &platform.region)
    }

    fn spec_scope(spec: &Spec, _: &str) -> Scope {
        defaults::scope(None, &spec.location)
    }

    fn plan(install: &Install, facts: &Self::Facts, report: &mut Report) -> Plan<Self> {
        plan::plan(install, facts, report)
    }

    fn admit(spec: &mut Spec, cluster: &str, in_control_plane_set: bool, report: &mut Report) {
        rules::admission::admit(spec, cluster, in_control_plane_set, report);
    }

    fn cluster_defaults(spec: &Spec) -> Vec<ClusterDefault> {
        rules::admission::cluster_defaults(spec)
    }

    fn judge(machine: &Request<Spec>, facts: &Self::Facts, report: &mut Report) {
        rules::security::check(machine, report);
        if rules::resources::check(machine, facts, report) {
            let size = rules::size::check(machine, facts, report);
            rules::image::check(machine, size, facts, report);
        }
    }

    fn shape(spec: &Spec) -> Shape {
        spec.shape()
    }

    fn user_data(spec: &Spec) -> &Text {
        &spec.user_data_secret.name
    }

    fn set_size(spec: &mut Spec, size: Text) {
        spec.vm_size = size;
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
        &listed.azure
    }

    fn inject(template: &Spec, domain: &Domain) -> Spec {
        domain.inject(template)
    }

    fn domain_key(spec: &Spec) -> String {
        spec.domain_key()
    }
}
