//! Whose a file in an install directory is, going by what it holds.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::clouds::on_cloud;
use crate::files::{self, Owner};
use crate::generate::was_rendered;
use crate::install_dir::directory::Directory;
use crate::install_dir::file::{Folder, InstallFile, at, means_the_same};
use crate::openshift::Kind;
use crate::openshift::machine_api::SET_LABEL;
use crate::provider::{Cloud, PlannedMachineSet, ProviderSpec};
use crate::yaml::{FieldPath, edit, is_zero};

/// Keys that say where a machine runs, in either API.
const PLACE: [&str; 4] = ["availabilityZone", "failureDomain", "subnet", "zone"];
/// Other keys in whose values, or in whose presence, the installer's files of one kind differ among themselves.
const PER_MACHINE: [&str; 3] = [SET_LABEL, "replicas", "status"];
/// Further such keys of Cluster API machines, among which the bootstrap is unlike the masters.
const PER_CLUSTER_API_MACHINE: [&str; 4] = ["dataSecretName", "ignition", "publicIP", "uncompressedUserData"];
/// Where a machine has its own name. Any other `name` refers to something that its pool shares.
const OWN_NAMES: [&str; 2] = ["metadata.name", "spec.infrastructureRef.name"];

/// Decides about the files that the plan has no place for.
pub struct Ownership<'a> {
    pub directory: &'a Directory,
    pub planned_sets: &'a [PlannedMachineSet<Value>],
    /// The sets that the installer made, if the plan drops some of them.
    pub installer_sets: &'a [PlannedMachineSet<Value>],
}

impl Ownership<'_> {
    /// Whether the file was generated, edited since or not. What the user added stays.
    pub fn is_surplus(&self, file: &InstallFile) -> bool {
        if file.kind == Some(Kind::MachineSet) {
            let is_for_a_dropped_zone = self.installer_sets.iter().any(|set| set.name == file.object_name());
            return self.directory.has_generated_name(file) && (self.is_stale(file) || is_for_a_dropped_zone);
        }
        self.directory.has_generated_name(file)
            || (file.folder == Folder::Openshift && was_rendered(&file.name, &file.source.text))
    }

    /// The installer signs nothing. But it writes the machines of a pool alike, so a surplus file is its own if it has
    /// nothing that the `kept` files of its kind do not have too: no other value, no comment and no second document.
    pub fn owner(&self, file: &InstallFile, kept: &[InstallFile]) -> Owner {
        if Owner::of(&file.name, &file.source.text) == Owner::Shiftvet {
            return Owner::Shiftvet;
        }
        let siblings: Vec<&InstallFile> =
            kept.iter().filter(|other| other.folder == file.folder && other.kind_name() == file.kind_name()).collect();
        let known_comments: BTreeSet<String> = siblings.iter().flat_map(|sibling| comments(sibling)).collect();
        let is_untouched = self.directory.has_generated_name(file)
            && file.is_one_document()
            && comments(file).is_subset(&known_comments)
            && self.has_generated_values(file, &siblings, kept);
        if is_untouched { Owner::Installer } else { Owner::User }
    }

    fn is_stale(&self, file: &InstallFile) -> bool {
        !self.directory.stale_ids(file).is_empty()
    }

    fn has_generated_values(&self, file: &InstallFile, siblings: &[&InstallFile], kept: &[InstallFile]) -> bool {
        let renewed = file.with_text(self.directory.text_with_own_id(file));
        let values = pool_values(&renewed);
        if file.kind != Some(Kind::MachineSet) {
            // In this run the installer made no machine that the plan lacks.
            let known_values = siblings.iter().flat_map(|sibling| pool_values(sibling)).collect();
            return self.is_stale(file) && values.is_subset(&known_values) && self.is_in_a_known_place(&renewed, kept);
        }
        let is_placed_as_made = if self.is_stale(file) {
            self.planned_sets.iter().any(|set| self.is_placed_like(&renewed, set))
        } else {
            self.installer_sets_are_as_made()
        };
        is_placed_as_made && siblings.iter().any(|sibling| pool_values(sibling) == values)
    }

    /// Another run may have drawn other zones for its masters, but only from those that this run's machines use.
    fn is_in_a_known_place(&self, file: &InstallFile, kept: &[InstallFile]) -> bool {
        let as_installed = kept.iter().filter_map(|kept| self.directory.file(kept.folder, &kept.name));
        let known_places = kept.iter().chain(as_installed).flat_map(places).collect();
        places(file).is_subset(&known_places)
    }

    /// One set alone proves nothing: a user's copy may have the installer's share by chance. Its siblings then do not.
    fn installer_sets_are_as_made(&self) -> bool {
        self.installer_sets.iter().all(|set| {
            let mut files = self.directory.objects(Kind::MachineSet).filter(|file| file.object_name() == set.name);
            files.all(|file| self.is_placed_like(file, set))
        })
    }

    /// Whether the file has the set's name, replicas, zone and subnet.
    fn is_placed_like(&self, file: &InstallFile, set: &PlannedMachineSet<Value>) -> bool {
        let Some(platform) = self.directory.platform else { return false };
        let domain_fields = on_cloud!(platform, C => <C as Cloud>::Spec::DOMAIN_FIELDS);
        file.object_name() == set.name
            && file.replicas() == Some(set.replicas.value)
            && domain_fields.iter().all(|field| means_the_same(at(file.provider_spec(), *field), at(&set.spec, *field)))
    }
}

