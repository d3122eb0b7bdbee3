//! The result of a run: what every format reports, and what rendering depends on. Only a [`super::Policy`] makes one,
//! and nothing changes it afterwards.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::changes::Change;
use super::summary::ObjectSummary;
use super::{ClusterBasis, Results};
use crate::clouds::Basis;
use crate::error::{Error, Result, refuse};
use crate::finding::{Class, Finding, Unverified};
use crate::input::Listing;
use crate::openshift::{Platform, Release};
use crate::provider::quota::QuotaRow;
use crate::provider::{InstallPlan, PlannedMachine};

pub struct Outcome {
    /// Its findings are in the order of file, line, column and rule.
    pub(super) results: Results,
    pub(super) unverified: Vec<Unverified>,
    pub(super) suppressed: Vec<Finding>,
    pub(super) release: Release,
    pub(super) basis: Basis,
    /// Warnings fail the run too.
    pub(super) strict: bool,
    pub(super) offline: bool,
    /// Empty unless the settings describe a fleet.
    pub(super) clusters: Vec<ClusterBasis>,
    /// The revision that the input was compared with, as the user named it.
    pub(super) base: Option<Arc<str>>,
}

/// The exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Passed = 0,
    Wrong = 1,
    CouldNotRun = 2,
    Unverified = 3,
}

/// Proof that every value was read and every reference resolved. Only [`Outcome::verified`] makes one, and whatever
/// makes a manifest takes one.
#[derive(Clone, Copy)]
pub struct Verified<'a>(&'a Outcome);

impl<'a> Verified<'a> {
    pub fn plan(self) -> Result<&'a InstallPlan> {
        match self.0.plans() {
            [plan] => Ok(plan),
            _ => refuse!("the input is not one install-config"),
        }
    }
}

/// Whether a value is still unread or unresolved, even if this finding is suppressed.
pub(super) fn is_unresolved(finding: &Finding) -> bool {
    finding.is_error() && matches!(finding.class, Class::Key | Class::Reference | Class::Existence)
}

impl Outcome {
    pub fn findings(&self) -> &[Finding] {
        &self.results.findings
    }

    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.findings().iter().filter(|finding| finding.is_error())
    }

    pub fn warnings(&self) -> impl Iterator<Item = &Finding> {
        self.findings().iter().filter(|finding| !finding.is_error())
    }

    pub fn suppressed(&self) -> &[Finding] {
        &self.suppressed
    }

    pub fn unverified(&self) -> &[Unverified] {
        &self.unverified
    }

    pub fn refusals(&self) -> &[Error] {
        &self.results.refusals
    }

    pub fn listings(&self) -> &[Listing] {
        &self.results.listings
    }

    pub fn clusters(&self) -> &[ClusterBasis] {
        &self.clusters
    }

    pub fn plans(&self) -> &[InstallPlan] {
        &self.results.plans
    }

    /// The machines of each install-config, and then of each of Hive's pools, with their cloud.
    pub fn machines(&self) -> impl Iterator<Item = (Platform, &[PlannedMachine])> {
        let of_installs = self.plans().iter().map(|plan| (plan.platform, plan.machines.as_slice()));
        let of_pools = self.results.pool_plans.iter().map(|plan| (plan.platform, plan.machines.as_slice()));
        of_installs.chain(of_pools).filter(|(_, machines)| !machines.is_empty())
    }

    pub fn objects(&self) -> &[ObjectSummary] {
        &self.results.objects
    }

    pub fn base(&self) -> Option<&str> {
        self.base.as_deref()
    }

    pub fn changes(&self) -> &[Change] {
        &self.results.changes
    }

    /// One row for each quota of an account and region: the ledger's, or else that of the install that needs the most.
    pub fn quota(&self) -> Vec<&QuotaRow> {
        let mut of_installs: Vec<&QuotaRow> = self.results.install_quota.iter().collect();
        of_installs.sort_by_key(|row| row.needed);
        let rows = of_installs.into_iter().chain(&self.results.quota);
        let last_of_each: BTreeMap<_, _> =
            rows.map(|row| ((&row.account, &row.project, &row.region, &row.quota), row)).collect();
        last_of_each.into_values().collect()
    }

    pub fn configs(&self) -> usize {
        self.results.configs
    }

    pub fn skipped(&self) -> usize {
        self.results.skipped
    }

    pub fn release(&self) -> Release {
        self.release
    }

    /// Whether one of Hive's clusters was judged against another release than that.
    pub fn has_other_releases(&self) -> bool {
        self.results.own_releases.iter().any(|own| *own != self.release)
    }

    pub fn basis(&self) -> Basis {
        self.basis
    }

    pub fn fails_the_run(&self, finding: &Finding) -> bool {
        (finding.is_error() || self.strict) && !finding.existed_before
    }

    pub fn status(&self) -> Status {
        if !self.refusals().is_empty() {
            Status::CouldNotRun
        } else if self.findings().iter().any(|finding| self.fails_the_run(finding)) {
            Status::Wrong
        } else if self.unverified.iter().any(|entry| entry.blocking) {
            Status::Unverified
        } else {
            Status::Passed
        }
    }

    pub fn verified(&self) -> Option<Verified<'_>> {
        let is_resolved = !self.offline && !self.suppressed.iter().chain(self.findings()).any(is_unresolved);
        (is_resolved && self.status() == Status::Passed).then_some(Verified(self))
    }
}
