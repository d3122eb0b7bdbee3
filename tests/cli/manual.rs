//! The README and the manual say what the binary does.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::{BINARY, ROOT, Run, Sandbox};

fn pages() -> Vec<(PathBuf, String)> {
    let manual = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|page| page.unwrap().path());
    manual
        .chain([Path::new(ROOT).join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn blocks<'p>(page: &'p str, language: &str) -> Vec<&'p str> {
    let fenced = Regex::new(&format!("(?ms)^```{language}\n(.*?)^```")).unwrap();
    fenced.captures_iter(page).map(|block| block.get(1).unwrap().as_str()).collect()
}

/// Runs a line in a shell in which `shiftvet` is the binary, with both streams as a terminal would show them.
fn shell(sandbox: &Sandbox, line: &str) -> Run {
    let script = format!("shiftvet() {{ \"$0\" \"$@\"; }}\nexec 2>&1\n{line}");
    Run::of(sandbox.command("bash").args(["-c", &script, BINARY]), "")
}

#[test]
fn console_blocks_show_the_real_output() {
    let mut commands = 0;
    for (path, page) in pages() {
        // A page's commands build on each other.
        let sandbox = Sandbox::new();
        for block in blocks(&page, "console") {
            for example in format!("\n{}", block.replace("\\\n", "")).split("\n$ ").skip(1) {
                let (line, shown) = example.split_once('\n').unwrap_or((example, ""));
                let lines = shown
                    .trim_end()
                    .lines()
                    .map(|line| if line == "..." { "(?s:.*?)".into() } else { regex::escape(line) + "\n" });
                let expected = Regex::new(&format!("^{}\n?$", lines.collect::<String>())).unwrap();
                let printed = shell(&sandbox, line).stdout;
                assert!(
                    expected.is_match(&format!("{}\n", printed.trim_end())),
                    "{}: `{line}` printed:\n{printed}",
                    path.display()
                );
                commands += 1;
            }
        }
    }
    assert!(commands >= 10, "{commands}");
}

/// These need a cloud, a cluster or files of the reader's, so all that can be held is that they are understood.
#[test]
fn commands_in_sh_blocks_and_in_help_are_understood() {
    let sandbox = Sandbox::new();
    let mut text: String = pages().iter().flat_map(|(_, page)| blocks(page, "sh")).collect();
    let overview = sandbox.run("--help").stdout;
    for name in Regex::new(r"(?m)^  ([a-z]+)  ").unwrap().captures_iter(&overview).filter(|name| &name[1] != "help") {
        let help = sandbox.run(&format!("{} --help", &name[1])).exits(0).stdout;
        text += help.split_once("\nExample").unwrap_or_else(|| panic!("{} has no example", &name[1])).1;
    }
    let invocation = Regex::new(r"(?m)(?:^ *|\| |&& |\(|^oc )(shiftvet [^|&>)#\n]*)").unwrap();
    let text = text.replace("\\\n", "");
    for line in invocation.captures_iter(&text) {
        let printed = shell(&sandbox, &line[1]).stdout;
        assert!(!printed.contains("For more information, try '--help'"), "`{}` printed:\n{printed}", &line[1]);
    }
    assert!(invocation.find_iter(&text).count() >= 20);
}

#[test]
fn the_readme_starts_with_a_fleet_a_render_and_a_refusal() {
    let readme = fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    let sandbox = Sandbox::new();
    let lines = readme.lines().filter_map(|line| line.strip_prefix("cargo run --no-default-features -- "));
    assert_eq!(lines.map(|arguments| sandbox.run(arguments).code).collect::<Vec<_>>(), [0, 0, 1]);
    assert_eq!(sandbox.tree("target/demo/openshift").len(), 6);
}

#[test]
fn links_lead_somewhere() {
    let link = Regex::new(r"\]\(([^):#]+)[)#]").unwrap();
    for (path, page) in pages() {
        for target in link.captures_iter(&page) {
            assert!(path.with_file_name(&target[1]).exists(), "{}: {}", path.display(), &target[1]);
        }
    }
}

