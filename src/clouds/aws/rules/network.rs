//! A machine's subnet and security groups.

use std::collections::BTreeSet;

use super::selection::{Selectable, select, selected_at_hand};
use crate::clouds::aws::Spec;
use crate::clouds::aws::defaults::{self, CLUSTER_TAG};
use crate::clouds::aws::facts::{Facts, SecurityGroup, Subnet, Tags};
use crate::clouds::aws::provider_spec::Reference;
use crate::facts::{Fact, Indexed, Table};
use crate::finding::{Reason, Report, Rule, rules, suggest};
use crate::openshift::machine_api::rules::machine::{INEFFECTIVE, NO_EGRESS, REFUSED};
use crate::openshift::{Release, Role};
use crate::provider::MachineRequest;
use crate::yaml::{List, Text};

rules! {
    SUBNET_NOT_FOUND = Error "aws-subnet-not-found" {
        class: Reference,
        finds: "A subnet id that the region does not have, or filters that match no subnet.",
        breaks: "The Machine goes to Failed.",
        fix: "Use the id or name that the message suggests. Generated names changed in 4.16.",
    }
    SUBNET_ZONE = Error "aws-subnet-zone" {
        finds: "A subnet in another zone than its machine.",
        breaks: "The launch is refused, or the machine runs in a zone that nobody asked for.",
        fix: "Use a subnet of the machine's zone.",
    }
    GROUP_NOT_FOUND = Error "aws-security-group-not-found" {
        class: Existence,
        finds: "A security group that does not exist, filters that match none, a group that is not for the subnet's VPC, or no group at all. A warning for a generated name of another release, beside those that are found.",
        breaks: "The launch is refused, or the Node is cut off.",
        fix: "Use a group of the subnet's VPC.",
    }
}

impl Indexed for Subnet {
    fn entries(&self) -> impl Iterator<Item = (String, &str)> {
        self.tested_values()
    }
}

impl Selectable for Subnet {
    const NOUN: &'static str = "subnet";
    const NOT_FOUND: &'static Rule = &SUBNET_NOT_FOUND;

    fn all(facts: &Facts) -> &Fact<Vec<Self>> {
        &facts.subnets
    }

    fn ids_by_filters(facts: &Facts) -> &Table<Vec<String>> {
        &facts.filtered_subnets
    }

    fn id(&self) -> &str {
        &self.id
    }

    fn vpc(&self) -> &str {
        &self.vpc
    }

    fn tags(&self) -> &Tags {
        &self.tags
    }

    fn attribute(&self, filter_name: &str) -> Option<&str> {
        match filter_name {
            "subnet-id" => Some(&self.id),
            "vpc-id" => Some(&self.vpc),
            "availability-zone" | "availabilityZone" => Some(&self.zone),
            _ => None,
        }
    }
}

impl Indexed for SecurityGroup {
    fn entries(&self) -> impl Iterator<Item = (String, &str)> {
        self.tested_values()
    }
}

impl Selectable for SecurityGroup {
    const NOUN: &'static str = "security group";
    const NOT_FOUND: &'static Rule = &GROUP_NOT_FOUND;

    fn all(facts: &Facts) -> &Fact<Vec<Self>> {
        &facts.security_groups
    }

    fn ids_by_filters(facts: &Facts) -> &Table<Vec<String>> {
        &facts.filtered_security_groups
    }

    fn id(&self) -> &str {
        &self.id
    }

    fn vpc(&self) -> &str {
        &self.vpc
    }

    fn tags(&self) -> &Tags {
        &self.tags
    }

    fn attribute(&self, filter_name: &str) -> Option<&str> {
        match filter_name {
            "group-id" => Some(&self.id),
            "group-name" => Some(&self.name),
            "vpc-id" => Some(&self.vpc),
            _ => None,
        }
    }
}

/// `usable_zone` is the zone that the machine names, if that is known to be usable.
pub fn check(machine: &MachineRequest<Spec>, usable_zone: Option<&Text>, facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    check_subnet_is_given(machine, report);
    if let Some(infra_id) = cluster_of_another_region(machine, facts, report)
        && let Some(subnet) = spec.subnet.identifier()
    {
        let region = &spec.placement.region;
        let text = format!(
            "no subnet matches {subnet}, and nothing of cluster {infra_id:?} is in {}: no subnet and no security group",
            region.value
        );
        let help =
            "if this was copied from another cluster, correct `placement.region` and the zone, or else the infra ID";
        report.add(&SUBNET_NOT_FOUND, subnet, text).related(region, "the region").help(help);
        return;
    }
    let subnets: Vec<&Subnet> = select(machine, &spec.subnet, None, facts, report);
    let in_zone = subnets.iter().find(|subnet| subnet.zone == spec.placement.availability_zone.value);
    if in_zone.is_none()
        && let Some(zone) = usable_zone
        && let Some(subnet) = subnets.first()
        && let Some(name) = spec.subnet.identifier()
    {
        report_other_zone(name, subnet, zone, facts, report);
    }
    let vpc = in_zone.or(subnets.first()).map(|subnet| subnet.vpc.as_str());
    check_security_groups(machine, vpc, facts, report);
    if !machine.is_planned() && !spec.public_ip.value && !spec.public_ip.is_unread() {
        // Asking beside the subnets, not after them, saves a round trip.
        facts.route_tables.want();
        in_zone.or(subnets.first()).into_iter().for_each(|subnet| check_way_out(spec, subnet, facts, report));
    }
}

