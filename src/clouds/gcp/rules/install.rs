//! `platform.gcp`: the project, the network's fields, labels and tags.

use super::resources::{TAG, check_tags};
use super::{dns, enablement, labels, project};
use crate::clouds::gcp::config::FirewallRules;
use crate::clouds::gcp::facts::Facts;
use crate::clouds::gcp::{Gcp, PlatformConfig, defaults};
use crate::finding::Report;
use crate::finding::schema_rules::REQUIRED;
use crate::openshift::install_config::rules::CONFLICT;
use crate::openshift::install_config::{CredentialsMode, Toggle, ip_families};
use crate::provider::Install;

pub fn check(install: &Install<Gcp>, facts: &Facts, report: &mut Report) {
    let platform = install.platform;
    check_release(install, report);
    check_network_fields(install, report);
    ip_families::refuse_ipv6(install.config, "GCP has IPv4 clusters only", report);
    labels::check_user_labels(&platform.user_labels, report);
    // Where it may be left out, it is that of the credentials.
    let has_project =
        report.require(&platform.project) || (platform.project.is_absent() && !report.has_errors_at(&platform.project));
    let has_region = report.require(&platform.region);

    // The rest asks the cloud.
    if has_project && has_region && project::check(&platform.project, &platform.region, facts, report) {
        dns::check(install, facts, report);
        enablement::check(install, facts, report);
        check_tags(&platform.user_tags, facts, report);
        check_tags_are_new(platform, facts, report);
    }
}

fn check_release(install: &Install<Gcp>, report: &mut Report) {
    let platform = install.platform;
    install.require_release(defaults::OWN_DNS, &platform.user_provisioned_dns, report);
    install.require_release(defaults::UNMANAGED_FIREWALL, &platform.firewall_rules_management, report);
    install.require_release_if_present(defaults::PRIVATE_ZONE, &platform.dns, report);
    install.require_release_if_present(defaults::PRIVATE_SERVICE_CONNECT, &platform.endpoint, report);
    let PlatformConfig { user_labels, user_tags, user_provisioned_dns: own_dns, service_endpoints, .. } = platform;
    install.require_release(defaults::SERVICE_ENDPOINTS, service_endpoints, report);
    install.refuse_from(defaults::PRIVATE_SERVICE_CONNECT, service_endpoints, "`endpoint`", report);

    install.require_gate(defaults::LABELS_AND_TAGS_GATES, user_labels, user_labels.is_non_empty(), report);
    install.require_gate(defaults::LABELS_AND_TAGS_GATES, user_tags, user_tags.is_non_empty(), report);
    install.require_gate(defaults::OWN_DNS_GATES, own_dns, own_dns.value == Toggle::Enabled, report);
    install.require_gate(defaults::SERVICE_ENDPOINT_GATES, service_endpoints, service_endpoints.is_non_empty(), report);
}

fn check_network_fields(install: &Install<Gcp>, report: &mut Report) {
    let PlatformConfig { network, network_project, control_plane_subnet, compute_subnet, .. } = install.platform;
    let together = [network, control_plane_subnet, compute_subnet];
    if network_project.is_non_empty() || together.iter().any(|name| name.is_non_empty()) {
        for name in together {
            report.require_as(&REQUIRED, name, "with an existing network: its name and both subnets come together");
        }
    }
    let mode = &install.config.credentials_mode;
    if network_project.is_non_empty() && mode.value == CredentialsMode::Mint && !mode.is_unread() {
        let draft = report.add(&CONFLICT, network_project, "needs `credentialsMode: Passthrough` or `Manual`");
        draft.related(mode, "set here");
    }
    let PlatformConfig { endpoint, firewall_rules_management: firewall, .. } = install.platform;
    if network.is_blank() && endpoint.is_present() {
        report.add(&CONFLICT, endpoint, "needs an existing `network`");
    }
    if network.is_blank() && firewall.value == FirewallRules::Unmanaged {
        report.add(&CONFLICT, firewall, "Unmanaged needs an existing `network`");
    }
}

fn check_tags_are_new(platform: &PlatformConfig, facts: &Facts, report: &mut Report) {
    for name in platform.user_tags.iter().filter_map(|tag| tag.namespaced_name()) {
        let Some(inherited) = report.optional_fact(facts.project_tags.get(), "that the project lacks the user tags")
        else {
            return;
        };
        if inherited.contains(name.as_str()) {
            let text = format!("the project already has tag {name}, and the installer refuses to repeat it");
            report.add(&TAG, &name, text).help("remove it; the machines inherit it");
        }
    }
}
