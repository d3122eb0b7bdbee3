//! Why a Machine has failed or is stuck, from exports and must-gathers.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

const FOLDER: &str = "gathered/image/namespaces/openshift-machine-api";

/// A Machine of the cloud's example that was made at eight, as a must-gather of `time` shows it.
fn gather(sandbox: &Sandbox, cloud: &str, time: &str, change: impl FnOnce(&mut Value)) {
    let cluster = sandbox.read(format!("examples/{cloud}/cluster.yaml"));
    let mut machine: Value =
        serde_yaml::from_str(cluster.split("---\n").find(|text| text.contains("\nkind: Machine\n")).unwrap()).unwrap();
    machine["metadata"]["creationTimestamp"] = json!("2026-03-02T08:00:00Z");
    change(&mut machine);
    sandbox.write(format!("{FOLDER}/machine.openshift.io/machines/a.yaml"), serde_yaml::to_string(&machine).unwrap());
    sandbox.write(format!("{FOLDER}/pods/broken.yaml"), "kind: Machine\n\tapiVersion: machine.openshift.io/v1beta1");
    sandbox.write("gathered/image/timestamp", format!("2026-03-02 {time}:00.5 +0000 UTC m=+0.18\n"));
}

fn audit(sandbox: &Sandbox) -> Run {
    sandbox.run("audit gathered --offline --format json")
}

#[test]
fn a_failure_is_put_down_to_its_cause() {
    for (cloud, message, words) in [
        ("aws", "error launching instance: your current vCPU limit of 8", "raise quota L-1216C47A"),
        ("aws", "can't find created instance", "its instance is gone"),
        ("azure", "failed to create vm: Code=\"SkuNotAvailable\"", "shiftvet list types"),
        ("gcp", "googleapi: Error 503: ZONE_RESOURCE_POOL_EXHAUSTED", "out of stock"),
        ("openstack", "Machine validation failed: could not find compute availability zone: z", "correct the name"),
        ("openstack", "Machine validation failed: Authentication failed", "mend the Secret"),
        ("aws", "error describing AMI: RequestLimitExceeded", "too many requests"),
        ("azure", "SkuNotAvailable: failed for Capacity Restrictions", "out of stock"),
        ("gcp", "Error 404: The resource 'projects/quota-lab/global/images/a' was not found", "correct the name"),
        ("gcp", "Error 403: Location a violates constraint constraints/gcp.resourceLocations", "a policy"),
        ("openstack", "something new", "has failed: something new"),
    ] {
        let sandbox = Sandbox::new();
        gather(&sandbox, cloud, "08:01", |machine| {
            machine["status"] = json!({"phase": "Failed", "errorMessage": message})
        });
        assert!(audit(&sandbox).exits(1).says(words).rules().contains(&"machine-failed".into()));
        sandbox.run(&format!("check {FOLDER}/machine.openshift.io --offline")).exits(0);
    }
}

#[test]
fn ages_run_to_the_time_of_the_gathering() {
    let deleting = |machine: &mut Value| {
        machine["metadata"]["deletionTimestamp"] = json!("2026-03-02T08:00:00Z");
        let drained = json!({"type": "Drained", "status": "False", "message": "could not drain machine: a budget"});
        machine["status"] = json!({"phase": "Deleting", "conditions": [drained]});
    };
    let waiting = |machine: &mut Value| machine["status"] = json!({"phase": "Provisioning"});
    let sandbox = Sandbox::new();
    for (change, [early, late], words) in [
        (deleting as fn(&mut Value), ["13:59", "14:00"], "PodDisruptionBudget"),
        (waiting, ["08:59", "09:00"], "no instance for 1 hour"),
    ] {
        gather(&sandbox, "aws", early, change);
        audit(&sandbox).exits(0);
        gather(&sandbox, "aws", late, change);
        audit(&sandbox).exits(1).says(words);
    }
}

#[test]
fn an_event_tells_what_the_status_does_not() {
    let sandbox = Sandbox::new();
    gather(&sandbox, "openstack", "10:00", |machine| machine["status"] = json!({"phase": "Provisioning"}));
    let object = json!({"kind": "Machine", "name": "demo-x7k2p-master-0"});
    let event = json!({"type": "Warning", "involvedObject": object, "message": "No valid host was found"});
    sandbox.write(
        format!("{FOLDER}/core/events.yaml"),
        json!({"apiVersion": "v1", "kind": "EventList", "items": [event]}).to_string(),
    );
    audit(&sandbox).exits(1).says("out of stock");
}

