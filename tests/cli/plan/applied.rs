//! Definitions that nothing applies yet, and objects that are defined twice.

use super::*;

fn policy(outer: &str, inner: &str, object: &str) -> String {
    format!(
        "apiVersion: policy.open-cluster-management.io/v1\nkind: Policy\nmetadata: {{name: p}}\nspec:\n  {outer}\n  \
         policy-templates:\n  - objectDefinition:\n      apiVersion: policy.open-cluster-management.io/v1\n      \
         kind: ConfigurationPolicy\n      metadata: {{name: c}}\n      spec:\n        remediationAction: {inner}\n        \
         object-templates:\n        - complianceType: musthave\n          objectDefinition:\n{}",
        indented(object, 12)
    )
}

#[test]
fn a_policy_makes_its_machines_when_it_is_enforced() {
    let enforced = policy("remediationAction: Enforce", "inform", &set("a", 5));
    for (outer, inner) in [
        ("remediationAction: inform", "enforce"),
        ("remediationAction: enforce", "InformOnly"),
        ("disabled: false", "inform"),
        ("disabled: true", "enforce"),
        ("disabled: false", "NONE"),
    ] {
        let waiting = policy(outer, inner, &set("a", 5)).replace("remediationAction: NONE", "");
        let repository = Repository::of(&[("p.yaml", &waiting)]);
        repository.put("p.yaml", &waiting.replace("replicas: 5", "replicas: 6"));
        repository.plan().exits(0).says("5 -> 6 m6i.xlarge; but its policy is not enforced");

        repository.put("p.yaml", &enforced);
        let run = repository.plan().exits(0);
        assert_eq!((run.changes(), run.quota(STANDARD)), (vec!["a create 5".to_owned()], [8, 20, 20]), "{outer}");

        repository.commit();
        repository.put("p.yaml", &waiting);
        assert_eq!(repository.plan().exits(0).changes(), [""; 0]);
    }
}

#[test]
fn enforcing_a_control_plane_that_differs_replaces_it() {
    let larger = example("aws")[0].replace("m6i.xlarge", "m6i.2xlarge");
    let masters = example("aws")[1..4].join("---\n");
    let repository = Repository::of(&[("m.yaml", &masters), ("p.yaml", &policy("disabled: false", "inform", &larger))]);
    let run = repository.change("p.yaml", "inform", "enforce").plan();
    assert_eq!((run.changes(), run.quota(STANDARD)), (vec!["cluster replace 3".to_owned()], [12, 16, 16]));
}

#[test]
#[ignore = "needs kustomize"]
fn a_file_makes_machines_while_a_kustomization_lists_it() {
    for flags in ["", "--expand"] {
        let files =
            [("a.yaml", &*set("a", 3)), ("b.yaml", &set("b", 4)), ("kustomization.yaml", "resources: [a.yaml]\n")];
        let mut repository = Repository::of(&files);
        repository.sandbox.env("PATH", std::env::var_os("PATH").unwrap());
        let run = repository.change("kustomization.yaml", "a.yaml", "a.yaml, b.yaml").plan_as("json", flags).exits(0);
        assert_eq!((run.changes(), run.quota(STANDARD)), (vec!["b create 4".to_owned()], [12, 16, 16]));

        repository.commit();
        let run = repository.change("kustomization.yaml", "a.yaml, ", "").plan_as("json", flags).exits(0);
        assert_eq!(run.changes(), ["a delete -3"]);
    }
}

#[test]
fn a_second_definition_of_an_object_neither_makes_nor_removes_it() {
    let repository = Repository::of(&[("a.yaml", &set("a", 10))]);
    for copy in
        [policy("disabled: false", "inform", &set("a", 10)), policy("disabled: false", "enforce", &set("a", 10))]
    {
        repository.put("p.yaml", &copy);
        assert_eq!(repository.plan().exits(0).changes(), [""; 0]);
    }
    repository.commit();
    repository.remove("a.yaml");
    assert_eq!(repository.plan().exits(0).changes(), [""; 0]);
}

