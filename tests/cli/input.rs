//! Text as people and editors save it, where Go's YAML is not the standard's, and the limits.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::table::{CONFIG, HEALTH_CHECK, MACHINE_SET, edited};
use crate::support::{BINARY, CLOUDS, Run, Sandbox};

/// Values under `status`, and whether `oc` reads them. A lab test holds `oc` to this.
pub const DIALECT: &[(&str, bool)] = &[
    ("  a:\tb\t# c\n", true),
    ("  a: b\n   \t\n  c: d\n", true),
    ("  a: [\n\tb,\n\t'c'\n]\n", true),
    ("  a: [\nb,\nc\n]\n", true),
    ("  a: '{\n\"b\": 1\n}'\n", true),
    ("  a: \"b\n\tc\"\n", true),
    ("  a: |\n    b\n    \tc\n    -\td\n  e: f\n", true),
    ("  a: \"b\"#c é\n  d: [e]#f\n  g: |#h\n    i\n", true),
    ("  a: \"it\\'s\"\n", true),
    ("  a: {b:c}\n", true),
    ("  a: !custom b\n", true),
    ("  a: [-, b,#c\n -]\n", true),
    ("  a: &k b\n  *k: c\n", true),
    ("  a:\n  |\n   b\n  c:\n  -\n  >-\n   d\n", true),
    ("  a: b\n  \u{feff}c: d\n", true),
    ("  a: !!binary |\n    aG\n    k=\n", true),
    ("  a: !!int 1.0\n", false),
    ("  a: !!bool 1\n", false),
    ("  a: !!null b\n", false),
    ("  a: !!binary b\n", false),
    ("  a: 'b'#\u{7}\n", false),
    ("  a: [- b]\n", false),
    ("\ta: b\n", false),
    ("  a:\n   \tb\n", false),
    ("  a:\n  -\tb\n", false),
    ("  a: b\n\t\n  c: d\n", false),
    ("  a: 'b'\n\t# c\n  d: e\n", false),
    ("  a:\n  - b\n \t\n  - c\n", false),
    ("  a: b\n\t\n", false),
    ("  a: b: c\n", false),
    ("  a: \"\\q\"\n", false),
    ("  a: *unknown\n", false),
    ("  a: { {b: c}: d }\n", false),
    ("  a: b\u{7}\n", false),
];

#[test]
fn yaml_is_read_as_go_reads_it() {
    let sandbox = Sandbox::new();
    for (status, readable) in DIALECT {
        let run =
            sandbox.run_with(&["check", "-", "--offline", "--format=json"], format!("{HEALTH_CHECK}status:\n{status}"));
        assert_eq!(run.rules(), vec!["yaml-syntax"; usize::from(!readable)], "{status:?}\n{}", run.stdout);
    }
    sandbox.write("input.yaml", edited(MACHINE_SET, &["rhcos => \"it\\'s\"#why"]));
    let finding = &sandbox.check("openstack", "input.yaml").findings()[0];
    assert!(finding["message"].as_str().unwrap().contains("\"it's\"") && finding["line"] == 19, "{finding}");
}

#[test]
fn a_space_from_a_web_page_is_named_where_it_stands() {
    let text = edited(CONFIG, &["apiVersion: v1 => apiVersion:\u{a0}v1"]);
    Sandbox::new().run_with(&["check", "-", "--offline"], text).exits(1).says("U+00A0").says("<stdin>:1:12");
}

fn check_text(text: &str) -> Run {
    Sandbox::new().run_with(&["check", "-", "--offline", "--format=json"], text)
}

fn places(run: &Run) -> Vec<(u64, u64)> {
    run.findings().iter().map(|at| (at["line"].as_u64().unwrap(), at["column"].as_u64().unwrap())).collect()
}

fn health_check(name: &str, max_unhealthy: &str) -> Value {
    serde_saphyr::from_str(&HEALTH_CHECK.replace("workers", name).replace("40%", max_unhealthy)).unwrap()
}

fn annotated(annotation: &str) -> String {
    HEALTH_CHECK.replace(" {name: workers}", &format!("\n  name: workers\n  annotations:\n    {annotation}"))
}

