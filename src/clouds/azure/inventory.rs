//! What a subscription has in a region, and what a first install-config takes of it.

use std::collections::BTreeSet;

use super::defaults;
use super::facts::{Facts, Size, Subnet};
use super::rules::quota::ADDRESS_QUOTAS;
use crate::facts::{AccountInfo, Scope};
use crate::finding::Lookup;
use crate::openshift::install_config::Architecture;
use crate::openshift::{Release, Role};
use crate::provider::inventory::{Inventory, NetworkItem, SubnetItem, ZoneItem};
use crate::provider::starter::{Setting, Starter};

impl Inventory for Facts {
    fn scope_in(region: &str, _: &str) -> Scope {
        defaults::scope(None, region)
    }

    fn zones(&self) -> Lookup<Vec<ZoneItem>> {
        let open: BTreeSet<&String> = self.sizes.get()?.values().flat_map(Size::open_zones).collect();
        Ok(open.into_iter().map(|zone| ZoneItem::compute(zone)).collect())
    }

    fn networks(&self) -> Lookup<Vec<NetworkItem>> {
        let item = |subnet: &Subnet| SubnetItem {
            name: subnet.name.clone(),
            detail: String::new(),
            range: subnet.prefixes.first().copied(),
        };
        let networks = self.all_networks.get()?.iter().map(|(address, network)| {
            let (group, name) = address.split_once('/').unwrap_or_default();
            NetworkItem {
                name: name.to_owned(),
                detail: group.to_owned(),
                subnets: network.subnets.iter().map(item).collect(),
            }
        });
        Ok(networks.collect())
    }

    fn quota_names(&self) -> Lookup<Vec<String>> {
        self.network_usages.want();
        Ok(self
            .usages
            .get()?
            .values()
            .map(|usage| usage.name.clone())
            .chain(ADDRESS_QUOTAS.map(str::to_owned))
            .collect())
    }

    fn lacks_region(&self, _: &str) -> bool {
        self.sizes.get().is_ok_and(|sizes| sizes.is_empty())
    }
}

impl Starter for Facts {
    fn usual_types(role: Role, architecture: Architecture, release: Release) -> Vec<String> {
        vec![defaults::default_size(release, architecture, role)]
    }

    /// The general-purpose sizes with premium disks, of a family that the subscription has quota for.
    fn suits(&self, name: &str, size: &Size) -> bool {
        const VCPUS_OF_A_CLUSTER: i64 = 28;
        let usage = size.family.as_ref().and_then(|family| self.usages.get().ok()?.get(&family.to_ascii_lowercase()));
        let has_quota = usage.is_none_or(|usage| usage.limit.saturating_sub(usage.used) >= VCPUS_OF_A_CLUSTER);
        name.starts_with("Standard_D") && size.flag("PremiumIO") != Some(false) && !size.is_confidential() && has_quota
    }

    fn settings(&self, _: &AccountInfo, base_domain: &str) -> Vec<Setting> {
        let zones = self.dns_zones.get().map(|zones| {
            let own = zones.iter().filter_map(|zone| zone.split_once('/'));
            own.filter(|(_, domain)| domain.eq_ignore_ascii_case(base_domain))
                .map(|(group, _)| group.to_owned())
                .collect()
        });
        let comment = "The resource group that holds the DNS zone of baseDomain.";
        vec![Setting { key: "baseDomainResourceGroupName", comment, choices: zones, is_for_public_cluster: true }]
    }
}
