//! What a cluster shows of itself, to `audit`, `plan --running` and the webhook.

use serde_json::{Value, json};

use super::audit::point_at;
use super::harness::{CONTROL_PLANE, SET, StandIn, Webhook, example, with};
use crate::support::pools::{set_fact, summary};
use crate::support::{CLOUDS, Run, Sandbox};

const FACTS: &str = "--facts examples/aws/facts.json";

/// Answers a list by the object's kind, and a `get` by its name too. It forbids URLs with the word `forbidden`.
fn serve(sandbox: &Sandbox, objects: Vec<Value>, forbidden: &'static str) -> StandIn {
    let server = StandIn::start(move |call| {
        let path = call.url.split('?').next().unwrap();
        let plural = |object: &Value| format!("/{}s", object["kind"].as_str().unwrap().to_lowercase());
        let named = objects
            .iter()
            .find(|it| path.ends_with(&format!("{}/{}", plural(it), it["metadata"]["name"].as_str().unwrap())));
        let (code, body) = match named {
            _ if path.contains(forbidden) => (403, json!({"kind": "Status", "code": 403})),
            Some(object) => (200, object.clone()),
            None if path.ends_with('s') => (
                200,
                json!({"metadata": {}, "items": Value::from_iter(objects.iter().filter(|it| path.ends_with(&plural(it))).cloned())}),
            ),
            None => (404, json!({"kind": "Status", "code": 404})),
        };
        (code, body, String::new())
    });
    point_at(sandbox, &server.url, &json!({}));
    server
}

fn secrets(names: &[&str]) -> Vec<Value> {
    names
        .iter()
        .map(|name| json!({"apiVersion": "meta.k8s.io/v1", "kind": "Secret", "metadata": {"name": name}}))
        .collect()
}

/// A cluster of 4.18 on AWS, with the workers' Secrets.
fn described(infra_id: &str, architecture: &str, others: &[Value]) -> Vec<Value> {
    let object = |kind, name, status| json!({"apiVersion": "config.openshift.io/v1", "kind": kind, "metadata": {"name": name}, "status": status});
    let platform = json!({"type": "AWS", "aws": {"region": "eu-west-1"}});
    let loaded =
        json!([{"type": "ReleaseAccepted", "message": format!("Payload loaded architecture=\"{architecture}\"")}]);
    let own = [
        object("Infrastructure", "cluster", json!({"infrastructureName": infra_id, "platformStatus": platform})),
        object("ClusterVersion", "version", json!({"desired": {"version": "4.18.27"}, "conditions": loaded})),
    ];
    [&own, &*secrets(&["worker-user-data", "aws-cloud-credentials"]), others].concat()
}

fn audit(sandbox: &Sandbox, objects: Vec<Value>, forbidden: &'static str) -> Run {
    let server = serve(sandbox, objects, forbidden);
    let run = sandbox.run(&format!("audit {FACTS} --format json"));
    assert!(server.calls("/secrets").iter().all(|call| call.header("accept").contains("as=PartialObjectMetadataList")));
    run
}

#[test]
fn the_audit_goes_by_what_the_cluster_says() {
    let sandbox = Sandbox::new();
    let set = [example(&sandbox, "aws", "MachineSet")];
    let run = audit(&sandbox, described("demo-x7k2p", "amd64", &set), "none");
    assert_eq!((summary(&run), &run.json()["summary"]["openshiftVersion"]), ("passes".into(), &json!("4.18")));
    assert_eq!(audit(&sandbox, described("prod-m4d9z", "Multi", &set), "none").exits(0).rules(), ["cluster-infra-id"]);
    assert_eq!(
        summary(&audit(&sandbox, described("demo-x7k2p", "arm64", &set), "none")),
        "cluster-architecture instanceType"
    );
    let run =
        audit(&sandbox, described("prod-m4d9z", "arm64", &set), "config.openshift.io").says("`get` on infrastructures");
    assert_eq!(summary(&run), "unchecked");
}

#[test]
fn a_missing_secret_is_an_error_where_it_can_be_seen() {
    let sandbox = Sandbox::new();
    let set = [with(&example(&sandbox, "aws", "MachineSet"), SET, "userDataSecret/name", "worker-userdata")];
    let run = audit(&sandbox, described("demo-x7k2p", "amd64", &set), "none").says("did you mean");
    assert_eq!(summary(&run), "cluster-secret-missing name");
    assert_eq!(summary(&audit(&sandbox, described("demo-x7k2p", "amd64", &set), "secrets")), "unchecked");
    assert_eq!(summary(&audit(&sandbox, set.to_vec(), "none")), "passes");
}