fn assert_generated(name: &str, text: &str) {
    let path = Path::new(ROOT).join(name);
    if std::env::var_os("UPDATE").is_some() {
        fs::write(&path, text).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == text, "{name} is out of date; run `UPDATE=1 cargo test`");
}

#[test]
fn the_rule_catalogue_is_generated_from_the_rules() {
    let rules = Sandbox::new().run("explain --format json").exits(0).json();
    let mut page = "# Rules\n\nGenerated from the rules; `shiftvet explain RULE` prints one. An error will fail; a warning will work, but is unwise.\n".to_owned();
    for topic in rules.as_array().unwrap().chunk_by(|a, b| a["topic"] == b["topic"]) {
        page += &format!(
            "\n## {}\n\n| Rule | Finds | Otherwise | Fix |\n|---|---|---|---|\n",
            topic[0]["topic"].as_str().unwrap()
        );
        for rule in topic {
            let [id, severity, finds, breaks, fix] =
                ["id", "severity", "finds", "breaks", "fix"].map(|key| rule[key].as_str().unwrap());
            page += &format!("| `{id}` ({severity}) | {finds} | {breaks} | {fix} |\n");
        }
    }
    assert_generated("docs/rules.md", &page);
}

#[test]
fn schemas_are_generated_from_the_types() {
    let sandbox = Sandbox::new();
    for kind in [
        "install-config",
        "machine",
        "machine-set",
        "control-plane-machine-set",
        "machine-health-check",
        "machine-autoscaler",
        "cluster-autoscaler",
        "machine-pool",
        "cluster-deployment",
        "cluster-pool",
        "settings",
        "report",
    ] {
        assert_generated(&format!("schemas/{kind}.json"), &sandbox.run(&format!("schema {kind}")).exits(0).stdout);
    }
}

#[test]
fn schemas_accept_the_examples_and_catch_a_slip_as_an_editor_would() {
    let sandbox = Sandbox::new();
    let accepts = |kind: &str, text: &str| {
        let schema = sandbox.run(&format!("schema {kind}")).json();
        jsonschema::is_valid(&schema, &serde_saphyr::from_str(text).unwrap())
    };
    for cloud in crate::support::CLOUDS {
        let config = sandbox.read(format!("examples/{cloud}/existing-network.yaml"));
        let set = sandbox.read(format!("examples/{cloud}/cluster.yaml")).rsplit("---\n").next().unwrap().to_owned();
        assert!(accepts("install-config", &config) && accepts("machine-set", &set), "{cloud}");
        assert!(!accepts("install-config", &config.replace("platform:", "platfrom:")));
        assert!(!accepts("machine-set", &set.replace("userDataSecret", "userDataSecrets")));
    }
}

#[test]
fn colour_follows_the_terminal_and_no_color() {
    let mut sandbox = Sandbox::new();
    let coloured = |sandbox: &Sandbox| sandbox.run("check examples/aws/broken.yaml --offline").stdout.contains('\x1b');
    assert!(!coloured(&sandbox));
    assert!(coloured(sandbox.env("CLICOLOR_FORCE", "1")));
    assert!(!coloured(sandbox.env("NO_COLOR", "1")));
}

#[test]
fn the_pre_commit_hook_passes_over_files_of_other_kinds() {
    let sandbox = Sandbox::new();
    let hooks = fs::read_to_string(Path::new(ROOT).join(".pre-commit-hooks.yaml")).unwrap();
    let entry = hooks.lines().find_map(|line| line.trim().strip_prefix("entry: shiftvet ")).unwrap();
    sandbox.write("other.yaml", "kind: ConfigMap\n");
    sandbox.run(&format!("{entry} --offline other.yaml")).exits(0);
    sandbox.run(&format!("{entry} --offline other.yaml examples/aws/broken.yaml")).exits(1);
    sandbox.run("check --offline other.yaml").exits(2);
}
