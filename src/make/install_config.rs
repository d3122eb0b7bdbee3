//! `init`: an install-config whose types and zones the account has.

use askama::Template;
use serde_json::{Value, json};

use super::provider_spec::find_type;
use super::{Attempt, Draft, answered, refusal};
use crate::check::{Context, schema_of};
use crate::clouds::{Facts, Listed, on_cloud};
use crate::facts::Account;
use crate::finding::suggest;
use crate::openshift::install_config::Architecture;
use crate::openshift::{Kind, Platform, Release, Role};
use crate::provider::inventory::{Inventory, compute_zones};
use crate::provider::sizes::Needs;
use crate::provider::starter::{Setting, Starter};
use crate::provider::{MachineType, Offerings};
use crate::yaml::edit::{self, Edit};
use crate::yaml::{FieldPath, SourceFile, to_text};

/// Enough for one master in each. Every further one would only take quota.
const ZONES: usize = 3;

pub struct Wishes {
    pub platform: Platform,
    pub region: String,
    pub name: String,
    pub base_domain: String,
    pub pull_secret: String,
    pub ssh_key: String,
    /// A path may start at the top, or within `platform.<cloud>`.
    pub fields: Vec<(FieldPath, Value)>,
}

/// Every member is YAML text already, so a user's value stays a value.
#[derive(Template)]
#[template(path = "install-config.yaml", escape = "none")]
struct Page {
    cloud: &'static str,
    name: String,
    base_domain: String,
    control_plane: String,
    workers: String,
    /// Each entry of `platform.<cloud>`, after its comment.
    settings: Vec<(&'static str, String)>,
    pull_secret: String,
    ssh_key: String,
}

/// Chooses what the user has left open.
struct Chooser<'a, C: Listed> {
    wishes: &'a Wishes,
    /// The fields that the user has set, as an install-config.
    given: &'a Value,
    account: &'a Account<C::Facts>,
    release: Release,
}

pub fn draft(wishes: &Wishes, file: &str, context: &Context, facts: &Facts) -> Attempt<Draft> {
    let edits = wishes.edits();
    let mut given = Value::Null;
    edits.iter().for_each(|edit| edit.apply_to(&mut given));
    let page = on_cloud!(wishes.platform, C => {
        let account = account_of::<C>(wishes, &given, context, facts);
        Chooser::<C> { wishes, given: &given, account: &account, release: context.release }.page()?
    });
    let text = page.render().map_err(|cause| refusal(format!("cannot render the install-config: {cause}")))?;
    let text = edit::apply(&(text + "\n"), &edits)?;
    let notes = wishes.pull_secret.is_empty().then(|| "Put in `pullSecret` before the install.".to_owned());
    Ok(Draft { file: SourceFile::new(file, text), notes: notes.into_iter().collect() })
}

fn account_of<C: Listed>(
    wishes: &Wishes,
    given: &Value,
    context: &Context,
    facts: &Facts,
) -> std::sync::Arc<Account<C::Facts>> {
    let mut scope = C::Facts::scope_in(&wishes.region, &context.account_name);
    if let Some(name) = C::Facts::ACCOUNT_KEY.and_then(|key| given["platform"][C::PLATFORM.key()][key].as_str()) {
        scope.name = name.to_owned();
    }
    C::accounts(facts).get(scope)
}

impl Wishes {
    fn edits(&self) -> Vec<Edit> {
        let schema = schema_of(Kind::InstallConfig);
        let of_cloud = FieldPath::from("platform").key(self.platform.key());
        let edit = |(path, value): &(FieldPath, Value)| {
            let is_from_top = path.keys().next().is_some_and(|key| schema["properties"].get(key).is_some());
            Edit::set(if is_from_top { path.clone() } else { of_cloud.clone().join(path) }, value.clone())
        };
        self.fields.iter().map(edit).collect()
    }
}

