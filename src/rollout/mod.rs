//! What the control-plane operator will do with a ControlPlaneMachineSet and its Machines.

pub mod change;
mod forecast;
mod generate;
pub mod hazards;
pub mod input;
mod layout;
mod manifest;
mod mapping;
pub mod preview;
pub mod rules;
pub mod set;
pub mod show;
mod simulate;

use serde::Serialize;
pub use simulate::simulate;

use crate::cloud::Cloud;
use crate::machine_api::Selector;
use crate::machine_api::compare::Comparable;
use crate::plan::quota::Charge;
use crate::source::Location;

/// A control-plane machine as it is, or as a template would make it in one failure domain.
#[derive(Clone, Debug)]
pub struct Variant {
    /// The operator's key for its failure domain.
    pub domain: String,
    pub spec: Comparable,
    /// Filled in for a forecast only.
    outline: Outline,
}

/// What a forecast tells of a machine.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Outline {
    #[serde(rename = "type")]
    size: String,
    zone: String,
    disk: String,
    #[serde(skip)]
    disk_zone: String,
    #[serde(skip)]
    charges: Vec<Charge>,
}

impl Variant {
    pub fn new<C: Cloud>(spec: &C::Spec, comparable: Comparable) -> Self {
        Self { domain: C::domain_key(spec), spec: comparable, outline: Outline::default() }
    }
}

pub struct ControlPlane {
    pub replicas: usize,
    pub active: bool,
    /// It replaces a machine only when that is deleted.
    pub on_delete: bool,
    pub selector: Selector,
    /// One for each failure domain, or the bare template when there is none.
    pub variants: Vec<Variant>,
    pub template_at: Location,
}

/// An existing control-plane Machine.
pub struct Member {
    pub name: String,
    /// RFC 3339, so that text order is time order.
    pub created: String,
    pub deleting: bool,
    pub variant: Variant,
}

impl Member {
    fn index(&self) -> Option<usize> {
        index_of(&self.name)
    }
}

/// The number after the last dash of a Machine's name.
fn index_of(name: &str) -> Option<usize> {
    name.rsplit_once('-')?.1.parse().ok()
}

/// A failure domain as the operator prints it. Domains are sorted by this text, punctuation included.
pub fn domain_key(platform: &str, members: &[(&str, &str)]) -> String {
    match key_members(members).as_str() {
        "" => "<unknown>".to_owned(),
        members => format!("{platform}FailureDomain{members}"),
    }
}

/// `{A:a, B:b}` without the empty members, or nothing if all are empty.
pub fn key_members(members: &[(&str, &str)]) -> String {
    let set = members.iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("{name}:{value}"));
    Some(set.collect::<Vec<_>>().join(", "))
        .filter(|text| !text.is_empty())
        .map(|text| format!("{{{text}}}"))
        .unwrap_or_default()
}
