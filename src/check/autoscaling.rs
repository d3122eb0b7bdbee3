//! Rules about the autoscalers together with the sets that they scale.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;

use super::scaled_sets::{ScaledSet, Sets, by_limits, scaled_sets};
use super::summary::{Detail, ObjectSummary};
use super::{Context, Results, Sight};
use crate::finding::{Finding, Reason, Severity, Unverified, suggest};
use crate::input::linked::Target;
use crate::openshift::autoscaling::ACCELERATOR_LABEL;
use crate::openshift::autoscaling::rules::{CAPPED, INEFFECTIVE, TARGET};
use crate::openshift::machine_api::names::is_label_value;
use crate::openshift::machine_api::{CLUSTER_LABEL, ROLE_LABEL};
use crate::openshift::{Dimensions, Kind, Role};
use crate::yaml::{Location, Text};

pub(super) const USUAL_MASTERS: i64 = 3;

/// A MachineAutoscaler.
pub struct Scaler {
    pub target: Text,
    pub target_at: Location,
    /// `None` unless both are known, and sound.
    pub bounds: Option<RangeInclusive<i64>>,
}

/// The ClusterAutoscaler's.
pub struct Limits {
    pub nodes: Option<Limit>,
    pub cores: Option<Limit>,
    pub memory_gib: Option<Limit>,
    pub gpus: Vec<GpuLimit>,
}

pub struct Limit {
    pub most: i64,
    pub at: Location,
}

pub struct GpuLimit {
    pub kind: Text,
    pub kind_at: Location,
    pub limit: Option<Limit>,
}

/// A MachineAutoscaler, and its set if that is in sight.
struct Scaled<'o> {
    object: &'o ObjectSummary,
    scaler: &'o Scaler,
    set: Option<&'o ObjectSummary>,
}

/// Machines that are alike, at their greatest number.
struct Nodes<'o> {
    most: i64,
    dimensions: Option<Dimensions>,
    accelerator: Option<&'o str>,
}

/// All objects, arranged so that each cluster's are found without a search.
struct Fleet<'o> {
    objects: &'o [ObjectSummary],
    /// The places among `objects` of those that are certain, by infra ID and bundle. Of several copies, the first.
    by_cluster: HashMap<(&'o str, Option<&'o str>), Vec<usize>>,
    accelerators: HashSet<&'o str>,
}

impl<'o> Fleet<'o> {
    fn of(objects: &'o [ObjectSummary]) -> Self {
        let mut by_cluster: HashMap<_, Vec<usize>> = HashMap::new();
        let mut seen = HashSet::new();
        for (index, object) in objects.iter().enumerate().filter(|(_, object)| object.is_certain) {
            let Some(cluster) = cluster_of(object) else { continue };
            if object.name.is_empty() || seen.insert((cluster, object.kind, &object.name)) {
                by_cluster.entry(cluster).or_default().push(index);
            }
        }
        Self { objects, by_cluster, accelerators: objects.iter().filter_map(ObjectSummary::accelerator).collect() }
    }

