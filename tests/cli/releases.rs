//! What each release's installer takes, refuses, drops and writes.

use serde_json::{Value, json};

use crate::support::pools::{assert_table, prepare, run};
use crate::support::{CLOUDS, Sandbox};

const WORDS: &[(&str, &str)] = &[
    ("$TECH", "top featureSet: TechPreviewNoUpgrade"),
    ("$DEV", "top featureSet: DevPreviewNoUpgrade"),
    ("$CUSTOM", "top featureSet: CustomNoUpgrade"),
    ("$DNS", "platform userProvisionedDNS: Enabled"),
    ("$ETCD", "diskSetup: [{type: etcd, etcd: {platformDiskID: etcd}}]"),
    ("$NONE", "top capabilities: {baselineCapabilitySet: None, additionalEnabledCapabilities: [MachineAPI"),
    ("$IDS", "identity: {type: UserAssigned, userAssignedIdentities: [$ID, $ID]}"),
    ("$ID", "{name: a, subscription: s, resourceGroup: g}"),
    ("$VNET", "platform virtualNetwork: a, networkResourceGroupName: g, controlPlaneSubnet: s, computeSubnet"),
    ("$LAUNCH", "settings: {securityType: TrustedLaunch, trustedLaunch: {uefiSettings: {secureBoot: Enabled}}}"),
    ("$CVM", "settings: {securityType: ConfidentialVM, confidentialVM: {uefiSettings: {$TPM: Enabled}}}"),
    ("$TPM", "virtualizedTrustedPlatformModule"),
    ("$GUEST", "osDisk: {securityProfile: {securityEncryptionType: VMGuestStateOnly}}"),
    ("$OWN", "platform loadBalancer: {type: UserManaged}"),
    ("$SUBNET", "top networking: {machineCIDR: 192.168.50.0/24} | platform machinesSubnet: $UUID"),
    ("$UUID", "44444444-4444-4444-8444-444444444444"),
    ("$OFF", "offline"),
];

#[track_caller]
fn assert_rows(cloud: &str, table: &str) {
    assert_table(cloud, WORDS, table);
}

#[test]
fn feature_sets_and_gates() {
    assert_rows(
        "aws",
        "
        top featureSet: TechPreview | $DNS | on 4.20 => schema-invalid-value featureSet
        $DEV | on 4.15 => schema-invalid-value featureSet
        top featureSet: LatencySensitive | on 4.15 => passes
        top featureSet: LatencySensitive | on 4.16 => schema-invalid-value featureSet
        $CUSTOM | top featureGates: [A=True, B=0, C, D=yes] => schema-invalid-value featureGates[2], schema-invalid-value featureGates[3]
        $DNS | on 4.17 => config-field-too-new userProvisionedDNS
        $DNS | on 4.18 => config-feature-gate userProvisionedDNS
        $DNS | $DEV | on 4.18 => passes
        $DNS | $CUSTOM | top featureGates: [AWSClusterHostedDNS=true] | on 4.19 => passes
        $DNS | $CUSTOM | top featureGates: [AWSClusterHostedDNS=true] | on 4.20 | says AWSClusterHostedDNSInstall=true => config-feature-gate userProvisionedDNS
        $DNS | $CUSTOM | top featureGates: [AWSClusterHostedDNSInstall=false] | on 4.22 => config-feature-gate userProvisionedDNS
        $DNS | on 5.0 => passes
        $DNS | $CUSTOM | on 5.0 => config-feature-gate userProvisionedDNS
        $DNS | top featureSet: $SET | on 4.20 => passes
        platform userProvisionedDNS: Disabled | on 4.20 => passes
        platform region: eusc-de-east-1 | $OFF | on 4.22 => config-feature-gate region
        top osImageStream: rhel-10 | on 4.21 => config-field-too-new osImageStream
        top osImageStream: rhel-10 | on 4.22 => config-feature-gate osImageStream
        top osImageStream: rhel-9 | on 5.0 => passes
        top pki: {} | on 5.0 => config-feature-gate pki
        control $ETCD | on 4.19 => config-field-too-new diskSetup
        control $ETCD | on 4.20 => config-feature-gate diskSetup
        compute $ETCD | $TECH => config-conflict type
        control diskSetup: [{type: etcd}] | $TECH => schema-required etcd
        ",
    );
    assert_rows(
        "azure",
        "
        platform outboundType: NatGateway | $DEV | on 4.19 => config-feature-gate outboundType
        platform outboundType: NatGateway | $TECH | on 4.19 => passes
        $DNS | on 4.19 => config-field-too-new userProvisionedDNS
        $DNS | on 4.21 => config-feature-gate userProvisionedDNS
        $DNS | on 4.22 => passes
        worker $IDS | $OFF => passes
        master $IDS | $OFF => config-feature-gate userAssignedIdentities
        default $IDS | master identity: {type: None} | $OFF => config-feature-gate userAssignedIdentities
        ",
    );
    assert_rows(
        "gcp",
        "
        platform userLabels: [{key: a, value: b}] | on 4.16 | $OFF => config-feature-gate userLabels
        platform userLabels: [{key: a, value: b}] | on 4.17 | $OFF => passes
        $DNS | on 4.20 | $OFF => config-feature-gate userProvisionedDNS
        $DNS | on 4.21 | $OFF => passes
        platform serviceEndpoints: [{name: compute}] | on 4.20 | $OFF => config-feature-gate serviceEndpoints
        platform serviceEndpoints: [{name: compute}] | on 4.22 | $OFF => key-unknown serviceEndpoints
        ",
    );
}

