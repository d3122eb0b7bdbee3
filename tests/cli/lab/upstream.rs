//! Agreement with OpenShift's own test suites, with `oc`, and with files that people wrote.

use std::fs;

use serde_json::Value;

use super::{oc, shared};
use crate::input::DIALECT;
use crate::properties::{AWKWARD, render_names};
use crate::support::Sandbox;
use crate::support::table::HEALTH_CHECK;

#[test]
#[ignore = "needs the shared folder"]
fn the_schema_rules_agree_with_every_create_case() {
    let (sandbox, mut count) = (Sandbox::new(), 0);
    for file in fs::read_dir(shared("upstream/api-suites")).unwrap().flatten() {
        let suite: Value = serde_saphyr::from_str(&fs::read_to_string(file.path()).unwrap()).unwrap();
        for case in suite["tests"]["onCreate"].as_array().unwrap() {
            let run =
                sandbox.run_with(&["check", "-", "--offline", "--format=json"], case["initial"].as_str().unwrap());
            let refused = run.rules().iter().any(|rule| rule.starts_with("schema-"));
            assert_eq!(refused, case["expectedError"].is_string(), "{}\n{}", case["name"], run.stdout);
            count += 1;
        }
    }
    assert_eq!(count, 54);
}

#[test]
#[ignore = "needs the lab"]
fn files_from_the_field_give_their_real_errors_and_no_others() {
    // The last column says that today's API server refuses the file too.
    let wrong: [(&str, &[&str], bool); 10] = [
        ("config-azure-2020-uaenorth/install-config.yaml", &["config-network-plugin"], false),
        ("config-azure-2021-udr/install-config.yaml", &["config-network-plugin"], false),
        ("gcp-install-config.yaml", &["config-network-plugin"], false),
        ("config-openstack-2020-public-cloud/install-config.yaml", &["config-network-plugin", "key-misplaced"], false),
        ("cpms-gcp.yaml", &["provider-spec-refused"], false),
        ("mhc-BAD-duplicate-key.yaml", &["key-duplicate"], false),
        ("mhc-BAD-no-conditions.yaml", &["schema-required", "schema-invalid-value"], true),
        ("cpms-template-emptied.json", &["key-misspelt"], true),
        ("cpms-cinder-zones.yaml", &["schema-required"; 3], true),
        ("cpms-nova-and-cinder-zones.yaml", &["schema-required"; 3], true),
    ];
    let (sandbox, mut count) = (Sandbox::new(), 0);
    let files = walkdir::WalkDir::new(shared("field")).min_depth(2).into_iter().flatten();
    for path in files.filter(|file| file.file_type().is_file()).map(walkdir::DirEntry::into_path) {
        count += 1;
        let text = fs::read_to_string(&path).unwrap();
        let run = sandbox.run_with(&["check", "-", "--offline", "--format=json"], &text);
        let (_, expected, refused) = wrong.into_iter().find(|(name, ..)| path.ends_with(name)).unwrap_or_default();
        let errors = run.findings().into_iter().filter(|finding| finding["severity"] == "error");
        assert_eq!(errors.map(|finding| finding["rule"].clone()).collect::<Vec<_>>(), expected, "{}", path.display());
        if refused {
            let run = oc(&sandbox, "create --dry-run=server --validate=false -f -", &text).exits(1);
            assert!(run.stderr.contains("Required value"), "{}", run.stderr);
        }
    }
    assert!(count >= 33);
}

const READ: &str = "patch --local --type=merge -p {} -o";

#[test]
#[ignore = "needs the lab"]
fn oc_reads_the_yaml_that_is_said_to_be_readable() {
    let sandbox = Sandbox::new();
    for (status, readable) in DIALECT {
        let run = oc(&sandbox, &format!("{READ} name -f -"), format!("{HEALTH_CHECK}status:\n{status}"));
        assert_eq!(run.code == 0, *readable, "{status:?} {}", run.stderr);
    }
}

#[test]
#[ignore = "needs the lab"]
fn oc_reads_rendered_strings_back_unchanged() {
    let sandbox = Sandbox::new();
    let names: Vec<String> = AWKWARD.iter().map(|name| name.to_string()).collect();
    render_names(&sandbox, &names);
    let printed = oc(&sandbox, &format!("{READ} json -f out/openshift"), "").exits(0).stdout;
    let objects: Vec<Value> = serde_json::Deserializer::from_str(&printed).into_iter().map(Result::unwrap).collect();
    let types =
        objects.iter().filter_map(|it| it.pointer("/spec/template/spec/providerSpec/value/rootVolume/volumeType"));
    assert_eq!(types.cloned().collect::<Vec<_>>(), names);
}
