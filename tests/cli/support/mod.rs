//! The one way in which tests run the binary.

#[cfg(all(feature = "aws", feature = "azure", feature = "gcp", feature = "openstack"))]
pub mod mock;
pub mod pools;
pub mod table;
pub mod tree;

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const CLOUDS: [&str; 4] = ["aws", "azure", "gcp", "openstack"];
pub const BINARY: &str = env!("CARGO_BIN_EXE_shiftvet");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// Nothing listens here.
const NOWHERE: &str = "http://127.0.0.1:9";

/// A temporary working and home directory, with a copy of `examples/` whose facts are fresh.
pub struct Sandbox {
    folder: tempfile::TempDir,
    variables: Vec<(String, String)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap(), variables: Vec::new() };
        let now = format!("\"recorded\": \"{}\"", jiff::Timestamp::now());
        let recorded = regex::Regex::new(r#""recorded": "[^"]*""#).unwrap();
        let files = walkdir::WalkDir::new(Path::new(ROOT).join("examples")).into_iter().flatten();
        for file in files.filter(|entry| entry.file_type().is_file()) {
            let text = fs::read_to_string(file.path()).unwrap();
            sandbox.write(file.path().strip_prefix(ROOT).unwrap(), &*recorded.replace_all(&text, now.as_str()));
        }
        sandbox
    }

    /// Sets a variable for every later run.
    pub fn env(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.variables.push((name.to_owned(), value.as_ref().to_string_lossy().into_owned()));
        self
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Replaces the first `old` in a file, which must be there.
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no {old:?}");
        self.write(name, text.replacen(old, new, 1));
    }

    /// A program with no environment but dummy credentials and loopback endpoints, so that no SDK can reach out.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().current_dir(self.folder.path()).env("HOME", self.folder.path()).envs([
            ("PATH", "/usr/bin:/bin"),
            ("AWS_ACCESS_KEY_ID", "dummy"),
            ("AWS_SECRET_ACCESS_KEY", "dummy"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_ENDPOINT_URL", NOWHERE),
            ("AZURE_AUTHORITY_HOST", NOWHERE),
            ("SHIFTVET_AZURE_ENDPOINT", NOWHERE),
            ("AZURE_AUTH_LOCATION", "osServicePrincipal.json"),
            ("SHIFTVET_GCP_ENDPOINT", NOWHERE),
            ("GOOGLE_APPLICATION_CREDENTIALS", "gcp.json"),
            ("GCE_METADATA_HOST", "127.0.0.1:9"),
            ("KUBECONFIG", "kubeconfig"),
        ]);
        if !self.path("clouds.yaml").exists() {
            command.env("OS_CLIENT_CONFIG_FILE", Path::new(ROOT).join("tests/cli/support/no-clouds.yaml"));
        }
        command.envs(self.variables.iter().cloned());
        command
    }

    /// Runs shiftvet with arguments that are separated by spaces.
    pub fn run(&self, arguments: &str) -> Run {
        self.run_with(&arguments.split_whitespace().collect::<Vec<_>>(), "")
    }

    pub fn run_with(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        Run::of(self.command(BINARY).args(arguments), input)
    }

    /// `check`, as JSON, against the example facts of `cloud`.
    pub fn check(&self, cloud: &str, arguments: &str) -> Run {
        self.run(&format!("check {arguments} --facts examples/{cloud}/facts.json --format json"))
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        // The program may rightly stop before it has read everything.
        _ = child.stdin.take().unwrap().write_all(input.as_ref());
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!stderr.contains("panicked"), "{stderr}");
        Self { code: output.status.code().unwrap(), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.output().contains(text), "no {text:?} in:\n{}", self.output());
        self
    }

    pub fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON:\n{}", self.output()))
    }

    #[track_caller]
    pub fn findings(&self) -> Vec<Value> {
        self.json()["findings"].as_array().unwrap().clone()
    }

    /// The rule of every finding, in order.
    #[track_caller]
    pub fn rules(&self) -> Vec<String> {
        self.findings().iter().map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect()
    }
}
