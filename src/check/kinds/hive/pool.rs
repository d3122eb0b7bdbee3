//! A MachinePool: it is expanded into sets, and their machines are checked like any others.

use std::collections::BTreeSet;

use super::super::provider_spec::{account_for, forget_questions};
use super::super::{Checker, Judging, MAX_POOL_ZONES};
use super::owner::list_other_platform;
use crate::check::declaration::{MachineGroup, Makes, known_count};
use crate::check::summary::Detail;
use crate::check::{Context, Results, Sight};
use crate::clouds::{Facts, Listed, on_cloud};
use crate::facts::Scope;
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::finding::{Reason, Report, suggest};
use crate::input::Definition;
use crate::input::linked::Target;
use crate::openshift::autoscaling::ACCELERATOR_LABEL;
use crate::openshift::hive::rules::{self, IDLE, LINK, MISMATCH, NamedPlatform, POOL_FAILS, WORKERS_DIFFER};
use crate::openshift::hive::{MachinePoolSpec, WORKER_POOL};
use crate::openshift::install_config::{Architecture, MAX_REPLICAS};
use crate::openshift::machine_api::Object;
use crate::openshift::{Kind, Role};
use crate::provider::hive::{HiveCluster, HivePlatform, HivePool, PlannedCluster};
use crate::provider::{Cloud, MachineRequest, MachineRules, PlannedMachineSet, PoolPlan, ProviderSpec, share};
use crate::yaml::{Field, Node, Origin, Text};

/// What is known of a pool's cluster.
pub(super) struct Cluster<'a, C: Cloud> {
    pub platform: &'a C::HivePlatform,
    pub config: Option<&'a C::Config>,
    pub install: Option<PlannedCluster<'a, C>>,
    pub metadata: Option<Node<'a>>,
    /// Of a cluster that is installed.
    pub infra_id: Option<&'a str>,
    /// The masters'.
    pub architecture: Option<Architecture>,
    pub facts: &'a C::Facts,
    /// Without it, `facts` know nothing, and the report says why.
    pub scope: Option<Scope>,
    /// Nothing says that it is installed.
    pub awaits_install: bool,
}

/// What a pool comes to.
pub(super) struct PoolSets<C: Cloud> {
    pub sets: Vec<Set<C::Spec>>,
    /// They take the place of the installer's worker sets.
    pub takes_over: bool,
    /// The fields that ask for the least and the most machines.
    pub blame: [Origin; 2],
}

pub(super) struct Set<S> {
    pub spec: S,
    pub least: i64,
    pub most: i64,
    maker: Maker,
}

#[derive(Clone, Copy, PartialEq)]
enum Maker {
    Hive,
    /// The set keeps the installer's providerSpec.
    Installer,
    /// It depends on zones that are not known.
    Either,
}

fn decode<'a>(judging: &mut Judging<'a>) -> (Object<MachinePoolSpec>, NamedPlatform<'a>) {
    let Judging { checker, report, results, .. } = judging;
    let (pool, mut summary) = checker.decode_object::<MachinePoolSpec>(report);
    rules::check_pool(&pool, report);
    summary.detail = pool.spec.labels.text(ACCELERATOR_LABEL).map(|kind| Box::new(Detail::Accelerator(kind.into())));
    summary.declaration = checker.declare(Makes::Pool { awaits_install: false }, known_count(pool.spec.least(), 0));
    results.objects.push(summary);
    let named = rules::named_platform(&pool.spec.platform, report);
    (pool, named)
}

fn decode_block<C: Cloud>(pool: &Object<MachinePoolSpec>, judging: &mut Judging) -> Field<C::HivePool> {
    let block: Field<C::HivePool> =
        judging.checker.decoder.decode(pool.spec.platform.block(C::PLATFORM), &mut judging.report);
    block.check(&pool.metadata.annotations, &mut judging.report);
    block
}

/// Only what Hive would refuse in the block.
fn check_block(pool: &Object<MachinePoolSpec>, named: NamedPlatform, judging: &mut Judging) {
    list_other_platform(named, &mut judging.report);
    if let NamedPlatform::Cloud(platform) = named {
        on_cloud!(platform, C => {
            decode_block::<C>(pool, judging);
        });
    }
}

pub(super) fn check_patch(judging: &mut Judging) {
    let (pool, named) = decode(judging);
    check_block(&pool, named, judging);
}

