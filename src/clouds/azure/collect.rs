//! What is asked of Azure Resource Manager.

use std::collections::BTreeMap;
use std::sync::Arc;

use azure_mgmt_compute::models::VirtualMachineImage;
use serde_json::Value;
use tokio::sync::{Mutex, OnceCell};

use super::client::{Session, can_exist, unexpected_shape};
use super::compute::{self, Address};
use super::defaults::Environment;
use super::facts::{Facts, Image, Network, Resource, Size, Usage, path};
use super::replies::{self, text};
use super::sign_in::sign_in;
use crate::facts::{Access, Account, Collect, Scope, fill_all};
use crate::net::http;

type SignIn = OnceCell<Result<Session, String>>;

pub struct Collector {
    access: Access,
    /// By cloud; regions share a sign-in.
    sign_ins: Mutex<BTreeMap<String, Arc<SignIn>>>,
}

impl Collect<Facts> for Collector {
    fn new(access: &Access) -> Self {
        Self { access: access.clone(), sign_ins: Mutex::default() }
    }

    async fn fill(&self, scope: &Scope, account: &mut Account<Facts>) -> bool {
        let sign_in = self.sign_ins.lock().await.entry(scope.name.clone()).or_default().clone();
        let azure = &Regional { scope, access: &self.access, sign_in: &sign_in };
        let facts = &mut account.facts;
        let asked = fill_all!(
            facts.subscription.fill(azure.subscription()),
            facts.regions.fill(azure.regions()),
            facts.sizes.fill(azure.sizes()),
            facts.usages.fill(azure.usages()),
            facts.networks.fill(|address| azure.network(address)),
            facts.images.fill(|address| azure.image(address)),
            facts.resources.fill(|address| azure.resource(address)),
            facts.group_in_use.fill(|address| azure.group_in_use(address)),
            facts.agreements.fill(|address| azure.agreement(address)),
        );
        account.info.name = scope.name.clone();
        account.info.region = scope.region.clone();
        if let Some(Ok(session)) = sign_in.get() {
            account.info.project = session.subscription.clone();
        }
        asked
    }
}

/// The questions about one region.
struct Regional<'a> {
    scope: &'a Scope,
    access: &'a Access,
    sign_in: &'a SignIn,
}

