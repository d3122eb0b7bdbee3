//! The GCP rules, over install-configs and manifests. `support::pools` explains the tables.

use serde_json::{Value, json};

use crate::cpms::parse;
use crate::support::Sandbox;
use crate::support::pools::{assert_table, machine_set, prepare, run};

const WORDS: &[(&str, &str)] = &[
    ("$NET", "platform network: shared, controlPlaneSubnet: control-plane, computeSubnet: workers"),
    ("$WORKERS", "facts subnets>>found>workers"),
    ("$IMAGE", "facts images>example-project/rhcos"),
    ("$QUOTA", "facts regionQuotas>found"),
    ("$HYPER", "osDisk: {diskType: hyperdisk-balanced}"),
    ("$OWN", "osImage: {project: example-project, name: rhcos}"),
    ("$USEKEY", "osDisk: {encryptionKey: {kmsKey: {name: k, keyRing: r}}}"),
    ("$KEY", "facts keys>projects/example-project/locations/europe-west4/keyRings/r/cryptoKeys/k"),
    ("$USETAG", "platform userTags: [{parentID: '1', key: k, value: v}]"),
    (
        "$ARM",
        "control architecture: arm64 | compute architecture: arm64 | facts images>example-project/rhcos>found>architecture \"ARM64\"",
    ),
    (
        "$SMALL",
        r#"{"found": {"offered": {"vcpus": 2, "memoryMib": 4096, "architecture": "amd64", "zones": ["europe-west4-a"]}}}"#,
    ),
    (
        "$FITS",
        r#"{"found": {"offered": {"vcpus": 6, "memoryMib": 24576, "architecture": "amd64", "zones": ["europe-west4-a"]}}}"#,
    ),
    (
        "$CUSTOM",
        r#"facts customTypes>europe-west4-b/n2-custom-6-24576 "absent" | facts customTypes>europe-west4-c/n2-custom-6-24576 "absent" | facts customTypes>europe-west4-a/n2-custom-6-24576"#,
    ),
    ("$A", "europe-west4-a"),
    ("$B", "europe-west4-b"),
    ("$C", "europe-west4-c"),
];

#[test]
fn projects_regions_and_zones() {
    assert_table(
        "gcp",
        WORDS,
        r#"
        facts locations>found {"regions": [], "zones": {}} => gcp-project-not-found projectID
        facts locations>found>zones {} | says us-central1 => gcp-region-not-found region
        facts locations {"unknown": "denied"} => blocked
        worker zones: [$A, europe-west4-z] | says $B => gcp-zone-not-found zones[1]
        worker zones: [us-central1-a] => gcp-zone-not-found zones[0]
        worker zones: [''] => gcp-zone-not-found zones[0]
        worker zones: [$A, $A] => zone-duplicate zones[1]
        facts locations>found>zones>$C false | worker zones: [$C] | says is down => gcp-zone-not-found zones[0]
        facts locations>found>zones>$C false => passes
        default zones: [europe-west4-z] | master zones: [$A] | worker zones: [$A] => gcp-zone-not-found zones[0]
        "#,
    );
}

#[test]
fn machine_types() {
    assert_table(
        "gcp",
        WORDS,
        r#"
        worker type: n2-standard-5 | says n2-standard-4 => gcp-type-not-found type
        worker type: m5.large | says n2-standard-2 => gcp-type-not-found type
        worker type: N2-standard-4 => gcp-type-not-found type
        master type: n2-standard-2 | says n2-standard-4 => gcp-type-too-small type
        master type: n1-standard-4 | worker type: n2-standard-2 => passes
        default type: n2-standard-2 => gcp-type-too-small type
        default type: n2-standard-2 | master type: n2-standard-4 => passes
        default type: n2-nope | master type: n2-standard-4 | worker type: n2-standard-4 => gcp-type-not-found type
        worker type: t2a-standard-4 | says arm64 => gcp-type-architecture type
        worker type: a2-highgpu-1g, zones: [$C] | compute replicas: 1 | says $A => gcp-type-not-in-zone zones[0]
        $CUSTOM $FITS | worker type: n2-custom-6-24576, zones: [$A] => passes
        $CUSTOM $FITS | worker type: n2-custom-6-24576, zones: [$B] => gcp-type-not-in-zone zones[0]
        $CUSTOM $FITS | worker type: n2-custom-6-24576 | says zones: ["$A"] => gcp-default-fails zones
        $CUSTOM $SMALL | worker type: n2-custom-6-24576, zones: [$A] => gcp-type-too-small type
        $CUSTOM {"found": {"refused": "odd"}} | worker type: n2-custom-6-24576 | says odd | says n2-standard-4 => gcp-type-not-found type
        worker type: n2-custom-8-32768 => blocked
        "#,
    );
}

