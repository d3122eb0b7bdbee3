//! The declarations of one cluster, with the autoscalers' bounds put in, and each machine counted once.

use std::collections::{HashMap, HashSet};

use super::declaration::{Declaration, DefinitionName, MachineGroup, Makes, Owner};
use super::{Results, bounds};
use crate::common::Common;
use crate::input::Caveat;
use crate::openshift::Kind;

#[derive(Default)]
#[allow(clippy::vec_box, reason = "they come boxed, and moving a fleet's would hold them twice")]
pub struct Census(pub(super) Vec<Box<Declaration>>);

/// The sets and control planes among some declarations, each with its cluster.
pub(super) struct Owners<'c>(HashSet<(&'c str, Owner)>);

impl Census {
    pub fn take_from(results: &mut Results) -> Self {
        let bounds = bounds::of_sets(&results.objects);
        let mut declarations: Vec<_> = results.installs.drain(..).map(Box::new).collect();
        declarations.reserve_exact(results.objects.len());
        for (index, object) in results.objects.iter_mut().enumerate() {
            let Some(mut declaration) = object.declaration.take() else { continue };
            if let Some(bounds) = bounds.get(&index) {
                declaration.scale_within(bounds);
            }
            declarations.push(declaration);
        }
        complete_from_namesakes(&mut declarations);
        Self(declarations)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Declaration> + Clone {
        self.0.iter().map(Box::as_ref)
    }

    /// The objects of a kind that are whole, as their files have them. It takes [`super::Counting::Changes`].
    pub fn objects(&self, kind: Kind) -> impl Iterator<Item = serde_json::Value> {
        let whole = self.all().filter(move |one| one.name.kind == kind && !one.is_partial());
        whole.filter_map(|one| Some(one.written.as_ref()?.object()))
    }

    /// Those that stand for running machines, in their order. Of two definitions of one object, the enforced
    /// one counts, or else the larger.
    pub(super) fn running(&self) -> Vec<&Declaration> {
        self.running_without(|_| false)
    }

    pub(super) fn running_without(&self, is_left_out: impl Fn(&Declaration) -> bool) -> Vec<&Declaration> {
        let whole = || self.all().filter(|one| !one.is_patch() && !is_left_out(one));
        let has_masters: HashSet<&str> = whole()
            .filter(|one| matches!(one.makes, Makes::Machine(Owner::ControlPlane)))
            .map(|one| one.name.cluster.as_str())
            .collect();
        // Nothing is ever made from an Inactive or unenforced set, so its Machines know better.
        let acts = |one: &&Declaration| match one.makes {
            Makes::ControlPlane { is_active } => {
                (is_active && !one.is_unenforced) || !has_masters.contains(one.name.cluster.as_str())
            }
            Makes::Clusters(_) => false,
            Makes::Set { .. } | Makes::Machine(_) | Makes::Pool { .. } => true,
        };
        let has_machines = self.all().any(|one| matches!(one.makes, Makes::Machine(_)));
        let owners = Owners::among(whole().filter(|one| has_machines && acts(one)));
        let weight = |one: &Declaration| (!one.is_unenforced, one.count);
        let mut counted: Vec<&Declaration> = Vec::with_capacity(self.0.len());
        let mut place_by_name: HashMap<&DefinitionName, usize> = HashMap::with_capacity(self.0.len());
        for one in whole().filter(acts).filter(|one| !owners.stand_for(one)) {
            match place_by_name.get(&one.name).filter(|_| one.name.is_unique()) {
                Some(&place) if weight(counted[place]) < weight(one) => counted[place] = one,
                Some(_) => {}
                None => {
                    place_by_name.insert(&one.name, counted.len());
                    counted.push(one);
                }
            }
        }
        counted
    }
}

/// What a partial definition can take from the whole one.
struct Whole {
    cluster: Common<String>,
    groups: Vec<MachineGroup>,
}

/// A `musthave` policy may give only the name and the count of a set that another file defines.
fn complete_from_namesakes(declarations: &mut [Box<Declaration>]) {
    let is_part = |one: &Declaration| one.caveat == Some(Caveat::MustHave);
    if !declarations.iter().any(|one| is_part(one)) {
        return;
    }
    // `None` where several clusters have one of the name.
    let mut wholes: HashMap<(Kind, Common<String>), Option<Whole>> = HashMap::new();
    for one in declarations.iter().filter(|one| !one.is_partial() && one.name.is_unique()) {
        let own = || Some(Whole { cluster: one.name.cluster.clone(), groups: one.groups.clone() });
        let known = wholes.entry((one.name.kind, one.name.name.clone())).or_insert_with(own);
        known.take_if(|whole| whole.cluster != one.name.cluster);
    }
    for part in declarations.iter_mut().filter(|one| is_part(one)) {
        let Some(Some(Whole { cluster, groups })) = wholes.get(&(part.name.kind, part.name.name.clone())) else {
            continue;
        };
        if part.name.cluster.is_empty() {
            part.name.cluster.clone_from(cluster);
        }
        let is_same_set = part.name.kind == Kind::MachineSet && part.name.cluster == *cluster;
        if let Some(count) = part.count.filter(|_| is_same_set && part.groups.is_empty()) {
            part.groups = groups.iter().map(|group| MachineGroup { count, most: count, ..group.clone() }).collect();
        }
    }
}

impl<'c> Owners<'c> {
    pub fn among(declarations: impl Iterator<Item = &'c Declaration>) -> Self {
        let as_owner = |one: &'c Declaration| match one.makes {
            Makes::Set { .. } => Some((one.name.cluster.as_str(), Owner::Set(one.name.name.clone()))),
            Makes::ControlPlane { .. } => Some((one.name.cluster.as_str(), Owner::ControlPlane)),
            _ => None,
        };
        Self(declarations.filter_map(as_owner).collect())
    }

    /// Whether it is a Machine of one of them.
    pub fn stand_for(&self, one: &'c Declaration) -> bool {
        matches!(&one.makes, Makes::Machine(owner) if self.0.contains(&(one.name.cluster.as_str(), owner.clone())))
    }
}
