//! The tables of a control-plane rollout.

use super::table::table;
use crate::check::forecast::{Forecast, Replacement};
use crate::finding::suggest::count;

pub fn rollout(forecast: &Forecast) -> String {
    if forecast.rollout.is_empty() {
        return "No machine is replaced.\n".into();
    }
    let when = if forecast.active { "" } else { " once the set is activated" };
    let how = if forecast.on_delete {
        ". The strategy is OnDelete, so each waits until you delete it. If you do so one at a time, in this order"
    } else {
        ", one at a time, in this order"
    };
    let rows = table(["INDEX", "MACHINE", "TYPE", "ZONE", "DISK", "WHY"], forecast.rollout.iter().map(row));
    format!("{}{when}{how}:\n{rows}", count(forecast.rollout.len(), "replacement"))
}

fn row(replacement: &Replacement) -> [String; 6] {
    let Replacement { index, machine, from, to, why, drifted, .. } = replacement;
    [
        index.to_string(),
        machine.clone().unwrap_or_default(),
        transition(&from.size, &to.size),
        transition(&from.zone, &to.zone),
        transition(&from.disk, &to.disk),
        if *drifted { format!("{why} (already differs)") } else { why.clone() },
    ]
}

pub(super) fn transition(old: &str, new: &str) -> String {
    if old == new { new.to_owned() } else { format!("{} -> {}", or_none(old), or_none(new)) }
}

fn or_none(text: &str) -> &str {
    if text.is_empty() { "none" } else { text }
}

pub fn quota(forecast: &Forecast) -> String {
    if forecast.quota.is_empty() {
        return String::new();
    }
    let rows = forecast.quota.iter().map(|peak| {
        [peak.quota.clone(), peak.needed.to_string(), peak.free.map(|free| free.to_string()).unwrap_or_default()]
    });
    format!("Quota at the peak, beyond what is in use:\n{}", table(["QUOTA", "NEEDED", "FREE"], rows))
}
