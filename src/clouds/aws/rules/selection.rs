//! What a reference selects, by id or by EC2's filters.

use std::cmp::min_by_key;
use std::collections::HashMap;

use serde_json::json;

use crate::clouds::aws::Spec;
use crate::clouds::aws::facts::{Facts, Tags};
use crate::clouds::aws::provider_spec::{Filter, Reference};
use crate::facts::{Candidates, Fact, Indexed, Table};
use crate::finding::{Draft, Report, Rule, suggest};
use crate::provider::MachineRequest;
use crate::yaml::{Field, List, Text};

/// The names of the filters that [`Selectable::attribute`] may know.
const ATTRIBUTES: [&str; 6] =
    ["availability-zone", "availabilityZone", "group-id", "group-name", "subnet-id", "vpc-id"];
const WILDCARDS: [char; 2] = ['*', '?'];
/// The key of an id in the index. No filter has this name.
pub const BY_ID: &str = " id";

/// A kind of EC2 object that a reference can select.
pub trait Selectable: Indexed + Sized {
    const NOUN: &'static str;
    const NOT_FOUND: &'static Rule;

    fn all(facts: &Facts) -> &Fact<Vec<Self>>;
    /// EC2's answers to the filters that cannot be evaluated here.
    fn ids_by_filters(facts: &Facts) -> &Table<Vec<String>>;
    fn id(&self) -> &str;
    fn vpc(&self) -> &str;
    fn tags(&self) -> &Tags;
    /// The value that a filter other than a tag's tests. `None` if only EC2 can evaluate that filter.
    fn attribute(&self, filter_name: &str) -> Option<&str>;

    fn tested_value(&self, filter_name: &str) -> Option<&str> {
        match filter_name.strip_prefix("tag:") {
            Some(key) => self.tags().get(key).map(String::as_str),
            None => self.attribute(filter_name),
        }
    }

    fn passes(&self, filter: &Filter) -> bool {
        let Some(value) = self.tested_value(&filter.name) else { return false };
        filter.values.iter().any(|pattern| matches_wildcard(pattern, value))
    }

    /// For [`Indexed`]: its value for each filter that can be evaluated here.
    fn tested_values(&self) -> impl Iterator<Item = (String, &str)> {
        let attributes = ATTRIBUTES.into_iter().filter_map(|name| Some((name.to_owned(), self.attribute(name)?)));
        let tags = self.tags().iter().map(|(key, value)| (format!("tag:{key}"), value.as_str()));
        attributes.chain(tags).chain([(BY_ID.to_owned(), self.id())])
    }

    /// Its id and its name, for suggestions.
    fn label(&self) -> String {
        match self.tags().get("Name") {
            Some(name) => format!("{} ({name})", self.id()),
            None => self.id().to_owned(),
        }
    }
}

/// Everything that a reference selects. Empty when that has been reported, or could not be found out.
/// Suggestions keep to `vpc`.
pub fn select<'f, T: Selectable>(
    machine: &MachineRequest<Spec>,
    reference: &Reference,
    vpc: Option<&str>,
    facts: &'f Facts,
    report: &mut Report,
) -> Vec<&'f T> {
    // An id wins over filters.
    let is_by_id = reference.id.is_non_empty();
    if !is_by_id && !check_filters(T::NOT_FOUND, T::NOUN, reference, report) {
        return Vec::new();
    }
    let Some(name) = reference.identifier() else { return Vec::new() };
    let Some(all) = machine.look_up(T::NOUN, name, |_| T::all(facts).get(), report) else { return Vec::new() };
    let listing = Listing { all, vpc };
    if !is_by_id && !listing.can_evaluate(&reference.filters) {
        return listing.matched_by_ec2(&reference.filters, name, facts, report);
    }
    let found = selected_at_hand(reference, facts);
    match found.is_empty() {
        true if is_by_id => listing.report_unknown_id(name, report),
        true => listing.report_filters(&reference.filters, report),
        false => {}
    }
    found
}

