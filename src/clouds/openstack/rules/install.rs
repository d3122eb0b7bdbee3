//! `platform.openstack`: its own few checks, and the order of the rest.

use super::selection::Selection;
use super::{control_plane_port, floating_ip, vips};
use crate::clouds::openstack::config::{DnsRecords, LoadBalancerKind};
use crate::clouds::openstack::facts::{Facts, Network, Subnet};
use crate::clouds::openstack::provider_spec::Filter;
use crate::clouds::openstack::{OpenStack, PlatformConfig, defaults};
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::finding::{Report, rules, suggest};
use crate::openshift::install_config::InstallConfig;
use crate::openshift::install_config::ip_families::{self, Family};
use crate::openshift::install_config::ranges::overlap;
use crate::openshift::install_config::rules::{CONFLICT, NETWORK_OVERLAP, address};
use crate::provider::Install;
use crate::yaml::Text;

rules! {
    NOT_EXTERNAL = Error "openstack-network-not-external" {
        finds: "An `externalNetwork` that is an ordinary network.",
        breaks: "The router and the bootstrap's floating IP cannot be created.",
        fix: "Use one from `openstack network list --external`.",
    }
}

/// Returns the subnets of the control-plane port that were found.
pub fn check<'f>(
    install: &Install<OpenStack>,
    platform: &PlatformConfig,
    facts: &'f Facts,
    report: &mut Report,
) -> Vec<&'f Subnet> {
    let config = install.config;
    let external_network = check_external_network(&platform.external_network, facts, report);
    floating_ip::check_for_install(platform, external_network, facts, report);
    for server in platform.external_dns.iter() {
        address(server, report);
    }
    check_image_url(&platform.cluster_os_image, report);
    let subnets = control_plane_port::check(config, platform, facts, report);
    if is_ipv6_only(config) && platform.external_network.is_non_empty() && install.release >= defaults::IPV6_ONLY {
        report.add(&CONFLICT, &platform.external_network, "cannot be set in an IPv6-only cluster");
    }
    if platform.control_plane_port.is_absent() && platform.external_network.is_non_empty() {
        check_new_subnet(config, external_network, facts, report);
    }
    check_release(install, report);
    check_load_balancer(platform, report);
    vips::check(install, platform, &subnets, report);
    subnets
}

fn check_release(install: &Install<OpenStack>, report: &mut Report) {
    // As it is written: `machinesSubnet` has no gate.
    let PlatformConfig { control_plane_port: port, dns_records_type: records, .. } = install.platform;
    install.require_release_if_present(defaults::DNS_RECORDS_TYPE, records, report);
    install.require_gate(defaults::CONTROL_PLANE_PORT_GATES, port, port.is_present(), report);
    install.require_gate(defaults::EXTERNAL_RECORDS_GATES, records, records.value == DnsRecords::External, report);
    if install.release < defaults::IPV6_FIRST && install.config.is_dual_stack() {
        ip_families::require_first(install.config, Family::IPv4, &format!("before {}", defaults::IPV6_FIRST), report);
    }
}

fn check_load_balancer(platform: &PlatformConfig, report: &mut Report) {
    let PlatformConfig { load_balancer: balancer, dns_records_type: records, .. } = platform;
    if balancer.is_present() {
        report.require_present(&balancer.kind);
    }
    let may_be_own = balancer.kind.value == LoadBalancerKind::UserManaged || balancer.kind.is_unread();
    if records.value == DnsRecords::External && !may_be_own {
        report.add(&CONFLICT, records, "External needs `loadBalancer: {type: UserManaged}`");
    }
}

/// The installer puts its subnet on a router, which takes none that overlaps one of the external network.
fn check_new_subnet(config: &InstallConfig, external: Option<&Network>, facts: &Facts, report: &mut Report) {
    // Asking for these beside the networks, not after them, saves a round trip.
    let (subnets, floating_ips) = (facts.subnets.get(), facts.floating_ips.get());
    let machine_networks = config.machine_networks();
    let (Some(external), Some(range)) = (external.filter(|network| network.external), machine_networks.first()) else {
        return;
    };
    let what = "that the machine network lies outside the external network";
    let subnets = report.optional_fact(subnets, what).into_iter().flatten();
    let mut external_ranges = subnets.filter(|subnet| subnet.network == external.tagged.id).map(|subnet| subnet.cidr);
    // Such subnets are often hidden from a project, but its floating IPs lie in them.
    let floating_ips = report.optional_fact(floating_ips, what).into_iter().flatten();
    let mut addresses = floating_ips.filter(|held| held.network == external.tagged.id).map(|held| held.address);

    let evidence = if let Some(other) = external_ranges.find(|other| overlap(*other, range.value)) {
        format!("which has the subnet {other}")
    } else if let Some(address) = addresses.find(|address| range.contains(address)) {
        format!("whose floating IP {address} lies in it")
    } else {
        return;
    };
    let text = format!("{} overlaps the external network {:?}, {evidence}", range.value, external.tagged.name);
    report
        .add(&NETWORK_OVERLAP, range, text)
        .about("external")
        .help("set `networking.machineNetwork` to another range");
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
