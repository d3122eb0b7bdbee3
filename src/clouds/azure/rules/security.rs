//! Disks, trusted launch and confidential VMs, as far as they need no cloud.

use crate::clouds::azure::Spec;
use crate::clouds::azure::provider_spec::{Caching, EncryptionType, SecurityType};
use crate::finding::{Report, rules, suggest};
use crate::openshift::install_config::Toggle;
use crate::openshift::machine_api::names::is_label_value;
use crate::openshift::machine_api::rules::machine::check_unique;
use crate::provider::MachineRequest;

rules! {
    DISK = Error "azure-disk-invalid" {
        finds: "A disk type that cannot be used there, or a data disk with a bad name, size or LUN.",
        breaks: "The installer or the webhook refuses it, or the VM is not created.",
        fix: "Correct the field that the message names.",
    }
    SETTINGS = Error "azure-security-settings" {
        finds: "Trusted-launch or confidential-VM settings that are incomplete or exclude each other.",
        breaks: "The installer or the webhook refuses them.",
        fix: "Add or change the field that the message names.",
    }
}

const OS_DISK_TYPES: [&str; 5] = ["Premium_LRS", "Premium_ZRS", "StandardSSD_LRS", "StandardSSD_ZRS", "Standard_LRS"];

pub fn check(machine: &MachineRequest<Spec>, report: &mut Report) {
    let spec = machine.spec;
    if let Some(kind) = spec
        .os_disk
        .managed_disk
        .storage_account_type
        .if_non_empty()
        .filter(|kind| !OS_DISK_TYPES.iter().any(|it| it.eq_ignore_ascii_case(kind)))
    {
        report.add(&DISK, kind, format!("{kind} is not a type for an OS disk")).nonexistent().help(suggest::choices(
            kind,
            "the types are",
            OS_DISK_TYPES,
        ));
    }
    if spec.os_disk.size.value > 4095 {
        report.add(
            &DISK,
            &spec.os_disk.size,
            format!("{} GiB is more than an OS disk can have, which is 4095", spec.os_disk.size),
        );
    }
    check_data_disks(spec, report);
    check_settings(spec, report);
}

fn check_data_disks(spec: &Spec, report: &mut Report) {
    check_unique(spec.data_disks.iter().map(|disk| &disk.name_suffix), report);
    for (index, disk) in spec.data_disks.iter().enumerate() {
        let (suffix, policy) = (&disk.name_suffix, &disk.deletion_policy);
        _ = report.require_as(&DISK, suffix, "")
            && report.allow(
                suffix,
                is_label_value(suffix),
                "letters, digits and `_.-`, with a letter or digit at each end",
            );
        _ = report.require_as(&DISK, policy, "")
            && report.allow(policy, ["Delete", "Detach"].contains(&policy.as_str()), "Delete or Detach");
        _ = report.require_as(&DISK, &disk.size, "") && report.within(&DISK, &disk.size, 4, 65_536);
        report.within(&DISK, &disk.lun, 0, 63);
        if spec.data_disks[..index].iter().any(|other| other.lun == disk.lun) {
            report.add(&DISK, &disk.lun, format!("{} is taken by an earlier disk", disk.lun));
        }
        if disk.managed_disk.storage_account_type.as_str() == "UltraSSD_LRS" && disk.caching_type.value != Caching::None
        {
            report.add(&DISK, &disk.caching_type, "must be None for an Ultra disk");
        }
    }
}

fn check_settings(spec: &Spec, report: &mut Report) {
    let (settings, encryption) =
        (&spec.security_profile.settings, &spec.os_disk.managed_disk.security_profile.security_encryption_type);
    let trusted = &settings.trusted_launch.uefi_settings;
    match spec.security_type().map(|kind| kind.value) {
        None if (encryption.is_present()
            || [&trusted.secure_boot, &trusted.virtualized_trusted_platform_module]
                .iter()
                .any(|it| it.value == Toggle::Enabled))
            && settings.security_type.is_absent() =>
        {
            report.missing(&SETTINGS, settings.security_type.origin, "with an encryption type or `trustedLaunch`");
        }
        Some(SecurityType::TrustedLaunch) if settings.trusted_launch.is_absent() => {
            report.missing(&SETTINGS, settings.trusted_launch.origin, "with securityType TrustedLaunch");
        }
        Some(SecurityType::ConfidentialVM) => {
            let uefi = &settings.confidential_vm.uefi_settings;
            if encryption.is_absent() {
                report.missing(&SETTINGS, encryption.origin, "with securityType ConfidentialVM");
            }
            let whole_disk = encryption.value == EncryptionType::DiskWithVMGuestState;
            let needed = [
                (&uefi.virtualized_trusted_platform_module, true, "ConfidentialVM"),
                (&uefi.secure_boot, whole_disk, "DiskWithVMGuestState"),
            ];
            for (toggle, _, by) in needed.into_iter().filter(|(toggle, applies, _)| *applies && toggle.is_blank()) {
                report.add(&SETTINGS, toggle, format!("must be Enabled with {by}"));
            }
            if whole_disk && spec.security_profile.encryption_at_host.value {
                report.add(
                    &SETTINGS,
                    &spec.security_profile.encryption_at_host,
                    "cannot be true with DiskWithVMGuestState",
                );
            }
        }
        _ => {}
    }
}
