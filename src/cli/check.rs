//! `shiftvet check`

use std::path::PathBuf;

use super::output;
use super::shared::{Shared, read_all};
use crate::error::Result;
use crate::facts::Oracle;
use crate::fix;
use crate::installer::{Directory, harden, inspect};
use crate::judge::{self, Options, Outcome, Status};
use crate::render::write::Changes;
use crate::source::SourceFile;
use crate::source::input::discover;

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
}

impl Check {
    pub fn run(self, shared: &Shared) -> Result<Status> {
        let settings = shared.settings()?;
        let mut folders = Vec::new();
        let paths =
            discover(&self.paths, |path| Directory::is_one(path).then(|| folders.push(path.to_owned())).is_some())?;
        let mut files = read_all(&paths)?;
        let directories: Vec<Directory> = folders.iter().map(|path| Directory::read(path)).collect::<Result<_>>()?;
        let mut oracle = if self.offline { Oracle::offline() } else { shared.oracle()? };
        let mut options = Options { offline: self.offline, ..shared.options() };
        let release = |directory: &Directory| shared.openshift_version.unwrap_or_else(|| directory.release());
        if let ([only], []) = (directories.as_slice(), files.as_slice()) {
            options.release = release(only);
        }
        if self.fix || self.diff {
            let fixed = fix::corrections(&files, &options, &settings);
            self.apply(fixed, &paths, &mut files, shared)?;
        }

        let verdict = oracle.settle(|facts| {
            let inspected =
                directories.iter().map(|it| inspect(it, &Options { release: release(it), ..options.clone() }, facts));
            Ok(inspected.fold(judge::judge(&files, &options, facts), judge::Verdict::merge))
        })?;
        let mut outcome = Outcome::new(verdict, &options, &oracle, &settings)?;
        directories.iter().for_each(|directory| harden(&mut outcome, directory));
        shared.report(&outcome)
    }

    fn apply(
        &self,
        fixed: Vec<(usize, String)>,
        paths: &[PathBuf],
        files: &mut [SourceFile],
        shared: &Shared,
    ) -> Result<()> {
        let (mut changes, mut written) = (Changes::default(), Vec::new());
        for (index, text) in fixed {
            let (path, file) = (&paths[index], &mut files[index]);
            if self.diff {
                shared.say(fix::diff(&file.name, &file.text, &text).trim_end())?;
            } else if std::fs::read(path).is_ok_and(|bytes| bytes == file.text.as_bytes()) && path.as_os_str() != "-" {
                changes.write(path, text.clone());
                written.push(format!("Fixed {}.", file.name));
                file.text = text;
            } else {
                output::note(&format!(
                    "{} is not a UTF-8 file, so it was not fixed; --diff shows the changes.\n",
                    file.name
                ));
            }
        }
        changes.apply()?;
        written.iter().try_for_each(|line| shared.say(line))
    }
}
