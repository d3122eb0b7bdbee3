//! A machine's subnet and security groups, by id or by filter.

use std::collections::BTreeSet;

use crate::clouds::aws::Spec;
use crate::clouds::aws::facts::{Facts, SecurityGroup, Subnet, Tags};
use crate::clouds::aws::provider_spec::{Filter, Reference};
use crate::facts::{Fact, Table};
use crate::finding::{Report, Rule, rules, suggest};
use crate::openshift::machine_api::rules::machine::{INEFFECTIVE, REFUSED};
use crate::provider::MachineRequest;
use crate::yaml::Text;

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
        finds: "A security group that does not exist, filters that match none, or a group in another VPC than the subnet.",
        breaks: "The launch is refused, or the Node is cut off.",
        fix: "Use a group of the subnet's VPC.",
    }
}

/// A kind of EC2 object that a reference can select.
trait Selectable: Sized {
    const NOUN: &'static str;
    fn rule() -> &'static Rule;
    fn sources(facts: &Facts) -> (&Fact<Vec<Self>>, &Table<Vec<String>>);
    fn id(&self) -> &str;
    fn tags(&self) -> &Tags;
    /// The value that a filter of this name tests, for the filters that can be answered from the list.
    fn attribute(&self, filter: &str) -> Option<&str>;
}

impl Selectable for Subnet {
    const NOUN: &'static str = "subnet";
    fn rule() -> &'static Rule {
        &SUBNET_NOT_FOUND
    }
    fn sources(facts: &Facts) -> (&Fact<Vec<Self>>, &Table<Vec<String>>) {
        (&facts.subnets, &facts.filtered_subnets)
    }
    fn id(&self) -> &str {
        &self.id
    }
    fn tags(&self) -> &Tags {
        &self.tags
    }
    fn attribute(&self, filter: &str) -> Option<&str> {
        match filter {
            "subnet-id" => Some(&self.id),
            "vpc-id" => Some(&self.vpc),
            "availability-zone" | "availabilityZone" => Some(&self.zone),
            _ => None,
        }
    }
}

impl Selectable for SecurityGroup {
    const NOUN: &'static str = "security group";
    fn rule() -> &'static Rule {
        &GROUP_NOT_FOUND
    }
    fn sources(facts: &Facts) -> (&Fact<Vec<Self>>, &Table<Vec<String>>) {
        (&facts.security_groups, &facts.filtered_security_groups)
    }
    fn id(&self) -> &str {
        &self.id
    }
    fn tags(&self) -> &Tags {
        &self.tags
    }
    fn attribute(&self, filter: &str) -> Option<&str> {
        match filter {
            "group-id" => Some(&self.id),
            "group-name" => Some(&self.name),
            "vpc-id" => Some(&self.vpc),
            _ => None,
        }
    }
}

pub fn check(machine: &MachineRequest<Spec>, zone_exists: bool, facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    let zone = &spec.placement.availability_zone;
    if spec.subnet.arn.is_non_empty() && lead(&spec.subnet).is_none() {
        report
            .add(&REFUSED, &spec.subnet.arn, "is admitted, but the controller cannot use it; give `id` or `filters`")
            .unresolved();
    } else if spec.subnet.is_blank() && !machine.is_planned() {
        report.add(
            &INEFFECTIVE,
            &spec.subnet,
            "is not set, so the instance lands in the default VPC, outside the cluster",
        );
    }
    let subnets: Vec<&Subnet> = find(machine, &spec.subnet, None, facts, report);
    let in_zone = subnets.iter().find(|subnet| subnet.zone == zone.value);
    if let (Some(subnet), Some(name), None, true) = (subnets.first(), lead(&spec.subnet), in_zone, zone_exists) {
        let neighbours =
            facts.subnets.peek().into_iter().flatten().filter(|it| it.vpc == subnet.vpc && it.zone == zone.value);
        let draft = report.add(
            &SUBNET_ZONE,
            name,
            format!("subnet {name} is in {}, but the machine is in zone {zone}", subnet.zone),
        );
        draft
            .related(zone, "the machine's zone")
            .help(format!("the VPC's subnets there: {}", suggest::list(neighbours.map(label))));
    }
    let vpc = in_zone.or(subnets.first()).map(|subnet| &subnet.vpc);
    let mut strays = Vec::new();
    for reference in spec.security_groups.iter() {
        if reference.id.is_blank() && reference.filters.is_blank() {
            let at = if reference.id.is_written() { reference.id.origin } else { reference.origin };
            report.add(&INEFFECTIVE, at, "selects no security group; give `id` or `filters`");
        }
        let groups: Vec<&SecurityGroup> = find(machine, reference, vpc, facts, report);
        strays.extend(
            groups
                .first()
                .filter(|_| groups.iter().all(|group| Some(&group.vpc) != vpc))
                .zip(lead(reference))
                .map(|(group, name)| (&group.vpc, name)),
        );
    }
    // When every one of several groups is elsewhere, the subnet is the odd one out.
    let all_stray = strays.len() > 1 && strays.len() == spec.security_groups.len();
    for (vpc, (other, name)) in vpc.into_iter().cycle().zip(strays) {
        match lead(&spec.subnet).filter(|_| all_stray) {
            Some(subnet) => report.add(
                &GROUP_NOT_FOUND,
                subnet,
                format!("subnet {subnet} is in {vpc}, but its security groups are in {other}"),
            ),
            None => report.add(
                &GROUP_NOT_FOUND,
                name,
                format!("security group {name} is in {other}, but the subnet is in {vpc}"),
            ),
        };
    }
}

/// The subnets that a machine's reference selects, in any zone.
pub fn subnets_of<'f>(machine: &MachineRequest<Spec>, facts: &'f Facts, report: &mut Report) -> Vec<&'f Subnet> {
    find(machine, &machine.spec.subnet, None, facts, report)
}

