use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::pools::{example_set, set_fact};
use crate::support::{CLOUDS, Run, Sandbox};

const SPEC: &str = "/spec/template/spec/providerSpec/value";
const SET_LABEL: &str = "machine.openshift.io/cluster-api-machineset";

fn derive(sandbox: &Sandbox, cloud: &str, flags: &str) -> Run {
    sandbox.run(&format!(
        "machineset examples/{cloud}/cluster.yaml --facts examples/{cloud}/facts.json --name new {flags}"
    ))
}

fn objects(run: &Run) -> Vec<Value> {
    let documents = serde_yaml::Deserializer::from_str(&run.stdout).map(|text| Value::deserialize(text).unwrap());
    documents.filter(|object| !object.is_null()).collect()
}

fn spec(sandbox: &Sandbox, cloud: &str, flags: &str) -> Value {
    objects(&derive(sandbox, cloud, flags).exits(0))[0].pointer(SPEC).unwrap().clone()
}

#[test]
fn a_plain_copy_differs_only_in_its_name_and_fits_beside_its_cluster() {
    let sandbox = Sandbox::new();
    let schema = jsonschema::validator_for(&sandbox.run("schema machine-set").json()).unwrap();
    for cloud in CLOUDS {
        let run = derive(&sandbox, cloud, "").exits(0);
        assert_eq!(run.stdout, derive(&sandbox, cloud, "").stdout);
        let set = &objects(&run)[0];
        assert_eq!(set.pointer(SPEC), example_set(&sandbox, cloud).pointer(SPEC), "{cloud}");
        assert_eq!(set["spec"]["selector"]["matchLabels"][SET_LABEL], set["metadata"]["name"]);
        assert!(schema.is_valid(set), "{cloud}");
        sandbox.write("new.yaml", &run.stdout);
        assert_eq!(sandbox.check(cloud, &format!("new.yaml examples/{cloud}/cluster.yaml")).exits(0).rules(), [""; 0]);
    }
}

#[test]
fn each_zone_gets_its_subnet_and_its_share() {
    let run = derive(&Sandbox::new(), "aws", "--zones eu-west-1c,eu-west-1b --replicas 3").exits(0);
    let told = |set: &Value| {
        json!([set["metadata"]["name"], set["spec"]["replicas"], set.pointer(SPEC).unwrap()["subnet"]["id"]])
    };
    assert_eq!(
        objects(&run).iter().map(told).collect::<Value>(),
        json!([
            ["demo-x7k2p-new-eu-west-1b", 2, "subnet-0aaaaaaaaaaaaaaa2"],
            ["demo-x7k2p-new-eu-west-1c", 1, "subnet-0aaaaaaaaaaaaaaa3"]
        ])
    );
}

#[test]
fn each_cloud_asks_for_spot_and_gpus_in_its_own_way() {
    let sandbox = Sandbox::new();
    assert_eq!(spec(&sandbox, "aws", "--spot")["spotMarketOptions"], json!({}));
    assert_eq!(spec(&sandbox, "azure", "--spot")["spotVMOptions"], json!({}));
    assert_eq!(spec(&sandbox, "gcp", "--spot")["provisioningModel"], "Spot");
    assert_eq!(spec(&sandbox, "gcp", "--spot --openshift-version 4.20")["preemptible"], true);
    assert_eq!(spec(&sandbox, "gcp", "--type a2-highgpu-1g")["onHostMaintenance"], "Terminate");
    derive(&sandbox, "openstack", "--spot").exits(2).says("no spot");
}

#[test]
fn another_architecture_needs_its_own_image() {
    let sandbox = Sandbox::new();
    derive(&sandbox, "aws", "--type m6g.xlarge").exits(2).says("--coreos-stream");
    let images = json!({"aws": {"regions": {"eu-west-1": {"image": "ami-0aaaaaaaaaaaaaaaa"}}}});
    sandbox.write("stream.json", json!({"architectures": {"aarch64": {"images": images}}}).to_string());
    let image = json!({"found": {"architecture": "arm64", "rootGib": 16, "state": "available"}});
    set_fact(&sandbox, "aws", "images>ami-0aaaaaaaaaaaaaaaa", image);
    let run =
        derive(&sandbox, "aws", "--type m6g.xlarge --coreos-stream stream.json").exits(0).says("multi-architecture");
    assert_eq!(objects(&run)[0].pointer(SPEC).unwrap()["ami"], json!({"id": "ami-0aaaaaaaaaaaaaaaa"}));
}

