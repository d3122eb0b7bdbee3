//! The flags that say what a repository holds, and its division into clusters and accounts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::inputs::NamedInputs;
use super::shared::{Shared, policy};
use crate::check::{Context, Outcome, Results};
use crate::clouds::{FactSource, Facts};
use crate::error::{Error, Result, refuse};
use crate::files::is_same_file;
use crate::finding::suggest;
use crate::input::repository::{Reading, Taken};
use crate::input::{Excludes, Strictly};
use crate::install_dir::before_install;
use crate::settings::{Cluster, Settings};

#[derive(clap::Args)]
pub struct FleetFlags {
    /// Files, folders, or - for standard input [default: the paths of the clusters in shiftvet.yaml]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// The value of a placeholder, such as ${NAME} or {{ NAME }}; may repeat
    #[arg(long = "var", value_name = "NAME=VALUE")]
    vars: Vec<String>,
    /// Leave out what matches this gitignore pattern; may repeat
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,
    /// Build kustomizations and Helm charts with the real tools, and judge the result
    #[arg(long)]
    expand: bool,
    /// Only this cluster of shiftvet.yaml; may repeat
    #[arg(long = "cluster", value_name = "NAME")]
    pub clusters: Vec<String>,
}

/// One cluster's inputs, or those that belong to none.
pub struct Part {
    pub cluster: Option<Arc<str>>,
    pub account: Option<String>,
    pub inputs: NamedInputs,
    pub context: Context,
}

/// What every part of a run is read with.
pub struct Run<'a> {
    pub flags: &'a FleetFlags,
    pub shared: &'a Shared,
    pub settings: &'a Settings,
    pub named_files: Strictly,
    pub offline: bool,
}

