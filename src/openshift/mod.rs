//! OpenShift's own types, and the rules that need no cloud.

pub mod autoscaling;
pub mod cluster;
pub mod hive;
pub mod install_config;
mod kind;
pub mod machine_api;
pub mod platform;
mod release;
mod role;

pub use kind::Kind;
pub use platform::Platform;
pub use release::{Release, Releases};
pub use role::{ADVISED_DISK_GIB, Dimensions, LEAST_DISK_GIB, Role};
