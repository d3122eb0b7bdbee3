//! The ledger of what machines claim from an account's quotas, the same way on every cloud.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::Offerings;
use crate::finding::{Reason, Report};
use crate::yaml::{NodeId, Origin};

/// An amount of one quota, named as its cloud names it.
#[derive(Clone, Debug)]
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

    fn free(&self) -> Option<i64> {
        Some(self.limit?.saturating_sub(self.used?).max(0))
    }
}

/// The claims on one account, by quota. They may all be at their peaks together.
#[derive(Default)]
pub struct Ledger(BTreeMap<String, Vec<Claim>>);

struct Claim {
    /// What is taken and given back, in turn.
    steps: Vec<i64>,
    /// The field that asks for it.
    blame: Origin,
}

/// A new machine, which exists beside the one that it replaces until that is gone.
pub struct Turnover<'a> {
    pub taken: &'a [QuotaUse],
    pub freed: &'a [QuotaUse],
}

/// The most of a quota that is taken at any moment, beyond what is in use now.
#[derive(Serialize, JsonSchema)]
pub struct QuotaRow {
    pub quota: String,
    pub needed: i64,
    /// Null when it is unlimited or unknown.
    pub free: Option<i64>,
}

impl Claim {
    fn peak(&self) -> i64 {
        let mut level: i64 = 0;
        let mut peak = 0;
        for step in &self.steps {
            level = level.saturating_add(*step);
            peak = peak.max(level);
        }
        peak
    }
}

impl Ledger {
    /// Claims `uses` for each of `count` machines.
    pub fn claim(&mut self, uses: &[QuotaUse], count: i64, blame: Origin) {
        for QuotaUse { quota, amount } in uses {
            self.0.entry(quota.clone()).or_default().push(Claim { steps: vec![amount.saturating_mul(count)], blame });
        }
    }

    /// Claims for machines that are replaced one at a time.
    pub fn claim_in_turn<'a>(&mut self, turnovers: impl IntoIterator<Item = Turnover<'a>>, blame: Origin) {
        let mut steps_by_quota: BTreeMap<&String, Vec<i64>> = BTreeMap::new();
        for turnover in turnovers {
            for taken in turnover.taken {
                steps_by_quota.entry(&taken.quota).or_default().push(taken.amount);
            }
            for freed in turnover.freed {
                steps_by_quota.entry(&freed.quota).or_default().push(freed.amount.saturating_neg());
            }
        }
        for (quota, steps) in steps_by_quota {
            self.0.entry(quota.clone()).or_default().push(Claim { steps, blame });
        }
    }

    /// Reports each quota that is too low. `when` completes "44 needed …", as in "at the peak of the install".
    pub fn balance<F: Offerings>(&self, when: &str, facts: &F, report: &mut Report) -> Vec<QuotaRow> {
        let mut rows = Vec::new();
        for (name, claims) in &self.0 {
            let needed = claims.iter().map(Claim::peak).fold(0, i64::saturating_add);
            if needed == 0 {
                continue;
            }
            let Some(quota) = report.optional_fact(facts.quota(name), format_args!("quota {name}")) else {
                rows.push(QuotaRow { quota: name.clone(), needed, free: None });
                continue;
            };
            if quota.limit.is_some() && quota.used.is_none() {
                let why = Reason::Limitation("the cloud tells its limit only");
                report.not_checked(format!("how much of quota {name} is in use"), why, Origin::NOWHERE);
            }
            let total = needed.saturating_add(quota.used.unwrap_or(0));
            if let Some(limit) = quota.limit
                && total > limit
            {
                let room = match quota.free() {
                    Some(free) => format!("{free} of {limit} are free"),
                    None => format!("the limit is {limit}"),
                };
                let text = format!("quota {} is too low: {needed} needed {when}, and {room}", quota.label);
                let help = format!("ask for a limit of at least {total}, or use fewer or smaller machines");
                report.add(F::QUOTA_EXCEEDED, largest_claimant(claims), text).about(name).help(help);
            }
            rows.push(QuotaRow { free: quota.free(), quota: quota.label, needed });
        }
        rows
    }
}

/// The field that asks for the most; of several that ask for as much, the last.
fn largest_claimant(claims: &[Claim]) -> Origin {
    let mut totals: BTreeMap<NodeId, (i64, Origin)> = BTreeMap::new();
    for claim in claims {
        let (total, _) = totals.entry(claim.blame.id()).or_insert((0, claim.blame));
        *total = total.saturating_add(claim.peak());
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
        let mut ledger = Ledger::default();
        ledger.claim_in_turn((0..3).map(|_| Turnover { taken: &taken, freed: &freed }), Origin::NOWHERE);
        ledger.0["cores"][0].peak()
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
        assert_eq!(largest_claimant(&ledger.0["cores"]), workers);
        ledger.claim(&cores(8), 1, masters);
        assert_eq!(largest_claimant(&ledger.0["cores"]), masters);
    }

    #[test]
    fn a_negative_limit_is_none_and_an_overdrawn_quota_has_nothing_free() {
        assert_eq!(Quota::new("cores", -1, 5).free(), None);
        assert_eq!(Quota::new("cores", 4, 5).free(), Some(0));
    }

    #[test]
    fn vast_claims_do_not_overflow() {
        let mut ledger = Ledger::default();
        ledger.claim(&cores(i64::MAX), 2, Origin::NOWHERE);
        assert_eq!(ledger.0["cores"][0].peak(), i64::MAX);
    }
}
