//! A set whose every reference resolves, against the other definitions of its cluster.

use serde_json::{Value, json};

use crate::support::pools::{example_set, set_fact, summary};
use crate::support::{CLOUDS, Sandbox};

const TEMPLATE: &str = "/spec/template/spec";
const SPEC: &str = "/spec/template/spec/providerSpec/value";

/// The example's workers under another name, with each `old` text replaced by its `new`.
fn copy(sandbox: &Sandbox, cloud: &str, edits: &[(&str, &str)]) -> Value {
    let set = example_set(sandbox, cloud);
    let text = set.to_string().replace(set["metadata"]["name"].as_str().unwrap(), "copy");
    let edit = |text: String, (old, new): &(&str, &str)| {
        assert!(text.contains(old), "{cloud} has no {old}");
        text.replace(old, new)
    };
    let mut copy: Value = serde_json::from_str(&edits.iter().fold(text, edit)).unwrap();
    copy["spec"]["replicas"] = json!(0);
    copy
}

fn with(mut set: Value, at: &str, key: &str, value: Value) -> Value {
    set.pointer_mut(at).unwrap()[key] = value;
    set
}

fn beside_its_cluster(sandbox: &Sandbox, cloud: &str, set: &Value, flags: &str) -> String {
    sandbox.write("new/set.yaml", serde_yaml::to_string(set).unwrap());
    let run = sandbox.run(&format!("check examples/{cloud}/cluster.yaml new --format json {flags}"));
    assert!(run.findings().iter().all(|finding| finding["file"] == "new/set.yaml"), "{}", run.stdout);
    summary(&run).replace(", unchecked", "")
}

fn with_facts(sandbox: &Sandbox, cloud: &str, set: &Value) -> String {
    beside_its_cluster(sandbox, cloud, set, &format!("--facts examples/{cloud}/facts.json"))
}

#[test]
fn a_slip_in_the_infra_id_is_told_and_another_cluster_is_not() {
    let sandbox = Sandbox::new();
    for cloud in CLOUDS {
        let judge =
            |id| beside_its_cluster(&sandbox, cloud, &copy(&sandbox, cloud, &[("demo-x7k2p", id)]), "--offline");
        assert!(judge("demo-x7kp2").starts_with("warning cluster-infra-id"), "{cloud}");
        assert_eq!([judge("demo-x7k2p"), judge("demo-m4d9z")], ["passes"; 2], "{cloud}");
    }
}

#[test]
fn the_settings_say_what_belongs_together() {
    let sandbox = Sandbox::new();
    sandbox.write("new.yaml", copy(&sandbox, "aws", &[("demo-x7k2p", "demo-m4d9z")]).to_string());
    sandbox.write("shiftvet.yaml", "clusters: [{name: demo, paths: [examples/aws/cluster.yaml, new.yaml]}]");
    let run = sandbox.run("check --offline --format json").exits(0).says("in the control plane");
    assert_eq!(run.rules(), ["cluster-infra-id"]);
    assert_eq!(run.findings()[0]["related"][0]["file"], "examples/aws/cluster.yaml");
}

#[test]
fn another_place_or_the_apis_load_balancer_is_a_warning() {
    let sandbox = Sandbox::new();
    for (cloud, key, value, expected) in [
        ("aws", "placement", json!({"region": "us-east-1"}), "cluster-place region"),
        (
            "aws",
            "loadBalancers",
            json!([{"name": "demo-x7k2p-int", "type": "network"}]),
            "cluster-api-load-balancer loadBalancers",
        ),
        ("aws", "tags", json!([{"name": "kubernetes.io/cluster/old", "value": "owned"}]), "cluster-tag name"),
        ("azure", "location", json!("northeurope"), "cluster-place location"),
        ("azure", "vnet", json!("other"), "cluster-network vnet"),
        (
            "azure",
            "internalLoadBalancer",
            json!("demo-x7k2p-internal"),
            "cluster-api-load-balancer internalLoadBalancer",
        ),
        (
            "gcp",
            "networkInterfaces",
            json!([{"network": "other", "subnetwork": "a"}]),
            "cluster-network networkInterfaces",
        ),
        ("gcp", "targetPools", json!(["demo-x7k2p-api"]), "cluster-api-load-balancer targetPools"),
        ("openstack", "tags", json!(["openshiftClusterID=old"]), "cluster-tag tags[0]"),
    ] {
        let set = with(copy(&sandbox, cloud, &[]), SPEC, key, value);
        assert_eq!(beside_its_cluster(&sandbox, cloud, &set, "--offline"), format!("warning {expected}"));
    }
    let respelt = with(copy(&sandbox, "azure", &[]), SPEC, "location", json!("West Europe"));
    assert_eq!(beside_its_cluster(&sandbox, "azure", &respelt, "--offline"), "passes");
}

