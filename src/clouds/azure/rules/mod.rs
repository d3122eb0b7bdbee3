//! Azure's rules.

pub mod addresses;
pub mod admission;
mod dns;
mod features;
pub mod image;
pub mod install;
pub mod layers;
mod location;
pub mod pool;
pub mod quota;
pub mod resources;
pub mod security;
pub mod size;
mod subscription;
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
    dns::RULES,
    subscription::RULES,
    quota::RULES,
];

impl MachineRules for Spec {
    fn check_machine(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
        security::check(machine, report);
        let located = location::complete(machine.spec, facts);
        let machine = &MachineRequest { spec: &*located.spec, ..*machine };
        let region_is_trusted = resources::check(machine, facts, report);
        if let Some(why) = located.why_unjudged {
            report.unverified(format!("VM size {}, and the image", machine.spec.vm_size), why, &machine.spec.vm_size);
        } else if region_is_trusted {
            let size = size::check(machine, facts, report);
            image::check(machine, size, facts, report);
            subscription::check_machine(machine, facts, report);
        }
    }

    fn quota_uses(&self, facts: &Facts) -> Vec<QuotaUse> {
        if location::complete(self, facts).why_unjudged.is_some() { Vec::new() } else { quota::uses(self, facts) }
    }

    fn places(&self, facts: &Facts) -> Vec<QuotaUse> {
        addresses::taken_by(&location::complete(self, facts).spec, facts).into_iter().collect()
    }
}
