//! What only a pool of an install-config has, and a machine does not.

use super::resources::{NOT_FOUND, check_exists, find, id_path, in_group};
use crate::clouds::azure::config::{
    AssignedIdentity, BootDiagnostics, DataDisk, DiagnosticsKind, Identity, IdentityKind,
};
use crate::clouds::azure::facts::{Facts, Size};
use crate::clouds::azure::{Azure, PoolConfig, defaults};
use crate::finding::schema_rules::REQUIRED;
use crate::finding::{Report, Severity, rules, suggest};
use crate::openshift::Role;
use crate::openshift::install_config::Pool;
use crate::openshift::install_config::rules::{CONFLICT, distinct_zones};
use crate::openshift::machine_api::names::is_uuid;
use crate::provider::zones::DefaultZones;
use crate::provider::{Install, Remedy};
use crate::yaml::{Field, List, Text};

rules! {
    DEFAULT_FAILS = Error "azure-default-fails" {
        class: InstallerDefault,
        finds: "Zones left to the installer, when the size is closed to the subscription in some of them. `render` and `prepare` choose the open ones, and warn.",
        breaks: "The installer ignores restrictions, and puts machines where they cannot be created.",
        fix: "Add the `zones` line that the message gives, or use `shiftvet prepare`.",
    }
}

pub fn check(install: &Install<Azure>, role: Role, pool: &mut PoolConfig, facts: &Facts, report: &mut Report) {
    check_release(install, pool, report);
    let identities = &pool.identity.user_assigned_identities;
    let has_several_masters_identities = role.is_control_plane() && identities.len() > 1;
    install.require_gate(defaults::SEVERAL_IDENTITIES_GATES, identities, has_several_masters_identities, report);
    install.require_gate(defaults::DATA_DISK_GATES, &pool.data_disks, pool.data_disks.is_non_empty(), report);
    check_disk_setup(install.config.pool(role), &pool.data_disks, report);
    check_disk_type(install, role, &mut pool.os_disk.disk_type, report);
    check_encryption_sets(install, pool, report);
    for identity in read_identities(&pool.identity, report) {
        let id = identity_id(identity);
        check_exists("managed identity", &id, &id_path(&id), facts, report);
    }
    if read_diagnostics(&pool.boot_diagnostics, report) {
        let BootDiagnostics { resource_group: group, storage_account_name: name, .. } = &pool.boot_diagnostics.value;
        check_storage_account(group, name, &install.platform.region, facts, report);
    }
}

pub(super) fn check_release(install: &Install<Azure>, pool: &PoolConfig, report: &mut Report) {
    match pool.identity.user_assigned_identities.if_non_empty() {
        Some(listed) => install.require_release(defaults::IDENTITY_AND_DIAGNOSTICS, listed, report),
        None => install.require_release_if_present(defaults::IDENTITY_AND_DIAGNOSTICS, &pool.identity, report),
    }
    install.require_release_if_present(defaults::IDENTITY_AND_DIAGNOSTICS, &pool.boot_diagnostics, report);
    install.require_release(defaults::DATA_DISKS, &pool.data_disks, report);
}

/// The installer pairs the two lists by position.
fn check_disk_setup(pool: &Pool, disks: &List<DataDisk>, report: &mut Report) {
    if !disks.is_non_empty() {
        return;
    }
    for (index, setup) in pool.disk_setup.iter().enumerate() {
        let Some(disk) = disks.get(index) else {
            let text = "has no data disk at the same place in `dataDisks`";
            report.add(&CONFLICT, setup, text).related(disks, "the data disks");
            return;
        };
        report.require_present(&disk.lun);
        let (id, suffix) = (&setup.disk().platform_disk_id, &disk.name_suffix);
        if setup.kind.is_present()
            && setup.disk().is_present()
            && !id.is_unread()
            && suffix.is_non_empty()
            && id != suffix
        {
            let text = format!("{id} differs from {suffix}, the `nameSuffix` at the same place in `dataDisks`");
            report.add(&CONFLICT, id, text).related(suffix, "the data disk");
        }
    }
}

/// A type that is refused is marked invalid, so that the machine's rules pass over it.
pub(super) fn check_disk_type(install: &Install<Azure>, role: Role, disk_type: &mut Text, report: &mut Report) {
    if disk_type.is_blank() {
        return;
    }
    let is_inherited = *disk_type == install.platform.default_machine_platform.os_disk.disk_type;
    let is_allowed = match disk_type.as_str() {
        "Premium_LRS" | "StandardSSD_LRS" => true,
        "Standard_LRS" => !role.is_control_plane() && !is_inherited,
        _ => false,
    };
    report.allow(disk_type, is_allowed, "Premium_LRS or StandardSSD_LRS, or Standard_LRS in a compute pool");
    if disk_type.is_present() && !is_allowed {
        disk_type.invalidate();
    }
}

