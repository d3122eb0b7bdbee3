//! From paths or a cluster to definitions.

pub mod cluster;
mod discover;
mod kinds;
mod list;

pub use discover::{discover, is_manifest_name, read_all};
pub use kinds::is_install_config;

use crate::decode::Unknowns;
use crate::error::Result;
use crate::finding::{Finding, rules};
use crate::openshift::Kind;
use crate::yaml::{Document, DocumentText, Node, ParseError};

rules! {
    SYNTAX = Error "yaml-syntax" {
        class: Unreadable,
        finds: "A document that is not valid YAML or JSON. Values in its excerpt are masked, since any may be secret.",
        breaks: "Nothing can read it.",
        fix: "Correct the line that the message names, or the one before it.",
    }
}

/// Something that shiftvet checks: a whole document, or an item of a list.
pub struct Definition<'d> {
    pub kind: Kind,
    pub node: Node<'d>,
    pub unknowns: Unknowns,
}

impl<'d> Definition<'d> {
    pub fn new(kind: Kind, node: Node<'d>) -> Self {
        Self { kind, node, unknowns: Unknowns::default() }
    }
}

/// What one document holds.
#[derive(Default)]
pub struct Contents<'d> {
    pub definitions: Vec<Definition<'d>>,
    /// What is wrong with its lists, and objects that are meant for the Machine API but are of no kind of it.
    pub faults: Vec<Finding>,
    /// Objects of other kinds.
    pub skipped: usize,
}

/// `None` for a document that is not YAML, which is added to `faults`. One past a limit is an error.
pub fn parse<'t>(text: DocumentText<'t>, faults: &mut Vec<Finding>) -> Result<Option<Document<'t>>> {
    match text.parse() {
        Ok(document) => Ok(Some(document)),
        Err(ParseError::Syntax { message, location }) => {
            faults.push(Finding::new(&SYNTAX, Some(*location), format!("invalid YAML: {message}")));
            Ok(None)
        }
        Err(ParseError::Limit(error)) => Err(error),
    }
}

pub fn contents_of<'d>(document: &'d Document<'d>) -> Contents<'d> {
    let mut contents = Contents::default();
    let root = document.root();
    if is_install_config(root) {
        contents.definitions.push(Definition::new(Kind::InstallConfig, root));
        return contents;
    }
    for object in list::objects_in(root, &mut contents.faults) {
        match kinds::kind_of(object) {
            Ok(Some(kind)) => contents.definitions.push(Definition::new(kind, object.node)),
            Ok(None) => contents.skipped += 1,
            Err(faults) => contents.faults.extend(faults),
        }
    }
    contents
}