    /// The objects of the clusters that `sets` belong to, in their order.
    fn beside(&self, sets: impl Iterator<Item = &'o ObjectSummary>) -> Vec<&'o ObjectSummary> {
        let clusters: HashSet<_> = sets.filter_map(cluster_of).collect();
        let places: BTreeSet<&usize> =
            clusters.iter().filter_map(|cluster| self.by_cluster.get(cluster)).flatten().collect();
        places.into_iter().map(|index| &self.objects[*index]).collect()
    }
}

fn cluster_of(object: &ObjectSummary) -> Option<(&str, Option<&str>)> {
    Some((object.labels.get(CLUSTER_LABEL)?, object.bundle.as_deref()))
}

pub(super) fn check(objects: &[ObjectSummary], context: &Context) -> Results {
    let mut results = Results::default();
    let limits_of = |object: &'_ ObjectSummary| matches!(object.detail.as_deref(), Some(Detail::Limits(_)));
    if !objects.iter().any(|object| Kind::AUTOSCALERS.contains(&object.kind)) || context.sight == Sight::OneObject {
        return results;
    }
    let scaled = find_targets(objects, context, &mut results);
    check_shared_targets(&scaled, &mut results.findings);
    results.findings.extend(scaled.iter().filter_map(replicas_outside_bounds));

    if let Some(first) = scaled.first().filter(|_| !objects.iter().any(limits_of)) {
        report_lack_of_cluster_autoscaler(first.object, context, &mut results);
    }
    let fleet = Fleet::of(objects);
    for (limits, sets) in by_limits(objects, &scaled_sets(objects)) {
        check_limits(limits, &sets, &fleet, &mut results.findings);
    }
    results
}

fn find_targets<'o>(objects: &'o [ObjectSummary], context: &Context, results: &mut Results) -> Vec<Scaled<'o>> {
    let sets = Sets::among(objects);
    // Swapped letters or a lost hyphen are a slip. Any other near name may well be the set of the next zone.
    let letters_of = |name: &str| {
        let mut letters: Vec<char> = name.chars().filter(char::is_ascii_alphabetic).collect();
        letters.sort_unstable();
        letters.extend(name.chars().filter(char::is_ascii_digit));
        letters
    };
    let names = objects.iter().filter(|object| object.kind == Kind::MachineSet).map(|set| set.name.as_str());
    let by_letters: HashMap<Vec<char>, &str> = names.map(|name| (letters_of(name), name)).collect();
    let mut scaled = Vec::new();
    for object in objects {
        let Some(Detail::Scaler(scaler)) = object.detail.as_deref() else { continue };
        let Scaler { target, target_at, .. } = scaler;
        let found = sets.find(target, object);
        scaled.push(Scaled {
            object,
            scaler,
            set: if let Target::Found(set) = found { Some(&objects[set]) } else { None },
        });
        if !matches!(found, Target::Missing) {
            continue;
        }
        let meant = by_letters.get(&letters_of(target)).and_then(|name| suggest::misspelling_of(target, [*name]));
        let mut finding = Finding::new(&TARGET, Some(target_at.clone()), format!("there is no MachineSet {target}"));
        finding.help = meant.map(|name| format!("did you mean {name}?"));
        if context.sees_every(Kind::MachineSet) {
            results.findings.push(finding);
        } else if meant.is_some() {
            results.findings.push(Finding { severity: Severity::Warning, ..finding });
        } else {
            let why = Reason::Unlinked("it is not among the files, as the installer's own sets seldom are".into());
            let entry = Unverified::not_checked(
                format!("MachineSet {target}, which is to be scaled"),
                why,
                Some(target_at.clone()),
            );
            results.add_unverified([entry]);
        }
    }
    scaled
}

fn check_shared_targets(scaled: &[Scaled], findings: &mut Vec<Finding>) {
    let mut first_by_target = HashMap::new();
    for Scaled { object, scaler, set } in scaled.iter().filter(|one| one.object.is_certain) {
        // Two in separate folders may be for two clusters that share the set's file.
        let target = (scaler.target.as_str(), set.map(|set| (&set.file, set.position)));
        let first = *first_by_target.entry((object.folder(), &object.bundle, target)).or_insert(*object);
        if first.name != object.name {
            let text = format!(
                "MachineSet {} is held by the MachineAutoscaler at {} too; only one acts",
                scaler.target,
                first.location()
            );
            findings.push(Finding {
                severity: Severity::Warning,
                ..Finding::new(&TARGET, Some(scaler.target_at.clone()), text)
            });
        }
    }
}

fn replicas_outside_bounds(scaled: &Scaled) -> Option<Finding> {
    let bounds = scaled.scaler.bounds.as_ref()?;
    let replicas = scaled.set.filter(|set| set.has_replicas && set.is_certain)?.machines;
    let text = format!(
        "MachineSet {} has {}, outside {} to {}, and the autoscaler does not bring it within them",
        scaled.scaler.target,
        suggest::count(replicas as usize, "replica"),
        bounds.start(),
        bounds.end()
    );
    (!bounds.contains(&replicas)).then(|| Finding::new(&INEFFECTIVE, Some(scaled.scaler.target_at.clone()), text))
}

fn report_lack_of_cluster_autoscaler(first: &ObjectSummary, context: &Context, results: &mut Results) {
    if context.sees_every(Kind::ClusterAutoscaler) {
        let text = "does nothing, since the cluster has no ClusterAutoscaler";
        return results.findings.push(Finding::new(&INEFFECTIVE, Some(first.location()), text));
    }
    let why = Reason::Unlinked("it is not in sight, and no MachineAutoscaler acts without it".into());
    results.add_unverified([Unverified::not_checked("the ClusterAutoscaler", why, Some(first.location()))]);
}

