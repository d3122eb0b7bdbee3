//! From pools to machines.

use std::collections::{BTreeMap, BTreeSet};

use super::quota::QuotaUse;
use super::{Cloud, Install, MachinePool, ProviderSpec};
use crate::finding::Report;
use crate::openshift::Role;
use crate::yaml::Int;

/// Expands pools one at a time, with the installer's defaults and names.
pub trait Planner<'a, C: Cloud>: Sized {
    /// Checks the cloud's block of the install-config, and finds the network.
    fn new(install: &'a Install<'a, C>, facts: &'a C::Facts, report: &mut Report) -> Self;

    fn control_plane(&mut self, pool: &MachinePool<C>, report: &mut Report) -> ControlPlanePlan<C>;

    fn machine_sets(&mut self, pool: &MachinePool<C>, report: &mut Report) -> Vec<PlannedMachineSet<C::Spec>>;

    /// The zone of a bootstrap machine whose files name none, on a cloud where it then has one all the same. Empty if
    /// it is not known. It is asked when all pools are expanded.
    fn implied_bootstrap_zone(&self) -> Option<String> {
        None
    }

    /// Adds what the install needs besides its pools, and checks what they need together.
    fn finish(
        self,
        control_plane: ControlPlanePlan<C>,
        sets: Vec<PlannedMachineSet<C::Spec>>,
        report: &mut Report,
    ) -> Plan<C>;
}

/// The machines of one install.
pub struct Plan<C: Cloud> {
    pub control_plane: ControlPlanePlan<C>,
    pub sets: Vec<PlannedMachineSet<C::Spec>>,
    /// Names of things that the installer will create, and that are therefore not missing.
    pub creates: BTreeSet<String>,
    /// What the install takes from quotas besides its machines.
    pub quota_uses: Vec<QuotaUse>,
    /// The machines need the release's boot image, and no CoreOS stream was given.
    pub lacks_boot_image: bool,
}

pub struct ControlPlanePlan<C: Cloud> {
    /// The masters' providerSpec, less what the failure domains set.
    pub template: C::Spec,
    pub domains: Vec<C::FailureDomain>,
    pub bootstrap: C::Spec,
}

impl<C: Cloud> ControlPlanePlan<C> {
    /// The master of each failure domain, spare ones included. Master `n` is the `n`th, in a circle.
    pub fn specs_by_domain(&self) -> Vec<C::Spec> {
        self.template.in_each_domain(&self.domains)
    }
}

pub struct PlannedMachineSet<S> {
    pub name: String,
    pub role: Role,
    pub replicas: Int,
    pub spec: S,
    pub node_labels: BTreeMap<String, String>,
}

impl<S> PlannedMachineSet<S> {
    pub fn of_workers(spec: S, replicas: Int) -> Self {
        Self { name: String::new(), role: Role::Worker, replicas, spec, node_labels: BTreeMap::new() }
    }

    /// One set for each name and providerSpec, with the pool's replicas shared among them.
    pub fn spread(role: Role, replicas: &Int, named_specs: Vec<(String, S)>) -> Vec<Self> {
        let count = named_specs.len();
        let set = |(index, (name, spec))| Self {
            name,
            role,
            replicas: replicas.with(share(replicas.value, index, count)),
            spec,
            node_labels: BTreeMap::new(),
        };
        named_specs.into_iter().enumerate().map(set).collect()
    }
}

/// How many of `total` machines place `index` of `count` gets. The first ones share the remainder.
pub fn share(total: i64, index: usize, count: usize) -> i64 {
    let total = total.max(0);
    let count = count.max(1) as i64;
    total / count + i64::from((index as i64) < total % count)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shares(total: i64, count: usize) -> Vec<i64> {
        let zones = (0..count).map(|zone| (zone.to_string(), ())).collect();
        PlannedMachineSet::spread(Role::Worker, &Int::derived(total), zones)
            .iter()
            .map(|set| set.replicas.value)
            .collect()
    }

    #[test]
    fn the_first_zones_get_the_remainder() {
        assert_eq!(shares(5, 3), [2, 2, 1]);
        assert_eq!(shares(2, 4), [1, 1, 0, 0]);
    }

    #[test]
    fn no_machine_is_lost_or_made_up() {
        for total in 0..20 {
            for count in 1..7 {
                assert_eq!(shares(total, count).iter().sum::<i64>(), total);
            }
        }
        assert_eq!(shares(-3, 2), [0, 0]);
    }
}
