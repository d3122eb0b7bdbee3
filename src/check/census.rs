//! The declarations of one cluster, with the autoscalers' bounds put in, and each machine counted once.

use std::collections::{HashMap, HashSet};

use super::declaration::{Declaration, DefinitionName, Makes, Owner};
use super::{Results, bounds};

#[derive(Default)]
pub struct Census(pub(super) Vec<Declaration>);

/// The sets and control planes among some declarations, each with its cluster.
pub(super) struct Owners<'c>(HashSet<(&'c str, Owner)>);

impl Census {
    pub fn take_from(results: &mut Results) -> Self {
        let bounds = bounds::of_sets(&results.objects);
        let mut declarations = std::mem::take(&mut results.installs);
        for (index, object) in results.objects.iter_mut().enumerate() {
            let Some(mut declaration) = object.declaration.take() else { continue };
            if let Some(bounds) = bounds.get(&index) {
                declaration.scale_within(bounds);
            }
            declarations.push(*declaration);
        }
        Self(declarations)
    }

    /// Those that stand for running machines, in their order. Of two definitions of one object, the larger counts.
    pub(super) fn running(&self) -> Vec<&Declaration> {
        self.running_without(|_| false)
    }

    pub(super) fn running_without(&self, is_left_out: impl Fn(&Declaration) -> bool) -> Vec<&Declaration> {
        let whole = || self.0.iter().filter(|one| !one.is_patch() && !is_left_out(one));
        let has_masters: HashSet<&str> = whole()
            .filter(|one| matches!(one.makes, Makes::Machine(Owner::ControlPlane)))
            .map(|one| one.name.cluster.as_str())
            .collect();
        // Nothing is ever made from an Inactive set, so its Machines know better.
        let acts = |one: &&Declaration| match one.makes {
            Makes::ControlPlane { is_active } => is_active || !has_masters.contains(one.name.cluster.as_str()),
            Makes::Clusters(_) => false,
            Makes::Set { .. } | Makes::Machine(_) | Makes::Pool { .. } => true,
        };
        let owners = Owners::among(whole().filter(acts));
        let mut counted: Vec<&Declaration> = Vec::new();
        let mut place_by_name: HashMap<&DefinitionName, usize> = HashMap::new();
        for one in whole().filter(acts).filter(|one| !owners.stand_for(one)) {
            match place_by_name.get(&one.name).filter(|_| one.name.is_unique()) {
                Some(&place) if counted[place].count < one.count => counted[place] = one,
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
