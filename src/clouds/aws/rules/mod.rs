//! AWS's rules.

pub mod admission;
pub mod compute;
pub mod install;
pub mod layout;
pub mod network;
pub mod pool;
pub mod quota;
pub mod resources;
pub mod subnets;
pub mod volume;

use super::Spec;
use super::facts::Facts;
use crate::finding::{Report, Rule};
use crate::provider::quota::QuotaUse;
use crate::provider::{MachineRequest, MachineRules};

pub const ALL: &[&[&Rule]] = &[
    compute::RULES,
    super::placement::RULES,
    volume::RULES,
    network::RULES,
    layout::RULES,
    subnets::RULES,
    resources::RULES,
    install::RULES,
    quota::RULES,
];

impl MachineRules for Spec {
    fn check_machine(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
        volume::check(machine, report);
        if compute::check_region(&machine.spec.placement.region, facts, report) {
            let zone_exists = compute::check(machine, facts, report);
            network::check(machine, zone_exists, facts, report);
            resources::check(machine, facts, report);
        }
    }

    fn quota_uses(&self, facts: &Facts) -> Vec<QuotaUse> {
        quota::uses(self, facts)
    }
}