fn check_limits<'o>(limits: &Limits, scaled: &[&ScaledSet<'o>], fleet: &Fleet<'o>, findings: &mut Vec<Finding>) {
    let nodes = nodes_at_their_most(scaled, fleet);
    let total = |each: &dyn Fn(&Nodes) -> i64| {
        nodes.iter().map(|nodes| nodes.most.saturating_mul(each(nodes))).fold(0, i64::saturating_add)
    };
    let mut hold = |limit: &Option<Limit>, needed: i64, unit: &str| {
        if let Some(Limit { most, at }) = limit.as_ref().filter(|limit| limit.most < needed) {
            let text = format!("is {most}, but with every set at its maximum the cluster has at least {needed} {unit}");
            findings.push(Finding::new(&CAPPED, Some(at.clone()), text));
        }
    };
    hold(&limits.nodes, total(&|_| 1), "Nodes, the control plane included");
    hold(
        &limits.cores,
        total(&|nodes| nodes.dimensions.map_or(0, |size| size.vcpus)),
        "cores, the control plane included",
    );
    let memory_mib = total(&|nodes| nodes.dimensions.map_or(0, |size| size.memory_mib));
    hold(&limits.memory_gib, memory_mib / 1024, "GiB, the control plane included");
    for gpu in &limits.gpus {
        hold(&gpu.limit, total(&|nodes| i64::from(nodes.accelerator == Some(gpu.kind.as_str()))), "such GPUs");
    }

    let all_sets_are_in_sight = scaled.iter().all(|one| one.index.is_some_and(|index| fleet.objects[index].is_certain));
    let is_labelled = |kind: &str| fleet.accelerators.contains(kind);
    for gpu in
        limits.gpus.iter().filter(|gpu| all_sets_are_in_sight && is_label_value(&gpu.kind) && !is_labelled(&gpu.kind))
    {
        let text =
            format!("no set gives its Nodes the label {ACCELERATOR_LABEL} with {}, so this limits nothing", gpu.kind);
        let help = "add the label under the set's `spec.template.spec.metadata.labels`";
        findings.push(Finding::new(&INEFFECTIVE, Some(gpu.kind_at.clone()), text).with_help(help));
    }
}

/// The scaled sets, the other sets of their cluster, and its control plane.
fn nodes_at_their_most<'o>(scaled: &[&ScaledSet<'o>], fleet: &Fleet<'o>) -> Vec<Nodes<'o>> {
    let nodes_of = |set: Option<&'o ObjectSummary>, most| Nodes {
        most,
        dimensions: set.and_then(|set| set.dimensions),
        accelerator: set.and_then(ObjectSummary::accelerator),
    };
    let mut counted = HashSet::new();
    let mut nodes = Vec::new();
    let set_of = |scaled: &ScaledSet| scaled.index.map(|index| &fleet.objects[index]);
    for one in scaled.iter().filter(|one| counted.insert(one.name)) {
        nodes.push(nodes_of(set_of(one), one.bounds.as_ref().map_or(0, |bounds| *bounds.end())));
    }
    let of_the_cluster = fleet.beside(scaled.iter().filter_map(|one| set_of(one)));
    let others = of_the_cluster.iter().filter(|object| object.kind == Kind::MachineSet && counted.insert(&object.name));
    nodes.extend(others.map(|set| nodes_of(Some(set), set.machines)));

    let is_master =
        |object: &&&ObjectSummary| object.kind == Kind::Machine && object.labels.get(ROLE_LABEL) == Some("master");
    let masters: Vec<Nodes> = of_the_cluster.iter().filter(is_master).map(|master| nodes_of(Some(master), 1)).collect();
    match of_the_cluster.iter().find(|object| object.kind == Kind::Cpms) {
        Some(control_plane) => nodes.push(nodes_of(Some(control_plane), control_plane.machines)),
        None if masters.is_empty() => {
            nodes.push(Nodes { most: USUAL_MASTERS, dimensions: Some(Role::Master.minimum()), accelerator: None })
        }
        None => nodes.extend(masters),
    }
    nodes
}
