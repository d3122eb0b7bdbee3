//! Seeded properties over generated input. Each run of the binary takes a batch, which keeps them quick.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::table::{CONFIG, HEALTH_CHECK, MACHINE_SET, edited, is_a_sentence};
use crate::support::{CLOUDS, Sandbox};

const FORMATS: [&str; 4] = ["text", "json", "sarif", "github"];
const ALL_FACTS: &str = "--facts examples/aws/facts.json --facts examples/azure/facts.json \
     --facts examples/gcp/facts.json --facts examples/openstack/facts.json";
pub const AWKWARD: &[&str] = &[
    "no",
    "y",
    "On",
    "null",
    "~",
    "0123",
    "089",
    "1e3",
    "716064e0",
    "0x1f",
    "0o7",
    "0b1",
    "1_000",
    "1:30",
    "+1",
    ".5",
    "1.",
    ".inf",
    "2020-01-01",
    "a: b",
    "a #b",
    "a\nb",
    "a\n",
    " a ",
    "- a",
    "---",
    "<<",
    "=",
    "*a",
    "&a",
    "!a",
    "%a",
    "[a]",
    "{a}",
    "'",
    "\"",
    "\\",
    "é✓",
    "a\tb",
    "a\rb",
    "a\u{85}b",
    "a\u{2028}b",
    "\u{feff}a",
    "a\u{7f}",
    "{{ a }}",
    "../../a",
    "a\n::error::b",
];

pub fn sample<S: Strategy>(count: usize, strategy: S) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

type Slip = (u8, Index, Index, &'static str);

fn slips() -> impl Strategy<Value = Vec<Slip>> {
    let values = [
        "",
        "[]",
        "{}",
        "[{}]",
        "[~]",
        "-1",
        "0",
        "2147483647",
        "true",
        "nope",
        "''",
        "|",
        ">-",
        "'open",
        "é",
        "\t",
        "\u{a0}",
        "\r",
        "&a",
        "*a",
    ];
    prop::collection::vec((0..10_u8, any::<Index>(), any::<Index>(), select(values.to_vec())), 1..4)
}

/// The mistakes of someone who edits by hand.
fn spoil(text: &str, slips: &[Slip]) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    for (kind, line, place, value) in slips {
        let (index, other) = (line.index(lines.len()), place.get(&lines).clone());
        let line = &mut lines[index];
        let at = line.floor_char_boundary(place.index(line.len() + 1));
        match kind {
            0 => line.clear(),
            1 => line.insert_str(0, "  "),
            2 => *line = line.replacen("  ", "", 1),
            3 => line.insert_str(at, value),
            4 => line.replace_range(at..line.ceil_char_boundary(at + 1), ""),
            5 => *line = other,
            _ => *line = format!("{}: {value}", line.split(':').next().unwrap()),
        }
    }
    lines.join("\n") + "\n"
}

#[test]
fn no_input_panics_and_every_message_names_the_field_that_it_points_at() {
    let sandbox = Sandbox::new();
    let mut good = vec![HEALTH_CHECK.to_owned(), MACHINE_SET.to_owned()];
    for cloud in CLOUDS {
        good.extend(
            ["install-config", "existing-network", "broken"]
                .map(|name| sandbox.read(format!("examples/{cloud}/{name}.yaml"))),
        );
        good.extend(sandbox.read(format!("examples/{cloud}/cluster.yaml")).split("---\n").skip(1).map(str::to_owned));
    }
    for (index, (text, slips)) in sample(800, (select(good), slips())).into_iter().enumerate() {
        sandbox.write(format!("in/{index}/input.yaml"), spoil(&text, &slips));
    }
    for (index, bytes) in sample(200, "[-a:#&*!|>'\"%,?<{}\\[\\]\\\\ \t\r\né\u{feff}]{0,40}").into_iter().enumerate() {
        sandbox.write(format!("in/{index}/noise.yaml"), bytes);
    }
    sandbox.run(&format!("check in {ALL_FACTS}")).says("Checked ");
    let findings = sandbox.run(&format!("check in {ALL_FACTS} --format json")).findings();
    for finding in &findings {
        let lines = sandbox.read(finding["file"].as_str().unwrap()).split(['\n', '\r']).count() as u64;
        assert!(is_a_sentence(finding) && (1..=lines).contains(&finding["line"].as_u64().unwrap()), "{finding}");
    }
    let rules: BTreeSet<_> = findings.iter().map(|finding| finding["rule"].as_str()).collect();
    assert!(rules.len() > 30, "{rules:?}");
}

