//! Rules, and what they find.

pub mod catalogue;
mod report;
pub mod suggest;
pub mod suppress;

pub use report::{Draft, Report};
use serde::Serialize;

use crate::source::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It will fail.
    Error,
    /// It will work, but is unwise.
    Warning,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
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
    Other,
}

#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    pub severity: Severity,
    pub class: Class,
    pub finds: &'static str,
    pub breaks: &'static str,
    pub fix: &'static str,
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
            id: $id,
            severity: $crate::finding::Severity::$severity,
            class: $crate::finding::rules!(@class $($class)?),
            finds: $finds,
            breaks: $breaks,
            fix: $fix,
        };)+
        pub static RULES: &[&$crate::finding::Rule] = &[$(&$name),+];
    };
}
pub(crate) use rules;

#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    /// The rule's, unless the rule covers names that do not resolve among other faults.
    pub class: Class,
    pub message: String,
    /// The name or quota that it is about, where one rule can speak of several.
    pub about: String,
    pub help: Option<String>,
    /// `None` for a finding about the run as a whole.
    pub location: Option<Location>,
    pub related: Vec<(Location, String)>,
    pub fix: Option<Fix>,
}

/// The one right value for a key or scalar.
#[derive(Clone, Debug)]
pub struct Fix {
    /// Where the document starts in the finding's file.
    pub document_offset: usize,
    /// The node, and the copies that aliases make of it and that have the same fault.
    pub nodes: Vec<u32>,
    pub value: serde_json::Value,
}

impl Finding {
    /// The message opens with the name of the field that `location` points at.
    pub fn new(rule: &'static Rule, location: Option<Location>, text: impl Into<String>) -> Self {
        let field = location.as_ref().map_or("", |location| location.field.as_str());
        let message = match field_name(field) {
            "" => text.into(),
            name => format!("{name}: {}", text.into()),
        };
        let Rule { severity, class, .. } = *rule;
        Self {
            rule,
            severity,
            class,
            message,
            about: String::new(),
            help: None,
            location,
            related: Vec::new(),
            fix: None,
        }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// The last key of a path. Label and tag keys have dots of their own.
fn field_name(path: &str) -> &str {
    let in_map = ["abels.", "nnotations.", "Tags."].iter().filter_map(|map| Some(path.rfind(map)? + map.len())).max();
    &path[in_map.or_else(|| path.rfind('.').map(|dot| dot + 1)).unwrap_or_default()..]
}

/// A question that the cloud, or the recording of it, did not answer.
#[derive(Clone, Debug, Serialize)]
pub struct Unverified {
    pub what: String,
    pub why: String,
    /// A reference, without which nothing is rendered; otherwise advice, such as quota.
    pub blocking: bool,
    #[serde(flatten)]
    pub location: Option<Location>,
}
