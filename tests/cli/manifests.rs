//! The forms that manifests come in, and the rules that need no cloud.

use crate::support::Sandbox;
use crate::support::table::{HEALTH_CHECK, MACHINE_SET, edited, judge};

#[test]
fn objects_that_the_cluster_refuses_or_never_acts_on() {
    judge(
        MACHINE_SET,
        &[
            (&["v1beta1 => v1"], "object-kind apiVersion"),
            (&["kind: MachineSet => kind: Machineset"], "object-kind kind: MachineSet"),
            (&["name: workers => name: Workers"], "object-name name"),
            (&["name: workers => generateName: workers-"], ""),
            (&["name: workers => name: Workers, generateName: workers-"], "object-name name"),
            (&["name: workers => name: workers, annotations: {a b: c}"], "schema-invalid-value a b"),
            (&["openshift-machine-api => default"], "?object-namespace namespace"),
            (&["replicas: 0 => replicas: -1"], "machine-never-created replicas"),
            (&["replicas: 0 => Replicas: 0"], "key-misspelt Replicas"),
            (&["replicas: 0 => replicas: 0\n  replicas: 1"], "key-duplicate replicas"),
            (&["replicas: 0 => deletePolicy: newest"], "schema-invalid-value deletePolicy"),
            (&["{pool: a} => {pool: b}"], "selector-mismatch matchLabels.pool"),
            (&["{pool: a} => {}"], "selector-mismatch selector"),
            (&["matchLabels: {pool: a} => matchExpressions: [{key: pool, operator: In, values: [a, b]}]"], ""),
            (
                &["matchLabels: {pool: a} => matchExpressions: [{key: pool, operator: in, values: [a]}]"],
                "schema-invalid-value operator",
            ),
            (&["{pool: a} => &labels {pool: a}", "{pool: a, => {<<: *labels, pool: a,"], ""),
            (&["role: worker => role: master", "general.large => general.xlarge"], "machine-user-data name"),
            (&["worker-user-data => master-user-data"], "?machine-user-data name"),
            (
                &["      providerSpec =>       taints: [{key: a, effect: Never}]\n      providerSpec"],
                "machine-never-created effect",
            ),
            (&["    spec:\n      providerSpec =>     providerSpec"], "key-misplaced providerSpec"),
            (&["kind: MachineSet\n => "], "object-kind: has no `kind`"),
            (&["  template: => status:"], "machine-never-created spec.template"),
            (&["OpenstackProviderSpec => [a]"], "schema-wrong-type kind"),
            (&["flavor => flavour"], "key-misspelt flavour"),
            (&["rhcos => rhcos\n          trunk: 'true'"], "schema-wrong-type trunk"),
            (&["rhcos => rhcos\n          serverGroupName: 1"], "schema-wrong-type serverGroupName: \"1\""),
            (&["rhcos => rhcos\n          fromTheFuture: 1"], "?key-unknown fromTheFuture"),
            (&["machines}}] => machines}}]\nstatus: {a: [b]}"], ""),
        ],
    );
    judge(
        &format!("{MACHINE_SET}---\n{MACHINE_SET}"),
        &[(&[], "object-duplicate name"), (&["workers => others", "pool: a => pool: b", "pool: a => pool: b"], "")],
    );
}

#[test]
fn a_control_plane_machine_set_beside_its_machines() {
    let second = "        platform: OpenStack => ";
    let domain = |zone: &str, volume: &str| {
        format!("{second}        - {{availabilityZone: {zone}{volume}}}\n        platform: OpenStack")
    };
    let volume = ", rootVolume: {availabilityZone: store-a, volumeType: ssd}";
    let drift = "?cpms-replaces-machines value";
    judge(
        &Sandbox::new().read("examples/openstack/cluster.yaml"),
        &[
            (&["name: cluster => name: masters"], "object-name name"),
            (&["replicas: 3 => replicas: 4"], "schema-invalid-value replicas"),
            (&["general.xlarge => general.2xlarge"], &format!("{drift}: flavor")),
            (&["master-user-data => worker-user-data"], &format!("{drift}; machine-user-data name")),
            (&[&domain("hall-a", volume)], "?cpms-failure-domains openstack[1]"),
            (&[&domain("nope", volume)], &format!("openstack-zone-not-found openstack[1].availabilityZone; {drift}")),
            (
                &[&domain("hall-b", "")],
                &format!("?cpms-failure-domains openstack[1]; {drift}; ?openstack-volume-zone-not-found"),
            ),
            (
                &[
                    "image: \"\" => image: rhcos",
                    "            rootVolume:\n              diskSize: 100\n              sourceUUID: rhcos\n => ",
                ],
                &format!("?cpms-failure-domains rootVolume: dropped; {drift}"),
            ),
        ],
    );
}

