//! Hive's objects, which are linked by name and then checked one cluster at a time.

mod cluster;
mod cluster_pool;
mod owner;
mod pool;
mod quota;

use std::collections::{BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use super::{Judging, assumed_release, whole_must_have};
use crate::check::{Context, Results};
use crate::clouds::Facts;
use crate::finding::suggest;
use crate::input::Definition;
use crate::input::linked::{Directory, KnownSecret, ObjectName, Place, Target};
use crate::openshift::Kind;
use crate::openshift::install_config::InstallerRun;
use crate::yaml::Node;

pub use cluster_pool::FIRST_IMPLIED_NUMBER;
pub(super) use owner::check_patch;

/// A ClusterDeployment or a ClusterPool, and all that it names or that names it.
struct Group<'a> {
    owner: &'a Definition<'a>,
    config: ConfigLink<'a>,
    image_set: Target<&'a Definition<'a>>,
    /// The name of one that is in sight, if the link to a missing one is a slip for it.
    meant_image_set: Option<&'a str>,
    pools: Vec<&'a Definition<'a>>,
}

#[derive(Clone, Copy)]
enum ConfigLink<'a> {
    /// The owner names no Secret.
    None,
    To(Target<&'a Definition<'a>>),
    /// The Secret is there, and no install-config could be read from it.
    Unread(&'a KnownSecret),
}

fn place_of<'a>(definition: &'a Definition) -> Place<'a> {
    Place { file: definition.node.document.source.name(), bundle: definition.bundle.as_deref() }
}

/// The name of what `from` links to at one of `paths`, in its own namespace.
fn link(from: &Definition, paths: &[&str]) -> Option<ObjectName> {
    let name = paths.iter().find_map(|path| from.node.find(path)).map(Node::text).filter(|name| !name.is_empty())?;
    Some(ObjectName { name: name.to_owned(), ..ObjectName::of(from.node) })
}

/// `definitions` are Hive's objects and the install-configs in Secrets. Their documents need different numbers.
pub fn check_linked(
    definitions: Vec<Definition>,
    secrets: &[KnownSecret],
    context: &Context,
    facts: &Facts,
) -> Results {
    let context = &context.for_hive();
    let definitions: Vec<Definition> =
        definitions.into_iter().map(|one| whole_must_have(&one).unwrap_or(one)).collect();
    let of_kind = |kind: Kind| definitions.iter().filter(move |definition| definition.kind == kind);
    let directory_of = |kind, name: fn(&Definition) -> ObjectName| {
        Directory::new(of_kind(kind).map(|one| (name(one), place_of(one), one)))
    };
    let configs = directory_of(Kind::InstallConfig, |config| config.holder.clone().unwrap_or_default());
    let image_sets =
        directory_of(Kind::ClusterImageSet, |set| ObjectName { namespace: String::new(), ..ObjectName::of(set.node) });
    let deployments = directory_of(Kind::ClusterDeployment, |deployment| ObjectName::of(deployment.node));
    let secrets = Directory::new(secrets.iter().map(|secret| {
        (secret.name.clone(), Place { file: &secret.at.file, bundle: secret.bundle.as_deref() }, secret)
    }));

    let mut pools_by_deployment: HashMap<*const Definition, Vec<&Definition>> = HashMap::new();
    let mut lone_pools = Vec::new();
    for pool in of_kind(Kind::MachinePool) {
        match link(pool, &["spec.clusterDeploymentRef.name"]).map(|name| deployments.find(&name, place_of(pool))) {
            Some(Target::Found(deployment)) => pools_by_deployment.entry(deployment).or_default().push(pool),
            other => lone_pools.push((pool, other)),
        }
    }
    let image_set_names: BTreeSet<&str> =
        of_kind(Kind::ClusterImageSet).filter_map(|set| set.node.find("metadata.name")).map(Node::text).collect();
    let mut groups = Vec::new();
    for owner in of_kind(Kind::ClusterDeployment).chain(of_kind(Kind::ClusterPool)) {
        let from = place_of(owner);
        let secret =
            link(owner, &["spec.provisioning.installConfigSecretRef.name", "spec.installConfigSecretTemplateRef.name"]);
        let config = match secret.map(|name| (secrets.find(&name, from), configs.find(&name, from))) {
            None => ConfigLink::None,
            Some((Target::Found(secret), Target::Missing)) => ConfigLink::Unread(secret),
            // The nearest Secret of that name is not the one that holds this config.
            Some((Target::Found(secret), Target::Found(config)))
                if !secret.has_config_key || *secret.at.file != *place_of(config).file =>
            {
                ConfigLink::Unread(secret)
            }
            Some((_, config)) => ConfigLink::To(config),
        };
        let wanted =
            link(owner, &["spec.provisioning.imageSetRef.name", "spec.imageSetRef.name"]).map(|link| link.name);
        let find = |name: &String| image_sets.find(&ObjectName { namespace: String::new(), name: name.clone() }, from);
        let image_set = wanted.as_ref().map_or(Target::Missing, find);
        let missing = wanted.filter(|_| matches!(image_set, Target::Missing));
        groups.push(Group {
            owner,
            config,
            image_set,
            meant_image_set: missing.and_then(|name| slip_for(&name, &image_set_names)),
            pools: pools_by_deployment.remove(&std::ptr::from_ref(owner)).unwrap_or_default(),
        });
    }
    leave_configs_to_their_own_deployments(&mut groups);

    let linked: HashSet<*const Definition> =
        groups.iter().filter_map(Group::found_config).map(std::ptr::from_ref).collect();
    let lone_configs: Vec<&Definition> =
        of_kind(Kind::InstallConfig).filter(|config| !linked.contains(&std::ptr::from_ref(*config))).collect();
    let of_groups = groups.par_iter().map(|group| owner::check(group, context, facts));
    let of_pools = lone_pools.par_iter().map(|(pool, link)| pool::check_alone(pool, *link, context, facts));
    let of_configs = lone_configs.par_iter().map(|config| check_lone_config(config, context, facts));
    let mut results = of_groups.chain(of_pools).chain(of_configs).reduce(Results::default, Results::merge);
    let named_sets = groups.iter().filter_map(|group| {
        if let Target::Found(set) = group.image_set { Some(std::ptr::from_ref(set)) } else { None }
    });
    results.skipped += of_kind(Kind::ClusterImageSet).count() - named_sets.collect::<HashSet<_>>().len();
    results.forget_fixes();
    forget_repeats(&mut results);
    results
}

