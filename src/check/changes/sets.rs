//! What becomes of a MachineSet, a Machine, a MachinePool, or of whole clusters.

use super::fields::Edit;
use super::pairing::Pair;
use super::{Action, Change, DESTROYS, Demand, Effect, Machines};
use crate::check::Results;
use crate::check::declaration::{Clusters, Declaration, MachineGroup, Makes};
use crate::finding::{Finding, suggest};
use crate::openshift::Kind;
use crate::provider::share;

pub(super) fn effect(pair: &Pair) -> Effect {
    let (before, after) = (pair.before(), pair.after());
    let declaration = pair.either();
    // A patch that comes or goes changes its object, and neither makes nor removes it.
    let stays = pair.both().is_some() || declaration.is_patch();
    let edit = stays.then(|| Edit::between(before, after)).flatten();
    if let Some(((before, after), edit)) = pair.both().zip(edit.as_ref())
        && !before.is_partial()
        && !after.is_partial()
        && let refusals @ [_, ..] = edit.refusals(after).as_slice()
    {
        return Effect { results: Results::of_findings(refusals.to_vec()), ..Effect::default() };
    }
    let step = Step { before, after, stays, edit };
    let (machines, demands) = match &declaration.makes {
        Makes::Clusters(_) => step.of_clusters(),
        _ => step.of_groups(),
    };
    let change = step.change(declaration, machines);
    let is_as_before = pair.both().is_some_and(|(before, after)| {
        let was_as_large = |(old, new): (&MachineGroup, &MachineGroup)| {
            new.most <= old.most && new.uses == old.uses && new.zone == old.zone
        };
        let most_clusters = |side| clusters_of(Some(side)).map(|clusters| clusters.most);
        before.groups.len() == after.groups.len()
            && before.groups.iter().zip(&after.groups).all(was_as_large)
            && most_clusters(after) <= most_clusters(before)
    });
    let results = Results::of_findings(destruction(pair).into_iter().collect());
    Effect { change, demands, is_as_before, blame: None, results }
}

struct Step<'a> {
    before: Option<&'a Declaration>,
    after: Option<&'a Declaration>,
    /// The object is there on both sides.
    stays: bool,
    edit: Option<Edit>,
}

fn clusters_of(side: Option<&Declaration>) -> Option<&Clusters> {
    if let Makes::Clusters(clusters) = &side?.makes { Some(clusters) } else { None }
}

fn groups_of(side: Option<&Declaration>) -> &[MachineGroup] {
    side.map_or(&[], |declaration| &declaration.groups)
}