#[test]
fn any_number_of_forms_that_only_go_reads_is_accepted() {
    let entries: String = (0..20_000).map(|n| format!("  k{n}: [\"it\\'s\",#why\n\t-]#c\n")).collect();
    let sandbox = Sandbox::new();
    sandbox.write("input.yaml", format!("status:\n{entries}{}", HEALTH_CHECK.replace("40%", "wrong")));
    assert_eq!(places(&capped(&sandbox, "check input.yaml --offline --format json")), [(40_008, 17)]);
}

#[test]
fn a_byte_order_mark_may_follow_a_document_marker() {
    let run = check_text(&format!("kind: Secret\n---\n\u{feff}{}", HEALTH_CHECK.replace("40%", "wrong")));
    assert_eq!(places(&run), [(9, 17)]);
}

#[test]
fn a_tag_decides_the_type() {
    for text in ["!!str 1", "!custom true", "! 1", "!int 1", "!!binary aGk=", "!!timestamp 2001-01-01"] {
        check_text(&annotated(&format!("a: {text}"))).exits(0);
    }
    for other in ["!!int \"1\"", "!!float '1.5'", "!!bool \"yes\"", "!<tag:yaml.org,2002:int> \"1\""] {
        let run = check_text(&annotated(&format!("a: {other}"))).exits(1).says("remove the tag");
        assert_eq!(run.rules(), ["schema-wrong-type"], "{other}");
    }
    check_text(&HEALTH_CHECK.replace("40%", "!!binary d3Jvbmc=")).exits(1).says("wrong");
}

#[test]
fn a_secret_has_its_type_checked_and_is_not_shown() {
    let sandbox = Sandbox::new();
    let label = HEALTH_CHECK.replace("{name: workers}", "{name: workers, labels: {db-password: +987654}}");
    for text in [annotated("example.com/token: 987654"), annotated("password:\n      987654"), label] {
        assert_eq!(check_text(&text).exits(1).rules(), ["schema-wrong-type"]);
        sandbox.write("input.yaml", &text);
        for flags in ["", "--format json", "--format sarif", "--diff", "--fix"] {
            let output = sandbox.run(&format!("check input.yaml --offline {flags}")).output();
            assert!(!output.contains("987654"), "{output}");
        }
    }
}

#[test]
fn json_objects_may_be_parted_by_any_white_space_or_none() {
    let mut first = health_check("a", "40%");
    first["status"] = json!({"é\u{7f}\u{85}\u{9f}\u{2028}".repeat(500): "\u{ffff}"});
    first["spec"]["selector"]["matchLabels"]["pool"] = "b".into();
    let second = health_check("b", "wrong");
    for (before, between) in [("", ""), ("\n", "\n"), (" \t\r\n", "\t"), ("\u{feff}", "\n  "), ("", "\nnull\n")] {
        let text = format!("{before}{first}{between}{second}");
        let lead = text[..text.find("\"wrong").unwrap()].trim_start_matches('\u{feff}');
        let (line, column) = (lead.split('\n').count(), lead.rsplit('\n').next().unwrap().chars().count() + 1);
        assert_eq!(places(&check_text(&text)), [(line as u64, column as u64)], "{before:?} {between:?}");
    }
    assert_eq!(places(&check_text(&format!("{first}\n{}", HEALTH_CHECK.replace("40%", "wrong")))), [(8, 17)]);
    assert_eq!(check_text(&format!("{first},{second}")).rules(), ["yaml-syntax"]);
}

