//! The facts, in the terms that all clouds share.

use super::defaults::CloudName;
use super::facts::{Facts, Size};
use super::rules::{addresses, quota, size};
use crate::facts::Scope;
use crate::finding::{Lookup, Rule};
use crate::openshift::Dimensions;
use crate::openshift::install_config::Architecture;
use crate::provider::quota::{LimitKind, Quota};
use crate::provider::{AccountFacts, Gpus, MachineType, Offerings};

impl AccountFacts for Facts {
    const KNOWN_FROM_CREDENTIALS: &'static [&'static str] = &["subscription", "defaults", "isOfRegion"];

    fn borrow_catalogues(&mut self, other: &Self) {
        self.sizes.or_from(&other.sizes);
    }

    fn want_catalogues(&self) {
        self.subscription.want();
        self.sizes.want();
        self.usages.want();
        self.network_usages.want();
        self.all_networks.want();
        self.dns_zones.want();
    }

    fn is_safe_to_ask(scope: &Scope, listed: &[String]) -> bool {
        if !listed.is_empty() {
            return listed.contains(&scope.region);
        }
        let public_cloud = CloudName::AzurePublicCloud.to_string();
        scope.name == public_cloud && scope.region.bytes().all(|byte| byte.is_ascii_alphanumeric())
    }
}

impl Offerings for Facts {
    type MachineType = Size;

    const TYPE_NOUN: &'static str = "size";
    const TYPE_TOO_SMALL: &'static Rule = &size::TOO_SMALL;
    const QUOTA_EXCEEDED: &'static Rule = &quota::EXCEEDED;

    fn machine_types(&self) -> Lookup<Vec<(&str, &Size)>> {
        Ok(self.sizes.get()?.values().map(|size| (size.name.as_str(), size)).collect())
    }

    fn dimensions_of(&self, name: &str) -> Option<Dimensions> {
        self.size(name)?.dimensions()
    }

    fn architecture_of(&self, name: &str) -> Option<Architecture> {
        MachineType::architecture(self.size(name)?)
    }

    fn quota(&self, name: &str) -> Lookup<Quota> {
        quota::find(name, self)
    }

    fn room(&self, _: LimitKind, id: &str, _: bool) -> Lookup<Quota> {
        addresses::room(id, self)
    }
}

impl MachineType for Size {
    fn dimensions(&self) -> Option<Dimensions> {
        // A constrained size can use fewer vCPUs than it has.
        let vcpus = self.number("vCPUsAvailable").or(self.number("vCPUs"))?;
        Some(Dimensions { vcpus: vcpus as i64, memory_mib: (self.number("MemoryGB")? * 1024.0) as i64 })
    }

    fn runs(&self, architecture: Architecture) -> Option<bool> {
        Some(self.architecture()? == architecture)
    }

    fn is_open_in(&self, zone: &str) -> bool {
        self.open_zones().any(|open| open == zone)
    }

    fn gpus(&self) -> Option<Gpus> {
        Some(Gpus { count: self.number("GPUs")? as i64, model: None })
    }

    fn is_barred(&self) -> bool {
        self.restricted || (!self.zones.is_empty() && self.open_zones().next().is_none())
    }
}
