//! The webhook's cache and deadline, against a stand-in for OpenStack that changes, fails and hangs.

use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

use super::harness::{Call, SET, StandIn, Webhook, eventually, example, with};
use crate::support::Sandbox;

const ZONES: &str = "os-availability-zone";
const SIGN_IN: &str = "auth/tokens";
const PASSWORD: &str = "made-up-password";

#[derive(Clone, Default)]
struct State {
    zones: Vec<&'static str>,
    /// The one token that works.
    token: u32,
    down: bool,
    /// Calls whose URL contains this get no reply.
    hung: Option<&'static str>,
}

struct Cloud {
    sandbox: Sandbox,
    server: StandIn,
    state: Arc<Mutex<State>>,
}

fn answer(call: &Call, state: &State) -> (u16, Value) {
    let service = |kind| {
        let url = format!("http://{}/{kind}", call.header("host"));
        json!({"type": kind, "endpoints": [{"interface": "public", "region": "north", "url": url}]})
    };
    if state.down {
        return (501, json!({}));
    } else if call.url.contains(SIGN_IN) {
        let catalog = ["compute", "network", "image", "volumev3"].map(service);
        return (201, json!({"token": {"project": {"id": "p"}, "catalog": catalog}}));
    } else if call.header("x-auth-token") != state.token.to_string() {
        return (401, json!({}));
    }
    let zones: Vec<Value> =
        state.zones.iter().map(|it| json!({"zoneName": it, "zoneState": {"available": true}})).collect();
    // One reply serves for every list, since each has a key of its own.
    let lists = json!({
        "availabilityZoneInfo": zones,
        "flavors": [{"id": "1", "name": "general.large", "vcpus": 4, "ram": 16384, "disk": 100},
            {"id": "9", "name": "tiny", "vcpus": 1, "ram": 512, "disk": 100}],
        "extra_specs": {},
        "images": [{"id": "2", "name": "rhcos", "status": "active", "min_disk": 16, "min_ram": 0}],
        "networks": [{"id": "33333333-3333-4333-8333-333333333333", "name": "storage"}],
        "subnets": [{"id": "44444444-4444-4444-8444-444444444444", "name": "v4", "cidr": "10.0.0.0/24",
            "network_id": "33333333-3333-4333-8333-333333333333", "allocation_pools": []}],
        "security_groups": [{"id": "5", "name": "demo-x7k2p-worker"}],
        "server_groups": [],
        "quota_set": {"server_groups": {"limit": 10, "in_use": 0}},
    });
    (200, lists)
}

impl Cloud {
    fn new() -> Self {
        let state = Arc::new(Mutex::new(State { zones: vec!["hall-a"], ..State::default() }));
        let shared = state.clone();
        let server = StandIn::start(move |call| {
            let state = eventually(|| {
                Some(shared.lock().unwrap().clone())
                    .filter(|state| state.hung.is_none_or(|text| !call.url.contains(text)))
            });
            let (status, body) = answer(call, &state);
            (status, body, state.token.to_string())
        });
        let sandbox = Sandbox::new();
        let auth = json!({"auth_url": server.url, "username": "me", "password": PASSWORD, "project_name": "p"});
        sandbox.write("secret/clouds.yaml", json!({"clouds": {"openstack": {"auth": auth}}}).to_string());
        Self { sandbox, server, state }
    }

    fn webhook(&self, flags: &str) -> Webhook<'_> {
        Webhook::start(&self.sandbox, &format!("--cloud-secret secret {flags}"))
    }

    fn change(&self, edit: impl FnOnce(&mut State)) {
        edit(&mut self.state.lock().unwrap());
    }

    fn set_in(&self, zone: &str) -> Value {
        with(&example(&self.sandbox, "openstack", "MachineSet"), SET, "availabilityZone", zone)
    }

    fn count(&self, text: &str) -> usize {
        self.server.calls(text).len()
    }
}

#[test]
fn concurrent_requests_share_one_look_up_and_one_sign_in() {
    let cloud = Cloud::new();
    let (webhook, set) = (cloud.webhook("--cache-seconds 900"), cloud.set_in("hall-a"));
    thread::scope(|scope| (0..16).for_each(|_| _ = scope.spawn(|| webhook.create(&set).passes())));
    assert_eq!((cloud.count(SIGN_IN), cloud.count(ZONES)), (1, 1));

    // A refusal looks again, and leaves the warm facts as they were.
    webhook.create(&cloud.set_in("hall-z")).refuses("hall-z");
    webhook.create(&set).passes();
    assert_eq!((cloud.count(SIGN_IN), cloud.count(ZONES)), (1, 2));
    assert!(!webhook.log().contains(PASSWORD));
}

#[test]
fn what_was_made_a_moment_ago_is_found() {
    let cloud = Cloud::new();
    let (webhook, set) = (cloud.webhook("--cache-seconds 900"), cloud.set_in("hall-b"));
    webhook.create(&set).refuses("hall-b");
    cloud.change(|state| state.zones.push("hall-b"));
    webhook.create(&set).passes();
    webhook.create(&set).passes();
    assert_eq!(cloud.count(ZONES), 2);
}