#[test]
fn disks_by_series_zone_and_release() {
    assert_table(
        "gcp",
        WORDS,
        r#"
        worker type: n4-standard-4 | flags --openshift-version 4.21 | says hyperdisk-balanced => gcp-disk-not-for-series type, unchecked
        worker type: n4-standard-4 | flags --openshift-version 4.22 => unchecked
        default type: n4-standard-4 | flags --openshift-version 4.22 => gcp-disk-not-for-series type, unchecked
        default type: n4-standard-4 => unchecked
        worker $HYPER => gcp-default-fails zones, gcp-disk-not-for-series diskType, unchecked
        worker type: c3-standard-4, $HYPER | says $C => gcp-default-fails zones, unchecked
        worker type: c3-standard-4, $HYPER | render => warning gcp-default-fails zones, unchecked
        worker type: c3-standard-4, $HYPER, zones: [$C] => gcp-disk-not-in-zone zones[0], unchecked
        worker osDisk: {diskType: pd-standard} => passes
        master osDisk: {diskType: pd-standard} => gcp-disk-invalid diskType
        default osDisk: {diskType: pd-standard} => gcp-disk-invalid diskType
        master osDisk: {diskType: pd-balanced} | flags --openshift-version 4.15 => gcp-disk-invalid diskType
        worker osDisk: {diskType: pd-sdd} | says did you mean "pd-ssd" => gcp-disk-invalid diskType
        worker osDisk: {DiskSizeGB: 200} => passes
        worker osDisk: {diskSizeGB: 10} => disk-too-small diskSizeGB
        default osDisk: {diskSizeGB: 5} | master osDisk: {diskSizeGB: 128} | worker osDisk: {diskSizeGB: 128} => gcp-disk-invalid diskSizeGB
        master $HYPER | says to pd-ssd or pd-balanced" => gcp-default-fails zones, gcp-disk-not-for-series diskType, unchecked
        worker type: n4-standard-4 | flags --openshift-version 4.15 | says use another => gcp-disk-not-for-series type, unchecked
        default osDisk: {diskType: pd-balanced} | worker type: n4-standard-4 | says in the worker pool => gcp-disk-not-for-series diskType, unchecked
        default osDisk: {diskType: pd-extreme} | says to pd-ssd or pd-balanced" => gcp-disk-invalid diskType
        worker osDisk: {diskSizeGB: 70000} => gcp-disk-invalid diskSizeGB
        facts diskTypes>pd-ssd {"unknown": "denied"} => blocked
        "#,
    );
}

#[test]
fn images_and_features() {
    assert_table(
        "gcp",
        WORDS,
        r#"
        $IMAGE "absent" => gcp-image-not-found name
        $IMAGE>found>architecture "ARM64" => gcp-image-unusable name
        $IMAGE>found>deprecation "OBSOLETE" => gcp-image-unusable name
        $IMAGE>found>deprecation "DEPRECATED" => warning gcp-image-unusable name
        $IMAGE>found>diskGib 200 | default osDisk: {diskSizeGB: 150} | says 200 => disk-too-small diskSizeGB
        $IMAGE>found>hasUefi false | worker secureBoot: Enabled => gcp-image-unusable name
        default osImage: {name: rhcos} => schema-required project
        master secureBoot: Disabled => warning gcp-secure-boot-disabled secureBoot
        worker secureBoot: Disabled => passes
        worker secureBoot: '', onHostMaintenance: '', confidentialCompute: '' => passes
        worker secureBoot: Enable => schema-invalid-value secureBoot
        worker type: a2-highgpu-1g, onHostMaintenance: Migrate | compute replicas: 1 => gcp-host-maintenance onHostMaintenance
        worker type: n2d-standard-4, confidentialCompute: Enabled => gcp-host-maintenance onHostMaintenance
        worker type: n2d-standard-4, confidentialCompute: Enabled, onHostMaintenance: Terminate => passes
        worker confidentialCompute: Enabled, onHostMaintenance: Terminate | says n2d => gcp-confidential-series type
        worker type: c3-standard-4, confidentialCompute: IntelTrustedDomainExtensions, onHostMaintenance: Terminate | flags --openshift-version 4.18 => gcp-confidential-series confidentialCompute
        worker tags: [Web] => gcp-label-invalid tags[0]
        worker osImage: {project: example-project, name: family/rhcos} => schema-invalid-value name
        default osImage: {project: p, name: old} | facts images>p/old "absent" | master $OWN | worker $OWN => gcp-image-not-found name
        "#,
    );
}

