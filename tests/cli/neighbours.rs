//! Faults of copied MachineSets: Windows, images, prices, and a set against its neighbours.

use crate::support::Sandbox;
use crate::support::pools::{machine_set, prepare, summary};
use crate::support::table::{HEALTH_CHECK, edited};

const ROLE: &str = "        machine.openshift.io/cluster-api-machine-role: worker\n";

fn example_set(sandbox: &Sandbox, cloud: &str) -> (String, String) {
    let cluster = sandbox.read(format!("examples/{cloud}/cluster.yaml"));
    let set = cluster.split("---\n").find(|text| text.contains("\nkind: MachineSet\n")).unwrap();
    let value: serde_json::Value = serde_yaml::from_str(set).unwrap();
    (set.to_owned(), value["metadata"]["name"].as_str().unwrap().to_owned())
}

fn check_together(sandbox: &Sandbox, documents: &[&str]) -> String {
    sandbox.write("all.yaml", documents.join("\n---\n"));
    summary(&sandbox.run("check all.yaml --offline --format json"))
}

#[test]
fn a_windows_machine_has_both_its_label_and_its_user_data() {
    let labelled = format!("{ROLE}        machine.openshift.io/os-id: Windows\n");
    let (label, user_data) = ((ROLE, labelled.as_str()), ("worker-user-data", "windows-user-data"));
    for cloud in ["aws", "gcp"] {
        assert_eq!(machine_set(cloud, &[label, user_data]), "passes");
        assert_eq!(machine_set(cloud, &[label]), "machine-windows-incomplete name");
        assert_eq!(machine_set(cloud, &[user_data]), "machine-windows-incomplete name");
    }
    let sandbox = Sandbox::new();
    let (set, name) = example_set(&sandbox, "azure");
    let disk_alone = set.replace("osType: Linux", "osType: Windows").replace(&name, "windows-9");
    assert_eq!(check_together(&sandbox, &[&disk_alone]), "machine-windows-incomplete osType");
    let whole = disk_alone.replace(label.0, label.1).replace(user_data.0, user_data.1);
    assert_eq!(check_together(&sandbox, &[&whole]), "passes");
    assert_eq!(check_together(&sandbox, &[&whole.replace("windows-9", "windows-10")]), "machine-windows-name name");
}

#[test]
fn a_selector_overlaps_only_within_its_cluster() {
    let sandbox = Sandbox::new();
    let (set, name) = example_set(&sandbox, "aws");
    let renamed = set.replace(&format!("name: {name}"), "name: copy");
    assert_eq!(check_together(&sandbox, &[&set, &renamed]), "warning selector-overlap name");
    assert_eq!(check_together(&sandbox, &[&set, &set.replace(&name, "copy")]), "passes");
    assert_eq!(
        check_together(
            &sandbox,
            &[
                &set,
                &renamed.replace("api-cluster: ", "api-cluster: other-").replace("io/cluster/", "io/cluster/other-")
            ]
        ),
        "passes"
    );
    let wide = set.replacen(&format!("machineset: {name}"), "machine-role: worker", 1).replace(&name, "copy");
    assert_eq!(check_together(&sandbox, &[&set, &wide]), "warning selector-overlap name");
}

#[test]
fn a_public_load_balancer_is_missed_only_beside_a_set_that_has_one() {
    let sandbox = Sandbox::new();
    let (set, name) = example_set(&sandbox, "azure");
    let private: String =
        set.lines().filter(|line| !line.contains("publicLoadBalancer")).map(|line| format!("{line}\n")).collect();
    let copy = private.replace(&name, "copy");
    assert_eq!(check_together(&sandbox, &[&set, &copy]), "warning machine-no-egress name");
    assert_eq!(check_together(&sandbox, &[&private, &copy]), "passes");
}

#[test]
fn metal_needs_longer_to_start() {
    let sandbox = Sandbox::new();
    let (set, _) = example_set(&sandbox, "aws");
    let metal = regex::Regex::new("instanceType: .*").unwrap().replace(&set, "instanceType: m7i.metal-24xl");
    let check = edited(HEALTH_CHECK, &["pool: a => machine.openshift.io/cluster-api-machine-role: worker", "40% => 1"]);
    let slow = "warning health-check-startup-timeout nodeStartupTimeout";
    for (timeout, expected) in
        [("null", slow), ("9m60s", slow), ("10m1s", "passes"), ("'0'", "passes"), ("0s", "passes")]
    {
        assert_eq!(
            check_together(&sandbox, &[&metal, &format!("{check}  nodeStartupTimeout: {timeout}")]),
            expected,
            "{timeout}"
        );
    }
    assert_eq!(check_together(&sandbox, &[&set, &check]), "passes");

    prepare(&sandbox, "aws", "worker type: m6i.metal");
    sandbox.write("shiftvet.yaml", "machineHealthChecks: [{name: workers, spec: {maxUnhealthy: 1}}]");
    sandbox.run("check case.yaml --offline").exits(0).says("health-check-startup-timeout");
}

