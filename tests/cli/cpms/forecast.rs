//! What the forecast says, and what the cluster would refuse.

use serde_json::json;

use super::{Cluster, manifest, moves};

#[test]
fn the_manifest_goes_to_standard_output_and_the_forecast_to_standard_error() {
    let cluster = Cluster::new("aws");
    let run = cluster.run("set.yaml machines.yaml --type m6i.2xlarge").exits(0);
    assert_eq!(run.stdout, cluster.set.replace("m6i.xlarge", "m6i.2xlarge"));
    for text in ["+            instanceType: m6i.2xlarge", "demo-x7k2p-master-2  m6i.xlarge -> m6i.2xlarge"] {
        assert!(run.stderr.contains(text), "{}", run.stderr);
    }
    let step = cluster.change("--type m6i.2xlarge").json()["rollout"][0].clone();
    let side = |size: &str| json!({"type": size, "zone": "eu-west-1a", "disk": "120 GiB gp3"});
    assert_eq!([&step["index"], &step["from"], &step["to"]], [&json!(0), &side("m6i.xlarge"), &side("m6i.2xlarge")]);
}

#[test]
fn quota_is_held_against_the_peak() {
    // Three machines from 4 to 8 vCPUs need 16 beyond the 8 that are in use.
    for (limit, code) in [(24, 0), (23, 1)] {
        let cluster = Cluster::new("aws");
        cluster.edit_facts(|facts| facts["quotas"]["L-1216C47A"]["found"] = json!(limit));
        let run = cluster.change("--type m6i.2xlarge").exits(code);
        assert_eq!(run.rules(), ["aws-quota"][..code as usize]);
        assert_eq!(run.json()["quota"][0]["needed"], 16);
    }
    let quota = Cluster::new("azure").change("--type Standard_D8s_v3").exits(0).json()["quota"].clone();
    let needed: Vec<_> = quota.as_array().unwrap().iter().map(|row| row["needed"].clone()).collect();
    assert_eq!(needed, [8, 24, 1], "a new family holds all three, and the region one more");
}

#[test]
fn a_machine_that_already_differs_is_named() {
    let mut cluster = Cluster::new("azure");
    cluster.edit("state: Active", "state: Inactive");
    cluster.spec(1)["vmSize"] = json!("Standard_D8as_V5");
    let run = cluster.change("--activate").exits(0).says("already differs from demo-x7k2p-master-1 in vmSize");
    assert_eq!(run.rules(), ["cpms-activation", "cpms-replaces-machines"]);
    assert_eq!((moves(&run), &run.json()["rollout"][0]["drifted"]), (vec!["1: 1".to_owned()], &json!(true)));
}

#[test]
fn a_broken_reference_does_not_block_the_change_that_mends_it() {
    let mut cluster = Cluster::new("openstack");
    cluster.edit("general.xlarge", "retired");
    (0..3).for_each(|index| cluster.spec(index)["flavor"] = json!("retired"));
    cluster.spec(0)["keyNam"] = json!("lost");
    let run = cluster.change("--type general.xlarge").exits(0);
    assert_eq!((moves(&run).len(), run.rules()), (3, vec![]));
}

#[test]
fn a_boot_image_replaces_machines_unless_the_release_is_known_not_to() {
    let mut cluster = Cluster::new("aws");
    cluster.spec(0)["ami"]["id"] = json!("ami-0aaaaaaaaaaaaaaaa");
    assert_eq!(moves(&cluster.change("").exits(0).says("--openshift-version")), ["0: eu-west-1a"]);
    assert_eq!(moves(&cluster.change("--openshift-version 4.20").exits(0)), ["0: eu-west-1a"]);
    assert_eq!(moves(&cluster.change("--openshift-version 4.21").exits(0)), [""; 0]);
}

#[test]
fn updates_are_refused_as_the_cluster_would() {
    let (inactive, refused) = (("state: Active", "state: Inactive"), "cpms-update-refused");
    let (same, replicas) = (("replicas: 3", "replicas: 3"), ("replicas: 3", "replicas: 5"));
    let label = "      machine.openshift.io/cluster-api-machine-type: master\n  state";
    let deleting = ("  name: cluster\n", "  name: cluster\n  deletionTimestamp: 2026-01-01T00:00:00Z\n");
    let cases = [
        (vec![], replicas, 1, vec![refused, "cpms-machines-missing"]),
        (vec![], (label, "  state"), 1, vec![refused]),
        (vec![], inactive, 1, vec![refused]),
        (vec![], ("  state: Active\n", ""), 1, vec![refused]),
        (vec![], ("  strategy: {}\n", ""), 0, vec![]),
        (vec![], ("  replicas: 3\n", ""), 0, vec![]),
        (vec![inactive], same, 0, vec![]),
        (vec![inactive], ("Inactive", "Active"), 0, vec!["cpms-activation"]),
        (vec![inactive], ("m6i.xlarge", "m5.xlarge"), 0, vec!["cpms-edit-discarded"]),
        (vec![inactive, deleting], ("Inactive", "Active"), 1, vec![refused]),
    ];
    for (before, (old, new), code, mut rules) in cases {
        let mut cluster = Cluster::new("aws");
        before.iter().for_each(|(old, new)| cluster.edit(old, new));
        cluster.sandbox.write("edited.yaml", &cluster.set);
        cluster.sandbox.edit("edited.yaml", old, new);
        let mut found = cluster.change("--edited edited.yaml").exits(code).rules();
        found.sort();
        rules.sort_unstable();
        assert_eq!(found, rules, "{old} to {new}");
    }
}

