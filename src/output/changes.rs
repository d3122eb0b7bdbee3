//! What the formats say alike about a plan.

use std::collections::HashSet;

use super::forecast::transition;
use super::text;
use crate::check::Outcome;
use crate::check::changes::{Change, Machines};
use crate::check::forecast::Replacement;
use crate::finding::Finding;
use crate::finding::suggest::count;
use crate::openshift::Kind;
use crate::provider::quota::QuotaRow;

/// What to call the object, since every ControlPlaneMachineSet has the same name.
pub fn subject(change: &Change) -> String {
    let (kind, name) = (change.name.kind, &*change.name.name);
    match kind {
        Kind::Cpms => "control plane".into(),
        Kind::MachineSet => name.clone(),
        _ => format!("{} {name}", kind.name()),
    }
}

/// One replacement of a rollout.
pub fn step(replacement: &Replacement) -> String {
    let Replacement { index, machine, from, to, why, drifted, .. } = replacement;
    let name = machine.clone().unwrap_or_else(|| format!("index {index}"));
    let mut parts = vec![transition(&from.size, &to.size), transition(&from.zone, &to.zone)];
    parts.extend((from.disk != to.disk).then(|| transition(&from.disk, &to.disk)));
    parts.retain(|part| !part.is_empty());
    format!("{name}: {} ({why}{})", parts.join(", "), if *drifted { "; it differs already" } else { "" })
}

/// The rows of which something is needed, now or by an autoscaler.
pub fn wanted_quota(outcome: &Outcome) -> Vec<&QuotaRow> {
    outcome.quota().into_iter().filter(|row| row.ceiling > 0).collect()
}

/// As in `8 short`. Empty if all fits.
pub fn shortage(row: &QuotaRow) -> String {
    match (row.shortfall(row.needed), row.shortfall(row.ceiling)) {
        (Some(short), _) => format!("{short} short"),
        (None, Some(short)) => format!("{short} short at most"),
        (None, None) => String::new(),
    }
}

/// The findings that the change brings, and those that the base had.
pub fn new_and_old(outcome: &Outcome) -> (Vec<&Finding>, Vec<&Finding>) {
    outcome.findings().iter().partition(|finding| !finding.existed_before)
}

/// As in `4 machines made, 1 removed`.
pub fn totals(changes: &[Change]) -> String {
    let total = |of: fn(Machines) -> i64| {
        changes.iter().filter_map(|change| change.machines).map(of).fold(0, i64::saturating_add)
    };
    let totals = [
        (total(|all| all.made), "made"),
        (total(|all| all.removed), "removed"),
        (total(|all| all.replaced), "replaced"),
    ];
    let mut parts = Vec::new();
    for (number, verb) in totals.into_iter().filter(|(number, _)| *number > 0) {
        let noun = if verb == "replaced" { "control-plane machine" } else { "machine" };
        let is_understood = !parts.is_empty() && verb != "replaced";
        parts.push(if is_understood {
            format!("{number} {verb}")
        } else {
            format!("{} {verb}", count(number as usize, noun))
        });
    }
    let unknown = changes.iter().filter(|change| change.machines.is_none()).count();
    parts.extend((unknown > 0).then(|| format!("{} of unknown size", count(unknown, "change"))));
    if parts.is_empty() { "no machine made, removed or replaced".into() } else { parts.join(", ") }
}

pub fn summary(outcome: &Outcome) -> String {
    let base = outcome.base().unwrap_or_default();
    let changed: HashSet<&str> = outcome.changes().iter().map(|change| change.cluster.as_str()).collect();
    let listed: Vec<&str> = outcome.clusters().iter().filter_map(|cluster| cluster.name.as_deref()).collect();
    let are_all_listed = listed.iter().filter(|name| changed.contains(*name)).count() == changed.len();
    let scope = match changed.len() {
        0 => format!("No change to machines against {base}."),
        number => {
            let clusters = if are_all_listed {
                format!("{number} of {}", count(listed.len(), "cluster"))
            } else {
                count(number, "cluster")
            };
            format!("Changes in {clusters}: {}.", totals(outcome.changes()))
        }
    };
    let (new, old) = new_and_old(outcome);
    let errors = outcome.errors().count();
    let mut tallies = vec![count(errors, "error"), count(new.len() - errors, "warning")];
    tallies.extend((!old.is_empty()).then(|| format!("{} that {base} had too", count(old.len(), "finding"))));
    tallies.extend(text::gaps(outcome));
    let references = if listed.is_empty() { format!(" References were {}.", outcome.basis()) } else { String::new() };
    format!("{scope} {}.{references}", tallies.join(", "))
}
