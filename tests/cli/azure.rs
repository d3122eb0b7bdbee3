//! The Azure rules, over install-configs. `support::pools` explains the tables.

use crate::support::Sandbox;
use crate::support::pools::{assert_table, machine_set, prepare, run, set_fact, summary};

const WORDS: &[(&str, &str)] = &[
    ("$D4", "facts sizes>found>standard_d4as_v5"),
    ("$VNET", "platform networkResourceGroupName: network, virtualNetwork: shared"),
    ("$SUBNETS", "platform controlPlaneSubnet: control-plane, computeSubnet: workers"),
    ("$NET", "facts networks>/resourcegroups/network/providers/microsoft.network/virtualnetworks/shared"),
    (
        "$IMAGE",
        "facts images>/providers/microsoft.compute/locations/westeurope/publishers/example/artifacttypes/vmimage/offers/rhcos/skus/gen2/versions/1.0.0",
    ),
    ("$PAID", r#"default osImage: {publisher: example, offer: rhcos, sku: gen2, version: 1.0.0}"#),
    (
        "$TERMS",
        "facts agreements>/providers/microsoft.marketplaceordering/offertypes/virtualmachine/publishers/p/offers/o/plans/n/agreements/current",
    ),
    ("$USESET", "default osDisk: {diskEncryptionSet: {subscriptionId: $SUB, resourceGroup: g, name: k}}"),
    ("$SET", "facts resources>/subscriptions/$SUB/resourcegroups/g/providers/microsoft.compute/diskencryptionsets/k"),
    (
        "$USEID",
        "default identity: {type: UserAssigned, userAssignedIdentities: [{subscription: $SUB, resourceGroup: g, name: i}]}",
    ),
    (
        "$ID",
        "facts resources>/subscriptions/$SUB/resourcegroups/g/providers/microsoft.managedidentity/userassignedidentities/i",
    ),
    (
        "$TRUSTED",
        "worker settings: {securityType: TrustedLaunch, trustedLaunch: {uefiSettings: {secureBoot: Enabled}}}",
    ),
    (
        "$CVM",
        "worker settings: {securityType: ConfidentialVM, confidentialVM: {uefiSettings: {virtualizedTrustedPlatformModule: Enabled}}}",
    ),
    ("$GUEST", "worker osDisk: {securityProfile: {securityEncryptionType: VMGuestStateOnly}}"),
    (
        "$ZONELESS",
        r#"facts sizes>found {"s": {"name": "S", "family": "standardDSv3Family", "zones": [], "capabilities": {"vCPUs": "4", "MemoryGB": "16", "PremiumIO": "True", "CpuArchitectureType": "x64", "HyperVGenerations": "V2"}}} | default type: S | facts policyDenials>{"group":"","size":"s","tags":{}} {"found": []}"#,
    ),
    ("$HERE", r#"{"found": {"location": "westeurope"}}"#),
    ("$SUB", "00000000-0000-0000-0000-000000000000"),
];

#[track_caller]
fn table(lines: &str) {
    assert_table("azure", WORDS, lines);
}

#[test]
fn sizes_and_zones() {
    table(
        r#"
        master type: standard_d8S_V3 => passes
        worker zones: [1, 2, 3] => passes
        worker type: Standard_D4s_v99 => azure-size-not-found type
        worker type: Standard_D4s_v99, zones: ["4"] => azure-size-not-found type, azure-zone-not-found zones[0]
        master type: Standard_D2s_v3 => azure-size-too-small type
        worker type: Standard_D2s_v3 => passes
        $D4>capabilities>vCPUsAvailable "1" => azure-size-too-small type
        default zones: ["1", "4"] => azure-zone-not-found zones[1]
        worker zones: ["1", "1"] => zone-duplicate zones[1]
        worker zones: ["3"] | $D4>zones ["1", "2"] | says its open zones are 1 and 2 => azure-zone-not-found zones[0]
        master type: Standard_E8s_v5, zones: ["1", "2"] | says its open zones are 1 and 3 => azure-size-restricted zones[1]
        master type: Standard_E8s_v5 | says add `zones: ["1", "3"]` => azure-default-fails type
        master type: Standard_E8s_v5 | render => warning azure-default-fails type
        master type: Standard_E8s_v5, zones: ["1", "3"] => passes
        $D4>restricted true => azure-size-restricted type
        $D4>restrictedZones ["1", "2", "3"] => azure-size-restricted zones
        $ZONELESS => passes
        $ZONELESS | default zones: ["1", "2", "3"] | says has no zones => azure-zone-not-found zones[0]
        facts sizes>found {} => azure-region-not-found region
        facts sizes {"unknown": "denied"} => blocked
    "#,
    );
}

#[test]
fn capabilities() {
    table(
        r#"
        worker type: Standard_D4_v3 | says Standard_D4s_v3 => azure-size-capability type
        master type: Standard_D4_v3 => azure-size-capability type
        master type: Standard_D4_v3, osDisk: {diskType: StandardSSD_LRS} => passes
        $D4>capabilities>CpuArchitectureType "Arm64" => azure-size-capability type
        $D4>family "standardEIBSv5Family" => azure-size-capability type, unchecked
        $D4>capabilities>AcceleratedNetworkingEnabled "False" => passes
        $D4>capabilities>AcceleratedNetworkingEnabled "False" | worker vmNetworkingType: Accelerated => azure-size-capability type
        $D4>capabilities>EncryptionAtHostSupported "False" | worker encryptionAtHost: true => azure-size-capability type
        $D4>ultraZones ["2"] | worker ultraSSDCapability: Enabled | says use `zones: ["2"]` => azure-size-capability ultraSSDCapability
        $D4>ultraZones ["2"] | worker ultraSSDCapability: Enabled, zones: ["1", "2"] => azure-size-capability zones[0]
        $D4>ultraZones ["2"] | worker ultraSSDCapability: Enabled, zones: ["2"] => passes
        $D4>ultraZones ["2"] | master ultraSSDCapability: Enabled => azure-size-capability type
        $TRUSTED => passes
        $TRUSTED | $D4>capabilities>TrustedLaunchDisabled "True" => azure-size-capability type
        $CVM | $GUEST | $D4>capabilities>ConfidentialComputingType "SNP" => passes
        $CVM | $GUEST | facts sizes>found>standard_d8s_v3>capabilities>ConfidentialComputingType "SNP" => azure-size-capability type
        $CVM | $D4>capabilities>ConfidentialComputingType "SNP" => azure-security-settings securityEncryptionType
        $GUEST => azure-security-settings securityType
        worker settings: {securityType: TrustedLaunch} => azure-security-settings trustedLaunch
    "#,
    );
}

#[test]
fn what_azure_leaves_out_is_unknown() {
    table(
        r#"
        $D4>capabilities>PremiumIO null => unchecked
        $D4>capabilities>CpuArchitectureType null => unchecked
        $D4>capabilities>MemoryGB null => unchecked
        $D4>capabilities>HyperVGenerations null => unchecked
        $D4>capabilities>vCPUs null => unchecked
        $D4>family null => unchecked
        $D4>capabilities>EncryptionAtHostSupported null | worker encryptionAtHost: true => unchecked
        worker ultraSSDCapability: Enabled => unchecked
        $CVM | $GUEST => unchecked
        facts usages>found>standarddasv5family null => unchecked
        facts usages {"unknown": "denied"} => unchecked
    "#,
    );
}

#[test]
fn images_and_disks() {
    table(
        r#"
        $IMAGE "absent" => azure-image-not-found version
        $IMAGE>found>generation "V1" => passes
        $IMAGE>found>generation "V1" | $D4>capabilities>HyperVGenerations "V2" => azure-image-unusable version
        $IMAGE>found>generation "V1" | $TRUSTED => azure-image-unusable version
        $IMAGE>found>architecture "Arm64" => azure-image-unusable version
        $IMAGE>found>plan ["p", "o", "n"] => azure-image-unusable plan
        $PAID => azure-image-unusable plan
        $PAID | $IMAGE>found>plan ["p", "o", "n"] | $TERMS {"found": true} => passes
        $PAID | $IMAGE>found>plan ["p", "o", "n"] | $TERMS {"found": false} | says terms accept => azure-image-unusable version
        default osImage: {publisher: example, offer: rhcos, sku: gen2} => schema-required version
        worker osDisk: {diskSizeGB: 10} => disk-too-small diskSizeGB
        worker osDisk: {diskSizeGB: 5000} => azure-disk-invalid diskSizeGB
        worker osDisk: {diskType: Standard_LRS} => passes
        worker dataDisks: [{nameSuffix: a, diskSizeGB: 8, managedDisk: {storageAccountType: StandardSSD_LRS}}] | $D4>capabilities>MaxDataDiskCount "8" | top featureSet: TechPreviewNoUpgrade => passes
        worker dataDisks: [{nameSuffix: a, diskSizeGB: 8, managedDisk: {storageAccountType: Standard_LSR}}] | $D4>capabilities>MaxDataDiskCount "8" | top featureSet: TechPreviewNoUpgrade => azure-disk-invalid storageAccountType
        master osDisk: {diskType: Standard_LRS} => schema-invalid-value diskType
        $USESET | $SET $HERE => passes
        $USESET | $SET "absent" => azure-encryption-set name
        $USESET | $SET {"found": {"location": "eastus"}} => azure-encryption-set name
        $USESET => blocked
    "#,
    );
}

#[test]
fn networks_groups_and_identities() {
    table(
        r#"
        $VNET | $SUBNETS => passes
        $VNET | platform subnets: [{name: control-plane, role: control-plane}, {name: WORKERS, role: node}] => passes
        platform subnets: [{name: control-plane, role: control-plane}, {name: workers, role: node}] => schema-required networkResourceGroupName, schema-required virtualNetwork
        $VNET | platform controlPlaneSubnet: control-plane => schema-required computeSubnet
        $VNET | platform controlPlaneSubnet: control-plane, computeSubnet: worker | says did you mean "workers" => azure-subnet-not-found computeSubnet
        $VNET | $SUBNETS | $NET "absent" => azure-network-not-found virtualNetwork
        $VNET | $SUBNETS | $NET "absent" | facts resources>/resourcegroups/network "absent" => azure-resource-group networkResourceGroupName
        $VNET | $SUBNETS | $NET>found>location "eastus" | worker zones: ["4"] => azure-region-not-found virtualNetwork, azure-zone-not-found zones[0]
        $VNET | $SUBNETS | top networking: {machineNetwork: [{cidr: 10.0.0.0/24}]} => azure-subnet-unusable computeSubnet
        $VNET | $SUBNETS | $NET>found>subnets>1>natGateway true | platform outboundType: NATGatewaySingleZone => azure-subnet-unusable computeSubnet
        $VNET | $SUBNETS | $NET>found>subnets>1>prefixes>+ "fd00::/64" | platform ipFamily: DualStackIPv4Primary | top featureSet: TechPreviewNoUpgrade => azure-subnet-unusable controlPlaneSubnet
        platform outboundType: UserDefinedRouting => config-conflict outboundType
        facts resources>/resourcegroups/dns "absent" => azure-resource-group baseDomainResourceGroupName
        facts resources>/resourcegroups/dns "absent" | top publish: Internal => passes
        platform resourceGroupName: g | facts resources>/resourcegroups/g $HERE | facts groupInUse>/resourcegroups/g {"found": false} => unchecked
        platform resourceGroupName: g | facts resources>/resourcegroups/g $HERE | facts groupInUse>/resourcegroups/g {"found": true} => azure-resource-group resourceGroupName, unchecked
        platform resourceGroupName: g | facts resources>/resourcegroups/g "absent" => azure-resource-group resourceGroupName
        $USEID | $ID $HERE => passes
        $USEID | $ID "absent" => azure-resource-not-found name
        platform userTags: {team: a} | says Azure Policy => unchecked
        platform userTags: {azure-team: a} => azure-tag-invalid azure-team
        platform userTags: {team: a b} => azure-tag-invalid team
    "#,
    );
}

/// The bootstrap and the masters take 32 vCPUs of the family's 100; the region has 112 free.
#[test]
fn quota() {
    table(
        r#"
        compute replicas: 17 => passes
        compute replicas: 18 | says standardDASv5Family | says at least 104 => azure-quota replicas
        compute replicas: 21 | worker type: Standard_D4s_v3 | says Total Regional vCPUs | says at least 124 => azure-quota replicas
        compute replicas: 21 => azure-quota replicas, azure-quota replicas
    "#,
    );
}

#[test]
fn releases_and_clouds() {
    table(
        r#"
        flags --openshift-version 4.14 | says "type": "Standard_D8s_v3" => passes
        flags --openshift-version 4.22 | says "type": "Standard_D8s_v3" => passes
        flags --openshift-version 5.0 | says "type": "Standard_D8as_v5" => passes
        flags --openshift-version 6.0 | says "type": "Standard_D8as_v5" => warning release-unknown -
        $USEID | $ID $HERE | flags --openshift-version 4.18 => config-field-too-new userAssignedIdentities
        platform outboundType: NatGateway => config-conflict outboundType
        platform cloudName: AzureStackCloud | says Azure Stack => refused
        platform cloudName: AzureGermanCloud | says AzureGermanCloud => refused
        platform outboundType: NATGatewayMultiZone | says NATGatewayMultiZone => refused
        platform armEndpoint: "https://127.0.0.1:9" => config-not-on-platform armEndpoint
    "#,
    );
}

#[test]
fn every_suggested_size_passes() {
    let wrong = [
        ("master", "Standard_D2s_v3"),
        ("master", "Standard_E8s_v5"),
        ("worker", "Standard_D4_v3"),
        ("worker", "Standard_E8s_v6"),
    ];
    for (pool, size) in wrong {
        let with = |size: &str| run("azure", &format!("{pool} type: {size}, zones: [1, 2]"));
        let findings = with(size).exits(1).findings();
        let (_, suggested) = findings[0]["help"].as_str().unwrap().split_once("in all the zones: ").unwrap();
        for other in suggested.replace(" and ", ", ").split(", ") {
            assert_eq!(summary(&with(other)), "passes", "{other} for {size}");
        }
    }
}

#[test]
fn a_manifest_needs_its_zone_as_text_and_its_networks_region() {
    assert_eq!(machine_set("azure", &[("zone: \"1\"", "zone: 1")]), "schema-wrong-type zone");
    let sandbox = Sandbox::new();
    let network = "networks>/resourcegroups/network/providers/microsoft.network/virtualnetworks/shared>found>location";
    set_fact(&sandbox, "azure", network, "eastus".into());
    let rules = sandbox.check("azure", "examples/azure/cluster.yaml").exits(1).rules();
    assert!(rules.iter().all(|rule| rule == "azure-region-not-found"), "{rules:?}");
}

#[test]
fn failure_domains_keep_the_order_of_the_masters_and_need_two_zones() {
    for zones in [&["3", "1", "2"][..], &["2"]] {
        let sandbox = Sandbox::new();
        prepare(&sandbox, "azure", &format!("master zones: {zones:?}"));
        sandbox.run("render case.yaml --facts examples/azure/facts.json --out out --infra-id demo").exits(0);
        let zones_in = |name: &str| -> Vec<String> {
            let text = sandbox.read(format!("out/openshift/99_openshift-{name}.yaml"));
            text.lines().filter_map(|line| Some(line.split_once(" zone: ")?.1.trim_matches('"').to_owned())).collect()
        };
        let masters: Vec<String> = (0..3).flat_map(|n| zones_in(&format!("cluster-api_master-machines-{n}"))).collect();
        assert_eq!(masters[..zones.len()], *zones);
        let set = "machine-api_master-control-plane-machine-set";
        assert_eq!(zones_in(set), zones);
        let text = sandbox.read(format!("out/openshift/99_openshift-{set}.yaml"));
        assert_eq!(text.contains("failureDomains:"), zones.len() > 1);
    }
}

#[test]
fn mixed_publishing() {
    table(
        r#"
        top publish: Mixed | top operatorPublishingStrategy: {apiserver: Internal, ingress: External} => passes
        top publish: Mixed | top operatorPublishingStrategy: {ingress: Internal} => passes
        top publish: Mixed | top operatorPublishingStrategy: {ingress: internal} => schema-invalid-value ingress
        top publish: Mixed | top operatorPublishingStrategy: {apiserver: Internal, ingress: Internal} => config-conflict operatorPublishingStrategy
        top publish: Mixed => schema-required operatorPublishingStrategy
        top operatorPublishingStrategy: {ingress: Internal} => config-conflict operatorPublishingStrategy
        top publish: Mixed | top operatorPublishingStrategy: {ingress: Internal} | flags --openshift-version 4.14 => config-field-too-new publish
    "#,
    );
}

#[test]
fn a_size_that_is_refused_is_still_checked_in_its_zone() {
    table(
        r#"
        master type: Standard_D2s_v3, zones: ["3"] | facts sizes>found>standard_d2s_v3>zones ["1"] => azure-size-too-small type, azure-zone-not-found zones[0]
        master type: Standard_D2s_v3 | facts sizes>found>standard_d2s_v3>restricted true => azure-size-restricted type, azure-size-too-small type
    "#,
    );
}

#[test]
fn a_suppression_lets_no_unknown_disk_type_into_a_manifest() {
    let sandbox = Sandbox::new();
    let change = "cpms examples/azure/cluster.yaml --facts examples/azure/facts.json --disk-type";
    sandbox.run(&format!("{change} Premium_LSR")).exits(1).says("is not a type for an OS disk");
    sandbox.write("shiftvet.yaml", "ignore: [{rule: azure-disk-invalid, reason: accepted}]");
    assert_eq!(sandbox.run(&format!("{change} Premium_LSR")).exits(3).stdout, "");
    sandbox.run(&format!("{change} Premium_ZRS")).exits(0).says("Premium_ZRS");
}
