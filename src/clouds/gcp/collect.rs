//! What is asked of Google's APIs.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::client::{Api, Response, Session, unexpected_shape};
use super::facts::{Attachment, CustomType, Facts, Image, Locations, Subnet, Type, Usage, Zones};
use super::names::{is_resource_name, out_of_reach};
use super::replies::{self, text};
use super::rules::enablement;
use super::sign_in::sign_in;
use crate::facts::{Access, Account, Collect, Scope, fill_all};

type Answer<T> = Result<T, String>;
/// Takes the items out of a page.
type Items = fn(Value) -> Option<Vec<Value>>;

const NO_PROJECT: &str = "the project does not exist";

pub struct Collector {
    access: Access,
    /// One sign-in serves every project and region.
    session: OnceCell<Answer<Session>>,
}

impl Collect<Facts> for Collector {
    fn new(access: &Access) -> Self {
        Self { access: access.clone(), session: OnceCell::new() }
    }

    async fn fill(&self, scope: &Scope, account: &mut Account<Facts>) -> bool {
        if out_of_reach(&scope.name, &scope.region).is_some() {
            return false;
        }
        let gcp = &Regional { collector: self, scope };
        let facts = &mut account.facts;
        let asked = fill_all!(
            facts.locations.fill(gcp.locations()),
            facts.types.fill(|name| gcp.listed_type(name)),
            facts.all_types.fill(gcp.all_types()),
            facts.custom_types.fill(|address| gcp.custom_type(address)),
            facts.disk_types.fill(|name| gcp.disk_type(name)),
            facts.gpus.fill(|model| gcp.gpu(model)),
            facts.images.fill(|address| gcp.image(address)),
            facts.subnets.fill(|project| gcp.subnets(project)),
            facts.networks.fill(|project| gcp.networks(project)),
            facts.attachment.fill(gcp.attachment()),
            facts.target_pools.fill(|name| gcp.target_pool(name)),
            facts.service_accounts.fill(|email| gcp.service_account(email)),
            facts.keys.fill(|path| gcp.key(path)),
            facts.tags.fill(|name| gcp.tag(name)),
            facts.project_tags.fill(gcp.project_tags()),
            facts.public_dns_zones.fill(gcp.public_dns_zones()),
            facts.dns_records.fill(|address| gcp.dns_record(address)),
            facts.services.fill(gcp.services()),
            facts.permissions.fill(gcp.permissions()),
            facts.region_quotas.fill(gcp.region_quotas()),
            facts.project_quotas.fill(gcp.project_quotas()),
            facts.family_limits.fill(gcp.family_limits()),
        );
        let project = match self.session.get() {
            Some(Ok(session)) if scope.name.is_empty() => &session.own_project,
            _ => &scope.name,
        };
        account.info.name = scope.name.clone();
        account.info.project = project.clone();
        account.info.region = scope.region.clone();
        asked
    }
}

/// The questions about one project in one region.
struct Regional<'a> {
    collector: &'a Collector,
    scope: &'a Scope,
}

