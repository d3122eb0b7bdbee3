//! What a machine asks of its size, besides vCPUs, memory and a zone.

use std::collections::BTreeMap;
use std::fmt;

use crate::clouds::azure::Spec;
use crate::clouds::azure::facts::Size;
use crate::clouds::azure::provider_spec::SecurityType;
use crate::finding::suggest;
use crate::openshift::install_config::{Architecture, Toggle};
use crate::provider::{MachineRequest, MachineType};
use crate::yaml::{Origin, Text};

/// Families that the installer refuses: one runs only Windows, and its image cannot boot the NVMe-only others.
const REFUSED_FAMILIES: [&str; 3] = ["standardNVSv4Family", "standardEIBDSv5Family", "standardEIBSv5Family"];

pub enum Feature<'a> {
    Architecture(Architecture),
    ReleaseImage,
    PremiumDisks { disk_type: &'a str },
    AcceleratedNetworking,
    EncryptionAtHost,
    DataDisks(usize),
    UltraDisks { needs_zones: bool },
    ConfidentialVm,
    TrustedLaunch,
    EphemeralDisk { gib: i64 },
    Spot,
}

impl Feature<'_> {
    /// `None` where the size's capabilities do not say.
    fn is_supported_by(&self, size: &Size) -> Option<bool> {
        match *self {
            Self::Architecture(wanted) => size.runs(wanted),
            Self::ReleaseImage => {
                let family = size.family.as_deref().unwrap_or_default();
                Some(!REFUSED_FAMILIES.iter().any(|refused| refused.eq_ignore_ascii_case(family)))
            }
            Self::PremiumDisks { .. } => size.flag("PremiumIO"),
            Self::AcceleratedNetworking => size.flag("AcceleratedNetworkingEnabled"),
            Self::EncryptionAtHost => size.flag("EncryptionAtHostSupported"),
            Self::DataDisks(count) => Some(size.number("MaxDataDiskCount")? >= count as f64),
            Self::UltraDisks { needs_zones } if needs_zones && size.zones.is_empty() => Some(false),
            Self::UltraDisks { .. } => Some(size.has_ultra()),
            Self::ConfidentialVm => Some(size.is_confidential()),
            Self::TrustedLaunch => {
                let is_barred = size.flag("TrustedLaunchDisabled") == Some(true) || size.is_confidential();
                if is_barred { Some(false) } else { size.boots("V2") }
            }
            Self::EphemeralDisk { .. } if !size.flag("EphemeralOSDiskSupported")? => Some(false),
            Self::EphemeralDisk { gib } => Some(room_for_ephemeral_disk(size)? >= gib as f64),
            Self::Spot => size.flag("LowPriorityCapable"),
        }
    }

    /// Azure names these two only on the sizes that have them. Silence means no if the reply names them anywhere.
    fn is_reported_in(&self, sizes: &BTreeMap<String, Size>) -> bool {
        match self {
            Self::UltraDisks { .. } => sizes.values().any(Size::has_ultra),
            Self::ConfidentialVm => sizes.values().any(Size::is_confidential),
            _ => true,
        }
    }
}

/// In GiB: its cache, or without one its temporary disk. `None` for a size whose local disks are NVMe.
fn room_for_ephemeral_disk(size: &Size) -> Option<f64> {
    let in_gib = |name: &str, per_gib: f64| size.number(name).filter(|room| *room > 0.0).map(|room| room / per_gib);
    in_gib("CachedDiskBytes", f64::from(1 << 30)).or(in_gib("MaxResourceVolumeMB", 1024.0))
}

/// What follows "does not support" in a message.
impl fmt::Display for Feature<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Architecture(wanted) => f.write_str(wanted.name()),
            Self::ReleaseImage => f.write_str("this release's boot image; the installer refuses its family"),
            Self::PremiumDisks { disk_type } => write!(f, "premium disks ({disk_type})"),
            Self::AcceleratedNetworking => f.write_str("accelerated networking"),
            Self::EncryptionAtHost => f.write_str("encryption at host"),
            Self::DataDisks(count) => f.write_str(&suggest::count(count, "data disk")),
            Self::UltraDisks { .. } => f.write_str("Ultra disks"),
            Self::ConfidentialVm => f.write_str("confidential VMs"),
            Self::TrustedLaunch => f.write_str("trusted launch"),
            Self::EphemeralDisk { gib } => write!(f, "an ephemeral OS disk of {gib} GiB"),
            Self::Spot => f.write_str("spot"),
        }
    }
}

pub struct RequiredFeature<'a> {
    pub feature: Feature<'a>,
    /// The field that asks for it.
    pub at: Origin,
    is_reported: bool,
}

