//! GCP's part of install-config. Doc comments become the schema's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;

use super::completions;
use super::names;
use super::provider_spec::{Confidential, EncryptionKey, Maintenance, Tag};
use crate::error::{Result, refuse};
use crate::facts::Scope;
use crate::finding::Report;
use crate::openshift::install_config::Toggle;
use crate::provider::PlatformBlock;
use crate::yaml::{Field, Int, List, Opaque, Text};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
pub struct PlatformConfig {
    /// The project to install in.
    #[serde(rename = "projectID")]
    pub project: Text,
    /// Such as `us-central1`.
    #[schemars(extend("examples" = completions::regions()))]
    pub region: Text,
    /// An existing VPC network. Default: the installer creates one.
    pub network: Text,
    /// The project that hosts `network`, in a shared VPC.
    #[serde(rename = "networkProjectID")]
    pub network_project: Text,
    /// The control plane's subnet of `network`.
    pub control_plane_subnet: Text,
    /// The workers' subnet of `network`.
    pub compute_subnet: Text,
    /// Up to 32 labels for everything that is created.
    pub user_labels: List<Label>,
    /// Up to 50 existing Resource Manager tags for everything that is created.
    pub user_tags: List<Tag>,
    /// Settings for every pool, which a pool's own override.
    pub default_machine_platform: Field<PoolConfig>,
    /// `Enabled` if you provide DNS yourself.
    #[serde(rename = "userProvisionedDNS")]
    pub user_provisioned_dns: Field<Toggle>,
    /// The private DNS zone of a shared VPC, from 4.20.
    pub dns: Field<Opaque>,
    /// A Private Service Connect endpoint for Google's APIs, from 4.21.
    pub endpoint: Field<Opaque>,
    /// Who makes the firewall rules, from 4.21.
    pub firewall_rules_management: Field<FirewallRules>,
    /// Other addresses for Google's APIs, in 4.19 and 4.20.
    pub service_endpoints: List<Opaque>,
    /// No longer used.
    licenses: List<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
pub enum FirewallRules {
    #[default]
    Managed,
    Unmanaged,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct Label {
    /// Up to 63 lower-case letters, digits and `_-`, starting with a letter.
    pub key: Text,
    /// Up to 63 lower-case letters, digits and `_-`.
    pub value: Text,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PoolConfig {
    /// The machine type. Default: `n2-standard-4`, or `t2a-standard-4` on arm64.
    #[serde(rename = "type")]
    #[schemars(extend("examples" = completions::types()))]
    pub machine_type: Text,
    /// Such as `us-central1-a`. Default: every zone that is up and has the type.
    pub zones: List<String>,
    /// The root disk.
    pub os_disk: Field<OsDisk>,
    /// Your own boot image. Default: the release's.
    pub os_image: Field<OsImage>,
    /// Network tags, for firewall rules.
    pub tags: List<String>,
    /// Leave it out to have it off: the installer takes `Disabled` for `Enabled` in the first masters.
    pub secure_boot: Field<Toggle>,
    /// `Terminate` is needed with GPUs and with `confidentialCompute`.
    pub on_host_maintenance: Field<Maintenance>,
    /// Encrypt the machines' memory.
    pub confidential_compute: Field<Confidential>,
    /// The e-mail address of an existing service account. Default: the installer creates one.
    pub service_account: Text,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OsDisk {
    /// `pd-ssd`, the default; `pd-balanced`; `hyperdisk-balanced`; or, for workers, `pd-standard`.
    #[schemars(extend("examples" = completions::DISK_TYPES))]
    pub disk_type: Text,
    /// Default: 128.
    #[serde(rename = "diskSizeGB")]
    pub size: Int,
    /// Your own key for the disk.
    pub encryption_key: Field<EncryptionKey>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct OsImage {
    /// The project that holds the image.
    pub project: Text,
    /// The image, not its family.
    pub name: Text,
}

impl OsImage {
    /// As a providerSpec has it, at the field of its name. Blank unless both parts are usable.
    pub fn path(&self) -> Text {
        let is_usable = |part: &Text| part.is_non_empty() && !part.contains('/');
        if is_usable(&self.project) && is_usable(&self.name) {
            self.name.with(names::image_path(&self.project, &self.name))
        } else {
            Text::default()
        }
    }
}

impl PoolConfig {
    /// The pool over `defaultMachinePlatform`. Only `tags` can be cleared with an empty value.
    pub fn merged(mut self, defaults: &Self) -> Self {
        self.machine_type.inherit(&defaults.machine_type);
        self.zones.inherit(&defaults.zones);
        self.os_disk.disk_type.inherit(&defaults.os_disk.disk_type);
        self.os_disk.size.inherit(&defaults.os_disk.size);
        inherit_key(&mut self.os_disk.encryption_key, &defaults.os_disk.encryption_key);
        self.os_image.inherit_if_absent(&defaults.os_image);
        self.tags.inherit_if_absent(&defaults.tags);
        self.secure_boot.inherit_if_absent(&defaults.secure_boot);
        self.on_host_maintenance.inherit_if_absent(&defaults.on_host_maintenance);
        self.confidential_compute.inherit_if_absent(&defaults.confidential_compute);
        self.service_account.inherit(&defaults.service_account);
        self
    }
}

/// Member by member.
fn inherit_key(own: &mut Field<EncryptionKey>, inherited: &Field<EncryptionKey>) {
    own.inherit_if_absent(inherited);
    own.service_account.inherit(&inherited.service_account);
    let (own, inherited) = (&mut own.kms_key, &inherited.kms_key);
    own.inherit_if_absent(inherited);
    own.name.inherit(&inherited.name);
    own.key_ring.inherit(&inherited.key_ring);
    own.location.inherit(&inherited.location);
    own.project.inherit(&inherited.project);
}

impl PlatformBlock for PlatformConfig {
    fn has_unknown_scope(&self) -> bool {
        self.project.is_unknown() || self.region.is_unknown()
    }

    fn scope(&self, _: &str) -> Scope {
        names::scope(&self.project, &self.region)
    }

    fn refuse_unsupported(&self, report: &Report) -> Result<()> {
        if names::is_sovereign(&self.project) {
            refuse!("{}: Google's sovereign clouds are not supported", report.locate(&self.project));
        }
        Ok(())
    }
}
