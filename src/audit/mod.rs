//! What an audit adds to a check: the state of each Machine, and the quota that a repair would need.

#[cfg(feature = "cluster")]
pub mod events;

use std::sync::Arc;

use jiff::Timestamp;

use crate::check::{Adjustment, Context, Counting, Observed, Outcome, Policy, Results, check_files, quota};
use crate::clouds::{FactSource, Facts, Listed, on_cloud, platform_at};
use crate::error::Result;
use crate::finding::{Class, Finding, Reason, Report, Severity, Unverified};
use crate::input::contents_of;
use crate::openshift::Kind;
use crate::openshift::machine_api::TEMPLATE_KEY;
use crate::openshift::machine_api::paths::CPMS_PROVIDER_SPEC;
use crate::provider::quota::Ledger;
use crate::provider::rollout::{Cpms, place_in};
use crate::provider::{MachineRules, ProviderSpec};
use crate::yaml::SourceFile;

/// What a cluster holds, or held when it was exported.
pub struct Holdings {
    pub definitions: Vec<SourceFile>,
    /// Events and certificate requests.
    pub evidence: Vec<SourceFile>,
    pub now: Timestamp,
    /// What could not be read.
    pub gaps: Vec<Unverified>,
}

pub fn run(holdings: &Holdings, policy: Policy, context: Context, fact_source: &mut FactSource) -> Result<Outcome> {
    let files = &holdings.definitions;
    let observed = Observed::of(files.iter().chain(&holdings.evidence), holdings.now);
    let why = Reason::Limitation("the sets have Machines, and none is in the input");
    let lack_of_machines =
        observed.lacks_machines().then(|| Unverified::not_checked("whether a Machine is stuck", why, None));
    let context = match observed.cluster() {
        Some(cluster) => context.in_cluster(cluster.clone()),
        None => context,
    };
    let observed = Arc::new(observed);
    let counting = if context.offline { Counting::Off } else { Counting::Machines };
    let context = &Context { counting, takes_other_platforms: true, observed: Some(observed.clone()), ..context };
    let mut results = fact_source.settle(|facts| {
        observed.forget_shortages();
        let mut results = check_files(files, context, facts);
        quota::hold_autoscalers_against_what_is_free(&mut results, facts);
        Ok(results.merge(check_headroom(files, context, facts)))
    })?;
    results.add_unverified(holdings.gaps.iter().cloned().chain(lack_of_machines));
    policy.with_override(lack_of_headroom).apply(results, context, fact_source)
}

/// A ControlPlaneMachineSet creates before it deletes, so a repair needs quota for one more machine.
fn check_headroom(files: &[SourceFile], context: &Context, facts: &Facts) -> Results {
    let mut results = Results::default();
    let texts = files.iter().flat_map(SourceFile::documents).filter(|document| document.text.contains(TEMPLATE_KEY));
    for document in texts.filter_map(|text| text.parse().ok()) {
        for set in contents_of(&document).definitions.iter().filter(|one| one.kind == Kind::Cpms) {
            let Some(platform) = platform_at(set.node, CPMS_PROVIDER_SPEC) else { continue };
            let mut report = Report::new(set.node);
            on_cloud!(platform, C => check_one_more::<C>(context, facts, &mut report));
            results.absorb(report, context);
        }
    }
    results
}

fn check_one_more<C: Listed>(context: &Context, facts: &Facts, report: &mut Report) {
    for spec in Cpms::<C>::read(report.subject).specs_by_domain() {
        let account = C::accounts(facts).get(spec.scope(&context.account_name));
        let mut ledger = Ledger::default();
        ledger.claim(&spec.all_uses(&account.facts), 1, place_in(report.subject, CPMS_PROVIDER_SPEC));
        ledger.balance("to replace a control-plane machine", &account.facts, report);
    }
}

/// Nothing is broken yet, so too little quota for a repair is a warning.
fn lack_of_headroom(finding: &Finding) -> Option<Adjustment> {
    if finding.class == Class::Quota { Some(Adjustment { severity: Severity::Warning, help: None }) } else { None }
}
