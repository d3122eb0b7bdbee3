//! What the API server and OpenShift's webhooks fill in and refuse.

use crate::cloud::azure::provider_spec::{Caching, Image};
use crate::cloud::azure::{Domain, Spec};
use crate::finding::Report;
use crate::machine_api::NAMESPACE;
use crate::machine_api::rules::machine::{INEFFECTIVE, REFUSED};
use crate::source::List;

pub fn admit(spec: &mut Spec, cluster: &str, in_control_plane_set: bool, report: &mut Report) {
    if spec.vm_size.is_blank() {
        report.add(
            &INEFFECTIVE,
            &spec.vm_size,
            "is not set, so the webhook picks Standard_D4s_V3, or Standard_D4ps_V5 on arm64",
        );
        spec.vm_size.default_to("Standard_D4s_V3");
    }
    if spec.vnet.is_blank() && spec.subnet.is_blank() && !cluster.is_empty() {
        spec.vnet.default_to(format!("{cluster}-vnet"));
        spec.subnet.default_to(format!("{cluster}-worker-subnet"));
    }
    spec.user_data_secret.default_name("worker-user-data");
    spec.credentials_secret.default_name("azure-cloud-credentials");
    spec.credentials_secret.namespace.default_to(NAMESPACE);

    if spec.subnet.is_given() {
        report.require_as(&REFUSED, &spec.vnet, "with `subnet`");
    }
    if in_control_plane_set {
        report.require_as(&REFUSED, &spec.internal_load_balancer, "in a ControlPlaneMachineSet");
    }
    let Image { resource_id, publisher, offer, sku, version, kind } = &spec.image.value;
    if resource_id.is_given() && (kind.is_set() || [publisher, offer, sku, version].iter().any(|part| part.is_given()))
    {
        report.add(&REFUSED, resource_id, "cannot stand beside any other key of `image`, `type` included");
    }
    let disk = &spec.os_disk;
    report.require_as(&REFUSED, &disk.size, "");
    let ephemeral = &disk.disk_settings.ephemeral_storage_location;
    if ephemeral.is_given()
        && report.allow(ephemeral, ephemeral.as_str() == "Local", "Local")
        && disk.caching_type.value != Caching::ReadOnly
    {
        report.add(&REFUSED, ephemeral, "Local needs `cachingType: ReadOnly`");
    }
    if let Some(boot) = spec.diagnostics.boot.set() {
        let kind = &boot.storage_account_type;
        match kind.as_str() {
            "CustomerManaged" => _ = report.require_as(&REFUSED, &boot.customer_managed.uri, "with CustomerManaged"),
            "AzureManaged" if boot.customer_managed.is_set() => {
                _ = report.add(&REFUSED, &boot.customer_managed, "cannot stand beside AzureManaged")
            }
            other => {
                _ = report.require_as(&REFUSED, kind, "")
                    && report.allow(kind, other == "AzureManaged", "AzureManaged or CustomerManaged")
            }
        }
    }
}

pub fn check_domains(domains: &List<Domain>, report: &mut Report) {
    for Domain { zone, subnet } in domains.iter().map(|domain| &domain.value) {
        report.require_present(zone);
        let valid = subnet.len() <= 80
            && subnet.starts_with(|c: char| c.is_ascii_alphanumeric())
            && !subnet.ends_with(['.', '-'])
            && subnet.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        report.allow(
            subnet,
            valid,
            "up to 80 letters, digits and `._-`, from a letter or digit to a letter, digit or `_`",
        );
    }
}
