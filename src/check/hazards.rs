//! What would halt a rollout, or cut the API off, though the resulting set is sound by itself.

use std::collections::BTreeMap;

use super::cpms_update::{LOSES_BALANCER, STALLS};
use crate::clouds::Listed;
use crate::finding::{Report, suggest};
use crate::openshift::machine_api::paths::CPMS_PROVIDER_SPEC;
use crate::provider::rollout::change::Changeable;
use crate::provider::rollout::{ControlPlane, ControlPlaneMachine, Cpms, ExistingMachine, place_in};

pub fn check_balancers<C: Listed>(
    current: &Cpms<C>,
    result: &Cpms<C>,
    machines: &[ExistingMachine<C>],
    facts: &C::Facts,
    report: &mut Report,
) {
    let serving = machines.iter().filter(|machine| !machine.failed && !machine.deleting).map(|machine| &machine.spec);
    let lost = serving.chain([&current.template]).flat_map(|old| C::Spec::lost_balancers(old, &result.template, facts));
    let lost: BTreeMap<String, bool> = lost.map(|it| (it.name, it.vital)).collect();
    let at = place_in(report.subject, &format!("{CPMS_PROVIDER_SPEC}.{}", C::Spec::BALANCER_FIELD));
    for (name, vital) in lost {
        let text = format!("new machines would not join load balancer {name}, which serves the control plane now");
        let help = if vital { "keep it in the template" } else { "keep it, unless the API is to become private" };
        report.add(&LOSES_BALANCER, at, text).about(&name).help(help).warning_if(!vital);
    }
}

pub fn check_owners<C: Listed>(machines: &[ExistingMachine<C>], has_work: bool, report: &mut Report) {
    let mut owned: BTreeMap<&String, Vec<&String>> = BTreeMap::new();
    for machine in machines.iter().rev() {
        machine.other_owner.iter().for_each(|owner| owned.entry(owner).or_default().push(&machine.name));
    }
    let at = place_in(report.subject, "spec.selector");
    for (owner, names) in owned {
        let text = format!("{owner} controls {}, so the operator stops", suggest::list(names));
        let help = "release the Machines from that owner first";
        report.add(&STALLS, at, text).about(owner).help(help).warning_if(!has_work);
    }
}

/// `members` are the `machines`, in the same order. A failed replacement that is outdated halts nothing.
pub fn check_replacements<C: Listed>(
    set: &ControlPlane,
    machines: &[ExistingMachine<C>],
    members: &[&ControlPlaneMachine],
    report: &mut Report,
) {
    let at = place_in(report.subject, CPMS_PROVIDER_SPEC);
    for (_, member) in machines.iter().zip(members).filter(|(machine, _)| machine.failed && !machine.deleting) {
        let shares_index = members.iter().any(|other| other.name != member.name && other.index() == member.index());
        if shares_index && set.is_current(member) {
            let text =
                format!("the replacement {} has failed and matches this template, so the operator stops", member.name);
            let help = "correct what its `status.errorMessage` names; if that leaves the template as it is, delete the Machine";
            report.add(&STALLS, at, text).about(&member.name).help(help);
        }
    }
}