/// What a reference selects, as far as the answers at hand tell. It asks and reports nothing.
pub fn selected_at_hand<'f, T: Selectable>(reference: &Reference, facts: &'f Facts) -> Vec<&'f T> {
    let all = T::all(facts);
    if let Some(id) = reference.id.if_non_empty() {
        return Candidates::union([all.having(BY_ID, id)]);
    }
    let may_pass = |filter: &Field<Filter>| -> Vec<Candidates<T>> {
        filter.values.iter().map(|pattern| may_match(all, &filter.name, pattern)).collect()
    };
    let narrowest =
        reference.filters.iter().map(may_pass).min_by_key(|each| each.iter().map(Candidates::count).sum::<usize>());
    let mut found = Candidates::union(narrowest.unwrap_or_default());
    found.retain(|object| reference.filters.iter().all(|filter| object.passes(filter)));
    found
}

/// Goes by the piece of text between the wildcards that the fewest have.
fn may_match<'f, T: Indexed>(all: &'f Fact<Vec<T>>, filter_name: &str, pattern: &str) -> Candidates<'f, T> {
    let Some((start, rest)) = pattern.split_once(WILDCARDS) else { return all.having(filter_name, pattern) };
    let pieces = rest.split(WILDCARDS).filter(|piece| !piece.is_empty());
    let fewer = |one: Candidates<'f, T>, other| min_by_key(one, other, Candidates::count);
    pieces.map(|piece| all.that_may_hold(filter_name, piece)).fold(all.starting_with(filter_name, start), fewer)
}

/// Reports each filter that lacks a name or values. Returns whether all of them can be evaluated.
pub fn check_filters(rule: &'static Rule, noun: &str, reference: &Reference, report: &mut Report) -> bool {
    for filter in reference.filters.iter() {
        let Filter { name, values } = &filter.value;
        // A failure domain's schema requires the name too.
        if name.is_blank() && !report.is_unresolved_at(name) {
            report.add(rule, name, format!("is missing or empty, so the filter selects no {noun}"));
        } else if name.is_non_empty() && values.is_blank() {
            report.add(rule, values, format!("is missing or empty, so the filter {name} selects no {noun}"));
        }
    }
    reference.filters.iter().all(|filter| is_complete(filter))
}

fn is_complete(filter: &Filter) -> bool {
    filter.name.is_non_empty() && filter.values.is_non_empty() && !filter.values.iter().any(Text::is_unread)
}

/// The region's objects of one kind.
struct Listing<'a, 'f, T> {
    all: &'f [T],
    /// Suggestions keep to it.
    vpc: Option<&'a str>,
}

impl<'f, T: Selectable> Listing<'_, 'f, T> {
    fn report_unknown_id(&self, id: &Text, report: &mut Report) {
        let by_id: HashMap<&str, &T> = self.to_suggest().map(|object| (object.id(), object)).collect();
        let nearest = suggest::by_likeness(id, self.to_suggest().map(T::id)).into_iter().filter_map(|id| by_id.get(id));
        let help = format!("{} has {}", self.place(), suggest::list(nearest.map(|object| object.label())));
        report.not_found(T::NOT_FOUND, T::NOUN, id, []).help(help);
    }

    fn can_evaluate(&self, filters: &List<Filter>) -> bool {
        let Some(sample) = self.all.first() else { return true };
        filters.iter().all(|filter| filter.name.starts_with("tag:") || sample.attribute(&filter.name).is_some())
    }

    fn report_filters(&self, filters: &List<Filter>, report: &mut Report) {
        let matches_nothing = filters.iter().find(|filter| !self.all.iter().any(|object| object.passes(filter)));
        if let Some(filter) = matches_nothing.or(filters.first()) {
            let known = self.to_suggest().filter_map(|object| object.tested_value(&filter.name));
            let lead = format!("values of {} in {}:", filter.name.value, self.place());
            Self::report_no_match(filter, report).help(suggest::choices(first_value(filter), &lead, known));
        }
    }

    fn matched_by_ec2(&self, filters: &List<Filter>, name: &Text, facts: &'f Facts, report: &mut Report) -> Vec<&'f T> {
        let answer = T::ids_by_filters(facts).get(&facts_key(filters));
        let Some(ids) = report.require_fact(answer, T::NOUN, name) else { return Vec::new() };
        let ids = ids.map(Vec::as_slice).unwrap_or_default();
        let found = Candidates::union(ids.iter().map(|id| T::all(facts).having(BY_ID, id)));
        if found.is_empty()
            && let Some(filter) = filters.first()
        {
            Self::report_no_match(filter, report);
        }
        found
    }

    fn report_no_match<'r>(filter: &Filter, report: &'r mut Report) -> &'r mut Draft {
        let value = first_value(filter);
        report.add(T::NOT_FOUND, value, format!("no {} matches the filter {:?} = {value}", T::NOUN, filter.name.value))
    }

    fn to_suggest(&self) -> impl Iterator<Item = &'f T> {
        self.all.iter().filter(|object| self.vpc.is_none_or(|vpc| object.vpc() == vpc))
    }

    fn place(&self) -> &str {
        self.vpc.unwrap_or("the region")
    }
}

