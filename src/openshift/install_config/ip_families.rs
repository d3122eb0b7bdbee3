//! IPv4, IPv6 or both. The service ranges decide which, and the other lists have to follow.

use std::net::IpAddr;

use ipnet::IpNet;

use super::ranges::Ranges;
use super::rules::{CONFLICT, NOT_ON_PLATFORM};
use super::{InstallConfig, IpFamily};
use crate::finding::Report;
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::yaml::Field;

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Family {
    IPv4,
    IPv6,
}

impl Family {
    const BOTH: [Self; 2] = [Self::IPv4, Self::IPv6];

    pub fn of(address: IpAddr) -> Self {
        if address.is_ipv4() { Self::IPv4 } else { Self::IPv6 }
    }
}

impl Ranges {
    pub fn of_family(&self, family: Family) -> impl Iterator<Item = &Field<IpNet>> {
        self.known.iter().filter(move |range| Family::of(range.addr()) == family)
    }

    pub fn has(&self, family: Family) -> bool {
        self.of_family(family).next().is_some()
    }

    pub fn lacks(&self, family: Family) -> bool {
        self.is_whole && !self.has(family)
    }

    /// The family of the first range, if all are known.
    pub fn primary(&self) -> Option<Family> {
        self.known.first().filter(|_| self.is_whole).map(|range| Family::of(range.addr()))
    }
}

impl InstallConfig {
    pub fn is_dual_stack(&self) -> bool {
        let services = self.networking.services();
        Family::BOTH.iter().all(|family| services.has(*family))
    }

    /// The machine, pod and service ranges.
    pub fn all_ranges(&self) -> [Ranges; 3] {
        [self.networking.machines(), self.networking.pods(), self.networking.services()]
    }
}

/// Where the `cloud_assigns_ipv6`, the machine network may lack that family.
pub(super) fn check(config: &InstallConfig, cloud_assigns_ipv6: bool, report: &mut Report) {
    let [machines, pods, services] = config.all_ranges();
    for family in Family::BOTH {
        if let Some(second) = services.of_family(family).nth(1) {
            let text = format!("{} is a second {family} range; there is one, or one of each IP family", second.value);
            report.add(&NOT_ALLOWED, second, text);
        }
        // The installer minds this in a dual-stack cluster, and the network operator in any.
        if let Some(service_range) = services.of_family(family).next() {
            require_family(&pods, service_range, report);
            if config.is_dual_stack() && !(cloud_assigns_ipv6 && family == Family::IPv6) {
                require_family(&machines, service_range, report);
            }
        } else if let Some(pod_range) = pods.of_family(family).next() {
            require_family(&services, pod_range, report);
        }
    }
}

fn require_family(list: &Ranges, like: &Field<IpNet>, report: &mut Report) {
    let family = Family::of(like.addr());
    if list.lacks(family) {
        let text = format!("has no {family} range, and needs one beside {} of `{}`", like.value, report.path(like));
        report.add(&CONFLICT, list.origin, text).related(like, "the other range");
    }
}

/// For a cluster that can only be IPv4. `why` completes "… is an IPv6 range, and".
pub fn refuse_ipv6(config: &InstallConfig, why: &str, report: &mut Report) {
    let [machines, pods, services] = config.all_ranges();
    let in_cluster = services.of_family(Family::IPv6).chain(pods.of_family(Family::IPv6)).next();
    let Some(range) = in_cluster.or(machines.of_family(Family::IPv6).next()) else { return };
    // A further machine network is only a record of where addresses may lie.
    let is_unused = in_cluster.is_none() && !machines.lacks(Family::IPv4);
    report.add(&NOT_ON_PLATFORM, range, format!("{} is an IPv6 range, and {why}", range.value)).warning_if(is_unused);
}

/// For a cloud whose `ipFamily` says which comes first.
pub fn require_first_of(config: &InstallConfig, ip_family: IpFamily, report: &mut Report) {
    let primary = if ip_family == IpFamily::DualStackIPv6Primary { Family::IPv6 } else { Family::IPv4 };
    require_first(config, primary, &format!("with `ipFamily: {ip_family:?}`"), report);
}

/// Reports each list of both families that does not start with `primary`. `why` completes "… must come first".
pub fn require_first(config: &InstallConfig, primary: Family, why: &str, report: &mut Report) {
    for list in config.all_ranges() {
        if list.has(primary) && list.primary().is_some_and(|first| first != primary) {
            report.add(&CONFLICT, list.origin, format!("the {primary} range must come first {why}")).about("order");
        }
    }
}
