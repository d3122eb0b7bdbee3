//! What going from a base to the work tree does to machines and quota.

mod control_plane;
mod fields;
mod installs;
mod old_faults;
mod pairing;
mod running;
mod sets;

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use installs::{HivesConfigs, restore_what_the_ledger_missed, take_findings_about_quota};
pub use old_faults::OldFaults;
use pairing::Pair;
pub use pairing::Relisted;
use schemars::JsonSchema;
use serde::Serialize;

use super::census::{Census, Owners};
use super::declaration::{Declaration, DefinitionName, Makes};
use super::fleet::DRIFT;
use super::forecast::Forecast;
use super::quota::{Accounting, Claimant, Tenant, list_gap};
use super::{Context, Results};
use crate::clouds::Facts;
use crate::finding::{Finding, Reason, rules, suggest};
use crate::input::Judged;
use crate::provider::quota::{OnTopOf, QuotaUse};
use crate::yaml::Location;

rules! {
    REPLACES = Warning "plan-replaces-control-plane" {
        class: Change,
        finds: "A change that replaces control-plane machines, or may.",
        breaks: "Each master is replaced in turn, and etcd's members with them. A rollout cannot be called off.",
        fix: "Read the rollout before you merge. With `--strict`, this fails the run.",
    }
    REFUSED = Error "plan-update-refused" {
        class: Change,
        finds: "A change to a field that cannot change: a MachineSet's `selector`, a MachinePool's `platform`, or a ClusterDeployment's `provisioning`.",
        breaks: "The cluster refuses the update, and Git no longer says what runs.",
        fix: "Keep the value, or make a new object under another name.",
    }
    DESTROYS = Warning "plan-destroys-cluster" {
        class: Change,
        finds: "A ClusterDeployment without `preserveOnDelete` that leaves the repository.",
        breaks: "When it is deleted from the hub, Hive destroys the cluster.",
        fix: "To keep the cluster, first merge `preserveOnDelete: true`.",
    }
    DRIFT_FROM_GIT = Warning "plan-drift" {
        class: Change,
        finds: "With `--running` and `--strict`, a definition that differs from what the cluster holds.",
        breaks: "The next sync undoes a change that was made by hand, or a merged change has not arrived.",
        fix: "Commit the change, or apply the definition.",
    }
    BASE_UNREAD = Warning "plan-base-unread" {
        class: Change,
        finds: "Definitions that seem new, beside a part of the base that could not be read or built.",
        breaks: "A change to what runs, even to the control plane, is shown as a creation.",
        fix: "Compare the two by hand. For a chart, commit its dependencies.",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Delete,
    Scale,
    Replace,
    Retemplate,
}

pub struct Change {
    /// The name in the settings, or else the definition's own word for it.
    pub cluster: String,
    pub name: DefinitionName,
    pub action: Action,
    /// `None` if the number is not known.
    pub machines: Option<Machines>,
    pub description: String,
    /// The fields of its template that differ.
    pub fields: Vec<String>,
    /// `None` for a definition that is gone.
    pub at: Option<Location>,
    pub forecast: Option<Forecast>,
    /// What the forecast assumes.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Machines {
    pub made: i64,
    pub removed: i64,
    pub replaced: i64,
}

/// What stands for what runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Revision,
    /// The cluster itself.
    Cluster {
        fails_on_drift: bool,
    },
}

/// One cluster in both revisions.
pub struct Sides<'a> {
    pub against: Base,
    pub cluster: Option<&'a Arc<str>>,
    /// The work tree's.
    pub context: &'a Context,
    pub relisted: Relisted,
    pub base: &'a Results,
    pub before: &'a Census,
    pub head: &'a mut Results,
}

/// What becomes of one definition.
#[derive(Default)]
struct Effect {
    change: Option<Change>,
    demands: Vec<Demand>,
    /// The autoscaler could have taken as much before.
    is_as_before: bool,
    /// Where to blame the demands, if not at the count.
    blame: Option<Location>,
    results: Results,
}

/// `uses`, taken `count` times in the account of the definition's group of that number.
struct Demand {
    group: usize,
    uses: Vec<QuotaUse>,
    count: i64,
    most: i64,
}

impl Change {
    fn new(declaration: &Declaration, action: Action, machines: Option<Machines>, description: String) -> Self {
        Self {
            cluster: declaration.name.cluster.to_string(),
            name: declaration.name.clone(),
            action,
            machines,
            description,
            fields: Vec::new(),
            at: (action != Action::Delete).then(|| declaration.at.clone()),
            forecast: None,
            notes: Vec::new(),
        }
    }

    /// The change in number, or for a replacement how many.
    pub fn number(&self) -> Option<i64> {
        let Machines { made, removed, replaced } = self.machines?;
        Some(if self.action == Action::Replace { replaced } else { made - removed })
    }