#[test]
fn a_network_that_does_not_exist_is_told_of_once() {
    let sandbox = Sandbox::new();
    let set = with(copy(&sandbox, "azure", &[]), SPEC, "vnet", json!("other"));
    let address = "networks>/resourcegroups/network/providers/microsoft.network/virtualnetworks/other";
    crate::support::pools::set_fact(&sandbox, "azure", address, json!("absent"));
    assert_eq!(with_facts(&sandbox, "azure", &set), "azure-network-not-found vnet");
}

#[test]
fn one_of_several_networks_has_to_be_the_clusters() {
    let sandbox = Sandbox::new();
    let [own, storage] =
        ["22222222-2222-4222-8222-222222222222", "33333333-3333-4333-8333-333333333333"].map(|id| json!({"uuid": id}));
    let on = |networks| {
        with(with(copy(&sandbox, "openstack", &[]), SPEC, "networks", networks), SPEC, "primarySubnet", json!(""))
    };
    assert_eq!(with_facts(&sandbox, "openstack", &on(json!([storage]))), "warning cluster-network networks");
    assert_eq!(with_facts(&sandbox, "openstack", &on(json!([storage, own]))), "passes");
}

#[test]
fn a_second_architecture_is_one_comment_away() {
    let sandbox = Sandbox::new();
    set_fact(
        &sandbox,
        "aws",
        "images>ami-0aaaaaaaaaaaaaaaa",
        json!({"found": {"architecture": "arm64", "rootGib": 16, "state": "available"}}),
    );
    let set =
        copy(&sandbox, "aws", &[("m6i.xlarge", "m6g.xlarge"), ("ami-0123456789abcdef0", "ami-0aaaaaaaaaaaaaaaa")]);
    assert_eq!(with_facts(&sandbox, "aws", &set), "warning cluster-architecture instanceType");
    sandbox.edit("new/set.yaml", "m6g.xlarge", "m6g.xlarge # ignore[cluster-architecture] it runs the multi release");
    assert_eq!(sandbox.check("aws", "examples/aws/cluster.yaml new").exits(0).rules(), [""; 0]);
}

#[test]
fn a_public_subnet_needs_an_address_from_somewhere() {
    let sandbox = Sandbox::new();
    let set = copy(&sandbox, "aws", &[("subnet-0aaaaaaaaaaaaaaa1", "subnet-0bbbbbbbbbbbbbbb1")]);
    let asking = |wanted: bool| with(set.clone(), SPEC, "publicIp", json!(wanted));
    let verdicts = || [&set, &asking(true), &asking(false)].map(|set| with_facts(&sandbox, "aws", set));
    let warning = "warning machine-no-egress id";
    assert_eq!(verdicts(), [warning, "passes", warning]);
    set_fact(&sandbox, "aws", "subnets>found>3>givesPublicIps", json!(true));
    assert_eq!(verdicts(), ["passes", "passes", warning]);
    set_fact(&sandbox, "aws", "subnets>found>3>givesPublicIps", json!(null));
    assert_eq!(verdicts(), ["unchecked", "passes", warning]);
}

#[test]
fn a_template_names_no_instance_and_labels_the_node() {
    let sandbox = Sandbox::new();
    let set = || copy(&sandbox, "gcp", &[]);
    assert_eq!(
        with_facts(&sandbox, "gcp", &with(set(), TEMPLATE, "providerID", json!("gce://a/b/c"))),
        "template-provider-id providerID"
    );
    let role = "node-role.kubernetes.io/infra";
    let on_machine = with(set(), "/spec/template/metadata/labels", role, json!(""));
    assert!(with_facts(&sandbox, "gcp", &on_machine).starts_with("warning template-node-role"));
    assert_eq!(
        with_facts(&sandbox, "gcp", &with(on_machine, TEMPLATE, "metadata", json!({"labels": {role: ""}}))),
        "passes"
    );
}

#[test]
fn samples_for_several_clouds_may_share_an_infra_id() {
    let sandbox = Sandbox::new();
    let sets = ["aws", "aws", "azure", "gcp"].iter().zip(0..).map(|(cloud, number)| {
        format!("---\n{}\n", copy(&sandbox, cloud, &[("\"copy\"", &format!("\"copy-{number}\""))]))
    });
    assert_eq!(
        sandbox.run_with(&["check", "-", "--offline", "--format=json"], sets.collect::<String>()).rules(),
        [""; 0]
    );
}
