//! Makes an install directory agree with a verified plan. The result depends only on the plan and on what reconciling
//! never changes, so a second run changes nothing.

mod cluster_api;
mod describe;
mod dropped_zones;
mod machine_api;
mod merge;
mod ownership;

pub use dropped_zones::installer_sets;
use serde_json::Value;

use self::describe::describe_changes;
use self::ownership::Ownership;
use super::directory::Directory;
use super::file::InstallFile;
use crate::check::Verified;
use crate::error::{Result, refuse};
use crate::files::{self, Allowed, Changes, Inputs, Owner};
use crate::finding::suggest;
use crate::generate::Manifest;
use crate::provider::{InstallPlan, PlannedMachineSet};
use crate::yaml::SourceFile;
use crate::yaml::edit::{self, value_of};

pub struct Reconciled {
    /// The directory as it will be.
    pub directory: Directory,
    /// Those of its files that the plan sets, without any hand edit.
    pub rendered: Directory,
    pub changes: Changes,
    /// What changes, in words.
    pub notes: Vec<String>,
}

/// `installer_sets` are those of [`installer_sets`]. Nothing is written until the changes are committed.
pub fn reconcile(
    directory: &Directory,
    verified: Verified,
    manifests: &[Manifest],
    installer_sets: &[PlannedMachineSet<Value>],
    force: bool,
) -> Result<Reconciled> {
    let plan = verified.plan()?;
    let after = Reconciled {
        directory: Directory { other_files: directory.other_files.clone(), ..directory.emptied() },
        rendered: directory.emptied(),
        changes: Changes::protecting(inputs_outside(directory)).forced(force),
        notes: Vec::new(),
    };
    let ownership = Ownership { directory, planned_sets: &plan.sets, installer_sets };
    let mut reconciler = Reconciler { before: directory, after, plan, ownership, force };
    reconciler.reconcile_machine_api(manifests)?;
    if directory.has_cluster_api() {
        reconciler.reconcile_cluster_api()?;
    }
    reconciler.remove_surplus();
    Ok(reconciler.after)
}

/// The directory's own files were read in order to be changed. What a link there leads to may be anything.
fn inputs_outside(directory: &Directory) -> Inputs {
    let mut inputs = Inputs::read_so_far();
    for file in directory.files.iter().filter(|file| !file.path().is_symlink()) {
        inputs.forget(file.path());
    }
    inputs
}

struct Reconciler<'a> {
    before: &'a Directory,
    after: Reconciled,
    plan: &'a InstallPlan,
    ownership: Ownership<'a>,
    force: bool,
}

impl Reconciler<'_> {
    fn keep(&mut self, file: &InstallFile) {
        self.after.directory.add(file.folder, &file.name, &file.source.text);
    }

    /// Lets `change` work on the file's value, with stale infra IDs already replaced, and keeps the other bytes.
    /// Returns the new value.
    fn update(&mut self, file: &InstallFile, change: impl FnOnce(&mut Value)) -> Result<Value> {
        let renewed = self.before.text_with_own_id(file);
        let mut value = value_of(&renewed)?;
        change(&mut value);
        let changes = describe_changes(&file.value, &value);
        if changes.is_empty() {
            self.keep(file);
            return Ok(value);
        }
        let text = self.rewrite(file, renewed, &value)?;
        self.after.directory.add(file.folder, &file.name, &text);
        self.after.notes.push(format!("{}/{}: {}", file.folder, file.name, changes.join("; ")));
        let path = self.before.path_of(file.folder, &file.name);
        self.after.changes.replace(path, text, Allowed::Edit { was: file.source.text.clone() });
        Ok(value)
    }

    /// The file's `text`, edited to say `value`.
    fn rewrite(&self, file: &InstallFile, text: String, value: &Value) -> Result<String> {
        // Writing the value out afresh would lose any further document.
        let edited = if file.is_one_document() {
            edit::rewrite_or_reformat(&text, value)?
        } else {
            edit::rewrite(&text, value)?
        };
        let lost = edit::lost_comments(&SourceFile::new("", text), &edited);
        if !lost.is_empty() && !self.force {
            refuse!(
                "{} cannot be mended and keep the comments on line {}, so nothing was written; move them, or pass \
                 --force to give them up",
                file.source.name,
                suggest::list(lost)
            );
        }
        match Owner::of(&file.name, &file.source.text) {
            Owner::Shiftvet => Ok(files::stamped(&file.name, &edited)),
            Owner::Installer | Owner::User => Ok(edited),
        }
    }

    /// Removes what was generated and has no place in the plan, and carries the rest over.
    fn remove_surplus(&mut self) {
        let mut added_by_user = Vec::new();
        for file in &self.before.files {
            if self.after.directory.file(file.folder, &file.name).is_some() {
                continue;
            }
            if self.ownership.is_surplus(file) {
                let owner = self.ownership.owner(file, &self.after.directory.files);
                self.after
                    .notes
                    .push(format!("{}/{}: removed, since the plan has no place for it", file.folder, file.name));
                self.after.changes.remove(self.before.path_of(file.folder, &file.name), Allowed::Owned(owner));
            } else {
                added_by_user.push(file);
            }
        }
        // Last, so that none of them vouches for a value in a surplus file.
        for file in added_by_user {
            self.keep(file);
        }
    }
}
