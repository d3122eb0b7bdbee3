//! Matches the keys of a mapping to known fields, and explains those that match none.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;

use super::{Decoder, Strictness};
use crate::finding::{Report, rules, suggest};
use crate::yaml::{Node, Origin, State, is_invisible};

rules! {
    MISSPELT = Error "key-misspelt" {
        class: Key,
        finds: "An unknown key that is close to a known one, or is another tool's name for it.",
        breaks: "The key is dropped and a default takes its place. The newest installers refuse it.",
        fix: "Use the key that the message names.",
    }
    MISPLACED = Error "key-misplaced" {
        class: Key,
        finds: "A known key at a level where it means nothing.",
        breaks: "The key is dropped and a default takes its place. The newest installers refuse it.",
        fix: "Move it to where the message says.",
    }
    UNKNOWN = Warning "key-unknown" {
        finds: "A key that shiftvet does not know. It may belong to a newer release.",
        breaks: "Its value is not checked. A release that does not know it either drops or refuses it.",
        fix: "Remove it, or suppress the warning if your release has the key.",
    }
    DUPLICATE_KEY = Error "key-duplicate" {
        finds: "A key that stands twice in one mapping. Keys that differ only in letter case get a warning.",
        breaks: "The installer refuses the file; `oc` silently loses one of the values.",
        fix: "Keep one. To select either of two label values, use `matchExpressions` with `In`.",
    }
}

/// Names that other clouds and tools have for a field, in lower case, and the fields that may be meant.
const SYNONYMS: &[(&[&str], &[&str])] = &[
    (&["instancetype", "machinetype", "vmsize", "flavor", "flavour"], &["type", "instanceType", "vmSize", "flavor"]),
    (&["availabilityzones", "availabilityzone", "zone", "zones"], &["zones", "availabilityZone", "zone"]),
    (&["size", "disksize", "disksizegb", "volumesize", "sizegb"], &["size", "diskSize", "diskSizeGB", "volumeSize"]),
    (&["volumetype", "disktype", "type"], &["types", "volumeType", "diskType"]),
    (&["volumetype", "disktype"], &["type"]),
    (&["rootvolume", "osdisk", "rootdisk"], &["rootVolume", "osDisk"]),
    (&["ami", "imageid"], &["amiID"]),
    (&["location", "region"], &["region", "location"]),
    (&["maxunavailable"], &["maxUnhealthy"]),
];

/// For each of `names`, the node that gives it its value.
pub(super) fn assign(report: &mut Report, decoder: &Decoder, mapping: Node, names: &[&str]) -> Vec<Option<Origin>> {
    let mut found: Vec<Option<Origin>> = vec![None; names.len()];
    let mut unknown = Vec::new();
    for (key, value) in mapping.entries() {
        let any_case = || names.iter().position(|name| name.eq_ignore_ascii_case(key.text()));
        let exact = names.iter().position(|name| *name == key.text());
        let Some(index) = exact.or_else(|| any_case().filter(|_| decoder.strictness != Strictness::Kubernetes)) else {
            unknown.push(key);
            continue;
        };
        let rival = found[index].and_then(|other| report.node(other)?.key());
        // Go reads the keys in byte order, and the last one stays.
        let winner = rival.filter(|rival| rival.text() > key.text()).map_or(value, Node::value);
        found[index] = Some(winner.into());
        if let Some(rival) = rival {
            let (kept, lost) = if winner.id == value.id { (key.text(), rival) } else { (rival.text(), key) };
            report.add(&DUPLICATE_KEY, lost, format!("is ignored, because {kept:?} is the same key")).warning();
        }
    }
    for key in unknown {
        if let Some(c) = key.text().chars().find(|c| is_invisible(*c)) {
            let text = format!("holds the invisible character U+{:04X}, so it is not the key that it seems", c as u32);
            report.add(&MISSPELT, key, text).help("type the key and its indentation again");
            report.excuse_missing(key.text().trim_matches(|c| is_invisible(c) || c == ' '));
        } else if let Some(index) = meant(key.text(), names) {
            let name = names[index];
            let draft = report.add(&MISSPELT, key, format!("is not a known key; did you mean `{name}`?"));
            if found[index].is_none_or(|origin| origin.state == State::Absent) {
                draft.help(format!("rename it to `{name}`"));
                if found[index].is_none() && is_only_reading(key.text(), names) {
                    draft.fix(name);
                }
                found[index] = Some(Origin::from(key).with_state(State::Invalid));
            }
        } else if let Some(place) = proper_place(decoder, key) {
            report.add(&MISPLACED, key, format!("has no effect here; it belongs at `{place}`"));
            let moved = (key.id..key.value().subtree().end).filter_map(|id| key.document.node(id));
            moved.filter(|node| node.is_key()).for_each(|key| report.excuse_missing(key.text()));
        } else {
            report.add(&UNKNOWN, key, "is not a key that shiftvet knows, so its value is not checked");
        }
    }
    found
}

