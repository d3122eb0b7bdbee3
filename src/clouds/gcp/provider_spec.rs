//! GCPMachineProviderSpec, and GCP's failure domains. Doc comments become the schemas' descriptions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::completions;
use super::facts::Facts;
use super::names;
use crate::facts::Scope;
use crate::openshift::install_config::Toggle;
use crate::openshift::machine_api::{ObjectMeta, SecretReference};
use crate::provider::compare::Comparison;
use crate::provider::rollout::domain_key;
use crate::provider::{ProviderSpec, Shape};
use crate::yaml::{Field, Flag, Int, List, StringMap, Text};

const COMPARISON: Comparison = Comparison {
    presence_matters: &[
        "credentialsSecret",
        "disks.encryptionKey",
        "disks.encryptionKey.kmsKey",
        "disks.labels",
        "gcpMetadata.value",
        "provisioningModel",
        "serviceAccounts",
        "serviceAccounts.scopes",
        "userDataSecret",
    ],
    maps: &["labels", "disks.labels", "metadata.labels", "metadata.annotations"],
    boot_image: Some("disks.image"),
};

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// `machine.openshift.io/v1beta1`, or an older group.
    pub api_version: Text,
    /// `GCPMachineProviderSpec`.
    pub kind: Text,
    pub metadata: Field<ObjectMeta>,
    /// Default: the project of the controller's credentials.
    #[serde(rename = "projectID")]
    pub project: Text,
    /// Such as `us-central1`.
    #[schemars(extend("examples" = completions::regions()))]
    pub region: Text,
    /// Such as `us-central1-a`.
    pub zone: Text,
    /// Such as `n2-standard-4` or `n2-custom-6-24576`.
    #[schemars(extend("examples" = completions::types()))]
    pub machine_type: Text,
    /// The boot disk, and any others.
    pub disks: List<Disk>,
    /// The networks that the machine is in.
    pub network_interfaces: List<Interface>,
    /// At most one.
    pub service_accounts: List<ServiceAccount>,
    /// Load balancers' pools to join, by name.
    pub target_pools: List<String>,
    /// Network tags, for firewall rules.
    pub tags: List<String>,
    /// Labels for the instance.
    pub labels: StringMap,
    /// Up to 50 existing Resource Manager tags.
    pub resource_manager_tags: List<Tag>,
    /// The instance's metadata.
    pub gcp_metadata: List<Metadata>,
    /// At most one entry, on an n1 type.
    pub gpus: List<Gpu>,
    /// Let the machine route packets that are not its own.
    #[serde(rename = "canIPForward")]
    pub can_ip_forward: Flag,
    /// Keep the instance from being deleted.
    pub deletion_protection: Flag,
    /// Ask for a preemptible instance.
    pub preemptible: Flag,
    /// `Spot` asks for a spot instance.
    pub provisioning_model: Text,
    /// `Terminate` is needed with GPUs and with `confidentialCompute`.
    pub on_host_maintenance: Field<Maintenance>,
    /// Whether an instance that has crashed is started again.
    pub restart_policy: Field<RestartPolicy>,
    /// Secure boot, the virtual TPM and integrity monitoring.
    pub shielded_instance_config: Field<Shielding>,
    /// Encrypt the machine's memory.
    pub confidential_compute: Field<Confidential>,
    /// The Secret that holds the Ignition config. Default: worker-user-data.
    pub user_data_secret: Field<SecretReference>,
    /// The Secret that holds the controller's credentials.
    pub credentials_secret: Field<SecretReference>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Disk {
    /// Whether the machine boots from it.
    pub boot: Flag,
    /// Delete it with the instance.
    pub auto_delete: Flag,
    /// 16 to 65536. Default: the image's size.
    #[serde(rename = "sizeGb")]
    pub size: Int,
    /// `pd-standard`, the default; `pd-ssd`; `pd-balanced`; or `hyperdisk-balanced`.
    #[serde(rename = "type")]
    #[schemars(extend("examples" = completions::DISK_TYPES))]
    pub disk_type: Text,
    /// A name in the machine's project, or `projects/PROJECT/global/images/NAME`.
    pub image: Text,
    /// Labels for the disk.
    pub labels: StringMap,
    /// Your own key for the disk.
    pub encryption_key: Field<EncryptionKey>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EncryptionKey {
    /// A key in Cloud KMS.
    pub kms_key: Field<KmsKey>,
    /// The account that uses the key. Default: Compute Engine's own.
    #[serde(rename = "kmsKeyServiceAccount")]
    pub service_account: Text,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KmsKey {
    /// The key's name.
    pub name: Text,
    /// The ring that holds it.
    pub key_ring: Text,
    /// The ring's region or multi-region, or `global`.
    pub location: Text,
    /// Default: the machine's project.
    #[serde(rename = "projectID")]
    pub project: Text,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Interface {
    /// The name of a VPC network.
    pub network: Text,
    /// The name of its subnet in the machine's region.
    pub subnetwork: Text,
    /// The project that hosts the network, in a shared VPC.
    #[serde(rename = "projectID")]
    pub project: Text,
    /// Give the machine a public address.
    #[serde(rename = "publicIP")]
    pub public_ip: Flag,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct ServiceAccount {
    /// Its e-mail address.
    pub email: Text,
    /// Usually `https://www.googleapis.com/auth/cloud-platform` alone.
    pub scopes: List<String>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Tag {
    /// The organization's number or the project's id, under which the tag is defined.
    #[serde(rename = "parentID")]
    pub parent: Text,
    /// The short name of its key.
    pub key: Text,
    /// The short name of its value.
    pub value: Text,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
pub struct Metadata {
    pub key: Text,
    pub value: Text,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Gpu {
    /// Such as `nvidia-tesla-t4`.
    #[serde(rename = "type")]
    pub model: Text,
    /// Default: 1.
    pub count: Int,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Shielding {
    /// Default: Disabled.
    pub secure_boot: Field<Toggle>,
    /// Default: Enabled.
    pub virtualized_trusted_platform_module: Field<Toggle>,
    /// Default: Enabled. It needs the virtual TPM.
    pub integrity_monitoring: Field<Toggle>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum Maintenance {
    #[default]
    Migrate,
    Terminate,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum RestartPolicy {
    #[default]
    Always,
    Never,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum Confidential {
    #[default]
    Disabled,
    Enabled,
    AMDEncryptedVirtualization,
    AMDEncryptedVirtualizationNestedPaging,
    IntelTrustedDomainExtensions,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[schemars(extend("x-required" = ["zone"]))]
pub struct FailureDomain {
    /// Such as `us-central1-a`.
    pub zone: Text,
}

impl Spec {
    /// Its place in the list, too.
    pub fn boot_disk(&self) -> Option<(usize, &Field<Disk>)> {
        self.disks.iter().enumerate().find(|(_, disk)| disk.boot.value)
    }

    pub fn is_interruptible(&self) -> bool {
        self.preemptible.value || self.provisioning_model.as_str() == "Spot"
    }

    pub fn in_zone(&self, zone: Text) -> Self {
        Self { zone, ..self.clone() }
    }
}

impl ProviderSpec for Spec {
    const KIND: &'static str = "GCPMachineProviderSpec";
    const SIZE_KEY: &'static str = "machineType";
    const DOMAIN_FIELDS: &'static [&'static str] = &["zone"];
    const COMPARISON: Comparison = COMPARISON;

    type FailureDomain = FailureDomain;
    type Facts = Facts;

    fn has_unknown_scope(&self) -> bool {
        self.project.is_unknown() || self.region.is_unknown()
    }

    fn scope(&self, _: &str) -> Scope {
        names::scope(&self.project, &self.region)
    }

    fn shape(&self) -> Shape {
        let disk = self.boot_disk().map(|(_, disk)| {
            let Disk { size, disk_type, .. } = &disk.value;
            let origin = if disk_type.is_written() && !size.is_written() { disk_type.origin } else { size.origin };
            Text { value: format!("{size} GiB {}", disk_type.value), origin }
        });
        Shape { size: self.machine_type.clone(), zone: self.zone.clone(), disk: disk.unwrap_or_default() }
    }

    fn user_data(&self) -> &Text {
        &self.user_data_secret.name
    }

    fn set_size(&mut self, size: Text) {
        self.machine_type = size;
    }

    fn in_domain(&self, domain: &FailureDomain) -> Self {
        let mut spec = self.clone();
        spec.zone.overlay(&domain.zone);
        spec
    }

    fn domain_key(&self) -> String {
        domain_key("GCP", &[("Zone", &self.zone)])
    }
}
