//! A ControlPlaneMachineSet for Machines that have none.

use std::collections::BTreeSet;

use serde_json::json;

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

/// An Inactive set that matches the control-plane Machines as far as one template can.
pub fn generate(machines: &[Node]) -> Result<CpmsText> {
    let is_master = |machine: &Node| {
        [ROLE_LABEL, TYPE_LABEL].map(|key| label(*machine, "metadata.labels", key)) == [Some("master"); 2]
    };
    let masters: Vec<Node> = machines.iter().copied().filter(is_master).collect();
    let clusters: BTreeSet<&str> =
        masters.iter().map(|it| label(*it, "metadata.labels", CLUSTER_LABEL).unwrap_or_default()).collect();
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

fn generate_on<C: Listed>(masters: &[Node], cluster: &str) -> Result<CpmsText> {
    // An unreadable Machine is reported when the new set selects it.
    let mut machines = ExistingMachine::<C>::read_all(masters.iter().copied(), platform_of, &mut Vec::new());
    let mut indexes = BTreeSet::new();
    machines.retain(|(_, machine)| index_of(&machine.name).is_none_or(|index| indexes.insert(index)));
    // The newest of those that most others are like, so that as few as possible are replaced.
    let unlike =
        |model: &ExistingMachine<C>| machines.iter().filter(|(_, it)| !is_alike::<C>(&model.spec, &it.spec)).count();
    let model = machines.iter().take(5).min_by_key(|(_, model)| unlike(model));
    let Some((model, _)) = model.filter(|_| [3, 5].contains(&machines.len())) else {
        let found = suggest::count(machines.len(), "control-plane Machine");
        refuse!("found no ControlPlaneMachineSet and {found}; one can be generated for 3 or 5");
    };
    let labels = json!({CLUSTER_LABEL: cluster, ROLE_LABEL: "master", TYPE_LABEL: "master"});
    let namespace = model.find("metadata.namespace").map_or(NAMESPACE, Node::text);
    let kind = Kind::Cpms;
    let template = json!({
        "metadata": {"labels": labels},
        "spec": {"providerSpec": {"value": model.find(MACHINE_PROVIDER_SPEC).map(Node::to_json)}},
    });
    let bare = json!({
        "apiVersion": kind.api_version(),
        "kind": kind.name(),
        "metadata": {"labels": {CLUSTER_LABEL: cluster}, "name": "cluster", "namespace": namespace},
        "spec": {
            "replicas": machines.len(),
            "selector": {"matchLabels": labels},
            "state": "Inactive",
            "strategy": {"type": "RollingUpdate"},
            "template": {"machineType": TEMPLATE_KEY, TEMPLATE_KEY: template},
        },
    });
    let bare = CpmsText::of_value("<generated>", &bare)?;
    let mut specs_by_domain: Vec<C::Spec> = machines.into_iter().map(|(_, machine)| machine.spec).collect();
    specs_by_domain.sort_by_cached_key(C::Spec::domain_key);
    bare.edited(&bare.read(|root| layout::edits(&Cpms::<C>::read(root), &specs_by_domain))?)
}

/// Whether one template can stand for both.
fn is_alike<C: Listed>(a: &C::Spec, b: &C::Spec) -> bool {
    let [a, b] = [a, b].map(|spec| Comparable::existing(spec, Release::OLDEST));
    a.differences(&b).iter().all(|path| C::Spec::DOMAIN_FIELDS.iter().any(|field| path.starts_with(field)))
}
