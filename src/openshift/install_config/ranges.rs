//! The machine, pod and service ranges.

use std::collections::BTreeMap;

use ipnet::IpNet;

use super::InstallConfig;
use super::rules::NETWORK_OVERLAP;
use crate::finding::Report;
use crate::yaml::{Field, Text};

pub(super) fn check(config: &InstallConfig, report: &mut Report) {
    let networking = &config.networking;
    let listed =
        |lists: [Vec<Text>; 2], default: Text| lists.into_iter().find(|list| !list.is_empty()).unwrap_or(vec![default]);
    let old = |field: &Text| field.if_non_empty().cloned().into_iter().collect();
    let machines = networking.machine_network.iter().map(|entry| entry.cidr.clone()).collect();
    let pods = [&networking.cluster_network, &networking.cluster_networks]
        .map(|list| list.iter().map(|entry| entry.cidr.clone()).collect());
    let services = [networking.service_network.value.clone(), old(&networking.service_cidr)];
    let ranges = [
        (
            networking.cluster_network.is_unread(),
            listed(pods, networking.cluster_network.with_default("10.128.0.0/14")),
        ),
        (
            networking.service_network.is_unread(),
            listed(services, networking.service_network.with_default("172.30.0.0/16")),
        ),
        (
            networking.machine_network.is_unread(),
            listed([machines, old(&networking.machine_cidr)], networking.machine_network.with_default("10.0.0.0/16")),
        ),
    ];
    let mut earlier: BTreeMap<IpNet, Field<IpNet>> = BTreeMap::new();
    for text in ranges.into_iter().filter(|(unreadable, _)| !unreadable).flat_map(|(_, list)| list) {
        let parsed = text.parse::<IpNet>().ok();
        let exact = parsed.is_some_and(|range| range == range.trunc());
        let expected = parsed.map_or("an address range such as 10.0.0.0/16".into(), |range| {
            format!("a network address, {}", range.trunc())
        });
        let valid = report.require(&text) && report.allow(&text, exact, &expected);
        let Some(range) = parsed.filter(|_| valid).map(|range| text.with(range)) else { continue };
        // Two ranges overlap only if one holds the other, and a range sorts just before those that it holds.
        let around = std::iter::successors(Some(range.value), IpNet::supernet).find_map(|wider| earlier.get(&wider));
        let next = earlier.range(range.value..).next().map(|(_, other)| other);
        if let Some(other) = around.or(next.filter(|other| range.contains(&other.value))) {
            let (this, other) = if range.is_written() { (&range, other) } else { (other, &range) };
            let text = format!("{} overlaps {} of `{}`", this.value, other.value, report.path(other));
            report.add(&NETWORK_OVERLAP, this, text).related(other, "the other range");
        }
        earlier.entry(range.value).or_insert(range);
    }
}
