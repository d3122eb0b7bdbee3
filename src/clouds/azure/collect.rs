//! What is asked of Azure Resource Manager.
//!
//! The compute crate supplies the reply types that it reads correctly. The requests are our own, so that page links
//! are vetted before they get a token, and because its SKU type loses the zones of Ultra disks.

use std::collections::BTreeMap;
use std::sync::Arc;

use azure_mgmt_compute::models::{Usage as ListedUsage, VirtualMachineImage};
use serde_json::Value;
use tokio::sync::Mutex;

use super::client::{Regional, SignIn};
use super::defaults::short_name;
use super::facts::{Facts, Image, Network, Resource, Size, Subnet, Usage, path};
use crate::facts::{Access, Account, Collect, Scope, fill_all};
use crate::net::http;

/// The capabilities that rules read.
const CAPABILITIES: [&str; 12] = [
    "AcceleratedNetworkingEnabled",
    "ConfidentialComputingType",
    "CpuArchitectureType",
    "EncryptionAtHostSupported",
    "HyperVGenerations",
    "MaxDataDiskCount",
    "MemoryGB",
    "PremiumIO",
    "TrustedLaunchDisabled",
    "UltraSSDAvailable",
    "vCPUs",
    "vCPUsAvailable",
];

pub struct Collector {
    access: Access,
    /// By cloud; regions share a sign-in.
    sessions: Mutex<BTreeMap<String, Arc<SignIn>>>,
}

impl Collect<Facts> for Collector {
    fn new(access: &Access) -> Self {
        Self { access: access.clone(), sessions: Mutex::default() }
    }

    async fn fill(&self, scope: &Scope, account: &mut Account<Facts>) -> bool {
        let session = self.sessions.lock().await.entry(scope.name.clone()).or_default().clone();
        let azure = &Regional { scope, access: &self.access, session: &session };
        let facts = &mut account.facts;
        let asked = fill_all!(
            facts.subscription.fill(async { Ok(azure.session().await?.subscription.clone()) }),
            facts.regions.fill(azure.regions()),
            facts.sizes.fill(azure.sizes()),
            facts.usages.fill(azure.usages()),
            facts.networks.fill(|path| azure.network(path)),
            facts.images.fill(|path| azure.image(path)),
            facts.resources.fill(|path| azure.resource(path)),
            facts.group_in_use.fill(|path| azure.group_in_use(path)),
            facts.agreements.fill(|path| azure.agreement(path)),
        );
        (account.info.name, account.info.region) = (scope.name.clone(), scope.region.clone());
        if let Some(Ok(session)) = session.get() {
            account.info.project = session.subscription.clone();
        }
        asked
    }
}

