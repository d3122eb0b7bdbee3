//! Floating IPs, of the API, of ingress and of a machine.

use std::net::IpAddr;

use crate::clouds::openstack::PlatformConfig;
use crate::clouds::openstack::facts::{Facts, FloatingIp, Network};
use crate::finding::schema_rules::REQUIRED;
use crate::finding::{Report, rules, suggest};
use crate::openshift::install_config::rules::address;
use crate::yaml::Text;

rules! {
    FLOATING_IP = Error "openstack-floating-ip" {
        finds: "A floating IP that the project does not hold, that is in use, or that is on another network.",
        breaks: "It cannot be attached, and the API or ingress is unreachable.",
        fix: "Create one with `openstack floating ip create`.",
    }
}

pub fn check_for_install(platform: &PlatformConfig, external: Option<&Network>, facts: &Facts, report: &mut Report) {
    let api = &platform.api_floating_ip;
    let ingress = &platform.ingress_floating_ip;
    if api.is_non_empty() && api == ingress {
        report.add(&FLOATING_IP, ingress, format!("{ingress} is also the API's floating IP")).related(api, "used here");
    }
    for field in [api, ingress] {
        if field.parse::<IpAddr>().is_ok() {
            report.require_as(&REQUIRED, &platform.external_network, "with a floating IP");
        }
        let Some(floating_ip) = find(field, facts, report) else { continue };
        let fault = if floating_ip.in_use {
            "is already in use"
        } else if external.is_some_and(|network| network.tagged.id != floating_ip.network) {
            "is not on the external network"
        } else {
            continue;
        };
        report
            .add(&FLOATING_IP, field, format!("floating IP {field} {fault}"))
            .help(list_unused(facts))
            .may_be_own_if(floating_ip.in_use);
    }
}

/// It only has to exist: a running Machine's own floating IP is rightly in use.
pub fn check_for_machine(field: &Text, facts: &Facts, report: &mut Report) {
    find(field, facts, report);
}

fn find<'f>(field: &Text, facts: &'f Facts, report: &mut Report) -> Option<&'f FloatingIp> {
    let wanted = address(field, report)?;
    let held = report.require_fact(facts.floating_ips.get(), "floating IP", field)?;
    let found = held.iter().find(|floating_ip| floating_ip.address == wanted);
    if found.is_none() {
        let text = format!("floating IP {field} does not exist in this project");
        report.add(&FLOATING_IP, field, text).help(list_unused(facts)).nonexistent();
    }
    found
}

fn list_unused(facts: &Facts) -> String {
    let unused = facts.floating_ips.peek().into_iter().flatten().filter(|floating_ip| !floating_ip.in_use);
    format!("unused floating IPs: {}", suggest::list(unused.map(|floating_ip| floating_ip.address)))
}
