//! Where a run's answers come from: the clouds, recordings of them, or nowhere.

use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;
use tokio::runtime::Runtime;

use super::{Access, Accounts, Collectors, Facts, NOT_ASKED, file};
use crate::cloud::Cloud;
use crate::error::{Error, Result};
use crate::finding::{Finding, Unverified};

pub struct Oracle {
    pub facts: Facts,
    source: Source,
}

enum Source {
    Live(Box<Collectors>, Runtime),
    Recorded,
    Offline,
}

impl Oracle {
    pub fn offline() -> Self {
        Self { facts: Facts::default(), source: Source::Offline }
    }

    pub fn recorded(paths: &[PathBuf]) -> Result<Self> {
        Ok(Self { facts: file::load(paths)?, source: Source::Recorded })
    }

    pub fn live(access: &Access) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| Error::Refused(format!("cannot start the network client: {cause}")))?;
        Ok(Self { facts: Facts::default(), source: Source::Live(Box::new(Collectors::new(access)), runtime) })
    }

    /// Completes "references were …".
    pub fn basis(&self) -> &'static str {
        match self.source {
            Source::Live(..) => live_basis(&self.facts),
            Source::Recorded => "looked up in recorded facts",
            Source::Offline => "not checked (--offline)",
        }
    }

    /// Runs `judge` until it has no question left that could be answered.
    pub fn settle<T>(&mut self, mut judge: impl FnMut(&Facts) -> Result<T>) -> Result<T> {
        loop {
            let verdict = judge(&self.facts)?;
            let Source::Live(collectors, runtime) = &self.source else { return Ok(verdict) };
            let spinner = spinner();
            let asked = runtime.block_on(collectors.fill(&mut self.facts));
            spinner.finish_and_clear();
            if !asked {
                return Ok(verdict);
            }
        }
    }

    /// What the source of the answers adds to a verdict.
    pub fn review(&self, findings: &mut Vec<Finding>, unverified: &mut [Unverified]) -> Result<()> {
        match self.source {
            Source::Offline => {}
            Source::Recorded => findings.extend(file::review(&self.facts)?),
            Source::Live(..) => {
                for entry in unverified.iter_mut().filter(|entry| entry.why == NOT_ASKED) {
                    entry.why = "this build has no client for that cloud; use --facts, or a full build".into();
                }
            }
        }
        Ok(())
    }
}

/// How the questions to one account fared.
#[derive(Default)]
struct Replies {
    answered: bool,
    failed: bool,
}

fn live_basis(facts: &Facts) -> &'static str {
    let accounts: Vec<Replies> =
        [replies(&facts.aws), replies(&facts.azure), replies(&facts.openstack)].into_iter().flatten().collect();
    let one_is_silent = accounts.iter().any(|account| account.failed && !account.answered);
    let one_answered = accounts.iter().any(|account| account.answered);
    match (one_is_silent, one_answered) {
        (false, _) => "looked up in the cloud",
        (true, true) => "checked only in part (one account or region gave no answer)",
        (true, false) => "not checked (the cloud gave no answer)",
    }
}

/// Each cloud has questions of its own, so they are read in the one form that all share: that of a facts file.
fn replies<C: Cloud>(accounts: &Accounts<C>) -> Vec<Replies> {
    let mut all = Vec::new();
    for account in accounts.used().values() {
        let questions = serde_json::to_value(&account.facts).unwrap_or_default();
        let mut replies = Replies::default();
        for (question, answer) in questions.as_object().into_iter().flatten() {
            // Azure's subscription is known from the credentials; it is not looked up.
            if question != "subscription" {
                replies.count(answer);
            }
        }
        all.push(replies);
    }
    all
}

impl Replies {
    /// Takes one answer, or a table of them.
    fn count(&mut self, answer: &Value) {
        if answer == "absent" || answer.get("found").is_some() {
            self.answered = true;
        } else if answer["unknown"].is_string() {
            self.failed = true;
        } else if let Some(table) = answer.as_object() {
            table.values().for_each(|answer| self.count(answer));
        }
    }
}

/// Draws on a terminal only.
fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} asking the cloud ({elapsed})");
    let spinner = ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    spinner
}
