//! What the cluster makes of creating a ControlPlaneMachineSet, or of going from one to another.

use std::collections::HashSet;

use crate::clouds::Listed;
use crate::decode::{Strictness, decode};
use crate::finding::{Report, rules};
use crate::openshift::machine_api::ControlPlaneSpec;
use crate::openshift::machine_api::paths::CPMS_FAILURE_DOMAINS;
use crate::provider::ProviderSpec;
use crate::provider::rollout::{Cpms, ExistingMachine, place_in};
use crate::yaml::{Node, Origin};

rules! {
    REFUSED = Error "cpms-update-refused" {
        finds: "A change of `replicas` or `selector`, a return from Active to Inactive, or activation during deletion.",
        breaks: "The API server refuses the update.",
        fix: "Keep the current value. To deactivate, delete the ControlPlaneMachineSet; its Machines stay.",
    }
    CREATE_REFUSED = Error "cpms-create-refused" {
        finds: "A new ControlPlaneMachineSet that does not fit the Machines. A warning when the cluster was not read, since one may exist.",
        breaks: "The webhook refuses to create it, though it would accept the same as an update.",
        fix: "Create the one that `shiftvet cpms` generates without flags, then change that.",
    }
    DISCARDED = Warning "cpms-edit-discarded" {
        finds: "An edit that leaves a ControlPlaneMachineSet Inactive.",
        breaks: "The operator regenerates an Inactive set from the Machines, and the edit is lost.",
        fix: "Add --activate, so that one write does both.",
    }
    ACTIVATION = Warning "cpms-activation" {
        finds: "A change from Inactive to Active.",
        breaks: "The operator acts at once, and the state cannot be set back.",
        fix: "Read the forecast before you apply the change.",
    }
    FEWER_ZONES = Warning "cpms-fewer-zones" {
        finds: "A rollout after which the control plane survives fewer zone failures than before.",
        breaks: "The loss of one more zone takes etcd's quorum with it.",
        fix: "Keep at least three zones.",
    }
    LOSES_BALANCER = Error "cpms-load-balancer-lost" {
        finds: "A template without a load balancer that the current one or a Machine has. A warning for the external one, which a private cluster lacks.",
        breaks: "The load balancer has no target left once the machines are replaced, and the API cannot be reached through it.",
        fix: "Keep the load balancer in the template.",
    }
    STALLS = Error "cpms-rollout-stalls" {
        finds: "More machine indexes than replicas, a Machine that gets no index or has another controlling owner, or a failed replacement that the change does not outdate. A warning when nothing is to be replaced.",
        breaks: "The operator reports Degraded, and neither creates nor deletes a machine.",
        fix: "Remove or replace the Machines that the message names.",
    }
    MISSING = Warning "cpms-machines-missing" {
        finds: "Fewer control-plane Machines in the input than `replicas`.",
        breaks: "If the cluster has them, the forecast is wrong; if not, the operator creates them.",
        fix: "Give all of the control plane's Machines.",
    }
}

/// The webhook's rules for a set that is created rather than updated. If one may exist, they are only a warning.
pub fn check_creation<C: Listed>(
    cpms: &Cpms<C>,
    machines: &[ExistingMachine<C>],
    may_exist: bool,
    report: &mut Report,
) {
    let Some(fault) = creation_fault(cpms, machines) else { return };
    let at = place_in(report.subject, CPMS_FAILURE_DOMAINS);
    let text = format!("the cluster refuses to create this set, because {fault}");
    let help = "create the set that `shiftvet cpms` generates without flags, then apply this one as an update";
    report.add(&CREATE_REFUSED, at, text).help(help).warning_if(may_exist);
}

fn creation_fault<C: Listed>(cpms: &Cpms<C>, machines: &[ExistingMachine<C>]) -> Option<&'static str> {
    if machines.is_empty() {
        return None;
    }
    let listed: Vec<String> = cpms.specs_by_domain().iter().map(C::Spec::domain_key).collect();
    let used: HashSet<String> = machines.iter().map(|machine| machine.spec.domain_key()).collect();
    let some_share_a_domain = used.len() < machines.len();
    if cpms.spec.is_active() && cpms.spec.replica_count() != machines.len() as i64 {
        Some("it is Active, and `replicas` is not the number of Machines")
    } else if used.iter().any(|domain| !listed.contains(domain)) {
        Some("a Machine is in none of its failure domains")
    } else if some_share_a_domain && listed.iter().any(|domain| !used.contains(domain)) {
        Some("one failure domain has no Machine while another has several")
    } else {
        None
    }
}

/// Checks the report's subject as the successor of `current`.
pub fn check_update(current: Node, report: &mut Report) {
    let root = report.subject;
    let old = spec_of(current);
    let new = spec_of(root);
    let at = |path: &str| root.find(path).or(root.get("spec")).unwrap_or(root);
    if old.replica_count() != new.replica_count() {
        let text =
            format!("replicas is immutable: it cannot go from {} to {}", old.replica_count(), new.replica_count());
        report.add(&REFUSED, at("spec.replicas"), text).about("replicas");
    }
    if old.selector != new.selector {
        report.add(&REFUSED, at("spec.selector"), "the selector is immutable, and differs from the current one");
    }
    let state = at("spec.state");
    if old.is_active() {
        if !new.is_active() {
            let text = "the state cannot go from Active to Inactive, which is also what leaving it out means";
            report.add(&REFUSED, state, text).about("state");
        }
    } else if new.is_active() {
        check_activation(current, state, report);
    } else if template_of(current) != template_of(root)
        || old.strategy.kind.value != new.strategy.kind.value
        || old.machine_name_prefix != new.machine_name_prefix
    {
        let text = "the set stays Inactive, so the operator will discard this edit and regenerate the set";
        report.add(&DISCARDED, state, text).help("add --activate, so that one write does both");
    }
}

fn check_activation(current: Node, state: Node, report: &mut Report) {
    if current.find("metadata.deletionTimestamp").is_some() {
        report.add(&REFUSED, state, "a set that is being deleted cannot be activated").about("state");
    } else {
        let help = "the only way back is to delete the ControlPlaneMachineSet, which leaves its Machines running";
        report.add(&ACTIVATION, state, "activation cannot be undone, and the operator acts at once").help(help);
    }
}

fn template_of(root: Node) -> Option<serde_json::Value> {
    root.find("spec.template").map(Node::to_json)
}

/// Its faults are reported when the set itself is checked.
fn spec_of(root: Node) -> ControlPlaneSpec {
    let spec = root.get("spec").map_or(Origin::NOWHERE, Origin::from);
    decode(spec, Strictness::Kubernetes, &mut Report::new(root)).value
}
