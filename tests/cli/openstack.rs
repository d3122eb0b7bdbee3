//! OpenStack's rules, over install-configs and manifests.

use serde_json::{Value, json};

use crate::support::pools::set_fact;
use crate::support::table::{CONFIG, MACHINE_SET, edited, judge, sandbox};

#[test]
fn flavors_zones_and_images_of_pools() {
    judge(
        CONFIG,
        &[
            (&["general.xlarge => general.xlarg"], "openstack-flavor-not-found type: did you mean \"general.xlarge\""),
            (&["general.xlarge => '3'"], "openstack-flavor-not-found type: that is the id of"),
            (&["general.xlarge => twin"], "openstack-name-ambiguous type"),
            (&["general.xlarge => general.large"], "openstack-flavor-too-small type: the smallest flavor that fits"),
            (&["general.large => general.small", "replicas: 3 => replicas: 0"], "openstack-flavor-too-small type"),
            (&["general.xlarge => metal"], ""),
            (&["general.xlarge => general.diskless"], "openstack-flavor-disk type: rootVolume"),
            (&["general.xlarge => general.diskless, rootVolume: {size: 100, type: ssd}"], ""),
            (&["general.xlarge => scant"], "?openstack-flavor-disk type"),
            (
                &["{type: general.xlarge} => {}", "{type: general.large} => {}"],
                "openstack-flavor-not-found defaultMachinePlatform.type",
            ),
            (
                &["{type: general.xlarge} => {}", "cloud: example => computeFlavor: general.large"],
                "openstack-flavor-too-small computeFlavor",
            ),
            (
                &["cloud: example => computeFlavor: a\n    defaultMachinePlatform: {type: b}"],
                "config-conflict computeFlavor",
            ),
            (
                &["cloud: example => defaultMachinePlatform: {zones: [hall-a, nope]}"],
                "openstack-zone-not-found defaultMachinePlatform.zones[1]: hall-c",
            ),
            (
                &["general.large => general.large, zones: [hall-down]"],
                "openstack-zone-not-found zones[0]: not available",
            ),
            (&["general.large => general.large, zones: ['']"], ""),
            (&["general.large => general.large, zones: [hall-a, hall-a]"], "?zone-duplicate zones[1]"),
            (
                &["general.xlarge => nope, zones: [hall-a, hall-b, hall-c, spare]"],
                "openstack-flavor-not-found type; openstack-zone-not-found zones[3]",
            ),
            (&["cloud: example => clusterOSImage: nope"], "openstack-image-not-found clusterOSImage"),
            (&["cloud: example => clusterOSImage: queued"], "openstack-image-unusable clusterOSImage"),
            (&["cloud: example => clusterOSImage: arm"], "openstack-image-unusable clusterOSImage: arm64"),
            (
                &["cloud: example => clusterOSImage: hungry"],
                "openstack-image-unusable compute[0].platform.openstack.type",
            ),
            (&["cloud: example => clusterOSImage: https://example.com/rhcos.qcow2"], ""),
            (
                &["cloud: example => clusterOSImage: ftp://example.com/rhcos.qcow2"],
                "schema-invalid-value clusterOSImage",
            ),
            (
                &["general.large => general.large, additionalNetworkIDs: [storage]"],
                "schema-invalid-value additionalNetworkIDs[0]",
            ),
            (
                &["general.large => general.large, additionalNetworkIDs: [#3, #9]"],
                "openstack-network-not-found additionalNetworkIDs[1]",
            ),
            (
                &["general.large => general.large, additionalSecurityGroupIDs: [#8, #9]"],
                "openstack-security-group-not-found additionalSecurityGroupIDs[1]",
            ),
        ],
    );
}

#[test]
fn root_volumes_and_failure_domains() {
    let volume =
        "general.xlarge\n      zones: [hall-a, hall-b]\n      rootVolume: {size: 100, types: [ssd], zones: [store-a]}";
    judge(
        &edited(CONFIG, &[&format!("{{type: general.xlarge}} => \n      type: {volume}")]),
        &[
            (&[], ""),
            (&["[ssd] => [nvme, ssd]", "[store-a] => [store-a, store-b]"], ""),
            (&["[ssd] => [sdd]"], "openstack-volume-type-not-found types[0]: \"ssd\""),
            (&["[ssd] => [nvme]", "store-a => store-b"], "openstack-volume-type-not-found types[0]: store-a only"),
            (&["store-a => hall-a"], "openstack-volume-zone-not-found zones[0]: store-a"),
            (&[", zones: [store-a] => "], "openstack-failure-domains rootVolume.zones"),
            (&["types: [ssd],  => "], "openstack-failure-domains rootVolume.types"),
            (&["[ssd] => [ssd, ssd, ssd]"], "openstack-failure-domains rootVolume.types"),
            (&["[store-a] => [store-a, store-b, store-c]"], "openstack-failure-domains rootVolume.zones"),
            (&["types => type: ssd, types"], "config-conflict rootVolume.type"),
            (&["size: 100 => size: 20"], "disk-too-small size"),
            (&["size: 100 => size: 50"], "?disk-too-small size"),
            (&["size: 100,  => "], "disk-too-small size"),
            (&["size: 100 => size: 500"], ""),
            (&["size: 100 => size: 501"], "openstack-quota: 2004 needed"),
        ],
    );
}

