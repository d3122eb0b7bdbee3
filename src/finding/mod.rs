//! Rules, and what they find.

mod catalogue;
mod draft;
mod report;
mod require;
mod rule;
pub mod schema_rules;
mod sentence;
pub mod suggest;
pub mod suppression;
mod unverified;

pub use catalogue::{Catalogue, Topic};
pub use draft::Draft;
pub use report::Report;
pub(crate) use rule::rules;
pub use rule::{Class, Rule, RuleId, Severity};
pub use unverified::{Lookup, Reason, Unverified};

use std::sync::Arc;

use crate::yaml::Location;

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
    /// The baseline has it too, so it does not fail the run.
    pub existed_before: bool,
    /// It is about an install, and what stands in its way may be that very cluster, running.
    pub may_be_own: bool,
    /// In a fleet, the cluster that it is about.
    pub cluster: Option<Arc<str>>,
    /// Only where revisions are compared, and the finding is about one definition.
    pub fingerprint: Option<Fingerprint>,
}

/// The same for a definition in any revision, whatever its file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DefinitionId(pub u64);

/// What makes a finding the same one in another revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint {
    pub definition: DefinitionId,
    pub fault: u64,
}

/// The one right value for a key or scalar.
#[derive(Clone, Debug)]
pub struct Fix {
    /// Where the document starts in the finding's file.
    pub document_offset: usize,
    /// Where the node starts in its document.
    pub node_offset: usize,
    /// The node, and the copies that aliases make of it and that have the same fault.
    pub nodes: Vec<u32>,
    pub value: serde_json::Value,
}

impl Finding {
    /// `text` is a sentence, or goes on from the name of the field that `location` points at.
    pub fn new(rule: &'static Rule, location: Option<Location>, text: impl Into<String>) -> Self {
        let message = match &location {
            Some(at) if !at.field.is_empty() => sentence::about(&at.field.name(), text.into()),
            _ => text.into(),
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
            existed_before: false,
            may_be_own: false,
            cluster: None,
            fingerprint: None,
        }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// After the help that it has.
    pub fn add_help(&mut self, more: String) {
        self.help = Some(draft::joined(self.help.take(), more));
    }

    /// Empty for a finding about the run as a whole.
    pub fn file(&self) -> &str {
        self.location.as_ref().map_or("", |at| &at.file)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
