//! What the control-plane operator will do with a ControlPlaneMachineSet and its Machines.

pub mod change;
mod cpms;
mod machine;
mod mapping;
mod simulate;

pub use cpms::{Cpms, decode_domains, place_in};
pub use machine::{ExistingMachine, selects};
use schemars::JsonSchema;
use serde::Serialize;
pub use simulate::{MachineIndexes, Step, simulate};

use super::ProviderSpec;
use super::compare::Comparable;
use super::quota::QuotaUse;
use crate::openshift::machine_api::Selector;
use crate::yaml::Location;

/// A control-plane machine as it is, or as a template would make it in one failure domain.
#[derive(Clone, Debug)]
pub struct ComparedSpec {
    /// The operator's key for its failure domain.
    pub domain: String,
    pub comparable: Comparable,
    /// Filled in for a forecast only.
    pub outline: Outline,
}

/// What a forecast tells of a machine.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Outline {
    #[serde(rename = "type")]
    pub size: String,
    pub zone: String,
    pub disk: String,
    #[serde(skip)]
    pub disk_zone: String,
    #[serde(skip)]
    pub quota_uses: Vec<QuotaUse>,
}

impl ComparedSpec {
    pub fn new(spec: &impl ProviderSpec, comparable: Comparable) -> Self {
        Self { domain: spec.domain_key(), comparable, outline: Outline::default() }
    }
}

/// A ControlPlaneMachineSet, as the operator works from it.
pub struct ControlPlane {
    pub replicas: usize,
    pub active: bool,
    /// It replaces a machine only when that is deleted.
    pub on_delete: bool,
    pub selector: Selector,
    /// One for each failure domain, or the bare template when there is none.
    pub specs_by_domain: Vec<ComparedSpec>,
    pub template_at: Location,
}

/// An existing control-plane Machine.
pub struct ControlPlaneMachine {
    pub name: String,
    /// RFC 3339, so that text order is time order.
    pub created: String,
    pub deleting: bool,
    pub spec: ComparedSpec,
}

impl ControlPlaneMachine {
    pub fn index(&self) -> Option<usize> {
        index_of(&self.name)
    }
}

/// The number after the last dash of a Machine's name.
pub fn index_of(name: &str) -> Option<usize> {
    let (_, suffix) = name.rsplit_once('-')?;
    suffix.parse().ok()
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
    let printed: Vec<String> =
        members.iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| format!("{name}:{value}")).collect();
    if printed.is_empty() { String::new() } else { format!("{{{}}}", printed.join(", ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_domain_key_leaves_out_empty_members() {
        assert_eq!(domain_key("Azure", &[("Zone", "1"), ("Subnet", "a")]), "AzureFailureDomain{Zone:1, Subnet:a}");
        assert_eq!(domain_key("Azure", &[("Zone", ""), ("Subnet", "a")]), "AzureFailureDomain{Subnet:a}");
        assert_eq!(domain_key("Azure", &[("Zone", ""), ("Subnet", "")]), "<unknown>");
    }

    #[test]
    fn the_index_is_the_number_after_the_last_dash() {
        assert_eq!(index_of("prod-1-master-x7k2p-12"), Some(12));
        assert_eq!(index_of("prod-1-master"), None);
        assert_eq!(index_of("2"), None);
    }
}
