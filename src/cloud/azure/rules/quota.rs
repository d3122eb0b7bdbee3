//! What a machine takes from the subscription's compute quotas.

use crate::cloud::azure::Spec;
use crate::cloud::azure::facts::Facts;
use crate::facts::{Lookup, Unknown};
use crate::finding::rules;
use crate::plan::quota::{Allowance, Charge};

rules! {
    EXCEEDED = Error "azure-quota" {
        class: Quota,
        finds: "More vCPUs than are free at the peak, in a size's family or in the region as a whole.",
        breaks: "The installer checks no quota, so the install fails part of the way through, or workers never appear.",
        fix: "Request the quota and number in the message, in the portal's Quotas page.",
    }
}

pub fn charges(spec: &Spec, facts: &Facts) -> Vec<Charge> {
    if spec.spot_vm_options.is_set() {
        return Vec::new();
    }
    // Asking beside the sizes, not after them, saves a round trip.
    if facts.sizes.is_open() {
        facts.usages.want();
    }
    let Some(size) = facts.size(&spec.vm_size) else { return Vec::new() };
    // A constrained size is charged for all its vCPUs.
    let vcpus = size.number("vCPUs").map(|vcpus| i64::from(vcpus as i32));
    // No quota has this name, so it is listed as not checked.
    let untold = Charge::new(format!("of size {}", size.name), 1);
    let family = size.family.as_ref().zip(vcpus).map_or(untold, |(family, vcpus)| Charge::new(family, vcpus));
    vcpus
        .map(|vcpus| Charge::new("cores", vcpus))
        .into_iter()
        .chain([family, Charge::new("virtualMachines", 1)])
        .collect()
}

pub fn allowance<'f>(quota: &str, facts: &'f Facts) -> Lookup<'f, Allowance> {
    let usage = facts
        .usages
        .get()?
        .get(&quota.to_ascii_lowercase())
        .ok_or(Unknown("Azure's list of quotas has no such row"))?;
    Ok(Allowance { label: format!("{} ({})", usage.name, usage.label), limit: usage.limit, used: usage.used })
}
