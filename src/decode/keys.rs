//! Matches the keys of a mapping to known fields, and explains those that match none.

use super::places::proper_place;
use super::{Decoder, Strictness};
use crate::finding::{Report, rules, suggest};
use crate::yaml::{Node, Origin, State, is_invisible, secrets};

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
        finds: "A key that shiftvet does not know. It may belong to a newer release. In an install-config it is an error if 4.22 or later was named, unless Hive runs the installer.",
        breaks: "Its value is not checked. A release that does not know it either drops or refuses it.",
        fix: "Remove it, or suppress the finding if your release has the key.",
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
    for (key, value) in mapping.entries().filter(|(key, _)| !key.is_unknown()) {
        let Some(index) = field_index(key.text(), names, decoder.strictness) else {
            unknown.push(key);
            continue;
        };
        let earlier_key = found[index].and_then(|earlier| report.node(earlier)?.key());
        let kept = match earlier_key {
            Some(earlier_key) => keep_one_spelling(report, earlier_key, key).value(),
            None => value,
        };
        found[index] = Some(kept.into());
    }
    // Only now is it known which fields are still without a value.
    for key in unknown {
        if let Some(character) = key.text().chars().find(|c| is_invisible(*c)) {
            report_invisible(report, key, character);
        } else if let Some(index) = meant(key.text(), names) {
            report_misspelt(report, key, names, index, &mut found[index]);
        } else if let Some(place) = proper_place(decoder, key) {
            report_misplaced(report, key, &place);
        } else if may_be_piece_of_secret(key) {
            let text = "has an entry that shiftvet does not know, and does not show";
            report.add(&UNKNOWN, mapping, text).help("between braces, a value with a comma needs quotes");
        } else {
            report.add(&UNKNOWN, key, "is not a key that shiftvet knows, so its value is not checked");
        }
    }
    found
}

/// Between braces, what follows a comma in a password is read as a key.
fn may_be_piece_of_secret(key: Node) -> bool {
    let is_setting = key.text().chars().all(|c| c.is_ascii_alphabetic()) && !key.value().is_null();
    !is_setting && key.parent().is_some_and(secrets::holds_secret)
}

fn field_index(key: &str, names: &[&str], strictness: Strictness) -> Option<usize> {
    let exact = names.iter().position(|name| *name == key);
    if exact.is_some() || strictness == Strictness::Kubernetes {
        return exact;
    }
    names.iter().position(|name| name.eq_ignore_ascii_case(key))
}

/// Of two keys that differ in letter case, returns the one that counts and reports the other.
fn keep_one_spelling<'d>(report: &mut Report, earlier: Node<'d>, later: Node<'d>) -> Node<'d> {
    // Go reads the keys in byte order, and the last one stays.
    let (kept, ignored) = if earlier.text() > later.text() { (earlier, later) } else { (later, earlier) };
    report.add(&DUPLICATE_KEY, ignored, format!("is ignored, because {:?} is the same key", kept.text())).warning();
    kept
}

fn report_invisible(report: &mut Report, key: Node, character: char) {
    let text = format!("holds the invisible character U+{:04X}, so it is not the key that it seems", character as u32);
    report.add(&MISSPELT, key, text).help("type the key and its indentation again");
    report.excuse_missing(key.text().trim_matches(|c| is_invisible(c) || c == ' '));
}

/// If the `field` that was meant has no value, it becomes invalid, so that it is not reported as missing too.
fn report_misspelt(report: &mut Report, key: Node, names: &[&str], meant: usize, field: &mut Option<Origin>) {
    let name = names[meant];
    let draft = report.add(&MISSPELT, key, format!("is not a known key; did you mean `{name}`?"));
    if field.is_some_and(|origin| origin.state != State::Absent) {
        return;
    }
    draft.help(format!("rename it to `{name}`"));
    // Beside a null under the right key, renaming would make a duplicate.
    if field.is_none() && is_unambiguous(key.text(), names) {
        draft.fix(name);
    }
    *field = Some(Origin::from(key).with_state(State::Invalid));
}

fn report_misplaced(report: &mut Report, key: Node, place: &str) {
    report.add(&MISPLACED, key, format!("has no effect here; it belongs at `{place}`"));
    report.excuse_missing(key.text());
    for inner_key in key.value().descendants().filter(|node| node.is_key()) {
        report.excuse_missing(inner_key.text());
    }
}

/// The index of the name that `key` is a misspelling or a synonym of.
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
fn is_unambiguous(key: &str, names: &[&str]) -> bool {
    let differs_in_case_only = names.iter().any(|name| name.eq_ignore_ascii_case(key));
    let near_spellings = names.iter().filter(|name| suggest::misspelling_of(key, [**name]).is_some());
    differs_in_case_only || near_spellings.count() <= 1
}

/// Reports keys written twice below `root`. Only the installer also refuses a key that overrides a merged one.
pub fn report_duplicates(report: &mut Report, root: Node, strictness: Strictness) {
    for (first, second) in root.duplicate_keys() {
        let merged = first.is_copied() || second.is_copied();
        if merged && strictness != Strictness::Installer {
            continue;
        }
        let line = first.line();
        let draft = report.add(&DUPLICATE_KEY, second, format!("is a duplicate of the key on line {line}"));
        draft.related(first, "first given here");
        if merged {
            draft.help("the installer does not let a key override one from `<<`; write the mapping out");
        } else if second.parent().and_then(Node::key).is_some_and(|key| key.text() == "matchLabels") {
            draft.help("only the last value counts; to match either, use `matchExpressions` with `In`");
        }
    }
}