fn plan(sandbox: &Sandbox, cloud: &str, running: &[Value], git: &[Value], flags: &str) -> (Run, Vec<String>) {
    let _server = serve(sandbox, running.to_vec(), "none");
    sandbox.write("git/all.yaml", git.iter().map(|object| format!("---\n{object}\n")).collect::<String>());
    let run = sandbox.run(&format!("plan --running git --facts examples/{cloud}/facts.json --format json {flags}"));
    let line =
        |change: &Value| format!("{} {} {}", change["action"], change["machines"], change["fields"]).replace('"', "");
    let changes = run.json()["changes"].as_array().unwrap().iter().map(line).collect();
    (run, changes)
}

#[test]
fn what_the_server_fills_in_is_no_drift() {
    let sandbox = Sandbox::new();
    for cloud in CLOUDS {
        let (set, control_plane) =
            (example(&sandbox, cloud, "MachineSet"), example(&sandbox, cloud, "ControlPlaneMachineSet"));
        let stored = with(
            &with(&set, "/spec/template/spec", "authoritativeAPI", "MachineAPI"),
            SET,
            "metadata",
            json!({"creationTimestamp": null}),
        );
        let running =
            [with(&stored, "", "status/replicas", 3), with(&control_plane, "/spec", "strategy/type", "RollingUpdate")];
        let mut written = with(&set, "/spec", "replicas", Value::Null);
        if cloud != "openstack" {
            written = with(&with(&written, SET, "userDataSecret", Value::Null), SET, "credentialsSecret", Value::Null);
        }
        let (run, changes) = plan(&sandbox, cloud, &running, &[written, control_plane], "--strict");
        assert_eq!(changes, [""; 0], "{cloud}");
        run.exits(0);
    }
}

#[test]
fn an_edit_by_hand_is_drift_and_fails_a_strict_run() {
    let sandbox = Sandbox::new();
    let set = example(&sandbox, "aws", "MachineSet");
    let scaled = with(&set, "/spec", "replicas", 5);
    let bounds = json!({"machine.openshift.io/cluster-api-autoscaler-node-group-min-size": "1", "machine.openshift.io/cluster-api-autoscaler-node-group-max-size": "5"});
    for (running, expected) in [
        (scaled.clone(), &["scale -2 []"][..]),
        (with(&scaled, "/metadata", "annotations", bounds), &[]),
        (with(&set, "/spec", "deletePolicy", "Oldest"), &["retemplate 0 [spec.deletePolicy]"]),
        (with(&set, SET, "later", 1), &["retemplate 0 [later]"]),
        (with(&set, SET, "spotMarketOptions", json!({})), &["retemplate 0 [spotMarketOptions]"]),
        (with(&set, SET, "blockDevices/0/ebs/volumeSize", 200), &["retemplate 0 [blockDevices[0].ebs.volumeSize]"]),
        (
            with(&set, "/spec/template/spec", "taints", json!([{"key": "a", "effect": "NoSchedule"}])),
            &["retemplate 0 [spec.taints]"],
        ),
    ] {
        for (flags, code) in [("", 0), ("--strict", expected.len() as i32)] {
            let (run, changes) =
                plan(&sandbox, "aws", std::slice::from_ref(&running), std::slice::from_ref(&set), flags);
            assert_eq!(changes, expected);
            run.exits(code);
        }
    }
}

#[test]
fn the_control_plane_is_forecast_from_its_own_machines_and_nothing_is_deleted() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.read("examples/aws/cluster.yaml");
    let running: Vec<Value> = cluster.split("---\n").skip(1).map(|text| serde_yaml::from_str(text).unwrap()).collect();
    let (run, changes) = plan(&sandbox, "aws", &running, &running[..1], "--strict");
    assert!(
        changes.is_empty() && !run.exits(0).says("MachineSet demo-x7k2p-worker-eu-west-1a").stdout.contains("master-0")
    );
    let larger = [with(&running[0], CONTROL_PLANE, "instanceType", "m6i.2xlarge")];
    assert_eq!(plan(&sandbox, "aws", &running, &larger, "").1, ["replace 3 [instanceType]"]);
}

