//! `shiftvet facts`

use std::path::PathBuf;

use super::inputs::NamedInputs;
use super::shared::{Shared, lock_folder, policy};
use super::terminal;
use crate::check::Status;
use crate::clouds::recording::Recording;
use crate::error::{Result, refuse};
use crate::facts::file;
use crate::files::{self, Allowed, Changes};
use crate::yaml::secrets::one_line;

/// Record what the cloud says, for use where there are no credentials
#[derive(clap::Args)]
#[command(after_help = "Example:\n  shiftvet facts install-config.yaml --out facts.json")]
pub struct Record {
    /// The install-configs and manifests to record facts for: files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The file to write, or - for standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Record {
    pub fn run(self, shared: &Shared) -> Result<Status> {
        if !shared.facts.is_empty() {
            refuse!("`facts` asks the cloud, so it takes no --facts; name the file to write with --out");
        }
        let inputs = NamedInputs::read(&self.paths, shared)?;
        let settings = shared.settings()?;
        let context = inputs.context(shared.context(&settings));
        let mut fact_source = shared.fact_source()?;
        let results = fact_source.settle(|facts| {
            let results = inputs.check(&context, facts);
            facts.want_catalogues();
            Ok(results)
        })?;
        let outcome = policy(&settings).apply(results, &context, &fact_source)?;
        // A recording made without access would replace a good one with nothing.
        let cut_off = outcome.unverified().iter().any(|entry| entry.blocking && !entry.why.is_beyond_the_cloud());
        let recording = if cut_off { None } else { fact_source.facts.record()? };
        let Some(Recording { text, accounts, gaps }) = recording else {
            let status = shared.report(&outcome)?;
            terminal::note("No facts were written.\n");
            return Ok(match status {
                Status::Wrong if cut_off => Status::Unverified,
                Status::Passed => Status::CouldNotRun,
                other => other,
            });
        };
        for why in gaps {
            terminal::note(&format!("Not recorded: {}\n", one_line(&why)));
        }
        if self.out.as_os_str() == "-" {
            terminal::print_json(&text)?;
        } else {
            self.write(text)?;
        }
        terminal::note(&format!("Recorded {accounts} in {}.\n", self.out.display()));
        if outcome.errors().next().is_some() {
            terminal::note("The input has errors; `shiftvet check` shows them.\n");
        }
        Ok(Status::Passed)
    }

    fn write(&self, text: String) -> Result<()> {
        let mut inputs = files::Inputs::read_so_far();
        // An earlier recording may lie in the folder that is recorded.
        if file::is_recording(&self.out) {
            inputs.forget(&self.out);
        }
        let mut changes = Changes::protecting(inputs);
        changes.replace(&self.out, text, Allowed::NamedByUser);
        changes.commit(&lock_folder(files::folder_of(&self.out))?)
    }
}
