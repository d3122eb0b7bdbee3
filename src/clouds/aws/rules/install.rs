//! `platform.aws`, apart from its subnets.

use crate::clouds::aws::config::{ServiceEndpoint, is_loopback};
use crate::clouds::aws::{Aws, PlatformConfig, defaults};
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::finding::{Report, rules};
use crate::openshift::install_config::ip_families::{self, Family};
use crate::openshift::install_config::rules::CONFLICT;
use crate::openshift::install_config::{CredentialsMode, InstallConfig, Toggle};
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
    check_tags(&platform.user_tags, TagRules::of(install), report);
    check_endpoints(&platform.service_endpoints, report);
    check_conflicts(install.config, &platform, report);
    check_release(install, report);
    check_ip_families(install, report);
    let balancer = &platform.lb_type;
    if balancer.is_non_empty() && !["Classic", "NLB"].contains(&balancer.as_str()) {
        let text = format!("{balancer} is neither Classic nor NLB, so the installer takes its default");
        report.add(&NOT_ALLOWED, balancer, text).warning();
    }
    platform
}

fn check_release(install: &Install<Aws>, report: &mut Report) {
    let platform = install.platform;
    let PlatformConfig { user_provisioned_dns: own_dns, ip_family, region, .. } = platform;
    install.require_release(defaults::OWN_ADDRESS_POOL, &platform.public_ipv4_pool, report);
    install.require_release(defaults::BEST_EFFORT_DELETION, &platform.best_effort_delete_ignition, report);
    install.require_release(defaults::OWN_DNS, own_dns, report);
    install.require_release_if_present(defaults::DEDICATED_HOSTS_AND_DUAL_STACK, ip_family, report);
    let experimental = &platform.experimental_propagate_user_tags;
    install.refuse_from(defaults::NO_EXPERIMENTAL_TAGS, experimental, "`propagateUserTags`", report);

    install.require_gate(defaults::OWN_DNS_GATES, own_dns, own_dns.value == Toggle::Enabled, report);
    install.require_gate(defaults::DUAL_STACK_GATES, ip_family, ip_family.is_dual_stack(), report);
    install.require_gate(defaults::SOVEREIGN_CLOUD_GATES, region, defaults::is_european_sovereign(region), report);
}

fn check_ip_families(install: &Install<Aws>, report: &mut Report) {
    let ip_family = &install.platform.ip_family;
    let is_possible = install.release >= defaults::DEDICATED_HOSTS_AND_DUAL_STACK;
    let services = install.config.networking.services();
    if !is_possible {
        let why = format!("AWS has IPv4 clusters only before {}", defaults::DEDICATED_HOSTS_AND_DUAL_STACK);
        ip_families::refuse_ipv6(install.config, &why, report);
    } else if ip_family.is_blank() {
        ip_families::refuse_ipv6(install.config, "`platform.aws.ipFamily` is not dual-stack", report);
    } else if ip_family.is_dual_stack() && (services.lacks(Family::IPv4) || services.lacks(Family::IPv6)) {
        let text = format!("{:?} needs a range of each IP family in `networking.serviceNetwork`", ip_family.value);
        report.add(&CONFLICT, ip_family, text).related(services.origin, "the service ranges");
    } else if ip_family.is_dual_stack() {
        ip_families::require_first_of(install.config, ip_family.value, report);
    }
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

/// What the installer asks of a tag.
#[derive(Clone, Copy, PartialEq)]
enum TagRules {
    /// It refuses only the keys that it or AWS sets.
    Loose,
    Strict,
    StrictWithoutSpaces,
}

impl TagRules {
    fn of(install: &Install<Aws>) -> Self {
        let platform = install.platform;
        let are_propagated = platform.propagate_user_tags.value || platform.experimental_propagate_user_tags.value;
        if are_propagated && install.release < defaults::SPACES_IN_TAGS {
            Self::StrictWithoutSpaces
        } else if are_propagated || install.release >= defaults::ALL_TAGS_VALIDATED {
            Self::Strict
        } else {
            Self::Loose
        }
    }
}

fn check_tags(tags: &StringMap, rules: TagRules, report: &mut Report) {
    let is_strict = rules != TagRules::Loose;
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
        } else if rules == TagRules::StrictWithoutSpaces && (key.contains(' ') || value.contains(' ')) {
            let text = format!("a tag that is propagated takes no space before {}", defaults::SPACES_IN_TAGS);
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
