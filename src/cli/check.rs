//! `shiftvet check`

use super::correct::{self, Action, FactSources};
use super::fleet::{FleetFlags, Judgement, Run, SourceFlags, by_account};
use super::shared::Shared;
use crate::check::Status;
use crate::error::Result;
use crate::input::Strictly;

/// Judge a repository, install-configs, machine manifests and install directories
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  shiftvet check install-config.yaml\n  shiftvet check . --expand --offline\n  \
    kustomize build . | shiftvet check - --facts facts.json")]
pub struct Check {
    #[command(flatten)]
    fleet: FleetFlags,
    #[command(flatten)]
    source: SourceFlags,
    /// Apply the corrections that have exactly one right answer, then check. An Active control plane is never changed
    #[arg(long)]
    fix: bool,
    /// Show what --fix would change, and change nothing
    #[arg(long)]
    diff: bool,
    /// For a hook: take named files as if found in a folder, and pass when they hold nothing to check
    #[arg(long)]
    allow_empty: bool,
}

impl Check {
    pub fn run(self, shared: &Shared) -> Result<Status> {
        let settings = shared.settings()?;
        let named_files = if self.allow_empty { Strictly::AsFound } else { Strictly::AsNamed };
        let run = Run { named_files, offline: self.source.offline, ..Run::new(&self.fleet, shared, &settings) };
        let mut parts = run.read(&run.chosen_clusters()?)?;
        // Before any file is corrected, since a facts file may be missing.
        let mut sources = FactSources::new();
        for account in by_account(&parts).into_keys() {
            sources.insert(account.map(str::to_owned), self.source.fact_source(&run, account)?);
        }
        if self.fix || self.diff {
            correct::run(
                &mut parts,
                &mut sources,
                if self.diff { Action::Show } else { Action::Write },
                &settings,
                shared,
            )?;
        }
        let mut whole = Judgement::default();
        for (parts, mut source) in by_account(&parts).into_values().zip(sources.into_values()) {
            let judgement = run.judge(&parts, &mut source, |_| {})?;
            whole.outcomes.extend(judgement.outcomes);
            whole.skipped += judgement.skipped;
        }
        if self.allow_empty && whole.outcomes.is_empty() {
            return Ok(Status::Passed);
        }
        shared.report(&whole.into_outcome()?)
    }
}
