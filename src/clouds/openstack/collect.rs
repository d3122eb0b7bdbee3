//! What is asked of Nova, Cinder, Glance and Neutron.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Mutex;

use super::client::{CINDER, GLANCE, NEUTRON, NOVA, Project, Query, Service};
use super::facts::{
    Facts, Flavor, FloatingIp, Image, Named, Network, QuotaFigures, Quotas, Subnet, Tagged, VolumeType, Zone,
};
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
        let new = || Arc::new(Project::new(&scope.name, self.access.clone()));
        let project = self.projects.lock().await.entry(scope.name.clone()).or_insert_with(new).clone();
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
            facts.security_groups.fill(project.security_groups()),
            facts.floating_ips.fill(project.floating_ips()),
            facts.compute_quota.fill(project.quotas(NOVA, "os-quota-sets/{}/detail", &[], "quota_set")),
            facts.volume_quota.fill(project.quotas(CINDER, "os-quota-sets/{}", &[("usage", "true")], "quota_set")),
            facts.network_quota.fill(project.quotas(NEUTRON, "quotas/{}/details", &[], "quota")),
        );
        if let Some(info) = project.info() {
            account.info = info.clone();
        }
        asked
    }
}

impl Project {
    async fn flavors(&self) -> Result<Vec<Flavor>, String> {
        #[derive(Deserialize)]
        struct Listed {
            id: String,
            name: String,
            vcpus: Value,
            ram: i32,
            disk: Value,
            extra_specs: Option<Value>,
        }
        // Some clouds send these as text.
        let number = |value: Value| {
            value.as_i64().and_then(|it| it.try_into().ok()).or_else(|| value.as_str()?.parse().ok()).unwrap_or(0)
        };
        let flavor = |it: Listed| Flavor {
            name: it.name,
            id: it.id,
            vcpus: number(it.vcpus),
            ram_mib: it.ram,
            disk_gib: number(it.disk),
            bare_metal: it.extra_specs.map(|specs| specs["baremetal"] == "true"),
        };
        Ok(sorted(self.list(NOVA, "flavors/detail", &[], "flavors").await?, flavor, |it| {
            (it.name.clone(), it.id.clone())
        }))
    }

    async fn is_bare_metal(&self, id: String) -> Result<Option<bool>, String> {
        let url = self.url(NOVA, &["flavors", &id, "os-extra_specs"], &[]).await?;
        let specs: BTreeMap<String, Value> = http::decode(&url, self.get(&url).await?["extra_specs"].clone())?;
        Ok(Some(specs.get("baremetal").is_some_and(|value| value == "true")))
    }

