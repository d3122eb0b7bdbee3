//! What the API server and the machine controller refuse. OpenStack has no defaulting webhook.

use crate::clouds::openstack::provider_spec::BlockDevice;
use crate::clouds::openstack::{FailureDomain, Spec};
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::finding::{Reason, Report};
use crate::openshift::Kind;
use crate::openshift::machine_api::rules::control_plane::DOMAINS;
use crate::openshift::machine_api::rules::machine::{INEFFECTIVE, REFUSED};
use crate::provider::Admission;
use crate::yaml::{Field, List, Node, Text};

impl Admission for Spec {
    fn check_admission(&mut self, _: &str, kind: Kind, report: &mut Report) {
        check_spec(self, kind, report);
    }

    fn check_domains(domains: &List<FailureDomain>, template: Option<Node>, report: &mut Report) {
        if domains.is_present() && domains.is_empty() {
            report.add(&REFUSED, domains, "is empty; leave `failureDomains` out instead");
        }
        for domain in domains.iter() {
            check_domain(domain, report);
        }
        check_same_volume_keys(domains, report);
        check_volumes_take_effect(domains, template, report);
    }
}

fn check_spec(spec: &Spec, kind: Kind, report: &mut Report) {
    report.require_reference(&REFUSED, &spec.flavor, "");
    for field in [&spec.clouds_secret.name, &spec.cloud_name] {
        report.require_as(&REFUSED, field, "for the controller to sign in");
    }
    if let Some(key) = spec.key_name.if_non_empty() {
        let why = "only the user that the cluster signs in as can see its key pairs";
        report.not_checked(format!("key pair {key}"), Reason::Limitation(why), key.origin);
    }
    report.require_as(&REFUSED, &spec.user_data_secret.name, "for the machine to join the cluster");
    if spec.root_volume.is_present() {
        report.require_as(&REFUSED, &spec.root_volume.disk_size, "");
    }
    let unreadable = spec.networks.is_unread() || spec.ports.is_unread();
    if spec.networks.is_empty() && spec.ports.is_empty() && !unreadable {
        report.add(&INEFFECTIVE, &spec.networks, "is missing, and so is `ports`: nothing gives the machine a network");
    }
    for port in spec.ports.iter() {
        report.require_reference(&REFUSED, &port.network_id, "");
    }
    for device in spec.additional_block_devices.iter() {
        check_block_device(device, kind, report);
    }
}

fn check_block_device(device: &BlockDevice, kind: Kind, report: &mut Report) {
    let storage = &device.storage.kind;
    if report.require_reference(&REFUSED, storage, "") && !["Local", "Volume"].contains(&storage.as_str()) {
        report.add(&REFUSED, storage, format!("{storage} is not allowed; it must be Local or Volume")).unresolved();
    }
    let least_gib = if kind == Kind::Cpms && device.name.as_str() == "etcd" { 10 } else { 1 };
    if report.require_as(&REFUSED, &device.size, "") {
        report.within(&REFUSED, &device.size, least_gib, i64::MAX);
    }
}

fn check_domain(domain: &Field<FailureDomain>, report: &mut Report) {
    let zone = &domain.availability_zone;
    if zone.is_absent() && domain.root_volume.is_absent() {
        report.add(&NOT_ALLOWED, domain, "is empty; it needs `availabilityZone` or `rootVolume`");
    }
    let is_zone_name = has_length_up_to(zone, 63) && !zone.contains([' ', ':']);
    report.allow(zone, is_zone_name, "1 to 63 characters without a space or colon");

    let Some(volume) = domain.root_volume.if_present() else { return };
    report.require_present(&volume.volume_type);
    report.allow(&volume.volume_type, has_length_up_to(&volume.volume_type, 255), "1 to 255 characters");
    let volume_zone = &volume.availability_zone;
    let is_volume_zone_name = has_length_up_to(volume_zone, 63) && !volume_zone.contains(' ');
    report.allow(volume_zone, is_volume_zone_name, "1 to 63 characters without a space");
    if zone.is_present() {
        report.require_present(volume_zone);
    }
}

fn has_length_up_to(text: &Text, longest: usize) -> bool {
    (1..=longest).contains(&text.chars().count())
}

/// The operator writes all domains into one shared volume, so a blank inherits from an earlier domain.
fn check_same_volume_keys(domains: &List<FailureDomain>, report: &mut Report) {
    let Some(first) = domains.first() else { return };
    if report.is_unresolved_at(domains)
        || domains.iter().any(|domain| domain.root_volume.availability_zone.is_unknown())
    {
        return;
    }
    for domain in domains.iter() {
        let volume = &domain.root_volume;
        let has_same_keys = volume.is_absent() == first.root_volume.is_absent()
            && volume.availability_zone.is_absent() == first.root_volume.availability_zone.is_absent();
        if !has_same_keys {
            let text =
                "sets other `rootVolume` keys than the first failure domain, and may get another domain's values";
            report.add(&DOMAINS, domain, text);
        }
    }
}

fn check_volumes_take_effect(domains: &List<FailureDomain>, template: Option<Node>, report: &mut Report) {
    let Some(volume) = domains.iter().find_map(|domain| domain.root_volume.if_present()) else { return };
    if template.is_some_and(|template| template.get("rootVolume").is_none()) {
        let text = "is dropped, here and in the other failure domains, because the providerSpec has no `rootVolume`";
        report.add(&DOMAINS, volume, text).help("give the providerSpec a `rootVolume`, or remove these");
    }
}
