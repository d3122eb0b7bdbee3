//! Finding inputs, parsing each document once into a tree with positions, and reading that tree into types.

mod build;
pub mod credentials;
mod discover;
pub mod edit;
mod field;
mod go_yaml;
pub mod inert;
pub mod input;
mod json;
mod keys;
mod location;
mod parse;
pub mod read;
mod repair;
mod scalar;
pub mod secrets;
mod splice;
mod tag;
mod tree;

pub use field::{Field, Flag, Int, List, Opaque, Origin, State, StringMap, Text};
pub use input::{Chunk, SourceFile};
pub use location::Location;
pub use parse::ParseError;
pub use read::Dialect;
pub use scalar::Scalar;
pub use tree::{Document, Kind, Node};
