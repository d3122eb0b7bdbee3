//! What the clouds would refuse although every name exists. Each line asks the stand-in, and then its recording.

use serde_json::{Value, json};

use crate::support::Run;
use crate::support::mock::{Mock, refusal};
use crate::support::pools::{example_set, prepare, summary};

/// Besides the changes of [`crate::support::pools`]: `spec MEMBERS` makes the input the example's MachineSet with those
/// members in its providerSpec, `replicas N` scales that, and `deny CALL` has the cloud refuse a call.
fn run(cloud: &'static str, changes: &str) -> (Mock, Run) {
    let mock = Mock::new(cloud);
    let at = |place: &'static str| changes.split(" | ").find_map(move |change| change.strip_prefix(place));
    prepare(&mock.sandbox, cloud, changes);
    if let Some(members) = at("spec ") {
        let mut set = example_set(&mock.sandbox, cloud);
        let spec = set.pointer_mut("/spec/template/spec/providerSpec/value").unwrap().as_object_mut().unwrap();
        spec.extend(serde_yaml::from_str::<serde_json::Map<_, _>>(&format!("{{{members}}}")).unwrap());
        spec.retain(|_, value| !value.is_null());
        set["spec"]["replicas"] = json!(at("replicas ").map_or(1, |count| count.parse().unwrap()));
        mock.sandbox.write("case.yaml", serde_yaml::to_string(&set).unwrap());
    }
    if let Some(call) = at("deny ").map(str::to_owned) {
        mock.intercept(
            move |request, reply| if request.call().contains(&call) { refusal(request, 403) } else { reply },
        );
    }
    let run = mock.run("check case.yaml --format json");
    (mock, run)
}

