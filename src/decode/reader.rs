//! The serde deserializer that walks the tree.

use serde::de::value::Error;
use serde::de::{self, DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserializer, forward_to_deserialize_any};

use super::wrong_type::{self, Expected};
use super::{Decoder, Strictness, keys};
use crate::finding::schema_rules::{NOT_ALLOWED, WRONG_TYPE};
use crate::finding::{Draft, Report, rules, suggest};
use crate::yaml::{Field, Node, NodeKind, Origin, Scalar, State, secrets};

rules! {
    COERCED = Warning "scalar-coerced" {
        finds: "Unquoted text that YAML reads as a number or a boolean, and so changes: `no`, `010`, `1.10`.",
        breaks: "The installer goes on with the changed text.",
        fix: "Quote the value.",
    }
}

/// Reads the value at one place. What does not fit is reported, and leaves `at` invalid.
pub(super) struct Reader<'r, 'd> {
    report: &'r mut Report<'d>,
    decoder: &'r Decoder<'r>,
    at: Origin,
}

impl<'r, 'd> Reader<'r, 'd> {
    pub fn new(decoder: &'r Decoder<'r>, mut at: Origin, report: &'r mut Report<'d>) -> Self {
        if at.state == State::Written && decoder.unknowns.placeholders.contains(&at.id()) {
            at.state = State::Unknown;
        }
        Self { report, decoder, at }
    }

    /// The state of a field that the mapping here does not have.
    fn state_of_left_out(&self) -> State {
        match self.at.state {
            State::Invalid | State::Unknown => self.at.state,
            State::Written if self.decoder.unknowns.is_partial || self.has_unknown_key() => State::Unknown,
            State::Written | State::Absent | State::Derived => State::Absent,
        }
    }

    fn has_unknown_key(&self) -> bool {
        let mut entries = self.node().into_iter().flat_map(Node::entries);
        !self.decoder.unknowns.placeholders.is_empty() && entries.any(|(key, _)| key.is_unknown())
    }

    fn node(&self) -> Option<Node<'d>> {
        if self.at.state == State::Written { self.report.node(self.at) } else { None }
    }

    fn below(&mut self, at: Origin) -> Reader<'_, 'd> {
        Reader::new(self.decoder, at, self.report)
    }

    /// Reads the node with `convert`, or reports that it is not what was `expected`.
    fn expect<T>(&mut self, expected: Expected, convert: impl FnOnce(Node<'d>) -> Option<T>) -> Option<T> {
        if matches!(expected, Expected::Boolean | Expected::WholeNumber) {
            self.refuse_parameter_text();
        }
        let node = self.node()?;
        let value = convert(node);
        if value.is_none() {
            wrong_type::report(self.report, node, expected);
            self.at.state = State::Invalid;
        }
        value
    }

    fn refuse_parameter_text(&mut self) {
        if let Some(node) = self.report.node(self.at).filter(|node| node.is_parameter_text()) {
            let draft = self.report.add(&WRONG_TYPE, node, "cannot be text, which a Template's ${NAME} always gives");
            draft.help("write ${{NAME}}");
            self.at.state = State::Invalid;
        }
    }

    fn list(&mut self) -> Option<Node<'d>> {
        self.expect(Expected::List, |node| (node.kind() == NodeKind::Sequence).then_some(node))
    }

    fn mapping(&mut self) -> Option<Node<'d>> {
        self.expect(Expected::Mapping, |node| (node.kind() == NodeKind::Mapping).then_some(node))
    }

    fn text(&mut self) -> String {
        match self.expect(Expected::Text, |node| Some((node, node.scalar()?))) {
            None => String::new(),
            Some((_, Scalar::Text(text))) => text.to_owned(),
            Some((node, other)) if self.decoder.strictness == Strictness::Installer => self.coerce_to_text(node, other),
            Some((node, other)) => {
                self.refuse_as_text(node, other);
                node.text().to_owned()
            }
        }
    }

    /// The text that the installer makes of a number or a boolean.
    fn coerce_to_text(&mut self, node: Node, scalar: Scalar) -> String {
        let coerced = scalar.to_text();
        if coerced != node.text() {
            let change = if secrets::holds_secret(node) {
                "the value is read as other text".to_owned()
            } else {
                format!("{} is read as {coerced:?}", node.text())
            };
            let draft = self.report.add(&COERCED, node, format!("{}, {change}", how_written(node)));
            advise_quotes(draft, node);
        }
        coerced
    }

    fn refuse_as_text(&mut self, node: Node, scalar: Scalar) {
        let is_secret = secrets::holds_secret(node);
        let subject = if is_secret { "the value" } else { node.text() };
        let found = if matches!(scalar, Scalar::Bool(_)) { "a boolean" } else { "a number" };
        let message = format!("must be text, but {} {subject} is {found}", how_written(node));
        advise_quotes(self.report.add(&WRONG_TYPE, node, message), node);
        if is_secret {
            // A later rule would quote it.
            self.at.state = State::Invalid;
        }
    }

    /// The index of the choice that is written, if one is.
    fn choice(&mut self, choices: &[&'static str]) -> Option<usize> {
        let text = self.text();
        let index = choices.iter().position(|choice| *choice == text);
        if index.is_some() || self.at.state != State::Written {
            return index;
        }
        // Only the API server tells empty text from none.
        if text.is_empty() && self.decoder.strictness != Strictness::Kubernetes {
            self.at.state = State::Absent;
            return None;
        }
        let field = Field { value: text, origin: self.at };
        let draft = self.report.add(&NOT_ALLOWED, self.at, format!("{field} is not an allowed value"));
        draft.help(suggest::choices(&field, "the choices are", choices.iter().copied()));
        if let Some(meant) = choices.iter().find(|choice| choice.eq_ignore_ascii_case(&field)) {
            draft.fix(*meant);
        }
        self.at.state = State::Invalid;
        None
    }
}