#[test]
fn a_pending_request_is_matched_to_its_machine() {
    let sandbox = Sandbox::new();
    gather(&sandbox, "aws", "10:00", |machine| {
        machine["status"] = json!({"phase": "Provisioned", "addresses": [{"type": "InternalDNS", "address": "ip-1"}]});
    });
    for (node, conditions, is_named) in
        [("ip-1", json!([]), true), ("ip-10", json!([]), false), ("ip-1", json!([{"type": "Approved"}]), false)]
    {
        let mut subject = rcgen::CertificateParams::default();
        subject.distinguished_name.push(rcgen::DnType::CommonName, format!("system:node:{node}"));
        let pem = subject.serialize_request(&rcgen::KeyPair::generate().unwrap()).unwrap().pem().unwrap();
        let spec = json!({"signerName": "kubernetes.io/kube-apiserver-client-kubelet", "request": BASE64_STANDARD.encode(pem)});
        let request = json!({"metadata": {"name": "csr-7"}, "spec": spec, "status": {"conditions": conditions}});
        sandbox
            .write("gathered/image/cluster-scoped-resources/certificates.k8s.io/requests/a.yaml", request.to_string());
        assert_eq!(audit(&sandbox).exits(1).stdout.contains("oc adm certificate approve csr-7"), is_named);
    }
}

#[test]
fn a_machine_from_git_is_not_stuck() {
    Sandbox::new().run("audit examples/aws/cluster.yaml --facts examples/aws/facts.json").exits(0);
}

#[test]
fn the_quota_to_ask_for_is_that_of_all_who_wait() {
    let sandbox = Sandbox::new();
    gather(&sandbox, "aws", "08:01", |machine| {
        machine["status"] = json!({"phase": "Failed", "errorMessage": "VcpuLimitExceeded"})
    });
    let first = sandbox.read(format!("{FOLDER}/machine.openshift.io/machines/a.yaml"));
    sandbox.write(format!("{FOLDER}/machine.openshift.io/machines/b.yaml"), first.replace("master-0", "master-1"));
    crate::support::pools::set_fact(&sandbox, "aws", "quotas>L-1216C47A>found", json!(12));
    sandbox.run("audit gathered --facts examples/aws/facts.json").exits(1).says("to at least 16");
}

#[test]
fn a_gathering_is_found_where_its_archive_was_unpacked() {
    let sandbox = Sandbox::new();
    gather(&sandbox, "aws", "08:05", |_| {});
    std::fs::create_dir(sandbox.path("case")).unwrap();
    std::fs::rename(sandbox.path("gathered"), sandbox.path("case/gathered")).unwrap();
    sandbox.run("audit case --offline").exits(0);
}

#[test]
fn sets_without_their_machines_are_no_all_clear() {
    let sandbox = Sandbox::new();
    let mut set = crate::support::pools::example_set(&sandbox, "aws");
    set["status"] = json!({"replicas": 3});
    sandbox.run_with(&["audit", "-", "--offline"], set.to_string()).exits(0).says("whether a Machine is stuck");
}

#[test]
fn machines_that_all_differ_are_all_counted() {
    let sandbox = Sandbox::new();
    gather(&sandbox, "aws", "08:01", |machine| {
        machine["status"] = json!({"phase": "Failed", "errorMessage": "VcpuLimitExceeded"});
        machine["spec"]["providerSpec"]["value"]["keyName"] = json!("master-0");
    });
    let first = sandbox.read(format!("{FOLDER}/machine.openshift.io/machines/a.yaml"));
    for index in 1..50 {
        let path = format!("{FOLDER}/machine.openshift.io/machines/{index}.yaml");
        sandbox.write(path, first.replace("master-0", &format!("master-{index}")));
    }
    crate::support::pools::set_fact(&sandbox, "aws", "quotas>L-1216C47A>found", json!(12));
    sandbox.run("audit gathered --facts examples/aws/facts.json").exits(1).says("to at least 208");
}
