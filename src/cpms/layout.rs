//! Writes failure domains into a set: as a list, or into the template when there is only one.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};

use crate::clouds::Listed;
use crate::openshift::machine_api::paths::{CPMS_FAILURE_DOMAINS, CPMS_PROVIDER_SPEC};
use crate::provider::ProviderSpec;
use crate::provider::rollout::Cpms;
use crate::provider::rollout::change::Changeable;
use crate::yaml::edit::Edit;
use crate::yaml::{FieldPath, is_zero, without_nulls};

/// The fewest edits after which the set has the failure domains of `wanted`. Their order means nothing to the operator.
pub fn edits<C: Listed>(cpms: &Cpms<C>, wanted: &[C::Spec]) -> Vec<Edit> {
    if wanted.is_empty() || domain_keys(wanted) == domain_keys(&cpms.specs_by_domain()) {
        return Vec::new();
    }
    let wanted = without_duplicates(wanted);
    let has_list = !cpms.domains.is_empty();
    let needs_list = match cpms.domains.len() {
        _ if wanted.len() > 1 => true,
        // A lone failure domain stays where it is written.
        0 => false,
        1 => true,
        _ => C::Spec::LISTS_ONE_DOMAIN,
    };
    let entries = if needs_list { list_entries(cpms, &wanted) } else { Vec::new() };

    let mut edits = template_edits(cpms, &wanted, &entries);
    if needs_list && has_list {
        edits.extend(list_edits(cpms, &wanted, entries));
    } else if needs_list {
        edits
            .push(Edit::set(CPMS_FAILURE_DOMAINS, json!({C::PLATFORM.key(): entries, "platform": C::PLATFORM.name()})));
    } else if has_list {
        edits.push(Edit::remove(CPMS_FAILURE_DOMAINS));
    }
    edits
}

fn domain_keys<S: ProviderSpec>(specs: &[S]) -> BTreeSet<String> {
    specs.iter().map(S::domain_key).collect()
}

/// The first spec of each failure domain.
fn without_duplicates<S: ProviderSpec>(specs: &[S]) -> Vec<S> {
    let mut seen = HashSet::new();
    let mut distinct = specs.to_vec();
    distinct.retain(|spec| seen.insert(spec.domain_key()));
    distinct
}

/// An entry of `failureDomains` for each spec.
fn list_entries<C: Listed>(cpms: &Cpms<C>, wanted: &[C::Spec]) -> Vec<Value> {
    let written: Vec<C::FailureDomain> = cpms.domains.iter().map(|domain| domain.value.clone()).collect();
    C::Spec::domains_for(wanted, &written).iter().map(without_nulls).collect()
}

fn non_zero_field<'v>(value: &'v Value, path: &str) -> Option<&'v Value> {
    let field = FieldPath::from(path).value_in(value);
    if is_zero(field) { None } else { Some(field) }
}

/// The template holds what the entries leave open, and gives up what has just moved into them.
fn template_edits<C: Listed>(cpms: &Cpms<C>, wanted: &[C::Spec], entries: &[Value]) -> Vec<Edit> {
    let template = without_nulls(&cpms.template);
    let mut edits = Vec::new();
    for path in C::Spec::DOMAIN_FIELDS {
        let entry_sets_field =
            |index: usize| entries.get(index).is_some_and(|entry| non_zero_field(entry, path).is_some());
        let new_template = match (0..wanted.len()).find(|index| !entry_sets_field(*index)) {
            Some(index) => without_nulls(&wanted[index]),
            // The list is new, so the field has just moved into it.
            None if cpms.domains.is_empty() => Value::Null,
            None => continue,
        };
        let new_value = non_zero_field(&new_template, path);
        if new_value == non_zero_field(&template, path) {
            continue;
        }
        let full_path = format!("{CPMS_PROVIDER_SPEC}.{path}");
        edits.push(match new_value {
            Some(value) => Edit::set(full_path, value.clone()),
            None => Edit::remove(full_path),
        });
    }
    edits
}

/// Entries that stay are left as they are. New ones take the position of those that go, or else come last.
fn list_edits<C: Listed>(cpms: &Cpms<C>, wanted: &[C::Spec], entries: Vec<Value>) -> Vec<Edit> {
    let entry_path = |index: usize| format!("{CPMS_FAILURE_DOMAINS}.{}.{index}", C::PLATFORM.key());
    let current = cpms.specs_by_domain();
    let current_keys: Vec<String> = current.iter().map(C::Spec::domain_key).collect();
    let wanted_keys = domain_keys(wanted);
    let mut vacated: Vec<usize> =
        (0..current.len()).filter(|index| !wanted_keys.contains(&current_keys[*index])).collect();

    let mut edits = Vec::new();
    let mut new_entries = Vec::new();
    for (spec, entry) in wanted.iter().zip(entries) {
        let key = spec.domain_key();
        let is_same_zone = |index: &usize| current[*index].shape().zone == spec.shape().zone;
        if let Some(index) = current_keys.iter().position(|current_key| *current_key == key) {
            let written = without_nulls(&cpms.domains[index].value);
            edits.extend(add_missing_keys(&entry_path(index), &written, &entry));
        } else if let Some(position) = vacated.iter().position(is_same_zone) {
            let index = vacated.remove(position);
            edits.push(Edit::set(entry_path(index), entry));
        } else {
            new_entries.push(entry);
        }
    }

    let unused = vacated.split_off(new_entries.len().min(vacated.len()));
    let free_indexes = vacated.into_iter().chain(current.len()..);
    for (index, entry) in free_indexes.zip(new_entries) {
        edits.push(Edit::set(entry_path(index), entry));
    }
    // From the end, since a removal shifts the entries after it.
    for index in unused.into_iter().rev() {
        edits.push(Edit::remove(entry_path(index)));
    }
    edits
}

/// Where the other entries gain a key, one that stays must state it too.
fn add_missing_keys(path: &str, written: &Value, wanted: &Value) -> Vec<Edit> {
    let Some(fields) = wanted.as_object() else { return Vec::new() };
    let missing = fields.iter().filter(|(key, _)| written.get(key).is_none());
    missing.map(|(key, value)| Edit::set(format!("{path}.{key}"), value.clone())).collect()
}
