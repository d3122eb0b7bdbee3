//! Azure's separate clouds, and the installer's defaults by release.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::facts::Scope;
use crate::openshift::install_config::gates::Gate;
use crate::openshift::install_config::{Architecture, CredentialsMode, InstallLimits, NameRule, Publish};
use crate::openshift::{Release, Releases, Role};

pub const INSTALL: InstallLimits = InstallLimits {
    master_counts: &[1, 3, 5],
    compute_pools: &[Role::Worker],
    cluster_name: Some(NameRule {
        allows: |name| name.starts_with(char::is_alphabetic),
        expected: "a name that starts with a letter",
    }),
    architectures: &[Architecture::Amd64, Architecture::Arm64],
    mixes_architectures: Releases::NONE,
    publish: &[Publish::External, Publish::Internal, Publish::Mixed],
    credentials_modes: &[(CredentialsMode::Passthrough, Releases::ALL), (CredentialsMode::Manual, Releases::ALL)],
    cluster_mtu: None,
    assigns_ipv6_range: false,
    uses_coreos_stream: true,
    cluster_api_since: Release(4, 17),
    sorts_failure_domains: Releases::up_to(Release(4, 16)),
    labels_sets_with_role: true,
};

pub const MIXED_PUBLISHING: Release = Release(4, 15);
pub const STORAGE_KEY: Release = Release(4, 15);
pub const IDENTITY_AND_DIAGNOSTICS: Release = Release(4, 19);
pub const DATA_DISKS: Release = Release(4, 20);
pub const SINGLE_ZONE_NAT_GATEWAY: Release = Release(4, 20);
pub const OWN_DNS: Release = Release(4, 20);
pub const NAT_IN_EXISTING_NETWORK: Release = Release(4, 21);
pub const POOLS_MERGED_FIRST: Release = Release(4, 21);
pub const SUBNET_LIST: Release = Release(4, 21);
pub const SORTED_ZONES: Release = Release(4, 21);
pub const MARKETPLACE_IMAGE: Release = Release(4, 21);
pub const DUAL_STACK: Release = Release(4, 22);
pub const DEFAULT_KEY_SUBSCRIPTION: Release = Release(4, 22);
pub const SHARED_KEY_CHOICE: Release = Release(4, 22);
pub const TAGS_IN_GOVERNMENT_CLOUD: Release = Release(4, 22);
pub const TRADEMARKS_REFUSED: Release = Release(4, 22);
pub const IPV6_RANGES: Release = Release(5, 0);

pub const NAT_GATEWAY_GATES: &[Gate] = &[Gate::TechPreviewOnly(Releases::up_to(Release(4, 19)))];
pub const SEVERAL_IDENTITIES_GATES: &[Gate] =
    &[Gate::Preview("MachineAPIMigration", Releases::since(IDENTITY_AND_DIAGNOSTICS))];
pub const DATA_DISK_GATES: &[Gate] = &[Gate::Preview("AzureMultiDisk", Releases::since(DATA_DISKS))];
pub const OWN_DNS_GATES: &[Gate] = &[
    Gate::Preview("AzureClusterHostedDNSInstall", Releases::between(OWN_DNS, Release(4, 21))),
    Gate::OnByDefault("AzureClusterHostedDNSInstall", Releases::since(Release(4, 22))),
];
pub const DUAL_STACK_GATES: &[Gate] = &[Gate::Preview("AzureDualStackInstall", Releases::since(DUAL_STACK))];

/// Words that may not be a cluster's whole name, besides those that no release takes.
pub const TRADEMARKS: &str = "access bing bizspark biztalk cortana directx dotnet dynamics excel exchange forefront \
    groove hololens hyperv kinect lync msdn o365 office365 onedrive onenote outlook powerpoint sharepoint skype visio \
    visualstudio web.config";

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema, strum::Display)]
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
    /// A manifest names no cloud, so its region has to tell.
    region_prefixes: &'static [&'static str],
}

static PUBLIC: Environment = Environment {
    name: CloudName::AzurePublicCloud,
    resource_manager: "https://management.azure.com",
    login: "https://login.microsoftonline.com",
    storage_suffix: "core.windows.net",
    region_prefixes: &[],
};