#[test]
fn without_machines_the_forecast_says_what_it_assumes() {
    let run = Cluster::new("azure").run("set.yaml --zones 3,2,1 --format json").exits(0).says("assumes 3 that match");
    assert_eq!(moves(&run), ["1: 2", "2: 3"]);
}

#[test]
fn indexes_come_from_names() {
    let rename = |names: &[&str]| {
        let mut cluster = Cluster::new("azure");
        cluster.machines.resize(names.len(), cluster.machines[0].clone());
        cluster.machines.iter_mut().zip(names).for_each(|(machine, name)| machine["metadata"]["name"] = json!(name));
        cluster.change("--disk-size 2048")
    };
    assert_eq!(moves(&rename(&["m-x7k2p-5", "m-3", "m-10"]).exits(0)), ["3: 1", "5: 1", "10: 1"]);
    assert_eq!(moves(&rename(&["m-a", "m-b", "m-1"]).exits(0)), ["0: 1", "1: 1", "2: 1"]);
    assert_eq!(moves(&rename(&["m-0", "m-1", "m-2", "m-new-2"]).exits(0).says("under way")).len(), 3);
    assert_eq!(rename(&["m-0", "m-1", "m-2", "m-3"]).exits(1).rules(), ["cpms-rollout-stalls"]);
    assert_eq!(rename(&["m-0", "m-1", "m-2", "m-x"]).exits(1).rules(), ["cpms-rollout-stalls"]);
    assert_eq!(rename(&["m-0", "m-2"]).exits(0).rules(), ["cpms-machines-missing"]);
}

#[test]
fn a_generated_set_replaces_nothing() {
    let spreads = [
        ("aws", "--zones eu-west-1c,eu-west-1a,eu-west-1b"),
        ("azure", "--zones 1,3"),
        ("gcp", "--zones europe-west4-c,europe-west4-a"),
        (
            "openstack",
            "--zones hall-a,hall-b,hall-c --volume-zones store-c,store-b,store-a --volume-types ssd,nvme,ssd",
        ),
    ];
    for (cloud, spread) in spreads {
        let mut cluster = Cluster::new(cloud);
        for flags in ["", spread] {
            cluster.apply(flags);
            let run = cluster.run("machines.yaml --format json").exits(0).says("state: Inactive");
            assert_eq!((moves(&run), run.rules()), (vec![], vec![]), "{cloud} {flags}");
            cluster.sandbox.write("generated.yaml", manifest(&run));
            assert_eq!(cluster.sandbox.check(cloud, "generated.yaml machines.yaml").exits(0).rules(), [""; 0]);
        }
    }
}

#[test]
fn a_generated_set_follows_the_majority_and_cannot_add_zones() {
    let mut cluster = Cluster::new("azure");
    let run = cluster.run("machines.yaml --zones 1,2,3 --activate --format json").exits(0);
    assert_eq!(run.rules(), ["cpms-activation", "cpms-create-refused"]);
    cluster.spec(2)["vmSize"] = json!("Standard_D8s_v3");
    let run = cluster.run("machines.yaml --format json").exits(0);
    assert_eq!((moves(&run), run.rules()), (vec!["2: 1".into()], vec!["cpms-replaces-machines".into()]));
    cluster.machines.pop();
    cluster.run("machines.yaml").exits(2).says("3 or 5");
}

#[test]
fn going_back_during_a_rollout_replaces_nothing() {
    let mut cluster = Cluster::new("aws");
    cluster.edit("m6i.xlarge", "m6i.2xlarge");
    cluster.machines.push(cluster.machines[0].clone());
    cluster.machines[3]["metadata"]["name"] = json!("demo-x7k2p-master-q8z4n-0");
    cluster.spec(3)["instanceType"] = json!("m6i.2xlarge");
    assert_eq!(moves(&cluster.change("").exits(0)), ["1: eu-west-1a", "2: eu-west-1a"]);
    assert_eq!(moves(&cluster.change("--type m6i.xlarge").exits(0)), [""; 0]);
}

#[test]
fn one_volume_zone_for_all_is_a_loss_of_zones_too() {
    let mut cluster = Cluster::new("openstack");
    cluster.apply("--zones hall-a,hall-b,hall-c --volume-zones store-a,store-b,store-c");
    let run = cluster.change("--volume-zones store-a").exits(0).says("1 volume zone failure");
    assert_eq!(run.rules(), ["cpms-fewer-zones"]);
}
