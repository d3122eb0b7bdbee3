//! The webhook and `audit` on Hive's objects and the autoscalers, against a stand-in for the API server.

use serde_json::{Value, json};

use super::audit::{point_at, serve};
use super::harness::{StandIn, Webhook, object, with};
use crate::support::Sandbox;

const FACTS: &str = "--facts examples/aws/facts.json";
const BLOCK: &str = "/spec/platform/aws";

fn of_hive(sandbox: &Sandbox, kind: &str) -> Value {
    let file = if kind == "MachinePool" { "pools" } else { "cluster" };
    object(&sandbox.read(format!("examples/hive/{file}.yaml")), kind)
}

fn autoscaler(sandbox: &Sandbox, kind: &str) -> Value {
    object(&sandbox.read("examples/autoscalers/autoscalers.yaml"), kind)
}

fn status(code: u16) -> (u16, Value, String) {
    (code, json!({"kind": "Status", "status": "Failure", "code": code}), String::new())
}

#[test]
fn a_pool_is_judged_in_its_deployments_region_and_not_for_its_faults() {
    let sandbox = Sandbox::new();
    let deployment = with(&of_hive(&sandbox, "ClusterDeployment"), "/spec", "powerState", "Asleep");
    let server = StandIn::start(move |call| match call.url.contains("/namespaces/demo/clusterdeployments/demo") {
        true => (200, deployment.clone(), String::new()),
        false => status(404),
    });
    point_at(&sandbox, &server.url, &json!({}));
    let webhook = Webhook::start(&sandbox, FACTS);
    let pool = of_hive(&sandbox, "MachinePool");
    webhook.create(&pool).passes();
    let bad = with(&pool, BLOCK, "type", "m6i.xlrage");
    webhook.create(&bad).refuses("m6i.xlarge");
    webhook.update(&bad, &with(&bad, "/spec", "replicas", 1)).passes();
    webhook.create(&with(&bad, "/metadata", "namespace", "other")).warns("ClusterDeployment");
    webhook.create(&autoscaler(&sandbox, "MachineAutoscaler")).warns("there is no MachineSet");
}

#[test]
fn without_an_api_server_the_webhook_judges_what_it_can() {
    let sandbox = Sandbox::new();
    let webhook = Webhook::start(&sandbox, FACTS);
    let pool = with(&of_hive(&sandbox, "MachinePool"), BLOCK, "zones", json!(["eu-west-1a"]));
    webhook.create(&pool).warns("ClusterDeployment");
    webhook.create(&with(&pool, BLOCK, "type", "m6i.xlrage")).refuses("m6i.xlarge");
    webhook.create(&of_hive(&sandbox, "ClusterDeployment")).warns("no Secret is read");
    let scaler = autoscaler(&sandbox, "MachineAutoscaler");
    webhook.create(&scaler).passes();
    webhook.create(&with(&scaler, "/spec", "maxReplicas", 1)).refuses("above the maximum");
    webhook.create(&with(&autoscaler(&sandbox, "ClusterAutoscaler"), "/metadata", "name", "other")).refuses("default");
}

#[test]
fn an_audit_sees_the_whole_hub_so_a_broken_link_is_an_error() {
    let sandbox = Sandbox::new();
    let audit = format!("audit {FACTS} --format json");
    let mut objects =
        ["ClusterImageSet", "ClusterDeployment", "MachinePool"].map(|kind| of_hive(&sandbox, kind)).to_vec();
    let server = serve(&sandbox, objects.clone());
    assert_eq!(sandbox.run(&audit).exits(0).rules(), [""; 0]);
    assert!(server.calls("secrets").iter().all(|call| call.header("accept").contains("as=PartialObjectMetadataList")));

    objects.remove(1);
    objects.push(autoscaler(&sandbox, "MachineAutoscaler"));
    let _server = serve(&sandbox, objects);
    let run = sandbox.run(&audit).exits(1);
    assert_eq!(run.rules(), ["autoscaler-ineffective", "autoscaler-target", "hive-link-broken"]);
    assert_eq!(run.findings()[2]["file"], "MachinePool/demo/demo-worker");
}

#[test]
fn an_audit_lists_a_kind_that_it_may_not_read_unless_that_is_not_served() {
    let sandbox = Sandbox::new();
    let scaler = autoscaler(&sandbox, "MachineAutoscaler");
    let set = object(&sandbox.read("examples/aws/cluster.yaml"), "MachineSet");
    let server = StandIn::start(move |call| {
        let list = |items: Value| (200, json!({"metadata": {}, "items": items}), String::new());
        match call.url.as_str() {
            url if url.ends_with("/apis/hive.openshift.io/v1") => status(404),
            url if url.contains("hive") || url.contains("clusterautoscalers") => status(403),
            url if url.contains("machineautoscalers") => list(json!([scaler])),
            url if url.contains("/machinesets") => list(json!([set])),
            _ => list(json!([])),
        }
    });
    point_at(&sandbox, &server.url, &json!({}));
    let run = sandbox.run(&format!("audit {FACTS} --strict")).exits(0).says("`list` on clusterautoscalers");
    assert!(!run.stdout.contains("hive"), "{}", run.stdout);
}