#[test]
fn capabilities_on_every_cloud() {
    for cloud in CLOUDS {
        assert_rows(
            cloud,
            "
            top capabilities: {} | $OFF => schema-required baselineCapabilitySet
            top capabilities: {baselineCapabilitySet: v4.18} | $OFF => passes
            top capabilities: {baselineCapabilitySet: v4.19} | $OFF => schema-invalid-value baselineCapabilitySet
            top capabilities: {baselineCapabilitySet: v4.17} | $OFF | on 4.16 => schema-invalid-value baselineCapabilitySet
            top capabilities: {baselineCapabilitySet: v4.11} | $OFF | on 4.14 => passes
            top capabilities: {baselineCapabilitySet: v4.15} | $OFF | on 4.16 | says CloudControllerManager and Ingress => config-capability-missing baselineCapabilitySet
            $NONE, marketplace]} | $OFF | on 4.14 => passes
            $NONE, CloudCredential, marketplace]} | $OFF | on 4.15 => config-capability-missing additionalEnabledCapabilities[2]
            $NONE, CloudCredential, Ingress]} | $OFF | on 4.15 => schema-invalid-value additionalEnabledCapabilities[2]
            $NONE, cloudcredential]} | $OFF => schema-invalid-value additionalEnabledCapabilities[1]
            ",
        );
    }
}

#[test]
fn bare_metal_needs_no_cloud_capabilities() {
    let sandbox = Sandbox::new();
    let config = "apiVersion: v1\nbaseDomain: example.com\nmetadata: {name: a}\nplatform: {none: {}}\n\
                  capabilities: {baselineCapabilitySet: None, additionalEnabledCapabilities: [Ingress]}";
    sandbox.run_with(&["check", "-", "--offline"], config).exits(0);
    sandbox.run_with(&["check", "-", "--offline"], config.replace("Ingress", "Console")).exits(1).says("Ingress");
}

#[test]
fn fields_that_a_release_drops() {
    assert_rows(
        "aws",
        "
        platform publicIpv4Pool: a, bestEffortDeleteIgnition: true | on 4.15 => config-field-too-new bestEffortDeleteIgnition, config-field-too-new publicIpv4Pool
        worker cpuOptions: {confidentialCompute: Disabled} | on 4.20 => config-field-too-new cpuOptions
        compute management: ClusterAPI | on 4.21 => config-field-too-new management
        compute fencing: {} | on 4.19 => config-conflict fencing
        platform experimentalPropagateUserTags: true | on 4.19 => passes
        platform experimentalPropagateUserTags: true | on 4.20 | says propagateUserTags => warning key-unknown experimentalPropagateUserTags
        platform experimentalPropagateUserTags: true | on 4.22 => key-unknown experimentalPropagateUserTags
        ",
    );
    assert_rows(
        "azure",
        "
        default bootDiagnostics: {type: Disabled} | on 4.18 => config-field-too-new bootDiagnostics
        platform allowSharedKeyAccess: false | on 4.21 => config-field-too-new allowSharedKeyAccess
        platform customerManagedKey: {keyVault: {name: a, keyName: b, resourceGroup: c}, userAssignedIdentityKey: d} | on 4.14 => config-field-too-new customerManagedKey
        platform customerManagedKey: {keyVault: {name: a, resourceGroup: c}, userAssignedIdentityKey: d} => schema-required keyName
        ",
    );
    assert_rows("openstack", "platform dnsRecordsType: Internal | on 4.20 => config-field-too-new dnsRecordsType");
}