/// The zones that the machine's subnet may put it in. Findings about them point at the subnet.
pub fn zones_of_subnet(machine: &MachineRequest<Spec>, facts: &Facts, report: &Report) -> Vec<Text> {
    let Some(name) = lead(&machine.spec.subnet) else { return Vec::new() };
    // What is wrong with the reference is for `check` to tell.
    let subnets = subnets_of(machine, facts, &mut Report::new(report.subject));
    let zones: BTreeSet<&String> = subnets.iter().map(|subnet| &subnet.zone).collect();
    zones.into_iter().map(|zone| name.with(zone.clone())).collect()
}

/// The value that tells most about what a reference selects.
pub fn lead(reference: &Reference) -> Option<&Text> {
    let mut values = reference.filters.iter().flat_map(|filter| filter.values.iter());
    let mut names = reference.filters.iter().map(|filter| &filter.name);
    reference
        .id
        .if_non_empty()
        .or_else(|| values.find_map(Text::if_non_empty))
        .or_else(|| names.find_map(Text::if_non_empty))
}

/// Reports each filter that lacks a name or values. Returns whether all of them can be evaluated.
pub fn check_filters(rule: &'static Rule, noun: &str, reference: &Reference, report: &mut Report) -> bool {
    let mut usable = true;
    for filter in reference.filters.iter() {
        let Filter { name, values } = &filter.value;
        usable &= name.is_non_empty() && values.is_non_empty() && !values.iter().any(Text::is_unread);
        // A failure domain's schema requires the name too.
        if name.is_blank() && !report.is_unresolved_at(name) {
            report.add(rule, name, format!("is missing or empty, so the filter selects no {noun}"));
        } else if name.is_non_empty() && values.is_blank() {
            report.add(rule, values, format!("is missing or empty, so the filter {name} selects no {noun}"));
        }
    }
    usable
}

fn label(object: &impl Selectable) -> String {
    object.tags().get("Name").map_or_else(|| object.id().to_owned(), |name| format!("{} ({name})", object.id()))
}

/// Everything that a reference selects. Empty when that has been reported, or could not be found out.
/// Suggestions keep to `vpc`.
fn find<'f, T: Selectable>(
    machine: &MachineRequest<Spec>,
    reference: &Reference,
    vpc: Option<&String>,
    facts: &'f Facts,
    report: &mut Report,
) -> Vec<&'f T> {
    let (listed, filtered) = T::sources(facts);
    // An id wins over filters.
    if !reference.id.is_non_empty() && !check_filters(T::rule(), T::NOUN, reference, report) {
        return Vec::new();
    }
    let Some(name) = lead(reference) else { return Vec::new() };
    let Some(all) = machine.look_up(T::NOUN, name, |_| listed.get(), report) else { return Vec::new() };
    let usable = || all.iter().filter(|it| vpc.is_none_or(|vpc| it.attribute("vpc-id") == Some(vpc)));
    let place = vpc.map_or("the region", String::as_str);
    if reference.id.is_non_empty() {
        let found: Vec<&T> = all.iter().filter(|it| it.id() == name.as_str()).collect();
        if found.is_empty() {
            let nearest = suggest::by_likeness(name, usable().map(T::id))
                .into_iter()
                .filter_map(|id| all.iter().find(|it| it.id() == id));
            report
                .not_found(T::rule(), T::NOUN, name, [])
                .help(format!("{place} has {}", suggest::list(nearest.map(label))));
        }
        return found;
    }
    let filters = &reference.filters;
    let local = all.first().is_none_or(|any| {
        filters.iter().all(|filter| filter.name.starts_with("tag:") || any.attribute(&filter.name).is_some())
    });
    let found: Vec<&T> = if local {
        all.iter().filter(|it| filters.iter().all(|filter| passes(*it, filter))).collect()
    } else {
        let key =
            serde_json::json!(filters.iter().map(|filter| (&filter.name, &filter.values.value)).collect::<Vec<_>>())
                .to_string();
        let Some(ids) = report.require_fact(filtered.get(&key), T::NOUN, name) else { return Vec::new() };
        all.iter().filter(|it| ids.is_some_and(|ids| ids.iter().any(|id| id == it.id()))).collect()
    };
    if found.is_empty() {
        let culprit =
            filters.iter().find(|filter| local && !all.iter().any(|it| passes(it, filter))).or(filters.first());
        let (key, value) =
            culprit.map_or(("", name), |filter| (filter.name.as_str(), filter.values.first().unwrap_or(&filter.name)));
        let help = local.then(|| {
            suggest::choices(value, &format!("values of {key} in {place}:"), usable().filter_map(|it| tested(it, key)))
        });
        report.add(T::rule(), value, format!("no {} matches the filter {key:?} = {value}", T::NOUN)).maybe_help(help);
    }
    found
}

fn tested<'a>(object: &'a impl Selectable, filter: &str) -> Option<&'a str> {
    filter
        .strip_prefix("tag:")
        .map_or_else(|| object.attribute(filter), |key| object.tags().get(key).map(String::as_str))
}

fn passes(object: &impl Selectable, filter: &Filter) -> bool {
    tested(object, &filter.name)
        .is_some_and(|value| filter.values.iter().any(|pattern| matches_wildcard(pattern, value)))
}

/// EC2's wildcards: `*` is any text, and `?` is at most one character.
fn matches_wildcard(pattern: &str, value: &str) -> bool {
    if !pattern.contains(['*', '?']) {
        return pattern == value;
    }
    let expression = regex::escape(pattern).replace(r"\*", ".*").replace(r"\?", ".?");
    regex::Regex::new(&format!("^{expression}$")).is_ok_and(|expression| expression.is_match(value))
}
