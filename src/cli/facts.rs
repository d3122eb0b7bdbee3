//! `shiftvet facts`

use std::path::{Path, PathBuf};

use super::fleet::{FleetFlags, Part, Run, by_account};
use super::shared::{Shared, lock_folder};
use super::terminal;
use crate::check::{Outcome, Status};
use crate::clouds::Facts;
use crate::clouds::recording::Recording;
use crate::error::{Error, Result, refuse};
use crate::facts::file;
use crate::files::{self, Allowed, Changes};
use crate::yaml::secrets::one_line;

/// Record what the cloud says, for use where there are no credentials
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  shiftvet facts install-config.yaml --out facts.json\n  shiftvet facts")]
pub struct Record {
    #[command(flatten)]
    fleet: FleetFlags,
    /// The file to write, or - for standard output [default: each account's `facts` in shiftvet.yaml]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// One account's recording, and where it goes.
struct Recorded<'a> {
    out: &'a Path,
    recording: Recording,
    has_errors: bool,
}

impl Record {
    pub fn run(self, shared: &Shared) -> Result<Status> {
        if !shared.facts.is_empty() {
            refuse!("`facts` asks the cloud, so it takes no --facts; name the file to write with --out");
        }
        let settings = shared.settings()?;
        let run = Run::new(&self.fleet, shared, &settings);
        let parts = self.read_parts(&run)?;
        let mut recorded = Vec::new();
        for (account, parts) in by_account(&parts) {
            let Some(out) = self.out.as_deref().or_else(|| facts_file(&run, account)) else { continue };
            let mut source = run.live_source(account)?;
            let outcome = run.judge(&parts, &mut source, Facts::want_catalogues)?.into_outcome()?;
            // A recording made without access would replace a good one with nothing.
            let cut_off = outcome.unverified().iter().any(|entry| entry.blocking && !entry.why.is_beyond_the_cloud());
            let recording = if cut_off { None } else { source.facts.record()? };
            let Some(recording) = recording else { return report_failure(&outcome, cut_off, shared) };
            recorded.push(Recorded { out, recording, has_errors: outcome.errors().next().is_some() });
        }
        self.write(&recorded)?;
        for Recorded { out, recording, .. } in &recorded {
            recording.gaps.iter().for_each(|why| terminal::note(&format!("Not recorded: {}\n", one_line(why))));
            terminal::note(&format!("Recorded {} in {}.\n", recording.accounts, one_line(&out.to_string_lossy())));
        }
        if recorded.iter().any(|account| account.has_errors) {
            terminal::note("The input has errors; `shiftvet check` shows them.\n");
        }
        Ok(Status::Passed)
    }

    fn read_parts(&self, run: &Run) -> Result<Vec<Part>> {
        let chosen = run.chosen_clusters()?;
        if self.out.is_some() {
            let mut parts = run.read(&chosen)?;
            let holds_nothing =
                |part: &Part| part.inputs.repository.sources.is_empty() && part.inputs.directories.is_empty();
            if !parts.iter().all(holds_nothing) {
                parts.retain(|part| !holds_nothing(part));
            }
            if by_account(&parts).len() > 1 {
                refuse!("--out takes one account's facts, and the input is of several; choose with --cluster");
            }
            return Ok(parts);
        }
        if !self.fleet.paths.is_empty() {
            refuse!("name the file to write with --out, or name no PATH to record the accounts in shiftvet.yaml");
        }
        // An account's file has to answer for all its clusters, and not only for the chosen ones.
        let clusters = run.settings.fleet.clusters.iter();
        let of_chosen_accounts = clusters.filter(|cluster| chosen.iter().any(|other| other.account == cluster.account));
        let (recorded, others): (Vec<_>, Vec<_>) =
            of_chosen_accounts.partition(|cluster| facts_file(run, cluster.account.as_deref()).is_some());
        if recorded.is_empty() {
            refuse!("no account of these clusters has `facts` in the settings; add that, or name a file with --out");
        }
        for cluster in others {
            terminal::note(&format!(
                "Cluster {} has no account with `facts`, and is left out.\n",
                one_line(&cluster.name)
            ));
        }
        run.read(&recorded)
    }

    fn write(&self, recorded: &[Recorded]) -> Result<()> {
        let Some(first) = recorded.first() else { return Ok(()) };
        if first.out.as_os_str() == "-" {
            return terminal::print_json(&first.recording.text);
        }
        let mut inputs = files::Inputs::read_so_far();
        for Recorded { out, .. } in recorded {
            if file::is_recording(out) {
                // An earlier recording may lie in the folder that is recorded.
                inputs.forget(out);
            } else if self.out.is_none() && out.metadata().is_ok_and(|file| file.len() > 0) {
                refuse!("{} is not a facts file, so it was not replaced; remove it, or correct `facts`", out.display());
            }
        }
        let mut changes = Changes::protecting(inputs);
        for Recorded { out, recording, .. } in recorded {
            changes.replace(out, recording.text.clone(), Allowed::NamedByUser);
        }
        let folder = files::folder_of(first.out);
        if self.out.is_none() {
            std::fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        }
        changes.commit(&lock_folder(folder)?)
    }
}

fn facts_file<'a>(run: &Run<'a>, account: Option<&str>) -> Option<&'a Path> {
    run.settings.fleet.accounts.get(account?)?.facts.as_deref()
}

fn report_failure(outcome: &Outcome, cut_off: bool, shared: &Shared) -> Result<Status> {
    let status = shared.report(outcome)?;
    terminal::note("No facts were written.\n");
    Ok(match status {
        Status::Wrong if cut_off => Status::Unverified,
        Status::Passed => Status::CouldNotRun,
        other => other,
    })
}
