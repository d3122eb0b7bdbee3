//! Install directories rebuilt from the real installer's output.

use std::collections::BTreeMap;

use super::{cases, sandbox, shared};
use crate::support::Sandbox;
use crate::support::tree::{CONTROL_PLANE, INSTALLER, MASTER, SECRET};

/// Runs `test` on each recorded case of a cloud, with the whole directory in `dir`.
fn for_each_case(cloud: &str, test: impl Fn(&Sandbox, &str, &BTreeMap<String, String>)) {
    let mut sandbox = sandbox(&[cloud]);
    sandbox.env("STAND_IN_STREAM", shared("cases/coreos-stream.json"));
    let golden = cases(cloud).join("golden");
    let cases = std::fs::read_dir(&golden).unwrap().map(|case| case.unwrap().file_name().into_string().unwrap());
    let cases: Vec<String> = cases.filter(|case| case.starts_with(cloud)).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let mut tree = sandbox.tree(golden.join(&case));
        sandbox.write("install-config.yaml", tree.remove("install-config.yaml").unwrap());
        for name in tree.remove("tree.txt").unwrap().lines() {
            tree.entry(name.to_owned()).or_insert(SECRET.to_owned());
        }
        sandbox.plant("dir", &tree);
        sandbox.env("STAND_IN_ARCHITECTURE", if case.contains("arm64") { "arm64" } else { "amd64" });
        test(&sandbox, &case, &tree);
    }
}

fn untouched_stays_and_spoilt_is_mended(cloud: &str, size_key: &str) {
    for_each_case(cloud, |sandbox, case, tree| {
        let findings = sandbox.run("check dir --format json").exits(0).findings();
        // The installer's own two random spreads are the one thing to mend in an untouched directory.
        assert!(findings.iter().all(|it| cloud == "aws" && it["field"] == "spec.subnet"), "{case}: {findings:?}");
        sandbox.run("facts dir install-config.yaml --out facts.json --openshift-version 4.20").exits(0);
        let run = |command: &str| sandbox.run(&format!("{command} --facts facts.json"));
        run("render install-config.yaml --install-dir dir").exits(0);
        let (before, tree) = (tree, &sandbox.tree("dir"));
        let changed = before.iter().filter(|(name, text)| tree[*name] != **text).map(|(name, _)| format!("dir/{name}"));
        assert_eq!(
            changed.collect::<Vec<_>>(),
            findings.iter().map(|it| it["file"].as_str().unwrap()).collect::<Vec<_>>()
        );
        run("check dir --strict").exits(0);
        _ = std::fs::remove_dir_all(sandbox.path("new"));
        sandbox.plant("generated", tree);
        run(&format!("prepare install-config.yaml --dir new --installer {INSTALLER}")).exits(0);
        assert!(sandbox.tree("new") == *tree, "{case}");
        run("check consumed.yaml --openshift-version 4.20").exits(0);

        let built = |name: &str| {
            tree.keys().find(|file| file.contains("10_inframachine") && file.ends_with(name)).unwrap().clone()
        };
        let size = regex::Regex::new(&format!("({size_key}): .*")).unwrap();
        for file in
            [built("bootstrap.yaml"), built("master-0.yaml"), format!("{MASTER}0.yaml"), CONTROL_PLANE.to_owned()]
        {
            let Some(text) = tree.get(&file) else { continue };
            sandbox.write(format!("dir/{file}"), &*size.replace(text, "$1: nope"));
            assert!(!run("check dir").exits(1).says(&file).output().contains("cGxhbnRlZC"));
            run("render --install-dir dir").exits(0).says(&file);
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
fn gcp_directories() {
    untouched_stays_and_spoilt_is_mended("gcp", "instanceType|machineType");
}

#[test]
#[ignore = "needs the lab"]
fn a_gcp_directory_is_held_to_its_network_secure_boot_and_bootstrap() {
    for_each_case("gcp", |sandbox, case, tree| {
        if case != "gcp-defaults" {
            return;
        }
        let named = |part: &str| tree.keys().find(|file| file.contains(part)).unwrap();
        let set = named("worker-machineset-1");
        let built = tree.keys().find(|file| file.contains("10_inframachine") && file.contains("master-1")).unwrap();
        for (file, old, new, rule) in [
            (set, "subnetwork: demo", "subnetwork: nope", "gcp-subnet-not-found"),
            (set, "- network: demo", "- network: nope", "gcp-network-not-found"),
            (built, "ipForwarding: Disabled", "shieldedInstanceConfig: {secureBoot: Enabled}", "install-dir-disagrees"),
        ] {
            sandbox.edit(&format!("dir/{file}"), old, new);
            assert_eq!(sandbox.run("check dir --format json").exits(1).rules(), [rule]);
            sandbox.run("render --install-dir dir").exits(0);
            sandbox.run("check dir --strict").exits(0);
        }
        sandbox.run("render --install-dir dir --bootstrap-type n4-standard-4").exits(1).says("the masters' disk");

        // The installer gives the bootstrap no zone, so shiftvet writes the control plane's.
        let zones = "name: master\n      platform: {gcp: {zones: [us-central1-f]}}";
        sandbox.edit("dir/manifests/cluster-config.yaml", "name: master\n      platform: {}", zones);
        sandbox.run("render --install-dir dir").exits(0);
        let bootstrap = tree.keys().find(|file| file.contains("10_machine") && file.contains("bootstrap")).unwrap();
        assert!(sandbox.read(format!("dir/{bootstrap}")).contains("failureDomain: us-central1-f"));
        sandbox.plant("dir", tree);

        let planned = regex::Regex::new(r"network: demo-\w+-network(\s+)subnetwork: .*").unwrap();
        sandbox.write(format!("dir/{set}"), &*planned.replace(&tree[set], "network: lab-vpc${1}subnetwork: compute"));
        assert_eq!(sandbox.run("check dir --format json").exits(0).rules(), ["gcp-network-not-the-clusters"]);
    });
}

#[test]
#[ignore = "needs the lab"]
fn openstack_directories() {
    untouched_stays_and_spoilt_is_mended("openstack", "flavor");
}
