//! Plays a rolling update through. The operator maps anew on every pass, so its first mapping is not always the last.

use std::collections::BTreeMap;

use super::{ControlPlane, Member, Variant, mapping};

/// One replacement.
pub struct Step<'a> {
    /// The Machine that goes, unless this index was empty or has been replaced once already.
    pub machine: Option<&'a Member>,
    /// Fields of the providerSpec that differ. Empty when the machine is only being deleted, or is missing.
    pub differences: Vec<String>,
}

struct Seat<'a> {
    machine: Option<&'a Member>,
    variant: &'a Variant,
}

pub fn simulate<'a>(control_plane: &'a ControlPlane, members: &[&'a Member]) -> Vec<Step<'a>> {
    let mut by_age = members.to_vec();
    by_age.sort_by_key(|member| (&member.created, &member.name));
    let mut seats: BTreeMap<usize, Seat> = by_age
        .into_iter()
        .filter_map(|member| Some((member.index()?, Seat { machine: Some(member), variant: &member.variant })))
        .collect();
    let listed: Vec<&str> = control_plane.variants.iter().map(|variant| variant.domain.as_str()).collect();
    let mut steps = Vec::new();
    // Every rollout tried ends well within this; the bound only rules out a hang.
    for _ in 0..4 * (control_plane.replicas + seats.len()) {
        let deleting = |seat: &Seat| seat.machine.is_some_and(|member| member.deleting);
        let current =
            seats.iter().map(|(index, seat)| (*index, (seat.variant.domain.as_str(), deleting(seat)))).collect();
        let next = mapping::map(&listed, control_plane.replicas, &current).into_iter().find_map(|(index, domain)| {
            let to = control_plane.variants.iter().find(|variant| variant.domain == domain)?;
            let seat = seats.get(&index);
            let differences = seat.map(|seat| seat.variant.spec.differences(&to.spec)).unwrap_or_default();
            (seat.is_none_or(deleting) || !differences.is_empty()).then_some((index, to, differences))
        });
        let Some((index, to, differences)) = next else { break };
        let old = seats.insert(index, Seat { machine: None, variant: to });
        steps.push(Step { machine: old.and_then(|seat| seat.machine), differences });
    }
    steps
}
