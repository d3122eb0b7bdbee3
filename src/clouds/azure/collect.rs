//! What is asked of Azure Resource Manager.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use azure_mgmt_compute::models::VirtualMachineImage;
use serde_json::{Value, json};
use tokio::sync::{Mutex, OnceCell};

use super::client::{Session, can_exist, unexpected_shape};
use super::compute::{self, Address};
use super::defaults::Environment;
use super::facts::{Defaults, Denial, Denied, Facts, Image, Network, PolicyQuestion, Resource, Size, Usage, path};
use super::replies::{self, text};
use super::sign_in::sign_in;
use crate::facts::{Access, Account, Collect, Scope, fill_all, secret_key};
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
        let Account { info, facts } = account;
        info.name = scope.name.clone();
        let asked_region = settle_region(scope, &mut info.region, facts).await;
        let azure = &Regional { scope, region: &info.region, access: &self.access, sign_in: &sign_in };
        let anywhere = async {
            fill_all!(
                facts.subscription.fill(azure.subscription()),
                facts.defaults.fill(async { Ok(defaults(&self.access)) }),
                facts.regions.fill(azure.regions()),
                facts.networks.fill(|address| azure.network(address)),
                facts.images.fill(|address| azure.image(address)),
                facts.resources.fill(|address| azure.resource(address)),
                facts.group_in_use.fill(|address| azure.group_in_use(address)),
                facts.agreements.fill(|address| azure.agreement(address)),
                facts.dns_zones.fill(azure.dns_zones()),
                facts.dns_records.fill(|address| azure.dns_record(address)),
                facts.registrations.fill(|address| azure.registration(address)),
            )
        };
        let in_region = async {
            fill_all!(
                facts.sizes.fill(azure.sizes()),
                facts.usages.fill(azure.usages()),
                facts.all_networks.fill(azure.all_networks()),
                facts.network_usages.fill(azure.network_usages()),
                facts.policy_denials.fill(|question| azure.policy_denials(question)),
            )
        };
        let asked = if azure.region.is_empty() {
            // These answers may yet tell the region.
            anywhere.await || in_region.await
        } else {
            fill_all!(anywhere, in_region)
        };
        if let Some(Ok(session)) = sign_in.get() {
            info.project = session.subscription.clone();
        }
        asked || asked_region
    }
}

/// Where the input names no region, the first that the rules find out becomes the account's.
async fn settle_region(scope: &Scope, region: &mut String, facts: &mut Facts) -> bool {
    if region.is_empty() {
        let found_out = facts.is_of_region.first_wanted().unwrap_or_default();
        *region = if scope.region.is_empty() { found_out } else { scope.region.clone() };
    }
    facts.is_of_region.fill(|asked| std::future::ready(Ok(Some(asked == *region)))).await
}

fn defaults(access: &Access) -> Defaults {
    let key = |name| access.secret.as_deref().and_then(|folder| secret_key(folder, name)).unwrap_or_default();
    Defaults { region: key("azure_region"), group: key("azure_resourcegroup") }
}

/// The questions about one region.
struct Regional<'a> {
    scope: &'a Scope,
    /// Empty while it is not known.
    region: &'a str,
    access: &'a Access,
    sign_in: &'a SignIn,
}

