//! Azure's part of install-config. Doc comments become the schema's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;

use super::completions;
use super::defaults::{self, CloudName};
use super::provider_spec::{Caching, EncryptionType, SecuritySettings};
use crate::error::{Result, refuse};
use crate::facts::Scope;
use crate::finding::Report;
use crate::openshift::Release;
use crate::openshift::install_config::{IpFamily, Toggle};
use crate::provider::PlatformBlock;
use crate::yaml::{Field, Flag, Int, List, StringMap, Text};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PlatformConfig {
    /// The short name, such as `eastus2`.
    #[schemars(extend("examples" = completions::regions()))]
    pub region: Text,
    /// Which Azure. shiftvet supports the public, US Government and China clouds.
    pub cloud_name: Field<CloudName>,
    /// Azure Stack only.
    pub arm_endpoint: Text,
    /// Azure Stack only.
    #[serde(rename = "clusterOSImage")]
    pub cluster_os_image: Text,
    /// The group of the public DNS zone. Required unless `publish` is Internal.
    pub base_domain_resource_group_name: Text,
    /// An existing, empty group. Default: the installer creates one.
    pub resource_group_name: Text,
    /// The group of `virtualNetwork`.
    pub network_resource_group_name: Text,
    /// An existing network. Default: the installer creates one.
    pub virtual_network: Text,
    /// Its subnets, from 4.21.
    pub subnets: List<Subnet>,
    /// The control plane's subnet. Deprecated from 4.21; use `subnets`.
    pub control_plane_subnet: Text,
    /// The workers' subnet. Deprecated from 4.21; use `subnets`.
    pub compute_subnet: Text,
    /// How machines reach the internet.
    pub outbound_type: Field<Outbound>,
    /// Up to 10 tags for everything that is created.
    pub user_tags: StringMap,
    /// Settings for every pool, which a pool's own override.
    pub default_machine_platform: Field<PoolConfig>,
    /// A key for the installer's storage account.
    pub customer_managed_key: Field<StorageKey>,
    /// `Enabled` if you provide DNS yourself.
    #[serde(rename = "userProvisionedDNS")]
    pub user_provisioned_dns: Field<Toggle>,
    /// For the installer's storage account.
    pub allow_shared_key_access: Flag,
    /// Whether the cluster has IPv6 too, from 4.22.
    pub ip_family: Field<IpFamily>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StorageKey {
    /// Where the key is.
    pub key_vault: Field<KeyVault>,
    /// The name of a managed identity that may use it.
    pub user_assigned_identity_key: Text,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeyVault {
    /// The vault's group.
    pub resource_group: Text,
    /// The vault.
    pub name: Text,
    /// The key.
    pub key_name: Text,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub enum Outbound {
    #[default]
    Loadbalancer,
    UserDefinedRouting,
    NatGateway,
    NATGatewaySingleZone,
    NATGatewayMultiZone,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct Subnet {
    /// A subnet of `virtualNetwork`.
    pub name: Text,
    /// Which machines it is for.
    pub role: Field<SubnetRole>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SubnetRole {
    #[default]
    Node,
    ControlPlane,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PoolConfig {
    /// The VM size, such as `Standard_D8s_v3`.
    #[serde(rename = "type")]
    #[schemars(extend("examples" = completions::types()))]
    pub size: Text,
    /// Such as "1". Default: every zone that lists the size, even one that is closed to you.
    pub zones: List<String>,
    /// The root disk.
    pub os_disk: Field<OsDisk>,
    /// Encrypt the temporary disk and the caches too.
    pub encryption_at_host: Flag,
    /// Allow Ultra disks to be attached.
    #[serde(rename = "ultraSSDCapability")]
    pub ultra_ssd_capability: Field<Toggle>,
    /// Default: Accelerated, if the size supports it.
    pub vm_networking_type: Field<Networking>,
    /// A marketplace image. Default: the release's.
    pub os_image: Field<OsImage>,
    /// Trusted launch or confidential VMs.
    pub settings: Field<SecuritySettings>,
    /// The machines' managed identity. Default: the installer creates one.
    pub identity: Field<Identity>,
    /// Where boot logs go. Default: Managed for the control plane.
    pub boot_diagnostics: Field<BootDiagnostics>,
    /// Further disks.
    pub data_disks: List<DataDisk>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OsDisk {
    /// Default: 1024 for the control plane, 128 for workers.
    #[serde(rename = "diskSizeGB")]
    pub size: Int,
    /// `Premium_LRS`, the default; `StandardSSD_LRS`; or, for workers, `Standard_LRS`.
    #[schemars(extend("examples" = completions::DISK_TYPES))]
    pub disk_type: Text,
    /// Your own key for the disk.
    pub disk_encryption_set: Field<EncryptionSet>,
    /// For confidential VMs.
    pub security_profile: Field<DiskSecurity>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EncryptionSet {
    /// From 4.22, it defaults to the credentials' subscription.
    pub subscription_id: Text,
    /// Its group.
    pub resource_group: Text,
    /// Its name.
    pub name: Text,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiskSecurity {
    /// What is encrypted.
    pub security_encryption_type: Field<EncryptionType>,
    /// Your own key for that.
    pub disk_encryption_set: Field<EncryptionSet>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
pub enum Networking {
    #[default]
    Basic,
    Accelerated,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct OsImage {
    /// Such as `redhat`.
    pub publisher: Text,
    /// Such as `rh-ocp-worker`.
    pub offer: Text,
    /// Such as `rh-ocp-worker`.
    pub sku: Text,
    /// A version, or `latest`.
    pub version: Text,
    /// Whether the image has a purchase plan.
    pub plan: Field<PurchasePlan>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
pub enum PurchasePlan {
    #[default]
    WithPurchasePlan,
    NoPurchasePlan,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    /// `None` or `UserAssigned`.
    #[serde(rename = "type")]
    pub kind: Field<IdentityKind>,
    /// Existing identities.
    pub user_assigned_identities: List<AssignedIdentity>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
pub enum IdentityKind {
    #[default]
    UserAssigned,
    None,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AssignedIdentity {
    /// Its name.
    pub name: Text,
    /// Its subscription's id.
    pub subscription: Text,
    /// Its group.
    pub resource_group: Text,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BootDiagnostics {
    /// Who provides the storage.
    #[serde(rename = "type")]
    pub kind: Field<DiagnosticsKind>,
    /// With `UserManaged`, the storage account's group.
    pub resource_group: Text,
    /// With `UserManaged`, the storage account.
    pub storage_account_name: Text,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
pub enum DiagnosticsKind {
    #[default]
    Disabled,
    Managed,
    UserManaged,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DataDisk {
    /// Added to the machine's name.
    pub name_suffix: Text,
    /// At least 4.
    #[serde(rename = "diskSizeGB")]
    pub size: Int,
    /// 0 to 63.
    pub lun: Int,
    /// Default: None.
    pub caching_type: Field<Caching>,
    /// The disk's type and key.
    pub managed_disk: Field<super::provider_spec::ManagedDisk>,
}

impl PlatformConfig {
    /// The listed subnets of a role, then the one in the deprecated field.
    pub fn subnets_for(&self, role: SubnetRole) -> Vec<&Text> {
        let deprecated = if role == SubnetRole::Node { &self.compute_subnet } else { &self.control_plane_subnet };
        let listed = self.subnets.iter().filter(|subnet| subnet.role.is_present() && subnet.role.value == role);
        listed.map(|subnet| &subnet.name).chain([deprecated]).filter(|name| !name.is_blank()).collect()
    }
}

impl PoolConfig {
    /// The pool over `defaultMachinePlatform`. An empty or false value cannot clear an inherited one.
    pub fn merged(mut self, defaults: &Self) -> Self {
        self.size.inherit(&defaults.size);
        self.zones.inherit(&defaults.zones);
        let disk = &mut self.os_disk;
        let inherited = &defaults.os_disk;
        disk.size.inherit(&inherited.size);
        disk.disk_type.inherit(&inherited.disk_type);
        disk.disk_encryption_set.inherit_if_absent(&inherited.disk_encryption_set);
        disk.security_profile.inherit_if_absent(&inherited.security_profile);
        self.encryption_at_host.inherit(&defaults.encryption_at_host);
        self.ultra_ssd_capability.inherit_if_absent(&defaults.ultra_ssd_capability);
        self.vm_networking_type.inherit_if_absent(&defaults.vm_networking_type);
        self.os_image.inherit(&defaults.os_image);
        self.settings.inherit_if_absent(&defaults.settings);
        self.identity.inherit_if_absent(&defaults.identity);
        self.boot_diagnostics.inherit_if_absent(&defaults.boot_diagnostics);
        self
    }

    /// The installer builds without the fields that it does not know.
    pub fn drop_newer_than(&mut self, release: Release) {
        if release < defaults::IDENTITY_AND_DIAGNOSTICS {
            self.identity = Field::default();
            self.boot_diagnostics = Field::default();
        }
        if release < defaults::DATA_DISKS {
            self.data_disks = List::default();
        }
    }
}

impl PlatformBlock for PlatformConfig {
    fn has_unknown_scope(&self) -> bool {
        self.region.is_unknown() || self.cloud_name.is_unknown()
    }

    fn scope(&self, _: &str) -> Scope {
        defaults::scope(self.cloud_name.if_present().map(|name| name.value), &self.region)
    }

    fn refuse_unsupported(&self, report: &Report) -> Result<()> {
        let PlatformConfig { cloud_name, outbound_type, .. } = self;
        match (cloud_name.value, outbound_type.value) {
            (CloudName::AzureStackCloud, _) => {
                refuse!("{}: Azure Stack Hub (AzureStackCloud) is not supported", report.locate(cloud_name))
            }
            (CloudName::AzureGermanCloud, _) => {
                refuse!("{}: AzureGermanCloud has closed, and is not supported", report.locate(cloud_name))
            }
            (_, Outbound::NATGatewayMultiZone) => {
                refuse!("{}: outboundType NATGatewayMultiZone is not supported", report.locate(outbound_type))
            }
            _ => Ok(()),
        }
    }
}