fn check_same_platform(
    pool: &Object<MachinePoolSpec>,
    own: NamedPlatform,
    clusters: NamedPlatform,
    report: &mut Report,
) {
    if let Some((own, clusters)) = own.key().zip(clusters.key()).filter(|(own, clusters)| own != clusters) {
        report
            .add(&MISMATCH, &pool.spec.platform, format!("is {own:?}, but its ClusterDeployment is for {clusters:?}"))
            .unresolved();
    }
}

/// For a pool whose cluster is on no cloud that shiftvet can ask.
pub(super) fn check_without_cloud(definition: &Definition, clusters: NamedPlatform, of_owner: &Checker) -> Results {
    let mut judging = Judging::begin(definition, of_owner.group, of_owner.context, of_owner.facts);
    let (pool, named) = decode(&mut judging);
    check_same_platform(&pool, named, clusters, &mut judging.report);
    check_block(&pool, named, &mut judging);
    if clusters == NamedPlatform::None {
        let why = Reason::Unlinked("the platform of its ClusterDeployment is not known".into());
        judging.report.not_checked(format!("the machines of pool {}", pool.metadata.name), why, &pool.spec.platform);
    }
    judging.finish()
}

/// `link` is `None` if it names no ClusterDeployment.
pub(super) fn check_alone(
    definition: &Definition,
    link: Option<Target<&Definition>>,
    context: &Context,
    facts: &Facts,
) -> Results {
    let mut judging = Judging::begin(definition, std::slice::from_ref(definition), context, facts);
    let (pool, named) = decode(&mut judging);
    if let Some(link) = link {
        report_lack_of_deployment(&pool.spec.cluster_deployment_ref.name, link, context, &mut judging.report);
    }
    let NamedPlatform::Cloud(platform) = named else {
        check_block(&pool, named, &mut judging);
        return judging.finish();
    };
    on_cloud!(platform, C => check_in_implied_cluster::<C>(&pool, &mut judging));
    judging.finish()
}

fn report_lack_of_deployment(field: &Text, link: Target<&Definition>, context: &Context, report: &mut Report) {
    let name = field.with(report.node(field).map_or("", Node::text).to_owned());
    let why = match (link, context.sight) {
        (Target::Ambiguous, _) => "several have that name; give each a namespace, or a folder with its pools",
        _ if context.sees_every(Kind::ClusterDeployment) => {
            report.add(&LINK, field, format!("there is no ClusterDeployment {name} in this namespace"));
            return;
        }
        (_, Sight::Files) => "it is not among the files, in the pool's namespace; a pool names its `metadata.name`",
        (_, Sight::OneObject | Sight::Cluster) => "it does not exist yet, or may not be read",
    };
    report.unverified(
        format!("ClusterDeployment {name}, and all that depends on it"),
        Reason::Unlinked(why.into()),
        field,
    );
}

fn check_in_implied_cluster<C: Listed>(pool: &Object<MachinePoolSpec>, judging: &mut Judging) {
    let block = decode_block::<C>(pool, judging);
    let Some(platform) = block.implied_platform() else { return };
    let scope = platform.scope(None, &judging.checker.context.account_name);
    let account = account_for::<C>(scope.clone(), judging.checker.facts);
    let facts = &account.facts;
    let cluster = Cluster::<C> {
        platform: &platform,
        config: None,
        install: None,
        metadata: None,
        infra_id: None,
        architecture: None,
        facts,
        scope,
        awaits_install: false,
    };
    check_sets(pool, &block, &cluster, judging);
}

pub(super) fn check_on<C: Listed>(judging: &mut Judging, cluster: &Cluster<C>) -> Option<PoolSets<C>> {
    let (pool, named) = decode(judging);
    if named != NamedPlatform::Cloud(C::PLATFORM) {
        check_same_platform(&pool, named, NamedPlatform::Cloud(C::PLATFORM), &mut judging.report);
        return None;
    }
    let block = decode_block::<C>(&pool, judging);
    if cluster.scope.is_none() {
        let why = Reason::Unlinked("the region or the account of its ClusterDeployment is not known".into());
        judging.report.not_checked(format!("the machines of pool {}", pool.metadata.name), why, &block);
    }
    check_sets(&pool, &block, cluster, judging)
}