#[track_caller]
fn assert_table(cloud: &'static str, words: &[(&str, &str)], table: &str) {
    let mut wrong = String::new();
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let spelt = words.iter().fold(line.to_owned(), |line, (name, text)| line.replace(name, text));
        let (changes, expected) = spelt.split_once(" => ").unwrap();
        let (mock, live) = run(cloud, changes);
        super::requests::questions(&mock);
        let mut says = changes.split(" | ").filter_map(|change| change.strip_prefix("says "));
        let mut found = summary(&live);
        if mock.run("facts case.yaml --out own.json").code == 0 {
            let recorded = summary(&mock.run("check case.yaml --facts own.json --format json"));
            if recorded != found {
                found += &format!(", but from facts: {recorded}");
            }
        }
        if found != expected || !says.all(|text| live.output().contains(text)) {
            let told = live.output();
            let told =
                told.lines().filter(|line| ["\"message", "\"what", "\"why"].iter().any(|key| line.contains(key)));
            wrong += &format!("\n{line}\n  found: {found}\n{}\n", told.collect::<Vec<_>>().join("\n"));
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

const AWS: &[(&str, &str)] = &[
    ("$OWN", "platform vpc: {subnets: [{id: subnet-0aaaaaaaaaaaaaaa1}, {id: subnet-0bbbbbbbbbbbbbbb1}]}"),
    ("$VPC", "vpc-0123456789abcdef0"),
    ("$AMI", "ami-0123456789abcdef0"),
    (
        "$BOOKED",
        "facts reservationTerms {\"found\": {\"cr-0123456789abcdef0\": {\"places\": 2, \"freePlaces\": 0, \"tenancy\": \"default\", \"instanceType\": \"m6i.xlarge\",",
    ),
    ("$BOOK", "spec instanceType: m6i.xlarge, capacityReservationId: cr-0123456789abcdef0"),
    (
        "$ONHOST",
        "spec instanceType: m6i.xlarge, placement: {region: eu-west-1, availabilityZone: eu-west-1a, tenancy: host, host: {affinity: DedicatedHost, dedicatedHost: {id: h-0123456789abcdef0}}} | facts hosts {\"found\": {\"h-0123456789abcdef0\": \"eu-west-1a\"}}",
    ),
    ("$SERVES", "facts hostTypes {\"found\": {\"h-0123456789abcdef0\":"),
    ("$GROUP", "{filters: [{name: 'tag:Name', values: [demo-x7k2p-"),
    (
        "$FOREIGN",
        "spec securityGroups: [{id: sg-1}] | facts securityGroups>found>+ {\"id\": \"sg-1\", \"name\": \"n\", \"vpc\": \"vpc-2\", \"tags\": {}}",
    ),
];

#[test]
fn a_new_vpc_on_aws() {
    assert_table(
        "aws",
        AWS,
        r#"
        facts elasticIps>found 2 => passes
        facts elasticIps>found 3 | says L-0263D0A3 => aws-quota platform
        facts elasticIps>found 3 | default zones: [eu-west-1a, eu-west-1b] => passes
        facts elasticIps>found 3 | master zones: [eu-west-1a] => aws-quota platform
        facts elasticIps>found 5 | $OWN => passes
        facts elasticIps>found 5 | deny DescribeAddresses => unchecked
        facts quotas>L-0263D0A3>found 2 | deny DescribeAddresses | says the limit is 2 => aws-quota platform, unchecked
        facts quotas>L-F678F1CE>found 1 => aws-quota platform
        facts quotas>L-F678F1CE>found 1 | facts vpcOwners>found>$VPC "999999999999" => passes
        facts quotas>L-A4707A72>found 1 | says internet gateways => aws-quota platform
        facts quotas>L-FE5A380F>found 1 | says NAT gateways in eu-west-1a => aws-quota platform
        facts quotas>L-FE5A380F>found 1 | default zones: [eu-west-1b, eu-west-1c] => passes
        platform publicIpv4Pool: ipv4pool-ec2-1 => aws-address-pool publicIpv4Pool
        platform publicIpv4Pool: p | facts addressPools {"found": {"p": 9}} => aws-address-pool publicIpv4Pool
        platform publicIpv4Pool: p | facts addressPools {"found": {"p": 10}} | facts elasticIps>found 5 => passes
        platform publicIpv4Pool: p | deny DescribePublicIpv4Pools => unchecked
        "#,
    );
}

#[test]
fn dns_and_existing_subnets_on_aws() {
    assert_table(
        "aws",
        AWS,
        r#"
        facts publicZones>example.com>found [] => aws-dns-zone baseDomain
        facts publicZones>example.com>found [] | platform userProvisionedDNS: Enabled => passes
        facts publicZones>example.com>found ["Z1", "Z2"] => warning aws-dns-zone baseDomain
        facts records>Z0123456789EXAMPLE/demo.example.com>found ["*.apps.demo.example.com"] | says *.apps => aws-dns-record-exists name
        deny ListHostedZonesByName => unchecked
        $OWN, hostedZone: Z9 => aws-dns-zone hostedZone
        $OWN, hostedZone: Z9 | facts hostedZones {"Z9": {"found": {"domain": "example.com", "vpcs": ["$VPC"]}}} => passes
        $OWN, hostedZone: Z9 | facts hostedZones {"Z9": {"found": {"domain": "ample.com", "vpcs": ["$VPC"]}}} => aws-dns-zone hostedZone
        $OWN, hostedZone: Z9 | facts hostedZones {"Z9": {"found": {"domain": "example.com", "vpcs": ["vpc-2"]}}} => aws-dns-zone hostedZone
        $OWN, hostedZone: Z9 | deny GetHostedZone => unchecked
        $OWN, hostedZone: Z9, hostedZoneRole: 'arn:aws:iam::1:role/r' | top credentialsMode: Manual => unchecked
        $OWN | facts vpcAttributes>$VPC/enableDnsHostnames>found false => aws-vpc-dns id
        $OWN | facts subnets>found>0>freeAddresses 14 => passes
        $OWN | facts subnets>found>0>freeAddresses 13 => aws-subnet-range id
        spec deviceIndex: 0 | replicas 3 | facts subnets>found>0>freeAddresses 0 => passes
        spec deviceIndex: 0 | replicas 12 | facts subnets>found>0>cidr "10.0.0.0/28" | says too little room => aws-quota replicas
        "#,
    );
}

#[test]
fn keys_images_and_permissions_on_aws() {
    assert_table(
        "aws",
        AWS,
        r#"
        facts defaultKey>found "k" | facts keys {"k": {"found": "Disabled"}} => aws-kms-key-unusable region
        facts defaultKey>found "k" => aws-kms-key-unusable region
        facts defaultKey>found "k" | facts keys {"k": {"found": "Enabled"}} | facts keySpecs {"k": {"found": "SYMMETRIC_DEFAULT"}} => passes
        facts defaultKey>found "k" | deny DescribeKey => unchecked
        default amiID: ami-0000000000000000a | facts allowedImages>found "enabled" | says Allowed AMIs is enabled => aws-ami-not-found amiID
        default amiID: ami-0000000000000000a | deny GetAllowedImagesSettings => aws-ami-not-found amiID, unchecked
        facts images>$AMI>found>allowed false => warning aws-ami-not-found amiID
        "#,
    );
    let refused = |caller: &str, refusals: Value, changes: &str| {
        let all = json!({"arn:aws:iam::123456789012:role/team/ci m6i.xlarge": {"found": refusals}});
        let role = json!({"ci": {"found": "arn:aws:iam::123456789012:role/team/ci"}});
        let facts = format!("facts caller>found \"{caller}\" | facts roles {role} | facts refusals {all}");
        run("aws", &format!("{facts} | master type: m6i.xlarge | {changes}"))
    };
    let session = "arn:aws:sts::123456789012:assumed-role/ci/job-7";
    let (mock, told) = refused(session, json!({"ec2:CreateVpc": "principal"}), "worker type: m6i.xlarge");
    assert_eq!(summary(&told.says("ec2:CreateVpc")), "warning aws-permissions region");
    let (_, told) = refused(session, json!({"ec2:RunInstances": "organization"}), "worker type: m5.xlarge");
    assert_eq!(summary(&told.says("organization")), "warning aws-permissions type");
    let simulation = mock.server.requests().into_iter().find(|it| it.call() == "SimulatePrincipalPolicy").unwrap();
    let actions = simulation.parameters().into_iter().filter(|(key, _)| key.starts_with("ActionNames"));
    let everything: Value = actions.map(|(_, action)| (action, "principal")).collect();
    assert_eq!(summary(&refused(session, everything, "worker type: m6i.xlarge").1), "passes");
    assert_eq!(summary(&refused("arn:aws:iam::123456789012:root", json!({}), "").1), "unchecked");
}

#[test]
fn the_releases_own_ami_has_to_exist() {
    let mock = Mock::new("aws");
    mock.sandbox.edit("examples/aws/install-config.yaml", "amiID: ami-0123456789abcdef0", "type: m6i.xlarge");
    let images = json!({"aws": {"regions": {"eu-west-1": {"image": "ami-0000000000000000a"}}}});
    mock.sandbox.write("stream.json", json!({"architectures": {"x86_64": {"images": images}}}).to_string());
    let render = "render examples/aws/install-config.yaml --out out --infra-id a --coreos-stream stream.json";
    mock.run(render).exits(1).says("aws-ami-not-found");
    mock.run(&format!("{render} --facts examples/aws/facts.json")).exits(0);
}

#[test]
fn machines_on_aws() {
    assert_table(
        "aws",
        AWS,
        r#"
        spec securityGroups: [] => aws-security-group-not-found securityGroups
        spec securityGroups: [$GROUPnode]}]}, $GROUPlb]}]}, $GROUPworker-sg]}]}] => warning aws-security-group-not-found values[0]
        spec securityGroups: [$GROUPnode]}]}, $GROUPworker-sg]}]}] => aws-security-group-not-found values[0]
        $FOREIGN => aws-security-group-not-found id
        $FOREIGN | facts groupAssociations {"sg-1": {"found": ["$VPC"]}} => passes
        $FOREIGN | deny VpcAssociations => aws-security-group-not-found id, unchecked
        $BOOK | $BOOKED "zone": "eu-west-1a", "state": "active"}}} => passes
        $BOOK | $BOOKED "zone": "eu-west-1a", "state": "active"}}} | replicas 3 => warning aws-quota replicas
        $BOOK | $BOOKED "zone": "eu-west-1b", "state": "active"}}} => aws-placement-mismatch capacityReservationId
        $BOOK | $BOOKED "zone": "eu-west-1a", "state": "scheduled"}}} => warning aws-placement-mismatch capacityReservationId
        $BOOK | $BOOKED "zone": "eu-west-1a", "state": "payment-failed"}}} => aws-placement-mismatch capacityReservationId
        $BOOK | $BOOKED "zone": "eu-west-1a", "state": "active", "instanceType": "m5.xlarge"}}} => aws-placement-mismatch capacityReservationId
        $BOOK | $BOOKED "zone": "eu-west-1a", "state": "active", "tenancy": "dedicated"}}} => aws-placement-mismatch capacityReservationId
        $ONHOST | $SERVES "m6i"}} | replicas 50 => passes
        $ONHOST | $SERVES "m6i.2xlarge"}} => aws-placement-mismatch id
        spec placementGroupName: g, placementGroupPartition: 2 | facts partitions {"found": {"g": 2}} => passes
        spec placementGroupName: g, placementGroupPartition: 3 | facts partitions {"found": {"g": 2}} => aws-placement-mismatch placementGroupPartition
        spec placementGroupName: g, placementGroupPartition: 1 | facts partitions {"found": {"g": 0}} => aws-placement-mismatch placementGroupPartition
        spec networkInterfaceType: EFA => aws-instance-type-unsupported networkInterfaceType
        spec marketType: Spot | replicas 50 | facts quotas>L-34B43A08 {"found": 500} => passes
        spec instanceType: m5.xlarge, marketType: Spot | replicas 0 | facts allTypes>found>m5.xlarge>usageClasses ["on-demand"] => aws-instance-type-unsupported marketType
        spec blockDevices: [{ebs: {volumeType: gp3a, volumeSize: 120, iops: 4000}}] => warning aws-volume-invalid iops
        spec blockDevices: [{ebs: {volumeType: io2a, volumeSize: 120, iops: 4000}}] => aws-volume-invalid volumeType
        default rootVolume: {type: gp3a} => aws-volume-invalid type
        spec loadBalancers: [{name: demo-x7k2p-int, type: network}] | facts networkBalancerZones>found>demo-x7k2p-int ["eu-west-1b"] => aws-load-balancer-zone availabilityZone, warning cluster-api-load-balancer loadBalancers
        spec instanceType: m6i.xlarge | deny Offerings => blocked
        spec instanceType: m6i.xlrage | deny Offerings | says m6i.xlarge => aws-instance-type-not-found instanceType
        spec instanceType: t3.small | deny Offerings => aws-instance-type-too-small instanceType, blocked
        "#,
    );
}

