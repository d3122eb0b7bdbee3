//! Signing in to GCP, and the ways of its APIs.

use serde_json::json;

use super::assert_clean;
use crate::support::mock::{Mock, PASSWORD, Reply, Request, SECRET, TOKEN};
use crate::support::pools::{prepare, set_fact};

const VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";

fn sign_ins(mock: &Mock) -> Vec<Request> {
    mock.server.requests().into_iter().filter(Request::is_sign_in).collect()
}

fn user(refresh_token: &str) -> String {
    json!({"type": "authorized_user", "client_id": "c", "client_secret": PASSWORD, "refresh_token": refresh_token})
        .to_string()
}

#[test]
fn credentials_are_taken_in_the_installers_order_and_a_bad_one_is_passed_over() {
    let mut mock = Mock::new("gcp");
    mock.sandbox.env(VARIABLE, "missing.json");
    mock.check("install-config").exits(3).says(&format!("{VARIABLE} names no file")).says("gcloud auth");
    assert_eq!(mock.server.connections(), 0);
    let expect = |mock: &Mock, refresh_token: &str| {
        assert_clean(mock.check("install-config"));
        assert_eq!(sign_ins(mock)[0].json()["refresh_token"], refresh_token);
    };
    mock.sandbox.write(".config/gcloud/application_default_credentials.json", user("from-gcloud"));
    expect(&mock, "from-gcloud");
    mock.sandbox.write(".gcp/osServiceAccount.json", format!("\u{feff}{}\r\n", user("from-installer")));
    expect(&mock, "from-installer");
    mock.sandbox.env("GOOGLE_CREDENTIALS", user("inline"));
    expect(&mock, "inline");
}

#[test]
fn a_broken_file_is_named_and_never_quoted() {
    let key = json!({"type": "service_account", "client_email": "a@b", "private_key_id": "1", "project_id": "p", "private_key": SECRET});
    for (content, said) in [
        (format!("{{\"private_key\": \"{SECRET}"), "is not JSON"),
        (json!({"type": SECRET}).to_string(), "has no `type`"),
        (json!({"type": "authorized_user", "client_id": [SECRET]}).to_string(), "lacks a member"),
        (key.to_string(), "private key"),
        (json!({"type": "service_account", "universe_domain": "s3nsapis.fr"}).to_string(), "sovereign"),
    ] {
        let mock = Mock::new("gcp");
        mock.sandbox.write("gcp.json", content);
        mock.check("install-config").exits(3).says(said);
        assert_eq!(mock.server.connections(), 0);
    }
    let mut mock = Mock::new("gcp");
    mock.sandbox.env(VARIABLE, SECRET);
    mock.check("install-config").exits(3);
}

#[test]
fn a_service_account_signs_its_own_token_and_lends_its_project() {
    let mock = Mock::new("gcp");
    let generated = mock.sandbox.command("openssl").args(["genpkey", "-algorithm", "RSA"]).output().unwrap();
    let key = String::from_utf8(generated.stdout).unwrap();
    let account = json!({"type": "service_account", "client_email": "a@b", "private_key_id": "1", "project_id": "example-project", "private_key": key});
    mock.sandbox.write("gcp.json", account.to_string());
    let cluster = mock.sandbox.read("examples/gcp/cluster.yaml");
    mock.sandbox.write("examples/gcp/cluster.yaml", cluster.replace("projectID: example-project", "projectID: ''"));
    assert_clean(mock.check("cluster"));
    assert_eq!(sign_ins(&mock).len(), 0);

    // A recording tells that project from another in the same region.
    let set = cluster.rsplit("---\n").next().unwrap().replace("demo-x7k2p", "other");
    mock.sandbox.write("other.yaml", set.replace("projectID: example-project", "projectID: other"));
    mock.run("facts examples/gcp/cluster.yaml other.yaml --out own.json");
    assert_clean(mock.check("cluster --facts own.json"));

    mock.sandbox.write(
        "shared.yaml",
        set.replace("projectID: example-project", "")
            .replace("- network:", "- projectID: example-project\n            network:"),
    );
    assert_clean(mock.run("check shared.yaml --format json"));
}

#[test]
fn a_workload_exchanges_its_token_and_a_user_names_a_quota_project() {
    let mock = Mock::new("gcp");
    mock.sandbox.write("subject", PASSWORD);
    let workload = json!({
        "type": "external_account",
        "audience": "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/p",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": "https://sts.googleapis.com/v1/token",
        "credential_source": {"file": "subject"},
        "quota_project_id": "billed",
    });
    mock.sandbox.write("gcp.json", workload.to_string());
    assert_clean(mock.check("install-config"));
    let (sign_ins, others): (Vec<_>, Vec<_>) = mock.server.requests().into_iter().partition(Request::is_sign_in);
    assert_eq!(sign_ins[0].parameter("subject_token"), PASSWORD);
    assert!(
        others
            .iter()
            .all(|it| it.header("x-goog-user-project") == "billed" && it.header("authorization").ends_with(TOKEN))
    );
}

