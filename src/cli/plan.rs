//! `shiftvet plan`

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::cluster::ClusterFlags;
use super::fleet::{FleetFlags, Judgement, Part, Run, SourceFlags, Tree};
use super::revisions::{Compared, Revisions};
use super::shared::Shared;
use super::{running, terminal};
use crate::check::changes::{self, Base, OldFaults, Relisted, Sides};
use crate::check::{Census, Results, Status, quota};
use crate::clouds::{FactSource, Facts};
use crate::error::Result;
use crate::yaml::secrets::one_line;

/// Say what a change does to machines and quota, and fail only on the faults that it brings
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  shiftvet plan --base origin/main\n  \
    shiftvet plan --base origin/main . --expand --format markdown\n  shiftvet plan --running --strict")]
pub struct Plan {
    /// The Git revision that stands for what is running
    #[arg(long, value_name = "REF", required_unless_present = "running", conflicts_with_all = ["running", "ClusterFlags"])]
    base: Option<String>,
    /// Compare with what each cluster holds. With --strict, any difference fails the run
    #[arg(long)]
    running: bool,
    #[command(flatten)]
    fleet: FleetFlags,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
}

/// What one cluster comes to in both revisions.
struct Checked {
    base: Results,
    before: Census,
    head: Results,
}

impl Plan {
    pub fn run(self, shared: &Shared) -> Result<Status> {
        let settings = shared.settings()?;
        let run = Run { offline: self.source.offline, tree: Tree::Head, ..Run::new(&self.fleet, shared, &settings) };
        let Some(base) = &self.base else { return shared.report(&running::plan(run, &self.cluster, &self.source)?) };
        let revisions = Revisions::read(run, base)?;
        revisions.notes.iter().for_each(|note| terminal::note(&format!("note: {}\n", one_line(note))));

        let mut accounts: BTreeMap<Option<&str>, Vec<&Compared>> = BTreeMap::new();
        for compared in &revisions.compared {
            accounts.entry(compared.head.account.as_deref()).or_default().push(compared);
        }
        let base_run = Run { settings: &revisions.base_settings, ..run };
        let base: Arc<str> = base.as_str().into();
        let mut judgement = Judgement::default();
        for (account, clusters) in accounts {
            let has_left = clusters.iter().all(|compared| compared.head.context.offline);
            let mut source = if has_left { FactSource::offline() } else { self.source.fact_source(&run, account)? };
            let whole = revisions.whole.iter().filter(|part| part.account.as_deref() == account);
            let whole: Vec<&Part> = whole.collect();
            let all_checked = source.settle(|facts| Ok(compare(account, &clusters, &whole, facts)))?;
            for (compared, mut checked) in clusters.into_iter().zip(all_checked) {
                if compared.head.cluster.is_none() && !settings.fleet.clusters.is_empty() && !run.offline {
                    quota::list_unknown_account(&mut checked.head);
                }
                // A base that cannot be judged has no fault to excuse.
                let outcome = compared
                    .base
                    .as_ref()
                    .and_then(|part| base_run.policy_for(part).apply(checked.base, &part.context, &source).ok());
                let policy = run.policy_for(&compared.head).excusing(OldFaults { base: base.clone(), outcome });
                run.conclude(&compared.head, checked.head, policy, &source, &mut judgement)?;
            }
        }
        shared.report(&judgement.into_outcome()?)
    }
}

/// `whole` are the account's clusters, as the base has them, that are not compared or are compared only in part.
fn compare(account: Option<&str>, clusters: &[&Compared], whole: &[&Part], facts: &Facts) -> Vec<Checked> {
    let check = |compared: &&Compared| {
        let mut base = compared.base.as_ref().map(|part| part.check(facts)).unwrap_or_default();
        Checked { before: Census::take_from(&mut base), base, head: compared.head.check(facts) }
    };
    let mut all_checked: Vec<Checked> = clusters.par_iter().map(check).collect();
    let of_whole: Vec<Census> = whole.par_iter().map(|part| Census::take_from(&mut part.check(facts))).collect();

    let mut running: Vec<_> = whole.iter().map(|part| part.cluster.as_ref()).zip(&of_whole).collect();
    let mut sides = Vec::new();
    for (Compared { head: part, base: base_part }, Checked { base, before, head }) in
        clusters.iter().zip(&mut all_checked)
    {
        if whole.iter().all(|other| other.cluster != part.cluster) {
            running.push((part.cluster.as_ref(), before));
        }
        let listed = base_part.as_ref().map(|base| [base, part].map(|side| &side.inputs.repository.listed));
        let relisted = listed.map(Relisted::between).unwrap_or_default();
        sides.push(Sides {
            against: Base::Revision,
            cluster: part.cluster.as_ref(),
            context: &part.context,
            relisted,
            base,
            before,
            head,
        });
    }
    changes::compare(account, sides, running.into_iter(), facts);
    all_checked
}
