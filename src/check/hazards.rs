//! What would halt a rollout, cut the API off or weaken the quorum, though the resulting set is sound by itself.

use std::collections::BTreeMap;

use super::cpms_update::{FEWER_ZONES, LOSES_BALANCER, MISSING, STALLS};
use crate::clouds::Listed;
use crate::finding::{Report, suggest};
use crate::openshift::machine_api::paths::{CPMS_FAILURE_DOMAINS, CPMS_PROVIDER_SPEC};
use crate::provider::rollout::change::Changeable;
use crate::provider::rollout::{
    ControlPlane, ControlPlaneMachine, Cpms, ExistingMachine, MachineIndexes, Outline, Step, place_in,
};

pub fn check_indexes(control_plane: &ControlPlane, indexes: &MachineIndexes, steps: &[Step], report: &mut Report) {
    let MachineIndexes { by_index, unindexed } = indexes;
    let replicas = control_plane.replicas;
    let at = place_in(report.subject, "spec.replicas");
    let names = suggest::list(by_index.values().map(|machine| &machine.name));
    if !unindexed.is_empty() {
        let text = format!(
            "the operator stops at {}: the name ends in no index, and the failure domain has no free one",
            suggest::list(unindexed.iter().map(|machine| &machine.name))
        );
        report.add(&STALLS, at, text).warning_if(steps.is_empty());
    } else if by_index.len() > replicas {
        let text = format!("is {replicas}, but {names} have {} indexes, so the operator stops", by_index.len());
        report.add(&STALLS, at, text).warning_if(steps.is_empty());
    } else if by_index.len() < replicas {
        let text = format!("is {replicas}, but the input has only {names}, so the forecast adds the rest");
        report.add(&MISSING, at, text).help("give all of the control plane's Machines");
    }
}

pub fn check_balancers<C: Listed>(
    current: &Cpms<C>,
    result: &Cpms<C>,
    machines: &[ExistingMachine<C>],
    facts: &C::Facts,
    report: &mut Report,
) {
    let serving = machines.iter().filter(|machine| !machine.failed && !machine.deleting).map(|machine| &machine.spec);
    let mut vital_by_name = BTreeMap::new();
    for old in serving.chain([&current.template]) {
        for lost in C::Spec::lost_balancers(old, &result.template, facts) {
            vital_by_name.insert(lost.name, lost.vital);
        }
    }
    let at = place_in(report.subject, &format!("{CPMS_PROVIDER_SPEC}.{}", C::Spec::BALANCER_FIELD));
    for (name, vital) in vital_by_name {
        let text = format!("new machines would not join load balancer {name}, which serves the control plane now");
        let help = if vital { "keep it in the template" } else { "keep it, unless the API is to become private" };
        report.add(&LOSES_BALANCER, at, text).about(&name).help(help).warning_if(!vital);
    }
}

pub fn check_owners<C: Listed>(machines: &[ExistingMachine<C>], steps: &[Step], report: &mut Report) {
    let mut names_by_owner: BTreeMap<&String, Vec<&String>> = BTreeMap::new();
    for machine in machines.iter().rev() {
        if let Some(owner) = &machine.other_owner {
            names_by_owner.entry(owner).or_default().push(&machine.name);
        }
    }
    let at = place_in(report.subject, "spec.selector");
    for (owner, names) in names_by_owner {
        let text = format!("{owner} controls {}, so the operator stops", suggest::list(names));
        let help = "release the Machines from that owner first";
        report.add(&STALLS, at, text).about(owner).help(help).warning_if(steps.is_empty());
    }
}

/// `compared` are the `machines`, in the same order. A failed replacement that is outdated halts nothing.
pub fn check_replacements<C: Listed>(
    control_plane: &ControlPlane,
    machines: &[ExistingMachine<C>],
    compared: &[&ControlPlaneMachine],
    report: &mut Report,
) {
    let at = place_in(report.subject, CPMS_PROVIDER_SPEC);
    for (existing, machine) in machines.iter().zip(compared) {
        if !existing.failed || existing.deleting {
            continue;
        }
        let is_replacement =
            compared.iter().any(|other| other.name != machine.name && other.index() == machine.index());
        if is_replacement && control_plane.is_up_to_date(machine) {
            let name = &machine.name;
            let text = format!("the replacement {name} has failed and matches this template, so the operator stops");
            let help = "correct what its `status.errorMessage` names; if that leaves the template as it is, delete the Machine";
            report.add(&STALLS, at, text).about(name).help(help);
        }
    }
}

pub fn check_zone_failures(indexes: &MachineIndexes, steps: &[Step], report: &mut Report) {
    let mut outlines: BTreeMap<usize, &Outline> =
        indexes.by_index.iter().map(|(index, machine)| (*index, &machine.spec.outline)).collect();
    let before = FailuresSurvived::of(&outlines);
    for step in steps {
        outlines.insert(step.index, &step.to.outline);
    }
    let after = FailuresSurvived::of(&outlines);

    let (now, afterwards) = if after.zones < before.zones {
        (suggest::count(before.zones, "zone failure"), after.zones)
    } else if after.volume_zones < before.volume_zones {
        (suggest::count(before.volume_zones, "volume zone failure"), after.volume_zones)
    } else {
        return;
    };
    let text = format!("the control plane keeps its quorum through {now} now, and through {afterwards} afterwards");
    report.add(&FEWER_ZONES, place_in(report.subject, CPMS_FAILURE_DOMAINS), text);
}

struct FailuresSurvived {
    zones: usize,
    volume_zones: usize,
}

impl FailuresSurvived {
    fn of(outlines: &BTreeMap<usize, &Outline>) -> Self {
        Self {
            zones: failures_survived(outlines.values().map(|outline| outline.zone.as_str())),
            volume_zones: failures_survived(outlines.values().map(|outline| outline.disk_zone.as_str())),
        }
    }
}

/// How many zones can fail, the fullest first, with more than half of the machines left.
fn failures_survived<'a>(zone_of_each_machine: impl Iterator<Item = &'a str>) -> usize {
    let mut machines_by_zone: BTreeMap<&str, usize> = BTreeMap::new();
    for zone in zone_of_each_machine {
        *machines_by_zone.entry(zone).or_default() += 1;
    }
    let mut zone_sizes: Vec<usize> = machines_by_zone.into_values().collect();
    zone_sizes.sort_unstable();

    let mut machines_left: usize = zone_sizes.iter().sum();
    let quorum = machines_left / 2 + 1;
    let mut survived = 0;
    for size in zone_sizes.into_iter().rev() {
        machines_left -= size;
        if machines_left < quorum {
            break;
        }
        survived += 1;
    }
    survived
}

#[cfg(test)]
mod tests {
    use super::*;

    fn survived(zones: &str) -> usize {
        failures_survived(zones.split_whitespace())
    }

    #[test]
    fn three_machines_survive_a_zone_failure_only_in_three_zones() {
        assert_eq!(["a b c", "a b a", "a a a"].map(survived), [1, 0, 0]);
    }

    #[test]
    fn the_fullest_zone_is_taken_to_fail_first() {
        assert_eq!(["a b c d e", "a b c d d", "a b b c c", "a b c c c"].map(survived), [2, 1, 1, 0]);
    }

    #[test]
    fn half_of_the_machines_are_no_quorum() {
        assert_eq!(["a a b b", "a b c d", ""].map(survived), [0, 1, 0]);
    }
}
