//! What the paths on a command line stand for: files, and install directories, which are judged as a whole.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;

use super::shared::Shared;
use crate::check::{Context, Results, check_files};
use crate::clouds::Facts;
use crate::error::Result;
use crate::files::FileId;
use crate::input::{discover, read_all};
use crate::install_dir::{Directory, inspect};
use crate::openshift::Release;
use crate::yaml::SourceFile;

pub struct NamedInputs {
    /// The path of each of `files`.
    pub paths: Vec<PathBuf>,
    pub files: Vec<SourceFile>,
    pub directories: Vec<(Directory, Release)>,
}

impl NamedInputs {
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

    /// An install directory that is the whole input gives the run its release.
    pub fn context(&self, shared: Context) -> Context {
        match (self.directories.as_slice(), self.files.as_slice()) {
            ([(_, release)], []) => Context { release: *release, ..shared },
            _ => shared,
        }
    }

    pub fn check(&self, context: &Context, facts: &Facts) -> Results {
        let inspected = self
            .directories
            .iter()
            .map(|(directory, release)| inspect(directory, &Context { release: *release, ..context.clone() }, facts));
        inspected.fold(check_files(&self.files, context, facts), Results::merge)
    }
}
