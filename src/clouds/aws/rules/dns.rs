//! The DNS that an install needs: Route 53's zones, and an existing VPC's resolver.

use super::subnets::ExistingVpc;
use crate::clouds::aws::Aws;
use crate::clouds::aws::facts::Facts;
use crate::finding::{Reason, Report, rules, suggest};
use crate::provider::Install;
use crate::yaml::Text;

rules! {
    ZONE = Error "aws-dns-zone" {
        finds: "A base domain without a public zone of exactly that name, or a `hostedZone` that is missing, of another domain or not tied to the VPC. Two public zones of one name get a warning.",
        breaks: "The installer stops.",
        fix: "Create or associate the zone, correct the domain, or set `publish: Internal`.",
    }
    RECORD_EXISTS = Error "aws-dns-record-exists" {
        finds: "Records below the cluster's domain that are in the zone already.",
        breaks: "The installer refuses it, since a cluster of that name exists or was not fully destroyed.",
        fix: "Use another name, or delete the records. For a cluster that runs, set `installed: true` in the settings.",
    }
    VPC_DNS = Error "aws-vpc-dns" {
        finds: "An existing VPC in which DNS support or DNS hostnames are switched off.",
        breaks: "The machines cannot resolve the cluster's private zone, and the bootstrap never ends.",
        fix: "Switch both on with `aws ec2 modify-vpc-attribute`.",
    }
}

const VPC_ATTRIBUTES: [&str; 2] = ["enableDnsSupport", "enableDnsHostnames"];

/// `vpc` is `None` unless the cluster goes into one that exists and was found.
pub fn check(install: &Install<Aws>, vpc: Option<&ExistingVpc>, facts: &Facts, report: &mut Report) {
    let subnet = vpc.and_then(|vpc| vpc.subnets.first());
    let vpc_id = subnet.map(|subnet| subnet.facts.vpc.as_str());
    if let Some(subnet) = subnet {
        check_resolver(&subnet.facts.vpc, &subnet.id, facts, report);
    }
    let own_dns = &install.platform.user_provisioned_dns;
    if let Some(domain) = install.public_domain(own_dns) {
        check_public_zone(install, &domain, facts, report);
    }
    // It has been refused unless there are subnets.
    if !(install.platform.subnets.is_blank() && install.platform.vpc.subnets.is_blank()) {
        check_hosted_zone(install, vpc_id, facts, report);
    }
}

fn check_resolver(vpc: &str, subnet: &Text, facts: &Facts, report: &mut Report) {
    let mut is_off = |attribute: &&str| {
        let lookup = facts.vpc_attributes.get(&format!("{vpc}/{attribute}"));
        report.optional_fact(lookup, format_args!("the DNS settings of {vpc}")) == Some(Some(&false))
    };
    let off: Vec<&str> = VPC_ATTRIBUTES.into_iter().filter(&mut is_off).collect();
    if !off.is_empty() {
        let text = format!("subnet {subnet} is in {vpc}, whose DNS is switched off: {}", suggest::list(off));
        report.add(&VPC_DNS, subnet, text).help("switch it on with `aws ec2 modify-vpc-attribute`");
    }
}

fn check_public_zone(install: &Install<Aws>, domain: &Text, facts: &Facts, report: &mut Report) {
    let lookup = facts.public_zones.get(domain);
    let Some(zones) = report.optional_fact(lookup, format_args!("the public DNS zone of {domain}")) else { return };
    match zones.map(Vec::as_slice).unwrap_or_default() {
        [] => {
            let help = "create it, or set `publish: Internal`; a private zone, or a parent domain's, does not do";
            report.add(&ZONE, domain, format!("Route 53 has no public zone named {domain}")).help(help);
        }
        [zone] => check_records(install, zone, facts, report),
        several => {
            let text = format!("Route 53 has several public zones named {domain}: {}", suggest::list(several));
            report
                .add(&ZONE, domain, text)
                .help("the installer takes the first, which may not be the delegated one")
                .warning();
        }
    }
}

fn check_hosted_zone(install: &Install<Aws>, vpc: Option<&str>, facts: &Facts, report: &mut Report) {
    let Some(written) = install.platform.hosted_zone.if_non_empty() else { return };
    if !install.platform.hosted_zone_role.is_blank() {
        let why = Reason::Limitation("it is read through `hostedZoneRole`, and shiftvet assumes no role for it");
        report.not_checked(format!("hosted zone {written}"), why, written);
        return;
    }
    let id = written.trim_start_matches("/hostedzone/");
    let Some(zone) = report.optional_fact(facts.hosted_zones.get(id), format_args!("hosted zone {written}")) else {
        return;
    };
    let cluster_domain = install.cluster_domain();
    let is_outside = |domain: &str| {
        cluster_domain.as_ref().is_some_and(|own| own.value != domain && !own.ends_with(&format!(".{domain}")))
    };
    let fault = match (zone, vpc) {
        (None, _) => "does not exist".to_owned(),
        (Some(zone), _) if is_outside(&zone.domain) => {
            format!("is for {}, which is neither the cluster's domain nor a parent of it", zone.domain)
        }
        (Some(zone), Some(vpc)) if !zone.vpcs.iter().any(|tied| tied == vpc) => {
            format!("is not associated with {vpc}, the VPC of the subnets")
        }
        _ => return check_records(install, id, facts, report),
    };
    report.add(&ZONE, written, format!("hosted zone {written} {fault}"));
}

fn check_records(install: &Install<Aws>, zone: &str, facts: &Facts, report: &mut Report) {
    let Some(domain) = install.cluster_domain() else { return };
    let lookup = facts.records.get(&format!("{zone}/{}", domain.value));
    let records = report.optional_fact(lookup, format_args!("that the DNS names below {domain} are free")).flatten();
    if let Some(records) = records.filter(|records| !records.is_empty()) {
        let text = format!("DNS zone {zone} already has records below {domain}: {}", suggest::list(records));
        let help = "use another name, or destroy the cluster that has this one";
        report.add(&RECORD_EXISTS, &domain, text).help(help).may_be_own();
    }
}
