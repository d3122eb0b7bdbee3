//! No command loses a file of the user's.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::process::Stdio;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::support::table::CONFIG;
use crate::support::tree::{CONTROL_PLANE, MASTER, SET};
use crate::support::{BINARY, Run, Sandbox};

const FACTS: &str = "--facts examples/openstack/facts.json";
const THREE_ZONES: &str = "general.large, zones: [hall-a, hall-b, hall-c]";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("one.yaml", CONFIG);
    sandbox.write("three.yaml", CONFIG.replacen("general.large", THREE_ZONES, 1));
    sandbox
}

fn render(config: &str, infra_id: &str) -> String {
    format!("render {config} --out out --infra-id {infra_id} {FACTS}")
}

#[test]
fn a_file_that_is_the_users_is_named_and_kept_unless_forced() {
    for (name, users_text) in [(0, "kind: Mine\n"), (0, "{} # edited\n"), (2, "{}# edited, and now surplus\n")] {
        let sandbox = sandbox();
        sandbox.run(&render("three.yaml", "old")).exits(0);
        let file = format!("out/{SET}{name}.yaml");
        sandbox.write(&file, users_text.replace("{}", &sandbox.read(&file)));
        let before = sandbox.tree("out");
        sandbox.run(&render("one.yaml", "new")).exits(2).says(&file).says("--force");
        assert_eq!(sandbox.tree("out"), before);
        sandbox.run(&format!("{} --force", render("one.yaml", "new"))).exits(0);
        assert!(sandbox.tree("out").values().all(|text| text.contains("new") && !text.contains("edited")));
    }
}

#[test]
fn a_copy_of_a_rendered_file_stays_even_when_forced() {
    let sandbox = sandbox();
    sandbox.run(&render("one.yaml", "old")).exits(0);
    let copy = sandbox.read(format!("out/{SET}0.yaml"));
    sandbox.write(format!("out/{SET}1.yaml"), &copy);
    sandbox.run(&format!("{} --force", render("one.yaml", "new"))).exits(0).says("Kept 99_");
    assert_eq!(sandbox.read(format!("out/{SET}1.yaml")), copy);
}

#[test]
fn output_without_a_stamp_or_with_other_line_ends_is_no_conflict() {
    let sandbox = sandbox();
    sandbox.run(&render("one.yaml", "old")).exits(0);
    let stamped = sandbox.tree("out");
    for (name, text) in &stamped {
        sandbox.write(format!("out/{name}"), text.split_once('\n').unwrap().1);
    }
    sandbox.run(&render("one.yaml", "new")).exits(2);
    sandbox.run(&render("one.yaml", "old")).exits(0);
    assert_eq!(sandbox.tree("out"), stamped);
    for (name, text) in &stamped {
        sandbox.write(format!("out/{name}"), text.replace('\n', "\r\n"));
    }
    sandbox.run(&render("one.yaml", "new")).exits(0);
}

#[test]
fn an_output_is_never_an_input_by_any_name() {
    let sandbox = sandbox();
    sandbox.write("shiftvet.yaml", "version: 1\n");
    let cluster = "examples/openstack/cluster.yaml";
    fs::hard_link(sandbox.path(cluster), sandbox.path("hard")).unwrap();
    symlink(cluster, sandbox.path("soft")).unwrap();
    fs::create_dir_all(sandbox.path("out/openshift")).unwrap();
    symlink("../../one.yaml", sandbox.path(format!("out/{CONTROL_PLANE}"))).unwrap();
    let before = sandbox.tree("");

    for out in ["hard", "soft", "shiftvet.yaml", "out/../examples/openstack/facts.json"] {
        sandbox
            .run(&format!("cpms {cluster} --disk-size 120 {FACTS} --patch --out {out}"))
            .exits(2)
            .says("is an input");
    }
    let script = format!("exec \"$0\" cpms - --disk-size 120 {FACTS} --out {cluster} < {cluster}");
    Run::of(sandbox.command("bash").args(["-c", &script, BINARY]), "").exits(2).says("is an input");
    sandbox.run(&format!("{} --force", render("one.yaml", "new"))).exits(2).says("is an input");
    assert_eq!(sandbox.tree(""), before);
}

fn with_many_files() -> Sandbox {
    let sandbox = sandbox();
    let checks: String = (0..60).map(|n| format!("- {{name: check-{n}, spec: {{maxUnhealthy: 1}}}}\n")).collect();
    sandbox.write("shiftvet.yaml", format!("machineHealthChecks:\n{checks}"));
    sandbox
}

fn whole_render(sandbox: &Sandbox, infra_id: &str) -> BTreeMap<String, String> {
    sandbox.run(&render("three.yaml", infra_id)).exits(0);
    sandbox.tree("out")
}

