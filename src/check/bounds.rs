//! How far the autoscalers may take each MachineSet.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use super::autoscaling::{Limits, USUAL_MASTERS};
use super::scaled_sets::{by_limits, scaled_sets};
use super::summary::ObjectSummary;
use crate::openshift::machine_api::CLUSTER_LABEL;
use crate::openshift::{Dimensions, Kind, Role};

/// By the place of the set among the objects.
type Bounds = BTreeMap<usize, RangeInclusive<i64>>;

/// Nodes, cores and MiB: what a ClusterAutoscaler limits.
type Amounts = [i64; 3];

/// The infra ID, and the carrier or the build.
type ClusterKey<'o> = (Option<&'o str>, Option<&'o str>);

pub(super) fn of_sets(objects: &[ObjectSummary]) -> Bounds {
    let scaled = scaled_sets(objects);
    let mut bounds: Bounds = scaled.iter().filter_map(|set| set.index.zip(set.bounds.clone())).collect();
    let limited = by_limits(objects, &scaled);
    if !limited.is_empty() {
        let sizes = cluster_sizes(objects, &bounds);
        for (limits, sets) in limited {
            lower_to(limits, sets.iter().filter_map(|set| set.index).collect(), objects, &sizes, &mut bounds);
        }
    }
    bounds
}

/// Any of the sets may be the one that grows. For a quota the worst is that its own sets get all the room, the
/// largest machines first.
fn lower_to(
    limits: &Limits,
    mut sets: Vec<usize>,
    objects: &[ObjectSummary],
    sizes: &HashMap<ClusterKey, Amounts>,
    all_bounds: &mut Bounds,
) {
    sets.sort_by_key(|index| (Reverse(amounts_of(objects[*index].dimensions)), *index));
    sets.dedup();
    let mut rooms: HashMap<Vec<&str>, Amounts> = HashMap::new();
    // A Node has at least one GPU, so no more Nodes than this fit.
    let mut gpu_rooms: HashMap<&str, i64> =
        limits.gpus.iter().filter_map(|gpu| Some((gpu.kind.as_str(), gpu.limit.as_ref()?.most))).collect();
    for (index, set) in sets.iter().map(|index| (index, &objects[*index])) {
        if let Some(room) = set.accelerator().and_then(|kind| gpu_rooms.get_mut(kind)) {
            *room = room.saturating_sub(count_of(set, all_bounds.get(index)));
        }
    }
    for index in sets {
        let (set, Some(bounds)) = (&objects[index], all_bounds.get_mut(&index)) else { continue };
        let size = sizes.get(&cluster_of(set)).copied().unwrap_or_default();
        let room = rooms.entry(quotas_of(set)).or_insert_with(|| room_within(limits, size));
        let (count, each) = (count_of(set, Some(bounds)), amounts_of(set.dimensions));
        let fitting = room.iter().zip(each).filter_map(|(room, each)| room.checked_div(each));
        let gpu_room = set.accelerator().and_then(|kind| gpu_rooms.get_mut(kind));
        let growth = fitting.chain(gpu_room.as_deref().copied()).fold(bounds.end() - count, i64::min).max(0);
        add(room, each, -growth);
        gpu_room.into_iter().for_each(|room| *room -= growth);
        *bounds = *bounds.start()..=count + growth;
    }
}

fn room_within(limits: &Limits, [nodes, cores, memory_mib]: Amounts) -> Amounts {
    let limits = [(&limits.nodes, 1, nodes), (&limits.cores, 1, cores), (&limits.memory_gib, 1024, memory_mib)];
    limits.map(|(limit, unit, taken)| {
        limit.as_ref().map_or(i64::MAX, |limit| limit.most.saturating_mul(unit).saturating_sub(taken))
    })
}

/// What each cluster has at the least, before anything grows.
fn cluster_sizes<'o>(objects: &'o [ObjectSummary], bounds: &Bounds) -> HashMap<ClusterKey<'o>, Amounts> {
    let control_planes: HashMap<ClusterKey, &ObjectSummary> =
        objects.iter().filter(|object| object.kind == Kind::Cpms).map(|set| (cluster_of(set), set)).collect();
    let control_plane_of = |cluster: &ClusterKey| {
        let mut size = Amounts::default();
        match control_planes.get(cluster) {
            Some(set) => add(&mut size, amounts_of(set.dimensions), set.machines),
            None => add(&mut size, amounts_of(Some(Role::Master.minimum())), USUAL_MASTERS),
        }
        size
    };
    let mut sizes = HashMap::new();
    for (index, set) in objects.iter().enumerate().filter(|(_, object)| object.kind == Kind::MachineSet) {
        let size = sizes.entry(cluster_of(set)).or_insert_with_key(control_plane_of);
        add(size, amounts_of(set.dimensions), count_of(set, bounds.get(&index)));
    }
    sizes
}

fn cluster_of(object: &ObjectSummary) -> ClusterKey<'_> {
    (object.labels.get(CLUSTER_LABEL), object.bundle.as_deref())
}

fn count_of(set: &ObjectSummary, bounds: Option<&RangeInclusive<i64>>) -> i64 {
    bounds.filter(|_| !set.has_replicas).map_or(set.machines, |bounds| *bounds.start()).min(i32::MAX.into())
}

fn quotas_of(set: &ObjectSummary) -> Vec<&str> {
    let groups = set.declaration.iter().flat_map(|declaration| &declaration.groups);
    groups.flat_map(|group| &group.uses).map(|taken| taken.quota.as_str()).collect()
}

fn amounts_of(machine: Option<Dimensions>) -> Amounts {
    machine.map_or([1, 0, 0], |machine| [1, machine.vcpus, machine.memory_mib])
}

fn add(total: &mut Amounts, each: Amounts, count: i64) {
    for (total, each) in total.iter_mut().zip(each) {
        *total = total.saturating_add(each.saturating_mul(count));
    }
}
