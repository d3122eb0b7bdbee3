//! The shapes that input comes in.

use serde_json::{Value, json};

use super::{Cluster, manifest, moves, parse};

const RESIZE: &str = "--type m6i.2xlarge";

fn resized(text: &str) -> String {
    text.replace("m6i.xlarge", "m6i.2xlarge")
}

#[test]
fn the_text_keeps_its_form() {
    let mut cluster = Cluster::new("aws");
    cluster
        .edit("name: master-user-data\n", "name: master-user-data # last\n            fromTheFuture: 'kept'  # too\n");
    let yaml = cluster.set.clone();
    let json = format!("{:#}\n", parse(&yaml));
    let item = |text: &str| text.trim_end().replace('\n', "\n  ");
    let whole = [
        format!("# Ours.\n---\n{yaml}"),
        format!("\u{feff}{}", yaml.replace('\n', "\r\n")),
        yaml.replace("instanceType", "InstanceType"),
        yaml.replace("  name: cluster\n", "  name: cluster\n  creationTimestamp: null\n") + "status: {}\n",
        json.clone(),
    ];
    let list = format!("apiVersion: v1\nitems:\n- {}\n- kind: Secret\nkind: List\n", item(&yaml));
    let parts = [
        (format!("kind: Secret\n---\n{yaml}---\nkind: ConfigMap\n"), yaml.clone()),
        (list.replace('\n', "\r\n"), yaml.replace('\n', "\r\n")),
        (list, yaml.clone()),
        (format!("{:#}", json!({"kind": "List", "items": [parse(&yaml)]})), json),
    ];
    for (given, set) in whole.map(|text| (text.clone(), text)).into_iter().chain(parts) {
        cluster.set = given;
        assert_eq!(cluster.run(&format!("set.yaml machines.yaml {RESIZE}")).exits(0).stdout, resized(&set));
    }
}

#[test]
fn an_item_of_a_typed_list_comes_out_whole() {
    let mut cluster = Cluster::new("aws");
    let expected = parse(resized(&cluster.set));
    let (header, bare) = cluster.set.split_at(cluster.set.find("metadata:").unwrap());
    let header = header.replace("ControlPlaneMachineSet", "ControlPlaneMachineSetList");
    let yaml = format!("{header}items:\n- {} # kept\n", bare.trim_end().replace('\n', "\n  "));
    for machine in &mut cluster.machines {
        machine.as_object_mut().unwrap().retain(|key, _| key != "apiVersion" && key != "kind");
    }
    let list = json!({"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineList", "items": cluster.machines});
    cluster.sandbox.write("list.json", list.to_string());
    for text in [parse(&yaml).to_string(), yaml] {
        cluster.sandbox.write("list.yaml", &text);
        let run = cluster.run(&format!("list.yaml list.json {RESIZE} --format json")).exits(0);
        assert_eq!((&parse(manifest(&run)), moves(&run).len()), (&expected, 3));
        assert_eq!(manifest(&run).contains("# kept"), text.contains("# kept"));
    }
}

#[test]
fn an_export_loses_only_what_the_server_set() {
    let mut cluster = Cluster::new("aws");
    cluster
        .edit("  name: cluster\n", "  finalizers:\n  - controlplanemachineset.machine.openshift.io\n  name: cluster\n");
    let clean = cluster.set.clone();
    let server = "metadata:\n  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: |\n      {}\n  \
                  creationTimestamp: \"2026-01-01T00:00:00Z\"\n  generation: 2\n  managedFields:\n  - manager: oc\n    \
                  fieldsV1:\n      f:spec: {}\n  resourceVersion: \"7\"\n  uid: 1f\n";
    cluster.edit("metadata:\n", server);
    cluster.set += "status:\n  replicas: 3\n";
    assert_eq!(manifest(&cluster.change(RESIZE).exits(0)), resized(&clean));
}

#[test]
fn standard_input_and_out_work() {
    let cluster = Cluster::new("aws");
    let arguments = ["cpms", "-", "--type", "m6i.2xlarge", "--facts", "examples/aws/facts.json", "--out", "new.yaml"];
    let run = cluster.sandbox.run_with(&arguments, cluster.sandbox.read("examples/aws/cluster.yaml")).exits(0);
    assert_eq!((run.stdout, cluster.sandbox.read("new.yaml")), (String::new(), resized(&cluster.set)));
}

#[test]
fn out_overwrites_an_input_only_to_edit_its_set() {
    let cluster = Cluster::new("aws");
    cluster.change(&format!("{RESIZE} --out set.yaml")).exits(0);
    assert_eq!(cluster.sandbox.read("set.yaml"), resized(&cluster.set));
    for flags in ["--out machines.yaml", "--out set.yaml --patch", "--out examples/aws/facts.json"] {
        cluster.change(flags).exits(2).says("would be lost");
    }
}

