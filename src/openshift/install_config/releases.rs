//! The first release with each cloud-neutral field or behaviour. Gates and capabilities have tables of their own.

use super::InstallConfig;
use super::rules::TOO_NEW;
use crate::decode::keys::UNKNOWN;
use crate::finding::Report;
use crate::openshift::Release;
use crate::yaml::Origin;

pub const OVN_ONLY: Release = Release(4, 15);
pub const CLUSTER_MTU: Release = Release(4, 15);
pub const OWN_JOIN_RANGE: Release = Release(4, 18);
pub const OVN_RANGES_VALIDATED: Release = Release(4, 19);
pub const EQUAL_HOST_PREFIXES: Release = Release(4, 19);
const FENCING: Release = Release(4, 19);
pub const DISK_SETUP: Release = Release(4, 20);
pub const EVERY_SSH_KEY_VALIDATED: Release = Release(4, 20);
pub const POOL_MANAGEMENT: Release = Release(4, 22);
pub const OS_STREAMS: Release = Release(4, 22);
const UNKNOWN_KEYS_REFUSED: Release = Release(4, 22);
pub const OS_STREAM_LABEL: Release = Release(5, 0);
pub const PKI: Release = Release(5, 0);

pub(super) fn check_new_fields(config: &InstallConfig, release: Release, report: &mut Report) {
    let networking = &config.networking;
    let mut fields: Vec<(Release, Option<Origin>)> = vec![
        (CLUSTER_MTU, networking.cluster_network_mtu.if_non_empty().map(Origin::from)),
        (OWN_JOIN_RANGE, networking.ovn_kubernetes_config.if_present().map(Origin::from)),
        (OS_STREAMS, config.os_image_stream.if_non_empty().map(Origin::from)),
        (PKI, config.pki.if_present().map(Origin::from)),
    ];
    for pool in config.pools() {
        fields.extend([
            (FENCING, pool.fencing.if_present().map(Origin::from)),
            (DISK_SETUP, pool.disk_setup.if_non_empty().map(Origin::from)),
            (POOL_MANAGEMENT, pool.management.if_non_empty().map(Origin::from)),
        ]);
    }
    for (since, field) in fields {
        if let Some(field) = field {
            report_if_too_new(since, release, field, report);
        }
    }
}

/// For a field that is used.
pub fn report_if_too_new(since: Release, release: Release, field: Origin, report: &mut Report) {
    if release < since {
        report.add(&TOO_NEW, field, format!("needs OpenShift {since} or later; {release} does not know it"));
    }
}

/// Makes an error of each unknown key, if a release that `is_named` stops at one. It runs after all decoding.
pub fn refuse_unknown_keys(release: Release, is_named: bool, report: &mut Report) {
    if release < UNKNOWN_KEYS_REFUSED {
        return;
    }
    for unknown_key in report.drafts_of(&UNKNOWN) {
        if is_named {
            let refusal = format!("the installer of {release} refuses a key that it does not know");
            unknown_key.error().add_help(format!("{refusal}; if yours has this one, suppress {}", UNKNOWN.id));
        } else {
            let refusal = format!("from {UNKNOWN_KEYS_REFUSED} the installer refuses a key that it does not know");
            unknown_key.add_help(format!("{refusal}; name your release with --openshift-version"));
        }
    }
}