fn check_sets<C: Listed>(
    pool: &Object<MachinePoolSpec>,
    block: &Field<C::HivePool>,
    cluster: &Cluster<C>,
    judging: &mut Judging,
) -> Option<PoolSets<C>> {
    let (spec, annotations) = (&pool.spec, &pool.metadata.annotations);
    let report = &mut judging.report;
    if let Some(zones) = block.zones().filter(|zones| zones.len() > MAX_POOL_ZONES) {
        report.add(&NOT_ALLOWED, zones, format!("is over the limit of {MAX_POOL_ZONES} zones"));
        return None;
    }
    let is_workers = spec.name.as_str() == WORKER_POOL || spec.name.is_unknown();
    let mut of_cluster = HiveCluster::<C> {
        platform: cluster.platform,
        config: cluster.config,
        metadata: cluster.metadata,
        annotations,
        // The installer picks the last five characters at random.
        infra_id: cluster.infra_id.unwrap_or("cluster-xxxxx"),
        // The workers' pool holds the installer's sets, which may have names of the user's own.
        exists: cluster.infra_id.is_some() && !is_workers,
        assumed: BTreeSet::new(),
    };
    let specs = block.if_present()?.expand(&mut of_cluster, cluster.facts, report);
    let mut sets = spread(spec, specs, report);
    let install = cluster.install.as_ref().filter(|_| !spec.name.is_unknown());
    let to_take_over = install.filter(|install| is_workers && !install.is_done);
    if let Some(install) = to_take_over {
        take_over(&mut sets, block.zones().is_none(), install, judging.is_implied, report);
    } else if is_workers && (install.is_some() || cluster.infra_id.is_some()) {
        sets.iter_mut().for_each(|set| set.maker = Maker::Either);
        let why = Reason::Limitation("they may be the installer's sets, with a network and an identity of their own");
        report.not_checked(format!("what the sets of pool {} name after the cluster", pool.metadata.name), why, block);
    }

    let architecture = cluster.architecture.filter(|_| !block.has_own_image(annotations)).map(Field::derived);
    let pool_zones: Vec<Text> = sets.iter().map(|set| set.spec.shape().zone).collect();
    let check_set = |set: &Set<C::Spec>, report: &mut Report| {
        let request = MachineRequest {
            role: Role::Worker,
            spec: &set.spec,
            release: judging.checker.context.release,
            is_installers: false,
            architecture: architecture.as_ref(),
            creates: &of_cluster.assumed,
            pool_zones: &pool_zones,
        };
        C::Spec::check_machine(&request, cluster.facts, report);
        if let Some(install) = install.filter(|_| set.maker == Maker::Hive) {
            block.check_against(&set.spec, install, cluster.facts, report);
        }
    };
    // A pool that has no machines today is still held to its first set.
    let count_is_known = spec.most().is_present() || spec.most().is_absent();
    let stays_empty = |(index, set): &(usize, &Set<C::Spec>)| {
        *index > 0 && set.most == 0 && count_is_known && !set.spec.shape().zone.is_written()
    };
    let (empty, used): (Vec<_>, Vec<_>) =
        sets.iter().enumerate().filter(|(_, set)| set.maker != Maker::Installer).partition(stays_empty);
    used.into_iter().for_each(|(_, set)| check_set(set, report));
    report.as_warnings("; no machine would be put there yet", |report| {
        empty.into_iter().for_each(|(_, set)| check_set(set, report))
    });
    if cluster.scope.is_none() {
        forget_questions(report);
    }

    for declaration in judging.results.declarations_mut() {
        let group = |set: &Set<C::Spec>| {
            MachineGroup::new::<C>(&set.spec, set.least, cluster.scope.clone(), judging.checker.facts).up_to(set.most)
        };
        declaration.groups = sets.iter().map(group).collect();
        declaration.makes = Makes::Pool { awaits_install: cluster.awaits_install };
    }
    let planned = sets.iter().map(|set| PlannedMachineSet::of_workers(set.spec.clone(), spec.least().with(set.least)));
    judging.results.pool_plans.push(PoolPlan::new(
        C::PLATFORM,
        &pool.metadata.name,
        &planned.collect::<Vec<_>>(),
        report,
    ));
    let blame = [spec.least(), spec.most()]
        .map(|count| if count.is_written() && !judging.is_implied { count.origin } else { Origin::NOWHERE });
    Some(PoolSets { sets, takes_over: to_take_over.is_some(), blame })
}

