//! `prepare`, `render --install-dir` and `check DIR`, on a directory laid out as the installer's.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::tree::{CONTROL_PLANE, INSTALLER, MASTER, SECRET, SET};
use crate::support::{Run, Sandbox};

const ID: &str = "demo-b2c4d";
const CONFIG: &str = "examples/azure/install-config.yaml";
const FLAGS: &str = "--facts examples/azure/facts.json --openshift-version 4.20";
const BOOTSTRAP: &str = "cluster-api/machines/10_inframachine_demo-b2c4d-bootstrap.yaml";

/// A sandbox with the installer's output for the Azure example in `generated`, and a copy of it in `dir`.
fn generated() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("render {CONFIG} --out generated --infra-id {ID} {FLAGS}")).exits(0);
    let write = |name: &str, text: &str| sandbox.write(format!("generated/{name}"), text);
    for (name, zone) in [("bootstrap", 1), ("master-0", 1), ("master-1", 2), ("master-2", 3)] {
        let metadata = format!("metadata:\n  name: {ID}-{name}\nspec:\n");
        let disk = "  osDisk:\n    diskSizeGB: 1024\n    managedDisk:\n      storageAccountType: Premium_LRS\n";
        let machine =
            format!("kind: AzureMachine\n{metadata}  failureDomain: \"{zone}\"\n{disk}  vmSize: Standard_D8s_v3\n");
        write(&format!("cluster-api/machines/10_inframachine_{ID}-{name}.yaml"), &machine);
        write(
            &format!("cluster-api/machines/10_machine_{ID}-{name}.yaml"),
            &format!("kind: Machine\n{metadata}  clusterName: {ID}\n"),
        );
    }
    let config: String = sandbox.read(CONFIG).lines().map(|line| format!("    {line}\n")).collect();
    write("manifests/cluster-config.yaml", &format!("kind: ConfigMap\ndata:\n  install-config: |\n{config}"));
    write("manifests/cluster-infrastructure-02-config.yml", &format!("status:\n  infrastructureName: {ID}\n"));
    write(".openshift_install_state.json", SECRET);
    for role in ["master", "worker"] {
        write(&format!("openshift/99_openshift-cluster-api_{role}-user-data-secret.yaml"), SECRET);
    }
    sandbox.plant("dir", &sandbox.tree("generated"));
    sandbox
}

fn check(sandbox: &Sandbox) -> Run {
    sandbox.run(&format!("check dir --format json {FLAGS}"))
}

fn mend(sandbox: &Sandbox, more: &str) -> Run {
    sandbox.run(&format!("render --install-dir dir {FLAGS} {more}"))
}

fn prepare(sandbox: &Sandbox, config: &str, more: &str) -> Run {
    sandbox.run(&format!("prepare {config} --dir new --installer {INSTALLER} --facts examples/azure/facts.json {more}"))
}

