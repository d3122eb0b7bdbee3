//! Flags that every command takes, and the steps that they share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;

use super::output;
use crate::error::Result;
use crate::facts::{Access, Oracle};
use crate::files::FolderLock;
use crate::judge::{self, Options, Outcome, Status};
use crate::release::Release;
use crate::report::Format;
use crate::settings::Settings;
use crate::source::SourceFile;
use crate::source::secrets::{one_line, printable};

#[derive(clap::Args)]
#[command(next_help_heading = "Shared options")]
pub struct Shared {
    /// Ask this recording instead of the cloud, and open no connection; may repeat
    #[arg(long, global = true, value_name = "FILE")]
    pub facts: Vec<PathBuf>,
    /// Settings [default: shiftvet.yaml, if present]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The release whose names and defaults apply [default: the installer's when one is used, else the newest known]
    #[arg(long, global = true, value_name = "X.Y")]
    pub openshift_version: Option<Release>,
    /// How to report
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: Format,
    /// Fail on warnings too
    #[arg(long, global = true, aliases = ["deny-warnings", "fail-on-warnings"])]
    strict: bool,
    /// The clouds.yaml entry for OpenStack input that names none
    #[arg(long, global = true, env = "OS_CLOUD", hide_env_values = true, value_name = "NAME")]
    os_cloud: Option<String>,
    /// Take the cloud's credentials from a cluster's Secret, mounted in this folder
    #[arg(long, global = true, value_name = "DIR")]
    cloud_secret: Option<PathBuf>,
    /// The longest that one request to a cloud may take, retries included
    #[arg(long, global = true, value_name = "SECONDS", default_value = "60", value_parser = parse_timeout)]
    timeout: Duration,
}

fn parse_timeout(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().or_else(|| Some(text.parse::<jiff::SignedDuration>().ok()?.as_secs_f64()));
    let sensible = seconds.filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0);
    sensible.map(Duration::from_secs_f64).ok_or_else(|| "expected a time such as 30, 30s or 2m".into())
}

impl Shared {
    pub fn access(&self) -> Access {
        Access { timeout: self.timeout, secret: self.cloud_secret.clone() }
    }

    pub fn oracle(&self) -> Result<Oracle> {
        if self.facts.is_empty() { Oracle::live(&self.access()) } else { Oracle::recorded(&self.facts) }
    }

    pub fn options(&self) -> Options {
        let os_cloud = self.os_cloud.clone().unwrap_or_default();
        Options { os_cloud, ..Options::new(self.openshift_version.unwrap_or(Release::NEWEST)) }
    }

    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::load(self.config.as_deref())?;
        settings.strict |= self.strict;
        Ok(settings)
    }

    pub fn report(&self, outcome: &Outcome) -> Result<Status> {
        let report = self.format.render(outcome);
        match self.format {
            Format::Text => output::print(&report)?,
            Format::Json | Format::Sarif => output::print_json(&report)?,
            Format::Github => output::print_annotations(&report)?,
        }
        if self.format != Format::Text {
            outcome
                .refusals
                .iter()
                .for_each(|error| output::note(&format!("error: {}\n", printable(&error.to_string()))));
        }
        Ok(outcome.status())
    }

    /// Tells what was done, without spoiling a report that a program reads.
    pub fn say(&self, text: &str) -> Result<()> {
        let text = printable(text) + "\n";
        if self.format != Format::Text {
            output::note(&text);
            return Ok(());
        }
        output::print(&text)
    }
}

pub fn lock_folder(folder: &Path) -> Result<FolderLock> {
    FolderLock::acquire(folder, || {
        output::note(&format!("Waiting for another run in {}.\n", one_line(&folder.to_string_lossy())));
    })
}

pub fn read_all(paths: &[PathBuf]) -> Result<Vec<SourceFile>> {
    // Collected in full first, so that the error reported is the first in order.
    paths.par_iter().map(|path| SourceFile::read(path)).collect::<Vec<_>>().into_iter().collect()
}

pub fn examine(files: &[SourceFile], options: &Options, oracle: &mut Oracle, settings: &Settings) -> Result<Outcome> {
    let verdict = oracle.settle(|facts| Ok(judge::judge(files, options, facts)))?;
    Outcome::new(verdict, options, oracle, settings)
}
