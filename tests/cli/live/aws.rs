//! Credentials, endpoints and quota on AWS.

use serde_json::json;

use super::assert_clean;
use crate::support::mock::{Mock, PASSWORD, Request};
use crate::support::pools::{prepare, set_fact, summary};

fn without_variables() -> Mock {
    let mut mock = Mock::new("aws");
    mock.sandbox.env("AWS_ACCESS_KEY_ID", "").env("AWS_SECRET_ACCESS_KEY", "").env("AWS_SESSION_TOKEN", "");
    mock
}

#[test]
fn profiles_choose_the_key() {
    let mut mock = without_variables();
    let keys = ["default", "work"]
        .map(|name| format!("[{name}]\naws_access_key_id={name}-key\naws_secret_access_key={PASSWORD}\n"));
    mock.sandbox.write(".aws/credentials", keys.concat());
    mock.sandbox.write(".aws/config", "[default]\nregion=us-west-2\n[profile tool]\ncredential_process=sh tool.sh\n");
    let printed = json!({"Version": 1, "AccessKeyId": "tool-key", "SecretAccessKey": PASSWORD});
    mock.sandbox.write("tool.sh", format!("echo ran >>runs; echo '{printed}'"));
    for profile in ["default", "work", "tool"] {
        mock.sandbox.env("AWS_PROFILE", profile);
        assert_clean(mock.check("existing-network"));
        let signed = format!("Credential={profile}-key/");
        assert!(mock.server.requests().iter().all(|request| request.header("authorization").contains(&signed)));
    }
    assert_eq!(mock.sandbox.read("runs"), "ran\n");
    for (profile, meant) in [("default", "default"), ("", "work")] {
        mock.sandbox.env("AWS_PROFILE", profile).env("AWS_DEFAULT_PROFILE", "work");
        assert_clean(mock.check("existing-network"));
        assert!(mock.server.requests()[0].header("authorization").contains(&format!("Credential={meant}-key/")));
    }
}

#[test]
fn missing_credentials_name_the_cause_and_the_fix() {
    let cases = [
        ("", String::new(), "no credentials were found; set AWS_PROFILE"),
        ("typo", "[profile work]\nregion=eu-west-1\n".into(), "AWS_PROFILE"),
        ("default", format!("[default]\n{PASSWORD}\n"), "missing or malformed"),
        (
            "default",
            format!("[default]\ncredential_process=echo {PASSWORD} >&2; false\n"),
            "credential_process gave none",
        ),
    ];
    for (profile, config, words) in cases {
        let mut mock = without_variables();
        mock.sandbox.write(".aws/config", config);
        if !profile.is_empty() {
            mock.sandbox.env("AWS_PROFILE", profile);
        }
        mock.check("install-config").exits(3).says("no credentials").says(words);
        assert_eq!(mock.server.connections(), 0);
    }
}

#[test]
fn service_endpoints_take_their_own_service_only() {
    let (mut usual, own) = (Mock::new("aws"), Mock::with_tls("aws", "127.0.0.1"));
    usual.sandbox.env("AWS_CA_BUNDLE", own.sandbox.path("ca.pem"));
    // Without a scheme, it is https.
    let host = own.server.url.trim_start_matches("https://");
    prepare(&usual.sandbox, "aws", &format!("platform serviceEndpoints: [{{name: EC2, url: '{host}'}}]"));
    assert_clean(usual.run("check case.yaml --format json"));
    let is_for_ec2 = |request: &Request| request.header("authorization").contains("/ec2/");
    assert!(own.server.requests().iter().all(is_for_ec2));
    assert!(!usual.server.requests().iter().any(is_for_ec2));
}

#[test]
fn an_endpoint_is_used_whatever_the_switches_and_a_global_service_is_signed_for_its_own_region() {
    let mut mock = Mock::with_tls("aws", "127.0.0.1");
    mock.sandbox
        .env("AWS_CA_BUNDLE", "ca.pem")
        .env("AWS_USE_FIPS_ENDPOINT", "true")
        .env("AWS_USE_DUALSTACK_ENDPOINT", "true");
    let services = ["ec2", "iam", "route53", "servicequotas", "sts"];
    let endpoints = services.map(|name| json!({"name": name, "url": mock.server.url}));
    prepare(&mock.sandbox, "aws", &format!("platform serviceEndpoints: {}", json!(endpoints)));
    assert_clean(mock.run("check case.yaml --format json"));
    let signatures: String = mock.server.requests().iter().map(|it| it.header("authorization").to_owned()).collect();
    assert!(signatures.contains("/us-east-1/iam/") && !signatures.contains("/eu-west-1/iam/"));
}

#[test]
fn a_bundle_needs_no_system_roots_and_a_bad_one_is_named() {
    let mut mock = Mock::with_tls("aws", "127.0.0.1");
    mock.sandbox.write("roots.pem", "");
    mock.sandbox.env("AWS_CA_BUNDLE", "ca.pem");
    assert_clean(mock.check("install-config"));
    mock.sandbox.write("ca.pem", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");
    mock.check("install-config").exits(3).says("AWS_CA_BUNDLE ca.pem is not a file of PEM certificates");
    mock.sandbox.env("AWS_CA_BUNDLE", "none.pem");
    mock.check("install-config").exits(3).says("cannot read AWS_CA_BUNDLE none.pem");
}

/// The install takes 28 of 64 vCPUs. The stand-in also runs a spot instance, which does not count.
#[test]
fn running_instances_count_against_quota() {
    let mock = Mock::new("aws");
    set_fact(&mock.sandbox, "aws", "running>found", json!({"m6i.2xlarge": 4, "m6i.large": 2}));
    assert_clean(mock.check("install-config"));
    set_fact(&mock.sandbox, "aws", "running>found>t3.small", json!(1));
    assert_eq!(mock.check("install-config").says("at least 66").rules(), ["aws-quota"]);
}

#[test]
fn each_service_can_say_that_something_is_absent() {
    let cases = [
        ("platform region: eu-wets-1", "aws-region-not-found region"),
        ("platform region: af-south-1", "aws-region-not-found region"),
        ("worker amiID: ami-0none", "aws-ami-not-found amiID"),
        ("worker type: 'm5.*'", "aws-instance-type-not-found type"),
        ("worker iamProfile: none", "aws-instance-profile-not-found iamProfile"),
        ("worker iamRole: none", "aws-instance-profile-not-found iamRole"),
        ("worker rootVolume: {kmsKeyARN: 'arn:aws:kms:eu-west-1:1:key/none'}", "aws-kms-key-unusable kmsKeyARN"),
        ("facts quotas null", "unchecked"),
    ];
    let mock = Mock::new("aws");
    for (changes, expected) in cases {
        prepare(&mock.sandbox, "aws", changes);
        assert_eq!(summary(&mock.run("check case.yaml --format json")), expected, "{changes}");
    }
}

#[test]
fn a_malformed_region_is_never_asked() {
    let mock = Mock::new("aws");
    prepare(&mock.sandbox, "aws", "platform region: 'Eu West/1' | worker zones: [a]");
    assert_eq!(mock.run("check case.yaml --format json").rules(), ["aws-region-not-found"]);
    assert_eq!(mock.server.connections(), 0);
}
