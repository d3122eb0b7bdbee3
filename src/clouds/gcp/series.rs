//! What is known of each machine series. The API says none of it, so these are the installer's tables and those of
//! Google's documentation.

use std::fmt;

use super::provider_spec::Confidential;
use crate::openshift::install_config::Architecture;
use crate::openshift::{Dimensions, Release};

/// The first release in which `confidentialCompute` can name a technology.
pub const CONFIDENTIAL_TECHNOLOGIES: Release = Release(4, 19);

pub const PD_STANDARD: &str = "pd-standard";
pub const PD_SSD: &str = "pd-ssd";
pub const PD_BALANCED: &str = "pd-balanced";
pub const HYPERDISK: &str = "hyperdisk-balanced";
/// All that the Machine API takes.
pub const DISK_TYPES: [&str; 4] = [PD_SSD, PD_BALANCED, HYPERDISK, PD_STANDARD];

/// The series of a machine type, such as `n2`.
#[derive(Clone, Copy, PartialEq)]
pub struct Series<'a> {
    pub name: &'a str,
    /// An `ultragpu` type takes other disks than the rest of its series.
    is_ultra: bool,
}

/// The quota that a series takes its vCPUs from.
#[derive(Debug, PartialEq)]
pub enum CpuQuota {
    /// `CPUS`.
    Shared,
    /// Such as `N2_CPUS`.
    Own,
    /// `CPUS_PER_VM_FAMILY`, which only Service Usage lists.
    PerFamily,
    /// Only its GPUs count.
    None,
}

impl<'a> Series<'a> {
    pub fn of(machine_type: &'a str) -> Self {
        Self { name: Self::name_of(machine_type), is_ultra: machine_type.contains("ultra") }
    }

    pub fn name_of(machine_type: &str) -> &str {
        match machine_type.split('-').next().unwrap_or_default() {
            "custom" => "n1",
            name => name,
        }
    }

    /// The disk types that the installer of `release` allows it, the usual one first. `None` if it has no such series.
    /// The newest table is taken for what Compute Engine itself allows.
    pub fn disk_types(self, release: Release) -> Option<&'static [&'static str]> {
        if release >= Release(4, 22) {
            match self.name {
                "g2" => return Some(&[PD_SSD, PD_BALANCED]),
                "a3" if self.is_ultra => return Some(&[HYPERDISK]),
                "a3" | "m2" | "m3" | "z3" => return Some(&[PD_SSD, PD_BALANCED, HYPERDISK]),
                "h3" => return Some(&[HYPERDISK, PD_BALANCED]),
                "a4" | "a4x" | "c4d" | "g4" | "h4d" | "m4" | "n4a" | "n4d" | "x4" => return Some(&[HYPERDISK]),
                _ => {}
            }
        }
        match self.name {
            "a2" | "c2" | "c2d" | "e2" | "n1" | "n2" | "n2d" | "t2a" | "t2d" => {
                Some(&[PD_SSD, PD_BALANCED, PD_STANDARD])
            }
            "g2" if release == Release(4, 21) => Some(&[PD_SSD, PD_BALANCED, PD_STANDARD]),
            "a3" => Some(&[PD_SSD, PD_BALANCED]),
            "c3" | "c3d" | "m1" => Some(&[PD_SSD, PD_BALANCED, HYPERDISK]),
            "c4" | "c4a" | "n4" => Some(&[HYPERDISK]),
            _ => None,
        }
    }

    pub fn architecture(self) -> Architecture {
        if matches!(self.name, "t2a" | "c4a" | "n4a" | "a4x") { Architecture::Arm64 } else { Architecture::Amd64 }
    }

    pub fn has_gpus(self) -> bool {
        matches!(self.name, "a2" | "a3" | "a4" | "a4x" | "g2" | "g4")
    }

    pub fn cpu_quota(self) -> CpuQuota {
        match self.name {
            "n1" | "e2" | "f1" | "g1" => CpuQuota::Shared,
            "n2" | "n2d" | "c2" | "c2d" | "c3" | "t2a" | "t2d" | "m1" | "m2" | "m3" => CpuQuota::Own,
            _ if self.has_gpus() => CpuQuota::None,
            _ => CpuQuota::PerFamily,
        }
    }
}

impl fmt::Display for Series<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl Confidential {
    /// The series on which `release` takes it. `None` if it is off.
    pub fn series(self, release: Release) -> Option<&'static [&'static str]> {
        let is_old = release < CONFIDENTIAL_TECHNOLOGIES;
        match self {
            Self::Disabled => None,
            Self::Enabled if is_old => Some(&["n2d", "c2d"]),
            _ if is_old => Some(&[]),
            Self::Enabled | Self::AMDEncryptedVirtualization => Some(&["n2d", "c2d", "c3d"]),
            Self::AMDEncryptedVirtualizationNestedPaging => Some(&["n2d"]),
            Self::IntelTrustedDomainExtensions => Some(&["c3"]),
        }
    }
}

/// Such a type is never listed, and can only be asked for by name.
pub fn is_custom(machine_type: &str) -> bool {
    machine_type.split('-').take(2).any(|part| part == "custom")
}

/// The vCPUs and memory that a custom type's name asks for.
pub fn custom_dimensions(machine_type: &str) -> Option<Dimensions> {
    let (_, shape) = machine_type.split_once("custom-")?;
    let mut numbers = shape.split('-').map(|number| number.parse().ok());
    Some(Dimensions { vcpus: numbers.next()??, memory_mib: numbers.next()?? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_custom_type_without_a_series_is_n1() {
        assert_eq!(Series::name_of("custom-4-16384"), "n1");
        assert_eq!(Series::name_of("e2-custom-4-16384"), "e2");
        assert!(is_custom("custom-4-16384") && is_custom("n2-custom-4-65536-ext") && !is_custom("n2-standard-4"));
    }

    #[test]
    fn the_disk_table_grows_with_the_release() {
        let disks = |name, minor| Series::of(name).disk_types(Release(4, minor));
        assert_eq!(disks("g2-standard-4", 20), None);
        assert!(disks("g2-standard-4", 21).unwrap().contains(&PD_STANDARD));
        assert_eq!(disks("g2-standard-4", 22).unwrap(), [PD_SSD, PD_BALANCED]);
        assert_eq!(disks("a3-ultragpu-8g", 22).unwrap(), [HYPERDISK]);
        assert!(disks("a2-ultragpu-1g", 22).unwrap().contains(&PD_SSD));
    }

    #[test]
    fn e2_draws_on_the_shared_quota_and_gpu_series_on_none() {
        let quotas = ["e2-standard-4", "n2-standard-4", "c4-standard-4", "g2-standard-4"];
        let expected = [CpuQuota::Shared, CpuQuota::Own, CpuQuota::PerFamily, CpuQuota::None];
        assert_eq!(quotas.map(|name| Series::of(name).cpu_quota()), expected);
    }
}
