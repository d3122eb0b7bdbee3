//! Servers that say a credential back, and credentials that cannot be sent.

use serde_json::json;

use super::calls;
use crate::support::CLOUDS;
use crate::support::mock::{Mock, PASSWORD, Reply, Request, SECRET, TOKEN, refusal};

fn complaint(request: &Request, status: u16, words: &str) -> Reply {
    if request.header("authorization").starts_with("AWS4") {
        let error = format!("<Code>Odd {words}</Code><Message>{words}</Message>");
        return Reply::new(status, format!("<Response><Errors><Error>{error}</Error></Errors></Response>"));
    }
    Reply::new(status, json!({"error": {"message": words}}))
}

#[test]
fn a_complaint_loses_credentials_however_it_spells_them() {
    let spellings = [
        format!("{TOKEN} {PASSWORD}"),
        TOKEN.replace('-', "%2D"),
        TOKEN.to_uppercase(),
        // The message is cut at 300 characters.
        format!("{} {TOKEN}", "x".repeat(283)),
    ];
    for mock in CLOUDS.map(Mock::new) {
        for (words, status) in spellings.iter().cloned().zip([401, 400, 403, 400]) {
            let call = calls(mock.cloud).0;
            mock.intercept(
                move |request, reply| {
                    if request.call().contains(call) { complaint(request, status, &words) } else { reply }
                },
            );
            let run = mock.check("existing-network").exits(3).says("<hidden>");
            assert!(!run.output().to_lowercase().contains("hunter2"), "{}", run.output());
        }
    }
}

#[test]
fn a_reply_of_the_wrong_shape_is_not_quoted_with_its_token() {
    for mock in ["azure", "gcp", "openstack"].map(Mock::new) {
        let body = json!({"flavors": format!("no {TOKEN}"), "value": format!("no {TOKEN}")});
        mock.intercept(move |request, reply| if request.is_sign_in() { reply } else { Reply::new(200, &body) });
        mock.check("existing-network").exits(3).says("unexpected shape");
    }
}

#[test]
fn a_token_in_a_good_reply_is_not_recorded() {
    for (cloud, name) in
        [("aws", "eu-west-1c"), ("azure", "westeurope"), ("gcp", "europe-west4-c"), ("openstack", "hall-c")]
    {
        let mock = Mock::new(cloud);
        mock.intercept(move |_, reply| Reply { body: reply.body.replace(name, TOKEN), ..reply });
        mock.run(&format!("facts examples/{cloud}/install-config.yaml --out recorded.json")).exits(0);
        let recorded = mock.sandbox.read("recorded.json");
        assert!(recorded.contains("<hidden>") && !recorded.contains(SECRET), "{recorded}");
    }
}

#[test]
fn a_password_that_is_also_a_name_changes_no_verdict() {
    let mock = Mock::new("openstack");
    mock.write_clouds("clouds.yaml", "username: me, password: general.large, project_name: ours", "");
    super::assert_clean(mock.check("install-config").says("general.large"));
}

#[test]
fn a_proxys_password_is_hidden() {
    for mut mock in CLOUDS.map(Mock::new) {
        let proxy = mock.server.url.replace("//", "//me:gate%2Fkeeper-71@");
        mock.sandbox.env("HTTP_PROXY", proxy);
        mock.intercept(|request, reply| {
            let words = format!("gate/keeper-71 {}", request.header("proxy-authorization"));
            if request.is_sign_in() { reply } else { complaint(request, 407, &words) }
        });
        let output = mock.check("install-config").exits(3).says("<hidden>").output();
        assert!(!output.contains("keeper") && !output.contains("bWU6Z2F0"), "{output}");
    }
}

#[test]
fn a_credential_with_a_line_break_is_refused_in_words() {
    for variable in ["AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN"] {
        let mut mock = Mock::new("aws");
        mock.sandbox.env(variable, format!("{TOKEN}\nmore"));
        mock.check("install-config").exits(3).says("line break");
    }
}

#[test]
fn a_key_in_place_of_its_path_is_not_shown() {
    let mock = Mock::new("openstack");
    let settings = format!(r#"cert: roots.pem, key: "-----BEGIN KEY-----\n{SECRET}\n-----END KEY-----""#);
    mock.write_clouds("clouds.yaml", "username: me, password: p", &settings);
    mock.check("install-config").exits(3).says("cannot read <hidden>");
}

#[test]
fn the_summary_claims_no_look_up_that_got_no_answer() {
    for mock in CLOUDS.map(Mock::new) {
        let references = |code| mock.check("existing-network").exits(code).json()["summary"]["references"].clone();
        assert_eq!(references(0), "looked up in the cloud");
        mock.intercept(|request, _| refusal(request, 401));
        assert_eq!(references(3), "not checked (the cloud gave no answer)");
        mock.intercept(|request, reply| if request.is_sign_in() { reply } else { refusal(request, 403) });
        assert_eq!(references(3), "not checked (the cloud gave no answer)");
    }
    // The sandbox has no credentials for Azure.
    Mock::new("openstack")
        .run("check examples/openstack/install-config.yaml examples/azure/install-config.yaml")
        .exits(3)
        .says("References were checked only in part");
}