#[test]
fn a_spot_price_on_azure_is_a_quantity() {
    let priced = |price: &str| {
        let sandbox = Sandbox::new();
        let (set, _) = example_set(&sandbox, "azure");
        check_together(
            &sandbox,
            &[&set.replace("vmSize:", &format!("spotVMOptions: {{maxPrice: {price}}}\n          vmSize:"))],
        )
    };
    for price in ["0.05", "'0.05'", "'-1'", "50m", "null"] {
        assert_eq!(priced(price), "passes", "{price}");
    }
    for price in ["''", "0.05 USD", "'0,05'", "true"] {
        assert_eq!(priced(price), "provider-spec-refused maxPrice", "{price}");
    }
}

#[test]
fn a_set_of_another_region_is_told_so_once() {
    let sandbox = Sandbox::new();
    let (set, _) = example_set(&sandbox, "aws");
    let mut set: serde_json::Value = serde_yaml::from_str(&set).unwrap();
    let named = |name: &str| serde_json::json!({"filters": [{"name": "tag:Name", "values": [name]}]});
    let spec = &mut set["spec"]["template"]["spec"]["providerSpec"]["value"];
    spec["subnet"] = named("far-x-private");
    spec["securityGroups"] = vec![named("far-x-node"), named("far-x-lb")].into();
    spec["tags"] = serde_json::json!([{"name": "kubernetes.io/cluster/far-x", "value": "owned"}]);
    sandbox.write("set.json", set.to_string());
    let run = sandbox.check("aws", "set.json").exits(1).says("is in eu-west-1");
    assert_eq!(run.rules(), ["aws-subnet-not-found", "cluster-tag"]);
}

#[test]
fn an_ami_by_filter_is_a_warning_only_where_the_installer_writes_it() {
    let sandbox = Sandbox::new();
    let config = sandbox.read("examples/aws/install-config.yaml");
    let config: String =
        config.lines().filter(|line| !line.contains("amiID")).map(|line| format!("{line}\n")).collect();
    sandbox.write("config.yaml", &config);
    sandbox.write("stream.json", r#"{"architectures": {}}"#);
    let flags = "--facts examples/aws/facts.json --format json --openshift-version 4.15";
    let render =
        sandbox.run(&format!("render config.yaml --out dir --infra-id demo-b2c4d --coreos-stream stream.json {flags}"));
    assert_eq!(render.exits(0).rules(), ["aws-ami-by-filter"]);

    let consumed: String = config.lines().map(|line| format!("    {line}\n")).collect();
    sandbox
        .write("dir/manifests/cluster-config.yaml", format!("kind: ConfigMap\ndata:\n  install-config: |\n{consumed}"));
    sandbox.write("dir/manifests/cluster-infrastructure-02-config.yml", "status:\n  infrastructureName: demo-b2c4d\n");
    sandbox.write("dir/.openshift_install_state.json", "{}");
    for role in ["master", "worker"] {
        sandbox.write(format!("dir/openshift/99_openshift-cluster-api_{role}-user-data-secret.yaml"), "kind: Secret");
    }
    sandbox.run(&format!("check dir {flags}")).exits(0).says("aws-ami-by-filter");
    sandbox.run(&format!("render --install-dir dir {flags}")).exits(0);

    let set = sandbox.read("dir/openshift/99_openshift-cluster-api_worker-machineset-0.yaml");
    sandbox.write("dir/openshift/gpu.yaml", set.replace("-worker-eu-", "-gpu-eu-"));
    for command in ["check", "render --install-dir"] {
        let findings = sandbox.run(&format!("{command} dir {flags}")).exits(1).findings();
        let errors: Vec<_> = findings.iter().filter(|finding| finding["severity"] == "error").collect();
        assert!(
            matches!(errors[..], [only] if only["rule"] == "aws-ami-by-filter" && only["file"] == "dir/openshift/gpu.yaml"),
            "{errors:?}"
        );
    }
}
