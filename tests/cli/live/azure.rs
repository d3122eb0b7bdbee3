//! Credentials, clouds and replies on Azure.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::assert_clean;
use crate::support::mock::{Mock, PASSWORD, Reply, Request, SUBSCRIPTION, TOKEN, refusal};
use crate::support::pools::{prepare, summary};

/// With no file, and no `az` but the sandbox's.
fn without_file() -> Mock {
    let mut mock = Mock::new("azure");
    let programs = mock.sandbox.path("bin");
    mock.sandbox.env("AZURE_AUTH_LOCATION", "").env("PATH", programs);
    mock
}

#[track_caller]
fn sign_in(mock: &Mock) -> Request {
    assert_clean(mock.check("install-config"));
    mock.server.requests().remove(0)
}

#[test]
fn the_installers_file_is_found_in_the_home_folder_and_wins_over_variables() {
    let mut mock = without_file();
    let saved = mock.sandbox.read("osServicePrincipal.json").replace("clientId", "ClientID");
    mock.sandbox.write(".azure/osServicePrincipal.json", format!("\u{feff}{saved}\r\n"));
    mock.sandbox.env("AZURE_CLIENT_ID", "other").env("AZURE_CLIENT_CERTIFICATE_PATH", "other.pem");
    let request = sign_in(&mock);
    assert_eq!(request.url.path(), "/tenant/oauth2/v2.0/token");
    assert_eq!(["client_id", "client_secret"].map(|name| request.parameter(name)), ["client", PASSWORD]);
}

#[test]
fn workload_identity_sends_the_projected_token() {
    let mut mock = without_file();
    mock.sandbox.write("projected", format!("{PASSWORD}\n"));
    mock.sandbox.env("AZURE_FEDERATED_TOKEN_FILE", "projected").env("AZURE_SUBSCRIPTION_ID", SUBSCRIPTION);
    mock.sandbox.env("AZURE_CLIENT_ID", "client").env("AZURE_TENANT_ID", "tenant");
    assert_eq!(sign_in(&mock).parameter("client_assertion"), PASSWORD);
}

