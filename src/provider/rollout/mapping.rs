//! The operator's assignment of machine indexes to failure domains, step for step.

use std::collections::{BTreeMap, BTreeSet};

/// The machine that an index has now.
#[derive(Clone, Copy)]
pub struct Occupant<'a> {
    pub domain: &'a str,
    pub deleting: bool,
}

pub type Occupants<'a> = BTreeMap<usize, Occupant<'a>>;
/// A failure domain for each index.
type Mapping<'a> = BTreeMap<usize, &'a str>;

pub fn map_indexes<'a>(listed: &[&'a str], replicas: usize, occupants: &Occupants<'a>) -> Mapping<'a> {
    let domains = in_order_of_preference(listed, occupants);
    let index_count = replicas.max(occupants.len());
    // The spread that a new control plane would get.
    let base: Vec<&str> = domains.iter().copied().cycle().take(index_count).collect();
    let domains_in_base = domains.len().min(index_count);
    let max_per_domain = index_count.div_ceil(domains_in_base.max(1));

    let mut slots: Mapping = base.iter().copied().enumerate().collect();
    renumber_vacant_slots(&mut slots, occupants, index_count);
    remove_filled_slots(&mut slots, occupants);

    let mut mapping: Mapping = occupants.iter().map(|(index, occupant)| (*index, occupant.domain)).collect();
    for (index, slot_domain) in slots {
        let stays = mapping.get(&index).is_some_and(|domain| {
            let machines_there = mapping.values().filter(|other| *other == domain).count();
            base.contains(domain) && machines_there <= max_per_domain
        });
        if !stays {
            mapping.insert(index, slot_domain);
        }
    }
    mapping
}

/// Domains in use come first, so that a spare one stays spare. The manifest's order never matters.
fn in_order_of_preference<'a>(listed: &[&'a str], occupants: &Occupants) -> Vec<&'a str> {
    let sorted: BTreeSet<&str> = listed.iter().copied().collect();
    let is_in_use = |domain: &&str| occupants.values().any(|occupant| occupant.domain == *domain);
    let (mut domains, spare): (Vec<&str>, Vec<&str>) = sorted.into_iter().partition(is_in_use);
    domains.extend(spare);
    domains
}

/// Machines need not be numbered from 0. Each one beyond the last slot takes over a slot that has no machine.
fn renumber_vacant_slots(slots: &mut Mapping, occupants: &Occupants, index_count: usize) {
    let vacant_slots: Vec<usize> = slots.keys().copied().filter(|slot| !occupants.contains_key(slot)).collect();
    let high_indexes = occupants.keys().filter(|index| **index >= index_count);
    for (slot, index) in vacant_slots.into_iter().zip(high_indexes) {
        if let Some(domain) = slots.remove(&slot) {
            slots.insert(*index, domain);
        }
    }
}

/// A machine that stays fills the lowest slot of its domain, whose index gets the domain of the machine's own slot.
fn remove_filled_slots(slots: &mut Mapping, occupants: &Occupants) {
    for (index, occupant) in occupants {
        if !occupant.deleting
            && let Some((&filled_slot, _)) = slots.iter().find(|(_, domain)| **domain == occupant.domain)
            && let Some(&own_slot_domain) = slots.get(index)
        {
            slots.insert(filled_slot, own_slot_domain);
            slots.remove(index);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn map_three(listed: &[&'static str], machines: &[(usize, &'static str)]) -> Vec<(usize, &'static str)> {
        let occupants = machines.iter().map(|&(index, domain)| (index, Occupant { domain, deleting: false })).collect();
        map_indexes(listed, 3, &occupants).into_iter().collect()
    }

    #[test]
    fn empty_indexes_get_the_domains_in_sorted_order() {
        assert_eq!(map_three(&["b", "a", "b"], &[]), [(0, "a"), (1, "b"), (2, "a")]);
    }

    #[test]
    fn machines_keep_indexes_beyond_the_replica_count() {
        assert_eq!(map_three(&["a", "b", "c"], &[(3, "a"), (5, "b")]), [(2, "c"), (3, "a"), (5, "b")]);
    }
}
