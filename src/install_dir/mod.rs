//! Working with openshift-install: the program, and the directory that `create manifests` leaves.
//!
//! That directory describes the control plane three times: as Machines, as a ControlPlaneMachineSet, and as the
//! Cluster API machines from which masters and bootstrap are really built. Nothing in the installer keeps them in step.

mod choices;
mod cluster_api;
mod consumed_config;
mod directory;
mod file;
mod generated_names;
mod inspect;
mod installer;
mod job;
mod pin;
mod planned_findings;
mod reconcile;
mod same_config;
mod stale_ids;

pub use consumed_config::platform_named_in;
pub use directory::{CONFIG_FILE, Directory};
pub use inspect::{RULES, before_install, inspect};
pub use installer::Installer;
pub use job::{Job, JobOutcome, NO_CLUSTER_API, refuse_other};
pub use pin::pinned_copy;
