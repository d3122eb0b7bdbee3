//! The pull secret, the SSH key, the trust bundle and a proxy's password are examined, and never shown.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::support::table::CONFIG;
use crate::support::{Run, Sandbox};

const AUTH: &str = "bWFkZS11cDpRbTdaazRYdjJMcDlSdDVX";

/// Made up: the values are no real key's.
fn public_key(algorithm: &str, value_count: usize) -> String {
    let values = std::iter::once(algorithm.as_bytes().to_vec()).chain(vec![(100..132).collect(); value_count]);
    let key: Vec<u8> = values.flat_map(|value| [(value.len() as u32).to_be_bytes().to_vec(), value].concat()).collect();
    format!("{algorithm} {} me@example.com", BASE64_STANDARD.encode(key))
}

fn check(sandbox: &Sandbox, key: &str, value: &str, flags: &str) -> Run {
    sandbox.write("install-config.yaml", CONFIG.replace("pullSecret: ''", &format!("{key}: {}", json!(value))));
    sandbox.run(&format!("check install-config.yaml --offline {flags}"))
}

#[test]
fn placeholders_pass_even_a_strict_check_and_render() {
    let sandbox = Sandbox::new();
    let cut = format!("{{\"auths\":{{\"a\":{{\"auth\":\"{AUTH}...");
    for key in ["pullSecret", "sshKey", "additionalTrustBundle"] {
        for value in ["", "{\"auths\":{}}", "REDACTED", &"X".repeat(60), "<your secret>", "${SECRET}", "{{ s }}", &cut]
        {
            check(&sandbox, key, value, "--strict").exits(0);
            sandbox
                .run("render install-config.yaml --out out --infra-id a --facts examples/openstack/facts.json")
                .exits(0);
        }
    }
}

#[test]
fn what_was_meant_is_examined_and_shown_in_no_format() {
    let sandbox = Sandbox::new();
    let key = public_key("ssh-ed25519", 1);
    let body = key.split(' ').nth(1).unwrap();
    let private = format!("-----BEGIN PRIVATE KEY-----\n{AUTH}\n-----END PRIVATE KEY-----\n");
    for (field, value, words) in [
        ("pullSecret", format!("{{\"auths\":{{\"a\":{{\"auth\":\"{AUTH}\"}}}}"), "may be cut"),
        ("pullSecret", format!("{{'auths': {{'a': {{'auth': '{AUTH}'}}}}}}"), "not JSON"),
        ("pullSecret", json!({"auths": {AUTH: {"password": AUTH}}}).to_string(), "neither"),
        ("pullSecret", AUTH.to_owned(), "not JSON"),
        ("sshKey", private.clone(), "private key"),
        ("sshKey", body.to_owned(), "no whole public key"),
        ("sshKey", format!("ssh-ed25519 {}\n{}", &body[..40], &body[40..]), "no whole public key"),
        ("sshKey", format!("{key}\n{AUTH}"), "line 2"),
        ("sshKey", "~/.ssh/id_rsa.pub".to_owned(), "path"),
        ("additionalTrustBundle", private, "block 1"),
        ("additionalTrustBundle", AUTH.to_owned(), "no PEM"),
        ("proxy:\n  httpProxy", format!("http://me:{AUTH}/1@proxy:80"), "escaped"),
        ("proxy:\n  httpProxy", format!("me:{AUTH}@proxy:80"), "must start with"),
    ] {
        for format in ["text", "json", "sarif", "github", "markdown"] {
            let output = check(&sandbox, field, &value, &format!("--format {format}")).exits(1).says(words).output();
            assert!(!output.contains(&AUTH[..8]) && !output.contains(&body[24..32]), "{output}");
        }
    }
}

#[test]
fn a_password_that_is_read_as_something_else_is_not_shown() {
    let sandbox = Sandbox::new();
    for lines in [
        "proxy: {httpProxy: http://me:a,HunterTwo@proxy:3128}",
        "proxy: {httpProxy: http://me:a,HunterTwo,b@proxy:3128}",
        "imageDigestSources:\n- source: quay.io/a\n  mirrors:\n  - me:HunterTwo@mirror.example.com/a",
        &format!("additionalTrustBundlePolicy: Always\n  {}", "HunterTwo7".repeat(7)),
    ] {
        sandbox.write("install-config.yaml", CONFIG.replace("pullSecret: ''", lines));
        for format in ["text", "json", "sarif"] {
            let output =
                sandbox.run(&format!("check install-config.yaml --offline --format {format}")).exits(1).output();
            assert!(!output.contains("HunterTwo"), "{output}");
        }
    }
}

#[test]
fn an_auth_that_is_not_base64_gets_a_warning() {
    let sandbox = Sandbox::new();
    for (auth, rules) in [("bar", vec!["config-pull-secret"]), ("none", vec![]), (AUTH, vec![])] {
        let secret = json!({"auths": {"a": {"auth": auth}}}).to_string();
        assert_eq!(check(&sandbox, "pullSecret", &secret, "--format json").exits(0).rules(), rules);
    }
}

#[test]
fn fips_takes_rsa_and_ecdsa_and_older_releases_read_one_key() {
    let sandbox = Sandbox::new();
    for (algorithm, values, code) in [("ssh-rsa", 2, 0), ("ecdsa-sha2-nistp256", 2, 0), ("ssh-ed25519", 1, 1)] {
        check(&sandbox, "fips: true\nsshKey", &public_key(algorithm, values), "").exits(code);
    }
    let with_comment = format!("# mine\n{}\n\n", public_key("ssh-rsa", 2));
    check(&sandbox, "sshKey", &with_comment, "--openshift-version 4.19").exits(0);
    check(&sandbox, "sshKey", &with_comment, "--openshift-version 4.20").exits(1);
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(18), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_damage_to_a_pull_secret_brings_it_into_the_output(at in 0..60_usize, insert in "[\"'{}:, \\n\\\\é]{0,3}", cut in 0..3_usize) {
        let mut secret = json!({"auths": {"registry": {"auth": AUTH}}}).to_string();
        secret.replace_range(at..at + cut, &insert);
        let run = check(&Sandbox::new(), "pullSecret", &secret, "");
        prop_assert!(run.code <= 1);
        prop_assert!((0..AUTH.len() - 6).all(|start| !run.output().contains(&AUTH[start..start + 6])), "{}", run.output());
    }
}
