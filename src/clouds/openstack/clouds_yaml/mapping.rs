//! Reads a YAML mapping into a struct as the installer does: the last of a repeated key wins, and `<<` stands for the
//! entries that it names. A derived `Deserialize` refuses a repeated key, and serde_yaml merges only in its `Value`,
//! where `1e3` is no longer the text that was typed.

use std::collections::BTreeSet;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// A struct that is filled from a mapping, one entry at a time.
pub trait Mapping {
    /// Takes the value of `key` from `entries`, or else calls [`skip_value`].
    fn read_value<'de, A: MapAccess<'de>>(&mut self, key: &str, entries: &mut A) -> Result<(), A::Error>;
}

/// Passes over a value of any shape.
pub fn skip_value<'de, A: MapAccess<'de>>(entries: &mut A) -> Result<(), A::Error> {
    entries.next_value::<IgnoredAny>()?;
    Ok(())
}

/// Reads a mapping into the struct that it holds, and gives that back. Null gives `None`.
pub struct ReadInto<T>(pub T);

impl<'de, T: Mapping> DeserializeSeed<'de> for ReadInto<T> {
    type Value = Option<T>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Option<T>, D::Error> {
        deserializer.deserialize_option(self)
    }
}

impl<'de, T: Mapping> Visitor<'de> for ReadInto<T> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping or null")
    }

    fn visit_none<E: de::Error>(self) -> Result<Option<T>, E> {
        Ok(None)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Option<T>, D::Error> {
        let mut target = self.0;
        deserializer.deserialize_map(Entries { target: &mut target, settled: &Keys::new() })?;
        Ok(Some(target))
    }
}

type Keys = BTreeSet<String>;

/// Reads the entries of a mapping, or of the mappings that a `<<` lists. It returns their keys.
struct Entries<'a, T> {
    target: &'a mut T,
    /// The keys that an earlier mapping of such a list has set, since there the first wins.
    settled: &'a Keys,
}

impl<'de, T: Mapping> DeserializeSeed<'de> for Entries<'_, T> {
    type Value = Keys;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Keys, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de, T: Mapping> Visitor<'de> for Entries<'_, T> {
    type Value = Keys;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Keys, A::Error> {
        let mut keys = Keys::new();
        while let Some(key) = entries.next_key::<String>()? {
            if key == "<<" {
                let merged = entries.next_value_seed(Entries { target: &mut *self.target, settled: self.settled })?;
                keys.extend(merged);
            } else if self.settled.contains(&key) {
                skip_value(&mut entries)?;
            } else {
                self.target.read_value(&key, &mut entries)?;
                keys.insert(key);
            }
        }
        Ok(keys)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut mappings: A) -> Result<Keys, A::Error> {
        let mut settled = self.settled.clone();
        while let Some(keys) = mappings.next_element_seed(Entries { target: &mut *self.target, settled: &settled })? {
            settled.extend(keys);
        }
        Ok(settled)
    }
}