#[test]
fn each_layer_is_validated_alone() {
    assert_rows(
        "aws",
        "
        default rootVolume: {type: gp9} | master rootVolume: {type: gp3} | worker rootVolume: {type: gp3} => aws-volume-invalid type
        default rootVolume: {type: gp3, size: -1} | master rootVolume: {size: 120} | worker rootVolume: {size: 120} => aws-volume-invalid size
        default zones: [us-east-1a] | master zones: [eu-west-1a] | worker zones: [eu-west-1a] => aws-zone-not-found zones[0]
        default rootVolume: {iops: 4000} | worker rootVolume: {type: io1, size: 120} | on 4.20 => aws-volume-invalid iops
        default rootVolume: {iops: 4000} | worker rootVolume: {type: io1, size: 120} | on 4.21 => passes
        default rootVolume: {type: io1, size: 120} | master rootVolume: {iops: 400} | worker rootVolume: {iops: 400} | on 4.20 => aws-volume-invalid iops
        ",
    );
    assert_rows(
        "azure",
        "
        worker $CVM, $GUEST | $OFF | on 4.20 => passes
        default $CVM | master $GUEST | worker $GUEST | $OFF | on 4.21 => azure-security-settings securityEncryptionType
        default $CVM, $GUEST | worker $CVM | $OFF | on 4.20 => azure-security-settings securityEncryptionType
        default $CVM, $GUEST | worker $CVM | $OFF | on 4.21 => passes
        default settings: {securityType: TrustedLaunch} | master $LAUNCH | worker $LAUNCH | $OFF => azure-security-settings trustedLaunch
        default osDisk: {diskType: Standard_LRS} | master osDisk: {diskType: Premium_LRS} | worker osDisk: {diskType: Premium_LRS} | $OFF => schema-invalid-value diskType
        ",
    );
}

