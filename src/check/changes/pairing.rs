//! Which definition of the base each one of the work tree is. They go by cluster, kind and name, never by file.

use std::collections::{BTreeMap, HashMap, VecDeque};

use crate::check::declaration::{Declaration, DefinitionName, digest};
use crate::input::Standby;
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

    /// What is first applied is new to the cluster. A policy that is no longer enforced removes nothing.
    fn into_applied(self) -> Self {
        let Self::Kept(before, after) = self else { return self };
        match (before.standby, after.standby) {
            (Some(_), None) => Self::New(after),
            (None, Some(Standby::Unlisted)) => Self::Gone(before),
            _ => self,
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
        let copies = Copies { before: applied_by_name(&earlier), after: applied_by_name(&later) };
        let namesakes = pair_namesakes(earlier, later).into_iter().map(Pair::into_applied);
        pairs.extend(namesakes.filter_map(|pair| copies.account_for(pair)));
    }
    pairs
}

fn pair_namesakes<'b, 'a>(before: Vec<&'b Declaration>, mut after: Vec<&'a Declaration>) -> Vec<Pair<'b, 'a>> {
    let mut pairs = Vec::new();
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
    pairs
}

/// The objects that each revision applies, however many definitions it has of them.
struct Copies<'b, 'a> {
    before: HashMap<&'b DefinitionName, &'b Declaration>,
    after: HashMap<&'a DefinitionName, &'a Declaration>,
}

/// Of several, the largest.
fn applied_by_name<'c>(namesakes: &[&'c Declaration]) -> HashMap<&'c DefinitionName, &'c Declaration> {
    let mut applied = namesakes.to_vec();
    applied.retain(|one| one.name.is_unique() && one.standby.is_none() && !one.is_patch());
    applied.sort_by_key(|one| (!one.is_partial(), one.count));
    applied.into_iter().map(|one| (&one.name, one)).collect()
}

impl<'b, 'a> Copies<'b, 'a> {
    /// A second definition of an object does not make it, and it does not go while one is left.
    fn account_for(&self, pair: Pair<'b, 'a>) -> Option<Pair<'b, 'a>> {
        match pair {
            Pair::New(copy) => match self.before.get(&copy.name) {
                Some(running) => copy.standby.is_none().then_some(Pair::Kept(running, copy)),
                None => Some(pair),
            },
            Pair::Gone(copy) => match self.after.get(&copy.name) {
                // It may be the one that the control plane was made from.
                Some(left) if copy.name.kind == Kind::Cpms && copy.standby.is_none() => Some(Pair::Kept(copy, left)),
                Some(_) => None,
                None => Some(pair),
            },
            Pair::Kept(..) => Some(pair),
        }
    }
}