static SOVEREIGN: [Environment; 2] = [
    Environment {
        name: CloudName::AzureUSGovernmentCloud,
        resource_manager: "https://management.usgovcloudapi.net",
        login: "https://login.microsoftonline.us",
        storage_suffix: "core.usgovcloudapi.net",
        region_prefixes: &["usgov", "usdod"],
    },
    Environment {
        name: CloudName::AzureChinaCloud,
        resource_manager: "https://management.chinacloudapi.cn",
        login: "https://login.chinacloudapi.cn",
        storage_suffix: "core.chinacloudapi.cn",
        region_prefixes: &["china"],
    },
];

impl Environment {
    pub fn named(name: CloudName) -> &'static Self {
        SOVEREIGN.iter().find(|cloud| cloud.name == name).unwrap_or(&PUBLIC)
    }

    pub fn of_region(region: &str) -> &'static Self {
        let has_region = |cloud: &&Self| cloud.region_prefixes.iter().any(|prefix| region.starts_with(prefix));
        SOVEREIGN.iter().find(has_region).unwrap_or(&PUBLIC)
    }

    #[cfg(feature = "azure")]
    pub fn of_scope(scope: &Scope) -> &'static Self {
        SOVEREIGN.iter().find(|cloud| cloud.name.to_string() == scope.name).unwrap_or(&PUBLIC)
    }
}

/// Azure takes "East US 2" for `eastus2`.
pub fn short_name(region: &str) -> String {
    region.chars().filter(|letter| *letter != ' ').map(|letter| letter.to_ascii_lowercase()).collect()
}

pub fn scope(cloud: Option<CloudName>, region: &str) -> Scope {
    let region = short_name(region);
    let cloud = cloud.unwrap_or_else(|| Environment::of_region(&region).name);
    Scope { name: cloud.to_string(), region, ..Scope::default() }
}

/// There is no list to fall back on, and no other size for a single node.
pub fn default_size(release: Release, architecture: Architecture, role: Role) -> String {
    let series = match architecture {
        Architecture::Arm64 => "ps_v5",
        _ => release.pick([(Release::OLDEST, "s_v3"), (Release(5, 0), "as_v5")]),
    };
    let vcpus = if role.is_control_plane() { 8 } else { 4 };
    format!("Standard_D{vcpus}{series}")
}

pub fn default_disk_gib(role: Role) -> i64 {
    if role.is_control_plane() { 1024 } else { 128 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_tells_its_cloud() {
        let cases = [
            ("usgovvirginia", CloudName::AzureUSGovernmentCloud),
            ("usdodeast", CloudName::AzureUSGovernmentCloud),
            ("chinanorth3", CloudName::AzureChinaCloud),
            ("eastus2", CloudName::AzurePublicCloud),
            ("", CloudName::AzurePublicCloud),
        ];
        for (region, cloud) in cases {
            assert_eq!(Environment::of_region(region).name, cloud, "{region}");
        }
    }

    #[test]
    fn a_scope_has_the_short_region_and_a_named_cloud_wins_over_the_regions() {
        let inferred = scope(None, "China North 3");
        assert_eq!(inferred.region, "chinanorth3");
        assert_eq!(inferred.name, "AzureChinaCloud");
        assert_eq!(scope(Some(CloudName::AzurePublicCloud), "chinanorth3").name, "AzurePublicCloud");
    }

    #[test]
    fn the_default_size_changes_with_5_0_on_amd64_only() {
        assert_eq!(default_size(Release(4, 22), Architecture::Amd64, Role::Master), "Standard_D8s_v3");
        assert_eq!(default_size(Release(4, 22), Architecture::Amd64, Role::Worker), "Standard_D4s_v3");
        assert_eq!(default_size(Release(5, 0), Architecture::Amd64, Role::Master), "Standard_D8as_v5");
        for release in [Release::OLDEST, Release(5, 0)] {
            assert_eq!(default_size(release, Architecture::Arm64, Role::Worker), "Standard_D4ps_v5");
        }
    }
}
