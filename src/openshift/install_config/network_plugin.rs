//! The network plugin, and what OVNKubernetes needs of the ranges.

use ipnet::IpNet;

use super::ip_families::Family;
use super::ranges::overlap;
use super::rules::{CONFLICT, NETWORK_OVERLAP, NOT_ON_PLATFORM};
use super::types::{ClusterNetwork, Networking};
use super::{InstallConfig, InstallTarget, releases};
use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
use crate::finding::{Report, rules, suggest};
use crate::openshift::{Release, Releases};
use crate::yaml::{Field, Int, Text};

rules! {
    PLUGIN = Error "config-network-plugin" {
        finds: "A network plugin that the release has dropped, or a near miss of OVNKubernetes.",
        breaks: "The installer refuses a dropped one. It takes a misspelt one for a third party's, and no node becomes ready.",
        fix: "Use `networkType: OVNKubernetes`.",
    }
    NODE_SUBNETS = Error "config-node-subnets" {
        finds: "Pod ranges that `hostPrefix` cuts into fewer subnets than there are nodes, or a join range with too few addresses for them.",
        breaks: "The nodes that get no subnet never become ready.",
        fix: "Widen the range, or raise `hostPrefix`.",
    }
}

const OVN: &str = "OVNKubernetes";
const SDN: &str = "OpenShiftSDN";
const DROPPED_PLUGINS: [&str; 2] = [SDN, "Kuryr"];
const LONGEST_IPV4_HOST_PREFIX: i64 = 30;
const IPV6_HOST_PREFIX: i64 = 64;

const IPV4_JOIN_RANGE: &str = "100.64.0.0/16";
/// The ranges that OVNKubernetes keeps for itself.
const OVN_RANGES: [(&str, &str, Releases); 8] = [
    ("join", IPV4_JOIN_RANGE, Releases::ALL),
    ("join", "fd98::/64", Releases::ALL),
    ("transit", "100.88.0.0/16", Releases::ALL),
    ("transit", "fd97::/64", Releases::ALL),
    ("masquerade", "169.254.169.0/29", Releases::up_to(Release(4, 16))),
    ("masquerade", "fd69::/125", Releases::up_to(Release(4, 16))),
    ("masquerade", "169.254.0.0/17", Releases::since(Release(4, 17))),
    ("masquerade", "fd69::/112", Releases::since(Release(4, 17))),
];

#[derive(Clone, Copy, PartialEq)]
enum Plugin {
    Ovn,
    Other,
    Unknown,
}

impl Networking {
    /// `networkType`, or else the deprecated `type`.
    fn plugin_name(&self) -> &Text {
        if self.network_type.is_blank() && !self.r#type.is_blank() { &self.r#type } else { &self.network_type }
    }

    fn plugin(&self) -> Plugin {
        let name = self.plugin_name();
        if name.is_blank() || name.eq_ignore_ascii_case(OVN) {
            Plugin::Ovn
        } else if name.is_unread() || is_near_miss(name) {
            Plugin::Unknown
        } else {
            Plugin::Other
        }
    }
}

pub(super) fn check(config: &InstallConfig, release: Release, report: &mut Report) {
    let networking = &config.networking;
    check_name(config, release, report);
    let pod_ranges = read_pod_ranges(networking, release, report);
    match networking.plugin() {
        Plugin::Ovn => {
            check_reserved_ranges(config, release, report);
            if let Some(pod_ranges) = pod_ranges {
                check_node_subnets(config, &pod_ranges, report);
                check_join_range_size(networking, &pod_ranges, report);
            }
        }
        Plugin::Other if networking.ovn_kubernetes_config.is_present() && release >= releases::OWN_JOIN_RANGE => {
            report.add(&CONFLICT, &networking.ovn_kubernetes_config, format!("needs `networkType: {OVN}`"));
        }
        Plugin::Other | Plugin::Unknown => {}
    }
}

pub(super) fn check_mtu(config: &InstallConfig, target: InstallTarget, report: &mut Report) {
    let mtu = &config.networking.cluster_network_mtu;
    if !mtu.is_non_empty() || target.installer.release < releases::CLUSTER_MTU {
        return;
    }
    let Some((least, most)) = target.limits().cluster_mtu else {
        report.add(&NOT_ON_PLATFORM, mtu, format!("cannot be set on {}", target.platform.name()));
        return;
    };
    if report.within(&NOT_ALLOWED, mtu, least, most) && config.networking.plugin() == Plugin::Other {
        report.add(&CONFLICT, mtu, format!("needs `networkType: {OVN}`"));
    }
}

