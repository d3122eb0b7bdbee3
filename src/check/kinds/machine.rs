//! A Machine, and the template of one in a set.

use serde::Serialize;

use super::Checker;
use super::provider_spec::{account_for, check_machines, check_written_kind, find_provider_spec};
use crate::check::declaration::{MachineGroup, Makes, Owner};
use crate::check::membership::Membership;
use crate::check::summary::{Detail, ObjectSummary};
use crate::check::{Observed, Sight};
use crate::clouds::{Listed, on_cloud};
use crate::finding::{Reason, Report};
use crate::openshift::machine_api::rules::{copies, machine, windows};
use crate::openshift::machine_api::{CLUSTER_LABEL, Labels, MachineSpec, ObjectMeta, SET_LABEL};
use crate::openshift::{Kind, Platform, Role};
use crate::provider::compare::Comparable;
use crate::provider::rollout::{ComparedSpec, ControlPlaneMachine};
use crate::provider::ties::{Aspect, Tie, Ties};
use crate::provider::{Admission, DecodedSpec, Offerings, ProviderSpec};
use crate::yaml::{Node, Origin, StringMap, Text, without_nulls};

pub(super) fn check(checker: &Checker, report: &mut Report) -> ObjectSummary {
    let (object, mut summary) = checker.decode_object::<MachineSpec>(report);
    let metadata = &object.metadata;
    summary.declaration = checker.declare(Makes::Machine(owner(&metadata.labels)), Some(1));
    let Some((platform, node)) = check_template(checker, &metadata.labels, &object.spec, &mut summary, report) else {
        return summary;
    };
    on_cloud!(platform, C => {
        let decoded = check_on::<C>(checker, &metadata.name, &metadata.labels, node, &mut summary, report);
        if machine::role(&metadata.labels) == Role::Master {
            summary.detail = Some(Box::new(Detail::Master(master(checker, metadata, &decoded))));
        }
    });
    summary
}

/// A running or departing Machine that has a set is replaced from the set's template, so what has gone stale in its own
/// providerSpec (an old image, say) cannot stop that.
pub(super) fn excuse_if_replaceable(observed: &Observed, report: &mut Report) {
    let machine = report.subject;
    let is_running = machine.find("status.phase").is_some_and(|phase| phase.text() == "Running");
    let was_created = is_running || machine.find("metadata.deletionTimestamp").is_some();
    if let Some(owner) = observed.owner_of(machine).filter(|_| was_created) {
        let help = format!("{owner} replaces this machine from its own template");
        report.soften_errors_below(&machine.path().join("spec.providerSpec"), &help);
    }
}

fn owner(labels: &StringMap) -> Owner {
    match labels.text(SET_LABEL) {
        Some(set) => Owner::Set(set.into()),
        None if machine::role(labels) == Role::Master => Owner::ControlPlane,
        None => Owner::None,
    }
}

/// The cloud-neutral rules. Returns the providerSpec, if it is of a cloud that shiftvet checks.
pub(super) fn check_template<'d>(
    checker: &Checker,
    labels: &StringMap,
    spec: &MachineSpec,
    summary: &mut ObjectSummary,
    report: &mut Report<'d>,
) -> Option<(Platform, Node<'d>)> {
    summary.labels = Labels::new(labels);
    machine::check_machine(labels, spec, report);
    if checker.kind != Kind::Machine {
        copies::check_template(checker.kind, labels, spec, report);
    }
    let (platform, node) =
        find_provider_spec(&spec.provider_spec.payload, checker.decoder.unknowns.is_partial, report)?;
    summary.platform = Some(platform);
    Some((platform, node))
}