/// An install-config in a Secret is Hive's to run, even when the run does not hold its ClusterDeployment.
fn check_lone_config(config: &Definition, context: &Context, facts: &Facts) -> Results {
    let context = &Context { installer_run: InstallerRun::ByHive, ..context.clone() };
    assumed_release::explained(context, facts, |context, facts| Judging::alone(config, context, facts))
}

/// A name with other digits is another release's, which the hub may well have.
fn slip_for<'n>(name: &str, known: &BTreeSet<&'n str>) -> Option<&'n str> {
    let digits = |name: &str| name.chars().filter(char::is_ascii_digit).collect::<String>();
    let own_digits = digits(name);
    suggest::misspelling_of(name, known.iter().copied().filter(|other| digits(other) == own_digits))
}

/// Where no namespace ties them, a deployment whose Secret is not committed would find that of the folder next door.
fn leave_configs_to_their_own_deployments(groups: &mut [Group]) {
    let is_beside = |group: &Group, config| place_of(group.owner).nearness(place_of(config)).is_same_folder;
    let is_deployment = |group: &Group| group.owner.kind == Kind::ClusterDeployment;
    let deployments = groups.iter().filter(|group| is_deployment(group));
    let own_configs = deployments.filter_map(|group| group.found_config().filter(|config| is_beside(group, config)));
    let taken: HashSet<*const Definition> = own_configs.map(std::ptr::from_ref).collect();
    for group in groups.iter_mut().filter(|group| is_deployment(group)) {
        let Some(config) = group.found_config() else { continue };
        let namespace = ObjectName::of(group.owner.node).namespace;
        let is_tied =
            config.holder.as_ref().is_some_and(|secret| !namespace.is_empty() && secret.namespace == namespace);
        if !is_tied && !is_beside(group, config) && taken.contains(&std::ptr::from_ref(config)) {
            group.config = ConfigLink::To(Target::Missing);
        }
    }
}

impl<'a> Group<'a> {
    fn found_config(&self) -> Option<&'a Definition<'a>> {
        if let ConfigLink::To(Target::Found(config)) = self.config { Some(config) } else { None }
    }
}

/// Many ClusterPools may share one template, and many pools one region.
fn forget_repeats(results: &mut Results) {
    let mut seen = HashSet::new();
    results.findings.retain(|finding| {
        seen.insert((finding.rule.id, finding.location.as_ref().map(ToString::to_string), finding.message.clone()))
    });
    let mut seen = HashSet::new();
    let configs_before = results.listings.len();
    results.listings.retain(|one| {
        one.kind != Kind::InstallConfig.name() || seen.insert((one.file.clone(), one.line, one.name.clone()))
    });
    results.configs = results.configs.saturating_sub(configs_before - results.listings.len());
}
