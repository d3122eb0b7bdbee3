//! Which files of a folder are read, and which of them are ours.

use super::*;

#[test]
fn files_that_only_look_like_ours_change_nothing() {
    let sandbox = repository(&[
        ("health.yaml", HEALTH_CHECK),
        ("values.yaml", "baseDomain: example.com\nplatform: aws\npullSecret: x\ncompute: {replicas: 2}\n"),
        ("vars.yaml", "- apiVersion: machine.openshift.io/v1beta1\n  kind: MachineSet\n  name: a\n"),
        ("spec.yaml", "apiVersion: machine.openshift.io/v1beta1\nkind: AWSMachineProviderConfig\nami: {}\n"),
        ("tasks/install-config.yml", "- name: Write it\n  template: {src: a, dest: b}\n"),
        ("robot.yaml", "kind: Machine\nspec: {controlPlane: arm}\n"),
        ("broken.yaml", "note: scale the MachineSet\n\tlater: [\n"),
        ("deep.json", &format!("{}\"MachineSet\"{}", "[".repeat(99), "]".repeat(99))),
        ("README.md.j2", &bad_health_check()),
        ("apply.tpl", &format!("#!/bin/sh\ncat <<END\n{}END\n", bad_health_check())),
    ]);
    let run = sandbox.check_repo_offline("--strict").exits(0);
    assert_eq!(run.definitions(), ["health.yaml MachineHealthCheck whole"]);
}

#[test]
fn a_broken_definition_is_an_error_in_any_form() {
    let json = r#"{"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "spec": {"replicas" 1]}"#;
    let sandbox = repository(&[("a.json", json), ("b.yaml", &HEALTH_CHECK.replace("  maxUn", "\tmaxUn"))]);
    let run = sandbox.check_repo_offline("").exits(1);
    assert_eq!(run.rules(), ["yaml-syntax"; 2]);
    assert_eq!(run.definitions(), ["a.json MachineSet no", "b.yaml MachineHealthCheck no"]);
}

#[test]
fn what_git_tracks_is_judged_even_if_it_is_hidden_or_ignored() {
    let names = [".bootstrap/a.yaml", "out/tracked.yaml", "out/untracked.yaml", ".cache/b.yaml", "vendor/c.yaml"];
    let sandbox = repository(&names.map(|name| (name, HEALTH_CHECK)));
    sandbox.write("repo/.gitignore", "out/\n");
    for arguments in ["init --quiet", "add --force .bootstrap out/tracked.yaml vendor"] {
        Run::of(sandbox.command("git").args(["-C", "repo"]).args(arguments.split(' ')), "").exits(0);
    }
    let run = sandbox.check_repo_offline("--exclude vendor/").exits(0);
    assert_eq!(
        run.definitions(),
        [".bootstrap/a.yaml MachineHealthCheck whole", "out/tracked.yaml MachineHealthCheck whole"]
    );
    sandbox.run("check repo/out/untracked.yaml --offline").exits(0);
}

#[test]
fn what_is_not_supported_is_listed_and_leaves_the_rest_judged() {
    let sandbox = repository(&[("health.yaml", HEALTH_CHECK)]);
    let config = sandbox.read("examples/azure/install-config.yaml");
    sandbox.write(
        "repo/install-config.yaml",
        config.replace("    region:", "    cloudName: AzureStackCloud\n    region:"),
    );
    let run = sandbox.check_repo_offline("").exits(3);
    assert_eq!(run.definitions(), ["health.yaml MachineHealthCheck whole", "install-config.yaml InstallConfig no"]);
    sandbox.run("check repo/install-config.yaml --offline").exits(2);
}

#[test]
fn every_format_names_a_definition_that_was_not_judged_whole() {
    let part = HEALTH_CHECK.replace("40%", "${LIMIT}");
    let sandbox =
        repository(&[("part.yaml", &part), ("loop.j2", &format!("{{% for a in b %}}\n{part}{{% endfor %}}\n"))]);
    for format in ["text", "json", "sarif", "github"] {
        sandbox.run(&format!("check repo --offline --format {format}")).exits(3).says("part.yaml").says("loop.j2");
    }
}