#[test]
fn limits_that_move_between_releases() {
    assert_rows(
        "aws",
        "
        platform propagateUserTags: true, userTags: {a: b c} | on 4.17 => aws-tag-invalid a
        platform userTags: {a: b c} | on 4.17 => passes
        platform propagateUserTags: true, userTags: {a: b c} | on 4.18 => passes
        platform ipFamily: DualStack => schema-invalid-value ipFamily
        platform lbType: nlb => warning schema-invalid-value lbType
        worker hostPlacement: {affinity: Any} | $TECH => schema-invalid-value affinity
        ",
    );
    assert_rows("gcp", "compute architecture: arm64 | $OFF | on 4.16 => config-architecture architecture");
    assert_rows(
        "azure",
        "
        $VNET: s | $OFF | on 4.20 => passes
        $VNET: s | $OFF | on 4.21 => config-conflict computeSubnet
        $VNET: t, outboundType: NATGatewaySingleZone | $OFF | on 4.20 => config-conflict outboundType
        $VNET: t, outboundType: NATGatewaySingleZone | $OFF | on 4.21 => passes
        platform region: usgovvirginia, cloudName: AzureUSGovernmentCloud, userTags: {a: b} | $OFF | on 4.21 => azure-tag-invalid userTags
        platform region: usgovvirginia, cloudName: AzureUSGovernmentCloud, userTags: {a: b} | $OFF | on 4.22 => passes
        control $ETCD | master dataDisks: [{nameSuffix: etcd, diskSizeGB: 64, lun: 0}] | $TECH | $OFF => passes
        control $ETCD | master dataDisks: [{nameSuffix: data, diskSizeGB: 64, lun: 0}] | $TECH | $OFF => config-conflict platformDiskID
        ",
    );
    assert_rows(
        "openstack",
        "
        platform loadBalancer: {} => schema-required type
        top credentialsMode: Passthrough | on 4.20 => config-not-on-platform credentialsMode
        top credentialsMode: Passthrough | on 4.21 => passes
        $OWN | on 4.18 => passes
        $OWN | on 4.19 => openstack-vip apiVIPs, openstack-vip ingressVIPs
        $OWN, apiVIPs: [10.0.0.9], ingressVIPs: [10.0.0.9] | on 4.14 => openstack-vip ingressVIPs[0]
        $OWN, apiVIPs: [10.9.0.9], ingressVIPs: [10.0.0.9] | on 4.14 => openstack-vip apiVIPs[0]
        $OWN, apiVIPs: [10.9.0.9], ingressVIPs: [10.9.0.9] | on 4.15 => passes
        $SUBNET | on 4.14 => passes
        $SUBNET | $OWN, apiVIPs: [192.168.50.30], ingressVIPs: [10.9.0.9] | on 4.20 => warning openstack-vip apiVIPs[0]
        $SUBNET | $OWN, apiVIPs: [192.168.50.30], ingressVIPs: [10.9.0.9] | on 4.21 => passes
        platform dnsRecordsType: External | $TECH => config-conflict dnsRecordsType
        $OWN, apiVIPs: [10.0.0.9], ingressVIPs: [10.0.0.9], dnsRecordsType: External => config-feature-gate dnsRecordsType
        ",
    );
}

#[test]
fn a_name_is_short_and_on_azure_no_trademark() {
    let sandbox = Sandbox::new();
    let config = sandbox.read("examples/azure/install-config.yaml");
    for (name, release, code) in [
        ("a".repeat(54), "4.14", 0),
        ("a".repeat(55), "4.14", 1),
        ("xbox-1".into(), "4.22", 0),
        ("lync".into(), "4.21", 0),
        ("lync".into(), "4.22", 1),
    ] {
        let text = config.replace("name: demo", &format!("name: {name}"));
        sandbox.run_with(&["check", "-", "--offline", "--openshift-version", release], text).exits(code);
    }
}

#[test]
fn an_unknown_key_is_an_error_for_a_named_release_that_refuses_it() {
    assert_rows(
        "aws",
        "
        top colour: red | says --openshift-version => warning key-unknown colour
        top colour: red | on 4.21 => warning key-unknown colour
        worker colour: red | on 4.22 => key-unknown colour
        top colour: red # ignore[key-unknown] our build has it | on 5.0 | render => passes
        ",
    );
    let sandbox = Sandbox::new();
    prepare(&sandbox, "aws", "top colour: red");
    sandbox.write("shiftvet.yaml", "clusters: [{name: a, paths: [case.yaml], openshiftVersion: '4.22'}]");
    sandbox.run("check --offline").exits(1).says("key-unknown");
}

#[test]
fn only_an_error_of_the_assumed_release_says_that_it_is_one() {
    let help = |changes: &str| run("aws", changes).exits(1).findings()[0]["help"].as_str().unwrap().to_owned();
    let dropped_plugin = "top networking: {networkType: OpenShiftSDN}";
    assert!(help(dropped_plugin).contains("5.0 was assumed, and this error does not hold for 4.14; name"));
    // No release takes the last two: the older ones lack the whole field.
    let misspelt = "worker hostPlacement: {affinity: Any} | top featureSet: TechPreviewNoUpgrade";
    for changes in [&format!("{dropped_plugin} | on 5.0"), "worker type: m6i.nope", misspelt, "top pki: {}"] {
        assert!(!help(changes).contains("assumed"), "{changes}");
    }
}

