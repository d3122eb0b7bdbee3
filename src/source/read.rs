//! Reads a tree into types made of [`Field`]s. A value that does not fit is reported and marked invalid, and reading
//! goes on, so that one run finds every problem.

use std::any::TypeId;

use schemars::JsonSchema;
use serde::de::value::Error;
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

pub use super::keys::{DUPLICATE_KEY, MISSPELT, RULES as KEY_RULES, report_duplicates};
use super::{Field, Kind, Node, Origin, Scalar, State, keys, secrets};
use crate::finding::{Draft, Report, rules, suggest};

rules! {
    WRONG_TYPE = Error "schema-wrong-type" {
        class: Unreadable,
        finds: "A value of the wrong type, such as a number where text belongs.",
        breaks: "The installer or the API server refuses the file. In a providerSpec it is stored, and fails later.",
        fix: "Write the value as the message says; quote text that looks like a number or a boolean.",
    }
    NOT_ALLOWED = Error "schema-invalid-value" {
        class: Unreadable,
        finds: "A value outside what the field allows.",
        breaks: "The installer or the API server refuses the file.",
        fix: "Use one of the values that the message lists.",
    }
    REQUIRED = Error "schema-required" {
        class: Unreadable,
        finds: "A required field that is missing or empty.",
        breaks: "The installer or the API server refuses the file.",
        fix: "Add the field.",
    }
    COERCED = Warning "scalar-coerced" {
        finds: "Unquoted text that YAML reads as a number or a boolean, and so changes: `no`, `010`, `1.10`.",
        breaks: "The installer goes on with the changed text.",
        fix: "Quote the value.",
    }
}

/// Who will read the file after us, and so how forgiving to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Keys in any letter case; numbers and booleans turn into text.
    Installer,
    /// Exact keys and types.
    Kubernetes,
    /// Keys in any letter case, exact types.
    ProviderSpec,
}

/// What one call of [`read`] is about.
pub(super) struct Reading {
    pub dialect: Dialect,
    pub root: u32,
    pub target: TypeId,
    /// Consulted only to find the right place for a misplaced key.
    pub schema: fn() -> serde_json::Value,
}

pub fn read<T>(report: &mut Report, at: impl Into<Origin>, dialect: Dialect) -> Field<T>
where
    T: DeserializeOwned + JsonSchema + Default + 'static,
{
    let at = at.into();
    let reading = Reading { dialect, root: at.id, target: TypeId::of::<T>(), schema: crate::schema::of::<T> };
    serde::Deserialize::deserialize(&mut Reader { report, reading: &reading, at }).unwrap_or_else(|error: Error| {
        report.add(&WRONG_TYPE, at, format!("cannot be read: {error}"));
        Field { value: T::default(), origin: Origin { state: State::Invalid, ..at } }
    })
}

struct Reader<'r, 'd> {
    report: &'r mut Report<'d>,
    reading: &'r Reading,
    at: Origin,
}

impl<'d> Reader<'_, 'd> {
    fn node(&self) -> Option<Node<'d>> {
        if self.at.state == State::Written { self.report.document.node(self.at.id) } else { None }
    }

    fn below(&mut self, at: Origin) -> Reader<'_, 'd> {
        Reader { report: self.report, reading: self.reading, at }
    }

    /// Reads the node with `convert`, or reports that it is not what was `expected`.
    fn expect<T>(&mut self, expected: &str, convert: impl FnOnce(Node<'d>) -> Option<T>) -> Option<T> {
        let node = self.node()?;
        let value = convert(node);
        if value.is_none() {
            let found = match node.scalar() {
                None if node.kind() == Kind::Sequence => "a list".to_owned(),
                None => "a mapping".to_owned(),
                Some(_) if secrets::holds_secret(node) => "a single value".to_owned(),
                Some(Scalar::Text(text)) => format!("the text {}", Field::<String>::derived(text)),
                Some(_) => node.text().to_owned(),
            };
            let draft = self.report.add(&WRONG_TYPE, node, format!("must be {expected}, but is {found}"));
            match (expected, Scalar::resolve(node.text())) {
                ("a whole number", Scalar::Int(_)) | ("true or false", Scalar::Bool(_)) if node.is_tagged() => {
                    draft.help("remove the tag, and any quotes");
                }
                ("a whole number", Scalar::Int(_)) | ("true or false", Scalar::Bool(_))
                    if secrets::holds_secret(node) =>
                {
                    draft.help("remove the quotes");
                }
                ("true or false", Scalar::Bool(meant)) => _ = draft.help("remove the quotes").fix(meant),
                // Without its quotes, "0120" would be octal.
                ("a whole number", _) if let Ok(meant) = node.text().parse::<i64>() => {
                    draft.help(format!("write {meant}, without quotes")).fix(meant);
                }
                ("a list", _) if node.scalar().is_some() => _ = draft.help("put it in brackets, or after a dash"),
                _ => {}
            }
            self.at.state = State::Invalid;
        }
        value
    }

    fn collection(&mut self, kind: Kind) -> Option<Node<'d>> {
        let expected = if kind == Kind::Sequence { "a list" } else { "a mapping" };
        self.expect(expected, |node| (node.kind() == kind).then_some(node))
    }

    fn text(&mut self) -> String {
        let Some((node, scalar)) = self.expect("text", |node| Some((node, node.scalar()?))) else {
            return String::new();
        };
        if let Scalar::Text(text) = scalar {
            return text.to_owned();
        }
        let (written, coerced) = (node.text(), scalar.to_text());
        let is_secret = secrets::holds_secret(node);
        let subject = if is_secret { "the value" } else { written };
        let form = if node.is_tagged() { "with its tag" } else { "unquoted" };
        if self.reading.dialect == Dialect::Installer {
            if coerced != written {
                let result = if is_secret { "other text".to_owned() } else { format!("{coerced:?}") };
                advise_quotes(self.report.add(&COERCED, node, format!("{form}, {subject} is read as {result}")), node);
            }
            return coerced;
        }
        let found = if matches!(scalar, Scalar::Bool(_)) { "a boolean" } else { "a number" };
        let message = format!("must be text, but {form} {subject} is {found}");
        advise_quotes(self.report.add(&WRONG_TYPE, node, message), node);
        if is_secret {
            // A later rule would quote it.
            self.at.state = State::Invalid;
        }
        written.to_owned()
    }
}

