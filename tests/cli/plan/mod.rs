//! `shiftvet plan`, with the real git.

mod applied;
mod changes;
mod control_plane;
mod fleet;
mod git;
mod installed;
mod old_faults;
mod output;
mod quota;

use std::ops::Deref;

use serde_json::Value;

use crate::support::{Run, Sandbox};

const STANDARD: &str = "L-1216C47A";
const WORKERS: &str = "demo-x7k2p-worker-eu-west-1a";

/// A sandbox that is a Git repository. Its folder `repo/` is what is planned.
struct Repository {
    sandbox: Sandbox,
    cloud: &'static str,
}

impl Deref for Repository {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

/// The documents of a cloud's example cluster: its ControlPlaneMachineSet, three masters and a MachineSet of three.
fn example(cloud: &str) -> Vec<String> {
    let text = std::fs::read_to_string(format!("{}/examples/{cloud}/cluster.yaml", crate::support::ROOT)).unwrap();
    text.split("---\n").filter(|document| document.contains("kind:")).map(str::to_owned).collect()
}

/// A MachineSet on AWS, of machines with 4 vCPUs.
fn set(name: &str, replicas: i64) -> String {
    example("aws")[4].replace(WORKERS, name).replace("replicas: 3", &format!("replicas: {replicas}"))
}

fn indented(text: &str, spaces: usize) -> String {
    text.lines().map(|line| format!("{}{line}\n", " ".repeat(spaces))).collect()
}

impl Repository {
    /// The files are below `repo/`, and are committed on `main`.
    fn of(files: &[(&str, &str)]) -> Self {
        let repository = Self { sandbox: Sandbox::new(), cloud: "aws" };
        files.iter().for_each(|(name, text)| repository.put(name, text));
        repository.git("init --initial-branch main");
        repository.commit();
        repository
    }

    fn of_cluster(cloud: &'static str) -> Self {
        let documents = example(cloud);
        let masters = documents[1..4].join("---\n");
        let files = [("cpms.yaml", &*documents[0]), ("masters.yaml", &masters), ("workers.yaml", &documents[4])];
        Self { cloud, ..Self::of(&files) }
    }

    fn put(&self, name: &str, text: &str) {
        self.write(format!("repo/{name}"), text);
    }

    fn change(&self, name: &str, old: &str, new: &str) -> &Self {
        self.edit(&format!("repo/{name}"), old, new);
        self
    }

    fn remove(&self, name: &str) {
        std::fs::remove_file(self.path(format!("repo/{name}"))).unwrap();
    }

    fn git(&self, arguments: &str) {
        let settings = "-c user.name=Test -c user.email=test@example.com -c gc.auto=0 -c protocol.file.allow=always";
        Run::of(self.command("git").args(settings.split(' ')).args(arguments.split(' ')), "").exits(0);
    }

    fn commit(&self) {
        self.git("add --all");
        self.git("commit --allow-empty --message Change");
    }

    fn plan_as(&self, format: &str, flags: &str) -> Run {
        self.run(&format!("plan --base main repo --facts examples/{}/facts.json --format {format} {flags}", self.cloud))
    }

    fn plan(&self) -> Run {
        self.plan_as("json", "")
    }
}

impl Run {
    /// Each as `name action machines`.
    #[track_caller]
    fn changes(&self) -> Vec<String> {
        let line = |change: &Value| format!("{} {} {}", change["name"], change["action"], change["machines"]);
        self.json()["changes"].as_array().unwrap().iter().map(|change| line(change).replace('"', "")).collect()
    }

    /// The quota's `used`, `needed` and `ceiling`.
    #[track_caller]
    fn quota(&self, name: &str) -> [i64; 3] {
        let report = self.json();
        let rows: Vec<&Value> = report["quota"].as_array().unwrap().iter().filter(|row| row["quota"] == name).collect();
        assert_eq!(rows.len(), 1, "{}", report["quota"]);
        ["used", "needed", "ceiling"].map(|key| rows[0][key].as_i64().unwrap())
    }

    /// Each finding as `severity rule`.
    #[track_caller]
    fn verdicts(&self) -> Vec<String> {
        let line = |finding: &Value| format!("{} {}", finding["severity"], finding["rule"]).replace('"', "");
        self.findings().iter().map(line).collect()
    }
}
