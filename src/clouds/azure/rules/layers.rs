//! What the installer asks of `defaultMachinePlatform`, and in older releases of a pool, before it merges the two.

use super::pool::{check_disk_type, check_encryption_sets, check_release, read_diagnostics, read_identities};
use super::security::{DISK, check_settings};
use crate::clouds::azure::config::OsImage;
use crate::clouds::azure::{Azure, PoolConfig, defaults};
use crate::finding::Report;
use crate::openshift::Role;
use crate::provider::Install;

/// `own` is a pool's block. A fault that the `merged` one has too is at the same field, and so is told once.
pub fn check(install: &Install<Azure>, own: &PoolConfig, merged: &PoolConfig, report: &mut Report) {
    let inherited = &install.platform.default_machine_platform;
    check_release(install, inherited, report);
    check_disk_type(install, Role::Master, &mut inherited.os_disk.disk_type.clone(), report);
    if inherited.os_disk.size.origin != merged.os_disk.size.origin {
        report.within(&DISK, &inherited.os_disk.size, 0, i64::MAX);
    }
    check_encryption_sets(install, inherited, report);
    read_identities(&inherited.identity, report);
    let identities = &inherited.identity.user_assigned_identities;
    install.require_gate(defaults::SEVERAL_IDENTITIES_GATES, identities, identities.len() > 1, report);
    read_diagnostics(&inherited.boot_diagnostics, report);
    if inherited.os_image.origin != merged.os_image.origin && !inherited.os_image.is_blank() {
        let OsImage { publisher, offer, sku, version, .. } = &inherited.os_image.value;
        for part in [publisher, offer, sku, version] {
            report.require(part);
        }
    }

    check_security(inherited, merged, report);
    if install.release < defaults::POOLS_MERGED_FIRST {
        check_security(own, merged, report);
    }
}

fn check_security(layer: &PoolConfig, merged: &PoolConfig, report: &mut Report) {
    let (encryption, merged_encryption) = (&layer.os_disk.security_profile, &merged.os_disk.security_profile);
    let has_other_settings = merged.settings.is_present() && merged.settings.origin != layer.settings.origin;
    let has_other_encryption = merged_encryption.is_present() && merged_encryption.origin != encryption.origin;
    // Otherwise the machine has the layer's own faults.
    if has_other_settings || has_other_encryption {
        let why = ", in the same block: the installer validates each one alone";
        check_settings(&layer.settings, &layer.encryption_at_host, &encryption.security_encryption_type, why, report);
    }
}
