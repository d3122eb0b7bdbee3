//! The quotas that a new VPC draws on.

use std::collections::{BTreeMap, BTreeSet};

use super::quota::limit_of;
use crate::clouds::aws::facts::Facts;
use crate::facts::Fact;
use crate::finding::Lookup;
use crate::provider::quota::{Quota, QuotaUse};

const ELASTIC_IPS: &str = "L-0263D0A3";
const VPCS: &str = "L-F678F1CE";
const INTERNET_GATEWAYS: &str = "L-A4707A72";
/// Each zone has the whole limit, so a use is named `CODE/ZONE`.
const NAT_GATEWAYS: &str = "L-FE5A380F";

pub fn codes() -> impl Iterator<Item = &'static str> {
    [ELASTIC_IPS, VPCS, INTERNET_GATEWAYS, NAT_GATEWAYS].into_iter()
}

/// The name of each use that a VPC in these zones could have.
pub fn names(zones: &[String]) -> impl Iterator<Item = String> {
    let of_zones = zones.iter().map(|zone| format!("{NAT_GATEWAYS}/{zone}"));
    [ELASTIC_IPS, VPCS, INTERNET_GATEWAYS].map(str::to_owned).into_iter().chain(of_zones)
}

/// As Service Quotas names it.
#[cfg(feature = "aws")]
pub fn service_of(code: &str) -> &'static str {
    if [VPCS, INTERNET_GATEWAYS, NAT_GATEWAYS].contains(&code) { "vpc" } else { "ec2" }
}

/// Each zone gets a NAT gateway, with an Elastic IP unless the account `has_own_pool`.
pub fn uses(zones: &BTreeSet<&str>, has_own_pool: bool, facts: &Facts) -> Vec<QuotaUse> {
    // Asking for these before the zones are known saves a round trip.
    let _ = (limit_of(NAT_GATEWAYS, facts), facts.nat_gateways.get());
    let addresses = if has_own_pool { 0 } else { zones.len().max(1) as i64 };
    let mut uses =
        vec![QuotaUse::new(VPCS, 1), QuotaUse::new(INTERNET_GATEWAYS, 1), QuotaUse::new(ELASTIC_IPS, addresses)];
    uses.extend(zones.iter().map(|zone| QuotaUse::new(format!("{NAT_GATEWAYS}/{zone}"), 1)));
    uses
}

/// `None` for any other quota.
pub fn find(name: &str, facts: &Facts) -> Option<Lookup<Quota>> {
    let (code, zone) = name.split_once('/').unwrap_or((name, ""));
    let (things, used) = match code {
        ELASTIC_IPS => ("Elastic IPs".to_owned(), facts.elastic_ips.get().copied()),
        VPCS => ("VPCs".to_owned(), count_own(&facts.vpc_owners, facts)),
        INTERNET_GATEWAYS => ("internet gateways".to_owned(), count_own(&facts.gateway_owners, facts)),
        NAT_GATEWAYS => (format!("NAT gateways in {zone}"), count_nat_gateways(zone, facts)),
        _ => return None,
    };
    Some(limit_of(code, facts).map(|limit| Quota::with_usage(format!("{code} ({things})"), limit, used)))
}

fn count_own(owners: &Fact<BTreeMap<String, String>>, facts: &Facts) -> Lookup<i64> {
    let (owners, account) = (owners.get(), facts.account.get()?);
    Ok(owners?.values().filter(|owner| *owner == account).count() as i64)
}

fn count_nat_gateways(zone: &str, facts: &Facts) -> Lookup<i64> {
    let gateways = facts.nat_gateways.get()?;
    if gateways.is_empty() {
        return Ok(0);
    }
    let in_zone: BTreeSet<&String> =
        facts.subnets.get()?.iter().filter(|subnet| subnet.zone == zone).map(|subnet| &subnet.id).collect();
    Ok(gateways.iter().filter(|subnet| in_zone.contains(subnet)).count() as i64)
}