const AZURE: &[(&str, &str)] = &[
    (
        "$NET",
        "platform networkResourceGroupName: network, virtualNetwork: shared, controlPlaneSubnet: control-plane, computeSubnet: workers",
    ),
    (
        "$SUBNETS",
        "facts networks>/resourcegroups/network/providers/microsoft.network/virtualnetworks/shared>found>subnets",
    ),
    ("$ZONE", "/resourcegroups/dns/providers/microsoft.network/dnszones/example.com"),
    ("$FROM", "spec image: {resourceID: /resourceGroups/g/providers/Microsoft.Compute/galleries/a/images/b"),
    ("$IMAGE", "/resourcegroups/g/providers/microsoft.compute/galleries/a/images/b"),
    ("$POLICY", r#"facts policyDenials>{"group":"","size":"standard_d4s_v3","tags":{}}>found"#),
    (
        "$EPHEMERAL",
        "osDisk: {osType: Linux, cachingType: ReadOnly, managedDisk: {storageAccountType: Standard_LRS}, diskSettings: {ephemeralStorageLocation: Local}, diskSizeGB:",
    ),
    ("$D4", "facts sizes>found>standard_d4s_v3>capabilities"),
    (
        "$MARKET",
        "/providers/microsoft.compute/locations/westeurope/publishers/example/artifacttypes/vmimage/offers/rhcos/skus/gen2/versions/1.0.0",
    ),
    (
        "$TERMS",
        r#"facts agreements {"/providers/microsoft.marketplaceordering/offertypes/virtualmachine/publishers/example/offers/rhcos/plans/gen2/agreements/current": {"found": true}}"#,
    ),
];

#[test]
fn installs_on_azure() {
    assert_table(
        "azure",
        AZURE,
        r#"
        facts resources>$ZONE null => azure-dns-zone-not-found baseDomain
        facts dnsRecords>$ZONE/aaaa/api.demo {"found": true} => azure-dns-record-exists name
        deny dnszones => unchecked
        $NET | $SUBNETS>0>addressesInUse 246 => passes
        $NET | $SUBNETS>0>addressesInUse 247 => azure-subnet-unusable controlPlaneSubnet
        $NET | $SUBNETS>1>addressesInUse 249 => azure-subnet-unusable computeSubnet
        default osDisk: {diskType: ''} => passes
        worker type: Standard_D4s_v3 | $POLICY [{"policy": "sizes", "of": "size"}] => azure-policy type
        worker type: Standard_D4s_v3 | $POLICY [{"policy": "places", "of": "location"}] | says VMs in => azure-policy region
        worker type: Standard_D4s_v3 | $POLICY [{"policy": "tags", "of": "machine"}] => warning azure-policy region
        facts registrations>/providers/microsoft.storage>found "NotRegistered" => warning azure-not-registered region
        worker encryptionAtHost: true => passes
        worker encryptionAtHost: true | facts registrations>/providers/microsoft.features/providers/microsoft.compute/features/encryptionathost>found "Pending" => azure-not-registered encryptionAtHost
        worker encryptionAtHost: true | deny features => unchecked
        facts networkUsages>found>publicipaddresses>used 7 => passes
        facts networkUsages>found>publicipaddresses>used 8 => azure-quota platform
        default osImage: {publisher: example, offer: rhcos, sku: gen2, version: latest, plan: NoPurchasePlan} | says is 1.0.0 => azure-image-unusable version
        "#,
    );
}

#[test]
fn machines_on_azure() {
    assert_table(
        "azure",
        AZURE,
        r#"
        spec location: null => passes
        spec location: null, vmSize: Standard_D4s_v9 => azure-size-not-found vmSize
        spec location: null | deny virtualnetworks => blocked
        $FROM} | facts images>$IMAGE {"found": {"regions": ["westeurope"]}} => passes
        $FROM/versions/latest} | facts images>$IMAGE {"found": {"regions": []}} | says no version => azure-image-unusable resourceID
        $FROM} | facts images>$IMAGE {"found": {"regions": []}} | deny /versions => unchecked
        $FROM/versions/1.0.0} | facts images>$IMAGE {"found": {}} | facts images>$IMAGE/versions/1.0.0 {"found": {"regions": ["northeurope"]}} => azure-image-unusable resourceID
        $FROM} | facts images>$IMAGE {"found": {"regions": ["westeurope"], "specialized": true}} => azure-image-unusable resourceID
        $FROM} | facts images>$IMAGE {"found": {"regions": ["westeurope"], "plan": ["a", "b", "c"]}} => azure-image-unusable resourceID
        spec image: {resourceID: resourceGroups/g/providers/Microsoft.Compute/images/b} => azure-image-unusable resourceID
        spec image: {publisher: example, offer: RHCOS, sku: gen2, version: 1.0.0, type: MarketplaceWithPlan} | facts images>$MARKET>found>plan ["example", "rhcos", "gen2"] | $TERMS => azure-image-unusable offer
        spec vmSize: Standard_D4s_v3, $EPHEMERAL 100} => passes
        spec vmSize: Standard_D4s_v3, $EPHEMERAL 128} => azure-size-capability vmSize
        spec vmSize: Standard_D4s_v3, $EPHEMERAL 128} | $D4>CachedDiskBytes null | $D4>MaxResourceVolumeMB "153600" => passes
        spec vmSize: Standard_D4s_v3, $EPHEMERAL 128} | $D4>CachedDiskBytes null => unchecked
        spec vmSize: Standard_D4s_v3, $EPHEMERAL 100} | $D4>EphemeralOSDiskSupported "False" => azure-size-capability vmSize
        spec vmSize: Standard_D4s_v3, spotVMOptions: {} | replicas 0 | $D4>LowPriorityCapable "False" => azure-size-capability vmSize
        spec vmSize: Standard_D4s_v3, spotVMOptions: {} | facts usages>found>lowprioritycores {"name": "lowPriorityCores", "label": "Spot", "limit": 3, "used": 0} => azure-quota replicas
        spec vmSize: Standard_D4s_v3 | replicas 4 | $SUBNETS>1>prefixes ["10.0.1.0/29"] | says subnet workers => azure-quota replicas
        spec vmSize: Standard_D4s_v3 | facts policyDenials>{"group":"/resourcegroups/demo-x7k2p-rg","size":"standard_d4s_v3","tags":{}}>found [{"policy": "tags", "of": "machine"}] => warning azure-policy location
        "#,
    );
}

