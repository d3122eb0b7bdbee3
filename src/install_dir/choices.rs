//! Reads from a directory what the installer chose at random or from its own data: the order of zones, the boot
//! images and the bootstrap's subnet. Each is written in several files, so one spoilt file is outvoted.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::cluster_api::{MachineName, SubnetReference};
use super::directory::Directory;
use super::file::{InstallFile, at};
use crate::clouds::on_cloud;
use crate::generate::SET_PREFIX;
use crate::openshift::{Kind, Role};
use crate::provider::installer_files::InstallerFiles;
use crate::provider::{Cloud, InstallerChoices, PoolChoices, ProviderSpec};

impl Directory {
    pub fn installer_choices(&self) -> InstallerChoices {
        let Some(platform) = self.platform else { return InstallerChoices::default() };
        on_cloud!(platform, C => self.choices_on::<C>())
    }

    fn choices_on<C: Cloud>(&self) -> InstallerChoices {
        let masters = PoolChoices { zones: self.master_zones::<C>(), image: self.master_image::<C>() };
        let mut pools = BTreeMap::new();
        for role in [Role::Worker, Role::Edge] {
            pools.insert(role, self.compute_choices::<C>(role, &masters.image));
        }
        pools.insert(Role::Master, masters);
        let bootstrap = self.infrastructure_spec(&MachineName::Bootstrap);
        let subnet = bootstrap.and_then(|spec| SubnetReference::of(spec).id_or_name());
        InstallerChoices { pools, bootstrap_subnet: subnet.map(str::to_owned) }
    }

    /// A set's name ends in its zone, and its file's number is its place. A gap stands for a file that is gone.
    fn compute_choices<C: Cloud>(&self, role: Role, master_image: &Value) -> PoolChoices {
        let prefix = self.name_prefix(role);
        let mut zones = Vec::new();
        let mut images = Vec::new();
        for set in self.objects(Kind::MachineSet) {
            let Some(suffix) = set.object_name().strip_prefix(&prefix) else { continue };
            if let Some(place) = file_number(set)
                && place > zones.len()
            {
                zones.resize(place, String::new());
            }
            zones.push(C::Spec::zone_in_set_name(suffix, set.provider_spec()));
            images.push(C::Spec::COMPARISON.boot_image_of(set.provider_spec()));
        }
        // The masters break a tie, but a pool may have another architecture and so none of their image.
        if images.contains(master_image) {
            images.push(master_image.clone());
        }
        PoolChoices { zones, image: commonest(&images) }
    }

    /// Each master's zone is in its failure domain and in its Machine. Where they disagree, the likelier comes first.
    fn master_zones<C: Cloud>(&self) -> Vec<String> {
        let domains = self.cpms().map_or(&[][..], |cpms| cpms.failure_domains(C::PLATFORM));
        let mut zones = Vec::new();
        for index in 0..self.objects(Kind::Machine).count().max(domains.len()) {
            let name = MachineName::master(index);
            let object_name = name.in_cluster(&self.infra_id);
            let machine = self.objects(Kind::Machine).find(|machine| machine.object_name() == object_name);
            let built = self.infrastructure_spec(&name).unwrap_or(&Value::Null);

            let descriptions = domains.get(index).into_iter().chain(machine.map(InstallFile::provider_spec));
            let mut claims: Vec<ZoneClaim> =
                descriptions.map(|description| ZoneClaim::new::<C>(description, built, domains, index)).collect();
            claims.sort_by_key(ZoneClaim::doubts);
            for (rank, claim) in claims.iter().enumerate() {
                // The other one is kept too, in case the first is a zone that does not exist.
                if rank == 0 || !claim.is_another_masters {
                    zones.push(claim.zone.to_owned());
                }
            }
        }
        zones
    }

    fn master_image<C: Cloud>(&self) -> Value {
        let described = self.objects(Kind::Machine).chain(self.cpms());
        let mut images: Vec<Value> =
            described.map(|file| C::Spec::COMPARISON.boot_image_of(file.provider_spec())).collect();
        for name in [MachineName::master(0), MachineName::Bootstrap] {
            images.extend(self.infrastructure_spec(&name).map(C::Spec::boot_image));
        }
        commonest(&images)
    }
}

/// The zone that a failure domain or a Machine gives to one master.
struct ZoneClaim<'d> {
    zone: &'d str,
    /// The Cluster API machine has the same zone, or on AWS the same subnet.
    is_confirmed: bool,
    /// The name of the Cluster API machine's subnet has the zone in it.
    is_in_subnet_name: bool,
    is_another_masters: bool,
}

