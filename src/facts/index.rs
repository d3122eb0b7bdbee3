//! Finds the items of a long list by one of their values, since a fleet may make as many references as there are items.

use std::sync::Arc;

use super::Fact;

pub trait Indexed {
    /// Each thing that it can be asked for by, and its value for that. It has one value for each.
    fn entries(&self) -> impl Iterator<Item = (String, &str)>;
}

/// Sorted. The number is an item's place in the list.
#[derive(Debug)]
pub(super) struct Index(Vec<(String, String, usize)>);

/// Some items of a list.
pub struct Candidates<'f, T> {
    all: &'f [T],
    entries: &'f [(String, String, usize)],
}

impl<T: Indexed> Fact<Vec<T>> {
    /// Of the items at hand. It asks nothing.
    pub fn having(&self, key: &str, value: &str) -> Candidates<'_, T> {
        self.run_from(key, value, |own| own == value)
    }

    pub fn starting_with(&self, key: &str, start: &str) -> Candidates<'_, T> {
        self.run_from(key, start, |own| own.starts_with(start))
    }

    fn run_from(&self, key: &str, least: &str, belongs: impl Fn(&str) -> bool) -> Candidates<'_, T> {
        let Some(all) = self.peek() else { return Candidates { all: &[], entries: &[] } };
        let Index(entries) = &**self.index.get_or_init(|| Arc::new(Index::of(all)));
        let rest = &entries[entries.partition_point(|(own_key, own, _)| (&**own_key, &**own) < (key, least))..];
        Candidates { all, entries: &rest[..rest.partition_point(|(own_key, own, _)| own_key == key && belongs(own))] }
    }
}

impl Index {
    fn of<T: Indexed>(all: &[T]) -> Self {
        let of_item = |(place, item): (usize, &'_ T)| -> Vec<_> {
            item.entries().map(|(key, value)| (key, value.to_owned(), place)).collect()
        };
        let mut entries: Vec<_> = all.iter().enumerate().flat_map(of_item).collect();
        entries.sort();
        Self(entries)
    }
}

impl<'f, T> Candidates<'f, T> {
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn first(&self) -> Option<&'f T> {
        self.all.get(self.entries.first()?.2)
    }

    /// Each item of any of them once, in the order of the list.
    pub fn union(several: impl IntoIterator<Item = Self>) -> Vec<&'f T> {
        let items =
            |one: Self| one.entries.iter().filter_map(move |(_, _, place)| Some((*place, one.all.get(*place)?)));
        let mut found: Vec<(usize, &T)> = several.into_iter().flat_map(items).collect();
        found.sort_by_key(|(place, _)| *place);
        found.dedup_by_key(|(place, _)| *place);
        found.into_iter().map(|(_, item)| item).collect()
    }
}
