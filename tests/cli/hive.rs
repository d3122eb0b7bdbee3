//! Hive's clusters and pools.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::repository::placeholders::variants;
use crate::support::{CLOUDS, Run, Sandbox};

const CLUSTER: &str = "examples/hive/cluster.yaml";
const POOLS: &str = "examples/hive/pools.yaml";
const BATCH_ZONES: &str = "      zones: [eu-west-1a, eu-west-1b]\n";

fn check_edited(edits: &[(&str, &str, &str)]) -> Run {
    let sandbox = Sandbox::new();
    for (file, old, new) in edits {
        sandbox.edit(file, old, new);
    }
    sandbox.check("aws", "examples/hive")
}

#[test]
fn hive_passes_over_unknown_keys_and_brings_its_own_pull_secret() {
    let sandbox = Sandbox::new();
    let config = "    colour: red\n    pullSecret: aB3aB3aB3aB3aB3aB3aB3aB3\n    baseDomain:";
    let text = sandbox.read(CLUSTER).replace("    pullSecret:", "    # pullSecret:").replace("4.20", "4.22");
    sandbox.write(CLUSTER, text.replacen("    baseDomain:", config, 1));
    assert_eq!(sandbox.check("aws", "examples/hive --openshift-version 4.22").exits(0).rules(), ["key-unknown"]);
}

fn documents(text: &str) -> Vec<Value> {
    serde_yaml::Deserializer::from_str(text).map(|one| Value::deserialize(one).unwrap()).collect()
}

fn stream(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{}", serde_yaml::to_string(object).unwrap())).collect()
}

/// A deployment of one of a cloud's example configs, its Secret, and a sound pool named `extra`.
fn cluster_on(sandbox: &Sandbox, cloud: &str, example: &str) -> [Value; 3] {
    let text = sandbox.read(format!("examples/{cloud}/{example}.yaml"));
    let block = &documents(&text)[0]["platform"][cloud];
    let place = if cloud == "openstack" { "cloud" } else { "region" };
    let pool = match cloud {
        "aws" => json!({"type": "m6i.large", "rootVolume": {"size": 120, "type": "gp3"}}),
        "azure" => json!({"type": "Standard_D4s_v3", "osDisk": {"diskSizeGB": 128}}),
        "gcp" => json!({"type": "n2-standard-4"}),
        _ => json!({"flavor": "general.large"}),
    };
    [
        json!({"apiVersion": "hive.openshift.io/v1", "kind": "ClusterDeployment", "metadata": {"name": "a"}, "spec": {
            "baseDomain": "example.com", "clusterName": "a",
            "platform": {cloud: {place: block[place], "credentialsSecretRef": {"name": "keys"}}},
            "provisioning": {"installConfigSecretRef": {"name": "config"}, "releaseImage": "r.example.com/ocp:5.0.0-multi"},
        }}),
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "config"}, "stringData": {"install-config.yaml": text}}),
        json!({"apiVersion": "hive.openshift.io/v1", "kind": "MachinePool", "metadata": {"name": "a-extra"}, "spec": {
            "clusterDeploymentRef": {"name": "a"}, "name": "extra", "replicas": 1, "platform": {cloud: pool},
        }}),
    ]
}

fn cluster_pool(spec: Value) -> String {
    let mut pool = json!({"apiVersion": "hive.openshift.io/v1", "kind": "ClusterPool", "metadata": {"name": "ci", "namespace": "demo"}, "spec": {
        "baseDomain": "example.com", "imageSetRef": {"name": "img4.20.2"}, "size": 1, "maxSize": 1, "skipMachinePools": true,
        "installConfigSecretTemplateRef": {"name": "demo-install-config"},
        "platform": {"aws": {"region": "eu-west-1", "credentialsSecretRef": {"name": "keys"}}},
    }});
    pool["spec"].as_object_mut().unwrap().extend(spec.as_object().unwrap().clone());
    stream(&[pool])
}