impl Regional<'_> {
    async fn session(&self) -> Result<&Session, String> {
        let signed_in = self.sign_in.get_or_init(|| sign_in(self.access, Environment::of_scope(self.scope))).await;
        signed_in.as_ref().map_err(String::clone)
    }

    fn region(&self) -> Result<&str, String> {
        if self.region.is_empty() { Err("the input names no region; set `location`".into()) } else { Ok(self.region) }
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
        let region = self.region()?;
        let filter = format!("location eq '{}'", region.replace('\'', "''"));
        let skus = self.list("/providers/microsoft.compute/skus", &[("$filter", &filter)]).await?;
        let sizes = skus.iter().filter_map(|sku| replies::size(sku, region));
        Ok(sizes.map(|size| (size.name.to_ascii_lowercase(), size)).collect())
    }

    async fn usages(&self) -> Result<BTreeMap<String, Usage>, String> {
        compute::usages(self.session().await?, self.region()?).await
    }

    async fn network_usages(&self) -> Result<BTreeMap<String, Usage>, String> {
        let address = path(["providers", "Microsoft.Network", "locations", self.region()?, "usages"]);
        Ok(self.list(&address, &[]).await?.iter().filter_map(replies::usage).collect())
    }

    async fn all_networks(&self) -> Result<BTreeMap<String, Network>, String> {
        let listed = self.list("/providers/microsoft.network/virtualnetworks", &[]).await?;
        let networks = listed.into_iter().filter_map(|body| replies::group_and_name(&body).zip(replies::network(body)));
        Ok(networks.filter(|(_, network)| network.location == self.region).collect())
    }

    async fn dns_zones(&self) -> Result<Vec<String>, String> {
        let listed = self.list("/providers/microsoft.network/dnszones", &[]).await?;
        Ok(listed.iter().filter_map(replies::group_and_name).collect::<BTreeSet<_>>().into_iter().collect())
    }

    async fn dns_record(&self, address: String) -> Result<Option<bool>, String> {
        self.read(&address, &[], |body| body["name"].is_string().then_some(true)).await
    }

    async fn registration(&self, address: String) -> Result<Option<String>, String> {
        self.read(&address, &[], |body| text(&body["registrationState"]).or(text(&body["properties"]["state"]))).await
    }

    async fn policy_denials(&self, question: String) -> Result<Option<Vec<Denial>>, String> {
        let PolicyQuestion { group, size, tags } = serde_json::from_str(&question).map_err(|why| why.to_string())?;
        let (session, region) = (self.session().await?, self.region()?);
        let fields = [
            ("Microsoft.Compute/virtualMachines/sku.name", &*size, Denied::Size),
            ("location", region, Denied::Location),
        ];
        let machine = json!({
            "type": "Microsoft.Compute/virtualMachines",
            "location": region,
            "tags": tags,
            "properties": {"hardwareProfile": {"vmSize": size}},
        });
        let body = json!({
            "resourceDetails": {"resourceContent": machine, "apiVersion": "2022-08-01"},
            "pendingFields": fields.map(|(field, value, _)| json!({"field": field, "values": [value]})),
        });
        let url = session.url(&format!("{group}/providers/microsoft.policyinsights/checkpolicyrestrictions"), &[]);
        let denials = replies::denials(&session.ask(&url, &body).await?, &fields);
        denials.map(Some).ok_or_else(|| format!("{}: the reply has an unexpected shape", http::call("POST", &url)))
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
        if let Some(at) = Address::parse(&address)
            && let ["images", name] = at.resource[..]
        {
            return compute::managed_image(self.session().await?, &at, name).await;
        }
        // A gallery keeps generation and architecture on the image's definition, and has no version named `latest`.
        let (definition, version) = address.rsplit_once("/versions/").unwrap_or((&address, "latest"));
        // Both are awaited, so that which failure is told does not depend on which came first.
        let (body, regions) = futures::join!(self.body(definition), self.regions_of_version(definition, version));
        let Some(image) = body?.as_ref().map(replies::image) else { return Ok(None) };
        Ok(match regions {
            // That `latest` has a version is advice.
            Err(why) if version == "latest" => Some(Image { why_no_regions: Some(why), ..image }),
            regions => regions?.map(|regions| Image { regions: Some(regions), ..image }),
        })
    }

    /// `None` if there is no such version.
    async fn regions_of_version(&self, definition: &str, version: &str) -> Result<Option<Vec<String>>, String> {
        if version != "latest" || !can_exist(definition) {
            let body = self.body(&format!("{definition}/versions/{version}")).await?;
            return Ok(body.map(|body| replies::regions_of_version(&body, false)));
        }
        let versions = self.list(&format!("{definition}/versions"), &[]).await?;
        let regions: BTreeSet<String> =
            versions.iter().flat_map(|one| replies::regions_of_version(one, true)).collect();
        Ok(Some(regions.into_iter().collect()))
    }

    async fn marketplace_image(&self, mut address: String) -> Result<Option<Image>, String> {
        let mut newest = None;
        if let Some(versions) = address.strip_suffix("/latest") {
            let Some(version) = self.newest_version(versions).await? else { return Ok(None) };
            address = format!("{versions}{}", path([version.as_str()]));
            newest = Some(version);
        }
        let Some(body) = self.body(&address).await? else { return Ok(None) };
        let mut image = Image { newest, ..replies::image(&body) };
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
