//! The accounts of one cloud.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use super::{Account, Scope};

pub struct Accounts<F> {
    in_use: RwLock<BTreeMap<Scope, Arc<Account<F>>>>,
    recorded: Vec<Arc<Account<F>>>,
}

impl<F: Clone + Default> Accounts<F> {
    /// The facts for `scope`: the one recording that fits it, or else an account that knows nothing yet.
    pub fn get(&self, scope: Scope) -> Arc<Account<F>> {
        if let Some(account) = self.in_use.read().unwrap_or_else(PoisonError::into_inner).get(&scope) {
            return account.clone();
        }
        let account = self.recording_for(&scope).cloned().unwrap_or_default();
        self.in_use.write().unwrap_or_else(PoisonError::into_inner).entry(scope).or_insert(account).clone()
    }

    /// `None` if no recording fits, or several do.
    pub fn recording_for(&self, scope: &Scope) -> Option<&Arc<Account<F>>> {
        let fits = |wanted: &str, recorded: &str| wanted.is_empty() || wanted == recorded;
        let in_region = self.recorded.iter().filter(|account| fits(&scope.region, &account.info.region));
        // One that was recorded without a name is the right one for an input that gives none.
        let has_exact = in_region.clone().any(|account| account.info.name == scope.name);
        let mut fitting =
            in_region.filter(|account| account.info.name == scope.name || (scope.name.is_empty() && !has_exact));
        match (fitting.next(), fitting.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }

    pub fn recordings(&self) -> &[Arc<Account<F>>] {
        &self.recorded
    }

    pub fn add_recording(&mut self, account: Account<F>) {
        self.recorded.push(Arc::new(account));
    }

    /// The accounts that rules have asked for.
    pub fn in_use(&self) -> BTreeMap<Scope, Arc<Account<F>>> {
        self.in_use.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn in_use_mut(&mut self) -> &mut BTreeMap<Scope, Arc<Account<F>>> {
        self.in_use.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    /// The recordings alone. Unlike a clone, it leaves no open question behind in the original.
    pub fn fork(&self) -> Self {
        let recorded = self.recorded.iter().map(|account| Arc::new(Account::clone(account)));
        Self { recorded: recorded.collect(), ..Self::default() }
    }
}

impl<F> Default for Accounts<F> {
    fn default() -> Self {
        Self { in_use: RwLock::default(), recorded: Vec::new() }
    }
}

impl<F: Clone + Default> Clone for Accounts<F> {
    /// A copy whose open questions are its own.
    fn clone(&self) -> Self {
        let in_use = self.in_use().into_iter().map(|(scope, account)| (scope, Arc::new(Account::clone(&account))));
        Self { in_use: RwLock::new(in_use.collect()), recorded: self.recorded.clone() }
    }
}
