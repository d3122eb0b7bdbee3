//! clouds.yaml, sign-in and the catalog.

use std::io::{Read, Write};

use serde_json::{Value, json};

use super::assert_clean;
use crate::support::mock::{Mock, PASSWORD, Reply, self_signed};

const USER: &str = "username: me, password: pw, project_name: ours";

#[track_caller]
fn signed_in_with(mock: &Mock) -> Value {
    assert_clean(mock.check("install-config"));
    mock.server.requests()[0].json()["auth"].take()
}

#[test]
fn each_kind_of_credential_is_sent_as_keystone_takes_it() {
    let password = |user: Value, project: Value| json!({"identity": {"methods": ["password"], "password": {"user": user}}, "scope": {"project": project}});
    let in_domains = |user: Value, project: Value| {
        password(json!({"name": "me", "password": "pw", "domain": user}), json!({"name": "ours", "domain": project}))
    };
    let application = |details: Value| json!({"identity": {"methods": ["application_credential"], "application_credential": details}});
    let default = json!({"id": "default"});
    let cases = [
        (USER.to_owned(), "", in_domains(default.clone(), default.clone())),
        (
            format!("{USER}, user_domain_id: u, project_domain_name: P"),
            "auth_type: v3password",
            in_domains(json!({"id": "u"}), json!({"name": "P"})),
        ),
        (format!("{USER}, domain_id: d"), "auth_type: password", in_domains(json!({"id": "d"}), json!({"id": "d"}))),
        (
            "user_id: 007, password: no, project_id: 1e3".into(),
            "",
            password(json!({"id": "007", "password": "no"}), json!({"id": "1e3"})),
        ),
        (
            "application_credential_id: a, application_credential_secret: s, project_id: p".into(),
            "auth_type: v3applicationcredential",
            application(json!({"id": "a", "secret": "s"})),
        ),
        (
            "application_credential_name: a, application_credential_secret: s, user_id: u".into(),
            "",
            application(json!({"name": "a", "secret": "s", "user": {"id": "u"}})),
        ),
        (
            "token: t, project_id: p".into(),
            "auth_type: token",
            json!({"identity": {"methods": ["token"], "token": {"id": "t"}}, "scope": {"project": {"id": "p"}}}),
        ),
    ];
    let mock = Mock::new("openstack");
    for (auth, settings, expected) in cases {
        mock.write_clouds("clouds.yaml", &auth, settings);
        assert_eq!(signed_in_with(&mock), expected, "{auth}");
    }
}

#[test]
fn the_first_clouds_yaml_wins_and_secure_yaml_lies_over_it() {
    let mut mock = Mock::new("openstack");
    let user = |mock: &Mock| signed_in_with(mock)["identity"]["password"]["user"].take();
    std::fs::remove_file(mock.sandbox.path("clouds.yaml")).unwrap();
    // A file that is named and missing falls through, and variables with credentials are ignored.
    mock.sandbox.env("OS_CLIENT_CONFIG_FILE", "named.yaml").env("OS_USERNAME", "other");
    for path in [".config/openstack/clouds.yaml", "clouds.yaml", "named.yaml"] {
        mock.write_clouds(path, &format!("username: {path}, password: pw, project_id: p"), "");
        assert_eq!(user(&mock)["name"], path);
    }
    for path in [".config/openstack/secure.yaml", "secure.yaml"] {
        mock.sandbox.write(path, format!("clouds: {{example: {{auth: {{username: '', password: {path}}}}}}}"));
        let user = user(&mock);
        assert_eq!([&user["name"], &user["password"]], ["named.yaml", path]);
    }
}

#[test]
fn region_and_interface_choose_the_endpoints() {
    let mock = Mock::new("openstack");
    let cases = [
        ("", "/north/public/"),
        ("region_name: south", "/south/public/"),
        ("region_name: south, interface: internal", "/south/internal/"),
        ("endpoint_type: internalURL", "/north/internal/"),
    ];
    for (settings, prefix) in cases {
        mock.write_clouds("clouds.yaml", USER, settings);
        assert_clean(mock.check("existing-network"));
        assert!(mock.server.requests()[1..].iter().all(|request| request.url.path().starts_with(prefix)), "{settings}");
    }
    mock.write_clouds("clouds.yaml", USER, "region_name: west");
    mock.check("install-config").exits(3).says("no public endpoint for compute in region");
}

#[test]
fn cinder_is_found_under_either_name_and_is_needed_only_for_volumes() {
    let mock = Mock::new("openstack");
    for (kind, code) in [("volumev3", 0), ("block-storage", 0), ("something-else", 3)] {
        mock.intercept(move |_, reply| Reply {
            body: reply.body.replace("\"volumev3\"", &format!("{kind:?}")),
            ..reply
        });
        assert_eq!(mock.check("existing-network").exits(code).rules(), [""; 0]);
        assert_clean(mock.check("install-config"));
    }
}

#[test]
fn verify_false_skips_the_certificate_check() {
    let mock = Mock::with_tls("openstack", "other.test");
    mock.write_clouds("clouds.yaml", USER, "verify: false");
    assert_clean(mock.check("install-config"));
}

#[test]
fn a_servers_own_certificate_in_cacert_is_trusted_within_its_name_and_dates() {
    let check = |host: &str, last_year: i32, trusted: &str| {
        let mock = Mock::with_certificate("openstack", self_signed(host, last_year));
        mock.sandbox.write("another.pem", self_signed(host, last_year).0);
        mock.write_clouds("clouds.yaml", USER, &format!("cacert: {trusted}"));
        mock.check("install-config")
    };
    assert_clean(check("127.0.0.1", 3000, "ca.pem"));
    check("other.test", 3000, "ca.pem").exits(3).says("use a host name that it lists");
    check("127.0.0.1", 2001, "ca.pem").exits(3).says("renew it");
    check("127.0.0.1", 3000, "another.pem").exits(3).says("is not trusted");
}

/// A server with a P-521 key finds no signature scheme in common, and answers the client's hello with this alert.
#[test]
fn a_refused_handshake_names_its_likely_cause() {
    const HANDSHAKE_FAILURE: [u8; 7] = [21, 3, 3, 0, 2, 2, 40];
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mock = Mock::new("openstack");
    mock.sandbox.edit("clouds.yaml", &mock.server.url, &format!("https://{}", listener.local_addr().unwrap()));
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        stream.write_all(&HANDSHAKE_FAILURE).unwrap();
        stream.read_to_end(&mut Vec::new()).ok();
    });
    mock.check("install-config").exits(3).says("P-521");
    server.join().unwrap();
}

#[test]
fn missing_credentials_name_the_cause_and_the_fix() {
    let mock = Mock::new("openstack");
    let cases = [
        ("username: me".to_owned(), "", "secure.yaml is read too"),
        (USER.to_owned(), "auth_type: v3oidcpassword", "use a password, token or application credential"),
        (USER.to_owned(), "cacert: none.pem", "cannot read none.pem"),
        (USER.to_owned(), "cacert: clouds.yaml", "holds no PEM certificate"),
        (format!("password: \"{PASSWORD}"), "", "clouds.yaml"),
    ];
    for (auth, settings, words) in cases {
        mock.write_clouds("clouds.yaml", &auth, settings);
        mock.check("install-config").exits(3).says(words);
    }
    mock.write_clouds("clouds.yaml", USER, "");
    mock.check("cluster --os-cloud exampel").exits(3).says("which lists example");
    assert_eq!(mock.server.connections(), 0);
}
