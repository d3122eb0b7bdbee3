//! The facts of all clouds, to and from facts files.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};

use super::{Facts, Listed, on_cloud};
use crate::error::{Error, Result, refuse};
use crate::facts::file::{self, RecordedAccount, Replies, describe};
use crate::facts::{Account, AccountInfo, Scope};
use crate::finding::{Finding, rules, suggest};
use crate::openshift::Platform;
use crate::provider::AccountFacts;

rules! {
    OLD = Warning "facts-old" {
        finds: "A facts file recorded more than 14 days ago.",
        breaks: "The verdict is about the cloud as it was then. Quota in particular will have moved.",
        fix: "Record it again with `shiftvet facts`.",
    }
}

const FRESH_FOR: SignedDuration = SignedDuration::from_hours(14 * 24);

/// A facts file that is yet to be written.
pub struct Recording {
    pub text: String,
    /// Its accounts, in words.
    pub accounts: String,
    /// Why each question that has no answer went without one.
    pub gaps: BTreeSet<String>,
}

impl Facts {
    pub fn load(paths: &[PathBuf]) -> Result<Self> {
        let mut facts = Self::default();
        for (recorded, path) in file::read(paths)? {
            let damaged = |_| Error::Refused(format!("{} is damaged; record it again", path.display()));
            on_cloud!(recorded.cloud, C => {
                let answers = serde_json::from_value(recorded.facts).map_err(damaged)?;
                C::accounts_mut(&mut facts).add_recording(Account { info: recorded.info, facts: answers });
            });
        }
        Ok(facts)
    }

    /// `None` if the input named no cloud.
    pub fn record(&self) -> Result<Option<Recording>> {
        let accounts = self.accounts_in_use();
        if accounts.is_empty() {
            return Ok(None);
        }
        let mut replies = Replies::default();
        for account in &accounts {
            replies.count(&account.facts);
        }
        let described = suggest::list(accounts.iter().map(RecordedAccount::describe));
        Ok(Some(Recording { text: file::to_json(accounts)?, accounts: described, gaps: replies.failures }))
    }

    /// Each cloud has questions of its own, so this gives them in the one form that all share.
    pub(super) fn accounts_in_use(&self) -> Vec<RecordedAccount> {
        let mut accounts = Vec::new();
        for platform in Platform::all() {
            on_cloud!(platform, C => {
                accounts.extend(C::accounts(self).in_use().values().map(|account| RecordedAccount::new(platform, account)));
            });
        }
        accounts
    }

    /// The accounts that rules have asked for.
    pub fn scopes(&self) -> Vec<(Platform, Scope)> {
        let of_cloud = |platform| on_cloud!(platform, C => C::accounts(self).in_use().into_keys().map(|scope| (platform, scope)).collect::<Vec<_>>());
        Platform::all().flat_map(of_cloud).collect()
    }

    pub fn recorded_scopes(&self) -> Vec<(Platform, Scope)> {
        let scope =
            |info: &AccountInfo| Scope { name: info.name.clone(), region: info.region.clone(), ..Scope::default() };
        let of_cloud = |platform| on_cloud!(platform, C => C::accounts(self).recordings().iter().map(|one| (platform, scope(&one.info))).collect::<Vec<_>>());
        Platform::all().flat_map(of_cloud).collect()
    }

    /// Marks the catalogues of every account in use as wanted, so that a later change can be checked from the file.
    pub fn want_catalogues(&self) {
        for platform in Platform::all() {
            on_cloud!(platform, C => {
                for account in C::accounts(self).in_use().values() {
                    account.facts.want_catalogues();
                }
            });
        }
    }

    /// Refuses recordings that answer for none of the input, and warns about old ones.
    pub(super) fn review_recordings(&self) -> Result<Vec<Finding>> {
        let mut review = Review::default();
        for platform in Platform::all() {
            on_cloud!(platform, C => review.visit::<C>(self))?;
        }
        if !review.any_used && !review.missing.is_empty() {
            let held = suggest::list(review.held);
            let missing = suggest::list(review.missing);
            refuse!(
                "the facts are for {held}, but the input is for {missing}; record facts for it with `shiftvet facts`"
            );
        }
        Ok(review.warnings)
    }
}

#[derive(Default)]
struct Review {
    /// The accounts that the files hold, in words.
    held: Vec<String>,
    /// The accounts that the input needs, and that they lack.
    missing: Vec<String>,
    any_used: bool,
    warnings: Vec<Finding>,
}

impl Review {
    fn visit<C: Listed>(&mut self, facts: &Facts) -> Result<()> {
        let accounts = C::accounts(facts);
        for account in accounts.recordings() {
            self.held.push(describe(C::PLATFORM, &account.info.name, &account.info.region));
        }
        let mut used: Vec<&AccountInfo> = Vec::new();
        for scope in accounts.in_use().keys() {
            match accounts.recording_for(scope) {
                Some(account) if used.contains(&&account.info) => {}
                Some(account) => used.push(&account.info),
                None => self.missing.push(describe(C::PLATFORM, &scope.name, &scope.region)),
            }
        }
        self.any_used |= !used.is_empty();
        used.into_iter().try_for_each(|info| self.check_recording::<C>(info))
    }

    fn check_recording<C: Listed>(&mut self, info: &AccountInfo) -> Result<()> {
        let account = describe(C::PLATFORM, &info.name, &info.region);
        if let Some(conflict) = C::Facts::conflict_with_local_settings(info) {
            refuse!("the facts are for {account}, but {conflict}");
        }
        if Timestamp::now().duration_since(info.recorded) > FRESH_FOR {
            let text = format!("the facts for {account} are old: recorded on {}", info.recorded.strftime("%Y-%m-%d"));
            self.warnings.push(Finding::new(&OLD, None, text).with_help("record them again with `shiftvet facts`"));
        }
        Ok(())
    }
}
