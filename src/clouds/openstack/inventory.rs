//! What a project has, and what a first install-config takes of it.

use super::facts::{Facts, Flavor, Network, Zone};
use crate::facts::{AccountInfo, Scope};
use crate::finding::Lookup;
use crate::provider::inventory::{Inventory, NetworkItem, SubnetItem, ZoneItem, ZoneKind};
use crate::provider::starter::{Setting, Starter};

/// What OpenShift advises for a node.
const DISK_GIB: i32 = 100;

impl Inventory for Facts {
    /// Only clouds.yaml chooses the region.
    fn scope_in(_: &str, account_name: &str) -> Scope {
        Scope { name: account_name.to_owned(), ..Scope::default() }
    }

    /// A cloud may have no Cinder.
    fn zones(&self) -> Lookup<Vec<ZoneItem>> {
        let of_kind = |zones: &'_ [Zone], kind| -> Vec<ZoneItem> {
            zones.iter().filter(|zone| zone.available).map(|zone| ZoneItem { name: zone.name.clone(), kind }).collect()
        };
        let of_volumes = self.volume_zones.get().map(|zones| of_kind(zones, ZoneKind::Volume)).unwrap_or_default();
        Ok(of_kind(self.compute_zones.get()?, ZoneKind::Compute).into_iter().chain(of_volumes).collect())
    }

    fn networks(&self) -> Lookup<Vec<NetworkItem>> {
        let (networks, subnets) = (self.networks.get(), self.subnets.get()?);
        let item = |Network { tagged, external }: &Network| {
            let own = subnets.iter().filter(|subnet| subnet.network == tagged.id);
            let own = own.map(|subnet| SubnetItem {
                name: subnet.tagged.name.clone(),
                detail: subnet.tagged.id.clone(),
                range: Some(subnet.cidr),
            });
            let detail = if *external { format!("{} external", tagged.id) } else { tagged.id.clone() };
            NetworkItem { name: tagged.name.clone(), detail, subnets: own.collect() }
        };
        Ok(networks?.iter().map(item).collect())
    }

    fn quota_names(&self) -> Lookup<Vec<String>> {
        let others = [self.volume_quota.get(), self.network_quota.get()];
        let all = [self.compute_quota.get()?].into_iter().chain(others.into_iter().flatten());
        Ok(all.flat_map(|quotas| quotas.keys().cloned()).collect())
    }
}

impl Starter for Facts {
    const ACCOUNT_KEY: Option<&str> = Some("cloud");
    const HAS_REGION_KEY: bool = false;

    fn suits(&self, _: &str, flavor: &Flavor) -> bool {
        flavor.disk_gib >= DISK_GIB && flavor.bare_metal != Some(true)
    }

    fn settings(&self, account: &AccountInfo, _: &str) -> Vec<Setting> {
        let external = self.networks.get().map(|networks| {
            networks.iter().filter(|network| network.external).map(|network| network.tagged.name.clone()).collect()
        });
        vec![
            Setting {
                key: "cloud",
                comment: "The entry of clouds.yaml.",
                choices: Ok(vec![account.name.clone()]),
                is_for_public_cluster: false,
            },
            Setting {
                key: "externalNetwork",
                comment: "The network that floating IPs come from.",
                choices: external,
                is_for_public_cluster: false,
            },
        ]
    }
}
