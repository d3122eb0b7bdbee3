//! The tables of a control-plane rollout.

use super::table::table;
use crate::check::forecast::{Forecast, Replacement};
use crate::finding::suggest::count;

pub fn rollout(forecast: &Forecast) -> String {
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

pub fn quota(forecast: &Forecast) -> String {
    if forecast.quota.is_empty() {
        return String::new();
    }
    let rows = forecast.quota.iter().map(|peak| {
        [peak.quota.clone(), peak.needed.to_string(), peak.free.map(|free| free.to_string()).unwrap_or_default()]
    });
    format!("Quota at the peak, beyond what is in use:\n{}", table(["QUOTA", "NEEDED", "FREE"], rows))
}