/// For a machine that asks for no public address.
fn check_way_out(spec: &Spec, subnet: &Subnet, facts: &Facts, report: &mut Report) {
    let Some(name) = spec.subnet.identifier() else { return };
    let gives_address = if spec.public_ip.is_written() { Some(false) } else { subnet.gives_public_ips };
    let what = "that machines without a public address are in private subnets";
    if gives_address == Some(true)
        || !report.optional_fact(facts.route_tables.get(), what).is_some_and(|tables| subnet.is_public(tables))
    {
        return;
    }
    if report.optional_fact(gives_address.ok_or(Reason::Limitation("the facts do not say")), what).is_some() {
        let text = format!(
            "subnet {name} is public, and neither it nor the machine gives a public address, so there is no way out"
        );
        report.add(&NO_EGRESS, name, text).help("use a private subnet, or set `publicIp: true`");
    }
}

/// The one that it would launch in, if the facts at hand tell.
pub fn subnet_at_hand<'f>(spec: &Spec, facts: &'f Facts) -> Option<&'f Subnet> {
    let selected: Vec<&Subnet> = selected_at_hand(&spec.subnet, facts);
    selected.iter().find(|subnet| subnet.zone == spec.placement.availability_zone.value).or(selected.first()).copied()
}

/// The infra ID in the machine's tags, if neither its references nor that ID find anything in the region.
fn cluster_of_another_region<'s>(
    machine: &MachineRequest<'s, Spec>,
    facts: &Facts,
    report: &Report,
) -> Option<&'s str> {
    let spec = machine.spec;
    let infra_id = spec.tags.iter().find_map(|tag| tag.name.if_present()?.strip_prefix(CLUSTER_TAG))?;
    let is_of_cluster = |tags: &Tags| {
        let name = tags.get("Name").and_then(|name| name.strip_prefix(infra_id));
        name.is_some_and(|rest| rest.starts_with('-'))
            || tags.keys().any(|key| key.strip_prefix(CLUSTER_TAG) == Some(infra_id))
    };
    let mut unheard = Report::new(report.subject);
    let is_subnet_missing = select::<Subnet>(machine, &spec.subnet, None, facts, &mut unheard).is_empty();
    if machine.is_planned() || !is_subnet_missing || !unheard.has_errors() || spec.security_groups.is_empty() {
        return None;
    }
    let (subnets, groups) = (facts.subnets.peek()?, facts.security_groups.peek()?);
    let mut selected =
        spec.security_groups.iter().map(|group| select::<SecurityGroup>(machine, group, None, facts, &mut unheard));
    let mut tags = subnets.iter().map(Subnet::tags).chain(groups.iter().map(SecurityGroup::tags));
    (selected.all(|groups| groups.is_empty()) && !tags.any(is_of_cluster)).then_some(infra_id)
}

fn check_subnet_is_given(machine: &MachineRequest<Spec>, report: &mut Report) {
    let subnet = &machine.spec.subnet;
    if subnet.arn.is_non_empty() && subnet.identifier().is_none() {
        let text = "is admitted, but the controller cannot use it; give `id` or `filters`";
        report.add(&REFUSED, &subnet.arn, text).unresolved();
    } else if subnet.is_blank() && !machine.is_planned() {
        report.add(&INEFFECTIVE, subnet, "is not set, so the instance lands in the default VPC, outside the cluster");
    }
}

fn report_other_zone(name: &Text, subnet: &Subnet, zone: &Text, facts: &Facts, report: &mut Report) {
    let all = facts.subnets.peek().map(Vec::as_slice).unwrap_or_default();
    let in_zone = all.iter().filter(|other| other.vpc == subnet.vpc && other.zone == zone.value);
    let text = format!("subnet {name} is in {}, but the machine is in zone {zone}", subnet.zone);
    let help = format!("the VPC's subnets there: {}", suggest::list(in_zone.map(Subnet::label)));
    report.add(&SUBNET_ZONE, name, text).related(zone, "the machine's zone").help(help);
}

/// A reference that selects security groups of other VPCs only.
struct ForeignGroup<'a> {
    name: &'a Text,
    vpc: &'a str,
}

