//! What each flag does to the text.

use serde_json::{Value, json};

use super::{Cluster, DOMAINS, TEMPLATE, manifest, moves, part};
use crate::support::{BINARY, Run, Sandbox};

const BY_ID: &str = "            id: subnet-0aaaaaaaaaaaaaaa1\n            type: ID\n";

fn name_subnet_by_filter(cluster: &mut Cluster, pattern: &str) -> Value {
    let filters = json!([{"name": "tag:Name", "values": [pattern]}]);
    cluster.edit(BY_ID, &format!("            filters: {filters}\n            type: Filters\n"));
    (0..3).for_each(|index| cluster.spec(index)["subnet"] = json!({"filters": filters}));
    filters
}

#[test]
fn a_flag_changes_its_own_value_and_no_other_byte() {
    let cases = [
        ("aws", "--type m6i.2xlarge", "m6i.xlarge", "m6i.2xlarge", 3),
        ("aws", "--disk-size 200", "volumeSize: 120", "volumeSize: 200", 3),
        ("aws", "--disk-type gp2", "gp3", "gp2", 3),
        ("aws", "--strategy OnDelete", "strategy: {}", "strategy:\n    type: OnDelete", 0),
        ("azure", "--type standard_d16as_v5", "Standard_D8as_v5", "Standard_D16as_v5", 3),
        ("azure", "--disk-size 2048", "diskSizeGB: 1024", "diskSizeGB: 2048", 3),
        ("azure", "--disk-type StandardSSD_LRS", "Premium_LRS", "StandardSSD_LRS", 3),
        ("azure", "--zones 2", "zone: \"1\"", "zone: \"2\"", 3),
        ("gcp", "--type n2-standard-8", "n2-standard-4", "n2-standard-8", 3),
        ("gcp", "--disk-size 200", "sizeGb: 128", "sizeGb: 200", 3),
        ("gcp", "--disk-type pd-balanced", "pd-ssd", "pd-balanced", 3),
        ("gcp", "--zones europe-west4-b", "europe-west4-a", "europe-west4-b", 3),
        ("openstack", "--type general.2xlarge", "general.xlarge", "general.2xlarge", 3),
        ("openstack", "--disk-size 150", "diskSize: 100", "diskSize: 150", 3),
        ("openstack", "--disk-type nvme", "volumeType: ssd", "volumeType: nvme", 3),
        ("openstack", "--volume-zones store-b", "store-a", "store-b", 3),
    ];
    for (cloud, flags, old, new, replaced) in cases {
        let mut cluster = Cluster::new(cloud);
        cluster.edit("  replicas: 3\n", "  replicas:   3 # never fewer\n\n");
        let run = cluster.change(flags).exits(0);
        assert_eq!(manifest(&run), cluster.set.replacen(old, new, 1), "{flags}");
        assert_eq!(moves(&run).len(), replaced, "{flags}");
    }
}

#[test]
fn what_is_already_so_changes_nothing() {
    let cases = [
        ("aws", "--type m6i.xlarge --zones eu-west-1a,eu-west-1a --disk-size 120 --disk-type gp3"),
        ("azure", "--type STANDARD_D8AS_V5 --zones 1 --disk-size 1024 --disk-type premium_lrs"),
        ("gcp", "--type n2-standard-4 --zones europe-west4-a --disk-size 128 --disk-type pd-ssd"),
        ("openstack", "--type general.xlarge --zones hall-a --volume-zones store-a --volume-types ssd"),
    ];
    for (cloud, flags) in cases {
        let cluster = Cluster::new(cloud);
        let run = cluster.change(&format!("{flags} --activate --strategy RollingUpdate")).exits(0);
        assert_eq!((manifest(&run), moves(&run), run.rules()), (cluster.set, vec![], vec![]));
    }
}

