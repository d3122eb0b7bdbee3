//! EBS volume types, IOPS and throughput. None of this needs the cloud.

use crate::clouds::aws::Spec;
use crate::clouds::aws::provider_spec::Ebs;
use crate::finding::{Draft, Report, rules, suggest};
use crate::provider::MachineRequest;
use crate::yaml::{Int, Text};

rules! {
    INVALID = Error "aws-volume-invalid" {
        finds: "A volume type that does not exist or cannot boot, or a size, IOPS or throughput that the type does not take.",
        breaks: "The installer or the webhook refuses it, or the launch fails.",
        fix: "Use gp3, or stay within the range that the message gives.",
    }
}

const TYPES: [&str; 7] = ["gp2", "gp3", "io1", "io2", "sc1", "st1", "standard"];
/// EC2 has these too. The installer refuses them, and the machine controller passes on no IOPS for them.
const TYPE_WITHOUT_ITS_IOPS: &str = "gp3a";
const TYPE_THAT_NEEDS_IOPS: &str = "io2a";
const UNBOOTABLE_TYPES: [&str; 2] = ["sc1", "st1"];
const GP3_BASELINE_IOPS: i64 = 3000;
const LEAST_IOPS: i64 = 100;
const IOPS_PER_MIB_OF_THROUGHPUT: i64 = 4;

struct IopsLimits {
    most: i64,
    most_per_gib: i64,
    /// What even the smallest volume may have.
    at_any_size: i64,
}

/// `None` for a type that takes no IOPS.
fn iops_limits(volume_type: &str) -> Option<IopsLimits> {
    match volume_type {
        "gp3" => Some(IopsLimits { most: 80_000, most_per_gib: 500, at_any_size: GP3_BASELINE_IOPS }),
        "io1" => Some(IopsLimits { most: 64_000, most_per_gib: 50, at_any_size: LEAST_IOPS }),
        "io2" => Some(IopsLimits { most: 256_000, most_per_gib: 1000, at_any_size: LEAST_IOPS }),
        _ => None,
    }
}

impl IopsLimits {
    fn most_for(&self, size_gib: &Int) -> i64 {
        let Some(size_gib) = size_gib.if_non_empty() else { return self.most };
        size_gib.value.saturating_mul(self.most_per_gib).clamp(self.at_any_size, self.most)
    }
}

pub fn check(machine: &MachineRequest<Spec>, report: &mut Report) {
    let root_index = machine.spec.root_device();
    for (index, device) in machine.spec.block_devices.iter().enumerate() {
        let Some(kind) = device.ebs.volume_type.if_non_empty() else { continue };
        if [TYPE_WITHOUT_ITS_IOPS, TYPE_THAT_NEEDS_IOPS].contains(&kind.as_str()) {
            check_newer_type(&device.ebs, machine.is_planned(), report);
            continue;
        }
        if !TYPES.contains(&kind.as_str()) {
            let draft = report_unknown_type(kind, report);
            // Their limits depend on the type.
            if device.ebs.iops.is_non_empty() || device.ebs.throughput_mib.is_present() {
                draft.unresolved();
            }
            continue;
        }
        if root_index == Some(index) && UNBOOTABLE_TYPES.contains(&kind.as_str()) {
            report.add(&INVALID, kind, format!("{kind} cannot be a boot volume")).help("use gp3");
        }
        check_size(&device.ebs, report);
        check_iops(&device.ebs, report);
        check_throughput(&device.ebs, report);
    }
}

fn check_newer_type(ebs: &Ebs, is_planned: bool, report: &mut Report) {
    let Ebs { volume_type: kind, iops, .. } = ebs;
    if is_planned {
        report.add(&INVALID, kind, format!("{kind} is refused by the installer")).help("use gp3 or io2");
    } else if kind.as_str() == TYPE_THAT_NEEDS_IOPS {
        report
            .add(&INVALID, kind, format!("{kind} needs IOPS, and the controller passes on none for it"))
            .help("use io2");
    } else if iops.is_non_empty() {
        report.add(&INVALID, iops, format!("is dropped by the controller for a {} volume", kind.value)).warning();
    }
}