/// Why a scalar is not text.
fn how_written(scalar: Node) -> &'static str {
    if scalar.is_tagged() { "with its tag" } else { "unquoted" }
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
        visitor.visit_bool(self.expect(Expected::Boolean, convert).unwrap_or_default())
    }

    /// No field holds more than 32 bits, and the bound keeps sums and products of them from overflowing.
    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let value = self.expect(Expected::WholeNumber, |node| node.scalar()?.as_int()).unwrap_or_default();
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
        let index = self.choice(variants).unwrap_or_default() as u32;
        visitor.visit_enum(index.into_deserializer())
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let items = self.list().into_iter().flat_map(Node::items).map(Origin::from);
        visitor.visit_seq(Items { reader: self, items })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let entries = self.mapping().into_iter().flat_map(Node::entries).filter(|(key, _)| !key.is_unknown());
        if self.state_of_left_out() == State::Unknown {
            self.report.note_partial_map(self.at);
        }
        visitor.visit_map(Entries { reader: self, entries, value: Origin::NOWHERE })
    }

    /// Every field is visited, present or not, so that an absent one knows its place too.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let mapping = self.mapping();
        let first_absent = self.report.absent_keys(self.at, names).with_state(self.state_of_left_out());
        let found = match mapping {
            Some(mapping) => keys::assign(self.report, self.decoder, mapping, names),
            None => Vec::new(),
        };
        let items = (0..names.len()).map(|index| match found.get(index) {
            Some(&Some(origin)) => origin,
            _ => Origin { node: first_absent.node + index as u32, ..first_absent },
        });
        visitor.visit_seq(Items { reader: self, items })
    }

    forward_to_deserialize_any! {
        i8 i16 i32 u8 u16 u32 u64 f32 f64 char str bytes byte_buf option unit tuple identifier ignored_any
    }
}

/// The two parts of a [`Field`]. The origin comes last, since reading the value may change its state.
struct ValueThenOrigin<'a, 'r, 'd> {
    reader: &'a mut Reader<'r, 'd>,
    value_read: bool,
}

impl<'de> SeqAccess<'de> for ValueThenOrigin<'_, '_, '_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        if self.value_read {
            return seed.deserialize(self.reader.at.pack().into_deserializer()).map(Some);
        }
        self.value_read = true;
        seed.deserialize(&mut *self.reader).map(Some)
    }
}

struct Items<'a, 'r, 'd, I> {
    reader: &'a mut Reader<'r, 'd>,
    items: I,
}

impl<'de, I: Iterator<Item = Origin>> SeqAccess<'de> for Items<'_, '_, '_, I> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Error> {
        let Some(at) = self.items.next() else { return Ok(None) };
        seed.deserialize(&mut self.reader.below(at)).map(Some)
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
        // A null in a map of text is the empty text: the entry exists. In a patch it removes the entry.
        let state_of_null = if self.reader.decoder.unknowns.is_partial { State::Absent } else { State::Derived };
        self.value = Origin::from(value).with_state(if value.is_null() { state_of_null } else { State::Written });
        let name = key.scalar().map(Scalar::to_text).unwrap_or_default();
        seed.deserialize(name.into_deserializer()).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(&mut self.reader.below(self.value))
    }
}