impl Step<'_> {
    /// Before and after, by `count_of`. `None` if one is not known, and they may differ.
    fn counts(&self, count_of: impl Fn(&Declaration) -> Option<i64>) -> Option<[i64; 2]> {
        let none = (!self.stays).then_some(0);
        match [self.before, self.after].map(|side| side.map_or(none, &count_of)) {
            [Some(before), Some(after)] => Some([before, after]),
            _ if self.stays && !self.edit.as_ref().is_some_and(Edit::changes_count) => Some([0, 0]),
            _ => None,
        }
    }

    fn of_groups(&self) -> (Option<Machines>, Vec<Demand>) {
        let Some([before, after]) = self.counts(|declaration| declaration.count) else { return (None, Vec::new()) };
        let (old, new) = (groups_of(self.before), groups_of(self.after));
        let is_pool = self.after.is_some_and(|after| after.name.kind == Kind::MachinePool);
        // A pool is a set for each zone. Any other set keeps its machines, wherever its template puts new ones.
        let moves =
            is_pool && !old.is_empty() && !old.iter().map(|group| &group.zone).eq(new.iter().map(|group| &group.zone));
        let running = |index: usize, group: &MachineGroup| match old.get(index) {
            _ if moves => old.iter().find(|old| old.zone == group.zone).map_or(0, |old| old.count),
            Some(old) => old.count,
            // What it was made from is not known, but its count is.
            None => share(before, index, new.len()),
        };
        let demand = |(index, group): (usize, &MachineGroup)| {
            let [count, most] = [group.count, group.most].map(|wanted| (wanted - running(index, group)).max(0));
            Demand { group: index, uses: group.uses.clone(), count, most }
        };
        let is_known = [self.before, self.after].into_iter().flatten().all(|side| side.count.is_some());
        let mut demands: Vec<Demand> = new.iter().enumerate().filter(|_| is_known).map(demand).collect();
        demands.retain(|demand| demand.most > 0);
        let mut machines = Machines::between(before, after);
        if moves && !new.is_empty() && is_known {
            machines.made = demands.iter().map(|demand| demand.count).sum();
            machines.removed = machines.made - (after - before);
        }
        (Some(machines), demands)
    }

    fn of_clusters(&self) -> (Option<Machines>, Vec<Demand>) {
        let Some([before, after]) = self.counts(|declaration| clusters_of(Some(declaration))?.count) else {
            return (None, Vec::new());
        };
        let clusters = Machines::between(before, after);
        let machines_in = |side: Option<&Declaration>, clusters: i64| match side {
            Some(side) if self.after.is_none() && leaves_its_cluster_running(side) => Some(0),
            // One that came installed never said how large it is.
            Some(side) if self.after.is_none() && side.count == Some(0) && clusters > 0 => None,
            Some(side) if clusters > 0 => side.count.map(|each| each.saturating_mul(clusters)),
            _ => Some(0),
        };
        let machines = machines_in(self.after, clusters.made).zip(machines_in(self.before, clusters.removed));
        let machines = machines.map(|(made, removed)| Machines { made, removed, replaced: 0 });

        let Some(install) = clusters_of(self.after).filter(|install| install.count.is_some()) else {
            return (machines, Vec::new());
        };
        let (count, most) = (clusters.made, (install.most.max(after) - before).max(0));
        let of_group = |(index, group): (usize, &MachineGroup)| {
            let [count, most] = [count, most].map(|clusters| clusters.saturating_mul(group.count));
            Demand { group: index, uses: group.uses.clone(), count, most }
        };
        let mut demands: Vec<Demand> = groups_of(self.after).iter().enumerate().map(of_group).collect();
        demands.push(Demand { group: 0, uses: install.other_uses.clone(), count, most });
        demands.extend(install.bootstrap.as_ref().map(|bootstrap| {
            let [count, most] = [count, most].map(|clusters| clusters.min(install.at_once));
            Demand { group: 0, uses: bootstrap.uses.clone(), count, most }
        }));
        demands.retain(|demand| demand.most > 0);
        (machines, demands)
    }

    fn change(&self, declaration: &Declaration, machines: Option<Machines>) -> Option<Change> {
        let fields = self.edit.as_ref().map(Edit::template_fields).unwrap_or_default();
        let (action, description) = match (self.stays, self.after) {
            (false, Some(new)) => (Action::Create, describe_new(new, machines)),
            (false, None) => (Action::Delete, describe_gone(declaration, machines)),
            _ if machines != Some(Machines::default()) => (Action::Scale, self.describe_scale(declaration, &fields)),
            _ if fields.is_empty() => return None,
            _ => (Action::Retemplate, self.describe_edit(declaration, &fields)),
        };
        let at = self.after.map(|after| after.at.clone());
        Some(Change { fields, at, ..Change::new(declaration, action, machines, description) })
    }

    fn describe_scale(&self, declaration: &Declaration, fields: &[String]) -> String {
        let count = |side: Option<&Declaration>| {
            let count = clusters_of(side).map_or(side.and_then(|side| side.count), |clusters| clusters.count);
            count.map_or("unknown".to_owned(), |count| count.to_string())
        };
        let what = if clusters_of(Some(declaration)).is_some() { "clusters".into() } else { sizes(declaration) };
        let scale = format!("{} -> {} {what}{}", count(self.before), count(self.after), allowance(declaration));
        if fields.is_empty() { scale } else { format!("{scale}; {}", self.describe_edit(declaration, fields)) }
    }

    fn describe_edit(&self, declaration: &Declaration, fields: &[String]) -> String {
        let resize = match [self.before, self.after].map(|side| side.filter(|side| !side.groups.is_empty()).map(sizes))
        {
            [Some(old), Some(new)] if old != new => format!(" ({old} -> {new})"),
            _ => String::new(),
        };
        let fields = format!("{}{resize}", suggest::list(fields));
        match declaration.name.kind {
            Kind::InstallConfig | Kind::ClusterDeployment => {
                format!("changes {fields}, which nothing reads after the install")
            }
            Kind::Machine => format!("changes {fields}; its instance stays as it is"),
            Kind::ClusterPool => format!("new clusters differ in {fields}"),
            _ => format!("only new machines differ, in {fields}"),
        }
    }
}

