//! Writes a list of places into a set: as failure domains, or into the template when there is only one.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Value, json};

use super::change::Changeable;
use super::set::{DOMAINS, Set, TEMPLATE};
use crate::machine_api::compare::is_zero;
use crate::render::yaml::without_nulls;
use crate::source::edit::Edit;

/// The fewest edits after which the set has these places and no others. Their order means nothing to the operator.
pub fn edits<C: Changeable>(set: &Set<C>, places: &[C::Spec]) -> Vec<Edit> {
    let keys = |places: &[C::Spec]| places.iter().map(C::domain_key).collect::<BTreeSet<_>>();
    if places.is_empty() || keys(places) == keys(&set.places()) {
        return Vec::new();
    }
    let mut seen = HashSet::new();
    let places: Vec<C::Spec> = places.iter().filter(|place| seen.insert(C::domain_key(place))).cloned().collect();
    let written = set.domains.len();
    let listed = places.len() > 1 || written == 1 || written > 1 && C::LISTS_ONE_DOMAIN;
    let domains = if listed { C::domains_for(&places, &set.domains) } else { Vec::new() };
    let entries: Vec<Value> = domains.iter().map(without_nulls).collect();

    let mut edits = template_edits(set, &places, &entries);
    match (written, listed) {
        (0, false) => {}
        (0, true) => {
            edits.push(Edit::set(DOMAINS, json!({C::PLATFORM.key(): entries, "platform": C::PLATFORM.name()})))
        }
        (_, false) => edits.push(Edit::remove(DOMAINS)),
        (_, true) => edits.extend(list_edits(set, &places, entries)),
    }
    edits
}

fn field<'v>(value: &'v Value, path: &str) -> Option<&'v Value> {
    path.split('.').try_fold(value, |value, key| value.get(key)).filter(|value| !is_zero(value))
}

/// The template holds what the entries leave open, and gives up what has just moved into them.
fn template_edits<C: Changeable>(set: &Set<C>, places: &[C::Spec], entries: &[Value]) -> Vec<Edit> {
    let template = without_nulls(&set.template);
    let edit = |path: &&str| {
        let open = (0..places.len()).find(|index| entries.get(*index).and_then(|it| field(it, path)).is_none());
        if open.is_none() && !set.domains.is_empty() {
            return None;
        }
        let place = open.map(|index| without_nulls(&places[index])).unwrap_or_default();
        let (wanted, full_path) = (field(&place, path), format!("{TEMPLATE}.{path}"));
        (wanted != field(&template, path))
            .then(|| wanted.map_or_else(|| Edit::remove(&full_path), |value| Edit::set(&full_path, value.clone())))
    };
    C::DOMAIN_FIELDS.iter().filter_map(edit).collect()
}

/// Entries that stay are left as they are. New ones take the position of those that go, or else come last.
fn list_edits<C: Changeable>(set: &Set<C>, places: &[C::Spec], entries: Vec<Value>) -> Vec<Edit> {
    let path = |index: usize| format!("{DOMAINS}.{}.{index}", C::PLATFORM.key());
    let (old, mut edits) = (set.places(), Vec::new());
    let is_wanted = |old: &C::Spec| places.iter().any(|place| C::domain_key(place) == C::domain_key(old));
    let mut vacated: Vec<usize> = (0..old.len()).filter(|index| !is_wanted(&old[*index])).collect();
    let mut homeless = Vec::new();
    for (place, entry) in places.iter().zip(entries) {
        if let Some(index) = old.iter().position(|old| C::domain_key(old) == C::domain_key(place)) {
            // Where the other entries gain a key, this one must state it too.
            let written = without_nulls(&set.domains[index]);
            let gained = entry.as_object().into_iter().flatten().filter(|(key, _)| written.get(key).is_none());
            edits.extend(gained.map(|(key, value)| Edit::set(&format!("{}.{key}", path(index)), value.clone())));
        } else if let Some(at) = vacated.iter().position(|index| C::shape(&old[*index]).zone == C::shape(place).zone) {
            edits.push(Edit::set(&path(vacated.remove(at)), entry));
        } else {
            homeless.push(entry);
        }
    }
    let unused = vacated.split_off(homeless.len().min(vacated.len()));
    let free = vacated.into_iter().chain(old.len()..);
    edits.extend(free.zip(homeless).map(|(index, entry)| Edit::set(&path(index), entry)));
    edits.extend(unused.into_iter().rev().map(|index| Edit::remove(&path(index))));
    edits
}
