//! Azure's rules.

pub mod admission;
mod features;
pub mod image;
pub mod install;
pub mod layers;
pub mod pool;
pub mod quota;
pub mod resources;
pub mod security;
pub mod size;
pub mod zone;

use super::Spec;
use super::facts::Facts;
use crate::finding::{Report, Rule};
use crate::provider::quota::QuotaUse;
use crate::provider::{MachineRequest, MachineRules};

pub const ALL: &[&[&Rule]] = &[
    size::RULES,
    zone::RULES,
    pool::RULES,
    image::RULES,
    resources::RULES,
    security::RULES,
    install::RULES,
    quota::RULES,
];

impl MachineRules for Spec {
    fn check_machine(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
        security::check(machine, report);
        let region_is_trusted = resources::check(machine, facts, report);
        if region_is_trusted {
            let size = size::check(machine, facts, report);
            image::check(machine, size, facts, report);
        }
    }

    fn quota_uses(&self, facts: &Facts) -> Vec<QuotaUse> {
        quota::uses(self, facts)
    }
}
