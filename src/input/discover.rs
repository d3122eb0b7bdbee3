//! Finds the files that the paths on a command line stand for.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use crate::error::{Error, Result};
use crate::files::FileId;
use crate::yaml::SourceFile;

pub fn is_manifest_name(path: &Path) -> bool {
    path.extension().is_some_and(|found| ["yaml", "yml", "json"].iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// The files that `paths` name, with folders walked in name order. A file with several names comes once, under the
/// first. Hidden entries are passed over, and so are folders that `claim` takes for itself.
pub fn discover(paths: &[PathBuf], claim: impl FnMut(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let mut walk = Walk { claim, folders: HashSet::new(), files: Vec::new() };
    for path in paths {
        if path.is_dir() {
            walk.folder(path)?;
        } else {
            walk.files.push(path.clone());
        }
    }
    let identities: Vec<Identity> = walk.files.par_iter().map(|file| Identity::of(file)).collect();
    let mut seen = HashSet::with_capacity(identities.len());
    let mut files = Vec::with_capacity(identities.len());
    for (file, identity) in walk.files.into_iter().zip(identities) {
        if seen.insert(identity) {
            files.push(file);
        }
    }
    Ok(files)
}

/// What all the names of one file or folder have in common.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    File(FileId),
    /// Standard input, or something that reading will fail on.
    Name(PathBuf),
}

impl Identity {
    fn of(path: &Path) -> Self {
        match FileId::at(path) {
            Some(id) if path != Path::new("-") => Self::File(id),
            _ => Self::Name(path.to_owned()),
        }
    }
}

struct Walk<Claim> {
    claim: Claim,
    /// Each folder is entered once, however many links lead to it.
    folders: HashSet<Identity>,
    files: Vec<PathBuf>,
}

impl<Claim: FnMut(&Path) -> bool> Walk<Claim> {
    fn folder(&mut self, root: &Path) -> Result<()> {
        if !self.visit(root) {
            return Ok(());
        }
        // walkdir would list a linked folder before we could say that it has been seen, so links are followed here.
        let in_order = WalkDir::new(root).min_depth(1).sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
        let mut entries = in_order.into_iter();
        while let Some(entry) = entries.next() {
            let entry = entry.map_err(|error| {
                let place = error.path().unwrap_or(root).to_owned();
                Error::io("read", &place)(error.into())
            })?;
            let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let file_type = entry.file_type();
            if file_type.is_dir() && (hidden || !self.visit(entry.path())) {
                entries.skip_current_dir();
            } else if file_type.is_symlink() && !hidden {
                self.follow_link(entry.into_path())?;
            } else if file_type.is_file() && !hidden && is_manifest_name(entry.path()) {
                self.files.push(entry.into_path());
            }
        }
        Ok(())
    }

    /// Notes the folder as seen. Returns whether to walk it: it is new, and is not claimed.
    fn visit(&mut self, folder: &Path) -> bool {
        self.folders.insert(Identity::of(folder)) && !(self.claim)(folder)
    }

    fn follow_link(&mut self, link: PathBuf) -> Result<()> {
        match link.metadata() {
            Ok(target) if target.is_dir() => return self.folder(&link),
            Ok(target) if target.is_file() && is_manifest_name(&link) => self.files.push(link),
            Err(error) if is_manifest_name(&link) => return Err(Error::io("read", &link)(error)),
            _ => {}
        }
        Ok(())
    }
}

pub fn read_all(paths: &[PathBuf]) -> Result<Vec<SourceFile>> {
    // Collected in full first, so that the error reported is the first in order.
    let files: Vec<Result<SourceFile>> = paths.par_iter().map(|path| SourceFile::read(path)).collect();
    files.into_iter().collect()
}
