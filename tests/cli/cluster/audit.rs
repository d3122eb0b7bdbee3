//! `audit`, against a stand-in for the API server. tests/cli/lab has the real one.

use serde_json::{Value, json};

use super::harness::{MACHINE, SET, StandIn, example, with};
use crate::support::Sandbox;

const AUDIT: &str = "audit --facts examples/openstack/facts.json --format json";

pub fn point_at(sandbox: &Sandbox, server: &str, user: &Value) {
    let config = json!({
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": server}}],
        "users": [{"name": "u", "user": user}],
    });
    sandbox.write("kubeconfig", config.to_string());
}

/// Serves one object to a page, and knows no ControlPlaneMachineSets unless it has one.
pub fn serve(sandbox: &Sandbox, objects: Vec<Value>) -> StandIn {
    let server = StandIn::start(move |call| {
        if call.url.contains("controlplane") && objects.iter().all(|it| it["kind"] != "ControlPlaneMachineSet") {
            return (404, json!({"kind": "Status", "code": 404}), String::new());
        }
        let plural = |object: &Value| format!("/{}s?", object["kind"].as_str().unwrap().to_lowercase());
        let listed: Vec<&Value> = objects.iter().filter(|object| call.url.contains(&plural(object))).collect();
        let page: usize = call.url.split_once("continue=").map_or(0, |(_, rest)| rest[..1].parse().unwrap());
        let next = (page + 1 < listed.len()).then(|| (page + 1).to_string());
        (200, json!({"metadata": {"continue": next}, "items": Vec::from_iter(listed.get(page))}), String::new())
    });
    point_at(sandbox, &server.url, &json!({}));
    server
}

#[test]
fn every_page_is_read_and_findings_name_their_object() {
    let sandbox = Sandbox::new();
    let good = example(&sandbox, "openstack", "MachineSet");
    let bad = with(&with(&good, SET, "availabilityZone", "hall-z"), "/metadata", "name", "last");
    let server = serve(&sandbox, vec![good.clone(), with(&good, "/metadata", "name", "second"), bad]);
    let run = sandbox.run(&format!("{AUDIT} -n elsewhere")).exits(1);
    assert_eq!(run.rules(), ["selector-overlap", "openstack-zone-not-found", "selector-overlap"]);
    assert_eq!(run.findings()[1]["file"], "MachineSet/last");
    assert!(server.calls("").iter().all(|call| call.method == "GET"
        && ["/namespaces/elsewhere/", "/config."].iter().any(|part| call.url.contains(part))));
}

#[test]
fn a_running_machine_is_recreated_from_its_set() {
    let sandbox = Sandbox::new();
    let set = with(&example(&sandbox, "openstack", "MachineSet"), "/metadata", "uid", "u1");
    let stale = with(&example(&sandbox, "openstack", "Machine"), MACHINE, "flavor", "retired");
    for (owner, phase, code, severity) in
        [("u1", "Running", 0, "warning"), ("u1", "Provisioning", 1, "error"), ("deleted", "Running", 1, "error")]
    {
        let owner = json!([{"apiVersion": set["apiVersion"], "kind": "MachineSet", "name": "w", "uid": owner, "controller": true}]);
        let machine = with(&with(&stale, "/metadata", "ownerReferences", owner), "", "status/phase", phase);
        let _server = serve(&sandbox, vec![set.clone(), machine]);
        let findings = sandbox.run(AUDIT).exits(code).findings();
        assert_eq!(findings.iter().map(|it| &it["severity"]).collect::<Vec<_>>(), [severity]);
    }
}

#[test]
fn a_machine_that_is_being_deleted_is_recreated_from_its_set() {
    let sandbox = Sandbox::new();
    let set = with(&example(&sandbox, "openstack", "MachineSet"), "/metadata", "uid", "u1");
    let mut machine = with(&example(&sandbox, "openstack", "Machine"), MACHINE, "flavor", "retired");
    machine["metadata"]["ownerReferences"] =
        json!([{"apiVersion": set["apiVersion"], "kind": "MachineSet", "name": "w", "uid": "u1", "controller": true}]);
    machine["metadata"]["deletionTimestamp"] = json!("2999-01-01T00:00:00Z");
    let _server = serve(&sandbox, vec![set, with(&machine, "", "status/phase", "Deleting")]);
    assert_eq!(sandbox.run(AUDIT).exits(0).rules(), ["openstack-flavor-not-found"]);
}

#[test]
fn a_repair_of_the_control_plane_needs_quota_for_one_more_machine() {
    let sandbox = Sandbox::new();
    let facts: Value = serde_json::from_str(&sandbox.read("examples/aws/facts.json")).unwrap();
    let _server = serve(&sandbox, vec![example(&sandbox, "aws", "ControlPlaneMachineSet")]);
    // 8 vCPUs are in use, and a machine has 4.
    for (limit, rules) in [(12, &[][..]), (11, &["aws-quota"])] {
        sandbox.write("facts.json", with(&facts, "/accounts/0/facts", "quotas/L-1216C47A/found", limit).to_string());
        assert_eq!(sandbox.run("audit --facts facts.json --format json").exits(0).rules(), rules);
    }
}

#[test]
fn a_cluster_that_cannot_be_read_is_never_a_pass() {
    let sandbox = Sandbox::new();
    sandbox.run(AUDIT).exits(2).says("oc login");
    let _empty = serve(&sandbox, Vec::new());
    sandbox.run(AUDIT).exits(2).says("holds no machine objects");
    sandbox.run(&format!("{AUDIT} --context other")).exits(2).says("other");
    sandbox.run(&format!("{AUDIT} --namespace a/b")).exits(2).says("not the name of a namespace");
    for (code, text) in [(401, "oc login"), (403, "`list` on machinesets.machine.openshift.io"), (500, "HTTP 500")] {
        let server = StandIn::start(move |_| (code, json!({"kind": "Status", "code": code}), String::new()));
        point_at(&sandbox, &server.url, &json!({}));
        sandbox.run(AUDIT).exits(2).says(text);
    }
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    point_at(&sandbox, &format!("http://{}", silent.local_addr().unwrap()), &json!({}));
    sandbox.run(&format!("{AUDIT} --timeout 0.2")).exits(2).says("timed out");
}

#[test]
fn a_broken_kubeconfig_shows_no_token() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, Vec::new());
    let plugin =
        json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", "echo hush; exit 1"]});
    for user in [json!({"exec": plugin}), json!("hush")] {
        point_at(&sandbox, &server.url, &user);
        let run = sandbox.run(AUDIT).exits(2).says("kubeconfig");
        assert!(!run.output().contains("hush"), "{}", run.output());
    }
}