/// How a question is put.
impl Regional<'_> {
    async fn session(&self) -> Answer<&Session> {
        let signed_in = self.collector.session.get_or_init(|| sign_in(&self.collector.access)).await;
        signed_in.as_ref().map_err(String::clone)
    }

    /// The `named` project, or else the machine's, or else that of the credentials.
    async fn project<'p>(&'p self, named: &'p str) -> Answer<&'p str> {
        let candidates = [named, &self.scope.name, &self.session().await?.own_project];
        let project = candidates.into_iter().find(|project| !project.is_empty());
        project.ok_or_else(|| "neither the input nor the credentials name a project; set `projectID`".to_owned())
    }

    fn region(&self) -> Answer<&str> {
        let region = &self.scope.region;
        if is_resource_name(region) { Ok(region) } else { Err("the input names no valid region".into()) }
    }

    /// A reply in which `extract` finds nothing says nothing; it does not say "absent".
    async fn read<T>(
        &self,
        api: Api,
        path: &[&str],
        query: &[(&str, &str)],
        extract: impl FnOnce(&Value) -> Option<T>,
    ) -> Answer<Option<T>> {
        if !can_exist(path) {
            return Ok(None);
        }
        let session = self.session().await?;
        let url = session.url(api, path, query)?;
        let Some(body) = session.find(&url).await? else { return Ok(None) };
        extract(&body).map(Some).ok_or_else(|| unexpected_shape(&url))
    }

    /// Like [`Self::read`], for what is there in every project.
    async fn read_certain<T>(
        &self,
        api: Api,
        path: &[&str],
        query: &[(&str, &str)],
        extract: impl FnOnce(&Value) -> Option<T>,
    ) -> Answer<T> {
        if !can_exist(path) {
            return Err(NO_PROJECT.into());
        }
        let session = self.session().await?;
        let url = session.url(api, path, query)?;
        extract(&session.get(&url).await?.body(&url)?).ok_or_else(|| unexpected_shape(&url))
    }

    /// A whole list. `None` if the project in its path does not exist.
    async fn list<T>(
        &self,
        api: Api,
        path: &[&str],
        query: &[(&str, &str)],
        items: Items,
        extract: impl FnOnce(&[Value]) -> Option<T>,
    ) -> Answer<Option<T>> {
        if !can_exist(path) {
            return Ok(None);
        }
        let session = self.session().await?;
        let url = session.url(api, path, query)?;
        let first_page = match (session.get(&url).await?, path) {
            (Response::NotFound(message), [_, project, ..]) if message.contains(&format!("'projects/{project}'")) => {
                return Ok(None);
            }
            (response, _) => response.body(&url)?,
        };
        let listed = session.rest_of_list(&url, first_page, items).await?;
        extract(&listed).map(Some).ok_or_else(|| unexpected_shape(&url))
    }

    /// What the region's zones have in a `collection`, as far as the `filter` lets it through.
    async fn in_zones<T>(&self, collection: &str, filter: &str, extract: fn(&[Value]) -> Option<T>) -> Answer<T> {
        let prefix = format!("{}-", self.region()?);
        let path = ["projects", self.project("").await?, "aggregated", collection];
        let in_region = |items: &[Value]| {
            let is_here = |item: &&Value| item["zone"].as_str().is_some_and(|zone| zone.starts_with(&prefix));
            extract(&items.iter().filter(is_here).cloned().collect::<Vec<_>>())
        };
        let listed = self.list(Api::Compute, &path, &[("filter", filter)], replies::zonal_items, in_region).await?;
        listed.ok_or_else(|| NO_PROJECT.into())
    }
}

