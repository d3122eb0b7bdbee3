//! The providerSpec of any manifest.

use std::sync::Arc;

use super::MAX_POOL_ZONES;
use crate::check::Context;
use crate::clouds::{Facts, Listed, platform_of};
use crate::decode::{Strictness, decode};
use crate::facts::{Account, Scope};
use crate::finding::{Reason, Report};
use crate::openshift::machine_api::rules::machine::{REFUSED, STALLS, check_user_data};
use crate::openshift::{Dimensions, Kind, Platform, Role};
use crate::provider::{Admission, MachineRequest, MachineRules, Offerings, ProviderSpec};
use crate::yaml::{Field, Node, NodeKind, Opaque, Text};

/// `None` if it is missing or malformed, or is of a platform that shiftvet cannot ask. The report then says so.
pub(super) fn find_provider_spec<'d>(
    payload: &Field<Opaque>,
    is_partial: bool,
    report: &mut Report<'d>,
) -> Option<(Platform, Node<'d>)> {
    if payload.is_absent() {
        report.missing(&STALLS, payload.origin, "for a machine to be created");
    }
    let node = report.node(payload.if_present()?)?;
    if node.kind() != NodeKind::Mapping {
        report.add(&REFUSED, node, "must be a mapping").unresolved();
        return None;
    }
    let platform = platform_of(node);
    let may_be_any = node.get("kind").map_or(is_partial, Node::is_unknown);
    if platform.is_none() && !may_be_any {
        let what = format!("the references in providerSpecs of kind {:?}", node.get_text("kind"));
        report.unverified(what, Reason::OtherPlatform { supported: Platform::supported() }, node);
    }
    Some((platform?, node))
}

pub(super) fn check_written_kind<C: Listed>(spec: Node, object: Kind, report: &mut Report) {
    let right = C::Spec::KIND;
    if let Some(kind) =
        spec.get("kind").filter(|kind| kind.scalar().is_some() && !kind.is_unknown() && kind.text() != right)
    {
        let text = format!("{:?} is not a providerSpec kind; did you mean {right}?", kind.text());
        // Only the control-plane operator goes by the kind.
        report.add(&REFUSED, kind, text).fix(right).warning_if(object != Kind::Cpms);
    }
}

/// Asks the cloud for one machine of each of `specs`, which have the webhook's defaults and make one pool.
/// Returns the dimensions of their type, if the cloud has told them.
pub(super) fn check_machines<C: Listed>(
    role: Role,
    specs: &[C::Spec],
    context: &Context,
    facts: &Facts,
    report: &mut Report,
) -> Option<Dimensions> {
    let mut dimensions = None;
    let pool_zones: Vec<Text> = specs.iter().take(MAX_POOL_ZONES).map(|spec| spec.shape().zone).collect();
    for spec in specs {
        let scope = Some(spec.scope(&context.account_name)).filter(|_| !spec.has_unknown_scope());
        let account = account_for::<C>(scope, facts);
        let request = MachineRequest {
            role,
            spec,
            release: context.release,
            is_installers: false,
            architecture: None,
            creates: &context.creates,
            pool_zones: &pool_zones,
        };
        C::Spec::check_machine(&request, &account.facts, report);
        dimensions = dimensions.or_else(|| account.facts.dimensions_of(spec.shape().size.if_non_empty()?));
    }
    if specs.iter().any(ProviderSpec::has_unknown_scope) {
        forget_questions(report);
    }
    dimensions
}

/// Without a known region or project, it is an account that knows nothing and that no cloud is asked for.
pub fn account_for<C: Listed>(scope: Option<Scope>, facts: &Facts) -> Arc<Account<C::Facts>> {
    scope.map(|scope| C::accounts(facts).get(scope)).unwrap_or_default()
}

/// Every reference depends on the region, which has been listed as unknown.
pub(super) fn forget_questions(report: &mut Report) {
    report.forget_unverified(|why| *why == Reason::NotRecorded);
}

/// Checks the report's subject as the providerSpec of a Machine that no manifest describes.
pub fn check_provider_spec<C: Listed>(role: Role, context: &Context, facts: &Facts, report: &mut Report) {
    let mut spec: C::Spec = decode(report.subject, Strictness::ProviderSpec, report).value;
    spec.check_admission("", Kind::Machine, report);
    spec.apply_webhook_defaults("");
    check_user_data(role, spec.user_data(), report);
    check_machines::<C>(role, &[spec], context, facts, report);
}
