//! The last lists of sizes and zones that each account gave, for when the cloud is too slow to give them again.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use crate::clouds::{Facts, Listed, on_cloud};
use crate::openshift::Platform;
use crate::provider::AccountFacts;

/// They are dropped all at once, so that none is ever older, and requests cannot pile up accounts.
const KEPT_FOR: Duration = Duration::from_secs(6 * 3600);
const MAX_ACCOUNTS: usize = 16;

pub struct Catalogues {
    facts: Facts,
    since: Instant,
}

impl Default for Catalogues {
    fn default() -> Self {
        Self { facts: Facts::default(), since: Instant::now() }
    }
}

impl Catalogues {
    pub fn renew(&mut self, fresh: &Facts) {
        let mut renewed = Facts::default();
        lend(fresh, &mut renewed);
        if self.since.elapsed() < KEPT_FOR && count_accounts(&self.facts) < MAX_ACCOUNTS {
            lend(&self.facts, &mut renewed);
        } else {
            self.since = Instant::now();
        }
        self.facts = renewed;
    }

    /// `facts`, with the lists that have not come yet.
    pub fn complete(&self, facts: &Facts) -> Facts {
        let mut completed = facts.clone();
        if self.since.elapsed() < KEPT_FOR {
            lend(&self.facts, &mut completed);
        }
        completed
    }
}

fn lend(from: &Facts, to: &mut Facts) {
    for platform in Platform::all() {
        on_cloud!(platform, C => {
            for (scope, lender) in C::accounts(from).in_use() {
                let borrower = C::accounts_mut(to).in_use_mut().entry(scope).or_default();
                Arc::make_mut(borrower).facts.borrow_catalogues(&lender.facts);
            }
        });
    }
}

fn count_accounts(facts: &Facts) -> usize {
    Platform::all().map(|platform| on_cloud!(platform, C => C::accounts(facts).in_use().len())).sum()
}
