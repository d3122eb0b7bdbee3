//! What becomes of a control plane: the rollout that `cpms` would forecast, from the base's set to the work tree's.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::Value;

use super::fields::Edit;
use super::pairing::Pair;
use super::{Action, Change, Demand, Effect, Machines, REPLACES};
use crate::check::census::Census;
use crate::check::cpms_update::{DISCARDED, check_update};
use crate::check::declaration::{Declaration, Makes, Owner, Written};
use crate::check::forecast::{Forecast, Forecaster};
use crate::check::kinds::account_for;
use crate::check::{Context, Results};
use crate::clouds::{Facts, Listed, on_cloud, platform_at, platform_of};
use crate::finding::{Finding, Report, Severity, suggest};
use crate::openshift::Kind;
use crate::openshift::machine_api::paths::{CPMS_FAILURE_DOMAINS, CPMS_PROVIDER_SPEC, MACHINE_PROVIDER_SPEC};
use crate::provider::quota::peaks;
use crate::provider::rollout::{Cpms, ExistingMachine, selects};
use crate::yaml::{Document, FieldPath, Location};

const STALE_MACHINES: &str = "The base's Machines are left out: they differ from its set, which has replaced them.";
const UNSEEN_MASTERS: &str = "replaces each master that differs from its template; none can be compared here";

/// The control-plane Machines of both revisions, by infra ID.
pub(super) struct Masters<'c> {
    before: HashMap<&'c str, Vec<&'c Declaration>>,
    after: HashMap<&'c str, Vec<&'c Declaration>>,
    /// The cluster has told them, so they are never out of date.
    are_running: bool,
}

impl<'c> Masters<'c> {
    pub fn new(before: &'c Census, after: &'c Census) -> Self {
        let by_cluster = |census: &'c Census| {
            let mut masters: HashMap<&str, Vec<&Declaration>> = HashMap::new();
            let is_master = |one: &&Declaration| matches!(one.makes, Makes::Machine(Owner::ControlPlane));
            for master in census.all().filter(is_master).filter(|one| !one.is_partial()) {
                masters.entry(&master.name.cluster).or_default().push(master);
            }
            masters
        };
        Self { before: by_cluster(before), after: by_cluster(after), are_running: false }
    }

    /// Whatever Git holds, the masters are the cluster's.
    pub fn running(cluster: &'c Census) -> Self {
        Self { are_running: true, ..Self::new(cluster, cluster) }
    }

    /// Whether the set speaks for its Machines. One that comes or goes takes no machine with it, and beside an
    /// Inactive one, masters are added and removed by hand.
    pub fn leave_it_to(&self, pair: &Pair) -> bool {
        let set = pair.either();
        let [masters_before, _] = self.of(set);
        let is_idle = !is_active(set) && !set.is_partial() && !masters_before.is_empty();
        set.name.kind != Kind::Cpms || (pair.both().is_some() && !is_idle)
    }

    fn of(&self, set: &Declaration) -> [&[&'c Declaration]; 2] {
        [&self.before, &self.after].map(|side| side.get(set.name.cluster.as_str()).map_or(&[][..], Vec::as_slice))
    }
}

fn is_active(set: &Declaration) -> bool {
    matches!(set.makes, Makes::ControlPlane { is_active: true })
}

/// Whether it replaces the Machines that differ from it, unasked.
fn rolls(set: &Value) -> bool {
    set["spec"]["state"] == "Active" && set["spec"]["strategy"]["type"] != "OnDelete"
}

