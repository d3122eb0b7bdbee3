//! The result of a run, after suppressions: what every format reports, and what rendering depends on.

use super::{NEWER_RELEASE, Options, Verdict};
use crate::error::{Error, Result, refuse};
use crate::facts::Oracle;
use crate::finding::suppress::{self, Reach, Suppression};
use crate::finding::{Finding, Unverified, catalogue};
use crate::machine_api::rules::fleet::{self, Digest};
use crate::plan::{Blueprint, Mode};
use crate::release::Release;
use crate::settings::Settings;
use crate::source::read::MISSPELT;

pub struct Outcome {
    /// In the order of file, line, column and rule.
    pub findings: Vec<Finding>,
    pub unverified: Vec<Unverified>,
    pub refusals: Vec<Error>,
    pub blueprints: Vec<Blueprint>,
    pub objects: Vec<Digest>,
    pub configs: usize,
    pub skipped: usize,
    /// The rule of each suppressed finding.
    pub suppressed: Vec<&'static str>,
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

/// A plan in which every reference resolved. Only [`Outcome::verified`] makes one.
#[derive(Clone, Copy)]
pub struct Verified<'a>(&'a Blueprint);

impl<'a> Verified<'a> {
    pub fn blueprint(self) -> &'a Blueprint {
        self.0
    }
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
        if options.mode == Mode::Choose && suppressed.contains(&MISSPELT.id) {
            let what = "the setting that a suppressed misspelt key stands for".into();
            let why = "it was neither read nor given its default; correct the key".into();
            unverified.push(Unverified { what, why, blocking: true, location: None });
        }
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

    /// The run's one plan, if the cloud was asked and nothing stands against it.
    pub fn verified(&self) -> Option<Verified<'_>> {
        match self.blueprints.as_slice() {
            [blueprint] if self.status() == Status::Passed && !self.offline => Some(Verified(blueprint)),
            _ => None,
        }
    }
}
