//! Tables of small changes to a good input, each with the whole set of findings that it must give.

use std::fs;

use serde_json::Value;

use super::{ROOT, Sandbox};

/// Edits as `old => new`, and findings as `rule end.of.field`, with `?` before a warning and `; ` between them.
/// Text after `: ` must stand in the finding's message or help.
pub type Case<'a> = (&'a [&'a str], &'a str);

pub const CONFIG: &str = "\
apiVersion: v1
baseDomain: example.com
metadata: {name: demo}
controlPlane:
  name: master
  platform:
    openstack: {type: general.xlarge}
compute:
- name: worker
  replicas: 3
  platform:
    openstack: {type: general.large}
platform:
  openstack:
    cloud: example
    externalNetwork: public
pullSecret: ''
";

pub const MACHINE_SET: &str = "\
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata: {name: workers, namespace: openshift-machine-api}
spec:
  replicas: 0
  selector:
    matchLabels: {pool: a}
  template:
    metadata:
      labels: {pool: a, machine.openshift.io/cluster-api-machine-role: worker}
    spec:
      providerSpec:
        value:
          kind: OpenstackProviderSpec
          cloudName: openstack
          cloudsSecret: {name: credentials}
          userDataSecret: {name: worker-user-data}
          flavor: general.large
          image: rhcos
          networks: [{filter: {name: machines}}]
";

pub const HEALTH_CHECK: &str = "\
apiVersion: machine.openshift.io/v1beta1
kind: MachineHealthCheck
metadata: {name: workers}
spec:
  selector:
    matchLabels: {pool: a}
  maxUnhealthy: 40%
  unhealthyConditions:
  - {type: Ready, status: 'False', timeout: 300s}
";

pub fn fixture(name: &str) -> String {
    fs::read_to_string(format!("{ROOT}/tests/fixtures/version-1/{name}")).unwrap()
}

/// A sandbox whose OpenStack facts also hold things that are ambiguous, unavailable or in use.
pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let fresh = fixture("openstack/facts.json").replace("2020-01-01T00:00:00Z", &jiff::Timestamp::now().to_string());
    sandbox.write("examples/openstack/facts.json", fresh);
    for quota in ["server_groups", "server_group_members"] {
        let figures = serde_json::json!({"limit": 10, "used": 0});
        super::pools::set_fact(&sandbox, "openstack", &format!("computeQuota>found>{quota}"), figures);
    }
    sandbox
}

/// `#3` stands for the UUID that is made of threes.
fn with_ids(text: &str) -> String {
    let id = regex::Regex::new(r"#([0-9a-f])\b").unwrap();
    id.replace_all(text, "$1$1$1$1$1$1$1$1-$1$1$1$1-4$1$1$1-8$1$1$1-$1$1$1$1$1$1$1$1$1$1$1$1".replace("$1", "${1}"))
        .into()
}

pub fn edited(base: &str, edits: &[&str]) -> String {
    edits.iter().fold(base.to_owned(), |text, edit| {
        let (old, new) = edit.split_once(" => ").unwrap();
        assert!(text.contains(old), "no {old:?} in:\n{text}");
        text.replacen(old, &with_ids(new), 1)
    })
}

/// It opens with neither a bare key nor a verb.
pub fn is_a_sentence(finding: &Value) -> bool {
    let first_word = finding["message"].as_str().unwrap().split(' ').next().unwrap();
    !first_word.ends_with(':') && !["is", "has", "must", "cannot", "needs"].contains(&first_word)
}

fn fits(finding: &Value, expected: &str) -> bool {
    let (place, words) = expected.split_once(": ").unwrap_or((expected, ""));
    let (rule, field) = place.split_once(' ').unwrap_or((place, ""));
    let text = |key: &str| finding[key].as_str().unwrap_or_default();
    text("rule") == rule.trim_start_matches('?')
        && (text("severity") == "warning") == rule.starts_with('?')
        && text("field").ends_with(field)
        && (text("message").contains(words) || text("help").contains(words))
        && is_a_sentence(finding)
}

#[track_caller]
pub fn judge(base: &str, cases: &[Case]) {
    let sandbox = sandbox();
    let mut failures = Vec::new();
    for (edits, expected) in cases {
        sandbox.write("input.yaml", edited(base, edits));
        let run = sandbox.check("openstack", "input.yaml");
        let expected: Vec<&str> = expected.split_terminator("; ").collect();
        let found = if run.stdout.is_empty() { Vec::new() } else { run.findings() };
        let agrees = found.len() == expected.len() && found.iter().zip(&expected).all(|(it, want)| fits(it, want));
        if !agrees || run.code != i32::from(expected.iter().any(|want| !want.starts_with('?'))) {
            let shown =
                found.iter().map(|it| ["severity", "rule", "field", "message", "help"].map(|key| it[key].to_string()));
            let shown: String = shown.map(|words| format!("\n    {}", words.join(" "))).collect();
            failures.push(format!("{edits:?}\n  want {expected:?}\n  got exit {} {}{shown}", run.code, run.stderr));
        }
    }
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
}
