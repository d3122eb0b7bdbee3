//! A repository as it is committed.

mod carriers;
mod expand;
mod fleet;
mod overlays;
pub mod placeholders;
mod walk;

use crate::support::table::HEALTH_CHECK;
use crate::support::{Run, Sandbox};

/// No cloud has this type.
const TYPO: &str = "m6i.xlrage";
const FACTS: &str = "--facts examples/aws/facts.json --format json";

/// A sound MachineSet on AWS, named `gpu`, of type `m6i.xlarge`.
fn machine_set() -> String {
    let cluster = std::fs::read_to_string(format!("{}/examples/aws/cluster.yaml", crate::support::ROOT)).unwrap();
    cluster.rsplit("---\n").next().unwrap().replace("demo-x7k2p-worker-eu-west-1a", "gpu")
}

fn bad_health_check() -> String {
    HEALTH_CHECK.replace("40%", "most")
}

fn patch(provider_spec_entry: &str) -> String {
    format!(
        "apiVersion: machine.openshift.io/v1beta1\nkind: MachineSet\nmetadata:\n  name: gpu\n  namespace: openshift-machine-api\n\
         spec:\n  template:\n    spec:\n      providerSpec:\n        value:\n          {provider_spec_entry}\n"
    )
}

fn indented(text: &str, spaces: usize) -> String {
    text.lines().map(|line| format!("{}{line}\n", " ".repeat(spaces))).collect()
}

fn item(text: &str) -> String {
    indented(text, 2).replacen("  ", "- ", 1)
}

/// A sandbox with these files under `repo/`.
fn repository(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in files {
        sandbox.write(format!("repo/{name}"), text);
    }
    sandbox
}

impl Sandbox {
    fn check_repo(&self, flags: &str) -> Run {
        self.run(&format!("check repo {FACTS} {flags}"))
    }

    fn check_repo_offline(&self, flags: &str) -> Run {
        self.run(&format!("check repo --offline --format json {flags}"))
    }

    /// As [`Run::places`] gives the first line of a file under `repo/` that has `text`.
    fn place(&self, name: &str, text: &str) -> String {
        let index = self.read(format!("repo/{name}")).lines().position(|line| line.contains(text)).unwrap();
        format!("repo/{name}:{}", index + 1)
    }
}

impl Run {
    /// Each as `file kind judged`.
    fn definitions(&self) -> Vec<String> {
        let line =
            |entry: &serde_json::Value| ["file", "kind", "judged"].map(|key| entry[key].as_str().unwrap()).join(" ");
        self.json()["definitions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| line(entry).replacen("repo/", "", 1))
            .collect()
    }

    /// Of the findings, as `file:line`.
    fn places(&self) -> Vec<String> {
        self.findings()
            .iter()
            .map(|finding| format!("{}:{}", finding["file"].as_str().unwrap(), finding["line"]))
            .collect()
    }
}
