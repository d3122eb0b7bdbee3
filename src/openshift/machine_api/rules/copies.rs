//! What a set that was copied by hand keeps of its original, or has in the wrong place.

use crate::finding::{Report, rules, suggest};
use crate::openshift::Kind;
use crate::openshift::cluster::Secrets;
use crate::openshift::machine_api::{CLUSTER_LABEL, MachineSpec, SecretReference};
use crate::yaml::placeholder::placeholders_in;
use crate::yaml::{Origin, StringMap};

rules! {
    PROVIDER_ID = Error "template-provider-id" {
        finds: "A `providerID` in a MachineSet's template. A warning in a ControlPlaneMachineSet's.",
        breaks: "Each new Machine claims to have an instance already, so the controller makes none, and it goes to Failed.",
        fix: "Remove it.",
    }
    NODE_ROLE = Warning "template-node-role" {
        finds: "A `node-role.kubernetes.io` label that a MachineSet gives its Machines, and not their Nodes.",
        breaks: "The Nodes lack the role, so nothing that selects it runs there.",
        fix: "Put it in `spec.template.spec.metadata.labels`.",
    }
    FOREIGN_TAG = Warning "cluster-tag" {
        finds: "A tag or label that names another cluster than the machine's own.",
        breaks: "It shows a copy that was not finished. Where the tag is applied, destroying that cluster takes this machine too.",
        fix: "Use this cluster's infra ID.",
    }
    SECRET = Error "cluster-secret-missing" {
        finds: "Where the cluster is read, a user-data or credentials Secret that it does not have. The webhook only warns.",
        breaks: "The controller cannot create the machine.",
        fix: "Correct the name, or create the Secret.",
    }
}

const NODE_ROLE_PREFIX: &str = "node-role.kubernetes.io/";

/// `labels` are those that a set of this `kind` gives its Machines.
pub fn check_template(kind: Kind, labels: &StringMap, spec: &MachineSpec, report: &mut Report) {
    if spec.provider_id.is_non_empty() {
        let draft =
            report.add(&PROVIDER_ID, &spec.provider_id, "names one instance, which every new Machine would claim");
        draft.help("remove it from the template").warning_if(kind == Kind::Cpms);
    }
    for (key, value) in labels.iter().filter(|_| kind == Kind::MachineSet) {
        // The kubelet gives itself the worker's role.
        let is_role = key.strip_prefix(NODE_ROLE_PREFIX).is_some_and(|role| role != "worker");
        if is_role && report.lacks_key(&spec.metadata.labels, key) {
            let text = format!("the label {key} stays on the Machine, and never reaches its Node");
            report.add(&NODE_ROLE, value, text).help("put it in `spec.template.spec.metadata.labels`");
        }
    }
}

pub fn check_tags(labels: &StringMap, tagged_clusters: &[(&str, Origin)], report: &mut Report) {
    let Some(own) = labels.get(CLUSTER_LABEL).and_then(|label| label.if_non_empty()) else { return };
    let is_another = |id: &str| !id.eq_ignore_ascii_case(own) && placeholders_in(id).is_empty();
    if let Some((other, at)) = tagged_clusters.iter().find(|(id, _)| is_another(id)) {
        let text = format!("a tag names cluster {other:?}, and the machine is labelled for {own}");
        report.add(&FOREIGN_TAG, *at, text).related(own, "its cluster");
    }
}

pub fn check_secret(secret: &SecretReference, known: &Secrets, may_come_next: bool, report: &mut Report) {
    let SecretReference { name, namespace } = secret;
    let is_in_sight = namespace.is_blank() || namespace.value == known.namespace;
    if is_in_sight && name.is_non_empty() && !known.names.contains(&name.value) {
        let meant = suggest::misspelling_of(name, known.names.iter().map(String::as_str));
        let draft = report.add(&SECRET, name, format!("namespace {} has no Secret {name}", known.namespace));
        draft.maybe_help(meant.map(|meant| format!("did you mean {meant:?}?"))).warning_if(may_come_next);
    }
}
