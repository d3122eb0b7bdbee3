//! The webhook, the audit and deploy/, with the real API server and the real OpenStack.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use base64::Engine;
use serde_json::{Value, json};

use super::{oc, sandbox, shared};
use crate::cluster::harness::{
    CONTROL_PLANE, DOMAINS, MACHINE, RUNTIME, SET, StandIn, Webhook, eventually, object, with,
};
use crate::support::{ROOT, Run, Sandbox};

const OPERATOR: &str = "openshift-cloud-credential-operator";
const NO_SUCH_ID: &str = "0badc0de-0000-4000-8000-000000000000";

/// The sole use of the namespace openshift-machine-api, which is emptied before and after.
struct Namespace {
    sandbox: Sandbox,
    _turn: MutexGuard<'static, ()>,
}

impl Namespace {
    fn take() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let namespace = Self { sandbox: sandbox(&["kube", "openstack"]), _turn };
        namespace.sandbox.write("cluster.yaml", std::fs::read(shared("cases/cluster/openstack.yaml")).unwrap());
        std::os::unix::fs::symlink(format!("{ROOT}/deploy"), namespace.sandbox.path("deploy")).unwrap();
        namespace.serve_credentials_requests();
        namespace.empty();
        namespace
    }

    /// The lab lacks the Cloud Credential Operator, so this stands in for its namespace and its CRD, without a schema.
    fn serve_credentials_requests(&self) {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let crd = json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": "credentialsrequests.cloudcredential.openshift.io"},
            "spec": {
                "group": "cloudcredential.openshift.io",
                "scope": "Namespaced",
                "names": {"kind": "CredentialsRequest", "plural": "credentialsrequests"},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            },
        });
        self.apply(&crd).exits(0);
        self.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": OPERATOR}})).exits(0);
        self.oc("wait --for condition=Established -f -", &crd.to_string()).exits(0);
    }

    fn oc(&self, arguments: &str, input: &str) -> Run {
        oc(&self.sandbox, &format!("-n openshift-machine-api {arguments}"), input)
    }

    fn apply(&self, object: &Value) -> Run {
        self.oc("apply -f -", &object.to_string())
    }

    fn object(&self, kind: &str) -> Value {
        object(&self.sandbox.read("cluster.yaml"), kind)
    }

    fn empty(&self) {
        oc(&self.sandbox, "delete -k deploy --ignore-not-found --wait=false", "");
        self.oc("delete controlplanemachinesets,machinesets,machines,events --all --wait=false", "");
    }

    /// Installs deploy/'s configuration, pointed at `webhook`, and waits until the API server uses it.
    fn register(&self, webhook: &Webhook) {
        let configuration = object(&self.sandbox.read("deploy/admission.yaml"), "ValidatingWebhookConfiguration");
        let bundle = base64::prelude::BASE64_STANDARD.encode(&webhook.certificate);
        let client = json!({"url": format!("{}/validate", webhook.url), "caBundle": bundle});
        self.apply(&with(&configuration, "/webhooks/0", "clientConfig", client)).exits(0);
        let bad = with(&self.object("Machine"), MACHINE, "flavor", "probe").to_string();
        eventually(|| self.oc("create --dry-run=server -f -", &bad).stderr.contains("denied").then_some(()));
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        self.empty();
    }
}

