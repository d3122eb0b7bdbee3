//! What the paths on a command line stand for: files, and install directories, which are checked as a whole.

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
        let mut folders = VecDeque::new();
        let paths = discover(named, |folder| {
            let is_install_dir = Directory::is_one(folder);
            if is_install_dir {
                folders.push_back(folder.to_owned());
            }
            is_install_dir
        })?;
        let mut directories = Vec::new();
        let mut seen = HashSet::new();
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
        let mut results = check_files(&self.files, context, facts);
        for (directory, release) in &self.directories {
            results = results.merge(inspect(directory, &Context { release: *release, ..context.clone() }, facts));
        }
        results
    }
}
