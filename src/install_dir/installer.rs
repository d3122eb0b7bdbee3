//! The openshift-install program.

use std::io;
use std::path::Path;
use std::process::ExitStatus;

use crate::check::Context;
use crate::error::{Error, Result, refuse};
use crate::files::{FileId, note_input};
use crate::openshift::Release;
use crate::openshift::install_config::Architecture;
use crate::process::Program;
use crate::provider::stream::Stream;

pub struct Installer {
    program: Program,
    /// The output of `version`.
    version: String,
}

impl Installer {
    /// `None` if there is none at `path`, or, without a path, none on `PATH`.
    pub fn find(path: Option<&Path>) -> Result<Option<Self>> {
        note_input(path.and_then(FileId::at));
        let program = path.map_or_else(|| Program::on_path("openshift-install"), Program::at);
        match program.ask(&["version"]) {
            Ok(version) => Ok(Some(Self { program, version })),
            Err(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn path(&self) -> &Path {
        &self.program.path
    }

    /// What follows `label` in the output of `version`.
    fn version_line(&self, label: &str) -> Option<&str> {
        self.version.lines().find_map(|line| line.strip_prefix(label)).map(str::trim)
    }

    /// A development build names a commit instead of a version, and its release image's tag tells more.
    fn release(&self) -> Result<Option<Release>> {
        let own = self.version.lines().next().and_then(|line| line.split_whitespace().last());
        let tag = self.version_line("release image").and_then(|image| image.rsplit(':').next());
        let Some(version) = own.into_iter().chain(tag).find(|text| is_version(text)) else { return Ok(None) };
        match version.parse() {
            Ok(release) => Ok(Some(release)),
            Err(why) => refuse!("cannot work with {}: {why}", self.path().display()),
        }
    }

    /// Takes on the installer's architecture and boot images, and its release unless the user chose one.
    pub fn inform(&self, context: &mut Context) -> Result<()> {
        if !context.is_release_named {
            context.name_release(self.release()?);
        }
        let only = self.version_line("release architecture").and_then(Architecture::parse);
        let default = self.version_line("default architecture").and_then(Architecture::parse).or(only);
        context.default_architecture = default.unwrap_or_default();
        context.release_architecture = only;
        if context.stream.is_none() {
            let reply = self.program.ask(&["coreos", "print-stream-json"])?;
            context.stream = Some(Stream::parse("the installer's reply", &reply)?);
        }
        Ok(())
    }

    /// Its messages go to standard error as they come. `account_name` is passed on, so that both ask the same cloud.
    pub fn create_manifests(&self, directory: &Path, account_name: &str) -> Result<ExitStatus> {
        let arguments = ["create".as_ref(), "manifests".as_ref(), "--dir".as_ref(), directory.as_os_str()];
        let variables: &[_] = if account_name.is_empty() { &[] } else { &[("OS_CLOUD", account_name)] };
        self.program.run(&arguments, variables)
    }
}

fn is_version(text: &str) -> bool {
    text.trim_start_matches('v').split_once('.').is_some_and(|(major, _)| major.parse::<u8>().is_ok())
}
