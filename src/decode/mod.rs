//! From a tree to types made of [`Field`]s. A value that does not fit is reported and marked invalid, and decoding goes
//! on, so that one run finds every problem.

pub mod keys;
mod places;
pub mod reader;
pub mod schema;
#[cfg(test)]
pub mod testing;
mod wrong_type;

use std::collections::BTreeSet;

pub use keys::report_duplicates;
use reader::Reader;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::finding::Report;
use crate::finding::schema_rules::WRONG_TYPE;
use crate::yaml::{Field, Node, NodeId, Origin, State};

/// A type that input is decoded into.
pub trait Decode: DeserializeOwned + JsonSchema + Default {}

impl<T: DeserializeOwned + JsonSchema + Default> Decode for T {}

/// Who will read the file after us, and so how forgiving to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// Keys in any letter case; numbers and booleans turn into text.
    Installer,
    /// Exact keys and types.
    Kubernetes,
    /// Keys in any letter case, exact types.
    ProviderSpec,
}

/// The values of a definition that are not known yet. They are decoded as [`State::Unknown`].
#[derive(Clone, Default)]
pub struct Unknowns {
    /// It is a patch, so a field that it leaves out may have any value.
    pub is_partial: bool,
    pub placeholders: BTreeSet<NodeId>,
}

impl Unknowns {
    pub fn is_empty(&self) -> bool {
        !self.is_partial && self.placeholders.is_empty()
    }
}

static ALL_KNOWN: Unknowns = Unknowns { is_partial: false, placeholders: BTreeSet::new() };

/// Decodes one definition or providerSpec, in as many parts as need be.
#[derive(Clone, Copy)]
pub struct Decoder<'u> {
    pub strictness: Strictness,
    /// The node that `schema` describes.
    pub root: Origin,
    /// Consulted only to find the right place for a misplaced key.
    pub schema: fn() -> Value,
    /// Whether a key of the schema means anything in the document with this root.
    pub key_applies: fn(&str, Node) -> bool,
    pub unknowns: &'u Unknowns,
}

impl Decoder<'_> {
    /// For a root that is all of one type.
    pub fn of<T: Decode>(root: impl Into<Origin>, strictness: Strictness) -> Self {
        Self { strictness, root: root.into(), schema: schema::of::<T>, key_applies: |_, _| true, unknowns: &ALL_KNOWN }
    }

    pub fn decode<T: Decode>(&self, at: impl Into<Origin>, report: &mut Report) -> Field<T> {
        let at = at.into();
        Field::deserialize(&mut Reader::new(self, at, report)).unwrap_or_else(|error| {
            report.add(&WRONG_TYPE, at, format!("cannot be read: {error}"));
            Field { value: T::default(), origin: at.with_state(State::Invalid) }
        })
    }
}

/// Decodes a value that is all of one type, and has no unknowns.
pub fn decode<T: Decode>(at: impl Into<Origin>, strictness: Strictness, report: &mut Report) -> Field<T> {
    let at = at.into();
    Decoder::of::<T>(at, strictness).decode(at, report)
}

#[cfg(test)]
mod tests {
    use super::Strictness::{Installer, Kubernetes};
    use super::testing::Input;
    use super::*;
    use crate::yaml::{Flag, Int, List, Text};

    #[derive(Default, Deserialize, JsonSchema)]
    struct Pool {
        name: Text,
        replicas: Int,
        spot: Flag,
        zones: List<String>,
        disk: Field<Disk>,
    }

    #[derive(Default, Deserialize, JsonSchema)]
    struct Disk {
        iops: Int,
    }

    fn states(input: Input) -> [State; 5] {
        let (pool, _) = input.decode::<Pool>();
        [pool.name.origin, pool.replicas.origin, pool.spot.origin, pool.zones.origin, pool.disk.iops.origin]
            .map(|at| at.state)
    }

    #[test]
    fn a_value_of_the_wrong_type_is_told_how_to_be_written() {
        for (text, message, help) in [
            (
                "replicas: '0120'",
                "`replicas` must be a whole number, but is the text \"0120\"",
                "write 120, without quotes",
            ),
            (
                "replicas: !!str 3",
                "`replicas` must be a whole number, but is the text \"3\"",
                "remove the tag, and any quotes",
            ),
            ("spot: 'yes'", "`spot` must be true or false, but is the text \"yes\"", "remove the quotes"),
            ("zones: 1", "`zones` must be a list, but is 1", "put it in brackets, or after a dash"),
            ("name: no", "`name` must be text, but unquoted no is a boolean", "write \"no\""),
        ] {
            let (_, findings) = Input::new(text, Kubernetes).decode::<Pool>();
            let told: Vec<_> =
                findings.iter().map(|finding| (finding.message.as_str(), finding.help.as_deref())).collect();
            assert_eq!(told, [(message, Some(help))]);
        }
    }

    #[test]
    fn the_installer_takes_any_letter_case_and_makes_text_of_numbers() {
        let (pool, findings) = Input::new("name: 4.10\nNAME: other\nReplicas: 2", Installer).decode::<Pool>();
        assert_eq!((pool.name.as_str(), pool.replicas.value), ("4.1", 2));
        let rules: Vec<_> = findings.iter().map(|finding| finding.rule).collect();
        assert_eq!(rules, [&keys::DUPLICATE_KEY, &reader::COERCED]);
    }

    #[test]
    fn a_misspelt_or_misplaced_key_is_not_also_missing() {
        let messages = Input::new("nmae: a\niops: 3", Kubernetes).check(|pool: &Field<Pool>, report| {
            report.require(&pool.name);
            report.require(&pool.disk.iops);
        });
        assert_eq!(
            messages,
            ["`nmae` is not a known key; did you mean `name`?", "`iops` has no effect here; it belongs at `disk.iops`"]
        );
    }

    #[test]
    fn what_a_patch_leaves_out_is_unknown_but_its_nulls_are_absent() {
        use State::{Absent, Unknown, Written};
        let text = "name: a\nreplicas: $COUNT\nspot: null\ndisk: null";
        assert_eq!(states(Input::new(text, Kubernetes)), [Written, Unknown, Absent, Absent, Absent]);
        assert_eq!(states(Input::new(text, Kubernetes).patch()), [Written, Unknown, Absent, Unknown, Absent]);
        assert_eq!(states(Input::new("name: a", Kubernetes).patch()), [Written, Unknown, Unknown, Unknown, Unknown]);
    }
}
