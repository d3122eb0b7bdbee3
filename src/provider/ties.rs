//! What ties a providerSpec to one cluster.

use super::ProviderSpec;
use crate::openshift::machine_api::SecretReference;
use crate::yaml::{Field, Origin, Text};

/// Something in which the machines of a cluster agree, or which only some of them may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Aspect {
    Cloud,
    Region,
    Network,
    Architecture,
    /// One that the API may be behind.
    LoadBalancer,
}

const HELD_BY: &str = " of ";

pub struct Tie {
    pub aspect: Aspect,
    pub value: String,
    /// Its path in the providerSpec.
    pub field: &'static str,
    pub at: Origin,
}

pub trait Ties: ProviderSpec {
    /// What follows the infra ID in the names that the installer gives the API's load balancers.
    const API_BALANCERS: &'static [&'static str];

    /// Its region, networks and load balancers, as far as the facts at hand tell.
    fn ties(&self, facts: &Self::Facts) -> Vec<Tie>;

    /// The infra IDs that its tags name, each with its place.
    fn tagged_clusters(&self) -> Vec<(&str, Origin)>;

    /// That of the user data, and that of the cloud's credentials.
    fn secrets(&self) -> [&Field<SecretReference>; 2];
}

impl Tie {
    /// `None` unless the name is known.
    pub fn of(aspect: Aspect, field: &'static str, name: &Text) -> Option<Self> {
        name.is_non_empty().then(|| Self { aspect, value: name.value.clone(), field, at: name.origin })
    }

    /// For a name that is unique only within a project or a group. That is the first of `holders` that is not blank.
    pub fn held_by(self, holders: [&Text; 2]) -> Self {
        match holders.into_iter().find(|holder| !holder.is_blank()).filter(|holder| holder.is_present()) {
            Some(holder) => self.spelt(|name| format!("{name}{HELD_BY}{}", holder.to_lowercase())),
            None => self,
        }
    }

    pub fn without_holder(value: &str) -> &str {
        value.split(HELD_BY).next().unwrap_or(value)
    }

    /// For a name that the cloud takes in several spellings.
    pub fn spelt(self, spell: impl FnOnce(&str) -> String) -> Self {
        Self { value: spell(&self.value), ..self }
    }
}
