//! `shiftvet render`

use std::path::{Path, PathBuf};

use super::install_dir;
use super::shared::{Shared, examine, lock_folder};
use crate::error::{Result, refuse};
use crate::files::{Allowed, Changes, Inputs, Owner, names_in};
use crate::installer::{Directory, Installer};
use crate::judge::{Options, Outcome, Status};
use crate::machine_api::names::is_subdomain;
use crate::plan::Mode;
use crate::plan::stream::Stream;
use crate::render::{Manifest, is_rendered_name, manifests, was_rendered};
use crate::source::SourceFile;
use crate::source::edit::value_of;
use crate::source::secrets::one_line;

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
        let stream = self.coreos_stream.as_deref().map(SourceFile::read).transpose()?;
        let stream = stream.map(|file| Stream::parse(&file.name, file.content())).transpose()?;
        let mut options = Options {
            mode: Mode::Choose,
            infra_id: self.infra_id,
            stream,
            bootstrap_size: self.bootstrap_type,
            ..shared.options()
        };
        let config = self.config.as_deref().map(SourceFile::read).transpose()?;
        match (self.install_dir, config, self.out) {
            (Some(path), config, _) => {
                Directory::require(&path)?;
                let lock = lock_folder(&path)?;
                let directory = Directory::read(&path)?;
                options.release = shared.openshift_version.unwrap_or_else(|| directory.release());
                let job = install_dir::Job {
                    directory: &directory,
                    lock: &lock,
                    config: config.as_ref(),
                    made_earlier: true,
                    force: self.force,
                };
                job.run(shared, options, &mut shared.oracle()?)
            }
            (None, Some(config), Some(out)) => render_to(&out, config, options, self.force, shared),
            _ => refuse!("name an install-config and --out, or --install-dir"),
        }
    }
}

fn render_to(out: &Path, config: SourceFile, mut options: Options, force: bool, shared: &Shared) -> Result<Status> {
    if Directory::is_used(out) {
        refuse!(
            "{} is an install directory, where these files alone would be lost or disagree with others; use --install-dir",
            out.display()
        );
    }
    // OpenStack's boot image is named after the cluster, so there the installer has nothing to tell.
    let on_openstack = value_of(&config.text)
        .is_ok_and(|it| !crate::installer::member(crate::installer::member(&it, "platform"), "openstack").is_null());
    if let Some(installer) =
        (options.stream.is_none() && !on_openstack).then(|| Installer::find(None)).transpose()?.flatten()
    {
        installer.inform(&mut options, shared.openshift_version.is_some())?;
    }
    let settings = shared.settings()?;
    let outcome = examine(&[config], &options, &mut shared.oracle()?, &settings)?;
    let Some(verified) = outcome.verified() else { return write_nothing(shared, &outcome) };
    let manifests = manifests(verified, &settings.health_checks)?;
    let folder = out.join("openshift");
    let kept = write_manifests(&folder, &manifests, force)?;
    shared.report(&outcome)?;
    for name in kept {
        shared.say(&format!("Kept {name}, which is yours and was not checked."))?;
    }
    shared.say(&format!("Wrote {} manifests to {}.", manifests.len(), folder.display()))?;
    Ok(Status::Passed)
}

/// Removes what an earlier render left and this one has no place for. Returns the user's files that are named like it.
fn write_manifests(folder: &Path, manifests: &[Manifest], force: bool) -> Result<Vec<String>> {
    let lock = lock_folder(folder)?;
    let mut changes = Changes::protecting(Inputs::read_so_far()).forced(force);
    let mut kept = Vec::new();
    for name in names_in(folder)? {
        let path = folder.join(&name);
        if !is_rendered_name(&name) || manifests.iter().any(|manifest| name == *manifest.file.name) {
            continue;
        }
        if std::fs::read_to_string(&path).is_ok_and(|text| was_rendered(&name, &text)) {
            changes.remove(path, Allowed::Owned(Owner::Shiftvet));
        } else {
            kept.push(one_line(&name));
        }
    }
    for Manifest { file, .. } in manifests {
        changes.replace(folder.join(&*file.name), file.text.clone(), Allowed::Owned(Owner::Shiftvet));
    }
    changes.commit(&lock)?;
    Ok(kept)
}

/// Reports why there is no verified plan.
pub fn write_nothing(shared: &Shared, outcome: &Outcome) -> Result<Status> {
    let status = shared.report(outcome)?;
    shared.say("Nothing was written.")?;
    Ok(status)
}
