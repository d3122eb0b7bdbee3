//! What a machine takes from EC2's vCPU quotas.

use crate::cloud::aws::Spec;
use crate::cloud::aws::facts::Facts;
use crate::facts::{Lookup, NOT_ASKED, Unknown};
use crate::finding::rules;
use crate::plan::quota::{Allowance, Charge};

rules! {
    EXCEEDED = Error "aws-quota" {
        class: Quota,
        finds: "More vCPUs of an instance family than are free at the peak, with running instances counted.",
        breaks: "Launches fail with VcpuLimitExceeded part of the way through.",
        fix: "Request the quota and number in the message from Service Quotas.",
    }
}

pub struct Quota {
    pub code: &'static str,
    name: &'static str,
    /// The letters before the first digit of a type's name.
    families: &'static [&'static str],
}

pub const QUOTAS: [Quota; 9] = [
    Quota {
        code: "L-1216C47A",
        name: "Standard",
        families: &["a", "c", "d", "h", "i", "im", "is", "m", "r", "t", "z"],
    },
    Quota { code: "L-DB2E81BA", name: "G and VT", families: &["g", "gr", "vt"] },
    Quota { code: "L-7295265B", name: "X", families: &["x"] },
    Quota { code: "L-417A185B", name: "P", families: &["p"] },
    Quota { code: "L-74FC7D96", name: "F", families: &["f"] },
    Quota { code: "L-1945791B", name: "Inf", families: &["inf"] },
    Quota { code: "L-2C3B7624", name: "Trn", families: &["trn"] },
    Quota { code: "L-6E869C2A", name: "DL", families: &["dl"] },
    Quota { code: "L-F7808C92", name: "HPC", families: &["hpc"] },
];

/// The code of a type's quota, or the type itself when its family is not known.
fn quota_of(kind: &str) -> &str {
    let family = kind.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    QUOTAS.iter().find(|quota| quota.families.contains(&family)).map_or(kind, |quota| quota.code)
}

pub fn charges(spec: &Spec, facts: &Facts) -> Vec<Charge> {
    let kind = spec.instance_type.given().filter(|_| spec.spot_market_options.is_absent());
    let found = kind.and_then(|kind| {
        // Asking beside the type, not after it, saves a round trip.
        let found = facts.instance_type(kind);
        if found.is_err_and(|why| why.0 == NOT_ASKED) {
            _ = allowance(quota_of(kind), facts);
        }
        found.ok().flatten()
    });
    found.map(|found| Charge::new(quota_of(&spec.instance_type), found.vcpus.into())).into_iter().collect()
}

pub fn allowance<'f>(code: &str, facts: &'f Facts) -> Lookup<'f, Allowance> {
    let quota =
        QUOTAS.iter().find(|quota| quota.code == code).ok_or(Unknown("shiftvet does not know this family's quota"))?;
    let (limit, running) = (facts.quotas.get(code), facts.running.get());
    let limit = *limit?.ok_or(Unknown("Service Quotas has no such quota"))?;
    let in_family = running?.iter().filter(|(kind, _)| quota_of(kind) == code);
    // All are looked up before any is needed, so that they share one request.
    let sizes: Vec<_> = in_family.map(|(kind, count)| (facts.instance_type(kind), i64::from(*count))).collect();
    let used = sizes.into_iter().try_fold(0, |sum: i64, (size, count)| {
        Ok(sum.saturating_add(count * i64::from(size?.map_or(0, |it| it.vcpus))))
    })?;
    Ok(Allowance { label: format!("{code} (vCPUs of running on-demand {} instances)", quota.name), limit, used })
}