#[test]
fn one_zone_becomes_three_in_any_order_and_one_again() {
    let cases = [
        ("aws", ["eu-west-1a", "eu-west-1b", "eu-west-1c"], ""),
        ("azure", ["1", "2", "3"], ""),
        ("gcp", ["europe-west4-a", "europe-west4-b", "europe-west4-c"], ""),
        ("openstack", ["hall-a", "hall-b", "hall-c"], "--volume-zones store-a,store-b,store-c"),
    ];
    for (cloud, [a, b, c], volumes) in cases {
        let mut cluster = Cluster::new(cloud);
        let (original, spread) = (super::parse(&cluster.set), format!("--zones {a},{b},{c} {volumes}"));
        let run = cluster.change(&spread).exits(0);
        assert_eq!((moves(&run), run.rules()), (vec![format!("1: {b}"), format!("2: {c}")], vec![]));
        cluster.apply(&spread);
        let run = cluster.change(&format!("--zones {c},{a},{b}")).exits(0);
        assert_eq!((&manifest(&run), moves(&run)), (&cluster.set, vec![]));
        let run = cluster.change(&format!("--zones {a}")).exits(0);
        assert_eq!(moves(&run), [format!("1: {a}"), format!("2: {a}")]);
        assert_eq!((part(&run, ""), run.rules()), (original, vec!["cpms-fewer-zones".to_owned()]));
    }
}

#[test]
fn a_new_subnet_is_private_and_spelt_like_the_others() {
    let subnet = |cluster: &Cluster| {
        let run = cluster.change("--zones eu-west-1a,eu-west-1b").exits(0);
        assert_eq!(moves(&run), ["2: eu-west-1b"]);
        part(&run, &format!("{DOMAINS}/aws/1/subnet"))
    };
    assert_eq!(subnet(&Cluster::new("aws")), json!({"type": "ID", "id": "subnet-0aaaaaaaaaaaaaaa2"}));
    for (old, new) in [("shared-private-eu-west-1a", "shared-private-eu-west-1b"), ("*-private-*", "*-private-*")] {
        let mut cluster = Cluster::new("aws");
        name_subnet_by_filter(&mut cluster, old);
        assert_eq!(subnet(&cluster), json!({"type": "Filters", "filters": [{"name": "tag:Name", "values": [new]}]}));
    }
}

#[test]
fn a_subnet_is_never_guessed() {
    let second = |vpc: &str, name: &str| json!({"id": "subnet-0d", "vpc": vpc, "zone": "eu-west-1b", "ipv6": false, "tags": {"Name": name}});
    let own = "vpc-0123456789abcdef0";
    let cases = [
        (vec![second(own, "databases")], true, 0, vec![]),
        (vec![second(own, "a"), second(own, "b")], false, 1, vec!["cpms-zone-undecided"]),
        (vec![second("vpc-0f", "shared-private-eu-west-1b")], false, 1, vec!["aws-subnet-not-found"]),
    ];
    for (added, keeps_own, code, rules) in cases {
        let cluster = Cluster::new("aws");
        cluster.edit_facts(|facts| {
            let subnets = facts["subnets"]["found"].as_array_mut().unwrap();
            subnets.retain(|subnet| keeps_own || subnet["id"] != "subnet-0aaaaaaaaaaaaaaa2");
            subnets.splice(0..0, added);
        });
        let run = cluster.change("--zones eu-west-1a,eu-west-1b").exits(code);
        assert_eq!(run.rules(), rules);
        assert_eq!(run.json()["manifest"].as_str().map(|it| it.contains("aaa2")), keeps_own.then_some(true));
    }
    let cluster = Cluster::new("aws");
    cluster.edit_facts(|facts| facts["routeTables"] = json!({"unknown": "denied"}));
    assert!(cluster.change("--zones eu-west-1b").exits(3).json()["manifest"].is_null());
}

#[test]
fn a_zone_that_is_named_by_its_subnet_alone_is_left_so() {
    let mut cluster = Cluster::new("aws");
    cluster
        .edit("        - placement:\n            availabilityZone: eu-west-1a\n          subnet:", "        - subnet:");
    (0..3).for_each(|index| cluster.spec(index)["placement"] = json!({"region": "eu-west-1"}));
    assert_eq!(manifest(&cluster.change("--zones eu-west-1a").exits(0)), cluster.set);
}

