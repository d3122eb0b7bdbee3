//! OpenStack's rules.

pub mod admission;
pub mod compute;
pub mod install;
pub mod network;
pub mod pool;
pub mod quota;
pub mod storage;

use crate::finding::Rule;

pub fn all() -> Vec<&'static Rule> {
    [compute::RULES, storage::RULES, network::RULES, pool::RULES, install::RULES, quota::RULES].concat()
}
