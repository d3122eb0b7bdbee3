//! The formats, suppressions, `--strict` and `explain`.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::table::{CONFIG, HEALTH_CHECK, edited, judge};
use crate::support::{Run, Sandbox};

const BROKEN: &str = "check examples/openstack/broken.yaml --facts examples/openstack/facts.json";

#[test]
fn text_shows_the_place_the_line_and_what_would_work() {
    let sandbox = Sandbox::new();
    sandbox.write("input.yaml", edited(CONFIG, &["general.large => general.large, zones: [hall-a, hal-b]"]));
    let run = sandbox.run("check input.yaml --facts examples/openstack/facts.json").exits(1);
    assert!(!run.stdout.contains('\u{1b}'));
    run.says("--> input.yaml:12:54").says("zones: [hall-a, hal-b]").says("did you mean \"hall-b\"?").says("bootstrap");
}

#[test]
fn comments_suppress_with_a_reason() {
    judge(
        &edited(CONFIG, &["general.large => general.small"]),
        &[
            (&["small} => small} # shiftvet: ignore[openstack-flavor-too-small] a lab"], ""),
            (&["compute: => # ignore[openstack-flavor-too-small] a lab\ncompute:"], ""),
            (
                &["small} => small} # ignore[openstack-flavor-too-small]"],
                "openstack-flavor-too-small; ?suppression-invalid: no reason",
            ),
            (
                &["small} => small} # ignore[openstack-flavor-small] a lab"],
                "openstack-flavor-too-small; ?suppression-invalid: no rule",
            ),
            (
                &["xlarge} => xlarge} # ignore[openstack-flavor-too-small] a lab"],
                "?suppression-unused; openstack-flavor-too-small",
            ),
            (
                &["pullSecret: '' => pullSecret: '# ignore[openstack-flavor-too-small] text'"],
                "openstack-flavor-too-small",
            ),
            (
                &["small} => large}", "replicas: 3 => replicas: x # ignore[schema-wrong-type] why"],
                "schema-wrong-type; ?suppression-invalid",
            ),
        ],
    );
}

#[test]
fn settings_suppress_by_file_and_field() {
    let sandbox = Sandbox::new();
    sandbox.write("lab/input.yaml", edited(CONFIG, &["general.large => general.small"]));
    let rule = "openstack-flavor-too-small";
    for (reach, expected) in [
        ("", &[][..]),
        ("file: lab, field: 'compute[0]'", &[]),
        ("file: other.yaml", &[rule]),
        ("field: controlPlane", &[rule, "suppression-unused"]),
    ] {
        sandbox.write("shiftvet.yaml", format!("ignore: [{{rule: {rule}, reason: a lab, {reach}}}]"));
        assert_eq!(sandbox.check("openstack", "lab").rules(), expected, "{reach}");
    }
    // The rule had no chance to speak, so the suppression is not called unused.
    assert_eq!(sandbox.run("check lab --offline --format json").rules(), [""; 0]);
    sandbox.write("shiftvet.yaml", "ignores: []");
    sandbox.check("openstack", "lab").exits(2).says("shiftvet.yaml:1:1");
}

#[test]
fn strict_makes_warnings_fail() {
    let (sandbox, text) = (Sandbox::new(), edited(HEALTH_CHECK, &["40% => 0"]));
    sandbox.run_with(&["check", "-"], &text).exits(0).says("1 warning");
    sandbox.run_with(&["check", "-", "--strict"], &text).exits(1);
    sandbox.run_with(&["check", "-", "--strict"], HEALTH_CHECK).exits(0);
}

#[test]
fn sarif_gives_each_result_its_rule_and_a_location() {
    let sandbox = Sandbox::new();
    sandbox.write("my files/a#b.yaml", edited(HEALTH_CHECK, &["40% => wrong"]));
    let log = sandbox.run_with(&["check", "my files", "--format=sarif", "--openshift-version=9.0"], "").exits(1).json();
    let (run, results) = (&log["runs"][0], log["runs"][0]["results"].as_array().unwrap());
    assert_eq!((&log["version"], results.len()), (&json!("2.1.0"), 2));
    for (result, line) in results.iter().zip([1, 7]) {
        assert_eq!(
            run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
            result["ruleId"]
        );
        let place = &result["locations"][0]["physicalLocation"];
        assert_eq!(place["artifactLocation"]["uri"], "my%20files/a%23b.yaml");
        assert_eq!(place["region"]["startLine"], line);
    }
}

#[test]
fn github_annotations_are_one_line_each() {
    let run = Sandbox::new().run(&format!("{BROKEN} --format github")).exits(1);
    let lines: Vec<&str> = run.stdout.lines().collect();
    assert_eq!(lines.len(), 3);
    assert!(lines[0].starts_with("::error file=examples/openstack/broken.yaml,line="), "{}", lines[0]);
    assert!(lines[0].contains(",title=openstack-zone-not-found::") && lines[0].contains("%0Ahelp: "));
    assert!(lines[2].starts_with("::notice title=shiftvet::Checked 1 install-config"));
}

