//! Azure's separate clouds, and the installer's defaults by release.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::facts::Scope;
use crate::openshift::install_config::{Architecture, CredentialsMode, InstallLimits, NameRule, Publish};
use crate::openshift::{Release, Role};

pub const INSTALL: InstallLimits = InstallLimits {
    master_counts: &[1, 3, 5],
    compute_pools: &[Role::Worker],
    cluster_name: Some(NameRule {
        allows: |name| name.starts_with(char::is_alphabetic),
        expected: "a name that starts with a letter",
    }),
    architectures: &[Architecture::Amd64, Architecture::Arm64],
    mixes_architectures: false,
    publish: &[Publish::External, Publish::Internal, Publish::Mixed],
    credentials_modes: &[CredentialsMode::Passthrough, CredentialsMode::Manual],
    uses_coreos_stream: true,
    cluster_api_since: Release(4, 17),
    labels_sets_with_role: true,
};

pub const MIXED_PUBLISHING: Release = Release(4, 15);
pub const IDENTITY_AND_DIAGNOSTICS: Release = Release(4, 19);
pub const DATA_DISKS: Release = Release(4, 20);
pub const SUBNET_LIST: Release = Release(4, 21);
pub const SORTED_ZONES: Release = Release(4, 21);
pub const MARKETPLACE_IMAGE: Release = Release(4, 21);
pub const DUAL_STACK: Release = Release(4, 22);

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[expect(clippy::enum_variant_names, reason = "these are install-config's words")]
pub enum CloudName {
    #[default]
    AzurePublicCloud,
    AzureUSGovernmentCloud,
    AzureChinaCloud,
    AzureGermanCloud,
    AzureStackCloud,
}

pub struct Environment {
    pub name: CloudName,
    #[cfg_attr(not(feature = "azure"), expect(dead_code))]
    pub resource_manager: &'static str,
    #[cfg_attr(not(feature = "azure"), expect(dead_code))]
    pub login: &'static str,
    pub storage_suffix: &'static str,
    /// How its regions' names start. A manifest names no cloud, so this is how it is told.
    regions: &'static [&'static str],
}

/// The supported clouds, the default last.
static ENVIRONMENTS: [Environment; 3] = [
    Environment {
        name: CloudName::AzureUSGovernmentCloud,
        resource_manager: "https://management.usgovcloudapi.net",
        login: "https://login.microsoftonline.us",
        storage_suffix: "core.usgovcloudapi.net",
        regions: &["usgov", "usdod"],
    },
    Environment {
        name: CloudName::AzureChinaCloud,
        resource_manager: "https://management.chinacloudapi.cn",
        login: "https://login.chinacloudapi.cn",
        storage_suffix: "core.chinacloudapi.cn",
        regions: &["china"],
    },
    Environment {
        name: CloudName::AzurePublicCloud,
        resource_manager: "https://management.azure.com",
        login: "https://login.microsoftonline.com",
        storage_suffix: "core.windows.net",
        regions: &[],
    },
];

impl Environment {
    pub fn find(chosen: impl Fn(&Self) -> bool) -> &'static Self {
        ENVIRONMENTS.iter().find(|environment| chosen(environment)).unwrap_or(&ENVIRONMENTS[2])
    }

    pub fn of_region(region: &str) -> &'static Self {
        Self::find(|it| it.regions.iter().any(|prefix| region.starts_with(prefix)))
    }
}

/// Azure takes "East US 2" for `eastus2`.
pub fn short_name(region: &str) -> String {
    region.chars().filter(|c| *c != ' ').map(|c| c.to_ascii_lowercase()).collect()
}

pub fn scope(cloud: Option<CloudName>, region: &str) -> Scope {
    let region = short_name(region);
    Scope {
        name: format!("{:?}", cloud.unwrap_or_else(|| Environment::of_region(&region).name)),
        region,
        ..Scope::default()
    }
}

/// There is no list to fall back on, and no variant for a single node.
pub fn default_size(release: Release, architecture: Architecture, role: Role) -> String {
    let series = match architecture {
        Architecture::Arm64 => "ps_v5",
        _ => release.pick([(Release::OLDEST, "s_v3"), (Release(5, 0), "as_v5")]),
    };
    format!("Standard_D{}{series}", if role.is_control_plane() { 8 } else { 4 })
}

pub fn default_disk_gib(role: Role) -> i64 {
    if role.is_control_plane() { 1024 } else { 128 }
}
