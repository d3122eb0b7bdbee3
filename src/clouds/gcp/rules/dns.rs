//! The public DNS zone that an install writes its records to.

use crate::clouds::gcp::Gcp;
use crate::clouds::gcp::facts::Facts;
use crate::finding::{Report, rules, suggest};
use crate::provider::Install;

rules! {
    ZONE_NOT_FOUND = Error "gcp-dns-zone-not-found" {
        class: Existence,
        finds: "A base domain for which the project has no public zone in Cloud DNS.",
        breaks: "The installer refuses it.",
        fix: "Use a domain that the message lists, create the zone, or set `publish: Internal`.",
    }
    RECORD_EXISTS = Error "gcp-dns-record-exists" {
        finds: "A cluster whose `api` record is already in the public zone.",
        breaks: "The installer refuses it, since a cluster of that name exists or was not fully destroyed.",
        fix: "Use another name, or delete the record. For a cluster that runs, set `installed: true` in the settings.",
    }
}

pub fn check(install: &Install<Gcp>, facts: &Facts, report: &mut Report) {
    let Some(base_domain) = &install.public_domain(&install.platform.user_provisioned_dns) else { return };
    let domain = base_domain.as_str();
    let Some(zones) = report.require_fact(facts.public_dns_zones.get(), "the DNS zone of", base_domain) else { return };
    let Some(zone) = zones.get(domain) else {
        let help = suggest::choices(domain, "it has zones for", zones.keys().map(String::as_str));
        let text = format!("the project has no public DNS zone for {base_domain}");
        report.add(&ZONE_NOT_FOUND, base_domain, text).help(help);
        return;
    };
    let Some(own_domain) = install.cluster_domain() else { return };
    let host = own_domain.with(format!("api.{}", own_domain.value));
    let lookup = facts.dns_records.get(&format!("{zone}/{}", host.value));
    if let Some(Some(_)) = report.optional_fact(lookup, format_args!("that the DNS name {host} is free")) {
        let text = format!("DNS zone {zone} already has a record for {host}");
        report
            .add(&RECORD_EXISTS, &host, text)
            .help("use another name, or destroy the cluster that has this one")
            .may_be_own();
    }
}
