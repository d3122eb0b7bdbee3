//! `shiftvet facts`

use std::path::PathBuf;

use super::inputs::Inputs;
use super::output;
use super::shared::{Shared, lock_folder};
use crate::error::{Result, refuse};
use crate::facts::file;
use crate::files::{self, Allowed, Changes};
use crate::judge::{self, Outcome, Status};
use crate::source::secrets::one_line;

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
        let inputs = Inputs::read(&self.paths, shared)?;
        let (settings, options, mut oracle) = (shared.settings()?, inputs.options(shared), shared.oracle()?);
        let verdict = oracle.settle(|facts| {
            let verdict = inputs.judge(&options, facts);
            file::want_catalogues(facts);
            Ok(verdict)
        })?;
        let outcome = Outcome::new(verdict, &options, &oracle, &settings)?;
        // A recording made without access would replace a good one with nothing.
        let not_the_clouds_fault = [judge::UNSUPPORTED_PLATFORM, judge::SUPPRESSED];
        let cut_off =
            outcome.unverified.iter().any(|entry| entry.blocking && !not_the_clouds_fault.contains(&&*entry.why));
        let Some((text, places)) = file::record(&oracle.facts)?.filter(|_| !cut_off) else {
            let status = shared.report(&outcome)?;
            output::note("No facts were written.\n");
            return Ok(match status {
                Status::Wrong if cut_off => Status::Unverified,
                Status::Passed => Status::CouldNotRun,
                other => other,
            });
        };
        for why in file::gaps(&text) {
            output::note(&format!("Not recorded: {}\n", one_line(&why)));
        }
        if self.out.as_os_str() == "-" {
            output::print_json(&text)?;
        } else {
            self.write(text)?;
        }
        output::note(&format!("Recorded {places} in {}.\n", self.out.display()));
        if outcome.errors() > 0 {
            output::note("The input has errors; `shiftvet check` shows them.\n");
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