fn machines_text(count: i64) -> String {
    suggest::count(count as usize, "machine")
}

fn distinct<'g>(groups: &'g [MachineGroup], word: impl Fn(&'g MachineGroup) -> Option<&'g str>) -> Vec<&'g str> {
    let mut words: Vec<&str> = groups.iter().filter_map(word).filter(|word| !word.is_empty()).collect();
    words.sort_unstable();
    words.dedup();
    words
}

fn sizes(declaration: &Declaration) -> String {
    let sizes = distinct(&declaration.groups, |group| group.size.as_deref());
    if sizes.is_empty() { "machines".into() } else { suggest::list(sizes) }
}

fn allowance(declaration: &Declaration) -> String {
    let most: i64 = declaration.groups.iter().map(|group| group.most).sum();
    let is_autoscaled = declaration.groups.iter().any(|group| group.most > group.count);
    if is_autoscaled { format!(" (the autoscaler allows {most})") } else { String::new() }
}

fn describe_new(declaration: &Declaration, machines: Option<Machines>) -> String {
    let zones = distinct(&declaration.groups, |group| Some(&group.zone));
    let zones = if zones.is_empty() { String::new() } else { format!(" in {}", suggest::list(zones)) };
    match (clusters_of(Some(declaration)), machines) {
        (Some(Clusters { count: Some(0), .. }), _) => "installs no cluster".into(),
        (Some(_), Some(Machines { made: 0, .. })) => "adopts a cluster that is installed".into(),
        (Some(Clusters { count: Some(count), .. }), Some(machines)) => {
            let clusters = suggest::count(*count as usize, "cluster");
            format!("installs {clusters}: {}, with a bootstrap for each install", machines_text(machines.made))
        }
        (Some(_), _) => "installs an unknown number of machines".into(),
        (None, Some(machines)) => {
            format!("{} new {}{zones}{}", machines.made, sizes(declaration), allowance(declaration))
        }
        (None, None) => format!("an unknown number of new {}{zones}", sizes(declaration)),
    }
}

fn describe_gone(declaration: &Declaration, machines: Option<Machines>) -> String {
    let machines = machines.map_or("its machines".to_owned(), |machines| machines_text(machines.removed));
    match declaration.name.kind {
        Kind::InstallConfig => "goes; a cluster that was installed from it stays".into(),
        Kind::ClusterDeployment if leaves_its_cluster_running(declaration) => {
            "goes; `preserveOnDelete` keeps the cluster".into()
        }
        Kind::ClusterDeployment => "destroys the cluster".into(),
        Kind::ClusterPool => format!("destroys its unclaimed clusters, with {machines}"),
        _ => format!("drains and removes {machines}"),
    }
}

fn leaves_its_cluster_running(gone: &Declaration) -> bool {
    let is_preserved =
        || gone.written.as_ref().is_some_and(|written| written.object()["spec"]["preserveOnDelete"] == true);
    gone.name.kind == Kind::InstallConfig || is_preserved()
}

fn destruction(pair: &Pair) -> Option<Finding> {
    let Pair::Gone(gone) = pair else { return None };
    if gone.name.kind != Kind::ClusterDeployment || gone.is_patch() || leaves_its_cluster_running(gone) {
        return None;
    }
    let file = &gone.at.file;
    let text =
        format!("ClusterDeployment {} leaves {file}; when the hub follows, Hive destroys the cluster", gone.name.name);
    Some(Finding::new(&DESTROYS, None, text))
}
