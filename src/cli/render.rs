//! `shiftvet render`

use std::path::{Path, PathBuf};

use super::shared::{Shared, lock_folder, policy};
use crate::check::{Context, Outcome, Status};
use crate::clouds::limits_of;
use crate::error::{Result, refuse};
use crate::generate::{manifests, write_manifests};
use crate::install_dir::{Directory, Installer, Job, JobOutcome, platform_named_in};
use crate::openshift::machine_api::names::is_subdomain;
use crate::provider::Mode;
use crate::provider::stream::Stream;
use crate::settings::Settings;
use crate::yaml::SourceFile;
use crate::yaml::edit::value_of;

/// Check an install-config, then write its Machines, MachineSets and ControlPlaneMachineSet
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  shiftvet render install-config.yaml --out manifests --infra-id demo-x7k2p\n  shiftvet render --install-dir cluster"
)]
pub struct Render {
    /// The install-config [default with --install-dir: the one that the installer consumed]
    #[arg(id = "install_config", value_name = "CONFIG", required_unless_present = "install_dir")]
    config: Option<PathBuf>,
    /// Write to DIR/openshift/, under the installer's file names
    #[arg(long, value_name = "DIR", required_unless_present = "install_dir")]
    out: Option<PathBuf>,
    /// The infrastructure name, which every name and tag starts with
    #[arg(long, value_name = "ID", value_parser = parse_infra_id, required_unless_present = "install_dir")]
    infra_id: Option<String>,
    /// The output of `openshift-install coreos print-stream-json` [default: ask the installer on PATH]
    #[arg(long, value_name = "FILE")]
    coreos_stream: Option<PathBuf>,
    /// Instead, make the directory that `openshift-install create manifests` wrote agree with the plan
    #[arg(long, value_name = "DIR", conflicts_with_all = ["out", "infra_id"])]
    install_dir: Option<PathBuf>,
    /// With --install-dir, the bootstrap's size [default: the control plane's]
    #[arg(long, value_name = "TYPE", conflicts_with_all = ["out", "infra_id"])]
    bootstrap_type: Option<String>,
    /// Replace or remove manifests that shiftvet did not write, or that have been edited since
    #[arg(long)]
    force: bool,
}

fn parse_infra_id(text: &str) -> Result<String, String> {
    let valid = is_subdomain(text) && text.len() <= 27 && !text.contains('.');
    valid.then(|| text.to_owned()).ok_or_else(|| "expected up to 27 lower-case letters, digits and dashes".into())
}

impl Render {
    pub fn run(self, shared: &Shared) -> Result<Status> {
        let stream = self.coreos_stream.as_deref().map(read_stream).transpose()?;
        let settings = shared.settings()?;
        let mut context = Context {
            mode: Mode::Choose,
            infra_id: self.infra_id,
            stream,
            bootstrap_size: self.bootstrap_type,
            ..shared.context(&settings)
        };
        let config = self.config.as_deref().map(SourceFile::read).transpose()?;
        match (self.install_dir, config, self.out) {
            (Some(path), config, _) => {
                Directory::require(&path)?;
                let lock = lock_folder(&path)?;
                let directory = Directory::read(&path)?;
                directory.inform(&mut context);
                let job = Job {
                    directory: &directory,
                    lock: &lock,
                    config: config.as_ref(),
                    made_earlier: true,
                    force: self.force,
                };
                report_job(job.run(policy(&settings), context, &mut shared.fact_source()?)?, &directory, shared)
            }
            (None, Some(config), Some(out)) => render_to(&out, config, context, &settings, self.force, shared),
            _ => refuse!("name an install-config and --out, or --install-dir"),
        }
    }
}

fn read_stream(path: &Path) -> Result<Stream> {
    let file = SourceFile::read(path)?;
    Stream::parse(&file.name, file.content())
}

fn render_to(
    out: &Path,
    config: SourceFile,
    mut context: Context,
    settings: &Settings,
    force: bool,
    shared: &Shared,
) -> Result<Status> {
    if Directory::is_used(out) {
        refuse!(
            "{} is an install directory, where these files alone would be lost or disagree with others; use --install-dir",
            out.display()
        );
    }
    let platform = value_of(&config.text).ok().and_then(|config| platform_named_in(&config));
    let needs_boot_images =
        context.stream.is_none() && platform.is_none_or(|platform| limits_of(platform).uses_coreos_stream);
    if needs_boot_images && let Some(installer) = Installer::find(None)? {
        installer.inform(&mut context)?;
    }
    let outcome = policy(settings).check_files(&[config], &context, &mut shared.fact_source()?)?;
    let Some(verified) = outcome.verified() else { return write_nothing(shared, &outcome) };
    let manifests = manifests(verified, &settings.health_checks)?;
    let folder = out.join("openshift");
    let kept = write_manifests(&folder, &lock_folder(&folder)?, &manifests, force)?;
    shared.report(&outcome)?;
    for name in kept {
        shared.say(&format!("Kept {name}, which is yours and was not checked."))?;
    }
    shared.say(&format!("Wrote {} manifests to {}.", manifests.len(), folder.display()))?;
    Ok(Status::Passed)
}

/// Reports why there is no verified plan.
pub fn write_nothing(shared: &Shared, outcome: &Outcome) -> Result<Status> {
    let status = shared.report(outcome)?;
    shared.say("Nothing was written.")?;
    Ok(status)
}

pub fn report_job(done: JobOutcome, directory: &Directory, shared: &Shared) -> Result<Status> {
    let Some(changes) = done.changes else { return write_nothing(shared, &done.outcome) };
    shared.report(&done.outcome)?;
    let path = directory.path.display();
    if changes.is_empty() {
        shared.say(&format!("{path} already agrees with the plan; nothing was changed."))?;
    } else {
        shared.say(&format!("Changed in {path}:\n  {}", changes.join("\n  ")))?;
    }
    Ok(Status::Passed)
}
