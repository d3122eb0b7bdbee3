//! The facts, in the terms that all clouds share.

use super::defaults;
use super::facts::{Facts, InstanceType};
use super::rules::{compute, places, quota, vpc_quota};
use crate::facts::Scope;
use crate::finding::{Lookup, Rule};
use crate::openshift::Dimensions;
use crate::openshift::install_config::Architecture;
use crate::provider::quota::{LimitKind, Quota};
use crate::provider::{AccountFacts, Gpus, MachineType, Offerings};

impl AccountFacts for Facts {
    fn borrow_catalogues(&mut self, other: &Self) {
        self.zones.or_from(&other.zones);
        self.all_types.or_from(&other.all_types);
    }

    fn want_catalogues(&self) {
        self.account.want();
        self.zones.want();
        self.all_types.want();
        self.vpcs.want();
        self.subnets.want();
        self.route_tables.want();
        self.security_groups.want();
        self.network_load_balancers.want();
        self.running.want();
        self.gateway_owners.want();
        self.nat_gateways.want();
        self.elastic_ips.want();
        for code in quota::codes().chain(vpc_quota::codes()) {
            // Looking it up is what asks for it.
            let _ = self.quotas.get(code);
        }
    }

    fn is_safe_to_ask(scope: &Scope, listed: &[String]) -> bool {
        let region = &scope.region;
        if region.is_empty() {
            return true;
        }
        if listed.is_empty() { defaults::is_public_region(region) } else { listed.contains(region) }
    }
}

impl Offerings for Facts {
    type MachineType = InstanceType;

    const TYPE_NOUN: &'static str = "instance type";
    const TYPE_TOO_SMALL: &'static Rule = &compute::TOO_SMALL;
    const QUOTA_EXCEEDED: &'static Rule = &quota::EXCEEDED;

    fn machine_types(&self) -> Lookup<Vec<(&str, &InstanceType)>> {
        Ok(self.all_types.get()?.iter().map(|(name, found)| (name.as_str(), found)).collect())
    }

    fn dimensions_of(&self, name: &str) -> Option<Dimensions> {
        self.instance_type(name).ok()??.dimensions()
    }

    fn architecture_of(&self, name: &str) -> Option<Architecture> {
        MachineType::architecture(self.instance_type(name).ok()??)
    }

    fn quota(&self, name: &str) -> Lookup<Quota> {
        vpc_quota::find(name, self).unwrap_or_else(|| quota::find(name, self))
    }

    fn quota_limit(&self, name: &str) -> Lookup<Quota> {
        vpc_quota::find(name, self).unwrap_or_else(|| quota::limit(name, self))
    }

    fn room(&self, kind: LimitKind, id: &str, _: bool) -> Lookup<Quota> {
        places::room(kind, id, self)
    }

    fn want_usage(&self) {
        self.running.want();
    }
}

impl MachineType for InstanceType {
    fn dimensions(&self) -> Option<Dimensions> {
        Some(Dimensions { vcpus: self.vcpus.into(), memory_mib: self.memory_mib })
    }

    fn runs(&self, architecture: Architecture) -> Option<bool> {
        Some(self.architectures.iter().any(|name| Architecture::parse(name) == Some(architecture)))
    }

    fn is_open_in(&self, zone: &str) -> bool {
        self.why_no_zones.is_some() || self.zones.iter().any(|offered| offered == zone)
    }

    fn gpus(&self) -> Option<Gpus> {
        Some(Gpus { count: self.gpus?.into(), model: self.gpu_model.clone() })
    }

    /// EC2 describes types that the region does not offer, too.
    fn is_barred(&self) -> bool {
        self.zones.is_empty() && self.why_no_zones.is_none()
    }
}
