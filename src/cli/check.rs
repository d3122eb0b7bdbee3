//! `shiftvet check`

use std::path::PathBuf;

use super::inputs::NamedInputs;
use super::shared::{Shared, lock_folder, policy};
use super::terminal;
use crate::check::{Context, Status};
use crate::clouds::FactSource;
use crate::error::{Error, Result};
use crate::files::{self, Allowed, Changes};
use crate::fix;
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
            if !inputs.directories.is_empty() {
                terminal::note(
                    "An install directory is not fixed file by file; `shiftvet render --install-dir` mends it.\n",
                );
            }
            self.apply(fix::corrections(&inputs.files, &context, &policy(&settings)), &mut inputs, shared)?;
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

    fn apply(&self, fixed: Vec<(usize, String)>, inputs: &mut NamedInputs, shared: &Shared) -> Result<()> {
        let mut changes = Changes::protecting(files::Inputs::read_so_far());
        let mut written = Vec::new();
        for (index, text) in fixed {
            let (path, file) = (&inputs.paths[index], &mut inputs.files[index]);
            let name = one_line(&file.name);
            if self.diff {
                shared.say(fix::diff(&file.name, &file.text, &text).trim_end())?;
            } else if path.as_os_str() == "-" || !path.is_file() {
                terminal::note(&format!("{name} is no file that can be rewritten; --diff shows the changes.\n"));
            } else if std::fs::read(path).is_ok_and(|bytes| std::str::from_utf8(&bytes).is_err()) {
                terminal::note(&format!(
                    "{name} is not a UTF-8 file, so it was not fixed; --diff shows the changes.\n"
                ));
            } else {
                let was = std::mem::replace(&mut file.text, text.clone());
                changes.replace(path, text, Allowed::Edit { was });
                written.push((path, name));
            }
        }
        if let Some((first, _)) = written.first() {
            let first = first.canonicalize().map_err(Error::io("write", first))?;
            changes.commit(&lock_folder(files::folder_of(&first))?)?;
        }
        written.iter().try_for_each(|(_, name)| shared.say(&format!("Fixed {name}.")))
    }
}