pub(super) fn effect(pair: &Pair, masters: &Masters, context: &Context, facts: &Facts) -> Effect {
    let set = pair.either();
    let [masters_before, masters_after] = masters.of(set);
    // What a set said while it was not applied is still the best guess at the masters.
    let earlier = if let Pair::SwitchedOn(earlier, _) = pair { Some(*earlier) } else { pair.before() };
    let is_whole = [earlier, pair.after()].into_iter().flatten().all(|side| !side.is_partial());
    let edit = Edit::between(earlier, pair.after()).filter(|edit| edit.changes("spec"));
    let forecast_from =
        |before: &Declaration, machines| is_whole.then(|| forecast(before, set, machines, context, facts)).flatten();
    match (pair, edit) {
        (Pair::Gone(_), _) if !set.is_patch() => {
            plain(set, Action::Delete, "goes; its Machines stay, and nothing replaces one that is lost".into())
        }
        (Pair::New(_), _) | (Pair::SwitchedOn(..), None) if !set.is_patch() => {
            let rollout = (is_active(set) && !masters_before.is_empty()).then(|| forecast_from(set, masters_before));
            match rollout.flatten() {
                Some(rollout) if !rollout.forecast.rollout.is_empty() => rollout.effect(set, None),
                Some(_) => plain(set, Action::Create, "takes charge of the Machines, which match it".into()),
                None => adoption(set, masters_before.is_empty() && !masters_after.is_empty()),
            }
        }
        (_, Some(edit)) => {
            let Some(before) = earlier else { return unforeseen(set, &edit) };
            let was_rolling = pair.before().is_some_and(|before| !before.is_unenforced) && rolls(&edit.before);
            // Nothing writes the Machines of an earlier rollout back to Git.
            let are_stale =
                was_rolling && !masters.are_running && !outdated(before, masters_before, context, facts).is_empty();
            let masters = if are_stale { &[] } else { masters_before };
            let Some(mut rollout) = forecast_from(before, masters) else { return unforeseen(set, &edit) };
            if are_stale {
                rollout.notes.insert(0, STALE_MACHINES.into());
            }
            if masters.is_empty() && rolls(&edit.after) && !was_rolling && !set.is_unenforced && rollout.is_idle() {
                return blind_start(set, &edit, rollout);
            }
            rollout.effect(set, Some(&edit))
        }
        (_, None) if is_active(set) && has_edited_master(masters_before, masters_after) => {
            let [before, after] = [masters_before, masters_after].map(|masters| outdated(set, masters, context, facts));
            // Such as an edit that brings a stale Machine up to date.
            if after.is_subset(&before) {
                return Effect::default();
            }
            forecast_from(set, masters_after).map(|rollout| rollout.effect(set, None)).unwrap_or_default()
        }
        (_, None) => loss_of_masters(set, masters_before, masters_after),
    }
}

fn plain(set: &Declaration, action: Action, description: String) -> Effect {
    Effect { change: Some(Change::new(set, action, Some(Machines::default()), description)), ..Effect::default() }
}

fn warning(at: Location, text: String) -> Results {
    Results::of_findings(vec![Finding { location: Some(at), ..Finding::new(&REPLACES, None, text) }])
}

/// A set never makes a control plane. It takes over the one that the installer made.
fn adoption(set: &Declaration, comes_with_its_masters: bool) -> Effect {
    let mut effect = plain(set, Action::Create, "takes charge of the control plane that runs".into());
    if (is_active(set) || set.is_partial()) && !comes_with_its_masters {
        effect.results = warn_of_unseen_masters(set.place_of(&"spec.state".into()), "this set is new here, and");
    }
    effect
}

/// While a set was Inactive or `OnDelete`, its template may have moved away from the Machines.
fn blind_start(set: &Declaration, edit: &Edit, rollout: Rollout) -> Effect {
    let mut effect = rollout.effect(set, Some(edit));
    effect.results.append(warn_of_unseen_masters(first_changed_field(set, edit), "from now on, this set"));
    for change in effect.change.iter_mut() {
        (change.description, change.notes) = (UNSEEN_MASTERS.into(), Vec::new());
    }
    effect
}

fn warn_of_unseen_masters(at: Location, subject: &str) -> Results {
    let finding = Finding::new(&REPLACES, None, format!("{subject} {UNSEEN_MASTERS}"))
        .with_help("`shiftvet cpms --edited FILE` forecasts it against the cluster's own Machines");
    Results::of_findings(vec![Finding { location: Some(at), ..finding }])
}

/// The indexes of the masters that `set` would replace.
fn outdated(set: &Declaration, masters: &[&Declaration], context: &Context, facts: &Facts) -> BTreeSet<usize> {
    let own = (!set.is_partial()).then(|| forecast(set, set, masters, context, facts)).flatten();
    own.iter().flat_map(|own| &own.forecast.rollout).map(|step| step.index).collect()
}

