//! What a cloud says about an account. Rules read it; only collectors and facts files write it.

// A build without some collectors leaves their plumbing unused.
#![cfg_attr(not(feature = "default"), allow(unused))]

mod accounts;
mod answer;
mod collect;
pub mod file;
#[cfg(feature = "net")]
mod fill;
mod index;
mod layout;

pub use accounts::Accounts;
pub use answer::{Fact, Table};
#[allow(unused_imports, reason = "a full build omits no collector")]
pub use collect::Omitted;
pub use collect::{Access, Collect, Logins, secret_key};
#[cfg(feature = "net")]
pub(crate) use fill::fill_all;
pub use index::{Candidates, Indexed};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Which part of a cloud a machine lives in. An empty field is not known from the input.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Scope {
    /// What tells accounts apart besides the region, such as the clouds.yaml entry.
    pub name: String,
    pub region: String,
    /// Service names and URLs that install-config sets in place of the usual ones.
    pub endpoints: Vec<(String, String)>,
}

/// Whose facts these are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AccountInfo {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub region: String,
    /// The OpenStack project, Azure subscription or AWS account.
    pub project: String,
    pub recorded: Timestamp,
}

#[derive(Clone, Default)]
pub struct Account<F> {
    pub info: AccountInfo,
    pub facts: F,
}
