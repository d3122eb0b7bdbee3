//! Azure's rules.

pub mod admission;
pub mod image;
pub mod install;
pub mod pool;
pub mod quota;
pub mod resources;
pub mod security;
pub mod size;
pub mod zone;

use crate::finding::Rule;

pub fn all() -> Vec<&'static Rule> {
    [
        size::RULES,
        zone::RULES,
        pool::RULES,
        image::RULES,
        resources::RULES,
        security::RULES,
        install::RULES,
        quota::RULES,
    ]
    .concat()
}
