//! What the cluster makes of going from one ControlPlaneMachineSet to another.

use crate::decode::{Strictness, decode};
use crate::finding::{Report, rules};
use crate::openshift::machine_api::ControlPlaneSpec;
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

/// Judges the report's subject as the successor of `current`.
pub fn check_update(current: Node, report: &mut Report) {
    let root = report.subject;
    let (old, new) = (spec_of(current), spec_of(root));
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
    match (old.is_active(), new.is_active()) {
        (true, false) => {
            let text = "the state cannot go from Active to Inactive, which is also what leaving it out means";
            report.add(&REFUSED, state, text).about("state");
        }
        (false, true) if current.find("metadata.deletionTimestamp").is_some() => {
            report.add(&REFUSED, state, "a set that is being deleted cannot be activated").about("state");
        }
        (false, true) => {
            let help = "the only way back is to delete the ControlPlaneMachineSet, which leaves its Machines running";
            report.add(&ACTIVATION, state, "activation cannot be undone, and the operator acts at once").help(help);
        }
        (false, false) if is_edited((current, &old), (root, &new)) => {
            let text = "the set stays Inactive, so the operator will discard this edit and regenerate the set";
            report.add(&DISCARDED, state, text).help("add --activate, so that one write does both");
        }
        _ => {}
    }
}

fn is_edited(old: (Node, &ControlPlaneSpec), new: (Node, &ControlPlaneSpec)) -> bool {
    let [old, new] = [old, new].map(|(root, spec)| {
        (root.find("spec.template").map(Node::to_json), spec.strategy.kind.value, spec.machine_name_prefix.clone())
    });
    old != new
}

/// Its faults are reported when the set itself is checked.
fn spec_of(root: Node) -> ControlPlaneSpec {
    decode(root.get("spec").map_or(Origin::NOWHERE, Origin::from), Strictness::Kubernetes, &mut Report::new(root)).value
}
