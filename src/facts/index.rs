//! Finds the items of a long list by one of their values, since a fleet may make as many references as there are items.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::Fact;
use crate::substrings::{Hit, Substrings};

pub trait Indexed {
    /// Each thing that it can be asked for by, and its value for that. It has one value for each.
    fn entries(&self) -> impl Iterator<Item = (String, &str)>;
}

#[derive(Debug)]
pub(super) struct Index(HashMap<String, Column>);

/// What the items have for one key.
#[derive(Debug)]
struct Column {
    /// Sorted.
    values: Vec<String>,
    /// The item of each value.
    hits: Vec<Hit>,
    parts: OnceLock<Substrings>,
}

/// Some items of a list.
pub struct Candidates<'f, T> {
    all: &'f [T],
    hits: &'f [Hit],
}

impl<T: Indexed> Fact<Vec<T>> {
    /// Of the items at hand. It asks nothing.
    pub fn having(&self, key: &str, value: &str) -> Candidates<'_, T> {
        self.candidates(key, |column| column.run_from(value, |own| own == value))
    }

    pub fn starting_with(&self, key: &str, start: &str) -> Candidates<'_, T> {
        self.candidates(key, |column| column.run_from(start, |own| own.starts_with(start)))
    }

    pub fn that_may_hold(&self, key: &str, part: &str) -> Candidates<'_, T> {
        self.candidates(key, |column| column.parts().that_may_hold(part))
    }

    fn candidates<'f>(&'f self, key: &str, find: impl FnOnce(&'f Column) -> &'f [Hit]) -> Candidates<'f, T> {
        let Some(all) = self.peek() else { return Candidates { all: &[], hits: &[] } };
        let Index(columns) = &**self.index.get_or_init(|| Arc::new(Index::of(all)));
        Candidates { all, hits: columns.get(key).map(find).unwrap_or_default() }
    }
}

impl Index {
    fn of<T: Indexed>(all: &[T]) -> Self {
        let mut by_key: HashMap<String, Vec<(&str, usize)>> = HashMap::new();
        for (place, item) in all.iter().enumerate() {
            item.entries().for_each(|(key, value)| by_key.entry(key).or_default().push((value, place)));
        }
        Self(by_key.into_iter().map(|(key, entries)| (key, Column::of(entries))).collect())
    }
}

impl Column {
    fn of(mut entries: Vec<(&str, usize)>) -> Self {
        entries.sort_unstable();
        let (values, hits) = entries.into_iter().map(|(value, place)| (value.to_owned(), Hit::whole(place))).unzip();
        Self { values, hits, parts: OnceLock::new() }
    }

    fn run_from(&self, least: &str, belongs: impl Fn(&str) -> bool) -> &[Hit] {
        let first = self.values.partition_point(|own| own.as_str() < least);
        &self.hits[first..][..self.values[first..].partition_point(|own| belongs(own))]
    }

    fn parts(&self) -> &Substrings {
        let texts = self.hits.iter().zip(&self.values).map(|(hit, value)| (hit.place, value.as_str()));
        self.parts.get_or_init(|| Substrings::of(texts))
    }
}

impl<'f, T> Candidates<'f, T> {
    pub fn count(&self) -> usize {
        self.hits.len()
    }

    pub fn first(&self) -> Option<&'f T> {
        self.all.get(self.hits.first()?.place)
    }

    /// Each item of any of them once, in the order of the list.
    pub fn union(several: impl IntoIterator<Item = Self>) -> Vec<&'f T> {
        let items = |one: Self| one.hits.iter().filter_map(move |hit| Some((hit.place, one.all.get(hit.place)?)));
        let mut found: Vec<(usize, &T)> = several.into_iter().flat_map(items).collect();
        found.sort_by_key(|(place, _)| *place);
        found.dedup_by_key(|(place, _)| *place);
        found.into_iter().map(|(_, item)| item).collect()
    }
}
