//! A ControlPlaneMachineSet by itself: its template, in each of its failure domains.

use std::collections::HashMap;

use super::provider_spec::{check_machines, check_written_kind};
use super::{Checker, MAX_SPREAD, machine};
use crate::check::Sight;
use crate::check::declaration::{MachineGroup, Makes};
use crate::check::summary::{Detail, ObjectSummary};
use crate::clouds::{Listed, on_cloud};
use crate::finding::Report;
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::openshift::machine_api::ControlPlaneSpec;
use crate::openshift::machine_api::rules::control_plane::{self, DOMAINS};
use crate::openshift::machine_api::rules::machine::{REFUSED, check_selector, check_user_data};
use crate::openshift::{Kind, Platform, Role};
use crate::provider::compare::Comparable;
use crate::provider::rollout::{ComparedSpec, ControlPlane, Cpms, decode_domains};
use crate::provider::{ProviderSpec, share};
use crate::yaml::Node;

pub(super) fn check(checker: &Checker, report: &mut Report) -> ObjectSummary {
    let (object, mut summary) = checker.decode_object::<ControlPlaneSpec>(report);
    let spec = object.spec;
    let count = (!spec.replicas.is_unknown()).then(|| spec.machine_count() as i64);
    summary.declaration = checker.declare(Makes::ControlPlane { is_active: spec.is_active() }, count);
    let has_template = control_plane::check(&spec, report);
    let provider_spec = if has_template { check_template(checker, &spec, &mut summary, report) } else { None };

    // The API server holds every list against its schema, whatever the providerSpec is for.
    for other in Platform::all().filter(|platform| Some(*platform) != summary.platform) {
        on_cloud!(other, C => {
            decode_domains::<C>(&spec.template.machines, &checker.decoder, report);
        });
    }
    if let Some((platform, node)) = provider_spec {
        let control_plane = on_cloud!(platform, C => check_on::<C>(checker, spec.value, node, &mut summary, report));
        summary.detail = control_plane.map(|control_plane| Box::new(Detail::ControlPlane(control_plane)));
    }
    summary
}

fn check_template<'d>(
    checker: &Checker,
    spec: &ControlPlaneSpec,
    summary: &mut ObjectSummary,
    report: &mut Report<'d>,
) -> Option<(Platform, Node<'d>)> {
    let machines = &spec.template.machines;
    let labels = &machines.metadata.labels;
    if spec.selector.is_present() && labels.is_present() && !report.is_unresolved_at(labels) {
        check_selector(&spec.selector, labels, report);
    }
    summary.machines = spec.machine_count() as i64;
    machine::check_template(checker, labels, &machines.spec, summary, report)
}

/// Returns what the operator would work from, unless the set selects nothing in particular, or no Machine can be in sight.
fn check_on<C: Listed>(
    checker: &Checker,
    spec: ControlPlaneSpec,
    node: Node,
    summary: &mut ObjectSummary,
    report: &mut Report,
) -> Option<ControlPlane> {
    let cpms = Cpms::<C>::decode(spec, &checker.decoder, report);
    check_written_kind::<C>(node, Kind::Cpms, report);
    if cpms.domains.len() * node.subtree().len() > MAX_SPREAD {
        let text = format!("is over the limit: its length times the providerSpec's may come to {MAX_SPREAD}");
        report.add(&NOT_ALLOWED, &cpms.domains, text);
        return None;
    }
    let specs = cpms.specs_by_domain();
    check_domains_fit(&cpms, report);
    // Two unknown values may or may not be the same.
    if checker.decoder.unknowns.is_empty() {
        check_domains_differ(&cpms, &specs, report);
    }
    specs.iter().for_each(|spec| check_user_data(Role::Master, spec.user_data(), report));
    summary.traits = specs.first().map(ProviderSpec::traits).unwrap_or_default();
    summary.dimensions = check_machines::<C>(Role::Master, &specs, checker.context, checker.facts, report);
    if let Some(first) = specs.first() {
        machine::tie_to_cluster::<C>(
            checker,
            &cpms.spec.template.machines.metadata.labels,
            first,
            node,
            summary,
            report,
        );
    }
    if let Some(declaration) = &mut summary.declaration {
        let group = |(index, spec)| {
            let count = share(declaration.count.unwrap_or_default(), index, specs.len());
            MachineGroup::of_manifest::<C>(spec, count, checker.context, checker.facts)
        };
        declaration.groups = specs.iter().enumerate().map(group).collect();
    }
    if cpms.spec.selector.is_empty() || checker.context.sight == Sight::OneObject {
        return None;
    }
    let compared = |spec: &C::Spec| {
        let mut comparable = Comparable::desired(spec, checker.context.release);
        comparable.pass_over(&cpms.unread);
        ComparedSpec::new(spec, comparable)
    };
    Some(cpms.control_plane(specs.iter().map(compared).collect(), report.locate(node)))
}

fn check_domains_fit<C: Listed>(cpms: &Cpms<C>, report: &mut Report) {
    let platform = &cpms.spec.template.machines.failure_domains.platform;
    if Platform::all().any(|other| other != C::PLATFORM && other.name() == platform.as_str()) {
        let text = format!("is {platform}, but the providerSpec is for {}", C::PLATFORM.name());
        report.add(&REFUSED, platform, text).unresolved();
    }
}

fn check_domains_differ<C: Listed>(cpms: &Cpms<C>, specs_by_domain: &[C::Spec], report: &mut Report) {
    let mut first_by_key = HashMap::new();
    for (domain, spec) in cpms.domains.iter().zip(specs_by_domain) {
        let first = *first_by_key.entry(spec.domain_key()).or_insert(domain.origin);
        if first != domain.origin {
            report
                .add(&DOMAINS, domain, "is a duplicate of an earlier failure domain, and adds nothing")
                .related(first, "first here");
        }
    }
}
