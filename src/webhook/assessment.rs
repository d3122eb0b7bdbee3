//! What one check of a request's object found, and how that is told.

use std::collections::BTreeMap;

use super::review::{Decision, ReviewScope};
use crate::check::Outcome;
use crate::error::Error;
use crate::finding::{Class, Finding, Reason, Unverified, suggest};
use crate::openshift::machine_api::rules::copies::SECRET;
use crate::output::sentence;
use crate::yaml::secrets::one_line;

pub struct Assessment {
    /// Errors that the request introduces.
    pub introduced: Vec<Finding>,
    /// Warnings, and errors that were there before.
    tolerated: Vec<Finding>,
    pub unverified: Vec<Unverified>,
}

impl Assessment {
    pub fn of(outcome: &Outcome) -> Self {
        // Even with `--strict`: a quota may be raised, and a Secret applied, a moment later.
        let may_refuse =
            |finding: &Finding| (finding.is_error() || finding.class != Class::Quota) && *finding.rule != SECRET;
        let (introduced, tolerated) = outcome
            .findings()
            .iter()
            .cloned()
            .partition(|finding| outcome.fails_the_run(finding) && may_refuse(finding));
        let mut unverified = outcome.unverified().to_vec();
        unverified.sort_by_key(|entry| entry.location.as_ref().map(|at| at.column));
        Self { introduced, tolerated, unverified }
    }

    pub fn unchecked(error: &Error) -> Self {
        let why = Reason::Refused(error.to_string());
        let unverified =
            vec![Unverified { what: "the object".into(), why, blocking: true, location: None, cluster: None }];
        Self { introduced: Vec::new(), tolerated: Vec::new(), unverified }
    }

    /// Whether the cloud failed to answer for a reference.
    pub fn cloud_failed(&self) -> bool {
        let is_the_clouds_fault = |why: &Reason| *why != Reason::NotRecorded && !why.is_beyond_the_cloud();
        self.unverified.iter().any(|entry| entry.blocking && is_the_clouds_fault(&entry.why))
    }

    /// Whether it admits the request with no question left to ask.
    pub fn is_clear(&self) -> bool {
        let has_open_question = self.unverified.iter().any(|entry| entry.why == Reason::NotRecorded);
        self.introduced.is_empty() && !self.cloud_failed() && !has_open_question
    }

    pub fn is_better_than(&self, other: &Self) -> bool {
        !self.cloud_failed() && (other.cloud_failed() || self.introduced.len() < other.introduced.len())
    }

    /// `why_unasked` says why a question was left open.
    pub fn decision(self, scope: ReviewScope, why_unasked: &str) -> Decision {
        let mut errors = Vec::new();
        let mut warnings = Vec::new();
        let introduced = self.introduced.iter().map(sentence);
        if [ReviewScope::Advise, ReviewScope::Warn].contains(&scope) {
            warnings.extend(introduced);
        } else {
            errors.extend(introduced);
        }
        warnings.extend(self.unverified_warnings(why_unasked));
        for finding in &self.tolerated {
            let prefix = if finding.is_error() { "existing error: " } else { "" };
            warnings.push(format!("{prefix}{}", sentence(finding)));
        }
        Decision { errors, warnings, unverified: self.unverified.iter().any(|entry| entry.blocking) }
    }

    /// One for each cause, with references before advice.
    fn unverified_warnings(&self, why_unasked: &str) -> Vec<String> {
        let mut by_cause = BTreeMap::<_, Vec<_>>::new();
        for entry in &self.unverified {
            let is_advice = !entry.blocking;
            let why = if entry.why == Reason::NotRecorded { why_unasked.to_owned() } else { entry.why.to_string() };
            by_cause.entry((is_advice, why)).or_default().push(&entry.what);
        }
        let mut warnings = Vec::new();
        for ((_, why), what) in by_cause {
            warnings.push(one_line(&format!("could not verify {}: {why}", suggest::list(what))));
        }
        warnings
    }
}
