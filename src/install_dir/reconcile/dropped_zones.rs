//! The default zones that the installer uses and the plan drops, since the workers' type cannot be had there.

use serde_json::{Value, json};

use crate::check::{Context, check_files};
use crate::clouds::{Facts, on_cloud};
use crate::error::Result;
use crate::finding::Class;
use crate::install_dir::directory::Directory;
use crate::install_dir::pin::pool_block;
use crate::openshift::{Kind, Role};
use crate::provider::installer_files::InstallerFiles;
use crate::provider::{Cloud, InstallPlan, PlannedMachineSet};
use crate::yaml::edit::{Edit, value_of};
use crate::yaml::{SourceFile, to_text};

/// The workers' MachineSets as the installer made them, for all of its default zones. Empty if the plan drops none.
pub fn installer_sets(
    directory: &Directory,
    plan: &InstallPlan,
    context: &Context,
    facts: &Facts,
) -> Result<Vec<PlannedMachineSet<Value>>> {
    let choice = plan.choices.iter().find(|choice| choice.role == Role::Worker);
    let Some(planned) = choice.and_then(|choice| choice.zones.as_ref()) else { return Ok(Vec::new()) };
    let Some(found) = context.installer_choices.pools.get(&Role::Worker) else { return Ok(Vec::new()) };

    let mut zones = planned.clone();
    for zone in on_cloud!(plan.platform, C => zones_of_regular_sets::<C>(directory)) {
        if !zones.contains(&zone) && is_failing_default(&zone, &directory.config, context, facts) {
            zones.push(zone);
        }
    }
    if zones.len() == planned.len() {
        return Ok(Vec::new());
    }
    // The order decides which sets get the odd replicas. A zone whose file is gone takes the gap.
    let position = |zone: &str| found.zones.iter().position(|other| other == zone);
    zones.sort_by_key(|zone| position(zone).or(position("")).unwrap_or(usize::MAX));

    let mut config = value_of(&directory.config.text)?;
    let block = pool_block(&mut config, Role::Worker, plan.platform);
    Edit::set(block.key("zones"), json!(zones)).apply_to(&mut config);
    let config = SourceFile::new(&directory.config.name, to_text(&config)?);
    let sets = check_files(&[config], context, facts).plans.into_iter().flat_map(|plan| plan.sets);
    Ok(sets.filter(|set| set.role == Role::Worker).collect())
}

/// The zones of the worker sets that are named as those for default zones are.
fn zones_of_regular_sets<C: Cloud>(directory: &Directory) -> Vec<String> {
    let prefix = directory.name_prefix(Role::Worker);
    let mut zones = Vec::new();
    for set in directory.objects(Kind::MachineSet) {
        if let Some(suffix) = set.object_name().strip_prefix(&prefix)
            && C::Spec::is_like_a_default_zone(suffix, set.provider_spec())
        {
            zones.push(C::Spec::zone_in_set_name(suffix, set.provider_spec()));
        }
    }
    zones
}

/// Whether the installer would choose `zone` for the workers, and they would fail there. A cloud's planner reports just
/// such a zone, and only once the installer has chosen it. So this plans with and without that choice.
fn is_failing_default(zone: &str, config: &SourceFile, context: &Context, facts: &Facts) -> bool {
    let failing_defaults = |worker_zones: Vec<String>| {
        let mut context = context.clone();
        for pool in context.installer_choices.pools.values_mut() {
            pool.zones.clear();
        }
        context.installer_choices.pools.entry(Role::Worker).or_default().zones = worker_zones;
        let results = check_files(std::slice::from_ref(config), &context, facts);
        results.findings.iter().filter(|finding| finding.class == Class::InstallerDefault).count()
    };
    failing_defaults(vec![zone.to_owned()]) > failing_defaults(Vec::new())
}
