//! What a command wants to write, and whether it may.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::journal::{self, Step};
use super::owner::says_the_same;
use super::standby::Standby;
use super::{FileId, FolderLock, Inputs, Owner, if_exists, staging};
use crate::error::{Error, Result, refuse};

/// Why a file that exists may be replaced or removed.
#[derive(Clone)]
pub enum Allowed {
    /// It is not the user's. A claim that it is shiftvet's is checked against its stamp.
    Owned(Owner),
    /// The user named it for this, as with `--out FILE`.
    NamedByUser,
    /// The new text is an edit of this one, and keeps the rest of it. Nothing else may change an input.
    Edit { was: String },
}

pub struct Changes {
    inputs: Inputs,
    force: bool,
    changes: Vec<Change>,
}

struct Change {
    path: PathBuf,
    /// `None` removes the file.
    text: Option<String>,
    allowed: Allowed,
    private: bool,
}

impl Changes {
    pub fn protecting(inputs: Inputs) -> Self {
        Self { inputs, force: false, changes: Vec::new() }
    }

    /// With `--force`, the user's files may go too. Inputs still may not.
    pub fn forced(self, force: bool) -> Self {
        Self { force, ..self }
    }

    pub fn replace(&mut self, path: impl Into<PathBuf>, text: String, allowed: Allowed) {
        self.changes.push(Change { path: path.into(), text: Some(text), allowed, private: false });
    }

    /// For a file that only its owner may read.
    pub fn replace_private(&mut self, path: impl Into<PathBuf>, text: String, allowed: Allowed) {
        self.changes.push(Change { path: path.into(), text: Some(text), allowed, private: true });
    }

    pub fn remove(&mut self, path: impl Into<PathBuf>, allowed: Allowed) {
        self.changes.push(Change { path: path.into(), text: None, allowed, private: false });
    }

    /// Makes all changes or none. The journal is kept in the locked folder.
    pub fn commit(self, lock: &FolderLock) -> Result<()> {
        let mut steps = Vec::new();
        let mut users_files = Vec::new();
        for change in &self.changes {
            let step = change.as_step().map_err(Error::io("write", &change.path))?;
            change.refuse_losing_an_input(&step, &self.inputs)?;
            if !self.force && change.loses_users_file(&step) {
                users_files.push(change.path.display().to_string());
            }
            steps.push(step);
        }
        if !users_files.is_empty() {
            refuse!(
                "nothing was written, since this would replace or remove what shiftvet did not write, or what has been \
                 edited since: {}. Move that away, or pass --force to give it up",
                users_files.join(", ")
            );
        }
        self.refuse_one_file_twice(&steps)?;
        steps.retain(changes_anything);
        if steps.is_empty() {
            return Ok(());
        }
        let _standby = Standby::start(lock.path());
        journal::run(lock.path(), &steps)
    }

    fn refuse_one_file_twice(&self, steps: &[Step]) -> Result<()> {
        let mut first_names = HashMap::new();
        for (change, step) in self.changes.iter().zip(steps) {
            let file = step.old.as_ref().map(|(_, metadata)| FileId::of(metadata)).ok_or(&step.path);
            if let Some(first) = first_names.insert(file, &change.path) {
                refuse!(
                    "{} and {} are links to one file, so nothing was written",
                    first.display(),
                    change.path.display()
                );
            }
        }
        Ok(())
    }
}

impl Change {
    fn as_step(&self) -> io::Result<Step> {
        // A link stays a link: the file that it leads to is replaced.
        let path = if self.text.is_some() { staging::link_target(&self.path)? } else { staging::absolute(&self.path)? };
        Ok(Step { old: read_existing(&self.path)?, path, new: self.text.clone(), private: self.private })
    }

    fn refuse_losing_an_input(&self, step: &Step, inputs: &Inputs) -> Result<()> {
        let path = self.path.display();
        match (&self.allowed, &step.old) {
            (Allowed::Edit { was }, old) => {
                let now = old.as_ref().map(|(content, _)| encoding_rs::UTF_8.decode(content).0);
                if now.as_deref() != Some(was.strip_prefix('\u{feff}').unwrap_or(was)) {
                    refuse!("{path} changed while shiftvet was running, so nothing was written; run it again");
                }
            }
            (_, Some((_, metadata))) if inputs.contains(FileId::of(metadata)) => {
                refuse!("{path} is an input of this command, and its contents would be lost; nothing was written")
            }
            _ => {}
        }
        Ok(())
    }

    fn loses_users_file(&self, step: &Step) -> bool {
        let Allowed::Owned(claimed) = self.allowed else { return false };
        let is_link = self.path.is_symlink();
        // A link is the user's work. One that leads nowhere could make us create a file anywhere.
        let Some((content, _)) = &step.old else { return is_link };
        let text = String::from_utf8_lossy(content);
        match &self.text {
            Some(new) if says_the_same(&text, new) => return false,
            None if is_link => return true,
            _ => {}
        }
        match claimed {
            Owner::Shiftvet => Owner::of(&self.name(), &text) != Owner::Shiftvet,
            Owner::Installer => false,
            Owner::User => true,
        }
    }

    fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}

fn changes_anything(step: &Step) -> bool {
    step.private || step.old.as_ref().map(|(content, _)| content.as_slice()) != step.new.as_deref().map(str::as_bytes)
}

fn read_existing(path: &Path) -> io::Result<Option<(Vec<u8>, Metadata)>> {
    match if_exists(fs::metadata(path))? {
        None => Ok(None),
        Some(metadata) if metadata.is_file() => Ok(Some((fs::read(path)?, metadata))),
        Some(_) => Err(io::Error::other("it is not a regular file")),
    }
}
