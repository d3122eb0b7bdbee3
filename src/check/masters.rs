//! Finds the Machines of a ControlPlaneMachineSet among those of a whole fleet.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::summary::ObjectSummary;
use crate::openshift::machine_api::{CLUSTER_LABEL, Selector};
use crate::provider::rollout::ControlPlaneMachine;

type InfraId<'o> = Option<&'o str>;

#[derive(Default)]
pub(super) struct Masters<'o> {
    names: HashMap<InfraId<'o>, BTreeSet<&'o str>>,
    /// Several files may hold a copy of one Machine.
    copies: HashMap<(InfraId<'o>, &'o str, Within<'o>), Vec<&'o ObjectSummary>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Within<'o> {
    File(&'o str),
    Folder(Option<&'o Path>),
    Input,
}

impl<'o> Within<'o> {
    /// The narrowest first.
    fn around(object: &'o ObjectSummary) -> [Self; 3] {
        [Self::File(&object.file), Self::Folder(object.folder()), Self::Input]
    }
}

impl<'o> Masters<'o> {
    pub fn among(objects: &[&'o ObjectSummary]) -> Self {
        let mut masters = Self::default();
        for &master in objects.iter().filter(|object| object.master().is_some()) {
            let (cluster, name) = (master.labels.get(CLUSTER_LABEL), master.name.as_str());
            masters.names.entry(cluster).or_default().insert(name);
            for within in Within::around(master) {
                masters.copies.entry((cluster, name, within)).or_default().push(master);
            }
        }
        masters
    }

    /// In the order of their names. Of several copies of one, the nearest to the set's file counts.
    pub fn selected_by(&self, cpms: &'o ObjectSummary, selector: &'o Selector) -> Vec<&'o ControlPlaneMachine> {
        // The API server refuses a set that names no cluster.
        let cluster = selector.match_labels.text(CLUSTER_LABEL).or(cpms.labels.get(CLUSTER_LABEL));
        let nearest_copy = |name: &&'o str| {
            let near = Within::around(cpms).map(|within| self.copies.get(&(cluster, *name, within)));
            let mut copies = near.into_iter().flatten().flatten().copied();
            copies.find(|master| master.platform == cpms.platform && selector.matches(&master.labels))
        };
        let names = self.names.get(&cluster).into_iter().flatten();
        names.filter_map(nearest_copy).filter_map(ObjectSummary::master).collect()
    }
}
