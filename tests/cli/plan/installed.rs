//! Installs that have run already, and those that only seem to have.

use serde_json::json;

use super::*;
use crate::support::pools::set_fact;

fn with_entry(files: &[(&str, &str)], entry: &str) -> Repository {
    let repository = Repository::of(files);
    repository.write("shiftvet.yaml", format!("clusters: [{{name: demo, paths: [repo], {entry}}}]"));
    repository.commit();
    repository
}

#[test]
fn a_config_that_is_committed_after_its_install_takes_no_quota() {
    for (entry, code) in [("installed: true", 0), ("context: demo", 0), ("installed: false", 1), ("", 1)] {
        let repository = with_entry(&[("a.yaml", &set("a", 0))], entry);
        set_fact(&repository, "aws", "elasticIps>found", json!(4));
        repository.put("install-config.yaml", &repository.read("examples/aws/install-config.yaml"));
        repository.plan().exits(code);
    }
}

#[test]
fn records_are_a_clusters_own_only_in_the_domain_that_the_base_has() {
    let config = Sandbox::new().read("examples/aws/install-config.yaml");
    for (old, new, code) in [("example.com", "ci.example.com", 1), ("replicas: 3", "replicas: 3 # as before", 0)] {
        let repository = with_entry(&[("install-config.yaml", &config.replace(old, new))], "");
        let records = "records>Z0123456789EXAMPLE/demo.example.com>found";
        set_fact(&repository, "aws", records, json!(["api.demo.example.com"]));
        repository.put("install-config.yaml", &config);
        repository.plan().exits(code).says("aws-dns-record-exists");
    }
}

#[test]
fn a_hub_that_runs_excuses_no_cluster_that_it_is_to_install() {
    for (entry, code_of_check) in [("context: hub", 1), ("", 1), ("installed: true", 0)] {
        let repository = with_entry(&[("a.yaml", &set("a", 0))], entry);
        set_fact(&repository, "aws", "elasticIps>found", json!(4));
        repository.put("cluster.yaml", &repository.read("examples/hive/cluster.yaml"));
        repository.check("aws", "repo").exits(code_of_check);
        repository.plan().exits(1).says("L-0263D0A3");
    }
}
