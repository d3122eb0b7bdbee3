//! What the API server and OpenShift's webhooks fill in and refuse.

use crate::clouds::gcp::names::is_masked;
use crate::clouds::gcp::provider_spec::{Disk, Interface, Shielding};
use crate::clouds::gcp::series::PD_STANDARD;
use crate::clouds::gcp::{FailureDomain, Spec, defaults};
use crate::finding::{Reason, Report};
use crate::openshift::Kind;
use crate::openshift::install_config::Toggle;
use crate::openshift::machine_api::rules::machine::{INEFFECTIVE, REFUSED};
use crate::provider::Admission;
use crate::provider::compare::ClusterDefault;
use crate::yaml::{Field, List, Node, State, Text};

/// The webhook's types for amd64 and arm64 clusters.
const DEFAULT_TYPES: [&str; 2] = ["n1-standard-4", "t2a-standard-4"];

impl Admission for Spec {
    fn check_admission(&mut self, infra_id: &str, _: Kind, report: &mut Report) {
        report.require_reference(&REFUSED, &self.region, "");
        check_defaulted_fields(self, infra_id, report);
        for interface in self.network_interfaces.iter() {
            report.require_reference(&REFUSED, &interface.network, "");
            report.require_reference(&REFUSED, &interface.subnetwork, "");
        }
        check_service_accounts(self, report);
        check_shielding(&self.shielded_instance_config, report);
        // Unlike the other choices, this one may not be empty.
        let is_spot =
            report.allow(&self.provisioning_model, self.provisioning_model.as_str() == "Spot", "Spot, or left out");
        if is_spot && self.preemptible.value {
            let draft = report.add(&REFUSED, &self.preemptible, "cannot be true beside `provisioningModel: Spot`");
            draft.help("remove one of the two");
        }
        // The webhook fills in a Secret that is left out, but not one without a name.
        for secret in [&self.user_data_secret, &self.credentials_secret] {
            if secret.is_present() {
                report.require_as(&REFUSED, &secret.name, "");
            }
        }
    }

    fn apply_webhook_defaults(&mut self, infra_id: &str) {
        self.machine_type.default_to(DEFAULT_TYPES[0]);
        if !infra_id.is_empty() {
            let interface = Interface {
                network: self.network_interfaces.with_default(format!("{infra_id}-network")),
                subnetwork: self.network_interfaces.with_default(format!("{infra_id}-worker-subnet")),
                ..Interface::default()
            };
            self.network_interfaces.default_to(vec![Field::derived(interface)]);
            self.tags.default_to(vec![Text::derived(format!("{infra_id}-worker"))]);
        }
        let disk = Disk {
            boot: Field::derived(true),
            auto_delete: Field::derived(true),
            size: self.disks.with_default(defaults::DISK_GIB),
            disk_type: self.disks.with_default(PD_STANDARD),
            ..Disk::default()
        };
        self.disks.default_to(vec![Field::derived(disk)]);
        for disk in self.disks.iter_mut() {
            disk.disk_type.default_to(PD_STANDARD);
        }
        if let Some(gpu) = self.gpus.first_mut() {
            gpu.count.default_to(1);
        }
        self.user_data_secret.default_name("worker-user-data");
        self.credentials_secret.default_name("gcp-cloud-credentials");
    }

    fn cluster_defaults(&self) -> Vec<ClusterDefault> {
        let mut defaults = Vec::new();
        if self.machine_type.origin.state == State::Derived {
            let could_be = |name: &serde_json::Value| DEFAULT_TYPES.iter().any(|default| name == default);
            defaults.push(ClusterDefault { path: "machineType", could_be });
        }
        if let Some((0, disk)) = self.boot_disk()
            && disk.image.is_blank()
        {
            defaults.push(ClusterDefault {
                path: "disks[0].image",
                could_be: |image| image.as_str().is_some_and(|image| image.starts_with("projects/rhcos-cloud/")),
            });
        }
        if self.network_interfaces.is_blank() {
            defaults.push(ClusterDefault {
                path: "networkInterfaces",
                could_be: |list| list[0]["subnetwork"].as_str().is_some_and(|name| name.ends_with("-worker-subnet")),
            });
        }
        if self.tags.is_blank() {
            defaults.push(ClusterDefault {
                path: "tags",
                could_be: |list| list[0].as_str().is_some_and(|tag| tag.ends_with("-worker")),
            });
        }
        defaults
    }

    fn check_domains(domains: &List<FailureDomain>, _: Option<Node>, report: &mut Report) {
        for domain in domains.iter() {
            report.require_present(&domain.zone);
        }
    }
}

/// A ControlPlaneMachineSet's template has no zone, so this is checked for each machine. Returns whether it passes.
pub fn check_zone(spec: &Spec, report: &mut Report) -> bool {
    let Spec { zone, region, .. } = spec;
    if !report.require_reference(&REFUSED, zone, "") {
        return false;
    }
    if !region.is_non_empty() || is_masked(region) || zone.starts_with(region.as_str()) {
        return true;
    }
    let draft = report.add(&REFUSED, zone, format!("zone {zone} is not in region {region}"));
    draft.related(region, "the region").help(format!("use a zone whose name starts with {region}")).unresolved();
    false
}

/// Fields that are left for the webhook, or for Compute Engine, to fill in.
fn check_defaulted_fields(spec: &Spec, infra_id: &str, report: &mut Report) {
    if spec.machine_type.is_blank() {
        let [amd64, arm64] = DEFAULT_TYPES;
        let text = format!("is not set, so the webhook picks {amd64}, or {arm64} on arm64");
        report.add(&INEFFECTIVE, &spec.machine_type, text);
    }
    if spec.network_interfaces.is_blank() && infra_id.is_empty() {
        let why = Reason::Limitation("their names follow from the cluster's, which no label gives");
        report.not_checked("the default network and subnet", why, &spec.network_interfaces);
    }
    let boot_disk = spec.boot_disk().map(|(_, disk)| disk);
    if spec.disks.is_blank() || boot_disk.is_some_and(|disk| disk.image.is_blank()) {
        report.not_checked("the default image", Reason::Limitation("the cluster's webhook chooses it"), &spec.disks);
    }
    if let Some(disk) = boot_disk.filter(|disk| disk.size.is_blank()) {
        report.add(&INEFFECTIVE, &disk.size, "is not set, so the disk is only as large as its image").help("use 128");
    }
    if spec.disks.is_non_empty() && spec.disks.iter().all(|disk| disk.boot.is_blank()) {
        report.add(&INEFFECTIVE, &spec.disks, "has no disk to boot from").help("add `boot: true` to the first");
    }
}

fn check_service_accounts(spec: &Spec, report: &mut Report) {
    let accounts = &spec.service_accounts;
    if accounts.is_blank() {
        report.add(&INEFFECTIVE, accounts, "is not set, so the Node has no account with which to join the cluster");
    }
    if let Some(second) = accounts.get(1) {
        report.add(&REFUSED, second, "is a second service account; a machine can have one");
    }
    for account in accounts.iter() {
        report.require_as(&REFUSED, &account.email, "");
        report.require_as(&REFUSED, &account.scopes, "");
    }
}

fn check_shielding(shielding: &Shielding, report: &mut Report) {
    let is_off = |setting: &Field<Toggle>| setting.is_present() && setting.value == Toggle::Disabled;
    let Shielding { virtualized_trusted_platform_module: tpm, integrity_monitoring: monitoring, .. } = shielding;
    if is_off(tpm) && !is_off(monitoring) && !monitoring.is_unread() {
        report.add(&REFUSED, tpm, "Disabled needs `integrityMonitoring: Disabled`");
    }
}
