//! Networks, subnets and security groups, by id, name or filter.

use super::compute::only;
use super::install::check_floating_ip;
use crate::clouds::openstack::facts::{Facts, Network, Subnet, Tagged};
use crate::clouds::openstack::provider_spec::Filter;
use crate::clouds::openstack::{Spec, provider_spec as spec};
use crate::facts::Fact;
use crate::finding::{Reason, Report, Rule, rules, suggest};
use crate::openshift::machine_api::rules::machine::INEFFECTIVE;
use crate::provider::MachineRequest;
use crate::yaml::{Field, Origin, Text};

rules! {
    NETWORK_NOT_FOUND = Error "openstack-network-not-found" {
        class: Reference,
        finds: "A network that does not exist, or that the project cannot see.",
        breaks: "The Machine stays in Provisioning for ever.",
        fix: "Use one from `openstack network list`, or have it shared with the project.",
    }
    SUBNET_NOT_FOUND = Error "openstack-subnet-not-found" {
        class: Reference,
        finds: "A subnet that does not exist, or that the project cannot see.",
        breaks: "The Machine stays in Provisioning for ever.",
        fix: "Use one from `openstack subnet list`.",
    }
    SUBNET_MISMATCH = Error "openstack-subnet-mismatch" {
        finds: "A subnet on another network than the one given, an address outside its subnet, or a range that is not in `machineNetwork`.",
        breaks: "The port cannot be created, or the Nodes' addresses are not recognised.",
        fix: "Make the two agree.",
    }
    GROUP_NOT_FOUND = Error "openstack-security-group-not-found" {
        class: Existence,
        finds: "A security group that does not exist, or that the project cannot see.",
        breaks: "The Machine stays in Provisioning for ever.",
        fix: "Use one from `openstack security group list`.",
    }
}

/// A kind of Neutron object that a filter can select.
pub trait Selectable: Sized {
    const NOUN: &'static str;
    fn rule() -> &'static Rule;
    fn listed(facts: &Facts) -> &Fact<Vec<Self>>;
    fn tagged(&self) -> &Tagged;
    fn fits(&self, _: &Filter) -> bool {
        true
    }
}

impl Selectable for Network {
    const NOUN: &'static str = "network";
    fn rule() -> &'static Rule {
        &NETWORK_NOT_FOUND
    }
    fn listed(facts: &Facts) -> &Fact<Vec<Self>> {
        &facts.networks
    }
    fn tagged(&self) -> &Tagged {
        &self.tagged
    }
}

impl Selectable for Tagged {
    const NOUN: &'static str = "security group";
    fn rule() -> &'static Rule {
        &GROUP_NOT_FOUND
    }
    fn listed(facts: &Facts) -> &Fact<Vec<Self>> {
        &facts.security_groups
    }
    fn tagged(&self) -> &Tagged {
        self
    }
}

impl Selectable for Subnet {
    const NOUN: &'static str = "subnet";
    fn rule() -> &'static Rule {
        &SUBNET_NOT_FOUND
    }
    fn listed(facts: &Facts) -> &Fact<Vec<Self>> {
        &facts.subnets
    }
    fn tagged(&self) -> &Tagged {
        &self.tagged
    }
    fn fits(&self, filter: &Filter) -> bool {
        let mode = |wanted: &Text, has: &Option<String>| wanted.is_empty() || has.as_ref() == Some(wanted);
        [0, if self.cidr.addr().is_ipv4() { 4 } else { 6 }].contains(&filter.ip_version.value)
            && (filter.cidr.is_empty() || filter.cidr.parse().ok() == Some(self.cidr))
            && (filter.gateway_ip.is_empty()
                || self.gateway.is_some() && filter.gateway_ip.parse().ok() == self.gateway)
            && mode(&filter.ipv6_address_mode, &self.ipv6_address_mode)
            && mode(&filter.ipv6_ra_mode, &self.ipv6_ra_mode)
    }
}

/// A filter, with the id and name that win over its own.
pub struct Selection<'a> {
    id: &'a Text,
    name: &'a Text,
    filter: &'a Filter,
}

impl<'a> Selection<'a> {
    pub fn new(id: Option<&'a Text>, name: Option<&'a Text>, filter: &'a Filter) -> Self {
        let winner = |own: Option<&'a Text>, other: &'a Text| own.filter(|own| !own.is_blank()).unwrap_or(other);
        Self { id: winner(id, &filter.id), name: winner(name, &filter.name), filter }
    }