/// The questions to Compute Engine.
impl Regional<'_> {
    async fn locations(&self) -> Answer<Locations> {
        let path = ["projects", self.project("").await?, "zones"];
        let extract = |zones: &[Value]| replies::locations(zones, &self.scope.region);
        Ok(self.list(Api::Compute, &path, &[], replies::compute_items, extract).await?.unwrap_or_default())
    }

    async fn listed_type(&self, name: String) -> Answer<Option<Type>> {
        if !is_resource_name(&name) {
            return Ok(None);
        }
        let filter = format!("name = \"{name}\" AND zone : {}-*", self.region()?);
        Ok(self.in_zones("machineTypes", &filter, replies::types).await?.remove(&name))
    }

    async fn all_types(&self) -> Answer<BTreeMap<String, Type>> {
        let types = self.in_zones("machineTypes", &format!("zone : {}-*", self.region()?), replies::types).await?;
        // It would be taken for "no type exists".
        if types.is_empty() { Err("Compute Engine lists no machine type in the region".into()) } else { Ok(types) }
    }

    async fn custom_type(&self, address: String) -> Answer<Option<CustomType>> {
        let Some((zone, name)) = address.split_once('/').filter(|(_, name)| is_resource_name(name)) else {
            return Ok(None);
        };
        let session = self.session().await?;
        let path = ["projects", self.project("").await?, "zones", zone, "machineTypes", name];
        let url = session.url(Api::Compute, &path, &[])?;
        match session.get(&url).await? {
            Response::NotFound(_) => Ok(None),
            Response::Invalid(why) => Ok(Some(CustomType::Refused(why))),
            Response::Found(body) => {
                let offered = replies::machine_type(&body).ok_or_else(|| unexpected_shape(&url))?;
                Ok(Some(CustomType::Offered(Type { zones: Zones::from([zone.to_owned()]), ..offered })))
            }
        }
    }

    async fn disk_type(&self, name: String) -> Answer<Option<Zones>> {
        if !is_resource_name(&name) {
            return Ok(None);
        }
        let zones = |items: &[Value]| items.iter().map(|item| text(&item["zone"])).collect();
        self.in_zones("diskTypes", &format!("name = \"{name}\""), zones).await.map(Some)
    }

    async fn gpu(&self, model: String) -> Answer<Option<BTreeMap<String, i64>>> {
        if !is_resource_name(&model) {
            return Ok(None);
        }
        let most_by_zone = |items: &[Value]| {
            items.iter().map(|item| text(&item["zone"]).zip(item["maximumCardsPerInstance"].as_i64())).collect()
        };
        self.in_zones("acceleratorTypes", &format!("name = \"{model}\""), most_by_zone).await.map(Some)
    }

    async fn image(&self, address: String) -> Answer<Option<Image>> {
        let parts: Vec<&str> = address.split('/').collect();
        let (project, name) = match parts[..] {
            [project, name] | [project, "family", name] if is_resource_name(name) => (project, &parts[1..]),
            _ => return Ok(None),
        };
        let path = [&["projects", self.project(project).await?, "global", "images"], name].concat();
        self.read(Api::Compute, &path, &[], replies::image).await
    }

    async fn subnets(&self, project: String) -> Answer<Option<BTreeMap<String, Subnet>>> {
        let path = ["projects", self.project(&project).await?, "regions", self.region()?, "subnetworks"];
        let by_name = |items: &[Value]| items.iter().map(replies::subnet).collect();
        self.list(Api::Compute, &path, &[], replies::compute_items, by_name).await
    }

    async fn networks(&self, project: String) -> Answer<Option<BTreeSet<String>>> {
        let path = ["projects", self.project(&project).await?, "global", "networks"];
        let names = |items: &[Value]| items.iter().map(|item| text(&item["name"])).collect();
        self.list(Api::Compute, &path, &[], replies::compute_items, names).await
    }

    async fn attachment(&self) -> Answer<Attachment> {
        let project = self.project("").await?;
        let path = ["projects", project, "getXpnHost"];
        let name = |host: &Value| (host["kind"] == "compute#project").then(|| text(&host["name"]).unwrap_or_default());
        Ok(Attachment { project: project.to_owned(), host: self.read_certain(Api::Compute, &path, &[], name).await? })
    }

    async fn target_pool(&self, name: String) -> Answer<Option<bool>> {
        if !is_resource_name(&name) {
            return Ok(None);
        }
        let path = ["projects", self.project("").await?, "regions", self.region()?, "targetPools", &name];
        self.read(Api::Compute, &path, &[], |pool| pool["name"].is_string().then_some(true)).await
    }

    async fn region_quotas(&self) -> Answer<BTreeMap<String, Usage>> {
        let path = ["projects", self.project("").await?, "regions", self.region()?];
        self.read_certain(Api::Compute, &path, &[], replies::quotas).await
    }

    /// The rest of a project holds its instances' metadata, which is none of our business.
    async fn project_quotas(&self) -> Answer<BTreeMap<String, Usage>> {
        let path = ["projects", self.project("").await?];
        self.read_certain(Api::Compute, &path, &[("fields", "quotas")], replies::quotas).await
    }
}