#[test]
fn a_new_zone_takes_the_spelling_of_the_machine_that_is_there() {
    let mut cluster = Cluster::new("aws");
    cluster.spec(1)["placement"]["availabilityZone"] = json!("eu-west-1b");
    cluster.spec(1)["subnet"] = json!({"filters": [{"name": "tag:Name", "values": ["shared-private-eu-west-1b"]}]});
    let run = cluster.change("--zones eu-west-1a,eu-west-1b").exits(0);
    assert_eq!((moves(&run), run.rules()), (vec![], vec![]));
}

#[test]
fn a_volume_zone_follows_from_names_or_must_be_given() {
    let mut cluster = Cluster::new("openstack");
    assert_eq!(cluster.change("--zones hall-a,hall-b").exits(1).rules(), ["cpms-zone-undecided"]);
    cluster.edit_facts(|facts| {
        facts["volumeZones"]["found"] =
            json!(["ceph-hall-a", "ceph-hall-b"].map(|it| json!({"name": it, "available": true})));
    });
    cluster.edit("store-a", "ceph-hall-a");
    let run = cluster.change("--zones hall-a,hall-b --volume-types ssd,nvme").exits(0);
    let volume = json!({"availabilityZone": "ceph-hall-b", "volumeType": "nvme"});
    assert_eq!(part(&run, &format!("{DOMAINS}/openstack/1/rootVolume")), volume);
}

#[test]
fn a_root_volume_is_added_on_aws_only() {
    let mut cluster = Cluster::new("aws");
    cluster.edit("            - ebs:", "            - deviceName: /dev/sdf\n              ebs:");
    let run = cluster.change("--disk-size 200").exits(0);
    assert_eq!(part(&run, &format!("{TEMPLATE}/blockDevices/1")), json!({"ebs": {"volumeSize": 200}}));
    let mut cluster = Cluster::new("openstack");
    cluster.edit("            rootVolume:\n              diskSize: 100\n              sourceUUID: rhcos\n", "");
    cluster.edit("image: \"\"", "image: rhcos");
    cluster.change("--disk-size 200").exits(2).says("comes with the flavor");
}

#[test]
fn nothing_is_written_unless_every_failure_domain_passes() {
    let cases = [
        ("aws", "--type m7i.xlarge --zones eu-west-1a,eu-west-1b,eu-west-1c", "aws-zone-not-offered"),
        ("aws", "--type m6g.xlarge", "aws-architecture"),
        ("aws", "--zones eu-west-1a,eu-west-1z", "aws-zone-not-found"),
        ("azure", "--zones 1,2,4", "azure-zone-not-found"),
        ("gcp", "--zones europe-west4-a,europe-west4-z", "gcp-zone-not-found"),
        ("gcp", "--type n4-standard-4", "gcp-disk-not-for-series"),
        ("openstack", "--type general.huge", "openstack-flavor-not-found"),
        ("openstack", "--zones hall-a,hall-z", "openstack-zone-not-found"),
    ];
    for (cloud, flags, rule) in cases {
        let cluster = Cluster::new(cloud);
        let run = cluster.change(&format!("{flags} --out new.yaml")).exits(1);
        assert_eq!((run.rules(), &run.json()["manifest"]), (vec![rule.to_owned()], &Value::Null));
        assert_eq!(moves(&run), [""; 0]);
        assert!(!cluster.sandbox.path("new.yaml").exists());
        assert_eq!(cluster.run(&format!("set.yaml {flags}")).exits(1).stdout, "");
    }
}

#[test]
fn flags_that_make_no_sense_are_refused() {
    Cluster::new("aws").change("--volume-zones a").exits(2).says("for OpenStack");
    Cluster::new("azure").change("--zones 1,,2").exits(2).says("expected a name");
    Cluster::new("openstack").change("--zones a,b,c --volume-zones x,y").exits(2).says("one for each");
}

