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
/// The types that take IOPS: the most in all, and the most for each GiB.
const PROVISIONED: [(&str, i64, i64); 3] = [("gp3", 80_000, 500), ("io1", 64_000, 50), ("io2", 256_000, 1000)];
const GP3_BASELINE_IOPS: i64 = 3000;

pub fn check(machine: &MachineRequest<Spec>, report: &mut Report) {
    for (index, device) in machine.spec.block_devices.iter().enumerate() {
        let Some(kind) = device.ebs.volume_type.if_non_empty() else { continue };
        if !TYPES.contains(&kind.as_str()) {
            let draft = report.add(&INVALID, kind, format!("{kind} is not an EBS volume type"));
            draft.help(suggest::choices(kind, "the types are", TYPES));
            // Their limits depend on the type.
            if device.ebs.iops.is_non_empty() || device.ebs.throughput_mib.is_present() {
                draft.unresolved();
            } else {
                draft.nonexistent();
            }
            continue;
        }
        if machine.spec.root_device() == Some(index) && ["sc1", "st1"].contains(&kind.as_str()) {
            report.add(&INVALID, kind, format!("{kind} cannot be a boot volume")).help("use gp3");
        }
        check_size(&device.ebs, report);
        check_iops(&device.ebs, report);
        check_throughput(&device.ebs, report);
    }
}

/// The installer refuses `iops` beside a type that takes none, if it sees both in one layer of the install-config.
pub fn refuse_needless_iops(kind: &Text, iops: &Int, report: &mut Report) {
    let takes_iops = PROVISIONED.iter().any(|(name, ..)| *name == kind.as_str());
    if iops.is_non_empty() && TYPES.contains(&kind.as_str()) && !takes_iops {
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
        report.add(
            &INVALID,
            size,
            format!("{size} GiB is more than a {} volume can have, which is {most}", kind.value),
        );
    }
}

fn check_iops(ebs: &Ebs, report: &mut Report) {
    let Ebs { volume_type: kind, volume_size: size, iops, .. } = ebs;
    match PROVISIONED.iter().find(|(name, ..)| *name == kind.as_str()) {
        // The machine controller drops the value. Where the installer refuses it, that has been told.
        None if iops.is_non_empty() && !report.has_errors_at(iops) => {
            _ = report_needless_iops(kind, iops, report).warning()
        }
        Some((name, ..)) if *name != "gp3" && iops.is_blank() => {
            report.missing(&INVALID, iops.origin, &format!("for an {name} volume"))
        }
        Some((name, most, per_gib)) if iops.is_non_empty() => {
            let by_size = size.if_non_empty().map_or(*most, |size| size.value * per_gib);
            let floor = if *name == "gp3" { GP3_BASELINE_IOPS } else { 100 };
            report.within(&INVALID, iops, 100, by_size.clamp(floor, *most));
        }
        _ => {}
    }
}

fn check_throughput(ebs: &Ebs, report: &mut Report) {
    let Some(throughput) = ebs.throughput_mib.if_present() else { return };
    let iops = ebs.iops.if_non_empty().map_or(GP3_BASELINE_IOPS, |iops| iops.value);
    if ebs.volume_type.as_str() != "gp3" {
        report.add(&INVALID, throughput, format!("is for gp3 volumes only, and this one is {}", ebs.volume_type));
    } else if report.within(&INVALID, throughput, 125, 2000) && throughput.value * 4 > iops {
        report.add(
            &INVALID,
            throughput,
            format!("{throughput} MiB/s needs {} iops, and the volume has {iops}", throughput.value * 4),
        );
    }
}
