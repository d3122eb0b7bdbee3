//! The ledger of what machines claim from an account's quotas, the same way on every cloud.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::Offerings;
use crate::facts::Account;
use crate::finding::{Lookup, Reason, Report};
use crate::yaml::{NodeId, Origin};

/// An amount of one quota, named as its cloud names it, or of the room in one place, named by its id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct QuotaUse {
    pub quota: String,
    pub amount: i64,
    pub kind: LimitKind,
    /// The cloud may not count it.
    pub is_doubtful: bool,
}

/// What has a limit. The ledger treats all alike, but only a quota is an account's, and has a row in the report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LimitKind {
    #[default]
    Quota,
    Subnet,
    ServerGroup,
    Reservation,
}

impl QuotaUse {
    pub fn new(quota: impl Into<String>, amount: i64) -> Self {
        Self { quota: quota.into(), amount, kind: LimitKind::Quota, is_doubtful: false }
    }

    pub fn one_place_in(kind: LimitKind, id: &str) -> Self {
        Self { kind, ..Self::new(id, 1) }
    }

    pub fn doubtful_if(self, is_doubtful: bool) -> Self {
        Self { is_doubtful, ..self }
    }
}

pub struct Quota {
    /// Its name as the cloud's console shows it.
    pub label: String,
    pub limit: Option<i64>,
    /// `None` where the cloud tells the limit alone.
    pub used: Option<i64>,
    /// The look-up that failed to tell `used`.
    why_no_usage: Option<Reason>,
    /// The cloud may not enforce it.
    is_doubtful: bool,
}

impl Quota {
    /// The clouds give a negative `limit` where there is none.
    pub fn new(label: impl Into<String>, limit: i64, used: i64) -> Self {
        let limit = (limit >= 0).then_some(limit);
        Self { label: label.into(), limit, used: Some(used), why_no_usage: None, is_doubtful: false }
    }

    /// The limit holds even if `used` could not be looked up.
    pub fn with_usage(label: impl Into<String>, limit: i64, used: Lookup<i64>) -> Self {
        Self { used: used.as_ref().ok().copied(), why_no_usage: used.err(), ..Self::new(label, limit, 0) }
    }

    pub fn unlimited(label: impl Into<String>) -> Self {
        Self::new(label, -1, 0)
    }

    pub fn doubtful_if(self, is_doubtful: bool) -> Self {
        Self { is_doubtful, ..self }
    }

    /// One of which the cloud does not say how much is in use.
    pub fn limit_only(label: impl Into<String>, limit: i64) -> Self {
        Self { used: None, ..Self::new(label, limit, 0) }
    }
}

/// What runs in one account and region, and what is claimed there, by quota. The claims may all be at their peaks
/// together. `B` says who is to blame for one.
pub struct Ledger<B = Origin>(BTreeMap<(LimitKind, String), Page<B>>);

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
    is_doubtful: bool,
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
    #[serde(skip)]
    pub kind: LimitKind,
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
    /// If it is too low, the machines may be made all the same.
    pub is_doubtful: bool,
}

