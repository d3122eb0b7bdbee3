//! The public DNS zone that an install writes its records to.

use super::resources::{GROUP, group_path, in_group};
use crate::clouds::azure::Azure;
use crate::clouds::azure::facts::{Facts, path};
use crate::finding::{Report, rules};
use crate::provider::Install;
use crate::yaml::Text;

rules! {
    ZONE_NOT_FOUND = Error "azure-dns-zone-not-found" {
        finds: "A base domain for which `baseDomainResourceGroupName` has no public DNS zone.",
        breaks: "The install fails, after the network has been built.",
        fix: "Correct the domain or the group, create the zone, or set `publish: Internal`.",
    }
    RECORD_EXISTS = Error "azure-dns-record-exists" {
        finds: "A cluster whose `api` record is already in the public zone.",
        breaks: "The installer refuses it, since a cluster of that name exists or was not fully destroyed.",
        fix: "Use another name, or delete the record. For a cluster that runs, set `installed: true` in the settings.",
    }
}

pub fn check(install: &Install<Azure>, group: &Text, facts: &Facts, report: &mut Report) {
    let lookup = facts.resources.get(&group_path(group));
    if let Some(None) = report.optional_fact(lookup, format_args!("resource group {group}")) {
        report.add(&GROUP, group, format!("resource group {group} does not exist")).nonexistent();
        return;
    }
    let Some(domain) = install.public_domain(&install.platform.user_provisioned_dns) else { return };
    let zone = in_group(group, "Microsoft.Network", "dnszones", &domain);
    if let Some(None) = report.optional_fact(facts.resources.get(&zone), format_args!("the DNS zone of {domain}")) {
        let text = format!("resource group {group} has no public DNS zone named {domain}");
        report
            .add(&ZONE_NOT_FOUND, &domain, text)
            .related(group, "the group")
            .help("`az network dns zone list` has those there are");
        return;
    }
    let Some(own_domain) = install.cluster_domain() else { return };
    let record = format!("api.{}", install.config.metadata.name.value);
    let host = own_domain.with(format!("api.{}", own_domain.value));
    for kind in ["CNAME", "A", "AAAA"] {
        let lookup = facts.dns_records.get(&format!("{zone}{}", path([kind, &record])));
        if let Some(Some(_)) = report.optional_fact(lookup, format_args!("that the DNS name {host} is free")) {
            let help = "use another name, or destroy the cluster that has this one";
            report
                .add(&RECORD_EXISTS, &host, format!("the DNS zone already has a record for {host}"))
                .help(help)
                .may_be_own();
        }
    }
}
