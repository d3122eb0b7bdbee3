//! The machine, pod and service ranges.

use std::collections::BTreeMap;

use ipnet::IpNet;

use super::InstallConfig;
use super::rules::NETWORK_OVERLAP;
use super::types::{ClusterNetwork, Networking};
use crate::finding::Report;
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::yaml::{Field, List, Origin, Text};

const DEFAULT_POD_RANGE: &str = "10.128.0.0/14";
const DEFAULT_HOST_PREFIX: i64 = 23;
const DEFAULT_SERVICE_RANGE: &str = "172.30.0.0/16";
const DEFAULT_MACHINE_RANGE: &str = "10.0.0.0/16";

/// The prefix lengths of the widest service ranges that Kubernetes takes.
const WIDEST_IPV4_SERVICE_RANGE: u8 = 12;
const WIDEST_IPV6_SERVICE_RANGE: u8 = 108;

/// One kind of range, the deprecated spelling and the default included.
pub struct Ranges {
    /// The list, whether or not it is written.
    pub origin: Origin,
    /// Those that parse.
    pub known: Vec<Field<IpNet>>,
    /// There is none besides.
    pub is_whole: bool,
}

impl Ranges {
    fn new(list: Origin, texts: &[Text]) -> Self {
        let parse = |text: &Text| Some(text.with(text.if_present()?.parse::<IpNet>().ok()?.trunc()));
        let known: Vec<Field<IpNet>> = texts.iter().filter_map(parse).collect();
        Self { origin: list, is_whole: !known.is_empty() && known.len() == texts.len(), known }
    }
}

impl InstallConfig {
    /// The machine networks that parse, the deprecated spelling and the default included.
    pub fn machine_networks(&self) -> Vec<Field<IpNet>> {
        let networking = &self.networking;
        if networking.machine_network.is_blank() && networking.machine_cidr.is_unread() {
            return Vec::new();
        }
        // An address may lie in the one that is not known.
        if networking.machine_ranges().iter().any(Text::is_unknown) { Vec::new() } else { networking.machines().known }
    }
}

impl Networking {
    pub fn pods(&self) -> Ranges {
        Ranges::new(self.cluster_network.origin, &self.pod_ranges())
    }

    pub fn services(&self) -> Ranges {
        Ranges::new(self.service_network.origin, &self.service_ranges())
    }

    pub fn machines(&self) -> Ranges {
        Ranges::new(self.machine_network.origin, &self.machine_ranges())
    }
}

/// Each kind of range comes from its list, or else from a deprecated field, or else is the default. A list that is
/// unread gives none, and so does a deprecated field that is not known.
impl Networking {
    pub(super) fn pod_entries(&self) -> Vec<ClusterNetwork> {
        let entries_of = |list: &List<ClusterNetwork>| list.iter().map(|entry| entry.value.clone()).collect();
        if !self.cluster_network.is_blank() {
            entries_of(&self.cluster_network)
        } else if self.cluster_networks.is_non_empty() || self.cluster_networks.is_unknown() {
            entries_of(&self.cluster_networks)
        } else {
            let cidr = self.cluster_network.with_default(DEFAULT_POD_RANGE);
            let host_prefix = self.cluster_network.with_default(DEFAULT_HOST_PREFIX);
            vec![ClusterNetwork { cidr, host_prefix, ..ClusterNetwork::default() }]
        }
    }

    fn pod_ranges(&self) -> Vec<Text> {
        self.pod_entries().into_iter().map(|entry| entry.cidr).collect()
    }

    fn service_ranges(&self) -> Vec<Text> {
        if !self.service_network.is_blank() {
            self.service_network.value.clone()
        } else if self.service_cidr.is_non_empty() || self.service_cidr.is_unknown() {
            vec![self.service_cidr.clone()]
        } else {
            vec![self.service_network.with_default(DEFAULT_SERVICE_RANGE)]
        }
    }

    fn machine_ranges(&self) -> Vec<Text> {
        if !self.machine_network.is_blank() {
            self.machine_network.iter().map(|entry| entry.cidr.clone()).collect()
        } else if self.machine_cidr.is_non_empty() || self.machine_cidr.is_unknown() {
            vec![self.machine_cidr.clone()]
        } else {
            vec![self.machine_network.with_default(DEFAULT_MACHINE_RANGE)]
        }
    }
}

