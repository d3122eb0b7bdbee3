//! What the API server and OpenShift's webhooks fill in and refuse.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::clouds::azure::provider_spec::{BootDiagnostics, Caching, Image, OsDisk};
use crate::clouds::azure::{FailureDomain, Spec};
use crate::finding::{Reason, Report};
use crate::openshift::Kind;
use crate::openshift::machine_api::NAMESPACE;
use crate::openshift::machine_api::rules::machine::{INEFFECTIVE, REFUSED};
use crate::provider::Admission;
use crate::provider::compare::ClusterDefault;
use crate::yaml::{Field, List, Node, State};

/// The webhook's sizes for amd64 and arm64 clusters.
const DEFAULT_SIZES: [&str; 2] = ["Standard_D4s_V3", "Standard_D4ps_V5"];

/// By release, the webhook takes Red Hat's marketplace image, or the one in the gallery that the installer made.
fn is_release_image(image: &Value) -> bool {
    image["publisher"] == "azureopenshift"
        || image["resourceID"].as_str().is_some_and(|id| id.contains("/galleries/gallery_"))
}

fn ends_with(name: &Value, suffix: &str) -> bool {
    name.as_str().is_some_and(|name| name.ends_with(suffix))
}

impl Admission for Spec {
    fn check_admission(&mut self, infra_id: &str, kind: Kind, report: &mut Report) {
        check_defaulted_fields(self, infra_id, kind, report);
        check_empty_names(self, report);
        if self.subnet.is_non_empty() {
            report.require_reference(&REFUSED, &self.vnet, "with `subnet`");
        }
        if kind == Kind::Cpms {
            report.require_as(&REFUSED, &self.internal_load_balancer, "in a ControlPlaneMachineSet");
        }
        check_image(&self.image, report);
        check_os_disk(&self.os_disk, report);
        check_spot_price(&self.spot_vm_options.max_price, report);
        if let Some(boot) = self.diagnostics.boot.if_present() {
            check_boot_diagnostics(boot, report);
        }
    }

    fn apply_webhook_defaults(&mut self, infra_id: &str) {
        self.vm_size.default_to(DEFAULT_SIZES[0]);
        if self.vnet.is_blank() && self.subnet.is_blank() && !infra_id.is_empty() {
            self.vnet.default_to(format!("{infra_id}-vnet"));
            self.subnet.default_to(format!("{infra_id}-worker-subnet"));
        }
        self.user_data_secret.default_name("worker-user-data");
        self.credentials_secret.default_name("azure-cloud-credentials");
        self.credentials_secret.namespace.default_to(NAMESPACE);
    }

    /// `location` and the resource groups are not among them. The machine controller finds those for itself, after the
    /// control-plane operator has compared the template without them.
    fn cluster_defaults(&self) -> Vec<ClusterDefault> {
        let mut defaults = Vec::new();
        if self.image.is_left_to_webhook() {
            defaults.push(ClusterDefault { path: "image", could_be: is_release_image });
        }
        if self.vm_size.origin.state == State::Derived {
            defaults.push(ClusterDefault {
                path: "vmSize",
                could_be: |size| DEFAULT_SIZES.iter().any(|name| size == name),
            });
        }
        if self.vnet.is_blank() && self.subnet.is_blank() {
            defaults.push(ClusterDefault { path: "vnet", could_be: |name| ends_with(name, "-vnet") });
            defaults.push(ClusterDefault { path: "subnet", could_be: |name| ends_with(name, "-worker-subnet") });
        }
        defaults
    }

    fn check_domains(domains: &List<FailureDomain>, _: Option<Node>, report: &mut Report) {
        for FailureDomain { zone, subnet } in domains.iter().map(|domain| &domain.value) {
            report.require_present(zone);
            let expected = "up to 80 letters, digits and `._-`, from a letter or digit to a letter, digit or `_`";
            report.allow(subnet, is_subnet_name(subnet), expected);
        }
    }
}

fn is_subnet_name(name: &str) -> bool {
    name.len() <= 80
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && !name.ends_with(['.', '-'])
        && name.chars().all(|character| character.is_ascii_alphanumeric() || "._-".contains(character))
}

