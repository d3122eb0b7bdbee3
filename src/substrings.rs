//! Finds texts by any part of them, without trying each.

/// Only this much of a part is compared, which keeps the sorting of long texts quick.
const COMPARED_BYTES: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    /// The number that its text was given.
    pub place: usize,
    start: usize,
}

impl Hit {
    pub fn whole(place: usize) -> Self {
        Self { place, start: 0 }
    }
}

#[derive(Debug, Default)]
pub struct Substrings {
    /// All the texts, each with a line end.
    joined: Vec<u8>,
    /// One for each byte, sorted by what follows from there.
    hits: Vec<Hit>,
}

impl Substrings {
    pub fn of<'t>(texts: impl IntoIterator<Item = (usize, &'t str)>) -> Self {
        let (mut joined, mut hits) = (Vec::new(), Vec::new());
        for (place, text) in texts {
            hits.extend((0..=text.len()).map(|offset| Hit { place, start: joined.len() + offset }));
            joined.extend(text.bytes().chain([b'\n']));
        }
        hits.sort_unstable_by_key(|hit| compared(&joined[hit.start..]));
        Self { joined, hits }
    }

    /// Every text that holds `part`, once for each time that it does. Now and then another too, so the caller checks.
    pub fn that_may_hold(&self, part: &str) -> &[Hit] {
        let part = compared(part.as_bytes());
        let text_from = |hit: &Hit| compared(&self.joined[hit.start..]);
        let rest = &self.hits[self.hits.partition_point(|hit| text_from(hit) < part)..];
        &rest[..rest.partition_point(|hit| text_from(hit).starts_with(part))]
    }
}

fn compared(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.len().min(COMPARED_BYTES)]
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn it_finds_what_a_search_finds(texts in prop::collection::vec("(a{70})?[abé]{0,6}", 0..12), part in "(a{66})?[abé]{0,3}") {
            let index = Substrings::of(texts.iter().map(String::as_str).enumerate());
            let found: BTreeSet<usize> = index.that_may_hold(&part).iter().map(|hit| hit.place).collect();
            let searched: BTreeSet<usize> = (0..texts.len()).filter(|place| texts[*place].contains(&part)).collect();
            let is_exact = part.len() <= COMPARED_BYTES;
            prop_assert!(found == searched || (!is_exact && found.is_superset(&searched)));
        }
    }
}
