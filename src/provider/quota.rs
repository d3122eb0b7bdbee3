//! The ledger of what machines claim from an account's quotas, the same way on every cloud.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::Offerings;
use crate::facts::Account;
use crate::finding::{Reason, Report};
use crate::yaml::{NodeId, Origin};

/// An amount of one quota, named as its cloud names it.
#[derive(Clone, Debug, PartialEq)]
pub struct QuotaUse {
    pub quota: String,
    pub amount: i64,
}

impl QuotaUse {
    pub fn new(quota: impl Into<String>, amount: i64) -> Self {
        Self { quota: quota.into(), amount }
    }
}

pub struct Quota {
    /// Its name as the cloud's console shows it.
    label: String,
    limit: Option<i64>,
    /// `None` where the cloud tells the limit alone.
    used: Option<i64>,
}

impl Quota {
    /// The clouds give a negative `limit` where there is none.
    pub fn new(label: impl Into<String>, limit: i64, used: i64) -> Self {
        Self { label: label.into(), limit: (limit >= 0).then_some(limit), used: Some(used) }
    }

    /// One of which the cloud does not say how much is in use.
    pub fn limit_only(label: impl Into<String>, limit: i64) -> Self {
        Self { used: None, ..Self::new(label, limit, 0) }
    }
}

/// What runs in one account and region, and what is claimed there, by quota. The claims may all be at their peaks
/// together. `B` says who is to blame for one.
pub struct Ledger<B = Origin>(BTreeMap<String, Page<B>>);

struct Page<B> {
    /// What manifests say is running.
    declared: i64,
    claims: Vec<Claim<B>>,
}

pub struct Claim<B> {
    /// The most that it takes at any moment.
    pub peak: i64,
    /// The same with its autoscaler at the maximum.
    pub ceiling: i64,
    pub blame: B,
}

/// A new machine, which exists beside the one that it replaces until that is gone.
pub struct Turnover<'a> {
    pub taken: &'a [QuotaUse],
    pub freed: &'a [QuotaUse],
}

/// What the claims come on top of.
#[derive(Clone, Copy, PartialEq)]
pub enum OnTopOf {
    /// They are all that there is, and may be running already.
    Nothing,
    Usage,
    /// Recorded facts do not know last week's merges, and Git does not know the other tenants, so the larger counts.
    UsageOrDeclared,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum UsedFrom {
    Cloud,
    Manifests,
}

/// One quota of one account and region.
#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct QuotaRow {
    /// Its key in the settings' `accounts`, or null.
    pub account: Option<String>,
    /// The cloud's own name for the account. Empty if it is not known.
    pub project: String,
    /// Empty for a quota that all regions share.
    pub region: String,
    /// The cloud's name for it. `cpms` gives the label here too.
    pub quota: String,
    pub label: String,
    /// Null when it is unlimited or unknown.
    pub limit: Option<i64>,
    /// Null when it is unknown. 0 in `check`, which holds all that is declared against the whole limit.
    pub used: Option<i64>,
    /// Who gave the figure in `used`.
    pub used_from: Option<UsedFrom>,
    /// The most that is taken at any moment, beyond `used`.
    pub needed: i64,
    /// The same with every autoscaler at its maximum.
    pub ceiling: i64,
    /// Null when the limit or the use is.
    pub free: Option<i64>,
}

/// A quota, with the claims on it.
pub struct Balance<B> {
    pub row: QuotaRow,
    pub claims: Vec<Claim<B>>,
    /// What could not be found out, and why.
    pub gap: Option<(String, Reason)>,
}

impl QuotaRow {
    /// Says whose quota it is.
    pub fn of_account<F: Offerings>(self, account: &Account<F>) -> Self {
        let region = if F::is_quota_of_all_regions(&self.quota) { "" } else { &account.info.region };
        Self { project: account.info.project.clone(), region: region.to_owned(), ..self }
    }

    /// As in ` of prod in us-east-1`.
    pub fn place(&self) -> String {
        let account = self.account.as_ref().map(|account| format!(" of {account}")).unwrap_or_default();
        if self.region.is_empty() { account } else { format!("{account} in {}", self.region) }
    }

    /// The limit that would leave room for `amount`.
    pub fn limit_for(&self, amount: i64) -> i64 {
        amount.saturating_add(self.used.unwrap_or(0))
    }

    /// How much of `amount` does not fit. What needs nothing fits, even in an account that is over its limit.
    pub fn shortfall(&self, amount: i64) -> Option<i64> {
        Some(self.limit_for(amount).saturating_sub(self.limit?)).filter(|short| amount > 0 && *short > 0)
    }

