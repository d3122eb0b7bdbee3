//! What the rules found, before any policy is applied.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::changes::Change;
use super::declaration::Declaration;
use super::summary::ObjectSummary;
use super::{Context, Counting, Stage, fleet, own_cluster};
use crate::clouds::FactSource;
use crate::error::{Error, Result};
use crate::finding::suppression::Suppression;
use crate::finding::{Finding, Reason, Report, Severity, Unverified, rules};
use crate::input::linked::{Kept, KnownSecret};
use crate::input::{Listing, Unjudged};
use crate::openshift::Release;
use crate::provider::quota::QuotaRow;
use crate::provider::{InstallPlan, PoolPlan};
use crate::yaml::Location;

rules! {
    NEWER_RELEASE = Warning "release-unknown" {
        finds: "An OpenShift release that is newer than the ones shiftvet knows, or in Hive an older one.",
        breaks: "Its defaults and names may differ from those that were checked.",
        fix: "Upgrade shiftvet.",
    }
}

#[derive(Default)]
pub struct Results {
    pub findings: Vec<Finding>,
    /// By reason, question and whether it blocks, so that a reference made a thousand times is listed once.
    pub(super) unverified: BTreeMap<(String, String, bool), Unverified>,
    /// Documents that shiftvet cannot check at all. The others are checked all the same.
    pub refusals: Vec<Error>,
    /// Every definition that was met, judged or not.
    pub listings: Vec<Listing>,
    pub plans: Vec<InstallPlan>,
    /// Those of Hive's clusters, which go by their own.
    pub(super) own_releases: BTreeSet<Release>,
    pub pool_plans: Vec<PoolPlan>,
    /// Definitions that wait for others, and the Secrets that they may name.
    pub(super) kept: Vec<Kept>,
    pub(super) secrets: Vec<KnownSecret>,
    pub objects: Vec<ObjectSummary>,
    /// The control plane as it runs, which the objects are held against and which is not judged itself.
    pub witnesses: Vec<ObjectSummary>,
    /// Those of the install-configs, which are no objects.
    pub(super) installs: Vec<Declaration>,
    /// From the ledger of an account.
    pub(super) quota: Vec<QuotaRow>,
    /// Of each install that was held alone against what is free.
    pub install_quota: Vec<QuotaRow>,
    pub(super) changes: Vec<Change>,
    /// From the comments of the documents.
    pub(super) suppressions: Vec<Suppression>,
    pub configs: usize,
    /// Documents of other kinds.
    pub skipped: usize,
}

impl Results {
    pub fn of_findings(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        let has_nothing_judged = self.findings.is_empty() && self.objects.is_empty() && self.plans.is_empty();
        has_nothing_judged && self.listings.is_empty() && self.changes.is_empty()
    }

    /// A document that could not be parsed or built, in words.
    pub fn first_unreadable(&self) -> Option<String> {
        let is_of_whole_document = |finding: &&Finding| finding.location.as_ref().is_some_and(|at| at.field.is_empty());
        let broken = self.findings.iter().filter(is_of_whole_document).find(|finding| finding.is_error());
        let unbuilt = || self.unverified.values().find(|entry| matches!(entry.why, Reason::NotBuilt(_)));
        let of_broken = broken.map(|finding| format!("{} has a fault: {}", finding.file(), finding.message));
        of_broken.or_else(|| Some(unbuilt()?.why.to_string())).or_else(|| Some(self.refusals.first()?.to_string()))
    }

    pub(super) fn has_definitions(&self) -> bool {
        !self.listings.is_empty() || !self.kept.is_empty()
    }

    /// The one release that all of it was judged against, if that was its own.
    pub(super) fn own_release(&self) -> Option<Release> {
        let release = *self.own_releases.first().filter(|_| self.own_releases.len() == 1)?;
        let is_all_of_hive = self.objects.iter().all(|object| object.kind.is_of_hive());
        (is_all_of_hive && self.plans.iter().all(|plan| plan.release == release)).then_some(release)
    }

    pub fn nothing_to_check(skipped: usize) -> Error {
        let skipped = format!("{skipped} other documents were skipped");
        Error::Refused(format!("found no install-config and no machine manifest to check; {skipped}"))
    }

    /// In their order. The long lists get their room at once, since growing one holds it twice.
    pub(super) fn joined(all: Vec<Self>) -> Self {
        let total = |length: fn(&Self) -> usize| all.iter().map(length).sum();
        let whole = Self {
            findings: Vec::with_capacity(total(|one| one.findings.len())),
            listings: Vec::with_capacity(total(|one| one.listings.len())),
            objects: Vec::with_capacity(total(|one| one.objects.len())),
            ..Self::default()
        };
        all.into_iter().fold(whole, Self::merge)
    }

    /// Makes room for that many more of its own size, and as much to spare. Room that stays empty costs nothing.
    pub(super) fn reserve_for_more(&mut self, count: usize) {
        // If that much is refused, the lists grow as usual.
        _ = self.listings.try_reserve(2 * count * self.listings.len());
        _ = self.objects.try_reserve(2 * count * self.objects.len());
    }

    pub fn merge(mut self, later: Self) -> Self {
        self.append(later);
        self
    }

