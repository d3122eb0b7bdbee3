//! Kustomizations and charts that are not built.

use super::*;

#[test]
fn a_base_is_not_blamed_for_what_an_overlay_sets() {
    let replacement = "replacements:\n- targets:\n  - select: {kind: MachineSet}\n    \
        fieldPaths: [spec.template.spec.providerSpec.value.instanceType]\n";
    let json_patch = "patches:\n- target: {kind: MachineSet, name: g.*}\n  patch: |\n    \
        - {op: replace, path: /spec/template/spec/providerSpec/value/instanceType, value: m6i.large}\n";
    let inline = format!("patchesStrategicMerge:\n- |\n{}", indented(&patch("instanceType: m6i.large"), 2));
    for change in [replacement, json_patch, &inline] {
        let sandbox = repository(&[
            ("base/kustomization.yaml", "resources: [gpu.yaml]\n"),
            ("base/gpu.yaml", &machine_set().replace("m6i.xlarge", "SET_BY_OVERLAY")),
            ("prod/kustomization.yaml", &format!("resources: [../base]\n{change}")),
        ]);
        assert_eq!(sandbox.check_repo("").exits(3).definitions()[0], "base/gpu.yaml MachineSet part");
        sandbox.edit("repo/base/gpu.yaml", "volumeType", "volumeTpye");
        let run = sandbox.run(&format!("check repo/prod {FACTS}")).exits(1);
        assert_eq!(run.places(), [sandbox.place("base/gpu.yaml", "volumeTpye")]);
    }
}

#[test]
fn a_resource_that_nothing_patches_is_judged_whole() {
    let kustomization = "resources: [gpu.yaml, ../repo]\npatches:\n- target: {kind: Deployment}\n  patch: '[{op: remove, path: /spec}]'\n";
    let sandbox = repository(&[("kustomization.yaml", kustomization), ("gpu.yaml", &machine_set())]);
    assert_eq!(sandbox.check_repo("").exits(0).definitions(), ["gpu.yaml MachineSet whole"]);
}

#[test]
fn a_patch_is_judged_for_what_it_says_even_if_it_is_named_alone() {
    let sandbox = repository(&[
        ("kustomization.yaml", "patches: [{path: a/size.yaml}]\n"),
        ("a/size.yaml", &patch("instanceType: x")),
    ]);
    sandbox.run("check repo/a/size.yaml --offline").exits(3).says("--expand");
    sandbox.edit("repo/a/size.yaml", "instanceType: x", "instanceType: x\n          deviceIndex: one");
    assert_eq!(sandbox.check_repo_offline("").exits(1).rules(), ["schema-wrong-type"]);
}

#[test]
fn any_file_among_a_charts_templates_is_listed() {
    let sandbox = repository(&[
        ("Chart.yaml", "name: a\n"),
        ("templates/pools/health.txt", HEALTH_CHECK),
        ("templates/NOTES.txt", HEALTH_CHECK),
    ]);
    assert_eq!(
        sandbox.check_repo_offline("").exits(3).definitions(),
        ["templates/pools/health.txt MachineHealthCheck part"]
    );
}

#[test]
fn a_build_that_hangs_is_ended_and_a_missing_tool_is_told_once() {
    let overlay = "resources: [../base]\n";
    let mut sandbox = repository(&[
        ("base/kustomization.yaml", "resources: [gpu.yaml]\n"),
        ("base/gpu.yaml", &machine_set()),
        ("a/kustomization.yaml", overlay),
        ("b/kustomization.yaml", overlay),
    ]);
    let tools = sandbox.path("tools");
    sandbox.env("PATH", &tools);
    assert_eq!(sandbox.run("check repo --offline --expand").exits(3).stdout.matches("is on the PATH").count(), 1);
    sandbox.write("tools/kubectl", "#!/bin/sh\nexec /bin/sleep 600\n");
    Run::of(sandbox.command("/bin/chmod").arg("+x").arg(tools.join("kubectl")), "").exits(0);
    sandbox.run("check repo --offline --expand --timeout 0.2").exits(3).says("raise --timeout");
}

#[test]
fn the_hook_judges_what_a_changed_file_feeds() {
    let overlay = "resources: [../base]\npatches: [{path: ops.yaml, target: {kind: MachineSet}}]\n";
    let sandbox = repository(&[
        ("base/kustomization.yaml", "resources: [gpu.yaml]\n"),
        ("base/gpu.yaml", &machine_set().replace("m6i.xlarge", "SET_BY_OVERLAY")),
        ("prod/kustomization.yaml", overlay),
        (
            "prod/ops.yaml",
            "- {op: replace, path: /spec/template/spec/providerSpec/value/instanceType, value: m6i.large}\n",
        ),
        ("chart/Chart.yaml", "name: a\n"),
        ("chart/values.yaml", "limit: 1\n"),
        ("chart/templates/a.yaml", HEALTH_CHECK),
    ]);
    for changed in ["base/gpu.yaml", "prod/ops.yaml", "chart/values.yaml"] {
        sandbox.run(&format!("check --allow-empty repo/{changed} {FACTS}")).exits(3).says("--expand");
    }
    sandbox.edit("examples/fleet/shiftvet.yaml", "m6i.xlarge", TYPO);
    sandbox.run("check --allow-empty examples/fleet/shiftvet.yaml --config examples/fleet/shiftvet.yaml").exits(1);
}

#[test]
fn an_object_in_a_charts_values_is_listed() {
    let values = format!("extra:\n{}texts:\n  a: |\n{}", item(HEALTH_CHECK), indented(HEALTH_CHECK, 4));
    let run = repository(&[("Chart.yaml", "name: a\n"), ("values.yaml", &values)]).check_repo_offline("").exits(3);
    assert_eq!(run.definitions(), ["values.yaml MachineHealthCheck no"; 2]);
}

#[test]
fn a_misspelt_size_is_found_in_a_patch_that_names_no_cloud() {
    let run = repository(&[("patch.yaml", &patch("instanceTyp: m6i.large"))]).check_repo_offline("").exits(1);
    assert_eq!(run.rules(), ["key-misspelt"]);
}