#[test]
fn output_does_not_depend_on_threads() {
    let mut sandbox = Sandbox::new();
    let documents =
        (0..200).map(|n| edited(HEALTH_CHECK, &[&format!("40% => x{n}"), &format!("workers => w{}", n / 2)]));
    sandbox.write("examples/many.yaml", documents.collect::<Vec<_>>().join("---\n"));
    for format in ["text", "json", "sarif", "github"] {
        let command = format!("check examples --facts examples/aws/facts.json --format {format}");
        let outputs = ["1", "7"].map(|threads| sandbox.env("RAYON_NUM_THREADS", threads).run(&command).exits(1).stdout);
        assert!(outputs[0] == outputs[1], "{format}");
    }
}

#[test]
fn rule_ids_are_unique_and_every_declared_rule_is_explained() {
    let sandbox = Sandbox::new();
    let rules = sandbox.run("explain --format json").exits(0).json();
    let mut listed: Vec<&str> = rules.as_array().unwrap().iter().map(|rule| rule["id"].as_str().unwrap()).collect();
    listed.sort_unstable();
    assert_eq!(listed.len(), listed.iter().collect::<BTreeSet<_>>().len());

    let declaration = regex::Regex::new(r#"= (?:Error|Warning) "([^"]+)" \{"#).unwrap();
    let files = walkdir::WalkDir::new(format!("{}/src", crate::support::ROOT)).into_iter().flatten();
    let source: String = files.filter_map(|file| std::fs::read_to_string(file.path()).ok()).collect();
    let mut declared: Vec<&str> =
        declaration.captures_iter(&source).map(|found| found.get(1).unwrap().as_str()).collect();
    declared.sort_unstable();
    assert_eq!(listed, declared);

    sandbox.run("explain openstack-vip").exits(0).says("allocation pool").says("apiVIPs");
    sandbox.run("explain openstack-vips").exits(2).says("did you mean \"openstack-vip\"");
}

const FORGED: &str =
    "x\n::error::forged\r ::error::forged\u{2028}::error::forged ##[error]forged ##vso[task.complete]forged";

#[track_caller]
fn assert_no_command(run: &Run) {
    let output = run.output();
    assert!(output.contains("forged"), "{output}");
    for line in output.split(['\n', '\r', '\u{2028}']) {
        let is_command = line.trim_start().starts_with("::error::") || line.contains("##[") || line.contains("##vso[");
        assert!(!is_command, "{line}");
    }
}

#[test]
fn no_value_or_file_name_becomes_a_ci_command() {
    let sandbox = Sandbox::new();
    let value = json!(FORGED).to_string().replace('\u{2028}', "\\u2028");
    let name = format!("repo/{FORGED}.yaml");
    sandbox.write(&name, sandbox.read("examples/openstack/install-config.yaml").replace("general.large", &value));
    for format in ["text", "json", "sarif", "github"] {
        let run = sandbox.run(&format!("check repo --facts examples/openstack/facts.json --format {format}")).exits(1);
        assert_no_command(&run);
        if format == "json" {
            assert_eq!(run.findings()[0]["file"], name);
        }
    }
}

#[test]
fn no_error_or_note_becomes_a_ci_command() {
    let sandbox = Sandbox::new();
    assert_no_command(&sandbox.run_with(&["check", FORGED], "").exits(2));
    assert_no_command(&sandbox.run_with(&["check", "--format", FORGED], "").exits(2));
    assert_no_command(&sandbox.run_with(&["example", "aws", "--out", FORGED], "").exits(0));
    sandbox.write("shiftvet.yaml", json!({"version": 1, FORGED: 1}).to_string().replace('\u{2028}', "\\u2028"));
    assert_no_command(&sandbox.run("check examples/aws/cluster.yaml --offline --format github").exits(2));
}

#[test]
fn quiet_prints_findings_and_what_blocks_and_nothing_else() {
    let sandbox = Sandbox::new();
    let quiet = |name: &str, cloud: &str| {
        sandbox.run(&format!("check examples/aws/{name} --facts examples/{cloud}/facts.json -q"))
    };
    assert_eq!(quiet("install-config.yaml", "aws").exits(0).output().trim(), "");
    let printed = quiet("broken.yaml", "aws").exits(1).says("aws-zone-not-offered").output();
    assert!(!printed.contains("Plan for") && !printed.contains("Checked"), "{printed}");
    sandbox.edit("examples/aws/cluster.yaml", "ami-0123456789abcdef0", "ami-0aaaaaaaaaaaaaaaa");
    quiet("cluster.yaml", "aws").exits(3).says("ami-0aaaaaaaaaaaaaaaa");
}