    /// Completes "44 needed, and …".
    pub fn room(&self) -> String {
        let limit = self.limit.unwrap_or_default();
        match (self.free, self.used_from) {
            (Some(free), Some(UsedFrom::Cloud)) => format!("{free} of {limit} are free"),
            (Some(free), Some(UsedFrom::Manifests)) => format!("{free} of {limit} are free, going by the manifests"),
            _ => format!("the limit is {limit}"),
        }
    }
}

impl<B> Default for Ledger<B> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<B: Copy> Ledger<B> {
    fn page(&mut self, quota: &str) -> &mut Page<B> {
        self.0.entry(quota.to_owned()).or_insert_with(|| Page { declared: 0, claims: Vec::new() })
    }

    /// Notes that `count` machines run, each of which has taken `uses`.
    pub fn declare(&mut self, uses: &[QuotaUse], count: i64) {
        for QuotaUse { quota, amount } in uses {
            let page = self.page(quota);
            page.declared = page.declared.saturating_add(amount.saturating_mul(count));
        }
    }

    /// Claims `uses` for each of `count` machines.
    pub fn claim(&mut self, uses: &[QuotaUse], count: i64, blame: B) {
        self.claim_up_to(uses, count, count, blame);
    }

    /// Claims for `count` machines, which an autoscaler may make `most`.
    pub fn claim_up_to(&mut self, uses: &[QuotaUse], count: i64, most: i64, blame: B) {
        for QuotaUse { quota, amount } in uses {
            let [peak, ceiling] = [count, most.max(count)].map(|count| amount.saturating_mul(count).max(0));
            self.page(quota).claims.push(Claim { peak, ceiling, blame });
        }
    }

    /// Claims for machines that are replaced one at a time.
    pub fn claim_in_turn<'a>(&mut self, turnovers: impl IntoIterator<Item = Turnover<'a>>, blame: B) {
        for QuotaUse { quota, amount } in peaks(turnovers) {
            self.page(&quota).claims.push(Claim { peak: amount, ceiling: amount, blame });
        }
    }

    /// Leaves out the quotas that nothing draws on, and asks nothing about them.
    pub fn balances<F: Offerings>(self, on_top_of: OnTopOf, facts: &F) -> Vec<Balance<B>> {
        if on_top_of != OnTopOf::Nothing {
            facts.want_usage();
        }
        let is_drawn_on = |page: &Page<B>| page.declared > 0 || page.claims.iter().any(|claim| claim.ceiling > 0);
        let pages = self.0.into_iter().filter(|(_, page)| is_drawn_on(page));
        pages.map(|(name, page)| page.balance(name, on_top_of, facts)).collect()
    }
}

/// For each quota, the most that is taken at any moment.
pub fn peaks<'a>(turnovers: impl IntoIterator<Item = Turnover<'a>>) -> Vec<QuotaUse> {
    let mut level_and_peak: BTreeMap<&String, (i64, i64)> = BTreeMap::new();
    for turnover in turnovers {
        let taken = turnover.taken.iter().map(|taken| (&taken.quota, taken.amount));
        let freed = turnover.freed.iter().map(|freed| (&freed.quota, freed.amount.saturating_neg()));
        for (quota, step) in taken.chain(freed) {
            let (level, peak) = level_and_peak.entry(quota).or_default();
            *level = level.saturating_add(step);
            *peak = (*peak).max(*level);
        }
    }
    level_and_peak.into_iter().map(|(quota, (_, peak))| QuotaUse::new(quota, peak)).collect()
}

impl<B> Page<B> {
    fn balance<F: Offerings>(self, name: String, on_top_of: OnTopOf, facts: &F) -> Balance<B> {
        let (quota, gap) = look_up(&name, on_top_of, facts);
        let (used, used_from) = match (on_top_of, quota.used) {
            (OnTopOf::Nothing, _) => (Some(0), None),
            (OnTopOf::Usage, None) => (None, None),
            (_, Some(used)) if used >= self.declared => (Some(used), Some(UsedFrom::Cloud)),
            _ => (Some(self.declared), Some(UsedFrom::Manifests)),
        };
        let total = |of: fn(&Claim<B>) -> i64| self.claims.iter().map(of).fold(0, i64::saturating_add);
        let row = QuotaRow {
            quota: name,
            limit: quota.limit,
            used,
            used_from,
            needed: total(|claim| claim.peak),
            ceiling: total(|claim| claim.ceiling),
            free: quota.limit.zip(used).map(|(limit, used)| limit.saturating_sub(used).max(0)),
            label: quota.label,
            ..QuotaRow::default()
        };
        Balance { row, claims: self.claims, gap }
    }
}