#[test]
fn the_external_network_and_floating_ips() {
    judge(
        CONFIG,
        &[
            (&["public => pubic"], "openstack-network-not-found externalNetwork: \"public\""),
            (&["public => #1"], "openstack-network-not-found externalNetwork: that is the id of"),
            (&["public => machines"], "openstack-network-not-external externalNetwork: public"),
            (&["public => twin"], "openstack-name-ambiguous externalNetwork"),
            (&["cloud: example => lbFloatingIP: 198.51.100.7"], ""),
            (&["cloud: example => lbFloatingIP: 198.51.100.1"], "openstack-floating-ip lbFloatingIP: 198.51.100.7"),
            (&["cloud: example => apiFloatingIP: 198.51.100.8"], "openstack-floating-ip apiFloatingIP: in use"),
            (
                &["cloud: example => apiFloatingIP: 198.51.100.9"],
                "openstack-floating-ip apiFloatingIP: external network",
            ),
            (&["cloud: example => apiFloatingIP: 198.51.100"], "schema-invalid-value apiFloatingIP"),
            (
                &["cloud: example => apiFloatingIP: 198.51.100.7\n    ingressFloatingIP: 198.51.100.7"],
                "openstack-floating-ip ingressFloatingIP",
            ),
            (&["externalNetwork: public => apiFloatingIP: 198.51.100.7"], "schema-required externalNetwork"),
            (&["cloud: example => externalDNS: [dns.example.com]"], "schema-invalid-value externalDNS[0]"),
        ],
    );
}

#[test]
fn an_existing_subnet_and_its_vips() {
    let port = "cloud: example => controlPlanePort: {fixedIPs: [subnet: {name: machines-v4}]}";
    judge(
        &edited(CONFIG, &[port, "pullSecret: '' => networking: {machineNetwork: [cidr: 192.168.50.0/24]}"]),
        &[
            (&[], ""),
            (&["controlPlanePort: {fixedIPs: [subnet: {name: machines-v4}]} => machinesSubnet: #4"], ""),
            (
                &["controlPlanePort: {fixedIPs: [subnet: {name: machines-v4}]} => machinesSubnet: #9"],
                "openstack-subnet-not-found machinesSubnet",
            ),
            (&["name: machines-v4 => nam: machines-v4"], "key-misspelt nam"),
            (&["name: machines-v4 => "], "schema-required subnet"),
            (&["machines-v4 => nope"], "openstack-subnet-not-found subnet.name"),
            (&["name: machines-v4 => id: machines-v4"], "schema-invalid-value subnet.id"),
            (&["50.0/24 => 0.0/16"], "openstack-subnet-mismatch subnet.name: 192.168.50.0/24"),
            (&["{fixedIPs => {network: {name: storage}, fixedIPs"], "openstack-subnet-mismatch subnet.name"),
            (&["{fixedIPs => {network: {name: nope}, fixedIPs"], "openstack-network-not-found network.name"),
            (&["machines-v4 => storage-v4", "50.0 => 70.0"], "openstack-name-ambiguous subnet.name"),
            (&["machines-v4 => storage-v4", "50.0 => 70.0", "{fixedIPs => {network: {id: #d}, fixedIPs"], ""),
            (&["v4} => v4}, subnet: {name: machines-v6}", "/24 => /24, cidr: 'fd00::/64'"], ""),
            (&["machines-v4 => machines-v6", "192.168.50.0/24 => 'fd00::/64'"], "config-conflict externalNetwork"),
            (&["externalNetwork: public => externalDNS: [192.0.2.1]"], "config-conflict externalDNS"),
            (&["externalNetwork: public => apiVIP: 192.168.50.20"], "openstack-vip apiVIP: allocation pool"),
            (&["externalNetwork: public => apiVIPs: [192.168.50.1]"], "openstack-vip apiVIPs[0]: gateway"),
            (&["externalNetwork: public => apiVIPs: [10.0.0.5]"], "openstack-vip apiVIPs[0]: outside machineNetwork"),
            (&["externalNetwork: public => apiVIPs: [10.0.0.5, 10.0.0.6]"], "openstack-vip apiVIPs: each IP family"),
            (&["externalNetwork: public => ingressVIPs: [192.168.50.5]"], "openstack-vip ingressVIPs[0]"),
            (
                &[
                    "externalNetwork: public => apiVIPs: [10.0.0.5]\n    ingressVIPs: [10.0.0.5]\n    loadBalancer: {type: UserManaged}",
                ],
                "",
            ),
        ],
    );
}

