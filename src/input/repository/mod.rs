//! A repository as it is committed: which of its files are ours, and what part each plays.

mod build;
mod helm;
mod kustomization;
mod kustomize;
mod listed;
mod load;
mod overrides;
mod policy_generator;
mod trace;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use helm::source_name;
pub use listed::Listed;
use load::{Loader, Wanted};
pub use overrides::{Override, Overrides, apply_overrides};
use rayon::prelude::*;
pub use trace::Trace;

use super::discover::{Identity, Selection, Walk};
use super::file_names::{is_kustomization, is_prose_or_program, is_set_aside};
use super::source::outlined_in;
use super::{Excludes, Listing, Role, Source, Strictly, Unjudged};
use crate::error::{Error, Result};
use crate::files::{folder_of, is_same_file};
use crate::finding::Unverified;
use crate::finding::suppression::Suppression;
use crate::yaml::SourceFile;

/// How to read a repository.
#[derive(Clone)]
pub struct Reading {
    pub excludes: Excludes,
    /// A hook names every file that has changed, so its files are taken as found.
    pub named_files: Strictly,
    /// The folders in which a hook looks for the overlays of its files.
    pub overlay_roots: Vec<PathBuf>,
    /// Whether to run kustomize and Helm.
    pub expand: bool,
    pub helm_values: Vec<PathBuf>,
    /// For one build.
    pub time_limit: Duration,
    /// Files that another part of the run has read.
    pub taken: Taken,
    /// The files are a copy of a revision.
    pub is_exported: bool,
}

impl Reading {
    fn selection(&self) -> Selection {
        let excludes = self.excludes.clone();
        if self.is_exported { Selection::Exported(excludes) } else { Selection::Committed(excludes) }
    }
}

#[derive(Clone, Default)]
pub struct Taken(HashSet<Identity>);

impl Taken {
    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.iter().cloned());
    }

    /// Returns whether it is new.
    fn insert(&mut self, path: &Path) -> bool {
        self.0.insert(Identity::of(path))
    }
}

#[derive(Default)]
pub struct Repository {
    pub sources: Vec<Source>,
    /// Definitions that no source shows: JSON patches, and templates that a build left out.
    pub unjudged: Vec<Unjudged>,
    /// Definitions in files that nothing applies.
    pub aside: Vec<Listing>,
    pub failed_builds: Vec<Unverified>,
    /// From the files that builds were made of, since a build drops or moves comments.
    pub suppressions: Vec<Suppression>,
    /// Folders that were left to the caller.
    pub claimed: Vec<PathBuf>,
    /// Files with no sign of a definition.
    pub unrelated: usize,
    pub listed: Listed,
    pub taken: Taken,
    /// The place in `sources` of each file.
    by_identity: HashMap<Identity, usize>,
    /// Places in `sources` of those that are not checked, mostly since a build stands for them.
    withdrawn: HashSet<usize>,
    /// Charts that a kustomization builds with values of its own.
    inflated_charts: HashSet<Identity>,
}

impl Repository {
    pub fn read(paths: &[PathBuf], reading: &Reading, claims: fn(&Path) -> bool) -> Result<Self> {
        let mut repository = Self { taken: reading.taken.clone(), ..Self::default() };
        let candidates = repository.list(paths, reading, claims)?;
        let chart_files = candidates.iter().map(|(path, _)| path).filter(|path| path.ends_with("Chart.yaml"));
        let charts: Vec<PathBuf> = chart_files.map(|path| folder_of(path).to_owned()).collect();
        let (mut kustomizations, files): (Vec<_>, Vec<_>) =
            candidates.into_iter().partition(|(path, _)| is_kustomization(path));
        kustomizations.retain(|(path, _)| repository.taken.insert(path));
        repository.add_files(files, reading)?;
        if reading.named_files == Strictly::AsFound {
            repository.add_neighbours_of_hive_objects(reading, claims)?;
        }

        policy_generator::assign_roles(&mut repository);
        let kustomizations: Vec<PathBuf> = kustomizations.into_iter().map(|(path, _)| path).collect();
        kustomize::read_kustomizations(&mut repository, &kustomizations, paths, reading)?;
        helm::read_charts(&mut repository, &charts, reading)?;

        repository.set_aside(paths);

        let sources = std::mem::take(&mut repository.sources).into_iter().enumerate();
        let standing = sources.filter(|(index, _)| !repository.withdrawn.contains(index));
        repository.sources = standing.map(|(_, source)| source).collect();
        // The places that it holds have moved.
        repository.by_identity = HashMap::new();
        Ok(repository)
    }

