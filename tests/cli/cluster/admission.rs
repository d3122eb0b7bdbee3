//! What the webhook admits, with recorded facts.

use serde_json::{Value, json};

use super::harness::{CONTROL_PLANE, DOMAINS, MACHINE, SET, Webhook, example, with};
use crate::support::{CLOUDS, Sandbox};

const FACTS: &str = "--facts examples/openstack/facts.json";

fn domain(zone: &str, volume_type: &str) -> Value {
    json!({"availabilityZone": zone, "rootVolume": {"availabilityZone": "store-a", "volumeType": volume_type}})
}

#[test]
fn every_cloud_admits_its_examples_and_refuses_an_unknown_size() {
    for (cloud, size) in CLOUDS.into_iter().zip(["instanceType", "vmSize", "machineType", "flavor"]) {
        let sandbox = Sandbox::new();
        let webhook = Webhook::start(&sandbox, &format!("--facts examples/{cloud}/facts.json"));
        for (kind, spec) in [("Machine", MACHINE), ("MachineSet", SET), ("ControlPlaneMachineSet", CONTROL_PLANE)] {
            let good = example(&sandbox, cloud, kind);
            let answer = webhook.create(&good);
            assert!(answer.allowed && !answer.warnings.contains("could not verify"), "{cloud} {kind}: {answer:?}");
            let field = format!("at {}.{size}, ", spec[1..].replace('/', "."));
            webhook.create(&with(&good, spec, size, "m9.vast")).refuses(&field).refuses("m9.vast");
        }
    }
}

#[test]
fn a_refusal_names_every_field_value_and_suggestion() {
    let sandbox = Sandbox::new();
    let good = example(&sandbox, "openstack", "Machine");
    let bad = with(&with(&good, MACHINE, "flavor", "general.xlarg"), MACHINE, "availabilityZone", "hall-z");
    let answer = Webhook::start(&sandbox, FACTS).create(&bad);
    assert_eq!(answer.refusal.lines().count(), 2, "{answer:?}");
    answer
        .refuses("at spec.providerSpec.value.availabilityZone, ")
        .refuses("hall-z")
        .refuses("general.xlarge")
        .refuses("[openstack-zone-not-found]");
}

#[test]
fn health_checks_are_judged_alone() {
    let sandbox = Sandbox::new();
    let webhook = Webhook::start(&sandbox, FACTS);
    let good = json!({
        "apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineHealthCheck",
        "metadata": {"name": "workers", "namespace": "openshift-machine-api"},
        "spec": {
            "selector": {"matchLabels": {"machine.openshift.io/cluster-api-machine-role": "worker"}},
            "maxUnhealthy": "40%",
            "unhealthyConditions": [{"type": "Ready", "status": "False", "timeout": "300s"}],
        },
    });
    webhook.create(&good).passes();
    webhook.create(&with(&good, "/spec", "nodeStartupTimeout", "1d5m")).refuses("1d5m");
}

#[test]
fn an_update_is_refused_only_for_errors_that_it_introduces() {
    let sandbox = Sandbox::new();
    let webhook = Webhook::start(&sandbox, FACTS);
    let good = example(&sandbox, "openstack", "MachineSet");
    let broken = with(&good, SET, "availabilityZone", "gone");

    webhook.update(&good, &broken).refuses("gone");
    webhook.update(&broken, &good).passes();
    webhook.update(&broken, &with(&broken, "/spec", "replicas", 0)).passes();
    webhook.update(&broken, &with(&broken, "/spec", "replicas", 9)).warns("existing error").warns("gone");
    webhook.update(&broken, &with(&broken, "/metadata", "finalizers", json!([]))).passes();
    webhook.update(&broken, &with(&broken, "/metadata", "labels/team", "a")).passes();
    webhook.update(&broken, &with(&broken, SET, "flavor", "general.xlarge")).warns("gone");
    webhook.update(&broken, &with(&broken, SET, "availabilityZone", "other")).refuses("other");
    let worse = with(&broken, SET, "flavor", "m9.vast");
    let answer = webhook.update(&broken, &with(&worse, "/spec", "replicas", 1)).refuses("m9.vast");
    assert!(!answer.refusal.contains("gone"), "{answer:?}");
    webhook.update(&broken, &with(&worse, "/metadata", "deletionTimestamp", "2026-01-01T00:00:00Z")).passes();
}

#[test]
fn an_old_error_is_recognised_when_its_list_shifts() {
    let sandbox = Sandbox::new();
    let webhook = Webhook::start(&sandbox, FACTS);
    let good = example(&sandbox, "openstack", "ControlPlaneMachineSet");
    let listing = |domains: &[(&str, &str)]| {
        let domains: Vec<Value> = domains.iter().map(|(zone, volume_type)| domain(zone, volume_type)).collect();
        with(&good, DOMAINS.trim_end_matches("/openstack"), "openstack", domains)
    };
    let old = listing(&[("hall-a", "ssd"), ("gone", "tape")]);
    webhook.update(&old, &listing(&[("hall-b", "ssd"), ("hall-a", "ssd"), ("gone", "tape")])).warns("gone");
    webhook.update(&old, &listing(&[("gone", "tape")])).warns("tape");
    webhook.update(&old, &listing(&[("hall-a", "ssd"), ("lost", "tape")])).refuses("lost");
    // One more machine would fail.
    webhook.update(&old, &listing(&[("hall-a", "tape"), ("gone", "tape")])).refuses("tape");
}

