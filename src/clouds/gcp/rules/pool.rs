//! What only a pool of an install-config has, and what the release's installer refuses in one.

use super::{disk, image, labels, machine_type, project, zone};
use crate::clouds::gcp::config::OsImage;
use crate::clouds::gcp::facts::{Facts, Type};
use crate::clouds::gcp::series::{DISK_TYPES, PD_STANDARD};
use crate::clouds::gcp::{Gcp, PoolConfig, Spec, defaults};
use crate::finding::schema_rules::REQUIRED;
use crate::finding::{Reason, Report, rules};
use crate::openshift::Role;
use crate::openshift::install_config::Toggle;
use crate::provider::sizes::{self, Needs};
use crate::provider::{Install, Mode};
use crate::yaml::{Field, Text};

rules! {
    SECURE_BOOT = Warning "gcp-secure-boot-disabled" {
        finds: "`secureBoot: Disabled` for the control plane.",
        breaks: "The installer turns secure boot on for the bootstrap and the first masters, and off for their replacements.",
        fix: "Leave the field out, which turns it off for all.",
    }
}

/// `pool` has its defaults.
pub fn check(install: &Install<Gcp>, role: Role, pool: &PoolConfig, report: &mut Report) {
    check_service_account(install, role, &pool.service_account, report);
    check_os_image(&pool.os_image, report);
    let encryption = &pool.os_disk.encryption_key;
    if encryption.is_present() && encryption.kms_key.is_absent() {
        report.missing(&REQUIRED, encryption.kms_key.origin, "in `encryptionKey`; without it the installer crashes");
    }
    let secure_boot = &pool.secure_boot;
    let is_misread = role.is_control_plane() && install.release >= defaults::CLUSTER_API;
    if is_misread && secure_boot.is_present() && secure_boot.value == Toggle::Disabled {
        let text = "the installer turns secure boot on for the first masters whenever this is set, even to Disabled";
        report
            .add(&SECURE_BOOT, secure_boot, text)
            .help("leave it out; `prepare` and `render --install-dir` turn it off again");
    }
}

/// What the installer asks of `defaultMachinePlatform` as such.
pub fn check_defaults(install: &Install<Gcp>, facts: &Facts, report: &mut Report) {
    let platform = install.platform;
    let defaults = &platform.default_machine_platform;
    labels::check_network_tags(&defaults.tags, report);
    check_os_image(&defaults.os_image, report);
    let disk_type = &defaults.os_disk.disk_type;
    if disk_type.as_str() == PD_STANDARD {
        let draft =
            report.add(&disk::INVALID, disk_type, "pd-standard is for compute pools only, and cannot be a default");
        draft.help("use pd-ssd here; a worker pool can name pd-standard for itself").unresolved();
    }
    if !platform.project.is_non_empty() || !project::check(&platform.project, &platform.region, facts, report) {
        return;
    }
    for listed in defaults.zones.iter().filter_map(Text::if_non_empty) {
        zone::check_listed(listed, &platform.region, facts, report);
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

fn check_os_image(image: &Field<OsImage>, report: &mut Report) {
    for part in [&image.project, &image.name] {
        if image.is_present() && report.require(part) {
            report.allow(part, !part.contains('/'), "a bare name; the installer takes no path or image family");
        }
    }
}

/// What `defaultMachinePlatform` has, and every one of the `pools` overrides. The installer checks it all the same.
pub fn check_overridden(install: &Install<Gcp>, pools: &[&Spec], facts: &Facts, report: &mut Report) {
    let platform = install.platform;
    let PoolConfig { machine_type, os_disk, os_image, .. } = &platform.default_machine_platform.value;
    let boot_disks = || pools.iter().filter_map(|spec| spec.disks.first());
    if os_disk.size.is_non_empty() && boot_disks().all(|disk| disk.size != os_disk.size) {
        disk::check_size_in_range(&os_disk.size, report);
    }
    let disk_type = &os_disk.disk_type;
    let is_overridden = boot_disks().all(|disk| disk.disk_type != *disk_type);
    if disk_type.is_non_empty() && is_overridden && !DISK_TYPES.contains(&disk_type.as_str()) {
        let help = "remove it, since every pool has its own";
        report.add(&disk::INVALID, disk_type, format!("{disk_type} is not a disk type")).help(help).unresolved();
    }
    if !platform.project.is_non_empty() || !project::check(&platform.project, &platform.region, facts, report) {
        return;
    }
    image::find(&os_image.path(), facts, report);
    if pools.iter().all(|spec| spec.machine_type != *machine_type) {
        check_unused_type(machine_type, &platform.region, facts, report);
    }
}

/// It has to do for a worker.
fn check_unused_type(name: &Text, region: &str, facts: &Facts, report: &mut Report) {
    let needs = Needs { role: Role::Worker, architecture: None, zones: Vec::new(), has_gpu: None };
    let alternatives = |like: Option<&Type>| machine_type::suggest(&needs, name, like, |_| true, facts);
    if let Some(offered) = machine_type::find(name, region, alternatives, facts, report)
        && let Some(too_small) = sizes::check_minimum::<Facts>(Role::Worker, name, &offered, report)
    {
        too_small.maybe_help(alternatives(Some(&offered)));
    }
}
