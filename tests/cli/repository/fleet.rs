//! Clusters and accounts in shiftvet.yaml.

use serde_json::Value;

use super::*;

const CHECK: &str = "check --config examples/fleet/shiftvet.yaml --format json";

fn clusters_of(entries: &Value) -> Vec<&str> {
    entries.as_array().unwrap().iter().map(|entry| entry["cluster"].as_str().unwrap_or("none")).collect()
}

#[test]
fn a_path_narrows_each_cluster_and_the_rest_belongs_to_none() {
    let sandbox = Sandbox::new();
    let clusters = |paths: &str, code| {
        clusters_of(&sandbox.run(&format!("{CHECK} {paths}")).exits(code).json()["definitions"]).join(" ")
    };
    assert_eq!(clusters("", 0), "prod prod test test");
    assert_eq!(clusters("examples/fleet/common/workers.yaml", 0), "prod test");
    assert_eq!(clusters("examples/fleet/clusters", 0), "prod test");
    assert_eq!(clusters("examples/fleet --cluster test", 0), "test test");
    assert_eq!(clusters("examples/fleet", 3), "none prod prod test test");
}

#[test]
fn every_format_says_which_cluster_a_finding_is_about() {
    let sandbox = Sandbox::new();
    let check = "check --config examples/fleet/shiftvet.yaml --var INSTANCE_TYPE=m7i.xlarge --format";
    assert_eq!(clusters_of(&sandbox.run(&format!("{check} json")).exits(1).json()["findings"]), ["test"]);
    for (format, text) in [("text", "Cluster test\n"), ("github", "::[test] "), ("sarif", "\"[test] ")] {
        sandbox.run(&format!("{check} {format}")).exits(1).says(text);
    }
}

#[test]
fn a_suppression_is_unused_only_if_no_cluster_uses_it() {
    let sandbox = Sandbox::new();
    let zone = "availabilityZone: ${ZONE}";
    sandbox.edit(
        "examples/fleet/common/workers.yaml",
        zone,
        &format!("{zone} # shiftvet: ignore[aws-zone-not-offered] soon"),
    );
    assert_eq!(sandbox.run(&format!("{CHECK} --var INSTANCE_TYPE=m7i.xlarge")).rules(), [""; 0]);
    assert_eq!(sandbox.run(CHECK).rules(), ["suppression-unused"; 2]);
}

#[test]
fn a_shared_file_is_corrected_once() {
    let sandbox = Sandbox::new();
    let right = sandbox.read("examples/fleet/common/workers.yaml");
    sandbox.edit("examples/fleet/common/workers.yaml", "volumeType", "volumeTpye");
    assert_eq!(sandbox.run(&format!("{CHECK} --fix")).exits(0).stderr.matches("Fixed").count(), 1);
    assert_eq!(sandbox.read("examples/fleet/common/workers.yaml"), right);
}

#[test]
fn settings_that_cannot_work_are_refused_by_name() {
    for (settings, word) in [
        ("clusters: [{name: a, paths: [gone]}]", "gone"),
        ("clusters: [{name: empty, paths: [examples/fleet/apps]}]", "empty"),
        ("clusters: [{name: a}]", "paths"),
        ("clusters: [{name: a, paths: [repo]}, {name: a, paths: [repo]}]", "twice"),
        ("clusters: [{name: a, paths: [repo], openshiftVersion: four}]", "openshiftVersion"),
        ("accounts: {x: {facts: x.json}}\nclusters: [{name: a, paths: [repo], account: x}]", "shiftvet facts"),
        ("vars: {A: [1]}", "must be text"),
        ("strict: true", "name a PATH"),
    ] {
        let sandbox = repository(&[("a.yaml", HEALTH_CHECK)]);
        sandbox.write("shiftvet.yaml", settings);
        sandbox.run("check").exits(2).says(word);
    }
}

#[test]
fn a_number_in_the_settings_keeps_its_spelling() {
    let sandbox = repository(&[("a.yaml", &HEALTH_CHECK.replace("name: workers", "name: v${V}"))]);
    sandbox.write("shiftvet.yaml", "clusters: [{name: a, paths: [repo], openshiftVersion: 4.20, vars: {V: 4.10}}]");
    let report = sandbox.run("check --offline --format json").exits(0).json();
    assert_eq!([&report["definitions"][0]["name"], &report["clusters"][0]["openshiftVersion"]], ["v4.10", "4.20"]);
}

#[test]
fn no_account_is_recorded_if_one_gives_no_answer() {
    let sandbox = Sandbox::new();
    let before = sandbox.tree("examples/fleet");
    sandbox.run("facts --config examples/fleet/shiftvet.yaml").exits(3).says("No facts were written");
    assert_eq!(sandbox.tree("examples/fleet"), before);
}
