//! OpenStack's rules.

pub mod addresses;
mod admission;
pub mod compute;
pub mod control_plane_port;
pub mod deprecated;
mod floating_ip;
pub mod install;
pub mod network;
pub mod pool;
pub mod quota;
pub mod selection;
pub mod server_groups;
mod storage;
mod vips;

use super::Spec;
use super::facts::Facts;
use crate::finding::{Report, Rule};
use crate::provider::quota::QuotaUse;
use crate::provider::{MachineRequest, MachineRules};

pub const ALL: &[&[&Rule]] = &[
    compute::RULES,
    storage::RULES,
    selection::RULES,
    pool::RULES,
    install::RULES,
    floating_ip::RULES,
    vips::RULES,
    quota::RULES,
];

impl MachineRules for Spec {
    fn check_machine(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
        compute::check(machine, facts, report);
        server_groups::check_new(machine, facts, report);
        storage::check(machine, facts, report);
        network::check(machine, facts, report);
    }

    fn quota_uses(&self, facts: &Facts) -> Vec<QuotaUse> {
        quota::uses(self, facts)
    }

    fn places(&self, facts: &Facts) -> Vec<QuotaUse> {
        addresses::taken_by(self, facts).into_iter().chain(server_groups::taken_by(self, facts)).collect()
    }
}
