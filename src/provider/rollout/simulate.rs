//! Plays a rollout through. The operator maps anew on every pass, so its first mapping is not always the last.

use std::collections::BTreeMap;

use super::mapping::{self, Current};
use super::{ComparedSpec, ControlPlane, ControlPlaneMachine};

/// One replacement.
pub struct Step<'a> {
    pub index: usize,
    /// The Machine that goes, unless this index was empty or has been replaced once already.
    pub machine: Option<&'a ControlPlaneMachine>,
    /// `None` when the index was empty.
    pub from: Option<&'a ComparedSpec>,
    pub to: &'a ComparedSpec,
    /// Fields of the providerSpec that differ. Empty when the machine is only being deleted, or is missing.
    pub differences: Vec<String>,
}

/// The Machines by index.
pub struct MachineIndexes<'a> {
    /// Of several in one index, the one that will stay: not deleting, up to date, and else the newest.
    pub by_index: BTreeMap<usize, &'a ControlPlaneMachine>,
    /// Machines with no index in their name, and no free index in their failure domain.
    pub unindexed: Vec<&'a ControlPlaneMachine>,
}

impl ControlPlane {
    fn map<'a>(&'a self, current: &Current<'a>) -> BTreeMap<usize, &'a ComparedSpec> {
        let listed: Vec<&str> = self.variants.iter().map(|variant| variant.domain.as_str()).collect();
        let variant = |domain| self.variants.iter().find(|variant| variant.domain == domain);
        let mapped = mapping::map(&listed, self.replicas, current).into_iter();
        mapped.filter_map(|(index, domain)| Some((index, variant(domain)?))).collect()
    }

    pub fn is_current(&self, member: &ControlPlaneMachine) -> bool {
        self.variants.iter().any(|variant| variant.spec.matches(&member.variant.spec))
    }

    pub fn assign_indexes<'a>(&self, members: &[&'a ControlPlaneMachine]) -> MachineIndexes<'a> {
        let mut ranked = members.to_vec();
        ranked.sort_by_key(|member| (!member.deleting, self.is_current(member), &member.created, &member.name));
        let mut by_index: BTreeMap<_, _> = ranked.iter().filter_map(|it| Some((it.index()?, *it))).collect();
        let current = by_index.iter().map(|(index, it)| (*index, (it.variant.domain.as_str(), it.deleting))).collect();
        let mapped = self.map(&current);
        let mut unindexed = Vec::new();
        for member in ranked.into_iter().filter(|member| member.index().is_none()) {
            match mapped.iter().find(|(index, to)| to.domain == member.variant.domain && !by_index.contains_key(index))
            {
                Some((index, _)) => _ = by_index.insert(*index, member),
                None => unindexed.push(member),
            }
        }
        MachineIndexes { by_index, unindexed }
    }
}

