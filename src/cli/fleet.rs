//! The flags that say what a repository holds, and its division into clusters and accounts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::inputs::NamedInputs;
use super::shared::{Shared, policy};
use crate::check::quota::{self, Tenant};
use crate::check::{Context, Counting, Outcome, Policy, Results, Stage};
use crate::clouds::{FactSource, Facts};
use crate::error::{Error, Result, refuse};
use crate::files::is_same_file;
use crate::finding::suggest;
use crate::input::repository::{Reading, Taken};
use crate::input::{Excludes, Strictly};
use crate::install_dir::before_install;
use crate::settings::{Cluster, Settings};

#[derive(Clone, clap::Args)]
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

/// Where the answers come from.
#[derive(clap::Args)]
pub struct SourceFlags {
    /// Run only the rules that need no cloud
    #[arg(long, conflicts_with = "facts")]
    pub offline: bool,
    /// Ask the cloud even for an account that has a facts file in shiftvet.yaml
    #[arg(long, conflicts_with_all = ["facts", "offline"])]
    pub live: bool,
}

impl SourceFlags {
    pub fn fact_source(&self, run: &Run, account: Option<&str>) -> Result<FactSource> {
        let recording = account.and_then(|name| Some((name, run.settings.fleet.accounts.get(name)?.facts.as_ref()?)));
        match recording.filter(|_| !self.live) {
            _ if self.offline => Ok(FactSource::offline()),
            _ if !run.shared.facts.is_empty() => run.shared.fact_source(),
            Some((name, file)) if !file.exists() => {
                refuse!(
                    "account {name:?} has no {} yet; record it with `shiftvet facts`, or use --live",
                    file.display()
                )
            }
            Some((_, file)) => FactSource::recorded(std::slice::from_ref(file)),
            None => run.live_source(account),
        }
    }
}

/// One cluster's inputs, or those that belong to none.
pub struct Part {
    pub cluster: Option<Arc<str>>,
    pub account: Option<String>,
    pub inputs: NamedInputs,
    pub context: Context,
}

/// What every part of a run is read with.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub flags: &'a FleetFlags,
    pub shared: &'a Shared,
    pub settings: &'a Settings,
    pub named_files: Strictly,
    pub offline: bool,
    pub tree: Tree,
}

/// Which files a run reads. Of two revisions, either may lack a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tree {
    /// The work tree, compared with nothing.
    Alone,
    Head,
    Base,
}

