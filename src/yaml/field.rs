//! A value that remembers where it came from.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Origin, State, secrets};

impl<T> From<&Field<T>> for Origin {
    fn from(field: &Field<T>) -> Self {
        field.origin
    }
}

/// As in Go, where these files are read, a field that is not there holds its zero value.
#[derive(Clone, Debug)]
pub struct Field<T> {
    pub value: T,
    pub origin: Origin,
}

pub type Text = Field<String>;
pub type Int = Field<i64>;
pub type Flag = Field<bool>;
pub type List<T> = Field<Vec<Field<T>>>;
pub type StringMap = Field<BTreeMap<String, Text>>;

/// A value that is accepted without being looked into.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[schemars(with = "serde_json::Value", inline, description = "")]
pub struct Opaque;

impl<T> Field<T> {
    pub fn derived(value: impl Into<T>) -> Self {
        Self { value: value.into(), origin: Origin::NOWHERE.with_state(State::Derived) }
    }

    /// Another value with the same origin.
    pub fn with<U>(&self, value: U) -> Field<U> {
        Field { value, origin: self.origin }
    }

    /// A value chosen on this field's behalf: findings about it point here.
    pub fn with_default<U>(&self, value: impl Into<U>) -> Field<U> {
        Field { value: value.into(), origin: self.origin.with_state(State::Derived) }
    }

    pub fn is_present(&self) -> bool {
        matches!(self.origin.state, State::Written | State::Derived)
    }

    pub fn is_written(&self) -> bool {
        self.origin.state == State::Written
    }

    pub fn is_absent(&self) -> bool {
        self.origin.state == State::Absent
    }

    pub fn is_unknown(&self) -> bool {
        self.origin.state == State::Unknown
    }

    /// Unreadable, or not known yet.
    pub fn is_unread(&self) -> bool {
        self.origin.state.is_unread()
    }

    pub fn invalidate(&mut self) {
        self.origin.state = State::Invalid;
    }

    pub fn if_present(&self) -> Option<&Self> {
        self.is_present().then_some(self)
    }
}

impl<T: Clone> Field<T> {
    /// Takes the other's value when this one is absent. An empty value that was written stays.
    pub fn inherit_if_absent(&mut self, other: &Self) {
        if self.is_absent() && !other.is_absent() {
            *self = other.clone();
        }
    }
}

impl<T: Clone + Default + PartialEq> Field<T> {
    /// Absent, or the zero value, which the installer takes for "not set".
    pub fn is_blank(&self) -> bool {
        !self.is_unread() && self.value == T::default()
    }

    /// The field, if it has a usable value other than zero.
    pub fn if_non_empty(&self) -> Option<&Self> {
        (self.is_present() && self.value != T::default()).then_some(self)
    }

    pub fn is_non_empty(&self) -> bool {
        self.if_non_empty().is_some()
    }

    /// A copy in which a zero value counts as absent, and so is not rendered.
    pub fn or_absent(&self) -> Self {
        let state = if self.is_blank() { State::Absent } else { self.origin.state };
        Self { value: self.value.clone(), origin: self.origin.with_state(state) }
    }

    /// Takes the other's value when this one is blank.
    pub fn inherit(&mut self, other: &Self) {
        if self.is_blank() && !other.is_blank() {
            *self = other.clone();
        }
    }

    /// Takes the other's value unless that is blank.
    pub fn overlay(&mut self, other: &Self) {
        if !other.is_blank() {
            *self = other.clone();
        }
    }

    pub fn default_to(&mut self, value: impl Into<T>) {
        if self.is_blank() {
            *self = self.with_default(value);
        }
    }
}

impl<T> Field<Vec<Field<T>>> {
    pub fn of(items: impl IntoIterator<Item = T>) -> Self {
        Self::derived(items.into_iter().map(Field::derived).collect::<Vec<_>>())
    }
}

impl StringMap {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key).map(|value| value.as_str())
    }
}

impl<T: Default> Default for Field<T> {
    fn default() -> Self {
        Self { value: T::default(), origin: Origin::NOWHERE }
    }
}

impl<T> Deref for Field<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Field<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

/// An unknown value equals none, so a mapping that holds one is not blank, and two of them are no duplicates.
impl<T: PartialEq> PartialEq for Field<T> {
    fn eq(&self, other: &Self) -> bool {
        !self.is_unknown() && !other.is_unknown() && self.value == other.value
    }
}

/// Quoted and escaped, since the text is the user's.
impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = secrets::before_secret(&self.value[..self.value.floor_char_boundary(256)]);
        write!(f, "{shown:?}{}", if shown.len() < self.value.len() { "…" } else { "" })
    }
}

impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl<T: Serialize> Serialize for Field<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_present() { self.value.serialize(serializer) } else { serializer.serialize_none() }
    }
}

/// The decoder hands a field over as a pair: the value, then its origin packed into a number.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Field<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ValueThenOrigin<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for ValueThenOrigin<T> {
            type Value = Field<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a value and its origin")
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut pair: A) -> Result<Field<T>, A::Error> {
                let value = pair.next_element()?.ok_or_else(|| de::Error::invalid_length(0, &self))?;
                let packed = pair.next_element()?.ok_or_else(|| de::Error::invalid_length(1, &self))?;
                Ok(Field { value, origin: Origin::unpack(packed) })
            }
        }

        deserializer.deserialize_tuple_struct("Field", 2, ValueThenOrigin(PhantomData))
    }
}

impl<T: JsonSchema> JsonSchema for Field<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn schema_id() -> Cow<'static, str> {
        format!("Field<{}>", T::schema_id()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}
