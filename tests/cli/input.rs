//! Text as people and editors save it, where Go's YAML is not the standard's, and the limits.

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
    ("  a: {{ value }}\n", false),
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
        (edited(CONFIG, &[&format!("general.large => general.large, zones: [{}]", many(&|n| format!("z{n},")))]), MANY),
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
