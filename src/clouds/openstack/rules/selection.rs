//! Finds the networks, subnets and security groups that an id, a name or a filter selects.

use super::compute::only_match;
use crate::clouds::openstack::facts::{Facts, Network, Subnet, Tagged};
use crate::clouds::openstack::provider_spec::Filter;
use crate::facts::{Candidates, Fact, Indexed};
use crate::finding::{Reason, Report, Rule, rules, suggest};
use crate::openshift::machine_api::rules::machine::INEFFECTIVE;
use crate::yaml::{Origin, Text};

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
pub trait Selectable: Indexed + Sized {
    const NOUN: &'static str;
    fn rule() -> &'static Rule;
    fn listed(facts: &Facts) -> &Fact<Vec<Self>>;
    fn tagged(&self) -> &Tagged;
    /// Whether it meets the terms that only this kind has.
    fn fits(&self, _: &Filter) -> bool {
        true
    }
}

/// The keys of the lists' indexes.
pub const BY_ID: &str = "id";
const BY_NAME: &str = "name";
pub const BY_NETWORK: &str = "network";

impl Indexed for Tagged {
    fn entries(&self) -> impl Iterator<Item = (String, &str)> {
        [(BY_ID.to_owned(), &*self.id), (BY_NAME.to_owned(), &*self.name)].into_iter()
    }
}

impl Indexed for Network {
    fn entries(&self) -> impl Iterator<Item = (String, &str)> {
        self.tagged.entries()
    }
}

impl Indexed for Subnet {
    fn entries(&self) -> impl Iterator<Item = (String, &str)> {
        self.tagged.entries().chain([(BY_NETWORK.to_owned(), &*self.network)])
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
        let ip_version = if self.cidr.addr().is_ipv4() { 4 } else { 6 };
        let has_gateway = |address| self.gateway == Some(address);
        (filter.ip_version.value == 0 || filter.ip_version.value == ip_version)
            && (filter.cidr.is_empty() || filter.cidr.parse().ok() == Some(self.cidr))
            && (filter.gateway_ip.is_empty() || filter.gateway_ip.parse().is_ok_and(has_gateway))
            && is_empty_or(&filter.ipv6_address_mode, self.ipv6_address_mode.as_deref().unwrap_or_default())
            && is_empty_or(&filter.ipv6_ra_mode, self.ipv6_ra_mode.as_deref().unwrap_or_default())
    }
}

/// A filter, with the id and name that win over its own.
pub struct Selection<'a> {
    id: &'a Text,
    name: &'a Text,
    filter: &'a Filter,
}

impl<'a> Selection<'a> {
    pub fn new(filter: &'a Filter) -> Self {
        Self { id: &filter.id, name: &filter.name, filter }
    }

    pub fn with_id(self, id: &'a Text) -> Self {
        if id.is_blank() { self } else { Self { id, ..self } }
    }

    pub fn with_name(self, name: &'a Text) -> Self {
        if name.is_blank() { self } else { Self { name, ..self } }
    }

