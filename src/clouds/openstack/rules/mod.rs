//! OpenStack's rules.

pub mod admission;
pub mod compute;
pub mod install;
pub mod network;
pub mod pool;
pub mod quota;
pub mod storage;

use super::Spec;
use super::facts::Facts;
use crate::finding::{Report, Rule};
use crate::provider::quota::QuotaUse;
use crate::provider::{MachineRequest, MachineRules};

pub const ALL: &[&[&Rule]] =
    &[compute::RULES, storage::RULES, network::RULES, pool::RULES, install::RULES, quota::RULES];

impl MachineRules for Spec {
    fn check_machine(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
        compute::check(machine, facts, report);
        storage::check(machine, facts, report);
        network::check(machine, facts, report);
    }

    fn quota_uses(&self, facts: &Facts) -> Vec<QuotaUse> {
        quota::uses(self, facts)
    }
}
