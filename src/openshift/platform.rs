//! OpenShift's platforms, and the fields that have a block for each. The block of a cloud that shiftvet checks is left
//! undecoded here. Doc comments on those fields become the schemas' descriptions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::finding::suggest;
use crate::yaml::{Field, List, Node, Opaque, Origin, Text};

/// A cloud that shiftvet checks.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, VariantArray, strum::IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Platform {
    Aws,
    Azure,
    Gcp,
    OpenStack,
}

/// Every key that `platform` takes in an install-config.
pub const PLATFORM_KEYS: [&str; 13] = [
    "aws",
    "azure",
    "baremetal",
    "external",
    "gcp",
    "ibmcloud",
    "none",
    "nutanix",
    "openstack",
    "ovirt",
    "powervc",
    "powervs",
    "vsphere",
];

/// Every value of `failureDomains.platform`.
pub const PLATFORM_NAMES: [&str; 16] = [
    "AWS",
    "Azure",
    "BareMetal",
    "GCP",
    "Libvirt",
    "OpenStack",
    "None",
    "VSphere",
    "oVirt",
    "IBMCloud",
    "KubeVirt",
    "EquinixMetal",
    "PowerVS",
    "AlibabaCloud",
    "Nutanix",
    "External",
];

impl Platform {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    /// As `failureDomains.platform` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Aws => "AWS",
            Self::Azure => "Azure",
            Self::Gcp => "GCP",
            Self::OpenStack => "OpenStack",
        }
    }

    /// What the name of an account stands for, in a message.
    pub fn account_noun(self) -> &'static str {
        if self == Self::Gcp { "project" } else { "cloud" }
    }

    /// As a key of install-config or of `failureDomains`.
    pub fn key(self) -> &'static str {
        self.into()
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::all().find(|platform| platform.key().eq_ignore_ascii_case(key))
    }

    /// The names of all of them, for a message.
    pub fn supported() -> String {
        suggest::list(Self::all().map(Self::name))
    }
}

/// A misplaced key is not sent into the block of a cloud that the document does not use.
pub fn key_applies(key: &str, root: Node) -> bool {
    Platform::from_key(key).is_none()
        || root
            .get("platform")
            .or_else(|| root.find("spec.platform"))
            .is_some_and(|platform| platform.get(key).is_some())
}

#[derive(Default, Deserialize, JsonSchema)]
#[expect(dead_code, reason = "other platforms are listed so that they count as known")]
pub struct Platforms {
    /// Amazon Web Services.
    aws: Field<Opaque>,
    /// Microsoft Azure.
    azure: Field<Opaque>,
    /// Google Cloud.
    gcp: Field<Opaque>,
    /// OpenStack.
    openstack: Field<Opaque>,
    baremetal: Field<Opaque>,
    external: Field<Opaque>,
    ibmcloud: Field<Opaque>,
    none: Field<Opaque>,
    nutanix: Field<Opaque>,
    ovirt: Field<Opaque>,
    powervc: Field<Opaque>,
    powervs: Field<Opaque>,
    vsphere: Field<Opaque>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[expect(dead_code, reason = "other platforms are listed so that they count as known")]
pub struct PoolPlatforms {
    /// Overrides `platform.aws.defaultMachinePlatform`.
    aws: Field<Opaque>,
    /// Overrides `platform.azure.defaultMachinePlatform`.
    azure: Field<Opaque>,
    /// Overrides `platform.gcp.defaultMachinePlatform`.
    gcp: Field<Opaque>,
    /// Overrides `platform.openstack.defaultMachinePlatform`.
    openstack: Field<Opaque>,
    baremetal: Field<Opaque>,
    ibmcloud: Field<Opaque>,
    nutanix: Field<Opaque>,
    ovirt: Field<Opaque>,
    powervc: Field<Opaque>,
    powervs: Field<Opaque>,
    vsphere: Field<Opaque>,
}

/// Exactly one of these.
#[derive(Default, Deserialize, JsonSchema)]
#[expect(dead_code, reason = "other platforms are listed so that they count as known")]
pub struct HivePlatforms {
    aws: Field<Opaque>,
    azure: Field<Opaque>,
    gcp: Field<Opaque>,
    openstack: Field<Opaque>,
    #[serde(rename = "agentBareMetal")]
    agent_bare_metal: Field<Opaque>,
    baremetal: Field<Opaque>,
    ibmcloud: Field<Opaque>,
    none: Field<Opaque>,
    nutanix: Field<Opaque>,
    ovirt: Field<Opaque>,
    vsphere: Field<Opaque>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("x-required" = ["platform"]))]
pub struct FailureDomains {
    /// Which of the lists is in use, such as `AWS`. Empty means none.
    pub platform: Text,
    /// With platform `AWS`.
    aws: List<Opaque>,
    /// With platform `Azure`.
    azure: List<Opaque>,
    /// With platform `OpenStack`.
    openstack: List<Opaque>,
    /// With platform `GCP`.
    gcp: List<Opaque>,
    /// With platform `VSphere`.
    pub vsphere: List<NamedDomain>,
    /// With platform `Nutanix`.
    pub nutanix: List<NamedDomain>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct NamedDomain {
    /// A failure domain of the cluster's Infrastructure object.
    pub name: Text,
}

impl Platforms {
    pub fn block(&self, platform: Platform) -> Origin {
        match platform {
            Platform::Aws => self.aws.origin,
            Platform::Azure => self.azure.origin,
            Platform::Gcp => self.gcp.origin,
            Platform::OpenStack => self.openstack.origin,
        }
    }
}

impl PoolPlatforms {
    pub fn block(&self, platform: Platform) -> Origin {
        match platform {
            Platform::Aws => self.aws.origin,
            Platform::Azure => self.azure.origin,
            Platform::Gcp => self.gcp.origin,
            Platform::OpenStack => self.openstack.origin,
        }
    }
}

impl HivePlatforms {
    pub fn block(&self, platform: Platform) -> Origin {
        match platform {
            Platform::Aws => self.aws.origin,
            Platform::Azure => self.azure.origin,
            Platform::Gcp => self.gcp.origin,
            Platform::OpenStack => self.openstack.origin,
        }
    }
}

impl FailureDomains {
    pub fn list(&self, platform: Platform) -> Origin {
        match platform {
            Platform::Aws => self.aws.origin,
            Platform::Azure => self.azure.origin,
            Platform::Gcp => self.gcp.origin,
            Platform::OpenStack => self.openstack.origin,
        }
    }

    /// Each list, with the value of `platform` that it goes with.
    pub fn lists(&self) -> [(&'static str, Origin); 6] {
        [
            ("AWS", self.aws.origin),
            ("Azure", self.azure.origin),
            ("OpenStack", self.openstack.origin),
            ("GCP", self.gcp.origin),
            ("VSphere", self.vsphere.origin),
            ("Nutanix", self.nutanix.origin),
        ]
    }

    /// An empty `platform` is allowed too: it means that there are no failure domains.
    pub fn has_valid_platform(&self) -> bool {
        self.platform.is_present() && (self.platform.is_empty() || PLATFORM_NAMES.contains(&self.platform.as_str()))
    }
}
