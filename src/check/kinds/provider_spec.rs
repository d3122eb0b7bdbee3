//! The providerSpec of any manifest.

use super::MAX_POOL_ZONES;
use crate::check::Context;
use crate::clouds::{Facts, Listed, platform_of};
use crate::decode::{Strictness, decode};
use crate::finding::{Reason, Report};
use crate::openshift::machine_api::rules::machine::{REFUSED, STALLS, check_user_data};
use crate::openshift::{Kind, Platform, Role};
use crate::provider::{Admission, MachineRequest, MachineRules, ProviderSpec};
use crate::yaml::{Field, Node, NodeKind, Opaque, Text};

/// `None` if it is missing or malformed, or is of a platform that shiftvet cannot ask. The report then says so.
pub(super) fn find_provider_spec<'d>(payload: &Field<Opaque>, report: &mut Report<'d>) -> Option<(Platform, Node<'d>)> {
    if payload.is_absent() {
        report.missing(&STALLS, payload.origin, "for a machine to be created");
    }
    let node = report.node(payload.if_present()?)?;
    if node.kind() != NodeKind::Mapping {
        report.add(&REFUSED, node, "must be a mapping").unresolved();
        return None;
    }
    let platform = platform_of(node);
    if platform.is_none() {
        let what = format!("the references in providerSpecs of kind {:?}", node.get_text("kind"));
        report.unverified(what, Reason::OtherPlatform { supported: Platform::supported() }, node);
    }
    Some((platform?, node))
}

pub(super) fn check_written_kind<C: Listed>(spec: Node, object: Kind, report: &mut Report) {
    let right = C::Spec::KIND;
    if let Some(kind) = spec.get("kind").filter(|kind| kind.scalar().is_some() && kind.text() != right) {
        let text = format!("{:?} is not a providerSpec kind; did you mean {right}?", kind.text());
        // Only the control-plane operator goes by the kind.
        report.add(&REFUSED, kind, text).fix(right).warning_if(object != Kind::Cpms);
    }
}

/// Asks the cloud for one machine of each of `specs`, which have the webhook's defaults and make one pool.
pub(super) fn check_machines<C: Listed>(
    role: Role,
    specs: &[C::Spec],
    context: &Context,
    facts: &Facts,
    report: &mut Report,
) {
    let pool_zones: Vec<Text> = specs.iter().take(MAX_POOL_ZONES).map(|spec| spec.shape().zone).collect();
    for spec in specs {
        check_user_data(role, spec.user_data(), report);
        let account = C::accounts(facts).get(spec.scope(&context.account_name));
        let request = MachineRequest {
            role,
            spec,
            release: context.release,
            architecture: None,
            creates: &context.creates,
            pool_zones: &pool_zones,
        };
        C::Spec::check_machine(&request, &account.facts, report);
    }
}

/// Checks the report's subject as the providerSpec of a Machine that no manifest describes.
pub fn check_provider_spec<C: Listed>(role: Role, context: &Context, facts: &Facts, report: &mut Report) {
    let mut spec: C::Spec = decode(report.subject, Strictness::ProviderSpec, report).value;
    spec.check_admission("", Kind::Machine, report);
    spec.apply_webhook_defaults("");
    check_machines::<C>(role, &[spec], context, facts, report);
}
