//! Holds the source against the table of layers in docs/architecture.md.

use std::collections::BTreeMap;
use std::fs;

use regex::Regex;

use crate::support::{CLOUDS, ROOT};

/// Each file below `src/`, without its comments.
fn sources() -> BTreeMap<String, String> {
    let src = format!("{ROOT}/src");
    let comment = Regex::new(r"(?m)^\s*//.*").unwrap();
    let files = walkdir::WalkDir::new(&src).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let read = |entry: walkdir::DirEntry| {
        let name = entry.path().strip_prefix(&src).unwrap().to_str().unwrap().to_owned();
        (name, comment.replace_all(&fs::read_to_string(entry.path()).unwrap(), "").into_owned())
    };
    files.map(read).collect()
}

/// The row of each top-level module, from the top.
fn rows() -> BTreeMap<String, usize> {
    let page = include_str!("../../docs/architecture.md");
    let table = page.split("## Layers").nth(1).unwrap().split("\n## ").next().unwrap();
    let module = Regex::new(r"`(\w+)(?:/|\.rs)`").unwrap();
    let mut rows = BTreeMap::new();
    for (row, line) in table.lines().filter(|line| line.starts_with("| `")).enumerate() {
        let first_cell = line.split('|').nth(1).unwrap();
        rows.extend(module.captures_iter(first_cell).map(|found| (found[1].to_owned(), row)));
    }
    rows
}

/// The top-level modules that the text of `file` names.
fn imported_modules(file: &str, text: &str) -> Vec<String> {
    // So many `super`s lead to the crate's root. A unit test's `use super::*` is one too few to count.
    let depth = file.trim_end_matches("/mod.rs").split('/').count();
    let path = Regex::new(&format!(r"(?:crate::|(?:super::){{{depth}}})(\w+|\{{[^;]*)")).unwrap();
    let first_segment = Regex::new(r"(?:^|[{,]\s*)(\w+)").unwrap();
    let nested_group = Regex::new(r"::\{[^{}]*\}").unwrap();
    let mut modules = Vec::new();
    for found in path.captures_iter(text) {
        let group = nested_group.replace_all(&found[1], "");
        modules.extend(first_segment.captures_iter(&group).map(|segment| segment[1].to_owned()));
    }
    modules
}

#[test]
fn every_way_of_naming_a_module_is_seen() {
    let text =
        "use crate::a::B;\nuse crate::{c::{D, E}, f};\nuse super::own;\nfn g() { super::super::h::i(); $crate::j::K }";
    assert_eq!(imported_modules("yaml/edit.rs", text), ["a", "c", "f", "h", "j"]);
}

#[test]
fn a_module_imports_only_from_rows_below_its_own() {
    let rows = rows();
    let mut faults = Vec::new();
    for (file, text) in sources().iter().filter(|(file, _)| *file != "main.rs") {
        let own = file.split(['/', '.']).next().unwrap();
        let own_row = rows.get(own).unwrap_or_else(|| panic!("{own} is not in the table of layers"));
        for other in imported_modules(file, text) {
            if other != own && rows.get(&other).is_some_and(|row| row <= own_row) {
                faults.push(format!("{file} imports {other}"));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}

#[test]
fn outside_its_folder_only_three_files_name_a_cloud() {
    let feature_gate = r#"feature = "\w+""#;
    let rule_text = r#"(?m)^ *(finds|breaks|fix): ".*"#;
    let help_text = r#"(after_help|const EXAMPLES: &str) = "[^"]*""#;
    let unit_tests = r"(?s:#\[cfg\(test\)\]\nmod tests.*)";
    let exempt = Regex::new(&[feature_gate, rule_text, help_text, unit_tests].join("|")).unwrap();
    let mut faults = Vec::new();
    for (file, text) in sources() {
        if ["clouds/mod.rs", "openshift/platform.rs", "settings/fleet.rs"].contains(&file.as_str()) {
            continue;
        }
        let code = exempt.replace_all(&text, "").to_lowercase();
        for cloud in CLOUDS.iter().filter(|cloud| !file.starts_with(&format!("clouds/{cloud}/"))) {
            if Regex::new(&format!(r"(^|[^a-z]){cloud}")).unwrap().is_match(&code) {
                faults.push(format!("{file} names {cloud}"));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}