fn meant(key: &str, names: &[&str]) -> Option<usize> {
    let close = suggest::misspelling_of(key, names.iter().copied());
    let name = close.or_else(|| synonyms(key).find(|name| names.contains(name)))?;
    names.iter().position(|known| *known == name)
}

fn synonyms(key: &str) -> impl Iterator<Item = &'static str> {
    let lower = key.to_ascii_lowercase();
    SYNONYMS
        .iter()
        .filter(move |(others, _)| others.contains(&lower.as_str()))
        .flat_map(|(_, names)| names.iter().copied())
}

/// Whether exactly one known key is a near spelling, or none is and a synonym decided.
fn is_only_reading(key: &str, names: &[&str]) -> bool {
    let same = |name: &&&str| name.eq_ignore_ascii_case(key);
    names.iter().any(|name| same(&name))
        || names.iter().filter(|name| suggest::misspelling_of(key, [**name]).is_some()).count() <= 1
}

/// The nearest place in the schema that has a key of this name.
fn proper_place(decoder: &Decoder, key: Node) -> Option<String> {
    let ancestors = std::iter::successors(key.parent(), |node| node.parent());
    let mut here: Vec<&str> =
        ancestors.take_while(|node| node.id != decoder.root.node).filter_map(Node::key).map(Node::text).collect();
    here.reverse();
    let known = places(decoder);
    let places = known.get(&key.text().to_ascii_lowercase())?.iter().map(|place| place.split('.').collect());
    let in_use = |step: &&str| (decoder.key_applies)(step, key.document.root());
    let distance = |place: &Vec<&str>| {
        let shared = here.iter().zip(place).take_while(|(a, b)| a.eq_ignore_ascii_case(b)).count();
        here.len() + place.len().saturating_sub(1) - 2 * shared.min(place.len() - 1)
    };
    // Words this common may well be a new key of their own.
    let reach = if ["name", "id", "kind", "tags"].contains(&key.text()) { 1 } else { usize::MAX };
    let usable = places.filter(|place: &Vec<&str>| place.iter().all(in_use) && (1..=reach).contains(&distance(place)));
    usable
        .min_by_key(|place| (distance(place), !place.contains(&"defaultMachinePlatform")))
        .map(|place| place.join("."))
}

/// The paths at which each key, in lower case, is known.
type Places = HashMap<String, Vec<String>>;

/// Generating a schema takes milliseconds, so it is done once for each.
fn places(decoder: &Decoder) -> Arc<Places> {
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
    for (name, inner) in schema.get("properties").and_then(Value::as_object).into_iter().flatten() {
        path.push(name);
        places.entry(name.to_ascii_lowercase()).or_default().push(path.join("."));
        collect_places(inner, path, places);
        path.pop();
    }
}

/// Reports keys written twice below `root`. Only the installer also refuses a key that overrides a merged one.
pub fn report_duplicates(report: &mut Report, root: Node, strictness: Strictness) {
    for (first, second) in root.duplicate_keys() {
        let merged = first.is_copied() || second.is_copied();
        if merged && strictness != Strictness::Installer {
            continue;
        }
        let (line, _) = first.position();
        let draft = report.add(&DUPLICATE_KEY, second, format!("is a duplicate of the key on line {line}"));
        draft.related(first, "first given here");
        if merged {
            draft.help("the installer does not let a key override one from `<<`; write the mapping out");
        } else if second.parent().and_then(Node::key).is_some_and(|key| key.text() == "matchLabels") {
            draft.help("only the last value counts; to match either, use `matchExpressions` with `In`");
        }
    }
}
