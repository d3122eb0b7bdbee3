//! An object's labels.

use std::collections::HashMap;

use super::SET_LABEL;
use super::names::{is_label_key, is_label_value};
use crate::common::{Common, Known};
use crate::finding::Report;
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::yaml::StringMap;

/// How most keys start.
const COMMON_PREFIX: &str = "machine.openshift.io/cluster-api-";
/// Stands for [`COMMON_PREFIX`]. No valid key has it.
const PREFIX_MARK: &str = "~";

/// An object's labels in little room, since a fleet's worth is kept until the end of the run.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// The value of [`SET_LABEL`], which is mostly all that tells the sets of a cluster apart.
    set: Option<Common<String>>,
    /// As lines of `key=value`.
    others: Common<String>,
}

/// A key as [`Labels`] stores it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ShortKey<'a> {
    /// [`PREFIX_MARK`], or empty.
    mark: &'static str,
    rest: &'a str,
}

impl<'a> ShortKey<'a> {
    pub fn new(key: &'a str) -> Self {
        Self::marking(COMMON_PREFIX, key)
    }

    fn marking(prefix: &str, key: &'a str) -> Self {
        match key.strip_prefix(prefix) {
            Some(rest) => Self { mark: PREFIX_MARK, rest },
            None => Self { mark: "", rest: key },
        }
    }
}

impl Labels {
    pub fn new(labels: &StringMap) -> Self {
        let mut pieces = Vec::with_capacity(labels.len() * 5);
        for (key, value) in labels.iter().filter(|(key, _)| *key != SET_LABEL) {
            let ShortKey { mark, rest } = ShortKey::new(key);
            pieces.extend([mark, rest, "=", value, "\n"]);
        }
        Self { set: labels.get(SET_LABEL).map(|set| set.as_str().into()), others: pieces.concat().into() }
    }

    /// `name` is that of the object.
    pub fn share(&mut self, name: &Common<String>, known: &Known<String>) {
        self.set.iter_mut().for_each(|set| set.share_if_equal(name));
        known.share(&mut self.others);
    }

    /// As [`Self::entries`] gives it.
    pub fn entry<'a>(key: &'a str, value: &'a str) -> (ShortKey<'a>, &'a str) {
        (ShortKey::new(key), value)
    }

    pub fn entries(&self) -> impl Iterator<Item = (ShortKey<'_>, &str)> {
        let others = self.others.lines().filter_map(|line| line.split_once('='));
        let others = others.map(|(stored_key, value)| (ShortKey::marking(PREFIX_MARK, stored_key), value));
        others.chain(self.set.iter().map(|set| Self::entry(SET_LABEL, set)))
    }

    /// Like [`Self::get`], which reads them all each time.
    pub fn for_many_look_ups<'l>(&'l self) -> impl Fn(&str) -> Option<&'l str> {
        const WORTH_A_TABLE: usize = 1024;
        let others = || self.others.lines().filter_map(|line| line.split_once('='));
        let table: Option<HashMap<&str, &str>> = (self.others.len() > WORTH_A_TABLE).then(|| others().collect());
        move |key| {
            let Some(table) = table.as_ref().filter(|_| key != SET_LABEL) else { return self.get(key) };
            let ShortKey { mark, rest } = ShortKey::new(key);
            table.get(&*[mark, rest].concat()).copied()
        }
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        if key == SET_LABEL {
            return self.set.as_ref().map(|set| set.as_str());
        }
        let ShortKey { mark, rest } = ShortKey::new(key);
        self.others
            .split_terminator('\n')
            .find_map(|line| line.strip_prefix(mark)?.strip_prefix(rest)?.strip_prefix('='))
    }
}

/// Reports keys and values that are no valid labels. Returns whether all are, as far as they are known.
pub fn check_labels(labels: &StringMap, report: &mut Report) -> bool {
    const VALUE: &str = "up to 63 letters, digits and `-_.`, with a letter or digit at each end";
    let mut valid = !labels.is_unread();
    for (key, value) in labels.iter() {
        if !is_label_key(key) {
            report.add(&NOT_ALLOWED, value, "is not a valid label key");
            valid = false;
        }
        if !report.allow(value, is_label_value(value), VALUE) && !value.is_unknown() {
            valid = false;
        }
    }
    valid
}
