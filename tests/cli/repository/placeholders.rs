//! Placeholders are unknown values.

use serde::Deserialize;
use serde_json::{Value, json};

use super::*;
use crate::support::CLOUDS;

fn pointers(value: &Value, at: &str, all: &mut Vec<String>) {
    let below: Vec<(String, &Value)> = match value {
        Value::Object(entries) => entries.iter().map(|(key, value)| (key.replace('/', "~1"), value)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
        _ => Vec::new(),
    };
    for (step, value) in below {
        all.push(format!("{at}/{step}"));
        pointers(value, &format!("{at}/{step}"), all);
    }
}

/// The object with each value in turn unknown, with each key unknown, and as a patch without each key.
pub fn variants(object: &Value) -> Vec<(&'static str, Value)> {
    let mut all = Vec::new();
    pointers(object, "", &mut all);
    let mut variants = Vec::new();
    for pointer in all.iter().filter(|pointer| !["/kind", "/apiVersion"].contains(&pointer.as_str())) {
        let mut unknown = object.clone();
        *unknown.pointer_mut(pointer).unwrap() = json!("${X}");
        variants.push(("value", unknown));
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        let mut without = object.clone();
        let Some(value) =
            without.pointer_mut(parent).unwrap().as_object_mut().and_then(|map| map.remove(&key.replace("~1", "/")))
        else {
            continue;
        };
        if object.get("kind").is_some() {
            variants.push(("patch", without.clone()));
        }
        without.pointer_mut(parent).unwrap()["${KEY}"] = value;
        variants.push(("key", without));
    }
    variants
}

#[test]
fn nothing_that_is_unknown_or_left_out_of_a_patch_makes_a_finding() {
    for cloud in CLOUDS {
        let sandbox = Sandbox::new();
        let text = ["cluster", "install-config", "existing-network"]
            .map(|name| sandbox.read(format!("examples/{cloud}/{name}.yaml")));
        let text = text.join("---\n");
        let mut objects: Vec<Value> =
            serde_yaml::Deserializer::from_str(&text).map(|one| Value::deserialize(one).unwrap()).collect();
        objects.dedup_by(|a, b| a["kind"] == "Machine" && b["kind"] == "Machine");
        let mut patches = Vec::new();
        let variants: Vec<_> = objects.iter().flat_map(variants).collect();
        for (index, (form, variant)) in variants.iter().enumerate() {
            let name = format!("install-config-{index}-{form}.json");
            sandbox.write(format!("repo/{name}"), variant.to_string());
            patches.extend((*form == "patch").then(|| json!({"path": name})));
        }
        sandbox.write("repo/kustomization.yaml", json!({"patches": patches}).to_string());
        let run = sandbox.check(cloud, "repo");
        let mut findings = run.findings();
        // These are about all the variants together.
        findings.retain(|finding| finding["rule"] != "object-duplicate" && finding["rule"] != format!("{cloud}-quota"));
        assert_eq!(findings, Vec::<serde_json::Value>::new(), "{cloud}");
        assert_eq!(run.definitions().len(), variants.len(), "{cloud}");
    }
}

#[test]
fn only_an_unknown_reference_keeps_a_run_from_passing() {
    for (old, new, code) in [
        ("replicas: 3", "replicas: {{ count }}", 0),
        ("value: owned", "value: <owner>", 0),
        ("id: ami-0123456789abcdef0", "id: $AMI", 3),
        ("region: eu-west-1", "region: ${REGION}", 3),
        ("          deviceIndex: 0", "          {{ extra | indent(10) }}", 3),
    ] {
        let sandbox = repository(&[("a.yaml", &machine_set().replace(old, new))]);
        let run = sandbox.check_repo("").exits(code);
        assert_eq!((run.definitions(), run.rules()), (vec!["a.yaml MachineSet part".to_owned()], vec![]), "{new}");
        sandbox.check_repo_offline("").exits(0);
    }
}

#[test]
fn a_selector_is_held_to_labels_with_the_same_placeholder() {
    let set = machine_set().replace("machineset: gpu", "machineset: ${INFRA}-a");
    repository(&[("a.yaml", &set)]).check_repo_offline("").exits(0);
    let run = repository(&[("a.yaml", &set.replacen("${INFRA}-a", "${INFRA}-b", 1))]).check_repo_offline("").exits(1);
    assert_eq!(run.rules(), ["selector-mismatch"]);
    repository(&[("a.yaml", &set.replacen("${INFRA}-a", "${NAME}", 1))]).check_repo_offline("").exits(0);
}

#[test]
fn a_default_that_is_named_after_an_unknown_cluster_is_unverified() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.read("examples/azure/cluster.yaml");
    let set =
        cluster.rsplit("---\n").next().unwrap().replace("cluster-api-cluster: demo-x7k2p", "cluster-api-cluster: $ID");
    sandbox.write("a.yaml", &set);
    sandbox.check("azure", "a.yaml").exits(0);
    let is_network = |line: &&str| line.contains(" vnet:") || line.contains(" subnet:");
    sandbox.write("a.yaml", set.lines().filter(|line| !is_network(line)).collect::<Vec<_>>().join("\n"));
    sandbox.check("azure", "a.yaml").exits(3).says("named after the cluster");
}

