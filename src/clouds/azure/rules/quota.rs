//! What a machine takes from the subscription's compute quotas.

use crate::clouds::azure::Spec;
use crate::clouds::azure::facts::Facts;
use crate::finding::{Lookup, Reason, rules};
use crate::provider::quota::{Quota, QuotaUse};

rules! {
    EXCEEDED = Error "azure-quota" {
        class: Quota,
        finds: "More vCPUs than are free at the peak, in a size's family or in the region as a whole.",
        breaks: "The installer checks no quota, so the install fails part of the way through, or workers never appear.",
        fix: "Request the quota and number in the message, in the portal's Quotas page.",
    }
}

pub fn uses(spec: &Spec, facts: &Facts) -> Vec<QuotaUse> {
    if spec.spot_vm_options.is_present() {
        return Vec::new();
    }
    // Asking beside the sizes, not after them, saves a round trip.
    if facts.sizes.is_open() {
        facts.usages.want();
    }
    let Some(size) = facts.size(&spec.vm_size) else { return Vec::new() };
    // A constrained size is charged for all its vCPUs.
    let vcpus = size.number("vCPUs").map(|vcpus| i64::from(vcpus as i32));
    let mut uses = Vec::new();
    if let Some(vcpus) = vcpus {
        uses.push(QuotaUse::new("cores", vcpus));
    }
    uses.push(match (&size.family, vcpus) {
        (Some(family), Some(vcpus)) => QuotaUse::new(family, vcpus),
        // No quota has this name, so it is listed as not checked.
        _ => QuotaUse::new(format!("of size {}", size.name), 1),
    });
    uses.push(QuotaUse::new("virtualMachines", 1));
    uses
}

pub fn find(quota: &str, facts: &Facts) -> Lookup<Quota> {
    let Some(usage) = facts.usages.get()?.get(&quota.to_ascii_lowercase()) else {
        return Err(Reason::Limitation("Azure's list of quotas has no such row"));
    };
    Ok(Quota::new(format!("{} ({})", usage.name, usage.label), usage.limit, usage.used))
}
