//! `shiftvet list`

use std::collections::BTreeSet;

use super::fleet::{FleetFlags, Run, SourceFlags, by_account};
use super::shared::{Format, Shared, parse_cloud, parse_name};
use super::terminal;
use crate::check::Status;
use crate::clouds::{FactSource, Facts, Listed, on_cloud};
use crate::error::{Result, refuse};
use crate::facts::Scope;
use crate::facts::file::describe;
use crate::finding::{Lookup, Reason, suggest};
use crate::openshift::Platform;
use crate::openshift::install_config::Architecture;
use crate::output::inventory::Items;
use crate::provider::inventory::{self, Inventory, QuotaItem, TypeFilter, ZoneKind};
use crate::provider::starter::Starter;
use crate::provider::{Cloud, MachineType};
use crate::yaml::secrets::one_line;

const EXAMPLES: &str = "\
Examples:
  shiftvet list types --cloud aws --region us-east-1 --gpu --zones us-east-1a,us-east-1b,us-east-1c
  shiftvet list quota install-config.yaml
  shiftvet list networks --cluster prod --format json";

/// Show the types, zones, networks or quota that an account has
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("paths", |paths| paths.help("Files or folders that name the cloud and the region")))]
pub struct List {
    #[arg(value_enum, ignore_case = true)]
    what: What,
    /// aws, azure, gcp or openstack [default: that of PATH, or of the one recording]
    #[arg(long, value_parser = parse_cloud)]
    cloud: Option<Platform>,
    /// The region [default: likewise]
    #[arg(long, value_parser = parse_name)]
    region: Option<String>,
    /// Only types with at least this many vCPUs
    #[arg(long, value_name = "N")]
    min_cpus: Option<u32>,
    /// Only types with at least this much memory
    #[arg(long, value_name = "GIB")]
    min_memory: Option<f64>,
    /// Only types with a GPU
    #[arg(long)]
    gpu: bool,
    /// Only types for amd64, or for arm64
    #[arg(long, value_parser = |name: &str| Architecture::parse(name).ok_or("expected amd64 or arm64"))]
    arch: Option<Architecture>,
    /// Only types that all these zones offer
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', value_parser = parse_name)]
    zones: Vec<String>,
    /// Ask the cloud even for an account that has a facts file in shiftvet.yaml
    #[arg(long, conflicts_with = "facts")]
    live: bool,
    #[command(flatten)]
    fleet: FleetFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum What {
    Types,
    Zones,
    Networks,
    #[value(alias = "quotas")]
    Quota,
}

/// What was found, and why some of it may be missing.
struct Found {
    items: Items,
    gaps: BTreeSet<String>,
}

impl List {
    pub fn run(self, shared: &Shared) -> Result<Status> {
        let has_filter = self.min_cpus.is_some() || self.min_memory.is_some() || self.gpu || self.arch.is_some();
        if self.what != What::Types && (has_filter || !self.zones.is_empty()) {
            refuse!("--min-cpus, --min-memory, --gpu, --arch and --zones are for `list types`");
        }
        if ![Format::Text, Format::Json].contains(&shared.format) {
            refuse!("`list` prints text or JSON");
        }
        let (platform, scope, mut source) = self.find_account(shared)?;
        let answer = source.settle(|facts| Ok(on_cloud!(platform, C => self.list::<C>(&scope, facts))))??;
        let Found { items, gaps } = match answer {
            Ok(listed) => listed,
            Err(why) => {
                let why = source.why_unanswered(why);
                terminal::note(&format!("could not list that: {}\n", one_line(&why.to_string())));
                return Ok(Status::Unverified);
            }
        };
        match shared.format {
            Format::Json => terminal::print_json(&items.json())?,
            _ if items.is_empty() => terminal::note("There is none.\n"),
            _ => terminal::print(&items.text())?,
        }
        let mut notes: Vec<String> =
            gaps.into_iter().map(|why| format!("At least one quota is left out: {why}")).collect();
        notes.extend(source.warnings()?.into_iter().map(|warning| warning.message));
        notes.iter().filter(|_| !shared.quiet).for_each(|note| terminal::note(&(one_line(note) + "\n")));
        Ok(Status::Passed)
    }

