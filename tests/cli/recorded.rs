//! Judging and rendering from a facts file.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::support::table::{CONFIG, edited, fixture};
use crate::support::{BINARY, CLOUDS, Run, Sandbox};

const RENDER: &str = "render input.yaml --out out --infra-id demo-x7k2p --facts examples/openstack/facts.json";

fn rendered(sandbox: &Sandbox) -> BTreeMap<String, String> {
    let entries = fs::read_dir(sandbox.path("out/openshift")).unwrap().flatten();
    entries.map(|entry| (entry.file_name().into_string().unwrap(), sandbox.read(entry.path()))).collect()
}

#[test]
fn version_1_of_facts_and_settings_keeps_opening() {
    let sandbox = Sandbox::new();
    sandbox.write("settings.yaml", fixture("shiftvet.yaml"));
    for cloud in CLOUDS {
        sandbox.write("facts.json", fixture(&format!("{cloud}/facts.json")));
        sandbox.write("input.yaml", fixture(&format!("{cloud}/install-config.yaml")));
        let check = "check input.yaml --facts facts.json --format json";
        assert_eq!(sandbox.run(check).exits(0).rules(), ["facts-old"], "{cloud}");
        assert_eq!(sandbox.run(&format!("{check} --config settings.yaml")).exits(0).json()["summary"]["suppressed"], 1);
    }
    sandbox.write("newer.yaml", edited(CONFIG, &["replicas: 3 => fromTheFuture: 3"]));
    sandbox.run("check newer.yaml --offline --config settings.yaml").exits(0).says("1 suppressed");
    sandbox.edit("newer.yaml", "name: master", "fromTheFuture: 3");
    sandbox.run("check newer.yaml --offline --config settings.yaml").exits(1).says("1 warning");
}

#[test]
fn facts_of_another_cloud_region_or_version_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.check("aws", "examples/azure/install-config.yaml").exits(2).says("the facts are for AWS");
    sandbox.edit("examples/aws/install-config.yaml", "eu-west-1", "eu-west-2");
    sandbox.check("aws", "examples/aws/install-config.yaml").exits(2).says("eu-west-2");
    sandbox.write("input.yaml", edited(CONFIG, &["cloud: example => cloud: other"]));
    sandbox.check("openstack", "input.yaml").exits(2).says("\"other\"");
    sandbox.write("input.yaml", CONFIG);
    sandbox.write("clouds.yaml", "clouds: {example: {region_name: south}}");
    sandbox.check("openstack", "input.yaml").exits(2).says("\"south\"");
    sandbox.edit("examples/openstack/facts.json", "\"version\": 1", "\"version\": 2");
    sandbox.check("openstack", "input.yaml").exits(2).says("version 2");
    sandbox.run("check input.yaml --facts input.yaml").exits(2).says("not a facts file");
}

#[test]
fn what_the_facts_cannot_answer_is_unverified_and_hides_nothing_else() {
    let sandbox = Sandbox::new();
    let facts: Value = serde_json::from_str(&sandbox.read("examples/openstack/facts.json")).unwrap();
    for (question, blocking) in [("flavors", true), ("networks", true), ("computeQuota", false)] {
        for answer in [None, Some(json!({"unknown": "denied"}))] {
            let mut facts = facts.clone();
            let answers = facts["accounts"][0]["facts"].as_object_mut().unwrap();
            answers.remove(question);
            answers.extend(answer.map(|answer| (question.to_owned(), answer)));
            sandbox.write("examples/openstack/facts.json", facts.to_string());
            sandbox.write("input.yaml", CONFIG);
            let report = sandbox.check("openstack", "input.yaml").exits(if blocking { 3 } else { 0 }).json();
            assert_eq!((&report["findings"], &report["unverified"][0]["blocking"]), (&json!([]), &json!(blocking)));
            if blocking {
                sandbox.run(RENDER).exits(3);
                assert!(!sandbox.path("out").exists());
            }
            sandbox.edit("input.yaml", "general.large", "general.large, zones: [nope]");
            assert_eq!(sandbox.check("openstack", "input.yaml").exits(1).rules(), ["openstack-zone-not-found"]);
        }
    }
}

#[test]
fn render_gives_the_same_bytes_and_leaves_no_stale_file() {
    let sandbox = Sandbox::new();
    sandbox.write("input.yaml", CONFIG);
    sandbox.write("out/openshift/mine.yaml", "kept");
    sandbox.run(RENDER).exits(0);
    let first = rendered(&sandbox);
    assert_eq!(first.len(), 6);
    sandbox.edit("input.yaml", "general.large", "general.large, zones: [hall-a, hall-b, hall-c]");
    sandbox.run(RENDER).exits(0);
    assert_eq!(rendered(&sandbox).len(), 8);
    sandbox.write("input.yaml", CONFIG);
    sandbox.run(RENDER).exits(0);
    assert_eq!(rendered(&sandbox), first);
}

#[test]
fn render_writes_all_files_or_none() {
    let sandbox = Sandbox::new();
    sandbox.write("input.yaml", CONFIG);
    sandbox.run(RENDER).exits(0);
    let before = rendered(&sandbox);
    sandbox.edit("input.yaml", "general.xlarge", "nope");
    sandbox.run(RENDER).exits(1);
    assert_eq!(rendered(&sandbox), before);

    // A limit on the size of files stands in for a disk that fills up.
    sandbox.edit("input.yaml", "nope", "general.2xlarge");
    let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {RENDER}");
    Run::of(sandbox.command("bash").args(["-c", &script, BINARY]), "").exits(2).says("cannot write");
    assert_eq!(rendered(&sandbox), before);
}
