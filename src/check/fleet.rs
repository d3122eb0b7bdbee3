//! Rules about several objects together.

use std::collections::{BTreeMap, HashSet};
use std::hash::{Hash, Hasher};

use super::masters::Masters;
use super::neighbours;
use super::summary::ObjectSummary;
use crate::finding::{Finding, Severity, rules, suggest};
use crate::openshift::Kind;
use crate::openshift::machine_api::CLUSTER_LABEL;
use crate::openshift::machine_api::rules::health_check::{HealthCheckSummary, MachineCounts};
use crate::provider::rollout::{Step, simulate};

rules! {
    DUPLICATE = Error "object-duplicate" {
        finds: "Two objects of one kind, cluster and name. Where they may be alternatives, as in separate folders, this is a warning.",
        breaks: "The one applied last silently replaces the other.",
        fix: "Rename or remove one.",
    }
    DRIFT = Warning "cpms-replaces-machines" {
        finds: "A ControlPlaneMachineSet that differs from its Machines.",
        breaks: "Once it is Active, it replaces those control-plane machines.",
        fix: "Make the template match, or preview the rollout with `shiftvet cpms`.",
    }
}

/// Two overlays or two carriers are alternatives, or are for different clusters, so each is taken by itself.
pub fn check(objects: &[ObjectSummary]) -> Vec<Finding> {
    let mut bundles: BTreeMap<Option<&str>, Vec<&ObjectSummary>> = BTreeMap::new();
    for object in objects {
        bundles.entry(object.bundle.as_deref()).or_default().push(object);
    }
    let has_bundled_machines = objects.iter().any(|object| object.bundle.is_some() && object.makes_machines());
    let mut findings = Vec::new();
    for (bundle, mut objects) in bundles {
        let may_lack_machines = bundle.is_none() && has_bundled_machines;
        let can_count =
            !may_lack_machines && objects.iter().all(|object| object.is_certain || !object.makes_machines());
        objects.retain(|object| object.is_certain);
        findings.extend(check_together(&objects, can_count));
    }
    findings
}

fn check_together(objects: &[&ObjectSummary], can_count_machines: bool) -> Vec<Finding> {
    let mut findings = duplicates(objects);
    findings.extend(neighbours::check(objects));
    let masters = Masters::among(objects);
    findings.extend(objects.iter().filter_map(|object| drift(object, &masters)));
    let health_checks: Vec<&HealthCheckSummary> = objects.iter().filter_map(|object| object.health_check()).collect();
    if !health_checks.is_empty() {
        let machine_counts = count_machines(if can_count_machines { objects } else { &[] });
        findings.extend(health_checks.iter().filter_map(|health_check| health_check.check(&machine_counts)));
        let slow = objects.iter().filter(|object| object.traits.starts_slowly);
        let slow: MachineCounts = slow.map(|object| (&object.labels, object.machines)).collect();
        findings.extend(health_checks.iter().filter_map(|health_check| health_check.check_startup_time(&slow)));
    }
    findings
}

/// An object that equals every other one of its kind, cluster and name.
struct ByName<'o>(&'o ObjectSummary);

impl ByName<'_> {
    fn key(&self) -> impl Eq + Hash {
        let Self(object) = self;
        (&object.name, object.kind, object.platform, object.labels.get(CLUSTER_LABEL), &object.namespace)
    }
}

impl PartialEq for ByName<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for ByName<'_> {}

impl Hash for ByName<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key().hash(hasher);
    }
}

fn duplicates(objects: &[&ObjectSummary]) -> Vec<Finding> {
    let mut seen = HashSet::with_capacity(objects.len());
    let mut findings = Vec::new();
    for object in objects.iter().filter(|object| !object.name.is_empty()) {
        let Some(ByName(first)) = seen.replace(ByName(object)) else { continue };
        let same_folder = first.folder() == object.folder();
        // The other kinds name no cluster, so a fleet has the same one in many folders.
        if !same_folder && !object.makes_machines() {
            continue;
        }
        // Two ControlPlaneMachineSets in a folder may be the current one and an edit of it.
        let applied_together = first.file == object.file || (same_folder && object.kind != Kind::Cpms);
        let text =
            format!("{} {:?} is a duplicate of the one at {}", object.kind.name(), object.name, first.location());
        let severity = if applied_together { Severity::Error } else { Severity::Warning };
        // It is about the file of the other one.
        let about = first.file.to_string();
        findings.push(Finding { severity, about, ..Finding::new(&DUPLICATE, Some(object.location()), text) });
    }
    findings
}

fn drift<'o>(cpms: &'o ObjectSummary, masters: &Masters<'o>) -> Option<Finding> {
    let control_plane = cpms.control_plane()?;
    let machines = masters.selected_by(cpms, &control_plane.selector);
    let steps = simulate(control_plane, &machines);
    let first = steps.iter().find(|step| step.outdated_machine().is_some())?;
    let fields = suggest::list(&first.differences);
    let names = suggest::list(steps.iter().filter_map(Step::outdated_machine).map(|machine| &machine.name));
    let when = if control_plane.active { "" } else { " once it is activated" };
    let text = format!("differs from its Machines in {fields}, so it would replace {names}{when}");
    let finding = Finding::new(&DRIFT, Some(control_plane.template_at.clone()), text);
    Some(finding.with_help("`shiftvet cpms` shows the rollout"))
}

/// The machines that the objects stand for. A set counts only when none of its own Machines was given.
fn count_machines<'o>(objects: &[&'o ObjectSummary]) -> MachineCounts<'o> {
    let machines = objects.iter().filter(|object| object.kind == Kind::Machine);
    let sets_with_machines: HashSet<_> = machines.map(|machine| machine.cluster_and_set()).collect();
    let counted = objects.iter().filter(|object| match object.kind {
        Kind::Machine => true,
        Kind::MachineSet | Kind::Cpms => !sets_with_machines.contains(&object.cluster_and_set()),
        _ => false,
    });
    counted.map(|object| (&object.labels, object.machines)).collect()
}
