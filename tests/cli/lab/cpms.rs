//! Control-plane changes against the live clouds and the real API server.

use std::fs;

use serde_json::json;

use super::{oc, sandbox, shared};
use crate::cpms::{manifest, moves, parse};
use crate::support::Sandbox;

/// Each starts from the one before, and the Machines stay as they were.
const CHANGES: [(&str, [&str; 5]); 4] = [
    ("aws", ["--type m6i.2xlarge", "--zones us-east-1a", "--zones us-east-1b,us-east-1c", "--disk-size 200", ALL]),
    ("azure", ["--type Standard_D4s_v3", "--zones 2", "--zones 1,2,3", "--disk-size 2048", ALL]),
    (
        "gcp",
        [
            "--type n2-standard-8",
            "--zones us-central1-f",
            "--zones us-central1-a,us-central1-b",
            "--disk-size 200",
            ALL,
        ],
    ),
    ("openstack", ["--type m1.xlarge", "--zones az1", "--zones az0,az1,az2", "--disk-size 120 --disk-type fast", ALL]),
];
const ALL: &str = "--strategy OnDelete --activate";
const OTHER_NAMESPACE: &str = "object-namespace";

/// A namespace of this test's own, emptied when it goes out of scope.
struct Namespace<'a>(&'a Sandbox, String);

impl<'a> Namespace<'a> {
    fn new(sandbox: &'a Sandbox, topic: &str) -> Self {
        let name = format!("cpms-{topic}-{}", std::process::id());
        let object = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
        oc(sandbox, "apply -f -", object.to_string()).exits(0);
        Self(sandbox, name)
    }

    fn oc(&self, arguments: &str, input: &str) -> crate::support::Run {
        let input = input.replace("\n  namespace: openshift-machine-api\n", "\n");
        oc(self.0, &format!("--namespace {} {arguments}", self.1), input)
    }
}

impl Drop for Namespace<'_> {
    fn drop(&mut self) {
        self.oc("delete controlplanemachinesets,machines,machinesets --all", "");
    }
}

#[test]
#[ignore = "needs the lab"]
fn the_api_server_accepts_every_update() {
    for (cloud, changes) in CHANGES {
        let sandbox = sandbox(&[cloud, "kube"]);
        let namespace = Namespace::new(&sandbox, cloud);
        let path = shared(format!("cases/cluster/{cloud}.yaml"));
        namespace.oc("create -f -", &fs::read_to_string(&path).unwrap()).exits(0);
        let run = sandbox.run(&format!("cpms --namespace {} --format json", namespace.1)).exits(0);
        assert_eq!((moves(&run), run.rules()), (vec![], vec![OTHER_NAMESPACE.into()]), "{cloud}");

        for flags in changes {
            let from_file = sandbox.run(&format!("cpms {} {flags}", path.display())).exits(0).stdout;
            namespace.oc("replace --dry-run=server --validate=strict -f -", &from_file).exits(0);

            let run = sandbox.run(&format!("cpms --namespace {} {flags} --format json", namespace.1)).exits(0);
            let replaced = namespace.oc("replace --dry-run=server --validate=strict -o json -f -", &manifest(&run));
            let patch = format!("patch controlplanemachineset cluster --type merge -o json -p {}", run.json()["patch"]);
            let patched = namespace.oc(&patch, "").exits(0).json();
            assert_eq!(patched["spec"], replaced.exits(0).json()["spec"], "{cloud} {flags}");
            assert_eq!(patched["spec"], parse(manifest(&run))["spec"], "{cloud} {flags}");
        }
    }
}

