//! From a tree to types made of [`Field`]s. A value that does not fit is reported and marked invalid, and decoding goes
//! on, so that one run finds every problem.

pub mod keys;
pub mod reader;
pub mod schema;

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
