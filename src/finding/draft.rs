//! A finding that a rule is still adding to.

use std::fmt::Display;

use serde_json::Value;

use super::{Class, Rule, Severity};
use crate::yaml::Origin;

pub struct Draft {
    pub(super) rule: &'static Rule,
    pub(super) severity: Severity,
    pub(super) class: Class,
    pub(super) at: Origin,
    pub(super) text: String,
    pub(super) about: String,
    pub(super) help: Option<String>,
    pub(super) related: Vec<(Origin, String)>,
    pub(super) fix: Option<Value>,
    pub(super) may_be_own: bool,
}

impl Draft {
    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    /// After the help that it has.
    pub fn add_help(&mut self, more: String) -> &mut Self {
        self.help = Some(joined(self.help.take(), more));
        self
    }

    pub fn maybe_help(&mut self, help: Option<String>) -> &mut Self {
        self.help = help;
        self
    }

    pub fn related(&mut self, at: impl Into<Origin>, label: impl Into<String>) -> &mut Self {
        self.related.push((at.into(), label.into()));
        self
    }

    pub fn error(&mut self) -> &mut Self {
        self.severity = Severity::Error;
        self
    }

    pub fn warning(&mut self) -> &mut Self {
        self.warning_if(true)
    }

    pub fn warning_if(&mut self, harmless: bool) -> &mut Self {
        if harmless {
            self.severity = Severity::Warning;
        }
        self
    }

    /// Says that a name did not resolve, under a rule that is not of [`Class::Reference`] as a whole.
    pub fn unresolved(&mut self) -> &mut Self {
        self.class = Class::Reference;
        self
    }

    /// Like [`Self::unresolved`], for a name of which no other rule asks anything: [`Class::Existence`].
    pub fn nonexistent(&mut self) -> &mut Self {
        self.class = Class::Existence;
        self
    }

    /// Says that the cluster itself would be the cause, if it were installed already.
    pub fn may_be_own(&mut self) -> &mut Self {
        self.may_be_own_if(true)
    }

    pub fn may_be_own_if(&mut self, condition: bool) -> &mut Self {
        self.may_be_own = condition;
        self
    }

    /// A rule speaks once about a field, unless its findings there are about different things.
    pub fn about(&mut self, cause: impl Display) -> &mut Self {
        self.about = cause.to_string();
        self
    }

    /// The one right value for the key or scalar that the finding points at.
    pub fn fix(&mut self, value: impl Into<Value>) -> &mut Self {
        self.fix = Some(value.into());
        self
    }
}

pub(super) fn joined(help: Option<String>, more: String) -> String {
    match help {
        Some(help) => format!("{help}; {more}"),
        None => more,
    }
}