#[test]
fn the_hook_passes_over_what_is_unrelated_or_excluded() {
    let sandbox =
        repository(&[("chart.yaml", "{{ a: [\n"), ("old/a.yaml", &bad_health_check()), ("b.j2", &bad_health_check())]);
    sandbox.write("shiftvet.yaml", "exclude: [old/]\n");
    sandbox.run("check --allow-empty --offline repo/chart.yaml repo/old/a.yaml").exits(0);
    sandbox.run("check --allow-empty --offline repo/chart.yaml repo/b.j2").exits(1);
}

#[test]
fn the_action_passes_its_inputs_as_text() {
    let action = std::fs::read_to_string(format!("{}/action.yml", crate::support::ROOT)).unwrap();
    let (_, last_script) = action.rsplit_once("run: |\n").unwrap();
    let script = format!("shiftvet() {{ \"$0\" \"$@\"; }}\n{last_script}");
    let sandbox = repository(&[("$(touch ran) a/b.yaml", &bad_health_check()), ("c.yaml", HEALTH_CHECK)]);
    let run_with = |paths: &str| {
        let mut command = sandbox.command("bash");
        command.args(["-eo", "pipefail", "-c", &script, crate::support::BINARY]);
        Run::of(command.env("PATHS", paths).env("ARGS", "--offline\n--strict"), "")
    };
    run_with("repo/c.yaml\n").exits(0);
    run_with("repo/c.yaml\nrepo/$(touch ran) a").exits(1).says("::error file=repo/$(touch ran) a/b.yaml,line=");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn what_nothing_is_known_to_apply_is_listed_and_changes_no_exit_code() {
    let task = format!("- k8s:\n    definition:\n{}", indented(&bad_health_check(), 6));
    let sandbox = repository(&[("a.yaml", HEALTH_CHECK), ("b.yaml.bak", &bad_health_check()), ("tasks.yml", &task)]);
    let run = sandbox.check_repo_offline("--strict").exits(0);
    assert_eq!(run.definitions()[1..], ["b.yaml.bak MachineHealthCheck no", "tasks.yml MachineHealthCheck no"]);
    sandbox.run("check --allow-empty --offline repo/b.yaml.bak").exits(1);
}

#[test]
fn only_the_word_patch_makes_a_patch() {
    for (name, code) in [("size-patch.yaml", 0), ("patches/a.yaml", 0), ("dispatcher.yaml", 1), ("patching/a.yaml", 1)]
    {
        repository(&[(name, &patch("deviceIndex: 0"))]).check_repo_offline("").exits(code);
    }
}

#[test]
fn templates_and_their_branches_are_alternatives() {
    let branches =
        format!("{{% if a %}}\n---\n{HEALTH_CHECK}---\n{{% else %}}\n---\n{HEALTH_CHECK}---\n{{% endif %}}\n");
    repository(&[("a.yaml", HEALTH_CHECK), ("a.yaml.j2", HEALTH_CHECK), ("b.yaml", &branches)])
        .check_repo_offline("--strict")
        .exits(0);
}

/// With more text than is held at once, files are read again when they are needed.
#[test]
fn the_files_of_a_large_repository_play_their_parts_and_are_fixed() {
    let generator = "apiVersion: policy.open-cluster-management.io/v1\nkind: PolicyGenerator\nmetadata: {name: g}\n\
                     policies:\n- name: p\n  manifests:\n  - {path: gone.yaml, complianceType: mustnothave}\n";
    let slipped = HEALTH_CHECK.replace("maxUnhealthy", "maxUnhealty");
    let sandbox = repository(&[
        ("generator.yaml", generator),
        ("gone.yaml", &bad_health_check()),
        ("health.yaml", &slipped),
        ("set.yaml", &machine_set().replace("m6i.xlarge", TYPO)),
    ]);
    let alone = sandbox.check_repo("").exits(1);
    assert_eq!(alone.rules(), ["health-check-never-acts", "key-misspelt", "aws-instance-type-not-found"]);

    let filler = format!("kind: ConfigMap\n# MachineSet {}\n", "x".repeat(60_000));
    (0..600).for_each(|index| sandbox.write(format!("repo/a/{index}.yaml"), &filler));
    let behind_much_text = sandbox.check_repo("").exits(1);
    assert_eq!(behind_much_text.findings(), alone.findings());
    assert_eq!(behind_much_text.definitions(), alone.definitions());

    sandbox.run("check repo --offline --fix").exits(0);
    assert_eq!(sandbox.read("repo/health.yaml"), HEALTH_CHECK);
    assert_eq!(sandbox.read("repo/a/599.yaml"), filler);
}
