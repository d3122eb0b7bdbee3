//! What a machine takes from the subscription's compute quotas.

use crate::clouds::azure::config::Outbound;
use crate::clouds::azure::facts::Facts;
use crate::clouds::azure::{Azure, Spec};
use crate::finding::{Lookup, Reason, rules};
use crate::provider::Install;
use crate::provider::quota::{Quota, QuotaUse};

rules! {
    EXCEEDED = Error "azure-quota" {
        class: Quota,
        finds: "More vCPUs than are free at the peak, in a size's family, as spot or in the region as a whole; too many VMs, disks or public addresses; or more machines than their subnet has room for. A warning if only the autoscalers would need them.",
        breaks: "The installer checks no quota, so the install fails part of the way through, or workers never appear.",
        fix: "Request the quota and number in the message, in the portal's Quotas page.",
    }
}

pub const ADDRESS_QUOTAS: [&str; 2] = ["PublicIPAddresses", "StandardSkuPublicIpAddresses"];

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

/// The API, ingress and the bootstrap machine take one each; a private cluster at most one, for its way out.
pub fn public_addresses(install: &Install<Azure>, facts: &Facts) -> Vec<QuotaUse> {
    let has_own_route = install.platform.outbound_type.value == Outbound::UserDefinedRouting;
    let count = if install.config.is_external() { 3 } else { i64::from(!has_own_route) };
    let is_unlimited =
        |quota: &str| facts.network_usages.peek().is_some_and(|all| !all.contains_key(&quota.to_ascii_lowercase()));
    ADDRESS_QUOTAS.into_iter().filter(|quota| !is_unlimited(quota)).map(|quota| QuotaUse::new(quota, count)).collect()
}

pub fn find(quota: &str, facts: &Facts) -> Lookup<Quota> {
    let usages = if ADDRESS_QUOTAS.contains(&quota) { &facts.network_usages } else { &facts.usages };
    let Some(usage) = usages.get()?.get(&quota.to_ascii_lowercase()) else {
        return Err(Reason::Limitation("Azure's list of quotas has no such row"));
    };
    Ok(Quota::new(format!("{} ({})", usage.name, usage.label), usage.limit, usage.used))
}
