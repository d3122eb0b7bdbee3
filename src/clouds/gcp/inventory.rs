//! What a project has in a region, and what a first install-config takes of it.

use super::facts::{Facts, Type};
use super::names;
use super::series::Series;
use crate::facts::{AccountInfo, Scope};
use crate::finding::Lookup;
use crate::openshift::install_config::Architecture;
use crate::openshift::{Release, Role};
use crate::provider::inventory::{Inventory, NetworkItem, SubnetItem, ZoneItem};
use crate::provider::starter::{Setting, Starter};

impl Inventory for Facts {
    /// The project is that of the credentials.
    fn scope_in(region: &str, _: &str) -> Scope {
        names::scope("", region)
    }

    fn zones(&self) -> Lookup<Vec<ZoneItem>> {
        Ok(self.locations.get()?.zones_up().map(ZoneItem::compute).collect())
    }

    fn networks(&self) -> Lookup<Vec<NetworkItem>> {
        let (networks, subnets) = (self.networks.get(""), self.subnets.get("")?);
        let item = |name: &String| {
            let own = subnets.into_iter().flatten().filter(|(_, subnet)| subnet.network == *name);
            let own = own.map(|(name, subnet)| SubnetItem {
                name: name.clone(),
                detail: subnet.purpose.clone().unwrap_or_default(),
                range: subnet.range,
            });
            NetworkItem { name: name.clone(), detail: String::new(), subnets: own.collect() }
        };
        Ok(networks?.into_iter().flatten().map(item).collect())
    }

    fn quota_names(&self) -> Lookup<Vec<String>> {
        super::rules::quota::names(self)
    }

    fn lacks_region(&self, region: &str) -> bool {
        !names::is_resource_name(region) || self.locations.get().is_ok_and(|locations| locations.zones.is_empty())
    }
}

impl Starter for Facts {
    const ACCOUNT_KEY: Option<&str> = Some("projectID");

    fn usual_types(_: Role, architecture: Architecture, _: Release) -> Vec<String> {
        let series: &[&str] = if architecture == Architecture::Arm64 { &["t2a"] } else { &["n2", "n2d", "e2"] };
        series.iter().map(|series| format!("{series}-standard-4")).collect()
    }

    /// The standard shapes of the series that boot from the installer's usual disk.
    fn suits(&self, name: &str, _: &Type) -> bool {
        name.contains("-standard-") && ["n2", "n2d", "e2", "n1", "t2a", "t2d"].contains(&Series::name_of(name))
    }

    fn settings(&self, account: &AccountInfo, _: &str) -> Vec<Setting> {
        let own = Some(account.project.clone()).filter(|project| !project.is_empty());
        let choices = Ok(own.into_iter().collect());
        vec![Setting {
            key: "projectID",
            comment: "The project to install into.",
            choices,
            is_for_public_cluster: false,
        }]
    }
}