/// Follows the help of a shortage that [`Balance::is_doubtful`].
pub const MAY_NOT_COUNT: &str = "the cloud may not hold these machines to it";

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

    /// As in "quota cores of prod in us-east-1 is too low". `place` follows its name.
    pub fn too_low(&self, place: &str) -> String {
        match self.kind {
            LimitKind::Quota => format!("quota {}{place} is too low", self.label),
            _ => format!("{}{place} has too little room", self.label),
        }
    }

    /// What to do about a place that is full. `None` for a quota.
    pub fn remedy(&self) -> Option<&'static str> {
        match self.kind {
            LimitKind::Quota => None,
            LimitKind::Subnet => Some("use fewer machines there, or a larger subnet"),
            LimitKind::ServerGroup => Some("spread the machines over more groups, or have server_group_members raised"),
            LimitKind::Reservation => Some("use fewer machines, or reserve more"),
        }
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
    fn page(&mut self, taken: &QuotaUse) -> &mut Page<B> {
        self.0.entry((taken.kind, taken.quota.clone())).or_insert_with(|| Page { declared: 0, claims: Vec::new() })
    }

    /// Notes that `count` machines run, each of which has taken `uses`.
    pub fn declare(&mut self, uses: &[QuotaUse], count: i64) {
        for taken in uses {
            let page = self.page(taken);
            page.declared = page.declared.saturating_add(taken.amount.saturating_mul(count));
        }
    }

    /// Claims `uses` for each of `count` machines.
    pub fn claim(&mut self, uses: &[QuotaUse], count: i64, blame: B) {
        self.claim_up_to(uses, count, count, blame);
    }

    /// Claims for `count` machines, which an autoscaler may make `most`.
    pub fn claim_up_to(&mut self, uses: &[QuotaUse], count: i64, most: i64, blame: B) {
        for taken in uses {
            let [peak, ceiling] = [count, most.max(count)].map(|count| taken.amount.saturating_mul(count).max(0));
            self.page(taken).claims.push(Claim { peak, ceiling, is_doubtful: taken.is_doubtful, blame });
        }
    }

    /// Claims for machines that are replaced one at a time.
    pub fn claim_in_turn<'a>(&mut self, turnovers: impl IntoIterator<Item = Turnover<'a>>, blame: B) {
        self.claim(&peaks(turnovers), 1, blame);
    }

    /// Leaves out the quotas that nothing draws on, and asks nothing about them.
    pub fn balances<F: Offerings>(self, on_top_of: OnTopOf, facts: &F) -> Vec<Balance<B>> {
        if on_top_of != OnTopOf::Nothing {
            facts.want_usage();
        }
        let is_drawn_on = |page: &Page<B>| page.declared > 0 || page.claims.iter().any(|claim| claim.ceiling > 0);
        let pages = self.0.into_iter().filter(|(_, page)| is_drawn_on(page));
        pages.map(|((kind, name), page)| page.balance(kind, name, on_top_of, facts)).collect()
    }
}

/// For each quota, the most that is taken at any moment.
pub fn peaks<'a>(turnovers: impl IntoIterator<Item = Turnover<'a>>) -> Vec<QuotaUse> {
    let mut level_and_peak: BTreeMap<(LimitKind, &String), (i64, QuotaUse)> = BTreeMap::new();
    for turnover in turnovers {
        let taken = turnover.taken.iter().map(|taken| (taken, taken.amount));
        let freed = turnover.freed.iter().map(|freed| (freed, freed.amount.saturating_neg()));
        for (one, step) in taken.chain(freed) {
            let untouched = || (0, QuotaUse { amount: 0, ..one.clone() });
            let (level, peak) = level_and_peak.entry((one.kind, &one.quota)).or_insert_with(untouched);
            *level = level.saturating_add(step);
            peak.amount = peak.amount.max(*level);
        }
    }
    level_and_peak.into_values().map(|(_, peak)| peak).collect()
}

