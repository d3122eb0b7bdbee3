//! The result of a run, after suppressions: what every format reports, and what rendering depends on.

use std::collections::HashSet;

use super::{NEWER_RELEASE, Options, Verdict};
use crate::error::{Error, Result, refuse};
use crate::facts::Oracle;
use crate::finding::suppress::{self, Reach, Suppression};
use crate::finding::{Class, Finding, Unverified, catalogue};
use crate::machine_api::rules::fleet::{self, Digest};
use crate::plan::{Blueprint, Mode};
use crate::release::Release;
use crate::settings::Settings;

/// Why what lies behind a suppressed error is unverified.
pub const SUPPRESSED: &str =
    "the finding is suppressed, but the value is still unread or unresolved; correct the key or the name";

pub struct Outcome {
    /// In the order of file, line, column and rule.
    pub findings: Vec<Finding>,
    pub unverified: Vec<Unverified>,
    pub refusals: Vec<Error>,
    pub blueprints: Vec<Blueprint>,
    pub objects: Vec<Digest>,
    pub configs: usize,
    pub skipped: usize,
    pub suppressed: Vec<Finding>,
    pub release: Release,
    /// Completes "references were …".
    pub basis: &'static str,
    /// Warnings fail the run too.
    pub strict: bool,
    offline: bool,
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
    pub fn blueprint(self) -> Result<&'a Blueprint> {
        match self.0.blueprints.as_slice() {
            [blueprint] => Ok(blueprint),
            _ => refuse!("the input is not one install-config"),
        }
    }
}

/// What a suppressed finding leaves unchecked, if anything.
fn left_unverified(suppressed: &Finding, options: &Options) -> Option<Unverified> {
    let stops_checks = matches!(suppressed.class, Class::Key | Class::Reference);
    let must_exist = options.mode == Mode::Choose && is_unresolved(suppressed);
    if !suppressed.is_error() || !(stops_checks || must_exist) {
        return None;
    }
    let place = suppressed.location.as_ref().map_or("the input", |at| &at.field);
    Some(Unverified {
        what: format!("what depends on {place} ({})", suppressed.rule.id),
        why: SUPPRESSED.into(),
        blocking: !options.offline,
        location: suppressed.location.clone(),
    })
}

fn is_unresolved(finding: &Finding) -> bool {
    finding.is_error() && matches!(finding.class, Class::Key | Class::Reference | Class::Existence)
}

impl Outcome {
    pub fn new(verdict: Verdict, options: &Options, oracle: &Oracle, settings: &Settings) -> Result<Self> {
        let is_empty = verdict.is_empty();
        let Verdict { mut findings, unverified, mut refusals, blueprints, objects, mut suppressions, configs, skipped } =
            verdict;
        if is_empty {
            if !refusals.is_empty() {
                return Err(refusals.remove(0));
            }
            refuse!("found no install-config and no machine manifest to check; {skipped} other documents were skipped");
        }
        let mut unverified: Vec<Unverified> = unverified.into_values().collect();
        let refused = |error: &Error| Unverified {
            what: "a whole document".into(),
            why: error.to_string(),
            blocking: true,
            location: None,
        };
        unverified.extend(refusals.iter().map(refused));
        findings.extend(fleet::check(&objects));
        findings.extend(
            blueprints.iter().take(1).flat_map(|plan| settings.health_checks.iter().flat_map(|it| it.judge(plan))),
        );
        oracle.review(&mut findings, &mut unverified)?;
        if !options.release.is_known() {
            let text = format!(
                "OpenShift {} is newer than this shiftvet knows; the rules of the release before it were used",
                options.release
            );
            findings.push(Finding::new(&NEWER_RELEASE, None, text));
        }

        suppressions.extend(settings.suppressions.iter().cloned());
        let all_asked = !options.offline && unverified.is_empty();
        let files = || {
            objects
                .iter()
                .map(|it| &it.file)
                .chain(blueprints.iter().flat_map(|it| it.machines.first()).map(|it| &it.file))
        };
        let could_match = |suppression: &Suppression| {
            let in_run = match &suppression.reach {
                Reach::Matching { file, .. } if !file.is_empty() => {
                    files().any(|name| suppress::names_file(file, name))
                }
                Reach::Matching { .. } | Reach::Lines(_) => true,
            };
            in_run && (all_asked || !catalogue::asks_cloud(&suppression.rule))
        };
        let suppressed = suppress::apply(&suppressions, &mut findings, could_match);
        let mut told = HashSet::new();
        let left = suppressed.iter().filter_map(|finding| left_unverified(finding, options));
        unverified.extend(left.filter(|entry| told.insert(entry.what.clone())));
        findings.sort_by_cached_key(|it| {
            (it.location.as_ref().map(|at| (at.file.clone(), at.line, at.column)), it.severity, it.rule.id)
        });

        let Options { release, offline, .. } = *options;
        let (basis, strict) = (oracle.basis(), settings.strict);
        Ok(Self {
            findings,
            unverified,
            refusals,
            blueprints,
            objects,
            configs,
            skipped,
            suppressed,
            release,
            basis,
            strict,
            offline,
        })
    }

    pub fn errors(&self) -> usize {
        self.findings.iter().filter(|finding| finding.is_error()).count()
    }

    pub fn status(&self) -> Status {
        if !self.refusals.is_empty() {
            Status::CouldNotRun
        } else if self.errors() > 0 || self.strict && !self.findings.is_empty() {
            Status::Wrong
        } else if self.unverified.iter().any(|entry| entry.blocking) {
            Status::Unverified
        } else {
            Status::Passed
        }
    }

    pub fn verified(&self) -> Option<Verified<'_>> {
        let is_resolved = !self.offline && !self.suppressed.iter().any(is_unresolved);
        (is_resolved && self.status() == Status::Passed).then_some(Verified(self))
    }
}