fn check_security_groups(machine: &MachineRequest<Spec>, subnet_vpc: Option<&str>, facts: &Facts, report: &mut Report) {
    let references = &machine.spec.security_groups;
    if references.is_blank() {
        report.missing(
            &GROUP_NOT_FOUND,
            references.origin,
            "to list a security group; the controller launches nothing without",
        );
    }
    let mut foreign = Vec::new();
    for reference in references.iter() {
        if let Some(name) = name_of_other_scheme(reference, references, facts) {
            let text = format!("no security group is named {name}; the cluster's are named in another release's way");
            report.add(&GROUP_NOT_FOUND, name, text).help("the controller skips it, so it can be removed").warning();
            continue;
        }
        if reference.id.is_blank() && reference.filters.is_blank() {
            let at = if reference.id.is_written() { reference.id.origin } else { reference.origin };
            report.add(&INEFFECTIVE, at, "selects no security group; give `id` or `filters`");
        }
        let groups: Vec<&SecurityGroup> = select(machine, reference, subnet_vpc, facts, report);
        if groups.iter().all(|group| Some(group.vpc()) != subnet_vpc)
            && let Some(group) = groups.first()
            && let Some(name) = reference.identifier()
            && !subnet_vpc.is_some_and(|vpc| may_be_lent_to(vpc, &groups, facts, report))
        {
            foreign.push(ForeignGroup { name, vpc: &group.vpc });
        }
    }
    if let Some(subnet_vpc) = subnet_vpc {
        report_foreign_groups(machine.spec, subnet_vpc, &foreign, report);
    }
}

/// An answer that is still to come counts as no, since the rules run again with it.
fn may_be_lent_to(vpc: &str, groups: &[&SecurityGroup], facts: &Facts, report: &mut Report) -> bool {
    let mut is_lent = false;
    for SecurityGroup { id, .. } in groups {
        let vpcs = report.optional_fact(facts.group_associations.get(id), format_args!("the other VPCs of {id}"));
        is_lent |= vpcs.flatten().is_some_and(|vpcs| vpcs.iter().any(|other| other == vpc));
    }
    is_lent
}

/// Some installers wrote the groups' names both from before 4.16 and from after. Returns such a name if it finds
/// nothing, while the other scheme's groups are all listed and found.
fn name_of_other_scheme<'r>(reference: &'r Reference, all: &List<Reference>, facts: &Facts) -> Option<&'r Text> {
    let is_found = |reference: &Reference| !selected_at_hand::<SecurityGroup>(reference, facts).is_empty();
    let name = reference.identifier().filter(|_| reference.id.is_blank() && !is_found(reference))?;
    let is_listed_and_found = |wanted: String| {
        all.iter().any(|other| other.identifier().is_some_and(|name| name.value == wanted) && is_found(other))
    };
    let is_replaced = |own: &[&str], others: &[&str]| {
        let infra_id = own.iter().find_map(|suffix| name.strip_suffix(suffix)?.strip_suffix('-'));
        infra_id.is_some_and(|infra_id| others.iter().all(|suffix| is_listed_and_found(format!("{infra_id}-{suffix}"))))
    };
    let has_stand_in = [Role::Master, Role::Worker].into_iter().any(|role| {
        let [old, new] = [Release::OLDEST, Release::NEWEST].map(|release| defaults::security_groups(release, role));
        is_replaced(old, new) || is_replaced(new, old)
    });
    has_stand_in.then_some(name)
}

fn report_foreign_groups(spec: &Spec, subnet_vpc: &str, foreign: &[ForeignGroup], report: &mut Report) {
    // When every one of several groups is elsewhere, it is the subnet that is wrong.
    let all_are_foreign = foreign.len() > 1 && foreign.len() == spec.security_groups.len();
    for ForeignGroup { name, vpc } in foreign {
        if all_are_foreign && let Some(subnet) = spec.subnet.identifier() {
            let text = format!("subnet {subnet} is in {subnet_vpc}, but its security groups are in {vpc}");
            report.add(&GROUP_NOT_FOUND, subnet, text);
        } else {
            let text = format!("security group {name} is in {vpc}, but the subnet is in {subnet_vpc}");
            report.add(&GROUP_NOT_FOUND, *name, text);
        }
    }
}

/// The subnets that a machine's reference selects, in any zone. What is wrong with it is left for [`check`] to tell.
pub fn subnets_of<'f>(machine: &MachineRequest<Spec>, facts: &'f Facts, report: &Report) -> Vec<&'f Subnet> {
    select(machine, &machine.spec.subnet, None, facts, &mut Report::new(report.subject))
}

/// The zones that the machine's subnet may put it in. Findings about them point at the subnet.
pub fn zones_of_subnet(machine: &MachineRequest<Spec>, facts: &Facts, report: &Report) -> Vec<Text> {
    let Some(name) = machine.spec.subnet.identifier() else { return Vec::new() };
    let subnets = subnets_of(machine, facts, report);
    let zones: BTreeSet<&String> = subnets.iter().map(|subnet| &subnet.zone).collect();
    zones.into_iter().map(|zone| name.with(zone.clone())).collect()
}
