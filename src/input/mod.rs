//! From paths or a cluster to definitions.

pub mod carriers;
pub mod cluster;
mod definition;
mod discover;
mod exclude;
mod file_names;
pub mod git;
mod kinds;
pub mod linked;
pub mod list;
mod listing;
pub mod must_gather;
pub mod repository;
mod sign;
mod source;
mod values;

use carriers::InnerText;
pub use definition::{Caveat, Definition};
pub use discover::{discover, read_all};
pub use exclude::Excludes;
pub use file_names::is_manifest_name;
pub use kinds::{Strictly, is_install_config};
pub use listing::{Judged, Listing, Unjudged};
pub use source::{Role, Source, SourceText, last_resort_listing, outlined, secret_names};
pub use values::{Vars, parse_with_values};

use crate::error::Result;
use crate::finding::{Finding, rules};
use crate::openshift::Kind;
use crate::yaml::{Document, DocumentText, ParseError};

rules! {
    SYNTAX = Error "yaml-syntax" {
        class: Unreadable,
        finds: "A document that is not valid YAML or JSON. Values in its excerpt are masked, since any may be secret.",
        breaks: "Nothing can read it.",
        fix: "Correct the line that the message names, or the one before it.",
    }
}

/// What one document holds.
#[derive(Default)]
pub struct Contents<'d> {
    pub definitions: Vec<Definition<'d>>,
    /// What is wrong with its lists, and objects that are meant for the Machine API but are of no kind of it.
    pub faults: Vec<Finding>,
    /// What its carriers hold as text, which is still to be parsed.
    pub texts: Vec<InnerText>,
    pub unjudged: Vec<Unjudged>,
    pub secrets: Vec<linked::KnownSecret>,
    /// Objects of other kinds.
    pub skipped: usize,
}

/// `None` for a document that is not YAML, which is added to `faults`. One past a limit is an error.
pub fn parse<'t>(text: DocumentText<'t>, faults: &mut Vec<Finding>) -> Result<Option<Document<'t>>> {
    match text.parse() {
        Ok(document) => Ok(Some(document)),
        Err(error) => {
            faults.push(syntax_fault(error)?);
            Ok(None)
        }
    }
}

/// A document past a limit is an error.
pub fn syntax_fault(error: ParseError) -> Result<Finding> {
    match error {
        ParseError::Syntax { message, location, .. } => {
            Ok(Finding::new(&SYNTAX, Some(*location), format!("invalid YAML: {message}")))
        }
        ParseError::Limit(error) => Err(error),
    }
}

/// For input that is used as it is written, so that only lists are opened.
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
