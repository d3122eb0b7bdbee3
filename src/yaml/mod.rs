//! YAML and JSON: parsing each document once into a tree with positions, editing it, writing it, and hiding secrets.

mod build;
pub mod credentials;
mod detached;
pub mod edit;
mod field;
mod file;
mod go_yaml;
pub mod inert;
mod inner;
mod json;
mod location;
mod origin;
mod outline;
mod parse;
mod path;
pub mod placeholder;
mod repair;
mod scalar;
pub mod secrets;
mod splice;
mod tag;
mod tree;
mod value;
mod write;

pub use detached::DetachedDocument;
pub use field::{Field, Flag, Int, List, Opaque, StringMap, Text};
pub use file::{DocumentText, Embedding, SourceFile};
pub use go_yaml::is_invisible;
pub use location::Location;
pub use origin::{NodeId, Origin, State};
pub use parse::ParseError;
pub use path::FieldPath;
pub use scalar::Scalar;
pub use tree::{Document, DocumentSource, Node, NodeKind};
pub use value::{is_zero, member};
pub use write::{to_text, without_nulls};