#[test]
fn a_set_among_other_documents_is_edited_in_place() {
    let cluster = Cluster::new("aws");
    let machines: String = cluster.machines.iter().map(|it| format!("{it}\n---\n")).collect();
    for ending in ["\n", "\r\n"] {
        let file = |set: &str| {
            format!("\u{feff}# Ours.\nkind: ConfigMap\nstatus: {{a: 1}}\n--- # The set.\n{set}...\n---\n{machines}# The end.")
                .replace('\n', ending)
        };
        cluster.sandbox.write("all.yaml", file(&cluster.set));
        cluster.run(&format!("all.yaml {RESIZE} --out all.yaml")).exits(0);
        assert_eq!(cluster.sandbox.read("all.yaml"), file(&resized(&cluster.set)));
    }
}

#[test]
fn of_two_sets_one_is_the_edit() {
    let cluster = Cluster::new("aws");
    let edited = resized(&cluster.set);
    cluster.sandbox.write("edited.yaml", &edited);
    cluster.sandbox.write("export.yaml", format!("{}status:\n  replicas: 3\n", cluster.set));
    let inputs = [
        "set.yaml edited.yaml",
        "export.yaml edited.yaml",
        "examples/aws/cluster.yaml edited.yaml",
        "set.yaml examples/aws/cluster.yaml --edited edited.yaml",
        "edited.yaml machines.yaml",
    ];
    for paths in inputs {
        let run = cluster.run(&format!("{paths} --format json")).exits(0);
        assert_eq!((&manifest(&run), moves(&run).len()), (&edited, 3), "{paths}");
    }
    cluster.sandbox.write("both/a.yaml", &edited);
    cluster.sandbox.write("both/b.yaml", &cluster.set);
    cluster.run("both").exits(2).says("--edited");
    assert_eq!(cluster.run("both --edited both/a.yaml").exits(0).stdout, edited);
    cluster.sandbox.write("other.yaml", cluster.set.replace("demo-x7k2p", "other"));
    cluster.run("set.yaml other.yaml").exits(2).says("different clusters");
}

#[test]
fn unreadable_input_blocks_the_change() {
    type Fault = fn(&mut Cluster);
    let faults: [(Fault, &str); 6] = [
        (|it| it.machines[0]["metadata"]["labels"] = json!(["master"]), "schema-wrong-type"),
        (|it| it.spec(0)["blockDevices"] = json!("none"), "schema-wrong-type"),
        (|it| *it.spec(0) = Value::Null, "schema-required"),
        (|it| it.set += "---\nkind: [Machine\n", "yaml-syntax"),
        (|it| it.edit("volumeSize: 120", "volumeSize: big"), "schema-wrong-type"),
        (|it| it.edit("deviceIndex", "deviceIndx"), "key-misspelt"),
    ];
    for (fault, rule) in faults {
        let mut cluster = Cluster::new("aws");
        fault(&mut cluster);
        let run = cluster.change(RESIZE).exits(1);
        assert_eq!((run.rules(), &run.json()["manifest"]), (vec![rule.to_owned()], &Value::Null));
    }
}

#[test]
fn input_without_a_control_plane_that_is_known_cannot_run() {
    let mut cluster = Cluster::new("aws");
    cluster.run("examples/aws/install-config.yaml").exits(2).says("found no ControlPlaneMachineSet");
    cluster.run("machines.yaml --patch").exits(2).says("--patch needs");
    cluster.run("").exits(2).says("cluster");
    cluster = Cluster::new("azure");
    cluster.edit("AzureMachineProviderSpec", "VSphereMachineProviderSpec");
    cluster.run("set.yaml").exits(2).says("unsupported platform");
}

#[test]
fn without_the_cloud_nothing_is_written() {
    let cluster = Cluster::new("openstack");
    let run = cluster.sandbox.run("cpms examples/openstack/cluster.yaml --type general.2xlarge").exits(3);
    assert_eq!(run.stdout, "");
}

#[test]
fn signs_that_disagree_do_not_decide_which_set_is_the_edit() {
    let cluster = Cluster::new("aws");
    cluster.sandbox.write("edited.yaml", format!("{}status:\n  replicas: 3\n", resized(&cluster.set)));
    for paths in
        ["examples/aws/cluster.yaml edited.yaml", "edited.yaml examples/aws/cluster.yaml", "set.yaml edited.yaml"]
    {
        assert_eq!(cluster.run(paths).exits(2).says("--edited").stdout, "");
    }
    assert_eq!(cluster.run("examples/aws/cluster.yaml --edited edited.yaml").exits(0).stdout, resized(&cluster.set));
}

#[test]
fn the_patch_holds_labels_and_annotations() {
    let mut cluster = Cluster::new("aws");
    let metadata = |lines: &str| cluster.set.replacen("metadata:\n  labels:\n", &format!("metadata:\n{lines}"), 1);
    cluster.sandbox.write("edited.yaml", metadata("  annotations:\n    team: ops\n  labels:\n    tier: one\n"));
    cluster.set = metadata(
        "  annotations:\n    old: x\n    kubectl.kubernetes.io/last-applied-configuration: y\n  uid: u\n  labels:\n",
    );
    let patch = parse(cluster.run("set.yaml --edited edited.yaml --patch").exits(0).stdout);
    assert_eq!(patch, json!({"metadata": {"labels": {"tier": "one"}, "annotations": {"team": "ops", "old": null}}}));
}
