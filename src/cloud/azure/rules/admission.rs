//! What the API server and OpenShift's webhooks fill in and refuse.

use serde_json::Value;

use crate::cloud::azure::provider_spec::{Caching, Image};
use crate::cloud::azure::{Domain, Spec};
use crate::finding::Report;
use crate::machine_api::NAMESPACE;
use crate::machine_api::compare::ClusterDefault;
use crate::machine_api::rules::machine::{INEFFECTIVE, REFUSED};
use crate::source::{List, State};

/// The webhook's sizes for amd64 and arm64 clusters.
const DEFAULT_SIZES: [&str; 2] = ["Standard_D4s_V3", "Standard_D4ps_V5"];

/// `location` and the resource groups are not among them. The machine controller finds those for itself, after the
/// control-plane operator has compared the template without them.
pub fn cluster_defaults(spec: &Spec) -> Vec<ClusterDefault> {
    let mut defaults = Vec::new();
    if spec.image.is_left_to_webhook() {
        defaults.push(ClusterDefault { path: "image", could_be: is_release_image });
    }
    if spec.vm_size.origin.state == State::Derived {
        defaults
            .push(ClusterDefault { path: "vmSize", could_be: |size| DEFAULT_SIZES.iter().any(|name| size == name) });
    }
    if spec.vnet.is_blank() && spec.subnet.is_blank() {
        defaults.push(ClusterDefault { path: "vnet", could_be: |name| ends_with(name, "-vnet") });
        defaults.push(ClusterDefault { path: "subnet", could_be: |name| ends_with(name, "-worker-subnet") });
    }
    defaults
}

/// By release, the webhook takes Red Hat's marketplace image, or the one in the gallery that the installer made.
fn is_release_image(image: &Value) -> bool {
    image["publisher"] == "azureopenshift"
        || image["resourceID"].as_str().is_some_and(|id| id.contains("/galleries/gallery_"))
}

fn ends_with(name: &Value, suffix: &str) -> bool {
    name.as_str().is_some_and(|name| name.ends_with(suffix))
}

pub fn admit(spec: &mut Spec, cluster: &str, in_control_plane_set: bool, report: &mut Report) {
    if spec.vm_size.is_blank() {
        report.add(
            &INEFFECTIVE,
            &spec.vm_size,
            "is not set, so the webhook picks Standard_D4s_V3, or Standard_D4ps_V5 on arm64",
        );
        spec.vm_size.default_to(DEFAULT_SIZES[0]);
    }
    if spec.vnet.is_blank() && spec.subnet.is_blank() && !cluster.is_empty() {
        spec.vnet.default_to(format!("{cluster}-vnet"));
        spec.subnet.default_to(format!("{cluster}-worker-subnet"));
    } else if spec.vnet.is_blank() && spec.subnet.is_blank() {
        let why = "their names follow from the cluster's, which no label gives";
        report.unverified("the default virtual network and subnet".into(), why, false, spec.vnet.origin);
    }
    if spec.image.is_left_to_webhook() {
        let what = if in_control_plane_set {
            "the default image, and that it is the one of the Machines"
        } else {
            "the default image"
        };
        report.unverified(what.into(), "the cluster's webhook chooses it", false, spec.image.origin);
    }
    for name in spec.application_security_groups.iter().filter(|name| name.is_blank()) {
        report.add(&INEFFECTIVE, name, "is empty, so it names no application security group");
    }
    for set in spec.managed_disks().filter_map(|disk| disk.disk_encryption_set.set()).filter(|set| set.id.is_blank()) {
        report.add(&INEFFECTIVE, set, "has no `id`, so it names no disk encryption set");
    }
    spec.user_data_secret.default_name("worker-user-data");
    spec.credentials_secret.default_name("azure-cloud-credentials");
    spec.credentials_secret.namespace.default_to(NAMESPACE);

    if spec.subnet.is_given() {
        report.require_reference(&REFUSED, &spec.vnet, "with `subnet`");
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
