//! Nova's limits on server groups, and on the members of each.

use std::collections::{BTreeMap, BTreeSet};

use super::quota::{EXCEEDED, compute_figures};
use crate::clouds::openstack::Spec;
use crate::clouds::openstack::facts::Facts;
use crate::finding::{Lookup, Report};
use crate::provider::quota::{LimitKind, Quota, QuotaUse};
use crate::provider::{MachineRequest, PlannedMachineSet};
use crate::yaml::Int;

const GROUPS: &str = "server_groups";
/// It holds for each group, and Nova always reports none of it as used.
const MEMBERS: &str = "server_group_members";

/// One for the masters, and one for each zone of the workers.
pub fn made_by_install(sets: &[PlannedMachineSet<Spec>]) -> QuotaUse {
    let of_workers: BTreeSet<&str> = sets.iter().map(|set| set.spec.server_group_name.as_str()).collect();
    QuotaUse::new(GROUPS, 1 + of_workers.len().max(1) as i64)
}

pub fn check_install(masters: &Int, sets: &[PlannedMachineSet<Spec>], facts: &Facts, report: &mut Report) {
    let figures = report.optional_fact(compute_figures(MEMBERS, facts), format_args!("quota {MEMBERS}"));
    let Some(limit) = figures.map(|figures| figures.limit).filter(|limit| *limit >= 0) else { return };
    let mut groups: BTreeMap<&str, (&Int, i64)> = BTreeMap::new();
    for set in sets.iter().filter(|set| !report.is_unresolved_at(&set.replicas)) {
        groups.entry(&set.spec.server_group_name).or_insert((&set.replicas, 0)).1 += set.replicas.value;
    }
    let largest = groups.into_values().max_by_key(|(_, members)| *members).filter(|(_, members)| *members > limit);
    let counted_by_installer = masters.value.saturating_add(sets.len() as i64);
    let (at, needed, why) = match largest {
        Some((replicas, members)) => (replicas, members, "for the workers of one zone"),
        None if report.is_unresolved_at(masters) || counted_by_installer <= limit => return,
        None => (masters, counted_by_installer, "by the installer, for each master and each MachineSet"),
    };
    let text = format!("quota {MEMBERS} is too low: {needed} needed {why}, and the limit is {limit}");
    report.add(&EXCEEDED, at, text).about(MEMBERS).help(format!("ask for a limit of at least {needed}"));
}

/// The controller creates a group that a manifest names, if there is none of that name.
pub fn check_new(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let is_by_name = |_: &_| machine.spec.server_group_id.is_blank() && !machine.is_planned();
    let Some(name) = machine.existing(&machine.spec.server_group_name).filter(is_by_name) else { return };
    if !facts.server_groups.peek().is_some_and(|groups| groups.iter().all(|group| group.name != name.value)) {
        return;
    }
    let Some(figures) = report.optional_fact(compute_figures(GROUPS, facts), format_args!("quota {GROUPS}")) else {
        return;
    };
    if (0..=figures.used).contains(&figures.limit) {
        let text = format!(
            "server group {name} has yet to be created, and all {} of quota {GROUPS} are in use",
            figures.limit
        );
        report.add(&EXCEEDED, name, text).about(GROUPS).help("use an existing group, or have the quota raised");
    }
}

/// A group is known by its name, since it may have no id yet.
pub fn taken_by(spec: &Spec, facts: &Facts) -> Option<QuotaUse> {
    let name = match spec.server_group_id.if_non_empty() {
        Some(id) => &facts.server_groups.peek()?.iter().find(|group| group.id == id.value)?.name,
        None => &spec.server_group_name.if_non_empty()?.value,
    };
    Some(QuotaUse::one_place_in(LimitKind::ServerGroup, name))
}

pub fn room(name: &str, facts: &Facts) -> Lookup<Quota> {
    let group = facts.server_groups.peek().into_iter().flatten().find(|group| group.name == name);
    let members = group.and_then(|group| group.members).unwrap_or(0);
    Ok(Quota::new(format!("server group {name}"), compute_figures(MEMBERS, facts)?.limit, members))
}
