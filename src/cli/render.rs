//! `shiftvet render`

use std::path::PathBuf;

use super::shared::{Shared, examine};
use crate::error::{Result, refuse};
use crate::judge::{Options, Status};
use crate::machine_api::names::is_subdomain;
use crate::plan::Mode;
use crate::plan::stream::Stream;
use crate::render::write::{Changes, is_leftover, names_in};
use crate::render::{is_rendered_name, manifests};
use crate::source::SourceFile;

/// Check an install-config, then write its Machines, MachineSets and ControlPlaneMachineSet
#[derive(clap::Args)]
#[command(after_help = "Example:\n  shiftvet render install-config.yaml --out manifests --infra-id demo-x7k2p")]
pub struct Render {
    /// The install-config
    #[arg(id = "install_config", value_name = "CONFIG")]
    config: PathBuf,
    /// Write to DIR/openshift/, under the installer's file names
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The infrastructure name, which every name and tag starts with
    #[arg(long, value_name = "ID", value_parser = parse_infra_id)]
    infra_id: String,
    /// The output of `openshift-install coreos print-stream-json` [default: ask the installer on PATH]
    #[arg(long, value_name = "FILE")]
    coreos_stream: Option<PathBuf>,
}

fn parse_infra_id(text: &str) -> Result<String, String> {
    let valid = is_subdomain(text) && text.len() <= 27 && !text.contains('.');
    valid.then(|| text.to_owned()).ok_or_else(|| "expected up to 27 lower-case letters, digits and dashes".into())
}

impl Render {
    pub fn run(self, shared: &Shared) -> Result<Status> {
        let stream = self.coreos_stream.as_deref().map(SourceFile::read).transpose()?;
        let stream = stream.map(|file| Stream::parse(&file.name, file.content())).transpose()?;
        let options = Options { mode: Mode::Choose, infra_id: Some(self.infra_id), stream, ..shared.options() };
        let outcome =
            examine(&[SourceFile::read(&self.config)?], &options, &mut shared.oracle()?, &shared.settings()?)?;
        let Some(verified) = outcome.verified() else {
            if outcome.status() == Status::Passed {
                refuse!("{} is not an install-config", self.config.display());
            }
            let status = shared.report(&outcome)?;
            shared.say("Nothing was written.")?;
            return Ok(status);
        };
        let (manifests, folder) = (manifests(verified)?, self.out.join("openshift"));
        let mut changes = Changes::default();
        for name in names_in(&folder)? {
            let wanted = manifests.iter().any(|manifest| name.starts_with(&*manifest.file.name));
            if !wanted && (is_rendered_name(&name) || is_leftover(&name)) {
                changes.remove(folder.join(name));
            }
        }
        for manifest in &manifests {
            changes.write(folder.join(&*manifest.file.name), manifest.file.text.clone());
        }
        changes.apply()?;
        shared.report(&outcome)?;
        shared.say(&format!("Wrote {} manifests to {}.", manifests.len(), folder.display()))?;
        Ok(Status::Passed)
    }
}
