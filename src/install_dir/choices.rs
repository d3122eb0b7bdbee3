//! Reads from a directory what the installer chose at random or from its own data: the order of zones, the boot
//! images and the bootstrap's subnet. Each is written in several files, so one spoilt file is outvoted.

use serde_json::Value;

use super::directory::{Directory, InstallFile, at};
use crate::clouds::on_cloud;
use crate::generate::SET_PREFIX;
use crate::openshift::Role;
use crate::openshift::machine_api::paths;
use crate::provider::installer_files::InstallerFiles;
use crate::provider::{Cloud, InstallerChoices, PoolChoices, ProviderSpec};

impl Directory {
    pub fn installer_choices(&self) -> InstallerChoices {
        self.platform.map(|platform| on_cloud!(platform, C => self.choices_on::<C>())).unwrap_or_default()
    }

    fn choices_on<C: Cloud>(&self) -> InstallerChoices {
        let masters = self.master_choices::<C>();
        let mut pools = std::collections::BTreeMap::new();
        for role in [Role::Worker, Role::Edge] {
            let prefix = format!("{}-{}-", self.infra_id, role.name());
            let sets: Vec<&InstallFile> =
                self.objects("MachineSet").filter(|set| set.object_name().starts_with(&prefix)).collect();
            let mut images: Vec<Value> = sets.iter().map(|set| image::<C>(set.provider_spec())).collect();
            images.extend(images.contains(&masters.image).then(|| masters.image.clone()));
            pools.insert(role, PoolChoices { zones: set_zones::<C>(&sets, &prefix), image: commonest(images) });
        }
        pools.insert(Role::Master, masters);
        let subnet = self.pair("bootstrap").and_then(|pair| {
            let subnet = &pair.infrastructure.value["spec"]["subnet"];
            subnet["id"].as_str().or(subnet["filters"][0]["values"][0].as_str())
        });
        InstallerChoices { pools, bootstrap_subnet: subnet.map(str::to_owned) }
    }

    fn master_choices<C: Cloud>(&self) -> PoolChoices {
        let zone = zone::<C>;
        let machines: Vec<&InstallFile> = self.objects("Machine").collect();
        let set = self.objects("ControlPlaneMachineSet").next();
        let domains = set.map_or(&Value::Null, |set| at(&set.value, paths::CPMS_FAILURE_DOMAINS));
        let listed: Vec<&Value> = domains[C::PLATFORM.key()].as_array().into_iter().flatten().collect();
        let own = |index: usize| {
            self.pair(&format!("master-{index}")).map_or(&Value::Null, |pair| &pair.infrastructure.value["spec"])
        };

        let mut zones = Vec::new();
        for index in 0..machines.len().max(listed.len()) {
            let name = format!("{}-master-{index}", self.infra_id);
            let machine = machines.iter().find(|it| it.object_name() == name).map(|it| it.provider_spec());
            let mut said: Vec<&Value> = listed.get(index).copied().into_iter().chain(machine).collect();
            // The Cluster API machine decides: by its zone, or on AWS by its subnet.
            let subnet = |of: &Value| (of["subnet"]["id"].clone(), of["subnet"]["filters"].clone());
            let confirmed = |of: &Value| {
                own(index)["failureDomain"] == zone(of)
                    || own(index)["subnet"].is_object() && subnet(own(index)) == subnet(of)
            };
            let taken =
                |of: &Value| listed.iter().enumerate().any(|(at, other)| at != index && zone(other) == zone(of));
            said.sort_by_key(|of| (!confirmed(of), !own(index)["subnet"].to_string().contains(zone(of)), taken(of)));
            // Where they still disagree both are kept, and a zone that does not exist then counts for nothing.
            let kept = said.iter().enumerate().filter(|(rank, of)| *rank == 0 || !taken(of));
            zones.extend(kept.map(|(_, of)| zone(of).to_owned()));
        }
        let specs = machines.iter().copied().chain(set).map(InstallFile::provider_spec);
        let built = ["master-0", "bootstrap"]
            .into_iter()
            .filter_map(|name| self.pair(name))
            .map(|pair| &pair.infrastructure.value["spec"]);
        let images = specs.map(image::<C>).chain(built.map(C::Spec::boot_image));
        PoolChoices { zones, image: commonest(images.collect()) }
    }
}

/// Of a providerSpec or a failure domain.
fn zone<C: Cloud>(of: &Value) -> &str {
    C::Spec::DOMAIN_FIELDS.first().and_then(|path| at(of, path).as_str()).unwrap_or_default()
}

fn image<C: Cloud>(spec: &Value) -> Value {
    C::Spec::COMPARISON.boot_image.map(|key| spec[key].clone()).unwrap_or_default()
}

/// A set's name ends in its zone, and its file's number is its place. A gap stands for a file that is gone.
fn set_zones<C: Cloud>(sets: &[&InstallFile], prefix: &str) -> Vec<String> {
    let mut zones = Vec::new();
    for set in sets {
        let number = set.name.strip_prefix(SET_PREFIX).and_then(|rest| rest.strip_suffix(".yaml")?.parse::<u8>().ok());
        zones.resize(zones.len().max(number.map_or(0, usize::from)), String::new());
        let rest = &set.object_name()[prefix.len()..];
        zones.push(C::Spec::zone_in_set_name(rest, set.provider_spec()).to_owned());
    }
    zones
}

/// The earliest of the values that occur most often, or null.
fn commonest(mut values: Vec<Value>) -> Value {
    values.retain(|value| !value.is_null());
    values
        .iter()
        .rev()
        .max_by_key(|value| values.iter().filter(|other| other == value).count())
        .cloned()
        .unwrap_or_default()
}