#[test]
fn a_template_is_judged_alike_however_it_was_saved() {
    let clean = machine_set().replace("replicas: 3", "replicas: {{ é }} # ${NO").replace("m6i.xlarge", "{{ type }}");
    for text in
        [clean.replace('\n', "\r\n"), format!("\u{feff}{clean}"), format!("{{# a\nb #}}\n{{% set a = 1 %}}\n{clean}")]
    {
        let sandbox = repository(&[("a.j2", &text)]);
        let run = sandbox.check_repo(&format!("--var type={TYPO}")).exits(1);
        assert_eq!(run.places(), [sandbox.place("a.j2", "{{ type }}")]);
    }
}

#[test]
fn no_part_of_a_secret_is_shown_as_a_placeholder() {
    let sandbox = Sandbox::new();
    let config = sandbox.read("examples/aws/install-config.yaml");
    sandbox.write("repo/install-config.yaml", format!("{config}proxy:\n  httpProxy: http://me:pa$hunter2@proxy\n"));
    for format in ["text", "json", "sarif", "github"] {
        let run = sandbox.run(&format!("check repo --facts examples/aws/facts.json --format {format}")).exits(0);
        assert!(!run.output().contains("hunter2"));
    }
    assert!(!sandbox.check_repo("--var hunter2").exits(2).output().contains("hunter2"));
}

#[test]
fn a_correction_never_writes_over_a_placeholder() {
    let text = machine_set().replace("volumeType", "volumeTpye").replace("value: owned", "value: ${OWNER}");
    let sandbox = repository(&[("a.yaml", &text)]);
    let run = sandbox.check_repo_offline("--fix --var OWNER=1").exits(1);
    assert_eq!(run.rules(), ["schema-wrong-type"]);
    assert_eq!(sandbox.read("repo/a.yaml"), text.replace("volumeTpye", "volumeType"));
}

#[test]
fn no_scrap_of_a_template_makes_a_panic() {
    const SCRAPS: &str = r#"(\{\{|\}\}|\{%|%\}|\{#|#\}|\$\{|\$\{\{|\$A|\$B|<|>|\}| if a | end |é|\u{e000}0\u{e001}|"|'|: |- |\n|\n  |\r\n| \||#|&a |\*a){1,8}"#;
    let sandbox = Sandbox::new();
    let template = format!(
        "apiVersion: v1\nkind: Template\nparameters: [{{name: A, value: é}}]\nobjects:\n{}",
        item(HEALTH_CHECK)
    );
    for (index, scrap) in crate::properties::sample(1500, SCRAPS).iter().enumerate() {
        let mut text = template.clone();
        text.insert_str(text.floor_char_boundary(index * 7 % text.len()), scrap);
        sandbox.write(format!("repo/{index}.yaml"), text);
    }
    let run = sandbox.run_with(&["check", "repo", "--offline", "--var", "B=é\n- b"], "");
    assert_eq!((run.code, run.stderr.as_str()), (1, ""));
}

#[test]
fn a_marker_for_sed_is_a_placeholder_only_in_a_template() {
    for marker in ["__limit__", "MAX_UNHEALTHY", "UNHEALTHY"] {
        let text = HEALTH_CHECK.replace("40%", marker);
        let sandbox = repository(&[("a.template", &text)]);
        sandbox.check_repo_offline("").exits(0).says(&format!("no value for {marker}"));
        sandbox.check_repo_offline(&format!("--var {marker}=most")).exits(1);
        repository(&[("a.yaml", &text)]).check_repo_offline("").exits(1);
    }
}

#[test]
fn a_variable_fills_an_expression_that_only_gives_it_a_default() {
    for (expression, judged) in [("{{ n | default(2) }}", "whole"), ("{{ n | int + 1 }}", "part")] {
        let run = repository(&[("a.j2", &HEALTH_CHECK.replace("40%", expression))]).check_repo_offline("--var n=1");
        assert_eq!(run.definitions(), [format!("a.j2 MachineHealthCheck {judged}")]);
    }
}

#[test]
fn a_control_plane_that_may_be_active_is_never_corrected() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.read("examples/aws/cluster.yaml").replace("volumeType", "volumeTpye");
    let set = cluster.split("---\n").find(|document| document.contains("kind: ControlPlaneMachineSet")).unwrap();
    for (state, kustomization) in [("state: ${STATE}", "{}"), ("state: Inactive", "resources: [a.yaml]")] {
        assert!(set.contains("state: Active"));
        let text = set.replace("state: Active", state);
        let sandbox = repository(&[("a.yaml", &text), ("kustomization.yaml", kustomization)]);
        sandbox.run("check repo/a.yaml --offline --fix --var STATE=Active").exits(1);
        assert_eq!(sandbox.read("repo/a.yaml"), text);
    }
}