fn report_unknown_type<'r>(kind: &Text, report: &'r mut Report) -> &'r mut Draft {
    let draft = report.add(&INVALID, kind, format!("{kind} is not an EBS volume type"));
    draft.help(suggest::choices(kind, "the types are", TYPES)).nonexistent()
}

/// For a type in `defaultMachinePlatform` that no machine may get.
pub fn check_overridden_type(kind: &Text, throughput: &Int, report: &mut Report) {
    if !TYPES.iter().any(|known| known.eq_ignore_ascii_case(kind)) {
        report_unknown_type(kind, report);
    } else if throughput.is_non_empty() && !kind.eq_ignore_ascii_case("gp3") {
        report.add(&INVALID, throughput, format!("is for gp3 volumes only, and this one is {kind}"));
    }
}

pub fn needs_iops(kind: &str) -> bool {
    kind != "gp3" && iops_limits(kind).is_some()
}

/// The installer refuses `iops` beside a type that takes none, if it sees both in one layer of the install-config.
pub fn refuse_needless_iops(kind: &Text, iops: &Int, report: &mut Report) {
    if iops.is_non_empty() && TYPES.contains(&kind.as_str()) && iops_limits(kind).is_none() {
        report_needless_iops(kind, iops, report);
    }
}

fn report_needless_iops<'r>(kind: &Text, iops: &Int, report: &'r mut Report) -> &'r mut Draft {
    let draft = report.add(&INVALID, iops, format!("a {} volume takes no iops", kind.value));
    draft.related(kind, "the type").help("remove it, or use gp3")
}

fn check_size(ebs: &Ebs, report: &mut Report) {
    let Ebs { volume_type: kind, volume_size: size, .. } = ebs;
    let most = match kind.as_str() {
        "standard" => 1024,
        "gp3" | "io2" => 65_536,
        _ => 16_384,
    };
    if size.is_present() && size.value > most {
        let text = format!("{size} GiB is more than a {} volume can have, which is {most}", kind.value);
        report.add(&INVALID, size, text);
    }
}

fn check_iops(ebs: &Ebs, report: &mut Report) {
    let Ebs { volume_type: kind, volume_size: size, iops, .. } = ebs;
    let Some(limits) = iops_limits(kind) else {
        // The machine controller drops the value. Where the installer refuses it, that has been told.
        if iops.is_non_empty() && !report.has_errors_at(iops) {
            report_needless_iops(kind, iops, report).warning();
        }
        return;
    };
    if iops.is_non_empty() {
        report.within(&INVALID, iops, LEAST_IOPS, limits.most_for(size));
    } else if iops.is_blank() && needs_iops(kind) {
        report.missing(&INVALID, iops.origin, &format!("for an {} volume", kind.value));
    }
}

fn check_throughput(ebs: &Ebs, report: &mut Report) {
    let Some(throughput) = ebs.throughput_mib.if_present() else { return };
    if ebs.volume_type.as_str() != "gp3" {
        report.add(&INVALID, throughput, format!("is for gp3 volumes only, and this one is {}", ebs.volume_type));
        return;
    }
    if !report.within(&INVALID, throughput, 125, 2000) {
        return;
    }
    let iops = ebs.iops.if_non_empty().map_or(GP3_BASELINE_IOPS, |iops| iops.value);
    let needed = throughput.value * IOPS_PER_MIB_OF_THROUGHPUT;
    if needed > iops {
        report.add(&INVALID, throughput, format!("{throughput} MiB/s needs {needed} iops, and the volume has {iops}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_iops_grow_with_the_size_between_the_types_bounds() {
        let most = |kind, size_gib: i64| iops_limits(kind).map(|limits| limits.most_for(&Int::derived(size_gib)));
        assert_eq!(most("io1", 120), Some(6000));
        assert_eq!(most("gp3", 1), Some(3000));
        assert_eq!(most("io2", i64::MAX), Some(256_000));
        assert_eq!(most("gp2", 120), None);
    }
}