impl Regional<'_> {
    async fn session(&self) -> Result<&Session, String> {
        let signed_in = self.sign_in.get_or_init(|| sign_in(self.access, Environment::of_scope(self.scope))).await;
        signed_in.as_ref().map_err(String::clone)
    }

    /// A reply in which `extract` finds nothing says nothing; it does not say "absent" or "no".
    async fn read<T>(
        &self,
        address: &str,
        query: &[(&str, &str)],
        extract: impl FnOnce(Value) -> Option<T>,
    ) -> Result<Option<T>, String> {
        if !can_exist(address) {
            return Ok(None);
        }
        let session = self.session().await?;
        let url = session.url(address, query);
        let Some(body) = session.find(&url).await? else { return Ok(None) };
        match extract(body) {
            Some(answer) => Ok(Some(answer)),
            None => Err(unexpected_shape(&url)),
        }
    }

    /// The whole reply about a resource.
    async fn body(&self, address: &str) -> Result<Option<Value>, String> {
        self.read(address, &[], |body| replies::location(&body).is_some().then_some(body)).await
    }

    async fn list(&self, address: &str, query: &[(&str, &str)]) -> Result<Vec<Value>, String> {
        let session = self.session().await?;
        session.list(session.url(address, query)).await
    }

    async fn subscription(&self) -> Result<String, String> {
        Ok(self.session().await?.subscription.clone())
    }

    async fn regions(&self) -> Result<Vec<String>, String> {
        let regions = self.list("/locations", &[]).await?;
        let mut names: Vec<String> = regions.iter().filter_map(|region| text(&region["name"])).collect();
        names.sort();
        Ok(names)
    }

    async fn sizes(&self) -> Result<BTreeMap<String, Size>, String> {
        let region = &self.scope.region;
        if region.is_empty() {
            return Err("the input names no region; set `location`".into());
        }
        let filter = format!("location eq '{}'", region.replace('\'', "''"));
        let skus = self.list("/providers/microsoft.compute/skus", &[("$filter", &filter)]).await?;
        let sizes = skus.iter().filter_map(|sku| replies::size(sku, region));
        Ok(sizes.map(|size| (size.name.to_ascii_lowercase(), size)).collect())
    }

    async fn usages(&self) -> Result<BTreeMap<String, Usage>, String> {
        compute::usages(self.session().await?, &self.scope.region).await
    }

    async fn network(&self, address: String) -> Result<Option<Network>, String> {
        self.read(&address, &[], replies::network).await
    }

    async fn resource(&self, address: String) -> Result<Option<Resource>, String> {
        if let Some(at) = Address::parse(&address)
            && let ["diskencryptionsets", name] = at.resource[..]
        {
            return compute::encryption_set(self.session().await?, &at, name).await;
        }
        self.read(&address, &[], replies::resource).await
    }

    async fn group_in_use(&self, address: String) -> Result<Option<bool>, String> {
        let has_any = |body: Value| Some(!body["value"].as_array()?.is_empty());
        self.read(&format!("{address}/resources"), &[("$top", "1")], has_any).await
    }

    async fn agreement(&self, address: String) -> Result<Option<bool>, String> {
        self.read(&address, &[], |body| body["properties"]["accepted"].as_bool()).await
    }

    async fn image(&self, address: String) -> Result<Option<Image>, String> {
        if address.contains("/artifacttypes/") {
            return self.marketplace_image(address).await;
        }
        // A gallery keeps generation and architecture on the image's definition, and has no version named `latest`.
        match address.rsplit_once("/versions/") {
            None => self.image_definition(&address).await,
            Some((definition, "latest")) => self.image_definition(definition).await,
            Some((definition, _)) => {
                // Both are awaited, so that which failure is told does not depend on which came first.
                let (image, has_version) =
                    futures::join!(self.image_definition(definition), self.has_version(&address));
                let image = image?;
                Ok(if has_version? { image } else { None })
            }
        }
    }

    /// A managed image, or a gallery's image apart from its versions.
    async fn image_definition(&self, address: &str) -> Result<Option<Image>, String> {
        if let Some(at) = Address::parse(address)
            && let ["images", name] = at.resource[..]
        {
            return compute::managed_image(self.session().await?, &at, name).await;
        }
        Ok(self.body(address).await?.as_ref().map(replies::image))
    }

    async fn has_version(&self, address: &str) -> Result<bool, String> {
        if let Some(at) = Address::parse(address)
            && let ["galleries", gallery, "images", image, "versions", version] = at.resource[..]
        {
            return compute::gallery_has_version(self.session().await?, &at, gallery, image, version).await;
        }
        Ok(self.body(address).await?.is_some())
    }

    async fn marketplace_image(&self, mut address: String) -> Result<Option<Image>, String> {
        if let Some(versions) = address.strip_suffix("/latest") {
            let Some(newest) = self.newest_version(versions).await? else { return Ok(None) };
            address = format!("{versions}{}", path([newest.as_str()]));
        }
        let Some(body) = self.body(&address).await? else { return Ok(None) };
        let mut image = replies::image(&body);
        image.disk_gib = body["properties"]["osDiskImage"]["sizeInGb"].as_i64();
        let typed: VirtualMachineImage = http::decode(&self.session().await?.url(&address, &[]), body)?;
        let plan = typed.properties.and_then(|properties| properties.plan);
        image.plan = plan.map(|plan| [plan.publisher, plan.product, plan.name]);
        Ok(Some(image))
    }

    /// `None` if there is no such list of versions, or it is empty.
    async fn newest_version(&self, versions: &str) -> Result<Option<String>, String> {
        let query = [("$top", "1"), ("$orderby", "name desc")];
        let Some(listed) = self.read(versions, &query, |body| body.as_array().cloned()).await? else { return Ok(None) };
        Ok(listed.first().and_then(|version| text(&version["name"])))
    }
}