#[test]
fn facts_expire() {
    let cloud = Cloud::new();
    let (webhook, set) = (cloud.webhook("--cache-seconds 1"), cloud.set_in("hall-a"));
    webhook.create(&set).passes();
    cloud.change(|state| state.zones = vec!["hall-b"]);
    eventually(|| Some(webhook.create(&set)).filter(|answer| !answer.allowed)).refuses("hall-a");
}

#[test]
fn a_full_cache_starts_afresh() {
    let cloud = Cloud::new();
    let (webhook, set) = (cloud.webhook("--cache-seconds 900"), cloud.set_in("hall-a"));
    webhook.create(&set).passes();
    let heavy = with(&set, "/metadata", "annotations/note", "x".repeat(110_000));
    (0..10).for_each(|_| _ = webhook.create(&with(&heavy, "/spec", "replicas", -1)).refuses("replicas"));
    assert_eq!(cloud.count(ZONES), 1);
    webhook.create(&set).passes();
    assert_eq!(cloud.count(ZONES), 2);
}

#[test]
fn an_outage_admits_with_a_warning_and_is_forgotten() {
    let cloud = Cloud::new();
    let (webhook, bad) = (cloud.webhook("--cache-seconds 900"), cloud.set_in("hall-z"));
    let refused_again = || eventually(|| Some(webhook.create(&bad)).filter(|it| !it.allowed)).refuses("hall-z");
    // First the sign-in fails; then the look-ups do, though the cache still says that there is no such zone.
    for _ in 0..2 {
        cloud.change(|state| state.down = true);
        webhook.create(&bad).warns("could not verify").warns("HTTP 501");
        cloud.change(|state| state.down = false);
        refused_again();
    }
    cloud.change(|state| state.token += 1);
    refused_again();
}

#[test]
fn a_cloud_that_hangs_does_not_hold_the_answer_back() {
    let cloud = Cloud::new();
    let (webhook, bad) = (cloud.webhook(""), cloud.set_in("hall-z"));
    cloud.change(|state| state.hung = Some(""));
    let create = |object: &Value| webhook.review("1s", json!({"operation": "CREATE", "object": object}));
    create(&bad).warns("did not answer in time").warns("hall-z");
    create(&with(&bad, "/spec", "replicas", -1)).refuses("replicas");
    webhook.update(&bad, &with(&bad, "/spec", "replicas", 0)).passes();
    cloud.change(|state| state.hung = None);
    webhook.create(&bad).refuses("hall-z");
}

#[test]
fn a_slow_cloud_is_judged_by_its_last_sizes_and_zones() {
    let cloud = Cloud::new();
    let (webhook, good) = (cloud.webhook(""), cloud.set_in("hall-a"));
    assert!(webhook.create(&good).allowed);
    cloud.change(|state| state.hung = Some(""));
    let create = |object: &Value| webhook.review("1s", json!({"operation": "CREATE", "object": object}));
    create(&with(&good, SET, "flavor", "general.vast")).refuses("general.vast");
    create(&cloud.set_in("hall-z")).refuses("hall-z");
    // An image may have been made a moment ago.
    create(&with(&good, SET, "image", "newer")).warns("did not answer in time");
    cloud.change(|state| state.hung = None);
}

#[test]
fn an_error_that_is_proved_by_the_deadline_is_refused() {
    let cloud = Cloud::new();
    let webhook = cloud.webhook("");
    // Whether a small flavor is bare metal is asked in a second round, after the zones have come.
    cloud.change(|state| state.hung = Some("os-extra_specs"));
    let request = json!({"operation": "CREATE", "object": with(&cloud.set_in("hall-z"), SET, "flavor", "tiny")});
    let answer = eventually(|| Some(webhook.review("1s", request.clone())).filter(|it| !it.allowed));
    assert!(answer.refuses("hall-z").warnings.contains("did not answer in time"));
    cloud.change(|state| state.hung = None);
}

#[test]
fn a_request_chooses_no_secret_cloud_or_endpoint() {
    let (cloud, other) = (Cloud::new(), Cloud::new());
    let entry = |it: &Cloud| serde_json::from_str::<Value>(&it.sandbox.read("secret/clouds.yaml")).unwrap();
    let both = with(&entry(&cloud), "/clouds", "other", entry(&other)["clouds"]["openstack"].clone());
    cloud.sandbox.write("secret/clouds.yaml", both.to_string());
    let set = with(&with(&cloud.set_in("hall-z"), SET, "cloudName", "other"), SET, "cloudsSecret/name", "other");
    let set = with(&with(&set, "", "baseDomain", "example.com"), "", "platform/openstack/cloud", "other");
    cloud.webhook("").create(&set).refuses("hall-z");
    assert_eq!((cloud.count(SIGN_IN), other.count("")), (1, 0));
}
