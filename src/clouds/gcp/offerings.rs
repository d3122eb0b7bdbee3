//! The facts, in the terms that all clouds share.

use super::facts::{Facts, Type};
use super::names::is_resource_name;
use super::rules::{machine_type, network, quota};
use super::series::DISK_TYPES;
use crate::facts::Scope;
use crate::finding::{Lookup, Rule};
use crate::openshift::install_config::Architecture;
use crate::openshift::{Dimensions, Role};
use crate::provider::quota::{LimitKind, Quota};
use crate::provider::{AccountFacts, Gpus, MachineType, Offerings};

impl AccountFacts for Facts {
    fn borrow_catalogues(&mut self, other: &Self) {
        self.locations.or_from(&other.locations);
        self.all_types.or_from(&other.all_types);
    }

    fn want_catalogues(&self) {
        self.locations.want();
        self.all_types.want();
        self.region_quotas.want();
        self.project_quotas.want();
        self.family_limits.want();
        let _ = (self.networks.get(""), self.subnets.get(""));
        for disk_type in DISK_TYPES {
            self.disk_types.get(disk_type).ok();
        }
    }

    /// Every region is served by the same hosts.
    fn is_safe_to_ask(scope: &Scope, listed: &[String]) -> bool {
        if listed.is_empty() { is_resource_name(&scope.region) } else { listed.contains(&scope.region) }
    }
}

impl Offerings for Facts {
    type MachineType = Type;

    const TYPE_NOUN: &'static str = "machine type";
    const TYPE_TOO_SMALL: &'static Rule = &machine_type::TOO_SMALL;
    const QUOTA_EXCEEDED: &'static Rule = &quota::EXCEEDED;

    fn machine_types(&self) -> Lookup<Vec<(&str, &Type)>> {
        Ok(self.all_types.get()?.iter().map(|(name, listed)| (name.as_str(), listed)).collect())
    }

    fn dimensions_of(&self, name: &str) -> Option<Dimensions> {
        self.offered_type(name)?.dimensions()
    }

    fn architecture_of(&self, name: &str) -> Option<Architecture> {
        MachineType::architecture(&*self.offered_type(name)?)
    }

    fn quota(&self, name: &str) -> Lookup<Quota> {
        quota::find(name, self)
    }

    fn room(&self, _: LimitKind, id: &str, _: bool) -> Lookup<Quota> {
        Ok(network::room(id, self))
    }

    fn is_quota_of_all_regions(name: &str) -> bool {
        quota::is_across_regions(name)
    }
}

impl MachineType for Type {
    /// Less memory than elsewhere, so that n1-standard-4 and n1-standard-2 pass.
    fn minimum(role: Role) -> Dimensions {
        Dimensions { memory_mib: if role.is_control_plane() { 15360 } else { 7680 }, ..role.minimum() }
    }

    fn dimensions(&self) -> Option<Dimensions> {
        Some(Dimensions { vcpus: self.vcpus, memory_mib: self.memory_mib })
    }

    fn runs(&self, architecture: Architecture) -> Option<bool> {
        Some(Architecture::parse(&self.architecture)? == architecture)
    }

    fn is_open_in(&self, zone: &str) -> bool {
        self.zones.contains(zone)
    }

    fn gpus(&self) -> Option<Gpus> {
        Some(Gpus {
            count: self.gpus.values().copied().fold(0, i64::saturating_add),
            model: self.gpus.keys().next().cloned(),
        })
    }
}