    /// A number that is not known may be one that does.
    pub(super) fn makes_machines(&self) -> bool {
        let may = || matches!(self.action, Action::Create | Action::Scale | Action::Replace);
        self.machines.map_or_else(may, |machines| machines.made > 0 || machines.replaced > 0)
    }
}

impl Effect {
    /// Only for comparing it with one that draws on the same quotas: now, and at the autoscalers' maximum.
    fn weight(&self) -> [i64; 2] {
        let weigh = |times: fn(&Demand) -> i64| {
            let uses = self.demands.iter().flat_map(|demand| demand.uses.iter().map(move |taken| (demand, taken)));
            uses.map(|(demand, taken)| taken.amount.saturating_mul(times(demand))).fold(0, i64::saturating_add)
        };
        [weigh(|demand| demand.count), weigh(|demand| demand.most)]
    }
}

impl Machines {
    fn between(before: i64, after: i64) -> Self {
        Self { made: (after - before).max(0), removed: (before - after).max(0), replaced: 0 }
    }
}

/// Adds the changes, their findings and the quota to each cluster's `head`. `running` is all that the base declares
/// in the account, also of clusters that are not compared.
pub fn compare<'c>(
    account: Option<&str>,
    mut clusters: Vec<Sides>,
    running: impl Iterator<Item = (Option<&'c Arc<str>>, &'c Census)>,
    facts: &Facts,
) {
    let afters: Vec<Census> = clusters.iter_mut().map(Sides::take_census).collect();
    let mut claims = Vec::new();
    let mut held_alone = Vec::new();
    let mut switched_on = HashSet::new();
    for (tenant, (sides, after)) in clusters.iter_mut().zip(&afters).enumerate() {
        sides.head.install_quota.clear();
        held_alone.push(take_findings_about_quota(sides, after));
        let is_one_cluster = sides.cluster.is_some() || sides.is_against_cluster();
        let mut pairs = pairing::pair(sides.before, after, is_one_cluster, &sides.relisted);
        if sides.is_against_cluster() {
            running::list_what_git_lacks(sides, &pairs);
            pairs.retain(|pair| !matches!(pair, Pair::Gone(_)));
        }
        for pair in &pairs {
            // A control plane runs whether or not its set is applied.
            if let Pair::SwitchedOn(before, _) = pair
                && !matches!(before.makes, Makes::ControlPlane { .. })
            {
                switched_on.insert((sides.cluster, &before.name, &before.at.file));
            }
        }
        claims.extend(compare_cluster(sides, &pairs, after, facts).into_iter().map(|claim| (tenant, claim)));
    }
    if clusters.iter().all(|sides| sides.context.offline) {
        return;
    }
    let mut accounting = Accounting::new(account, facts);
    for (cluster, census) in running {
        let did_not_run = |one: &Declaration| switched_on.contains(&(cluster, &one.name, &one.at.file));
        census.running_without(did_not_run).into_iter().for_each(|one| accounting.declare(one));
    }
    for (tenant, (declaration, effect)) in &claims {
        let at = effect.blame.as_ref().unwrap_or(&declaration.at);
        let claimant =
            accounting.admit(Claimant { tenant: *tenant, declaration, at, is_as_before: effect.is_as_before });
        for demand in &effect.demands {
            let Some(group) = declaration.groups.get(demand.group) else { continue };
            accounting.claim(group, &demand.uses, demand.count, demand.most, claimant);
        }
    }
    let mut tenants: Vec<Tenant> =
        clusters.into_iter().map(|sides| Tenant { cluster: sides.cluster.cloned(), results: sides.head }).collect();
    accounting.settle(OnTopOf::UsageOrDeclared, "for this change", &mut tenants);
    restore_what_the_ledger_missed(held_alone, &mut tenants);
}