#[test]
fn networks_and_dns() {
    assert_table(
        "gcp",
        WORDS,
        r#"
        $NET => passes
        platform network: shared => schema-required computeSubnet, schema-required controlPlaneSubnet
        $NET | $WORKERS null | says control-plane => gcp-subnet-not-found computeSubnet
        $NET | $WORKERS>network "old-shared" | says belongs to => gcp-subnet-not-found computeSubnet
        $NET | facts subnets>>found {} | facts networks> {"found": ["other"]} => gcp-network-not-found network
        $NET | $WORKERS>purpose "REGIONAL_MANAGED_PROXY" => gcp-subnet-unusable computeSubnet
        $NET | $WORKERS>range "10.9.0.0/24" | says machineNetwork => gcp-subnet-unusable computeSubnet
        $NET | $WORKERS>range "10.0.1.0/29" | compute replicas: 4 => passes
        $NET | $WORKERS>range "10.0.1.0/29" | compute replicas: 5 | says 4 addresses => gcp-subnet-unusable computeSubnet
        $NET | facts subnets> {"unknown": "denied"} => blocked
        $NET, networkProjectID: example-project => config-conflict networkProjectID, blocked
        $NET, networkProjectID: host | top credentialsMode: Manual | facts subnets>host "absent" => gcp-project-not-found networkProjectID
        $NET, networkProjectID: host | top credentialsMode: Manual | facts attachment {"found": {"project": "example-project", "host": ""}} => gcp-network-not-shared networkProjectID, blocked
        platform firewallRulesManagement: Unmanaged => config-conflict firewallRulesManagement
        facts publicDnsZones>found {"example.org": "z"} | says example.org => gcp-dns-zone-not-found baseDomain
        facts publicDnsZones>found {} | top publish: Internal => passes
        facts publicDnsZones>found {} | platform userProvisionedDNS: Enabled => passes
        facts dnsRecords>example/api.demo.example.com {"found": true} => gcp-dns-record-exists name
        "#,
    );
}

#[test]
fn accounts_keys_tags_and_labels() {
    assert_table(
        "gcp",
        WORDS,
        r#"
        worker serviceAccount: a@b | facts serviceAccounts>a@b "absent" => gcp-service-account serviceAccount
        default serviceAccount: a@b | facts serviceAccounts>a@b {"found": false} | says disabled => gcp-service-account serviceAccount
        worker serviceAccount: a@b => blocked
        worker $USEKEY | $KEY {"found": "ENABLED"} => passes
        worker $USEKEY | $KEY {"found": "DISABLED"} => gcp-kms-key name
        worker $USEKEY | $KEY "absent" => gcp-kms-key name
        worker $USEKEY | flags --openshift-version 4.19 => gcp-kms-key location
        worker osDisk: {encryptionKey: {kmsKey: {name: k, keyRing: r, location: us-central1}}} => gcp-kms-key location
        worker osDisk: {encryptionKey: {}} => schema-required kmsKey
        $USETAG | facts tags>1/k/v {"found": "t"} | facts projectTags {"found": []} => passes
        $USETAG | facts tags>1/k/v {"found": "t"} | facts projectTags {"found": ["1/k/v"]} => gcp-tag value
        $USETAG | facts tags>1/k/v "absent" | facts projectTags {"found": []} => gcp-tag value
        platform userTags: [{parentID: '1', key: k, value: v}, {parentID: '1', key: k, value: w}] | says second value => gcp-tag value, blocked, unchecked
        $USETAG => blocked, unchecked
        platform userLabels: [{key: team, value: a_b-1}] => passes
        platform userLabels: [{key: openshift-io-x, value: a}, {key: a, value: B}] => gcp-label-invalid key, gcp-label-invalid value
        "#,
    );
}

#[test]
fn quota_counts_the_bootstrap_disks_gpus_and_all_regions() {
    assert_table(
        "gcp",
        WORDS,
        r#"
        $QUOTA>N2_CPUS {"limit": 28, "used": 0} => passes
        $QUOTA>N2_CPUS {"limit": 27, "used": 0} | says 28 needed => gcp-quota replicas
        $QUOTA>SSD_TOTAL_GB {"limit": 895, "used": 0} | says 896 needed => gcp-quota replicas
        $QUOTA>CPUS {"limit": 0, "used": 0} => passes
        $QUOTA>CPUS {"limit": 11, "used": 0} | worker type: e2-standard-4 | says quota CPUS => gcp-quota type
        facts projectQuotas>found>CPUS_ALL_REGIONS {"limit": 32, "used": 8} | says CPUS_ALL_REGIONS => gcp-quota replicas
        facts projectQuotas>found {} => passes
        worker type: a2-highgpu-1g | says NVIDIA_A100_GPUS => gcp-quota type
        facts familyLimits>found>N4 8 | worker type: n4-standard-4 | says the limit is 8 => gcp-quota type, unchecked
        facts regionQuotas {"unknown": "denied"} => unchecked
        "#,
    );
}