    /// The values that select, the most telling first.
    fn terms(&self) -> impl Iterator<Item = &'a Text> {
        let Filter {
            tags, tags_any, cidr, description, project_id, tenant_id, not_tags, not_tags_any, gateway_ip, ..
        } = self.filter;
        [
            self.id,
            self.name,
            tags,
            tags_any,
            cidr,
            gateway_ip,
            description,
            project_id,
            tenant_id,
            not_tags,
            not_tags_any,
        ]
        .into_iter()
        .filter(|it| !it.is_blank())
    }

    pub fn lead(&self) -> Option<&'a Text> {
        self.terms().next()
    }

    fn selects(&self, object: &Tagged) -> bool {
        let filter = self.filter;
        let equal = |wanted: &Text, has: &str| wanted.is_empty() || wanted.as_str() == has;
        let has = |tag: &str| object.tags.iter().any(|it| it == tag);
        let (all, any) = (|tags: &Text| tags.split(',').all(has), |tags: &Text| tags.split(',').any(has));
        equal(self.id, &object.id)
            && equal(self.name, &object.name)
            && equal(&filter.description, &object.description)
            && equal(filter.project_id.if_non_empty().unwrap_or(&filter.tenant_id), &object.project)
            && (filter.tags.is_empty() || all(&filter.tags))
            && (filter.tags_any.is_empty() || any(&filter.tags_any))
            && (filter.not_tags.is_empty() || !all(&filter.not_tags))
            && (filter.not_tags_any.is_empty() || !any(&filter.not_tags_any))
    }

    /// Everything that it selects. Empty when that has been reported, or could not be found out.
    pub fn find<'f, T: Selectable>(&self, facts: &'f Facts, report: &mut Report) -> Vec<&'f T> {
        let Some(lead) = self.lead().filter(|_| self.terms().all(Text::is_present)) else { return Vec::new() };
        let Some(listed) = report.require_fact(T::listed(facts).get(), T::NOUN, lead) else { return Vec::new() };
        let found: Vec<&T> = listed.iter().filter(|it| self.selects(it.tagged()) && it.fits(self.filter)).collect();
        if found.is_empty() {
            self.report_none::<T>(lead, listed.iter().map(T::tagged).collect(), report);
        }
        found
    }

    fn report_none<T: Selectable>(&self, lead: &Text, known: Vec<&Tagged>, report: &mut Report) {
        let (rule, noun) = (T::rule(), T::NOUN);
        let unknown = |text: &Text, of: fn(&Tagged) -> &str| {
            text.is_non_empty() && !known.iter().any(|it| of(it) == text.as_str())
        };
        if unknown(self.id, |it| &it.id) {
            let named = known.iter().filter(|it| it.name == self.id.value).collect::<Vec<_>>();
            let shown = if named.is_empty() { known.iter().collect() } else { named };
            let help =
                format!("the cloud has {}", suggest::list(shown.iter().map(|it| format!("{} ({})", it.id, it.name))));
            report.not_found(rule, noun, self.id, []).help(help);
        } else if unknown(self.name, |it| &it.name) {
            let draft = report.not_found(rule, noun, self.name, known.iter().map(|it| it.name.as_str()));
            if let Some(object) = known.iter().find(|it| it.id == self.name.value) {
                draft.help(format!("that is the id of {:?}; write the name", object.name));
            }
        } else {
            let at = self
                .terms()
                .find(|term| !std::ptr::eq(*term, self.id) && !std::ptr::eq(*term, self.name))
                .unwrap_or(lead);
            let text = format!("no {noun} that these credentials can see matches {}", suggest::list(self.terms()));
            let tags = known.iter().flat_map(|it| &it.tags).map(String::as_str);
            let by_tag = self.filter.tags.if_non_empty().or(self.filter.tags_any.if_non_empty());
            report
                .add(rule, at, text)
                .maybe_help(by_tag.map(|wanted| suggest::choices(wanted, "the tags in use are", tags)));
        }
    }

    /// The one object that it selects.
    pub fn find_one<'f, T: Selectable>(&self, facts: &'f Facts, report: &mut Report) -> Option<&'f T> {
        only(T::NOUN, self.lead()?, &self.find::<T>(facts, report), |it| &it.tagged().id, report)
    }

    /// Speaks up about an entry of a list that [`Self::find`] has nothing to go by for.
    fn check_not_empty<T: Selectable>(&self, entry: Origin, report: &mut Report) {
        if self.lead().is_some() {
            return;
        }
        let Filter { ip_version, ipv6_address_mode, ipv6_ra_mode, .. } = self.filter;
        if ip_version.is_blank() && ipv6_address_mode.is_blank() && ipv6_ra_mode.is_blank() {
            report.add(&INEFFECTIVE, entry, format!("has no id, name or filter that says which {} is meant", T::NOUN));
        } else {
            let what = format!("the {} that is chosen by its IP version or IPv6 mode alone", T::NOUN);
            report.not_checked(what, Reason::Limitation("shiftvet needs an id, a name, a tag or a range"), entry);
        }
    }

    fn is_yet_to_be_created(&self, machine: &MachineRequest<Spec>) -> bool {
        self.terms().any(|term| machine.creates.contains(&term.value))
    }
}

