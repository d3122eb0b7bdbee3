//! What many rules ask of a field: that it is there, is allowed, or names something that the cloud has.

use std::fmt::Display;

use super::schema_rules::{NOT_ALLOWED, REQUIRED};
use super::{Draft, Lookup, Report, Rule, suggest};
use crate::yaml::{Field, Int, Origin, Text};

impl Report<'_> {
    /// Reports a name that is not among those that the cloud has, with the nearest that is.
    pub fn not_found<'a>(
        &mut self,
        rule: &'static Rule,
        noun: &str,
        name: &Text,
        known: impl IntoIterator<Item = &'a str>,
    ) -> &mut Draft {
        let text = format!("{noun} {name} does not exist, or these credentials cannot see it");
        self.add(rule, name, text).about(name).help(suggest::choices(name, "the cloud has", known))
    }

    /// Reports a blank field under `rule`. Returns whether the field has a value.
    pub fn require_as<T: Clone + Default + PartialEq>(
        &mut self,
        rule: &'static Rule,
        field: &Field<T>,
        why: &str,
    ) -> bool {
        if field.is_blank() {
            self.missing(rule, field.origin, why);
        }
        field.is_non_empty()
    }

    pub fn require<T: Clone + Default + PartialEq>(&mut self, field: &Field<T>) -> bool {
        self.require_as(&REQUIRED, field, "")
    }

    /// Like [`Self::require_as`], for a value without which the checks behind it cannot be made.
    pub fn require_reference<T: Clone + Default + PartialEq>(
        &mut self,
        rule: &'static Rule,
        field: &Field<T>,
        why: &str,
    ) -> bool {
        let earlier = self.drafts.len();
        let given = self.require_as(rule, field, why);
        if let Some(draft) = self.drafts.get_mut(earlier) {
            draft.unresolved();
        }
        given
    }

    /// Like [`Self::require`], for a field that may be empty as long as it is there.
    pub fn require_present<T>(&mut self, field: &Field<T>) -> bool {
        if field.is_absent() {
            self.missing(&REQUIRED, field.origin, "");
        }
        field.is_present()
    }

    pub fn missing(&mut self, rule: &'static Rule, at: Origin, why: &str) {
        if !self.excused.contains(&self.path(at).name().to_ascii_lowercase()) {
            self.add(rule, at, format!("is required {why}").trim_end());
        }
    }

    pub fn excuse_missing(&mut self, name: &str) {
        self.excused.insert(name.to_ascii_lowercase());
    }

    /// Reports text that is set but not `valid`. Returns whether it is set and valid.
    pub fn allow(&mut self, field: &Text, valid: bool, expected: &str) -> bool {
        if field.is_present() && !valid {
            self.add(&NOT_ALLOWED, field, format!("{field} is not allowed; it must be {expected}"));
        }
        field.is_present() && valid
    }

    /// Reports a number that is set but out of range. Returns whether it is set and in range.
    pub fn within(&mut self, rule: &'static Rule, field: &Int, least: i64, most: i64) -> bool {
        let valid = (least..=most).contains(&field.value);
        if field.is_present() && !valid {
            let range = if most == i64::MAX { format!("at least {least}") } else { format!("from {least} to {most}") };
            self.add(rule, field, format!("{field} is not allowed; it must be {range}"));
        }
        field.is_present() && valid
    }

    /// The answer that a reference depends on. Without one, the reference is unverified and nothing is rendered.
    pub fn require_fact<T>(&mut self, lookup: Lookup<T>, noun: &str, name: &Text) -> Option<T> {
        match lookup {
            Ok(answer) => Some(answer),
            Err(why) => {
                self.unverified(format!("{noun} {name}"), why, name);
                None
            }
        }
    }

    /// The answer that a piece of advice depends on. Going without is listed, and blocks nothing.
    pub fn optional_fact<T>(&mut self, lookup: Lookup<T>, what: impl Display) -> Option<T> {
        match lookup {
            Ok(answer) => Some(answer),
            Err(why) => {
                self.not_checked(what.to_string(), why, Origin::NOWHERE);
                None
            }
        }
    }
}
