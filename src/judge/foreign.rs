//! ProviderSpecs of platforms that shiftvet cannot ask.

use crate::finding::Report;
use crate::machine_api::FailureDomains;
use crate::machine_api::rules::machine::REFUSED;
use crate::source::{Node, Origin};

pub const UNSUPPORTED_PLATFORM: &str = "shiftvet can ask AWS, Azure and OpenStack only";

pub(super) fn check(spec: Node, domains: Option<&FailureDomains>, report: &mut Report) {
    let kind = spec.get_text("kind");
    let what = format!("the references in providerSpecs of kind {kind:?}");
    report.unverified(what, UNSUPPORTED_PLATFORM, true, spec.into());
    if kind != "GCPMachineProviderSpec" {
        return;
    }
    // The webhook's one rule about GCP references needs no cloud.
    let region = spec.get_text("region");
    // Insights archives mask the region.
    if region.bytes().all(|byte| byte == b'x') {
        return;
    }
    let listed = domains
        .into_iter()
        .flat_map(|domains| domains.gcp.iter())
        .map(|domain| (domain.zone.as_str(), domain.zone.origin));
    for (zone, at) in spec.get("zone").map(|zone| (zone.text(), Origin::from(zone))).into_iter().chain(listed) {
        if !zone.is_empty() && !zone.starts_with(region) {
            report.add(&REFUSED, at, format!("zone {zone:?} is not in region {region:?}"));
        }
    }
}
