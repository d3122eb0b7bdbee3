//! What a machine takes from EC2's vCPU quotas.

use crate::clouds::aws::Spec;
use crate::clouds::aws::facts::Facts;
use crate::clouds::aws::provider_spec::{MarketType, Tenancy};
use crate::finding::{Lookup, Reason, rules};
use crate::provider::quota::{Quota, QuotaUse};
use crate::provider::tailor::Tailor;

rules! {
    EXCEEDED = Error "aws-quota" {
        class: Quota,
        finds: "More vCPUs of an instance family, VPCs, gateways or Elastic IPs than are free at the peak, or more machines than their subnet or reservation has room for. A warning for a reservation, or if only the autoscalers would need them.",
        breaks: "The install or the launches fail part of the way through.",
        fix: "Request the quota and number in the message from Service Quotas.",
    }
}

/// The instance families that share a quota.
struct Families {
    name: &'static str,
    /// The letters before the first digit of a type's name.
    letters: &'static [&'static str],
    on_demand: &'static str,
    spot: Option<&'static str>,
}

const STANDARD_LETTERS: [&str; 11] = ["a", "c", "d", "h", "i", "im", "is", "m", "r", "t", "z"];

const FAMILIES: [Families; 10] = [
    Families { name: "Standard", letters: &STANDARD_LETTERS, on_demand: "L-1216C47A", spot: Some("L-34B43A08") },
    Families { name: "G and VT", letters: &["g", "gr", "vt"], on_demand: "L-DB2E81BA", spot: Some("L-3819A6DF") },
    Families { name: "X", letters: &["x"], on_demand: "L-7295265B", spot: Some("L-E3A00192") },
    Families { name: "P", letters: &["p"], on_demand: "L-417A185B", spot: Some("L-7212CCBC") },
    Families { name: "F", letters: &["f"], on_demand: "L-74FC7D96", spot: Some("L-88CF9481") },
    Families { name: "Inf", letters: &["inf"], on_demand: "L-1945791B", spot: Some("L-B5D1601B") },
    Families { name: "Trn", letters: &["trn"], on_demand: "L-2C3B7624", spot: Some("L-6B0D517C") },
    Families { name: "DL", letters: &["dl"], on_demand: "L-6E869C2A", spot: Some("L-85EED4F7") },
    Families { name: "HPC", letters: &["hpc"], on_demand: "L-F7808C92", spot: None },
    Families { name: "High Memory", letters: &["u"], on_demand: "L-43DA4232", spot: None },
];

#[derive(Clone, Copy, PartialEq)]
enum Market {
    OnDemand,
    Spot,
}

impl Families {
    fn code(&self, market: Market) -> Option<&'static str> {
        match market {
            Market::OnDemand => Some(self.on_demand),
            Market::Spot => self.spot,
        }
    }
}

pub fn codes() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().flat_map(|families| [Some(families.on_demand), families.spot]).flatten()
}

/// The code of a type's quota, or the type itself when there is none that is known.
fn quota_of(instance_type: &str, market: Market) -> &str {
    let letters = instance_type.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let families = FAMILIES.iter().find(|families| families.letters.contains(&letters));
    families.and_then(|families| families.code(market)).unwrap_or(instance_type)
}

/// `None` for a machine in a Capacity Block or on a dedicated host, which draws on no vCPU quota.
fn market_of(spec: &Spec) -> Option<Market> {
    if spec.market_type.value == MarketType::CapacityBlock || spec.placement.tenancy.value == Tenancy::Host {
        return None;
    }
    Some(if spec.is_spot() { Market::Spot } else { Market::OnDemand })
}

/// The quota that the machine's vCPUs count against, which its type's name tells.
pub fn code_of(spec: &Spec) -> Option<&str> {
    Some(quota_of(&spec.instance_type, market_of(spec)?)).filter(|code| describe(code).is_ok())
}

