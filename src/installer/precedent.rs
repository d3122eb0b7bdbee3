//! Reads from a directory what the installer chose at random or from its own data: the order of zones, the boot
//! images and the bootstrap's subnet. Each is written in several files, so one spoilt file is outvoted.

use serde_json::Value;

use super::directory::{Directory, Entry, at};
use crate::plan::{PoolPrecedent, Precedent};
use crate::render::SET_PREFIX;

impl Directory {
    pub fn precedent(&self) -> Precedent {
        let masters = self.master_precedent();
        let mut pools = std::collections::BTreeMap::new();
        for name in ["worker", "edge"] {
            let prefix = format!("{}-{name}-", self.infra_id);
            let sets: Vec<&Entry> =
                self.objects("MachineSet").filter(|set| set.object_name().starts_with(&prefix)).collect();
            let mut images: Vec<Value> = sets.iter().map(|set| image(set.provider_spec())).collect();
            images.extend(images.contains(&masters.image).then(|| masters.image.clone()));
            pools.insert(name.to_owned(), PoolPrecedent { zones: set_zones(&sets, &prefix), image: commonest(images) });
        }
        pools.insert("master".to_owned(), masters);
        let subnet = self.pair("bootstrap").and_then(|pair| {
            let subnet = &pair.infrastructure.value["spec"]["subnet"];
            subnet["id"].as_str().or(subnet["filters"][0]["values"][0].as_str())
        });
        Precedent { pools, bootstrap_subnet: subnet.map(str::to_owned) }
    }

    fn master_precedent(&self) -> PoolPrecedent {
        let machines: Vec<&Entry> = self.objects("Machine").collect();
        let set = self.objects("ControlPlaneMachineSet").next();
        let domains = set.map_or(&Value::Null, |set| {
            at(&set.value, "spec.template.machines_v1beta1_machine_openshift_io.failureDomains")
        });
        let listed: Vec<&Value> = ["aws", "azure"].iter().filter_map(|key| domains[key].as_array()).flatten().collect();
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
        let specs = machines.iter().copied().chain(set).map(Entry::provider_spec);
        let built = ["master-0", "bootstrap"]
            .into_iter()
            .filter_map(|name| self.pair(name))
            .map(|pair| &pair.infrastructure.value["spec"]);
        let images = specs.map(image).chain(built.map(|spec| spec["ami"].clone()));
        PoolPrecedent { zones, image: commonest(images.collect()) }
    }
}

fn zone(of: &Value) -> &str {
    of["placement"]["availabilityZone"].as_str().or(of["zone"].as_str()).unwrap_or_default()
}

fn image(spec: &Value) -> Value {
    spec.get("ami").or(spec.get("image")).cloned().unwrap_or_default()
}

/// A set's name ends in its zone, and its file's number is its place. A gap stands for a file that is gone.
fn set_zones(sets: &[&Entry], prefix: &str) -> Vec<String> {
    let mut zones = Vec::new();
    for set in sets {
        let number = set.name.strip_prefix(SET_PREFIX).and_then(|rest| rest.strip_suffix(".yaml")?.parse::<u8>().ok());
        zones.resize(zones.len().max(number.map_or(0, usize::from)), String::new());
        let rest = &set.object_name()[prefix.len()..];
        zones.push(
            set.provider_spec()["location"]
                .as_str()
                .and_then(|region| rest.strip_prefix(region))
                .unwrap_or(rest)
                .to_owned(),
        );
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
