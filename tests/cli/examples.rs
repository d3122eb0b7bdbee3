//! The shipped examples.

use crate::support::{CLOUDS, Sandbox};

#[test]
fn good_examples_pass_without_a_finding() {
    let sandbox = Sandbox::new();
    for cloud in CLOUDS {
        for name in ["install-config", "existing-network", "cluster"] {
            let run = sandbox.check(cloud, &format!("examples/{cloud}/{name}.yaml")).exits(0);
            assert_eq!(run.rules(), [""; 0], "{cloud} {name}");
        }
    }
}

#[test]
fn broken_examples_give_their_two_errors() {
    let sandbox = Sandbox::new();
    let expected = [
        ["aws-zone-not-offered", "key-misspelt"],
        ["azure-default-fails", "azure-zone-not-found"],
        ["gcp-disk-not-for-series", "gcp-zone-not-found"],
        ["openstack-zone-not-found", "openstack-flavor-not-found"],
    ];
    for (cloud, rules) in CLOUDS.into_iter().zip(expected) {
        assert_eq!(sandbox.check(cloud, &format!("examples/{cloud}/broken.yaml")).exits(1).rules(), rules);
    }
}

#[test]
fn the_binary_alone_writes_an_example_that_runs_and_never_overwrites() {
    let sandbox = Sandbox::new();
    for cloud in CLOUDS {
        sandbox.run(&format!("example {cloud} --out {cloud}")).exits(0);
        sandbox
            .run(&format!(
                "render {cloud}/install-config.yaml --facts {cloud}/facts.json --out out --infra-id demo-x7k2p --strict"
            ))
            .exits(0);
        sandbox.run(&format!("example {cloud} --out {cloud}")).exits(0);
        sandbox.write(format!("{cloud}/broken.yaml"), "mine");
        sandbox.run(&format!("example {cloud} --out {cloud}")).exits(2).says("broken.yaml").says("--force");
    }
}