#[test]
fn prepare_pins_a_private_copy_and_leaves_the_users_file() {
    let sandbox = generated();
    let own = sandbox.read(CONFIG);
    prepare(&sandbox, CONFIG, "")
        .exits(0)
        .says("Manifests created")
        .says("OpenShift 4.20")
        .says("create cluster --dir new");
    assert_eq!(sandbox.read(CONFIG), own);
    assert_eq!(sandbox.tree("new"), sandbox.tree("generated"));
    let copy = sandbox.read("consumed.yaml");
    assert!(copy.contains(&own), "{copy}");
    assert!(copy.contains("controlPlane:\n  name: master\n  platform:\n    azure:\n      type: Standard_D8s_v3\n      zones:\n      - \"1\""), "{copy}");
    assert_eq!(sandbox.path("consumed.yaml").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    prepare(&sandbox, CONFIG, "").exits(0).says("nothing was changed");
    for (added, key) in [
        ("fips: true", "fips"),
        ("sshKey: other", "sshKey"),
        ("networking: {machineNetwork: [{cidr: 10.1.0.0/16}]}", "networking.machineNetwork"),
    ] {
        sandbox.write(CONFIG, format!("{own}{added}\n"));
        prepare(&sandbox, CONFIG, "").exits(2).says(&format!("they differ in {key}"));
    }
}

#[test]
fn an_unknown_key_stops_prepare_for_an_installer_that_refuses_it() {
    let mut sandbox = generated();
    sandbox.edit(CONFIG, "pullSecret", "colour: red\npullSecret");
    sandbox.env("STAND_IN_VERSION", "4.22.0");
    prepare(&sandbox, CONFIG, "").exits(1).says("error[key-unknown]");
    assert!(!sandbox.path("new/install-config.yaml").exists());
}

#[test]
fn what_the_installer_has_consumed_may_have_keys_and_defaults_of_its_own() {
    let sandbox = generated();
    sandbox.edit(
        "dir/manifests/cluster-config.yaml",
        "    pullSecret",
        "    colour: red\n    osImageStream: rhel-9\n    pullSecret",
    );
    let run = sandbox.run("check dir --format json --facts examples/azure/facts.json --openshift-version 4.22");
    assert_eq!(run.exits(0).rules(), ["key-unknown"]);
}

#[test]
fn a_directory_is_judged_for_the_release_that_it_states() {
    let sandbox = generated();
    sandbox.edit(
        "dir/manifests/cluster-config.yaml",
        "    pullSecret",
        "    networking: {networkType: OpenShiftSDN}\n    pullSecret",
    );
    sandbox.run("check dir --offline").exits(1).says("was assumed");
    sandbox.write("dir/openshift/openshift-install-manifests.yaml", "data: {version: v4.14.9}");
    sandbox.run("check dir --offline").exits(0).says("OpenShift 4.14");
}

#[test]
fn prepare_gives_the_installer_no_secret_that_it_would_refuse_and_quote() {
    let sandbox = generated();
    sandbox.edit(CONFIG, "pullSecret: ''", "pullSecret: me:hunter2");
    sandbox.check("azure", CONFIG).exits(0);
    let run = prepare(&sandbox, CONFIG, "").exits(1).says("config-pull-secret");
    assert!(!run.output().contains("hunter2") && !sandbox.path("consumed.yaml").exists());
}

#[test]
fn prepare_pins_pools_that_share_an_anchor() {
    let sandbox = generated();
    let pools =
        "controlPlane:\n  platform: &same {azure: {}}\ncompute:\n- name: worker\n  platform: *same\nplatform:\n";
    sandbox.edit(CONFIG, "platform:\n", pools);
    prepare(&sandbox, CONFIG, "").exits(0);
    assert!(["Standard_D8s_v3", "Standard_D4s_v3"].iter().all(|size| sandbox.read("consumed.yaml").contains(size)));
}

#[test]
fn prepare_creates_nothing_when_the_check_fails() {
    let mut sandbox = generated();
    prepare(&sandbox, "examples/azure/broken.yaml", "").exits(1);
    prepare(&sandbox, CONFIG, "--bootstrap-type Standard_D2s_v3").exits(1).says("azure-size-too-small");
    prepare(&sandbox, CONFIG, "--bootstrap-type Standard_D4s_v3 --openshift-version 4.16").exits(2).says("Cluster API");
    sandbox.run(&format!("prepare {CONFIG} --dir new")).exits(2).says("shiftvet render --install-dir new");
    sandbox.edit(CONFIG, "platform:\n", "controlPlane: {architecture: amd64}\nplatform:\n");
    prepare(sandbox.env("STAND_IN_ARCHITECTURE", "arm64"), CONFIG, "")
        .exits(1)
        .says("the installer's release is arm64");
    assert!(!sandbox.path("new").exists());
}

#[test]
fn prepare_passes_the_installers_failure_on_and_can_be_run_again() {
    let mut sandbox = generated();
    prepare(sandbox.env("STAND_IN_FAILURE", "3"), CONFIG, "").exits(1).says("the stand-in refuses");
    prepare(sandbox.env("STAND_IN_FAILURE", "1"), CONFIG, "").exits(2);
    prepare(sandbox.env("STAND_IN_FAILURE", ""), CONFIG, "").exits(0);
}

#[test]
fn prepare_keeps_out_of_a_directory_that_holds_other_work() {
    for name in ["install-config.yaml", "metadata.json"] {
        let sandbox = generated();
        sandbox.write(format!("new/{name}"), sandbox.read(CONFIG));
        let before = sandbox.tree("new");
        prepare(&sandbox, &format!("new/{name}"), "").exits(2).says("name an empty --dir");
        assert_eq!(sandbox.tree("new"), before);
    }
}

#[test]
fn a_spoilt_file_is_caught_and_mended() {
    let (master, set, built) =
        (format!("{MASTER}1.yaml"), format!("{SET}0.yaml"), BOOTSTRAP.replace("bootstrap", "master-2"));
    let paired = BOOTSTRAP.replace("inframachine", "machine");
    let cases: [(&str, &str, &str, &[&str]); 10] = [
        (&paired, "clusterName: demo-b2c4d", "clusterName: other", &["install-dir-stale-id"]),
        (&master, "role: master", "role: worker", &["install-dir-disagrees"]),
        (BOOTSTRAP, "Standard_D8s_v3", "Standard_D2s_v3", &["azure-size-too-small"]),
        (BOOTSTRAP, "\"1\"", "\"4\"", &["azure-zone-not-found"]),
        (&built, "1024", "512", &["install-dir-disagrees"]),
        (&master, "Standard_D8s_v3", "Standard_D4s_v3", &["install-dir-disagrees", "cpms-replaces-machines"]),
        (
            CONTROL_PLANE,
            "publicIP: false",
            "publicIP: false\n            spotVMOptions: {maxPrice: \"1\"}",
            &["cpms-replaces-machines"],
        ),
        (CONTROL_PLANE, "replicas: 3", "replicas: 5", &["install-dir-disagrees"]),
        (&set, "demo-b2c4d-vnet", "demo-zzzzz-vnet", &["install-dir-stale-id"]),
        (&set, "replicas: 1", "replicas: 50", &["azure-quota", "azure-quota"]),
    ];
    let sandbox = generated();
    assert_eq!(check(&sandbox).exits(0).rules(), [""; 0]);
    for (file, old, new, rules) in cases {
        sandbox.edit(&format!("dir/{file}"), old, new);
        assert_eq!(check(&sandbox).exits(1).rules(), rules, "{new}");
        mend(&sandbox, "").exits(0).says(file);
        assert_eq!(sandbox.tree("dir"), sandbox.tree("generated"), "{new}");
    }
}

#[test]
fn what_shiftvet_does_not_know_survives() {
    let sandbox = generated();
    let master = format!("dir/{MASTER}0.yaml");
    sandbox.edit(&master, "  labels:\n", "  labels:\n    example.com/new: label # kept\n");
    sandbox.edit(&master, "      zone:", "      notYetKnown: {a: 1}\n      zone:");
    sandbox.write(
        format!("dir/{SET}infra.yaml"),
        sandbox.read(format!("dir/{SET}0.yaml")).replace("worker-westeurope1", "infra"),
    );
    sandbox.edit(&format!("dir/{SET}infra.yaml"), "metadata: {}", "metadata: {labels: {pool: demo-https}}");
    sandbox.edit(&format!("dir/{CONTROL_PLANE}"), "state: Active", "state: Inactive");
    let wanted = sandbox.tree("dir");
    sandbox.edit(&master, "1024", "200");
    mend(&sandbox, "").exits(0).says("osDisk.diskSizeGB: 200 -> 1024");
    assert_eq!(sandbox.tree("dir"), wanted);
}

#[test]
fn a_rerun_completes_an_interrupted_one_and_removes_what_another_run_left() {
    let sandbox = generated();
    let old = |name: &str| sandbox.read(format!("dir/{name}")).replace(ID, "demo-zzzzz");
    sandbox.write(format!("dir/{SET}9.yaml"), old(&format!("{SET}0.yaml")));
    sandbox.write(format!("dir/{}", BOOTSTRAP.replace(ID, "demo-zzzzz")), old(BOOTSTRAP));
    sandbox.write(format!("dir/{BOOTSTRAP}.shiftvet-tmp"), "half");
    sandbox.edit(&format!("dir/{BOOTSTRAP}"), "1024", "10");
    for name in [format!("{SET}1.yaml"), CONTROL_PLANE.to_owned()] {
        std::fs::remove_file(sandbox.path("dir").join(name)).unwrap();
    }
    check(&sandbox).exits(1).says("install-dir-stale-id");
    mend(&sandbox, "").exits(0);
    assert_eq!(sandbox.tree("dir"), sandbox.tree("generated"));
}

#[test]
fn bootstrap_type_changes_the_bootstrap_alone() {
    let sandbox = generated();
    mend(&sandbox, "--bootstrap-type Standard_D4s_v99").exits(1).says("^ --bootstrap-type");
    mend(&sandbox, "--bootstrap-type Standard_D4s_v3").exits(0);
    assert_eq!(check(&sandbox).exits(0).rules(), ["install-dir-disagrees"]);
    sandbox.edit(&format!("dir/{BOOTSTRAP}"), "Standard_D4s_v3", "Standard_D8s_v3");
    assert_eq!(sandbox.tree("dir"), sandbox.tree("generated"));
    std::fs::remove_dir_all(sandbox.path("dir/cluster-api")).unwrap();
    mend(&sandbox, "--bootstrap-type Standard_D4s_v3").exits(2).says("Cluster API");
}

#[test]
fn a_directory_that_cannot_be_used_is_refused_with_what_to_do() {
    let sandbox = generated();
    for (old, new, difference) in [
        ("name: demo", "name: other", "metadata.name"),
        ("platform:\n", "compute: [{name: worker, replicas: 2}]\nplatform:\n", "compute pools"),
    ] {
        sandbox.write("other.yaml", sandbox.read(CONFIG).replace(old, new));
        mend(&sandbox, "other.yaml").exits(2).says("belongs to another install-config").says(difference);
    }
    sandbox.run(&format!("render {CONFIG} --out dir --infra-id {ID} {FLAGS}")).exits(2).says("--install-dir");
    sandbox.write("dir/install-config.yaml", sandbox.read(CONFIG));
    mend(&sandbox, "").exits(2).says("still holds install-config.yaml");
    assert_eq!(check(&sandbox).exits(1).rules(), ["install-dir-unusable"]);
    std::fs::rename(sandbox.path("dir/install-config.yaml"), sandbox.path("moved.yaml")).unwrap();
    std::fs::remove_file(sandbox.path("dir/openshift/99_openshift-cluster-api_worker-user-data-secret.yaml")).unwrap();
    mend(&sandbox, "").exits(2).says("worker-user-data-secret.yaml").says("start again");
}

#[test]
fn health_checks_are_rendered_only_when_asked_for_and_are_judged() {
    let sandbox = generated();
    let settings = "machineHealthChecks:\n- name: workers\n  spec:\n    maxUnhealthy: randomstring\n    unhealthyConditions:\n    - {type: Ready, status: Unknown, timeout: 8m}\n";
    sandbox.write("shiftvet.yaml", settings);
    mend(&sandbox, "").exits(1).says("health-check-max-unhealthy").says("shiftvet.yaml:4:19");
    sandbox.edit("shiftvet.yaml", "randomstring", "20%");
    mend(&sandbox, "").exits(0).says("20% of the 3 machines selected rounds down to zero");
    let rendered = sandbox.read("dir/openshift/99_shiftvet_machine-health-check-workers.yaml");
    assert!(rendered.contains("cluster-api-machine-role: worker"), "{rendered}");
    mend(&sandbox, "").exits(0).says("nothing was changed");
    sandbox.write("shiftvet.yaml", "");
    mend(&sandbox, "").exits(0);
    assert_eq!(sandbox.tree("dir"), sandbox.tree("generated"));
}

#[test]
fn files_that_would_stop_the_installer_are_errors() {
    let sandbox = generated();
    let copy = sandbox.read(format!("dir/{BOOTSTRAP}"));
    let cases = [
        ("openshift/notes.yaml", "foo: bar", "install-dir-unusable"),
        ("openshift/notes.yaml", "a: [", "yaml-syntax"),
        ("cluster-api/machines/copy.yaml", &copy, "install-dir-unusable"),
    ];
    for (name, text, rule) in cases {
        sandbox.plant("dir", &sandbox.tree("generated"));
        sandbox.write(format!("dir/{name}"), text);
        assert_eq!(check(&sandbox).exits(1).rules(), [rule]);
    }
    sandbox.write("dir/.openshift_install_state.json", "cluster-api/machines/10_inframachine_");
    std::fs::remove_dir_all(sandbox.path("dir/cluster-api")).unwrap();
    check(&sandbox).exits(1).says("from which this installer builds the masters");
}

/// A MachineSet as a user makes one: a renamed copy of the installer's.
fn own_set(sandbox: &Sandbox) -> String {
    sandbox.read(format!("dir/{SET}0.yaml")).replace("worker-westeurope1", "gpu").replace("replicas: 1", "replicas: 0")
}

#[test]
fn what_the_user_added_is_never_removed() {
    let sandbox = generated();
    let set = own_set(&sandbox);
    let indented: String = set.lines().map(|line| format!("  {line}\n")).collect();
    let extra_master = sandbox.read(format!("dir/{MASTER}0.yaml")).replace("master-0", "master-3");
    let edited_leftover =
        sandbox.read(format!("dir/{SET}0.yaml")).replace(ID, "demo-zzzzz").replace("D4s_v3", "D8s_v3");
    for (name, text, code) in [
        (format!("{SET}infra.yaml"), format!("apiVersion: v1\nkind: List\nitems:\n-\n{indented}"), 0),
        (format!("{SET}7.yaml"), set.clone(), 0),
        (format!("{SET}7.yaml"), set.replace(ID, "demo-zzzzz"), 1),
        (format!("{SET}7.yaml"), edited_leftover, 2),
        (format!("{MASTER}3.yaml"), extra_master, 2),
    ] {
        sandbox.plant("dir", &sandbox.tree("generated"));
        sandbox.write(format!("dir/{name}"), &text);
        let before = sandbox.tree("dir");
        mend(&sandbox, "").exits(code).says(if code == 0 { "nothing was changed" } else { &name });
        assert_eq!(sandbox.tree("dir"), before);
    }
    mend(&sandbox, "--force").exits(0);
    assert_eq!(sandbox.tree("dir"), sandbox.tree("generated"));
}

#[test]
fn an_edited_health_check_or_copy_of_the_config_is_kept() {
    let mut sandbox = generated();
    sandbox.write("shiftvet.yaml", "machineHealthChecks: [{name: a, spec: {maxUnhealthy: 1}}]");
    mend(&sandbox, "").exits(0);
    sandbox.edit("dir/openshift/99_shiftvet_machine-health-check-a.yaml", "maxUnhealthy: 1", "maxUnhealthy: 2");
    let before = sandbox.tree("dir");
    mend(&sandbox, "").exits(2).says("health-check-a.yaml");
    sandbox.write("shiftvet.yaml", "");
    mend(&sandbox, "").exits(2).says("health-check-a.yaml").says("--force");
    assert_eq!(sandbox.tree("dir"), before);

    prepare(sandbox.env("STAND_IN_FAILURE", "1"), CONFIG, "").exits(2);
    let edited = sandbox.read("new/install-config.yaml") + "fips: true\n";
    sandbox.write("new/install-config.yaml", &edited);
    prepare(sandbox.env("STAND_IN_FAILURE", ""), CONFIG, "").exits(2).says("new/install-config.yaml");
    assert_eq!(sandbox.read("new/install-config.yaml"), edited);
    prepare(&sandbox, CONFIG, "--force").exits(0);
}

#[test]
fn mending_says_when_it_cannot_keep_a_comment() {
    let sandbox = generated();
    let spot = "publicIP: false\n            spotVMOptions: {maxPrice: \"1\"} # to save money";
    sandbox.edit(&format!("dir/{CONTROL_PLANE}"), "publicIP: false", spot);
    let before = sandbox.tree("dir");
    mend(&sandbox, "").exits(2).says("keep the comments").says("--force");
    assert_eq!(sandbox.tree("dir"), before);
    mend(&sandbox, "--force").exits(0);
    assert_eq!(sandbox.tree("dir"), sandbox.tree("generated"));
}

#[test]
fn a_file_gets_the_same_verdict_in_the_directory_as_alone() {
    let sandbox = generated();
    let set = own_set(&sandbox);
    // The suppression is for the config's control plane, and excuses nothing else.
    sandbox.write("shiftvet.yaml", "ignore: [{rule: azure-size-too-small, reason: a lab, field: controlPlane}]");
    for (text, code) in [
        (set.replace("Standard_D4s_v3", "Standard_Nope"), 1),
        (set.replace("machine.openshift.io/v1beta1\nkind", "machine.openshfit.io/v1beta1\nkind"), 1),
        (set.replace("demo-b2c4d-vnet", "unrecorded"), 3),
    ] {
        for name in ["openshift/99_gpu.yaml", "manifests/gpu.yml", "day-2/gpu.yaml", "gpu.yaml"] {
            sandbox.plant("dir", &sandbox.tree("generated"));
            sandbox.write(format!("dir/{name}"), &text);
            check(&sandbox).exits(code).says(name);
            mend(&sandbox, "--format json").exits(code).says(name);
        }
    }
}

/// The directory that the installer makes of `config`, without Cluster API files. It uses `zones` for the workers,
/// whether or not their type can be had there. Returns the flags for it.
fn installed(sandbox: &Sandbox, cloud: &str, config: &str, zones: &str) -> String {
    let flags = format!("--facts examples/{cloud}/facts.json --openshift-version 4.20");
    let mut facts: Value = serde_json::from_str(&sandbox.read(format!("examples/{cloud}/facts.json"))).unwrap();
    let answers = &mut facts["accounts"][0]["facts"];
    match cloud {
        "aws" => answers["allTypes"]["found"]["m7i.xlarge"] = answers["allTypes"]["found"]["m6i.xlarge"].clone(),
        _ => answers["sizes"]["found"]["standard_e8s_v5"]["restrictedZones"] = json!([]),
    }
    sandbox.write("open.json", facts.to_string());
    sandbox.write("pinned.yaml", config.replace("ZONES", zones));
    let render = format!("render pinned.yaml --out dir --infra-id {ID} --facts open.json --openshift-version 4.20");
    sandbox.run(&render).exits(0);
    for (name, text) in sandbox.tree("dir") {
        let unstamped: String = text.split_inclusive('\n').filter(|line| !line.starts_with('#')).collect();
        sandbox.write(format!("dir/{name}"), unstamped);
    }
    let config: String = config.replace("ZONES", "").lines().map(|line| format!("    {line}\n")).collect();
    sandbox
        .write("dir/manifests/cluster-config.yaml", format!("kind: ConfigMap\ndata:\n  install-config: |\n{config}"));
    sandbox
        .write("dir/manifests/cluster-infrastructure-02-config.yml", format!("status:\n  infrastructureName: {ID}\n"));
    for role in ["master", "worker"] {
        sandbox.write(format!("dir/openshift/99_openshift-cluster-api_{role}-user-data-secret.yaml"), SECRET);
    }
    flags
}

/// The example's workers get a type that eu-west-1c lacks, in a VPC with subnets in the first `zones` zones.
fn aws_config(sandbox: &Sandbox, zones: usize) -> String {
    let subnets =
        |zone| format!("      - id: subnet-0aaaaaaaaaaaaaaa{zone}\n      - id: subnet-0bbbbbbbbbbbbbbb{zone}\n");
    let config = sandbox.read("examples/aws/existing-network.yaml");
    config.replace(&subnets(1), &(1..=zones).map(subnets).collect::<String>())
        + "compute: [{name: worker, platform: {aws: {type: m7i.xlarge, zones: [ZONES]}}}]\n"
}

#[test]
fn a_set_for_a_zone_that_the_installer_would_not_choose_stays() {
    let sandbox = Sandbox::new();
    let flags = installed(&sandbox, "aws", &aws_config(&sandbox, 1), "eu-west-1a");
    let first = sandbox.read(format!("dir/{SET}0.yaml"));
    // The last has just the share that the installer would give a second zone.
    for (zone, subnet, replicas, code) in [("1b", "aaa2", 2, 0), ("1b", "aaa2", 0, 0), ("1c", "aaa3", 1, 1)] {
        let copy = first.replace("west-1a", &format!("west-{zone}")).replace("aaa1", subnet);
        let copy = copy.replace("replicas: 3", &format!("replicas: {replicas}"));
        sandbox.write(format!("dir/{SET}1.yaml"), &copy);
        sandbox.write(format!("dir/{SET}0.yaml"), first.replace("replicas: 3", &format!("replicas: {}", 3 - replicas)));
        sandbox.run(&format!("render --install-dir dir --force {flags}")).exits(code);
        assert_eq!(sandbox.read(format!("dir/{SET}1.yaml")), copy);
    }

    let sandbox = generated();
    let copy = own_set(&sandbox).replace("gpu", "worker-westeurope4").replace("zone: \"1\"", "zone: \"4\"");
    sandbox.write(format!("dir/{SET}3.yaml"), &copy);
    mend(&sandbox, "").exits(1).says("azure-zone-not-found");
    assert_eq!(sandbox.read(format!("dir/{SET}3.yaml")), copy);
}

#[test]
fn a_set_for_an_unusable_default_zone_goes_only_as_the_installer_made_it() {
    for cloud in ["aws", "azure"] {
        let sandbox = Sandbox::new();
        let (config, zones, dropped, moved) = if cloud == "aws" {
            (
                aws_config(&sandbox, 3),
                "eu-west-1a, eu-west-1b, eu-west-1c",
                2,
                ("0aaaaaaaaaaaaaaa3", "0bbbbbbbbbbbbbbb3"),
            )
        } else {
            let pool = "compute: [{name: worker, platform: {azure: {type: Standard_E8s_v5, zones: [ZONES]}}}]\n";
            (sandbox.read(CONFIG) + pool, "'1', '2', '3'", 1, ("zone: \"2\"", "zone: \"3\""))
        };
        let command = format!("render --install-dir dir {}", installed(&sandbox, cloud, &config, zones));
        let (dropped, sibling) = (format!("dir/{SET}{dropped}.yaml"), format!("dir/{SET}0.yaml"));
        let untouched = sandbox.tree("dir");
        for (file, (old, new)) in [
            (&dropped, moved),
            (&dropped, ("replicas: 1", "replicas: 0")),
            (&dropped, ("      lifecycleHooks: {}", "      taints: [{key: a, effect: NoSchedule}]")),
            (&dropped, ("  namespace: openshift-machine-api\n", "")),
            (&sibling, ("replicas: 1", "replicas: 2")),
        ] {
            sandbox.plant("dir", &untouched);
            sandbox.edit(file, old, new);
            let edited = sandbox.tree("dir");
            sandbox.run(&command).exits(2).says(&dropped).says("--force");
            assert_eq!(sandbox.tree("dir"), edited);
        }
        sandbox.run(&format!("{command} --force")).exits(0);
        let forced = sandbox.tree("dir");
        sandbox.plant("dir", &untouched);
        sandbox.run(&command).exits(0).says("removed");
        assert!(!sandbox.path(&dropped).exists());
        assert_eq!(sandbox.tree("dir"), forced);
        sandbox.run(&command).exits(0).says("nothing was changed");
    }
}

#[test]
fn another_runs_set_is_kept_if_its_place_or_replicas_were_edited() {
    let sandbox = generated();
    let leftover = sandbox.read(format!("dir/{SET}0.yaml")).replace(ID, "demo-zzzzz");
    for (old, new) in [
        ("replicas: 1", "replicas: 0"),
        ("zone: \"1\"", "zone: \"2\""),
        ("worker-subnet", "gpu-subnet"),
        ("publicIP: false", "publicIP: true"),
        ("westeurope1", "westeurope4"),
    ] {
        sandbox.write(format!("dir/{SET}9.yaml"), leftover.replace(old, new));
        mend(&sandbox, "").exits(2).says("machineset-9.yaml").says("--force");
    }
}

#[test]
fn another_runs_machine_is_kept_if_it_names_a_place_that_this_run_does_not_use() {
    let sandbox = generated();
    let master = (format!("{MASTER}0.yaml"), format!("{MASTER}7.yaml"));
    let bootstrap = (BOOTSTRAP.to_owned(), BOOTSTRAP.replace(ID, "demo-zzzzz"));
    for ((original, name), old, new, is_kept) in [
        (&master, "master-subnet", "my-subnet", true),
        (&master, "zone: \"1\"", "zone: \"4\"", true),
        (&master, "zone: \"1\"", "zone: \"2\"", false),
        (&bootstrap, "failureDomain: \"1\"", "failureDomain: \"4\"", true),
        (&bootstrap, "failureDomain: \"1\"", "failureDomain: \"2\"", false),
    ] {
        sandbox.plant("dir", &sandbox.tree("generated"));
        let leftover = format!("dir/{name}");
        sandbox.write(&leftover, sandbox.read(format!("dir/{original}")).replace(ID, "demo-zzzzz"));
        sandbox.edit(&leftover, old, new);
        mend(&sandbox, "").exits(if is_kept { 2 } else { 0 }).says(name);
        assert_eq!(sandbox.path(&leftover).exists(), is_kept, "{new}");
    }
}

#[test]
fn a_suppression_for_the_config_excuses_the_plans_values_and_no_hand_edit() {
    let sandbox = Sandbox::new();
    sandbox.write("shiftvet.yaml", "ignore: [{rule: aws-volume-invalid, reason: a lab, field: controlPlane}]");
    let config = aws_config(&sandbox, 1)
        + "controlPlane: {platform: {aws: {rootVolume: {type: gp3, size: 120, iops: 99999}}}}\n";
    let command = format!("render --install-dir dir {}", installed(&sandbox, "aws", &config, ""));
    sandbox.run(&command).exits(0).says("nothing was changed");
    let untouched = sandbox.tree("dir");

    let disk =
        "          - {deviceName: /dev/xvdb, ebs: {volumeSize: 120, volumeType: gp9}}\n          credentialsSecret:";
    sandbox.edit(&format!("dir/{SET}0.yaml"), "          credentialsSecret:", disk);
    sandbox.run(&command).exits(1).says("aws-volume-invalid").says("gp9");

    // A second document with the very fault that the first one is excused.
    sandbox.plant("dir", &untouched);
    let master = sandbox.read(format!("dir/{MASTER}0.yaml"));
    sandbox.write(format!("dir/{MASTER}0.yaml"), format!("{master}---\n{}", master.replace("master-0", "spare")));
    sandbox.run(&command).exits(1).says("aws-volume-invalid");
}

#[test]
fn a_warning_about_a_hand_edit_is_given_as_check_gives_it() {
    let sandbox = generated();
    mend(&sandbox, "--strict --bootstrap-type Standard_D4s_v3").exits(0);
    mend(&sandbox, "--strict").exits(0);
    sandbox.edit(&format!("dir/{SET}0.yaml"), "          zone:", "          notYetKnown: 1\n          zone:");
    assert_eq!(check(&sandbox).rules(), ["key-unknown"]);
    assert_eq!(mend(&sandbox, "--format json").exits(0).rules(), ["key-unknown"]);
    mend(&sandbox, "--strict").exits(1).says("key-unknown");
}