fn check_name(config: &InstallConfig, release: Release, report: &mut Report) {
    let Some(name) = config.networking.plugin_name().if_non_empty() else { return };
    let is_sdn = name.eq_ignore_ascii_case(SDN);
    let nodes: i64 = config.pools().map(|pool| pool.replicas.value).sum();
    let is_single_node = nodes == 1 || config.bootstrap_in_place.is_present();
    let is_dropped = DROPPED_PLUGINS.iter().any(|dropped| dropped.eq_ignore_ascii_case(name));
    let fault = if is_dropped && release >= releases::OVN_ONLY {
        format!("cannot be installed from {}", releases::OVN_ONLY)
    } else if is_sdn && is_single_node {
        "does not run on a single node".to_owned()
    } else if is_sdn && config.is_dual_stack() {
        "does not run with two IP families".to_owned()
    } else if is_near_miss(name) {
        "is taken for a third party's plugin, so none is installed and no node becomes ready".to_owned()
    } else {
        return;
    };
    let draft = report.add(&PLUGIN, name, format!("{name} {fault}"));
    draft.help(format!("use {OVN}"));
    if suggest::misspelling_of(name, [OVN]).is_some() {
        draft.fix(OVN);
    }
}

/// Kube-OVN is a plugin of its own, so only the start of a name tells.
fn is_near_miss(name: &str) -> bool {
    let is_exact = [OVN, SDN].iter().any(|known| known.eq_ignore_ascii_case(name));
    let lower = name.to_ascii_lowercase();
    let starts_alike = ["ovn", "openshift"].iter().any(|start| lower.starts_with(start));
    !is_exact && (starts_alike || suggest::misspelling_of(name, [OVN, SDN]).is_some())
}

fn check_reserved_ranges(config: &InstallConfig, release: Release, report: &mut Report) {
    let own_join_range = &config.networking.ovn_kubernetes_config.ipv4.internal_join_subnet;
    let is_join_range_moved = release >= releases::OWN_JOIN_RANGE && !own_join_range.is_blank();
    // Earlier installers go ahead, and an extra manifest can move the plugin's ranges.
    let may_be_moved = release < releases::OVN_RANGES_VALIDATED;
    let lists = config.all_ranges();
    for (purpose, reserved, releases) in OVN_RANGES {
        let is_movable = reserved == IPV4_JOIN_RANGE;
        if !releases.contains(release) || (is_movable && is_join_range_moved) {
            continue;
        }
        let Ok(reserved) = reserved.parse::<IpNet>() else { continue };
        let help = if is_movable && release >= releases::OWN_JOIN_RANGE {
            "use another range, or move that one with `ovnKubernetesConfig.ipv4.internalJoinSubnet`"
        } else if may_be_moved {
            "use another range, unless a manifest for the network operator moves that one"
        } else {
            "use another range"
        };
        let ranges = lists.iter().flat_map(|list| &list.known).filter(|range| !range.addr().is_unspecified());
        for range in ranges.filter(|range| overlap(range.value, reserved)) {
            let text = format!("{} overlaps {reserved}, the {purpose} range of {OVN}", range.value);
            report.add(&NETWORK_OVERLAP, range, text).about(purpose).help(help).warning_if(may_be_moved);
        }
    }
}

/// A pod range whose `hostPrefix` fits it.
struct PodRange {
    cidr: Field<IpNet>,
    host_prefix: Int,
}

impl PodRange {
    fn node_subnets(&self) -> i64 {
        let bits = self.host_prefix.value - i64::from(self.cidr.prefix_len());
        2_i64.saturating_pow(bits as u32)
    }
}

/// `None` unless every entry is known and valid.
fn read_pod_ranges(networking: &Networking, release: Release, report: &mut Report) -> Option<Vec<PodRange>> {
    let entries = networking.pod_entries();
    let is_required = networking.plugin() == Plugin::Ovn || networking.plugin_name().as_str() == SDN;
    let ranges: Vec<PodRange> = entries.iter().filter_map(|entry| read_pod_range(entry, is_required, report)).collect();
    let mut ipv4_prefixes = ranges.iter().filter(|range| range.cidr.addr().is_ipv4()).map(|range| &range.host_prefix);
    if release >= releases::EQUAL_HOST_PREFIXES
        && let Some(first) = ipv4_prefixes.next()
        && let Some(other) = ipv4_prefixes.find(|prefix| *prefix != first)
    {
        let text = format!("{other} differs from the first IPv4 range's, {first}; all must agree");
        report.add(&CONFLICT, other, text).related(first, "the first");
    }
    (ranges.len() == entries.len()).then_some(ranges)
}

