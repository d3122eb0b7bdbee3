//! What the rules found, before any policy is applied.

use std::collections::BTreeMap;

use super::Context;
use super::fleet::{self, ObjectSummary};
use crate::clouds::FactSource;
use crate::error::{Error, Result, refuse};
use crate::finding::suppression::Suppression;
use crate::finding::{Finding, Reason, Report, Unverified, rules};
use crate::provider::InstallPlan;
use crate::yaml::Location;

rules! {
    NEWER_RELEASE = Warning "release-unknown" {
        finds: "An OpenShift release that is newer than the ones shiftvet knows.",
        breaks: "Its defaults and names may differ from those that were checked.",
        fix: "Upgrade shiftvet.",
    }
}

#[derive(Default)]
pub struct Results {
    pub findings: Vec<Finding>,
    /// By reason, question and whether it blocks, so that a reference made a thousand times is listed once.
    unverified: BTreeMap<(String, String, bool), Unverified>,
    /// Documents that shiftvet cannot check at all. The others are checked all the same.
    pub refusals: Vec<Error>,
    pub plans: Vec<InstallPlan>,
    pub objects: Vec<ObjectSummary>,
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
        self.findings.is_empty() && self.objects.is_empty() && self.plans.is_empty()
    }

    pub fn merge(mut self, mut later: Self) -> Self {
        self.findings.append(&mut later.findings);
        self.refusals.append(&mut later.refusals);
        self.plans.append(&mut later.plans);
        self.objects.append(&mut later.objects);
        self.suppressions.append(&mut later.suppressions);
        self.add_unverified(later.unverified.into_values());
        self.configs += later.configs;
        self.skipped += later.skipped;
        self
    }

    pub fn absorb(&mut self, mut report: Report, context: &Context) {
        if context.offline {
            report.forget_unverified();
        }
        let (findings, unverified) = report.finish();
        self.findings.extend(findings);
        self.add_unverified(unverified);
    }

    /// Keeps only what was found at places that `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(&Location) -> bool) {
        self.findings.retain(|finding| finding.location.as_ref().is_none_or(&keep));
        self.unverified.retain(|_, entry| entry.location.as_ref().is_none_or(&keep));
    }

    fn add_unverified(&mut self, entries: impl IntoIterator<Item = Unverified>) {
        for entry in entries {
            self.unverified.entry((entry.why.to_string(), entry.what.clone(), entry.blocking)).or_insert(entry);
        }
    }

    pub(super) fn take_unverified(&mut self) -> Vec<Unverified> {
        std::mem::take(&mut self.unverified).into_values().collect()
    }

    /// Adds the findings about several objects and about the run as a whole. Returns all that is unverified.
    pub(super) fn conclude(&mut self, context: &Context, fact_source: &FactSource) -> Result<Vec<Unverified>> {
        if self.is_empty() {
            if !self.refusals.is_empty() {
                return Err(self.refusals.remove(0));
            }
            refuse!(
                "found no install-config and no machine manifest to check; {} other documents were skipped",
                self.skipped
            );
        }
        let mut unverified = self.take_unverified();
        for refusal in &self.refusals {
            let why = Reason::Refused(refusal.to_string());
            unverified.push(Unverified { what: "a whole document".into(), why, blocking: true, location: None });
        }
        self.findings.extend(fleet::check(&self.objects));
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
