//! Which definition of the base each one of the work tree is. They go by cluster, kind and name, never by file.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::Arc;

use super::fields::Edit;
use crate::check::census::Census;
use crate::check::declaration::{Declaration, DefinitionName};
use crate::common::digest;
use crate::input::repository::Listed;
use crate::openshift::Kind;

/// A definition is compared with this many others of its object, to find one that is like it.
const MAX_COMPARED_COPIES: usize = 16;

pub(super) enum Pair<'b, 'a> {
    Gone(&'b Declaration),
    New(&'a Declaration),
    /// The base had it, and did not apply it. To the cluster it is new.
    SwitchedOn(&'b Declaration, &'a Declaration),
    Kept(&'b Declaration, &'a Declaration),
}

/// The files that the change adds to a kustomization's `resources`, and drops from them.
#[derive(Default)]
pub struct Relisted {
    added: HashSet<Arc<str>>,
    dropped: HashSet<Arc<str>>,
}

impl Relisted {
    pub fn between([before, after]: [&Listed; 2]) -> Self {
        Self { added: after.unlike(before), dropped: before.unlike(after) }
    }
}

impl<'b, 'a> Pair<'b, 'a> {
    pub fn before(&self) -> Option<&'b Declaration> {
        if let Self::Gone(before) | Self::Kept(before, _) = self { Some(before) } else { None }
    }

    pub fn after(&self) -> Option<&'a Declaration> {
        if let Self::New(after) | Self::SwitchedOn(_, after) | Self::Kept(_, after) = self { Some(after) } else { None }
    }

    pub fn both(&self) -> Option<(&'b Declaration, &'a Declaration)> {
        self.before().zip(self.after())
    }

    /// The newer, if there are two.
    pub fn either(&self) -> &Declaration {
        match self {
            Self::Gone(only) => only,
            Self::New(after) | Self::SwitchedOn(_, after) | Self::Kept(_, after) => after,
        }
    }

    /// A policy that is no longer enforced removes nothing.
    fn into_applied(self, relisted: &Relisted) -> Self {
        match self {
            Self::Kept(before, after) if relisted.dropped.contains(&after.at.file) => Self::Gone(before),
            Self::Kept(before, after) if relisted.added.contains(&before.at.file) => Self::SwitchedOn(before, after),
            Self::Kept(before, after) if before.is_unenforced && !after.is_unenforced => {
                Self::SwitchedOn(before, after)
            }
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
    before: &'b Census,
    after: &'a Census,
    is_one_cluster: bool,
    relisted: &Relisted,
) -> Vec<Pair<'b, 'a>> {
    fn key(one: &Declaration, is_one_cluster: bool) -> (&str, Kind, &str, &str, bool) {
        let name = &one.name;
        // Every ControlPlaneMachineSet has the same name, so one with another infra ID is of a new install.
        let goes_by_name = (is_one_cluster && name.kind != Kind::Cpms) || name.kind == Kind::MachinePool;
        (if goes_by_name { "" } else { &name.cluster }, name.kind, &name.namespace, &name.name, one.is_patch())
    }
    let mut by_name: BTreeMap<_, (Vec<&'b Declaration>, Vec<&'a Declaration>)> = BTreeMap::new();
    for one in before.all() {
        let (earlier, _) = by_name.entry(key(one, is_one_cluster)).or_default();
        earlier.push(one);
    }
    for one in after.all() {
        let (_, later) = by_name.entry(key(one, is_one_cluster)).or_default();
        later.push(one);
    }
    let mut pairs = Vec::new();
    for (earlier, later) in by_name.into_values() {
        let copies = Copies {
            before: applied_by_name(&earlier, &relisted.added),
            after: applied_by_name(&later, &relisted.dropped),
        };
        let namesakes = pair_namesakes(earlier, later).into_iter().map(|pair| pair.into_applied(relisted));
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

/// The definitions that each revision applies of an object, the largest first.
struct Copies<'b, 'a> {
    before: HashMap<&'b DefinitionName, Vec<&'b Declaration>>,
    after: HashMap<&'a DefinitionName, Vec<&'a Declaration>>,
}

fn applied_by_name<'c>(
    namesakes: &[&'c Declaration],
    unlisted: &HashSet<Arc<str>>,
) -> HashMap<&'c DefinitionName, Vec<&'c Declaration>> {
    let mut applied = namesakes.to_vec();
    applied.retain(|one| one.name.is_unique() && !one.is_patch());
    applied.retain(|one| !one.is_unenforced && !unlisted.contains(&one.at.file));
    applied.sort_by_key(|one| (one.is_partial(), Reverse(one.count)));
    let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
    applied.into_iter().for_each(|one| by_name.entry(&one.name).or_default().push(one));
    by_name
}

/// `None` if one of `others` says all that `copy` says.
fn unless_one_is_alike<'c>(others: &[&'c Declaration], copy: &Declaration) -> Option<&'c Declaration> {
    let differs =
        |other: &&Declaration| Edit::between(Some(other), Some(copy)).is_some_and(|edit| edit.changes("spec"));
    others.first().copied().filter(|_| others.iter().take(MAX_COMPARED_COPIES).all(differs))
}

impl<'b, 'a> Copies<'b, 'a> {
    /// A second definition of an object does not make it, and it does not go while one is left.
    fn account_for(&self, pair: Pair<'b, 'a>) -> Option<Pair<'b, 'a>> {
        match pair {
            Pair::New(copy) | Pair::SwitchedOn(_, copy) => match self.before.get(&copy.name) {
                Some(running) => unless_one_is_alike(running, copy).map(|running| Pair::Kept(running, copy)),
                None => Some(pair),
            },
            Pair::Gone(copy) => match self.after.get(&copy.name) {
                // It may be the one that the control plane was made from.
                Some(left) if copy.name.kind == Kind::Cpms && !copy.is_unenforced => {
                    unless_one_is_alike(left, copy).map(|left| Pair::Kept(copy, left))
                }
                Some(_) => None,
                None => Some(pair),
            },
            Pair::Kept(..) => Some(pair),
        }
    }
}
