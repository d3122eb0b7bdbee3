//! The manifests of running clusters, against the live clouds and the real API server.

use std::fs;

use super::{cases, oc, sandbox, shared};
use crate::support::CLOUDS;

const DRY_RUN: &str = "apply --dry-run=server --validate=strict";

fn cluster(cloud: &str) -> String {
    fs::read_to_string(shared(format!("cases/cluster/{cloud}.yaml"))).unwrap()
}

/// Spoils each value, in each object that has it, and expects one error there and the same from recorded facts.
/// A change is `old => new`, and the error is on the last line of `new`.
fn each_gives_one_error(cloud: &str, changes: &[&str]) {
    let sandbox = sandbox(&[cloud]);
    let text = cluster(cloud);
    assert_eq!(sandbox.run_with(&["check", "-", "--format=json"], &text).exits(0).rules(), [""; 0]);
    let mut expected = Vec::new();
    for (number, change) in changes.iter().enumerate() {
        let (old, new) = change.split_once(" => ").unwrap();
        let count = expected.len();
        for (index, document) in text.split("---\n").enumerate() {
            // Labels and annotations repeat the values, and are no references.
            let start = document.find("failureDomains:").or(document.find("providerSpec:")).unwrap();
            let Some(at) = document[start..].find(old).map(|at| start + at) else { continue };
            let before = &document[..at];
            let indent = " ".repeat(before.rsplit('\n').next().unwrap().len());
            let head = format!("{before}{}", new.replace('\n', &format!("\n{indent}")));
            let name = format!("in/{number:02}-{index}/input.yaml");
            sandbox.write(&name, format!("{head}{}", &document[at + old.len()..]));
            expected.push((name, head.lines().count() as u64));
        }
        assert!(expected.len() > count, "no {old:?}");
    }
    let findings = sandbox.run("check in --format json --timeout 300").exits(1).findings();
    let errors: Vec<_> = findings.iter().filter(|finding| finding["severity"] == "error").collect();
    let wrong = expected.iter().filter_map(|(name, line)| {
        let found: Vec<_> = errors.iter().filter(|finding| finding["file"] == **name).collect();
        (found.len() != 1 || found[0]["line"] != *line).then(|| format!("{name}:{line} gave {found:?}\n"))
    });
    assert_eq!(wrong.collect::<String>(), "");
    sandbox.run("facts in --out facts.json --timeout 300").exits(0);
    assert_eq!(sandbox.run("check in --format json --facts facts.json").exits(1).findings(), findings);
}

#[test]
#[ignore = "needs the lab"]
fn each_spoilt_openstack_reference_gives_one_error() {
    let ids = super::variables("openstack").into_iter().find(|(name, _)| name == "LAB_OPENSTACK_IDS").unwrap().1;
    let ids: serde_json::Value = serde_json::from_str(&fs::read_to_string(ids).unwrap()).unwrap();
    let (hidden_network, hidden_subnet) = (&ids["networks"]["other"], &ids["subnets"]["other-subnet"]);
    let add = |lines: String| format!("configDrive: false => {lines}");
    each_gives_one_error(
        "openstack",
        &[
            "flavor: m1. => flavor: m9.",
            "flavor: m1.large => flavor: m1.private",
            "availabilityZone: az0 => availabilityZone: az9",
            "availabilityZone: az2 => availabilityZone: az-down",
            "availabilityZone: cinder-az0 => availabilityZone: az0",
            "volumeType: standard => volumeType: hidden",
            "volumeType: fast => volumeType: nope",
            "sourceUUID: rhcos => sourceUUID: nope",
            "tags: openshiftClusterID=lab => tags: openshiftClusterID=nope",
            "tags: openshiftClusterID=lab => name: other-subnet",
            &format!("tags: openshiftClusterID=lab => id: {hidden_subnet}"),
            "filter: {} => filter: {name: other}",
            "filter: {} => filter: {name: duplicate}",
            &format!("filter: {{}} => uuid: {hidden_network}"),
            "name: lab-nodes => name: nope",
            &add(format!("primarySubnet: {hidden_subnet}")),
            &add(format!("ports:\n- networkID: {hidden_network}")),
            &add(format!(
                "ports:\n- networkID: {}\n  fixedIPs:\n  - subnetID: {hidden_subnet}",
                ids["networks"]["storage"]
            )),
            &add(format!("serverGroupID: {hidden_subnet}")),
        ],
    );
}

#[test]
#[ignore = "needs the lab"]
fn each_spoilt_aws_reference_gives_one_error() {
    each_gives_one_error(
        "aws",
        &[
            "- lab-subnet-private-us-east-1a => - nope",
            "- lab-subnet-private-us-east-1a => - lab-subnet-private-us-east-1b",
            "- lab-node => - nope",
            "availabilityZone: us-east-1a => availabilityZone: us-east-1z",
            "instanceType: m6i.xlarge => instanceType: m6i.xlarg",
            "instanceType: m6i.xlarge => instanceType: m6g.xlarge",
            "id: ami-01095d1967818437c => id: ami-00000000000000000",
            "id: lab-profile => id: nope",
            "arn: '' => arn: arn:aws:kms:us-east-1:123456789012:key/00000000-0000-4000-8000-000000000000",
            "deviceIndex: 0 => keyName: nope",
            "name: lab-int => name: nope",
        ],
    );
}