#[test]
#[ignore = "needs the lab"]
fn oc_apply_refuses_bad_references_and_admits_the_rest() {
    let cluster = Namespace::take();
    let broken = with(&cluster.object("MachineSet"), SET, "flavor", "m1.retired");
    cluster.apply(&broken).exits(0);
    let webhook = Webhook::start(&cluster.sandbox, "");
    cluster.register(&webhook);

    let good = cluster.object("ControlPlaneMachineSet");
    let faults = [
        (with(&good, CONTROL_PLANE, "networks", json!([{"uuid": NO_SUCH_ID}])), NO_SUCH_ID),
        (with(&good, CONTROL_PLANE, "networks/0/subnets", json!([{"uuid": NO_SUCH_ID}])), NO_SUCH_ID),
        (with(&good, DOMAINS, "1/rootVolume/volumeType", "tape"), "tape"),
        (with(&good, DOMAINS, "2/rootVolume/availabilityZone", "cinder-az9"), "cinder-az9"),
        (with(&good, DOMAINS, "2/availabilityZone", "az9"), "az9"),
        (with(&cluster.object("Machine"), MACHINE, "availabilityZone", "az9"), "az9"),
    ];
    // Once as creations, and once as updates.
    for _ in 0..2 {
        for (object, value) in &faults {
            let run = cluster.apply(object).exits(1);
            let refusal = run.stderr.split_once("denied the request").map(|(_, refusal)| refusal);
            assert!(refusal.is_some_and(|refusal| refusal.contains(value)), "{}", run.stderr);
        }
        for object in [&good, &cluster.object("Machine")] {
            assert_eq!(cluster.apply(object).exits(0).stderr, "");
        }
    }

    cluster.apply(&with(&broken, "/spec", "replicas", 7)).exits(0).says("Warning: shiftvet: existing error");
    cluster.oc("scale machineset/lab-worker-0 --replicas 8", "").exits(0).says("m1.retired");
    for command in
        ["scale machineset/lab-worker-0 --replicas 1", "label machineset/lab-worker-0 a=b", "delete machinesets --all"]
    {
        assert_eq!(cluster.oc(command, "").exits(0).stderr, "");
    }
    drop(webhook);
    cluster.apply(&broken).exits(0);
}

/// A proxy to the lab's OpenStack, so that this test alone can lose it.
fn proxy(stopped: Arc<AtomicBool>) -> StandIn {
    let client = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap();
    StandIn::start(move |call| {
        if stopped.load(Ordering::Relaxed) || !call.url.starts_with("http://127.0.0.1:") {
            return (502, json!({}), String::new());
        }
        let request = client.request(call.method.parse().unwrap(), &call.url).body(call.body.clone());
        let request = call.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        RUNTIME.block_on(async {
            let reply = request.send().await.unwrap();
            let token = reply.headers().get("x-subject-token").map_or("", |it| it.to_str().unwrap()).to_owned();
            (reply.status().as_u16(), reply.json().await.unwrap_or_default(), token)
        })
    })
}

#[test]
#[ignore = "needs the lab"]
fn without_openstack_an_object_is_admitted_with_a_warning() {
    let (mut cluster, stopped) = (Namespace::take(), Arc::new(AtomicBool::new(false)));
    let proxy = proxy(stopped.clone());
    cluster.sandbox.env("HTTP_PROXY", &proxy.url);
    let webhook = Webhook::start(&cluster.sandbox, "");
    cluster.register(&webhook);
    stopped.store(true, Ordering::Relaxed);
    let bad = |zone| with(&cluster.object("ControlPlaneMachineSet"), DOMAINS, "2/availabilityZone", zone);
    cluster.apply(&bad("az9")).exits(0).says("Warning: shiftvet: could not verify");
    stopped.store(false, Ordering::Relaxed);
    // A sign-in that is still being retried may fail one more request.
    let refused =
        || cluster.oc("apply --dry-run=server -f -", &bad("az8").to_string()).stderr.contains("denied the request");
    eventually(|| refused().then_some(()));
}

#[test]
#[ignore = "needs the lab"]
fn the_audit_records_events_with_the_rights_that_deploy_gives_it() {
    let cluster = Namespace::take();
    cluster.oc("apply -f cluster.yaml", "").exits(0);
    assert_eq!(cluster.sandbox.run("audit --format json").exits(0).rules(), [""; 0]);
    cluster.sandbox.run("plan --running cluster.yaml --strict").exits(0).says("No change");
    cluster.oc("scale machinesets --all --replicas 9", "").exits(0);
    cluster.sandbox.run("plan --running cluster.yaml --strict").exits(1).says("plan-drift");
    cluster.oc("scale machinesets --all --replicas 1", "").exits(0);
    cluster.sandbox.run("audit --context lab-nobody").exits(2).says("`list` on machines.machine.openshift.io");
    cluster.apply(&with(&cluster.object("MachineSet"), SET, "availabilityZone", "az9")).exits(0);

    // A restricted namespace would warn about a pod template that asks for too much.
    cluster
        .oc("label --overwrite namespace openshift-machine-api pod-security.kubernetes.io/warn=restricted", "")
        .exits(0);
    let applied = oc(&cluster.sandbox, "apply -k deploy --validate=strict", "");
    cluster.oc("label namespace openshift-machine-api pod-security.kubernetes.io/warn-", "").exits(0);
    assert_eq!(applied.exits(0).stderr, "");
    let requests = oc(&cluster.sandbox, &format!("-n {OPERATOR} get credentialsrequests -o name"), "").exits(0);
    assert_eq!(requests.stdout.lines().count(), 4);

    let token = cluster.oc("create token shiftvet-audit", "").exits(0).stdout;
    let config = cluster.oc("config view --minify --flatten -o json", "").exits(0).json();
    cluster.sandbox.write("account", with(&config, "/users/0", "user", json!({"token": token.trim()})).to_string());
    for _ in 0..2 {
        let run = cluster.sandbox.run("audit --events --kubeconfig account --format json").exits(1);
        assert_eq!(run.rules(), ["openstack-zone-not-found"]);
        let events = cluster.oc("get events --field-selector type=Warning,source=shiftvet --no-headers", "").exits(0);
        assert_eq!(events.stdout.lines().count(), 1, "{}", events.stdout);
        events.says("machineset/lab-worker-0").says("az9").says("OpenstackZoneNotFound");
    }
    cluster.oc("describe machineset lab-worker-0", "").exits(0).says("OpenstackZoneNotFound");
}

