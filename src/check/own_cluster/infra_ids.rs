//! Which cluster each definition is meant for, whatever its label says.

use std::collections::{BTreeMap, HashMap};

use super::INFRA_ID;
use crate::check::Context;
use crate::check::membership::Member;
use crate::finding::Finding;

/// A label's value is no longer, so a longer one has been reported.
const LONGEST_ID: usize = 63;
/// Of these, the installer makes the five that end an infra ID.
const RANDOM_LETTERS: &str = "bcdfghjklmnpqrstvwxz2456789";
/// Real infra IDs end in random letters, so they have few that are alike.
const MOST_ALIKE: usize = 8;

/// How firmly some definitions stand for their infra ID.
#[derive(Clone, Copy)]
struct Backing<'o> {
    /// Of the control plane, if one is.
    witness: Member<'o>,
    count: usize,
}

impl Backing<'_> {
    /// A set whose own name starts with its infra ID is less likely to have a slip in that.
    fn weight(&self) -> (bool, usize, bool) {
        let is_named_so = self.witness.infra_id().is_some_and(|id| self.witness.object.name.starts_with(id));
        (self.witness.is_of_control_plane(), self.count, is_named_so)
    }

    fn outweighs(&self, other: &Self) -> bool {
        !other.witness.is_of_control_plane() && self.weight() > other.weight()
    }
}

type Backings<'o> = BTreeMap<&'o str, Backing<'o>>;

fn backings<'o>(members: impl Iterator<Item = Member<'o>>) -> Backings<'o> {
    let mut all = Backings::new();
    for (id, member) in members.filter_map(|member| Some((member.infra_id()?, member))) {
        let backing = all.entry(id).or_insert(Backing { witness: member, count: 0 });
        backing.count += 1;
        if member.is_of_control_plane() && !backing.witness.is_of_control_plane() {
            backing.witness = member;
        }
    }
    all
}

/// The members by the infra ID that they are meant to have. One without a label is left out, unless its cluster is known.
pub(super) fn sort<'o>(
    members: &[Member<'o>],
    context: &'o Context,
    findings: &mut Vec<Finding>,
) -> BTreeMap<&'o str, Vec<Member<'o>>> {
    let told = context.running.as_ref().and_then(|cluster| cluster.infra_id.as_deref());
    let all = backings(members.iter().copied());
    let slips = slips(&all);
    let leaders = if context.is_one_cluster { leaders(members) } else { HashMap::new() };

    let mut clusters: BTreeMap<&str, Vec<Member>> = BTreeMap::new();
    for &member in members {
        let own = member.infra_id();
        let of_others = || leaders.get(&member.object.bundle.as_deref()).or_else(|| slips.get(own?)).copied();
        let Some(meant) = told.or_else(of_others).or(own) else { continue };
        clusters.entry(meant).or_default().push(member);
        let Some(own) = own.filter(|own| *own != meant && super::is_held(member)) else { continue };
        let witness = all.get(meant).map(|backing| backing.witness).filter(|_| told.is_none());
        let source = witness.map_or("the cluster's Infrastructure".to_owned(), Member::describe);
        let text = format!("the infra ID is {own:?} here, and {meant:?} in {source}");
        findings.extend(
            member.place_of_infra_id().map(|at| Finding {
                related: witness
                    .and_then(Member::place_of_infra_id)
                    .map(|at| (at, "the cluster's".into()))
                    .into_iter()
                    .collect(),
                ..Finding::new(&INFRA_ID, Some(at), text)
            }),
        );
    }
    clusters
}

/// For each carrier or build, and for the plain files, the infra ID with the most backing there. A hub's carriers
/// are for many clusters, so each goes by itself.
fn leaders<'o>(members: &[Member<'o>]) -> HashMap<Option<&'o str>, &'o str> {
    let mut bundles: HashMap<Option<&str>, Vec<Member>> = HashMap::new();
    members.iter().for_each(|member| bundles.entry(member.object.bundle.as_deref()).or_default().push(*member));
    let leader = |members: Vec<Member<'o>>| {
        let all = backings(members.into_iter());
        let (id, _) = all.iter().rev().max_by_key(|(_, backing)| backing.weight())?;
        all.iter().all(|(other, backing)| other == id || !backing.witness.is_of_control_plane()).then_some(*id)
    };
    bundles.into_iter().filter_map(|(bundle, members)| Some((bundle, leader(members)?))).collect()
}

/// Each infra ID that is a slip for one with more backing, and that one.
fn slips<'o>(all: &Backings<'o>) -> HashMap<&'o str, &'o str> {
    // Two that are one edit apart are the same once each has lost a letter or none.
    let mut by_stub: HashMap<String, Vec<&str>> = HashMap::new();
    for id in all.keys().filter(|_| all.len() > 1) {
        stubs(id).for_each(|stub| by_stub.entry(stub).or_default().push(id));
    }
    let meant_by = |(id, own): (&&'o str, &Backing)| {
        let alike = stubs(id).filter_map(|stub| by_stub.get(&stub)).flat_map(|ids| ids.iter().take(MOST_ALIKE));
        let mut alike = alike.filter(|other| all.get(*other).is_some_and(|backing| backing.outweighs(own)));
        alike.find(|other| is_slip(id, other)).map(|other| (*id, *other))
    };
    all.iter()
        .filter(|(_, own)| !by_stub.is_empty() && !own.witness.is_of_control_plane())
        .filter_map(meant_by)
        .collect()
}

fn stubs(id: &str) -> impl Iterator<Item = String> {
    let cuts = id.char_indices().filter(|_| id.len() <= LONGEST_ID);
    cuts.map(|(at, letter)| [&id[..at], &id[at + letter.len_utf8()..]].concat()).chain([id.to_owned()])
}

/// Clusters are often numbered or lettered, and that is no slip.
fn is_slip(written: &str, meant: &str) -> bool {
    let stem = |word: &'_ str| word.trim_end_matches(|letter: char| letter.is_ascii_digit()).len();
    let is_random =
        |word: &str| word.len() == 5 && word.chars().all(|letter| RANDOM_LETTERS.contains(letter)) && stem(word) > 0;
    let is_of_a_series = match written.split('-').zip(meant.split('-')).find(|(own, other)| own != other) {
        Some((_, other)) if is_random(other) => false,
        // A generated ending is never another cluster's too. Without one, a letter may well be all that differs.
        Some((own, other)) if meant.rsplit('-').next().is_some_and(is_random) => {
            own[..stem(own)] == other[..stem(other)] || other.len() <= 2
        }
        Some((own, other)) => own[..stem(own)] == other[..stem(other)] || strsim::levenshtein(written, meant) == 1,
        None => !meant.rsplit('-').next().is_some_and(is_random),
    };
    strsim::osa_distance(written, meant) == 1 && !is_of_a_series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_series_of_clusters_is_no_slip() {
        for written in ["prod-x7kp2", "prod-x7k2", "prd-x7k2p", "prodx7k2p", "prod-x7k3p", "Prod-x7k2p"] {
            assert!(
                is_slip(written, "prod-x7k2p") && stubs(written).any(|stub| stubs("prod-x7k2p").any(|it| it == stub)),
                "{written}"
            );
        }
        for (one, other) in [
            ("dev1", "dev2"),
            ("ocp-prd01", "ocp-prd02"),
            ("prod-use1", "prod-usw1"),
            ("proda", "prodb"),
            ("eu-a-x7k2p", "eu-b-x7k2p"),
            ("c-00001", "c-00002"),
            ("prod-m4d9z", "prod-x7k2p"),
        ] {
            assert!(!is_slip(one, other), "{one}");
        }
    }
}
