//! The few rules about platforms that have no folder in `clouds/`. None of them needs the cloud.

use super::machine::{REFUSED, check_unique};
use crate::finding::Report;
use crate::openshift::machine_api::ControlPlaneMachines;
use crate::openshift::platform::FailureDomains;
use crate::yaml::Node;

pub fn check_provider_spec(spec: Node, report: &mut Report) {
    check_gcp_zones(spec, spec.get("zone"), report);
}

pub(super) fn check_domains(domains: &FailureDomains, report: &mut Report) {
    for domain in domains.gcp.iter() {
        report.require_present(&domain.zone);
    }
    for named in [&domains.vsphere, &domains.nutanix] {
        for domain in named.iter() {
            report.require_present(&domain.name);
        }
        check_unique(named.iter().map(|domain| &domain.name), report);
    }
}

pub fn check_domain_zones(machines: &ControlPlaneMachines, report: &mut Report) {
    let Some(provider_spec) = report.node(&machines.spec.provider_spec.payload) else { return };
    let listed = machines.failure_domains.gcp.iter().filter_map(|domain| domain.zone.if_present());
    let zones: Vec<Node> = listed.filter_map(|zone| report.node(zone)).collect();
    check_gcp_zones(provider_spec, zones, report);
}

fn check_gcp_zones<'d>(spec: Node, zones: impl IntoIterator<Item = Node<'d>>, report: &mut Report) {
    let region = spec.get_text("region");
    // Insights archives mask the region.
    if spec.get_text("kind") != "GCPMachineProviderSpec" || region.bytes().all(|byte| byte == b'x') {
        return;
    }
    for zone in zones {
        if !zone.text().is_empty() && !zone.text().starts_with(region) {
            report.add(&REFUSED, zone, format!("zone {:?} is not in region {region:?}", zone.text()));
        }
    }
}
