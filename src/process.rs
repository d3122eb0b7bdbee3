//! Running another program.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use crate::error::{Error, Result, refuse};

const MAX_OUTPUT_BYTES: u64 = 256 << 20;
const POLL_EVERY: Duration = Duration::from_millis(2);

/// Why a program's output is not to be had. Each completes "`helm` …".
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("is not on the PATH")]
    Missing,
    #[error("took more than {0:?}; raise --timeout")]
    TooSlow(Duration),
    #[error("printed more than {} MiB", MAX_OUTPUT_BYTES >> 20)]
    TooMuch,
    /// What it wrote to standard error, which may quote its input.
    #[error("failed")]
    Complaint(String),
    #[error("could not be run: {0}")]
    Io(#[from] io::Error),
}

pub struct Program {
    pub path: PathBuf,
    /// Added to its environment.
    variables: Vec<(&'static str, OsString)>,
}

impl Program {
    /// A bare name that is a file here means that file, which `PATH` would not find.
    pub fn at(path: &Path) -> Self {
        let is_bare_name = path.components().count() == 1;
        Self {
            path: if is_bare_name && path.is_file() { Path::new(".").join(path) } else { path.to_owned() },
            variables: Vec::new(),
        }
    }

    pub fn on_path(name: &str) -> Self {
        Self { path: name.into(), variables: Vec::new() }
    }

    pub fn with_variable(mut self, name: &'static str, value: impl Into<OsString>) -> Self {
        self.variables.push((name, value.into()));
        self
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

    /// What it prints, if it succeeds in time. The user sees none of it.
    pub fn capture(&self, arguments: &[&OsStr], time_limit: Duration) -> Result<Vec<u8>, Failure> {
        // Files without a name cannot fill up as pipes do, and leave nothing behind.
        let (mut output, mut complaints) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let spawned = self.command(arguments).stdout(output.try_clone()?).stderr(complaints.try_clone()?).spawn();
        let mut child = match spawned {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(Failure::Missing),
            spawned => spawned?,
        };
        let started = Instant::now();
        loop {
            let status = child.try_wait()?;
            let is_too_much = output.metadata()?.len().max(complaints.metadata()?.len()) > MAX_OUTPUT_BYTES;
            if is_too_much || (status.is_none() && started.elapsed() > time_limit) {
                child.kill()?;
                child.wait()?;
                return Err(if is_too_much { Failure::TooMuch } else { Failure::TooSlow(time_limit) });
            }
            match status {
                None => std::thread::sleep(POLL_EVERY),
                Some(status) if status.success() => return Ok(read_back(&mut output)?),
                Some(_) => {
                    return Err(Failure::Complaint(String::from_utf8_lossy(&read_back(&mut complaints)?).into()));
                }
            }
        }
    }

    fn command(&self, arguments: &[impl AsRef<OsStr>]) -> Command {
        let mut command = Command::new(&self.path);
        // With no input it fails instead of prompting.
        command.args(arguments).envs(self.variables.iter().cloned()).stdin(Stdio::null());
        command
    }
}

fn read_back(file: &mut File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
