//! `platform.aws`, apart from its subnets.

use crate::clouds::aws::config::{ServiceEndpoint, is_loopback};
use crate::clouds::aws::{Aws, PlatformConfig, defaults};
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::finding::{Report, rules};
use crate::openshift::install_config::rules::CONFLICT;
use crate::openshift::install_config::{CredentialsMode, InstallConfig};
use crate::openshift::machine_api::rules::machine::check_unique;
use crate::provider::Install;
use crate::yaml::{List, StringMap, Text};

rules! {
    TAG = Error "aws-tag-invalid" {
        finds: "A user tag that is reserved or malformed, or more than 25 of them.",
        breaks: "The installer refuses the file.",
        fix: "Rename or remove the tag.",
    }
}

/// Returns the platform with its deprecated fields turned into the ones that replace them.
pub fn check(install: &Install<Aws>, report: &mut Report) -> PlatformConfig {
    let mut platform = install.platform.clone();
    platform.default_machine_platform.ami_id.inherit(&install.platform.ami_id);
    if !report.require(&platform.region) {
        platform.region.invalidate();
    }
    let tags_are_propagated = platform.propagate_user_tags.value || platform.experimental_propagate_user_tags.value;
    let is_strict = tags_are_propagated || install.release >= defaults::ALL_TAGS_VALIDATED;
    check_tags(&platform.user_tags, is_strict, report);
    check_endpoints(&platform.service_endpoints, report);
    check_conflicts(install.config, &platform, report);
    install.require_release(defaults::DEDICATED_HOSTS_AND_DUAL_STACK, &platform.ip_family, report);
    platform
}

fn check_endpoints(endpoints: &List<ServiceEndpoint>, report: &mut Report) {
    check_unique(endpoints.iter().map(|endpoint| &endpoint.name), report);
    for endpoint in endpoints.iter() {
        if !report.require(&endpoint.url) {
            continue;
        }
        let url = endpoint.parse();
        if url.as_ref().is_none_or(|url| url.scheme() != "https") {
            let text = "is refused by the installer; it must be an https URL without a path or query";
            report.add(&NOT_ALLOWED, &endpoint.url, text).warning_if(url.as_ref().is_some_and(is_loopback));
        }
    }
}

fn check_conflicts(config: &InstallConfig, platform: &PlatformConfig, report: &mut Report) {
    let mut refuse_if_set = |field: &Text, text: &str| {
        if field.is_non_empty() {
            report.add(&CONFLICT, field, text);
        }
    };
    if platform.subnets.is_blank() && platform.vpc.subnets.is_blank() {
        refuse_if_set(&platform.hosted_zone, "needs existing subnets");
    }
    if platform.hosted_zone.is_blank() {
        refuse_if_set(&platform.hosted_zone_role, "needs `hostedZone`");
    }
    if !config.credentials_mode.is_present() || config.credentials_mode.value == CredentialsMode::Mint {
        refuse_if_set(&platform.hosted_zone_role, "needs `credentialsMode` Manual or Passthrough");
    }
    if !config.is_external() {
        refuse_if_set(&platform.public_ipv4_pool, "needs `publish: External`");
    }
    if platform.is_dual_stack() && platform.lb_type.as_str() == "Classic" {
        refuse_if_set(&platform.lb_type, "Classic cannot serve a dual-stack cluster");
    }
}

/// Unless it `is_strict`, the installer refuses only the keys that it or AWS sets.
fn check_tags(tags: &StringMap, is_strict: bool, report: &mut Report) {
    if tags.len() > 25 {
        report.add(&TAG, tags, format!("has {} tags; the most is 25", tags.len()));
    }
    for (key, value) in tags.iter().filter(|(_, value)| value.is_present()) {
        if is_set_by_installer_or_aws(key) || (is_strict && has_reserved_domain(key)) {
            report.add(&TAG, value, format!("the tag key {key:?} is reserved"));
        } else if is_strict && !(is_tag_text(key, 128) && is_tag_text(value, 256)) {
            let text =
                "a tag's key takes 1 to 128, and its value 1 to 256, of letters, digits, spaces and `_.:/=+-@,;<>?`";
            report.add(&TAG, value, text);
        }
    }
}

fn is_set_by_installer_or_aws(key: &str) -> bool {
    key.eq_ignore_ascii_case("Name") || key.starts_with(defaults::CLUSTER_TAG) || key.starts_with("aws:")
}

fn has_reserved_domain(key: &str) -> bool {
    let Some((domain, _)) = key.split_once('/') else { return false };
    ["kubernetes.io", "openshift.io"]
        .iter()
        .any(|reserved| domain == *reserved || domain.ends_with(&format!(".{reserved}")))
}

fn is_tag_text(text: &str, longest: usize) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || " _.:/=+-@,;<>?".contains(c);
    (1..=longest).contains(&text.len()) && text.chars().all(is_allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subdomains_are_reserved_but_not_names_that_only_end_alike() {
        assert!(has_reserved_domain("openshift.io/team"));
        assert!(has_reserved_domain("node.kubernetes.io/team"));
        assert!(!has_reserved_domain("myopenshift.io/team"));
        assert!(!has_reserved_domain("openshift.io"));
    }
}
