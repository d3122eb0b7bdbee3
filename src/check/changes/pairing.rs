//! Which definition of the base each one of the work tree is. They go by cluster, kind and name, never by file.

use std::collections::{BTreeMap, HashMap, VecDeque};

use crate::check::declaration::{Declaration, digest};
use crate::openshift::Kind;

pub(super) enum Pair<'b, 'a> {
    Gone(&'b Declaration),
    New(&'a Declaration),
    Kept(&'b Declaration, &'a Declaration),
}

impl<'b, 'a> Pair<'b, 'a> {
    pub fn before(&self) -> Option<&'b Declaration> {
        if let Self::Gone(before) | Self::Kept(before, _) = self { Some(before) } else { None }
    }

    pub fn after(&self) -> Option<&'a Declaration> {
        if let Self::New(after) | Self::Kept(_, after) = self { Some(after) } else { None }
    }

    pub fn both(&self) -> Option<(&'b Declaration, &'a Declaration)> {
        self.before().zip(self.after())
    }

    /// The newer, if there are two.
    pub fn either(&self) -> &Declaration {
        match self {
            Self::Gone(only) => only,
            Self::New(after) | Self::Kept(_, after) => after,
        }
    }
}

/// Ways to tell apart several of one name, such as those of two overlays, from the surest on.
const LIKENESSES: [fn(&Declaration) -> Option<u64>; 5] = [
    |one| Some(digest((&one.bundle, &one.at.file))),
    |one| one.bundle.as_ref().map(digest),
    |one| Some(digest(&one.at.file)),
    |one| one.written.as_ref().map(|written| written.digest()),
    |_| Some(0),
];

/// In the order of their names. In a cluster of the settings, a set stays the same one if its infra ID is changed.
pub(super) fn pair<'b, 'a>(
    before: &'b [Declaration],
    after: &'a [Declaration],
    is_one_cluster: bool,
) -> Vec<Pair<'b, 'a>> {
    fn key(one: &Declaration, is_one_cluster: bool) -> (&str, Kind, &str, &str, bool) {
        let name = &one.name;
        // Every ControlPlaneMachineSet has the same name, so one with another infra ID is of a new install.
        let goes_by_name = (is_one_cluster && name.kind != Kind::Cpms) || name.kind == Kind::MachinePool;
        (if goes_by_name { "" } else { &name.cluster }, name.kind, &name.namespace, &name.name, one.is_patch())
    }
    let mut by_name: BTreeMap<_, (Vec<&'b Declaration>, Vec<&'a Declaration>)> = BTreeMap::new();
    for one in before {
        let (earlier, _) = by_name.entry(key(one, is_one_cluster)).or_default();
        earlier.push(one);
    }
    for one in after {
        let (_, later) = by_name.entry(key(one, is_one_cluster)).or_default();
        later.push(one);
    }
    let mut pairs = Vec::new();
    for (earlier, later) in by_name.into_values() {
        pair_namesakes(earlier, later, &mut pairs);
    }
    pairs
}

fn pair_namesakes<'b, 'a>(
    before: Vec<&'b Declaration>,
    mut after: Vec<&'a Declaration>,
    pairs: &mut Vec<Pair<'b, 'a>>,
) {
    let mut before: Vec<Option<&Declaration>> = before.into_iter().map(Some).collect();
    for likeness in LIKENESSES {
        if after.is_empty() {
            break;
        }
        let mut waiting: HashMap<u64, VecDeque<usize>> = HashMap::new();
        for (place, mark) in before.iter().enumerate().filter_map(|(place, one)| Some((place, likeness((*one)?)?))) {
            waiting.entry(mark).or_default().push_back(place);
        }
        after.retain(|one| {
            let place = likeness(one).and_then(|mark| waiting.get_mut(&mark)?.pop_front());
            let earlier = place.and_then(|place| before[place].take());
            pairs.extend(earlier.map(|earlier| Pair::Kept(earlier, one)));
            earlier.is_none()
        });
    }
    pairs.extend(before.into_iter().flatten().map(Pair::Gone));
    pairs.extend(after.into_iter().map(Pair::New));
}