#[test]
fn health_checks() {
    judge(
        HEALTH_CHECK,
        &[
            (&[], ""),
            (&["40% => 1"], ""),
            (&["40% => '2'"], ""),
            (
                &["40% => randomstring"],
                "health-check-max-unhealthy maxUnhealthy: \"randomstring\" is not allowed, and remediation would be blocked",
            ),
            (&["40% => 101%"], "health-check-max-unhealthy maxUnhealthy"),
            (&["40% => 2.5"], "health-check-max-unhealthy maxUnhealthy"),
            (&["40% => '-1'"], "health-check-max-unhealthy maxUnhealthy"),
            (&["40% => 0"], "?health-check-never-acts maxUnhealthy"),
            (&["40% => 33%"], "?health-check-never-acts maxUnhealthy: 34%"),
            (&["maxUnhealthy => maxUnavailable"], "key-misspelt maxUnavailable: maxUnhealthy"),
            (&["300s => 1h2.5m"], ""),
            (&["300s => 1d"], "health-check-duration timeout"),
            (&["300s => 300"], "schema-wrong-type timeout: such as 300s"),
            (&[", timeout: 300s => "], "?health-check-too-eager timeout"),
            (&["maxUnhealthy: 40% => nodeStartupTimeout: '0'"], ""),
            (&["maxUnhealthy: 40% => nodeStartupTimeout: 0abc"], "health-check-duration nodeStartupTimeout"),
            (&["'False' => False"], "schema-wrong-type status: \"False\""),
            (&["'False' => false"], "schema-wrong-type status: \"False\""),
            (&["'False' => 'false'"], "?health-check-never-acts status"),
            (&["'False' => 'True'"], "?health-check-too-eager status"),
            (&["Ready => ready"], "?health-check-never-acts type"),
            (&["Ready, status: 'False' => Terminating, status: 'True'", "300s => 0s"], ""),
            (
                &["\n  - {type: Ready, status: 'False', timeout: 300s} =>  []"],
                "schema-invalid-value unhealthyConditions",
            ),
            (&["{pool: a} => {}"], "?health-check-too-eager selector"),
        ],
    );
    judge(
        &format!("{HEALTH_CHECK}---\n{MACHINE_SET}"),
        &[
            (&["replicas: 0 => replicas: 3"], ""),
            (&["replicas: 0 => replicas: 2"], "?health-check-never-acts maxUnhealthy: the 2 machines"),
            (&["{pool: a} => {pool: b}"], "?health-check-never-acts selector: matches none"),
        ],
    );
}

#[test]
fn every_form_of_input_is_judged_at_the_right_line() {
    let bad = edited(HEALTH_CHECK, &["40% => wrong"]);
    let item = format!("- {}", bad.trim_end().replace('\n', "\n  "));
    let json = r#"{"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineHealthCheck", "metadata": {"name": "a"},
	"spec": {"selector": {"matchLabels": {"a": "b"}},
		"maxUnhealthy": "wrong"}}"#;
    let other = "apiVersion: cluster.x-k8s.io/v1beta1\nkind: MachineHealthCheck\nspec: {maxUnhealthy: x}\n";
    let sandbox = Sandbox::new();
    for (text, skipped) in [
        (bad.clone(), 0),
        (format!("---\n# Source: chart/empty.yaml\n---\n{other}...\n--- # next\n{bad}---\n"), 1),
        (format!("{other}---#next\n{bad}"), 1),
        (format!("%YAML 1.1\n---\n{bad}"), 0),
        (format!("apiVersion: v1\nitems:\n- kind: Secret\n{item}\nkind: List\nmetadata: {{resourceVersion: ''}}\n"), 1),
        (json.to_owned(), 0),
        (format!("{{\"kind\": \"MachineHealthCheckList\", \"items\": [{json}]}}"), 0),
        (format!("{{\"kind\": \"Secret\"}}\n{json}\n{{\n}}\n"), 2),
    ] {
        let report = sandbox.run_with(&["check", "-", "--offline", "--format=json"], &text).exits(1).json();
        let line = text.lines().position(|line| line.contains("wrong")).unwrap() + 1;
        let findings = report["findings"].as_array().unwrap();
        assert_eq!((findings.len(), &findings[0]["line"]), (1, &line.into()), "{text}\n{report:#}");
        assert_eq!(report["summary"]["skipped"], skipped, "{text}");
    }
}

