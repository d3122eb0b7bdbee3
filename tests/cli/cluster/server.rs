//! The webhook as a server: routes, certificate and shutdown.

use super::harness::{MACHINE, RUNTIME, Webhook, eventually, example, issue_certificate, trusting, with};
use crate::support::Sandbox;

const FACTS: &str = "--facts examples/openstack/facts.json";

#[test]
fn it_reports_health_metrics_and_each_review() {
    let sandbox = Sandbox::new();
    let webhook = Webhook::start(&sandbox, FACTS);
    for (path, status) in [("/healthz", 200), ("/readyz", 200), ("/validate", 405), ("/other", 404)] {
        assert_eq!(webhook.send(path, None).unwrap().0, status, "{path}");
    }
    webhook.create(&with(&example(&sandbox, "openstack", "Machine"), MACHINE, "flavor", "m9.vast")).refuses("m9.vast");
    let metrics = webhook.send("/metrics", None).unwrap().1;
    assert!(metrics.contains("shiftvet_reviews_total{kind=\"Machine\",outcome=\"refused\"} 1\n"), "{metrics}");
    assert!(metrics.contains("shiftvet_review_duration_seconds_count 1\n"), "{metrics}");
    let line = webhook.logged("reviewed");
    assert_eq!([&line["name"], &line["outcome"]], ["demo-x7k2p-master-0", "refused"]);
    assert!(line["errors"].as_str().unwrap().contains("m9.vast"));
}

#[test]
fn a_body_that_is_no_review_is_rejected() {
    let sandbox = Sandbox::new();
    let webhook = Webhook::start(&sandbox, FACTS);
    let old_version = r#"{"apiVersion": "admission.k8s.io/v1beta1", "request": {"uid": "1"}}"#;
    for body in ["", "{", "[]", r#"{"apiVersion": "admission.k8s.io/v1"}"#, old_version, &"[".repeat(100_000)] {
        assert_eq!(webhook.send("/validate", Some(body.into())).unwrap().0, 400);
    }
    // The connection may close before the client has sent it all.
    _ = webhook.send("/validate", Some(" ".repeat((4 << 20) + 1)));
    eventually(|| webhook.log().contains("\"status\":413").then_some(()));
}

#[test]
fn a_renewed_certificate_is_served_and_a_broken_one_is_not() {
    let sandbox = Sandbox::new();
    let webhook = Webhook::start(&sandbox, FACTS);
    let served = |certificate: &str| {
        RUNTIME.block_on(async { trusting(certificate).get(format!("{}/healthz", webhook.url)).send().await.is_ok() })
    };
    sandbox.write("tls.key", "half written");
    webhook.logged("certificate kept");
    assert!(served(&webhook.certificate));
    let renewed = issue_certificate(&sandbox);
    webhook.logged("certificate reloaded");
    assert!(served(&renewed) && !served(&webhook.certificate));
}

#[test]
fn it_serves_while_it_drains_and_then_exits_cleanly() {
    let sandbox = Sandbox::new();
    for drain in [300, 0] {
        let mut webhook = Webhook::start(&sandbox, &format!("{FACTS} --drain-seconds {drain}"));
        sandbox.command("sh").args(["-c", &format!("kill {}", webhook.process.id())]).status().unwrap();
        webhook.logged("stopping");
        if drain == 0 {
            assert_eq!(webhook.process.wait().unwrap().code(), Some(0));
        } else {
            assert_eq!(webhook.send("/readyz", None).unwrap().0, 503);
            webhook.create(&example(&sandbox, "openstack", "MachineSet")).passes();
        }
    }
}

#[test]
fn it_does_not_start_without_a_certificate_or_an_address() {
    let sandbox = Sandbox::new();
    let start = |listen: &str| sandbox.run(&format!("webhook --listen {listen} --tls-cert tls.crt --tls-key tls.key"));
    start("127.0.0.1:0").exits(2).says("cannot read tls.crt");
    issue_certificate(&sandbox);
    start("127.0.0.1").exits(2).says("cannot listen on 127.0.0.1");
    let certificate = sandbox.read("tls.crt");
    issue_certificate(&sandbox);
    sandbox.write("tls.crt", certificate);
    start("127.0.0.1:0").exits(2).says("not a PEM certificate and its");
}

#[test]
fn the_stalest_connection_makes_room_for_a_review() {
    use std::io::Read;

    let sandbox = Sandbox::new();
    let webhook = Webhook::start(&sandbox, FACTS);
    let connect = |_| std::net::TcpStream::connect(webhook.url.trim_start_matches("https://")).unwrap();
    let mut idle: Vec<_> = (0..600).map(connect).collect();
    webhook.create(&example(&sandbox, "openstack", "Machine")).passes();
    idle.iter().for_each(|stream| stream.set_nonblocking(true).unwrap());
    let is_closed = |stream: &mut std::net::TcpStream| stream.read(&mut [0]).is_ok();
    eventually(|| (idle[..300].iter_mut().map(is_closed).filter(|closed| *closed).count() >= 80).then_some(()));
    assert!(!is_closed(&mut idle[599]));
}

#[test]
fn a_large_status_is_passed_over_and_a_large_spec_is_told() {
    let sandbox = Sandbox::new();
    let webhook = Webhook::start(&sandbox, FACTS);
    let good = example(&sandbox, "openstack", "Machine");
    let bulk = serde_json::json!(vec![0; 200_000]);
    let bad = with(&good, MACHINE, "flavor", "retired");
    webhook.create(&with(&bad, "", "status", bulk.clone())).refuses("retired");
    webhook.create(&with(&bad, "/metadata", "annotations/a", "x".repeat(20_000))).refuses("retired");
    let large = with(&good, MACHINE, "tags", bulk);
    webhook.update(&large, &with(&large, MACHINE, "flavor", "retired")).warns("over 128 KiB");
}

#[test]
fn many_objects_with_a_long_annotation_are_all_judged() {
    let sandbox = Sandbox::new();
    let webhook = Webhook::start(&sandbox, FACTS);
    let bad = with(&example(&sandbox, "openstack", "Machine"), MACHINE, "flavor", "retired");
    let bad = with(&bad, "/metadata", "annotations/a", "x".repeat(17_000));
    std::thread::scope(|scope| {
        for _ in 0..40 {
            scope.spawn(|| webhook.create(&bad).refuses("retired"));
        }
    });
}
