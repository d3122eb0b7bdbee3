//! Rules about several objects together.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use crate::finding::{Finding, Severity, rules, suggest};
use crate::openshift::machine_api::rules::health_check::{HealthCheckSummary, MachineCounts};
use crate::openshift::machine_api::{CLUSTER_LABEL, Labels, SET_LABEL};
use crate::openshift::{Kind, Platform};
use crate::provider::rollout::{ControlPlane, ControlPlaneMachine, simulate};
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

/// What is kept of an object after its document has been judged.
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
    pub detail: Option<Box<Detail>>,
}

pub enum Detail {
    ControlPlane(ControlPlane),
    Master(ControlPlaneMachine),
    HealthCheck(HealthCheckSummary),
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
            detail: None,
        }
    }

    fn location(&self) -> Location {
        let (line, column) = self.position;
        Location { file: self.file.clone(), line, column, field: "metadata.name".into(), excerpt: None }
    }

    pub fn control_plane(&self) -> Option<&ControlPlane> {
        if let Detail::ControlPlane(control_plane) = self.detail.as_deref()? { Some(control_plane) } else { None }
    }

    pub fn member(&self) -> Option<&ControlPlaneMachine> {
        if let Detail::Master(member) = self.detail.as_deref()? { Some(member) } else { None }
    }

    fn folder(&self) -> Option<&Path> {
        Path::new(&*self.file).parent()
    }
}

pub fn check(objects: &[ObjectSummary]) -> Vec<Finding> {
    let mut findings = duplicates(objects);
    let masters: Vec<&ObjectSummary> = objects.iter().filter(|object| object.member().is_some()).collect();
    findings.extend(objects.iter().filter_map(|object| drift(object, &masters)));
    let watches = objects.iter().filter_map(|object| match object.detail.as_deref()? {
        Detail::HealthCheck(watch) => Some(watch),
        Detail::ControlPlane(_) | Detail::Master(_) => None,
    });
    let mut machines = None;
    findings.extend(watches.filter_map(|watch| watch.check(machines.get_or_insert_with(|| census(objects)))));
    findings
}

fn duplicates(objects: &[ObjectSummary]) -> Vec<Finding> {
    let mut seen = HashMap::with_capacity(objects.len());
    let mut findings = Vec::new();
    for object in objects.iter().filter(|object| !object.name.is_empty()) {
        let cluster = object.labels.get(CLUSTER_LABEL);
        let Some(first) = seen.insert((object.kind, object.platform, cluster, &object.name), object) else { continue };
        let same_folder = first.folder() == object.folder();
        // A health check names no cluster, so a fleet has the same one in many folders.
        if !same_folder && object.kind == Kind::HealthCheck {
            continue;
        }
        let clash = first.file == object.file || same_folder && object.kind != Kind::Cpms;
        let text =
            format!("{} {:?} is a duplicate of the one at {}", object.kind.name(), object.name, first.location());
        let severity = if clash { Severity::Error } else { Severity::Warning };
        // It is about the file of the other one.
        let about = first.file.to_string();
        findings.push(Finding { severity, about, ..Finding::new(&DUPLICATE, Some(object.location()), text) });
    }
    findings
}

/// The Machines that `set` selects. Of several copies of one, the nearest to the set's file counts.
pub fn members_of<'o>(set: &ObjectSummary, masters: &[&'o ObjectSummary]) -> Vec<&'o ControlPlaneMachine> {
    let Some(control_plane) = set.control_plane() else { return Vec::new() };
    let mut selected: Vec<&ObjectSummary> = masters
        .iter()
        .copied()
        .filter(|it| it.platform == set.platform && control_plane.selector.matches(&it.labels))
        .collect();
    selected.sort_by_key(|it| (&it.name, it.file != set.file, it.folder() != set.folder()));
    selected.dedup_by_key(|it| &it.name);
    selected.into_iter().filter_map(ObjectSummary::member).collect()
}

fn drift(set: &ObjectSummary, masters: &[&ObjectSummary]) -> Option<Finding> {
    let control_plane = set.control_plane()?;
    let members = members_of(set, masters);
    let steps = simulate(control_plane, &members);
    let replaced: Vec<_> = steps
        .iter()
        .filter(|step| !step.differences.is_empty())
        .filter_map(|step| Some((step.machine?, step)))
        .collect();
    let (_, first) = replaced.first()?;
    let names = suggest::list(replaced.iter().map(|(member, _)| &member.name));
    let when = if control_plane.active { "" } else { " once it is activated" };
    let text = format!(
        "differs from its Machines in {}, so it would replace {names}{when}",
        suggest::list(&first.differences)
    );
    Some(
        Finding::new(&DRIFT, Some(control_plane.template_at.clone()), text)
            .with_help("`shiftvet cpms` shows the rollout"),
    )
}

/// The machines that the objects stand for. A set counts only when none of its own Machines was given.
fn census(objects: &[ObjectSummary]) -> MachineCounts<'_> {
    let owner = |object: &'_ ObjectSummary| {
        (object.labels.get(CLUSTER_LABEL).map(str::to_owned), object.labels.get(SET_LABEL).map(str::to_owned))
    };
    let given: HashSet<_> = objects.iter().filter(|object| object.kind == Kind::Machine).map(owner).collect();
    let counted = objects.iter().filter(|object| match object.kind {
        Kind::Machine => true,
        Kind::MachineSet | Kind::Cpms => !given.contains(&owner(object)),
        Kind::HealthCheck | Kind::InstallConfig => false,
    });
    counted.map(|object| (&object.labels, object.machines)).collect()
}
