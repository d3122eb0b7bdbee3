//! What the paths of one cluster stand for: a repository's files, and install directories, which are checked as a whole.

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;

use crate::check::{Context, Results, check_repository};
use crate::clouds::Facts;
use crate::error::Result;
use crate::files::FileId;
use crate::input::repository::{Reading, Repository};
use crate::install_dir::{Directory, inspect};

pub struct NamedInputs {
    pub repository: Repository,
    pub directories: Vec<Directory>,
}

impl NamedInputs {
    pub fn read(paths: &[PathBuf], reading: &Reading) -> Result<Self> {
        let repository = Repository::read(paths, reading, Directory::is_one)?;
        let mut folders = VecDeque::from(repository.claimed.clone());
        let mut directories = Vec::new();
        let mut seen = HashSet::new();
        while let Some(folder) = folders.pop_front() {
            if seen.insert(FileId::at(&folder)) {
                let directory = Directory::read(&folder)?;
                folders.extend(directory.nested.iter().cloned());
                directories.push(directory);
            }
        }
        Ok(Self { repository, directories })
    }

    /// An install directory that is the whole input gives the run its release.
    pub fn context(&self, mut shared: Context) -> Context {
        if let ([only], []) = (self.directories.as_slice(), self.repository.sources.as_slice()) {
            only.inform(&mut shared);
        }
        shared
    }

    pub fn check(&self, context: &Context, facts: &Facts) -> Results {
        let mut results = check_repository(&self.repository, context, facts);
        for directory in &self.directories {
            let mut own = context.clone();
            directory.inform(&mut own);
            results.append(inspect(directory, &own, facts));
        }
        results
    }
}
