//! Flags that every command takes, and the steps that they share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::catalogue::CATALOGUE;
use super::terminal;
use crate::check::{Context, Outcome, Policy, Status};
use crate::clouds::FactSource;
use crate::error::Result;
use crate::facts::{Access, Logins};
use crate::files::FolderLock;
use crate::finding::suggest;
use crate::openshift::{Platform, Release};
use crate::output::{github, json, markdown, plan, sarif, text};
use crate::settings::Settings;
use crate::yaml::secrets::{one_line, printable};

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
    /// In text, print only the findings and what could not be verified
    #[arg(long, short, global = true)]
    pub quiet: bool,
    /// Fail on warnings too
    #[arg(long, global = true, aliases = ["deny-warnings", "fail-on-warnings"])]
    strict: bool,
    /// The clouds.yaml entry for OpenStack input that names none
    #[arg(long, global = true, env = "OS_CLOUD", hide_env_values = true, value_name = "NAME")]
    os_cloud: Option<String>,
    /// Take the cloud's credentials from a cluster's Secret, mounted in this folder
    #[arg(long, global = true, value_name = "DIR")]
    cloud_secret: Option<PathBuf>,
    /// The longest that one request to a cloud may take, retries included, or one build of --expand
    #[arg(long, global = true, value_name = "SECONDS", default_value = "60", value_parser = parse_timeout)]
    timeout: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Github,
    Markdown,
}

pub fn parse_name(text: &str) -> Result<String, &'static str> {
    let name = text.trim();
    if name.is_empty() || name.contains(char::is_control) {
        return Err("expected a name");
    }
    Ok(name.to_owned())
}

pub fn parse_cloud(text: &str) -> Result<Platform, String> {
    let known = || Platform::all().map(Platform::key);
    let found = Platform::all().find(|platform| platform.key().eq_ignore_ascii_case(text));
    found.ok_or_else(|| format!("expected {}", suggest::alternatives(known())))
}

fn parse_timeout(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().or_else(|| Some(text.parse::<jiff::SignedDuration>().ok()?.as_secs_f64()));
    let sensible = seconds.filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0);
    sensible.map(Duration::from_secs_f64).ok_or_else(|| "expected a time such as 30, 30s or 2m".into())
}

impl Shared {
    pub fn access(&self) -> Access {
        Access { timeout: self.timeout, secret: self.cloud_secret.clone(), logins: Logins::new() }
    }

    pub fn fact_source(&self) -> Result<FactSource> {
        if self.facts.is_empty() { self.live_source(&self.access()) } else { FactSource::recorded(&self.facts) }
    }

    pub fn live_source(&self, access: &Access) -> Result<FactSource> {
        FactSource::live(access, terminal::show_progress)
    }

    pub fn context(&self, settings: &Settings) -> Context {
        Context {
            account_name: self.os_cloud.clone().unwrap_or_default(),
            health_checks: settings.health_checks.clone(),
            is_release_named: self.openshift_version.is_some(),
            ..Context::new(self.openshift_version.unwrap_or(Release::NEWEST))
        }
    }

    pub fn settings(&self) -> Result<Settings> {
        let mut settings = Settings::load(self.config.as_deref())?;
        settings.strict |= self.strict;
        Ok(settings)
    }

    pub fn report(&self, outcome: &Outcome) -> Result<Status> {
        match self.format {
            Format::Text if self.quiet => terminal::print_pieces(text::findings_only(outcome))?,
            Format::Text if outcome.base().is_some() => terminal::print_pieces(plan::render(outcome))?,
            Format::Markdown => terminal::print(&markdown::render(outcome))?,
            Format::Text => terminal::print_pieces(text::render(outcome))?,
            Format::Json => terminal::print_document(&json::document(outcome, None))?,
            Format::Sarif => terminal::print_document(&sarif::document(outcome))?,
            Format::Github => terminal::print_annotations(github::render(outcome))?,
        }
        if self.format != Format::Text {
            for refusal in outcome.refusals() {
                terminal::note(&format!("error: {}\n", printable(&refusal.to_string())));
            }
        }
        Ok(outcome.status())
    }

    /// Tells what was done, without spoiling a report that a program reads.
    pub fn say(&self, text: &str) -> Result<()> {
        if self.quiet { Ok(()) } else { self.show(text) }
    }

    /// Like [`Self::say`], for what was asked for, and so is printed even with `--quiet`.
    pub fn show(&self, text: &str) -> Result<()> {
        let text = printable(text) + "\n";
        if self.format != Format::Text {
            terminal::note(&text);
            return Ok(());
        }
        terminal::print(&text)
    }
}

/// `None` for standard output.
pub fn file_to_write(out: Option<&Path>) -> Option<&Path> {
    out.filter(|out| out.as_os_str() != "-")
}

pub fn lock_folder(folder: &Path) -> Result<FolderLock> {
    FolderLock::acquire(folder, || {
        terminal::note(&format!("Waiting for another run in {}.\n", one_line(&folder.to_string_lossy())));
    })
}

pub fn policy(settings: &Settings) -> Policy<'_> {
    Policy::new(&CATALOGUE, settings)
}
