//! Plays a rollout through. The operator maps anew on every pass, so its first mapping is not always the last.

use std::collections::BTreeMap;

use super::mapping::{Occupant, Occupants, map_indexes};
use super::{ComparedSpec, ControlPlane, ControlPlaneMachine};

/// Rollouts end well within this. It only rules out a hang.
const MAX_STEPS_PER_REPLICA: usize = 8;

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

impl<'a> Step<'a> {
    /// The Machine that goes, if it goes because it differs from the template.
    pub fn outdated_machine(&self) -> Option<&'a ControlPlaneMachine> {
        if self.differences.is_empty() { None } else { self.machine }
    }
}

/// The Machines by index.
pub struct MachineIndexes<'a> {
    /// Of several in one index, the one that will stay: not deleting, up to date, and else the newest.
    pub by_index: BTreeMap<usize, &'a ControlPlaneMachine>,
    /// Machines with no index in their name, and no free index in their failure domain.
    pub unindexed: Vec<&'a ControlPlaneMachine>,
}

impl ControlPlaneMachine {
    fn as_occupant(&self) -> Occupant<'_> {
        Occupant { domain: &self.spec.domain, deleting: self.deleting }
    }
}

impl ControlPlane {
    /// What the operator wants in each index.
    fn desired_specs<'a>(&'a self, occupants: &Occupants<'a>) -> BTreeMap<usize, &'a ComparedSpec> {
        let listed: Vec<&str> = self.specs_by_domain.iter().map(|spec| spec.domain.as_str()).collect();
        let mut desired = BTreeMap::new();
        for (index, domain) in map_indexes(&listed, self.replicas, occupants) {
            if let Some(spec) = self.specs_by_domain.iter().find(|spec| spec.domain == domain) {
                desired.insert(index, spec);
            }
        }
        desired
    }

    /// Whether the machine matches the template in any failure domain.
    pub fn is_up_to_date(&self, machine: &ControlPlaneMachine) -> bool {
        self.specs_by_domain.iter().any(|spec| spec.comparable.matches(&machine.spec.comparable))
    }

    pub fn assign_indexes<'a>(&self, machines: &[&'a ControlPlaneMachine]) -> MachineIndexes<'a> {
        // The one that stays comes last, so that it displaces the others of its index.
        let mut ranked = machines.to_vec();
        ranked.sort_by_key(|machine| (!machine.deleting, self.is_up_to_date(machine), &machine.created, &machine.name));
        let mut by_index = BTreeMap::new();
        let mut without_index_in_name = Vec::new();
        for machine in ranked {
            if let Some(index) = machine.index() {
                by_index.insert(index, machine);
            } else {
                without_index_in_name.push(machine);
            }
        }

        let occupants = by_index.iter().map(|(index, machine)| (*index, machine.as_occupant())).collect();
        let desired = self.desired_specs(&occupants);
        let mut unindexed = Vec::new();
        for machine in without_index_in_name {
            let free = desired
                .iter()
                .find(|(index, spec)| spec.domain == machine.spec.domain && !by_index.contains_key(index));
            if let Some((index, _)) = free {
                by_index.insert(*index, machine);
            } else {
                unindexed.push(machine);
            }
        }
        MachineIndexes { by_index, unindexed }
    }
}

/// Under OnDelete, it supposes that outdated machines are deleted one at a time, lowest index first.
pub fn simulate<'a>(control_plane: &'a ControlPlane, machines: &[&'a ControlPlaneMachine]) -> Vec<Step<'a>> {
    let mut rollout = Rollout::new(control_plane, machines);
    let mut steps = Vec::new();
    for _ in 0..MAX_STEPS_PER_REPLICA * control_plane.replicas {
        let Some((index, spec)) = rollout.next_replacement() else { break };
        steps.push(rollout.replace(index, spec));
    }
    steps
}

/// A control plane between two steps.
struct Rollout<'a> {
    control_plane: &'a ControlPlane,
    /// The Machines that have not been replaced yet.
    originals: BTreeMap<usize, &'a ControlPlaneMachine>,
    /// What each index holds now.
    specs: BTreeMap<usize, &'a ComparedSpec>,
}

