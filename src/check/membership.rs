//! What is kept of a definition's ties to its cluster, once its document is gone.

use super::summary::ObjectSummary;
use crate::openshift::machine_api::{CLUSTER_LABEL, paths};
use crate::openshift::{Kind, Role};
use crate::provider::ties::{Aspect, Tie};
use crate::yaml::{FieldPath, Location, Origin};

/// A line and a column.
type Position = (u32, u32);

/// Its lines are counted from that of the object's name, so that copies of an object have the same.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Membership {
    pub is_master: bool,
    /// `None` if the label is missing, or an install directory answers for it.
    label_at: Option<Position>,
    provider_spec_at: Position,
    ties: Box<[KeptTie]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct KeptTie {
    aspect: Aspect,
    value: Box<str>,
    field: &'static str,
    at: Position,
}

/// A definition that makes machines, and is applied as it is written.
#[derive(Clone, Copy)]
pub(super) struct Member<'o> {
    pub object: &'o ObjectSummary,
    own: &'o Membership,
    /// It only shows what the cluster has.
    pub is_witness: bool,
}

impl Membership {
    pub(super) fn new(
        object: &ObjectSummary,
        role: Role,
        label_at: Option<Position>,
        provider_spec_at: Position,
        ties: Vec<Tie>,
        position: impl Fn(Origin) -> Position,
    ) -> Self {
        let from_name = |(line, column): Position| (line.wrapping_sub(object.position.0), column);
        let keep = |Tie { aspect, value, field, at }| KeptTie {
            aspect,
            value: value.into(),
            field,
            at: from_name(position(at)),
        };
        Self {
            is_master: role == Role::Master,
            label_at: label_at.map(from_name),
            provider_spec_at: from_name(provider_spec_at),
            ties: ties.into_iter().map(keep).collect(),
        }
    }
}

impl<'o> Member<'o> {
    pub fn of(object: &'o ObjectSummary) -> Option<Self> {
        Some(Self { object, own: object.membership.as_ref().filter(|_| object.is_certain)?, is_witness: false })
    }

    pub fn witness(object: &'o ObjectSummary) -> Option<Self> {
        Self::of(object).filter(|member| member.is_of_control_plane()).map(|member| Self { is_witness: true, ..member })
    }

    pub fn is_of_control_plane(self) -> bool {
        self.own.is_master || self.object.kind == Kind::Cpms
    }

    pub fn infra_id(self) -> Option<&'o str> {
        self.object.labels.get(CLUSTER_LABEL).filter(|id| !id.is_empty())
    }

    /// Empty where it is not known.
    pub fn values(self, aspect: Aspect) -> impl Iterator<Item = &'o str> {
        let cloud = self.object.platform.filter(|_| aspect == Aspect::Cloud).map(|platform| platform.name());
        self.own.ties.iter().filter(move |tie| tie.aspect == aspect).map(|tie| &*tie.value).chain(cloud)
    }

    /// Where it has that value.
    pub fn place_of(self, aspect: Aspect, value: &str) -> Location {
        let provider_spec = FieldPath::from(self.object.kind.provider_spec_path().unwrap_or_default());
        match self.own.ties.iter().find(|tie| tie.aspect == aspect && *tie.value == *value) {
            Some(tie) => self.place(tie.at, provider_spec.join(tie.field)),
            None => self.place(self.own.provider_spec_at, provider_spec),
        }
    }

    pub fn place_of_infra_id(self) -> Option<Location> {
        let labels = match self.object.kind {
            Kind::Cpms => paths::CPMS_MACHINE_LABELS,
            Kind::MachineSet => "spec.template.metadata.labels",
            _ => "metadata.labels",
        };
        Some(self.place(self.own.label_at?, FieldPath::from(labels).key(CLUSTER_LABEL)))
    }

    fn place(self, (line, column): Position, field: FieldPath) -> Location {
        let line = line.wrapping_add(self.object.position.0);
        Location { file: self.object.file.clone(), line, column, field, excerpt: None }
    }

    /// Such as "the control plane".
    pub fn describe(self) -> String {
        if self.is_of_control_plane() {
            "the control plane".into()
        } else {
            format!("{} {}", self.object.kind.name(), self.object.name)
        }
    }
}
