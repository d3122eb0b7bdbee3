//! Reads a fleet twice, from the work tree and from a Git revision, and pairs its clusters.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::fleet::{Part, Run, Tree};
use crate::error::{Error, Result, refuse};
use crate::input::git::{Checkout, Export};
use crate::input::repository::Taken;
use crate::settings::{Cluster, DEFAULT_PATH, Settings};

pub struct Revisions {
    pub compared: Vec<Compared>,
    /// The base's clusters that are not compared, or only in part, but draw on the same quotas.
    pub whole: Vec<Part>,
    /// With the work tree's names for its clusters and their accounts.
    pub base_settings: Settings,
    pub notes: Vec<String>,
}

/// One cluster, or the files of none.
pub struct Compared {
    pub base: Option<Part>,
    pub head: Part,
}

impl Revisions {
    pub fn read(head: Run, revision: &str) -> Result<Self> {
        let chosen = head.chosen_clusters()?;
        let paths: Vec<&PathBuf> =
            head.flags.paths.iter().chain(chosen.iter().flat_map(|cluster| &cluster.paths)).collect();
        if head.flags.paths.iter().any(|path| path == Path::new("-")) {
            refuse!("`plan` compares files with a revision, so it takes no standard input; --expand builds both sides");
        }
        let checkout = Checkout::around(paths.first().map_or(Path::new("."), |path| path))?;
        if let Some(outside) = paths.iter().find(|path| checkout.portable_name(path).is_none()) {
            refuse!("{} is outside the Git repository, so the base has no counterpart of it", outside.display());
        }
        let commit = checkout.resolve(revision)?;
        let export = checkout.export(&commit)?;

        let mut notes: Vec<String> = export.gaps.iter().map(|gap| format!("{revision} {gap}")).collect();
        if !checkout.descends_from(&commit) {
            let has = if checkout.is_shallow() { "may have" } else { "has" };
            notes.push(format!("{revision} {has} commits that HEAD lacks, so what they changed shows as undone"));
        }
        let base_settings = base_settings(head.settings, &checkout, &export, revision, &mut notes);
        let mut flags = head.flags.clone();
        flags.paths = portable_names(&flags.paths, &checkout);
        let base = Run { flags: &flags, settings: &base_settings, tree: Tree::Base, ..head };
        let in_base: Vec<bool> = export.within(|| Ok(flags.paths.iter().map(|path| path.exists()).collect()))?;
        let of_head_alone = head.flags.paths.iter().zip(in_base).filter(|(_, is_in_base)| !is_in_base);
        let of_head_alone: Vec<&PathBuf> = of_head_alone.map(|(path, _)| path).collect();
        for path in &of_head_alone {
            notes.push(format!("{revision} has no {}; if it was moved, name its old path too", path.display()));
        }
        for path in of_head_alone.into_iter().chain(chosen.iter().flat_map(|cluster| &cluster.paths)) {
            path.metadata().map_err(Error::io("read", path))?;
        }

        let removed =
            missing_from(head.settings, base_settings.fleet.clusters.iter().filter(|_| flags.clusters.is_empty()));
        let heads = read_side(head, &chosen, Run { settings: &base_settings, ..head }, &removed)?;
        let head_settings = made_portable(head.settings.clone(), &checkout);
        let (bases, whole) = export
            .within(|| read_base(base, &head_settings))
            .map_err(|error| Error::Refused(format!("cannot read {revision}: {error}")))?;
        Ok(Self { compared: pair(bases, heads, head.settings), whole, base_settings, notes })
    }
}

/// The revision's own. If it has none that can be read, the work tree's stand in.
fn base_settings(
    head: &Settings,
    checkout: &Checkout,
    export: &Export,
    revision: &str,
    notes: &mut Vec<String>,
) -> Settings {
    let file = Some(head.fleet.file.as_path()).filter(|file| !file.as_os_str().is_empty());
    let file = checkout.portable_name(file.unwrap_or(Path::new(DEFAULT_PATH)));
    let own = export.within(|| file.filter(|file| file.exists()).map(|file| Settings::load(Some(&file))).transpose());
    let own = own.unwrap_or_else(|error| {
        notes.push(format!("{revision} is read with the work tree's settings, since its own have a fault: {error}"));
        None
    });
    let mut settings = made_portable(own.unwrap_or_else(|| head.clone()), checkout);
    // What is newly left out has not been deleted.
    settings.fleet.exclude.splice(..0, head.fleet.exclude.iter().cloned());
    align_clusters(&mut settings.fleet.clusters, &made_portable(head.clone(), checkout).fleet.clusters);
    settings
}

fn portable_names(paths: &[PathBuf], checkout: &Checkout) -> Vec<PathBuf> {
    paths.iter().filter_map(|path| checkout.portable_name(path)).collect()
}