/// For a set that is partial, or is of a platform whose providerSpec shiftvet cannot compare as the operator does.
fn unforeseen(set: &Declaration, edit: &Edit) -> Effect {
    let fields = edit.template_fields();
    let states = [&edit.before, &edit.after].map(|object| object["spec"]["state"].as_str());
    let is_activated = matches!(states, [before, Some("Active")] if before != Some("Active"));
    let was_on_delete = edit.before["spec"]["strategy"]["type"] == "OnDelete";
    let is_activated = is_activated || (was_on_delete && edit.changes("spec.strategy.type"));
    let may_act = is_active(set) || (set.is_partial() && states[1] != Some("Inactive"));
    let alters_machines = edit.changes(CPMS_PROVIDER_SPEC) || edit.changes(CPMS_FAILURE_DOMAINS);
    let mut effect = if may_act && (alters_machines || is_activated) {
        let cause = if alters_machines { suggest::list(&fields) } else { "activation".into() };
        let description =
            format!("may replace every control-plane machine, for {cause}; the rollout cannot be forecast");
        let machines = set.count.map(|replaced| Machines { replaced, ..Machines::default() });
        Effect {
            results: warning(first_changed_field(set, edit), format!("this change {description}")),
            change: Some(Change::new(set, Action::Replace, machines, description)),
            ..Effect::default()
        }
    } else {
        plain(set, Action::Retemplate, "replaces no machine".into())
    };
    effect.change.iter_mut().for_each(|change| change.fields.clone_from(&fields));
    effect
}

fn has_edited_master(before: &[&Declaration], after: &[&Declaration]) -> bool {
    let earlier: HashMap<&str, &Declaration> =
        before.iter().map(|master| (master.name.name.as_str(), *master)).collect();
    after.iter().any(|master| {
        let edit =
            earlier.get(master.name.name.as_str()).and_then(|earlier| Edit::between(Some(earlier), Some(master)));
        edit.is_some_and(|edit| edit.changes(MACHINE_PROVIDER_SPEC))
    })
}

/// Whether anything deletes a Machine that leaves Git depends on the tool that applies it.
fn loss_of_masters(set: &Declaration, before: &[&Declaration], after: &[&Declaration]) -> Effect {
    let mut gone: BTreeSet<&str> = before.iter().map(|master| master.name.name.as_str()).collect();
    after.iter().for_each(|master| _ = gone.remove(master.name.name.as_str()));
    if gone.is_empty() {
        return Effect::default();
    }
    let fate = if is_active(set) { "replaces" } else { "is Inactive, and does not replace" };
    let text =
        format!("if what leaves the repository is deleted from the cluster, this set {fate} {}", suggest::list(gone));
    Effect { results: warning(set.at.clone(), text), ..Effect::default() }
}

fn first_changed_field(set: &Declaration, edit: &Edit) -> Location {
    let first_below =
        |path: &str| edit.differences(path).into_iter().next().map(|below| FieldPath::from(path).join(below));
    let field = [CPMS_PROVIDER_SPEC, CPMS_FAILURE_DOMAINS, "spec"].into_iter().find_map(first_below);
    set.place_of(&field.unwrap_or_default())
}

struct Rollout {
    forecast: Forecast,
    notes: Vec<String>,
    /// What `cpms` would say of the update.
    results: Results,
    is_refused: bool,
}