/// A secret gets no correction, since a diff would show it. Under a tag, quotes alone change nothing.
fn advise_quotes(draft: &mut Draft, scalar: Node) {
    if scalar.is_tagged() {
        draft.help("remove the tag, and put the value in quotes");
    } else if secrets::holds_secret(scalar) {
        draft.help("put the value in quotes");
    } else {
        draft.help(format!("write \"{}\"", scalar.text())).fix(scalar.text());
    }
}

impl<'de> Deserializer<'de> for &mut Reader<'_, '_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.node().map(Node::to_json).unwrap_or_default().deserialize_any(visitor).map_err(de::Error::custom)
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, _: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(ValueThenOrigin { reader: self, value_read: false })
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let convert = |node: Node| if let Scalar::Bool(value) = node.scalar()? { Some(value) } else { None };
        visitor.visit_bool(self.expect("true or false", convert).unwrap_or_default())
    }

    /// No field holds more than 32 bits, and the bound keeps sums and products of them from overflowing.
    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let value = self.expect("a whole number", |node| node.scalar()?.as_int()).unwrap_or_default();
        if i32::try_from(value).is_err() {
            self.report.add(&NOT_ALLOWED, self.at, format!("{value} is out of range"));
            self.at.state = State::Invalid;
            return visitor.visit_i64(0);
        }
        visitor.visit_i64(value)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_string(self.text())
    }

    /// An absent or unreadable choice holds the first variant.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let text = self.text();
        let index = variants.iter().position(|variant| *variant == text);
        if index.is_none() && self.at.state == State::Written {
            if text.is_empty() && self.reading.dialect != Dialect::Kubernetes {
                self.at.state = State::Absent;
            } else {
                let field = Field { value: text, origin: self.at };
                let draft = self.report.add(&NOT_ALLOWED, self.at, format!("{field} is not an allowed value"));
                draft.help(suggest::choices(&field, "the choices are", variants.iter().copied()));
                if let Some(variant) = variants.iter().find(|variant| variant.eq_ignore_ascii_case(&field)) {
                    draft.fix(*variant);
                }
                self.at.state = State::Invalid;
            }
        }
        visitor.visit_enum((index.unwrap_or_default() as u32).into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let items = self.collection(Kind::Sequence).into_iter().flat_map(Node::items).map(Origin::from);
        visitor.visit_seq(Items { reader: self, items })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let entries = self.collection(Kind::Mapping).into_iter().flat_map(Node::entries);
        visitor.visit_map(Entries { reader: self, entries, value: Origin::NOWHERE })
    }

    /// Every field is visited, present or not, so that an absent one knows its place too.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let mapping = self.collection(Kind::Mapping);
        let first = self.report.reserve_absent(self.at, names);
        let state = if self.at.is_invalid() { State::Invalid } else { State::Absent };
        let found = mapping.map(|mapping| keys::assign(self.report, self.reading, mapping, names)).unwrap_or_default();
        let items = (0..names.len())
            .map(|index| found.get(index).copied().flatten().unwrap_or(Origin { id: first + index as u32, state }));
        visitor.visit_seq(Items { reader: self, items })
    }

    forward_to_deserialize_any! {
        i8 i16 i32 u8 u16 u32 u64 f32 f64 char str bytes byte_buf option unit tuple identifier ignored_any
    }
}

impl Origin {
    fn is_invalid(self) -> bool {
        self.state == State::Invalid
    }
}

struct ValueThenOrigin<'a, 'r, 'd> {
    reader: &'a mut Reader<'r, 'd>,
    value_read: bool,
}

impl<'de> SeqAccess<'de> for ValueThenOrigin<'_, '_, '_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        if std::mem::replace(&mut self.value_read, true) {
            seed.deserialize(self.reader.at.pack().into_deserializer()).map(Some)
        } else {
            seed.deserialize(&mut *self.reader).map(Some)
        }
    }
}

struct Items<'a, 'r, 'd, I> {
    reader: &'a mut Reader<'r, 'd>,
    items: I,
}

impl<'de, I: Iterator<Item = Origin>> SeqAccess<'de> for Items<'_, '_, '_, I> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        self.items.next().map(|at| seed.deserialize(&mut self.reader.below(at))).transpose()
    }
}

struct Entries<'a, 'r, 'd, I> {
    reader: &'a mut Reader<'r, 'd>,
    entries: I,
    value: Origin,
}

impl<'de, 'd, I: Iterator<Item = (Node<'d>, Node<'d>)>> MapAccess<'de> for Entries<'_, '_, 'd, I> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some((key, value)) = self.entries.next() else { return Ok(None) };
        // A null in a map of text is the empty text: the entry exists.
        self.value = Origin { id: value.id, state: if value.is_null() { State::Derived } else { State::Written } };
        seed.deserialize(key.scalar().map(Scalar::to_text).unwrap_or_default().into_deserializer()).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(&mut self.reader.below(self.value))
    }
}
