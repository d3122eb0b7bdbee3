//! `platform.openstack`: its own few checks, and the order of the rest.

use super::selection::Selection;
use super::{control_plane_port, floating_ip, vips};
use crate::clouds::openstack::facts::{Facts, Network};
use crate::clouds::openstack::provider_spec::Filter;
use crate::clouds::openstack::{OpenStack, PlatformConfig};
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::finding::{Report, rules, suggest};
use crate::openshift::Release;
use crate::openshift::install_config::InstallConfig;
use crate::openshift::install_config::rules::{CONFLICT, address};
use crate::provider::Install;
use crate::yaml::Text;

rules! {
    NOT_EXTERNAL = Error "openstack-network-not-external" {
        finds: "An `externalNetwork` that is an ordinary network.",
        breaks: "The router and the bootstrap's floating IP cannot be created.",
        fix: "Use one from `openstack network list --external`.",
    }
}

/// Returns the id of the network of the control-plane port's first subnet.
pub fn check(
    install: &Install<OpenStack>,
    platform: &PlatformConfig,
    facts: &Facts,
    report: &mut Report,
) -> Option<String> {
    let config = install.config;
    let external_network = check_external_network(&platform.external_network, facts, report);
    floating_ip::check_for_install(platform, external_network, facts, report);
    for server in platform.external_dns.iter() {
        address(server, report);
    }
    check_image_url(&platform.cluster_os_image, report);
    let subnets = control_plane_port::check(config, platform, facts, report);
    if is_ipv6_only(config) && platform.external_network.is_non_empty() && install.release >= Release(4, 18) {
        report.add(&CONFLICT, &platform.external_network, "cannot be set in an IPv6-only cluster");
    }
    vips::check(config, platform, &subnets, report);
    subnets.first().map(|subnet| subnet.network.clone())
}

pub fn is_ipv6_only(config: &InstallConfig) -> bool {
    matches!(config.machine_networks().as_slice(), [only] if only.addr().is_ipv6())
}

/// `clusterOSImage` as a URL, unless it is an image's name. A name such as `rhcos:4.18` parses as a URL too.
pub fn image_url(image: &str) -> Option<url::Url> {
    url::Url::parse(image).ok().filter(|url| !url.cannot_be_a_base())
}

fn check_image_url(image: &Text, report: &mut Report) {
    let Some(url) = image_url(image) else { return };
    let scheme = url.scheme();
    if !["http", "https", "file"].contains(&scheme) {
        report.add(&NOT_ALLOWED, image, format!("a {scheme} URL is not allowed; it must be http, https or file"));
    }
}

fn check_external_network<'f>(name: &Text, facts: &'f Facts, report: &mut Report) -> Option<&'f Network> {
    let network = Selection::new(&Filter::default()).with_name(name).find_one::<Network>(facts, report)?;
    if !network.external {
        let external = facts.networks.peek().into_iter().flatten().filter(|other| other.external);
        let names = suggest::list(external.map(|other| &other.tagged.name));
        report
            .add(&NOT_EXTERNAL, name, format!("network {name} is not an external network"))
            .help(format!("the external networks are: {names}"));
    }
    Some(network)
}
