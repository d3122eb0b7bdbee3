//! Copies the planned providerSpecs into the Cluster API machines. Only the installer can make their files.

use serde_json::Value;

use super::Reconciler;
use crate::error::{Result, refuse};
use crate::install_dir::cluster_api::{ClusterApiMachine, MachineName, mapped_value, own_path, set_or_remove};
use crate::install_dir::file::{Folder, InstallFile};
use crate::yaml::edit::Edit;
use crate::yaml::to_text;

impl Reconciler<'_> {
    pub(super) fn reconcile_cluster_api(&mut self) -> Result<()> {
        let plan = self.plan;
        for (index, provider_spec) in plan.masters.iter().enumerate() {
            self.reconcile_machine(&MachineName::master(index), provider_spec)?;
        }
        self.reconcile_machine(&MachineName::Bootstrap, &plan.bootstrap)
    }

    fn reconcile_machine(&mut self, name: &MachineName, provider_spec: &Value) -> Result<()> {
        let Some(machine) = self.before.cluster_api_machine(name) else {
            refuse!(
                "{} lacks readable files for {name}, which only the installer can make; start again in an empty directory",
                self.before.path.join(Folder::ClusterApi.path()).display()
            );
        };
        for file in machine.files() {
            let edits = self.edits_to(file, machine, name, provider_spec);
            let updated = self.update(file, |object| {
                for edit in &edits {
                    edit.apply_to(object);
                }
            })?;
            // Nothing renders such a file. Only the values that the plan has just set are checked in it.
            self.after.rendered.add(file.folder, &file.name, &to_text(&updated)?);
        }
        Ok(())
    }

    /// `file` is one of the machine's two.
    fn edits_to(
        &self,
        file: &InstallFile,
        machine: ClusterApiMachine,
        name: &MachineName,
        provider_spec: &Value,
    ) -> Vec<Edit> {
        let platform = self.plan.platform;
        let mut edits = Vec::new();
        let mut removals = Vec::new();
        for mapping in machine.differences(platform, provider_spec) {
            if machine.file_with(&mapping).name != file.name {
                continue;
            }
            match set_or_remove(own_path(&mapping), mapped_value(&mapping, provider_spec)) {
                edit @ Edit::Set(..) => edits.push(edit),
                removal @ Edit::Remove(_) => removals.push(removal),
            }
        }
        // Items leave a list from its end, so that the others' indexes hold.
        edits.extend(removals.into_iter().rev());
        for wrong in machine.wrong_references(platform, &self.before.infra_id, name, provider_spec) {
            if wrong.file.name == file.name {
                edits.push(Edit::set(wrong.path, wrong.right));
            }
        }
        edits
    }
}