/// Fields that are left for the webhook to fill in.
fn check_defaulted_fields(spec: &Spec, infra_id: &str, kind: Kind, report: &mut Report) {
    if spec.vm_size.is_blank() {
        report.add(
            &INEFFECTIVE,
            &spec.vm_size,
            "is not set, so the webhook picks Standard_D4s_V3, or Standard_D4ps_V5 on arm64",
        );
    }
    if spec.vnet.is_blank() && spec.subnet.is_blank() && infra_id.is_empty() {
        let why = "their names follow from the cluster's, which no label gives";
        report.not_checked("the default virtual network and subnet", Reason::Limitation(why), spec.vnet.origin);
    }
    if spec.image.is_left_to_webhook() {
        let what = if kind == Kind::Cpms {
            "the default image, and that it is the one of the Machines"
        } else {
            "the default image"
        };
        report.not_checked(what, Reason::Limitation("the cluster's webhook chooses it"), spec.image.origin);
    }
}

fn check_empty_names(spec: &Spec, report: &mut Report) {
    for name in spec.application_security_groups.iter().filter(|name| name.is_blank()) {
        report.add(&INEFFECTIVE, name, "is empty, so it names no application security group");
    }
    for set in spec.managed_disks().map(|disk| &disk.disk_encryption_set) {
        if set.is_present() && set.id.is_blank() {
            report.add(&INEFFECTIVE, set, "has no `id`, so it names no disk encryption set");
        }
    }
}

fn check_image(image: &Image, report: &mut Report) {
    let Image { resource_id, publisher, offer, sku, version, kind } = image;
    let has_other_keys = kind.is_present() || [publisher, offer, sku, version].iter().any(|part| part.is_non_empty());
    if resource_id.is_non_empty() && has_other_keys {
        report.add(&REFUSED, resource_id, "cannot stand beside any other key of `image`, `type` included");
    }
}

fn check_os_disk(disk: &OsDisk, report: &mut Report) {
    report.require_as(&REFUSED, &disk.size, "");
    let ephemeral = &disk.disk_settings.ephemeral_storage_location;
    if !ephemeral.is_non_empty() {
        return;
    }
    let is_local = report.allow(ephemeral, ephemeral.as_str() == "Local", "Local");
    if is_local && disk.caching_type.value != Caching::ReadOnly {
        report.add(&REFUSED, ephemeral, "Local needs `cachingType: ReadOnly`");
    }
}

fn check_spot_price(price: &Field<Value>, report: &mut Report) {
    let is_readable = price.is_number() || price.as_str().is_some_and(is_quantity);
    if price.is_present() && !is_readable {
        let draft = report.add(&REFUSED, price, "is not a quantity such as 0.05, so the providerSpec cannot be read");
        draft.help("to pay up to the regular price, write `spotVMOptions: {}`");
    }
}

/// Kubernetes' way to write a number: with a sign, a point, and an exponent or a unit.
fn is_quantity(text: &str) -> bool {
    static QUANTITY: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+|[numkMGTPE]|[KMGTPE]i)?$").ok());
    QUANTITY.as_ref().is_some_and(|quantity| quantity.is_match(text.trim()))
}

fn check_boot_diagnostics(boot: &BootDiagnostics, report: &mut Report) {
    let kind = &boot.storage_account_type;
    if kind.as_str() == "CustomerManaged" {
        report.require_as(&REFUSED, &boot.customer_managed.uri, "with CustomerManaged");
    } else if kind.as_str() == "AzureManaged" && boot.customer_managed.is_present() {
        report.add(&REFUSED, &boot.customer_managed, "cannot stand beside AzureManaged");
    } else if report.require_as(&REFUSED, kind, "") {
        report.allow(kind, kind.as_str() == "AzureManaged", "AzureManaged or CustomerManaged");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subnets_name_may_end_but_not_start_with_an_underscore() {
        for name in ["a", "1.a-b_", &"a".repeat(80)] {
            assert!(is_subnet_name(name), "{name}");
        }
        for name in ["", "_a", "a-", "a.", "a b", &"a".repeat(81)] {
            assert!(!is_subnet_name(name), "{name}");
        }
    }
}
