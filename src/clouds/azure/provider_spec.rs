//! AzureMachineProviderSpec, and Azure's failure domains. Doc comments become the schemas' descriptions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::completions;
use super::defaults;
use super::facts::Facts;
use crate::facts::Scope;
use crate::openshift::install_config::Toggle;
use crate::openshift::machine_api::{ObjectMeta, SecretReference};
use crate::provider::compare::Comparison;
use crate::provider::rollout::domain_key;
use crate::provider::{ProviderSpec, Shape, Traits};
use crate::yaml::{Field, Flag, Int, List, StringMap, Text};

const COMPARISON: Comparison = Comparison {
    presence_matters: &[
        "credentialsSecret",
        "dataDisks.managedDisk.diskEncryptionSet",
        "diagnostics.boot",
        "diagnostics.boot.customerManaged",
        "natRule",
        "osDisk.managedDisk.diskEncryptionSet",
        "securityProfile",
        "securityProfile.encryptionAtHost",
        "securityProfile.settings.confidentialVM",
        "securityProfile.settings.trustedLaunch",
        "spotVMOptions",
        "userDataSecret",
    ],
    maps: &["tags", "metadata.labels", "metadata.annotations"],
    boot_image: Some("image"),
};

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// `machine.openshift.io/v1beta1`, or an older group.
    pub api_version: Text,
    /// `AzureMachineProviderSpec`.
    pub kind: Text,
    pub metadata: Field<ObjectMeta>,
    /// The region.
    #[schemars(extend("examples" = completions::regions()))]
    pub location: Text,
    /// "1", "2" or "3", in quotes. Empty in a region without zones.
    pub zone: Text,
    /// Such as `Standard_D8s_v3`.
    #[schemars(extend("examples" = completions::types()))]
    pub vm_size: Text,
    /// The group of the VM.
    pub resource_group: Text,
    /// The group of `vnet`.
    pub network_resource_group: Text,
    /// The virtual network.
    pub vnet: Text,
    /// A subnet of `vnet`.
    pub subnet: Text,
    /// The boot image: a resource id, or a marketplace image.
    pub image: Field<Image>,
    /// The root disk.
    pub os_disk: Field<OsDisk>,
    /// Further disks.
    pub data_disks: List<DataDisk>,
    /// Give the VM a public address.
    #[serde(rename = "publicIP")]
    pub public_ip: Flag,
    /// A load balancer in `resourceGroup`.
    pub public_load_balancer: Text,
    /// A load balancer in `resourceGroup`. The control plane needs one.
    pub internal_load_balancer: Text,
    pub nat_rule: Int,
    /// A network security group.
    pub security_group: Text,
    /// Application security groups.
    pub application_security_groups: List<String>,
    /// A name in `resourceGroup`, or a resource id.
    pub managed_identity: Text,
    /// An existing availability set.
    pub availability_set: Text,
    /// A resource id.
    #[serde(rename = "capacityReservationGroupID")]
    pub capacity_reservation_group_id: Text,
    /// The size must support it.
    pub accelerated_networking: Flag,
    /// Allow Ultra disks to be attached.
    #[serde(rename = "ultraSSDCapability")]
    pub ultra_ssd_capability: Field<Toggle>,
    /// Even empty, this asks for a spot VM.
    #[serde(rename = "spotVMOptions")]
    pub spot_vm_options: Field<SpotOptions>,
    /// Encryption at host, trusted launch and confidential VMs.
    pub security_profile: Field<SecurityProfile>,
    /// Where boot logs go.
    pub diagnostics: Field<Diagnostics>,
    pub ssh_public_key: Text,
    /// Tags for the VM.
    pub tags: StringMap,
    /// The Secret that holds the Ignition config. Default: worker-user-data.
    pub user_data_secret: Field<SecretReference>,
    /// The Secret that holds the controller's credentials.
    pub credentials_secret: Field<SecretReference>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Image {
    /// A managed or gallery image. It excludes the other keys.
    #[serde(rename = "resourceID")]
    pub resource_id: Text,
    /// Of a marketplace image.
    pub publisher: Text,
    /// Of a marketplace image.
    pub offer: Text,
    /// Of a marketplace image.
    pub sku: Text,
    /// A version, or `latest`.
    pub version: Text,
    /// Whether a marketplace image has a purchase plan.
    #[serde(rename = "type")]
    pub kind: Field<ImageKind>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum ImageKind {
    #[default]
    #[serde(rename = "ID")]
    Id,
    MarketplaceNoPlan,
    MarketplaceWithPlan,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OsDisk {
    /// `Linux` or `Windows`.
    pub os_type: Text,
    /// 1 to 32767.
    #[serde(rename = "diskSizeGB")]
    pub size: Int,
    /// Default: None.
    pub caching_type: Field<Caching>,
    pub disk_settings: Field<DiskSettings>,
    /// The disk's type and key.
    pub managed_disk: Field<ManagedDisk>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiskSettings {
    /// `Local` makes the disk ephemeral.
    pub ephemeral_storage_location: Text,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ManagedDisk {
    /// Such as `Premium_LRS`.
    #[schemars(extend("examples" = completions::DISK_TYPES))]
    pub storage_account_type: Text,
    /// Your own key for the disk.
    pub disk_encryption_set: Field<ResourceId>,
    /// For confidential VMs.
    pub security_profile: Field<DiskSecurity>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiskSecurity {
    pub disk_encryption_set: Field<ResourceId>,
    pub security_encryption_type: Field<EncryptionType>,
}

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct ResourceId {
    /// Starts with `/subscriptions/`.
    pub id: Text,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DataDisk {
    /// Added to the machine's name.
    pub name_suffix: Text,
    /// At least 4.
    #[serde(rename = "diskSizeGB")]
    pub size: Int,
    /// 0 to 63.
    pub lun: Int,
    /// `Delete` or `Detach`.
    pub deletion_policy: Text,
    /// Default: None.
    pub caching_type: Field<Caching>,
    /// The disk's type and key.
    pub managed_disk: Field<ManagedDisk>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SpotOptions {
    /// Dollars an hour. Default: the on-demand price.
    pub max_price: Field<serde_json::Value>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecurityProfile {
    /// Encrypt the temporary disk and the caches too.
    pub encryption_at_host: Flag,
    /// Trusted launch, or a confidential VM.
    pub settings: Field<SecuritySettings>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecuritySettings {
    /// Which of the two blocks applies.
    pub security_type: Field<SecurityType>,
    /// With securityType `ConfidentialVM`.
    #[serde(rename = "confidentialVM")]
    pub confidential_vm: Field<Firmware>,
    /// With securityType `TrustedLaunch`.
    pub trusted_launch: Field<Firmware>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Firmware {
    /// Secure boot and the virtual TPM.
    pub uefi_settings: Field<Uefi>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Uefi {
    /// Default: Disabled.
    pub secure_boot: Field<Toggle>,
    /// Default: Disabled.
    pub virtualized_trusted_platform_module: Field<Toggle>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
pub struct Diagnostics {
    pub boot: Field<BootDiagnostics>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BootDiagnostics {
    /// `AzureManaged` or `CustomerManaged`.
    pub storage_account_type: Text,
    pub customer_managed: Field<CustomerStorage>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
pub struct CustomerStorage {
    /// The storage account's blob endpoint.
    #[serde(rename = "storageAccountURI")]
    pub uri: Text,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum Caching {
    #[default]
    None,
    ReadOnly,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum SecurityType {
    #[default]
    TrustedLaunch,
    ConfidentialVM,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum EncryptionType {
    #[default]
    VMGuestStateOnly,
    DiskWithVMGuestState,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[schemars(extend("x-required" = ["zone"]))]
pub struct FailureDomain {
    /// "1", "2" or "3", in quotes.
    pub zone: Text,
    /// A subnet of the template's `vnet`.
    pub subnet: Text,
}

impl Image {
    /// The webhook fills in the release's image only where no key has a value.
    pub fn is_left_to_webhook(&self) -> bool {
        let Self { resource_id, publisher, offer, sku, version, kind } = self;
        kind.is_absent() && [resource_id, publisher, offer, sku, version].iter().all(|part| part.is_blank())
    }
}

impl Spec {
    pub fn managed_disks(&self) -> impl Iterator<Item = &Field<ManagedDisk>> {
        std::iter::once(&self.os_disk.managed_disk).chain(self.data_disks.iter().map(|disk| &disk.managed_disk))
    }

    pub fn security_type(&self) -> Option<&Field<SecurityType>> {
        self.security_profile.settings.security_type.if_present()
    }
}

impl ProviderSpec for Spec {
    const KIND: &'static str = "AzureMachineProviderSpec";
    const EGRESS_KEY: &'static str = "publicLoadBalancer";
    const SIZE_KEY: &'static str = "vmSize";
    const DOMAIN_FIELDS: &'static [&'static str] = &["zone", "subnet"];
    const COMPARISON: Comparison = COMPARISON;

    type FailureDomain = FailureDomain;
    type Facts = Facts;

    fn has_unknown_scope(&self) -> bool {
        self.location.is_unknown()
    }

    fn scope(&self, _: &str) -> Scope {
        defaults::scope(None, &self.location)
    }

    fn shape(&self) -> Shape {
        let size = &self.os_disk.size;
        let kind = &self.os_disk.managed_disk.storage_account_type;
        let origin = if kind.is_written() && !size.is_written() { kind.origin } else { size.origin };
        Shape {
            size: self.vm_size.clone(),
            zone: self.zone.clone(),
            disk: Text { value: format!("{size} GiB {}", kind.value), origin },
        }
    }

    fn traits(&self) -> Traits {
        let balancer = &self.public_load_balancer;
        let needs_one = !self.public_ip.value && !balancer.is_unread();
        Traits { names_egress: needs_one.then(|| balancer.is_non_empty()), ..Traits::default() }
    }

    fn windows_disk(&self) -> Option<&Text> {
        Some(&self.os_disk.os_type).filter(|os| os.eq_ignore_ascii_case("Windows"))
    }

    fn user_data(&self) -> &Text {
        &self.user_data_secret.name
    }

    fn set_size(&mut self, size: Text) {
        self.vm_size = size;
    }

    fn in_domain(&self, domain: &FailureDomain) -> Self {
        let mut spec = self.clone();
        spec.zone.overlay(&domain.zone);
        spec.subnet.overlay(&domain.subnet);
        spec
    }

    fn domain_key(&self) -> String {
        domain_key("Azure", &[("Zone", &self.zone), ("Subnet", &self.subnet)])
    }
}