impl<B> Page<B> {
    fn balance<F: Offerings>(self, kind: LimitKind, name: String, on_top_of: OnTopOf, facts: &F) -> Balance<B> {
        let (quota, gap) = match kind {
            LimitKind::Quota => look_up(&name, on_top_of, facts),
            _ => look_up_place(kind, &name, on_top_of, facts),
        };
        let (used, used_from) = match (on_top_of, quota.used) {
            (OnTopOf::Nothing, _) => (Some(0), None),
            (OnTopOf::Usage, None) => (None, None),
            (_, Some(used)) if used >= self.declared => (Some(used), Some(UsedFrom::Cloud)),
            _ => (Some(self.declared), Some(UsedFrom::Manifests)),
        };
        let total = |of: fn(&Claim<B>) -> i64| self.claims.iter().map(of).fold(0, i64::saturating_add);
        let row = QuotaRow {
            kind,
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
        let surely_needed = total(|claim| if claim.is_doubtful { 0 } else { claim.peak });
        let is_doubtful = quota.is_doubtful || row.shortfall(surely_needed).is_none();
        Balance { row, claims: self.claims, gap, is_doubtful }
    }
}

fn look_up_place<F: Offerings>(
    kind: LimitKind,
    id: &str,
    on_top_of: OnTopOf,
    facts: &F,
) -> (Quota, Option<(String, Reason)>) {
    match facts.room(kind, id, on_top_of != OnTopOf::Nothing) {
        Ok(room) => (room, None),
        Err(why) => (Quota::unlimited(id), Some((format!("the room in {id}"), why))),
    }
}

/// As much of the quota as is known, and what of it is needed and missing.
fn look_up<F: Offerings>(name: &str, on_top_of: OnTopOf, facts: &F) -> (Quota, Option<(String, Reason)>) {
    let usage_gap = |why| Some((format!("how much of quota {name} is in use"), why));
    let unknown = |why| (Quota::limit_only(name, -1), Some((format!("quota {name}"), why)));
    if on_top_of == OnTopOf::Nothing {
        return facts.quota_limit(name).map_or_else(unknown, |quota| (quota, None));
    }
    match facts.quota(name) {
        Ok(quota) if quota.limit.is_some() && quota.used.is_none() => {
            let why = quota.why_no_usage.clone().unwrap_or(Reason::Limitation("the cloud tells its limit only"));
            (quota, usage_gap(why))
        }
        Ok(quota) => (quota, None),
        Err(why) if on_top_of == OnTopOf::Usage => unknown(why),
        Err(why) => facts.quota_limit(name).map_or_else(unknown, |quota| (quota, usage_gap(why))),
    }
}

impl Ledger {
    /// Reports each quota that is too low. `when` completes "44 needed …", as in "at the peak of the install".
    pub fn balance<F: Offerings>(self, when: &str, facts: &F, report: &mut Report) -> Vec<QuotaRow> {
        self.report_shortages(false, when, facts, report)
    }

    /// For clusters that may be running already, and are then among what is in use.
    pub fn balance_install<F: Offerings>(self, when: &str, facts: &F, report: &mut Report) -> Vec<QuotaRow> {
        self.report_shortages(true, when, facts, report)
    }

    fn report_shortages<F: Offerings>(
        self,
        is_install: bool,
        when: &str,
        facts: &F,
        report: &mut Report,
    ) -> Vec<QuotaRow> {
        let mut rows = Vec::new();
        for Balance { row, claims, gap, is_doubtful } in self.balances(OnTopOf::Usage, facts) {
            if let Some((what, why)) = gap {
                report.not_checked(what, why, Origin::NOWHERE);
            }
            if row.shortfall(row.needed).is_some() {
                let text = format!("{}: {} needed {when}, and {}", row.too_low(""), row.needed, row.room());
                let total = row.limit_for(row.needed);
                let raise = format!("ask for a limit of at least {total}, or use fewer or smaller machines");
                let draft = report.add(F::QUOTA_EXCEEDED, largest_claimant(&claims), text);
                draft.about(&row.quota).help(row.remedy().map_or(raise, str::to_owned));
                draft.may_be_own_if(is_install && row.limit >= Some(row.needed));
                if is_doubtful {
                    draft.warning().add_help(MAY_NOT_COUNT.into());
                }
            }
            rows.extend(Some(row).filter(|row| row.kind == LimitKind::Quota));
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
        assert_eq!(largest_claimant(&ledger.page(&cores(0)[0]).claims), workers);
        ledger.claim(&cores(8), 1, masters);
        assert_eq!(largest_claimant(&ledger.page(&cores(0)[0]).claims), masters);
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
        assert_eq!(ledger.page(&cores(0)[0]).claims[0].peak, i64::MAX);
    }
}
