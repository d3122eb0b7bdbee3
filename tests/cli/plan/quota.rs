//! The ledger. The example account on AWS has 64 Standard vCPUs, of which the cloud reports 8 in use.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn autoscaler(target: &str, least: i64, most: i64) -> String {
    format!(
        "apiVersion: autoscaling.openshift.io/v1beta1\nkind: MachineAutoscaler\n\
         metadata: {{name: {target}, namespace: openshift-machine-api}}\nspec:\n  minReplicas: {least}\n  maxReplicas: {most}\n  \
         scaleTargetRef: {{apiVersion: machine.openshift.io/v1beta1, kind: MachineSet, name: {target}}}\n"
    )
}

#[test]
fn an_error_names_all_who_share_the_blame_and_the_limit_to_ask_for() {
    let repository = Repository::of(&[("a.yaml", &set("a", 2)), ("b.yaml", &set("b", 2))]);
    repository.put("a.yaml", &set("a", 9));
    repository.put("b.yaml", &format!("{}---\n{}", set("b", 8), autoscaler("b", 1, 10)));
    let run = repository.plan().exits(1);
    assert_eq!((run.verdicts(), run.quota(STANDARD)), (vec!["error aws-quota".to_owned()], [16, 52, 60]));
    run.says("28 for MachineSet a and 24 for MachineSet b")
        .says("raise L-1216C47A to 68, or to 76 for the autoscalers");
    repository.plan_as("text", "").says("--> repo/a.yaml:").says("--> repo/b.yaml:");
}

#[test]
fn every_cloud_runs_out() {
    for cloud in crate::support::CLOUDS {
        let repository = Repository::of_cluster(cloud);
        repository.change("workers.yaml", "replicas: 3", "replicas: 4").plan().exits(0);
        let run = repository.change("workers.yaml", "replicas: 4", "replicas: 400").plan().exits(1);
        assert!(run.rules().iter().all(|rule| *rule == format!("{cloud}-quota")), "{:?}", run.rules());
        repository.check(cloud, "repo").exits(1);
    }
}

#[test]
fn check_counts_a_set_and_its_machines_once_against_the_whole_limit() {
    let repository = Repository::of_cluster("aws");
    repository.change("workers.yaml", "replicas: 3", "replicas: 13");
    assert_eq!(repository.check("aws", "repo").exits(0).quota(STANDARD), [0, 64, 64]);
    repository.put("install-config.yaml", &repository.read("examples/aws/install-config.yaml"));
    assert_eq!(repository.check("aws", "repo").exits(0).quota(STANDARD), [0, 64, 64]);
    assert_eq!(repository.check("aws", "repo/install-config.yaml").exits(0).quota(STANDARD), [8, 28, 28]);
}

#[test]
fn bounds_come_from_an_autoscaler_or_annotations_and_the_clusters_limits_lower_them() {
    let prefix = "machine.openshift.io/cluster-api-autoscaler-node-group";
    let annotations = format!("metadata:\n  annotations: {{{prefix}-min-size: \"1\", {prefix}-max-size: \"9\"}}\n");
    let without_replicas = set("a", 0).replace("  replicas: 0\n", "");
    let repository = Repository::of(&[
        ("a.yaml", &format!("{without_replicas}---\n{}", autoscaler("a", 2, 10))),
        ("b.yaml", &set("b", 1).replacen("metadata:\n", &annotations, 1)),
    ]);
    let run = repository.plan_as("json", "--strict").exits(0);
    assert_eq!((run.verdicts(), run.quota(STANDARD)), (vec!["warning aws-quota".to_owned()], [12, 0, 64]));
    repository.change("b.yaml", "replicas: 1", "replicas: 2").plan_as("json", "--strict").exits(0);
    repository.change("b.yaml", "\"9\"", "\"10\"").plan_as("json", "--strict").exits(1);
    repository.git("checkout repo");

    let limits = "spec: {resourceLimits: {maxNodesTotal: 11}}";
    repository.put(
        "c.yaml",
        &format!(
            "apiVersion: autoscaling.openshift.io/v1\nkind: ClusterAutoscaler\nmetadata: {{name: default}}\n{limits}\n"
        ),
    );
    assert_eq!(repository.plan().exits(0).quota(STANDARD), [12, 0, 20]);
    assert_eq!(repository.change("a.yaml", "minReplicas: 2", "minReplicas: 4").plan().changes(), ["a scale 2"]);
}

#[test]
fn a_limit_on_gpus_lowers_the_ceiling_of_the_sets_with_their_label() {
    let labelled = set("a", 1)
        .replace("      metadata: {}\n", "")
        .replace("      providerSpec:", "      metadata: {labels: {cluster-api/accelerator: t4}}\n      providerSpec:");
    let limits = "apiVersion: autoscaling.openshift.io/v1\nkind: ClusterAutoscaler\nmetadata: {name: default}\n\
                  spec: {resourceLimits: {gpus: [{type: t4, min: 0, max: 4}]}}\n";
    let repository = Repository::of(&[("a.yaml", &format!("{labelled}---\n{}---\n{limits}", autoscaler("a", 1, 30)))]);
    assert_eq!(repository.plan().exits(0).quota(STANDARD), [8, 0, 12]);
}

#[test]
fn a_quota_that_the_facts_lack_is_listed_and_blocks_nothing() {
    let repository = Repository::of(&[("a.yaml", &set("a", 1))]);
    repository.put(
        "b.yaml",
        &set("b", 99).replace("          instanceType", "          spotMarketOptions: {}\n          instanceType"),
    );
    for run in [repository.plan(), repository.check("aws", "repo")] {
        let report = run.exits(0).says("quota L-34B43A08").json();
        let row = report["quota"].as_array().unwrap().iter().find(|row| row["quota"] == "L-34B43A08").unwrap();
        assert_eq!((&row["limit"], &row["needed"]), (&Value::Null, &396.into()));
    }
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..Config::default() })]

    /// Whatever the sets' counts do, only growth is charged, and only growth can block.
    #[test]
    fn nothing_is_credited_for_machines_that_go(counts in prop::collection::vec((0..9i64, 0..9i64), 1..4)) {
        let file = |side: fn(&(i64, i64)) -> i64| {
            counts.iter().enumerate().map(|(index, pair)| set(&format!("s{index}"), side(pair)) + "---\n").collect::<String>() + &set("fixed", 2)
        };
        let repository = Repository::of(&[("sets.yaml", &file(|pair| pair.0))]);
        repository.put("sets.yaml", &file(|pair| pair.1));
        let used = 8 + 4 * counts.iter().map(|pair| pair.0).sum::<i64>();
        let needed = 4 * counts.iter().map(|(before, after)| (after - before).max(0)).sum::<i64>();
        let run = repository.plan().exits((needed > 0 && used + needed > 64).into());
        prop_assert_eq!(run.quota(STANDARD), [used, needed, needed]);
    }
}