impl<'a> Rollout<'a> {
    fn new(control_plane: &'a ControlPlane, machines: &[&'a ControlPlaneMachine]) -> Self {
        let originals = control_plane.assign_indexes(machines).by_index;
        let specs = originals.iter().map(|(index, machine)| (*index, &machine.spec)).collect();
        Self { control_plane, originals, specs }
    }

    fn is_deleting(&self, index: usize) -> bool {
        self.originals.get(&index).is_some_and(|machine| machine.deleting)
    }

    fn is_vacant(&self, index: usize) -> bool {
        self.is_deleting(index) || !self.specs.contains_key(&index)
    }

    fn is_outdated(&self, index: usize, desired: &ComparedSpec) -> bool {
        self.specs.get(&index).is_some_and(|spec| !spec.comparable.matches(&desired.comparable))
    }

    fn occupants(&self) -> Occupants<'a> {
        let mut occupants = Occupants::new();
        for (&index, &spec) in &self.specs {
            occupants.insert(index, Occupant { domain: &spec.domain, deleting: self.is_deleting(index) });
        }
        occupants
    }

    /// The index that gets a new machine next, and that machine's spec.
    fn next_replacement(&self) -> Option<(usize, &'a ComparedSpec)> {
        let mut occupants = self.occupants();
        let desired = self.control_plane.desired_specs(&occupants);
        let mut due =
            desired.into_iter().filter(|&(index, spec)| self.is_vacant(index) || self.is_outdated(index, spec));
        if !self.control_plane.on_delete {
            return due.next();
        }
        // The operator fills a vacant index at once; an outdated one waits for the user.
        let (index, spec) = due.min_by_key(|&(index, _)| (!self.is_vacant(index), index))?;
        // The deletion comes first, and a deleting index yields its failure domain to the others.
        if let Some(occupant) = occupants.get_mut(&index) {
            occupant.deleting = true;
        }
        let spec_after_deletion = self.control_plane.desired_specs(&occupants).remove(&index);
        Some((index, spec_after_deletion.unwrap_or(spec)))
    }

    fn replace(&mut self, index: usize, to: &'a ComparedSpec) -> Step<'a> {
        let machine = self.originals.remove(&index);
        let from = self.specs.insert(index, to);
        let differences = from.map(|from| from.comparable.differences(&to.comparable)).unwrap_or_default();
        Step { index, machine, from, to, differences }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::provider::compare::Comparable;

    fn spec(zone: char, size: &str) -> ComparedSpec {
        let comparable = Comparable::of_value(serde_json::json!({"zone": zone, "size": size}));
        ComparedSpec { domain: format!("{{{zone}}}"), comparable, outline: Default::default() }
    }

    /// One letter a machine, by index. A capital is being deleted.
    fn machines(layout: &str) -> Vec<ControlPlaneMachine> {
        let machine = |(index, zone): (usize, char)| ControlPlaneMachine {
            name: format!("master-{index}"),
            created: String::new(),
            deleting: zone.is_uppercase(),
            spec: spec(zone.to_ascii_lowercase(), "old"),
        };
        layout.chars().enumerate().map(machine).collect()
    }

    fn set(replicas: usize, listed: &str, size: &str) -> ControlPlane {
        let specs_by_domain = listed.chars().map(|zone| spec(zone, size)).collect();
        ControlPlane {
            replicas,
            active: true,
            on_delete: false,
            selector: Default::default(),
            specs_by_domain,
            template_at: Default::default(),
        }
    }

    fn letter(spec: &ComparedSpec) -> char {
        spec.domain.chars().nth_back(1).unwrap()
    }

    fn first_mapping(set: &ControlPlane, existing: &[ControlPlaneMachine]) -> String {
        let occupants = existing.iter().map(ControlPlaneMachine::as_occupant).enumerate().collect();
        set.desired_specs(&occupants).into_values().map(letter).collect()
    }

    /// The indexes replaced, and the machines afterwards.
    fn roll(set: &ControlPlane, existing: &[ControlPlaneMachine]) -> (Vec<usize>, Vec<ControlPlaneMachine>) {
        let steps = simulate(set, &existing.iter().collect::<Vec<_>>());
        let last = |(index, old): (usize, &ControlPlaneMachine)| ControlPlaneMachine {
            name: old.name.clone(),
            created: String::new(),
            deleting: false,
            spec: steps.iter().rfind(|step| step.index == index).map_or(&old.spec, |step| step.to).clone(),
        };
        (steps.iter().map(|step| step.index).collect(), existing.iter().enumerate().map(last).collect())
    }

    fn layout(existing: &[ControlPlaneMachine]) -> String {
        existing.iter().map(|machine| letter(&machine.spec)).collect()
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
            let set = set(before.len(), listed, "old");
            let existing = machines(before);
            let (order, last) = roll(&set, &existing);
            assert_eq!((&*first_mapping(&set, &existing), &*order, &*layout(&last)), (mapping, replaced, after));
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
        let mut sets = Vec::new();
        for subset in 1..32 {
            let is_listed = |zone: &char| subset >> (*zone as u8 - b'a') & 1 == 1;
            sets.push(set(3, &('a'..='e').filter(is_listed).collect::<String>(), "old"));
        }
        let mut surprises = 0;
        for number in 0..64 {
            let digits_in_base_four = [number / 16, number / 4 % 4, number % 4];
            let before = machines(&String::from_iter(digits_in_base_four.map(|digit| char::from(b'a' + digit))));
            surprises += sets.iter().filter(|set| first_mapping(set, &before) != layout(&roll(set, &before).1)).count();
        }
        assert_eq!(surprises, 48);
    }

    #[test]
    fn a_machine_without_an_index_takes_a_free_one_of_its_domain() {
        let mut existing = machines("abca");
        existing[1].name = "master-b".into();
        existing[3].name = "master-extra".into();
        let indexes = set(3, "abc", "old").assign_indexes(&Vec::from_iter(&existing));
        assert_eq!(indexes.by_index[&1].name, "master-b");
        assert_eq!(Vec::from_iter(indexes.unindexed.iter().map(|machine| &machine.name)), ["master-extra"]);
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
            prop_assert!(last.iter().all(|machine| set.is_up_to_date(machine)));
            prop_assert_eq!(roll(&set, &last).0, [0; 0]);
        }
    }
}