pub fn uses(spec: &Spec, facts: &Facts) -> Vec<QuotaUse> {
    let Some(market) = market_of(spec).filter(|_| spec.instance_type.is_non_empty()) else { return Vec::new() };
    let code = quota_of(&spec.instance_type, market);
    match facts.instance_type(&spec.instance_type) {
        Ok(Some(found)) => vec![QuotaUse::new(code, found.vcpus.into())],
        Err(Reason::NotRecorded) => {
            // Asking for the quota beside the type, not after it, saves a round trip.
            let _ = limit(code, facts);
            Vec::new()
        }
        Ok(None) | Err(_) => Vec::new(),
    }
}

/// Its label, and whose vCPUs it counts.
fn describe(code: &str) -> Lookup<(String, Market)> {
    let has_code = |families: &&Families| families.on_demand == code || families.spot == Some(code);
    let Some(Families { name, on_demand, .. }) = FAMILIES.iter().find(has_code) else {
        return Err(Reason::Limitation("shiftvet does not know this family's quota"));
    };
    Ok(if *on_demand == code {
        (format!("{code} (vCPUs of running on-demand {name} instances)"), Market::OnDemand)
    } else {
        (format!("{code} (vCPUs of {name} spot instances)"), Market::Spot)
    })
}

pub(super) fn limit_of(code: &str, facts: &Facts) -> Lookup<i64> {
    facts.quotas.get(code)?.copied().ok_or(Reason::Limitation("Service Quotas has no such quota"))
}

pub fn limit(code: &str, facts: &Facts) -> Lookup<Quota> {
    let (label, _) = describe(code)?;
    Ok(Quota::limit_only(label, limit_of(code, facts)?))
}

pub fn find(code: &str, facts: &Facts) -> Lookup<Quota> {
    let (label, market) = describe(code)?;
    // It is asked for beside the limit, not after it.
    facts.running.want();
    Ok(Quota::new(label, limit_of(code, facts)?, running_vcpus(code, market, facts)?))
}

fn running_vcpus(code: &str, market: Market, facts: &Facts) -> Lookup<i64> {
    let running = if market == Market::Spot { &facts.running_spot } else { &facts.running };
    let in_quota = running.get()?.iter().filter(|(name, _)| quota_of(name, market) == code);
    // All are looked up before any is needed, so that they share one request.
    let types_and_counts: Vec<_> = in_quota.map(|(name, count)| (facts.instance_type(name), *count)).collect();
    let mut total: i64 = 0;
    for (instance_type, count) in types_and_counts {
        let vcpus = instance_type?.map_or(0, |found| found.vcpus);
        total = total.saturating_add(i64::from(vcpus) * i64::from(count));
    }
    Ok(total)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const STANDARD: &str = "L-1216C47A";

    fn quota_of(instance_type: &str) -> &str {
        super::quota_of(instance_type, Market::OnDemand)
    }

    #[test]
    fn all_the_letters_before_the_generation_name_the_family() {
        assert_eq!(quota_of("m6i.xlarge"), STANDARD);
        assert_eq!(quota_of("im4gn.large"), STANDARD);
        assert_eq!(quota_of("inf2.xlarge"), "L-1945791B");
        assert_eq!(quota_of("trn1.2xlarge"), "L-2C3B7624");
        assert_eq!(quota_of("gr6.4xlarge"), quota_of("vt1.3xlarge"));
    }

    #[test]
    fn a_type_of_an_unknown_family_stands_for_itself() {
        assert_eq!(quota_of("mac2.metal"), "mac2.metal");
        assert_eq!(super::quota_of("u-6tb1.metal", Market::Spot), "u-6tb1.metal");
    }

    #[test]
    fn only_running_instances_of_the_quotas_families_count() {
        let with_vcpus = |vcpus: i32| json!({"vcpus": vcpus, "memoryMib": 0, "architectures": [], "zones": []});
        let facts = json!({
            "allTypes": {"found": {"m5.xlarge": with_vcpus(4), "c5.large": with_vcpus(2), "g5.xlarge": with_vcpus(4)}},
            "running": {"found": {"m5.xlarge": 3, "c5.large": 1, "g5.xlarge": 5}},
        });
        assert_eq!(running_vcpus(STANDARD, Market::OnDemand, &serde_json::from_value(facts).unwrap()), Ok(14));
    }
}
