//! The definitions that were not judged whole, which no format may pass over.

use std::collections::{BTreeMap, HashSet};

use super::in_cluster;
use crate::check::{Outcome, Section};
use crate::finding::{Reason, Unverified};
use crate::input::{Judged, Listing};
use crate::yaml::Location;
use crate::yaml::secrets::one_line;

fn heading(listing: &Listing) -> Option<String> {
    match &listing.judged {
        Judged::Whole => None,
        Judged::Part { why } => Some(format!("judged in part, since {why}")),
        Judged::No { why } => Some(format!("not judged, since {why}")),
    }
}

/// The files and lines of the definitions that keep the run from passing, with or without a cloud.
fn blocking_places(unverified: &[Unverified]) -> HashSet<(&str, u32)> {
    let blocking = unverified.iter().filter(|entry| matches!(entry.why, Reason::NotJudged(_)));
    blocking.filter_map(|entry| entry.location.as_ref()).map(|at| (&*at.file, at.line)).collect()
}

/// Each reason once, with all its definitions.
pub fn not_judged_whole(section: Section) -> String {
    let blocking = blocking_places(section.unverified);
    let mut by_heading: BTreeMap<(&str, String), String> = BTreeMap::new();
    for listing in section.listings {
        let Some(heading) = heading(listing) else { continue };
        let Listing { file, line, kind, name, .. } = listing;
        let level = if blocking.contains(&(file, *line)) { "unverified" } else { "note" };
        let entry = one_line(format!("{file}:{line} {kind} {name}").trim_end());
        *by_heading.entry((level, heading)).or_default() += &format!("  {entry}\n");
    }
    by_heading
        .into_iter()
        .map(|((level, heading), lines)| format!("{level}: {}\n{lines}\n", one_line(&heading)))
        .collect()
}

/// For formats that point at lines. One that keeps the run from passing has an entry as unverified already.
pub fn notices(outcome: &Outcome) -> impl Iterator<Item = (Location, String)> {
    let blocking = blocking_places(outcome.unverified());
    let others = outcome.listings().iter().filter(move |listing| !blocking.contains(&(&listing.file, listing.line)));
    others.filter_map(|listing| Some((listing.location(), in_cluster(&heading(listing)?, listing.cluster.as_ref()))))
}
