//! What is asked of Nova, Cinder, Glance and Neutron.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use reqwest::Url;
use serde_json::Value;
use tokio::sync::Mutex;

use super::client::{CINDER, GLANCE, NEUTRON, NOVA, Project, Service};
use super::facts::{Facts, Flavor, FloatingIp, Image, Network, Quotas, ServerGroup, Subnet, Tagged, VolumeType, Zone};
use super::replies;
use crate::facts::{Access, Account, Collect, Scope, fill_all};
use crate::net::http;

pub struct Collector {
    access: Access,
    /// By clouds.yaml entry.
    projects: Mutex<BTreeMap<String, Arc<Project>>>,
}

impl Collect<Facts> for Collector {
    fn new(access: &Access) -> Self {
        Self { access: access.clone(), projects: Mutex::default() }
    }

    async fn fill(&self, scope: &Scope, account: &mut Account<Facts>) -> bool {
        let project = self.project(&scope.name).await;
        let facts = &mut account.facts;
        let asked = fill_all!(
            facts.flavors.fill(project.flavors()),
            facts.bare_metal.fill(|id| project.is_bare_metal(id)),
            facts.compute_zones.fill(project.zones(NOVA)),
            facts.server_groups.fill(project.server_groups()),
            facts.volume_zones.fill(project.zones(CINDER)),
            facts.volume_types.fill(project.volume_types()),
            facts.images.fill(project.images()),
            facts.networks.fill(project.networks()),
            facts.subnets.fill(project.subnets()),
            facts.port_addresses.fill(|id| project.port_addresses(id)),
            facts.security_groups.fill(project.security_groups()),
            facts.floating_ips.fill(project.floating_ips()),
            facts.trunks.fill(project.has_trunks()),
            facts.compute_quota.fill(project.compute_quota()),
            facts.volume_quota.fill(project.volume_quota()),
            facts.network_quota.fill(project.network_quota()),
        );
        if let Some(info) = project.info() {
            account.info = info.clone();
        }
        asked
    }
}

impl Collector {
    async fn project(&self, cloud_name: &str) -> Arc<Project> {
        let mut projects = self.projects.lock().await;
        let new_project = || Arc::new(Project::new(cloud_name, self.access.clone()));
        Arc::clone(projects.entry(cloud_name.to_owned()).or_insert_with(new_project))
    }
}

// Every list is sorted, so that a recording and the findings are the same whatever order the cloud answers in.
impl Project {
    async fn flavors(&self) -> Result<Vec<Flavor>, String> {
        let listed = self.list::<replies::Flavor>(NOVA, &["flavors", "detail"], &[], "flavors").await?;
        Ok(sorted(listed, |flavor: &Flavor| (flavor.name.clone(), flavor.id.clone())))
    }

    async fn is_bare_metal(&self, flavor_id: String) -> Result<Option<bool>, String> {
        let url = self.url(NOVA, &["flavors", &flavor_id, "os-extra_specs"], &[]).await?;
        let specs = self.object(&url, "extra_specs").await?;
        Ok(Some(specs.get("baremetal").is_some_and(|value| value == "true")))
    }

    async fn zones(&self, service: Service) -> Result<Vec<Zone>, String> {
        let listed =
            self.list::<replies::Zone>(service, &["os-availability-zone"], &[], "availabilityZoneInfo").await?;
        Ok(sorted(listed, |zone: &Zone| zone.name.clone()))
    }

    async fn server_groups(&self) -> Result<Vec<ServerGroup>, String> {
        let listed = self.list::<replies::ServerGroup>(NOVA, &["os-server-groups"], &[], "server_groups").await?;
        Ok(sorted(listed, |group: &ServerGroup| (group.name.clone(), group.id.clone())))
    }

    async fn volume_types(&self) -> Result<Vec<VolumeType>, String> {
        // Without this, the private types that the project may use are left out.
        let query = [("is_public", "None")];
        let listed = self.list::<replies::VolumeType>(CINDER, &["types"], &query, "volume_types").await?;
        Ok(sorted(listed, |volume_type: &VolumeType| volume_type.name.clone()))
    }

