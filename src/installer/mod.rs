//! Working with openshift-install: the program, and the directory that `create manifests` leaves.
//!
//! That directory describes the control plane three times: as Machines, as a ControlPlaneMachineSet, and as the
//! Cluster API machines from which masters and bootstrap are really built. Nothing in the installer keeps them in step.

mod bootstrap;
pub mod cluster_api;
mod directory;
mod inspect;
mod mend;
mod merge;
mod ownership;
mod pin;
mod precedent;
mod program;
mod same_config;

pub use directory::{CONFIG_FILE, Directory, Entry};
pub use inspect::{RULES, harden, inspect, inspect_manifests};
pub use mend::{Mended, mend};
pub use pin::{member, pinned_copy};
pub use program::Installer;
pub use same_config::plan_difference;
