//! AWS's rules.

pub mod account;
pub mod admission;
pub mod compute;
pub mod dns;
pub mod image;
pub mod install;
pub mod layout;
pub mod network;
pub mod new_vpc;
pub mod permissions;
pub mod places;
pub mod pool;
pub mod quota;
pub mod resources;
pub mod selection;
pub mod subnets;
pub mod tenancy;
pub mod volume;
pub mod vpc_quota;
pub mod zones;

use super::Spec;
use super::facts::Facts;
use crate::finding::{Report, Rule};
use crate::provider::quota::QuotaUse;
use crate::provider::{MachineRequest, MachineRules};

pub const ALL: &[&[&Rule]] = &[
    zones::RULES,
    compute::RULES,
    image::RULES,
    super::placement::RULES,
    volume::RULES,
    network::RULES,
    layout::RULES,
    subnets::RULES,
    new_vpc::RULES,
    resources::RULES,
    tenancy::RULES,
    install::RULES,
    dns::RULES,
    permissions::RULES,
    quota::RULES,
];

impl MachineRules for Spec {
    fn check_machine(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
        volume::check(machine, report);
        if !zones::check_region(&machine.spec.placement.region, facts, report) {
            return;
        }
        let usable_zones = zones::check(machine, facts, report);
        let names_its_zone = !machine.spec.placement.availability_zone.is_blank();
        // Without a zone of its own, the machine may land in any of its subnet's.
        let pool_zones = if names_its_zone { machine.pool_zones } else { &usable_zones };
        compute::check(&MachineRequest { pool_zones, ..*machine }, &usable_zones, facts, report);
        let named_zone = if names_its_zone { usable_zones.first() } else { None };
        network::check(machine, named_zone, facts, report);
        resources::check(machine, &usable_zones, facts, report);
        tenancy::check(machine.spec, named_zone, facts, report);
    }

    fn quota_uses(&self, facts: &Facts) -> Vec<QuotaUse> {
        quota::uses(self, facts)
    }

    fn places(&self, facts: &Facts) -> Vec<QuotaUse> {
        places::taken_by(self, facts)
    }
}
