//! What `machineset` and `init` do with a draft once it has been judged.

use std::path::Path;

use super::shared::{Format, Shared, lock_folder};
use super::terminal;
use crate::check::{Outcome, Status};
use crate::error::{Result, refuse};
use crate::files::{self, Allowed, Changes};
use crate::make::{Draft, Obstacle};
use crate::output::json::{self, ControlPlaneChange};
use crate::output::{text, unverified_message};
use crate::yaml::secrets::one_line;

/// Where the result goes.
pub struct Destination<'a> {
    /// `None` for standard output.
    pub file: Option<&'a Path>,
    pub allowed: Allowed,
    pub force: bool,
    /// Only its owner may read it.
    pub is_private: bool,
}

impl Destination<'_> {
    /// The name that findings give the draft.
    pub fn name(&self) -> String {
        self.file.map_or("(new)".into(), |file| file.to_string_lossy().into_owned())
    }

    pub fn deliver(self, mut draft: Draft, outcome: &Outcome, shared: &Shared) -> Result<Status> {
        let notes = std::mem::take(&mut draft.notes);
        let result = outcome.verified().map(|verified| draft.into_text(verified));
        if result.is_none() && outcome.status() == Status::Passed {
            refuse!("nothing was written: the result has a fault, and the finding about it is suppressed");
        }
        let is_made = result.is_some();
        let to_print = match (result, self.file) {
            (Some(text), Some(file)) => self.write(file, text).map(|()| None)?,
            (result, _) => result,
        };
        match shared.format {
            Format::Text => {
                to_print.as_deref().map(terminal::print_verbatim).transpose()?;
                terminal::note(&if shared.quiet {
                    text::findings_only(outcome).collect()
                } else {
                    text::problems(outcome)
                });
            }
            Format::Json => {
                let quota: Vec<_> = outcome.quota().into_iter().cloned().collect();
                let made = ControlPlaneChange {
                    manifest: to_print.as_deref(),
                    notes: &notes,
                    ..ControlPlaneChange::default()
                };
                terminal::print_document(&json::document(outcome, Some(ControlPlaneChange { quota: &quota, ..made })))?;
            }
            _ if to_print.is_some() => refuse!("this format leaves no room for the result; name a file with --out"),
            _ => _ = shared.report(outcome)?,
        }
        let last = match self.file {
            _ if !is_made => Some("Nothing was written.".to_owned()),
            file => file.map(|file| format!("Wrote {}. Nothing was applied.", file.display())),
        };
        for line in notes.into_iter().filter(|_| is_made).chain(last).filter(|_| !shared.quiet) {
            terminal::note(&(one_line(&line) + "\n"));
        }
        Ok(outcome.status())
    }

    fn write(&self, file: &Path, text: String) -> Result<()> {
        let mut changes = Changes::protecting(files::Inputs::read_so_far()).forced(self.force);
        if self.is_private {
            changes.replace_private(file, text, self.allowed.clone());
        } else {
            changes.replace(file, text, self.allowed.clone());
        }
        changes.commit(&lock_folder(files::folder_of(file))?)
    }
}

pub fn give_up(obstacle: Obstacle) -> Result<Status> {
    match obstacle {
        Obstacle::Refused(error) => Err(error),
        Obstacle::Unanswered(open) => {
            terminal::note(&format!("{}\nNothing was written.\n", one_line(&unverified_message(&open))));
            Ok(Status::Unverified)
        }
    }
}