pub(super) fn check_encryption_sets(install: &Install<Azure>, pool: &PoolConfig, report: &mut Report) {
    let sets = [&pool.os_disk.disk_encryption_set, &pool.os_disk.security_profile.disk_encryption_set];
    for set in sets.into_iter().filter(|set| set.is_present()) {
        report.require(&set.resource_group);
        report.require(&set.name);
        let id = &set.subscription_id;
        if id.is_non_empty() {
            report.allow(id, is_uuid(id), "a subscription's GUID");
        } else if install.release < defaults::DEFAULT_KEY_SUBSCRIPTION {
            report.require_as(&REQUIRED, id, "before 4.22");
        }
    }
}

pub fn identity_id(identity: &AssignedIdentity) -> Text {
    let AssignedIdentity { name, subscription, resource_group } = identity;
    let mut id = name.with(format!(
        "/subscriptions/{}/resourceGroups/{}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{}",
        subscription.value, resource_group.value, name.value
    ));
    if ![name, subscription, resource_group].iter().all(|part| part.is_non_empty()) {
        id.invalidate();
    }
    id
}

/// Returns the identities that are named in full.
pub(super) fn read_identities<'i>(identity: &'i Field<Identity>, report: &mut Report) -> Vec<&'i AssignedIdentity> {
    let listed = &identity.user_assigned_identities;
    if identity.is_present() {
        let has_kind = report.require_present(&identity.kind);
        if has_kind && identity.kind.value == IdentityKind::None && listed.is_non_empty() {
            report.add(&CONFLICT, listed, "needs `type: UserAssigned`");
        }
    }
    let mut whole = Vec::new();
    for assigned in listed.iter() {
        let has_name = report.require(&assigned.name);
        let has_subscription = report.require(&assigned.subscription);
        let has_group = report.require(&assigned.resource_group);
        if has_name && has_subscription && has_group {
            whole.push(&assigned.value);
        }
    }
    whole
}

/// Returns whether it names a storage account in full.
pub(super) fn read_diagnostics(diagnostics: &Field<BootDiagnostics>, report: &mut Report) -> bool {
    let BootDiagnostics { kind, resource_group: group, storage_account_name: name } = &diagnostics.value;
    if !diagnostics.is_present() || !report.require_present(kind) {
        return false;
    }
    if kind.value != DiagnosticsKind::UserManaged {
        for field in [group, name] {
            if field.is_non_empty() {
                report.add(&CONFLICT, field, "needs `type: UserManaged`");
            }
        }
        return false;
    }
    let has_group = report.require(group);
    let has_name = report.require(name);
    has_group && has_name
}

fn check_storage_account(group: &Text, name: &Text, region: &str, facts: &Facts, report: &mut Report) {
    let address = in_group(group, "Microsoft.Storage", "storageAccounts", name);
    let Some(account) = find(&NOT_FOUND, "storage account", name, &address, facts, report) else { return };
    let sku = account.kind.as_deref();
    let sku_fits = matches!(sku, None | Some("Standard_LRS" | "Standard_GRS" | "Standard_RAGRS"));
    if account.location != region || !sku_fits {
        let text = format!(
            "storage account {name} is {} in {}; boot diagnostics need Standard_LRS, _GRS or _RAGRS in {region}",
            sku.unwrap_or_default(),
            account.location
        );
        report.add(&NOT_FOUND, name, text);
    }
}

/// The pool's zones, or one without a name if it has none.
pub fn zones(
    install: &Install<Azure>,
    role: Role,
    pool: &PoolConfig,
    size: Option<&Size>,
    report: &mut Report,
) -> Vec<Text> {
    let installer_sorts = install.release >= defaults::SORTED_ZONES;
    let mut zones = distinct_zones(&pool.zones, Severity::Error, report);
    if installer_sorts && !role.is_control_plane() {
        zones.sort_by(|a, b| a.value.cmp(&b.value));
    }
    if pool.zones.is_blank()
        && let Some(size) = size
    {
        let mut candidates: Vec<&str> = size.zones.iter().map(String::as_str).collect();
        if installer_sorts {
            candidates.sort_unstable();
        }
        let default_zones = DefaultZones::new(candidates, Some(size), install.installer_choices(role));
        if !default_zones.failing.is_empty() {
            report_closed_zones(install, &pool.size, &default_zones, report);
        }
        zones = default_zones.as_fields(&pool.zones);
    }
    if zones.is_empty() {
        vec![pool.zones.with(String::new()).or_absent()]
    } else {
        zones.iter().map(Text::or_absent).collect()
    }
}

fn report_closed_zones(install: &Install<Azure>, size: &Text, zones: &DefaultZones, report: &mut Report) {
    let closed = suggest::list(&zones.failing);
    let text = format!(
        "size {size} is restricted for this subscription in zone {closed}, which the installer would use all the same"
    );
    let mut open = zones.usable.clone();
    open.sort_unstable();
    let remedy = Remedy {
        advice: format!("add `zones: {open:?}` to the pool"),
        choice: format!("zones {} are used instead", suggest::list(&open)),
    };
    install.mode.offer(remedy, report.add(&DEFAULT_FAILS, size, text));
}
