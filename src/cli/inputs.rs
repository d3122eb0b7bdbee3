//! What the paths of one cluster stand for: a repository's files, and install directories, which are checked as a whole.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;

use crate::check::{Context, Results, check_repository};
use crate::clouds::Facts;
use crate::error::Result;
use crate::files::FileId;
use crate::input::repository::{Reading, Repository};
use crate::install_dir::{Directory, inspect};
use crate::openshift::Release;

pub struct NamedInputs {
    pub repository: Repository,
    pub directories: Vec<(Directory, Release)>,
}

impl NamedInputs {
    /// Without a `release`, each install directory has its installer's.
    pub fn read(paths: &[PathBuf], reading: &Reading, release: Option<Release>) -> Result<Self> {
        let repository = Repository::read(paths, reading, Directory::is_one)?;
        let mut folders = VecDeque::from(repository.claimed.clone());
        let mut directories = Vec::new();
        let mut seen = HashSet::new();
        while let Some(folder) = folders.pop_front() {
            if seen.insert(FileId::at(&folder)) {
                let directory = Directory::read(&folder)?;
                let release = release.unwrap_or_else(|| directory.release());
                folders.extend(directory.nested.iter().cloned());
                directories.push((directory, release));
            }
        }
        Ok(Self { repository, directories })
    }

    /// An install directory that is the whole input gives the run its release.
    pub fn context(&self, shared: Context) -> Context {
        match (self.directories.as_slice(), self.repository.sources.as_slice()) {
            ([(_, release)], []) => Context { release: *release, ..shared },
            _ => shared,
        }
    }

    pub fn check(&self, context: &Context, facts: &Facts) -> Results {
        let mut results = check_repository(&self.repository, context, facts);
        for (directory, release) in &self.directories {
            results.append(inspect(directory, &Context { release: *release, ..context.clone() }, facts));
        }
        results
    }
}
