//! Tables of install-configs for any cloud, one a line: `changes => what is reported`.
//!
//! Changes are separated by ` | `, and each starts with the place that it goes to:
//!
//! - `master`, `worker`, `edge`, `default`, `platform`: members of that pool's cloud block, or of the platform's;
//! - `control`, `compute`, `top`: members of `controlPlane`, of the worker pool, or of the document;
//! - `facts a>b>c JSON`: a change to the example facts, where `+` appends to a list and `null` removes;
//! - `on`: the release; `offline`: check without facts;
//! - `flags`: arguments; `render`: run that in place of `check`; `says`: words that the report must have.
//!
//! What is reported is every finding, as its rule and the last key of its field, and then `blocked` or `unchecked`
//! if something could not be verified.

use serde_json::Value;

use super::{Run, Sandbox};

/// Changes one value in the sandbox's facts for `cloud`.
pub fn set_fact(sandbox: &Sandbox, cloud: &str, path: &str, value: Value) {
    let name = format!("examples/{cloud}/facts.json");
    let mut file: Value = serde_json::from_str(&sandbox.read(&name)).unwrap();
    let keys: Vec<&str> = path.split('>').collect();
    let (last, above) = keys.split_last().unwrap();
    let parent = above.iter().fold(&mut file["accounts"][0]["facts"], |node, key| match key.parse::<usize>() {
        Ok(index) => &mut node[index],
        Err(_) => &mut node[key],
    });
    match parent {
        Value::Array(list) if *last == "+" => list.push(value),
        Value::Object(map) if value.is_null() => assert!(map.remove(*last).is_some(), "no {path}"),
        parent => parent[last] = value,
    }
    sandbox.write(name, file.to_string());
}

fn at<'a>(changes: &'a str, place: &'a str) -> impl Iterator<Item = &'a str> {
    changes.split(" | ").filter_map(move |change| change.strip_prefix(place)?.strip_prefix(' '))
}

fn config(cloud: &str, changes: &str) -> String {
    let members = |place: &str| at(changes, place).map(|members| format!("{members}, ")).collect::<String>();
    let with = |place: &str, usual: &[(&str, &str)]| {
        let own = members(place);
        let missing = usual.iter().filter(|(key, _)| !own.contains(&format!("{key}:")));
        missing.map(|(key, value)| format!("{key}: {value}, ")).collect::<String>() + &own
    };
    let (image, platform): (_, &[_]) = match cloud {
        "aws" => (("amiID", "ami-0123456789abcdef0"), &[("region", "eu-west-1")]),
        "openstack" => (("type", "general.xlarge"), &[("cloud", "example"), ("externalNetwork", "public")]),
        "gcp" => (
            ("osImage", "{project: example-project, name: rhcos}"),
            &[("projectID", "example-project"), ("region", "europe-west4")],
        ),
        _ => (
            ("osImage", "{publisher: example, offer: rhcos, sku: gen2, version: 1.0.0, plan: NoPurchasePlan}"),
            &[("region", "westeurope"), ("baseDomainResourceGroupName", "dns")],
        ),
    };
    let pool = |name: &str, own: &str| {
        format!("{{name: {name}, {}platform: {{{cloud}: {{{}}}}}}}", members(own), members(name))
    };
    let edge = at(changes, "edge").next().map(|_| pool("edge", "none")).unwrap_or_default();
    format!(
        "apiVersion: v1\nbaseDomain: example.com\nmetadata: {{name: demo}}\npullSecret: ''\ncontrolPlane: {}\ncompute: [{}, {edge}]\n\
         platform: {{{cloud}: {{{}defaultMachinePlatform: {{{}}}}}}}\n{}\n",
        pool("master", "control"),
        pool("worker", "compute"),
        with("platform", platform),
        with("default", &[image]),
        at(changes, "top").collect::<Vec<_>>().join("\n"),
    )
}

/// Writes `case.yaml`, and makes the changes to the facts.
pub fn prepare(sandbox: &Sandbox, cloud: &str, changes: &str) {
    for (path, value) in at(changes, "facts").map(|change| change.split_once(' ').unwrap()) {
        set_fact(sandbox, cloud, path, serde_json::from_str(value).unwrap());
    }
    sandbox.write("case.yaml", config(cloud, changes));
}

pub fn run(cloud: &str, changes: &str) -> Run {
    let sandbox = Sandbox::new();
    prepare(&sandbox, cloud, changes);
    let renders = changes.split(" | ").any(|change| change == "render");
    let command = if renders { "render --out out --infra-id demo-x7k2p" } else { "check" };
    let release = at(changes, "on").flat_map(|release| ["--openshift-version", release]);
    let flags = at(changes, "flags").chain(release).collect::<Vec<_>>().join(" ");
    let is_offline = changes.split(" | ").any(|change| change == "offline");
    let source = if is_offline { "--offline".to_owned() } else { format!("--facts examples/{cloud}/facts.json") };
    sandbox.run(&format!("{command} case.yaml {source} --format json {flags}"))
}

pub fn summary(run: &Run) -> String {
    if run.code == 2 {
        return "refused".into();
    }
    let finding = |it: &Value| {
        let key = it["field"].as_str().unwrap_or("-").rsplit('.').next().unwrap();
        format!("{}{} {key}", if it["severity"] == "warning" { "warning " } else { "" }, it["rule"].as_str().unwrap())
    };
    let mut words: Vec<String> = run.findings().iter().map(finding).collect();
    words.sort();
    let unverified = run.json()["unverified"].as_array().unwrap().clone();
    for (blocking, word) in [(true, "blocked"), (false, "unchecked")] {
        words.extend(unverified.iter().find(|it| it["blocking"] == blocking).map(|_| word.to_owned()));
    }
    if words.is_empty() { "passes".into() } else { words.join(", ") }
}

/// Runs every line of `table`, with each `$NAME` of `words` spelt out, and reports all that differ.
#[track_caller]
pub fn assert_table(cloud: &str, words: &[(&str, &str)], table: &str) {
    let mut wrong = String::new();
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let spelt = words.iter().fold(line.to_owned(), |line, (name, text)| line.replace(name, text));
        let (changes, expected) = spelt.split_once(" => ").unwrap();
        let run = run(cloud, changes);
        let said = run.output().replace("\\\"", "\"");
        let found = summary(&run);
        if found != expected || !at(changes, "says").all(|text| said.contains(text)) {
            let details = said
                .lines()
                .filter(|line| ["\"message\"", "\"help\"", "\"what\"", "error:"].iter().any(|key| line.contains(key)));
            wrong += &format!("\n{line}\n  found: {found}\n{}\n", details.collect::<Vec<_>>().join("\n"));
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

/// The example cluster's MachineSet.
pub fn example_set(sandbox: &Sandbox, cloud: &str) -> Value {
    let cluster = sandbox.read(format!("examples/{cloud}/cluster.yaml"));
    serde_yaml::from_str(cluster.split("---\n").find(|text| text.contains("\nkind: MachineSet\n")).unwrap()).unwrap()
}

/// What is reported for the example cluster's MachineSet, with each `old` text replaced by its `new`.
pub fn machine_set(cloud: &str, edits: &[(&str, &str)]) -> String {
    let sandbox = Sandbox::new();
    let cluster = sandbox.read(format!("examples/{cloud}/cluster.yaml"));
    sandbox.write("set.yaml", cluster.split("---\n").find(|text| text.contains("\nkind: MachineSet\n")).unwrap());
    edits.iter().for_each(|(old, new)| sandbox.edit("set.yaml", old, new));
    summary(&sandbox.check(cloud, "set.yaml"))
}
