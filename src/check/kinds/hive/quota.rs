//! What a cluster, or a pool of clusters, takes from its account's quotas.

use super::cluster::{Install, Owner};
use super::pool::{PoolSets, Set};
use crate::check::declaration::{Clusters, known_count};
use crate::check::{Context, Counting, Sight};
use crate::clouds::Listed;
use crate::finding::{Class, Reason, Report, suggest};
use crate::openshift::Role;
use crate::openshift::hive::ClusterPoolSpec;
use crate::openshift::install_config::MAX_REPLICAS;
use crate::provider::quota::Ledger;
use crate::provider::{MachineRules, share};
use crate::yaml::{Int, Origin};

/// Which of a pool's bounds counts.
#[derive(Clone, Copy)]
enum Bound {
    Least,
    Most,
}

pub(super) fn check<C: Listed>(
    owner: &Owner,
    install: Option<&mut Install<C>>,
    pools: &[PoolSets<C>],
    facts: &C::Facts,
    context: &Context,
    report: &mut Report,
) {
    if owner.is_installed() {
        let is_in_the_ledger = context.counting != Counting::Off && context.sight == Sight::Files;
        if !pools.is_empty() && !is_in_the_ledger {
            let why = Reason::Limitation("the cluster is installed, and which of their machines exist is not known");
            report.not_checked(format!("the quota for the pools of {}", owner.name()), why, owner.name());
        }
        return;
    }
    match (owner, install) {
        (Owner::Pool(pool), Some(install)) => check_cluster_pool(&pool.spec, install, pools, facts, report),
        (Owner::Pool(_), None) => {}
        (Owner::Deployment(_), install) => check_deployment(install, pools, facts, report),
    }
}

/// Hive makes the pools' machines once the install is over, and its bootstrap is gone.
fn check_deployment<C: Listed>(
    mut install: Option<&mut Install<C>>,
    pools: &[PoolSets<C>],
    facts: &C::Facts,
    report: &mut Report,
) {
    if let Some(Install { judging, config, planned }) = &mut install {
        judging.results.install_quota.extend(planned.hold_alone(config, &mut judging.report));
        if judging.report.has_error_of(Class::Quota) {
            return;
        }
    }
    if pools.is_empty() {
        return;
    }
    let balance = |bound, when, report: &mut Report| {
        let mut ledger = Ledger::default();
        claim_clusters(&mut ledger, 1, install.as_deref(), pools, bound, None, facts);
        ledger.balance_install(when, facts, report);
    };
    balance(Bound::Least, "for the cluster with its pools", report);
    report.as_warnings("", |report| balance(Bound::Most, "with every pool at its maximum", report));
}

/// `None` if each claim may add one.
fn most_clusters(spec: &ClusterPoolSpec) -> Option<i64> {
    let inventory = Some(spec.inventory.len() as i64).filter(|entries| *entries > 0);
    spec.max_size.if_present().map(|most| most.value).into_iter().chain(inventory).min()
}

fn installs_at_once(spec: &ClusterPoolSpec) -> i64 {
    spec.max_concurrent.if_present().map_or(spec.size.value, |most| most.value).min(spec.size.value)
}

/// The clusters that a ClusterPool keeps ready, and may come to hold.
pub(super) fn clusters_of(spec: &ClusterPoolSpec) -> Box<Clusters> {
    let most = most_clusters(spec).map(|most| most.clamp(0, MAX_REPLICAS));
    let count = known_count(&spec.size, 0).map(|size| size.min(most.unwrap_or(MAX_REPLICAS)));
    let at_once = installs_at_once(spec).max(0);
    Box::new(Clusters { count, most: most.or(count).unwrap_or_default(), at_once, ..*Clusters::one() })
}

fn check_cluster_pool<C: Listed>(
    spec: &ClusterPoolSpec,
    install: &Install<C>,
    pools: &[PoolSets<C>],
    facts: &C::Facts,
    report: &mut Report,
) {
    // Those that an export shows to exist are counted as used already.
    let existing = report.subject.find("status.size").and_then(|size| size.scalar()?.as_int()).unwrap_or_default();
    let most = most_clusters(spec);
    let balance = |clusters: i64, field: &Int, report: &mut Report| {
        let clusters = clusters.saturating_sub(existing).clamp(0, MAX_REPLICAS);
        let installs = installs_at_once(spec).clamp(0, clusters);
        let blame = if field.is_written() { field.origin } else { spec.inventory.origin };
        let mut ledger = Ledger::default();
        claim_clusters(&mut ledger, clusters, Some(install), pools, Bound::Least, Some(blame), facts);
        ledger.claim(&install.planned.plan.control_plane.bootstrap.quota_uses(facts), installs, blame);
        let when = format!(
            "for {}, with {}",
            suggest::count(clusters as usize, "cluster"),
            suggest::count(installs as usize, "bootstrap")
        );
        ledger.balance_install(&when, facts, report);
    };
    balance(most.map_or(spec.size.value, |most| most.min(spec.size.value)), &spec.size, report);
    match most {
        Some(most) => report.as_warnings("", |report| balance(most, &spec.max_size, report)),
        None if spec.max_size.is_unread() => {}
        None => {
            let why = Reason::Limitation("without `maxSize`, each claim adds a cluster");
            report.not_checked("the quota for the claimed clusters of a ClusterPool", why, &spec.size);
        }
    }
}

/// Claims for `clusters` that are alike. Without one field to `blame`, each pool's own count is blamed.
fn claim_clusters<C: Listed>(
    ledger: &mut Ledger,
    clusters: i64,
    install: Option<&Install<C>>,
    pools: &[PoolSets<C>],
    bound: Bound,
    blame: Option<Origin>,
    facts: &C::Facts,
) {
    let mut claim = |spec: &C::Spec, count: i64, own_blame: Origin| {
        ledger.claim(&spec.quota_uses(facts), count.clamp(0, MAX_REPLICAS) * clusters, blame.unwrap_or(own_blame));
    };
    // The install alone fits, so it is the pools that are too much.
    let largest_pool = pools.iter().max_by_key(|pool| pool.sets.iter().map(|set| set.count(bound)).sum::<i64>());
    let pools_blame = largest_pool.map_or(Origin::NOWHERE, |pool| pool.blame[bound as usize]);
    for pool in pools {
        pool.sets.iter().for_each(|set| claim(&set.spec, set.count(bound), pool.blame[bound as usize]));
    }
    let Some(Install { config, planned, .. }) = install else { return };
    let masters = planned.plan.control_plane.specs_by_domain();
    for (index, spec) in masters.iter().enumerate() {
        claim(spec, share(config.control_plane.replicas.value, index, masters.len()), pools_blame);
    }
    let is_taken_over = pools.iter().any(|pool| pool.takes_over);
    for set in planned.plan.sets.iter().filter(|set| !is_taken_over || set.role != Role::Worker) {
        claim(&set.spec, set.replicas.value, pools_blame);
    }
    ledger.claim(&planned.plan.quota_uses, clusters, blame.unwrap_or(pools_blame));
}

impl<S> Set<S> {
    fn count(&self, bound: Bound) -> i64 {
        match bound {
            Bound::Least => self.least,
            Bound::Most => self.most,
        }
    }
}
