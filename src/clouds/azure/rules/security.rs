//! Disks, trusted launch and confidential VMs, as far as they need no cloud.

use crate::clouds::azure::Spec;
use crate::clouds::azure::provider_spec::{
    Caching, DataDisk, EncryptionType, OsDisk, SecurityProfile, SecuritySettings, SecurityType,
};
use crate::finding::{Report, rules, suggest};
use crate::openshift::install_config::Toggle;
use crate::openshift::machine_api::names::is_label_value;
use crate::openshift::machine_api::rules::machine::check_unique;
use crate::provider::MachineRequest;
use crate::yaml::{Field, Flag, Origin, State, Text};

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
const DATA_DISK_ONLY_TYPES: [&str; 2] = ["PremiumV2_LRS", "UltraSSD_LRS"];
const MAX_OS_DISK_GIB: i64 = 4095;

pub fn check(machine: &MachineRequest<Spec>, report: &mut Report) {
    let spec = machine.spec;
    check_os_disk(&spec.os_disk, report);
    check_unique(spec.data_disks.iter().map(|disk| &disk.name_suffix), report);
    for (index, disk) in spec.data_disks.iter().enumerate() {
        check_data_disk(disk, &spec.data_disks[..index], report);
    }
    let SecurityProfile { settings, encryption_at_host } = &spec.security_profile.value;
    let encryption = &spec.os_disk.managed_disk.security_profile.security_encryption_type;
    check_settings(settings, encryption_at_host, encryption, "", report);
}

fn check_disk_type(kind: &Text, disk: &str, types: &[&str], report: &mut Report) {
    if kind.is_non_empty() && !types.iter().any(|known| known.eq_ignore_ascii_case(kind)) {
        let help = suggest::choices(kind, "the types are", types.iter().copied());
        report.add(&DISK, kind, format!("{kind} is not a type for {disk}")).nonexistent().help(help);
    }
}

fn check_os_disk(disk: &OsDisk, report: &mut Report) {
    check_disk_type(&disk.managed_disk.storage_account_type, "an OS disk", &OS_DISK_TYPES, report);
    if disk.size.value > MAX_OS_DISK_GIB {
        let text = format!("{} GiB is more than an OS disk can have, which is {MAX_OS_DISK_GIB}", disk.size);
        report.add(&DISK, &disk.size, text);
    }
}

fn check_data_disk(disk: &DataDisk, earlier_disks: &[Field<DataDisk>], report: &mut Report) {
    let DataDisk { name_suffix, size, lun, deletion_policy, caching_type, managed_disk } = disk;
    if report.require_as(&DISK, name_suffix, "") {
        let expected = "letters, digits and `_.-`, with a letter or digit at each end";
        report.allow(name_suffix, is_label_value(name_suffix), expected);
    }
    if report.require_as(&DISK, deletion_policy, "") {
        report.allow(deletion_policy, matches!(deletion_policy.as_str(), "Delete" | "Detach"), "Delete or Detach");
    }
    if report.require_as(&DISK, size, "") {
        report.within(&DISK, size, 4, 65_536);
    }
    report.within(&DISK, lun, 0, 63);
    if earlier_disks.iter().any(|earlier| earlier.lun == *lun) {
        report.add(&DISK, lun, format!("{lun} is taken by an earlier disk"));
    }
    let types = [OS_DISK_TYPES.as_slice(), &DATA_DISK_ONLY_TYPES].concat();
    check_disk_type(&managed_disk.storage_account_type, "a data disk", &types, report);
    if managed_disk.storage_account_type.as_str() == "UltraSSD_LRS" && caching_type.value != Caching::None {
        report.add(&DISK, caching_type, "must be None for an Ultra disk");
    }
}

/// `more` follows the reason why a field is required.
pub(super) fn check_settings(
    settings: &SecuritySettings,
    encryption_at_host: &Flag,
    encryption: &Field<EncryptionType>,
    more: &str,
    report: &mut Report,
) {
    let mut require = |field: Origin, why: &str| {
        if field.state == State::Absent {
            report.missing(&SETTINGS, field, &format!("{why}{more}"));
        }
    };
    match settings.security_type.if_present().map(|kind| kind.value) {
        None => {
            let uefi = &settings.trusted_launch.uefi_settings;
            let needs_type = encryption.is_present()
                || uefi.secure_boot.value == Toggle::Enabled
                || uefi.virtualized_trusted_platform_module.value == Toggle::Enabled;
            if needs_type {
                require(settings.security_type.origin, "with an encryption type or `trustedLaunch`");
            }
        }
        Some(SecurityType::TrustedLaunch) => require(settings.trusted_launch.origin, "with securityType TrustedLaunch"),
        Some(SecurityType::ConfidentialVM) => {
            require(encryption.origin, "with securityType ConfidentialVM");
            check_confidential_vm(settings, encryption_at_host, encryption, report);
        }
    }
}

fn check_confidential_vm(
    settings: &SecuritySettings,
    encryption_at_host: &Flag,
    encryption: &Field<EncryptionType>,
    report: &mut Report,
) {
    let uefi = &settings.confidential_vm.uefi_settings;
    // `Disabled` is the default, and so counts as blank.
    if uefi.virtualized_trusted_platform_module.is_blank() {
        report.add(&SETTINGS, &uefi.virtualized_trusted_platform_module, "must be Enabled with ConfidentialVM");
    }
    if encryption.value == EncryptionType::DiskWithVMGuestState {
        if uefi.secure_boot.is_blank() {
            report.add(&SETTINGS, &uefi.secure_boot, "must be Enabled with DiskWithVMGuestState");
        }
        if encryption_at_host.value {
            report.add(&SETTINGS, encryption_at_host, "cannot be true with DiskWithVMGuestState");
        }
    }
}