impl<C: Listed> Chooser<'_, C> {
    fn page(&self) -> Attempt<Page> {
        let Self { wishes, account: Account { info, facts }, .. } = *self;
        // All are asked before any is needed, so that they share a round.
        let (zones, types) = (compute_zones(facts), facts.machine_types().map(drop));
        let settings = facts.settings(info, &wishes.base_domain);
        if facts.lacks_region(&wishes.region) {
            return Err(refusal(format!("region {:?} does not exist, or is closed to this account", wishes.region)));
        }
        let zones = answered(zones, &format!("the zones of region {:?}", wishes.region))?;
        answered(types, &format!("the {}s", C::Facts::TYPE_NOUN))?;
        if !C::Facts::HAS_REGION_KEY && !info.region.eq_ignore_ascii_case(&wishes.region) {
            return Err(refusal(format!(
                "the credentials are for region {:?}, not for {:?}",
                info.region, wishes.region
            )));
        }
        Ok(Page {
            cloud: C::PLATFORM.key(),
            name: to_text(&wishes.name)?,
            base_domain: to_text(&wishes.base_domain)?,
            control_plane: to_text(&self.pool(Role::Master, &self.given["controlPlane"], &zones)?)?,
            workers: to_text(&self.pool(Role::Worker, &self.given["compute"][0], &zones)?)?,
            settings: self.entries(settings)?,
            pull_secret: to_text(&wishes.pull_secret)?,
            ssh_key: to_text(&wishes.ssh_key)?,
        })
    }

    fn given_platform(&self) -> &Value {
        &self.given["platform"][C::PLATFORM.key()]
    }

    fn entries(&self, settings: Vec<Setting>) -> Attempt<Vec<(&'static str, String)>> {
        let mut entries = Vec::new();
        if C::Facts::HAS_REGION_KEY {
            entries.push(("The region to install in.", to_text(&json!({"region": self.account.info.region}))?));
        }
        for Setting { key, comment, choices, is_for_public_cluster } in settings {
            let value = match &self.given_platform()[key] {
                Value::Null if is_for_public_cluster && self.given["publish"] == "Internal" => continue,
                Value::Null => {
                    match answered(choices, &format!("the value of `{key}`, which --set can give"))?.as_slice() {
                        [only] => only.as_str().into(),
                        [] => {
                            return Err(refusal(format!(
                                "the account has nothing for `{key}`. {comment} Create it, or give it with --set {key}=VALUE"
                            )));
                        }
                        others => {
                            let choices = suggest::list(others);
                            return Err(refusal(format!(
                                "the account does not settle `{key}`, for which it has {choices}; give it with --set {key}=VALUE"
                            )));
                        }
                    }
                }
                given => given.clone(),
            };
            entries.push((comment, to_text(&json!({key: value}))?));
        }
        Ok(entries)
    }

    /// The cloud's block of a pool. `zones` are the region's.
    fn pool(&self, role: Role, given_pool: &Value, zones: &[String]) -> Attempt<Value> {
        let given = |key: &str| {
            let layers = [&given_pool["platform"][C::PLATFORM.key()], &self.given_platform()["defaultMachinePlatform"]];
            layers.into_iter().find_map(|layer| layer.get(key))
        };
        let given_zones = given("zones").and_then(Value::as_array).map(|zones| {
            zones.iter().map(|zone| zone.as_str().map_or_else(|| zone.to_string(), str::to_owned)).collect::<Vec<_>>()
        });
        let name = match given("type").and_then(Value::as_str) {
            Some(name) => name.to_owned(),
            None => {
                let architecture = given_pool["architecture"].as_str().and_then(Architecture::parse);
                self.choose_type(
                    role,
                    architecture.unwrap_or(Architecture::Amd64),
                    given_zones.as_deref().unwrap_or(zones),
                )?
            }
        };
        let found = find_type(&name, &self.account.facts);
        let open = zones.iter().filter(|zone| found.is_none_or(|found| found.is_open_in(zone)));
        let zones = given_zones.unwrap_or_else(|| open.take(ZONES).cloned().collect());
        Ok(if zones.is_empty() { json!({"type": name}) } else { json!({"type": name, "zones": zones}) })
    }

    /// Of those in the most zones, the installer's own choice, or else the smallest.
    fn choose_type(&self, role: Role, architecture: Architecture, zones: &[String]) -> Attempt<String> {
        let facts = &self.account.facts;
        let usual = C::Facts::usual_types(role, architecture, self.release);
        let needs = Needs { role, architecture: Some(architecture), zones: Vec::new(), has_gpu: Some(false) };
        let mut fitting = needs.types_that_fit(facts, |one| !one.is_barred());
        fitting.retain(|(name, one)| facts.suits(name, one));
        let best = fitting.into_iter().min_by_key(|(name, one)| {
            let zones_lacking = ZONES.saturating_sub(zones.iter().filter(|zone| one.is_open_in(zone)).count());
            (zones_lacking, usual.iter().position(|usual| usual == name).unwrap_or(usize::MAX), one.dimensions(), *name)
        });
        best.map(|(name, _)| name.to_owned()).ok_or_else(|| {
            let field = if role.is_control_plane() { "controlPlane" } else { "compute.0" };
            refusal(format!(
                "no {} of the account is a plain choice for a {}; pick one from `shiftvet list types`, and give it with --set {field}.platform.{}.type=NAME",
                C::Facts::TYPE_NOUN,
                role.name(),
                C::PLATFORM.key()
            ))
        })
    }
}
