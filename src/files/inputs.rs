//! The files that this run has read. They are noted where they are opened, so that no command can forget one.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

static READ: Mutex<BTreeSet<FileId>> = Mutex::new(BTreeSet::new());

/// One file, whatever the spelling or link by which it is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId {
    device: u64,
    inode: u64,
}

impl FileId {
    pub fn of(metadata: &Metadata) -> Self {
        Self { device: metadata.dev(), inode: metadata.ino() }
    }

    pub fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    FileId::at(a).is_some_and(|id| FileId::at(b) == Some(id))
}

/// Keeps the file from being overwritten by this run.
pub fn note_input(file: impl Into<Option<FileId>>) {
    READ.lock().unwrap_or_else(PoisonError::into_inner).extend(file.into());
}

/// Reads a small file that is no manifest, such as a certificate.
pub fn read_input(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    note_input(FileId::at(path.as_ref()));
    fs::read(path)
}

pub struct Inputs(BTreeSet<FileId>);

impl Inputs {
    pub fn read_so_far() -> Self {
        Self(READ.lock().unwrap_or_else(PoisonError::into_inner).clone())
    }

    /// For a file that was read only because it lies among the inputs, and that is this command's to renew.
    pub fn forget(&mut self, path: &Path) {
        if let Some(id) = FileId::at(path) {
            self.0.remove(&id);
        }
    }

    pub(super) fn contains(&self, id: FileId) -> bool {
        self.0.contains(&id)
    }
}
