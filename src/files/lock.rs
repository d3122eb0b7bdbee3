//! One run at a time in a folder.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::{FileId, journal};
use crate::error::{Error, Result};

/// The folder itself is locked, so no lock file appears, and the system lets go when the run ends in any way.
pub struct FolderLock {
    path: PathBuf,
    /// Folders that had to be made, the outermost first. They go again if nothing is written into them.
    made: Vec<PathBuf>,
    _held: File,
}

impl FolderLock {
    /// Makes the folder if need be, and undoes what a killed run left half done there. `on_wait` is called before
    /// waiting for another run.
    pub fn acquire(path: &Path, on_wait: impl Fn()) -> Result<Self> {
        let lock = Self::wait_for(path, on_wait).map_err(Error::io("write", path))?;
        journal::recover(&lock.path)?;
        Ok(lock)
    }

    fn wait_for(path: &Path, on_wait: impl Fn()) -> io::Result<Self> {
        loop {
            let missing = path.ancestors().take_while(|folder| !folder.as_os_str().is_empty() && !folder.exists());
            let mut made: Vec<PathBuf> = missing.map(Path::to_owned).collect();
            made.reverse();
            fs::create_dir_all(path)?;
            let folder = File::open(path)?;
            // Some network file systems lock no folders. The writer still refuses a file that changed under it.
            if let Err(TryLockError::WouldBlock) = folder.try_lock() {
                on_wait();
                folder.lock()?;
            }
            // The run that we waited for may have removed the folder that it made.
            if FileId::at(path) == Some(FileId::of(&folder.metadata()?)) {
                return Ok(Self { path: path.canonicalize()?, made, _held: folder });
            }
        }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        for folder in self.made.iter().rev() {
            // This removes an empty folder only.
            _ = fs::remove_dir(folder);
        }
    }
}
