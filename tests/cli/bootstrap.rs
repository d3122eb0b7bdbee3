//! The bootstrap follows the control-plane pool, on every cloud.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::Sandbox;

struct Cloud {
    name: &'static str,
    sizes: [&'static str; 3],
    zones: [&'static str; 3],

    platform: fn() -> Value,
    disk: fn(u32) -> (&'static str, Value),
}

const CLOUDS: [Cloud; 3] = [
    Cloud {
        name: "aws",
        sizes: ["m5.xlarge", "m6i.xlarge", "m6i.2xlarge"],
        zones: ["eu-west-1a", "eu-west-1b", "eu-west-1c"],
        platform: || json!({"region": "eu-west-1"}),
        disk: |size| ("rootVolume", json!({"size": size})),
    },
    Cloud {
        name: "azure",
        sizes: ["Standard_D4s_v3", "Standard_D8s_v3", "Standard_D16as_v5"],
        zones: ["1", "2", "3"],
        platform: || json!({"region": "westeurope", "baseDomainResourceGroupName": "dns"}),
        disk: |size| ("osDisk", json!({"diskSizeGB": size})),
    },
    Cloud {
        name: "openstack",
        sizes: ["general.xlarge", "general.2xlarge", "general.diskless"],
        zones: ["hall-a", "hall-b", "hall-c"],
        platform: || json!({"cloud": "example", "externalNetwork": "public"}),
        disk: |size| ("rootVolume", json!({"size": size, "types": ["ssd"], "zones": ["store-a"]})),
    },
];

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn it_has_the_size_disk_and_zone_of_the_first_master(
        cloud in 0..3_usize,
        size in 0..3_usize,
        disk in 100..200_u32,
        zones in subsequence(vec![0_usize, 1, 2], 0..=3).prop_shuffle(),
        inherited in any::<[bool; 3]>(),
        release in select(vec!["4.14", "4.16", "4.20", "5.0"]),
    ) {
        let cloud = &CLOUDS[cloud];
        let zones: Vec<&str> = zones.into_iter().map(|index| cloud.zones[index]).collect();
        // Each value is the pool's own or inherited, and the layers that must lose say something else.
        let (disk_key, other_disk) = (cloud.disk)(200);
        let other = json!({"type": cloud.sizes[(size + 1) % 2], "zones": [cloud.zones[2]], disk_key: other_disk});
        let (mut own, mut defaults) = (json!({}), if zones.is_empty() { json!({}) } else { other.clone() });
        let values = [("type", json!(cloud.sizes[size])), ("zones", json!(zones)), (cloud.disk)(disk)];
        for ((key, value), inherited) in values.into_iter().zip(inherited) {
            (if inherited { &mut defaults } else { &mut own })[key] = value;
        }
        let mut platform = (cloud.platform)();
        platform["defaultMachinePlatform"] = defaults;
        let config = json!({
            "apiVersion": "v1",
            "baseDomain": "example.com",
            "metadata": {"name": "demo"},
            "controlPlane": {"name": "master", "platform": {cloud.name: own}},
            "compute": [{"name": "worker", "replicas": 2, "platform": {cloud.name: other}}],
            "platform": {cloud.name: platform},
            "pullSecret": "",
        });
        let sandbox = Sandbox::new();
        sandbox.write("case.yaml", config.to_string());
        let report = sandbox.check(cloud.name, &format!("case.yaml --openshift-version {release}")).exits(0).json();
        let [bootstrap, master] = [&report["machines"][0], &report["machines"][1]];
        prop_assert_eq!([&bootstrap["role"], &master["role"]], ["bootstrap", "master"]);
        prop_assert_eq!(&bootstrap["type"], cloud.sizes[size]);
        let gib = format!("{disk} ");
        prop_assert!(bootstrap["disk"].as_str().unwrap().starts_with(&gib));
        prop_assert!(zones.first().is_none_or(|first| bootstrap["zone"] == *first));
        for key in ["type", "zone", "disk", "origins"] {
            prop_assert_eq!(&bootstrap[key], &master[key]);
        }
    }
}
