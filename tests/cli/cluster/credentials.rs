//! Which credentials the webhook sends to AWS, Azure and GCP, and for which regions.

use serde_json::json;

use super::harness::{MACHINE, StandIn, Webhook, example, with};
use crate::support::Sandbox;

/// A sandbox with this Secret, whose clouds are one server that refuses everything.
fn refusing_cloud(secret: &[(&str, &str)]) -> (Sandbox, StandIn) {
    let (mut sandbox, server) = (Sandbox::new(), StandIn::start(|_| (401, json!({}), String::new())));
    for name in ["AWS_ENDPOINT_URL", "AZURE_AUTHORITY_HOST", "SHIFTVET_AZURE_ENDPOINT", "SHIFTVET_GCP_ENDPOINT"] {
        sandbox.env(name, &server.url);
    }
    secret.iter().for_each(|(key, value)| sandbox.write(format!("secret/{key}"), value));
    sandbox.write("token", "hush");
    (sandbox, server)
}

const KEYS: [(&str, &str); 2] = [("aws_access_key_id", "MOUNTED\n"), ("aws_secret_access_key", "hush")];
const PRINCIPAL: [(&str, &str); 4] = [
    ("azure_subscription_id", "s"),
    ("azure_tenant_id", "t"),
    ("azure_client_id", "c"),
    ("azure_client_secret", "hush"),
];
const WORKLOAD: [(&str, &str); 1] = [(
    "service_account.json",
    r#"{"type": "external_account", "audience": "a", "subject_token_type": "t",
        "token_url": "https://sts.googleapis.com/v1/token", "credential_source": {"file": "token"}}"#,
)];

#[test]
fn each_layout_of_the_secret_is_read() {
    let file = "[default]\naws_access_key_id = MOUNTED\naws_secret_access_key = hush\n";
    let role = "[default]\nrole_arn = arn:aws:iam::123456789012:role/r\nweb_identity_token_file = token\n";
    let federated = [&PRINCIPAL[..3], &[("azure_federated_token_file", "token")]].concat();
    for (cloud, secret, sent) in [
        ("aws", &KEYS[..], "Credential=MOUNTED/"),
        ("aws", &[("credentials", file)], "Credential=MOUNTED/"),
        ("aws", &[("credentials", role)], "WebIdentityToken=hush"),
        ("azure", &PRINCIPAL, "client_secret=hush"),
        ("azure", &federated, "client_assertion=hush"),
        ("gcp", &WORKLOAD, "subject_token=hush"),
    ] {
        let (sandbox, server) = refusing_cloud(secret);
        let webhook = Webhook::start(&sandbox, "--cloud-secret secret");
        let answer = webhook.create(&example(&sandbox, cloud, "Machine")).warns("could not verify");
        let calls = server.calls("");
        assert!(!calls.is_empty() && calls.iter().all(|call| format!("{call:?}").contains(sent)), "{sent}: {calls:?}");
        assert!(!answer.warnings.contains("hush") && !webhook.log().contains("hush"));
    }
}

#[test]
fn an_empty_secret_is_named_and_nothing_else_is_tried() {
    let (sandbox, server) = refusing_cloud(&[]);
    let webhook = Webhook::start(&sandbox, "--cloud-secret secret");
    for (cloud, key) in
        [("aws", "aws_access_key_id"), ("azure", "azure_subscription_id"), ("gcp", "service_account.json")]
    {
        webhook.create(&example(&sandbox, cloud, "Machine")).warns(key);
    }
    assert!(server.calls("").is_empty());
}

#[test]
fn a_region_cannot_send_credentials_elsewhere() {
    for (cloud, region, flags, asked) in [
        ("aws", "us-east-2", "", true),
        ("aws", "not-a-region", "", false),
        ("aws", "cn-north-1", "", false),
        ("aws", "us-gov-west-1", "--region us-gov-west-1", true),
        ("aws", "us-east-2", "--region eu-west-1", false),
        ("azure", "chinaeast2", "", false),
        ("azure", "usgovvirginia", "--region usgovvirginia", true),
        ("gcp", "europe-west4", "", true),
        ("gcp", "europe-west4", "--region us-central1", false),
    ] {
        let (sandbox, server) = refusing_cloud(&[&KEYS[..], &PRINCIPAL, &WORKLOAD].concat());
        let field = match cloud {
            "aws" => "placement/region",
            "azure" => "location",
            _ => "region",
        };
        let machine = with(&example(&sandbox, cloud, "Machine"), MACHINE, field, region);
        let answer = Webhook::start(&sandbox, &format!("--cloud-secret secret {flags}")).create(&machine);
        assert_eq!(!server.calls("").is_empty(), asked, "{region}");
        assert_eq!(answer.warnings.contains("--region"), !asked, "{region}: {answer:?}");
    }
}
