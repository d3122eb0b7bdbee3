//! The facts, in the terms that all clouds share.

use super::clouds_yaml::configured_region;
use super::facts::{Facts, Flavor};
use super::rules::{addresses, compute, quota, server_groups};
use crate::facts::{AccountInfo, Scope};
use crate::finding::{Lookup, Rule};
use crate::openshift::Dimensions;
use crate::openshift::install_config::Architecture;
use crate::provider::quota::{LimitKind, Quota};
use crate::provider::{AccountFacts, Gpus, MachineType, Offerings};

impl AccountFacts for Facts {
    fn borrow_catalogues(&mut self, other: &Self) {
        self.flavors.or_from(&other.flavors);
        self.compute_zones.or_from(&other.compute_zones);
    }

    fn want_catalogues(&self) {
        self.flavors.want();
        self.compute_zones.want();
        self.server_groups.want();
        self.volume_zones.want();
        self.volume_types.want();
        self.images.want();
        self.networks.want();
        self.subnets.want();
        self.security_groups.want();
        self.floating_ips.want();
        self.trunks.want();
        self.compute_quota.want();
        self.volume_quota.want();
        self.network_quota.want();
        addresses::want_usage(self);
    }

    /// The input names no region; clouds.yaml does, where there is one.
    fn conflict_with_local_settings(recording: &AccountInfo) -> Option<String> {
        let region = configured_region(&recording.name)?;
        if region == recording.region {
            return None;
        }
        Some(format!("clouds.yaml puts that cloud in region {region:?}"))
    }

    /// Only clouds.yaml says which host is asked.
    fn is_safe_to_ask(_: &Scope, _: &[String]) -> bool {
        true
    }
}

impl Offerings for Facts {
    type MachineType = Flavor;

    const TYPE_NOUN: &'static str = "flavor";
    const TYPE_TOO_SMALL: &'static Rule = &compute::FLAVOR_TOO_SMALL;
    const QUOTA_EXCEEDED: &'static Rule = &quota::EXCEEDED;

    fn machine_types(&self) -> Lookup<Vec<(&str, &Flavor)>> {
        Ok(self.flavors.get()?.iter().map(|flavor| (flavor.name.as_str(), flavor)).collect())
    }

    fn dimensions_of(&self, name: &str) -> Option<Dimensions> {
        self.flavors.peek()?.iter().find(|flavor| flavor.name == name)?.dimensions()
    }

    fn quota(&self, name: &str) -> Lookup<Quota> {
        quota::find(name, self)
    }

    fn room(&self, kind: LimitKind, id: &str, with_usage: bool) -> Lookup<Quota> {
        match kind {
            LimitKind::ServerGroup => server_groups::room(id, self),
            _ => addresses::room(id, with_usage, self),
        }
    }
}

impl MachineType for Flavor {
    fn dimensions(&self) -> Option<Dimensions> {
        Some(Dimensions { vcpus: self.vcpus.into(), memory_mib: self.ram_mib.into() })
    }

    fn runs(&self, _: Architecture) -> Option<bool> {
        None
    }

    fn is_open_in(&self, _: &str) -> bool {
        // Only an administrator can see which hosts take a flavor.
        true
    }

    fn gpus(&self) -> Option<Gpus> {
        Some(Gpus { count: self.gpus?, model: None })
    }
}