/// Checks the providerSpec at `node`, and returns it with the webhook's defaults.
pub(super) fn check_on<C: Listed>(
    checker: &Checker,
    name: &Text,
    labels: &StringMap,
    node: Node,
    summary: &mut ObjectSummary,
    report: &mut Report,
) -> DecodedSpec<C::Spec> {
    let mut decoded = DecodedSpec::<C::Spec>::decode(node.into(), &checker.decoder, report);
    check_written_kind::<C>(node, checker.kind, report);
    let infra_id = labels.text(CLUSTER_LABEL).unwrap_or_default();
    decoded.spec.check_admission(infra_id, checker.kind, report);
    list_defaults_of_unknown_cluster(&decoded.spec, labels, report);
    decoded.spec.apply_webhook_defaults(infra_id);
    if machine::has_known_role(labels, report) {
        machine::check_user_data(machine::role(labels), decoded.spec.user_data(), report);
    }
    windows::check_label(labels, decoded.spec.user_data(), decoded.spec.windows_disk(), report);
    if let Some(disk) = decoded.spec.windows_disk() {
        windows::check_name(checker.kind, name, disk, report);
    }
    summary.traits = decoded.spec.traits();
    summary.dimensions = check_machines::<C>(
        machine::role(labels),
        std::slice::from_ref(&decoded.spec),
        checker.context,
        checker.facts,
        report,
    );
    tie_to_cluster::<C>(checker, labels, &decoded.spec, node, summary, report);
    if let Some(declaration) = &mut summary.declaration {
        let count = declaration.count.unwrap_or_default();
        declaration.groups = vec![MachineGroup::of_manifest::<C>(&decoded.spec, count, checker.context, checker.facts)];
    }
    decoded
}

/// Checks what the providerSpec at `node` says of its cluster, and keeps what only other definitions can contradict.
pub(super) fn tie_to_cluster<C: Listed>(
    checker: &Checker,
    labels: &StringMap,
    spec: &C::Spec,
    node: Node,
    summary: &mut ObjectSummary,
    report: &mut Report,
) {
    let context = checker.context;
    // An install directory has a rule of its own.
    if context.infra_id.is_none() {
        copies::check_tags(labels, &spec.tagged_clusters(), report);
    }
    if checker.definition.is_carried() && context.is_another_cluster(labels.text(CLUSTER_LABEL).unwrap_or_default()) {
        return;
    }
    if let Some(known) = context.running.as_ref().and_then(|cluster| cluster.secrets.as_ref()) {
        for secret in spec.secrets() {
            copies::check_secret(secret, known, context.sight == Sight::OneObject, report);
        }
    }
    let account =
        account_for::<C>(Some(spec.scope(&context.account_name)).filter(|_| !spec.has_unknown_scope()), checker.facts);
    let size = spec.shape().size;
    let architecture = size.if_non_empty().and_then(|size| account.facts.architecture_of(size));
    let mut ties = spec.ties(&account.facts);
    ties.extend(architecture.map(|one| Tie {
        aspect: Aspect::Architecture,
        value: one.name().into(),
        field: C::Spec::SIZE_KEY,
        at: size.origin,
    }));
    let position = |at: Origin| report.node(at).unwrap_or(node).position();
    let label = labels.get(CLUSTER_LABEL).filter(|_| context.infra_id.is_none());
    summary.membership = Some(Membership::new(
        summary,
        machine::role(labels),
        label.map(|label| position(label.origin)),
        node.position(),
        ties,
        position,
    ));
}

/// The webhook names some of what a providerSpec leaves out after the cluster.
fn list_defaults_of_unknown_cluster(spec: &(impl Admission + Serialize), labels: &StringMap, report: &mut Report) {
    let Some(label) = labels.get(CLUSTER_LABEL).filter(|label| label.is_unknown()) else { return };
    let with_defaults_of = |infra_id: &str| {
        let mut spec = spec.clone();
        spec.apply_webhook_defaults(infra_id);
        without_nulls(&spec)
    };
    if with_defaults_of("one") != with_defaults_of("another") {
        report.unverified("the defaults that are named after the cluster", Reason::Placeholder, label);
    }
}

fn master(checker: &Checker, metadata: &ObjectMeta, decoded: &DecodedSpec<impl Admission>) -> ControlPlaneMachine {
    let mut comparable = Comparable::existing(&decoded.spec, checker.context.release);
    comparable.pass_over(&decoded.unread);
    ControlPlaneMachine {
        name: metadata.name.value.clone(),
        created: metadata.creation_timestamp.value.clone(),
        deleting: metadata.deletion_timestamp.is_non_empty(),
        spec: ComparedSpec::new(&decoded.spec, comparable),
    }
}