/// Under OnDelete, it supposes that outdated machines are deleted one at a time, lowest index first.
pub fn simulate<'a>(control_plane: &'a ControlPlane, members: &[&'a ControlPlaneMachine]) -> Vec<Step<'a>> {
    let mut old = control_plane.assign_indexes(members).by_index;
    let mut seats: BTreeMap<usize, &ComparedSpec> =
        old.iter().map(|(index, member)| (*index, &member.variant)).collect();
    let mut steps = Vec::new();
    // Every rollout tried ends well within this; the bound only rules out a hang.
    for _ in 0..8 * control_plane.replicas {
        let deleting = |index: &usize| old.get(index).is_some_and(|member| member.deleting);
        let mut current: Current =
            seats.iter().map(|(index, now)| (*index, (now.domain.as_str(), deleting(index)))).collect();
        let vacant = |index: &usize| deleting(index) || !seats.contains_key(index);
        let outdated =
            |index: &usize, to: &ComparedSpec| seats.get(index).is_some_and(|now| !now.spec.matches(&to.spec));
        let due = control_plane.map(&current).into_iter().filter(|(index, to)| vacant(index) || outdated(index, to));
        let Some((index, mut to)) = due.min_by_key(|(index, _)| (control_plane.on_delete && !vacant(index), *index))
        else {
            break;
        };
        if control_plane.on_delete {
            // The deletion comes first, and a deleting index yields its failure domain to the others.
            current.entry(index).and_modify(|(_, deleting)| *deleting = true);
            to = control_plane.map(&current).remove(&index).unwrap_or(to);
        }
        let from = seats.insert(index, to);
        let differences = from.map(|from| from.spec.differences(&to.spec)).unwrap_or_default();
        steps.push(Step { index, machine: old.remove(&index), from, to, differences });
    }
    steps
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::provider::compare::Comparable;

    fn variant(zone: char, size: &str) -> ComparedSpec {
        let spec = Comparable::of_value(serde_json::json!({"zone": zone, "size": size}));
        ComparedSpec { domain: format!("{{{zone}}}"), spec, outline: Default::default() }
    }

    /// One letter a machine, by index. A capital is being deleted.
    fn machines(layout: &str) -> Vec<ControlPlaneMachine> {
        let member = |(index, zone): (usize, char)| ControlPlaneMachine {
            name: format!("master-{index}"),
            created: String::new(),
            deleting: zone.is_uppercase(),
            variant: variant(zone.to_ascii_lowercase(), "old"),
        };
        layout.chars().enumerate().map(member).collect()
    }

    fn set(replicas: usize, listed: &str, size: &str) -> ControlPlane {
        let variants = listed.chars().map(|zone| variant(zone, size)).collect();
        let (selector, template_at) = Default::default();
        ControlPlane { replicas, active: true, on_delete: false, selector, variants, template_at }
    }

    fn letter(variant: &ComparedSpec) -> char {
        variant.domain.chars().nth_back(1).unwrap()
    }

    fn first_mapping(set: &ControlPlane, members: &[ControlPlaneMachine]) -> String {
        let current = members.iter().map(|it| (it.variant.domain.as_str(), it.deleting)).enumerate().collect();
        set.map(&current).into_values().map(letter).collect()
    }

    /// The indexes replaced, and the machines afterwards.
    fn roll(set: &ControlPlane, members: &[ControlPlaneMachine]) -> (Vec<usize>, Vec<ControlPlaneMachine>) {
        let steps = simulate(set, &members.iter().collect::<Vec<_>>());
        let last = |(index, old): (usize, &ControlPlaneMachine)| ControlPlaneMachine {
            name: old.name.clone(),
            created: String::new(),
            deleting: false,
            variant: steps.iter().rfind(|step| step.index == index).map_or(&old.variant, |step| step.to).clone(),
        };
        (steps.iter().map(|step| step.index).collect(), members.iter().enumerate().map(last).collect())
    }

    fn layout(members: &[ControlPlaneMachine]) -> String {
        members.iter().map(|member| letter(&member.variant)).collect()
    }

    #[test]
    fn worked_mappings_agree_with_the_operator() {
        let cases: [(&str, &str, &str, &[usize], &str); 10] = [
            ("cab", "abc", "cab", &[], "cab"),
            ("bbb", "abc", "bac", &[1, 2], "bac"),
            ("abc", "bcd", "dbc", &[0], "dbc"),
            ("abc", "bc", "bbc", &[0], "bbc"),
            ("bcd", "abcd", "bcd", &[], "bcd"),
            ("abcab", "abcd", "abcab", &[], "abcab"),
            ("aaabc", "abc", "aabbc", &[2], "aabbc"),
            ("Aba", "abc", "cba", &[0], "cba"),
            ("aba", "abc", "abc", &[2], "abc"),
            ("aca", "bc", "bcc", &[0, 2], "bcb"),
        ];
        for (before, listed, mapping, replaced, after) in cases {
            let (set, members) = (set(before.len(), listed, "old"), machines(before));
            let (order, last) = roll(&set, &members);
            assert_eq!((&*first_mapping(&set, &members), &*order, &*layout(&last)), (mapping, replaced, after));
        }
    }

    #[test]
    fn a_resize_with_a_new_zone_can_replace_an_index_twice() {
        let (order, last) = roll(&set(5, "ab", "new"), &machines("bbbbb"));
        assert_eq!((order, &*layout(&last)), (vec![0, 1, 2, 3, 2, 4], "bbaab"));
    }

    #[test]
    fn under_on_delete_the_deleted_index_yields_its_zone() {
        let rolling = set(3, "abc", "new");
        assert_eq!(layout(&roll(&rolling, &machines("aab")).1), "acb");
        assert_eq!(layout(&roll(&ControlPlane { on_delete: true, ..rolling }, &machines("aab")).1), "cab");
    }

    /// The count is that of a model that was held against the operator's own function.
    #[test]
    fn the_first_mapping_is_not_the_last_in_48_of_the_layouts_of_three() {
        let lists = (1..32).map(|bits| "abcde".chars().enumerate().filter(move |(at, _)| bits >> at & 1 == 1));
        let sets: Vec<_> = lists.map(|zones| set(3, &zones.map(|it| it.1).collect::<String>(), "old")).collect();
        let layouts = (0..64).map(|bits| [0, 2, 4].map(|at| char::from(b'a' + (bits >> at & 3))));
        let surprises = layouts.map(|zones| machines(&String::from_iter(zones))).map(|members| {
            sets.iter().filter(|set| first_mapping(set, &members) != layout(&roll(set, &members).1)).count()
        });
        assert_eq!(surprises.sum::<usize>(), 48);
    }

    proptest! {
        #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn every_rollout_ends_with_nothing_left_to_replace(
            before in "[a-dA]{3}|[a-dAB]{5}",
            listed in "[a-e]{1,6}",
            size in "old|new",
            on_delete: bool,
        ) {
            let set = ControlPlane { on_delete, ..set(before.len(), &listed, &size) };
            let (order, last) = roll(&set, &machines(&before));
            prop_assert!(order.len() <= 2 * before.len(), "{order:?}");
            prop_assert!(last.iter().all(|member| set.variants.iter().any(|it| it.spec.matches(&member.variant.spec))));
            prop_assert_eq!(roll(&set, &last).0, [0; 0]);
        }
    }
}
