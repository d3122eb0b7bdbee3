//! `--expand`, with the real kustomize and Helm.

use super::*;

fn with_tools(files: &[(&str, &str)]) -> Sandbox {
    let mut sandbox = repository(files);
    sandbox.env("PATH", std::env::var_os("PATH").unwrap());
    sandbox
}

fn chart(name: &str) -> String {
    format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n")
}

#[test]
#[ignore = "needs kustomize"]
fn a_finding_is_traced_to_the_patch_or_to_the_base() {
    let sandbox = with_tools(&[
        ("base/kustomization.yaml", "resources: [all.yaml]\n"),
        (
            "base/all.yaml",
            &format!(
                "{}---\n{}",
                machine_set(),
                bad_health_check().replace("pool: a", "machine.openshift.io/cluster-api-machineset: gpu")
            ),
        ),
        ("a b/kustomization.yaml", "resources: [../base]\nnamePrefix: a-\npatches: [{path: size.yaml}]\n"),
        ("a b/size.yaml", &patch(&format!("instanceType: {TYPO}"))),
    ]);
    let run = sandbox.check_repo("--expand").exits(1).says("builds from repo/a b");
    assert_eq!(run.places(), [sandbox.place("a b/size.yaml", TYPO), sandbox.place("base/all.yaml", "most")]);
    sandbox.edit("repo/a b/size.yaml", TYPO, "m6i.large");
    sandbox.edit("repo/base/all.yaml", "most", "most # shiftvet: ignore[health-check-max-unhealthy] a test");
    assert_eq!(sandbox.check_repo("--expand").exits(0).json()["summary"]["suppressed"], 1);
}

#[test]
#[ignore = "needs kustomize"]
fn two_overlays_are_alternatives_and_an_unrelated_one_may_fail() {
    let sandbox = with_tools(&[
        ("base/kustomization.yaml", "resources: [gpu.yaml]\n"),
        ("base/gpu.yaml", &machine_set()),
        ("a/kustomization.yaml", "resources: [../base]\n"),
        ("b/kustomization.yaml", "resources: [../base]\n"),
        ("web/kustomization.yaml", "resources: [missing.yaml, role.yaml]\n"),
        ("web/role.yaml", "kind: Role\nrules: [{apiGroups: [machine.openshift.io]}]\n"),
    ]);
    assert_eq!(sandbox.check_repo("--expand --strict").exits(0).definitions(), ["base/gpu.yaml MachineSet whole"; 2]);
}

#[test]
#[ignore = "needs kustomize"]
fn a_failed_build_shows_no_secret() {
    let secret = "apiVersion: v1\nkind: Secret\nstringData: {key: hunter2}\n";
    let sandbox = with_tools(&[
        ("kustomization.yaml", "resources: [gpu.yaml, s.yaml]\n"),
        ("gpu.yaml", &machine_set()),
        ("s.yaml", secret),
    ]);
    assert!(!sandbox.check_repo("--expand").exits(3).says("missing metadata.name").output().contains("hunter2"));
}

#[test]
#[ignore = "needs helm"]
fn a_subchart_is_built_through_its_parent() {
    let pool = machine_set()
        .replace("m6i.xlarge", "{{ .Values.type }}")
        .replace("openshift-machine-api", "{{ .Release.Namespace }}");
    let sandbox = with_tools(&[
        ("Chart.yaml", &(chart("fleet") + "dependencies: [{name: pools, version: 1.0.0, alias: gpu}]\n")),
        ("values.yaml", &format!("gpu:\n  type: {TYPO}\n")),
        ("charts/vendored/Chart.yaml", &chart("pools")),
        ("charts/vendored/values.yaml", "type: m6i.large\n"),
        ("charts/vendored/templates/pool.yaml", &pool),
    ]);
    let run = sandbox.check_repo("--expand").exits(1);
    assert_eq!(run.places(), [sandbox.place("charts/vendored/templates/pool.yaml", "instanceType")]);
    assert_eq!(run.findings()[0]["related"][0]["file"], "repo/values.yaml");
}

#[test]
#[ignore = "needs helm"]
fn a_template_that_the_values_switch_off_is_listed_and_blocks_nothing() {
    let guarded = format!("{{{{- if .Values.enabled }}}}\n{}{{{{- end }}}}\n", bad_health_check());
    let sandbox = with_tools(&[
        ("Chart.yaml", &chart("a")),
        ("templates/a.yaml", &guarded),
        ("on, \"all\".yaml", "enabled: true\n"),
    ]);
    assert_eq!(sandbox.check_repo("--expand").exits(0).definitions(), ["templates/a.yaml MachineHealthCheck no"]);
    sandbox.write(
        "repo/shiftvet.yaml",
        "clusters: [{name: a, paths: [.], expand: true, helmValues: ['on, \"all\".yaml']}]\n",
    );
    sandbox.run("check --config repo/shiftvet.yaml --offline").exits(1);
}

#[test]
#[ignore = "needs kustomize"]
fn the_examples_proposal_is_refused_for_the_test_cluster_alone() {
    let sandbox = with_tools(&[]);
    let check = "check examples/fleet/proposals --config examples/fleet/shiftvet.yaml --expand --cluster";
    sandbox.run(&format!("{check} prod")).exits(0);
    sandbox.run(&format!("{check} test")).exits(1).says("aws-zone-not-offered").says("size.yaml:10");
}