#[test]
fn what_keeps_a_cluster_running_always_passes() {
    let sandbox = Sandbox::new();
    let webhook = Webhook::start(&sandbox, FACTS);
    let good = example(&sandbox, "openstack", "Machine");
    let bad = with(&good, MACHINE, "flavor", "m9.vast");
    let scale = json!({"apiVersion": "autoscaling/v1", "kind": "Scale", "spec": {"replicas": 0}});
    for request in [
        json!({"operation": "DELETE", "object": null, "oldObject": bad}),
        json!({"operation": "UPDATE", "subResource": "status", "object": bad, "oldObject": good}),
        json!({"operation": "UPDATE", "subResource": "scale", "object": scale, "oldObject": scale}),
        json!({"operation": "UPDATE", "object": with(&bad, "/spec", "providerID", "openstack:///1"), "oldObject": bad}),
        json!({"operation": "CREATE", "object": with(&bad, "", "apiVersion", "cluster.x-k8s.io/v1beta1")}),
    ] {
        webhook.review("10s", request).passes();
    }
    let by = |account: &str| {
        let user = json!({"username": format!("system:serviceaccount:openshift-machine-api:{account}")});
        webhook.review("10s", json!({"operation": "CREATE", "object": bad, "userInfo": user}))
    };
    by("machine-api-controllers").warns("m9.vast");
    by("control-plane-machine-set-operator").warns("m9.vast");
    by("default").refuses("m9.vast");
    let dry_run_by = |account: &str| {
        let user = json!({"username": format!("system:serviceaccount:openshift-machine-api:{account}")});
        webhook.review("10s", json!({"operation": "CREATE", "object": bad, "userInfo": user, "dryRun": true}))
    };
    dry_run_by("control-plane-machine-set-operator").passes();
    dry_run_by("default").refuses("m9.vast");
}

#[test]
fn odd_text_stays_text() {
    let sandbox = Sandbox::new();
    let webhook = Webhook::start(&sandbox, FACTS);
    let good = example(&sandbox, "openstack", "MachineSet");
    for text in ["a\n---\nb", "\u{7f}\u{85}\u{2028}\u{feff}\u{ffff}\0", "# \"{{'\\ 🦀"] {
        webhook.create(&with(&good, "/metadata", "annotations/note", text)).passes();
        let answer = webhook.create(&with(&good, SET, "flavor", text)).refuses("flavor");
        assert!(!answer.refusal.contains(char::is_control), "{answer:?}");
    }
    webhook.create(&with(&good, SET, "flavor", "x".repeat(200_000))).warns("not checked");
}

#[test]
fn what_cannot_be_looked_up_is_admitted_with_a_warning() {
    let sandbox = Sandbox::new();
    let webhook = Webhook::start(&sandbox, FACTS);
    webhook.create(&example(&sandbox, "aws", "Machine")).warns("not in the facts file");
    let machine = example(&sandbox, "openstack", "Machine");
    let foreign = with(&machine, "/spec/providerSpec", "value", json!({"kind": "VSphereMachineProviderSpec"}));
    webhook.create(&foreign).warns("could not verify");
}

#[test]
fn settings_suppress_findings() {
    let sandbox = Sandbox::new();
    sandbox.write("shiftvet.yaml", "ignore:\n- {rule: openstack-zone-not-found, reason: it opens soon}\n");
    let webhook = Webhook::start(&sandbox, FACTS);
    let good = example(&sandbox, "openstack", "MachineSet");
    webhook.create(&good).passes();
    webhook.create(&with(&good, SET, "availabilityZone", "hall-z")).passes();
}

#[test]
fn another_type_that_the_zone_lacks_is_a_new_error() {
    let sandbox = Sandbox::new();
    let facts: Value = serde_json::from_str(&sandbox.read("examples/aws/facts.json")).unwrap();
    let facts = with(&facts, "/accounts/0/facts/allTypes/found", "m5.xlarge/zones", json!(["eu-west-1a"]));
    sandbox.write("facts.json", facts.to_string());
    let webhook = Webhook::start(&sandbox, "--facts facts.json");
    let domains = [("eu-west-1a", "subnet-0aaaaaaaaaaaaaaa1"), ("eu-west-1c", "subnet-0aaaaaaaaaaaaaaa3")]
        .map(|(zone, id)| json!({"placement": {"availabilityZone": zone}, "subnet": {"type": "ID", "id": id}}));
    let set = example(&sandbox, "aws", "ControlPlaneMachineSet");
    let set = with(&set, DOMAINS.trim_end_matches("/openstack"), "aws", domains.to_vec());
    let old = with(&set, CONTROL_PLANE, "instanceType", "m7i.xlarge");
    webhook.update(&old, &with(&old, CONTROL_PLANE, "instanceType", "m5.xlarge")).refuses("m5.xlarge");
    webhook.update(&old, &with(&old, CONTROL_PLANE, "blockDevices/0/ebs/volumeSize", 200)).warns("existing error");
}
