//! Finds the files that the paths on a command line stand for.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::{DirEntry, WalkBuilder};
use rayon::prelude::*;

use super::exclude::Excludes;
use super::file_names::{is_manifest_name, is_set_aside, may_hold_manifests};
use super::git::tracked_files;
use crate::error::{Error, Result};
use crate::files::FileId;
use crate::yaml::SourceFile;

/// Which of a folder's files are wanted.
#[derive(Clone)]
pub enum Selection {
    /// Every YAML and JSON file that is not hidden.
    Manifests,
    /// Templates too, but nothing that is excluded. Git has its say: what it ignores is left out, and what it tracks is in.
    Committed(Excludes),
    /// The same of a copy of a revision, in which every file is tracked.
    Exported(Excludes),
}

/// What a walk has found, in name order.
#[derive(Default)]
pub struct Found {
    pub files: Vec<PathBuf>,
    /// Folders that are read as a whole by somebody else, and were not entered.
    pub claimed: Vec<PathBuf>,
}

/// The YAML and JSON files that `paths` name. A file with several names comes once, under the first.
pub fn discover(paths: &[PathBuf], claims: impl Fn(&Path) -> bool + Send + Sync + 'static) -> Result<Found> {
    let mut walk = Walk::new(Selection::Manifests, claims);
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(walk.files_in(path)?);
        } else {
            files.push(path.clone());
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(Identity::of(file)));
    Ok(Found { files, claimed: walk.claimed() })
}

/// What all the names of one file or folder have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Identity {
    File(FileId),
    /// Standard input, or something that reading will fail on.
    Name(PathBuf),
}

impl Identity {
    pub fn of(path: &Path) -> Self {
        match FileId::at(path) {
            Some(id) if path != Path::new("-") => Self::File(id),
            _ => Self::Name(path.to_owned()),
        }
    }
}

pub(super) struct Walk {
    selection: Selection,
    folders: Arc<Folders>,
}

/// Shared with the walker's filter.
struct Folders {
    claims: Box<dyn Fn(&Path) -> bool + Send + Sync>,
    /// Each folder is entered once, however many links lead to it.
    seen: Mutex<HashSet<Identity>>,
    claimed: Mutex<Vec<PathBuf>>,
}

impl Folders {
    /// Notes the folder as seen. Returns whether to walk it: it is new, and is not claimed.
    fn visit(&self, folder: &Path) -> bool {
        if !self.seen.lock().unwrap_or_else(PoisonError::into_inner).insert(Identity::of(folder)) {
            return false;
        }
        let is_claimed = (self.claims)(folder);
        if is_claimed {
            self.claimed.lock().unwrap_or_else(PoisonError::into_inner).push(folder.to_owned());
        }
        !is_claimed
    }
}

impl Selection {
    fn excludes(&self, path: &Path, is_folder: bool) -> bool {
        matches!(self, Self::Committed(excludes) | Self::Exported(excludes) if excludes.matches(path, is_folder))
    }

    fn wants(&self, file: &Path) -> bool {
        match self {
            Self::Manifests => is_manifest_name(file),
            Self::Committed(_) | Self::Exported(_) => may_hold_manifests(file) || is_set_aside(file),
        }
    }
}

impl Walk {
    pub fn new(selection: Selection, claims: impl Fn(&Path) -> bool + Send + Sync + 'static) -> Self {
        let folders = Folders { claims: Box::new(claims), seen: Mutex::default(), claimed: Mutex::default() };
        Self { selection, folders: Arc::new(folders) }
    }

    pub fn claimed(&self) -> Vec<PathBuf> {
        self.folders.claimed.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn files_in(&mut self, root: &Path) -> Result<Vec<PathBuf>> {
        let mut files = Vec::new();
        if !self.folders.visit(root) {
            return Ok(files);
        }
        let is_in_git = root.canonicalize().is_ok_and(|root| root.ancestors().any(|above| above.join(".git").exists()));
        for entry in self.walker(root, is_in_git) {
            let entry = match entry {
                Ok(entry) => entry,
                // Git passes over a pattern that it cannot read, too.
                Err(error) if error.io_error().is_none() => continue,
                Err(error) => return Err(Error::io("read", root)(std::io::Error::other(error))),
            };
            match entry.file_type() {
                _ if entry.depth() == 0 => {}
                Some(kind) if kind.is_symlink() => self.follow_link(entry.into_path(), &mut files)?,
                Some(kind) if kind.is_file() && self.selection.wants(entry.path()) => files.push(entry.into_path()),
                _ => {}
            }
        }
        if let Selection::Committed(excludes) = &self.selection
            && is_in_git
        {
            files.extend(self.tracked_but_not_walked(root, &files, excludes));
        }
        Ok(files)
    }

    fn walker(&self, root: &Path, is_in_git: bool) -> ignore::Walk {
        let (selection, folders) = (self.selection.clone(), self.folders.clone());
        let is_wanted = move |entry: &DirEntry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            let is_hidden =
                entry.file_name().as_bytes().starts_with(b".") && !matches!(selection, Selection::Exported(_));
            !is_hidden && !selection.excludes(entry.path(), is_folder) && (!is_folder || folders.visit(entry.path()))
        };
        let follows_git = matches!(self.selection, Selection::Committed(_));
        // A user's own ignore files are left out, so that everybody who has the repository gets the same verdict.
        WalkBuilder::new(if root == Path::new("-") { Path::new("./-") } else { root })
            .standard_filters(false)
            .git_ignore(follows_git)
            .parents(follows_git && is_in_git)
            .require_git(is_in_git)
            .sort_by_file_path(|a, b| a.as_os_str().cmp(b.as_os_str()))
            .filter_entry(is_wanted)
            .build()
    }

    /// The walker would list a linked folder before we could say that it has been seen, so links are followed here.
    fn follow_link(&mut self, link: PathBuf, files: &mut Vec<PathBuf>) -> Result<()> {
        match link.metadata() {
            Ok(target) if target.is_dir() && !self.selection.excludes(&link, true) => {
                files.extend(self.files_in(&link)?)
            }
            Ok(target) if target.is_file() && self.selection.wants(&link) => files.push(link),
            Err(error) if matches!(self.selection, Selection::Manifests) && is_manifest_name(&link) => {
                return Err(Error::io("read", &link)(error));
            }
            _ => {}
        }
        Ok(())
    }

    /// A file that is committed counts even if it is hidden, or a pattern came after it.
    fn tracked_but_not_walked(&self, root: &Path, walked: &[PathBuf], excludes: &Excludes) -> Vec<PathBuf> {
        let walked: HashSet<&OsStr> = walked.iter().map(|path| path.as_os_str()).collect();
        let claimed = self.claimed();
        tracked_files(root)
            .into_iter()
            .filter(|path| !walked.contains(path.as_os_str()) && self.selection.wants(path) && path.is_file())
            .filter(|path| !excludes.covers(path) && !claimed.iter().any(|folder| path.starts_with(folder)))
            .collect()
    }
}

pub fn read_all(paths: &[PathBuf]) -> Result<Vec<SourceFile>> {
    // Collected in full first, so that the error reported is the first in order.
    let files: Vec<Result<SourceFile>> = paths.par_iter().map(|path| SourceFile::read(path)).collect();
    files.into_iter().collect()
}