    pub fn append(&mut self, mut later: Self) {
        append_list(&mut self.listings, later.listings);
        append_list(&mut self.findings, later.findings);
        self.refusals.append(&mut later.refusals);
        self.plans.append(&mut later.plans);
        self.pool_plans.append(&mut later.pool_plans);
        self.own_releases.append(&mut later.own_releases);
        self.kept.append(&mut later.kept);
        self.secrets.append(&mut later.secrets);
        append_list(&mut self.objects, later.objects);
        self.installs.append(&mut later.installs);
        self.quota.append(&mut later.quota);
        self.install_quota.append(&mut later.install_quota);
        self.changes.append(&mut later.changes);
        self.suppressions.append(&mut later.suppressions);
        self.add_unverified(later.unverified.into_values());
        self.configs += later.configs;
        self.skipped += later.skipped;
    }

    pub(super) fn add_unjudged(&mut self, unjudged: Unjudged) {
        if unjudged.blocks {
            self.add_unverified([unjudged.listing.as_unverified()]);
        }
        self.listings.push(unjudged.listing);
    }

    pub(super) fn declarations_mut(&mut self) -> impl Iterator<Item = &mut Declaration> {
        let of_objects = self.objects.iter_mut().filter_map(|object| object.declaration.as_deref_mut());
        of_objects.chain(&mut self.installs)
    }

    /// Those of the findings, and of what is unverified.
    pub(super) fn places_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        let of_findings = self.findings.iter_mut().flat_map(|finding| {
            let related = finding.related.iter_mut().map(|(at, _)| at);
            finding.location.iter_mut().chain(related)
        });
        of_findings.chain(self.unverified.values_mut().filter_map(|entry| entry.location.as_mut()))
    }

    pub(super) fn forget_fixes(&mut self) {
        self.findings.iter_mut().for_each(|finding| finding.fix = None);
    }

    pub fn absorb(&mut self, mut report: Report, context: &Context) {
        if context.offline {
            report.forget_unverified(|why| !matches!(why, Reason::Unlinked(_)));
        }
        let (findings, unverified) = report.finish();
        self.findings.extend(findings.into_iter().filter_map(|finding| unless_own(finding, context)));
        self.add_unverified(unverified);
    }

    /// Drops the findings and the advice about other files. Their open references still bear on this one.
    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    pub fn keep_to(&mut self, file: &str) {
        let is_own = |at: &Option<Location>| at.as_ref().is_none_or(|at| *at.file == *file);
        self.findings.retain(|finding| is_own(&finding.location));
        self.unverified.retain(|_, entry| entry.blocking || is_own(&entry.location));
    }

    /// Keeps only what was found at places that `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(&Location) -> bool) {
        self.findings.retain(|finding| finding.location.as_ref().is_none_or(&keep));
        self.unverified.retain(|_, entry| entry.location.as_ref().is_none_or(&keep));
    }

    pub fn add_unverified(&mut self, entries: impl IntoIterator<Item = Unverified>) {
        for entry in entries {
            self.unverified.entry((entry.why.to_string(), entry.what.clone(), entry.blocking)).or_insert(entry);
        }
    }

    pub(super) fn take_unverified(&mut self) -> Vec<Unverified> {
        std::mem::take(&mut self.unverified).into_values().collect()
    }

    /// Adds the findings about several objects and about the run as a whole. Returns all that is unverified.
    pub(super) fn conclude(&mut self, context: &Context, fact_source: &FactSource) -> Result<Vec<Unverified>> {
        let is_all_refused = self.findings.is_empty() && self.objects.is_empty() && self.plans.is_empty();
        if is_all_refused && !self.refusals.is_empty() && self.listings.len() <= self.refusals.len() {
            return Err(self.refusals.remove(0));
        }
        if self.is_empty() {
            return Err(Self::nothing_to_check(self.skipped));
        }
        self.append(super::autoscaling::check(&self.objects, context));
        let mut unverified = self.take_unverified();
        let listed: HashSet<String> = unverified.iter().map(|entry| entry.why.to_string()).collect();
        for why in self.refusals.iter().map(Error::to_string).filter(|why| !listed.contains(why)) {
            unverified.push(Unverified::new("a whole document", Reason::Refused(why), None));
        }
        self.findings.extend(fleet::check(&self.objects));
        let mut against_cluster = own_cluster::check(&self.objects, &self.witnesses, context);
        own_cluster::drop_faulted_networks(&mut against_cluster, &self.findings);
        self.findings.extend(against_cluster);
        if let Some(plan) = self.plans.first() {
            self.findings.extend(context.health_checks.iter().flat_map(|health_check| health_check.check(plan)));
        }
        fact_source.review(&mut self.findings, &mut unverified)?;
        if !context.release.is_known() {
            let text = format!(
                "OpenShift {} is newer than this shiftvet knows; the rules of the release before it were used",
                context.release
            );
            self.findings.push(Finding::new(&NEWER_RELEASE, None, text));
        }
        Ok(unverified)
    }
}

/// A cluster that runs has its own records, and has taken its own quota. Where revisions are compared, the base tells.
fn unless_own(mut finding: Finding, context: &Context) -> Option<Finding> {
    match context.stage {
        stage if stage.runs() && finding.may_be_own => return None,
        Stage::Unsaid if finding.may_be_own && context.counting != Counting::Changes => {
            finding.severity = Severity::Warning;
            finding
                .add_help("if the cause is this cluster itself, set `installed: true` for it in the settings".into());
        }
        _ => {}
    }
    Some(finding)
}

/// Results are handed up through several levels, mostly into empty ones.
fn append_list<T>(list: &mut Vec<T>, mut later: Vec<T>) {
    if list.capacity() == 0 { *list = later } else { list.append(&mut later) }
}
