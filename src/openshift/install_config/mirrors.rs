//! Mirrors of the release's images.

use std::net::IpAddr;

use super::InstallConfig;
use super::rules::CONFLICT;
use crate::finding::Report;
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::openshift::machine_api::names::is_subdomain;
use crate::yaml::Text;

pub(super) fn check(config: &InstallConfig, report: &mut Report) {
    let (current, deprecated) = (&config.image_digest_sources, &config.image_content_sources);
    if current.is_non_empty() && deprecated.is_non_empty() {
        let text = "cannot stand beside `imageDigestSources`, which replaces it";
        report.add(&CONFLICT, deprecated, text).related(current, "the newer field");
    }
    for entry in current.iter().chain(deprecated.iter()) {
        if report.require(&entry.source) {
            check_repository(&entry.source, report);
        }
        for mirror in entry.mirrors.iter().filter(|mirror| !mirror.is_unread()) {
            check_repository(mirror, report);
        }
    }
}

fn check_repository(name: &Text, report: &mut Report) {
    if let Some(fault) = repository_fault(name) {
        report
            .add(&NOT_ALLOWED, name, fault)
            .help("write a host and a path, such as mirror.example.com:5000/ocp/release");
    }
}

/// A registry alone counts as a repository too.
fn repository_fault(name: &str) -> Option<&'static str> {
    if name.contains("://") {
        return Some("has a scheme, and a repository has none");
    }
    let Some((registry, path)) = name.split_once('/') else {
        return (!is_registry(name)).then_some("is neither a registry nor a repository");
    };
    if path.contains([':', '@']) {
        Some("has a tag or digest, and a repository has none")
    } else if !is_registry(&registry.to_ascii_lowercase())
        || !(registry.contains(['.', ':']) || registry == "localhost")
    {
        Some("does not start with a registry's host")
    } else if !path.split('/').all(is_path_part) {
        Some("has a path that is not lower-case letters and digits, joined by `._-` and single slashes")
    } else {
        None
    }
}

fn is_registry(text: &str) -> bool {
    let is_port = |port: &str| !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    let host = text.rsplit_once(':').filter(|(_, port)| is_port(port)).map_or(text, |(host, _)| host);
    is_subdomain(host) || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}

fn is_path_part(part: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_joint = |joint: &str| matches!(joint, "." | "_" | "__") || joint.chars().all(|c| c == '-');
    part.starts_with(is_plain) && part.ends_with(is_plain) && part.split(is_plain).all(is_joint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repository_is_a_host_and_a_path() {
        for name in
            ["quay.io/a/ocp-v4.0-art-dev", "m.example.com:5000", "mirror:5000/a__b", "10.0.0.1/a", "[fd00::1]:80/a"]
        {
            assert_eq!(repository_fault(name), None, "{name}");
        }
        for name in
            ["", "https://a.io/b", "a.io/b:4.20", "a.io/b@sha256:00", "ocp/release", "a.io/", "a.io/B", "*.a.io"]
        {
            assert!(repository_fault(name).is_some(), "{name}");
        }
    }
}