    /// The values that select, the most specific first.
    pub fn terms(&self) -> impl Iterator<Item = &'a Text> {
        [self.id, self.name].into_iter().filter(|term| !term.is_blank()).chain(self.other_terms())
    }

    /// Those besides the id and the name.
    fn other_terms(&self) -> impl Iterator<Item = &'a Text> {
        let filter = self.filter;
        let terms = [
            &filter.tags,
            &filter.tags_any,
            &filter.cidr,
            &filter.gateway_ip,
            &filter.description,
            &filter.project_id,
            &filter.tenant_id,
            &filter.not_tags,
            &filter.not_tags_any,
        ];
        terms.into_iter().filter(|term| !term.is_blank())
    }

    /// The term that findings name and point at.
    pub fn main_term(&self) -> Option<&'a Text> {
        self.terms().next()
    }

    pub fn is_empty(&self) -> bool {
        self.main_term().is_none()
    }

    fn selects<T: Selectable>(&self, object: &T) -> bool {
        let filter = self.filter;
        let tagged = object.tagged();
        let project = filter.project_id.if_non_empty().unwrap_or(&filter.tenant_id);
        is_empty_or(self.id, &tagged.id)
            && is_empty_or(self.name, &tagged.name)
            && is_empty_or(&filter.description, &tagged.description)
            && is_empty_or(project, &tagged.project)
            && tags_match(filter, &tagged.tags)
            && object.fits(filter)
    }

    /// The one object that it selects, if the answers at hand tell. It asks and reports nothing.
    pub fn only_at_hand<'f, T: Selectable>(&self, facts: &'f Facts) -> Option<&'f T> {
        let is_known = !self.is_empty() && self.terms().all(Text::is_present);
        let found = is_known.then(|| self.selected::<T>(facts))?;
        found.first().copied().filter(|_| found.len() == 1)
    }

    fn selected<'f, T: Selectable>(&self, facts: &'f Facts) -> Vec<&'f T> {
        let listed = T::listed(facts);
        let mut found = match [(BY_ID, self.id), (BY_NAME, self.name)].into_iter().find(|(_, term)| !term.is_empty()) {
            Some((key, term)) => Candidates::union([listed.having(key, term)]),
            None => listed.peek().into_iter().flatten().collect(),
        };
        found.retain(|object| self.selects(*object));
        found
    }

    /// Everything that it selects. Empty when that has been reported, or could not be found out.
    pub fn find<'f, T: Selectable>(&self, facts: &'f Facts, report: &mut Report) -> Vec<&'f T> {
        let Some(main_term) = self.main_term() else { return Vec::new() };
        if !self.terms().all(Text::is_present) {
            return Vec::new();
        }
        let Some(listed) = report.require_fact(T::listed(facts).get(), T::NOUN, main_term) else { return Vec::new() };
        let found = self.selected(facts);
        if found.is_empty() {
            self.report_no_match(main_term, listed, report);
        }
        found
    }

    /// The one object that it selects.
    pub fn find_one<'f, T: Selectable>(&self, facts: &'f Facts, report: &mut Report) -> Option<&'f T> {
        let main_term = self.main_term()?;
        let found = self.find::<T>(facts, report);
        only_match(T::NOUN, main_term, &found, |object| &object.tagged().id, report)
    }

    fn report_no_match<T: Selectable>(&self, main_term: &Text, listed: &[T], report: &mut Report) {
        let known: Vec<&Tagged> = listed.iter().map(T::tagged).collect();
        if self.id.is_non_empty() && !known.iter().any(|object| object.id == self.id.value) {
            report_unknown_id::<T>(self.id, &known, report);
        } else if self.name.is_non_empty() && !known.iter().any(|object| object.name == self.name.value) {
            report_unknown_name::<T>(self.name, &known, report);
        } else {
            let at = self.other_terms().next().unwrap_or(main_term);
            let text = format!("no {} that these credentials can see matches {}", T::NOUN, suggest::list(self.terms()));
            let draft = report.add(T::rule(), at, text);
            if let Some(wanted) = self.filter.tags.if_non_empty().or(self.filter.tags_any.if_non_empty()) {
                let tags = known.iter().flat_map(|object| &object.tags).map(String::as_str);
                draft.help(suggest::choices(wanted, "the tags in use are", tags));
            }
        }
    }

    /// Reports an entry of a list that gives [`Self::find`] nothing to go by.
    pub fn check_not_empty<T: Selectable>(&self, entry: Origin, report: &mut Report) {
        if !self.is_empty() {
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
}

fn is_empty_or(wanted: &Text, actual: &str) -> bool {
    wanted.is_empty() || wanted.as_str() == actual
}

fn tags_match(filter: &Filter, tags: &[String]) -> bool {
    let has = |wanted: &str| tags.iter().any(|tag| tag == wanted);
    let has_all = |list: &Text| list.split(',').all(has);
    let has_any = |list: &Text| list.split(',').any(has);
    (filter.tags.is_empty() || has_all(&filter.tags))
        && (filter.tags_any.is_empty() || has_any(&filter.tags_any))
        && (filter.not_tags.is_empty() || !has_all(&filter.not_tags))
        && (filter.not_tags_any.is_empty() || !has_any(&filter.not_tags_any))
}

fn report_unknown_id<T: Selectable>(id: &Text, known: &[&Tagged], report: &mut Report) {
    // A name may have been written in place of the id.
    let with_that_name: Vec<&Tagged> = known.iter().copied().filter(|object| object.name == id.value).collect();
    let shown = if with_that_name.is_empty() { known } else { &with_that_name };
    let choices = suggest::list(shown.iter().map(|object| format!("{} ({})", object.id, object.name)));
    report.not_found(T::rule(), T::NOUN, id, []).help(format!("the cloud has {choices}"));
}

fn report_unknown_name<T: Selectable>(name: &Text, known: &[&Tagged], report: &mut Report) {
    let draft = report.not_found(T::rule(), T::NOUN, name, known.iter().map(|object| object.name.as_str()));
    if let Some(object) = known.iter().find(|object| object.id == name.value) {
        draft.help(format!("that is the id of {:?}; write the name", object.name));
    }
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The names of the subnets that it selects.
    fn selected(selection: Selection) -> Vec<String> {
        let subnets = json!([
            {"name": "both", "id": "1", "tags": ["a", "b"], "network": "n", "cidr": "10.0.1.0/24", "pools": []},
            {"name": "one", "id": "2", "tags": ["a"], "network": "n", "cidr": "10.0.2.0/24", "pools": []},
            {"name": "none", "id": "3", "network": "n", "cidr": "fd00::/64", "gateway": "fd00::1", "pools": []},
        ]);
        let subnets: Vec<Subnet> = serde_json::from_value(subnets).unwrap();
        subnets.into_iter().filter(|subnet| selection.selects(subnet)).map(|subnet| subnet.tagged.name).collect()
    }

    fn selected_by(filter: Filter) -> Vec<String> {
        selected(Selection::new(&filter))
    }

    #[test]
    fn the_four_tag_filters_select_as_neutron_does() {
        let tags = || Text::derived("a,b");
        assert_eq!(selected_by(Filter { tags: tags(), ..Filter::default() }), ["both"]);
        assert_eq!(selected_by(Filter { tags_any: tags(), ..Filter::default() }), ["both", "one"]);
        assert_eq!(selected_by(Filter { not_tags: tags(), ..Filter::default() }), ["one", "none"]);
        assert_eq!(selected_by(Filter { not_tags_any: tags(), ..Filter::default() }), ["none"]);
    }

    #[test]
    fn every_term_must_match() {
        let filter = Filter { tags: Text::derived("a"), not_tags: Text::derived("b"), ..Filter::default() };
        assert_eq!(selected_by(filter), ["one"]);
    }

    #[test]
    fn a_gateway_is_compared_as_an_address() {
        assert_eq!(selected_by(Filter { gateway_ip: Text::derived("FD00:0::1"), ..Filter::default() }), ["none"]);
        assert_eq!(selected_by(Filter { gateway_ip: Text::derived("nonsense"), ..Filter::default() }), [""; 0]);
    }

    #[test]
    fn an_id_beside_the_filter_wins_unless_it_is_blank() {
        let filter = Filter { id: Text::derived("1"), ..Filter::default() };
        assert_eq!(selected(Selection::new(&filter).with_id(&Text::derived("2"))), ["one"]);
        assert_eq!(selected(Selection::new(&filter).with_id(&Text::derived(""))), ["both"]);
    }
}
