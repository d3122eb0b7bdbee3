//! All files or none.
//!
//! A journal lists the files first. Each one's new and old content is then written beside it, which is where a full
//! disk shows. Only then are the files changed. Until the journal is renamed to say that all were, whoever finds it
//! puts the old content back.

use std::ffi::OsString;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::staging::{backup_path, put_in_place, stage, staged_path};
use super::{if_exists, sha256};
use crate::error::{Error, Result, refuse};

const UNDER_WAY: &str = ".shiftvet-writing";
const COMPLETE: &str = ".shiftvet-written";

/// A change to one file.
pub struct Step {
    /// Absolute. It is a link only where the link is what is removed.
    pub path: PathBuf,
    pub old: Option<(Vec<u8>, Metadata)>,
    /// `None` removes the file.
    pub new: Option<String>,
    pub private: bool,
}

#[derive(Serialize, Deserialize)]
struct Journal {
    /// A journal that came with a copy of the folder, through Git say, must not be obeyed.
    folder_inode: u64,
    files: Vec<JournalEntry>,
}

#[derive(Serialize, Deserialize)]
struct JournalEntry {
    /// Relative to the folder, if it lies within.
    path: OsString,
    /// The checksums before and after; `None` where there is no file.
    old: Option<String>,
    new: Option<String>,
}

/// Takes all steps, or none. `folder` is absolute, and locked.
pub fn run(folder: &Path, steps: &[Step]) -> Result<()> {
    let taken = take_steps(folder, steps);
    let tidied = recover(folder);
    match (taken, tidied) {
        (Err(error), Err(stuck)) => refuse!("{error}; and the files changed so far were not put back: {stuck}"),
        (taken, tidied) => taken.and(tidied),
    }
}

fn take_steps(folder: &Path, steps: &[Step]) -> Result<()> {
    for step in steps {
        remove_helpers(&step.path).map_err(Error::io("write", &step.path))?;
    }
    write_journal(folder, steps).map_err(Error::io("write", folder))?;
    for step in steps {
        step.stage().map_err(Error::io("write", &step.path))?;
    }
    for step in steps {
        step.take().map_err(Error::io("write", &step.path))?;
    }
    fs::rename(folder.join(UNDER_WAY), folder.join(COMPLETE)).map_err(Error::io("write", folder))
}

fn write_journal(folder: &Path, steps: &[Step]) -> io::Result<()> {
    let files = steps.iter().map(|step| JournalEntry {
        path: step.path.strip_prefix(folder).unwrap_or(&step.path).into(),
        old: step.old.as_ref().map(|(content, _)| sha256(content)),
        new: step.new.as_ref().map(|text| sha256(text.as_bytes())),
    });
    let journal = Journal { folder_inode: folder.metadata()?.ino(), files: files.collect() };
    stage(&folder.join(UNDER_WAY), &serde_json::to_vec(&journal)?, None, true)?;
    // Not every file system can sync a folder.
    _ = File::open(folder)?.sync_all();
    Ok(())
}

impl Step {
    fn stage(&self) -> io::Result<()> {
        let Some(new) = &self.new else { return Ok(()) };
        if let Some((content, metadata)) = &self.old {
            stage(&backup_path(&self.path), content, Some(metadata), false)?;
        }
        let model = self.old.as_ref().map(|(_, metadata)| metadata);
        stage(&staged_path(&self.path), new.as_bytes(), model, self.private)
    }

    fn take(&self) -> io::Result<()> {
        match self.new {
            Some(_) => put_in_place(&staged_path(&self.path), &self.path),
            None => fs::rename(&self.path, backup_path(&self.path)),
        }
    }
}

/// Undoes a write that did not complete, and tidies up after one that did. `folder` is locked.
pub fn recover(folder: &Path) -> Result<()> {
    for name in [UNDER_WAY, COMPLETE] {
        let journal_path = folder.join(name);
        let Some(bytes) = if_exists(fs::read(&journal_path)).map_err(Error::io("read", &journal_path))? else {
            continue;
        };
        // If the journal itself was cut short, no other file has been touched.
        if let Ok(journal) = serde_json::from_slice::<Journal>(&bytes) {
            if journal.folder_inode != folder.metadata().map_err(Error::io("read", folder))?.ino() {
                refuse!(
                    "{} is from an interrupted run in another folder; look at the files beside it, then remove it",
                    journal_path.display()
                );
            }
            for entry in &journal.files {
                let path = folder.join(&entry.path);
                if name == UNDER_WAY {
                    entry.undo(&path).map_err(Error::io("restore", &path))?;
                }
                remove_helpers(&path).map_err(Error::io("tidy up beside", &path))?;
            }
        }
        fs::remove_file(&journal_path).map_err(Error::io("remove", &journal_path))?;
    }
    Ok(())
}