fn first_value(filter: &Filter) -> &Text {
    filter.values.first().unwrap_or(&filter.name)
}

/// The collector reads the filters back from this, and facts files keep it.
fn facts_key(filters: &List<Filter>) -> String {
    let names_and_values: Vec<_> = filters.iter().map(|filter| (&filter.name, &filter.values.value)).collect();
    json!(names_and_values).to_string()
}

/// EC2's wildcards: `*` is any text, and `?` is at most one character.
fn matches_wildcard(pattern: &str, value: &str) -> bool {
    if !pattern.contains(WILDCARDS) {
        return pattern == value;
    }
    let value: Vec<char> = value.chars().collect();
    // For each length, whether the pattern so far matches that much of the value.
    let mut matches = vec![false; value.len() + 1];
    matches[0] = true;
    for symbol in pattern.chars() {
        if symbol == '*' {
            (1..matches.len()).for_each(|length| matches[length] |= matches[length - 1]);
            continue;
        }
        for length in (0..matches.len()).rev() {
            let takes_one = length > 0 && matches[length - 1] && (symbol == '?' || symbol == value[length - 1]);
            matches[length] = takes_one || (symbol == '?' && matches[length]);
        }
    }
    matches[value.len()]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clouds::aws::facts::Subnet;

    fn filter(name: &str, values: &[&str]) -> Filter {
        Filter { name: Text::derived(name), values: List::of(values.iter().map(|value| value.to_string())) }
    }

    fn subnet() -> Subnet {
        Subnet::example("subnet-1", "us-east-1a", &[("Name", "nodes-a")])
    }

    #[test]
    fn a_star_is_any_text_and_a_question_mark_at_most_one_character() {
        assert!(matches_wildcard("nodes-*", "nodes-"));
        assert!(matches_wildcard("*-private-*", "demo-private-us-east-1a"));
        assert!(matches_wildcard("nodes?", "nodes1"));
        assert!(matches_wildcard("nodes?", "nodes"));
        assert!(!matches_wildcard("nodes?", "nodes12"));
    }

    #[test]
    fn the_rest_of_a_pattern_matches_exactly() {
        assert!(!matches_wildcard("nodes", "nodes-a"));
        assert!(!matches_wildcard("nodes-*", "old-nodes-a"));
        assert!(!matches_wildcard("Nodes-*", "nodes-a"));
        assert!(!matches_wildcard("10.0.*", "10-0-1"));
        assert!(matches_wildcard("[a]+(*", "[a]+(b"));
    }

    #[test]
    fn any_value_of_a_filter_may_match() {
        assert!(subnet().passes(&filter("tag:Name", &["db-a", "nodes-?"])));
        assert!(subnet().passes(&filter("availability-zone", &["us-east-1a"])));
        assert!(!subnet().passes(&filter("vpc-id", &["vpc-2"])));
    }

    #[test]
    fn a_missing_tag_matches_not_even_a_star() {
        assert!(!subnet().passes(&filter("tag:team", &["*"])));
    }

    #[test]
    fn one_unknown_filter_sends_all_to_ec2() {
        let listing = Listing { all: &[subnet()], vpc: None };
        assert!(listing.can_evaluate(&List::of([filter("tag:team", &["a"]), filter("vpc-id", &["vpc-1"])])));
        let filters = List::of([filter("vpc-id", &["vpc-1"]), filter("state", &["available", "pending"])]);
        assert!(!listing.can_evaluate(&filters));
        assert_eq!(facts_key(&filters), r#"[["vpc-id",["vpc-1"]],["state",["available","pending"]]]"#);
    }
}