pub fn check(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    let no_filter = Filter::default();
    let by_id = |id| Selection::new(Some(id), None, &no_filter);
    // The networks that the machine is attached to; `None` for one that could not be told.
    let mut attached: Vec<Option<&str>> = Vec::new();
    for network in spec.networks.iter() {
        attached.extend(check_network(machine, network, facts, report));
    }
    for port in spec.ports.iter() {
        let network = by_id(&port.network_id).find_one::<Network>(facts, report);
        attached.push(network.map(|network| network.tagged.id.as_str()));
        for fixed in port.fixed_ips.iter() {
            if fixed.ip_address.is_blank() {
                by_id(&fixed.subnet_id).check_not_empty::<Subnet>(fixed.origin, report);
            }
            let found = by_id(&fixed.subnet_id).find::<Subnet>(facts, report);
            let subnet = on_network(found, network, &fixed.subnet_id, report).first().copied();
            let address = crate::openshift::install_config::rules::address(&fixed.ip_address, report);
            if let Some((subnet, _)) = subnet.zip(address).filter(|(subnet, address)| !subnet.cidr.contains(address)) {
                report.add(
                    &SUBNET_MISMATCH,
                    &fixed.ip_address,
                    format!("{} is outside its subnet, {}", fixed.ip_address, subnet.cidr),
                );
            }
        }
        for id in port.security_groups.iter() {
            by_id(id).check_not_empty::<Tagged>(id.origin, report);
            by_id(id).find::<Tagged>(facts, report);
        }
    }
    if let Some(primary) = by_id(&spec.primary_subnet).find_one::<Subnet>(facts, report)
        && attached.iter().all(|network| network.is_some_and(|id| id != primary.network))
    {
        let text = format!("subnet {} is on none of the machine's networks", spec.primary_subnet);
        report.add(&SUBNET_MISMATCH, &spec.primary_subnet, text).warning();
    }
    check_floating_ip(&spec.floating_ip, false, None, facts, report);
    for group in spec.security_groups.iter() {
        let selection = Selection::new(Some(&group.uuid), Some(&group.name), &group.filter);
        selection.check_not_empty::<Tagged>(group.origin, report);
        if !selection.is_yet_to_be_created(machine) {
            selection.find::<Tagged>(facts, report);
        }
    }
}

/// Returns the id of the network of each port that the entry makes, where that can be told.
fn check_network<'f>(
    machine: &MachineRequest<Spec>,
    entry: &spec::Network,
    facts: &'f Facts,
    report: &mut Report,
) -> Vec<Option<&'f str>> {
    let wanted = Selection::new(Some(&entry.uuid), None, &entry.filter);
    let network = wanted.find_one::<Network>(facts, report);
    let names_subnet = |it: &Field<spec::Subnet>| Selection::new(Some(&it.uuid), None, &it.filter).lead().is_some();
    let told = wanted.lead().is_some() || entry.subnets.is_unread() || entry.subnets.iter().any(names_subnet);
    if !machine.is_planned() && !told {
        let text = "is missing, and no filter or subnet says which network is meant";
        report.add(&INEFFECTIVE, &entry.uuid, text);
    }
    if entry.subnets.is_empty() {
        return vec![network.map(|network| network.tagged.id.as_str())];
    }
    let check_subnet = |subnet: &Field<spec::Subnet>| {
        let selection = Selection::new(Some(&subnet.uuid), None, &subnet.filter);
        if told && !machine.is_planned() {
            selection.check_not_empty::<Subnet>(subnet.origin, report);
        }
        let lead = selection.lead().filter(|_| !selection.is_yet_to_be_created(machine))?;
        let found = on_network(selection.find::<Subnet>(facts, report), network, lead, report);
        // With its network unknown, the same subnet name on several is no news.
        if network.is_none() && wanted.lead().is_some() {
            return None;
        }
        only("subnet", lead, &found, |it| &it.tagged.id, report).map(|subnet| subnet.network.as_str())
    };
    entry.subnets.iter().map(check_subnet).collect()
}

/// Those of `subnets` that are on `network`, if one is given.
pub fn on_network<'f>(
    mut subnets: Vec<&'f Subnet>,
    network: Option<&Network>,
    name: &Text,
    report: &mut Report,
) -> Vec<&'f Subnet> {
    let (Some(network), Some(&first)) = (network, subnets.first()) else { return subnets };
    subnets.retain(|subnet| subnet.network == network.tagged.id);
    if subnets.is_empty() {
        let text = format!(
            "subnet {name} is on network {}, not on {:?} ({})",
            first.network, network.tagged.name, network.tagged.id
        );
        report.add(&SUBNET_MISMATCH, name, text).unresolved();
    }
    subnets
}
