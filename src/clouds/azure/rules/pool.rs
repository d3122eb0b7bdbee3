//! What only a pool of an install-config has, and a machine does not.

use super::resources::{NOT_FOUND, check_exists, find, id_path, in_group};
use crate::clouds::azure::config::{
    AssignedIdentity, BootDiagnostics, DiagnosticsKind, EncryptionSet, Identity, IdentityKind,
};
use crate::clouds::azure::facts::{Facts, Size};
use crate::clouds::azure::{Azure, PoolConfig, defaults};
use crate::finding::schema_rules::REQUIRED;
use crate::finding::{Report, Severity, rules, suggest};
use crate::openshift::Role;
use crate::openshift::install_config::rules::{CONFLICT, distinct_zones};
use crate::openshift::machine_api::names::is_uuid;
use crate::provider::zones::DefaultZones;
use crate::provider::{Install, Remedy};
use crate::yaml::{Field, Text};

rules! {
    DEFAULT_FAILS = Error "azure-default-fails" {
        class: InstallerDefault,
        finds: "Zones left to the installer, when the size is closed to the subscription in some of them. `render` and `prepare` choose the open ones, and warn.",
        breaks: "The installer ignores restrictions, and puts machines where they cannot be created.",
        fix: "Add the `zones` line that the message gives, or use `shiftvet prepare`.",
    }
}

pub fn check(install: &Install<Azure>, role: Role, pool: &mut PoolConfig, facts: &Facts, report: &mut Report) {
    install.require_release(defaults::IDENTITY_AND_DIAGNOSTICS, &pool.identity.user_assigned_identities, report);
    install.require_release(defaults::IDENTITY_AND_DIAGNOSTICS, &pool.boot_diagnostics, report);
    install.require_release(defaults::DATA_DISKS, &pool.data_disks, report);
    check_disk_type(install, role, &mut pool.os_disk.disk_type, report);
    for set in [&pool.os_disk.disk_encryption_set, &pool.os_disk.security_profile.disk_encryption_set] {
        if set.is_present() {
            check_subscription(install, set, report);
        }
    }
    check_identity(&pool.identity, facts, report);
    check_diagnostics(&pool.boot_diagnostics, &install.platform.region, facts, report);
}

/// A type that is refused is marked invalid, so that the machine's rules pass over it.
fn check_disk_type(install: &Install<Azure>, role: Role, disk_type: &mut Text, report: &mut Report) {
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

fn check_subscription(install: &Install<Azure>, set: &EncryptionSet, report: &mut Report) {
    let id = &set.subscription_id;
    if id.is_non_empty() {
        report.allow(id, is_uuid(id), "a subscription's GUID");
    } else if install.release < defaults::DEFAULT_KEY_SUBSCRIPTION {
        report.require_as(&REQUIRED, id, "before 4.22");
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

fn check_identity(identity: &Field<Identity>, facts: &Facts, report: &mut Report) {
    let listed = &identity.user_assigned_identities;
    if identity.is_present() {
        let has_kind = report.require_present(&identity.kind);
        if has_kind && identity.kind.value == IdentityKind::None && listed.is_non_empty() {
            report.add(&CONFLICT, listed, "needs `type: UserAssigned`");
        }
    }
    for assigned in listed.iter() {
        let has_name = report.require(&assigned.name);
        let has_subscription = report.require(&assigned.subscription);
        let has_group = report.require(&assigned.resource_group);
        if has_name && has_subscription && has_group {
            let id = identity_id(assigned);
            check_exists("managed identity", &id, &id_path(&id), facts, report);
        }
    }
}

fn check_diagnostics(diagnostics: &Field<BootDiagnostics>, region: &str, facts: &Facts, report: &mut Report) {
    let BootDiagnostics { kind, resource_group: group, storage_account_name: name } = &diagnostics.value;
    if !diagnostics.is_present() || !report.require_present(kind) {
        return;
    }
    if kind.value != DiagnosticsKind::UserManaged {
        for field in [group, name] {
            if field.is_non_empty() {
                report.add(&CONFLICT, field, "needs `type: UserManaged`");
            }
        }
        return;
    }
    let has_group = report.require(group);
    let has_name = report.require(name);
    if has_group && has_name {
        check_storage_account(group, name, region, facts, report);
    }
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
