//! The entry that every definition has in the report.

use std::sync::Arc;

use crate::common::Common;
use crate::finding::{Reason, Unverified};
use crate::yaml::{Location, Node, secrets};

#[derive(Clone, Debug)]
pub struct Listing {
    pub file: Arc<str>,
    pub line: u32,
    pub kind: &'static str,
    pub name: Common<String>,
    pub judged: Judged,
    pub cluster: Option<Arc<str>>,
}

/// Each reason says the way out too, if there is one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judged {
    Whole,
    Part { why: Arc<str> },
    No { why: Arc<str> },
}

impl Judged {
    pub fn why(&self) -> &str {
        match self {
            Self::Whole => "",
            Self::Part { why } | Self::No { why } => why,
        }
    }
}

impl Listing {
    pub fn new(kind: &'static str, object: Node, judged: Judged) -> Self {
        const LONGEST_NAME: usize = 253;
        // A patch in a SyncSet has its name at the top.
        let name = object.find("metadata.name").or_else(|| object.get("name")).map_or("", Node::text);
        // A slip of quoting or indentation may have put other entries, and so a secret, into the name.
        let name = secrets::before_secret(name.lines().next().unwrap_or_default());
        Self {
            file: object.document.source.name().clone(),
            line: object.line(),
            kind,
            name: name[..name.floor_char_boundary(LONGEST_NAME)].into(),
            judged,
            cluster: None,
        }
    }

    pub fn unjudged(kind: &'static str, object: Node, why: &str) -> Self {
        Self::new(kind, object, Judged::No { why: why.into() })
    }

    pub fn because(self, why: &str) -> Self {
        Self { judged: Judged::No { why: why.into() }, ..self }
    }

    /// As in `the MachineSet at gpu.yaml:14`.
    pub fn describe(&self) -> String {
        format!("the {} at {}:{}", self.kind, self.file, self.line)
    }

    pub fn location(&self) -> Location {
        Location { file: self.file.clone(), line: self.line, column: 1, ..Location::default() }
    }

    /// What keeps the run from passing, with or without a cloud.
    pub fn as_unverified(&self) -> Unverified {
        Unverified::new(self.describe(), Reason::NotJudged(self.judged.why().into()), Some(self.location()))
    }
}

/// A definition that no rule has seen.
#[derive(Clone)]
pub struct Unjudged {
    pub listing: Listing,
    /// It may create or change machines, so the run cannot pass.
    pub blocks: bool,
}

impl Unjudged {
    pub fn blocking(listing: Listing) -> Self {
        Self { listing, blocks: true }
    }
}
