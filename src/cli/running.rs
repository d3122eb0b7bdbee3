//! `shiftvet plan --running`: reads each cluster of a run, and compares its files with it.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::cluster::ClusterFlags;
use super::fleet::{Judgement, Part, Run, SourceFlags};
use crate::check::changes::{self, Base, OldFaults, Relisted, Sides};
use crate::check::{Census, Context, Outcome, Results, Sight, Stage, check_files};
use crate::clouds::Facts;
use crate::error::{Error, Result, refuse};
use crate::finding::{Reason, Unverified};
use crate::input::cluster::{Snapshot, Target, client};
use crate::input::secret_names;

/// Reading one is all waiting.
const CLUSTERS_AT_ONCE: usize = 16;

/// A cluster's files, and what runs there or why that is not known.
struct Compared {
    head: Part,
    running: Result<Snapshot, Unread>,
}

struct Unread {
    why: String,
    blocks: bool,
}

struct Checked {
    base: Results,
    before: Census,
    head: Results,
}

pub fn plan(run: Run, flags: &ClusterFlags, sources: &SourceFlags) -> Result<Outcome> {
    let all = read(&run, flags)?;
    let mut accounts: BTreeMap<Option<&str>, Vec<&Compared>> = BTreeMap::new();
    all.iter().for_each(|compared| accounts.entry(compared.head.account.as_deref()).or_default().push(compared));
    let against = Base::Cluster { fails_on_drift: run.settings.strict };
    let base: Arc<str> = "the cluster".into();
    let mut judgement = Judgement::default();
    for (account, clusters) in accounts {
        let mut source = sources.fact_source(&run, account)?;
        let all_checked = source.settle(|facts| Ok(compare(account, against, &clusters, facts)))?;
        for (Compared { head: part, .. }, checked) in clusters.into_iter().zip(all_checked) {
            let outcome = run.policy_for(part).apply(checked.base, &part.context, &source).ok();
            let policy = run.policy_for(part).excusing(OldFaults { base: base.clone(), outcome });
            run.conclude(part, checked.head, policy, &source, &mut judgement)?;
        }
    }
    judgement.into_outcome()
}

fn read(run: &Run, flags: &ClusterFlags) -> Result<Vec<Compared>> {
    let chosen = run.chosen_clusters()?;
    let paths = run.flags.paths.iter().chain(chosen.iter().flat_map(|cluster| &cluster.paths));
    for path in paths.filter(|path| path.as_os_str() != "-") {
        path.metadata().map_err(Error::io("read", path))?;
    }
    let parts = run.read(&chosen)?;
    let listed = parts.iter().filter(|part| part.cluster.is_some()).count();
    if listed > 1 && flags.target().context.is_some() {
        refuse!("--context is for one cluster; choose that with --cluster, or give each a `context` in the settings");
    }
    let timeout = run.shared.access().timeout;
    let read_one = |part: &Part| {
        client::snapshot(&target_of(part, listed, run, flags)?, timeout).map_err(|why| unread(why.to_string(), true))
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(parts.len().clamp(1, CLUSTERS_AT_ONCE)).build();
    let pool = pool.map_err(|cause| Error::Refused(format!("cannot start threads: {cause}")))?;
    let snapshots: Vec<_> = pool.install(|| parts.par_iter().map(read_one).collect());

    let mut all = Vec::new();
    for (mut head, running) in parts.into_iter().zip(snapshots) {
        match &running {
            Err(Unread { why, .. }) if listed == 0 => refuse!("{why}"),
            Err(_) => {}
            Ok(snapshot) => {
                let mut cluster = snapshot.cluster.clone();
                cluster
                    .secrets
                    .iter_mut()
                    .for_each(|secrets| secrets.names.extend(secret_names(&head.inputs.repository.sources)));
                let context = head.context.in_cluster(cluster);
                head.context =
                    Context { stage: Stage::Installed, unread_kinds: snapshot.unread_kinds.clone(), ..context };
            }
        }
        all.push(Compared { head, running });
    }
    Ok(all)
}

fn unread(why: String, blocks: bool) -> Unread {
    Unread { why, blocks }
}

/// The current context may be any cluster's, so it never stands in for one of the settings' several.
fn target_of(part: &Part, listed: usize, run: &Run, flags: &ClusterFlags) -> Result<Target, Unread> {
    let (all, target) = (&run.settings.fleet.clusters, flags.target());
    let Some(cluster) = all.iter().find(|cluster| Some(&cluster.name) == part.cluster.as_ref()) else {
        return if listed == 0 {
            Ok(target)
        } else {
            Err(unread("these files are of no cluster in the settings".into(), false))
        };
    };
    match target.context.clone().or(cluster.context.clone()) {
        _ if cluster.is_installed == Some(false) => {
            Err(unread("the settings say that it is not installed".into(), false))
        }
        None if all.len() > 1 => Err(unread("the cluster has no `context` in the settings".into(), true)),
        context => Ok(Target { context, ..target }),
    }
}

fn compare(account: Option<&str>, against: Base, clusters: &[&Compared], facts: &Facts) -> Vec<Checked> {
    let check = |Compared { head: part, running }: &Compared| {
        let mut head = part.check(facts);
        let mut base = Results::default();
        match running {
            Ok(snapshot) => {
                base = check_files(&snapshot.files, &Context { sight: Sight::Cluster, ..part.context.clone() }, facts);
                let of_masters =
                    snapshot.files.iter().filter(|file| file.text.contains("cluster-api-machine-role: master"));
                head.witnesses = check_files(&of_masters.cloned().collect::<Vec<_>>(), &part.context, facts).objects;
                head.add_unverified(snapshot.gaps.iter().cloned());
            }
            Err(Unread { why, blocks }) => {
                // Without them, there is nothing to compare.
                drop(Census::take_from(&mut head));
                let entry = Unverified::new("what runs", Reason::Unlinked(why.clone()), None);
                head.add_unverified([Unverified { blocking: *blocks, ..entry }]);
            }
        }
        Checked { before: Census::take_from(&mut base), base, head }
    };
    let mut all_checked: Vec<Checked> = clusters.par_iter().copied().map(check).collect();
    let (mut sides, mut running) = (Vec::new(), Vec::new());
    for (compared, Checked { base, before, head }) in
        clusters.iter().zip(&mut all_checked).filter(|(one, _)| one.running.is_ok())
    {
        let (cluster, context) = (compared.head.cluster.as_ref(), &compared.head.context);
        running.push((cluster, &*before));
        sides.push(Sides { against, cluster, context, relisted: Relisted::default(), base, before, head });
    }
    changes::compare(account, sides, running.into_iter(), facts);
    all_checked
}
