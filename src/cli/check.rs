//! `shiftvet check`

use std::path::{Path, PathBuf};

use super::inputs::NamedInputs;
use super::shared::{Shared, lock_folder, policy};
use super::terminal;
use crate::check::{Context, Policy, Status};
use crate::clouds::FactSource;
use crate::error::{Error, Result};
use crate::files::{self, Allowed, Changes};
use crate::fix::{self, Correction};
use crate::install_dir::before_install;
use crate::yaml::secrets::one_line;

/// Judge install-configs, machine manifests and install directories
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  shiftvet check install-config.yaml\n  kustomize build . | shiftvet check - --facts facts.json"
)]
pub struct Check {
    /// Files, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run only the rules that need no cloud
    #[arg(long, conflicts_with = "facts")]
    offline: bool,
    /// Apply the corrections that have exactly one right answer, then check. An Active control plane is never changed
    #[arg(long)]
    fix: bool,
    /// Show what --fix would change, and change nothing
    #[arg(long)]
    diff: bool,
    /// Pass when the paths hold nothing to check, as a hook needs
    #[arg(long)]
    allow_empty: bool,
}

impl Check {
    pub fn run(self, shared: &Shared) -> Result<Status> {
        let settings = shared.settings()?;
        let mut inputs = NamedInputs::read(&self.paths, shared)?;
        let mut fact_source = if self.offline { FactSource::offline() } else { shared.fact_source()? };
        let context = Context { offline: self.offline, ..inputs.context(shared.context(&settings)) };
        if self.fix || self.diff {
            self.correct(&mut inputs, &context, &policy(&settings), shared)?;
        }
        let results = fact_source.settle(|facts| Ok(inputs.check(&context, facts)))?;
        if self.allow_empty && results.is_empty() && results.refusals.is_empty() {
            return Ok(Status::Passed);
        }
        let mut policy = policy(&settings);
        for (directory, _) in &inputs.directories {
            policy = policy.with_override(before_install(directory));
        }
        shared.report(&policy.apply(results, &context, &fact_source)?)
    }

    fn correct(&self, inputs: &mut NamedInputs, context: &Context, policy: &Policy, shared: &Shared) -> Result<()> {
        if !inputs.directories.is_empty() {
            terminal::note(
                "An install directory is not fixed file by file; `shiftvet render --install-dir` mends it. \
                 To fix a file that you added there, name that file.\n",
            );
        }
        let corrections = fix::corrections(&inputs.files, context, policy);
        if !self.diff {
            return write_corrections(corrections, inputs, shared);
        }
        for Correction { file, text } in corrections {
            let file = &inputs.files[file];
            shared.say(fix::diff(&file.name, &file.text, &text).trim_end())?;
        }
        Ok(())
    }
}

/// The inputs get their new text too, since they are checked next.
fn write_corrections(corrections: Vec<Correction>, inputs: &mut NamedInputs, shared: &Shared) -> Result<()> {
    let mut changes = Changes::protecting(files::Inputs::read_so_far());
    let mut fixed = Vec::new();
    for correction in corrections {
        let path = &inputs.paths[correction.file];
        let file = &mut inputs.files[correction.file];
        if let Some(why) = why_not_rewritable(path) {
            terminal::note(&format!("{} {why}; --diff shows the changes.\n", one_line(&file.name)));
            continue;
        }
        let was = std::mem::replace(&mut file.text, correction.text.clone());
        changes.replace(path, correction.text, Allowed::Edit { was });
        fixed.push(path);
    }
    let Some(first) = fixed.first() else { return Ok(()) };
    let first = first.canonicalize().map_err(Error::io("write", first))?;
    changes.commit(&lock_folder(files::folder_of(&first))?)?;
    for path in fixed {
        shared.say(&format!("Fixed {}.", one_line(&path.to_string_lossy())))?;
    }
    Ok(())
}

fn why_not_rewritable(path: &Path) -> Option<&'static str> {
    if path.as_os_str() == "-" || !path.is_file() {
        Some("is no file that can be rewritten")
    } else if std::fs::read(path).is_ok_and(|bytes| std::str::from_utf8(&bytes).is_err()) {
        Some("is not a UTF-8 file, so it was not fixed")
    } else {
        None
    }
}
