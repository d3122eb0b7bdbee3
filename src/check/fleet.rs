//! Rules about several objects together.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::autoscaling::{Limits, Scaler};
use super::declaration::Declaration;
use super::membership::Membership;
use super::neighbours::{self, SetSelector};
use crate::finding::{Finding, Severity, rules, suggest};
use crate::input::linked::Place;
use crate::openshift::machine_api::rules::health_check::{HealthCheckSummary, MachineCounts};
use crate::openshift::machine_api::{CLUSTER_LABEL, Labels, SET_LABEL, Selector};
use crate::openshift::{Dimensions, Kind, Platform};
use crate::provider::Traits;
use crate::provider::rollout::{ControlPlane, ControlPlaneMachine, Step, simulate};
use crate::yaml::{Location, Node};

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

/// What is kept of an object after its document has been checked.
pub struct ObjectSummary {
    pub kind: Kind,
    pub platform: Option<Platform>,
    pub name: Box<str>,
    pub file: Arc<str>,
    /// Line and column of the name.
    pub position: (u32, u32),
    /// The labels of its machines.
    pub labels: Labels,
    pub machines: i64,
    pub traits: Traits,
    pub(super) membership: Option<Membership>,
    /// Only of a MachineSet.
    pub(super) selector: Option<SetSelector>,
    /// Its number of machines is written, and no default.
    pub has_replicas: bool,
    /// The least and the most machines that a set's own annotations allow the autoscaler.
    pub annotated_bounds: Option<(u32, u32)>,
    /// Those of its machine type, if the cloud has told them.
    pub dimensions: Option<Dimensions>,
    /// Only for the kinds that may live in any.
    namespace: Box<str>,
    pub detail: Option<Box<Detail>>,
    /// No placeholder, patch or policy stands between it and what is applied.
    pub is_certain: bool,
    /// The carrier or the build that it comes from.
    pub bundle: Option<Arc<str>>,
    /// Until the census takes it.
    pub(super) declaration: Option<Box<Declaration>>,
}

pub enum Detail {
    ControlPlane(ControlPlane),
    Master(ControlPlaneMachine),
    HealthCheck(HealthCheckSummary),
    Scaler(Scaler),
    Limits(Limits),
    /// The kind of GPU that its Nodes are labelled with.
    Accelerator(Box<str>),
}

impl ObjectSummary {
    pub fn new(kind: Kind, object: Node) -> Self {
        let name = object.find("metadata.name");
        Self {
            kind,
            platform: None,
            name: name.map_or("", Node::text).into(),
            file: object.document.source.name().clone(),
            position: name.unwrap_or(object).position(),
            labels: Labels::default(),
            machines: 1,
            traits: Traits::default(),
            membership: None,
            selector: None,
            has_replicas: false,
            annotated_bounds: None,
            dimensions: None,
            namespace: object.find("metadata.namespace").filter(|_| kind.is_of_hive()).map_or("", Node::text).into(),
            detail: None,
            is_certain: true,
            bundle: None,
            declaration: None,
        }
    }

    pub(super) fn place(&self) -> Place<'_> {
        Place { file: &self.file, bundle: self.bundle.as_deref() }
    }

    pub(super) fn accelerator(&self) -> Option<&str> {
        if let Detail::Accelerator(kind) = self.detail.as_deref()? { Some(kind) } else { None }
    }

    pub(super) fn location(&self) -> Location {
        let (line, column) = self.position;
        Location { file: self.file.clone(), line, column, field: "metadata.name".into(), excerpt: None }
    }

    fn control_plane(&self) -> Option<&ControlPlane> {
        match self.detail.as_deref()? {
            Detail::ControlPlane(control_plane) => Some(control_plane),
            _ => None,
        }
    }

    fn master(&self) -> Option<&ControlPlaneMachine> {
        match self.detail.as_deref()? {
            Detail::Master(machine) => Some(machine),
            _ => None,
        }
    }

    fn health_check(&self) -> Option<&HealthCheckSummary> {
        match self.detail.as_deref()? {
            Detail::HealthCheck(health_check) => Some(health_check),
            _ => None,
        }
    }

    fn makes_machines(&self) -> bool {
        self.kind.provider_spec_path().is_some()
    }

    /// The same for a set and for the Machines that it makes.
    fn cluster_and_set(&self) -> (Option<&str>, Option<&str>) {
        (self.labels.get(CLUSTER_LABEL), self.labels.get(SET_LABEL))
    }

    pub(super) fn folder(&self) -> Option<&Path> {
        Path::new(&*self.file).parent()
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
    let mut masters: Vec<&ObjectSummary> = objects.iter().copied().filter(|object| object.master().is_some()).collect();
    masters.sort_by_key(|master| master.labels.get(CLUSTER_LABEL));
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

fn duplicates(objects: &[&ObjectSummary]) -> Vec<Finding> {
    let mut seen = HashMap::with_capacity(objects.len());
    let mut findings = Vec::new();
    for object in objects.iter().filter(|object| !object.name.is_empty()) {
        let cluster = object.labels.get(CLUSTER_LABEL);
        let Some(first) = seen.insert((object.kind, object.platform, cluster, &object.namespace, &object.name), object)
        else {
            continue;
        };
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

/// The Machines that `cpms` selects, of `masters` in the order of their clusters. Of several copies of one, the nearest to the set's file counts.
fn selected_machines<'o>(
    cpms: &ObjectSummary,
    selector: &Selector,
    masters: &[&'o ObjectSummary],
) -> Vec<&'o ControlPlaneMachine> {
    // The API server refuses a set that names no cluster.
    let cluster = selector.match_labels.text(CLUSTER_LABEL).or(cpms.labels.get(CLUSTER_LABEL));
    let from = masters.partition_point(|master| master.labels.get(CLUSTER_LABEL) < cluster);
    let masters = &masters[from..masters.partition_point(|master| master.labels.get(CLUSTER_LABEL) <= cluster)];
    let mut selected: Vec<&ObjectSummary> = masters
        .iter()
        .copied()
        .filter(|master| master.platform == cpms.platform && selector.matches(&master.labels))
        .collect();
    selected.sort_by_key(|master| (&master.name, master.file != cpms.file, master.folder() != cpms.folder()));
    selected.dedup_by_key(|master| &master.name);
    selected.into_iter().filter_map(ObjectSummary::master).collect()
}

fn drift(cpms: &ObjectSummary, masters: &[&ObjectSummary]) -> Option<Finding> {
    let control_plane = cpms.control_plane()?;
    let machines = selected_machines(cpms, &control_plane.selector, masters);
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
