//! What only a pool of an install-config has, and what the release's installer refuses in one.

use super::disk::{self, NOT_FOR_SERIES};
use super::features::CONFIDENTIAL;
use super::{machine_type, project, zone};
use crate::clouds::gcp::facts::{Facts, Type};
use crate::clouds::gcp::names::is_resource_name;
use crate::clouds::gcp::provider_spec::Confidential;
use crate::clouds::gcp::series::{DISK_TYPES, HYPERDISK, PD_BALANCED, PD_SSD, PD_STANDARD, Series};
use crate::clouds::gcp::{Gcp, PoolConfig, defaults};
use crate::finding::schema_rules::REQUIRED;
use crate::finding::{Reason, Report, rules};
use crate::openshift::install_config::Toggle;
use crate::openshift::install_config::rules::TOO_NEW;
use crate::openshift::{Release, Role};
use crate::provider::sizes::{self, Needs};
use crate::provider::{Install, Mode};
use crate::yaml::Text;

rules! {
    SECURE_BOOT = Warning "gcp-secure-boot-disabled" {
        finds: "`secureBoot: Disabled` for the control plane.",
        breaks: "The installer turns secure boot on for the bootstrap and the first masters, and off for their replacements.",
        fix: "Leave the field out, which turns it off for all.",
    }
}

/// `pool` has its defaults. A disk type that is refused is marked invalid, so that the machine's rules pass over it.
pub fn check(install: &Install<Gcp>, role: Role, pool: &mut PoolConfig, report: &mut Report) {
    if !check_disk_type(install.release, role, &pool.os_disk.disk_type, report) {
        pool.os_disk.disk_type.invalidate();
    }
    check_installer_knows_series(install.release, pool, report);
    check_confidential(install.release, pool, report);
    check_service_account(install, role, &pool.service_account, report);
    check_network_tags(pool, report);
    if pool.os_image.is_present() {
        report.require(&pool.os_image.project);
        report.require(&pool.os_image.name);
    }
    let encryption = &pool.os_disk.encryption_key;
    if encryption.is_present() && encryption.kms_key.is_absent() {
        report.missing(&REQUIRED, encryption.kms_key.origin, "in `encryptionKey`; without it the installer crashes");
    }
    let secure_boot = &pool.secure_boot;
    let is_misread = role.is_control_plane() && install.release >= defaults::CLUSTER_API;
    if is_misread && secure_boot.is_present() && secure_boot.value == Toggle::Disabled {
        let text = "the installer turns secure boot on for the first masters whenever this is set, even to Disabled";
        report.add(&SECURE_BOOT, secure_boot, text).help("leave it out");
    }
}

/// The installer checks `defaultMachinePlatform` by itself, even where every pool overrides it.
pub fn check_defaults(install: &Install<Gcp>, facts: &Facts, report: &mut Report) {
    let platform = install.platform;
    let defaults = &platform.default_machine_platform;
    check_network_tags(defaults, report);
    if let Some(disk_type) = defaults.os_disk.disk_type.if_non_empty() {
        disk::check_type_is_among(disk_type, &[PD_SSD, PD_BALANCED, HYPERDISK], "for every pool", report);
    }
    if !platform.project.is_non_empty() || !project::check(&platform.project, &platform.region, facts, report) {
        return;
    }
    for listed in defaults.zones.iter().filter_map(Text::if_non_empty) {
        zone::check_listed(listed, &platform.region, facts, report);
    }
}

/// Returns whether the type is allowed, or has not been read.
fn check_disk_type(release: Release, role: Role, disk_type: &Text, report: &mut Report) -> bool {
    if !disk_type.is_present() {
        return true;
    }
    let allowed: &[&str] = match (role.is_control_plane(), release >= defaults::MORE_DISK_TYPES) {
        (true, true) => &[PD_SSD, PD_BALANCED, HYPERDISK],
        (true, false) => &[PD_SSD],
        (false, true) => &DISK_TYPES,
        (false, false) => &[PD_SSD, PD_BALANCED, PD_STANDARD],
    };
    disk::check_type_is_among(disk_type, allowed, &format!("for a {} in {release}", role.base()), report)
}