    async fn zones(&self, service: Service) -> Result<Vec<Zone>, String> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Listed {
            zone_name: String,
            zone_state: Value,
        }
        let zone = |it: Listed| Zone { name: it.zone_name, available: it.zone_state["available"] == true };
        Ok(sorted(self.list(service, "os-availability-zone", &[], "availabilityZoneInfo").await?, zone, |it| {
            it.name.clone()
        }))
    }

    async fn server_groups(&self) -> Result<Vec<Named>, String> {
        Ok(sorted(
            self.list(NOVA, "os-server-groups", &[], "server_groups").await?,
            |it: Named| it,
            |it| (it.name.clone(), it.id.clone()),
        ))
    }

    async fn volume_types(&self) -> Result<Vec<VolumeType>, String> {
        #[derive(Deserialize)]
        struct Listed {
            id: String,
            name: String,
            #[serde(default)]
            extra_specs: Value,
        }
        let volume_type = |it: Listed| {
            let zones =
                it.extra_specs["RESKEY:availability_zones"].as_str().unwrap_or_default().split(',').map(str::trim);
            VolumeType {
                zones: zones.filter(|zone| !zone.is_empty()).map(str::to_owned).collect(),
                name: it.name,
                id: it.id,
            }
        };
        // Without this, the private types that the project may use are left out.
        Ok(sorted(self.list(CINDER, "types", &[("is_public", "None")], "volume_types").await?, volume_type, |it| {
            it.name.clone()
        }))
    }

    async fn images(&self) -> Result<Vec<Image>, String> {
        #[derive(Deserialize)]
        struct Listed {
            id: String,
            name: Option<String>,
            status: String,
            min_disk: Option<i32>,
            min_ram: Option<i32>,
            architecture: Option<String>,
        }
        let image = |it: Listed| Image {
            name: it.name.unwrap_or_default(),
            id: it.id,
            status: it.status,
            min_disk_gib: it.min_disk.unwrap_or(0),
            min_ram_mib: it.min_ram.unwrap_or(0),
            architecture: it.architecture,
        };
        Ok(sorted(self.list(GLANCE, "images", &[("limit", "1000")], "images").await?, image, |it| {
            (it.name.clone(), it.id.clone())
        }))
    }

    async fn networks(&self) -> Result<Vec<Network>, String> {
        #[derive(Deserialize)]
        struct Listed {
            #[serde(flatten)]
            common: NeutronObject,
            #[serde(rename = "router:external", default)]
            external: bool,
        }
        let network = |it: Listed| Network { tagged: it.common.into(), external: it.external };
        Ok(sorted(self.list(NEUTRON, "networks", &[], "networks").await?, network, |it| order(&it.tagged)))
    }

    async fn subnets(&self) -> Result<Vec<Subnet>, String> {
        #[derive(Deserialize)]
        struct Pool {
            start: IpAddr,
            end: IpAddr,
        }
        #[derive(Deserialize)]
        struct Listed {
            #[serde(flatten)]
            common: NeutronObject,
            network_id: String,
            cidr: ipnet::IpNet,
            gateway_ip: Option<String>,
            #[serde(default)]
            allocation_pools: Vec<Pool>,
            ipv6_address_mode: Option<String>,
            ipv6_ra_mode: Option<String>,
        }
        let subnet = |it: Listed| Subnet {
            tagged: it.common.into(),
            network: it.network_id,
            cidr: it.cidr,
            gateway: it.gateway_ip.and_then(|address| address.parse().ok()),
            pools: it.allocation_pools.iter().map(|pool| (pool.start, pool.end)).collect(),
            ipv6_address_mode: it.ipv6_address_mode,
            ipv6_ra_mode: it.ipv6_ra_mode,
        };
        Ok(sorted(self.list(NEUTRON, "subnets", &[], "subnets").await?, subnet, |it| order(&it.tagged)))
    }

    async fn security_groups(&self) -> Result<Vec<Tagged>, String> {
        // The rules would make up most of the reply.
        let fields = ["id", "name", "project_id", "description", "tags"].map(|field| ("fields", field));
        Ok(sorted(
            self.list::<NeutronObject>(NEUTRON, "security-groups", &fields, "security_groups").await?,
            Tagged::from,
            order,
        ))
    }

    async fn floating_ips(&self) -> Result<Vec<FloatingIp>, String> {
        #[derive(Deserialize)]
        struct Listed {
            floating_ip_address: IpAddr,
            floating_network_id: String,
            port_id: Option<String>,
        }
        let address = |it: Listed| FloatingIp {
            address: it.floating_ip_address,
            network: it.floating_network_id,
            in_use: it.port_id.is_some(),
        };
        Ok(sorted(self.list(NEUTRON, "floatingips", &[], "floatingips").await?, address, |it| it.address))
    }

    async fn quotas(&self, service: Service, path: &str, query: Query<'_>, key: &str) -> Result<Quotas, String> {
        let url = self.url(service, &path.split('/').collect::<Vec<_>>(), query).await?;
        let rows: BTreeMap<String, Value> = http::decode(&url, self.get(&url).await?[key].clone())?;
        let quota = |(name, row): (String, Value)| {
            let used =
                ["in_use", "used", "reserved"].iter().filter_map(|key| row[key].as_i64()).fold(0, i64::saturating_add);
            Some((name, QuotaFigures { limit: row["limit"].as_i64()?, used }))
        };
        Ok(rows.into_iter().filter_map(quota).collect())
    }
}

#[derive(Deserialize)]
struct NeutronObject {
    id: String,
    name: Option<String>,
    project_id: Option<String>,
    description: Option<String>,
    tags: Option<Vec<String>>,
}

impl From<NeutronObject> for Tagged {
    fn from(it: NeutronObject) -> Self {
        let [name, project, description] = [it.name, it.project_id, it.description].map(Option::unwrap_or_default);
        let mut tags = it.tags.unwrap_or_default();
        tags.sort();
        Self { name, id: it.id, project, description, tags }
    }
}

fn order(tagged: &Tagged) -> (String, String) {
    (tagged.name.clone(), tagged.id.clone())
}

/// Sorted, so that a recording and the findings are the same whatever order the cloud answers in.
fn sorted<L, T, K: Ord>(listed: Vec<L>, convert: impl Fn(L) -> T, key: impl Fn(&T) -> K) -> Vec<T> {
    let mut items: Vec<T> = listed.into_iter().map(convert).collect();
    items.sort_by_cached_key(key);
    items
}
