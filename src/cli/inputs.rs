//! What the paths on a command line stand for: files, and install directories, which are judged as a whole.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;

use super::shared::{Shared, read_all};
use crate::error::Result;
use crate::facts::Facts;
use crate::files::FileId;
use crate::installer::{Directory, inspect};
use crate::judge::{self, Options, Verdict};
use crate::release::Release;
use crate::source::SourceFile;
use crate::source::input::discover;

pub struct Inputs {
    /// The path of each of `files`.
    pub paths: Vec<PathBuf>,
    pub files: Vec<SourceFile>,
    pub directories: Vec<(Directory, Release)>,
}

impl Inputs {
    pub fn read(named: &[PathBuf], shared: &Shared) -> Result<Self> {
        let mut folders = Vec::new();
        let paths = discover(named, |path| Directory::is_one(path).then(|| folders.push(path.to_owned())).is_some())?;
        let mut directories = Vec::new();
        let mut seen = HashSet::new();
        let mut folders = VecDeque::from(folders);
        while let Some(folder) = folders.pop_front() {
            if seen.insert(FileId::at(&folder)) {
                let directory = Directory::read(&folder)?;
                let release = shared.openshift_version.unwrap_or_else(|| directory.release());
                folders.extend(directory.nested.iter().cloned());
                directories.push((directory, release));
            }
        }
        Ok(Self { files: read_all(&paths)?, paths, directories })
    }

    /// The shared options, with the release of an install directory that is the whole input.
    pub fn options(&self, shared: &Shared) -> Options {
        match (self.directories.as_slice(), self.files.as_slice()) {
            ([(_, release)], []) => Options { release: *release, ..shared.options() },
            _ => shared.options(),
        }
    }

    pub fn judge(&self, options: &Options, facts: &Facts) -> Verdict {
        let inspected = self
            .directories
            .iter()
            .map(|(directory, release)| inspect(directory, &Options { release: *release, ..options.clone() }, facts));
        inspected.fold(judge::judge(&self.files, options, facts), Verdict::merge)
    }
}
