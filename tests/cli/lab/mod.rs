//! Tests against the lab's servers and the shared reference files. All are `#[ignore]`; `.ci/run` runs them.

#[cfg(all(feature = "cluster", feature = "openstack"))]
mod cluster;
mod cpms;
#[cfg(all(feature = "aws", feature = "azure", feature = "gcp", feature = "openstack"))]
mod faults;
mod install_dir;
mod manifests;
mod upstream;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{ROOT, Run, Sandbox};

/// A path in the shared folder: `$SHIFTVET_SHARED`, or `../shared` beside the package.
pub fn shared(path: impl AsRef<Path>) -> PathBuf {
    env::var_os("SHIFTVET_SHARED").map_or_else(|| Path::new(ROOT).join("../shared"), PathBuf::from).join(path)
}

/// The folder that holds a cloud's `golden` and `faults`.
pub fn cases(cloud: &str) -> PathBuf {
    shared(if cloud == "gcp" { "cases/gcp" } else { "cases" })
}

/// What `lab env` exports for one of `openstack`, `aws`, `azure`, `gcp` and `kube`.
pub fn variables(lab: &str) -> Vec<(String, String)> {
    let mut command = Command::new("bash");
    command.args(["-c", r#"settings=$("$0" env "$1") && eval "$settings" && env -0"#]).arg(shared("lab/lab")).arg(lab);
    command.env_clear().env("PATH", "/usr/bin:/bin");
    command.envs(env::vars().filter(|(name, _)| ["LAB_DIR", "LAB_PORT_BASE", "TMPDIR"].contains(&name.as_str())));
    let exported = Run::of(&mut command, "").exits(0).stdout;
    let pairs = exported.split('\0').filter_map(|pair| pair.split_once('='));
    // The shell adds these, and a PATH without the lab's tools would undo another lab's.
    let own = pairs.filter(|pair| !matches!(pair, ("PWD" | "SHLVL" | "_", _) | ("PATH", "/usr/bin:/bin")));
    own.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// A sandbox whose runs reach these labs.
pub fn sandbox(labs: &[&str]) -> Sandbox {
    let mut sandbox = Sandbox::new();
    for (name, value) in labs.iter().flat_map(|lab| variables(lab)) {
        sandbox.env(&name, value);
    }
    sandbox
}

/// Runs `oc` against the kube lab, with arguments that are separated by spaces.
pub fn oc(sandbox: &Sandbox, arguments: &str, input: impl AsRef<[u8]>) -> Run {
    Run::of(sandbox.command("oc").envs(variables("kube")).args(arguments.split_whitespace()), input)
}
