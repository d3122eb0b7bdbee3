//! Writing all files or none.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// The installer ships whatever ends in .yaml, .yml or .json, even with a leading dot, so these end otherwise.
const TEMPORARY: &str = ".shiftvet-tmp";

#[derive(Default)]
pub struct Changes {
    writes: Vec<(PathBuf, String, Option<u32>)>,
    removals: Vec<PathBuf>,
}

impl Changes {
    pub fn write(&mut self, path: impl Into<PathBuf>, text: String) -> &mut Self {
        self.writes.push((path.into(), text, None));
        self
    }

    /// For a file that only its owner may read.
    pub fn write_private(&mut self, path: impl Into<PathBuf>, text: String) -> &mut Self {
        self.writes.push((path.into(), text, Some(0o600)));
        self
    }

    pub fn remove(&mut self, path: impl Into<PathBuf>) {
        self.removals.push(path.into());
    }

    /// Writes every file beside its place first. Only when all are on disk are they renamed, which needs no space.
    pub fn apply(&self) -> Result<()> {
        let mut made_folders = Vec::new();
        let staged = self.writes.iter().try_for_each(|(path, text, mode)| {
            stage(path, text, *mode, &mut made_folders).map_err(Error::io("write", path))
        });
        let placed = staged.and_then(|()| {
            let mut paths = self.writes.iter().map(|(path, ..)| path);
            paths.try_for_each(|path| fs::rename(temporary(path), target(path)).map_err(Error::io("write", path)))
        });
        if placed.is_err() {
            self.writes.iter().for_each(|(path, ..)| _ = fs::remove_file(temporary(path)));
            made_folders.iter().rev().for_each(|folder| _ = fs::remove_dir(folder));
        }
        placed?;
        // A leftover may have been used again, and renamed, just now.
        let mut present = self.removals.iter().filter(|path| path.symlink_metadata().is_ok());
        present.try_for_each(|path| fs::remove_file(path).map_err(Error::io("remove", path)))
    }
}

/// Whether an interrupted run left this file.
pub fn is_leftover(name: &str) -> bool {
    name.ends_with(TEMPORARY)
}

/// The names in a folder, sorted. A missing folder has none.
pub fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.map_err(Error::io("read", folder))?,
    };
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names: Vec<String> = names.collect::<io::Result<_>>().map_err(Error::io("read", folder))?;
    names.sort();
    Ok(names)
}

/// A link stays a link: the file that it leads to is replaced.
fn target(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

fn temporary(path: &Path) -> PathBuf {
    let mut name = target(path).into_os_string();
    name.push(TEMPORARY);
    name.into()
}

fn stage(path: &Path, text: &str, mode: Option<u32>, made_folders: &mut Vec<PathBuf>) -> io::Result<()> {
    use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};

    let missing: Vec<&Path> =
        path.ancestors().skip(1).take_while(|it| !it.as_os_str().is_empty() && !it.exists()).collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir(folder)?;
        made_folders.push(folder.to_owned());
    }
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mode = mode.or(existing.map(|existing| existing.permissions().mode()));
    _ = fs::remove_file(temporary(path));
    let mut file =
        fs::OpenOptions::new().write(true).create_new(true).mode(mode.unwrap_or(0o666)).open(temporary(path))?;
    if let Some(mode) = mode {
        file.set_permissions(fs::Permissions::from_mode(mode))?;
    }
    file.write_all(text.as_bytes())?;
    file.sync_all()
}
