//! `check --fix` and `check --diff`.

use crate::support::Sandbox;

const CLUSTER: &str = "examples/azure/cluster.yaml";

#[test]
fn slips_are_corrected_and_everything_else_stays() {
    let sandbox = Sandbox::new();
    let config = "examples/openstack/install-config.yaml";
    let right = sandbox.read(config).replace("hall-b]\n", "hall-b] # two are enough\n").replace('\n', "\r\n");
    sandbox.write(config, right.replace("controlPlane", "controlPlain").replace("zones:", "zone:"));
    sandbox.check("openstack", &format!("{config} --fix")).exits(0).says("Fixed");
    assert_eq!(sandbox.read(config), right);
}

#[test]
fn json_stays_json() {
    let sandbox = Sandbox::new();
    let check = |spec: &str| {
        format!(
            r#"{{"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineHealthCheck", "metadata": {{"name": "a"}}, "spec": {spec}}}"#
        )
    };
    sandbox.write("a.json", check(r#"{"maxUnhealty": 1}"#));
    sandbox.run("check a.json --offline --fix").exits(0);
    assert_eq!(sandbox.read("a.json"), check(r#"{"maxUnhealthy": 1}"#));
}

#[test]
fn an_active_control_plane_is_never_changed_and_none_is_activated() {
    let sandbox = Sandbox::new();
    let right = sandbox.read(CLUSTER);
    let unquoted = right.replace("zone: \"1\"", "zone: 1");
    sandbox.write(CLUSTER, &unquoted);
    assert_eq!(sandbox.check("azure", &format!("{CLUSTER} --fix")).exits(1).rules(), ["schema-wrong-type"]);
    assert_eq!(sandbox.read(CLUSTER), right.replacen("zone: \"1\"", "zone: 1", 1));

    sandbox.write(CLUSTER, unquoted.replace("state: Active", "state: Inactive"));
    sandbox.check("azure", &format!("{CLUSTER} --fix")).exits(0);

    for slip in ["state: active", "stat: Active"] {
        sandbox.write(CLUSTER, right.replace("state: Active", slip));
        sandbox.check("azure", &format!("{CLUSTER} --fix")).exits(1);
        assert!(sandbox.read(CLUSTER).contains(slip));
    }
}

#[test]
fn masters_are_not_set_apart_from_their_active_set() {
    let sandbox = Sandbox::new();
    sandbox.write(CLUSTER, sandbox.read(CLUSTER).replace("acceleratedNetworking", "acceleratedNetwroking"));
    sandbox.check("azure", &format!("{CLUSTER} --fix")).exits(1);
    assert_eq!(sandbox.read(CLUSTER).matches("acceleratedNetwroking").count(), 4);
    let alone = sandbox.read(CLUSTER).split("---\n").nth(2).unwrap().to_owned();
    sandbox.write("master.yaml", &alone);
    sandbox.check("azure", "master.yaml --fix").exits(1);
    assert_eq!(sandbox.read("master.yaml"), alone);
}

#[test]
fn diff_shows_the_change_without_making_it_or_telling_a_secret() {
    let sandbox = Sandbox::new();
    let config = "examples/aws/broken.yaml";
    sandbox.edit(config, "pullSecret: ''", "pulSecret: planted");
    let before = sandbox.read(config);
    let run = sandbox
        .check("aws", &format!("{config} --fix --diff"))
        .exits(1)
        .says("-      instanceType: m6i.large\n+      type: m6i.large\n")
        .says("+pullSecret: ***");
    assert!(!run.output().contains("planted"));
    assert_eq!(sandbox.read(config), before);
}

const HEALTH_CHECK: &str = "apiVersion: machine.openshift.io/v1beta1\nkind: MachineHealthCheck\nmetadata: {name: a}\n";

fn machine_set(sandbox: &Sandbox) -> String {
    let cluster = sandbox.read("examples/aws/cluster.yaml");
    cluster.split("---\n").find(|document| document.contains("\nkind: MachineSet")).unwrap().to_owned()
}

#[test]
fn a_correction_gives_the_value_that_was_meant() {
    let sandbox = Sandbox::new();
    let right = machine_set(&sandbox);
    for (old, slip, corrected) in [
        ("volumeSize: 120", "volumeSize: \"0120\"", "volumeSize: 120"),
        ("encrypted: true", "encrypted: 'True'", "encrypted: true"),
        (
            "kind: AWSMachineProviderConfig",
            "kind: >-\n            AWSMachineProviderconfig",
            "kind: >-\n            AWSMachineProviderConfig",
        ),
    ] {
        assert!(right.contains(old));
        sandbox.write("set.yaml", right.replace(old, slip));
        sandbox.run("check set.yaml --offline --fix --strict").exits(0);
        assert_eq!(sandbox.read("set.yaml"), right.replace(old, corrected));
    }
}

#[test]
fn an_anchor_is_corrected_only_where_every_use_of_it_is_wrong() {
    let sandbox = Sandbox::new();
    let shared =
        format!("{HEALTH_CHECK}spec:\n  maxUnhealthy: &limit 1\n  selector: {{matchLabels: {{tier: *limit}}}}\n");
    sandbox.write("a.yaml", &shared);
    sandbox.run("check a.yaml --offline --fix").exits(1);
    assert_eq!(sandbox.read("a.yaml"), shared);

    let wrong_twice = format!("{HEALTH_CHECK}spec:\n  selector: {{matchLabels: {{a: &one 1, b: *one}}}}\n");
    sandbox.write("a.yaml", &wrong_twice);
    sandbox.run("check a.yaml --offline --fix").exits(0);
    assert_eq!(sandbox.read("a.yaml"), wrong_twice.replace("&one 1", "&one \"1\""));
}

#[test]
fn mode_and_links_survive() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let sandbox = Sandbox::new();
    let right = format!("{HEALTH_CHECK}spec: {{maxUnhealthy: 1}}\n");
    sandbox.write("real.yaml", right.replace("maxUnhealthy", "maxUnhealty"));
    std::fs::set_permissions(sandbox.path("real.yaml"), PermissionsExt::from_mode(0o640)).unwrap();
    std::fs::hard_link(sandbox.path("real.yaml"), sandbox.path("hard.yaml")).unwrap();
    std::os::unix::fs::symlink("real.yaml", sandbox.path("soft.yaml")).unwrap();
    sandbox.run("check soft.yaml hard.yaml --offline --fix").exits(0);
    assert!(sandbox.path("soft.yaml").is_symlink());
    assert_eq!([sandbox.read("real.yaml"), sandbox.read("hard.yaml")], [right.clone(), right]);
    let metadata = sandbox.path("real.yaml").metadata().unwrap();
    assert_eq!((metadata.mode() & 0o777, metadata.nlink()), (0o640, 2));
}

#[test]
fn standard_input_is_not_fixed_and_the_message_says_why() {
    let sandbox = Sandbox::new();
    let input = format!("{HEALTH_CHECK}spec: {{maxUnhealty: 1}}\n");
    sandbox.run_with(&["check", "-", "--offline", "--fix"], input).exits(1).says("no file that can be rewritten");
    assert!(!sandbox.path("-").exists());
}

#[test]
fn swapped_letters_in_a_type_are_mended_except_in_an_active_control_plane() {
    let sandbox = Sandbox::new();
    let cluster = "examples/aws/cluster.yaml";
    let right = sandbox.read(cluster);
    sandbox.write(cluster, right.replace("m6i.xlarge", "m6i.xlrage"));
    sandbox.check("aws", &format!("{cluster} --fix")).exits(1);
    // The masters stay as well, since they would else differ from their set.
    assert_eq!(sandbox.read(cluster), right.replacen("m6i.xlarge", "m6i.xlrage", 4));
}