#[test]
fn references_of_a_machine_set_without_replicas() {
    judge(
        MACHINE_SET,
        &[
            (&[], ""),
            (&["kind: OpenstackProviderSpec => apiVersion: openstackproviderconfig.openshift.io/v1alpha1"], ""),
            (&["general.large => nope"], "openstack-flavor-not-found flavor"),
            (&["rhcos => #c"], "openstack-image-not-found image: write the name"),
            (
                &[
                    "image: rhcos => image: nope\n          rootVolume: {sourceUUID: rhcos, diskSize: 100, volumeType: #b}",
                ],
                "",
            ),
            (&["image: rhcos => rootVolume: {diskSize: 100}"], "provider-spec-refused sourceUUID"),
            (
                &["image: rhcos => rootVolume: {sourceUUID: rhcos, diskSize: 100}\n          availabilityZone: hall-a"],
                "?openstack-volume-zone-not-found rootVolume.availabilityZone",
            ),
            (
                &["image: rhcos => rootVolume: {sourceUUID: rhcos, diskSize: 100}\n          availabilityZone: nope"],
                "openstack-zone-not-found value.availabilityZone",
            ),
            (
                &[
                    "rhcos => rhcos\n          additionalBlockDevices: [{name: d, sizeGiB: 1, storage: {type: Volume, volume: {type: nope}}}]",
                ],
                "openstack-volume-type-not-found volume.type",
            ),
            (&["name: machines => name: twin"], "openstack-name-ambiguous filter.name"),
            (&["name: machines => tags: nope"], "openstack-network-not-found filter.tags"),
            (&["filter: {name: machines} => UUID: #9"], "openstack-network-not-found UUID"),
            (
                &["filter: {name: machines} => uuid: #2, subnets: [uuid: #5]"],
                "openstack-subnet-mismatch subnets[0].uuid",
            ),
            (&["filter: {name: machines} => subnets: [filter: {tags: cluster=demo, ipVersion: 4}]"], ""),
            (
                &["filter: {name: machines} => subnets: [filter: {tags: cluster=dem}]"],
                "openstack-subnet-not-found tags: cluster=demo",
            ),
            (&["rhcos => rhcos\n          ports: [networkID: #9]"], "openstack-network-not-found networkID"),
            (
                &["rhcos => rhcos\n          ports: [{networkID: #3, fixedIPs: [subnetID: #9]}]"],
                "openstack-subnet-not-found subnetID",
            ),
            (
                &[
                    "rhcos => rhcos\n          ports: [{networkID: #3, fixedIPs: [{subnetID: #5, ipAddress: 10.0.0.1}]}]",
                ],
                "openstack-subnet-mismatch ipAddress",
            ),
            (
                &["rhcos => rhcos\n          ports: [{networkID: #3, securityGroups: [#9]}]"],
                "openstack-security-group-not-found securityGroups[0]",
            ),
            (&["rhcos => rhcos\n          primarySubnet: #4"], ""),
            (&["rhcos => rhcos\n          primarySubnet: #5"], "?openstack-subnet-mismatch primarySubnet"),
            (&["rhcos => rhcos\n          primarySubnet: #9"], "openstack-subnet-not-found primarySubnet"),
            (
                &["rhcos => rhcos\n          securityGroups: [name: monitoring, filter: {name: nope}]"],
                "openstack-security-group-not-found filter.name",
            ),
            (&["rhcos => rhcos\n          serverGroupName: made-later"], ""),
            (&["rhcos => rhcos\n          serverGroupID: #1"], "openstack-server-group-not-found serverGroupID"),
            (
                &["rhcos => rhcos\n          serverGroupID: #9\n          serverGroupName: other"],
                "openstack-server-group-not-found serverGroupID",
            ),
            (&["rhcos => rhcos\n          floatingIP: 198.51.100.8"], ""),
            (&["rhcos => rhcos\n          floatingIP: 198.51.100.1"], "openstack-floating-ip floatingIP"),
            (&["[{filter: {name: machines}}] => []"], "?provider-spec-ineffective networks"),
            (&["{name: machines} => {}"], "?provider-spec-ineffective networks[0].uuid"),
            (&["cloudName: openstack => keyName: mine"], "provider-spec-refused cloudName"),
        ],
    );
}