#[test]
fn no_planted_secret_reaches_any_format() {
    let secrets = [
        "pullSecret: '{\"auths\":{\"quay.io\":{\"auth\":\"PLANTED\",\"email\":\"a@example.com\"}}}'",
        "pullSecret: {\"auths\": {\"quay.io\": {\"auth\": \"PLANTED\"}}}",
        "pullSecret: |\n  {\"auths\": {\"quay.io\":\n    {\"auth\": \"PLANTED\"}}}",
        "pullSecret: PLANTED",
        "sshKey: ssh-ed25519 AAAAPLANTED me",
        "proxy:\n  httpProxy: http://me:PLANTED@proxy.example.com",
    ];
    let sandbox = Sandbox::new();
    for (index, (secret, after, slips)) in
        sample(400, (select(secrets.to_vec()), select(vec!["controlPlane:", "pullSecret: ''"]), slips()))
            .into_iter()
            .enumerate()
    {
        let text = spoil(&CONFIG.replace(after, &format!("{secret}\n{}", after.replace("pullSecret: ''", ""))), &slips);
        sandbox.write(format!("in/{index}.yaml"), text);
    }
    for (index, secret) in secrets.into_iter().enumerate() {
        let swallowed = format!("externalNetwork: |\n      public\n      {}", secret.replace('\n', "\n      "));
        sandbox.write(format!("in/block-{index}.yaml"), CONFIG.replace("externalNetwork: public", &swallowed));
        sandbox.write(format!("in/flow-{index}.yaml"), format!("{{apiVersion: v1, platform: 1, {secret}}}"));
    }
    for format in FORMATS {
        let output = sandbox.run(&format!("check in {ALL_FACTS} --format {format}")).says("yaml-syntax").output();
        let lines: Vec<&str> = output.lines().collect();
        let leaks: Vec<_> = lines.windows(3).filter(|lines| lines[1].contains("PLANTED")).collect();
        assert!(leaks.is_empty(), "{format}: {leaks:#?}");
    }
}

/// Renders into `out`, with one MachineSet for each of `names` as its volume type.
pub fn render_names(sandbox: &Sandbox, names: &[String]) {
    let mut facts: Value = serde_json::from_str(&sandbox.read("examples/openstack/facts.json")).unwrap();
    facts["accounts"][0]["facts"]["volumeTypes"]["found"] =
        names.iter().map(|name| json!({"name": name, "id": ""})).collect();
    facts["accounts"][0]["facts"]["computeQuota"]["found"]["server_group_members"]["limit"] = json!(-1);
    sandbox.write("facts.json", facts.to_string());
    let escaped = |name: &String| name.chars().map(|c| format!("\\U{:08x}", c as u32)).collect::<String>();
    let types: String = names.iter().map(|name| format!("\"{}\",", escaped(name))).collect();
    sandbox.write(
        "input.yaml",
        edited(CONFIG, &[&format!("general.large => general.large, rootVolume: {{size: 100, types: [{types}]}}")]),
    );
    sandbox.run("render input.yaml --out out --infra-id demo --facts facts.json").exits(0);
}

#[test]
fn every_string_survives_rendering_and_rereading() {
    let mut names: Vec<String> = AWKWARD.iter().map(|name| name.to_string()).collect();
    names.extend(sample(50, "(?s).{1,12}"));
    names.extend(sample(100, "[-+0-9.eExo_:, #'\"a]{1,5}"));
    let sandbox = Sandbox::new();
    render_names(&sandbox, &names);
    let written =
        walkdir::WalkDir::new(sandbox.path("out")).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    assert_eq!(written.filter(|entry| entry.depth() == 2).count(), names.len() + 4);
    // A string that came back changed would be a volume type that the facts lack, or no text at all.
    let mut facts: Value = serde_json::from_str(&sandbox.read("facts.json")).unwrap();
    let answers = &mut facts["accounts"][0]["facts"];
    answers["images"]["found"][0]["name"] = "demo-rhcos".into();
    answers["subnets"]["found"][0]["tags"] = json!(["openshiftClusterID=demo"]);
    answers["securityGroups"]["found"] =
        json!([{"name": "demo-master", "id": "1"}, {"name": "demo-worker", "id": "2"}]);
    sandbox.write("facts.json", facts.to_string());
    let run = sandbox.run("check out --facts facts.json --format json");
    assert_eq!(run.rules(), [""; 0]);
    // To `check`, a few of them are placeholders.
    let is_placeholder = |entry: &Value| entry["why"].as_str().unwrap().contains("placeholder");
    assert!(run.json()["unverified"].as_array().unwrap().iter().all(is_placeholder), "{}", run.stdout);
}

#[test]
fn names_cannot_escape_the_output_folder_or_an_annotation() {
    let sandbox = Sandbox::new();
    sandbox.write("input.yaml", CONFIG);
    for id in ["../up", "a/b", "/root", "a\nb", ""] {
        sandbox.run_with(&["render", "input.yaml", "--out=out", "--infra-id", id], "").exits(2).says("--infra-id");
    }
    let mut names = sample(100, "(\n|\r|::|,|%0A|a|error |line=1|\u{1b}\\[2J){1,8}");
    names.push("\n::error::forged".into());
    for (index, name) in names.iter().enumerate() {
        let value = json!(format!("x{name}"));
        let text = edited(HEALTH_CHECK, &[&format!("40% => {value}\n  {}: 1", json!(format!("future{name}")))]);
        sandbox.write(format!("in/{index}/{name}.yaml"), text);
    }
    let annotation =
        regex::Regex::new(r"^::(error|warning) file=[^:,]+,line=[78],col=\d+,title=[a-z-]+::[^\r]*$").unwrap();
    let output = sandbox.run("check in --format github").exits(1).stdout;
    assert_eq!(output.lines().filter(|line| annotation.is_match(line)).count(), 2 * names.len(), "{output}");
    assert_eq!(output.lines().count(), 2 * names.len() + 1);
    let output = sandbox.run("check in").exits(1).stdout;
    assert!(!output.contains(['\r', '\u{1b}']) && !output.lines().any(|line| line.trim_start().starts_with("::error")));
}
