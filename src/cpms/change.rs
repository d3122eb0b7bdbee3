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
    cpms: &Cpms<C>,
    machines: &[ExistingMachine<C>],
    facts: &C::Facts,
    notes: &mut ChangeNotes,
) -> Result<Vec<Edit>> {
    check_volume_flags::<C>(change)?;
    let context = ChangeContext {
        change,
        template: &cpms.template,
        specs_by_domain: &cpms.specs_by_domain(),
        machines: machines.iter().map(|machine| &machine.spec).collect(),
        facts,
    };
    let mut edits = Vec::new();
    for (path, value) in C::Spec::resize(&context)? {
        edits.push(Edit::set(format!("{CPMS_PROVIDER_SPEC}.{path}"), value));
    }
    edits.extend(layout::edits(cpms, &wanted_specs(&context, notes)?));
    if let Some(strategy) = change.strategy
        && strategy != cpms.spec.strategy.kind.value
    {
        edits.push(Edit::set("spec.strategy.type", format!("{strategy:?}")));
    }
    if change.activate && !cpms.spec.is_active() {
        edits.push(Edit::set("spec.state", "Active"));
    }
    Ok(edits)
}

fn check_volume_flags<C: Listed>(change: &Change) -> Result<()> {
    let are_given = !change.volume_zones.is_empty() || !change.volume_types.is_empty();
    if are_given && !C::Spec::PLACES_VOLUMES {
        let others =
            Platform::all().filter(|platform| on_cloud!(platform, Other => <Other as Cloud>::Spec::PLACES_VOLUMES));
        let others = suggest::list(others.map(Platform::name));
        refuse!("--volume-zones and --volume-types are for {others}; on {}, use --disk-type", C::PLATFORM.name());
    }
    Ok(())
}

/// The template in each failure domain that the machines are to be spread over.
fn wanted_specs<S: Changeable>(context: &ChangeContext<S>, notes: &mut ChangeNotes) -> Result<Vec<S>> {
    let change = context.change;
    let count = position_count(change, context.specs_by_domain.len())?;
    let mut wanted = Vec::new();
    for position in 0..count {
        let zone = at(&change.zones, position);
        let mut specs = match zone {
            Some(zone) => specs_in_zone(zone, context, notes),
            None => Vec::from_iter(at(context.specs_by_domain, position).cloned()),
        };
        let old_keys: Vec<String> = specs.iter().map(S::domain_key).collect();
        for spec in &mut specs {
            S::place_volume(spec, change, position);
        }
        // A zone that is asked for several times stands for one of its domains each time, not for all.
        let is_repeated = (0..count).any(|other| other != position && at(&change.zones, other) == zone);
        if is_repeated {
            specs = unchanged_or_first(specs, &old_keys);
        }
        wanted.extend(specs);
    }
    Ok(wanted)
}

/// The length of the lists of zones, volume zones and volume types. In each, a single value stands for all positions.
fn position_count(change: &Change, current_domains: usize) -> Result<usize> {
    let zones = if change.zones.is_empty() { current_domains } else { change.zones.len() };
    let lengths = [zones, change.volume_zones.len(), change.volume_types.len()];
    let longest = lengths.into_iter().max().unwrap_or_default();
    if lengths.into_iter().any(|length| length > 1 && length != longest) {
        refuse!("--volume-zones and --volume-types each take one value, or one for each of the {zones} zones");
    }
    Ok(longest)
}

/// The specs whose failure domain still has its old key, or else the first.
fn unchanged_or_first<S: Changeable>(mut specs: Vec<S>, old_keys: &[String]) -> Vec<S> {
    let mut unchanged = Vec::new();
    for (spec, old_key) in specs.iter().zip(old_keys) {
        if spec.domain_key() == *old_key {
            unchanged.push(spec.clone());
        }
    }
    if !unchanged.is_empty() {
        return unchanged;
    }
    specs.truncate(1);
    specs
}

/// A zone keeps the failure domains that it has, or else takes that of a Machine that is already there.
fn specs_in_zone<S: Changeable>(zone: &str, context: &ChangeContext<S>, notes: &mut ChangeNotes) -> Vec<S> {
    let is_in_zone = |spec: &&S| S::zone(spec, context.facts, notes.report) == zone;
    let listed: Vec<S> = context.specs_by_domain.iter().filter(is_in_zone).cloned().collect();
    if !listed.is_empty() {
        return listed;
    }
    if let Some(machine_spec) = context.machines.iter().copied().find(is_in_zone) {
        return vec![machine_spec.clone()];
    }
    let Some(spec) = S::spec_for_new_zone(zone, context, notes) else {
        notes.incomplete = true;
        return Vec::new();
    };
    vec![spec]
}