#[test]
#[ignore = "needs the lab"]
fn the_api_server_accepts_a_generated_set() {
    for (cloud, [_, one_zone, ..]) in CHANGES {
        let sandbox = sandbox(&[cloud, "kube"]);
        let namespace = Namespace::new(&sandbox, &format!("new-{cloud}"));
        let text = fs::read_to_string(shared(format!("cases/cluster/{cloud}.yaml"))).unwrap();
        namespace.oc("create -f -", text.split_once("---\n").unwrap().1).exits(0);
        let cpms = |flags: &str| sandbox.run(&format!("cpms --namespace {} {flags} --format json", namespace.1));
        cpms(one_zone).exits(1).says("cpms-create-refused");
        namespace.oc("create --validate=strict -f -", &manifest(&cpms("").exits(0))).exits(0);
        let run = cpms("--activate").exits(0);
        assert_eq!(
            (moves(&run), run.rules()),
            (vec![], vec![OTHER_NAMESPACE.into(), "cpms-activation".into()]),
            "{cloud}"
        );
    }
}

#[test]
#[ignore = "needs the lab"]
fn the_api_server_accepts_sets_that_are_derived_from_its_own() {
    for (cloud, _) in CHANGES {
        let sandbox = sandbox(&[cloud, "kube"]);
        let namespace = Namespace::new(&sandbox, &format!("derived-{cloud}"));
        namespace
            .oc("create -f -", &fs::read_to_string(shared(format!("cases/cluster/{cloud}.yaml"))).unwrap())
            .exits(0);
        let flags = "--name infra --role infra --label a=true --taint b:NoSchedule";
        let derive = || sandbox.run(&format!("machineset --namespace {} {flags}", namespace.1));
        namespace.oc("create --validate=strict -f -", &derive().exits(0).stdout).exits(0).says("lab-infra-");
        derive().exits(2).says("exists already");
    }
}

#[test]
#[ignore = "needs the shared folder"]
fn updates_are_refused_exactly_where_the_upstream_suite_says() {
    let suite = parse(fs::read_to_string(shared("upstream/api-suites/controlplanemachinesets.yaml")).unwrap());
    let cases = suite["tests"]["onUpdate"].as_array().unwrap();
    assert_eq!(cases.len(), 5);
    let sandbox = Sandbox::new();
    let example = parse(sandbox.read("examples/azure/cluster.yaml").split("---\n").nth(1).unwrap());
    let provider_spec = "/spec/template/machines_v1beta1_machine_openshift_io/spec/providerSpec";
    for case in cases {
        // The suite tests the CRD alone, so its objects have no name and no machine.
        for stage in ["initial", "updated"] {
            let mut set = parse(case[stage].as_str().unwrap());
            set["metadata"] = example["metadata"].clone();
            *set.pointer_mut(provider_spec).unwrap() = example.pointer(provider_spec).unwrap().clone();
            sandbox.write(stage, set.to_string());
        }
        let refused = case.get("expectedError").is_some();
        let run = sandbox.run("cpms initial --edited updated --facts examples/azure/facts.json --format json");
        let rules = run.exits(i32::from(refused)).rules();
        assert_eq!(rules.contains(&"cpms-update-refused".to_owned()), refused, "{}", case["name"]);
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_recording_of_the_cluster_answers_for_its_changes() {
    for (cloud, changes) in CHANGES {
        let sandbox = sandbox(&[cloud]);
        sandbox.write("cluster.yaml", fs::read(shared(format!("cases/cluster/{cloud}.yaml"))).unwrap());
        sandbox.run("facts cluster.yaml --out facts.json").exits(0);
        for flags in changes {
            let run = |facts| sandbox.run(&format!("cpms cluster.yaml {flags} --format json {facts}")).exits(0).json();
            let [mut live, mut recorded] = ["", "--facts facts.json"].map(run);
            // A live run on AWS asks for the account's number only if a rule needs it.
            for row in [&mut live, &mut recorded].into_iter().flat_map(|report| report["quota"].as_array_mut().unwrap())
            {
                row["project"].take();
            }
            for key in ["manifest", "rollout", "quota", "findings", "unverified"] {
                assert_eq!(live[key], recorded[key], "{cloud} {flags}");
            }
        }
    }
}
