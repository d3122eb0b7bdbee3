//! What the API server and the machine controller refuse. OpenStack has no defaulting webhook.

use crate::cloud::openstack::{Domain, Spec};
use crate::finding::Report;
use crate::machine_api::rules::control_plane::DOMAINS;
use crate::machine_api::rules::machine::{INEFFECTIVE, REFUSED};
use crate::source::read::NOT_ALLOWED;
use crate::source::{List, Text};

pub fn admit(spec: &Spec, in_control_plane_set: bool, report: &mut Report) {
    report.require_reference(&REFUSED, &spec.flavor, "");
    for field in [&spec.clouds_secret.name, &spec.cloud_name] {
        report.require_as(&REFUSED, field, "for the controller to sign in");
    }
    if let Some(key) = spec.key_name.given() {
        let why = "only the user that the cluster signs in as can see its key pairs";
        report.unverified(format!("key pair {key}"), why, false, key.origin);
    }
    report.require_as(&REFUSED, &spec.user_data_secret.name, "for the machine to join the cluster");
    if spec.root_volume.is_set() {
        report.require_as(&REFUSED, &spec.root_volume.disk_size, "");
    }
    let unreadable = spec.networks.is_invalid() || spec.ports.is_invalid();
    if spec.networks.is_empty() && spec.ports.is_empty() && !unreadable {
        report.add(&INEFFECTIVE, &spec.networks, "is missing, and so is `ports`: nothing gives the machine a network");
    }
    for port in spec.ports.iter() {
        report.require_reference(&REFUSED, &port.network_id, "");
    }
    for device in spec.additional_block_devices.iter() {
        let kind = &device.storage.kind;
        if report.require_reference(&REFUSED, kind, "") && !["Local", "Volume"].contains(&kind.as_str()) {
            report.add(&REFUSED, kind, format!("{kind} is not allowed; it must be Local or Volume")).unresolved();
        }
        let least = if in_control_plane_set && device.name.as_str() == "etcd" { 10 } else { 1 };
        if report.require_as(&REFUSED, &device.size, "") {
            report.within(&REFUSED, &device.size, least, i64::MAX);
        }
    }
}

pub fn check_domains(domains: &List<Domain>, report: &mut Report) {
    if domains.is_set() && domains.is_empty() {
        report.add(&REFUSED, domains, "is empty; leave `failureDomains` out instead");
    }
    let fits = |text: &Text, longest: usize, banned: &[char]| {
        (1..=longest).contains(&text.chars().count()) && !text.contains(banned)
    };
    for domain in domains.iter() {
        let (zone, volume) = (&domain.availability_zone, &domain.root_volume);
        if zone.is_absent() && volume.is_absent() {
            report.add(&NOT_ALLOWED, domain, "is empty; it needs `availabilityZone` or `rootVolume`");
        }
        report.allow(zone, fits(zone, 63, &[' ', ':']), "1 to 63 characters without a space or colon");
        if volume.is_set() {
            report.require_present(&volume.volume_type);
            report.allow(&volume.volume_type, fits(&volume.volume_type, 255, &[]), "1 to 255 characters");
            report.allow(
                &volume.availability_zone,
                fits(&volume.availability_zone, 63, &[' ']),
                "1 to 63 characters without a space",
            );
            if zone.is_set() {
                report.require_present(&volume.availability_zone);
            }
        }
    }
    // The operator writes all domains into one shared volume, so a blank inherits from an earlier domain.
    let keys = |it: &Domain| [it.root_volume.is_absent(), it.root_volume.availability_zone.is_absent()];
    if let Some(first) = domains.first().filter(|_| !report.is_unresolved_at(domains)) {
        for domain in domains.iter().filter(|domain| keys(first) != keys(domain)) {
            let text =
                "sets other `rootVolume` keys than the first failure domain, and may get another domain's values";
            report.add(&DOMAINS, domain, text);
        }
    }
}
