//! The sets that an autoscaler may grow, and the ClusterAutoscaler that limits them.

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;

use super::autoscaling::Limits;
use super::summary::{Detail, ObjectSummary};
use crate::input::linked::{Directory, ObjectName, Place, Target};
use crate::openshift::Kind;
use crate::openshift::machine_api::CLUSTER_LABEL;

pub(super) struct ScaledSet<'o> {
    pub name: &'o str,
    /// Its place among the objects, if it is in sight.
    pub index: Option<usize>,
    /// `None` unless both are known, and sound.
    pub bounds: Option<RangeInclusive<i64>>,
    /// Of what gives the bounds.
    place: Place<'o>,
}

pub(super) struct Sets<'o>(Directory<'o, usize>);

impl<'o> Sets<'o> {
    pub fn among(objects: &'o [ObjectSummary]) -> Self {
        let sets = objects.iter().enumerate().filter(|(_, object)| object.kind == Kind::MachineSet);
        Self(Directory::new(sets.map(|(index, set)| (named(&set.name), set.place(), index))))
    }

    /// The place among the objects of the one that `from` means.
    pub fn find(&self, name: &str, from: &ObjectSummary) -> Target<usize> {
        self.0.find(&named(name), from.place())
    }
}

fn named(name: &str) -> ObjectName {
    ObjectName { namespace: String::new(), name: name.to_owned() }
}

/// A MachineAutoscaler overwrites the bounds in its set's annotations.
pub(super) fn scaled_sets(objects: &[ObjectSummary]) -> Vec<ScaledSet<'_>> {
    let (mut scaled, mut sets) = (Vec::new(), None);
    for object in objects {
        let Some(Detail::Scaler(scaler)) = object.detail.as_deref() else { continue };
        let target = sets.get_or_insert_with(|| Sets::among(objects)).find(&scaler.target, object);
        let index = if let Target::Found(index) = target { Some(index) } else { None };
        scaled.push(ScaledSet { name: &scaler.target, index, bounds: scaler.bounds.clone(), place: object.place() });
    }
    let held: HashSet<usize> = scaled.iter().filter_map(|set| set.index).collect();
    for (index, set) in objects.iter().enumerate().filter(|(index, _)| !held.contains(index)) {
        if let Some((least, most)) = set.annotated_bounds {
            let bounds = Some(least.into()..=most.into());
            scaled.push(ScaledSet { name: &set.name, index: Some(index), bounds, place: set.place() });
        }
    }
    scaled
}

/// Each cluster's sets, with its limits. A ClusterAutoscaler names no cluster, so it is taken for that of the sets
/// nearest to it; for each of several that are as near, as when they share its file.
pub(super) fn by_limits<'s, 'o>(
    objects: &'o [ObjectSummary],
    scaled: &'s [ScaledSet<'o>],
) -> Vec<(&'o Limits, Vec<&'s ScaledSet<'o>>)> {
    let limits_in = |object: &'o ObjectSummary| match object.detail.as_deref()? {
        Detail::Limits(limits) => Some((object.place(), limits)),
        _ => None,
    };
    let autoscalers: Vec<(Place, &Limits)> = objects.iter().filter_map(limits_in).collect();
    let mut near: Vec<BTreeMap<Option<&str>, Vec<&ScaledSet>>> = vec![BTreeMap::new(); autoscalers.len()];
    let directory = Directory::new(autoscalers.iter().zip(0..).map(|((place, _), index)| (named(""), *place, index)));
    for set in scaled {
        if let Target::Found(nearest) = directory.find(&named(""), set.place) {
            let infra_id = set.index.and_then(|index| objects[index].labels.get(CLUSTER_LABEL));
            near[nearest].entry(infra_id).or_default().push(set);
        }
    }
    let mut limited = Vec::new();
    for ((place, limits), mut clusters) in autoscalers.into_iter().zip(near) {
        let nearness = |sets: &[&ScaledSet]| sets.iter().map(|set| place.nearness(set.place)).max();
        let best = clusters.values().filter_map(|sets| nearness(sets)).max();
        clusters.retain(|_, sets| nearness(sets) == best);
        // Sets that are out of sight belong to the one cluster that is in sight.
        if clusters.len() == 2
            && let Some(out_of_sight) = clusters.remove(&None)
        {
            clusters.values_mut().for_each(|sets| sets.extend(&out_of_sight));
        }
        limited.extend(clusters.into_values().map(|sets| (limits, sets)));
    }
    limited
}