fn start(sandbox: &Sandbox, arguments: &str) -> std::process::Child {
    let mut command = sandbox.command(BINARY);
    command.args(arguments.split(' ')).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_run_that_is_killed_leaves_all_of_its_files_or_none() {
    let sandbox = with_many_files();
    let new = whole_render(&sandbox, "new");
    let first_file = format!("out/{MASTER}0.yaml");
    let while_staging = || sandbox.path(format!("{first_file}.shiftvet-tmp")).exists();
    let while_renaming = || sandbox.read(&first_file).contains("new-master");
    for moment in [&while_staging as &dyn Fn() -> bool, &while_renaming] {
        let old = whole_render(&sandbox, "old");
        let mut child = start(&sandbox, &render("three.yaml", "new"));
        while !moment() && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        child.wait_with_output().unwrap();
        let left = sandbox.tree("out");
        assert!(left == old || left == new, "{:?}", left.keys());
    }
}

#[test]
fn two_runs_in_one_folder_do_not_mix() {
    let sandbox = with_many_files();
    let alone = ["one", "two"].map(|infra_id| whole_render(&sandbox, infra_id));
    for _ in 0..3 {
        let children = ["one", "two"].map(|infra_id| start(&sandbox, &render("three.yaml", infra_id)));
        assert!(children.map(|child| child.wait_with_output().unwrap().status.success()) == [true; 2]);
        assert!(alone.contains(&sandbox.tree("out")));
    }
}

#[derive(Clone, Debug)]
enum Action {
    Run(String),
    /// The user adds a line to one of the files in `out`.
    Edit(Index),
    Create(String),
    /// The user makes a name a link to the notes.
    Link(String),
}

fn action() -> impl Strategy<Value = Action> {
    let names =
        || select(vec![format!("{SET}0.yaml"), format!("{SET}2.yaml"), format!("{SET}x.yaml"), CONTROL_PLANE.into()]);
    let commands = vec![
        render("one.yaml", "old"),
        render("three.yaml", "old"),
        render("one.yaml", "new"),
        render("three.yaml", "new"),
        "check . --offline --fix".to_owned(),
        "example openstack --out out".to_owned(),
        format!("cpms out --disk-size 120 {FACTS} --out out/{SET}0.yaml"),
        format!("cpms out/openshift --type general.2xlarge {FACTS} --out out/{CONTROL_PLANE}"),
    ];
    prop_oneof![
        6 => select(commands).prop_map(Action::Run),
        2 => any::<Index>().prop_map(Action::Edit),
        1 => names().prop_map(Action::Create),
        1 => names().prop_map(Action::Link),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Config::default() })]

    #[test]
    fn whatever_the_commands_do_no_byte_of_the_users_is_lost(actions in prop::collection::vec(action(), 4..10)) {
        let sandbox = sandbox();
        sandbox.write("notes.txt", "# the user's notes\n");
        fs::create_dir_all(sandbox.path("out/openshift")).unwrap();
        let mut users: BTreeMap<String, String> = sandbox.tree("");
        for action in actions {
            match action {
                Action::Run(command) => {
                    let succeeded = sandbox.run(&command).code == 0;
                    // `cpms F --out F` may change the one value that it was asked to.
                    let edited = format!("out/{CONTROL_PLANE}");
                    if succeeded && command.ends_with(&edited) && let Some(text) = users.get_mut(&edited) {
                        *text = text.replace("general.xlarge", "general.2xlarge");
                    }
                    // `--fix` may correct the slip in the example that is there to be corrected.
                    users.retain(|name, _| !(command.contains("--fix") && name.ends_with("broken.yaml")));
                }
                Action::Edit(index) => {
                    let names: Vec<String> = sandbox.tree("out").into_keys().filter(|name| name.ends_with(".yaml")).collect();
                    if !names.is_empty() {
                        let name = format!("out/{}", index.get(&names));
                        let text = sandbox.read(&name) + "# the user's remark\n";
                        sandbox.write(&name, &text);
                        users.insert(name, text);
                    }
                }
                Action::Create(name) | Action::Link(name) if sandbox.path(format!("out/{name}")).exists() => {}
                Action::Create(name) => {
                    sandbox.write(format!("out/{name}"), "kind: Mine\n");
                    users.insert(format!("out/{name}"), "kind: Mine\n".into());
                }
                Action::Link(name) => {
                    symlink("../../notes.txt", sandbox.path(format!("out/{name}"))).unwrap();
                    users.insert(format!("out/{name}"), sandbox.read("notes.txt"));
                }
            }
            for (name, text) in &users {
                prop_assert_eq!(&sandbox.read(name), text, "{}", name);
            }
        }
    }
}
