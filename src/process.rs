//! Running another program.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use crate::error::{Error, Result, refuse};

pub struct Program {
    pub path: PathBuf,
}

impl Program {
    /// A bare name that is a file here means that file, which `PATH` would not find.
    pub fn at(path: &Path) -> Self {
        let is_bare_name = path.components().count() == 1;
        Self { path: if is_bare_name && path.is_file() { Path::new(".").join(path) } else { path.to_owned() } }
    }

    pub fn on_path(name: &str) -> Self {
        Self { path: name.into() }
    }

    /// What it prints. Its complaints go to standard error.
    pub fn ask(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command(arguments).stderr(Stdio::inherit()).output().map_err(Error::io("run", &self.path))?;
        if !output.status.success() {
            refuse!("`{} {}` failed ({})", self.path.display(), arguments.join(" "), output.status);
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// All that it prints goes to standard error, since standard output is for the report.
    pub fn run(&self, arguments: &[&OsStr], variables: &[(&str, &str)]) -> Result<ExitStatus> {
        let mut command = self.command(arguments);
        command.envs(variables.iter().copied()).stdout(io::stderr());
        command.status().map_err(Error::io("run", &self.path))
    }

    fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(&self.path);
        // With no input it fails instead of prompting.
        command.args(arguments).stdin(Stdio::null());
        command
    }
}
