//! Turns what the user asks for into edits. What is already so gives no edit, since any new spelling replaces machines.

use super::layout;
use crate::clouds::{Listed, on_cloud};
use crate::error::{Result, refuse};
use crate::finding::suggest;
use crate::openshift::Platform;
use crate::openshift::machine_api::paths::CPMS_PROVIDER_SPEC;
use crate::provider::Cloud;
use crate::provider::rollout::change::{Change, ChangeContext, ChangeNotes, Changeable, at};
use crate::provider::rollout::{Cpms, ExistingMachine};
use crate::yaml::edit::Edit;

pub fn edits<C: Listed>(
    change: &Change,
    set: &Cpms<C>,
    machines: &[ExistingMachine<C>],
    facts: &C::Facts,
    remarks: &mut ChangeNotes,
) -> Result<Vec<Edit>> {
    if !C::Spec::PLACES_VOLUMES && change.volume_zones.len() + change.volume_types.len() > 0 {
        let others =
            Platform::all().filter(|platform| on_cloud!(platform, Other => <Other as Cloud>::Spec::PLACES_VOLUMES));
        let others = suggest::list(others.map(Platform::name));
        refuse!("--volume-zones and --volume-types are for {others}; on {}, use --disk-type", C::PLATFORM.name());
    }
    let (specs_by_domain, machines) = (set.specs_by_domain(), machines.iter().map(|machine| &machine.spec).collect());
    let now = ChangeContext { change, template: &set.template, specs_by_domain: &specs_by_domain, machines, facts };
    let resized = C::Spec::resize(&now)?.into_iter();
    let mut edits: Vec<Edit> =
        resized.map(|(path, new)| Edit::set(format!("{CPMS_PROVIDER_SPEC}.{path}"), new)).collect();
    edits.extend(layout::edits(set, &wanted_specs(change, &now, remarks)?));
    if let Some(strategy) = change.strategy.filter(|wanted| *wanted != set.spec.strategy.kind.value) {
        edits.push(Edit::set("spec.strategy.type", format!("{strategy:?}")));
    }
    if change.activate && !set.spec.is_active() {
        edits.push(Edit::set("spec.state", "Active"));
    }
    Ok(edits)
}

/// The places that the machines are to be spread over.
fn wanted_specs<S: Changeable>(change: &Change, now: &ChangeContext<S>, remarks: &mut ChangeNotes) -> Result<Vec<S>> {
    let zones = if change.zones.is_empty() { now.specs_by_domain.len() } else { change.zones.len() };
    let lengths = [zones, change.volume_zones.len(), change.volume_types.len()];
    let count = lengths.into_iter().max().unwrap_or_default();
    if lengths.iter().any(|length| (2..count).contains(length)) {
        refuse!("--volume-zones and --volume-types each take one value, or one for each of the {zones} zones");
    }
    let mut specs_by_domain = Vec::new();
    for position in 0..count {
        let zone = at(&change.zones, position);
        let mut found = match zone {
            Some(zone) => in_zone(zone, now, remarks),
            None => at(now.specs_by_domain, position).into_iter().cloned().collect(),
        };
        let before: Vec<String> = found.iter().map(S::domain_key).collect();
        found.iter_mut().for_each(|place| S::place_volume(place, change, position));
        // A zone that is asked for several times stands for one of its domains each time, not for all.
        if (0..count).any(|other| other != position && at(&change.zones, other) == zone) {
            let same = |(place, key): &(&S, &String)| place.domain_key() == **key;
            let unchanged: Vec<_> = found.iter().zip(&before).filter(same).map(|(it, _)| it.clone()).collect();
            found = if unchanged.is_empty() { found.into_iter().take(1).collect() } else { unchanged };
        }
        specs_by_domain.append(&mut found);
    }
    Ok(specs_by_domain)
}

/// A zone keeps the failure domains that it has, or else takes that of a Machine that is already there.
fn in_zone<S: Changeable>(zone: &str, now: &ChangeContext<S>, remarks: &mut ChangeNotes) -> Vec<S> {
    let is_there = |spec: &&S| S::zone(spec, now.facts, remarks.report) == zone;
    let mut found: Vec<S> = now.specs_by_domain.iter().filter(is_there).cloned().collect();
    if found.is_empty() {
        let occupied = now.machines.iter().copied().find(is_there).cloned();
        found.extend(occupied.or_else(|| S::spec_for_new_zone(zone, now, remarks)));
        remarks.incomplete |= found.is_empty();
    }
    found
}
