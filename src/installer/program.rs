//! The openshift-install program.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use crate::error::{Error, Result, refuse};
use crate::files::{FileId, note_input};
use crate::install_config::Architecture;
use crate::judge::Options;
use crate::plan::stream::Stream;
use crate::release::Release;

pub struct Installer {
    pub path: PathBuf,
    /// The output of `version`.
    version: String,
}

impl Installer {
    /// `None` if no path is given and there is none on `PATH`.
    pub fn find(path: Option<&Path>) -> Result<Option<Self>> {
        // A bare name that is a file here means that file, which `PATH` would not find.
        let here = |path: &Path| {
            if path.components().count() == 1 && path.is_file() { Path::new(".").join(path) } else { path.into() }
        };
        note_input(path.and_then(FileId::at));
        let mut installer = Self { path: path.map_or("openshift-install".into(), here), version: String::new() };
        match installer.ask(&["version"]) {
            Err(Error::Io { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => installer.version = other?,
        }
        Ok(Some(installer))
    }

    fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(&self.path);
        // With no input it fails instead of prompting.
        command.args(arguments).stdin(Stdio::null());
        command
    }

    fn ask(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command(arguments).stderr(Stdio::inherit()).output().map_err(Error::io("run", &self.path))?;
        if !output.status.success() {
            refuse!("`{} {}` failed ({})", self.path.display(), arguments.join(" "), output.status);
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    fn said(&self, label: &str) -> Option<&str> {
        self.version.lines().find_map(|line| line.strip_prefix(label)).map(str::trim)
    }

    /// A development build names a commit instead of a version, and its release image's tag tells more.
    fn release(&self) -> Result<Option<Release>> {
        let own = self.version.lines().next().and_then(|line| line.split_whitespace().last());
        let tag = self.said("release image").and_then(|image| image.rsplit(':').next());
        let is_version = |text: &&str| {
            text.trim_start_matches('v').split_once('.').is_some_and(|(major, _)| major.parse::<u8>().is_ok())
        };
        let release = own.into_iter().chain(tag).find(is_version).map(str::parse).transpose();
        release.map_err(|why| Error::Refused(format!("cannot work with {}: {why}", self.path.display())))
    }

    /// Takes on the installer's architecture and boot images, and its release unless the user `chose` one.
    pub fn inform(&self, options: &mut Options, chose_release: bool) -> Result<()> {
        if !chose_release {
            options.release = self.release()?.unwrap_or(options.release);
        }
        let only = self.said("release architecture").and_then(Architecture::parse);
        let default = self.said("default architecture").and_then(Architecture::parse).or(only);
        options.architectures = (default.unwrap_or_default(), only);
        if options.stream.is_none() {
            options.stream =
                Some(Stream::parse("the installer's reply", &self.ask(&["coreos", "print-stream-json"])?)?);
        }
        Ok(())
    }

    /// Its messages go to standard error as they come. `os_cloud` is passed on, so that both ask the same cloud.
    pub fn create_manifests(&self, directory: &Path, os_cloud: &str) -> Result<ExitStatus> {
        let mut command =
            self.command(&["create".as_ref(), "manifests".as_ref(), "--dir".as_ref(), directory.as_os_str()]);
        if !os_cloud.is_empty() {
            command.env("OS_CLOUD", os_cloud);
        }
        command.stdout(io::stderr()).status().map_err(Error::io("run", &self.path))
    }
}
