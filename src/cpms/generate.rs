//! A ControlPlaneMachineSet for Machines that have none.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::layout;
use super::text::CpmsText;
use crate::clouds::{Listed, on_cloud, platform_at, platform_of};
use crate::error::{Result, refuse};
use crate::finding::suggest;
use crate::openshift::machine_api::paths::MACHINE_PROVIDER_SPEC;
use crate::openshift::machine_api::{CLUSTER_LABEL, NAMESPACE, ROLE_LABEL, TEMPLATE_KEY, TYPE_LABEL, label};
use crate::openshift::{Kind, Platform, Release};
use crate::provider::ProviderSpec;
use crate::provider::compare::Comparable;
use crate::provider::rollout::{Cpms, ExistingMachine, index_of};
use crate::yaml::Node;

const REPLICA_COUNTS: [usize; 2] = [3, 5];

/// An Inactive set that matches the control-plane Machines as far as one template can.
pub fn generate(machines: &[Node]) -> Result<CpmsText> {
    let masters: Vec<Node> = machines.iter().copied().filter(|machine| is_master(*machine)).collect();
    let clusters: BTreeSet<&str> = masters.iter().map(|master| own_label(*master, CLUSTER_LABEL)).collect();
    let cluster = match Vec::from_iter(&clusters).as_slice() {
        [] => refuse!("found no ControlPlaneMachineSet, and no Machine whose role and type labels are `master`"),
        [cluster] => **cluster,
        _ => refuse!("the Machines are of several clusters, {}; give one at a time", suggest::list(clusters)),
    };
    let Some(platform) = masters.iter().find_map(|machine| platform_at(*machine, MACHINE_PROVIDER_SPEC)) else {
        refuse!("the Machines are on an unsupported platform; shiftvet knows {}", Platform::supported());
    };
    on_cloud!(platform, C => generate_on::<C>(&masters, cluster))
}

fn own_label<'d>(machine: Node<'d>, key: &str) -> &'d str {
    label(machine, "metadata.labels", key).unwrap_or_default()
}

fn is_master(machine: Node) -> bool {
    own_label(machine, ROLE_LABEL) == "master" && own_label(machine, TYPE_LABEL) == "master"
}

fn generate_on<C: Listed>(masters: &[Node], cluster: &str) -> Result<CpmsText> {
    let machines = newest_of_each_index::<C>(masters);
    let Some(model) = choose_model(&machines) else {
        let found = suggest::count(machines.len(), "control-plane Machine");
        refuse!("found no ControlPlaneMachineSet and {found}; one can be generated for 3 or 5");
    };
    let text = CpmsText::of_value("<generated>", &without_failure_domains(model, cluster, machines.len()))?;
    let mut specs: Vec<C::Spec> = machines.into_iter().map(|(_, machine)| machine.spec).collect();
    specs.sort_by_cached_key(C::Spec::domain_key);
    let edits = text.read(|root| layout::edits(&Cpms::<C>::read(root), &specs))?;
    text.edited(&edits)
}

/// Newest first. A Machine whose name has no index always counts.
fn newest_of_each_index<'d, C: Listed>(masters: &[Node<'d>]) -> Vec<(Node<'d>, ExistingMachine<C>)> {
    // An unreadable Machine is reported when the new set selects it.
    let mut machines = ExistingMachine::<C>::read_all(masters.iter().copied(), platform_of, &mut Vec::new());
    let mut seen = BTreeSet::new();
    machines.retain(|(_, machine)| index_of(&machine.name).is_none_or(|index| seen.insert(index)));
    machines
}

/// The newest of those that most others are like, so that as few as possible are replaced. `None` when no set can have
/// that many replicas.
fn choose_model<'d, C: Listed>(machines: &[(Node<'d>, ExistingMachine<C>)]) -> Option<Node<'d>> {
    if !REPLICA_COUNTS.contains(&machines.len()) {
        return None;
    }
    let count_unlike =
        |model: &C::Spec| machines.iter().filter(|(_, other)| !is_alike::<C>(model, &other.spec)).count();
    let (node, _) = machines.iter().min_by_key(|(_, machine)| count_unlike(&machine.spec))?;
    Some(*node)
}

/// A set whose template has the providerSpec of the Machine `model`.
fn without_failure_domains(model: Node, cluster: &str, replicas: usize) -> Value {
    let labels = json!({CLUSTER_LABEL: cluster, ROLE_LABEL: "master", TYPE_LABEL: "master"});
    let namespace = model.find("metadata.namespace").map_or(NAMESPACE, Node::text);
    let kind = Kind::Cpms;
    let template = json!({
        "metadata": {"labels": labels},
        "spec": {"providerSpec": {"value": model.find(MACHINE_PROVIDER_SPEC).map(Node::to_json)}},
    });
    json!({
        "apiVersion": kind.api_version(),
        "kind": kind.name(),
        "metadata": {"labels": {CLUSTER_LABEL: cluster}, "name": "cluster", "namespace": namespace},
        "spec": {
            "replicas": replicas,
            "selector": {"matchLabels": labels},
            "state": "Inactive",
            "strategy": {"type": "RollingUpdate"},
            "template": {"machineType": TEMPLATE_KEY, TEMPLATE_KEY: template},
        },
    })
}

/// Whether one template can stand for both.
fn is_alike<C: Listed>(a: &C::Spec, b: &C::Spec) -> bool {
    let comparable = |spec: &C::Spec| Comparable::existing(spec, Release::OLDEST);
    let is_in_failure_domain = |path: &String| C::Spec::DOMAIN_FIELDS.iter().any(|field| path.starts_with(field));
    comparable(a).differences(&comparable(b)).iter().all(is_in_failure_domain)
}