/// The first master, the ControlPlaneMachineSet and the first MachineSet. Fields that are too new are let through.
fn rendered(cloud: &str, release: &str, changes: &str) -> [Value; 3] {
    let sandbox = Sandbox::new();
    prepare(&sandbox, cloud, changes);
    sandbox.write("shiftvet.yaml", "ignore: [{rule: config-field-too-new, reason: it is meant}]");
    let flags = format!("--facts examples/{cloud}/facts.json --openshift-version {release}");
    sandbox.run(&format!("render case.yaml --out out --infra-id demo-x {flags}")).exits(0);
    let files = [
        "cluster-api_master-machines-0",
        "machine-api_master-control-plane-machine-set",
        "cluster-api_worker-machineset-0",
    ];
    files.map(|name| serde_yaml::from_str(&sandbox.read(format!("out/openshift/99_openshift-{name}.yaml"))).unwrap())
}

/// The value at `pointer`, which the providerSpecs of all three agree on.
fn spec_value(cloud: &str, release: &str, changes: &str, pointer: &str) -> Value {
    let [master, cpms, set] = rendered(cloud, release, changes);
    let machines =
        [&master, &cpms["spec"]["template"]["machines_v1beta1_machine_openshift_io"], &set["spec"]["template"]];
    let values = machines.map(|machine| machine["spec"]["providerSpec"]["value"].pointer(pointer).cloned());
    assert!(values.iter().all(|value| *value == values[0]), "{values:?}");
    values[0].clone().unwrap_or_default()
}

#[test]
fn providerspecs_are_those_of_the_release() {
    let filter = "/networks/0/subnets/0/filter";
    let (identity, cpu) = ("default identity: {type: None}", "default cpuOptions: {confidentialCompute: Disabled}");
    for (cloud, release, changes, pointer, expected) in [
        ("openstack", "4.16", "", "/trunk", json!(true)),
        ("openstack", "4.16", "facts trunks {\"found\": false}", "/trunk", Value::Null),
        ("openstack", "4.16", "facts trunks null", "/trunk", Value::Null),
        ("openstack", "4.17", "", "/trunk", Value::Null),
        ("openstack", "4.15", "", filter, json!({"name": "demo-x-nodes", "tags": "openshiftClusterID=demo-x"})),
        ("openstack", "4.16", "", filter, json!({"tags": "openshiftClusterID=demo-x"})),
        ("openstack", "4.17", "", "/configDrive", Value::Null),
        ("openstack", "4.18", "", "/configDrive", json!(false)),
        ("azure", "4.18", identity, "/managedIdentity", json!("demo-x-identity")),
        ("azure", "4.19", identity, "/managedIdentity", Value::Null),
        ("aws", "4.20", cpu, "/cpuOptions", Value::Null),
        ("aws", "4.21", cpu, "/cpuOptions", json!({"confidentialCompute": "Disabled"})),
    ] {
        assert_eq!(spec_value(cloud, release, changes, pointer), expected, "{cloud} {release} {pointer}");
    }
}

#[test]
fn facts_that_cannot_tell_of_trunks_say_so_and_pass() {
    assert_rows("openstack", "facts trunks null | on 4.16 | says trunks => unchecked");
}

#[test]
fn failure_domains_are_sorted_up_to_4_16_and_the_masters_are_not() {
    for (cloud, [first, second]) in [("azure", ["1", "3"]), ("gcp", ["europe-west4-a", "europe-west4-b"])] {
        for (release, expected) in [("4.16", [first, second]), ("4.17", [second, first])] {
            let [master, cpms, _] = rendered(cloud, release, &format!("master zones: ['{second}', '{first}']"));
            let domains = &cpms["spec"]["template"]["machines_v1beta1_machine_openshift_io"]["failureDomains"][cloud];
            assert_eq!([&domains[0]["zone"], &domains[1]["zone"]], expected, "{cloud} {release}");
            assert_eq!(master["spec"]["providerSpec"]["value"]["zone"], second);
        }
    }
}

#[test]
fn a_custom_feature_set_has_the_os_stream_label_only_with_its_gate() {
    let custom = "top featureSet: CustomNoUpgrade";
    for (changes, has_label) in
        [("", true), (custom, false), (&format!("{custom} | top featureGates: [OSStreams=true]"), true)]
    {
        for object in rendered("aws", "5.0", changes) {
            assert_eq!(object.to_string().contains("osstream"), has_label, "{changes}");
        }
    }
}