#[test]
fn of_two_definitions_of_an_object_each_is_shown_and_the_larger_is_charged() {
    let carried = |object: &str| policy("disabled: false", "enforce", object);
    let repository = Repository::of(&[("a.yaml", &carried(&set("a", 2))), ("b.yaml", &carried(&set("a", 2)))]);
    repository.put("a.yaml", &carried(&set("a", 4)));
    repository.put("b.yaml", &carried(&set("a", 4).replace("m6i.xlarge", "m6i.2xlarge")));
    let run = repository.plan().exits(0);
    assert_eq!((run.changes(), run.quota(STANDARD)), (vec!["a scale 2".to_owned(); 2], [8, 16, 16]));
}

#[test]
fn sets_whose_infra_id_is_a_placeholder_are_of_different_clusters() {
    let template = |replicas| set("a", replicas).replace("cluster: demo-x7k2p", "cluster: ${INFRA_ID}");
    let repository = Repository::of(&[("eu/a.yaml", &template(2)), ("us/a.yaml", &template(2))]);
    repository.put("eu/a.yaml", &template(9));
    repository.put("us/a.yaml", &template(9));
    assert_eq!(repository.plan().exits(1).quota(STANDARD), [16, 56, 56]);
}

#[test]
fn a_new_policy_is_compared_with_the_object_that_another_file_defines() {
    let repository = Repository::of_cluster("aws");
    let only_count = format!(
        "apiVersion: machine.openshift.io/v1beta1\nkind: MachineSet\nmetadata: {{name: {WORKERS}}}\nspec: {{replicas: 30}}\n"
    );
    for (action, object) in [("inform", set(WORKERS, 30)), ("enforce", only_count)] {
        repository.put("p.yaml", &policy("disabled: false", action, &object));
        let run = repository.plan().exits(1);
        assert_eq!((run.changes(), run.quota(STANDARD)), (vec![format!("{WORKERS} scale 27")], [24, 108, 108]));
        assert_eq!(run.json()["changes"][0]["fields"], serde_json::json!([]));
    }
    repository.commit();
    repository.put("p.yaml", &policy("disabled: false", "inform", &example("aws")[0].replace("m6i.xl", "m6i.2xl")));
    assert_eq!(repository.plan().changes(), ["cluster replace 3"]);
}

#[test]
fn a_control_plane_that_is_edited_as_it_is_enforced_has_its_rollout() {
    let repository = Repository::of(&[("p.yaml", &policy("disabled: false", "inform", &example("aws")[0]))]);
    let run = repository.change("p.yaml", "inform", "enforce").plan().exits(0);
    assert_eq!(run.verdicts(), ["warning plan-replaces-control-plane"]);
    let run = repository.change("p.yaml", "m6i.xlarge", "m6i.2xlarge").plan().exits(0);
    assert_eq!((run.changes(), run.quota(STANDARD)), (vec!["cluster replace 3".to_owned()], [12, 16, 16]));
}

#[test]
fn a_kustomization_that_comes_or_goes_neither_makes_nor_hides_a_change() {
    let repository =
        Repository::of(&[("a.yaml", &set("a", 1)), ("sets/b.yaml", &set("b", 4)), ("c.yaml", &set("c", 1))]);
    repository.put("kustomization.yaml", "resources: [a.yaml]\n");
    repository.put("c.yaml", &set("c", 2));
    assert_eq!(repository.plan().exits(0).changes(), ["c scale 1"]);

    repository.commit();
    assert_eq!(
        repository.change("kustomization.yaml", "a.yaml", "a.yaml, sets/b.yaml").plan().changes(),
        ["b create 4"]
    );
    repository.remove("kustomization.yaml");
    repository.git("mv repo/c.yaml repo/sets");
    assert_eq!(repository.plan().exits(0).changes(), [""; 0]);
}