/// As much of the quota as is known, and what of it is needed and missing.
fn look_up<F: Offerings>(name: &str, on_top_of: OnTopOf, facts: &F) -> (Quota, Option<(String, Reason)>) {
    let usage_gap = |why| Some((format!("how much of quota {name} is in use"), why));
    let unknown =
        |why| (Quota { label: name.to_owned(), limit: None, used: None }, Some((format!("quota {name}"), why)));
    if on_top_of == OnTopOf::Nothing {
        return facts.quota_limit(name).map_or_else(unknown, |quota| (quota, None));
    }
    match facts.quota(name) {
        Ok(quota) if quota.limit.is_some() && quota.used.is_none() => {
            (quota, usage_gap(Reason::Limitation("the cloud tells its limit only")))
        }
        Ok(quota) => (quota, None),
        Err(why) if on_top_of == OnTopOf::Usage => unknown(why),
        Err(why) => facts.quota_limit(name).map_or_else(unknown, |quota| (quota, usage_gap(why))),
    }
}

impl Ledger {
    /// Reports each quota that is too low. `when` completes "44 needed …", as in "at the peak of the install".
    pub fn balance<F: Offerings>(self, when: &str, facts: &F, report: &mut Report) -> Vec<QuotaRow> {
        let mut rows = Vec::new();
        for Balance { row, claims, gap } in self.balances(OnTopOf::Usage, facts) {
            if let Some((what, why)) = gap {
                report.not_checked(what, why, Origin::NOWHERE);
            }
            if row.shortfall(row.needed).is_some() {
                let text = format!("quota {} is too low: {} needed {when}, and {}", row.label, row.needed, row.room());
                let total = row.limit_for(row.needed);
                let help = format!("ask for a limit of at least {total}, or use fewer or smaller machines");
                report.add(F::QUOTA_EXCEEDED, largest_claimant(&claims), text).about(&row.quota).help(help);
            }
            rows.push(row);
        }
        rows
    }
}

/// The field that asks for the most; of several that ask for as much, the last.
fn largest_claimant(claims: &[Claim<Origin>]) -> Origin {
    let mut totals: BTreeMap<NodeId, (i64, Origin)> = BTreeMap::new();
    for claim in claims {
        let (total, _) = totals.entry(claim.blame.id()).or_insert((0, claim.blame));
        *total = total.saturating_add(claim.peak);
    }
    totals.into_values().max_by_key(|(total, _)| *total).map_or(Origin::NOWHERE, |(_, blame)| blame)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cores(amount: i64) -> [QuotaUse; 1] {
        [QuotaUse::new("cores", amount)]
    }

    /// The peak of replacing three machines of `old` cores by ones of `new`.
    fn rollout_peak(old: i64, new: i64) -> i64 {
        let (freed, taken) = (cores(old), cores(new));
        peaks((0..3).map(|_| Turnover { taken: &taken, freed: &freed }))[0].amount
    }

    #[test]
    fn growing_peaks_at_the_last_machine_and_shrinking_at_the_first() {
        assert_eq!(rollout_peak(4, 8), 16);
        assert_eq!(rollout_peak(8, 8), 8);
        assert_eq!(rollout_peak(8, 4), 4);
    }

    #[test]
    fn a_fields_claims_are_added_up_before_one_is_blamed() {
        let (masters, workers) = (Origin::absent(0), Origin::absent(1));
        let mut ledger = Ledger::default();
        ledger.claim(&cores(8), 3, masters);
        ledger.claim(&cores(4), 7, workers);
        assert_eq!(largest_claimant(&ledger.0["cores"].claims), workers);
        ledger.claim(&cores(8), 1, masters);
        assert_eq!(largest_claimant(&ledger.0["cores"].claims), masters);
    }

    #[test]
    fn a_negative_limit_is_none_and_needing_nothing_always_fits() {
        assert_eq!(Quota::new("cores", -1, 5).limit, None);
        let overdrawn = QuotaRow { limit: Some(4), used: Some(5), ..QuotaRow::default() };
        assert_eq!([overdrawn.shortfall(0), overdrawn.shortfall(2)], [None, Some(3)]);
    }

    #[test]
    fn vast_claims_do_not_overflow() {
        let mut ledger = Ledger::default();
        ledger.claim(&cores(i64::MAX), 2, Origin::NOWHERE);
        assert_eq!(ledger.0["cores"].claims[0].peak, i64::MAX);
    }
}