    fn list(
        &mut self,
        paths: &[PathBuf],
        reading: &Reading,
        claims: fn(&Path) -> bool,
    ) -> Result<Vec<(PathBuf, Strictly)>> {
        let mut walk = Walk::new(reading.selection(), claims);
        let mut candidates = Vec::new();
        for path in paths {
            if path.is_dir() {
                candidates.extend(walk.files_in(path)?.into_iter().map(|file| (file, Strictly::AsFound)));
            } else if reading.named_files == Strictly::AsNamed || !path.is_file() || path == Path::new("-") {
                candidates.push((path.clone(), Strictly::AsNamed));
            } else if !reading.excludes.covers(path) && !is_prose_or_program(path) {
                candidates.push((path.clone(), Strictly::AsFound));
                // Its values or its helpers decide what all of a chart prints.
                if let Some(chart) = helm::chart_of(path) {
                    candidates.extend(walk.files_in(chart)?.into_iter().map(|file| (file, Strictly::AsFound)));
                }
            }
        }
        self.claimed = walk.claimed();
        self.claimed.retain(|folder| self.taken.insert(folder));
        Ok(candidates)
    }

    /// Reads those that may hold a definition, and that have not been read under another name.
    fn add_files(&mut self, candidates: Vec<(PathBuf, Strictly)>, reading: &Reading) -> Result<()> {
        let loader = Loader::new(reading.is_exported);
        let look = |buffer: &mut Vec<u8>, (path, strictly): &(PathBuf, Strictly)| {
            loader.look_at(path, *strictly, buffer).map_err(Box::new)
        };
        let verdicts: Vec<Result<Option<Wanted>, Box<Error>>> =
            candidates.par_iter().map_init(Vec::new, look).collect();
        let named = candidates.iter().filter(|(_, strictly)| *strictly == Strictly::AsNamed);
        let named: HashSet<Identity> = named.map(|(path, _)| Identity::of(path)).collect();
        let mut ours = Vec::new();
        for ((path, strictly), verdict) in candidates.into_iter().zip(verdicts) {
            match verdict.map_err(|error| *error)? {
                None => self.unrelated += 1,
                Some(wanted) if self.taken.0.insert(wanted.identity.clone()) => {
                    // It may be named, and lie in a folder that is named too.
                    let strictly = if named.contains(&wanted.identity) { Strictly::AsNamed } else { strictly };
                    ours.push((path, strictly, wanted));
                }
                Some(_) => {}
            }
        }
        // Only now, since a pipe that is named twice can be read once.
        let unread = ours.par_iter_mut().filter(|(_, _, wanted)| wanted.text.is_none());
        let failure = unread.find_map_first(|(path, strictly, wanted)| {
            loader.read(path, *strictly).map(|text| wanted.text = text).err()
        });
        if let Some(error) = failure {
            return Err(error);
        }
        self.sources.reserve(ours.len());
        for (path, strictly, Wanted { identity, text }) in ours {
            let Some(text) = text else {
                self.unrelated += 1;
                continue;
            };
            let text = loader.drop_if_too_much(&path, text);
            self.by_identity.insert(identity, self.sources.len());
            self.sources.push(Source { text, path: Some(path), strictly, role: Role::Plain });
        }
        Ok(())
    }

    /// A hook names only what has changed, and a pool cannot be judged without its cluster.
    fn add_neighbours_of_hive_objects(&mut self, reading: &Reading, claims: fn(&Path) -> bool) -> Result<()> {
        let may_be_linked = self.sources.iter().filter(|source| source.mentions().hive);
        let files = may_be_linked.filter_map(|source| source.path.as_deref());
        let folders: BTreeSet<PathBuf> = files.map(|path| folder_of(path).to_owned()).collect();
        let mut walk = Walk::new(reading.selection(), claims);
        let unrelated = self.unrelated;
        for folder in folders {
            let mut files = walk.files_in(&folder)?;
            files.retain(|file| is_same_file(folder_of(file), &folder) && !is_kustomization(file));
            self.add_files(files.into_iter().map(|file| (file, Strictly::AsFound)).collect(), reading)?;
        }
        self.unrelated = unrelated;
        Ok(())
    }

    /// Lists the samples and backups that neither the user nor a kustomization has named.
    fn set_aside(&mut self, named: &[PathBuf]) {
        let why = "its file's ending is that of a sample or a backup; name the file to have it judged";
        for (index, source) in self.sources.iter().enumerate() {
            let is_aside = source.path.as_ref().is_some_and(|path| is_set_aside(path) && !named.contains(path));
            if is_aside && matches!(source.role, Role::Plain) && self.withdrawn.insert(index) {
                self.aside.extend(outlined_in(&source.file()).into_iter().map(|listing| listing.because(why)));
            }
        }
    }

    fn index_of(&self, path: &Path) -> Option<usize> {
        self.by_identity.get(&Identity::of(path)).copied()
    }

    /// The file under the name that the report has for it. `None` if it cannot be read.
    fn file_at(&self, path: &Path) -> Option<SourceFile> {
        match self.index_of(path) {
            Some(index) => Some(self.sources[index].file().into_owned()),
            None => read_if_file(path),
        }
    }
}

/// For a path that a repository's own file names, which may be missing, or be a device.
fn read_if_file(path: &Path) -> Option<SourceFile> {
    if path.is_file() && path != Path::new("-") { SourceFile::read(path).ok() } else { None }
}
