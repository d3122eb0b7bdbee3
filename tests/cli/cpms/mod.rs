//! `shiftvet cpms`, on the example clusters.

mod changes;
mod forecast;
mod hazards;
mod input;
mod properties;

use serde_json::Value;

use crate::support::{Run, Sandbox};

const TEMPLATE: &str = "/spec/template/machines_v1beta1_machine_openshift_io/spec/providerSpec/value";
const DOMAINS: &str = "/spec/template/machines_v1beta1_machine_openshift_io/failureDomains";
const MACHINE: &str = "/spec/providerSpec/value";

/// A cloud's example: the set in `set.yaml`, and its Machines in `machines.yaml`.
struct Cluster {
    sandbox: Sandbox,
    cloud: &'static str,
    set: String,
    machines: Vec<Value>,
}

impl Cluster {
    fn new(cloud: &'static str) -> Self {
        let sandbox = Sandbox::new();
        let text = sandbox.read(format!("examples/{cloud}/cluster.yaml"));
        let documents: Vec<&str> = text.split("---\n").skip(1).collect();
        Self { sandbox, cloud, set: documents[0].to_owned(), machines: documents[1..4].iter().map(parse).collect() }
    }

    fn edit(&mut self, old: &str, new: &str) {
        assert!(self.set.contains(old), "the set has no {old:?}");
        self.set = self.set.replacen(old, new, 1);
    }

    fn spec(&mut self, machine: usize) -> &mut Value {
        self.machines[machine].pointer_mut(MACHINE).unwrap()
    }

    fn edit_facts(&self, edit: impl FnOnce(&mut Value)) {
        let name = format!("examples/{}/facts.json", self.cloud);
        let mut facts: Value = serde_json::from_str(&self.sandbox.read(&name)).unwrap();
        edit(&mut facts["accounts"][0]["facts"]);
        self.sandbox.write(name, facts.to_string());
    }

    /// With the paths among the `arguments`.
    fn run(&self, arguments: &str) -> Run {
        self.sandbox.write("set.yaml", &self.set);
        self.sandbox.write("machines.yaml", self.machines.iter().map(|it| format!("---\n{it}\n")).collect::<String>());
        self.sandbox.run(&format!("cpms {arguments} --facts examples/{}/facts.json", self.cloud))
    }

    fn change(&self, flags: &str) -> Run {
        self.run(&format!("set.yaml machines.yaml --format json {flags}"))
    }

    /// Makes a change, and plays the operator: each Machine becomes the template in its new zone.
    fn apply(&mut self, flags: &str) {
        let run = self.change(flags).exits(0);
        self.set = manifest(&run);
        let set = parse(&self.set);
        let domains = set.pointer(&format!("{DOMAINS}/{}", self.cloud)).and_then(Value::as_array);
        for step in run.json()["rollout"].as_array().unwrap() {
            let mut spec = set.pointer(TEMPLATE).unwrap().clone();
            let zone = step["to"]["zone"].to_string();
            if let Some(domain) = domains.and_then(|all| all.iter().find(|it| it.to_string().contains(&zone))) {
                overlay(&mut spec, domain);
            }
            *self.spec(step["index"].as_u64().unwrap() as usize) = spec;
        }
    }
}

fn overlay(spec: &mut Value, domain: &Value) {
    match domain.as_object() {
        Some(fields) => fields.iter().filter(|it| it.0 != "type").for_each(|(key, it)| overlay(&mut spec[key], it)),
        None => *spec = domain.clone(),
    }
}

pub fn parse(text: impl AsRef<str>) -> Value {
    serde_saphyr::from_str(text.as_ref()).unwrap()
}

#[track_caller]
pub fn manifest(run: &Run) -> String {
    run.json()["manifest"].as_str().unwrap().to_owned()
}

#[track_caller]
fn part(run: &Run, pointer: &str) -> Value {
    parse(manifest(run)).pointer(pointer).cloned().unwrap_or_default()
}

/// Each replacement as "index: zone".
#[track_caller]
pub fn moves(run: &Run) -> Vec<String> {
    let step = |step: &Value| format!("{}: {}", step["index"], step["to"]["zone"].as_str().unwrap());
    run.json()["rollout"].as_array().unwrap().iter().map(step).collect()
}
