//! What only a pool of an install-config has, and a machine does not.

use super::resources::{NOT_FOUND, check_exists, find, id_path, in_group};
use crate::clouds::azure::config::{AssignedIdentity, BootDiagnostics, DiagnosticsKind, Identity, IdentityKind};
use crate::clouds::azure::facts::{Facts, Size};
use crate::clouds::azure::{Azure, PoolConfig, defaults};
use crate::finding::schema_rules::REQUIRED;
use crate::finding::{Report, rules, suggest};
use crate::openshift::install_config::rules::{CONFLICT, distinct_zones};
use crate::openshift::machine_api::names::is_uuid;
use crate::openshift::{Release, Role};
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
    let kind = &mut pool.os_disk.disk_type;
    let own_only = !role.is_control_plane() && *kind != install.platform.default_machine_platform.os_disk.disk_type;
    let allowed =
        ["Premium_LRS", "StandardSSD_LRS"].contains(&kind.as_str()) || own_only && kind.as_str() == "Standard_LRS";
    if kind.is_present()
        && !report.allow(kind, allowed, "Premium_LRS or StandardSSD_LRS, or Standard_LRS in a compute pool")
    {
        kind.invalidate();
    }
    for set in [&pool.os_disk.disk_encryption_set, &pool.os_disk.security_profile.disk_encryption_set]
        .into_iter()
        .filter(|set| set.is_present())
    {
        let id = &set.subscription_id;
        if id.is_non_empty() {
            report.allow(id, is_uuid(id), "a subscription's GUID");
        } else if install.release < Release(4, 22) {
            report.require_as(&REQUIRED, id, "before 4.22");
        }
    }
    check_identity(&pool.identity, facts, report);
    check_diagnostics(&pool.boot_diagnostics, &install.platform.region, facts, report);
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
    if identity.is_present()
        && report.require_present(&identity.kind)
        && identity.kind.value == IdentityKind::None
        && listed.is_non_empty()
    {
        report.add(&CONFLICT, listed, "needs `type: UserAssigned`");
    }
    for assigned in listed.iter() {
        if ![&assigned.name, &assigned.subscription, &assigned.resource_group]
            .map(|part| report.require(part))
            .contains(&false)
        {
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
        [group, name]
            .into_iter()
            .filter(|field| field.is_non_empty())
            .for_each(|field| _ = report.add(&CONFLICT, field, "needs `type: UserManaged`"));
    } else if report.require(group) & report.require(name) {
        let found = find(
            &NOT_FOUND,
            "storage account",
            name,
            &in_group(group, "Microsoft.Storage", "storageAccounts", name),
            facts,
            report,
        );
        let standard = |sku: &str| ["Standard_LRS", "Standard_GRS", "Standard_RAGRS"].contains(&sku);
        if let Some(account) =
            found.filter(|it| it.location != region || it.kind.as_deref().is_some_and(|sku| !standard(sku)))
        {
            let sku = account.kind.as_deref().unwrap_or_default();
            let text = format!(
                "storage account {name} is {sku} in {}; boot diagnostics need Standard_LRS, _GRS or _RAGRS in {region}",
                account.location
            );
            report.add(&NOT_FOUND, name, text);
        }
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
    let sorts = install.release >= defaults::SORTED_ZONES;
    let mut zones = distinct_zones(&pool.zones, false, report);
    if sorts && !role.is_control_plane() {
        zones.sort_by(|a, b| a.value.cmp(&b.value));
    }
    if let Some(size) = size.filter(|_| pool.zones.is_blank()) {
        let mut candidates: Vec<&str> = size.zones.iter().map(String::as_str).collect();
        if sorts {
            candidates.sort_unstable();
        }
        let defaults = DefaultZones::new(candidates, Some(size), install.installer_choices(role));
        if !defaults.failing.is_empty() {
            report_closed_zones(install, &pool.size, &defaults, report);
        }
        zones = defaults.as_fields(&pool.zones);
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