#[test]
fn az_login_supplies_the_token_and_the_subscription() {
    let mock = without_file();
    let printed = json!({"accessToken": TOKEN, "subscription": SUBSCRIPTION});
    mock.sandbox.write("az.sh", format!("#!/bin/sh\necho \"$*\" >>runs\necho '{printed}'\n"));
    fs::set_permissions(mock.sandbox.path("az.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    // A file that this process had open for writing could be busy when it is run.
    assert!(
        mock.sandbox
            .command("/bin/sh")
            .args(["-c", "PATH=/usr/bin:/bin; mkdir bin; cp az.sh bin/az"])
            .status()
            .unwrap()
            .success()
    );
    assert!(!sign_in(&mock).is_sign_in());
    assert_eq!(
        mock.sandbox.read("runs"),
        "account get-access-token --output json --resource=https://management.azure.com/\n"
    );
}

#[test]
fn missing_credentials_name_the_cause_and_the_fix() {
    without_file().check("install-config").exits(3).says("no credentials").says("az login");
    let cases = [
        (format!("{{\"clientSecret\": {PASSWORD}}}"), "is not JSON (line 1)"),
        (json!({"clientSecret": PASSWORD}).to_string(), "subscriptionId is missing"),
        (json!({"subscriptionId": "s", "tenantId": "t"}).to_string(), "az login --identity"),
        (json!({"clientCertificate": "none.pem"}).to_string(), "cannot read none.pem"),
        (json!({"clientCertificate": "roots.pem"}).to_string(), "openssl pkcs12"),
    ];
    let mut mock = without_file();
    mock.sandbox.env("AZURE_AUTH_LOCATION", "own.json");
    mock.check("install-config").exits(3).says("check AZURE_AUTH_LOCATION");
    for (file, words) in cases {
        mock.sandbox.write("own.json", file);
        mock.check("install-config").exits(3).says(words);
    }
    assert_eq!(mock.server.connections(), 0);
}

#[test]
fn the_token_is_for_the_cloud_of_the_input() {
    let cases = [
        ("AzurePublicCloud", "westeurope", "https://management.azure.com/.default"),
        ("AzureUSGovernmentCloud", "usgovvirginia", "https://management.usgovcloudapi.net/.default"),
        ("AzureChinaCloud", "chinaeast2", "https://management.chinacloudapi.cn/.default"),
    ];
    for (cloud, region, scope) in cases {
        let mock = Mock::new("azure");
        for name in ["facts.json", "cluster.yaml"].map(|name| format!("examples/azure/{name}")) {
            mock.sandbox.write(&name, mock.sandbox.read(&name).replace("westeurope", region));
        }
        prepare(&mock.sandbox, "azure", &format!("platform cloudName: {cloud}, region: {region}"));
        // A manifest names no cloud; its region tells.
        for input in ["case.yaml", "examples/azure/cluster.yaml"] {
            assert_clean(mock.run(&format!("check {input} --format json")));
            assert_eq!(mock.server.requests()[0].parameter("scope"), scope);
        }
    }
}

#[test]
fn the_replies_are_read_as_azure_writes_them() {
    let cases = [
        ("platform region: atlantis", "azure-region-not-found region"),
        ("platform resourceGroupName: none", "azure-resource-group resourceGroupName"),
        ("platform resourceGroupName: dns", "passes"),
        (
            "default osImage: {publisher: example, offer: rhcos, sku: gen2, version: latest, plan: NoPurchasePlan}",
            "azure-image-unusable version",
        ),
        ("facts sizes>found>standard_d4as_v5>restricted true", "azure-size-restricted type"),
        (
            r#"facts sizes>found>standard_d4as_v5>ultraZones ["2"] | worker ultraSSDCapability: Enabled, zones: [1, 2]"#,
            "azure-size-capability zones[0]",
        ),
    ];
    for (changes, expected) in cases {
        let mock = Mock::new("azure");
        prepare(&mock.sandbox, "azure", changes);
        assert_eq!(summary(&mock.run("check case.yaml --format json")), expected, "{changes}");
    }
}

#[test]
fn an_empty_reply_or_a_strangers_404_is_not_an_answer() {
    let mock = Mock::new("azure");
    let image = "default osImage: {publisher: example, offer: rhcos, sku: gen2, version: latest, plan: NoPurchasePlan}";
    prepare(&mock.sandbox, "azure", &format!("{image} | platform resourceGroupName: dns"));
    let subscription = json!({"error": {"code": "SubscriptionNotFound"}});
    for reply in [Reply::new(200, "{}"), Reply::new(404, "<html>Not found</html>"), Reply::new(404, subscription)] {
        for (call, expected) in [("/versions", "blocked"), ("/resources", "unchecked")] {
            let expected = format!("azure-image-unusable version, {expected}");
            let spoilt = reply.clone();
            mock.intercept(move |request, reply| if request.call().ends_with(call) { spoilt.clone() } else { reply });
            assert_eq!(summary(&mock.run("check case.yaml --format json")), expected, "{call}");
        }
    }
}

#[test]
fn the_failure_told_of_a_gallery_image_does_not_depend_on_which_reply_comes_first() {
    let mock = Mock::new("azure");
    let cluster = mock.sandbox.read("examples/azure/cluster.yaml");
    let set = cluster.split("---\n").find(|document| document.contains("\nkind: MachineSet\n")).unwrap();
    let marketplace_image = regex::Regex::new(r#"(?s)offer: rhcos.*version: "1.0.0""#).unwrap();
    let id = "resourceID: /resourceGroups/g/providers/Microsoft.Compute/galleries/own/images/rhcos/versions/1.0.0";
    mock.sandbox.write("set.yaml", marketplace_image.replace(set, id).as_ref());
    for slow in ["/images/rhcos", "/versions/1.0.0"] {
        mock.intercept(move |request, reply| {
            if request.call().ends_with(slow) {
                std::thread::sleep(std::time::Duration::from_millis(200));
            }
            if request.call().contains("/galleries/") { refusal(request, 403) } else { reply }
        });
        mock.run("check set.yaml --format json").exits(3).says("/images/rhcos: access denied");
    }
}

#[test]
#[ignore = "needs openssl"]
fn a_certificate_signs_the_assertion() {
    use base64::Engine;
    let mock = Mock::new("azure");
    let shell = |script: &str| {
        assert!(mock.sandbox.command("sh").args(["-ec", script]).output().unwrap().status.success(), "{script}")
    };
    shell(
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out own.pem; cat key.pem >>own.pem",
    );
    mock.sandbox.edit("osServicePrincipal.json", "{", "{\"clientCertificate\": \"own.pem\",");
    let request = sign_in(&mock);
    assert_eq!(request.parameter("client_secret"), "");
    let assertion = request.parameter("client_assertion");
    let (signed, signature) = assertion.rsplit_once('.').unwrap();
    mock.sandbox.write("signed", signed);
    mock.sandbox.write("signature", base64::prelude::BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap());
    shell("openssl dgst -sha256 -sigopt rsa_padding_mode:pss -prverify key.pem -signature signature signed");
}