#[test]
fn nothing_of_an_export_is_left() {
    let sandbox = Sandbox::new();
    let mut set = example_set(&sandbox, "aws");
    set["status"] = json!({"replicas": 3, "errorMessage": "left"});
    set["metadata"]["uid"] = json!("left");
    set["metadata"]["labels"]["app.kubernetes.io/instance"] = json!("left");
    set["metadata"]["annotations"] = json!({
        "argocd.argoproj.io/tracking-id": "left",
        "autoscaling.openshift.io/machineautoscaler": "left",
        "capacity.cluster-autoscaler.kubernetes.io/labels": "kubernetes.io/arch=left,team=kept",
    });
    set["spec"]["template"]["spec"]["providerID"] = json!("left");
    sandbox.write("examples/aws/cluster.yaml", json!({"apiVersion": "v1", "kind": "List", "items": [set]}).to_string());
    let run = derive(&sandbox, "aws", "").exits(0).says("team=kept");
    assert!(!run.stdout.contains("left"), "{}", run.stdout);
}

#[test]
fn nothing_is_written_unless_it_passes() {
    let sandbox = Sandbox::new();
    for (flags, code, words) in [
        ("--type g5.2xlarge --replicas 5", 1, "L-DB2E81BA"),
        ("--type g5.2xlarge --zones eu-west-1c", 1, "aws-zone-not-offered"),
        ("--type m6i.xlrage", 1, "m6i.xlarge"),
        ("--taint a:Sometimes", 1, "Sometimes"),
        ("--taint a=1:NoSchedule,b=2:NoExecute", 1, "cannot be put on a Node"),
        ("--taint :NoSchedule", 1, "cannot be put on a Node"),
        ("--role master", 2, "shiftvet cpms"),
        ("--from other", 2, "demo-x7k2p-worker-eu-west-1a"),
    ] {
        derive(&sandbox, "aws", &format!("{flags} --out new.yaml")).exits(code).says(words);
        assert!(!sandbox.path("new.yaml").exists(), "{flags}");
    }
    derive(&sandbox, "aws", "--out examples/aws/cluster.yaml").exits(2).says("is an input");
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(20), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_labels_value_stays_text(value in "true|no|null|1e3|0x1f|012|1_0|[a-z0-9]{1,4}") {
        let run = derive(&Sandbox::new(), "aws", &format!("--label a={value} --taint b={value}:NoExecute")).exits(0);
        let machine = &objects(&run)[0]["spec"]["template"]["spec"];
        let text = json!(value);
        prop_assert_eq!([&machine["metadata"]["labels"]["a"], &machine["taints"][0]["value"]], [&text; 2]);
    }
}

#[test]
fn the_plain_workers_are_copied_and_no_special_ones() {
    let sandbox = Sandbox::new();
    let plain = example_set(&sandbox, "aws").to_string();
    let gpu = plain.replace("worker-eu-west-1a", "worker-g").replace("m6i.xlarge", "g5.2xlarge");
    let spot = plain
        .replace("worker-eu-west-1a", "worker-s")
        .replace("\"deviceIndex\"", "\"spotMarketOptions\":{},\"deviceIndex\"");
    for name in ["worker-eu-west-1a", "worker-general"] {
        let input = [&gpu, &spot, &plain.replace("worker-eu-west-1a", name)].map(String::as_str).join("\n---\n");
        let run = sandbox.run_with(&["machineset", "-", "--name=new", "--facts=examples/aws/facts.json"], input);
        run.exits(0).says(&format!("Copied from demo-x7k2p-{name}."));
    }
}

#[test]
fn what_cannot_be_read_or_is_somebody_elses_stops_it() {
    let sandbox = Sandbox::new();
    sandbox.write("broken.yaml", "kind: MachineSet\napiVersion: machine.openshift.io/v1beta1\nspec: [");
    derive(&sandbox, "aws", "broken.yaml").exits(2).says("broken.yaml");
    derive(&sandbox, "aws", "--out broken.yaml").exits(2).says("--force");
    derive(&sandbox, "aws", "--out broken.yaml --force").exits(0);
    derive(&sandbox, "aws", "--out broken.yaml --replicas 2").exits(0);
}

#[test]
fn labels_that_tell_the_old_zone_or_type_go() {
    let sandbox = Sandbox::new();
    let mut set = example_set(&sandbox, "aws");
    let labels = json!({"topology.kubernetes.io/zone": "eu-west-1a", "node.kubernetes.io/instance-type": "m6i.xlarge"});
    set["spec"]["template"]["spec"]["metadata"]["labels"] = labels;
    sandbox.write("examples/aws/cluster.yaml", set.to_string());
    assert!(
        !derive(&sandbox, "aws", "--zones eu-west-1b").exits(0).says("instance-type").stdout.contains("eu-west-1a")
    );
    assert!(!derive(&sandbox, "aws", "--type m5.xlarge").exits(0).says("topology").stdout.contains("m6i"));
}