fn comments(file: &InstallFile) -> BTreeSet<String> {
    edit::comments(&file.source).into_iter().map(|(_, text)| text).filter(|text| !files::is_stamp(text)).collect()
}

/// `path=value` for each value that is not one machine's own.
fn pool_values(file: &InstallFile) -> BTreeSet<String> {
    let is_own = |path: &FieldPath| {
        OWN_NAMES.iter().any(|name| path.starts_with(*name)) || path.keys().any(|key| is_per_machine(key, file.folder))
    };
    let shared = scalars(file).into_iter().filter(|(path, _)| !is_own(path));
    shared.map(|(path, value)| format!("{path}={value}")).collect()
}

/// The zones and subnets that a file names. Their paths are left out, since these differ between kinds.
fn places(file: &InstallFile) -> BTreeSet<String> {
    let places = scalars(file).into_iter().filter(|(path, _)| path.keys().any(|key| PLACE.contains(&key)));
    places.map(|(_, value)| value.to_string()).collect()
}

/// Each single value that is not empty. Its path has no indexes, since the order of a list does not count.
fn scalars(file: &InstallFile) -> Vec<(FieldPath, &Value)> {
    let mut found = Vec::new();
    let mut pending = vec![(FieldPath::default(), &file.value)];
    while let Some((path, value)) = pending.pop() {
        match value {
            Value::Object(fields) => pending.extend(fields.iter().map(|(key, field)| (path.clone().key(key), field))),
            Value::Array(items) => pending.extend(items.iter().map(|item| (path.clone(), item))),
            scalar if is_zero(scalar) => {}
            scalar => found.push((path, scalar)),
        }
    }
    found
}

fn is_per_machine(key: &str, folder: Folder) -> bool {
    PLACE.contains(&key)
        || PER_MACHINE.contains(&key)
        || (folder == Folder::ClusterApi && PER_CLUSTER_API_MACHINE.contains(&key))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::generate::SET_PREFIX;
    use crate::openshift::Role;
    use crate::yaml::{Int, to_text};

    fn planned(zone: &str, replicas: i64) -> PlannedMachineSet<Value> {
        PlannedMachineSet {
            name: format!("demo-b2c4d-worker-{zone}"),
            role: Role::Worker,
            replicas: Int::derived(replicas),
            spec: json!({"instanceType": "large", "placement": {"availabilityZone": zone}, "subnet": {"id": format!("in-{zone}")}}),
            node_labels: Default::default(),
        }
    }

    fn text(zone: &str, replicas: i64) -> String {
        let set = planned(zone, replicas);
        let template = json!({"spec": {"providerSpec": {"value": set.spec}}});
        let spec = json!({"replicas": replicas, "template": template});
        to_text(&json!({"kind": "MachineSet", "metadata": {"name": set.name}, "spec": spec})).unwrap()
    }

    /// The installer used 1a and 1b, and the plan keeps 1a. `None` if the `second` file stays.
    fn owner_of(first: &str, second: &str) -> Option<Owner> {
        let names = [0, 1].map(|number| format!("{SET_PREFIX}{number}.yaml"));
        let directory =
            Directory::in_memory(&[(Folder::Openshift, &names[0], first), (Folder::Openshift, &names[1], second)]);
        let planned_sets = &[planned("1a", 3)];
        let installer_sets = &[planned("1a", 2), planned("1b", 1)];
        let ownership = Ownership { directory: &directory, planned_sets, installer_sets };
        let file = &directory.files[1];
        ownership.is_surplus(file).then(|| ownership.owner(file, &directory.files[..1]))
    }

    #[test]
    fn a_dropped_zones_set_is_the_installers_until_it_is_edited() {
        let made = text("1b", 1);
        assert_eq!(owner_of(&text("1a", 2), &made), Some(Owner::Installer));
        for edited in [
            text("1b", 0),
            made.replace("in-1b", "other"),
            made.replace("large", "small"),
            format!("# mine\n{made}"),
            format!("{made}\n---\nkind: Secret"),
        ] {
            assert_eq!(owner_of(&text("1a", 2), &edited), Some(Owner::User), "{edited}");
        }
    }

    #[test]
    fn a_set_added_after_the_replicas_were_shared_anew_is_the_users() {
        assert_eq!(owner_of(&text("1a", 3), &text("1b", 1)), Some(Owner::User));
    }

    #[test]
    fn a_set_in_another_zone_is_not_surplus() {
        assert_eq!(owner_of(&text("1a", 2), &text("1c", 1)), None);
    }

    #[test]
    fn another_runs_set_is_the_installers_only_if_the_plan_has_its_like() {
        let owner = |zone, replicas| owner_of(&text("1a", 3), &text(zone, replicas).replace("b2c4d", "zzzzz"));
        assert_eq!(owner("1a", 3), Some(Owner::Installer));
        assert_eq!(owner("1a", 2), Some(Owner::User));
        assert_eq!(owner("1c", 3), Some(Owner::User));
    }
}
