//! Whose a file in an install directory is, going by what it holds.

use std::collections::BTreeSet;

use serde_json::Value;

use super::directory::{CLUSTER_API, Directory, InstallFile, MACHINE_API, at};
use crate::clouds::on_cloud;
use crate::files::{self, Owner};
use crate::generate::was_rendered;
use crate::openshift::Platform;
use crate::openshift::machine_api::SET_LABEL;
use crate::provider::installer_files::InstallerFiles;
use crate::provider::{Cloud, PlannedMachineSet, ProviderSpec};
use crate::yaml::{SourceFile, edit, is_zero};

/// Keys in whose values, or in whose presence, the installer's files of one kind differ among themselves.
const PER_MACHINE: [&str; 7] = ["availabilityZone", SET_LABEL, "name", "replicas", "status", "subnet", "zone"];
/// Further such keys of Cluster API machines, among which the bootstrap is unlike the masters.
const PER_CLUSTER_API_MACHINE: [&str; 5] =
    ["dataSecretName", "failureDomain", "ignition", "publicIP", "uncompressedUserData"];

/// Decides about the files that the plan has no place for.
pub struct Ownership<'a> {
    pub directory: &'a Directory,
    pub planned_sets: &'a [PlannedMachineSet<Value>],
    /// The sets that the installer made, if the plan drops some of them.
    pub installer_sets: &'a [PlannedMachineSet<Value>],
}

impl Ownership<'_> {
    /// Whether the file was generated, edited since or not. What the user added stays.
    pub fn is_surplus(&self, entry: &InstallFile) -> bool {
        if entry.value["kind"] == "MachineSet" {
            let is_for_a_dropped_zone = self.installer_sets.iter().any(|set| set.name == entry.object_name());
            return has_generated_name(entry, self.directory) && (self.is_stale(entry) || is_for_a_dropped_zone);
        }
        has_generated_name(entry, self.directory)
            || entry.folder == MACHINE_API && was_rendered(&entry.name, &entry.file.text)
    }

    /// The installer signs nothing. But it writes the machines of a pool alike, so a file is its own if it has nothing
    /// that those which the plan keeps do not have too: no other value, no comment and no second document.
    pub fn owner(&self, entry: &InstallFile, kept: &[InstallFile]) -> Owner {
        if Owner::of(&entry.name, &entry.file.text) == Owner::Shiftvet {
            return Owner::Shiftvet;
        }
        let siblings: Vec<&InstallFile> = kept
            .iter()
            .filter(|sibling| sibling.folder == entry.folder && sibling.value["kind"] == entry.value["kind"])
            .collect();
        let known_comments: BTreeSet<String> = siblings.iter().flat_map(|sibling| comments(sibling)).collect();
        let renewed = SourceFile::new(&entry.file.name, entry.text_with_own_id(self.directory));
        let renewed = InstallFile::new(entry.folder, entry.name.clone(), renewed);
        let values = shared_values(&renewed);

        let has_generated_values = if entry.value["kind"] == "MachineSet" {
            let is_as_made = if self.is_stale(entry) {
                self.planned_sets.iter().any(|set| self.is_placed_like(&renewed, set))
            } else {
                self.installer_sets_are_as_made()
            };
            is_as_made && siblings.iter().any(|sibling| shared_values(sibling) == values)
        } else {
            // In this run the installer made no machine that the plan lacks.
            self.is_stale(entry)
                && values.is_subset(&siblings.iter().flat_map(|sibling| shared_values(sibling)).collect())
        };
        let is_untouched = has_generated_values
            && has_generated_name(entry, self.directory)
            && entry.is_one_document()
            && comments(entry).all(|comment| known_comments.contains(&comment));
        if is_untouched { Owner::Installer } else { Owner::User }
    }

    fn is_stale(&self, entry: &InstallFile) -> bool {
        !entry.stale_ids(self.directory).is_empty()
    }

    /// One set alone proves nothing: a user's copy may have the installer's share by chance. Its siblings then do not.
    fn installer_sets_are_as_made(&self) -> bool {
        self.installer_sets.iter().all(|set| {
            let mut files = self.directory.objects("MachineSet").filter(|file| file.object_name() == set.name);
            files.all(|file| self.is_placed_like(file, set))
        })
    }

    /// Whether the file has the set's name, replicas, zone and subnet.
    fn is_placed_like(&self, entry: &InstallFile, set: &PlannedMachineSet<Value>) -> bool {
        let Some(platform) = self.directory.platform else { return false };
        let agrees = |field: &&str| {
            let (own, planned) = (at(entry.provider_spec(), field), at(&set.spec, field));
            own == planned || is_zero(own) && is_zero(planned)
        };
        entry.object_name() == set.name
            && entry.value["spec"]["replicas"] == set.replicas.value
            && on_cloud!(platform, C => <C as Cloud>::Spec::DOMAIN_FIELDS).iter().all(agrees)
    }
}

/// Whether the file, and the object in it, are named as the installer names its own.
fn has_generated_name(entry: &InstallFile, directory: &Directory) -> bool {
    let object = entry.object_name();
    if entry.folder == CLUSTER_API {
        return entry.name.starts_with("10_") && entry.name.ends_with(&format!("_{object}.yaml"));
    }
    let is_numbered = crate::generate::is_numbered_name(&entry.name);
    match entry.value["kind"].as_str() {
        Some("Machine") => is_numbered && object.contains("-master-"),
        Some("MachineSet") => {
            is_numbered && directory.platform.is_some_and(|platform| has_generated_set_name(entry, platform))
        }
        Some("ControlPlaneMachineSet") => entry.name == crate::generate::CONTROL_PLANE_FILE,
        _ => false,
    }
}

/// `<infra ID>-worker-<zone>`, where the zone is a number on OpenStack, and the region and a number on Azure.
fn has_generated_set_name(entry: &InstallFile, platform: Platform) -> bool {
    let name = entry.object_name();
    let Some((_, zone)) = name.rsplit_once("-worker-").or(name.rsplit_once("-edge-")) else { return false };
    on_cloud!(platform, C => <C as Cloud>::Spec::is_generated_suffix(zone, entry.provider_spec()))
}

fn comments(entry: &InstallFile) -> impl Iterator<Item = String> {
    edit::comments(&entry.file).into_iter().map(|(_, text)| text).filter(|text| !files::is_stamp(text))
}

/// `path=value` for each value that is not empty, and not one machine's own.
fn shared_values(entry: &InstallFile) -> BTreeSet<String> {
    fn collect(value: &Value, path: &str, own_keys: &[&str], found: &mut BTreeSet<String>) {
        match value {
            Value::Object(fields) => {
                for (key, member) in fields {
                    let is_reference = key == "name" && !["/metadata", "/spec/infrastructureRef"].contains(&path);
                    if is_reference || !own_keys.contains(&key.as_str()) {
                        collect(member, &format!("{path}/{key}"), own_keys, found);
                    }
                }
            }
            Value::Array(items) => items.iter().for_each(|item| collect(item, path, own_keys, found)),
            _ if is_zero(value) => {}
            _ => _ = found.insert(format!("{path}={value}")),
        }
    }
    let mut own_keys = PER_MACHINE.to_vec();
    if entry.folder == CLUSTER_API {
        own_keys.extend(PER_CLUSTER_API_MACHINE);
    }
    let mut found = BTreeSet::new();
    collect(&entry.value, "", &own_keys, &mut found);
    found
}