/// Each bound is spread by itself.
fn spread<S: ProviderSpec>(pool: &MachinePoolSpec, specs: Vec<S>, report: &mut Report) -> Vec<Set<S>> {
    let count = specs.len();
    let share_of = |total: i64, index| share(total.min(MAX_REPLICAS), index, count);
    let set = |(index, spec)| Set {
        spec,
        least: share_of(pool.least().value, index),
        most: share_of(pool.most().value, index),
        maker: Maker::Hive,
    };
    let sets: Vec<Set<S>> = specs.into_iter().enumerate().map(set).collect();
    let empty_zones = sets.iter().filter(|set| set.most == 0).map(|set| set.spec.shape().zone).filter(Text::is_written);
    let empty_zones: Vec<Text> = empty_zones.collect();
    if pool.autoscaling.is_present() && pool.most().value > 0 && !empty_zones.is_empty() {
        let text = format!("is below the number of zones, so no machine is ever put in {}", suggest::list(empty_zones));
        report.add(&IDLE, pool.most(), text);
    }
    sets
}

/// The pool named `worker` gets the installer's sets, matched by zone, and changes only their replicas.
fn take_over<C: Listed>(
    sets: &mut [Set<C::Spec>],
    is_zoneless: bool,
    install: &PlannedCluster<C>,
    is_implied: bool,
    report: &mut Report,
) {
    let installers: Vec<&PlannedMachineSet<C::Spec>> =
        install.plan.sets.iter().filter(|set| set.role == Role::Worker).collect();
    let (Some(first), Some(own)) = (installers.first(), sets.first().map(|set| set.spec.shape())) else { return };
    let zone_of = |spec: &C::Spec| spec.shape().zone;
    let theirs = first.spec.shape();
    if is_zoneless && theirs.zone.is_non_empty() {
        let text = "a pool has no zones here, so it cannot take over the install-config's sets, whose names it needs";
        report.add(&POOL_FAILS, report.subject, text).about("zones").related(&theirs.zone, "they have zones");
    }
    let specs = || installers.iter().map(|set| &set.spec).chain(sets.iter().map(|set| &set.spec));
    let zones_are_known = specs().all(|spec| zone_of(spec).is_non_empty());
    let is_kept = |zone: &Text| sets.iter().any(|set| zone_of(&set.spec) == *zone);
    let with_machines = installers.iter().filter(|set| zones_are_known && set.replicas.value > 0);
    let dropped: Vec<Text> = with_machines.map(|set| zone_of(&set.spec)).filter(|zone| !is_kept(zone)).collect();

    let mut added = Vec::new();
    for set in sets.iter_mut() {
        let zone = zone_of(&set.spec);
        let may_be_its_zone = |theirs: &Text| !zone.is_non_empty() || !theirs.is_non_empty();
        let in_its_zone = installers.iter().find(|installers| zone_of(&installers.spec) == zone);
        match in_its_zone.or_else(|| installers.iter().find(|installers| may_be_its_zone(&zone_of(&installers.spec)))) {
            Some(_) if in_its_zone.is_none() && zone.is_written() => set.maker = Maker::Either,
            Some(installers) => (set.spec, set.maker) = (installers.spec.clone(), Maker::Installer),
            None => added.extend((set.most > 0).then_some(zone)),
        }
    }
    if is_implied {
        if installers.iter().all(|set| set.replicas.is_written())
            && installers.iter().map(|set| set.replicas.value).sum::<i64>() != 3
        {
            let text = "each cluster gets three workers, whatever the template says";
            report
                .add(&WORKERS_DIFFER, report.subject, text)
                .related(&first.replicas, "overridden")
                .help("set `skipMachinePools: true`");
        }
        return;
    }
    let is_any_taken_over = sets.iter().any(|set| set.maker != Maker::Hive);
    for (noun, own, theirs) in [("type", &own.size, &theirs.size), ("disk", &own.disk, &theirs.disk)] {
        let is_known = own.is_non_empty() && theirs.is_non_empty();
        if is_any_taken_over
            && is_known
            && !own.eq_ignore_ascii_case(theirs)
            && (own.is_written() || theirs.is_written())
        {
            let text = format!("the pool's {noun} is {own}, but the sets that the installer makes keep {theirs}");
            report.add(&WORKERS_DIFFER, own, text).about(noun).related(theirs, "the install-config's");
        }
    }
    if !dropped.is_empty() {
        let text = format!("the pool lacks {}, so Hive deletes the installer's workers there", suggest::list(dropped));
        report.add(&WORKERS_DIFFER, &own.zone, text).about("dropped");
    } else if let Some(zone) = added.first().filter(|zone| !report.has_errors_at(*zone)) {
        let text = format!(
            "the install-config has no workers in {}, so Hive adds sets there from the pool",
            suggest::list(&added)
        );
        report.add(&WORKERS_DIFFER, zone, text).about("added");
    }
}
