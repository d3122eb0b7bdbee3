//! Amazon Web Services.

mod change;
#[cfg(feature = "aws")]
mod client;
pub mod cluster_api;
#[cfg(feature = "aws")]
mod collect;
mod config;
mod defaults;
mod facts;
mod placement;
mod plan;
mod provider_spec;
mod rules;
#[cfg(feature = "aws")]
mod sign_in;

#[cfg(feature = "aws")]
pub use collect::Collector;
pub use config::{PlatformConfig, PoolConfig};
pub use provider_spec::{Domain, Spec};
pub use rules::admission::check_domains;
pub use rules::all as all_rules;

use super::{Cloud, Platform};
#[cfg(not(feature = "aws"))]
pub use crate::facts::Omitted as Collector;
use crate::facts::{Accounts, Facts, Lookup, Scope};
use crate::finding::{Report, Rule};
use crate::install_config::InstallConfig;
use crate::machine_api::FailureDomains;
use crate::machine_api::compare::{ClusterDefault, Comparison};
use crate::plan::quota::{Allowance, Charge};
use crate::plan::{Install, Plan, Request, Shape};
use crate::source::{List, Text};

pub struct Aws;

impl Cloud for Aws {
    const PLATFORM: Platform = Platform::Aws;
    const SPEC_KIND: &'static str = "AWSMachineProviderConfig";
    const COMPARISON: Comparison = provider_spec::COMPARISON;

    type Spec = Spec;
    type Domain = Domain;
    type Facts = facts::Facts;

    fn accounts(facts: &Facts) -> &Accounts<Self> {
        &facts.aws
    }

    fn want_catalogues(facts: &Self::Facts) {
        facts.want_catalogues();
    }

    fn config_scope(config: &InstallConfig, _: &str) -> Scope {
        let platform = &config.platform.aws;
        Scope { region: platform.region.value.clone(), endpoints: platform.endpoints(), ..Scope::default() }
    }

    fn spec_scope(spec: &Spec, _: &str) -> Scope {
        Scope { region: spec.region().to_owned(), ..Scope::default() }
    }

    fn plan(install: &Install, facts: &Self::Facts, report: &mut Report) -> Plan<Self> {
        plan::plan(install, facts, report)
    }

    fn admit(spec: &mut Spec, _: &str, _: bool, report: &mut Report) {
        rules::admission::admit(spec, report);
    }

    fn cluster_defaults(spec: &Spec) -> Vec<ClusterDefault> {
        rules::admission::cluster_defaults(spec)
    }

    fn judge(machine: &Request<Spec>, facts: &Self::Facts, report: &mut Report) {
        rules::volume::check(machine, report);
        if rules::compute::check_region(&machine.spec.placement.region, facts, report) {
            let zone_exists = rules::compute::check(machine, facts, report);
            rules::network::check(machine, zone_exists, facts, report);
            rules::resources::check(machine, facts, report);
        }
    }

    fn shape(spec: &Spec) -> Shape {
        spec.shape()
    }

    fn user_data(spec: &Spec) -> &Text {
        &spec.user_data_secret.name
    }

    fn set_size(spec: &mut Spec, size: Text) {
        spec.instance_type = size;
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
        &listed.aws
    }

    fn inject(template: &Spec, domain: &Domain) -> Spec {
        domain.inject(template)
    }

    fn domain_key(spec: &Spec) -> String {
        spec.domain_key()
    }
}
