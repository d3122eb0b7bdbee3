//! The one way to write. Nothing else in shiftvet opens a file to change it.

mod changes;
mod inputs;
mod journal;
mod lock;
mod owner;
mod staging;
pub mod standby;

use std::path::Path;
use std::{fs, io};

pub use changes::{Allowed, Changes};
pub use inputs::{FileId, Inputs, is_same_file, note_input, read_input};
pub use lock::FolderLock;
pub use owner::{Owner, is_stamp, is_stamped_as, stamped};

use crate::error::{Error, Result};

/// The names in a folder, sorted. A missing folder has none.
pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let Some(entries) = if_exists(fs::read_dir(folder)).map_err(Error::io("read", folder))? else {
        return Ok(Vec::new());
    };
    let mut names = Vec::new();
    for entry in entries {
        let entry = entry.map_err(Error::io("read", folder))?;
        names.push(entry.file_name().to_string_lossy().into_owned());
    }
    names.sort();
    Ok(names)
}

/// The folder that holds `file`.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn if_exists<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

fn sha256(bytes: &[u8]) -> String {
    use sha2::Digest;
    sha2::Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
