//! What a long-running process needs in order to bound its facts.

use std::sync::{Arc, PoisonError};

use super::{Account, Accounts, Facts, Scope};
use crate::cloud::{Cloud, Platform};

impl Facts {
    /// The recordings alone. Unlike a clone, it leaves no open question behind in the original.
    pub fn fork(&self) -> Self {
        Self { aws: self.aws.fork(), azure: self.azure.fork(), openstack: self.openstack.fork() }
    }

    /// Drops the accounts that `keep` refuses, open questions and all. Returns how many remain.
    pub fn retain(&mut self, keep: impl Fn(Platform, &Scope) -> bool) -> usize {
        self.aws.retain(&keep) + self.azure.retain(&keep) + self.openstack.retain(&keep)
    }
}

impl<C: Cloud> Accounts<C> {
    fn fork(&self) -> Self {
        let recorded = self.recorded.iter().map(|account| Arc::new(Account::clone(account)));
        Self { recorded: recorded.collect(), ..Self::default() }
    }

    fn retain(&mut self, keep: impl Fn(Platform, &Scope) -> bool) -> usize {
        let in_use = self.in_use.get_mut().unwrap_or_else(PoisonError::into_inner);
        in_use.retain(|scope, _| keep(C::PLATFORM, scope));
        in_use.len()
    }
}