#[test]
#[ignore = "needs the lab"]
fn each_spoilt_azure_reference_gives_one_error() {
    each_gives_one_error(
        "azure",
        &[
            "vmSize: Standard_D => vmSize: Standard_Q",
            "zone: '3' => zone: '4'",
            "zone: '3' => zone: 3",
            "location: eastus2 => location: eastus9",
            "vnet: lab-vnet => vnet: nope",
            "subnet: co => subnet: no",
            "networkResourceGroup: network-rg => networkResourceGroup: nope",
            "version: 4.18.2025031114 => version: 1.2.3",
            "lab-identity => nope",
        ],
    );
}

#[test]
#[ignore = "needs the lab"]
fn each_spoilt_gcp_reference_gives_one_error() {
    each_gives_one_error(
        "gcp",
        &[
            "machineType: n2-standard-4 => machineType: n2-standard-5",
            "machineType: n2-standard-4 => machineType: n2-custom-5-20480",
            "zone: us-central1-a => zone: us-central1-d",
            "projectID: lab-project => projectID: nope",
            "network: lab-network => network: nope",
            "subnetwork: lab- => subnetwork: no-",
            "images/rhcos-9 => images/nope-9",
            "type: pd-ssd => type: hyperdisk-balanced",
            "email: lab- => email: no-",
            "canIPForward: false => targetPools: [nope]",
        ],
    );
}

#[test]
#[ignore = "needs the lab"]
fn each_gcp_principal_gets_what_it_may_see() {
    let mut sandbox = sandbox(&["gcp"]);
    let (_, folder) = super::variables("gcp").into_iter().find(|(name, _)| name == "LAB_GCP_CREDENTIALS").unwrap();
    let principals = [
        ("user", 0),
        ("federated", 0),
        ("lab-throttled", 0),
        ("lab-no-quota", 0),
        ("lab-no-network", 3),
        ("lab-machine-api", 3),
    ];
    for (principal, code) in principals {
        sandbox.env("GOOGLE_APPLICATION_CREDENTIALS", format!("{folder}/{principal}.json"));
        assert_eq!(sandbox.run_with(&["check", "-", "--format=json"], cluster("gcp")).exits(code).rules(), [""; 0]);
    }
}

#[test]
#[ignore = "needs the lab"]
fn an_application_credential_gives_the_same_report_as_a_password() {
    let sandbox = sandbox(&["openstack"]);
    let text = cluster("openstack").replace("m1.large", "nope");
    let [password, credential] =
        ["lab", "lab-appcred"].map(|cloud| sandbox.run_with(&["check", "-", "--os-cloud", cloud], &text));
    assert_eq!(credential.exits(1).says("1 error,").stdout, password.stdout);
}

#[test]
#[ignore = "needs the lab"]
fn install_configs_get_the_same_findings_from_facts_as_live() {
    for cloud in CLOUDS {
        let sandbox = sandbox(&[cloud]);
        for file in fs::read_dir(cases(cloud).join("faults")).unwrap().flatten() {
            if file.file_name().to_string_lossy().starts_with(cloud) {
                sandbox.write(std::path::Path::new("in").join(file.file_name()), fs::read(file.path()).unwrap());
            }
        }
        let live = sandbox.run("check in --format json --timeout 300").exits(1).json();
        sandbox.run("facts in --out facts.json --timeout 300").exits(0);
        let recorded = sandbox.run("check in --format json --facts facts.json").exits(1).json();
        assert_eq!((&recorded["findings"], &recorded["machines"]), (&live["findings"], &live["machines"]));
    }
}

#[test]
#[ignore = "needs the lab"]
fn the_api_server_accepts_everything_that_is_rendered() {
    let sandbox = sandbox(&CLOUDS);
    let stream = shared("cases/coreos-stream.json");
    let golden = ["aws", "gcp"].map(|cloud| fs::read_dir(cases(cloud).join("golden")).unwrap().flatten());
    for case in golden.into_iter().flatten() {
        // The lab's recording of Azure is older than the newest default sizes.
        let newest = if case.file_name().to_string_lossy().starts_with("azure") { "4.21" } else { "5.0" };
        for release in ["4.20", newest] {
            let (config, out) =
                (case.path().join("install-config.yaml"), format!("out/{}-{release}", case.file_name().display()));
            let command = format!("render {} --out {out} --coreos-stream {}", config.display(), stream.display());
            sandbox.run(&format!("{command} --infra-id demo-x7k2p --openshift-version {release}")).exits(0);
        }
    }
    // Another test may hold objects of these names in the real namespace.
    let files =
        walkdir::WalkDir::new(sandbox.path("out")).into_iter().flatten().filter(|file| file.file_type().is_file());
    let texts: Vec<String> = files
        .map(|file| sandbox.read(file.path()).replace("\n  namespace: openshift-machine-api", "\n  namespace: default"))
        .collect();
    let accepted = oc(&sandbox, &format!("{DRY_RUN} -f -"), texts.join("---\n")).exits(0).stdout;
    assert!(texts.len() > 200 && accepted.matches("created (server dry run)").count() == texts.len(), "{accepted}");
}
