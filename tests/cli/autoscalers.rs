//! MachineAutoscalers and the ClusterAutoscaler.

use crate::support::{Run, Sandbox};

const AUTOSCALERS: &str = "examples/autoscalers/autoscalers.yaml";
const CLUSTER: &str = "examples/aws/cluster.yaml";

fn check(sandbox: &Sandbox) -> Run {
    sandbox.check("aws", &format!("{AUTOSCALERS} {CLUSTER}"))
}

fn annotate_set(sandbox: &Sandbox, annotations: &str) {
    let name = "  name: demo-x7k2p-worker-eu-west-1a\n";
    sandbox.edit(CLUSTER, name, &format!("{name}  annotations: {{{annotations}}}\n"));
}

#[test]
fn each_fault_gives_one_finding() {
    assert_eq!(check(&Sandbox::new()).exits(0).rules(), [""; 0]);
    for (old, new, rule, code) in [
        ("maxReplicas: 9", "maxReplicas: 2", "autoscaler-refused", 1),
        ("maxReplicas: 9", "maxReplicas: 3", "autoscaler-ineffective", 0),
        ("minReplicas: 3", "minReplicas: 4", "autoscaler-ineffective", 0),
        ("minReplicas: 3", "minReplicas: -1", "autoscaler-refused", 1),
        ("    apiVersion: machine.openshift.io/v1beta1\n", "", "autoscaler-target", 1),
        ("kind: MachineSet", "kind: MachineDeployment", "autoscaler-target", 1),
        ("worker-eu-west", "worker-eu-wets", "autoscaler-target", 0),
        ("namespace: openshift-machine-api", "namespace: default", "object-namespace", 0),
        ("kind: MachineAutoscaler", "kind: MachineAutoScaler", "object-kind", 1),
        ("name: default", "name: cluster", "object-name", 1),
        ("maxNodesTotal: 12", "maxNodesTotal: 11", "autoscaler-capped", 0),
        ("max: 64", "max: 47", "autoscaler-capped", 0),
        ("cores: {min: 0, max: 64}", "memory: {min: 0, max: 191}", "autoscaler-capped", 0),
        ("cores: {min: 0, max: 64}", "cores: {max: 64}", "schema-required", 1),
        ("cores: {min: 0, max: 64}", "gpus: [{type: t4, min: 0, max: 1}]", "autoscaler-ineffective", 0),
        ("delayAfterAdd: 10m", "delayAfterAdd: 1d", "autoscaler-refused", 1),
        ("delayAfterAdd: 10m", "utilizationThreshold: '1.0'", "autoscaler-refused", 1),
        ("delayAfterAdd: 10m", "utilizationThreshold: 0.5", "schema-wrong-type", 1),
        ("    enabled: true\n", "", "schema-required", 1),
        ("  scaleDown:", "  expanders: [Random, Random]\n  scaleDown:", "autoscaler-refused", 1),
    ] {
        let sandbox = Sandbox::new();
        sandbox.edit(AUTOSCALERS, old, new);
        assert_eq!(check(&sandbox).exits(code).rules(), [rule], "{new}");
    }
}

#[test]
fn what_is_not_among_the_files_is_listed_and_blocks_nothing() {
    let sandbox = Sandbox::new();
    let text = sandbox.read(AUTOSCALERS);
    sandbox.write(AUTOSCALERS, text.split_once("---\n").unwrap().1);
    let run = sandbox.run(&format!("check {AUTOSCALERS} --offline --strict")).exits(0);
    run.says("demo-x7k2p-worker-eu-west-1a").says("the ClusterAutoscaler");
}

#[test]
fn a_second_autoscaler_on_a_set_is_a_warning_unless_it_is_another_clusters() {
    let sandbox = Sandbox::new();
    let both = sandbox.read(AUTOSCALERS);
    let second = both.split_once("---\n").unwrap().1.replace("name: workers", "name: again");
    sandbox.write("a/all.yaml", &both);
    sandbox.write("b/all.yaml", both.replace("name: workers", "name: again"));
    assert_eq!(sandbox.run("check a b --offline --format json").rules(), [""; 0]);
    sandbox.write("a/second.yaml", second);
    assert_eq!(sandbox.run("check a b --offline --format json").rules(), ["autoscaler-target"]);
}

#[test]
fn capacity_annotations_have_to_parse_and_to_fit_the_type() {
    for (annotation, is_sound) in [
        ("cpu: '4'", true),
        ("memory: 15Gi", true),
        ("cpu: '16'", false),
        ("memory: 16GB", false),
        ("memory: '16384'", false),
        ("gpu-count: one", false),
    ] {
        let sandbox = Sandbox::new();
        annotate_set(&sandbox, &format!("capacity.cluster-autoscaler.kubernetes.io/{annotation}"));
        assert_eq!(check(&sandbox).exits(0).rules().is_empty(), is_sound, "{annotation}");
    }
}

#[test]
fn a_gpu_limit_counts_the_sets_with_its_label() {
    for (most, rules) in [(9, vec![]), (8, vec!["autoscaler-capped"])] {
        let sandbox = Sandbox::new();
        let cluster = sandbox.read(CLUSTER);
        let (before, after) = cluster.rsplit_once("      metadata: {}").unwrap();
        sandbox.write(CLUSTER, format!("{before}      metadata: {{labels: {{cluster-api/accelerator: t4}}}}{after}"));
        sandbox.edit(AUTOSCALERS, "cores: {min: 0, max: 64}", &format!("gpus: [{{type: t4, min: 0, max: {most}}}]"));
        assert_eq!(check(&sandbox).rules(), rules);
    }
}

#[test]
fn bounds_that_are_written_by_hand_are_held_against_the_limits() {
    let sandbox = Sandbox::new();
    let prefix = "machine.openshift.io/cluster-api-autoscaler-node-group";
    sandbox.write(AUTOSCALERS, sandbox.read(AUTOSCALERS).split_once("---\n").unwrap().0);
    annotate_set(&sandbox, &format!("{prefix}-min-size: '1', {prefix}-max-size: '10'"));
    assert_eq!(check(&sandbox).exits(0).rules(), ["autoscaler-capped"]);
}

#[test]
fn another_clusters_sets_do_not_count_against_the_limits() {
    let sandbox = Sandbox::new();
    let (cluster, autoscalers) = (sandbox.read(CLUSTER), sandbox.read(AUTOSCALERS));
    sandbox.write("in/a/all.yaml", format!("{cluster}---\n{autoscalers}"));
    let other = format!("{cluster}---\n{}", autoscalers.split_once("---\n").unwrap().1);
    sandbox.write("in/b/all.yaml", other.replace("demo-x7k2p", "else-m4q9z"));
    assert_eq!(sandbox.run("check in --offline --format json").exits(0).rules(), [""; 0]);
}

#[test]
fn a_copy_of_the_masters_adds_no_nodes() {
    let sandbox = Sandbox::new();
    let cluster = sandbox.read(CLUSTER);
    let masters: Vec<&str> = cluster.split("---\n").filter(|text| text.contains("kind: Machine\n")).collect();
    let set = cluster.rsplit("---\n").next().unwrap();
    sandbox.write(CLUSTER, format!("{}---\n{set}", masters.join("---\n")));
    sandbox.write("earlier/masters.yaml", masters.join("---\n"));
    sandbox.edit(AUTOSCALERS, "maxNodesTotal: 12", "maxNodesTotal: 11");
    sandbox.check("aws", &format!("{AUTOSCALERS} {CLUSTER} earlier")).exits(0).says("at least 12 Nodes");
}