/// An absolute path would lead from an export back into the work tree.
fn made_portable(mut settings: Settings, checkout: &Checkout) -> Settings {
    let portable =
        |path: &PathBuf| checkout.portable_name(path).or_else(|| std::path::absolute(path).ok()).unwrap_or_default();
    let fleet = &mut settings.fleet;
    (fleet.folder, fleet.file) = (portable(&fleet.folder), portable(&fleet.file));
    for cluster in &mut fleet.clusters {
        cluster.paths = portable_names(&cluster.paths, checkout);
        cluster.helm_values = cluster.helm_values.iter().map(portable).collect();
    }
    for facts in fleet.accounts.values_mut().filter_map(|account| account.facts.as_mut()) {
        *facts = portable(facts);
    }
    settings
}

/// A cluster is the same one if it has the same name, or has nothing new but its name.
fn align_clusters(base: &mut [Cluster], head: &[Cluster]) {
    let mut by_name: HashMap<&str, &Cluster> = head.iter().map(|cluster| (&*cluster.name, cluster)).collect();
    let mut successors: Vec<Option<&Cluster>> = base.iter().map(|old| by_name.remove(&*old.name)).collect();
    for (old, successor) in base.iter().zip(&mut successors).filter(|(_, successor)| successor.is_none()) {
        let is_renamed = |new: &&Cluster| {
            by_name.contains_key(&*new.name)
                && (&new.paths, &new.vars, &new.helm_values) == (&old.paths, &old.vars, &old.helm_values)
        };
        *successor = head.iter().find(is_renamed).and_then(|new| by_name.remove(&*new.name));
    }
    for (old, new) in base.iter_mut().zip(successors).filter_map(|(old, new)| Some((old, new?))) {
        (old.name, old.account) = (new.name.clone(), new.account.clone());
        // What is built cannot be compared with what is not.
        old.expand = new.expand;
    }
}

fn missing_from<'c>(settings: &Settings, clusters: impl Iterator<Item = &'c Cluster>) -> Vec<&'c Cluster> {
    clusters.filter(|cluster| settings.fleet.clusters.iter().all(|listed| listed.name != cluster.name)).collect()
}

/// Listing a cluster in the settings makes no machine, and unlisting it removes none. So a cluster that only the other
/// side lists is read with that side's settings, from the files that none of this side's clusters has.
fn read_side(own: Run, listed: &[&Cluster], other: Run, unlisted: &[&Cluster]) -> Result<Vec<Part>> {
    let mut taken = Taken::default();
    let mut parts = own.read_clusters(listed, &Taken::default(), &mut taken)?;
    parts.extend(other.read_clusters(unlisted, &taken.clone(), &mut taken)?);
    parts.extend(own.read_rest(taken)?);
    Ok(parts)
}

/// Returns the parts to compare, and [`Revisions::whole`].
fn read_base(base: Run, head_settings: &Settings) -> Result<(Vec<Part>, Vec<Part>)> {
    let named = &base.flags.clusters;
    let is_chosen = |cluster: &&Cluster| named.is_empty() || named.iter().any(|name| *name == *cluster.name);
    let all = &base.settings.fleet.clusters;
    let added = missing_from(base.settings, head_settings.fleet.clusters.iter().filter(is_chosen));
    // Which files the others have decides which are an added cluster's.
    let listed: Vec<&Cluster> = all.iter().filter(|cluster| is_chosen(cluster) || !added.is_empty()).collect();
    let parts = read_side(base, &listed, Run { settings: head_settings, ..base }, &added)?;

    let chosen = head_settings.fleet.clusters.iter().filter(is_chosen);
    let accounts: Vec<&Option<String>> = chosen.map(|cluster| &cluster.account).collect();
    let mut whole = Vec::new();
    for cluster in all.iter().filter(|cluster| !base.offline && accounts.contains(&&cluster.account)) {
        if !is_chosen(&cluster) || base.paths_of(cluster)? != cluster.paths {
            whole.push(base.read_part(Some(cluster), &cluster.paths, Taken::default())?);
        }
    }
    Ok((parts, whole))
}

fn pair(bases: Vec<Part>, heads: Vec<Part>, head_settings: &Settings) -> Vec<Compared> {
    let mut bases: HashMap<_, Part> = bases.into_iter().map(|part| (part.cluster.clone(), part)).collect();
    let compared = |mut head: Part| {
        let mut base = bases.remove(&head.cluster);
        // Its account has left with it, so nobody can be asked.
        if head.account.as_ref().is_some_and(|account| !head_settings.fleet.accounts.contains_key(account)) {
            base.iter_mut().chain([&mut head]).for_each(|part| part.context.offline = true);
        }
        Compared { base, head }
    };
    heads.into_iter().map(compared).collect()
}
