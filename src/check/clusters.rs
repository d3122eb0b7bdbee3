//! The outcomes of a fleet's clusters, joined into one.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::Outcome;
use super::suppress::UNUSED;
use crate::clouds::Basis;
use crate::finding::{Finding, Unverified};
use crate::input::Listing;
use crate::openshift::Release;

/// What one cluster was judged against.
pub struct ClusterBasis {
    /// `None` for the files that belong to no cluster.
    pub name: Option<Arc<str>>,
    pub release: Release,
    pub basis: Basis,
}

/// One cluster's part of an outcome.
#[derive(Clone, Copy)]
pub struct Section<'o> {
    /// `None` unless the settings describe a fleet.
    pub cluster: Option<&'o ClusterBasis>,
    pub findings: &'o [Finding],
    pub unverified: &'o [Unverified],
    pub listings: &'o [Listing],
}

/// `all` is in the order of the clusters' names.
fn part_of<'o, T>(all: &'o [T], name: &Option<Arc<str>>, cluster_of: impl Fn(&T) -> &Option<Arc<str>>) -> &'o [T] {
    &all[all.partition_point(|one| cluster_of(one) < name)..all.partition_point(|one| cluster_of(one) <= name)]
}

impl Outcome {
    /// One for each cluster, or else one for all.
    pub fn sections(&self) -> impl Iterator<Item = Section<'_>> {
        let clusters = self.clusters.iter().map(Some).chain(self.clusters.is_empty().then_some(None));
        clusters.map(|cluster| {
            let name = cluster.map_or(&None, |cluster| &cluster.name);
            Section {
                cluster,
                findings: part_of(self.findings(), name, |finding| &finding.cluster),
                unverified: part_of(self.unverified(), name, |entry| &entry.cluster),
                listings: part_of(self.listings(), name, |listing| &listing.cluster),
            }
        })
    }

    pub fn of_cluster(mut self, name: &Arc<str>) -> Self {
        let cluster = || Some(name.clone());
        self.results.findings.iter_mut().chain(&mut self.suppressed).for_each(|finding| finding.cluster = cluster());
        self.results.listings.iter_mut().for_each(|listing| listing.cluster = cluster());
        self.unverified.iter_mut().for_each(|entry| entry.cluster = cluster());
        self.clusters = vec![ClusterBasis { name: cluster(), release: self.release, basis: self.basis }];
        self
    }

    /// The clusters come in the order of their names, after the files of none. `None` if there is no outcome.
    pub fn joined(mut outcomes: Vec<Self>) -> Option<Self> {
        if outcomes.len() > 1 {
            for unnamed in outcomes.iter_mut().filter(|outcome| outcome.clusters.is_empty()) {
                unnamed.clusters.push(ClusterBasis { name: None, release: unnamed.release, basis: unnamed.basis });
            }
            outcomes.sort_by_key(|outcome| outcome.clusters.first().and_then(|cluster| cluster.name.clone()));
            forget_suppressions_used_elsewhere(&mut outcomes);
        }
        outcomes.into_iter().reduce(|mut all, mut next| {
            all.results.append(next.results);
            all.unverified.append(&mut next.unverified);
            all.suppressed.append(&mut next.suppressed);
            all.clusters.append(&mut next.clusters);
            all
        })
    }
}

/// A suppression in a shared file, or in the settings, is unused only if every cluster that has it says so.
fn forget_suppressions_used_elsewhere(outcomes: &mut [Outcome]) {
    let place = |finding: &Finding| {
        let at = finding.location.as_ref().filter(|_| *finding.rule == UNUSED)?;
        Some((at.file.clone(), at.line, finding.message.clone()))
    };
    let view = |outcome: &Outcome| {
        let files: HashSet<Arc<str>> =
            outcome.results.suppressions.iter().map(|one| one.location.file.clone()).collect();
        let unused: HashSet<_> = outcome.findings().iter().filter_map(place).collect();
        (files, unused)
    };
    // How many clusters have each file's comments, and how many have not used each suppression.
    let (mut readers, mut idle) = (HashMap::new(), HashMap::new());
    for (files, unused) in outcomes.iter().map(view) {
        files.into_iter().for_each(|file| *readers.entry(file).or_insert(0) += 1);
        unused.into_iter().for_each(|place| *idle.entry(place).or_insert(0) += 1);
    }
    let all = outcomes.len();
    for outcome in outcomes {
        outcome.results.findings.retain(|finding| {
            let Some(place) = place(finding) else { return true };
            idle.get(&place).is_some_and(|idle| idle >= readers.get(&place.0).unwrap_or(&all))
        });
    }
}
