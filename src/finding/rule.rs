//! A rule: its id, and what it means.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It will fail.
    Error,
    /// It will work, but is unwise.
    Warning,
}

/// What a rule's findings mean for the checks and the manifests that come after them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Text that does not parse, or does not fit its schema. It cannot be suppressed.
    Unreadable,
    /// A key or kind that is not understood, so that the value meant by it is never read.
    Key,
    /// A name that does not resolve, so that the checks on what it stands for cannot be made.
    Reference,
    /// A name that does not resolve, and of which no check asks more than that it exists.
    Existence,
    Quota,
    /// A choice that the installer would make by itself, and that would fail.
    InstallerDefault,
    /// A fault in a suppression.
    Suppression,
    /// About a change between two revisions, so only `plan` finds it.
    Change,
    Other,
}

/// A rule's name for people. It has no methods of text, since nothing may depend on its spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[schemars(inline, description = "")]
pub struct RuleId(&'static str);

impl RuleId {
    pub const fn new(id: &'static str) -> Self {
        Self(id)
    }

    pub(super) fn is_spelt(self, text: &str) -> bool {
        self.0 == text
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

#[derive(Debug)]
pub struct Rule {
    pub id: RuleId,
    pub severity: Severity,
    pub class: Class,
    pub finds: &'static str,
    pub breaks: &'static str,
    pub fix: &'static str,
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

/// Declares a module's rules, and `RULES`, the list of them that the catalogue reads.
macro_rules! rules {
    (@class) => { $crate::finding::Class::Other };
    (@class $class:ident) => { $crate::finding::Class::$class };
    ($($name:ident = $severity:ident $id:literal {
        $(class: $class:ident,)?
        finds: $finds:literal,
        breaks: $breaks:literal,
        fix: $fix:literal,
    })+) => {
        $(pub static $name: $crate::finding::Rule = $crate::finding::Rule {
            id: $crate::finding::RuleId::new($id),
            severity: $crate::finding::Severity::$severity,
            class: $crate::finding::rules!(@class $($class)?),
            finds: $finds,
            breaks: $breaks,
            fix: $fix,
        };)+
        pub const RULES: &[&$crate::finding::Rule] = &[$(&$name),+];
    };
}
pub(crate) use rules;
