//! Install directories rebuilt from the real installer's output.

use std::collections::BTreeMap;

use super::{sandbox, shared};
use crate::support::Sandbox;
use crate::support::tree::{CONTROL_PLANE, INSTALLER, MASTER, SECRET};

/// Runs `test` on each recorded case of a cloud, with the whole directory in `generated` and in `dir`.
fn for_each_case(cloud: &str, test: impl Fn(&Sandbox, &str, &BTreeMap<String, String>)) {
    let mut sandbox = sandbox(&[cloud]);
    sandbox.env("STAND_IN_STREAM", shared("cases/coreos-stream.json"));
    let cases =
        std::fs::read_dir(shared("cases/golden")).unwrap().map(|case| case.unwrap().file_name().into_string().unwrap());
    let cases: Vec<String> = cases.filter(|case| case.starts_with(cloud)).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let mut tree = sandbox.tree(shared("cases/golden").join(&case));
        sandbox.write("install-config.yaml", tree.remove("install-config.yaml").unwrap());
        for name in tree.remove("tree.txt").unwrap().lines() {
            tree.entry(name.to_owned()).or_insert(SECRET.to_owned());
        }
        sandbox.plant("generated", &tree);
        sandbox.plant("dir", &tree);
        sandbox.env("STAND_IN_ARCHITECTURE", if case.contains("arm64") { "arm64" } else { "amd64" });
        test(&sandbox, &case, &tree);
    }
}

fn untouched_stays_and_spoilt_is_mended(cloud: &str, size_key: &str) {
    for_each_case(cloud, |sandbox, case, tree| {
        sandbox.run("check dir --strict").exits(0);
        sandbox.run("render install-config.yaml --install-dir dir").exits(0).says("nothing was changed");
        _ = std::fs::remove_dir_all(sandbox.path("new"));
        sandbox.run(&format!("prepare install-config.yaml --dir new --installer {INSTALLER}")).exits(0);
        assert!(sandbox.tree("new") == *tree, "{case}");
        sandbox.run("render consumed.yaml --install-dir dir").exits(0).says("nothing was changed");

        let built = |name: &str| {
            tree.keys().find(|file| file.contains("10_inframachine") && file.ends_with(name)).unwrap().clone()
        };
        let size = regex::Regex::new(&format!("{size_key}: .*")).unwrap();
        for file in
            [built("bootstrap.yaml"), built("master-0.yaml"), format!("{MASTER}0.yaml"), CONTROL_PLANE.to_owned()]
        {
            let Some(text) = tree.get(&file) else { continue };
            sandbox.write(format!("dir/{file}"), &*size.replace(text, format!("{size_key}: nope")));
            let run = sandbox.run("check dir").exits(1).says(&file);
            assert!(!run.output().contains("cGxhbnRlZC"));
            sandbox.run("render --install-dir dir").exits(0).says(&file);
            assert!(sandbox.tree("dir") == *tree, "{case} {file}");
        }
    });
}

#[test]
#[ignore = "needs the lab"]
fn aws_directories() {
    untouched_stays_and_spoilt_is_mended("aws", "instanceType");
}

#[test]
#[ignore = "needs the lab"]
fn azure_directories() {
    untouched_stays_and_spoilt_is_mended("azure", "vmSize");
}

#[test]
#[ignore = "needs the lab"]
fn openstack_directories() {
    untouched_stays_and_spoilt_is_mended("openstack", "flavor");
}
