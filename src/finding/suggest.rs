//! Words for what would have worked.

use std::collections::BTreeSet;
use std::fmt::Display;

const MAX_LISTED: usize = 12;
/// Longer text is no slip of a name, and comparing it would be slow.
const MAX_COMPARED: usize = 256;

/// Keystrokes between two names, apart from letter case and separators.
pub fn distance(a: &str, b: &str) -> usize {
    let plain = |text: &str| text.to_lowercase().replace(['_', '-', ' '], "");
    if a.len().max(b.len()) > MAX_COMPARED { usize::MAX } else { strsim::osa_distance(&plain(a), &plain(b)) }
}

/// The known name that `word` is one or two keystrokes away from.
pub fn misspelling_of<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let allowed = match word.len() {
        0..=2 => 0,
        3..=6 => 1,
        _ => 2,
    };
    let scored = known.into_iter().map(|name| (distance(word, name), name));
    scored.filter(|(distance, _)| *distance <= allowed).min().map(|(_, name)| name)
}

/// Known names, the most alike first.
pub fn by_likeness<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let scored: BTreeSet<_> = known.into_iter().map(|name| (distance(word, name), name)).collect();
    scored.into_iter().map(|(_, name)| name).collect()
}

/// "did you mean X? `lead` A, B and C".
pub fn choices<'a>(word: &str, lead: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = by_likeness(word, known.into_iter().filter(|name| !name.is_empty()));
    let Some(&nearest) = names.first() else { return format!("{lead} none") };
    let gap = distance(word, nearest);
    let clear = gap <= 1 + word.len() / 4 && names.get(1).is_none_or(|second| distance(word, second) > gap);
    let shown = names.len().min(MAX_LISTED);
    names[..shown].sort_unstable();
    let guess = if clear { format!("did you mean {nearest:?}? ") } else { String::new() };
    format!("{guess}{lead} {}", list(names))
}

/// "a, b and c", cut short when long.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    join(items, "and")
}

/// "a, b or c".
pub fn alternatives(items: impl IntoIterator<Item = impl Display>) -> String {
    join(items, "or")
}

fn join(items: impl IntoIterator<Item = impl Display>, conjunction: &str) -> String {
    let mut words: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    if words.len() > MAX_LISTED {
        let more = format!("{} more", words.len() - MAX_LISTED);
        words.splice(MAX_LISTED.., [more]);
    }
    match words.split_last() {
        None => "none".into(),
        Some((only, [])) => only.clone(),
        Some((last, rest)) => format!("{} {conjunction} {last}", rest.join(", ")),
    }
}

/// "1 error", "2 errors".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