impl JournalEntry {
    /// A file that holds neither its old nor its new content has been edited since, and stays as it is.
    fn undo(&self, path: &Path) -> io::Result<()> {
        let content = if_exists(fs::read(path))?;
        let checksum = content.as_deref().map(sha256);
        let was_changed = checksum == self.new || content.is_some_and(|content| is_half_written(path, &content));
        if checksum == self.old || !was_changed {
            return Ok(());
        }
        match (&self.old, &self.new) {
            (None, _) => fs::remove_file(path),
            (Some(_), None) => if_exists(fs::rename(backup_path(path), path)).map(drop),
            (Some(_), Some(_)) => if_exists(put_in_place(&backup_path(path), path)).map(drop),
        }
    }
}

/// Whether overwriting the file stopped part of the way.
fn is_half_written(path: &Path, content: &[u8]) -> bool {
    let (Ok(old), Ok(new)) = (fs::read(backup_path(path)), fs::read(staged_path(path))) else { return false };
    content.iter().enumerate().all(|(at, byte)| old.get(at) == Some(byte) || new.get(at) == Some(byte))
}

fn remove_helpers(path: &Path) -> io::Result<()> {
    for helper in [staged_path(path), backup_path(path)] {
        if helper.symlink_metadata().is_ok() {
            fs::remove_file(helper)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn step(folder: &Path, name: &str, old: Option<&str>, new: Option<&str>) -> Step {
        let path = folder.join(name);
        let old = old.map(|text| {
            fs::write(&path, text).unwrap();
            (text.into(), path.metadata().unwrap())
        });
        Step { path, old, new: new.map(str::to_owned), private: false }
    }

    /// A replaced, a new, a removed and a hard-linked file.
    fn steps(folder: &Path) -> Vec<Step> {
        let steps = vec![
            step(folder, "replaced", Some("old"), Some("new")),
            step(folder, "added", None, Some("new")),
            step(folder, "removed", Some("old"), None),
            step(folder, "linked", Some("old and long"), Some("new")),
        ];
        fs::hard_link(folder.join("linked"), folder.join("other name")).unwrap();
        steps
    }

    fn files(folder: &Path) -> BTreeMap<String, String> {
        let names = crate::files::names_in(folder).unwrap().into_iter();
        names.map(|name| (name.clone(), fs::read_to_string(folder.join(name)).unwrap())).collect()
    }

    fn stop_after(folder: &Path, steps: &[Step], taken: usize) {
        write_journal(folder, steps).unwrap();
        steps.iter().for_each(|step| step.stage().unwrap());
        steps[..taken].iter().for_each(|step| step.take().unwrap());
    }

    #[test]
    fn a_complete_run_leaves_only_the_new_files() {
        let folder = tempfile::tempdir().unwrap();
        run(folder.path(), &steps(folder.path())).unwrap();
        let expected = ["added", "linked", "other name", "replaced"].map(|name| (name.to_owned(), "new".to_owned()));
        assert_eq!(files(folder.path()), expected.into());
    }

    #[test]
    fn a_run_that_stops_after_any_step_is_undone() {
        for taken in 0..=4 {
            let folder = tempfile::tempdir().unwrap();
            let steps = steps(folder.path());
            let before = files(folder.path());
            stop_after(folder.path(), &steps, taken);
            recover(folder.path()).unwrap();
            assert_eq!(files(folder.path()), before, "after {taken} steps");
        }
    }

    #[test]
    fn a_half_overwritten_file_is_restored_and_an_edited_one_is_not() {
        let folder = tempfile::tempdir().unwrap();
        stop_after(folder.path(), &steps(folder.path()), 3);
        fs::write(folder.path().join("linked"), "new and long").unwrap();
        fs::write(folder.path().join("replaced"), "edited since").unwrap();
        recover(folder.path()).unwrap();
        assert_eq!(files(folder.path())["other name"], "old and long");
        assert_eq!(files(folder.path())["replaced"], "edited since");
    }

    #[test]
    fn a_journal_from_another_folder_is_not_obeyed() {
        let [first, second] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        stop_after(first.path(), &steps(first.path()), 2);
        for (name, text) in files(first.path()) {
            fs::write(second.path().join(name), text).unwrap();
        }
        assert!(recover(second.path()).is_err());
        assert_eq!(files(second.path()), files(first.path()));
    }
}
