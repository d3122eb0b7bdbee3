//! Demand against quota, the same way on every cloud.

use std::collections::BTreeMap;

use crate::cloud::Cloud;
use crate::finding::Report;
use crate::source::Origin;

/// An amount of one quota, named as its cloud names it.
#[derive(Clone, Debug)]
pub struct Charge {
    pub quota: String,
    pub amount: i64,
}

impl Charge {
    pub fn new(quota: impl Into<String>, amount: i64) -> Self {
        Self { quota: quota.into(), amount }
    }
}

pub struct Allowance {
    /// The quota's name as the cloud's console shows it.
    pub label: String,
    /// Negative when there is none.
    pub limit: i64,
    pub used: i64,
}

/// The amount needed of each quota, and the field that contributes most to it.
#[derive(Default)]
pub struct Demand(BTreeMap<String, Need>);

#[derive(Default)]
struct Need {
    amount: i64,
    /// By the id of the field that asks for them.
    shares: BTreeMap<u32, i128>,
}

impl Demand {
    pub fn add(&mut self, charges: &[Charge], count: i64, at: Origin) {
        for charge in charges {
            let amount = charge.amount.saturating_mul(count);
            let need = self.0.entry(charge.quota.clone()).or_default();
            need.amount = need.amount.saturating_add(amount);
            *need.shares.entry(at.id).or_default() += i128::from(amount);
        }
    }

    /// `when` completes "needs 44 …", as in "at the peak of the install".
    pub fn check<C: Cloud>(&self, when: &str, facts: &C::Facts, report: &mut Report) {
        for (quota, need) in self.0.iter().filter(|(_, need)| need.amount > 0) {
            let allowance = report.consult(C::allowance(quota, facts), format_args!("quota {quota}"));
            let Some(Allowance { label, limit, used }) = allowance else { continue };
            let (amount, total) = (need.amount, need.amount.saturating_add(used));
            if (0..total).contains(&limit) {
                let free = limit.saturating_sub(used).max(0);
                let text = format!("quota {label} is too low: {amount} needed {when}, and {free} of {limit} are free");
                let help = format!("ask for a limit of at least {total}, or use fewer or smaller machines");
                let largest = need.shares.iter().max_by_key(|(_, share)| **share);
                let at = largest.map_or(Origin::NOWHERE, |(id, _)| Origin { id: *id, ..Origin::NOWHERE });
                report.add(C::quota_rule(), at, text).about(quota).help(help);
            }
        }
    }
}
