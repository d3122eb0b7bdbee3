//! What holds for any change, and for any fresh cluster.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use super::{Cluster, manifest, moves};

/// The cloud, one of its sizes, and zones in any order.
fn choice() -> impl Strategy<Value = (&'static str, &'static str, Vec<&'static str>)> {
    let clouds = vec![
        ("aws", ["m6i.xlarge", "m5.xlarge"], ["eu-west-1a", "eu-west-1b", "eu-west-1c"]),
        ("azure", ["Standard_D8as_v5", "Standard_D8s_v3"], ["1", "2", "3"]),
        ("gcp", ["n2-standard-4", "e2-standard-4"], ["europe-west4-a", "europe-west4-b", "europe-west4-c"]),
        ("openstack", ["general.xlarge", "general.2xlarge"], ["hall-a", "hall-b", "hall-c"]),
    ];
    select(clouds).prop_flat_map(|(cloud, sizes, zones)| {
        (Just(cloud), select(sizes.to_vec()), subsequence(zones.to_vec(), 1..=3).prop_shuffle())
    })
}

fn flags(cloud: &str, size: &str, zones: &[&str]) -> String {
    let zones = zones.join(",");
    let volumes = (cloud == "openstack").then(|| format!("--volume-zones {}", zones.replace("hall", "store")));
    format!("--type {size} --zones {zones} {}", volumes.unwrap_or_default())
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn after_a_rollout_no_change_replaces_nothing((cloud, size, mut zones) in choice()) {
        let mut cluster = Cluster::new(cloud);
        cluster.apply(&flags(cloud, size, &zones));
        zones.reverse();
        for again in [String::new(), flags(cloud, size, &zones)] {
            let run = cluster.change(&again).exits(0);
            prop_assert_eq!((&manifest(&run), moves(&run)), (&cluster.set, vec![]));
        }
    }

    #[test]
    fn a_fresh_render_replaces_nothing((cloud, size, zones) in choice(), replicas in select(vec![3, 5])) {
        let Cluster { sandbox, .. } = Cluster::new(cloud);
        let mut config = super::parse(sandbox.read(format!("examples/{cloud}/existing-network.yaml")));
        config["controlPlane"]["name"] = json!("master");
        config["controlPlane"]["replicas"] = json!(if cloud == "openstack" { 3 } else { replicas });
        let pool = &mut config["controlPlane"]["platform"][cloud];
        (pool["type"], pool["zones"]) = (json!(size), json!(zones));
        if pool.get("rootVolume").is_some() && cloud == "openstack" {
            pool["rootVolume"]["zones"] = zones.iter().map(|zone| zone.replace("hall", "store")).collect();
        }
        if cloud == "aws" {
            let ids = ["a", "b"].map(|kind| [1, 2, 3].map(|zone| format!("subnet-0{}{zone}", kind.repeat(15))));
            config["platform"]["aws"]["vpc"]["subnets"] = ids.iter().flatten().map(|id| json!({"id": id})).collect();
        }
        config["compute"] = json!([{"name": "worker", "replicas": 0, "platform": {cloud: {"type": size}}}]);
        sandbox.write("config.json", config.to_string());
        let facts = format!("--facts examples/{cloud}/facts.json");
        sandbox.run(&format!("render config.json --out out --infra-id demo-x7k2p {facts}")).exits(0);
        let run = sandbox.run(&format!("cpms out {facts} --format json")).exits(0);
        let set = sandbox.read("out/openshift/99_openshift-machine-api_master-control-plane-machine-set.yaml");
        prop_assert_eq!((manifest(&run), moves(&run), &run.json()["notes"]), (set, vec![], &json!([])));
    }
}