#[test]
fn a_cluster_that_cannot_be_read_stops_no_other() {
    let sandbox = Sandbox::new();
    let set = example(&sandbox, "aws", "MachineSet");
    sandbox.write("a.yaml", set.to_string());
    let _server = serve(&sandbox, vec![with(&set, "/spec", "replicas", 2)], "none");
    let clusters = "[{name: up, paths: [a.yaml], context: c}, {name: down, paths: [a.yaml], context: gone}, {name: unsaid, paths: [a.yaml]}]";
    sandbox.write("shiftvet.yaml", format!("clusters: {clusters}"));
    let report = sandbox.run(&format!("plan --running {FACTS} --format json")).exits(3).json();
    let clusters =
        |list: &str| Value::from_iter(report[list].as_array().unwrap().iter().map(|it| it["cluster"].clone()));
    assert_eq!([clusters("changes"), clusters("unverified")], [json!(["up"]), json!(["down", "unsaid"])]);
}

#[test]
fn the_webhook_warns_of_what_only_the_cluster_shows() {
    let sandbox = Sandbox::new();
    let set = example(&sandbox, "aws", "MachineSet");
    let alone = Webhook::start(&sandbox, FACTS);
    alone.create(&set).passes();
    assert_eq!(alone.log().matches("cannot read the Infrastructure").count(), 1);
    drop(alone);

    let _server = serve(&sandbox, described("demo-x7k2p", "amd64", &[]), "none");
    let webhook = Webhook::start(&sandbox, &format!("{FACTS} --strict"));
    assert_eq!(webhook.logged("read the cluster")["version"], "4.18.27");
    webhook.create(&set).passes();
    webhook.create(&with(&set, SET, "credentialsSecret/name", "other")).warns("cluster-secret-missing");
    webhook.create(&example(&sandbox, "gcp", "MachineSet")).refuses("cluster-place");
}

#[test]
fn a_person_who_scales_up_is_warned_and_never_refused() {
    let sandbox = Sandbox::new();
    set_fact(&sandbox, "aws", "quotas>L-1216C47A>found", json!(16));
    let set = example(&sandbox, "aws", "MachineSet");
    let broken = with(&with(&set, SET, "instanceType", "m9.vast"), "/metadata", "name", "broken");
    let _server = serve(&sandbox, vec![set.clone(), broken], "none");
    let webhook = Webhook::start(&sandbox, &format!("{FACTS} --strict"));
    let scale = |name: &Value, to: i64, user: &str| {
        let scale = |replicas| json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "metadata": {"name": name, "namespace": "n"}, "spec": {"replicas": replicas}});
        let request = json!({"operation": "UPDATE", "resource": {"resource": "machinesets"}, "subResource": "scale", "userInfo": {"username": user}, "object": scale(to), "oldObject": scale(3)});
        webhook.review("30s", request)
    };
    // 8 of the 16 vCPUs are in use, and a machine has 4.
    let name = &set["metadata"]["name"];
    scale(name, 5, "admin").passes();
    scale(name, 6, "admin").warns("12 needed for the new machines");
    scale(name, 6, "system:serviceaccount:openshift-machine-api:cluster-autoscaler").passes();
    scale(&json!("broken"), 4, "admin").warns("m9.vast");
    scale(&json!("broken"), 2, "admin").passes();
    webhook
        .update(&set, &with(&with(&set, "/spec", "replicas", 6), SET, "instanceType", "m5.xlarge"))
        .warns("aws-quota");
}

#[test]
fn a_new_set_is_held_against_the_masters_that_run_and_may_bring_its_secret() {
    let sandbox = Sandbox::new();
    let set = with(&example(&sandbox, "azure", "MachineSet"), SET, "networkResourceGroup", "other");
    let running = [secrets(&["azure-cloud-credentials"]), vec![example(&sandbox, "azure", "Machine")]].concat();
    let rules = |git: &[Value]| plan(&sandbox, "azure", &running, git, "").0.rules();
    assert_eq!(rules(std::slice::from_ref(&set)), ["cluster-secret-missing", "cluster-network"]);
    assert_eq!(rules(&[secrets(&["worker-user-data"]), vec![set]].concat()), ["cluster-network"]);
}

#[test]
fn what_a_hub_delivers_is_no_drift_and_what_cannot_be_compared_is_no_pass() {
    let sandbox = Sandbox::new();
    let set = example(&sandbox, "aws", "MachineSet");
    let carrier = json!({"apiVersion": "hive.openshift.io/v1", "kind": "SyncSet", "metadata": {"name": "a"}, "spec": {"resources": [set]}});
    let (run, changes) = plan(&sandbox, "aws", &described("hub-m4d9z", "amd64", &[]), &[carrier], "--strict");
    assert!(changes.is_empty() && run.exits(0).says("delivers it to another cluster").rules().is_empty());
    sandbox.write("git/all.yaml", with(&set, "/metadata", "name", "${ID}-a").to_string());
    let _server = serve(&sandbox, vec![set], "none");
    sandbox.run("plan --running git --offline").exits(3);
}
