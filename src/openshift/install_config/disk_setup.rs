//! A pool's `diskSetup`: what its further disks are for.

use super::InstallConfig;
use super::rules::CONFLICT;
use super::types::{DiskSetup, DiskUse, SetupDisk};
use crate::finding::Report;
use crate::yaml::{Field, List};

/// It becomes the label of a partition.
const LONGEST_USER_DISK_ID: usize = 12;

impl DiskSetup {
    /// The block that its type names.
    pub fn disk(&self) -> &Field<SetupDisk> {
        match self.kind.value {
            DiskUse::Etcd => &self.etcd,
            DiskUse::Swap => &self.swap,
            DiskUse::UserDefined => &self.user_defined,
        }
    }
}

pub(super) fn check(config: &InstallConfig, report: &mut Report) {
    check_pool(&config.control_plane.disk_setup, (DiskUse::Swap, "swap is for compute pools only"), report);
    for pool in config.compute_pools() {
        check_pool(&pool.disk_setup, (DiskUse::Etcd, "etcd is for the control plane only"), report);
    }
}

fn check_pool(entries: &List<DiskSetup>, (refused, why): (DiskUse, &str), report: &mut Report) {
    let mut single_uses = Vec::new();
    for entry in entries.iter() {
        let kind = &entry.kind;
        if !report.require_present(kind) || !report.require_present(entry.disk()) {
            continue;
        }
        if kind.value == DiskUse::UserDefined {
            let id = &entry.disk().platform_disk_id;
            let expected = format!("at most {LONGEST_USER_DISK_ID} characters long");
            report.allow(id, id.len() <= LONGEST_USER_DISK_ID, &expected);
        } else if kind.value == refused {
            report.add(&CONFLICT, kind, why);
        } else if single_uses.contains(&kind.value) {
            report.add(&CONFLICT, kind, "a pool has only one disk of this type");
        } else {
            single_uses.push(kind.value);
        }
    }
}