#[test]
fn each_quota_must_hold_the_peak_with_the_bootstrap_less_what_is_in_use() {
    let sandbox = sandbox();
    sandbox
        .write("input.yaml", edited(CONFIG, &["general.xlarge => general.xlarge, rootVolume: {size: 100, type: ssd}"]));
    let facts: Value = serde_json::from_str(&sandbox.read("examples/openstack/facts.json")).unwrap();
    for (service, quota, peak) in [
        ("computeQuota", "instances", 7),
        ("computeQuota", "cores", 22),
        ("computeQuota", "ram", 90112),
        ("volumeQuota", "volumes", 4),
        ("volumeQuota", "gigabytes", 400),
        ("volumeQuota", "gigabytes_ssd", 400),
        ("networkQuota", "port", 11),
        ("networkQuota", "floatingip", 1),
    ] {
        for (limit, errors) in [(peak + 2, 0), (peak + 1, 1), (-1, 0)] {
            let mut facts = facts.clone();
            facts["accounts"][0]["facts"][service]["found"][quota] = json!({"limit": limit, "used": 2});
            sandbox.write("examples/openstack/facts.json", facts.to_string());
            assert_eq!(
                sandbox.check("openstack", "input.yaml").rules(),
                vec!["openstack-quota"; errors],
                "{quota} {limit}"
            );
        }
    }
}

#[test]
fn the_bootstrap_comes_of_the_merged_control_plane_pool() {
    let defaults = "cloud: example => defaultMachinePlatform: {type: general.2xlarge, zones: [hall-c, hall-a]}";
    let volume = "{type: general.xlarge} => {rootVolume: {size: 120, types: [ssd], zones: [store-b]}}";
    let sandbox = sandbox();
    sandbox.write("input.yaml", edited(CONFIG, &[defaults, volume]));
    let machines = &sandbox.check("openstack", "input.yaml").exits(0).json()["machines"];
    let bootstrap = ["role", "type", "zone", "disk"].map(|key| machines[0][key].as_str().unwrap());
    assert_eq!(bootstrap, ["bootstrap", "general.2xlarge", "hall-c", "120 GiB ssd in store-b"]);
    assert_eq!(machines[0]["origins"]["type"], "platform.openstack.defaultMachinePlatform.type");
    let zones = machines.as_array().unwrap()[1..].iter().map(|machine| machine["zone"].as_str().unwrap());
    assert_eq!(zones.collect::<Vec<_>>(), ["hall-c", "hall-a", "hall-c", "hall-c", "hall-c", "hall-a"]);
}

#[test]
fn the_vips_of_an_ipv6_only_cluster_may_lie_in_the_pool() {
    let sandbox = sandbox();
    set_fact(&sandbox, "openstack", "subnets>found>2>pools", json!([["fd00::2", "fd00::ffff"]]));
    let edits = [
        "externalNetwork: public => controlPlanePort: {fixedIPs: [subnet: {name: machines-v6}]}",
        "pullSecret => networking: {machineNetwork: [cidr: 'fd00::/64']}\npullSecret",
    ];
    sandbox.write("input.yaml", edited(CONFIG, &edits));
    assert_eq!(sandbox.check("openstack", "input.yaml").exits(0).rules(), [""; 0]);
}

#[test]
fn an_entry_that_selects_nothing_is_reported() {
    judge(
        MACHINE_SET,
        &[
            (&["machines}} => machines}, subnets: [{filter: {name: ''}}]}"], "?provider-spec-ineffective subnets[0]"),
            (
                &["image: rhcos => image: rhcos\n          securityGroups: [{filter: {}}]"],
                "?provider-spec-ineffective securityGroups[0]",
            ),
            (
                &[
                    "image: rhcos => image: rhcos\n          ports: [{networkID: #2, fixedIPs: [{}], securityGroups: ['']}]",
                ],
                "?provider-spec-ineffective fixedIPs[0]; ?provider-spec-ineffective securityGroups[0]",
            ),
        ],
    );
}

#[test]
fn facts_of_another_region_are_refused_whatever_stands_for_the_credentials() {
    for other_keys in ["auth: {password: [REDACTED]}", "auth: []", "verify: [a]", "cacert: !!null"] {
        let sandbox = crate::support::Sandbox::new();
        sandbox.write("clouds.yaml", format!("clouds:\n  example:\n    region_name: south\n    {other_keys}\n"));
        sandbox.check("openstack", "examples/openstack/install-config.yaml").exits(2).says("in region \"south\"");
    }
}
