//! A proposal as text for people.

use similar::TextDiff;

use super::preview::Proposal;
use crate::output::forecast;
use crate::yaml::secrets::one_line;

pub fn text(proposal: &Proposal) -> String {
    let notes: String = proposal.notes.iter().map(|note| format!("note: {}\n", one_line(note))).collect();
    let parts = [diff(proposal), forecast::rollout(&proposal.forecast), forecast::quota(&proposal.forecast), notes];
    parts.into_iter().filter(|part| !part.is_empty()).map(|part| part + "\n").collect()
}

fn diff(proposal: &Proposal) -> String {
    let Some(before) = &proposal.before else { return String::new() };
    if *before == proposal.manifest {
        return "No change to the ControlPlaneMachineSet.\n".into();
    }
    let old = before.replace("\r\n", "\n");
    let new = proposal.manifest.replace("\r\n", "\n");
    let diff =
        TextDiff::from_lines(&old, &new).unified_diff().context_radius(2).header("current", "changed").to_string();
    diff.lines().map(|line| one_line(line) + "\n").collect()
}
