//! The request for one machine, over which every cloud rule is written.

use std::collections::BTreeSet;

use super::ProviderSpec;
use super::quota::QuotaUse;
use crate::finding::{Lookup, Report};
use crate::openshift::install_config::Architecture;
use crate::openshift::{Release, Role};
use crate::yaml::{Field, Text};

pub trait MachineRules: ProviderSpec {
    /// Reports why the cloud could not create this machine.
    fn check_machine(machine: &MachineRequest<Self>, facts: &Self::Facts, report: &mut Report);

    /// What one such machine takes from each quota, as far as is known.
    fn quota_uses(&self, facts: &Self::Facts) -> Vec<QuotaUse>;

    /// The existing subnets and the like in which it takes a place. An install's planner checks those by itself.
    fn places(&self, facts: &Self::Facts) -> Vec<QuotaUse>;

    /// All that it takes in a cluster that runs.
    fn all_uses(&self, facts: &Self::Facts) -> Vec<QuotaUse> {
        [self.quota_uses(facts), self.places(facts)].concat()
    }
}

/// A request for one machine.
pub struct MachineRequest<'a, S> {
    pub role: Role,
    pub spec: &'a S,
    pub release: Release,
    /// It comes from an install-config.
    pub is_installers: bool,
    /// The pool's architecture. A manifest states none.
    pub architecture: Option<&'a Field<Architecture>>,
    pub creates: &'a BTreeSet<String>,
    /// The zones that the size has to be available in, for suggesting another.
    pub pool_zones: &'a [Text],
}

impl<S> MachineRequest<'_, S> {
    /// Whether the machine comes from an install-config, and so also has to pass the installer's own checks.
    pub fn is_planned(&self) -> bool {
        self.is_installers
    }

    /// The name, if it has to exist already.
    pub fn existing<'t>(&self, name: &'t Text) -> Option<&'t Text> {
        name.if_non_empty().filter(|name| !self.creates.contains(&name.value))
    }

    /// Asks for a name that has to exist already. `None` if it need not, or if there is no answer.
    pub fn look_up<T>(
        &self,
        noun: &str,
        name: &Text,
        ask: impl FnOnce(&str) -> Lookup<T>,
        report: &mut Report,
    ) -> Option<T> {
        self.existing(name).and_then(|name| report.require_fact(ask(name), noun, name))
    }
}
