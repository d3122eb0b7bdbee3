//! Whose a file in an install directory is, going by what it holds.

use std::collections::BTreeSet;

use serde_json::Value;

use super::directory::{CLUSTER_API, Directory, InstallFile};
use crate::clouds::on_cloud;
use crate::files::{self, Owner};
use crate::openshift::Platform;
use crate::provider::Cloud;
use crate::provider::installer_files::InstallerFiles;
use crate::yaml::{edit, is_zero};

/// Keys in whose values, or in whose presence, the installer's files of one kind differ among themselves.
const PER_MACHINE: [&str; 12] = [
    "availabilityZone",
    "dataSecretName",
    "failureDomain",
    "ignition",
    "machine.openshift.io/cluster-api-machineset",
    "name",
    "publicIP",
    "replicas",
    "status",
    "subnet",
    "uncompressedUserData",
    "zone",
];

/// The installer signs nothing. But it writes the machines of a pool alike, so a file is its own if it has nothing that
/// its `siblings`, the files that the plan keeps, do not have too: no other value, no comment and no second document.
pub fn owner(entry: &InstallFile, directory: &Directory, siblings: &[InstallFile]) -> Owner {
    if Owner::of(&entry.name, &entry.file.text) == Owner::Shiftvet {
        return Owner::Shiftvet;
    }
    let alike: Vec<&InstallFile> = siblings
        .iter()
        .filter(|sibling| sibling.folder == entry.folder && sibling.value["kind"] == entry.value["kind"])
        .collect();
    let known_comments: BTreeSet<String> = alike.iter().flat_map(|sibling| comments(sibling)).collect();
    let known_values: BTreeSet<String> = alike.iter().flat_map(|sibling| shared_values(&sibling.value)).collect();
    let most_replicas = alike.iter().filter_map(|sibling| sibling.value["spec"]["replicas"].as_i64()).max();

    let value = edit::value_of(&entry.text_with_own_id(directory)).unwrap_or_default();
    let is_untouched = entry.is_one_document()
        && comments(entry).all(|comment| known_comments.contains(&comment))
        && shared_values(&value).is_subset(&known_values)
        && value["spec"]["replicas"].as_i64() <= most_replicas;
    if is_untouched && has_generated_name(entry, directory) { Owner::Installer } else { Owner::User }
}

/// Whether the file, and the object in it, are named as the installer names its own.
pub fn has_generated_name(entry: &InstallFile, directory: &Directory) -> bool {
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
fn shared_values(object: &Value) -> BTreeSet<String> {
    fn collect(value: &Value, path: &str, found: &mut BTreeSet<String>) {
        match value {
            Value::Object(fields) => {
                for (key, member) in fields {
                    let is_reference = key == "name" && !["/metadata", "/spec/infrastructureRef"].contains(&path);
                    if is_reference || !PER_MACHINE.contains(&key.as_str()) {
                        collect(member, &format!("{path}/{key}"), found);
                    }
                }
            }
            Value::Array(items) => items.iter().for_each(|item| collect(item, path, found)),
            _ if is_zero(value) => {}
            _ => _ = found.insert(format!("{path}={value}")),
        }
    }
    let mut found = BTreeSet::new();
    collect(object, "", &mut found);
    found
}
