//! What going from a base to the work tree does to machines and quota.

mod control_plane;
mod fields;
mod old_faults;
mod pairing;
mod sets;

use std::collections::HashSet;
use std::sync::Arc;

pub use old_faults::OldFaults;
use pairing::Pair;
use schemars::JsonSchema;
use serde::Serialize;

use super::census::{Census, Owners};
use super::declaration::{Declaration, DefinitionName, Makes};
use super::fleet::DRIFT;
use super::forecast::Forecast;
use super::quota::{Accounting, Claimant, Tenant, list_gap};
use super::{Context, Results};
use crate::clouds::Facts;
use crate::finding::{Class, DefinitionId, Finding, Reason, Severity, rules, suggest};
use crate::input::Judged;
use crate::openshift::Kind;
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
    BASE_UNREAD = Warning "plan-base-unread" {
        class: Change,
        finds: "Definitions that seem new, beside a part of the base that could not be read or built.",
        breaks: "A change to what runs, even to the control plane, is shown as a creation.",
        fix: "Compare the two by hand. For a chart, commit its dependencies.",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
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

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Machines {
    pub made: i64,
    pub removed: i64,
    pub replaced: i64,
}

/// One cluster in both revisions.
pub struct Sides<'a> {
    pub cluster: Option<&'a Arc<str>>,
    /// The work tree's.
    pub context: &'a Context,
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
            cluster: declaration.name.cluster.clone(),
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
    fn makes_machines(&self) -> bool {
        let may = || matches!(self.action, Action::Create | Action::Scale | Action::Replace);
        self.machines.map_or_else(may, |machines| machines.made > 0 || machines.replaced > 0)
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
    running: impl Iterator<Item = &'c Census>,
    facts: &Facts,
) {
    let afters: Vec<Census> = clusters.iter_mut().map(|sides| Census::take_from(sides.head)).collect();
    let mut claims = Vec::new();
    let mut held_alone = Vec::new();
    for (tenant, (sides, after)) in clusters.iter_mut().zip(&afters).enumerate() {
        sides.head.install_quota.clear();
        held_alone.push(take_findings_about_quota(sides));
        claims.extend(compare_cluster(sides, after, facts).into_iter().map(|claim| (tenant, claim)));
    }
    if clusters.iter().all(|sides| sides.context.offline) {
        return;
    }
    let mut accounting = Accounting::new(account, facts);
    running.for_each(|census| accounting.declare(census));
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
fn compare_cluster<'c>(sides: &mut Sides, after: &'c Census, facts: &Facts) -> Vec<(&'c Declaration, Effect)> {
    let before = sides.before;
    let pairs = pairing::pair(&before.0, &after.0, sides.cluster.is_some());
    let masters = control_plane::Masters::new(before, after);
    // A ControlPlaneMachineSet that comes or goes takes no machine with it, so then its Machines speak for themselves.
    let speaks_for_its_machines = |pair: &&Pair| pair.both().is_some() || pair.either().name.kind != Kind::Cpms;
    let owners = Owners::among(pairs.iter().filter(speaks_for_its_machines).map(Pair::either));
    let unread = Unread::of(sides.head);

    let mut claims = Vec::new();
    let mut told = HashSet::new();
    for pair in &pairs {
        let declaration = pair.either();
        if owners.stand_for(declaration) || (pair.after().is_none() && unread.may_hold(declaration)) {
            continue;
        }
        let mut effect = match declaration.makes {
            Makes::ControlPlane { .. } => control_plane::effect(pair, &masters, sides.context, facts),
            _ => sets::effect(pair),
        };
        let outcome = effect.change.as_ref().map(|change| (change.action, change.machines));
        // Such as a source, and what is rendered from it.
        if declaration.name.is_unique() && !told.insert((&declaration.name, declaration.is_patch(), outcome)) {
            continue;
        }
        sides.head.append(std::mem::take(&mut effect.results));
        if let Some(mut change) = effect.change.take() {
            if change.makes_machines() && !sides.context.offline {
                list_gap(declaration, sides.head);
            }
            if let Some(name) = sides.cluster {
                change.cluster = name.to_string();
            }
            sides.head.changes.push(change);
        }
        claims.extend(pair.after().filter(|_| !effect.demands.is_empty()).map(|declaration| (declaration, effect)));
    }
    warn_of_unread_base(sides);
    claims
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

    fn may_hold(&self, declaration: &Declaration) -> bool {
        self.may_hold_name(&declaration.name)
    }

    fn may_hold_name(&self, name: &DefinitionName) -> bool {
        let is_listed = |spelling: &str| self.kinds_and_names.contains(&(name.kind.name(), spelling.to_owned()));
        self.has_failed_build || is_listed(&name.name) || is_listed("")
    }
}

fn warn_of_unread_base(sides: &mut Sides) {
    let unread = Unread::of(sides.base);
    let is_doubtful = |change: &&Change| change.action == Action::Create && unread.may_hold_name(&change.name);
    let doubtful: Vec<&Change> = sides.head.changes.iter().filter(is_doubtful).collect();
    let Some(first) = doubtful.first() else { return };
    let names =
        suggest::list(doubtful.iter().map(|change| format!("{} {}", change.name.kind.name(), change.name.name)));
    let text = format!("the base could not be read or built whole, so {names} may run already, and not be new");
    let finding = Finding { location: first.at.clone(), ..Finding::new(&BASE_UNREAD, None, text) };
    sides.head.findings.push(finding);
}

/// `check` holds each install alone against what is free. One that the base had takes nothing more, so an
/// install-config's finding is an old one, and Hive's gives way to the ledger. Returns those of the new installs.
fn take_findings_about_quota(sides: &mut Sides) -> Vec<Finding> {
    let ids_of = |wanted: fn(Kind) -> bool| -> HashSet<DefinitionId> {
        sides.before.0.iter().filter(|one| wanted(one.name.kind)).map(|one| one.name.id()).collect()
    };
    let (configs, of_hive) = (ids_of(|kind| kind == Kind::InstallConfig), ids_of(Kind::is_of_hive));
    let is_of_a_definition = |finding: &mut Finding| finding.class == Class::Quota && finding.fingerprint.is_some();
    let findings: Vec<Finding> = sides.head.findings.extract_if(.., is_of_a_definition).collect();
    let mut of_new_installs = Vec::new();
    for finding in findings {
        let is_among = |ids: &HashSet<_>| finding.fingerprint.is_some_and(|print| ids.contains(&print.definition));
        if is_among(&configs) {
            sides.head.findings.push(Finding { severity: Severity::Warning, existed_before: true, ..finding });
        } else if !is_among(&of_hive) {
            of_new_installs.push(finding);
        }
    }
    of_new_installs
}

/// The installer may start more workers than Hive then keeps.
fn restore_what_the_ledger_missed(held_alone: Vec<Vec<Finding>>, tenants: &mut [Tenant]) {
    let all = tenants.iter().flat_map(|tenant| &tenant.results.findings);
    let of_ledger = all.filter(|finding| finding.class == Class::Quota && finding.fingerprint.is_none());
    let told: Vec<(String, bool)> = of_ledger.map(|finding| (finding.about.clone(), finding.is_error())).collect();
    let is_told = |finding: &Finding| {
        told.iter().any(|(quota, is_error)| *quota == finding.about && (*is_error || !finding.is_error()))
    };
    for (findings, tenant) in held_alone.into_iter().zip(tenants) {
        tenant.results.findings.extend(findings.into_iter().filter(|finding| !is_told(finding)));
    }
}