#[test]
fn the_bootstraps_zone_has_to_work() {
    assert_table(
        "gcp",
        WORDS,
        r#"
        $ARM | says bootstrap machine to zone $A => gcp-default-fails zones
        $ARM | master zones: [$B] => gcp-default-fails zones[0]
        $ARM | master zones: [$C] | worker zones: [$B] => passes
        $ARM | default zones: [$B, $C] => passes
        $ARM | flags --openshift-version 4.16 => passes
        $ARM | render | says put it in zone $B => warning gcp-default-fails zones
        facts locations>found>zones>$A false | says which is down => gcp-default-fails zones
        "#,
    );
    let zone = |changes| run("gcp", changes).exits(0).json()["machines"][0]["zone"].clone();
    assert_eq!(zone("master zones: [europe-west4-c]"), "europe-west4-a", "where the installer alone puts it");
    assert_eq!(zone("master zones: [europe-west4-c] | render"), "europe-west4-c");
    assert_eq!(zone("master zones: [europe-west4-c] | flags --openshift-version 4.16"), "europe-west4-c");
}

/// The providerSpec of the first master.
fn rendered_master(changes: &str) -> Value {
    let sandbox = Sandbox::new();
    let (changes, release) = changes.rsplit_once(" @ ").unwrap();
    prepare(&sandbox, "gcp", changes);
    let flags = format!("--facts examples/gcp/facts.json --openshift-version {release} --infra-id id");
    sandbox.run(&format!("render case.yaml --out out {flags}")).exits(0);
    parse(sandbox.read("out/openshift/99_openshift-cluster-api_master-machines-0.yaml"))["spec"]["providerSpec"]["value"].take()
}

#[test]
fn masters_are_rendered_as_their_release_does() {
    let old = rendered_master("default tags: [web] @ 4.16");
    assert_eq!((&old["tags"], &old["targetPools"]), (&json!(["web", "id-master"]), &json!(["id-api"])));
    assert_eq!(rendered_master("top publish: Internal @ 4.16")["targetPools"], Value::Null);
    let new = rendered_master("default tags: [web] | master tags: [] @ 4.17");
    assert_eq!((&new["tags"], &new["targetPools"]), (&json!(["id-control-plane", "id"]), &Value::Null));

    let disk = |release: &str| {
        let changes = format!("default osDisk: {{diskType: pd-balanced}} | master type: n2-standard-8 @ {release}");
        rendered_master(&changes)["disks"][0]["type"].take()
    };
    assert_eq!(["4.21", "4.22", "5.0"].map(disk), ["pd-balanced", "pd-ssd", "pd-balanced"]);
}

#[test]
fn a_pools_key_inherits_its_location_only_where_the_installer_merges_first() {
    let location = |release: &str| {
        let key = |project, location| {
            format!(
                r#"facts keys>projects/{project}/locations/{location}/keyRings/r/cryptoKeys/k {{"found": "ENABLED"}}"#
            )
        };
        let keys = [key("", "global"), key("example-project", "global"), key("example-project", "europe-west4")];
        let layers = "default osDisk: {encryptionKey: {kmsKey: {name: k, keyRing: r, location: global}}} | \
                      master osDisk: {encryptionKey: {kmsKey: {name: k}}}";
        let master = rendered_master(&format!("{layers} | {} @ {release}", keys.join(" | ")));
        master["disks"][0]["encryptionKey"]["kmsKey"]["location"].clone()
    };
    assert_eq!(["4.19", "4.20", "5.0"].map(location), ["global", "europe-west4", "global"]);
}

