//! Where in the schema a misplaced key belongs.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;

use super::Decoder;
use crate::yaml::Node;

/// Words this common may well be a new key of their own, so they count as misplaced only by one level.
const COMMON_KEYS: [&str; 4] = ["name", "id", "kind", "tags"];

/// The nearest place in the schema that has a key of this name.
pub(super) fn proper_place(decoder: &Decoder, key: Node) -> Option<String> {
    let here = keys_above(key, decoder);
    let max_distance = if COMMON_KEYS.contains(&key.text()) { 1 } else { usize::MAX };
    let is_candidate = |place: &Vec<&str>| {
        place.iter().all(|step| (decoder.key_applies)(step, key.document.root()))
            && (1..=max_distance).contains(&distance(&here, place))
    };
    let known = places_of(decoder);
    let places = known.get(&key.text().to_ascii_lowercase())?.iter().map(|place| place.split('.').collect());
    // Of two that are equally near, the one for all pools wins.
    let nearest = places.filter(is_candidate).min_by_key(|place| {
        let is_for_all_pools = place.contains(&"defaultMachinePlatform");
        (distance(&here, place), !is_for_all_pools)
    })?;
    Some(nearest.join("."))
}

/// The keys from the decoder's root down to the mapping that holds `key`.
fn keys_above<'d>(key: Node<'d>, decoder: &Decoder) -> Vec<&'d str> {
    let ancestors = key.self_and_ancestors().skip(1).take_while(|node| node.id != decoder.root.node);
    let mut keys: Vec<&str> = ancestors.filter_map(Node::key).map(Node::text).collect();
    keys.reverse();
    keys
}

/// Levels up and down from the mapping `here` to the one that holds the key at `place`.
fn distance(here: &[&str], place: &[&str]) -> usize {
    let there = &place[..place.len().saturating_sub(1)];
    let shared = here.iter().zip(there).take_while(|(ours, theirs)| ours.eq_ignore_ascii_case(theirs)).count();
    (here.len() - shared) + (there.len() - shared)
}

/// The paths at which each key, in lower case, is known.
type Places = HashMap<String, Vec<String>>;

/// Generating a schema takes milliseconds, so it is done once for each.
fn places_of(decoder: &Decoder) -> Arc<Places> {
    static KNOWN: Mutex<BTreeMap<usize, Arc<Places>>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let places = known.entry(decoder.schema as usize).or_insert_with(|| {
        let mut places = Places::new();
        collect_places(&(decoder.schema)(), &mut Vec::new(), &mut places);
        Arc::new(places)
    });
    Arc::clone(places)
}

fn collect_places<'s>(schema: &'s Value, path: &mut Vec<&'s str>, places: &mut Places) {
    let schema = schema.get("items").unwrap_or(schema);
    let Some(properties) = schema.get("properties").and_then(Value::as_object) else { return };
    for (name, inner) in properties {
        path.push(name);
        places.entry(name.to_ascii_lowercase()).or_default().push(path.join("."));
        collect_places(inner, path, places);
        path.pop();
    }
}
