//! Asks Nova, Cinder, Glance and Neutron. Every request is a GET.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use openstack::session::{ServiceType, Session};
use reqwest::Url;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::{Mutex, OnceCell};

use super::clouds_yaml::Entry;
use super::facts::{Facts, Flavor, FloatingIp, Image, Named, Network, Quota, Quotas, Subnet, Tagged, VolumeType, Zone};
use super::sign_in::{self, TRUST};
use crate::facts::retry::{Failure, retry};
use crate::facts::{Access, Account, Collect, Scope, Stamp, fill_all, http};

pub struct Collector {
    timeout: Duration,
    secret: Option<std::path::PathBuf>,
    /// By clouds.yaml entry.
    projects: Mutex<BTreeMap<String, Arc<Project>>>,
}

impl Collector {
    pub fn new(access: &Access) -> Self {
        Self { timeout: access.timeout, secret: access.secret.clone(), projects: Mutex::default() }
    }
}

impl Collect<Facts> for Collector {
    async fn fill(&self, scope: &Scope, account: &mut Account<Facts>) -> bool {
        let new = || {
            Arc::new(Project {
                name: scope.name.clone(),
                timeout: self.timeout,
                secret: self.secret.clone(),
                session: OnceCell::new(),
            })
        };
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
        if let Some(Ok((_, stamp))) = project.session.get() {
            account.stamp = stamp.clone();
        }
        asked
    }
}

#[derive(Clone, Copy)]
struct Service(&'static str);

const NOVA: Service = Service("compute");
const CINDER: Service = Service("block-storage");
const GLANCE: Service = Service("image");
const NEUTRON: Service = Service("network");

impl ServiceType for Service {
    fn catalog_type(&self) -> &'static str {
        self.0
    }

    /// Discovery costs a round trip, and drops the project from Cinder's URL.
    fn version_discovery_supported(&self) -> bool {
        false
    }
}

struct Project {
    name: String,
    timeout: Duration,
    secret: Option<std::path::PathBuf>,
    session: OnceCell<Result<(Session, Stamp), String>>,
}

type Query<'a> = &'a [(&'a str, &'a str)];

impl Project {
    async fn session(&self) -> Result<&(Session, Stamp), String> {
        let open = || async {
            let entry = self
                .secret
                .as_ref()
                .map_or_else(|| Entry::load(&self.name), |it| Entry::from_secret(it, &self.name))?;
            let client = sign_in::client(&entry)?;
            let token = sign_in::sign_in(&entry, &client, self.timeout).await?;
            let stamp = Stamp {
                name: entry.name,
                region: token.region.clone(),
                project: token.project.clone(),
                ..Stamp::default()
            };
            Ok((Session::new_with_client(client, token).await.map_err(|error| error.to_string())?, stamp))
        };
        self.session.get_or_init(open).await.as_ref().map_err(String::clone)
    }

    /// `{}` in `path` stands for the project's id.
    async fn url(&self, service: Service, path: &[&str], query: Query<'_>) -> Result<Url, String> {
        let (session, stamp) = self.session().await?;
        let segments: Vec<&str> =
            path.iter().map(|part| if *part == "{}" { stamp.project.as_str() } else { part }).collect();
        let mut url = session.get_endpoint(service, segments).await.map_err(|error| error.to_string())?;
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        Ok(url)
    }

    async fn get(&self, url: &Url) -> Result<Value, String> {
        let (session, _) = self.session().await?;
        let client = session.client().inner();
        let send = |newer_api: bool| async move {
            let request = client.get(url.clone());
            let request = if newer_api { request.header("X-OpenStack-Nova-API-Version", "2.61") } else { request };
            let request = session.auth_type().authenticate(client, request).await;
            http::send(request.map_err(|error| Failure::Lasting(error.to_string()))?, TRUST).await
        };
        let attempt = || async {
            // From 2.61 on, Nova lists each flavor's extra specs. An older one refuses that version.
            let reply = send(url.path().ends_with("/flavors/detail")).await?;
            if reply.status == 406 { send(false).await? } else { reply }.accepted()
        };
        Ok(retry(&http::call("GET", url), self.timeout, attempt).await?.body)
    }

    async fn list<T: DeserializeOwned>(
        &self,
        service: Service,
        path: &str,
        query: Query<'_>,
        key: &str,
    ) -> Result<Vec<T>, String> {
        let first = self.url(service, &path.split('/').collect::<Vec<_>>(), query).await?;
        http::list(first, |url| async move {
            let mut body = self.get(&url).await?;
            let links = body.as_object().into_iter().flatten().filter(|(name, _)| name.ends_with("_links"));
            let linked = links.filter_map(|(_, links)| links.as_array()).flatten().find(|link| link["rel"] == "next");
            // Only the link's query is used. Its host is often an internal one, and must not get the token.
            let next = linked.map_or(&body["next"], |link| &link["href"]).as_str().map(|link| {
                let mut next = url.clone();
                next.set_query(link.split_once('?').map(|(_, query)| query));
                next
            });
            Ok((body.get_mut(key).map(Value::take).unwrap_or_default(), next))
        })
        .await
    }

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
        Ok(Some(self.get(&url).await?["extra_specs"]["baremetal"] == "true"))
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
            Some((name, Quota { limit: row["limit"].as_i64()?, used }))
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
