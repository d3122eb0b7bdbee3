//! What a machine takes from the subscription's compute quotas.

use crate::clouds::azure::Spec;
use crate::clouds::azure::facts::Facts;
use crate::finding::{Lookup, Reason, rules};
use crate::provider::quota::{Quota, QuotaUse};

rules! {
    EXCEEDED = Error "azure-quota" {
        class: Quota,
        finds: "More vCPUs than are free at the peak, in a size's family, as spot or in the region as a whole; or too many VMs or disks. A warning if only the autoscalers would need them.",
        breaks: "The installer checks no quota, so the install fails part of the way through, or workers never appear.",
        fix: "Request the quota and number in the message, in the portal's Quotas page.",
    }
}

/// How many managed disks of each type a region may hold.
const DISK_QUOTAS: [(&str, &str); 4] = [
    ("Premium_LRS", "PremiumDiskCount"),
    ("Standard_LRS", "StandardDiskCount"),
    ("StandardSSD_LRS", "StandardSSDDiskCount"),
    ("UltraSSD_LRS", "UltraSSDDiskCount"),
];

pub fn uses(spec: &Spec, facts: &Facts) -> Vec<QuotaUse> {
    // Asking beside the sizes, not after them, saves a round trip.
    if facts.sizes.is_open() {
        facts.usages.want();
    }
    let Some(size) = facts.size(&spec.vm_size) else { return Vec::new() };
    // A constrained size is charged for all its vCPUs.
    let vcpus = size.number("vCPUs").map(|vcpus| i64::from(vcpus as i32));
    // No quota has this name, so it is listed as not checked.
    let of_unknown_family = QuotaUse::new(format!("of size {}", size.name), 1);
    let mut uses = match (vcpus, &size.family) {
        (None, _) => vec![of_unknown_family],
        (Some(vcpus), _) if !spec.spot_vm_options.is_absent() => vec![QuotaUse::new("lowPriorityCores", vcpus)],
        (Some(vcpus), Some(family)) => vec![QuotaUse::new("cores", vcpus), QuotaUse::new(family, vcpus)],
        (Some(vcpus), None) => vec![QuotaUse::new("cores", vcpus), of_unknown_family],
    };
    uses.push(QuotaUse::new("virtualMachines", 1));
    uses.extend(disk_uses(spec, facts));
    uses
}

fn disk_uses(spec: &Spec, facts: &Facts) -> Vec<QuotaUse> {
    let is_ephemeral = spec.os_disk.disk_settings.ephemeral_storage_location.is_non_empty();
    let os_disk = Some(&spec.os_disk.managed_disk).filter(|_| !is_ephemeral);
    let disks = os_disk.into_iter().chain(spec.data_disks.iter().map(|disk| &disk.managed_disk));
    let quota_of = |kind: &str| DISK_QUOTAS.iter().find(|(known, _)| *known == kind).map(|(_, quota)| *quota);
    let is_limited = |quota: &&str| facts.usages.get().is_ok_and(|all| all.contains_key(&quota.to_ascii_lowercase()));
    let quotas = disks.filter_map(|disk| quota_of(&disk.storage_account_type)).filter(is_limited);
    quotas.map(|quota| QuotaUse::new(quota, 1)).collect()
}

pub fn find(quota: &str, facts: &Facts) -> Lookup<Quota> {
    let Some(usage) = facts.usages.get()?.get(&quota.to_ascii_lowercase()) else {
        return Err(Reason::Limitation("Azure's list of quotas has no such row"));
    };
    Ok(Quota::new(format!("{} ({})", usage.name, usage.label), usage.limit, usage.used))
}