    async fn images(&self) -> Result<Vec<Image>, String> {
        let listed = self.list::<replies::Image>(GLANCE, &["images"], &[("limit", "1000")], "images").await?;
        Ok(sorted(listed, |image: &Image| (image.name.clone(), image.id.clone())))
    }

    async fn networks(&self) -> Result<Vec<Network>, String> {
        let listed = self.list::<replies::Network>(NEUTRON, &["networks"], &[], "networks").await?;
        Ok(sorted(listed, |network: &Network| name_and_id(&network.tagged)))
    }

    async fn subnets(&self) -> Result<Vec<Subnet>, String> {
        let listed = self.list::<replies::Subnet>(NEUTRON, &["subnets"], &[], "subnets").await?;
        Ok(sorted(listed, |subnet: &Subnet| name_and_id(&subnet.tagged)))
    }

    /// Neutron's own count of free addresses is for administrators.
    async fn port_addresses(&self, subnet_id: String) -> Result<Option<Vec<IpAddr>>, String> {
        let on_subnet = format!("subnet_id={subnet_id}");
        let query = [("fixed_ips", on_subnet.as_str()), ("fields", "fixed_ips"), ("fields", "id")];
        let ports = self.list::<replies::Port>(NEUTRON, &["ports"], &query, "ports").await?;
        let fixed_ips = ports.into_iter().flat_map(|port| port.fixed_ips).filter(|one| one.subnet_id == subnet_id);
        Ok(Some(sorted(fixed_ips.map(|one| one.ip_address).collect(), |address: &IpAddr| *address)))
    }

    async fn security_groups(&self) -> Result<Vec<Tagged>, String> {
        // The rules would make up most of the reply.
        let query = ["id", "name", "project_id", "description", "tags"].map(|field| ("fields", field));
        let listed = self.list::<replies::Tagged>(NEUTRON, &["security-groups"], &query, "security_groups").await?;
        Ok(sorted(listed, name_and_id))
    }

    async fn floating_ips(&self) -> Result<Vec<FloatingIp>, String> {
        let listed = self.list::<replies::FloatingIp>(NEUTRON, &["floatingips"], &[], "floatingips").await?;
        Ok(sorted(listed, |floating_ip: &FloatingIp| floating_ip.address))
    }

    async fn has_trunks(&self) -> Result<bool, String> {
        let listed = self.list::<replies::Extension>(NEUTRON, &["extensions"], &[], "extensions").await?;
        Ok(listed.iter().any(|extension| extension.alias == "trunk"))
    }

    async fn compute_quota(&self) -> Result<Quotas, String> {
        let url = self.url(NOVA, &["os-quota-sets", self.id().await?, "detail"], &[]).await?;
        Ok(replies::quotas(self.object(&url, "quota_set").await?))
    }

    async fn volume_quota(&self) -> Result<Quotas, String> {
        let url = self.url(CINDER, &["os-quota-sets", self.id().await?], &[("usage", "true")]).await?;
        Ok(replies::quotas(self.object(&url, "quota_set").await?))
    }

    async fn network_quota(&self) -> Result<Quotas, String> {
        let url = self.url(NEUTRON, &["quotas", self.id().await?, "details"], &[]).await?;
        Ok(replies::quotas(self.object(&url, "quota").await?))
    }

    /// The object under `key` in the reply.
    async fn object(&self, url: &Url, key: &str) -> Result<BTreeMap<String, Value>, String> {
        let body = self.get(url).await?;
        http::decode(url, body[key].clone())
    }
}

fn name_and_id(object: &Tagged) -> (String, String) {
    (object.name.clone(), object.id.clone())
}

/// The items of a reply as facts, in the order of `key`.
fn sorted<T, K: Ord>(listed: Vec<impl Into<T>>, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut facts: Vec<T> = listed.into_iter().map(Into::into).collect();
    facts.sort_by_cached_key(key);
    facts
}
