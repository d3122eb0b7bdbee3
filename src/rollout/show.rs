//! A proposal as text for people, and as fields of the JSON report.

use serde_json::{Value, json};
use similar::TextDiff;

use super::forecast::{Forecast, Replacement};
use super::preview::Proposal;
use crate::finding::suggest::count;
use crate::report::json::hide_secrets;
use crate::report::table::table;
use crate::source::secrets::one_line;

pub fn text(proposal: &Proposal) -> String {
    let notes: String = proposal.notes.iter().map(|note| format!("note: {}\n", one_line(note))).collect();
    let parts = [diff(proposal), rollout(&proposal.forecast), quota(&proposal.forecast), notes];
    parts.into_iter().filter(|part| !part.is_empty()).map(|part| part + "\n").collect()
}

fn diff(proposal: &Proposal) -> String {
    let Some(before) = &proposal.before else { return String::new() };
    if *before == proposal.manifest {
        return "No change to the ControlPlaneMachineSet.\n".into();
    }
    let [old, new] = [before, &proposal.manifest].map(|text| text.replace("\r\n", "\n"));
    let diff =
        TextDiff::from_lines(&old, &new).unified_diff().context_radius(2).header("current", "changed").to_string();
    diff.lines().map(|line| one_line(line) + "\n").collect()
}

fn rollout(forecast: &Forecast) -> String {
    if forecast.rollout.is_empty() {
        return "No machine is replaced.\n".into();
    }
    let shift = |old: &str, new: &str| match old {
        _ if old == new => new.to_owned(),
        _ => [old, new].map(|side| if side.is_empty() { "none" } else { side }).join(" -> "),
    };
    let rows = forecast.rollout.iter().map(|Replacement { index, machine, from, to, why, drifted, .. }| {
        [
            index.to_string(),
            machine.clone().unwrap_or_default(),
            shift(&from.size, &to.size),
            shift(&from.zone, &to.zone),
            shift(&from.disk, &to.disk),
            format!("{why}{}", if *drifted { " (already differs)" } else { "" }),
        ]
    });
    let when = if forecast.active { "" } else { " once the set is activated" };
    let how = if forecast.on_delete {
        ". The strategy is OnDelete, so each waits until you delete it. If you do so one at a time, in this order"
    } else {
        ", one at a time, in this order"
    };
    let rows = table(["INDEX", "MACHINE", "TYPE", "ZONE", "DISK", "WHY"], rows);
    format!("{}{when}{how}:\n{rows}", count(forecast.rollout.len(), "replacement"))
}

fn quota(forecast: &Forecast) -> String {
    if forecast.quota.is_empty() {
        return String::new();
    }
    let rows = forecast.quota.iter().map(|peak| {
        [peak.quota.clone(), peak.needed.to_string(), peak.free.map(|free| free.to_string()).unwrap_or_default()]
    });
    format!("Quota at the peak, beyond what is in use:\n{}", table(["QUOTA", "NEEDED", "FREE"], rows))
}

/// Adds to the usual report. The manifest and the patch are null unless the change `passed`.
pub fn extend_json(report: &mut Value, proposal: Option<&Proposal>, passed: bool) {
    let none = Forecast::default();
    let (forecast, notes) = proposal.map_or((&none, &[][..]), |it| (&it.forecast, &it.notes));
    for (key, mut value) in
        [("rollout", json!(forecast.rollout)), ("quota", json!(forecast.quota)), ("notes", json!(notes))]
    {
        hide_secrets(&mut value);
        report[key] = value;
    }
    // Nothing is hidden in these two: a masked value, once applied, would replace every machine.
    let granted = proposal.filter(|_| passed);
    report["manifest"] = json!(granted.map(|it| &it.manifest));
    report["patch"] = json!(granted.map(|it| &it.patch));
}
