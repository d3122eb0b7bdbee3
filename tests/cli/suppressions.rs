//! A suppression silences a finding. It lets nothing unread into a manifest, and hides no check behind it.

use crate::support::Sandbox;
use crate::support::table::{CONFIG, edited};

const RENDER: &str = "render input.yaml --out out --infra-id demo-x7k2p --facts examples/openstack/facts.json";

fn suppressing(rule: &str, edit: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("input.yaml", edited(CONFIG, &[edit]));
    assert_eq!(sandbox.check("openstack", "input.yaml").rules(), [rule]);
    sandbox.write("shiftvet.yaml", format!("ignore: [{{rule: {rule}, reason: accepted}}]"));
    sandbox
}

#[test]
fn what_lies_behind_an_unread_or_unresolved_value_is_unverified() {
    for (rule, edit) in [
        ("key-misspelt", "replicas: 3 => replica: 3"),
        ("key-misplaced", "replicas: 3 => zones: [hall-a]"),
        ("openstack-flavor-not-found", "general.large => general.lagre"),
    ] {
        let sandbox = suppressing(rule, edit);
        let report = sandbox.check("openstack", "input.yaml").exits(3).json();
        assert!(report["unverified"][0]["what"].as_str().unwrap().contains(rule));
        sandbox.run("check input.yaml --offline").exits(0);
        sandbox.run(RENDER).exits(3).says("correct the key or the name");
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn a_missing_name_with_no_check_behind_it_passes_but_is_not_rendered() {
    let sandbox = suppressing("openstack-zone-not-found", "general.large => general.large, zones: [hall-z]");
    sandbox.check("openstack", "input.yaml").exits(0);
    sandbox.run(RENDER).exits(3);
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_volume_type_that_does_not_exist_is_not_rendered() {
    let config = "examples/aws/install-config.yaml";
    let render = format!("render {config} --out out --infra-id demo-x7k2p --facts examples/aws/facts.json");
    let sandbox = Sandbox::new();
    sandbox.edit(config, "      amiID:", "      rootVolume: {type: gp9, size: 120}\n      amiID:");
    assert_eq!(sandbox.check("aws", config).rules(), ["aws-volume-invalid"]);
    sandbox.write("shiftvet.yaml", "ignore: [{rule: aws-volume-invalid, reason: our IOPS limit is higher}]");
    sandbox.check("aws", config).exits(0);
    sandbox.run(&render).exits(3);
    assert!(!sandbox.path("out").exists());

    sandbox.edit(config, "type: gp9", "type: io1, iops: 6001");
    sandbox.run(&render).exits(0);
}

#[test]
fn advice_and_unknown_keys_are_only_silenced() {
    for (rule, edit) in [
        ("openstack-flavor-too-small", "general.large => general.small"),
        ("key-unknown", "replicas: 3 => fromTheFuture: 3"),
    ] {
        suppressing(rule, edit).run(&format!("{RENDER} --strict")).exits(0);
    }
}

#[test]
fn a_control_plane_change_to_an_unresolved_name_is_not_printed() {
    let sandbox = Sandbox::new();
    sandbox.write("shiftvet.yaml", "ignore: [{rule: openstack-flavor-not-found, reason: it comes soon}]");
    let run = sandbox.run("cpms examples/openstack/cluster.yaml --type nope --facts examples/openstack/facts.json");
    assert_eq!(run.exits(3).stdout, "");
}

#[test]
fn a_flavor_that_is_accepted_as_small_still_needs_a_disk() {
    let sandbox = suppressing("openstack-flavor-too-small", "general.large => general.small");
    sandbox.edit("examples/openstack/facts.json", r#""diskGib":20,"#, r#""diskGib":0,"#);
    assert_eq!(sandbox.check("openstack", "input.yaml").exits(1).rules(), ["openstack-flavor-disk"]);
}
