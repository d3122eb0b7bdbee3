//! `platform.aws`, apart from its subnets.

use crate::clouds::aws::config::is_loopback;
use crate::clouds::aws::{Aws, PlatformConfig, defaults};
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::finding::{Report, rules};
use crate::openshift::install_config::CredentialsMode;
use crate::openshift::install_config::rules::CONFLICT;
use crate::openshift::machine_api::rules::machine::check_unique;
use crate::provider::Install;
use crate::yaml::StringMap;

rules! {
    TAG = Error "aws-tag-invalid" {
        finds: "A user tag that is reserved or malformed, or more than 25 of them.",
        breaks: "The installer refuses the file.",
        fix: "Rename or remove the tag.",
    }
}

/// Returns the platform with its deprecated fields turned into the ones that replace them.
pub fn check(install: &Install<Aws>, report: &mut Report) -> PlatformConfig {
    let config = install.config;
    let mut platform = install.platform.clone();
    platform.default_machine_platform.ami_id.inherit(&install.platform.ami_id);
    if !report.require(&platform.region) {
        platform.region.invalidate();
    }
    let propagated = platform.propagate_user_tags.value || platform.experimental_propagate_user_tags.value;
    check_tags(&platform.user_tags, propagated || install.release >= defaults::ALL_TAGS_VALIDATED, report);
    check_unique(platform.service_endpoints.iter().map(|endpoint| &endpoint.name), report);
    for endpoint in platform.service_endpoints.iter() {
        let url = endpoint.parse();
        if report.require(&endpoint.url) && url.as_ref().is_none_or(|url| url.scheme() != "https") {
            let text = "is refused by the installer; it must be an https URL without a path or query";
            report.add(&NOT_ALLOWED, &endpoint.url, text).warning_if(url.is_some_and(|url| is_loopback(&url)));
        }
    }

    let own_vpc = platform.subnets.is_blank() && platform.vpc.subnets.is_blank();
    let dual_stack = platform.ip_family.starts_with("DualStack");
    let explicit_mode = config.credentials_mode.is_present() && config.credentials_mode.value != CredentialsMode::Mint;
    let conflicts = [
        (&platform.hosted_zone, own_vpc, "needs existing subnets"),
        (&platform.hosted_zone_role, platform.hosted_zone.is_blank(), "needs `hostedZone`"),
        (&platform.hosted_zone_role, !explicit_mode, "needs `credentialsMode` Manual or Passthrough"),
        (&platform.public_ipv4_pool, !config.is_external(), "needs `publish: External`"),
        (
            &platform.lb_type,
            dual_stack && platform.lb_type.as_str() == "Classic",
            "Classic cannot serve a dual-stack cluster",
        ),
    ];
    for (field, _, text) in conflicts.into_iter().filter(|(field, applies, _)| field.is_non_empty() && *applies) {
        report.add(&CONFLICT, field, text);
    }
    install.require_release(defaults::DEDICATED_HOSTS_AND_DUAL_STACK, &platform.ip_family, report);
    platform
}

/// Unless it is `strict`, the installer refuses only the keys that it sets itself.
fn check_tags(tags: &StringMap, strict: bool, report: &mut Report) {
    if tags.len() > 25 {
        report.add(&TAG, tags, format!("has {} tags; the most is 25", tags.len()));
    }
    let fits = |text: &str, longest: usize| {
        (1..=longest).contains(&text.len())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || " _.:/=+-@,;<>?".contains(c))
    };
    for (key, value) in tags.iter().filter(|(_, value)| value.is_present()) {
        let domain = key.split_once('/').map_or("", |(domain, _)| domain);
        let reserved =
            ["kubernetes.io", "openshift.io"].iter().any(|own| domain == *own || domain.ends_with(&format!(".{own}")));
        let set_by_installer = key.eq_ignore_ascii_case("Name") || key.starts_with("kubernetes.io/cluster/");
        if set_by_installer || key.starts_with("aws:") || (strict && reserved) {
            report.add(&TAG, value, format!("the tag key {key:?} is reserved"));
        } else if strict && !(fits(key, 128) && fits(value, 256)) {
            report.add(
                &TAG,
                value,
                "a tag's key takes 1 to 128, and its value 1 to 256, of letters, digits, spaces and `_.:/=+-@,;<>?`",
            );
        }
    }
}
