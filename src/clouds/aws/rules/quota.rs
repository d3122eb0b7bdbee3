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
fn quota_of(instance_type: &str) -> &str {
    let family = instance_type.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    QUOTAS.iter().find(|quota| quota.families.contains(&family)).map_or(instance_type, |quota| quota.code)
}

pub fn uses(spec: &Spec, facts: &Facts) -> Vec<QuotaUse> {
    let is_on_demand = spec.spot_market_options.is_absent();
    if !is_on_demand || !spec.instance_type.is_non_empty() {
        return Vec::new();
    }
    let code = quota_of(&spec.instance_type);
    match facts.instance_type(&spec.instance_type) {
        Ok(Some(found)) => vec![QuotaUse::new(code, found.vcpus.into())],
        Err(Reason::NotRecorded) => {
            // Asking for the quota beside the type, not after it, saves a round trip.
            let _ = find(code, facts);
            Vec::new()
        }
        Ok(None) | Err(_) => Vec::new(),
    }
}

pub fn find(code: &str, facts: &Facts) -> Lookup<Quota> {
    let Some(quota) = QUOTAS.iter().find(|quota| quota.code == code) else {
        return Err(Reason::Limitation("shiftvet does not know this family's quota"));
    };
    // It is asked for beside the limit, not after it.
    facts.running.want();
    let limit = facts.quotas.get(code)?.ok_or(Reason::Limitation("Service Quotas has no such quota"))?;
    let used = running_vcpus(code, facts)?;
    Ok(Quota::new(format!("{code} (vCPUs of running on-demand {} instances)", quota.name), *limit, used))
}

fn running_vcpus(code: &str, facts: &Facts) -> Lookup<i64> {
    let in_quota = facts.running.get()?.iter().filter(|(name, _)| quota_of(name) == code);
    // All are looked up before any is needed, so that they share one request.
    let types_and_counts: Vec<_> = in_quota.map(|(name, count)| (facts.instance_type(name), *count)).collect();
    let mut total: i64 = 0;
    for (instance_type, count) in types_and_counts {
        let vcpus = instance_type?.map_or(0, |found| found.vcpus);
        total = total.saturating_add(i64::from(vcpus) * i64::from(count));
    }
    Ok(total)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const STANDARD: &str = "L-1216C47A";

    #[test]
    fn all_the_letters_before_the_generation_name_the_family() {
        assert_eq!(quota_of("m6i.xlarge"), STANDARD);
        assert_eq!(quota_of("im4gn.large"), STANDARD);
        assert_eq!(quota_of("inf2.xlarge"), "L-1945791B");
        assert_eq!(quota_of("trn1.2xlarge"), "L-2C3B7624");
        assert_eq!(quota_of("gr6.4xlarge"), quota_of("vt1.3xlarge"));
    }

    #[test]
    fn a_type_of_an_unknown_family_stands_for_itself() {
        assert_eq!(quota_of("mac2.metal"), "mac2.metal");
        assert_eq!(quota_of("u-6tb1.metal"), "u-6tb1.metal");
    }

    #[test]
    fn only_running_instances_of_the_quotas_families_count() {
        let with_vcpus = |vcpus: i32| json!({"vcpus": vcpus, "memoryMib": 0, "architectures": [], "zones": []});
        let facts = json!({
            "allTypes": {"found": {"m5.xlarge": with_vcpus(4), "c5.large": with_vcpus(2), "g5.xlarge": with_vcpus(4)}},
            "running": {"found": {"m5.xlarge": 3, "c5.large": 1, "g5.xlarge": 5}},
        });
        assert_eq!(running_vcpus(STANDARD, &serde_json::from_value(facts).unwrap()), Ok(14));
    }
}
