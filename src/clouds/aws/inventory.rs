//! What an account has in a region, and what a first install-config takes of it.

use super::defaults;
use super::facts::{Facts, InstanceType, Subnet};
use super::rules::{quota, vpc_quota};
use crate::facts::Scope;
use crate::finding::Lookup;
use crate::openshift::install_config::Architecture;
use crate::openshift::{Release, Role};
use crate::provider::inventory::{Inventory, NetworkItem, SubnetItem, ZoneItem, ZoneKind, compute_zones};
use crate::provider::starter::Starter;

impl Inventory for Facts {
    fn scope_in(region: &str, _: &str) -> Scope {
        Scope { region: region.to_owned(), ..Scope::default() }
    }

    fn zones(&self) -> Lookup<Vec<ZoneItem>> {
        let usable = self.zones.get()?.iter().filter(|zone| zone.is_usable());
        let kind = |is_edge| if is_edge { ZoneKind::Edge } else { ZoneKind::Compute };
        Ok(usable.map(|zone| ZoneItem { name: zone.name.clone(), kind: kind(zone.is_edge()) }).collect())
    }

    fn networks(&self) -> Lookup<Vec<NetworkItem>> {
        let (vpcs, subnets, tables) = (self.vpcs.get(), self.subnets.get(), self.route_tables.get()?);
        let (vpcs, subnets) = (vpcs?, subnets?);
        let item = |subnet: &Subnet| {
            let reach = if subnet.is_public(tables) { "public" } else { "private" };
            let name = subnet.tags.get("Name").map_or("", String::as_str);
            let detail = format!("{} {reach} {name}", subnet.zone).trim_end().to_owned();
            SubnetItem { name: subnet.id.clone(), detail, range: subnet.cidr }
        };
        let networks = vpcs.iter().map(|(id, tags)| NetworkItem {
            name: id.clone(),
            detail: tags.get("Name").cloned().unwrap_or_default(),
            subnets: subnets.iter().filter(|subnet| subnet.vpc == *id).map(item).collect(),
        });
        Ok(networks.collect())
    }

    fn quota_names(&self) -> Lookup<Vec<String>> {
        Ok(quota::codes().map(str::to_owned).chain(vpc_quota::names(&compute_zones(self)?)).collect())
    }

    fn lacks_region(&self, region: &str) -> bool {
        let is_silent = matches!(self.zones.get(), Err(crate::finding::Reason::Failed(_)));
        !defaults::is_region_name(region)
            || is_silent && self.regions.get().is_ok_and(|all| all.get(region) != Some(&true))
    }
}

impl Starter for Facts {
    fn usual_types(_: Role, architecture: Architecture, release: Release) -> Vec<String> {
        defaults::instance_types(release, architecture, false).into_iter().map(str::to_owned).collect()
    }

    /// The general-purpose families.
    fn suits(&self, name: &str, _: &InstanceType) -> bool {
        name.strip_prefix('m').is_some_and(|rest| rest.starts_with(|generation| ('5'..='9').contains(&generation)))
    }
}