#[test]
#[cfg(feature = "cluster")]
fn a_clusters_secret_gives_an_azure_machine_its_region_and_groups() {
    let (mock, without) = run("azure", "spec location: null, resourceGroup: null");
    assert_eq!(summary(&without), "blocked");
    let keys = [
        ("azure_subscription_id", crate::support::mock::SUBSCRIPTION),
        ("azure_tenant_id", "tenant"),
        ("azure_client_id", "client"),
        ("azure_client_secret", crate::support::mock::PASSWORD),
        ("azure_region", "westeurope"),
        ("azure_resourcegroup", "demo-x7k2p-rg"),
    ];
    keys.into_iter().for_each(|(key, value)| mock.sandbox.write(format!("secret/{key}"), value));
    let webhook = crate::cluster::harness::Webhook::start(&mock.sandbox, "--cloud-secret secret");
    let set: Value = serde_yaml::from_str(&mock.sandbox.read("case.yaml")).unwrap();
    webhook.create(&set).passes();
    let misspelt = crate::cluster::harness::with(&set, crate::cluster::harness::SET, "vmSize", "Standard_D4s_v9");
    webhook.create(&misspelt).refuses("Standard_D4s_v9");
}

#[test]
fn gcp() {
    assert_table(
        "gcp",
        &[("$NET", "platform network: shared, controlPlaneSubnet: control-plane, computeSubnet: workers")],
        r#"
        facts projectQuotas>found>NETWORKS>used 5 => gcp-quota platform
        facts projectQuotas>found>NETWORKS>used 5 | $NET => passes
        facts regionQuotas>found>IN_USE_ADDRESSES>used 7 => gcp-quota platform
        facts services>found ["compute", "dns"] | says iamcredentials.googleapis.com => gcp-api-disabled projectID
        facts permissions>found>compute.routers.create false => warning gcp-permissions projectID
        facts permissions>found>compute.routers.create false | $NET => passes
        facts permissions>found {} => passes
        spec canIPForward: false | replicas 5 | facts subnets>>found>workers>range "10.0.1.0/29" | says subnet workers => gcp-quota replicas
        "#,
    );
}