#[test]
fn a_pool_gets_its_clouds_own_rules_at_its_own_lines() {
    for cloud in CLOUDS {
        let sandbox = Sandbox::new();
        let [deployment, secret, mut pool] = cluster_on(&sandbox, cloud, "install-config");
        sandbox.write("in/cluster.yaml", stream(&[deployment, secret]));
        sandbox.write("in/pool.yaml", stream(std::slice::from_ref(&pool)));
        let report = sandbox.check(cloud, "in").exits(0).json();
        assert_eq!(report["machines"].as_array().unwrap().last().unwrap()["name"], "a-extra-0");

        let size_key = if cloud == "openstack" { "flavor" } else { "type" };
        pool["spec"]["platform"][cloud][size_key] = "nonesuch".into();
        sandbox.write("in/pool.yaml", stream(&[pool]));
        let findings = sandbox.check(cloud, "in").exits(1).findings();
        assert_eq!(findings.len(), 1, "{findings:?}");
        assert!(findings[0]["rule"].as_str().unwrap().starts_with(cloud));
        assert_eq!(
            [&findings[0]["file"], &findings[0]["field"]],
            ["in/pool.yaml", &format!("spec.platform.{cloud}.{size_key}")]
        );
    }
}

#[test]
fn a_pool_inherits_no_network() {
    for cloud in ["aws", "azure", "openstack"] {
        let sandbox = Sandbox::new();
        let [deployment, secret, pool] = cluster_on(&sandbox, cloud, "existing-network");
        sandbox.write("in/cluster.yaml", stream(&[deployment, secret]));
        sandbox.write("in/pool.yaml", stream(&[pool]));
        let run = sandbox.run("check in --offline --format json").exits(1);
        assert!(
            run.findings().iter().all(|it| it["rule"] == "hive-pool-fails" && it["file"] == "in/pool.yaml"),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn each_fault_gives_one_finding() {
    assert_eq!(check_edited(&[]).exits(0).rules(), [""; 0]);
    for (file, old, new, rule, code) in [
        (POOLS, "name: batch", "name: other", "hive-refused", 1),
        (POOLS, "minReplicas: 2", "minReplicas: 7", "hive-refused", 1),
        (POOLS, "  autoscaling:", "  replicas: 1\n  autoscaling:", "hive-refused", 1),
        (POOLS, "maxReplicas: 6", "maxReplicas: 9", "aws-quota", 0),
        (POOLS, "replicas: 3", "replicas: 10", "aws-quota", 1),
        (POOLS, "2\n    maxReplicas: 6", "0\n    maxReplicas: 1", "hive-pool-idle", 0),
        (POOLS, "size: 200, type: gp3", "size: 200, type: gp2, iops: 3000", "aws-volume-invalid", 0),
        (POOLS, "m7i.xlarge", "m6g.xlarge", "aws-architecture", 1),
        (POOLS, BATCH_ZONES, "", "aws-zone-not-offered", 1),
        (POOLS, "eu-west-1b]", "eu-west-1b]\n      subnets: [subnet-0aaaaaaaaaaaaaaa1]", "hive-pool-fails", 1),
        (POOLS, "type: m6i.xlarge", "type: m5.xlarge", "hive-workers-differ", 0),
        (POOLS, "size: 120, type: gp3}", "size: 120, type: gp3}\n      zones: [eu-west-1a]", "hive-workers-differ", 0),
        (
            POOLS,
            "    aws:\n      type: m6i.xlarge\n      rootVolume: {size: 120, type: gp3}",
            "    gcp: {type: a}",
            "hive-mismatch",
            1,
        ),
        (CLUSTER, "install-config.yaml: |", "install-config: |", "hive-link-broken", 1),
        (CLUSTER, "    installConfigSecretRef:\n      name: demo-install-config\n", "", "hive-refused", 1),
        (CLUSTER, "4.20.2-x86_64", "4.20.2@sha256:abc", "hive-refused", 1),
        (CLUSTER, "4.20.2", "4.10.2", "release-unknown", 0),
    ] {
        assert_eq!(check_edited(&[(file, old, new)]).exits(code).rules(), [rule], "{new}");
    }
}

#[test]
fn a_default_zone_is_an_error_only_if_it_can_get_a_machine() {
    let run = check_edited(&[(POOLS, BATCH_ZONES, ""), (POOLS, "maxReplicas: 6", "maxReplicas: 2")]).exits(0);
    assert_eq!(run.rules(), ["aws-zone-not-offered"]);
    let own_zones =
        "type: m6i.xlarge\n          zones: [eu-west-1a]\n    controlPlane: {platform: {aws: {zones: [eu-west-1a]}}}";
    check_edited(&[(CLUSTER, "type: m6i.xlarge", own_zones)]).exits(1).says("no subnet in eu-west-1b");
}

#[test]
fn the_workers_count_once_and_keep_the_install_configs_type() {
    let report =
        check_edited(&[(POOLS, "type: m6i.xlarge", "type: m5.xlarge"), (POOLS, "replicas: 3", "replicas: 4")]).json();
    let types = report["machines"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|machine| machine["role"] == "worker")
        .map(|it| &it["type"]);
    assert_eq!(types.collect::<Vec<_>>(), [["m6i.xlarge"; 4].as_slice(), &["m7i.xlarge"; 2]].concat());
}

#[test]
fn a_link_that_leads_nowhere_is_never_passed_in_silence() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("check {POOLS} --offline")).exits(3).says("ClusterDeployment \"demo\"");
    sandbox.run(&format!("check --allow-empty {POOLS} --offline")).exits(0);
    sandbox.edit(
        CLUSTER,
        "  name: demo-install-config\n  namespace: demo",
        "  name: demo-install-config\n  namespace: other",
    );
    sandbox.check("aws", "examples/hive").exits(3).says("demo-install-config");
    sandbox.run("check examples/hive --offline").exits(0).says("demo-install-config");
}

#[test]
fn clusters_without_namespaces_are_linked_within_their_folders() {
    let sandbox = Sandbox::new();
    for cloud in CLOUDS {
        for (index, object) in cluster_on(&sandbox, cloud, "install-config").into_iter().enumerate() {
            sandbox.write(format!("in/{cloud}/{index}.yaml"), stream(&[object]));
        }
    }
    let run = sandbox.run("check in --offline --strict --format json").exits(0);
    assert!(run.json()["definitions"].as_array().unwrap().iter().all(|one| one["judged"] == "whole"), "{}", run.stdout);
}

#[test]
fn an_installed_clusters_own_names_are_looked_up() {
    let adopted = |infra_id: &str| {
        let installed = format!("  clusterName: demo\n  installed: true\n  clusterMetadata: {{infraID: {infra_id}}}\n");
        let subnets = "      zones: [eu-west-1a]\n      subnets: [subnet-0aaaaaaaaaaaaaaa1]\n";
        check_edited(&[(CLUSTER, "  clusterName: demo\n", &installed), (POOLS, BATCH_ZONES, subnets)])
    };
    assert_eq!(adopted("demo-x7k2p").exits(0).rules(), [""; 0]);
    adopted("demo-other").exits(1).says("demo-other-node");
}

#[test]
fn a_cluster_pool_counts_its_clusters_and_their_bootstraps() {
    // 56 vCPUs are free. A cluster takes 24, and its bootstrap 4.
    for (spec, code, rules) in [
        (json!({"size": 2, "maxSize": 2}), 0, vec![]),
        (json!({"size": 3, "maxSize": 3}), 1, vec!["aws-quota"]),
        (json!({"maxSize": 3}), 0, vec!["aws-quota"]),
        (json!({"maxSize": 3, "inventory": [{"name": "a"}, {"name": "b"}]}), 0, vec![]),
    ] {
        let sandbox = Sandbox::new();
        let template =
            sandbox.read(CLUSTER).rsplit("---\n").next().unwrap().replace("    baseDomain: example.com\n", "");
        sandbox.write("in.yaml", template + &cluster_pool(spec.clone()));
        crate::support::pools::set_fact(&sandbox, "aws", "quotas>L-0263D0A3>found", json!(20));
        assert_eq!(sandbox.check("aws", "in.yaml").exits(code).rules(), rules, "{spec}");
    }
}

#[test]
fn what_hive_writes_for_a_cluster_pool_is_judged_at_the_pool() {
    let sandbox = Sandbox::new();
    sandbox.write("in.yaml", cluster_pool(json!({"installConfigSecretTemplateRef": null, "skipMachinePools": false})));
    let report = sandbox.check("aws", "in.yaml").exits(1).says("m6a.xlarge").says("that Hive writes").json();
    assert_eq!(report["definitions"].as_array().unwrap().len(), 1);
    sandbox.edit("examples/aws/facts.json", "m5.xlarge", "m6a.xlarge");
    sandbox.edit("examples/aws/facts.json", "m5.xlarge", "m6a.xlarge");
    assert_eq!(sandbox.check("aws", "in.yaml").exits(0).rules(), [""; 0]);
}

#[test]
fn a_template_that_pools_share_is_reported_once() {
    let sandbox = Sandbox::new();
    let template = sandbox.read(CLUSTER).rsplit("---\n").next().unwrap().replace("m6i.xlarge", "m6i.xlrage");
    let pool = cluster_pool(json!({}));
    sandbox.write("in.yaml", template + &pool + &pool.replace("name: ci", "name: cd"));
    let report = sandbox.check("aws", "in.yaml").exits(1).json();
    assert_eq!([&report["summary"]["errors"], &report["summary"]["installConfigs"]], [1, 1]);
}

#[test]
fn nothing_that_is_unknown_or_left_out_of_a_patch_makes_a_finding() {
    for cloud in CLOUDS {
        let sandbox = Sandbox::new();
        let objects = cluster_on(&sandbox, cloud, "install-config");
        for changed in [0, 2] {
            for (index, (form, variant)) in variants(&objects[changed]).into_iter().enumerate() {
                let folder = format!("in/{changed}-{index}");
                let name = if form == "patch" { "patch.yaml" } else { "changed.yaml" };
                let others = objects.iter().enumerate().filter(|(other, _)| *other != changed || form == "patch");
                sandbox.write(
                    format!("{folder}/others.yaml"),
                    stream(&others.map(|(_, one)| one.clone()).collect::<Vec<_>>()),
                );
                sandbox.write(format!("{folder}/{name}"), stream(&[variant]));
                let patches = if form == "patch" { "patches: [{path: patch.yaml}]" } else { "{}" };
                sandbox.write(format!("{folder}/kustomization.yaml"), patches);
            }
        }
        assert_eq!(sandbox.check(cloud, "in").findings(), Vec::<serde_json::Value>::new(), "{cloud}");
    }
}

fn check_objects(sandbox: &Sandbox, cloud: &str, objects: &[Value]) -> Run {
    sandbox.write("in.yaml", stream(objects));
    sandbox.check(cloud, "in.yaml")
}

fn edit_config(secret: &mut Value, edit: impl FnOnce(&mut Value)) {
    let text = &mut secret["stringData"]["install-config.yaml"];
    let mut config = documents(text.as_str().unwrap()).remove(0);
    edit(&mut config);
    *text = serde_yaml::to_string(&config).unwrap().into();
}

#[test]
fn a_secret_without_its_deployment_is_still_hives() {
    let sandbox = Sandbox::new();
    let mut objects = documents(&sandbox.read("examples/hive/cluster.yaml"));
    objects.retain(|object| object["kind"] == "Secret");
    edit_config(&mut objects[0], |config| config["foo"] = json!(1));
    sandbox.write("secret.yaml", stream(&objects));
    sandbox.run("check secret.yaml --offline --openshift-version 4.22").exits(0).says("key-unknown");
    edit_config(&mut objects[0], |config| config["networking"] = json!({"networkType": "OpenShiftSDN"}));
    sandbox.write("secret.yaml", stream(&objects));
    sandbox.run("check secret.yaml --offline").exits(1).says("was assumed");
}

#[test]
fn a_dns_zone_that_hive_manages_need_not_exist_yet() {
    let sandbox = Sandbox::new();
    let mut objects = cluster_on(&sandbox, "gcp", "install-config");
    edit_config(&mut objects[1], |config| config["baseDomain"] = json!("new.example.com"));
    assert_eq!(check_objects(&sandbox, "gcp", &objects).exits(1).rules(), ["gcp-dns-zone-not-found"]);
    objects[0]["spec"]["manageDNS"] = json!(true);
    assert_eq!(check_objects(&sandbox, "gcp", &objects).exits(0).rules(), [""; 0]);
}

#[test]
fn a_deployment_does_not_borrow_the_secret_next_door() {
    let sandbox = Sandbox::new();
    let [deployment, secret, _] = cluster_on(&sandbox, "aws", "install-config");
    sandbox.write("in/a/all.yaml", stream(&[deployment.clone(), secret]));
    sandbox.write("in/b/all.yaml", stream(&[deployment]));
    let report = sandbox.check("aws", "in").exits(3).json();
    assert_eq!(
        (report["unverified"].as_array().unwrap().len(), &report["unverified"][0]["file"]),
        (1, &json!("in/b/all.yaml"))
    );
}

#[test]
fn the_worker_pools_own_values_are_judged_even_where_it_may_take_over() {
    for (new, rule) in [
        ("size: 120, type: gp3}\n      zones: [us-west-2a]", "aws-zone-not-found"),
        ("size: -5, type: gp3}", "hive-refused"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.edit(POOLS, "size: 120, type: gp3}", new);
        let rules = sandbox.run("check examples/hive --offline --format json").exits(1).rules();
        assert!(rules.contains(&rule.into()), "{rules:?}");
    }
}

#[test]
fn a_pool_cannot_name_a_part_of_the_network_that_the_installer_will_make() {
    for key in ["computeSubnet", "networkResourceGroupName"] {
        let sandbox = Sandbox::new();
        let mut objects = cluster_on(&sandbox, "azure", "install-config");
        objects[2]["spec"]["platform"]["azure"][key] = json!("other");
        assert!(
            check_objects(&sandbox, "azure", &objects).exits(1).rules().contains(&"hive-pool-fails".into()),
            "{key}"
        );
    }
}

#[test]
fn a_placeholder_in_what_hive_replaces_is_no_gap() {
    let sandbox = Sandbox::new();
    let secret = sandbox.read(CLUSTER).rsplit("---\n").next().unwrap().replace("example.com", "<base domain>");
    sandbox.write("in.yaml", format!("{secret}{}", cluster_pool(json!({}))));
    sandbox.check("aws", "in.yaml").exits(0);
}

#[test]
fn a_slip_in_the_image_sets_name_is_told_from_another_release() {
    let link = "imageSetRef:\n      name: approved";
    for (name, rules) in [("aproved", &["hive-link-broken"][..]), ("approved2", &[])] {
        assert_eq!(check_edited(&[(CLUSTER, link, &link.replace("approved", name))]).exits(0).rules(), rules);
    }
}

#[test]
fn a_config_that_is_pasted_in_place_of_its_name_is_not_shown() {
    let run = check_edited(&[(CLUSTER, "      name: demo-install-config", "      name: cHVsbFNlY3JldDogUGxhbnRlZA==")]);
    assert!(!run.exits(3).output().contains("cHVsbF"));
}