    fn find_account(&self, shared: &Shared) -> Result<(Platform, Scope, FactSource)> {
        let settings = shared.settings()?;
        let run = Run::new(&self.fleet, shared, &settings);
        let says_enough = self.cloud.is_some() || !shared.facts.is_empty() || settings.fleet.clusters.is_empty();
        let reads_files = !self.fleet.paths.is_empty() || !self.fleet.clusters.is_empty() || !says_enough;
        let parts = if reads_files { run.read(&run.chosen_clusters()?)? } else { Vec::new() };
        let mut places = BTreeSet::new();
        for (account, parts) in by_account(&parts) {
            let facts = Facts::default();
            parts.iter().for_each(|part| drop(part.check(&facts)));
            places.extend(facts.scopes().into_iter().map(|(platform, scope)| (platform, scope, account)));
        }
        let flags = SourceFlags { offline: false, live: self.live };
        if let (false, Some(platform)) = (reads_files, self.cloud) {
            let region = self.region.as_deref().unwrap_or_default();
            let scope = on_cloud!(platform, C => <C as Cloud>::Facts::scope_in(region, &shared.context(&settings).account_name));
            return Ok((platform, scope, flags.fact_source(&run, None)?));
        }
        if !reads_files && !shared.facts.is_empty() {
            places.extend(
                shared
                    .fact_source()?
                    .facts
                    .recorded_scopes()
                    .into_iter()
                    .map(|(platform, scope)| (platform, scope, None)),
            );
        }
        places.retain(|(platform, scope, _)| {
            let is_in_region = |region: &String| scope.region.is_empty() || scope.region.eq_ignore_ascii_case(region);
            self.cloud.is_none_or(|cloud| cloud == *platform) && self.region.as_ref().is_none_or(is_in_region)
        });
        let described: BTreeSet<String> =
            places.iter().map(|(platform, scope, _)| describe(*platform, &scope.name, &scope.region)).collect();
        // One that leaves out the name or the region is the same as one that gives it.
        let is_vaguer = |(platform, own, account): &(Platform, Scope, _),
                         (other_platform, other, other_account): &(Platform, Scope, _)| {
            let fits = |own: &String, other: &String| own.is_empty() || own == other;
            (platform, account) == (other_platform, other_account)
                && fits(&own.name, &other.name)
                && fits(&own.region, &other.region)
        };
        match places.iter().find(|place| places.iter().all(|other| is_vaguer(other, place))) {
            Some((platform, scope, account)) => Ok((*platform, scope.clone(), flags.fact_source(&run, *account)?)),
            None if places.is_empty() => {
                refuse!("name the account with --cloud and --region, or with a PATH that is in it")
            }
            None => refuse!(
                "there are several accounts: {}; choose with --cloud, --region or --cluster",
                suggest::list(described)
            ),
        }
    }

    fn list<C: Listed>(&self, scope: &Scope, facts: &Facts) -> Result<Lookup<Found>> {
        let account = C::accounts(facts).get(scope.clone());
        let (region, facts) = (&account.info.region, &account.facts);
        let mut gaps = BTreeSet::new();
        let items = match self.what {
            What::Types => self.types(facts)?.map(Items::Types),
            What::Zones => facts.zones().map(Items::Zones),
            What::Networks => facts.networks().map(Items::Networks),
            What::Quota => quotas(facts, &mut gaps).map(Items::Quota),
        };
        if C::Facts::HAS_REGION_KEY
            && region.is_empty()
            && matches!(items, Err(Reason::Failed(_) | Reason::Limitation(_)))
        {
            refuse!("name the region with --region");
        }
        if !scope.region.is_empty() && facts.lacks_region(&scope.region) {
            refuse!("region {:?} does not exist, or is closed to this account", scope.region);
        }
        if let Some(asked) = self.region.as_ref().filter(|_| scope.region.is_empty() && !region.is_empty())
            && !asked.eq_ignore_ascii_case(region)
        {
            refuse!("the credentials are for region {region:?}, not for {asked:?}");
        }
        Ok(items.map(|items| Found { items, gaps }))
    }

    fn types<F: Inventory>(&self, facts: &F) -> Result<Lookup<Vec<inventory::TypeItem>>> {
        let filter = TypeFilter {
            min_cpus: self.min_cpus.unwrap_or(0).into(),
            min_memory_gib: self.min_memory.unwrap_or(0.0),
            gpu: self.gpu,
            architecture: self.arch,
            zones: self.zones.clone(),
        };
        let items = inventory::types(facts, &filter);
        if let Ok(zones) = facts.zones() {
            let known = || zones.iter().filter(|zone| zone.kind != ZoneKind::Volume).map(|zone| zone.name.as_str());
            if let Some(unknown) = self.zones.iter().find(|zone| !known().any(|name| name == *zone)) {
                refuse!("the account cannot use a zone {unknown:?}; {}", suggest::choices(unknown, "it has", known()));
            }
        }
        let tells_of_gpus = facts.machine_types().is_ok_and(|types| types.iter().any(|(_, one)| one.gpus().is_some()));
        Ok(match items {
            Ok(_) if self.gpu && !tells_of_gpus => {
                Err(Reason::Limitation("the facts do not say which types have GPUs; record them again"))
            }
            items => items,
        })
    }
}

fn quotas(facts: &impl Inventory, gaps: &mut BTreeSet<String>) -> Lookup<Vec<QuotaItem>> {
    let mut items = Vec::new();
    for name in facts.quota_names()? {
        match facts.quota(&name).or_else(|why| facts.quota_limit(&name).map_err(|_| why)) {
            Ok(quota) => items.push(QuotaItem { name, label: quota.label, limit: quota.limit, used: quota.used }),
            // The cloud has no such quota.
            Err(Reason::Limitation(_)) => {}
            Err(why) => _ = gaps.insert(why.to_string()),
        }
    }
    match gaps.first() {
        Some(why) if items.is_empty() => Err(Reason::Refused(why.clone())),
        _ => Ok(items),
    }
}
