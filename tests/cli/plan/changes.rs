//! Which machines come and go.

use super::*;
use crate::support::pools::set_fact;

#[test]
fn a_file_that_is_moved_or_respelt_is_no_change() {
    let repository = Repository::of(&[("a.yaml", &set("a", 2))]);
    let as_json: Value = serde_saphyr::from_str(&set("a", 2)).unwrap();
    let carried = indented(&set("a", 2), 4).replacen("    ", "  - ", 1);
    repository.remove("a.yaml");
    for text in [
        format!("\u{feff}# Moved.\n---\n{}", set("a", 2)).replace('\n', "\r\n"),
        as_json.to_string(),
        format!("apiVersion: v1\nkind: List\nitems:\n{carried}"),
        format!(
            "apiVersion: hive.openshift.io/v1\nkind: SyncSet\nmetadata: {{name: s}}\nspec:\n  resources:\n{carried}"
        ),
        set("a", 2)
            .replace("  template:\n    metadata:\n", "  template:\n    metadata:\n      creationTimestamp: null\n"),
    ] {
        repository.put("elsewhere/b.yaml", &text);
        assert_eq!(repository.plan().exits(0).changes(), [""; 0], "{text}");
    }
}

#[test]
fn sets_come_go_grow_and_get_new_templates() {
    let repository = Repository::of(&[("a.yaml", &set("a", 2)), ("b.yaml", &set("b", 1)), ("c.yaml", &set("c", 1))]);
    repository.change("a.yaml", "replicas: 2", "replicas: 3").change("a.yaml", "m6i.xlarge", "m6i.2xlarge");
    repository.remove("b.yaml");
    repository.change("c.yaml", "m6i.xlarge", "m6i.2xlarge");
    repository.put("d.yaml", &set("d", 2));
    let run = repository.plan().exits(0);
    assert_eq!(run.changes(), ["a scale 1", "b delete -1", "c retemplate 0", "d create 2"]);
    assert_eq!(run.quota(STANDARD), [16, 16, 16]);
    assert_eq!(run.json()["changes"][2]["fields"][0], "instanceType");
}

#[test]
fn deleting_the_last_definition_is_a_change() {
    let repository = Repository::of(&[("a.yaml", &set("a", 2))]);
    std::fs::remove_dir_all(repository.path("repo")).unwrap();
    assert_eq!(repository.plan().exits(0).changes(), ["a delete -2"]);
}

#[test]
fn a_file_that_no_longer_parses_deletes_nothing() {
    let repository = Repository::of(&[("a.yaml", &set("a", 2))]);
    let run = repository.change("a.yaml", "replicas: 2", "replicas: [2").plan().exits(1);
    assert_eq!((run.changes(), run.rules()), (vec![], vec!["yaml-syntax".to_owned()]));
}

#[test]
fn a_selector_cannot_change() {
    let repository = Repository::of(&[("a.yaml", &set("a", 2))]);
    repository.put("a.yaml", &set("a", 2).replace("machineset: a", "machineset: b"));
    assert_eq!(repository.plan().exits(1).verdicts(), ["error plan-update-refused"]);
}

#[test]
fn a_count_that_is_a_placeholder_is_unknown_and_not_zero() {
    let repository = Repository::of(&[("a.yaml", &set("a", 2))]);
    let run = repository.change("a.yaml", "replicas: 2", "replicas: ${COUNT}").plan().exits(0);
    assert_eq!(run.changes(), ["a scale null"]);
    run.says("the quota for MachineSet a");

    repository.commit();
    let run = repository.change("a.yaml", "${COUNT}", "300").plan().exits(0).says("the quota for MachineSet a");
    assert_eq!(run.changes(), ["a scale null"]);
}

#[test]
fn an_install_config_takes_quota_only_when_it_is_new() {
    let repository = Repository::of(&[("a.yaml", &set("a", 1))]);
    repository.put("install-config.yaml", &repository.read("examples/aws/install-config.yaml"));
    let run = repository.plan().exits(0);
    assert_eq!((run.changes(), run.quota(STANDARD)), (vec!["demo create 6".to_owned()], [8, 28, 28]));

    repository.commit();
    let run = repository.change("install-config.yaml", "example.com", "example.org").plan().exits(0);
    assert_eq!((run.changes(), run.quota(STANDARD)), (vec!["demo retemplate 0".to_owned()], [8, 0, 0]));
    run.says("nothing reads after the install");
}