#[test]
fn the_patch_holds_the_change_alone() {
    let run = Cluster::new("azure").run("set.yaml --zones 1,2 --patch").exits(0);
    let machines = json!({
        "failureDomains": {"platform": "Azure", "azure": [{"zone": "1"}, {"zone": "2"}]},
        "spec": {"providerSpec": {"value": {"zone": null}}},
    });
    assert_eq!(run.json(), json!({"spec": {"template": {"machines_v1beta1_machine_openshift_io": machines}}}));
}

#[test]
fn a_zone_in_the_template_moves_into_failure_domains() {
    let cases = [
        ("aws", "--zones eu-west-1a,eu-west-1b,eu-west-1c"),
        ("openstack", "--zones hall-a,hall-b,hall-c --volume-zones store-a,store-b,store-c"),
    ];
    for (cloud, flags) in cases {
        let mut cluster = Cluster::new(cloud);
        let listed = cluster.change(flags).exits(0);
        cluster.set = cluster.run("machines.yaml").exits(0).stdout.replace("Inactive", "Active");
        assert!(!cluster.set.contains("failureDomains"));
        let bare = cluster.change(flags).exits(0);
        assert_eq!(
            (part(&bare, DOMAINS), moves(&bare), bare.rules()),
            (part(&listed, DOMAINS), moves(&listed), vec![])
        );
        assert!(!part(&bare, TEMPLATE).to_string().contains("availabilityZone"));
    }
}

#[test]
fn a_volume_stays_in_the_template_until_the_zones_differ_in_it() {
    let mut cluster = Cluster::new("openstack");
    cluster.edit("          rootVolume:\n            availabilityZone: store-a\n            volumeType: ssd\n", "");
    cluster.edit(
        "diskSize: 100\n",
        "diskSize: 100\n              availabilityZone: store-a\n              volumeType: ssd\n",
    );
    assert_eq!(manifest(&cluster.change("--disk-type nvme").exits(0)), cluster.set.replace("ssd", "nvme"));
    let shared = cluster.change("--zones hall-a,hall-b --volume-zones store-a").exits(0);
    assert_eq!(
        part(&shared, DOMAINS)["openstack"],
        json!([{"availabilityZone": "hall-a"}, {"availabilityZone": "hall-b"}])
    );
    let own = cluster.change("--zones hall-a,hall-b --volume-zones store-a,store-b").exits(0);
    assert_eq!((moves(&own), own.rules()), (vec!["2: hall-b".to_owned()], vec![]));
    assert_eq!(part(&own, DOMAINS)["openstack"][0]["rootVolume"]["availabilityZone"], "store-a");
}

#[test]
fn the_example_script_resizes_and_spreads_on_each_cloud() {
    let sandbox = Sandbox::new();
    let run = Run::of(sandbox.command("sh").arg("examples/day-2.sh").env("SHIFTVET", BINARY), "").exits(0);
    assert_eq!(["3 replacements", "2 replacements"].map(|text| run.stderr.matches(text).count()), [4, 4]);
}

#[test]
fn the_root_disk_may_be_named_by_its_device() {
    let mut cluster = Cluster::new("aws");
    cluster.edit("- ebs:", "- deviceName: /dev/xvda\n              ebs:");
    (0..3).for_each(|index| cluster.spec(index)["blockDevices"][0]["deviceName"] = json!("/dev/xvda"));
    for (size, replaced) in [(120, 0), (200, 3)] {
        let run = cluster.change(&format!("--disk-size {size}")).exits(0);
        let expected = cluster.set.replace("volumeSize: 120", &format!("volumeSize: {size}"));
        assert_eq!((manifest(&run), moves(&run).len()), (expected, replaced));
    }
    cluster.change("--disk-type sc1").exits(1).says("cannot be a boot volume");
}
