//! The definitions that were not judged whole, which no format may pass over.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::in_cluster;
use crate::check::Outcome;
use crate::finding::Reason;
use crate::input::{Judged, Listing};
use crate::yaml::Location;
use crate::yaml::secrets::one_line;

fn heading(listing: &Listing) -> Option<String> {
    match &listing.judged {
        Judged::Whole => None,
        Judged::Part { why } => Some(format!("Judged in part: {why}")),
        Judged::No { why } => Some(format!("Not judged: {why}")),
    }
}

/// Each reason once, with all its definitions.
pub fn not_judged_whole(outcome: &Outcome, cluster: Option<&Arc<str>>) -> String {
    let mut by_heading: BTreeMap<String, String> = BTreeMap::new();
    for listing in outcome.listings().iter().filter(|listing| listing.cluster.as_ref() == cluster) {
        let Some(heading) = heading(listing) else { continue };
        let Listing { file, line, kind, name, .. } = listing;
        *by_heading.entry(heading).or_default() +=
            &format!("  {}\n", one_line(format!("{file}:{line} {kind} {name}").trim_end()));
    }
    by_heading.into_iter().map(|(heading, lines)| format!("{}\n{lines}\n", one_line(&heading))).collect()
}

/// For formats that point at lines. One that keeps the run from passing has an entry as unverified already.
pub fn notices(outcome: &Outcome) -> impl Iterator<Item = (Location, String)> {
    let blocking = outcome.unverified().iter().filter(|entry| matches!(entry.why, Reason::NotJudged(_)));
    let told: HashSet<_> = blocking.filter_map(|entry| entry.location.as_ref()).map(|at| (&at.file, at.line)).collect();
    outcome
        .listings()
        .iter()
        .filter(move |listing| !told.contains(&(&listing.file, listing.line)))
        .filter_map(|listing| Some((listing.location(), in_cluster(&heading(listing)?, listing.cluster.as_ref()))))
}