impl RequiredFeature<'_> {
    /// `None` where Azure's reply does not say.
    pub fn is_supported_by(&self, size: &Size) -> Option<bool> {
        if self.is_reported { self.feature.is_supported_by(size) } else { None }
    }
}

pub fn required<'a>(machine: &MachineRequest<'a, Spec>, sizes: &BTreeMap<String, Size>) -> Vec<RequiredFeature<'a>> {
    let spec = machine.spec;
    let mut required = Vec::new();
    let mut require = |feature: Feature<'a>, at: Origin| {
        required.push(RequiredFeature { is_reported: feature.is_reported_in(sizes), feature, at });
    };
    if let Some(architecture) = machine.architecture
        && architecture.is_present()
    {
        require(Feature::Architecture(architecture.value), architecture.origin);
        require(Feature::ReleaseImage, Origin::NOWHERE);
    }
    if let Some(disk_type) = disk_types(spec).find(|disk_type| disk_type.starts_with("Premium")) {
        require(Feature::PremiumDisks { disk_type }, disk_type.origin);
    }
    // A default follows the size, and so asks nothing of another.
    if spec.accelerated_networking.value && spec.accelerated_networking.is_written() {
        require(Feature::AcceleratedNetworking, spec.accelerated_networking.origin);
    }
    if let Some(at_host) = spec.security_profile.encryption_at_host.if_non_empty() {
        require(Feature::EncryptionAtHost, at_host.origin);
    }
    if let Some(location) = spec.os_disk.disk_settings.ephemeral_storage_location.if_non_empty() {
        require(Feature::EphemeralDisk { gib: spec.os_disk.size.value }, location.origin);
    }
    if spec.spot_vm_options.is_present() {
        require(Feature::Spot, spec.spot_vm_options.origin);
    }
    if !spec.data_disks.is_empty() {
        require(Feature::DataDisks(spec.data_disks.len()), spec.data_disks.origin);
    }
    if let Some(at) = ultra_asked_at(spec) {
        // The installer takes them only with a size that has zones.
        require(Feature::UltraDisks { needs_zones: machine.is_planned() }, at);
    }
    if let Some(security_type) = spec.security_type() {
        let feature = match security_type.value {
            SecurityType::ConfidentialVM => Feature::ConfidentialVm,
            SecurityType::TrustedLaunch => Feature::TrustedLaunch,
        };
        require(feature, security_type.origin);
    }
    required
}

/// The field that asks for Ultra disks, if one does.
pub fn ultra_asked_at(spec: &Spec) -> Option<Origin> {
    if spec.ultra_ssd_capability.value == Toggle::Enabled {
        return Some(spec.ultra_ssd_capability.origin);
    }
    let ultra_disk = disk_types(spec).find(|disk_type| disk_type.as_str() == "UltraSSD_LRS")?;
    Some(ultra_disk.origin)
}

fn disk_types(spec: &Spec) -> impl Iterator<Item = &Text> {
    spec.managed_disks().map(|disk| &disk.storage_account_type)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn size(capabilities: Value) -> Size {
        serde_json::from_value(json!({"name": "S", "zones": [], "capabilities": capabilities})).unwrap()
    }

    #[test]
    fn trusted_launch_needs_generation_2_and_a_size_that_is_not_confidential() {
        let cases = [
            (json!({"HyperVGenerations": "V1,V2"}), Some(true)),
            (json!({"HyperVGenerations": "V1"}), Some(false)),
            (json!({"HyperVGenerations": "V2", "TrustedLaunchDisabled": "True"}), Some(false)),
            (json!({"HyperVGenerations": "V2", "ConfidentialComputingType": "SNP"}), Some(false)),
            (json!({}), None),
        ];
        for (capabilities, expected) in cases {
            assert_eq!(Feature::TrustedLaunch.is_supported_by(&size(capabilities.clone())), expected, "{capabilities}");
        }
    }

    #[test]
    fn the_installer_takes_no_ultra_disks_without_zones() {
        let zoneless = size(json!({"UltraSSDAvailable": "True"}));
        assert_eq!(Feature::UltraDisks { needs_zones: true }.is_supported_by(&zoneless), Some(false));
        assert_eq!(Feature::UltraDisks { needs_zones: false }.is_supported_by(&zoneless), Some(true));
    }

    #[test]
    fn silence_about_confidential_vms_means_no_only_if_another_size_has_them() {
        let mut sizes = BTreeMap::from([("plain".to_owned(), size(json!({})))]);
        assert!(!Feature::ConfidentialVm.is_reported_in(&sizes));
        sizes.insert("confidential".into(), size(json!({"ConfidentialComputingType": "TDX"})));
        assert!(Feature::ConfidentialVm.is_reported_in(&sizes));
    }
}