/// The questions to the other services.
impl Regional<'_> {
    async fn family_limits(&self) -> Answer<BTreeMap<String, i64>> {
        let (service, metric) = ("compute.googleapis.com", "compute.googleapis.com/cpus_per_vm_family");
        let path = ["projects", self.project("").await?, "services", service, "consumerQuotaMetrics", metric];
        let in_region = |body: &Value| replies::family_limits(body, &self.scope.region);
        self.read_certain(Api::ServiceUsage, &path, &[("view", "FULL")], in_region).await
    }

    async fn services(&self) -> Answer<BTreeSet<String>> {
        let path = ["projects", self.project("").await?, "services"];
        // An empty object in place of a page would be taken for "the rest are not enabled".
        let items = |page: Value| {
            let is_list = page.as_object().is_some_and(|members| !members.is_empty());
            replies::optional_members(page, "services").filter(|_| is_list)
        };
        let names = |listed: &[Value]| {
            let enabled = listed.iter().filter(|service| service["state"] == "ENABLED");
            let names =
                enabled.filter_map(|service| service["config"]["name"].as_str()?.strip_suffix(".googleapis.com"));
            // It would be taken for "nothing is enabled".
            Some(names.map(str::to_owned).collect()).filter(|_| !listed.is_empty())
        };
        let query = [("filter", "state:ENABLED"), ("pageSize", "200")];
        self.list(Api::ServiceUsage, &path, &query, items, names).await?.ok_or_else(|| NO_PROJECT.into())
    }

    async fn permissions(&self) -> Answer<BTreeMap<String, bool>> {
        let (session, project) = (self.session().await?, self.project("").await?);
        if !can_exist(&["projects", project]) {
            return Err(NO_PROJECT.into());
        }
        let url = session.url(Api::ResourceManager, &["projects", &format!("{project}:testIamPermissions")], &[])?;
        let asked: Vec<&str> = enablement::all_permissions().collect();
        let reply = session.ask(&url, &json!({"permissions": asked})).await?.body(&url)?;
        let is_held =
            |name: &str| reply["permissions"].as_array().is_some_and(|held| held.iter().any(|one| one == name));
        Ok(asked.into_iter().map(|name| (name.to_owned(), is_held(name))).collect())
    }

    /// Only when asked in the account's own project does IAM tell an absent one from a forbidden one.
    async fn service_account(&self, email: String) -> Answer<Option<bool>> {
        let Some((_, domain)) = email.split_once('@') else { return Ok(None) };
        let project = domain.strip_suffix(".iam.gserviceaccount.com").filter(|project| is_resource_name(project));
        let path = ["projects", project.unwrap_or("-"), "serviceAccounts", &email];
        let is_enabled = |account: &Value| account["email"].is_string().then(|| account["disabled"] != true);
        let answer = self.read(Api::Iam, &path, &[], is_enabled).await;
        if project.is_some() { answer } else { answer.map_err(or_misspelt) }
    }

    async fn key(&self, name: String) -> Answer<Option<String>> {
        let mut path: Vec<&str> = name.split('/').collect();
        let ["projects", project, "locations", _, "keyRings", _, "cryptoKeys", _] = &mut path[..] else {
            return Ok(None);
        };
        *project = self.project(project).await?;
        // Only a key that encrypts has a primary version.
        let state =
            |key: &Value| key["name"].is_string().then(|| text(&key["primary"]["state"]).unwrap_or("MISSING".into()));
        self.read(Api::Kms, &path, &[], state).await
    }

    async fn tag(&self, name: String) -> Answer<Option<String>> {
        let query = [("name", name.as_str())];
        self.read(Api::ResourceManager, &["tagValues", "namespaced"], &query, |tag| text(&tag["name"]))
            .await
            .map_err(or_misspelt)
    }

    async fn project_tags(&self) -> Answer<BTreeSet<String>> {
        let parent = format!("//cloudresourcemanager.googleapis.com/projects/{}", self.project("").await?);
        let items = |page| replies::optional_members(page, "effectiveTags");
        let names = |tags: &[Value]| tags.iter().map(|tag| text(&tag["namespacedTagValue"])).collect();
        let tags = self.list(Api::ResourceManager, &["effectiveTags"], &[("parent", &parent)], items, names).await?;
        tags.ok_or_else(|| NO_PROJECT.into())
    }

    async fn public_dns_zones(&self) -> Answer<BTreeMap<String, String>> {
        let path = ["projects", self.project("").await?, "managedZones"];
        // An empty object would be taken for "no zone exists"; Cloud DNS's own empty list has a `kind` or the key.
        let items = |page: Value| {
            let is_list = page.get("kind").or(page.get("managedZones")).is_some();
            replies::optional_members(page, "managedZones").filter(|_| is_list)
        };
        let by_domain = |zones: &[Value]| {
            let public = zones.iter().filter(|zone| zone["visibility"] != "private");
            public
                .map(|zone| Some((text(&zone["dnsName"])?.trim_end_matches('.').to_owned(), text(&zone["name"])?)))
                .collect()
        };
        self.list(Api::Dns, &path, &[], items, by_domain).await?.ok_or_else(|| NO_PROJECT.into())
    }

    async fn dns_record(&self, address: String) -> Answer<Option<bool>> {
        let Some((zone, host)) = address.split_once('/') else { return Ok(None) };
        let path = ["projects", self.project("").await?, "managedZones", zone, "rrsets"];
        let name = format!("{host}.");
        let items = |page| replies::optional_members(page, "rrsets");
        let has_any =
            self.list(Api::Dns, &path, &[("name", &name)], items, |records| Some(!records.is_empty())).await?;
        Ok(has_any.filter(|has_any| *has_any))
    }
}

/// For the calls that answer alike for what is forbidden and what is not there.
fn or_misspelt(why: String) -> String {
    if why.contains("access denied") {
        format!("{why}, or check the name: Google says the same of one that does not exist")
    } else {
        why
    }
}

/// Nothing is named `.` or `..`, or has no name. A URL would drop such a part, and so ask about something else.
fn can_exist(path: &[&str]) -> bool {
    let is_project_id =
        |id: &str| id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.' | b':'));
    let has_bad_project = matches!(path, ["projects", project, ..] if !is_project_id(project));
    !has_bad_project && !path.iter().any(|part| matches!(*part, "" | "." | ".."))
}