#[test]
fn openstack() {
    let words = [
        (
            "$PORT",
            "platform controlPlanePort: {fixedIPs: [{subnet: {name: machines-v4}}]} | top networking: {machineNetwork: [{cidr: 192.168.50.0/24}]}",
        ),
        ("$QUOTA", "facts computeQuota>found"),
        ("$ROOMY", r#"facts computeQuota>found>cores>limit -1 | facts computeQuota>found>ram>limit -1"#),
    ];
    assert_table(
        "openstack",
        &words,
        r#"
        $QUOTA>server_groups>used 8 => passes
        $QUOTA>server_groups>used 8 | worker zones: [hall-a, hall-b] => openstack-quota platform
        $QUOTA>server_groups>used 10 | spec serverGroupName: new => openstack-quota serverGroupName
        $QUOTA>server_groups>used 10 | spec serverGroupName: demo-x7k2p-master => passes
        $ROOMY | compute replicas: 11 => openstack-quota replicas
        $ROOMY | compute replicas: 11 | worker zones: [hall-a, hall-b] => passes
        $QUOTA>server_group_members>limit 3 | says by the installer => openstack-quota replicas
        $ROOMY | spec serverGroupName: new | replicas 11 | says server group new => openstack-quota replicas
        facts volumeQuota>found>per_volume_gigabytes>limit 99 | worker rootVolume: {size: 100, types: [ssd]} => openstack-quota size
        $QUOTA>cores>limit 0 => warning openstack-quota type
        $QUOTA>cores>limit 9 => openstack-quota type
        $QUOTA>cores>limit 9 | facts flavors>found>4>extraSpecs {"hw:cpu_policy": "dedicated"} => warning openstack-quota type
        $PORT | facts subnets>found>0>pools [["192.168.50.20", "192.168.50.27"]] => passes
        $PORT | facts subnets>found>0>pools [["192.168.50.20", "192.168.50.26"]] => openstack-quota controlPlanePort
        "#,
    );
}

/// Each stands in the way of the example's install, and may be that cluster's own.
const OWN_TRACES: [(&str, &str, &str); 5] = [
    (
        "aws",
        r#"facts records>Z0123456789EXAMPLE/demo.example.com>found ["api.demo.example.com"]"#,
        "aws-dns-record-exists name",
    ),
    ("aws", "facts elasticIps>found 4", "aws-quota platform"),
    (
        "azure",
        r#"facts dnsRecords>/resourcegroups/dns/providers/microsoft.network/dnszones/example.com/a/api.demo {"found": true}"#,
        "azure-dns-record-exists name",
    ),
    ("gcp", r#"facts dnsRecords>example/api.demo.example.com {"found": true}"#, "gcp-dns-record-exists name"),
    ("openstack", "facts computeQuota>found>cores>used 60", "openstack-quota type"),
];

#[test]
fn a_cluster_that_runs_does_not_stand_in_its_own_way() {
    for (cloud, changes, finding) in OWN_TRACES {
        let sandbox = crate::support::Sandbox::new();
        prepare(&sandbox, cloud, changes);
        let check = |settings: &str| {
            sandbox.write("shiftvet.yaml", format!("clusters: [{{name: demo, paths: [case.yaml], {settings}}}]"));
            summary(&sandbox.run(&format!("check --facts examples/{cloud}/facts.json --format json")))
        };
        assert_eq!(check("installed: false, context: demo"), finding);
        assert_eq!(check(""), format!("warning {finding}"));
        assert_eq!([check("installed: true"), check("context: demo")], ["passes"; 2]);
    }
    let sandbox = crate::support::Sandbox::new();
    prepare(&sandbox, "aws", "facts quotas>L-0263D0A3>found 2");
    sandbox.write("shiftvet.yaml", "clusters: [{name: demo, paths: [case.yaml], installed: true}]");
    sandbox.run("check --facts examples/aws/facts.json").exits(1).says("L-0263D0A3");
}
