//! No control plane is replaced without a word.

use super::*;

const REPLACES: &str = "warning plan-replaces-control-plane";

#[test]
fn on_every_cloud_the_rollout_is_the_one_that_cpms_forecasts() {
    for (cloud, old, new) in [
        ("aws", "m6i.xlarge", "m6i.2xlarge"),
        ("azure", "Standard_D8as_v5", "Standard_D4as_v5"),
        ("gcp", "n2-standard-4", "n2-standard-8"),
        ("openstack", "general.xlarge", "general.2xlarge"),
    ] {
        let repository = Repository::of_cluster(cloud);
        let forecast =
            repository.run(&format!("cpms repo --type {new} --facts examples/{cloud}/facts.json --format json"));
        let run = repository.change("cpms.yaml", old, new).plan();
        assert_eq!(run.changes(), ["cluster replace 3"], "{cloud}");
        assert_eq!(run.json()["changes"][0]["rollout"], forecast.json()["rollout"], "{cloud}");
        assert!(run.verdicts().contains(&REPLACES.into()) && !run.rules().contains(&"cpms-replaces-machines".into()));
    }
}

#[test]
fn a_replacement_fails_a_strict_run_unless_it_is_suppressed() {
    let repository = Repository::of_cluster("aws");
    let run = repository.change("cpms.yaml", "m6i.xlarge", "m6i.2xlarge").plan_as("json", "--strict").exits(1);
    assert_eq!((run.verdicts(), run.quota(STANDARD)), (vec![REPLACES.to_owned()], [24, 16, 16]));
    assert_eq!(run.findings()[0]["field"].as_str().unwrap().rsplit('.').next(), Some("instanceType"));

    repository.change("cpms.yaml", "m6i.2xlarge", "m6i.2xlarge # shiftvet: ignore[plan-replaces-control-plane] agreed");
    assert_eq!(repository.plan_as("json", "--strict").exits(0).changes(), ["cluster replace 3"]);
}

#[test]
fn an_inactive_set_replaces_nothing_until_it_is_activated() {
    let repository = Repository::of_cluster("aws");
    repository.change("cpms.yaml", "state: Active", "state: Inactive").commit();
    let run = repository.change("cpms.yaml", "m6i.xlarge", "m6i.2xlarge").plan().exits(0);
    assert_eq!(run.changes(), ["cluster retemplate 0"]);

    repository.commit();
    let run = repository.change("cpms.yaml", "state: Inactive", "state: Active").plan().exits(0);
    assert_eq!((run.changes(), run.quota(STANDARD)), (vec!["cluster replace 3".to_owned()], [24, 16, 16]));
}

#[test]
fn a_set_that_comes_or_goes_takes_no_machine_with_it() {
    let repository = Repository::of_cluster("aws");
    let text = repository.read("repo/cpms.yaml");
    repository.remove("cpms.yaml");
    assert_eq!(repository.plan().exits(0).changes(), ["cluster delete 0"]);

    repository.commit();
    repository.put("cpms.yaml", &text);
    let run = repository.plan_as("json", "--strict").exits(0);
    assert_eq!(run.changes(), ["cluster create 0"]);
    assert_eq!(repository.change("cpms.yaml", "m6i.xlarge", "m5.xlarge").plan().changes(), ["cluster replace 3"]);
}

#[test]
fn a_new_set_with_no_machines_in_sight_may_replace_them() {
    let repository = Repository::of(&[("a.yaml", &set("a", 1))]);
    repository.put("cpms.yaml", &example("aws")[0]);
    assert_eq!(repository.plan().exits(0).verdicts(), [REPLACES]);
}

#[test]
fn an_update_that_the_cluster_refuses_is_an_error() {
    let repository = Repository::of_cluster("aws");
    let run = repository.change("cpms.yaml", "replicas: 3", "replicas: 5").plan().exits(1);
    assert!(run.rules().contains(&"cpms-update-refused".into()));
}

#[test]
fn a_set_of_another_platform_is_not_changed_in_silence() {
    let vsphere = "apiVersion: machine.openshift.io/v1\nkind: ControlPlaneMachineSet\n\
        metadata: {name: cluster, namespace: openshift-machine-api}\nspec:\n  state: Active\n  template:\n    \
        machines_v1beta1_machine_openshift_io:\n      spec:\n        providerSpec:\n          \
        value: {kind: VSphereMachineProviderSpec, numCPUs: 4}\n";
    let repository = Repository::of(&[("cpms.yaml", vsphere)]);
    repository.change("cpms.yaml", "numCPUs: 4", "numCPUs: 8");
    let run = repository.run("plan --base main repo --offline --format json");
    assert_eq!(run.changes(), ["cluster replace 3"]);
    assert!(run.verdicts().contains(&REPLACES.into()));
}

#[test]
fn machines_that_an_earlier_rollout_has_replaced_neither_hide_a_rollout_nor_make_one() {
    let repository = Repository::of_cluster("aws");
    repository.change("cpms.yaml", "m6i.xlarge", "m6i.2xlarge").commit();
    let merged = repository.read("repo/cpms.yaml");
    let run = repository.change("cpms.yaml", "m6i.2xlarge", "m6i.xlarge").plan_as("json", "--strict").exits(1);
    assert_eq!(run.changes(), ["cluster replace 3"]);

    repository.put("cpms.yaml", &merged);
    let role = "\n          machine.openshift.io/cluster-api-machine-role: master";
    let run = repository.change("cpms.yaml", role, &format!("{role}\n          team: x")).plan_as("json", "--strict");
    assert_eq!(run.exits(0).changes(), ["cluster retemplate 0"]);

    repository.put("cpms.yaml", &merged);
    repository.put("masters.yaml", &repository.read("repo/masters.yaml").replacen("m6i.xlarge", "m6i.2xlarge", 1));
    assert_eq!(repository.plan().exits(0).changes(), [""; 0]);
}

#[test]
fn a_set_that_starts_to_roll_with_no_machines_in_sight_may_replace_them() {
    let rolling = &example("aws")[0];
    let on_delete =
        rolling.replace("  strategy: {}\n", "").replace("  state:", "  strategy: {type: OnDelete}\n  state:");
    for earlier in [rolling.replace("state: Active", "state: Inactive"), on_delete] {
        let repository = Repository::of(&[("cpms.yaml", &earlier)]);
        repository.put("cpms.yaml", rolling);
        assert!(repository.plan().exits(0).says("none can be compared").verdicts().contains(&REPLACES.into()));
    }
}

#[test]
fn a_master_that_is_added_by_hand_beside_an_inactive_set_is_a_new_machine() {
    let repository = Repository::of_cluster("aws");
    repository.change("cpms.yaml", "state: Active", "state: Inactive").commit();
    repository.put("fourth.yaml", &example("aws")[1].replace("master-0", "master-3"));
    let run = repository.plan();
    assert_eq!((run.changes(), run.quota(STANDARD)), (vec!["demo-x7k2p-master-3 create 1".to_owned()], [24, 4, 4]));
}