pub(super) fn check(config: &InstallConfig, report: &mut Report) {
    let networking = &config.networking;
    let mut earlier = BTreeMap::new();
    let own_join_range =
        Vec::from_iter(networking.ovn_kubernetes_config.ipv4.internal_join_subnet.if_non_empty().cloned());
    let lists = [networking.pod_ranges(), networking.service_ranges(), networking.machine_ranges(), own_join_range];
    for text in lists.concat() {
        let Some(range) = parse_range(&text, report) else { continue };
        if let Some(other) = overlapping(range.value, &earlier) {
            report_overlap(&range, other, report);
        }
        earlier.entry(range.value).or_insert(range);
    }
    for range in &networking.services().known {
        let widest = if range.addr().is_ipv4() { WIDEST_IPV4_SERVICE_RANGE } else { WIDEST_IPV6_SERVICE_RANGE };
        if range.prefix_len() < widest {
            report.add(
                &NOT_ALLOWED,
                range,
                format!("{} is too wide; the most for services is a /{widest}", range.value),
            );
        }
    }
}

fn parse_range(text: &Text, report: &mut Report) -> Option<Field<IpNet>> {
    if !report.require(text) {
        return None;
    }
    let expected = match text.parse::<IpNet>() {
        Ok(range) if range.addr().is_unspecified() => format!("a range that does not start at {}", range.addr()),
        Ok(range) if range == range.trunc() => return Some(text.with(range)),
        Ok(range) => format!("a network address, {}", range.trunc()),
        Err(_) => "an address range such as 10.0.0.0/16".to_owned(),
    };
    report.allow(text, false, &expected);
    None
}

pub fn overlap(one: IpNet, other: IpNet) -> bool {
    one.contains(&other) || other.contains(&one)
}

/// Two ranges overlap only if one holds the other, and a range sorts just before those that it holds.
fn overlapping(range: IpNet, others: &BTreeMap<IpNet, Field<IpNet>>) -> Option<&Field<IpNet>> {
    let mut supernets = std::iter::successors(Some(range), IpNet::supernet);
    if let Some(holder) = supernets.find_map(|supernet| others.get(&supernet)) {
        return Some(holder);
    }
    let (_, next) = others.range(range..).next()?;
    range.contains(&next.value).then_some(next)
}

fn report_overlap(later: &Field<IpNet>, earlier: &Field<IpNet>, report: &mut Report) {
    // A default has no line to point at.
    let (blamed, other) = if later.is_written() { (later, earlier) } else { (earlier, later) };
    let text = format!("{} overlaps {} of `{}`", blamed.value, other.value, report.path(other));
    report.add(&NETWORK_OVERLAP, blamed, text).related(other, "the other range");
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decode::Strictness;
    use crate::decode::testing::Input;

    fn messages(networking: &str) -> Vec<String> {
        let input = Input::new(&format!("networking: {{{networking}}}"), Strictness::Installer);
        input.check(|config: &Field<InstallConfig>, report| check(config, report))
    }

    #[test]
    fn an_overlap_with_a_default_is_told_at_the_written_range() {
        assert_eq!(
            messages("serviceNetwork: [10.0.1.0/24]"),
            ["`serviceNetwork[0]` 10.0.1.0/24 overlaps 10.0.0.0/16 of `networking.machineNetwork`"]
        );
        assert_eq!(
            messages("machineCIDR: 10.129.0.0/16"),
            ["`machineCIDR` 10.129.0.0/16 overlaps 10.128.0.0/14 of `networking.clusterNetwork`"]
        );
    }

    #[test]
    fn a_list_wins_over_the_deprecated_field() {
        assert_eq!(messages("machineCIDR: 10.129.0.0/16, machineNetwork: [{cidr: 10.1.0.0/16}]"), [""; 0]);
    }

    #[test]
    fn a_range_must_start_at_its_network_address() {
        assert_eq!(
            messages("machineCIDR: 10.0.0.1/16"),
            ["`machineCIDR` \"10.0.0.1/16\" is not allowed; it must be a network address, 10.0.0.0/16"]
        );
    }

    #[test]
    fn no_default_stands_in_for_a_placeholder() {
        assert_eq!(messages("machineCIDR: $RANGE, serviceNetwork: [10.0.1.0/24]"), [""; 0]);
        assert_eq!(messages("serviceCIDR: $RANGE, machineCIDR: 172.30.0.0/16"), [""; 0]);
        assert_eq!(messages("clusterNetworks: $RANGES, machineCIDR: 10.128.0.0/16"), [""; 0]);
    }
}