#[test]
fn a_403_is_a_rate_limit_or_a_disabled_api_when_it_says_so() {
    let forbidden = |reason: &str| Reply::new(403, json!({"error": {"message": "no", "errors": [{"reason": reason}]}}));
    let mock = Mock::new("gcp");
    let seen = std::sync::atomic::AtomicBool::new(false);
    mock.intercept(move |request, reply| {
        let is_first = request.call().ends_with("/zones") && !seen.swap(true, std::sync::atomic::Ordering::SeqCst);
        if is_first { forbidden("rateLimitExceeded") } else { reply }
    });
    assert_clean(mock.check("install-config"));
    mock.intercept(
        move |request, reply| if request.call().contains("/dns/") { forbidden("accessNotConfigured") } else { reply },
    );
    assert_eq!(mock.check("install-config").exits(3).says("switched off").rules(), [""; 0]);
}

#[test]
fn a_missing_project_is_one_finding() {
    let mock = Mock::new("gcp");
    mock.sandbox.edit("examples/gcp/existing-network.yaml", "projectID: example-project", "projectID: nope");
    let run = mock.check("existing-network").exits(1);
    assert_eq!((run.rules(), &run.json()["unverified"]), (vec!["gcp-project-not-found".to_owned()], &json!([])));
}

#[test]
fn names_stay_text_in_filters_and_paths() {
    let mock = Mock::new("gcp");
    let pool = r#"worker type: 'n2-x" OR name = "n2-standard-4', serviceAccount: '../../x?y@z', osImage: {project: .., name: rhcos}"#;
    prepare(&mock.sandbox, "gcp", pool);
    let mut rules = mock.run("check case.yaml --format json").exits(1).rules();
    rules.sort();
    assert_eq!(rules, ["gcp-image-not-found", "gcp-service-account", "gcp-type-not-found"]);
    let asked: Vec<String> = mock.server.requests().iter().map(Request::question).collect();
    assert!(asked.iter().any(|it| it.starts_with("/v1/projects/-/serviceAccounts/..%2F..%2Fx%3Fy%40z")), "{asked:#?}");
    assert!(!asked.iter().any(|it| it.contains("+OR+")), "{asked:#?}");
}

#[test]
fn two_regions_of_a_project_share_their_common_questions() {
    let mock = Mock::new("gcp");
    let config = mock.sandbox.read("examples/gcp/install-config.yaml");
    mock.sandbox.write("other.yaml", config.replace("europe-west4", "us-central1"));
    mock.run("check examples/gcp/install-config.yaml other.yaml");
    super::requests::questions(&mock);
}

#[test]
fn the_role_grants_what_is_asked_and_nothing_else() {
    let mock = Mock::new("gcp");
    set_fact(&mock.sandbox, "gcp", "tags>1/k/v", json!({"found": "tagValues/1"}));
    let changes = "platform network: nope, controlPlaneSubnet: a, computeSubnet: b, userTags: [{parentID: '1', key: k, value: v}] | \
                   master type: n4-standard-4, serviceAccount: a@b | \
                   worker type: n2-custom-4-16384, osDisk: {encryptionKey: {kmsKey: {name: k, keyRing: r}}}";
    prepare(&mock.sandbox, "gcp", changes);
    mock.sandbox.edit("examples/gcp/cluster.yaml", "canIPForward: false", "gpus: [{type: nvidia-tesla-t4}]");
    mock.sandbox.edit("examples/gcp/cluster.yaml", "deletionProtection: false", "targetPools: [api]");
    mock.sandbox.edit("examples/gcp/cluster.yaml", "images/rhcos", "images/family/rhcos");
    mock.run("check case.yaml examples/gcp/cluster.yaml").exits(1);
    let permissions = [
        ("/aggregated/acceleratorTypes$", "compute.acceleratorTypes.list"),
        ("/aggregated/diskTypes$", "compute.diskTypes.list"),
        ("/aggregated/machineTypes$", "compute.machineTypes.list"),
        ("/machineTypes/[^/]+$", "compute.machineTypes.get"),
        ("/images/family/[^/]+$", "compute.images.getFromFamily"),
        ("/images/[^/]+$", "compute.images.get"),
        ("/networks$", "compute.networks.list"),
        ("/subnetworks$", "compute.subnetworks.list"),
        ("/targetPools/[^/]+$", "compute.targetPools.get"),
        ("/zones$", "compute.zones.list"),
        ("/regions/[^/]+$", "compute.regions.get"),
        ("^/compute/v1/projects/[^/]+(/getXpnHost)?$", "compute.projects.get"),
        ("/cryptoKeys/[^/]+$", "cloudkms.cryptoKeys.get"),
        ("/managedZones$", "dns.managedZones.list"),
        ("/rrsets$", "dns.resourceRecordSets.list"),
        ("/serviceAccounts/[^/]+$", "iam.serviceAccounts.get"),
        ("/effectiveTags$", "resourcemanager.hierarchyNodes.listEffectiveTags"),
        ("/tagValues/namespaced$", "resourcemanager.tagValues.get"),
        ("/consumerQuotaMetrics/[^/]+$", "serviceusage.quotas.get"),
        ("/services$", "serviceusage.services.list"),
    ];
    let needed = |request: &Request| {
        let fitting = permissions.iter().find(|(path, _)| regex::Regex::new(path).unwrap().is_match(&request.call()));
        fitting.unwrap_or_else(|| panic!("no permission for {}", request.call())).1.to_owned()
    };
    let needs_none = |request: &Request| request.is_sign_in() || request.call().ends_with(":testIamPermissions");
    let used = mock.server.requests().iter().filter(|request| !needs_none(request)).map(needed).collect();
    assert_eq!(super::permissions::granted("/includedPermissions"), used);
}
