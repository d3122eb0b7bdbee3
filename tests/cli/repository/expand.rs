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

#[test]
#[ignore = "needs kustomize and helm"]
fn what_a_build_leaves_out_keeps_the_run_from_passing() {
    let idle = "resources: [gpu.yaml]\npatches: [{path: size.yaml, target: {kind: MachineSet, name: other}}]\n";
    let guarded = format!(
        "{{{{- if lookup \"v1\" \"Node\" \"\" \"\" }}}}\n{}{{{{- end }}}}\n",
        HEALTH_CHECK.replace("workers", "b")
    );
    let cases: [&[(&str, &str)]; 4] = [
        &[("kustomization.yaml", idle), ("gpu.yaml", &machine_set()), ("size.yaml", &patch("instanceType: m6i.large"))],
        &[
            ("a/kustomization.yaml", "resources: [../b, c.yaml]"),
            ("b/kustomization.yaml", "resources: [../a]"),
            ("a/c.yaml", HEALTH_CHECK),
        ],
        &[("Chart.yaml", &chart("a")), ("templates/a.yaml", &format!("{HEALTH_CHECK}---\n{guarded}"))],
        &[
            ("kustomization.yaml", "helmCharts: [{name: a}]"),
            ("charts/a/Chart.yaml", &chart("a")),
            ("charts/a/templates/a.yaml", HEALTH_CHECK),
        ],
    ];
    for files in cases {
        with_tools(files).check_repo_offline("--expand").exits(3);
    }
}

#[test]
#[ignore = "needs kustomize"]
fn an_install_config_in_a_built_secret_keeps_its_lines_and_comments() {
    let config = Sandbox::new().read("examples/aws/install-config.yaml") + "colour: blue\n";
    let secret = format!(
        "apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\nstringData:\n  install-config.yaml: |\n{}",
        indented(&config, 4)
    );
    let sandbox = with_tools(&[("kustomization.yaml", "resources: [a.yaml]"), ("a.yaml", &secret)]);
    assert_eq!(sandbox.check_repo("--expand").exits(0).places(), [sandbox.place("a.yaml", "colour")]);
    sandbox.edit("repo/a.yaml", "blue", "blue # shiftvet: ignore[key-unknown] ours");
    sandbox.check_repo("--expand --strict").exits(0);
}

#[test]
#[ignore = "needs helm"]
fn a_chart_is_built_for_an_included_file_and_an_unset_value_is_no_placeholder() {
    let sandbox = with_tools(&[
        ("Chart.yaml", &chart("a")),
        ("templates/a.yaml", "{{ tpl (.Files.Get \"files/a.yaml\") . }}"),
        ("files/a.yaml", &HEALTH_CHECK.replace("40%", "{{ \"most\" }}")),
    ]);
    assert_eq!(sandbox.check_repo_offline("--expand").exits(1).rules(), ["health-check-max-unhealthy"]);
    repository(&[("a.yaml", &HEALTH_CHECK.replace("40%", "<no value>"))]).check_repo_offline("").exits(1);
}