/// Returns the definitions that want quota.
fn compare_cluster<'c>(
    sides: &mut Sides,
    pairs: &[Pair<'_, 'c>],
    after: &Census,
    facts: &Facts,
) -> Vec<(&'c Declaration, Effect)> {
    let before = sides.before;
    let masters = match sides.against {
        Base::Revision => control_plane::Masters::new(before, after),
        Base::Cluster { .. } => control_plane::Masters::running(before),
    };
    let owners = Owners::among(pairs.iter().filter(|pair| masters.leave_it_to(pair)).map(Pair::either));
    let unread = Unread::of(sides.head);
    let hives_configs = HivesConfigs::of(before);

    let mut claims = Vec::new();
    let mut told = HashSet::new();
    for pair in pairs {
        let declaration = pair.either();
        let is_no_change = match pair {
            Pair::Gone(gone) => unread.may_hold(&gone.name),
            Pair::New(new) => hives_configs.include(new) || installs::has_run(new, sides.context),
            Pair::SwitchedOn(..) | Pair::Kept(..) => false,
        };
        if is_no_change || owners.stand_for(declaration) {
            continue;
        }
        let mut effect = match declaration.makes {
            Makes::ControlPlane { .. } => control_plane::effect(pair, &masters, sides.context, facts),
            _ => sets::effect(pair),
        };
        if sides.is_against_cluster() {
            running::tell_other_differences(pair, &mut effect);
        }
        let outcome = effect.change.as_ref().map(|change| (change.description.clone(), change.fields.clone()));
        // Such as a source, and what is rendered from it.
        let is_told =
            declaration.name.is_unique() && !told.insert((&declaration.name, declaration.is_patch(), outcome));
        if !is_told {
            sides.head.append(std::mem::take(&mut effect.results));
            effect.change.take().into_iter().for_each(|change| sides.tell(change, pair));
        }
        claims.extend(pair.after().filter(|_| !effect.demands.is_empty()).map(|declaration| (declaration, effect)));
    }
    warn_of_unread_base(sides);
    if sides.against == (Base::Cluster { fails_on_drift: true }) {
        running::report_changes(sides);
    }
    keep_the_largest_of_each_object(&mut claims);
    claims
}

impl Sides<'_> {
    fn is_against_cluster(&self) -> bool {
        self.against != Base::Revision
    }

    fn take_census(&mut self) -> Census {
        let mut after = Census::take_from(self.head);
        if self.is_against_cluster() {
            running::align(self, &mut after);
        }
        after
    }

    fn tell(&mut self, mut change: Change, pair: &Pair) {
        let declaration = pair.either();
        if change.makes_machines() && !self.context.offline {
            let before = pair.before().filter(|_| change.machines.is_none() && declaration.gap().is_none());
            list_gap(declaration, before.unwrap_or(declaration).gap(), self.head);
        }
        if let Some(name) = self.cluster {
            change.cluster = name.to_string();
        }
        if declaration.is_unenforced {
            change.description += "; but its policy is not enforced";
        }
        self.head.changes.push(change);
    }
}

/// Overlays may define one object in several ways, of which one is applied.
fn keep_the_largest_of_each_object(claims: &mut Vec<(&Declaration, Effect)>) {
    claims.sort_by_cached_key(|(declaration, effect)| (&declaration.name, Reverse(effect.weight())));
    let mut seen = HashSet::new();
    claims.retain(|&(declaration, ref effect)| {
        let uses = effect.demands.iter().flat_map(|demand| &demand.uses);
        let quotas: BTreeSet<String> = uses.map(|taken| taken.quota.clone()).collect();
        !declaration.name.is_unique() || seen.insert((&declaration.name, declaration.is_patch(), quotas))
    });
}

/// A set that is edited differs from the Machines beside it, as a matter of course.
pub(super) fn forget_drift_that_a_change_tells(results: &mut Results) {
    let replacements = results.changes.iter().filter(|change| change.action == Action::Replace);
    let files: HashSet<&str> = replacements.filter_map(|change| Some(&*change.at.as_ref()?.file)).collect();
    results.findings.retain(|finding| *finding.rule != DRIFT || !files.contains(finding.file()));
}

/// The definitions of a revision that no rule has seen.
struct Unread {
    has_failed_build: bool,
    kinds_and_names: HashSet<(&'static str, String)>,
}

impl Unread {
    fn of(results: &Results) -> Self {
        let unjudged = results.listings.iter().filter(|listing| matches!(listing.judged, Judged::No { .. }));
        Self {
            has_failed_build: results.unverified.values().any(|entry| matches!(entry.why, Reason::NotBuilt(_))),
            kinds_and_names: unjudged.map(|listing| (listing.kind, listing.name.to_string())).collect(),
        }
    }

    fn may_hold(&self, name: &DefinitionName) -> bool {
        let is_listed = |spelling: &str| self.kinds_and_names.contains(&(name.kind.name(), spelling.to_owned()));
        self.has_failed_build || is_listed(&name.name) || is_listed("")
    }
}

fn warn_of_unread_base(sides: &mut Sides) {
    let unread = Unread::of(sides.base);
    let is_doubtful = |change: &&Change| change.action == Action::Create && unread.may_hold(&change.name);
    let doubtful: Vec<&Change> = sides.head.changes.iter().filter(is_doubtful).collect();
    let Some(first) = doubtful.first() else { return };
    let names =
        suggest::list(doubtful.iter().map(|change| format!("{} {}", change.name.kind.name(), change.name.name)));
    let text = format!("the base could not be read or built whole, so {names} may run already, and not be new");
    let finding = Finding { location: first.at.clone(), ..Finding::new(&BASE_UNREAD, None, text) };
    sides.head.findings.push(finding);
}