#[test]
fn whatever_has_items_is_opened_and_a_malformed_list_is_reported() {
    const VERSION: &str = "machine.openshift.io/v1beta1";
    const TYPED: &str = "MachineHealthCheckList";
    const JUDGED: &str = "health-check-max-unhealthy";
    let whole = health_check("a", "wrong");
    let bare = json!({"metadata": whole["metadata"], "spec": whole["spec"]});
    let mut kind_only = bare.clone();
    kind_only["kind"] = "MachineHealthCheck".into();
    let list = |version: &str, kind: &str, items: Value| json!({"apiVersion": version, "kind": kind, "items": items});
    let cases: [(Value, &[&str]); 15] = [
        (list(VERSION, TYPED, json!([bare])), &[JUDGED]),
        (list(VERSION, "MachineList", json!([whole])), &[JUDGED]),
        (list("v1", "ConfigMap", json!([whole])), &[JUDGED]),
        (list("v1", "List", json!([list(VERSION, TYPED, json!([bare]))])), &[JUDGED, "object-kind"]),
        (list(VERSION, TYPED, json!([kind_only])), &[JUDGED, "schema-required"]),
        (list("machine.openshift.io/v1", TYPED, json!([bare])), &[JUDGED, "object-kind"]),
        (list(VERSION, "MachineHealthcheckList", json!([bare])), &[JUDGED, "object-kind"]),
        (list("v1", "List", json!([whole, bare])), &[JUDGED, "object-kind"]),
        (list("v1", "List", whole.clone()), &["schema-wrong-type"]),
        (list(VERSION, TYPED, json!(["text"])), &["schema-wrong-type"]),
        (json!({"kind": TYPED, "items": [bare]}), &[JUDGED, "schema-required"]),
        (json!({"apiVersion": "v1", "items": [whole]}), &[JUDGED, "object-kind"]),
        (json!({"apiVersion": "v1", "kind": "List", "Items": [whole]}), &[JUDGED, "key-misspelt"]),
        (json!({"apiVersion": "v1", "kind": "List", "objects": [whole]}), &["schema-required"]),
        (json!({"apiVersion": VERSION, "kind": "Machine", "spec": {}, "items": []}), &["schema-invalid-value"]),
    ];
    for (document, expected) in cases {
        let mut rules = check_text(&document.to_string()).exits(1).rules();
        rules.sort();
        assert_eq!(rules, expected, "{document}");
    }
    assert_eq!(check_text(&format!("kind: List\nitems: [{whole}]\nitems: []\n")).rules(), ["key-duplicate"]);
    for harmless in [
        list(VERSION, TYPED, Value::Null),
        list("cluster.x-k8s.io/v1beta1", TYPED, json!([bare])),
        list("v1", "List", json!("text")),
        json!({"items": [{"kind": "Machine"}], "extraObjects": [whole]}),
        json!({"apiVersion": "example.com/v1", "kind": "AllowList", "spec": {"target": {"apiVersion": VERSION}}}),
    ] {
        assert_eq!(check_text(&format!("{HEALTH_CHECK}---\n{harmless}")).exits(0).rules(), [""; 0], "{harmless}");
    }
}

#[test]
fn a_file_with_many_names_is_read_once_under_the_first() {
    let sandbox = Sandbox::new();
    sandbox.write("in/real/set.yaml", HEALTH_CHECK.replace("40%", "wrong"));
    symlink("real/set.yaml", sandbox.path("in/soft.yaml")).unwrap();
    symlink("real", sandbox.path("in/linked")).unwrap();
    symlink("..", sandbox.path("in/real/up")).unwrap();
    std::fs::hard_link(sandbox.path("in/real/set.yaml"), sandbox.path("in/second.yaml")).unwrap();
    for (paths, first) in [
        ("in", "in/linked/set.yaml"),
        ("in/soft.yaml in in", "in/soft.yaml"),
        ("in/second.yaml in/real/../real/set.yaml", "in/second.yaml"),
    ] {
        let findings = sandbox.run(&format!("check {paths} --offline --format json")).findings();
        assert_eq!(findings.iter().map(|finding| &finding["file"]).collect::<Vec<_>>(), [first]);
    }
}

#[test]
fn a_folder_is_walked_once_however_many_links_lead_to_it() {
    let sandbox = Sandbox::new();
    sandbox.write("level30/set.yaml", HEALTH_CHECK);
    for level in 0..30 {
        std::fs::create_dir(sandbox.path(format!("level{level}"))).unwrap();
        for name in ["a", "b", "c"] {
            symlink(format!("../level{}", level + 1), sandbox.path(format!("level{level}/{name}"))).unwrap();
        }
    }
    capped(&sandbox, "check level0 --offline").exits(0);
}

type Form<'a> = &'a dyn Fn(&str) -> Vec<u8>;

