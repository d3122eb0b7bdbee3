//! Changing one file so that its mode, owner and links survive.

use std::fs::{self, Metadata, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use super::{folder_of, if_exists};

const PRIVATE: u32 = 0o600;
/// As in Linux, which takes a longer chain for a loop.
const MAX_LINKS: usize = 40;

// The installer ships whatever ends in .yaml, .yml or .json, even with a leading dot, so these two end otherwise.

/// Where a file's new content waits.
pub fn staged_path(path: &Path) -> PathBuf {
    path.with_added_extension("shiftvet-tmp")
}

/// Where its old content waits, until all files are in place.
pub fn backup_path(path: &Path) -> PathBuf {
    path.with_added_extension("shiftvet-old")
}

/// The absolute path of the name itself, which may be a link.
pub fn absolute(path: &Path) -> io::Result<PathBuf> {
    let name = path.file_name().ok_or_else(|| io::Error::other("it is not a regular file"))?;
    Ok(folder_of(path).canonicalize()?.join(name))
}

/// The file that `path` leads to, which need not exist yet.
pub fn link_target(path: &Path) -> io::Result<PathBuf> {
    let mut path = absolute(path)?;
    for _ in 0..MAX_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = absolute(&folder_of(&path).join(path.read_link()?))?;
    }
    Err(io::Error::other("its links go round in a loop"))
}

/// Writes a new file with the mode of `model`, and with its owner where this user may give that.
pub fn stage(path: &Path, content: &[u8], model: Option<&Metadata>, private: bool) -> io::Result<()> {
    let first_mode = if private || model.is_some() { PRIVATE } else { 0o666 };
    let mut file = OpenOptions::new().write(true).create_new(true).mode(first_mode).open(path)?;
    file.write_all(content)?;
    if let Some(model) = model {
        // `put_in_place` sees whether this worked.
        _ = fchown(&file, Some(model.uid()), Some(model.gid()));
        if !private {
            file.set_permissions(model.permissions())?;
        }
    }
    file.sync_all()
}

/// Gives `path` the content of `staged`. A rename does that in one step, but would part a hard link or change the
/// owner, so such a file is overwritten.
pub fn put_in_place(staged: &Path, path: &Path) -> io::Result<()> {
    let new = fs::metadata(staged)?;
    match if_exists(fs::metadata(path))? {
        Some(old) if old.nlink() > 1 || (old.uid(), old.gid()) != (new.uid(), new.gid()) => {
            if old.mode() != new.mode() {
                fs::set_permissions(path, Permissions::from_mode(new.mode()))?;
            }
            overwrite(path, &fs::read(staged)?)
        }
        _ => fs::rename(staged, path),
    }
}

/// The file is not emptied first, so that it keeps its space on a full disk.
fn overwrite(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(path)?;
    file.write_all(content)?;
    file.set_len(content.len() as u64)?;
    file.sync_all()
}