impl<'d> ZoneClaim<'d> {
    /// `built` is the spec of the Cluster API machine of master `index`.
    fn new<C: Cloud>(description: &'d Value, built: &Value, domains: &[Value], index: usize) -> Self {
        let zone = zone_of::<C>(description);
        let has_same_subnet =
            built["subnet"].is_object() && SubnetReference::of(built) == SubnetReference::of(description);
        let mut other_domains = domains.iter().enumerate().filter(|(position, _)| *position != index);
        Self {
            zone,
            is_confirmed: built["failureDomain"] == zone || has_same_subnet,
            is_in_subnet_name: built["subnet"].to_string().contains(zone),
            is_another_masters: other_domains.any(|(_, domain)| zone_of::<C>(domain) == zone),
        }
    }

    /// What speaks against it, the weightiest first.
    fn doubts(&self) -> [bool; 3] {
        [!self.is_confirmed, !self.is_in_subnet_name, self.is_another_masters]
    }
}

/// Of a providerSpec or a failure domain.
fn zone_of<C: Cloud>(description: &Value) -> &str {
    C::Spec::DOMAIN_FIELDS.first().and_then(|path| at(description, *path).as_str()).unwrap_or_default()
}

/// Only a small number counts, so that a file's name cannot make the list of zones vast.
fn file_number(set: &InstallFile) -> Option<usize> {
    let number: u8 = set.name.strip_prefix(SET_PREFIX)?.strip_suffix(".yaml")?.parse().ok()?;
    Some(number.into())
}

/// The earliest of the values that occur most often, or null.
fn commonest(values: &[Value]) -> Value {
    let present = || values.iter().filter(|value| !value.is_null());
    let mut counts: HashMap<&Value, usize> = HashMap::new();
    for value in present() {
        *counts.entry(value).or_default() += 1;
    }
    let highest = counts.values().max();
    present().find(|value| counts.get(value) == highest).cloned().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::file::Folder;
    use super::*;
    use crate::openshift::machine_api::paths;
    use crate::yaml::edit::Edit;

    fn add(directory: &mut Directory, file: &str, kind: Kind, name: &str, path: &str, value: Value) {
        let mut object = json!({"kind": kind.name(), "metadata": {"name": format!("demo-b2c4d-{name}")}});
        Edit::set(path, value).apply_to(&mut object);
        directory.add(Folder::Openshift, file, &object.to_string());
    }

    fn place(zone: &str) -> Value {
        json!({"placement": {"availabilityZone": zone}, "subnet": {"id": format!("subnet-of-{zone}")}})
    }

    #[test]
    fn a_missing_set_leaves_a_gap_and_a_spoilt_image_is_outvoted() {
        let mut directory = Directory::in_memory(&[]);
        for (number, zone, ami) in [(0, "1c", "spoilt"), (2, "1a", "right"), (3, "1d", "right")] {
            let (file, name) = (format!("{SET_PREFIX}{number}.yaml"), format!("worker-{zone}"));
            add(&mut directory, &file, Kind::MachineSet, &name, paths::SET_PROVIDER_SPEC, json!({"ami": {"id": ami}}));
        }
        let workers = &directory.installer_choices().pools[&Role::Worker];
        assert_eq!(workers.zones, ["1c", "", "1a", "1d"]);
        assert_eq!(workers.image, json!({"id": "right"}));
    }

    #[test]
    fn the_cluster_api_machine_decides_between_a_master_and_its_failure_domain() {
        let zones = |built_in: &str| {
            let built = json!({"kind": "AWSMachine", "spec": {"subnet": place(built_in)["subnet"]}}).to_string();
            let mut directory = Directory::in_memory(&[
                (Folder::ClusterApi, "10_inframachine_demo-b2c4d-master-0.yaml", &built),
                (Folder::ClusterApi, "10_machine_demo-b2c4d-master-0.yaml", "kind: Machine"),
            ]);
            let domains = json!({"aws": [place("1a")]});
            add(&mut directory, "cpms.yaml", Kind::Cpms, "", paths::CPMS_FAILURE_DOMAINS, domains);
            add(&mut directory, "0.yaml", Kind::Machine, "master-0", paths::MACHINE_PROVIDER_SPEC, place("1b"));
            directory.installer_choices().pools[&Role::Master].zones.clone()
        };
        assert_eq!(zones("1a"), ["1a", "1b"]);
        assert_eq!(zones("1b"), ["1b", "1a"]);
    }

    #[test]
    fn a_tie_goes_to_the_earliest_and_null_has_no_vote() {
        assert_eq!(commonest(&[json!(null), json!(null), json!("a"), json!("b")]), "a");
        assert_eq!(commonest(&[]), Value::Null);
    }
}
