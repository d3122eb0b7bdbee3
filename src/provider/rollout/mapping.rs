//! The operator's assignment of machine indexes to failure domains, step for step.

use std::collections::{BTreeMap, BTreeSet};

/// An index's failure domain now, and whether its machine is being deleted.
pub type Current<'a> = BTreeMap<usize, (&'a str, bool)>;

pub fn map<'a>(listed: &[&'a str], replicas: usize, current: &Current<'a>) -> BTreeMap<usize, &'a str> {
    // Domains in use come first, so that a spare one stays spare. The manifest's order never matters.
    let mut domains: Vec<&str> = listed.iter().copied().collect::<BTreeSet<_>>().into_iter().collect();
    domains.sort_by_key(|domain| !current.values().any(|(used, _)| used == domain));
    let count = replicas.max(current.len());
    let base: Vec<&str> = domains.iter().copied().cycle().take(count).collect();
    let cap = count.div_ceil(domains.len().min(count).max(1));

    let mut slots: BTreeMap<usize, &str> = base.iter().copied().enumerate().collect();
    let vacant: Vec<usize> = slots.keys().copied().filter(|slot| !current.contains_key(slot)).collect();
    for (slot, index) in vacant.into_iter().zip(current.keys().filter(|index| **index >= count)) {
        if let Some(domain) = slots.remove(&slot) {
            slots.insert(*index, domain);
        }
    }

    for (index, (domain, _)) in current.iter().filter(|(_, (_, deleting))| !deleting) {
        let holder = slots.iter().find(|(_, held)| *held == domain).map(|(slot, _)| *slot);
        if let Some((holder, own)) = holder.zip(slots.get(index).copied()) {
            slots.insert(holder, own);
            slots.remove(index);
        }
    }

    let mut result: BTreeMap<usize, &str> = current.iter().map(|(index, (domain, _))| (*index, *domain)).collect();
    for (index, domain) in slots {
        let stays = |now: &&str| base.contains(now) && result.values().filter(|other| *other == now).count() <= cap;
        if !result.get(&index).is_some_and(stays) {
            result.insert(index, domain);
        }
    }
    result
}
