//! The AWS rules, over install-configs. `support::pools` explains the tables.

use crate::support::Sandbox;
use crate::support::pools::{assert_table, machine_set, run, summary};

const WORDS: &[(&str, &str)] = &[
    ("$VPC", "platform vpc: {subnets: [{id: $A1}, {id: $A2}, {id: $A3}, {id: $B1}, {id: $B2}, {id: $B3}]}"),
    ("$ONE", "platform vpc: {subnets: [{id: $A1}, {id: $B1}]}"),
    ("$INNER", "roles: [{type: ClusterNode}, {type: ControlPlaneInternalLB}]"),
    ("$OUTER", "roles: [{type: BootstrapNode}, {type: IngressControllerLB}, {type: ControlPlaneExternalLB}]"),
    (
        "$LOCAL",
        r#"facts zones>found>+ {"name": "$Z-lis-1a", "kind": "local-zone", "available": true, "optedIn": true, "group": "$Z-lis-1"}"#,
    ),
    ("$OFFERED", r#"facts allTypes>found>m5.xlarge>zones>+ "$Z-lis-1a""#),
    (
        "$EDGENET",
        r#"facts subnets>found>+ {"id": "subnet-0e", "vpc": "vpc-0123456789abcdef0", "zone": "$Z-lis-1a", "cidr": "10.9.0.0/24", "ipv6": false, "tags": {}}"#,
    ),
    ("$KEY", "arn:aws:kms:eu-west-1:123456789012:key/k"),
    ("$A", "subnet-0aaaaaaaaaaaaaaa"),
    ("$B", "subnet-0bbbbbbbbbbbbbbb"),
    ("$Z", "eu-west-1"),
];

#[track_caller]
fn table(lines: &str) {
    assert_table("aws", WORDS, lines);
}

#[test]
fn types_and_zones() {
    table(
        r#"
        master type: m7i.xlarge => passes
        master type: m7i.xlarge, zones: [$Za, $Zc] | says offered in $Za and $Zb => aws-zone-not-offered zones[1]
        default type: m7i.xlarge, zones: [$Zc] => aws-zone-not-offered zones[0]
        master type: m7i.xlarge, zones: [$Zb, $Zc] | facts allTypes>found>m7i.xlarge>zones ["$Za"] => aws-zone-not-offered type
        master type: m7i.xlarge | facts allTypes>found>m7i.xlarge>zones [] => aws-zone-not-offered type
        master type: M6i.xlarge | says m6i.xlarge => aws-instance-type-not-found type
        master type: m9.huge, zones: [$Zd] => aws-instance-type-not-found type, aws-zone-not-found zones[0]
        master type: m6i.large => aws-instance-type-too-small type
        worker type: m6i.large => passes
        worker type: t3.small => aws-instance-type-too-small type
        default type: m6i.large => aws-instance-type-too-small type
        default type: m6i.large | master type: m6i.xlarge | says move `type` => aws-instance-type-too-small type
        default type: m9.huge | master type: m6i.xlarge => aws-instance-type-not-found type
        worker zones: [us-east-1a] | says $Za, $Zb and $Zc => aws-zone-not-found zones[0]
        worker type: m7i.xlarge, zones: [$Zd] | says can use $Za and $Zb" => aws-zone-not-found zones[0]
        worker zones: [$Za, $Za] => zone-duplicate zones[1]
        worker zones: [""] => aws-zone-not-found zones[0]
        worker zones: [$Zc] | facts zones>found>2>available false => aws-zone-not-found zones[0]
        facts zones>found>2>available false => passes
        platform region: EU_WEST => refused
        facts zones>found [] | facts regions {"found": {"$Z": false}} | says not enabled => aws-region-not-found region
        facts allTypes {"unknown": "denied"} => blocked
    "#,
    );
}

#[test]
fn defaults_follow_what_is_offered() {
    table(
        r#"
        facts allTypes>found>m6i.xlarge null | says "type": "m5.xlarge" => passes
        facts allTypes>found>m6i.xlarge>zones ["$Za"] | says "type": "m5.xlarge" => passes
        control replicas: 1 | compute replicas: 0 | says "type": "m6i.2xlarge" => passes
        worker type: m6i.large | facts allTypes>found>m6i.xlarge null | facts allTypes>found>m5.xlarge>zones ["$Za"] | says add `type: m5.xlarge` => aws-default-fails type
        worker type: m6i.large | facts allTypes>found>m6i.xlarge null | facts allTypes>found>m5.xlarge>zones ["$Za"] | render => warning aws-default-fails type
        # No default is offered in both zones, and the installer takes the first all the same.
        worker zones: [$Za, $Zb] | facts allTypes>found>m6i.xlarge>zones ["$Za"] | facts allTypes>found>m5.xlarge>zones ["$Zb"] => aws-zone-not-offered zones[1]
        $VPC | worker type: m7i.xlarge | says add `zones: [$Za, $Zb]` => aws-default-fails zones
        $VPC | worker type: m7i.xlarge | render => warning aws-default-fails zones
        $VPC | worker type: m7i.xlarge, zones: [$Za, $Zb] => passes
    "#,
    );
}

#[test]
fn the_bootstrap_needs_a_subnet_whose_zone_offers_its_type() {
    table(
        r#"
        $VPC | master type: m7i.xlarge, zones: [$Za] | says BootstrapNode => aws-default-fails id
        $VPC | master type: m7i.xlarge, zones: [$Za] | render | says is used instead => warning aws-default-fails id
        platform subnets: [$A1, $B1, $B3] | master type: m7i.xlarge | flags --openshift-version 4.18 | says leave out the subnets in $Zc => aws-default-fails subnets[2]
        platform vpc: {subnets: [{id: $A1, $INNER}, {id: $B1, $OUTER}, {id: $B3, roles: [{type: BootstrapNode}]}]} | master type: m7i.xlarge | says take the role => aws-default-fails id
        platform vpc: {subnets: [{id: $A1}]} | top publish: Internal | master type: m7i.xlarge => passes
    "#,
    );
}

#[test]
fn images_and_architectures() {
    table(
        r#"
        facts images>ami-0123456789abcdef0 "absent" => aws-ami-not-found amiID
        facts images>ami-0123456789abcdef0>found>state "pending" => aws-ami-not-found amiID
        worker amiID: ami-0unrecorded => blocked
        worker type: m6g.xlarge => aws-architecture type
        compute architecture: arm64 => aws-architecture amiID
        compute architecture: arm64 | facts allTypes {"unknown": "denied"} => aws-architecture amiID, blocked
        worker type: m6g.xlarge, amiID: ami-0a | facts images>ami-0a {"found": {"state": "available", "architecture": "arm64", "rootGib": 16}} => aws-architecture type
        compute architecture: arm64 | worker amiID: ami-0a | facts images>ami-0a {"found": {"state": "available", "architecture": "arm64", "rootGib": 16}} => passes
        facts images>ami-0123456789abcdef0>found>rootGib 200 | default rootVolume: {size: 150} => disk-too-small size
        worker type: m6i.xlarge, cpuOptions: {confidentialCompute: AMDEncryptedVirtualizationNestedPaging} => aws-architecture confidentialCompute
    "#,
    );
}

#[test]
fn volumes_keys_and_profiles() {
    table(
        r#"
        worker rootVolume: {type: gp2, size: 120, iops: 100} => aws-volume-invalid iops
        worker rootVolume: {type: gp9, size: 120} => aws-volume-invalid type
        worker rootVolume: {type: st1, size: 500} => aws-volume-invalid type
        worker rootVolume: {type: io1, size: 120} => aws-volume-invalid iops
        worker rootVolume: {type: io1, size: 120, iops: 6000} => passes
        worker rootVolume: {type: io1, size: 120, iops: 6001} => aws-volume-invalid iops
        worker rootVolume: {type: io1, size: 20000, iops: 4000} => aws-volume-invalid size
        worker rootVolume: {type: gp3} | flags --openshift-version 4.20 => aws-volume-invalid size
        worker rootVolume: {type: gp3} | flags --openshift-version 4.21 => passes
        default rootVolume: {type: gp3} => passes
        default rootVolume: {type: io1, size: 120, iops: 2000} | worker rootVolume: {type: gp2, size: 120} | flags --openshift-version 4.20 => warning aws-volume-invalid iops
        default rootVolume: {type: io1, size: 120, iops: 2000} | worker rootVolume: {type: gp2, size: 120} | flags --openshift-version 4.21 => aws-volume-invalid iops
        worker rootVolume: {type: gp2, size: 120, iops: 100} | flags --openshift-version 4.20 => aws-volume-invalid iops
        worker rootVolume: {throughput: 750} => passes
        worker rootVolume: {throughput: 751} => aws-volume-invalid throughput
        worker rootVolume: {type: gp2, size: 120, throughput: 125} => aws-volume-invalid throughput
        worker rootVolume: {size: 50} => warning disk-too-small size
        default rootVolume: {kmsKeyARN: "$KEY"} | facts keys>$KEY {"found": "Enabled"} => unchecked
        default rootVolume: {kmsKeyARN: "$KEY"} | facts keys>$KEY {"found": "Enabled"} | facts keySpecs>$KEY {"found": "SYMMETRIC_DEFAULT"} => passes
        default rootVolume: {kmsKeyARN: "$KEY"} | facts keys>$KEY {"found": "Enabled"} | facts keySpecs>$KEY {"found": "HMAC_256"} => aws-kms-key-unusable kmsKeyARN
        default rootVolume: {kmsKeyARN: "$KEY"} | facts keys>$KEY {"found": "Disabled"} => aws-kms-key-unusable kmsKeyARN
        default rootVolume: {kmsKeyARN: "$KEY"} | facts keys>$KEY "absent" => aws-kms-key-unusable kmsKeyARN
        default rootVolume: {kmsKeyARN: "arn:aws:kms:us-east-1:123456789012:key/k"} => aws-kms-key-unusable kmsKeyARN
        default iamProfile: demo-x7k2p-worker-profile => passes
        default iamProfile: p | facts profiles>p "absent" => aws-instance-profile-not-found iamProfile
        default iamProfile: p | facts profiles>p {"found": []} => aws-instance-profile-not-found iamProfile
        default iamRole: r | facts roles>r "absent" => aws-instance-profile-not-found iamRole
        worker iamRole: r, iamProfile: demo-x7k2p-worker-profile | facts roles>r "absent" => aws-instance-profile-not-found iamRole, config-conflict iamRole
    "#,
    );
}

#[test]
fn platform_settings() {
    table(
        r#"
        platform userTags: {team: a b, cost-centre: "7"} => passes
        platform userTags: {a: "", b: é, openshift.io/x: z} | flags --openshift-version 4.17 => passes
        platform userTags: {a: ""} | flags --openshift-version 4.18 => aws-tag-invalid a
        platform userTags: {a: ""}, propagateUserTags: true | flags --openshift-version 4.17 => aws-tag-invalid a
        platform userTags: {kubernetes.io/cluster/x: z} | flags --openshift-version 4.17 => aws-tag-invalid io/cluster/x
        platform userTags: {name: x} => aws-tag-invalid name
        platform userTags: {team: "a#b"} => aws-tag-invalid team
        platform userTags: {sub.openshift.io/x: z} => aws-tag-invalid io/x
        platform type: m5.xlarge | says defaultMachinePlatform => key-misplaced type
        platform hostedZone: Z1 => config-conflict hostedZone
        platform serviceEndpoints: [{name: ec2, url: "https://127.0.0.1:9/path"}] => schema-invalid-value url
        platform ipFamily: DualStackIPv4Primary, lbType: Classic | top featureSet: TechPreviewNoUpgrade => config-conflict ipFamily, config-conflict lbType
        worker hostPlacement: {affinity: DedicatedHost, dedicatedHost: [{id: h-1}]} | facts hosts {"found": {"h-1": "$Za"}} | facts hostTypes {"found": {}} | top featureSet: TechPreviewNoUpgrade => passes
        worker hostPlacement: {affinity: DedicatedHost, dedicatedHost: [{id: h-2}]} | facts hosts {"found": {"h-1": "$Za"}} | top featureSet: TechPreviewNoUpgrade => aws-resource-not-found id
        worker zones: [$Zb], hostPlacement: {affinity: DedicatedHost, dedicatedHost: [{id: h-1}]} | facts hosts {"found": {"h-1": "$Za"}} | top featureSet: TechPreviewNoUpgrade => config-conflict id
        master hostPlacement: {affinity: AnyAvailable} | top featureSet: TechPreviewNoUpgrade => config-conflict hostPlacement
    "#,
    );
}

#[test]
fn existing_subnets() {
    table(
        r#"
        $VPC => passes
        platform subnets: [$A1, $B1] => passes
        $ONE | platform subnets: [$A1, $B1] => config-conflict subnets
        platform subnets: [$A1, subnet-0b] | facts subnets>found>3>tags {} => aws-subnet-not-found subnets[1]
        platform subnets: [$A1, subnet-0b] | top networking: {machineNetwork: [{cidr: 10.1.0.0/16}]} => aws-subnet-not-found subnets[1], aws-subnet-range subnets[0]
        $ONE | top networking: {machineNetwork: [{cidr: 10.0.0.0/17}]} | says 10.0.128.0/20 => aws-subnet-range id
        $ONE | top networking: {machineNetwork: [{cidr: 10.0.0.0/17}]} | facts routeTables {"unknown": "denied"} => aws-subnet-range id, blocked
        $ONE | worker zones: [$Zb] | says they are in $Za => aws-zone-not-found zones[0]
        platform subnets: [$A1] => aws-subnet-layout subnets
        platform subnets: [$B1] => aws-subnet-layout subnets
        platform subnets: [$A1, $A2, $B1] | facts subnets>found>1>zone "$Za" => aws-subnet-layout subnets[1]
        $ONE | facts subnets>found>3>vpc "vpc-0other" => aws-subnet-layout id
        $ONE | facts subnets>found>0>freeAddresses 5 => aws-subnet-range id
        $ONE | facts subnets>found>0>freeAddresses 14 => passes
        $ONE | facts vpcs>found>vpc-0123456789abcdef0 {"kubernetes.io/cluster/other": "owned"} => aws-subnet-owned subnets
        $ONE | facts subnets>found>0>tags {"kubernetes.io/cluster/other": "owned"} => aws-subnet-owned id
        platform subnets: [$A1, $B1] | facts subnets>found>0>tags {"kubernetes.io/cluster/other": "owned"} | flags --openshift-version 4.19 => warning aws-subnet-owned subnets[0]
        $ONE | facts subnets>found>1>tags {} => aws-subnet-owned subnets
        platform subnets: [$A1, $B1] | facts subnets>found>1>tags {} | flags --openshift-version 4.18 => passes
        $ONE | default additionalSecurityGroupIDs: [sg-0ccccccccccccccc4] => passes
        $ONE | default additionalSecurityGroupIDs: [sg-0ccccccccccccccc4] | facts securityGroups>found>3>vpc "vpc-0other" => aws-security-group-not-found additionalSecurityGroupIDs[0], unchecked
        $ONE | default additionalSecurityGroupIDs: [sg-0d] | facts securityGroups>found>3>vpc "vpc-0other" | says and sg-0ccccccccccccccc3 (demo-x7k2p-node)" => aws-security-group-not-found additionalSecurityGroupIDs[0]
        default additionalSecurityGroupIDs: [sg-0ccccccccccccccc4] => config-conflict additionalSecurityGroupIDs
    "#,
    );
}

#[test]
fn subnet_roles() {
    table(
        r#"
        platform vpc: {subnets: [{id: $A1, $INNER}, {id: $B1, $OUTER}]} | facts subnets>found>1>tags {} => passes
        platform vpc: {subnets: [{id: $A1, $INNER}, {id: $B1, $OUTER}, {id: $B2}]} => aws-subnet-layout roles
        platform vpc: {subnets: [{id: $A1, $INNER}]} | says no subnet has the role => aws-subnet-layout subnets
        platform vpc: {subnets: [{id: $B1, $INNER}, {id: $A1, $OUTER}]} => aws-subnet-layout id, aws-subnet-layout id
        platform vpc: {subnets: [{id: $A1, $INNER}, {id: $A2, $INNER}, {id: $B1, $OUTER}]} | says ControlPlaneExternalLB and IngressControllerLB => aws-subnet-layout subnets
        platform vpc: {subnets: [{id: $A1, $INNER}, {id: $B1, $OUTER}]} | top publish: Internal => aws-subnet-layout roles
        platform vpc: {subnets: [{id: $A1, $INNER}, {id: $B1, $OUTER}, {id: $A2, roles: [{type: EdgeNode}]}]} => aws-subnet-layout id
    "#,
    );
}

#[test]
fn edge_pools() {
    table(
        r#"
        $LOCAL => passes
        $LOCAL | $OFFERED | edge zones: [$Z-lis-1a] | says "role": "edge" => passes
        $LOCAL | edge zones: [$Z-lis-1a] | facts allTypes>found>m6i.large>zones>+ "$Z-lis-1a" | says m6i.large => aws-zone-not-offered zones[0]
        $LOCAL | $OFFERED | edge zones: [$Z-lis-1a] | facts zones>found>3>optedIn false | says opt in to => aws-zone-not-found zones[0]
        $LOCAL | $OFFERED | worker zones: [$Z-lis-1a] => aws-zone-not-found zones[0]
        $LOCAL | $OFFERED | edge zones: [$Z-lis-1a] | default rootVolume: {iops: 4000} => warning aws-volume-invalid iops
        edge zones: [$Za] => aws-zone-not-found zones[0]
        edge type: m5.xlarge => aws-zone-not-found zones
        $ONE | edge type: m5.xlarge => aws-zone-not-found zones
        $LOCAL | $OFFERED | $EDGENET | platform subnets: [$A1, $B1, subnet-0e] | says "role": "edge" => passes
        $LOCAL | $OFFERED | $EDGENET | platform vpc: {subnets: [{id: $A1, $INNER}, {id: $B1, $OUTER}, {id: subnet-0e, roles: [{type: EdgeNode}]}]} | says "role": "edge" => passes
    "#,
    );
}

/// The limit is 64, and 8 vCPUs are running. The bootstrap and the masters take 16.
#[test]
fn quota() {
    table(
        r#"
        compute replicas: 10 => passes
        compute replicas: 11 | says L-1216C47A | says at least 68 => aws-quota replicas
        compute replicas: 11 | facts quotas>L-1216C47A {"unknown": "denied"} => unchecked
        compute replicas: 11 | facts running {"unknown": "denied"} => unchecked
        facts running>found {"g5.xlarge": 100} => passes
        worker type: g5.xlarge | facts allTypes>found>g5.xlarge {"vcpus": 4, "memoryMib": 16384, "architectures": ["x86_64"], "zones": ["$Za"]} | facts quotas>L-DB2E81BA {"found": 0} | says G and VT => aws-quota type, unchecked
    "#,
    );
}

#[test]
fn releases() {
    table(
        r#"
        flags --openshift-version 4.14 => passes
        flags --openshift-version 4.22 => passes
        flags --openshift-version 5.1 => warning release-unknown -
        flags --openshift-version 4.13 => refused
        $ONE | flags --openshift-version 4.18 => config-field-too-new subnets
        default iamProfile: demo-x7k2p-worker-profile | flags --openshift-version 4.16 => config-field-too-new iamProfile
        worker rootVolume: {throughput: 125} | flags --openshift-version 4.20 => config-field-too-new throughput
    "#,
    );
}

#[test]
fn the_limit_of_additional_groups_follows_the_release() {
    for (count, release, expected) in [(15, "4.15", true), (16, "4.15", false), (10, "4.16", true), (11, "4.16", false)]
    {
        let groups = vec!["sg-0ccccccccccccccc4"; count].join(", ");
        let changes = format!(
            "platform subnets: [subnet-0aaaaaaaaaaaaaaa1, subnet-0bbbbbbbbbbbbbbb1] | \
             worker additionalSecurityGroupIDs: [{groups}] | flags --openshift-version {release}"
        );
        assert_eq!(summary(&run("aws", &changes)) == "passes", expected, "{count} on {release}");
    }
}

#[test]
fn one_error_does_not_hide_the_next() {
    table(
        r#"
        worker type: t3.small, zones: [$Zc] | facts allTypes>found>t3.small>zones ["$Za"] => aws-instance-type-too-small type, aws-zone-not-offered zones[0]
        worker type: m6g.xlarge, zones: [$Zc] | facts allTypes>found>m6g.xlarge>zones ["$Za"] => aws-architecture type, aws-zone-not-offered zones[0]
        worker rootVolume: {type: st1, size: 20000} => aws-volume-invalid size, aws-volume-invalid type
        control replicas: 12 => config-replicas replicas
        platform subnets: [$A1, $B1] | facts vpcs>found>vpc-0123456789abcdef0 {"kubernetes.io/cluster/other": "owned"} | facts subnets>found>1>tags {} | flags --openshift-version 4.19 => aws-subnet-owned subnets, warning aws-subnet-owned subnets
        # The bootstrap's only subnet is in a zone that has no master.
        platform vpc: {subnets: [{id: $A1, $INNER}, {id: $B1, roles: [{type: IngressControllerLB}, {type: ControlPlaneExternalLB}]}, {id: $B3, roles: [{type: BootstrapNode}]}]} | master type: m6i.large | facts allTypes>found>m6i.large>zones ["$Za"] => aws-instance-type-too-small type, aws-zone-not-offered id
    "#,
    );
}

#[test]
fn a_machine_without_a_zone_is_checked_in_that_of_its_subnet() {
    let cases = [
        ("id: subnet-0aaaaaaaaaaaaaaa1", "passes"),
        ("id: subnet-0aaaaaaaaaaaaaaa3", "aws-zone-not-offered id"),
        ("filters: [{name: 'tag:Name', values: ['shared-private-*']}]", "aws-zone-not-offered values[0]"),
    ];
    for (subnet, expected) in cases {
        let edits = [
            ("availabilityZone: eu-west-1a", ""),
            ("instanceType: m6i.xlarge", "instanceType: m7i.xlarge"),
            ("id: subnet-0aaaaaaaaaaaaaaa1", subnet),
        ];
        assert_eq!(machine_set("aws", &edits), expected, "{subnet}");
    }
}

#[test]
fn a_reference_that_selects_nothing_is_reported() {
    let (subnet, ami, groups) = ("id: subnet-0aaaaaaaaaaaaaaa1", "id: ami-0123456789abcdef0", "securityGroups:");
    let cases = [
        (subnet, "filters: [{name: '', values: [a]}]", "aws-subnet-not-found name"),
        (subnet, "filters: [{}]", "aws-subnet-not-found name"),
        (subnet, "filters: [{name: 'tag:Name'}]", "aws-subnet-not-found values"),
        (subnet, "filters: [{name: 'tag:Name', values: ['*private*shared*']}]", "aws-subnet-not-found values[0]"),
        (subnet, "filters: [{name: 'tag:Name', values: ['']}]", "aws-subnet-not-found values[0]"),
        (subnet, "{id: subnet-0b, filters: [{}]}", "aws-subnet-not-found id"),
        (ami, "filters: [{name: 'tag:Name', values: []}]", "aws-ami-by-filter ami, aws-ami-not-found values"),
        (ami, "filters: [{name: 'tag:Name', values: ['']}]", "aws-ami-by-filter ami, blocked"),
        (groups, "securityGroups:\n          - filters: [{values: [a]}]", "aws-security-group-not-found name"),
        (groups, "securityGroups:\n          - {}", "warning provider-spec-ineffective securityGroups[0]"),
    ];
    for (old, new, expected) in cases {
        assert_eq!(machine_set("aws", &[(old, new)]), expected, "{new}");
    }
}

#[test]
fn every_suggested_type_passes() {
    let wrong = [
        ("master", "m6i.large"),
        ("master", "m6g.xlarge"),
        ("master", "m7i.xlarge"),
        ("worker", "m7i.xlrge"),
        ("worker", "t3.small"),
    ];
    for (pool, kind) in wrong {
        let with = |kind: &str| run("aws", &format!("{pool} type: {kind}, zones: [eu-west-1a, eu-west-1c]"));
        let findings = with(kind).exits(1).findings();
        let (_, suggested) = findings[0]["help"].as_str().unwrap().split_once("in all the zones: ").unwrap();
        for other in suggested.replace(" and ", ", ").split(", ") {
            assert_eq!(summary(&with(other)), "passes", "{other} for {kind}");
        }
    }
}

#[test]
fn references_that_only_a_manifest_makes() {
    let subnet = "id: subnet-0aaaaaaaaaaaaaaa1";
    let cases = [
        (subnet, "id: subnet-0aaaaaaaaaaaaaaa2", "aws-subnet-zone id"),
        (subnet, "filters: [{name: 'tag:Name', values: ['shared-private-*']}]", "passes"),
        (subnet, "filters: [{name: 'tag:Name', values: ['*-privat?-*-1?']}]", "passes"),
        (
            subnet,
            "filters: [{name: 'tag:Name', values: [demo-x7k2p-private-eu-west-1a]}]",
            "aws-subnet-not-found values[0]",
        ),
        (subnet, "filters: [{name: state, values: [available]}]", "blocked"),
        ("- demo-x7k2p-node", "- demo-x7k2p-worker-sg", "aws-security-group-not-found values[0]"),
        (
            "deviceIndex: 0",
            "loadBalancers: [{name: demo-x7k2p-int, type: network}]",
            "warning cluster-api-load-balancer loadBalancers",
        ),
        ("deviceIndex: 0", "loadBalancers: [{name: demo-int, type: network}]", "aws-load-balancer-not-found name"),
        ("deviceIndex: 0", "keyName: unrecorded", "blocked"),
        ("instanceType: m6i.xlarge", "instanceType: m6g.xlarge", "aws-architecture instanceType"),
    ];
    for (old, new, expected) in cases {
        assert_eq!(machine_set("aws", &[(old, new)]), expected, "{new}");
    }
}

#[test]
fn a_name_that_reads_as_a_number_stays_text() {
    let sandbox = Sandbox::new();
    sandbox.edit("examples/aws/install-config.yaml", "name: demo", "name: '716064e0'");
    sandbox
        .run("render examples/aws/install-config.yaml --facts examples/aws/facts.json --out out --infra-id 716064e0")
        .exits(0);
    let machine = sandbox.read("out/openshift/99_openshift-cluster-api_master-machines-0.yaml");
    assert!(machine.contains("cluster-api-cluster: \"716064e0\""), "{machine}");
}