impl<'a> Run<'a> {
    pub fn new(flags: &'a FleetFlags, shared: &'a Shared, settings: &'a Settings) -> Self {
        Self { flags, shared, settings, named_files: Strictly::AsNamed, offline: false, tree: Tree::Alone }
    }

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
        let mut taken = Taken::default();
        let mut parts = self.read_clusters(clusters, &Taken::default(), &mut taken)?;
        parts.extend(self.read_rest(taken)?);
        Ok(parts)
    }

    /// Leaves out the files in `others`, and adds those that it reads to `taken`.
    pub fn read_clusters(&self, clusters: &[&Cluster], others: &Taken, taken: &mut Taken) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        for &cluster in clusters {
            let paths = self.paths_of(cluster)?;
            if !paths.is_empty() {
                let part = parts.push_mut(self.read_part(Some(cluster), &paths, others.clone())?);
                taken.extend(&part.inputs.repository.taken);
            }
        }
        Ok(parts)
    }

    pub fn read_rest(&self, taken: Taken) -> Result<Option<Part>> {
        let has_rest = self.flags.clusters.is_empty() && !self.flags.paths.is_empty();
        has_rest.then(|| self.read_part(None, &self.flags.paths, taken)).transpose()
    }

    /// Its own paths, narrowed by those on the command line.
    pub fn paths_of(&self, cluster: &Cluster) -> Result<Vec<PathBuf>> {
        let fleet = &self.settings.fleet;
        let facts = cluster.account.as_ref().and_then(|name| fleet.accounts.get(name)?.facts.as_ref());
        let mut decisive = cluster.helm_values.iter().chain(facts).chain([&fleet.file]);
        if self.flags.paths.is_empty()
            || decisive.any(|file| self.flags.paths.iter().any(|named| is_same_file(named, file)))
        {
            return Ok(cluster.paths.clone());
        }
        let real_path = |path: &PathBuf| match self.tree {
            Tree::Alone => path.canonicalize().map_err(Error::io("read", path)),
            Tree::Head | Tree::Base => Ok(real_or_intended(path)),
        };
        let own: Vec<PathBuf> = cluster.paths.iter().map(real_path).collect::<Result<_>>()?;
        let mut paths = Vec::new();
        for named in &self.flags.paths {
            let real = real_or_intended(named);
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

    pub fn read_part(&self, cluster: Option<&Cluster>, paths: &[PathBuf], taken: Taken) -> Result<Part> {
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
            is_exported: self.tree == Tree::Base,
        };
        let release = shared.openshift_version.or(cluster.and_then(|cluster| cluster.release));
        let paths: Vec<PathBuf> = paths
            .iter()
            .filter(|path| self.tree == Tree::Alone || path.as_os_str() == "-" || path.exists())
            .cloned()
            .collect();
        let inputs = NamedInputs::read(&paths, &reading)?;

        let mut context = Context { offline: self.offline, takes_other_platforms: true, ..shared.context(settings) };
        context.name_release(release);
        context.is_one_cluster = cluster.is_some();
        context.stage = match cluster {
            None | Some(Cluster { is_installed: Some(false), .. }) => Stage::Ahead,
            Some(Cluster { is_installed: Some(true), .. }) => Stage::Installed,
            Some(Cluster { context: Some(_), .. }) => Stage::Reachable,
            Some(_) => Stage::Unsaid,
        };
        context.counting = match self.tree {
            Tree::Alone if self.offline => Counting::Off,
            Tree::Alone => Counting::Machines,
            Tree::Head | Tree::Base => Counting::Changes,
        };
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
    pub fn judge(&self, parts: &[&Part], source: &mut FactSource, also: impl Fn(&Facts)) -> Result<Judgement> {
        let all_results: Vec<Results> = source.settle(|facts| {
            let mut all_results: Vec<Results> = parts.par_iter().map(|part| part.check(facts)).collect();
            let tenant = |(part, results): (&'_ &'_ Part, _)| Tenant { cluster: part.cluster.clone(), results };
            let mut tenants: Vec<Tenant> = parts.iter().zip(&mut all_results).map(tenant).collect();
            quota::hold_against_limits(parts.first().and_then(|part| part.account.as_deref()), &mut tenants, facts);
            also(facts);
            Ok(all_results)
        })?;
        let mut judgement = Judgement::default();
        for (part, results) in parts.iter().zip(all_results) {
            self.conclude(part, results, self.policy_for(part), source, &mut judgement)?;
        }
        Ok(judgement)
    }

    pub fn policy_for(&self, part: &Part) -> Policy<'a> {
        let mut policy = policy(self.settings);
        if !self.flags.clusters.is_empty() {
            policy = policy.for_some_objects();
        }
        for directory in &part.inputs.directories {
            policy = policy.with_override(before_install(directory));
        }
        policy
    }

    /// A part that holds nothing has no outcome, unless the settings say that it should hold something.
    pub fn conclude(
        &self,
        part: &Part,
        results: Results,
        policy: Policy,
        source: &FactSource,
        judgement: &mut Judgement,
    ) -> Result<()> {
        if results.is_empty() && results.refusals.is_empty() {
            let is_listed =
                |name: &&Arc<str>| self.settings.fleet.clusters.iter().any(|cluster| cluster.name == **name);
            if let Some(cluster) = part.cluster.as_ref().filter(|_| self.flags.paths.is_empty()).filter(is_listed) {
                refuse!("the paths of cluster {cluster:?} hold no install-config and no machine manifest");
            }
            judgement.skipped += results.skipped;
            return Ok(());
        }
        judgement.outcomes.push(match (policy.apply(results, &part.context, source), &part.cluster) {
            (Ok(outcome), Some(cluster)) => outcome.of_cluster(cluster),
            (Err(error), Some(cluster)) => refuse!("cluster {cluster:?}: {error}"),
            (outcome, None) => outcome?,
        });
        Ok(())
    }
}

impl Part {
    pub fn check(&self, facts: &Facts) -> Results {
        self.inputs.check(&self.context, facts)
    }
}

/// Without links or dots; for a path that does not exist, as far as that can be told.
fn real_or_intended(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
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
