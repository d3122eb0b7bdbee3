//! Changes that would halt the operator, or cut the API off.

use serde_json::{Value, json};

use super::{Cluster, TEMPLATE, parse};
use crate::support::Run;

fn edit_template(cluster: &Cluster, field: &str, value: Value) -> Run {
    let mut edited = parse(&cluster.set);
    edited.pointer_mut(TEMPLATE).unwrap()[field] = value;
    cluster.sandbox.write("edited.json", edited.to_string());
    cluster.change("--edited edited.json")
}

fn balancers(ends: &[&str]) -> Value {
    ends.iter().map(|end| json!({"name": format!("demo-x7k2p-{end}"), "type": "network"})).collect()
}

#[test]
fn only_the_external_load_balancer_may_go() {
    let cluster = Cluster::new("aws");
    let cases: [(&[&str], i32, &[&str]); 4] = [
        (&[], 1, &["error", "error"]),
        (&["ext"], 1, &["error"]),
        (&["int"], 0, &["warning"]),
        (&["ext", "int"], 0, &[]),
    ];
    for (kept, code, severities) in cases {
        let run = edit_template(&cluster, "loadBalancers", balancers(kept)).exits(code);
        assert!(run.rules().iter().all(|rule| rule == "cpms-load-balancer-lost"), "{}", run.output());
        assert_eq!(run.findings().iter().map(|it| &it["severity"]).collect::<Vec<_>>(), severities);
    }
    let run = edit_template(&Cluster::new("azure"), "publicLoadBalancer", json!("")).exits(0);
    assert_eq!(run.rules(), ["cpms-load-balancer-lost"]);
}

#[test]
fn the_machines_load_balancers_count_and_a_misspelt_one_does_not() {
    let mut cluster = Cluster::new("aws");
    cluster.edit("demo-x7k2p-int", "demo-x7k2p-itn");
    assert_eq!(edit_template(&cluster, "loadBalancers", balancers(&["int", "ext"])).exits(0).rules(), [""; 0]);
    edit_template(&cluster, "loadBalancers", balancers(&["ext"])).exits(1).says("load balancer demo-x7k2p-int");
}

#[test]
fn a_failed_replacement_halts_the_rollout_until_it_is_outdated() {
    let mut cluster = Cluster::new("aws");
    cluster.edit("m6i.xlarge", "m6i.2xlarge");
    cluster.machines.push(cluster.machines[0].clone());
    cluster.machines[3]["metadata"]["name"] = json!("demo-x7k2p-master-abcde-0");
    cluster.spec(3)["instanceType"] = json!("m6i.2xlarge");
    cluster.machines[3]["status"] = json!({"phase": "Provisioning", "errorMessage": null});
    cluster.change("--disk-size 120").exits(0);
    cluster.machines[3]["status"] = json!({"phase": "Failed", "errorMessage": "no capacity"});
    cluster.change("--disk-size 120").exits(1).says("cpms-rollout-stalls").says("master-abcde-0 has failed");
    cluster.change("--type m5.xlarge").exits(0);
}

#[test]
fn another_controlling_owner_halts_the_rollout() {
    for (kind, controller, code) in
        [("MachineSet", true, 1), ("MachineSet", false, 0), ("ControlPlaneMachineSet", true, 0)]
    {
        let mut cluster = Cluster::new("aws");
        cluster.machines[1]["metadata"]["ownerReferences"] = json!([{"apiVersion": "machine.openshift.io/v1", "kind": kind, "name": "o", "uid": "u", "controller": controller}]);
        assert_eq!(cluster.change("--type m6i.2xlarge").exits(code).rules(), ["cpms-rollout-stalls"][..code as usize]);
    }
}
