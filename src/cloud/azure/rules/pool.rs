//! What only a pool of an install-config has, and a machine does not.

use super::resources::{NOT_FOUND, check_exists, find, id_path, in_group};
use crate::cloud::azure::config::{AssignedIdentity, BootDiagnostics, DiagnosticsKind, Identity, IdentityKind};
use crate::cloud::azure::facts::{Facts, Size};
use crate::cloud::azure::{PoolConfig, defaults};
use crate::finding::{Report, rules, suggest};
use crate::install_config::rules::{CONFLICT, distinct_zones};
use crate::machine_api::names::is_uuid;
use crate::plan::{Install, Mode, Role};
use crate::release::Release;
use crate::source::read::REQUIRED;
use crate::source::{Field, Text};

rules! {
    DEFAULT_FAILS = Error "azure-default-fails" {
        class: InstallerDefault,
        finds: "Zones left to the installer, when the size is closed to the subscription in some of them. `render` and `prepare` choose the open ones, and warn.",
        breaks: "The installer ignores restrictions, and puts machines where they cannot be created.",
        fix: "Add the `zones` line that the message gives, or use `shiftvet prepare`.",
    }
}

pub fn check(install: &Install, role: Role, pool: &mut PoolConfig, facts: &Facts, report: &mut Report) {
    install.require_release(defaults::IDENTITY_AND_DIAGNOSTICS, &pool.identity.user_assigned_identities, report);
    install.require_release(defaults::IDENTITY_AND_DIAGNOSTICS, &pool.boot_diagnostics, report);
    install.require_release(defaults::DATA_DISKS, &pool.data_disks, report);
    let kind = &mut pool.os_disk.disk_type;
    let own_only =
        !role.is_control_plane() && *kind != install.config.platform.azure.default_machine_platform.os_disk.disk_type;
    let allowed =
        ["Premium_LRS", "StandardSSD_LRS"].contains(&kind.as_str()) || own_only && kind.as_str() == "Standard_LRS";
    if kind.is_set()
        && !report.allow(kind, allowed, "Premium_LRS or StandardSSD_LRS, or Standard_LRS in a compute pool")
    {
        kind.invalidate();
    }
    for set in [&pool.os_disk.disk_encryption_set, &pool.os_disk.security_profile.disk_encryption_set]
        .into_iter()
        .filter(|set| set.is_set())
    {
        let id = &set.subscription_id;
        if id.is_given() {
            report.allow(id, is_uuid(id), "a subscription's GUID");
        } else if install.release < Release(4, 22) {
            report.require_as(&REQUIRED, id, "before 4.22");
        }
    }
    check_identity(&pool.identity, facts, report);
    check_diagnostics(&pool.boot_diagnostics, &install.config.platform.azure.region, facts, report);
}

pub fn identity_id(identity: &AssignedIdentity) -> Text {
    let AssignedIdentity { name, subscription, resource_group } = identity;
    let mut id = name.with(format!(
        "/subscriptions/{}/resourceGroups/{}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{}",
        subscription.value, resource_group.value, name.value
    ));
    if ![name, subscription, resource_group].iter().all(|part| part.is_given()) {
        id.invalidate();
    }
    id
}

fn check_identity(identity: &Field<Identity>, facts: &Facts, report: &mut Report) {
    let listed = &identity.user_assigned_identities;
    if identity.is_set()
        && report.require_present(&identity.kind)
        && identity.kind.value == IdentityKind::None
        && listed.is_given()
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
    if !diagnostics.is_set() || !report.require_present(kind) {
        return;
    }
    if kind.value != DiagnosticsKind::UserManaged {
        [group, name]
            .into_iter()
            .filter(|field| field.is_given())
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
pub fn zones(install: &Install, role: Role, pool: &PoolConfig, size: Option<&Size>, report: &mut Report) -> Vec<Text> {
    let sorts = install.release >= defaults::SORTED_ZONES;
    let mut zones = distinct_zones(&pool.zones, false, report);
    if sorts && !role.is_control_plane() {
        zones.sort_by(|a, b| a.value.cmp(&b.value));
    }
    if let Some(size) = size.filter(|_| pool.zones.is_blank()) {
        let (mut open, closed): (Vec<&str>, Vec<&str>) =
            size.zones.iter().map(String::as_str).partition(|zone| size.open_zones().any(|open| open == zone));
        let mut sorted = open.clone();
        sorted.sort_unstable();
        let settled =
            install.precedent(role).is_some_and(|pool| !pool.zones.iter().any(|zone| closed.contains(&zone.as_str())));
        if open.is_empty() {
            open = closed;
        } else if !closed.is_empty() && !settled {
            let (name, choosing) = (&pool.size, install.mode == Mode::Choose);
            let text = format!(
                "size {name} is restricted for this subscription in zone {}, which the installer would use all the same",
                suggest::list(closed)
            );
            let help = if choosing {
                format!("zones {} are used instead", suggest::list(&sorted))
            } else {
                format!("add `zones: {sorted:?}` to the pool")
            };
            report.add(&DEFAULT_FAILS, name, text).help(help).warning_if(choosing);
        }
        if sorts {
            open.sort_unstable();
        }
        zones = install.default_zones(role, &pool.zones, open).value;
    }
    if zones.is_empty() {
        vec![pool.zones.with(String::new()).or_absent()]
    } else {
        zones.iter().map(Text::or_absent).collect()
    }
}
