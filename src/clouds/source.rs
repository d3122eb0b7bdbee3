//! Where a run's answers come from: the clouds, recordings of them, or nowhere.

use std::path::PathBuf;

use super::live::{LiveClouds, Progress};
use super::{Facts, on_cloud};
use crate::error::Result;
use crate::facts::Access;
use crate::facts::file::Replies;
use crate::finding::{Finding, Reason, Unverified};
use crate::provider::{AccountFacts, Cloud};

pub struct FactSource {
    pub facts: Facts,
    source: Source,
}

enum Source {
    Live(Box<LiveClouds>),
    Recorded,
    Offline,
}

/// Completes "references were …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Basis {
    #[strum(to_string = "looked up in the cloud")]
    Cloud,
    #[strum(to_string = "checked only in part (one account or region gave no answer)")]
    PartlySilentCloud,
    #[strum(to_string = "not checked (the cloud gave no answer)")]
    SilentCloud,
    #[strum(to_string = "looked up in recorded facts")]
    Recording,
    #[strum(to_string = "not checked (--offline)")]
    Offline,
}

impl FactSource {
    pub fn offline() -> Self {
        Self { facts: Facts::default(), source: Source::Offline }
    }

    pub fn recorded(paths: &[PathBuf]) -> Result<Self> {
        Ok(Self { facts: Facts::load(paths)?, source: Source::Recorded })
    }

    pub fn live(access: &Access, progress: Progress) -> Result<Self> {
        Ok(Self { facts: Facts::default(), source: Source::Live(Box::new(LiveClouds::new(access, progress)?)) })
    }

    /// Runs `check` until it has no question left that could be answered.
    pub fn settle<T>(&mut self, mut check: impl FnMut(&Facts) -> Result<T>) -> Result<T> {
        loop {
            let results = check(&self.facts)?;
            let Source::Live(clouds) = &self.source else { return Ok(results) };
            if !clouds.answer(&mut self.facts) {
                return Ok(results);
            }
        }
    }

    /// What the source of the answers adds to the results.
    pub fn review(&self, findings: &mut Vec<Finding>, unverified: &mut [Unverified]) -> Result<()> {
        match self.source {
            Source::Offline => {}
            Source::Recorded => findings.extend(self.facts.review_recordings()?),
            Source::Live(_) => {
                for entry in unverified.iter_mut().filter(|entry| entry.why == Reason::NotRecorded) {
                    entry.why = Reason::NoClient;
                }
            }
        }
        Ok(())
    }

    /// Says better why a question is still open, once the facts are settled.
    pub fn why_unanswered(&self, why: Reason) -> Reason {
        if why == Reason::NotRecorded && matches!(self.source, Source::Live(_)) { Reason::NoClient } else { why }
    }

    /// Those about the recordings that were used.
    pub fn warnings(&self) -> Result<Vec<Finding>> {
        let mut findings = Vec::new();
        self.review(&mut findings, &mut [])?;
        Ok(findings)
    }

    pub fn basis(&self) -> Basis {
        match self.source {
            Source::Live(_) => self.live_basis(),
            Source::Recorded => Basis::Recording,
            Source::Offline => Basis::Offline,
        }
    }

    fn live_basis(&self) -> Basis {
        let mut one_answered = false;
        let mut one_is_silent = false;
        for account in self.facts.accounts_in_use() {
            let not_asked = on_cloud!(account.cloud, C => <C as Cloud>::Facts::KNOWN_FROM_CREDENTIALS);
            let mut replies = Replies::default();
            for (question, answer) in account.facts.as_object().into_iter().flatten() {
                if !not_asked.contains(&question.as_str()) {
                    replies.count(answer);
                }
            }
            one_answered |= replies.any_answered;
            one_is_silent |= !replies.any_answered && !replies.failures.is_empty();
        }
        match (one_is_silent, one_answered) {
            (false, _) => Basis::Cloud,
            (true, true) => Basis::PartlySilentCloud,
            (true, false) => Basis::SilentCloud,
        }
    }
}
