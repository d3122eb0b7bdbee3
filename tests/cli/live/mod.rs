//! Runs that ask a cloud, against the stand-ins of `support::mock`.

mod aws;
mod azure;
mod echoes;
pub mod faults;
mod gcp;
mod look_ups;
mod openstack;
mod permissions;
mod recording;
mod requests;

use crate::support::mock::{Mock, refusal};
use crate::support::{CLOUDS, Run};

/// A call that each cloud's `existing-network` example depends on, and one for its quota.
fn calls(cloud: &str) -> (&'static str, &'static str) {
    match cloud {
        "aws" => ("DescribeSubnets", "GetServiceQuota"),
        "azure" => ("/skus", "/usages"),
        // Its quota's path starts every other, so other advice stands in.
        "gcp" => ("/zones", "/rrsets"),
        _ => ("/flavors/detail", "/os-quota-sets"),
    }
}

/// Makes the sandbox trust `ca.pem` in the cloud's own way, and returns the name of that setting.
fn trust(mock: &mut Mock) -> &'static str {
    match mock.cloud {
        "openstack" => {
            mock.sandbox.edit("clouds.yaml", "{auth:", "{cacert: ca.pem, auth:");
            "cacert"
        }
        cloud => {
            let variable = if cloud == "aws" { "AWS_CA_BUNDLE" } else { "SSL_CERT_FILE" };
            mock.sandbox.env(variable, "ca.pem");
            variable
        }
    }
}

#[track_caller]
fn assert_clean(run: Run) {
    let report = run.exits(0).json();
    assert!(report["findings"] == serde_json::json!([]) && report["unverified"] == report["findings"], "{report:#}");
}

#[test]
fn a_denied_reference_is_unverified_and_denied_quota_blocks_nothing() {
    for mock in CLOUDS.map(Mock::new) {
        let (reference, quota) = calls(mock.cloud);
        for (call, code) in [(reference, 3), (quota, 0)] {
            mock.intercept(
                move |request, reply| if request.call().contains(call) { refusal(request, 403) } else { reply },
            );
            let run = mock.check("existing-network").exits(code).says(call).says("access denied");
            assert_eq!(run.rules(), [""; 0]);
            let render = format!("render examples/{}/existing-network.yaml --out out --infra-id demo", mock.cloud);
            mock.run(&render).exits(code);
            assert_eq!(mock.sandbox.path("out").exists(), code == 0);
        }
    }
}

#[test]
fn throttling_is_waited_out_unless_the_wait_is_longer_than_the_timeout() {
    for mock in CLOUDS.map(Mock::new) {
        for (refusals, wait, code) in [(5, "0", 0), (1, "3600", 3)] {
            let (call, seen) = (calls(mock.cloud).0, std::sync::atomic::AtomicUsize::new(0));
            mock.intercept(move |request, reply| {
                let throttled =
                    request.call().contains(call) && seen.fetch_add(1, std::sync::atomic::Ordering::SeqCst) < refusals;
                if throttled { refusal(request, 429).header("retry-after", wait) } else { reply }
            });
            let run = mock.check("existing-network").exits(code);
            assert_eq!(run.stdout.contains("throttled"), code == 3);
        }
    }
}

#[test]
fn an_untrusted_certificate_names_the_setting_that_mends_it() {
    for cloud in CLOUDS {
        let mut mock = Mock::with_tls(cloud, "127.0.0.1");
        let refused = mock.check("install-config").exits(3).says("certificate is not trusted");
        assert_eq!(mock.server.requests().len(), 0);
        refused.says(trust(&mut mock));
        assert_clean(mock.check("install-config"));
    }
}

#[test]
fn a_certificate_for_another_name_is_told_apart() {
    for cloud in CLOUDS {
        let mut mock = Mock::with_tls(cloud, "other.test");
        trust(&mut mock);
        mock.check("install-config").exits(3).says("use a host name that it lists");
    }
}

#[test]
fn proxy_variables_are_followed() {
    for mut mock in CLOUDS.map(Mock::new) {
        // A stand-in answers for whichever host the request names.
        let proxy = Mock::new(mock.cloud);
        mock.sandbox.env("HTTP_PROXY", &proxy.server.url);
        assert_clean(mock.check("install-config"));
        assert!(mock.server.connections() == 0 && proxy.server.connections() > 0);
        mock.sandbox.env("NO_PROXY", "127.0.0.1");
        assert_clean(mock.check("install-config"));
        assert!(mock.server.connections() > 0 && proxy.server.connections() == 0);
    }
}