/// `None` unless both sets are for one cloud that shiftvet knows.
fn forecast(
    before: &Declaration,
    after: &Declaration,
    masters: &[&Declaration],
    context: &Context,
    facts: &Facts,
) -> Option<Rollout> {
    let objects: Vec<Value> =
        [before, after].iter().chain(masters).filter_map(|one| one.written.as_deref()).map(Written::object).collect();
    let name = Arc::default();
    let documents: Vec<Document> =
        objects.iter().map(|object| Document::from_value(&name, object).ok()).collect::<Option<_>>()?;
    let [current, result, machines @ ..] = documents.as_slice() else { return None };
    let platform = platform_at(result.root(), CPMS_PROVIDER_SPEC)?;
    if platform_at(current.root(), CPMS_PROVIDER_SPEC) != Some(platform) {
        return None;
    }
    let mut report = Report::new(result.root());
    check_update(current.root(), &mut report);
    let is_refused = report.has_errors();
    let mut notes = Vec::new();
    let forecast = on_cloud!(platform, C => {
        let scope = after.groups.first().and_then(|group| Some(group.account.clone()?.1));
        let account = account_for::<C>(scope, facts);
        let forecaster = Forecaster::<C> { facts: &account.facts, release: context.named_release(), report: &mut report, notes: &mut notes };
        forecast_on(forecaster, current, machines)
    });
    let mut results = Results::default();
    results.absorb(report, context);
    // The documents above have no lines.
    results.places_mut().for_each(|at| *at = after.place_of(&at.field));
    for finding in results.findings.iter_mut().filter(|finding| *finding.rule == DISCARDED) {
        finding.help = Some("set `state: Active` in the same change".into());
    }
    Some(Rollout { forecast, notes, results, is_refused })
}

fn forecast_on<C: Listed>(mut forecaster: Forecaster<C>, current: &Document, machines: &[Document]) -> Forecast {
    let (current, result) = (Cpms::<C>::read(current.root()), Cpms::<C>::read(forecaster.report.subject));
    let selected = machines.iter().map(Document::root).filter(|machine| selects(&current.spec.selector, *machine));
    // What is wrong with them has been reported where they are written.
    let machines = ExistingMachine::<C>::read_all(selected, platform_of, &mut Vec::new());
    let machines: Vec<ExistingMachine<C>> = machines.into_iter().map(|(_, machine)| machine).collect();
    forecaster.forecast(&current, &result, &machines)
}

impl Rollout {
    fn is_idle(&self) -> bool {
        !self.is_refused && self.forecast.rollout.is_empty()
    }

    fn effect(self, set: &Declaration, edit: Option<&Edit>) -> Effect {
        let Self { forecast, notes, mut results, is_refused } = self;
        let fields = edit.map(Edit::template_fields).unwrap_or_default();
        if is_refused {
            return Effect { results, ..Effect::default() };
        }
        if !forecast.active || forecast.rollout.is_empty() {
            // What a rollout would run into does not happen.
            results.findings.iter_mut().for_each(|finding| finding.severity = Severity::Warning);
            let description =
                if forecast.active { "replaces no machine" } else { "is Inactive, so replaces no machine" };
            let change = Change::new(set, Action::Retemplate, Some(Machines::default()), description.into());
            return Effect { change: Some(Change { fields, notes, ..change }), results, ..Effect::default() };
        }
        let description = describe(&forecast);
        let at = edit.map_or_else(|| set.place_of(&CPMS_PROVIDER_SPEC.into()), |edit| first_changed_field(set, edit));
        results.append(warning(at.clone(), format!("this change {description}")));
        let demand = Demand { group: 0, uses: peaks(forecast.turnovers()), count: 1, most: 1 };
        let machines = Machines { replaced: forecast.rollout.len() as i64, ..Machines::default() };
        let change = Change::new(set, Action::Replace, Some(machines), description);
        let change = Change { fields, notes, at: Some(at.clone()), forecast: Some(forecast), ..change };
        Effect { change: Some(change), demands: vec![demand], is_as_before: false, blame: Some(at), results }
    }
}

fn describe(forecast: &Forecast) -> String {
    let machines = suggest::count(forecast.rollout.len(), "control-plane machine");
    let when = if forecast.on_delete { "each when you delete it" } else { "one at a time" };
    let resized = forecast.rollout.iter().find(|step| step.from.size != step.to.size && !step.from.size.is_empty());
    let mut causes: Vec<&str> = forecast.rollout.iter().map(|step| step.why.as_str()).collect();
    causes.dedup();
    let cause = resized.map_or_else(|| suggest::list(causes), |step| format!("{} -> {}", step.from.size, step.to.size));
    format!("replaces {machines}, {when}: {cause}")
}
