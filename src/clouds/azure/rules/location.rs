//! The region and the group of a machine that leaves them to its cluster's Secret.

use std::borrow::Cow;

use super::resources::{group_path, network_path};
use crate::clouds::azure::Spec;
use crate::clouds::azure::defaults::short_name;
use crate::clouds::azure::facts::Facts;
use crate::finding::Reason;

pub struct Located<'s> {
    pub spec: Cow<'s, Spec>,
    /// The facts at hand are not those of its region.
    pub why_unjudged: Option<Reason>,
}

/// As the machine controller does. Without a Secret, the region is that of the machine's network or group.
pub fn complete<'s>(written: &'s Spec, facts: &Facts) -> Located<'s> {
    if !written.location.is_blank() && !written.resource_group.is_blank() {
        return Located { spec: Cow::Borrowed(written), why_unjudged: None };
    }
    let mut spec = written.clone();
    if let Ok(defaults) = facts.defaults.get() {
        spec.resource_group.default_to(defaults.group.clone());
        spec.location.default_to(defaults.region.clone());
    }
    if let Some(region) = spec.location.is_blank().then(|| region_of_resources(&spec, facts)).flatten() {
        spec.location.default_to(region);
    }
    let is_derived = written.location.is_blank() && spec.location.is_non_empty();
    let is_elsewhere = is_derived && facts.is_of_region.get(&short_name(&spec.location)) == Ok(Some(&false));
    let why = Reason::Limitation("machines without `location` lie in several regions; set it");
    Located { spec: Cow::Owned(spec), why_unjudged: is_elsewhere.then_some(why) }
}

fn region_of_resources(spec: &Spec, facts: &Facts) -> Option<String> {
    // A group's location is only where its records are kept, so the network tells better.
    match network_path(spec) {
        Some(address) => Some(facts.networks.get(&address).ok()??.location.clone()),
        None => Some(facts.resources.get(&group_path(spec.resource_group.if_non_empty()?)).ok()??.location.clone()),
    }
}
