//! AWS's rules.

pub mod admission;
pub mod compute;
pub mod install;
pub mod layout;
pub mod network;
pub mod pool;
pub mod quota;
pub mod resources;
pub mod subnets;
pub mod volume;

use crate::finding::Rule;

pub fn all() -> Vec<&'static Rule> {
    let placement = super::placement::RULES;
    [
        compute::RULES,
        placement,
        volume::RULES,
        network::RULES,
        layout::RULES,
        subnets::RULES,
        resources::RULES,
        install::RULES,
        quota::RULES,
    ]
    .concat()
}
