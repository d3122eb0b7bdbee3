//! What is kept of an object after its document has been checked.

use std::ops::{Deref, DerefMut};
use std::path::Path;
use std::sync::Arc;

use super::autoscaling::{Limits, Scaler};
use super::declaration::Declaration;
use super::membership::Membership;
use super::neighbours::SetSelector;
use crate::common::Common;
use crate::input::linked::Place;
use crate::openshift::machine_api::rules::health_check::HealthCheckSummary;
use crate::openshift::machine_api::{CLUSTER_LABEL, Labels, SET_LABEL};
use crate::openshift::{Dimensions, Kind, Platform};
use crate::provider::Traits;
use crate::provider::rollout::{ControlPlane, ControlPlaneMachine};
use crate::yaml::{Location, Node};

pub struct ObjectSummary {
    pub name: Common<String>,
    pub file: Arc<str>,
    /// Line and column of the name.
    pub position: (u32, u32),
    /// The labels of its machines.
    pub labels: Labels,
    /// Only of a MachineSet.
    pub(super) selector: Option<SetSelector>,
    pub detail: Option<Box<Detail>>,
    /// Until the census takes it.
    pub(super) declaration: Option<Box<Declaration>>,
    pub(super) features: Common<Features>,
}

/// The fields of an [`ObjectSummary`] that its copies under other names have too.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Features {
    pub kind: Kind,
    pub platform: Option<Platform>,
    pub machines: i64,
    pub traits: Traits,
    pub(super) membership: Option<Membership>,
    /// Its number of machines is written, and no default.
    pub has_replicas: bool,
    /// The least and the most machines that a set's own annotations allow the autoscaler.
    pub annotated_bounds: Option<(u32, u32)>,
    /// Those of its machine type, if the cloud has told them.
    pub dimensions: Option<Dimensions>,
    /// Only for the kinds that may live in any.
    pub(super) namespace: Box<str>,
    /// No placeholder, patch or policy stands between it and what is applied.
    pub is_certain: bool,
    /// The carrier or the build that it comes from.
    pub bundle: Option<Arc<str>>,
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
        let features = Features {
            kind,
            platform: None,
            machines: 1,
            traits: Traits::default(),
            membership: None,
            has_replicas: false,
            annotated_bounds: None,
            dimensions: None,
            namespace: object.find("metadata.namespace").filter(|_| kind.is_of_hive()).map_or("", Node::text).into(),
            is_certain: true,
            bundle: None,
        };
        Self {
            name: name.map_or("", Node::text).into(),
            file: object.document.source.name().clone(),
            position: name.unwrap_or(object).position(),
            labels: Labels::default(),
            selector: None,
            detail: None,
            declaration: None,
            features: features.into(),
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

    pub(super) fn control_plane(&self) -> Option<&ControlPlane> {
        match self.detail.as_deref()? {
            Detail::ControlPlane(control_plane) => Some(control_plane),
            _ => None,
        }
    }

    pub(super) fn master(&self) -> Option<&ControlPlaneMachine> {
        match self.detail.as_deref()? {
            Detail::Master(machine) => Some(machine),
            _ => None,
        }
    }

    pub(super) fn health_check(&self) -> Option<&HealthCheckSummary> {
        match self.detail.as_deref()? {
            Detail::HealthCheck(health_check) => Some(health_check),
            _ => None,
        }
    }

    pub(super) fn makes_machines(&self) -> bool {
        self.kind.provider_spec_path().is_some()
    }

    /// The same for a set and for the Machines that it makes.
    pub(super) fn cluster_and_set(&self) -> (Option<&str>, Option<&str>) {
        (self.labels.get(CLUSTER_LABEL), self.labels.get(SET_LABEL))
    }

    pub(super) fn folder(&self) -> Option<&Path> {
        Path::new(&*self.file).parent()
    }
}

impl Deref for ObjectSummary {
    type Target = Features;

    fn deref(&self) -> &Features {
        &self.features
    }
}

impl DerefMut for ObjectSummary {
    fn deref_mut(&mut self) -> &mut Features {
        &mut self.features
    }
}
