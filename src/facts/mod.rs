//! What the clouds say, by account. Rules read it; only collectors and facts files write it.

// A build without some collectors leaves their plumbing unused.
#![cfg_attr(not(all(feature = "aws", feature = "azure", feature = "openstack")), allow(unused))]

mod answer;
pub mod file;
#[cfg(any(feature = "azure", feature = "openstack"))]
pub mod http;
#[cfg(feature = "cluster")]
mod lasting;
mod live;
mod oracle;
pub mod retry;

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

pub(crate) use answer::fill_all;
pub use answer::{Fact, Lookup, NOT_ASKED, Table, Unknown};
use jiff::Timestamp;
#[cfg(not(all(feature = "aws", feature = "azure", feature = "openstack")))]
pub use live::Omitted;
pub use live::{Access, Collect, Collectors, secret_key};
pub use oracle::Oracle;
use serde::{Deserialize, Serialize};

use crate::cloud::{Aws, Azure, Cloud, OpenStack};

/// Which part of a cloud a machine lives in. An empty member is not known from the input.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope {
    /// The clouds.yaml entry, or the Azure cloud.
    pub name: String,
    pub region: String,
    /// Service names and URLs that install-config sets in place of the usual ones.
    pub endpoints: Vec<(String, String)>,
}

/// Whose facts these are.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    pub region: String,
    /// The OpenStack project, Azure subscription or AWS account.
    pub project: String,
    pub recorded: Timestamp,
}

#[derive(Clone, Default)]
pub struct Account<F> {
    pub stamp: Stamp,
    pub facts: F,
}

pub struct Accounts<C: Cloud> {
    in_use: RwLock<BTreeMap<Scope, Arc<Account<C::Facts>>>>,
    recorded: Vec<Arc<Account<C::Facts>>>,
}

#[derive(Clone, Default)]
pub struct Facts {
    pub aws: Accounts<Aws>,
    pub azure: Accounts<Azure>,
    pub openstack: Accounts<OpenStack>,
}

impl<C: Cloud> Accounts<C> {
    /// The facts for `scope`: the one recording that fits it, or else an account that knows nothing yet.
    pub fn get(&self, scope: Scope) -> Arc<Account<C::Facts>> {
        if let Some(account) = self.in_use.read().unwrap_or_else(PoisonError::into_inner).get(&scope) {
            return account.clone();
        }
        let account = self.recording(&scope).cloned().unwrap_or_default();
        self.in_use.write().unwrap_or_else(PoisonError::into_inner).entry(scope).or_insert(account).clone()
    }

    fn recording(&self, scope: &Scope) -> Option<&Arc<Account<C::Facts>>> {
        let fits = |wanted: &str, stamped: &str| wanted.is_empty() || wanted == stamped;
        let mut fitting = self
            .recorded
            .iter()
            .filter(|it| fits(&scope.name, &it.stamp.name) && fits(&scope.region, &it.stamp.region));
        fitting.next().filter(|_| fitting.next().is_none())
    }

    fn used(&self) -> BTreeMap<Scope, Arc<Account<C::Facts>>> {
        self.in_use.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl<C: Cloud> Default for Accounts<C> {
    fn default() -> Self {
        Self { in_use: RwLock::default(), recorded: Vec::new() }
    }
}

impl<C: Cloud> Clone for Accounts<C> {
    /// A copy whose open questions are its own.
    fn clone(&self) -> Self {
        let in_use = self.used().into_iter().map(|(scope, account)| (scope, Arc::new(Account::clone(&account))));
        Self { in_use: RwLock::new(in_use.collect()), recorded: self.recorded.clone() }
    }
}