#[test]
fn every_way_of_saving_gives_the_same_findings() {
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect();
    let sandbox = Sandbox::new();
    for cloud in CLOUDS {
        let names = ["broken.yaml", "cluster.yaml", "facts.json"].map(|name| format!("examples/{cloud}/{name}"));
        sandbox.edit(&names[1], "kind: MachineSet", "kind: Machineset");
        let texts = names.clone().map(|name| sandbox.read(name));
        let check = || sandbox.check(cloud, &names[..2].join(" ")).exits(1).findings();
        let expected = check();
        let forms: [Form; 6] = [
            &|text| text.replace('\n', "\r\n").into(),
            &|text| format!("\u{feff}{text}").into(),
            &|text| text.replace('\n', "  \n").into(),
            &|text| text.trim_end().into(),
            &|text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
            &|text| utf16(text, u16::to_be_bytes),
        ];
        for (index, form) in forms.iter().enumerate() {
            names.iter().zip(&texts).for_each(|(name, text)| sandbox.write(name, form(text)));
            assert_eq!(check(), expected, "{cloud}, form {index}");
        }
    }
}

/// Runs with at most 1 GiB of memory and 60 s of processor time, which only a blow-up reaches.
fn capped(sandbox: &Sandbox, arguments: &str) -> Run {
    let script = format!("ulimit -d 1048576 -t 60; exec \"$0\" {arguments}");
    Run::of(sandbox.command("bash").env("RAYON_NUM_THREADS", "2").args(["-c", &script, BINARY]), "")
}

#[test]
fn input_past_a_limit_is_refused_within_caps() {
    let levels = (0..30).map(|level| format!("a{}: &a{} [*a{level}, *a{level}, *a{level}]\n", level + 1, level + 1));
    let sandbox = Sandbox::new();
    for (text, limit) in [
        ("[".repeat(1_000_000), "levels of nesting"),
        ("- ".repeat(1_000_000), "levels of nesting"),
        (format!("a0: &a0 x\n{}", levels.collect::<String>()), "aliases may expand"),
        (format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(1000)), "aliases may expand"),
        (
            edited(
                CONFIG,
                &[&format!("general.large => a, zones: [{0}], additionalNetworkIDs: [{0}]", "a,".repeat(1000))],
            ),
            "zones times",
        ),
        ("---\n".repeat(1_000_001), "documents a file"),
    ] {
        sandbox.write("input.yaml", text);
        capped(&sandbox, "check input.yaml --offline").exits(2).says(limit);
    }
    std::fs::File::create(sandbox.path("input.yaml")).unwrap().set_len(4 << 30).unwrap();
    capped(&sandbox, "check input.yaml --offline").exits(2).says("256 MiB");
    capped(&sandbox, "check /dev/zero --offline").exits(2).says("256 MiB");
}

#[test]
fn large_input_within_the_limits_is_judged_within_caps() {
    const MANY: usize = 3000;
    let many = |form: &dyn Fn(usize) -> String| (0..MANY).map(form).collect::<String>();
    let sandbox = Sandbox::new();
    for (text, findings) in [
        // Besides one for each zone, two about server groups.
        (
            edited(CONFIG, &[&format!("general.large => general.large, zones: [{}]", many(&|n| format!("z{n},")))]),
            MANY + 2,
        ),
        (
            many(&|n| {
                format!("{HEALTH_CHECK}---\n{MACHINE_SET}---\n")
                    .replace("workers", &format!("w{n}"))
                    .replace("pool: a", &format!("pool: a{n}"))
            }),
            0,
        ),
        (format!("{CONFIG}{}", many(&|n| format!("future{n}: 1\n"))), MANY),
        (format!("{CONFIG}{}", many(&|n| format!("future{n}: 1 # ignore[key-unknown] newer\n"))), 0),
        (format!("{CONFIG}{}", many(&|_| "---\napiVersion: v1\nplatform: {}\n".into())), MANY),
    ] {
        sandbox.write("input.yaml", text);
        let run = capped(&sandbox, "check input.yaml --facts examples/openstack/facts.json --format json");
        assert_eq!(run.findings().len(), findings);
    }
}

#[test]
fn a_full_disk_or_a_closed_pipe_gives_a_clean_message() {
    let sandbox = Sandbox::new();
    let (reader, closed) = std::io::pipe().unwrap();
    drop(reader);
    let full = std::fs::OpenOptions::new().write(true).open("/dev/full").unwrap();
    for out in [std::process::Stdio::from(closed), full.into()] {
        let mut command = sandbox.command(BINARY);
        let output = command.args(["check", "examples/aws/broken.yaml", "--offline"]).stdout(out).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "{message}");
        assert!(
            message.starts_with("error: cannot write to standard output") && message.lines().count() == 1,
            "{message}"
        );
    }
}
