use serde_json::json;

use crate::support::Sandbox;
use crate::support::pools::set_fact;

fn names(sandbox: &Sandbox, cloud: &str, flags: &str) -> String {
    let listed =
        sandbox.run(&format!("list {flags} --facts examples/{cloud}/facts.json --format json")).exits(0).json();
    listed["items"].as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn types_are_filtered_and_the_smallest_come_first() {
    let sandbox = Sandbox::new();
    for (cloud, flags, expected) in [
        ("aws", "--gpu --zones eu-west-1a,eu-west-1b", "g5.2xlarge"),
        ("aws", "--gpu --zones eu-west-1a,eu-west-1c", ""),
        ("aws", "--arch arm64", "m6g.xlarge"),
        ("azure", "--min-memory 64", "Standard_E8s_v5 Standard_D16as_v5"),
        ("azure", "--min-memory 64 --zones 2", "Standard_D16as_v5"),
        ("gcp", "--gpu", "a2-highgpu-1g"),
        ("openstack", "--min-cpus 5", "general.2xlarge"),
    ] {
        assert_eq!(names(&sandbox, cloud, &format!("types {flags}")), expected, "{flags}");
    }
    sandbox.run("list types --zones eu-west-1x --facts examples/aws/facts.json").exits(2).says("eu-west-1a");
}

#[test]
fn what_the_facts_do_not_say_is_no_empty_list() {
    let sandbox = Sandbox::new();
    let older = sandbox.read("examples/openstack/facts.json").replace("\"gpus\":0,", "");
    sandbox.write("older.json", older);
    sandbox.run("list types --gpu --facts older.json").exits(3).says("record them again");
    set_fact(&sandbox, "azure", "allNetworks", json!(null));
    sandbox.run("list networks --facts examples/azure/facts.json").exits(3).says("not in the facts");
}

#[cfg(all(feature = "aws", feature = "azure", feature = "gcp", feature = "openstack"))]
#[test]
fn the_cloud_and_its_recording_list_the_same() {
    for (cloud, _) in super::REGIONS {
        let mock = crate::support::mock::Mock::new(cloud);
        let config = format!("examples/{cloud}/install-config.yaml");
        mock.run(&format!("facts {config} --out own.json")).exits(0);
        for what in ["types", "types --gpu", "zones", "networks", "quota"] {
            let list = |facts: &str| mock.run(&format!("list {what} {config} --format json {facts}")).exits(0).json();
            assert_eq!(list(""), list("--facts own.json"), "{cloud} {what}");
            if what != "quota" {
                assert_eq!(list(""), list(&format!("--facts examples/{cloud}/facts.json")), "{cloud} {what}");
            }
        }
    }
}

#[test]
fn a_table_fits_a_narrow_terminal() {
    let mut sandbox = Sandbox::new();
    let run = sandbox.env("COLUMNS", "50").run("list types --facts examples/gcp/facts.json").exits(0);
    assert!(run.stdout.lines().all(|line| line.len() <= 50) && run.stdout.contains("europe-west4-c"), "{}", run.stdout);
}

#[test]
fn a_gpu_type_that_is_not_offered_gets_gpu_types_as_advice() {
    let sandbox = Sandbox::new();
    let other =
        json!({"architectures": ["x86_64"], "gpus": 1, "memoryMib": 16384, "vcpus": 4, "zones": ["eu-west-1c"]});
    set_fact(&sandbox, "aws", "allTypes>found>g6.xlarge", other);
    let config = "examples/aws/install-config.yaml";
    sandbox.write(
        config,
        sandbox.read(config) + "compute: [{name: worker, platform: {aws: {type: g5.2xlarge, zones: [eu-west-1c]}}}]",
    );
    let help = sandbox.check("aws", config).exits(1).findings()[0]["help"].to_string();
    assert!(help.contains("g6.xlarge") && !help.contains("m6i"), "{help}");
}
