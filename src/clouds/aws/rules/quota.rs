//! What a machine takes from EC2's vCPU quotas.

use crate::clouds::aws::Spec;
use crate::clouds::aws::facts::Facts;
use crate::finding::{Lookup, Reason, rules};
use crate::provider::quota::{Quota, QuotaUse};

rules! {
    EXCEEDED = Error "aws-quota" {
        class: Quota,
        finds: "More vCPUs of an instance family than are free at the peak, with running instances counted.",
        breaks: "Launches fail with VcpuLimitExceeded part of the way through.",
        fix: "Request the quota and number in the message from Service Quotas.",
    }
}

pub struct VcpuQuota {
    pub code: &'static str,
    name: &'static str,
    /// The letters before the first digit of a type's name.
    families: &'static [&'static str],
}

pub const QUOTAS: [VcpuQuota; 9] = [
    VcpuQuota {
        code: "L-1216C47A",
        name: "Standard",
        families: &["a", "c", "d", "h", "i", "im", "is", "m", "r", "t", "z"],
    },
    VcpuQuota { code: "L-DB2E81BA", name: "G and VT", families: &["g", "gr", "vt"] },
    VcpuQuota { code: "L-7295265B", name: "X", families: &["x"] },
    VcpuQuota { code: "L-417A185B", name: "P", families: &["p"] },
    VcpuQuota { code: "L-74FC7D96", name: "F", families: &["f"] },
    VcpuQuota { code: "L-1945791B", name: "Inf", families: &["inf"] },
    VcpuQuota { code: "L-2C3B7624", name: "Trn", families: &["trn"] },
    VcpuQuota { code: "L-6E869C2A", name: "DL", families: &["dl"] },
    VcpuQuota { code: "L-F7808C92", name: "HPC", families: &["hpc"] },
];

/// The code of a type's quota, or the type itself when its family is not known.
fn quota_of(kind: &str) -> &str {
    let family = kind.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    QUOTAS.iter().find(|quota| quota.families.contains(&family)).map_or(kind, |quota| quota.code)
}

pub fn uses(spec: &Spec, facts: &Facts) -> Vec<QuotaUse> {
    let kind = spec.instance_type.if_non_empty().filter(|_| spec.spot_market_options.is_absent());
    let found = kind.and_then(|kind| {
        // Asking beside the type, not after it, saves a round trip.
        let found = facts.instance_type(kind);
        if matches!(found, Err(Reason::NotRecorded)) {
            _ = find(quota_of(kind), facts);
        }
        found.ok().flatten()
    });
    found.map(|found| QuotaUse::new(quota_of(&spec.instance_type), found.vcpus.into())).into_iter().collect()
}

pub fn find(code: &str, facts: &Facts) -> Lookup<Quota> {
    let quota = QUOTAS
        .iter()
        .find(|quota| quota.code == code)
        .ok_or(Reason::Limitation("shiftvet does not know this family's quota"))?;
    let (limit, running) = (facts.quotas.get(code), facts.running.get());
    let limit = *limit?.ok_or(Reason::Limitation("Service Quotas has no such quota"))?;
    let in_family = running?.iter().filter(|(kind, _)| quota_of(kind) == code);
    // All are looked up before any is needed, so that they share one request.
    let sizes: Vec<_> = in_family.map(|(kind, count)| (facts.instance_type(kind), i64::from(*count))).collect();
    let used = sizes.into_iter().try_fold(0, |sum: i64, (size, count)| {
        Ok(sum.saturating_add(count * i64::from(size?.map_or(0, |it| it.vcpus))))
    })?;
    Ok(Quota::new(format!("{code} (vCPUs of running on-demand {} instances)", quota.name), limit, used))
}