impl Regional<'_> {
    async fn regions(&self) -> Result<Vec<String>, String> {
        let mut names: Vec<String> =
            self.list::<Value>("/locations", &[]).await?.iter().filter_map(|it| text(&it["name"])).collect();
        names.sort();
        Ok(names)
    }

    async fn sizes(&self) -> Result<BTreeMap<String, Size>, String> {
        let region = &self.scope.region;
        if region.is_empty() {
            return Err("the input names no region; set `location`".into());
        }
        let filter = format!("location eq '{}'", region.replace('\'', "''"));
        let listed: Vec<Value> = self.list("/providers/microsoft.compute/skus", &[("$filter", &filter)]).await?;
        let sizes =
            listed.iter().filter(|sku| sku["resourceType"] == "virtualMachines").filter_map(|sku| size(sku, region));
        Ok(sizes.map(|size| (size.name.to_ascii_lowercase(), size)).collect())
    }

    async fn usages(&self) -> Result<BTreeMap<String, Usage>, String> {
        let address = path(["providers", "microsoft.compute", "locations", &self.scope.region, "usages"]);
        let usage = |it: ListedUsage| {
            let (name, label) = (it.name.value?, it.name.localized_value.unwrap_or_default());
            Some((name.to_ascii_lowercase(), Usage { name, label, limit: it.limit, used: it.current_value.into() }))
        };
        Ok(self.list(&address, &[]).await?.into_iter().filter_map(usage).collect())
    }

    /// A reply in which `take` finds nothing says nothing; it does not say "absent" or "no".
    async fn read<T>(
        &self,
        address: &str,
        query: &[(&str, &str)],
        take: impl FnOnce(Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let Some(body) = self.find(address, query).await? else { return Ok(None) };
        let call = http::call("GET", &self.url(address, query).await?);
        take(body).map(Some).ok_or_else(|| format!("{call}: the reply has an unexpected shape"))
    }

    async fn located(&self, address: &str) -> Result<Option<(String, Value)>, String> {
        self.read(address, &[], |body| Some((short_name(body["location"].as_str()?), body))).await
    }

    async fn network(&self, address: String) -> Result<Option<Network>, String> {
        let subnet = |it: &Value| {
            let properties = &it["properties"];
            let prefixes = text(&properties["addressPrefix"]).into_iter().chain(texts(&properties["addressPrefixes"]));
            let prefixes = prefixes.filter_map(|prefix| prefix.parse().ok()).collect();
            Some(Subnet { name: text(&it["name"])?, prefixes, nat_gateway: properties["natGateway"].is_object() })
        };
        let network = |(location, body): (String, Value)| Network {
            location,
            subnets: items(&body["properties"]["subnets"]).filter_map(subnet).collect(),
        };
        Ok(self.located(&address).await?.map(network))
    }

    async fn resource(&self, address: String) -> Result<Option<Resource>, String> {
        Ok(self.located(&address).await?.map(|(location, body)| Resource {
            location,
            kind: text(&body["properties"]["encryptionType"]).or(text(&body["sku"]["name"])),
            cluster_tags: body["tags"]
                .as_object()
                .into_iter()
                .flat_map(|tags| tags.keys())
                .filter(|key| key.starts_with("kubernetes.io_cluster"))
                .cloned()
                .collect(),
        }))
    }

    async fn group_in_use(&self, address: String) -> Result<Option<bool>, String> {
        self.read(&format!("{address}/resources"), &[("$top", "1")], |body| Some(!body["value"].as_array()?.is_empty()))
            .await
    }

    async fn agreement(&self, address: String) -> Result<Option<bool>, String> {
        self.read(&address, &[], |body| body["properties"]["accepted"].as_bool()).await
    }

    async fn image(&self, address: String) -> Result<Option<Image>, String> {
        if address.contains("/artifacttypes/") {
            return self.marketplace_image(address).await;
        }
        // A gallery keeps generation and architecture on the image's definition, and has no version named `latest`.
        let (definition, version) = address.rsplit_once("/versions/").unwrap_or((&address, "latest"));
        let exact = async { if version == "latest" { Ok(true) } else { Ok(self.located(&address).await?.is_some()) } };
        let (found, has_version) = futures::try_join!(self.located(definition), exact)?;
        Ok(found.filter(|_| has_version).map(|(_, body)| {
            let properties = &body["properties"];
            let disk_gib = properties["storageProfile"]["osDisk"]["diskSizeGB"].as_i64();
            Image {
                generation: text(&properties["hyperVGeneration"]),
                architecture: text(&properties["architecture"]),
                disk_gib,
                plan: None,
            }
        }))
    }

    async fn marketplace_image(&self, mut address: String) -> Result<Option<Image>, String> {
        if let Some(versions) = address.strip_suffix("/latest") {
            let first = |listed: Value| Some(listed.as_array()?.first().and_then(|it| text(&it["name"])));
            let newest = self.read(versions, &[("$top", "1"), ("$orderby", "name desc")], first).await?;
            let Some(name) = newest.flatten() else { return Ok(None) };
            address = format!("{versions}{}", path([name.as_str()]));
        }
        let Some((_, body)) = self.located(&address).await? else { return Ok(None) };
        let disk_gib = body["properties"]["osDiskImage"]["sizeInGb"].as_i64();
        let (generation, architecture) =
            (text(&body["properties"]["hyperVGeneration"]), text(&body["properties"]["architecture"]));
        let image: VirtualMachineImage = http::decode(&self.url(&address, &[]).await?, body)?;
        let plan = image.properties.and_then(|it| it.plan).map(|plan| [plan.publisher, plan.product, plan.name]);
        Ok(Some(Image { generation, architecture, disk_gib, plan }))
    }
}

fn size(sku: &Value, region: &str) -> Option<Size> {
    let here = |name: &Value| name.as_str().is_some_and(|name| short_name(name) == region);
    let info = items(&sku["locationInfo"]).find(|info| here(&info["location"])).unwrap_or(&Value::Null);
    let capabilities = |of: &Value| -> BTreeMap<String, String> {
        let pairs = items(&of["capabilities"]).filter_map(|it| text(&it["name"]).zip(text(&it["value"])));
        pairs.filter(|(name, _)| CAPABILITIES.contains(&name.as_str())).collect()
    };
    let ultra = items(&info["zoneDetails"])
        .filter(|it| capabilities(it).get("UltraSSDAvailable").is_some_and(|it| it.eq_ignore_ascii_case("true")));
    let applies = |it: &&Value| {
        items(&it["values"]).next().is_none()
            || items(&it["values"]).chain(items(&it["restrictionInfo"]["locations"])).any(here)
    };
    let restrictions =
        |kind: &'static str| items(&sku["restrictions"]).filter(move |it| it["type"] == kind).filter(applies);
    Some(Size {
        name: text(&sku["name"])?,
        family: text(&sku["family"]),
        zones: texts(&info["zones"]).collect(),
        restricted: restrictions("Location").next().is_some(),
        restricted_zones: restrictions("Zone").flat_map(|it| texts(&it["restrictionInfo"]["zones"])).collect(),
        // Azure spells this key both ways.
        ultra_zones: ultra.flat_map(|it| texts(&it["Name"]).chain(texts(&it["name"]))).collect(),
        capabilities: capabilities(sku),
    })
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn texts(value: &Value) -> impl Iterator<Item = String> {
    items(value).filter_map(text)
}
