//! Nothing in a kubeconfig, and nothing that the API server says back, comes out as a secret or a panic.

use serde_json::{Value, json};

use super::audit::{point_at, serve};
use super::harness::{SET, StandIn, example, with};
use crate::support::{Run, Sandbox};

const TOKEN: &str = "sha256~hush-4f1c9e07b2d85a36";
const COMMANDS: [&str; 2] = ["audit", "cpms"];

#[track_caller]
fn run(sandbox: &Sandbox, command: &str) -> Run {
    let run = sandbox.run(&format!("{command} --facts examples/openstack/facts.json"));
    assert!(!run.output().contains("hush"), "{}", run.output());
    run
}

/// A user whose plugin issues `token`, and says so on standard error too.
fn with_plugin(token: &str) -> Value {
    let reply = json!({"kind": "ExecCredential", "status": {"token": token}}).to_string();
    let script = r#"printf %s "$REPLY"; printf %s "$REPLY" >&2"#;
    json!({"exec": {"command": "sh", "args": ["-c", script], "env": [{"name": "REPLY", "value": reply}]}})
}

#[test]
fn every_kind_of_token_is_sent_and_its_echo_hidden() {
    let sandbox = Sandbox::new();
    sandbox.write("token", format!("{TOKEN}\n"));
    let provider = json!({"auth-provider": {"name": "oidc", "config": {"id-token": TOKEN}}});
    for user in [json!({"token": TOKEN}), json!({"tokenFile": "token"}), with_plugin(TOKEN), provider] {
        for (status, member) in [(400, "reason"), (200, "items")] {
            let server = StandIn::start(move |call| {
                (status, json!({"code": status, member: call.header("authorization")}), String::new())
            });
            point_at(&sandbox, &server.url, &user);
            for command in COMMANDS {
                run(&sandbox, command).exits(2).says("<hidden>");
            }
            assert_eq!(server.calls("")[0].header("authorization"), format!("Bearer {TOKEN}"));
        }
    }
}

#[test]
fn a_user_that_cannot_be_sent_is_refused_in_words() {
    let sandbox = Sandbox::new();
    let server = serve(&sandbox, Vec::new());
    let broken = "hush\nmore";
    sandbox.write("token", broken);
    for user in [
        json!({"token": broken}),
        json!({"tokenFile": "token"}),
        json!({"tokenFile": "hush"}),
        with_plugin(broken),
        json!({"auth-provider": {"name": "oidc", "config": {"id-token": broken}}}),
        json!({"auth-provider": {"name": "gcp", "config": {"cmd-path": "echo", "cmd-args": "hush"}}}),
        json!({"as": broken}),
        json!({"as": "me", "as-groups": [broken]}),
        json!({"client-certificate": "token", "client-key": "hush"}),
        json!({"client-certificate": "token", "client-key": "token"}),
    ] {
        point_at(&sandbox, &server.url, &user);
        for command in COMMANDS {
            run(&sandbox, command).exits(2).says("cannot use the kubeconfig");
        }
    }
    assert!(server.calls("").is_empty());
}

#[test]
fn an_address_shows_no_password() {
    let sandbox = Sandbox::new();
    for cluster in [
        r#""server":"http://me:hush@127.0.0.1:9""#,
        r#""server":"http://me:hush/more@127.0.0.1:9""#,
        r#""server":"me:hush@127.0.0.1:9""#,
        r#""server":"http://127.0.0.1:9","proxy-url":"socks5://me:hush@127.0.0.1:9""#,
        r#""server":"http://127.0.0.1:9","proxy-url":"me:hush@127.0.0.1:9""#,
        r#""server":"http://127.0.0.1:9","tls-server-name":"hush\nmore""#,
        r#""server":"http://127.0.0.1:9","certificate-authority":"hush""#,
    ] {
        point_at(&sandbox, "here", &json!({}));
        sandbox.edit("kubeconfig", r#""server":"here""#, cluster);
        run(&sandbox, "audit").exits(2).says("error: cannot");
    }
}

#[test]
fn a_token_within_an_object_is_neither_shown_nor_replaced_in_a_manifest() {
    let sandbox = Sandbox::new();
    let machine_set = with(&example(&sandbox, "openstack", "MachineSet"), SET, "flavor", TOKEN);
    let cpms = with(&example(&sandbox, "openstack", "ControlPlaneMachineSet"), "/metadata", "annotations/seen", TOKEN);
    let server = serve(&sandbox, vec![machine_set, cpms]);
    point_at(&sandbox, &server.url, &json!({"token": TOKEN}));
    run(&sandbox, "audit").exits(1).says("<hidden>");
    run(&sandbox, "cpms").exits(2).says("holds the credential");
}