#[test]
fn what_a_machine_set_may_hold() {
    const ADD: &str = "canIPForward: false";
    const N1: (&str, &str) = ("n2-standard-4", "n1-standard-4");
    const T4: (&str, &str) = (ADD, "gpus: [{type: nvidia-tesla-t4, count: 1}]");
    let cases: &[(&[(&str, &str)], &str)] = &[
        (&[], "passes"),
        (&[("zone: europe-west4-a", "zone: us-central1-a")], "provider-spec-refused zone"),
        (&[("zone: europe-west4-a", "zone: ''")], "provider-spec-refused zone"),
        (&[("zone: europe-west4-a", "zone: europe-west4-z")], "gcp-zone-not-found zone"),
        (&[("projects/example-project/global/images/rhcos", "rhcos")], "blocked"),
        (&[("machineType: n2-standard-4", "")], "warning provider-spec-ineffective machineType"),
        (&[("- demo-x7k2p-worker", "- Bad_Tag")], "gcp-label-invalid tags[0]"),
        (&[(ADD, "labels: {Team: a, é: '', b: C}")], "gcp-label-invalid Team, gcp-label-invalid b"),
        (&[(ADD, "provisioningModel: ''")], "schema-invalid-value provisioningModel"),
        (&[N1, T4, ("count: 1", "count: 3"), ("replicas: 3", "replicas: 0")], "gcp-gpu count"),
        (&[("projects/example-project/global/images/rhcos", "global/images/rhcos")], "gcp-image-not-found image"),
        (
            &[("n2-standard-4", "t2a-standard-4"), ("zone: europe-west4-a", "zone: europe-west4-b")],
            "gcp-image-unusable image",
        ),
        (&[("n2-standard-4", "n4-standard-4")], "gcp-disk-not-for-series type"),
        (&[("type: pd-ssd", "type: pd-extreme")], "gcp-disk-invalid type"),
        (&[("subnetwork: workers", "subnetwork: ''")], "provider-spec-refused subnetwork"),
        (&[("name: worker-user-data", "name: ''")], "provider-spec-refused name"),
        (&[N1, T4], "passes"),
        (&[T4], "gcp-gpu type"),
        (&[N1, T4, ("count: 1", "count: 8"), ("replicas: 3", "replicas: 0")], "gcp-gpu count"),
        (&[N1, T4, ("zone: europe-west4-a", "zone: europe-west4-b")], "gcp-gpu type"),
        (&[N1, T4, ("tesla-t4", "tesla-a100"), ("replicas: 3", "replicas: 0")], "gcp-gpu type"),
        (
            &[N1, T4, ("deletionProtection: false", "onHostMaintenance: Migrate")],
            "gcp-host-maintenance onHostMaintenance",
        ),
        (
            &[(ADD, "preemptible: true"), ("deletionProtection: false", "provisioningModel: Spot")],
            "provider-spec-refused preemptible",
        ),
        (
            &[("Config: {}", "Config: {virtualizedTrustedPlatformModule: Disabled}")],
            "provider-spec-refused virtualizedTrustedPlatformModule",
        ),
        (&[(ADD, "targetPools: [api]")], "blocked"),
    ];
    for (edits, expected) in cases {
        assert_eq!(machine_set("gcp", edits), *expected, "{edits:?}");
    }
}

#[test]
fn a_manifest_is_held_to_its_release() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.read("examples/gcp/cluster.yaml");
    let set = cluster.rsplit("---\n").next().unwrap().replace("n2-standard-4", "c3-standard-4");
    let tdx = "confidentialCompute: IntelTrustedDomainExtensions";
    for (old, new, [before, since], rule) in [
        ("pd-ssd", "hyperdisk-balanced", ["4.15", "4.16"], "gcp-disk-invalid"),
        ("canIPForward: false", tdx, ["4.18", "4.19"], "gcp-confidential-series"),
        ("canIPForward: false", "provisioningModel: Spot", ["4.20", "4.21"], "provider-spec-ineffective"),
    ] {
        sandbox.write(
            "set.yaml",
            set.replace(old, new).replace("deletionProtection: false", "onHostMaintenance: Terminate"),
        );
        let rules = |release| sandbox.check("gcp", &format!("set.yaml --openshift-version {release}")).rules();
        assert_eq!((rules(before), rules(since)), (vec![rule.to_owned()], vec![]));
    }
}

#[test]
fn a_preemptible_control_plane_is_warned_about() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.read("examples/gcp/cluster.yaml");
    sandbox
        .write("cpms.yaml", cluster.split("---\n").nth(1).unwrap().replace("canIPForward: false", "preemptible: true"));
    assert_eq!(sandbox.check("gcp", "cpms.yaml").exits(0).rules(), ["gcp-interruptible-control-plane"]);
}

#[test]
fn a_masked_or_sovereign_project_is_never_called_missing() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.read("examples/gcp/cluster.yaml");
    for (project, why) in [("xxxxxxxxxxxxxxx", "masked"), ("eu0:ours", "sovereign")] {
        let text = cluster.replace("projectID: example-project", &format!("projectID: {project}"));
        assert_eq!(sandbox.run_with(&["check", "-", "--format=json"], text).exits(3).says(why).rules(), [""; 0]);
    }
    run("gcp", "platform projectID: 'eu0:ours'").exits(2).says("sovereign");
}