impl<'a> Run<'a> {
    pub fn chosen_clusters(&self) -> Result<Vec<&'a Cluster>> {
        let all = &self.settings.fleet.clusters;
        let names = || all.iter().map(|cluster| &*cluster.name);
        match self.flags.clusters.iter().find(|wanted| !names().any(|name| name == *wanted)) {
            Some(unknown) if all.is_empty() => {
                refuse!("there is no cluster {unknown:?}: the settings have no `clusters`")
            }
            Some(unknown) => {
                refuse!("there is no cluster {unknown:?}; {}", suggest::choices(unknown, "the clusters are", names()))
            }
            None if all.is_empty() && self.flags.paths.is_empty() => {
                refuse!("name a PATH, or describe the fleet under `clusters` in shiftvet.yaml")
            }
            None => {}
        }
        let is_chosen =
            |name: &str| self.flags.clusters.is_empty() || self.flags.clusters.iter().any(|wanted| wanted == name);
        Ok(all.iter().filter(|cluster| is_chosen(&cluster.name)).collect())
    }

    /// Paths on the command line narrow each cluster. What they hold besides is judged as no cluster's.
    pub fn read(&self, clusters: &[&Cluster]) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        let mut taken = Taken::default();
        for &cluster in clusters {
            let paths = self.paths_of(cluster)?;
            if !paths.is_empty() {
                let part = parts.push_mut(self.read_part(Some(cluster), &paths, Taken::default())?);
                taken.extend(&part.inputs.repository.taken);
            }
        }
        if self.flags.clusters.is_empty() && !self.flags.paths.is_empty() {
            parts.push(self.read_part(None, &self.flags.paths, taken)?);
        }
        Ok(parts)
    }

    fn paths_of(&self, cluster: &Cluster) -> Result<Vec<PathBuf>> {
        let fleet = &self.settings.fleet;
        let facts = cluster.account.as_ref().and_then(|name| fleet.accounts.get(name)?.facts.as_ref());
        let mut decisive = cluster.helm_values.iter().chain(facts).chain([&fleet.file]);
        if self.flags.paths.is_empty()
            || decisive.any(|file| self.flags.paths.iter().any(|named| is_same_file(named, file)))
        {
            return Ok(cluster.paths.clone());
        }
        let real_path = |path: &PathBuf| path.canonicalize().map_err(Error::io("read", path));
        let own: Vec<PathBuf> = cluster.paths.iter().map(real_path).collect::<Result<_>>()?;
        let mut paths = Vec::new();
        for named in &self.flags.paths {
            let real = named.canonicalize().unwrap_or_else(|_| named.clone());
            let below = cluster.paths.iter().zip(&own).filter(|(_, own)| own.starts_with(&real));
            let below: Vec<PathBuf> = below.map(|(path, _)| path.clone()).collect();
            // With one cluster chosen, a draft or a pipe is judged as that cluster's.
            let is_adopted = below.is_empty() && self.flags.clusters.len() == 1;
            if is_adopted || own.iter().any(|own| real.starts_with(own)) {
                paths.push(named.clone());
            } else {
                paths.extend(below);
            }
        }
        Ok(paths)
    }

    fn read_part(&self, cluster: Option<&Cluster>, paths: &[PathBuf], taken: Taken) -> Result<Part> {
        let Self { flags, shared, settings, .. } = *self;
        let fleet = &settings.fleet;
        let mut excludes = Excludes::default();
        excludes.add(&fleet.folder, &fleet.exclude)?;
        excludes.add(Path::new(""), &flags.exclude)?;
        let reading = Reading {
            excludes,
            named_files: self.named_files,
            overlay_roots: cluster.map_or(vec![".".into()], |cluster| {
                cluster.paths.iter().filter(|path| path.is_dir()).cloned().collect()
            }),
            expand: flags.expand || cluster.is_some_and(|cluster| cluster.expand),
            helm_values: cluster.map(|cluster| cluster.helm_values.clone()).unwrap_or_default(),
            time_limit: shared.access().timeout,
            taken,
        };
        let release = shared.openshift_version.or(cluster.and_then(|cluster| cluster.release));
        let inputs = NamedInputs::read(paths, &reading, release)?;

        let mut context = Context { offline: self.offline, takes_other_platforms: true, ..shared.context(settings) };
        context.release = release.unwrap_or(context.release);
        context.vars = fleet.vars.clone();
        context.vars.extend(cluster.map(|cluster| cluster.vars.clone()).unwrap_or_default());
        for var in &flags.vars {
            // It is not quoted back, since a value may be a secret.
            let Some((name, value)) = var.split_once('=') else {
                refuse!("--var takes NAME=VALUE, and one has no `=`")
            };
            context.vars.insert(name.to_owned(), value.to_owned());
        }
        let account = cluster.and_then(|cluster| cluster.account.clone());
        let entry_name = account.as_ref().and_then(|name| fleet.accounts.get(name)).map(|account| &account.entry_name);
        if let Some(entry_name) = entry_name.filter(|name| !name.is_empty()) {
            context.account_name = entry_name.clone();
        }
        Ok(Part {
            cluster: cluster.map(|cluster| cluster.name.clone()),
            account,
            context: inputs.context(context),
            inputs,
        })
    }

    /// Asks the account's cloud, with its own credentials.
    pub fn live_source(&self, account: Option<&str>) -> Result<FactSource> {
        let mut access = self.shared.access();
        if let Some(account) = account.and_then(|name| self.settings.fleet.accounts.get(name)) {
            access.logins = account.logins.clone();
        }
        self.shared.live_source(&access)
    }

    /// Checks the parts of one account together, so that it is signed in to once, and asked each question once.
    /// A part that holds nothing has no outcome, unless the settings say that it should hold something.
    pub fn judge(&self, parts: &[&Part], source: &mut FactSource, also: impl Fn(&Facts)) -> Result<Judgement> {
        let all_results: Vec<Results> = source.settle(|facts| {
            let results = parts.iter().map(|part| part.inputs.check(&part.context, facts)).collect();
            also(facts);
            Ok(results)
        })?;
        let mut judgement = Judgement::default();
        for (part, results) in parts.iter().zip(all_results) {
            if !results.is_empty() || !results.refusals.is_empty() {
                judgement.outcomes.push(self.outcome_of(part, results, source)?);
            } else if let Some(cluster) = part.cluster.as_ref().filter(|_| self.flags.paths.is_empty()) {
                refuse!("the paths of cluster {cluster:?} hold no install-config and no machine manifest");
            } else {
                judgement.skipped += results.skipped;
            }
        }
        Ok(judgement)
    }

    fn outcome_of(&self, part: &Part, results: Results, source: &FactSource) -> Result<Outcome> {
        let mut policy = policy(self.settings);
        if !self.flags.clusters.is_empty() {
            policy = policy.for_some_objects();
        }
        for (directory, _) in &part.inputs.directories {
            policy = policy.with_override(before_install(directory));
        }
        match (policy.apply(results, &part.context, source), &part.cluster) {
            (Ok(outcome), Some(cluster)) => Ok(outcome.of_cluster(cluster)),
            (Err(error), Some(cluster)) => refuse!("cluster {cluster:?}: {error}"),
            (outcome, None) => outcome,
        }
    }
}

#[derive(Default)]
pub struct Judgement {
    pub outcomes: Vec<Outcome>,
    /// The documents of the parts that held nothing.
    pub skipped: usize,
}

impl Judgement {
    pub fn into_outcome(self) -> Result<Outcome> {
        let skipped = self.skipped;
        Outcome::joined(self.outcomes).ok_or_else(|| Results::nothing_to_check(skipped))
    }
}

pub fn by_account(parts: &[Part]) -> BTreeMap<Option<&str>, Vec<&Part>> {
    let mut accounts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for part in parts {
        accounts.entry(part.account.as_deref()).or_default().push(part);
    }
    accounts
}
