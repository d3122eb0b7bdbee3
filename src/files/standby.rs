//! A second process that stands by while files are written. No system renames several files in one step, and a killed
//! run cannot clean up; this process then puts the old files back at once.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::FolderLock;
use crate::error::Result;

/// Set for the second process only. It names the folder with the journal.
const VARIABLE: &str = "SHIFTVET_STANDBY_FOR";

pub(super) struct Standby(Option<Child>);

impl Standby {
    /// If it cannot start, the next run in the folder does its work.
    pub fn start(folder: &Path) -> Self {
        // A group of its own keeps Ctrl-C from reaching it. It shares our output, so whoever reads that waits for it.
        let spawn =
            |program| Command::new(program).env(VARIABLE, folder).stdin(Stdio::piped()).process_group(0).spawn();
        Self(std::env::current_exe().and_then(spawn).ok())
    }
}

impl Drop for Standby {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            _ = child.kill();
            _ = child.wait();
        }
    }
}

/// The folder to watch over, if this is the second process.
pub fn assigned_folder() -> Option<PathBuf> {
    std::env::var_os(VARIABLE).map(PathBuf::from)
}

/// Standard input ends when the first process does. Had that finished, it would have ended this one first.
pub fn watch(folder: &Path) -> Result<()> {
    _ = io::copy(&mut io::stdin(), &mut io::sink());
    FolderLock::acquire(folder, || {}).map(drop)
}