/// The machine's own rules go by the newest table, which allows more than an older installer does.
fn check_installer_knows_series(release: Release, pool: &PoolConfig, report: &mut Report) {
    let (name, disk_type) = (&pool.machine_type, &pool.os_disk.disk_type);
    if release < defaults::DISK_TABLE || !name.is_present() || !disk_type.is_present() {
        return;
    }
    let series = Series::of(name);
    if let Some(allowed) = series.disk_types(release) {
        return disk::check_type_fits(name, disk_type, allowed, report);
    }
    let help = if release < defaults::DISK_TYPE_BY_SERIES {
        "use another series, such as n2, and add this one as a MachineSet after the install"
    } else if !disk_type.is_written() {
        "name the pool's `osDisk.diskType`"
    } else {
        return;
    };
    let text = format!("the installer of {release} knows no disk type for the series of {name}, and refuses it");
    report.add(&NOT_FOR_SERIES, name, text).about(name).help(help);
}

fn check_confidential(release: Release, pool: &PoolConfig, report: &mut Report) {
    let confidential = &pool.confidential_compute;
    let since = defaults::CONFIDENTIAL_TECHNOLOGIES;
    if release >= since {
        return;
    }
    match confidential.value {
        Confidential::Enabled if Series::name_of(&pool.machine_type) == "c3d" => {
            let text = format!("series c3d can be confidential from OpenShift {since}");
            report.add(&CONFIDENTIAL, &pool.machine_type, text).help("use series n2d or c2d");
        }
        Confidential::Enabled | Confidential::Disabled => {}
        technology => {
            let text = format!("{technology:?} needs OpenShift {since} or later");
            report.add(&TOO_NEW, confidential, text).help("use Enabled");
        }
    }
}

/// Older installers take one only for the masters of a shared VPC, and otherwise give those their own.
fn check_service_account(install: &Install<Gcp>, role: Role, account: &Text, report: &mut Report) {
    if install.release >= defaults::ANY_SERVICE_ACCOUNT {
        return;
    }
    if !role.is_control_plane() || install.platform.network_project.is_blank() {
        install.require_release(defaults::ANY_SERVICE_ACCOUNT, account, report);
    } else if account.is_blank() {
        let what = "the masters' service account";
        let why =
            Reason::Limitation("in a shared VPC this release gives them the installer's own; name it in the pool");
        match install.mode {
            Mode::Check => report.not_checked(what, why, account),
            Mode::Choose => report.unverified(what, why, account),
        }
    }
}

fn check_network_tags(pool: &PoolConfig, report: &mut Report) {
    for tag in pool.tags.iter() {
        let expected = "up to 63 lower-case letters, digits and `-`, from a letter to a letter or digit";
        report.allow(tag, is_resource_name(tag), expected);
    }
}

/// The type of `defaultMachinePlatform`, when no pool uses it. It then has to do for a worker.
pub fn check_unused_type(install: &Install<Gcp>, facts: &Facts, report: &mut Report) {
    let platform = install.platform;
    let name = &platform.default_machine_platform.machine_type;
    if !platform.project.is_non_empty() || !project::check(&platform.project, &platform.region, facts, report) {
        return;
    }
    let needs = Needs { role: Role::Worker, architecture: None, zones: Vec::new() };
    let alternatives = |like: Option<&Type>| machine_type::suggest(&needs, name, like, |_| true, facts);
    if let Some(offered) = machine_type::find(name, &platform.region, alternatives, facts, report)
        && let Some(too_small) = sizes::check_minimum::<Facts>(Role::Worker, name, &offered, report)
    {
        too_small.maybe_help(alternatives(Some(&offered)));
    }
}
