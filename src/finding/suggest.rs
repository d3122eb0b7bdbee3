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

/// The one known name that `word` becomes when two neighbouring letters change places. Digits are no such slip.
pub fn unswapped<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let is_swap_of = |name: &&str| {
        let common = word.bytes().zip(name.bytes()).take_while(|(own, other)| own == other).count();
        match (&word.as_bytes()[common..], &name.as_bytes()[common..]) {
            ([a, b, rest @ ..], [c, d, same @ ..]) => {
                (a, b, rest) == (d, c, same) && [a, b].iter().all(|letter| letter.is_ascii_alphabetic())
            }
            _ => false,
        }
    };
    let mut meant = known.into_iter().filter(is_swap_of);
    meant.next().filter(|_| meant.next().is_none())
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
    let is_near = gap <= 1 + word.len() / 4;
    let has_no_rival = names.get(1).is_none_or(|second| distance(word, second) > gap);
    let guess = if is_near && has_no_rival { format!("did you mean {nearest:?}? ") } else { String::new() };
    // The most alike are listed, in alphabetical order.
    let listed = names.len().min(MAX_LISTED);
    names[..listed].sort_unstable();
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
        words.truncate(MAX_LISTED);
        words.push(more);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letter_case_and_separators_cost_nothing_and_a_swap_costs_one() {
        assert_eq!(distance("Disk_Size-GB", "diskSizeGB"), 0);
        assert_eq!(distance("nmae", "name"), 1);
    }

    #[test]
    fn a_longer_word_may_be_further_off() {
        let known = ["id", "zones", "replicas"];
        assert_eq!(misspelling_of("ip", known), None);
        assert_eq!(misspelling_of("zone", known), Some("zones"));
        assert_eq!(misspelling_of("zon", known), None);
        assert_eq!(misspelling_of("repilca", known), Some("replicas"));
    }

    #[test]
    fn a_guess_is_made_only_when_one_name_is_nearest() {
        assert_eq!(choices("lagre", "it has", ["small", "large"]), "did you mean \"large\"? it has large and small");
        assert_eq!(choices("zone-c", "it has", ["zone-b", "zone-a"]), "it has zone-a and zone-b");
        assert_eq!(choices("any", "it has", [""]), "it has none");
    }

    #[test]
    fn only_one_swap_of_letters_is_undone() {
        let known = ["m6i.xlarge", "c5.12xlarge", "abc", "bca"];
        assert_eq!(unswapped("m6i.xlrage", known), Some("m6i.xlarge"));
        for word in ["m6i.xlarge", "mi6.xlarge", "c5.21xlarge", "m6i.lxrage", "m6i.xlarg", "bac", ""] {
            assert_eq!(unswapped(word, known), None, "{word}");
        }
    }

    #[test]
    fn a_long_list_is_cut_short() {
        assert_eq!(list(1..=15), "1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 and 3 more");
        assert_eq!(alternatives([1, 3, 5]), "1, 3 or 5");
    }
}
