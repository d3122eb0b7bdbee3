//! What a machine is for, and how large that needs it to be.

use schemars::JsonSchema;
use serde::Serialize;

/// The installer refuses a smaller disk where it checks at all; the boot image alone takes 16 GiB.
pub const LEAST_DISK_GIB: i64 = 25;
pub const ADVISED_DISK_GIB: i64 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Bootstrap,
    Master,
    Worker,
    Edge,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dimensions {
    pub vcpus: i64,
    pub memory_mib: i64,
}

impl Role {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_control_plane(self) -> bool {
        matches!(self, Self::Bootstrap | Self::Master)
    }

    /// The name of the role whose Ignition config, profile and groups this one uses.
    pub fn base(self) -> &'static str {
        if self.is_control_plane() { Self::Master.name() } else { Self::Worker.name() }
    }

    pub fn minimum(self) -> Dimensions {
        if self.is_control_plane() {
            Dimensions { vcpus: 4, memory_mib: 16384 }
        } else {
            Dimensions { vcpus: 2, memory_mib: 8192 }
        }
    }
}

impl Dimensions {
    pub fn meets(self, minimum: Self) -> bool {
        self.vcpus >= minimum.vcpus && self.memory_mib >= minimum.memory_mib
    }

    /// To one decimal place.
    pub fn memory_gib(self) -> f64 {
        (self.memory_mib as f64 / 102.4).round() / 10.0
    }
}