#[test]
fn a_broken_document_or_file_does_not_stop_the_rest() {
    let sandbox = Sandbox::new();
    let bad = edited(HEALTH_CHECK, &["40% => wrong"]);
    sandbox.write("in/a.yaml", format!("a: 'open\n---\n{bad}"));
    sandbox.write("in/b.yml", [HEALTH_CHECK.as_bytes(), b"# caf\xe9\n"].concat());
    sandbox.write("in/deep/c.YAML", &bad);
    sandbox.write("in/.hidden/d.yaml", &bad);
    sandbox.write("in/notes.txt", &bad);
    let rules = sandbox.run("check in in/a.yaml --offline --format json").exits(1).rules();
    assert_eq!(rules, ["yaml-syntax", "health-check-max-unhealthy", "yaml-syntax", "health-check-max-unhealthy"]);
}

#[test]
fn nothing_to_check_is_never_a_pass() {
    let sandbox = Sandbox::new();
    for text in ["", "# nothing\n", "kind: Secret\n", "kind: List\nitems: []\n"] {
        sandbox.run_with(&["check", "-", "--offline"], text).exits(2).says("found no install-config");
    }
    sandbox.run("check missing.yaml --offline").exits(2).says("missing.yaml");
}

#[test]
fn clouds_mix_and_other_platforms_are_unverified() {
    let sandbox = Sandbox::new();
    let facts = "--facts examples/aws/facts.json --facts examples/azure/facts.json";
    let all = format!("examples/aws/cluster.yaml examples/azure/cluster.yaml examples/openstack/cluster.yaml {facts}");
    assert_eq!(sandbox.check("openstack", &all).exits(0).rules(), [""; 0]);
    sandbox.write("other.yaml", edited(MACHINE_SET, &["OpenstackProviderSpec => VSphereMachineProviderSpec"]));
    sandbox.run("check other.yaml").exits(3).says("VSphereMachineProviderSpec");
    sandbox.edit("other.yaml", "{pool: a}", "{pool: b}");
    assert_eq!(sandbox.run("check other.yaml --format json").exits(1).rules(), ["selector-mismatch"]);
}

/// The fields in which `check` and `cpms` find the example's set to differ from its Machines. An edit of the set
/// comes first, then those of every object.
fn drift(cloud: &str, of_set: (&str, &str), of_all: &[(&str, &str)]) -> [Option<String>; 2] {
    let sandbox = Sandbox::new();
    let name = format!("examples/{cloud}/cluster.yaml");
    sandbox.write("cluster.yaml", sandbox.read(&name).replacen(of_set.0, of_set.1, 1));
    assert_ne!(sandbox.read("cluster.yaml"), sandbox.read(&name));
    for (old, new) in of_all {
        sandbox.write("cluster.yaml", sandbox.read("cluster.yaml").replace(old, new));
    }
    ["check", "cpms"].map(|command| {
        let flags = format!("--facts examples/{cloud}/facts.json --format json --openshift-version 4.20");
        let findings = sandbox.run(&format!("{command} cluster.yaml {flags}")).findings();
        let warning = findings.iter().find(|finding| finding["rule"] == "cpms-replaces-machines")?;
        let (_, rest) = warning["message"].as_str()?.split_once(" in ")?;
        Some(rest.split_once(", so")?.0.to_owned())
    })
}

#[test]
fn a_default_that_the_cluster_may_give_is_no_drift() {
    let in_both = |field: &str| [Some(field.to_owned()), Some(field.to_owned())];
    assert_eq!(drift("aws", ("region: eu-west-1", ""), &[]), [None, None]);
    assert_eq!(drift("aws", ("instanceType: m6i.xlarge", ""), &[("m6i.xlarge", "m6g.large")]), [None, None]);
    assert_eq!(drift("aws", ("instanceType: m6i.xlarge", ""), &[]), in_both("instanceType"));

    let image = ["offer: rhcos", "publisher: example", "sku: gen2", "type: MarketplaceNoPlan", "version: \"1.0.0\""];
    let image = image.join("\n              ");
    assert_eq!(drift("azure", (&image, ""), &[("publisher: example", "publisher: azureopenshift")]), [None, None]);
    assert_eq!(drift("azure", (&image, ""), &[]), in_both("image"));
    assert_eq!(drift("azure", ("location: westeurope", ""), &[])[0].as_deref(), Some("location"));
}

#[test]
fn a_value_that_cannot_be_read_is_no_drift_and_hides_none() {
    let (size, quoted) = ("volumeSize: 120", "volumeSize: '120'");
    assert_eq!(drift("aws", (size, quoted), &[]), [None, None]);
    assert_eq!(drift("aws", ("id: ami-0123456789abcdef0", "id: []"), &[]), [None, None]);
    assert_eq!(drift("aws", ("availabilityZone: eu-west-1a", "availabilityZone: []"), &[]), [None, None]);
    let [checked, _] = drift("aws", ("m6i.xlarge", "m6i.2xlarge"), &[(size, quoted)]);
    assert_eq!(checked.as_deref(), Some("instanceType"));
}