fn read_pod_range(entry: &ClusterNetwork, is_prefix_required: bool, report: &mut Report) -> Option<PodRange> {
    let cidr: IpNet = entry.cidr.if_present()?.parse().ok()?;
    let mut host_prefix = entry.host_prefix.clone();
    let deprecated = &entry.host_subnet_length;
    if host_prefix.is_blank() && !deprecated.is_blank() {
        host_prefix = deprecated.with(i64::from(cidr.max_prefix_len()) - deprecated.value);
    }
    let usual = if cidr.addr().is_ipv4() { 23 } else { IPV6_HOST_PREFIX };
    if is_prefix_required {
        report.require_as(
            &REQUIRED,
            &host_prefix,
            &format!("in a listed range, which has no default; {usual} is usual"),
        );
    }
    host_prefix.if_non_empty()?;
    let fault = if host_prefix.value < i64::from(cidr.prefix_len()) {
        format!("is wider than the whole range, {cidr}")
    } else if cidr.addr().is_ipv6() && host_prefix.value != IPV6_HOST_PREFIX {
        format!("is not allowed; for IPv6 it must be /{IPV6_HOST_PREFIX}")
    } else if cidr.addr().is_ipv4() && host_prefix.value > LONGEST_IPV4_HOST_PREFIX {
        format!("leaves no address for a pod; the most is /{LONGEST_IPV4_HOST_PREFIX}")
    } else {
        return Some(PodRange { cidr: entry.cidr.with(cidr), host_prefix });
    };
    report.add(&NOT_ALLOWED, &host_prefix, format!("a /{host_prefix} for each node {fault}"));
    None
}

fn node_subnets(pod_ranges: &[PodRange], family: Family) -> i64 {
    let of_family = pod_ranges.iter().filter(|range| Family::of(range.cidr.addr()) == family);
    of_family.map(PodRange::node_subnets).fold(0, i64::saturating_add)
}

fn check_node_subnets(config: &InstallConfig, pod_ranges: &[PodRange], report: &mut Report) {
    let counts = config.pools().filter_map(|pool| pool.replicas.if_present());
    let nodes: i64 = counts.filter(|count| !report.is_unresolved_at(*count)).map(|count| count.max(0)).sum();
    for family in [Family::IPv4, Family::IPv6] {
        let Some(first) = pod_ranges.iter().find(|range| Family::of(range.cidr.addr()) == family) else { continue };
        let subnets = node_subnets(pod_ranges, family);
        if subnets < nodes {
            let subnets = suggest::count(subnets as usize, "subnet");
            let text = format!("the {family} pod ranges have {subnets}, and {nodes} nodes need one each");
            let draft = report.add(&NODE_SUBNETS, &first.host_prefix, text);
            draft.related(&first.cidr, "the range").help("widen the range, or raise `hostPrefix`");
        }
    }
}

/// It needs an address for each node that the pod ranges have room for.
fn check_join_range_size(networking: &Networking, pod_ranges: &[PodRange], report: &mut Report) {
    const RESERVED_ADDRESSES: i64 = 3;
    let field = &networking.ovn_kubernetes_config.ipv4.internal_join_subnet;
    let Ok(range) = field.parse::<IpNet>() else { return };
    if !report.allow(field, range.addr().is_ipv4(), "an IPv4 range") {
        return;
    }
    let addresses = (1_i64 << (range.max_prefix_len() - range.prefix_len())) - RESERVED_ADDRESSES;
    let most_nodes = node_subnets(pod_ranges, Family::IPv4);
    if addresses < most_nodes {
        let text = format!("{range} is too small for the {most_nodes} nodes that the pod ranges have room for");
        report.add(&NODE_SUBNETS, field, text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_plugins_are_no_near_miss() {
        for name in ["OVN", "ovn-k8s", "OVN-Kubernetes", "ONVKubernetes", "OVNKubernetes ", "OpenShift-SDN"] {
            assert!(is_near_miss(name), "{name}");
        }
        for name in ["ovnkubernetes", "Calico", "Cilium", "Kube-OVN", "CiscoACI", "antrea", "OpenshiftSDN"] {
            assert!(!is_near_miss(name), "{name}");
        }
    }

    #[test]
    fn every_reserved_range_parses() {
        assert!(OVN_RANGES.iter().all(|(_, range, _)| range.parse::<IpNet>().is_ok()));
    }
}