/// Hive's CRDs, for as long as it lives.
struct Hub(Namespace);

impl Hub {
    const CRDS: &str = "-f crds/machinepools.yaml -f crds/clusterdeployments.yaml -f crds/clusterpools.yaml -f crds/clusterimagesets.yaml";

    fn take() -> Self {
        let hub = Self(Namespace::take());
        std::os::unix::fs::symlink(shared("upstream/hive"), hub.0.sandbox.path("crds")).unwrap();
        hub.0.oc(&format!("apply --server-side {}", Self::CRDS), "").exits(0);
        hub.0.oc(&format!("wait --for condition=Established {}", Self::CRDS), "").exits(0);
        hub
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        self.0.oc("delete validatingwebhookconfiguration shiftvet-hub --ignore-not-found", "");
        self.0.oc("label namespace openshift-machine-api shiftvet-", "");
        self.0.oc(&format!("delete {}", Self::CRDS), "");
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_hub_refuses_a_bad_pool_at_oc_apply_and_the_audit_finds_an_older_one() {
    let hub = Hub::take();
    let cluster = &hub.0;
    let deployment = json!({"apiVersion": "hive.openshift.io/v1", "kind": "ClusterDeployment", "metadata": {"name": "a"}, "spec": {
        "baseDomain": "example.com", "clusterName": "a",
        "platform": {"openstack": {"cloud": "lab", "credentialsSecretRef": {"name": "keys"}}},
        "provisioning": {"installConfigSecretRef": {"name": "config"}, "releaseImage": "r.example.com/ocp:4.20.2-x86_64"},
    }});
    let pool = |name: &str, flavor: &str| {
        json!({"apiVersion": "hive.openshift.io/v1", "kind": "MachinePool", "metadata": {"name": format!("a-{name}")}, "spec": {
            "clusterDeploymentRef": {"name": "a"}, "name": name, "replicas": 1, "platform": {"openstack": {"flavor": flavor}},
        }})
    };
    cluster.apply(&deployment).exits(0);
    cluster.apply(&pool("old", "m1.retired")).exits(0);

    let webhook = Webhook::start(&cluster.sandbox, "");
    let configuration = object(&cluster.sandbox.read("deploy/hub/admission.yaml"), "ValidatingWebhookConfiguration");
    let bundle = base64::prelude::BASE64_STANDARD.encode(&webhook.certificate);
    let client = json!({"url": format!("{}/validate", webhook.url), "caBundle": bundle});
    cluster.apply(&with(&configuration, "/webhooks/0", "clientConfig", client)).exits(0);
    cluster.oc("label namespace openshift-machine-api shiftvet=enabled", "").exits(0);
    let bad = pool("new", "m1.xlrage").to_string();
    eventually(|| cluster.oc("create --dry-run=server -f -", &bad).stderr.contains("m1.xlarge").then_some(()));
    cluster.apply(&pool("new", "m1.xlarge")).exits(0);

    let findings = cluster.sandbox.run("audit --format json").exits(1).findings();
    assert!(findings.iter().all(|it| it["file"] == "MachinePool/openshift-machine-api/a-old"), "{findings:?}");
}
