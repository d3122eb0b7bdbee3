use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::REGIONS;
use crate::support::pools::set_fact;
use crate::support::{Run, Sandbox};

fn init(sandbox: &Sandbox, cloud: &str, flags: &str) -> Run {
    let (_, region) = REGIONS.into_iter().find(|(name, _)| *name == cloud).unwrap();
    let place = format!("--cloud {cloud} --region {region} --facts examples/{cloud}/facts.json");
    sandbox.run(&format!("init {place} --name demo --base-domain example.com {flags}"))
}

fn config(run: Run) -> Value {
    serde_yaml::from_str(&run.exits(0).stdout).unwrap()
}

#[test]
fn the_result_passes_check_on_every_cloud() {
    let sandbox = Sandbox::new();
    for (cloud, _) in REGIONS {
        init(&sandbox, cloud, &format!("--out {cloud}.yaml")).exits(0);
        assert_eq!(sandbox.check(cloud, &format!("{cloud}.yaml")).exits(0).rules(), [""; 0], "{cloud}");
    }
}

#[test]
fn a_type_in_every_zone_wins_over_the_installers() {
    let sandbox = Sandbox::new();
    set_fact(&sandbox, "aws", "allTypes>found>m6i.xlarge>zones", json!(["eu-west-1a"]));
    assert_eq!(config(init(&sandbox, "aws", ""))["controlPlane"]["platform"]["aws"]["type"], "m5.xlarge");
    let given = config(init(&sandbox, "aws", "--set compute[0].platform.aws.type=m7i.xlarge"));
    assert_eq!(given["compute"][0]["platform"]["aws"]["zones"], json!(["eu-west-1a", "eu-west-1b"]));
}

#[test]
fn what_the_account_leaves_open_is_asked_for() {
    let sandbox = Sandbox::new();
    set_fact(&sandbox, "openstack", "networks>found>2>external", json!(true));
    init(&sandbox, "openstack", "").exits(2).says("--set externalNetwork=VALUE");
    let given = config(init(&sandbox, "openstack", "--set externalNetwork=public"));
    assert_eq!(given["platform"]["openstack"]["externalNetwork"], "public");
}

#[test]
fn a_pull_secret_goes_into_a_private_file_only() {
    const AUTH: &str = "dXNlcjpodW50ZXIy";
    let sandbox = Sandbox::new();
    sandbox.write("secret.json", format!("\u{feff}{:#}\r\n", json!({"auths": {"quay.io": {"auth": AUTH}}})));
    let printed = init(&sandbox, "aws", "--pull-secret secret.json").exits(2).says("--out");
    assert!(!init(&sandbox, "aws", "--ssh-key secret.json").exits(2).output().contains(AUTH));
    let written = init(&sandbox, "aws", "--pull-secret secret.json --out new.yaml --format json").exits(0);
    assert!(!(printed.output() + &written.output()).contains(AUTH) && sandbox.read("new.yaml").contains(AUTH));
    assert_eq!(sandbox.path("new.yaml").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_file_that_exists_is_replaced_only_by_force() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.yaml", "# Mine.\n");
    init(&sandbox, "aws", "--out mine.yaml").exits(2).says("--force");
    init(&sandbox, "aws", "--out mine.yaml --force --set compute.0.replicas=99").exits(1).says("aws-quota");
    assert_eq!(sandbox.read("mine.yaml"), "# Mine.\n");
    init(&sandbox, "aws", "--out mine.yaml --force").exits(0);
}
