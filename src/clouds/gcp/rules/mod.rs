//! GCP's rules.

pub mod admission;
pub mod disk;
pub mod dns;
pub mod enablement;
pub mod features;
pub mod image;
pub mod install;
pub mod labels;
pub mod machine_type;
pub mod network;
pub mod pool;
pub mod project;
pub mod quota;
pub mod resources;
pub mod zone;

use super::Spec;
use super::facts::Facts;
use crate::finding::{Report, Rule};
use crate::provider::quota::QuotaUse;
use crate::provider::{MachineRequest, MachineRules};

pub const ALL: &[&[&Rule]] = &[
    project::RULES,
    zone::RULES,
    machine_type::RULES,
    features::RULES,
    disk::RULES,
    image::RULES,
    network::RULES,
    resources::RULES,
    dns::RULES,
    enablement::RULES,
    labels::RULES,
    pool::RULES,
    quota::RULES,
];

impl MachineRules for Spec {
    fn check_machine(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
        let spec = machine.spec;
        features::check_settings(machine, report);
        labels::check(machine, report);
        disk::check_settings(machine, facts, report);
        let zone_is_of_region = machine.is_planned() || admission::check_zone(spec, report);
        if !project::check(&spec.project, &spec.region, facts, report) {
            image::check_sizes_alone(spec, report);
            return;
        }
        let zone = if zone_is_of_region { zone::check(spec, facts, report) } else { None };
        let offered = machine_type::check(machine, zone, facts, report);
        features::check_gpus(spec, zone, facts, report);
        disk::check_zone(spec, zone, facts, report);
        image::check(machine, offered.as_deref(), facts, report);
        network::check(machine, facts, report);
        resources::check(machine, facts, report);
    }

    fn quota_uses(&self, facts: &Facts) -> Vec<QuotaUse> {
        quota::uses(self, facts)
    }

    fn places(&self, facts: &Facts) -> Vec<QuotaUse> {
        network::places(self, facts)
    }
}