#[test]
fn the_base_shows_that_a_clusters_dns_records_are_its_own() {
    let repository = Repository::of(&[("a.yaml", &set("a", 1))]);
    repository.put("install-config.yaml", &repository.read("examples/aws/install-config.yaml"));
    set_fact(&repository, "aws", "records>Z0123456789EXAMPLE/demo.example.com>found>+", "api.demo.example.com".into());
    assert_eq!(repository.plan().exits(1).verdicts(), ["error aws-dns-record-exists"]);
    repository.commit();
    let run = repository.change("install-config.yaml", "pullSecret:", "fips: true\npullSecret:").plan();
    assert_eq!(run.exits(0).verdicts(), ["warning aws-dns-record-exists"]);
}

#[test]
fn what_is_new_has_to_fit_the_free_addresses_of_its_subnet() {
    let repository = Repository::of(&[("a.yaml", &set("a", 5))]);
    set_fact(&repository, "aws", "subnets>found>0>freeAddresses", 2.into());
    repository.change("a.yaml", "replicas: 5", "replicas: 7").plan().exits(0);
    repository
        .change("a.yaml", "replicas: 7", "replicas: 8")
        .plan()
        .exits(1)
        .says("3 needed for this change, and 2 of");
}

#[test]
fn a_hive_cluster_comes_with_its_pools_and_goes_with_a_warning() {
    let repository = Repository::of(&[("a.yaml", &set("a", 0))]);
    for name in ["cluster.yaml", "pools.yaml"] {
        repository.put(name, &repository.read(format!("examples/hive/{name}")));
    }
    let run = repository.plan().exits(0);
    assert_eq!(run.changes(), ["demo-batch create 2", "demo-worker create 3", "demo create 3"]);
    assert_eq!(run.quota(STANDARD), [8, 36, 52]);

    repository.commit();
    let run = repository.change("pools.yaml", "replicas: 3", "replicas: 5").plan().exits(0);
    assert_eq!((run.changes(), run.quota(STANDARD)), (vec!["demo-worker scale 2".to_owned()], [20, 8, 24]));
    let run = repository.change("pools.yaml", "type: m6i.xlarge", "type: m5.xlarge").plan().exits(1);
    assert!(run.rules().contains(&"plan-update-refused".into()));

    repository.remove("pools.yaml");
    let documents = repository.read("repo/cluster.yaml");
    let secrets: Vec<&str> = documents.split("---\n").filter(|text| text.contains("kind: Secret")).collect();
    repository.put("cluster.yaml", &secrets.join("---\n"));
    let run = repository.plan().exits(0);
    assert!(run.changes().iter().all(|change| change.contains("delete")), "{:?}", run.changes());

    repository.remove("cluster.yaml");
    assert_eq!(repository.plan().exits(0).verdicts(), ["warning plan-destroys-cluster"]);
}

#[test]
#[ignore = "needs kustomize"]
fn expand_builds_both_sides_and_blames_the_overlay() {
    let patch = "apiVersion: machine.openshift.io/v1beta1\nkind: MachineSet\n\
                 metadata: {name: a, namespace: openshift-machine-api}\nspec:\n  replicas: 4\n";
    let mut repository = Repository::of(&[
        ("base/a.yaml", &set("a", 1)),
        ("base/kustomization.yaml", "resources: [a.yaml]\n"),
        ("prod/kustomization.yaml", "resources: [../base]\npatches: [{path: count.yaml}]\n"),
        ("prod/count.yaml", patch),
    ]);
    repository.sandbox.env("PATH", std::env::var_os("PATH").unwrap());
    let run = repository.change("prod/count.yaml", "replicas: 4", "replicas: 17").plan_as("json", "--expand").exits(1);
    assert_eq!((run.changes(), run.quota(STANDARD)), (vec!["a scale 13".to_owned()], [16, 52, 52]));
    assert_eq!((&run.findings()[0]["file"], &run.findings()[0]["line"]), (&"repo/prod/count.yaml".into(), &5.into()));
    repository.plan().exits(3);
}
