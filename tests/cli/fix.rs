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
