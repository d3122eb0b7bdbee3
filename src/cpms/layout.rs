//! Writes a list of places into a set: as failure domains, or into the template when there is only one.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};

use crate::clouds::Listed;
use crate::openshift::machine_api::paths::{CPMS_FAILURE_DOMAINS, CPMS_PROVIDER_SPEC};
use crate::provider::ProviderSpec;
use crate::provider::rollout::Cpms;
use crate::provider::rollout::change::Changeable;
use crate::yaml::edit::Edit;
use crate::yaml::{FieldPath, is_zero, without_nulls};

/// The fewest edits after which the set has these places and no others. Their order means nothing to the operator.
pub fn edits<C: Listed>(set: &Cpms<C>, specs_by_domain: &[C::Spec]) -> Vec<Edit> {
    let keys = |specs_by_domain: &[C::Spec]| specs_by_domain.iter().map(C::Spec::domain_key).collect::<BTreeSet<_>>();
    if specs_by_domain.is_empty() || keys(specs_by_domain) == keys(&set.specs_by_domain()) {
        return Vec::new();
    }
    let mut seen = HashSet::new();
    let specs_by_domain: Vec<C::Spec> =
        specs_by_domain.iter().filter(|place| seen.insert(place.domain_key())).cloned().collect();
    let written = set.domains.len();
    let listed = specs_by_domain.len() > 1 || written == 1 || written > 1 && C::Spec::LISTS_ONE_DOMAIN;
    let domains = if listed { C::Spec::domains_for(&specs_by_domain, &written_domains(set)) } else { Vec::new() };
    let entries: Vec<Value> = domains.iter().map(without_nulls).collect();

    let mut edits = template_edits(set, &specs_by_domain, &entries);
    match (written, listed) {
        (0, false) => {}
        (0, true) => edits
            .push(Edit::set(CPMS_FAILURE_DOMAINS, json!({C::PLATFORM.key(): entries, "platform": C::PLATFORM.name()}))),
        (_, false) => edits.push(Edit::remove(CPMS_FAILURE_DOMAINS)),
        (_, true) => edits.extend(list_edits(set, &specs_by_domain, entries)),
    }
    edits
}

fn written_domains<C: Listed>(set: &Cpms<C>) -> Vec<C::FailureDomain> {
    set.domains.iter().map(|domain| domain.value.clone()).collect()
}

fn field<'v>(value: &'v Value, path: &str) -> Option<&'v Value> {
    Some(FieldPath::from(path).value_in(value)).filter(|value| !is_zero(value))
}

/// The template holds what the entries leave open, and gives up what has just moved into them.
fn template_edits<C: Listed>(set: &Cpms<C>, specs_by_domain: &[C::Spec], entries: &[Value]) -> Vec<Edit> {
    let template = without_nulls(&set.template);
    let edit = |path: &&str| {
        let open =
            (0..specs_by_domain.len()).find(|index| entries.get(*index).and_then(|it| field(it, path)).is_none());
        if open.is_none() && !set.domains.is_empty() {
            return None;
        }
        let place = open.map(|index| without_nulls(&specs_by_domain[index])).unwrap_or_default();
        let (wanted, full_path) = (field(&place, path), format!("{CPMS_PROVIDER_SPEC}.{path}"));
        (wanted != field(&template, path)).then(|| {
            wanted
                .map_or_else(|| Edit::remove(full_path.as_str()), |value| Edit::set(full_path.as_str(), value.clone()))
        })
    };
    C::Spec::DOMAIN_FIELDS.iter().filter_map(edit).collect()
}

/// Entries that stay are left as they are. New ones take the position of those that go, or else come last.
fn list_edits<C: Listed>(set: &Cpms<C>, specs_by_domain: &[C::Spec], entries: Vec<Value>) -> Vec<Edit> {
    let path = |index: usize| format!("{CPMS_FAILURE_DOMAINS}.{}.{index}", C::PLATFORM.key());
    let (old, mut edits) = (set.specs_by_domain(), Vec::new());
    let is_wanted = |old: &C::Spec| specs_by_domain.iter().any(|place| place.domain_key() == old.domain_key());
    let mut vacated: Vec<usize> = (0..old.len()).filter(|index| !is_wanted(&old[*index])).collect();
    let mut homeless = Vec::new();
    for (place, entry) in specs_by_domain.iter().zip(entries) {
        if let Some(index) = old.iter().position(|old| old.domain_key() == place.domain_key()) {
            // Where the other entries gain a key, this one must state it too.
            let written = without_nulls(&set.domains[index].value);
            let gained = entry.as_object().into_iter().flatten().filter(|(key, _)| written.get(key).is_none());
            edits.extend(gained.map(|(key, value)| Edit::set(format!("{}.{key}", path(index)), value.clone())));
        } else if let Some(at) = vacated.iter().position(|index| old[*index].shape().zone == place.shape().zone) {
            edits.push(Edit::set(path(vacated.remove(at)), entry));
        } else {
            homeless.push(entry);
        }
    }
    let unused = vacated.split_off(homeless.len().min(vacated.len()));
    let free = vacated.into_iter().chain(old.len()..);
    edits.extend(free.zip(homeless).map(|(index, entry)| Edit::set(path(index), entry)));
    edits.extend(unused.into_iter().rev().map(|index| Edit::remove(path(index))));
    edits
}
