//! Hive's objects, from which ACM installs clusters and makes their MachineSets.

mod image_set;
pub mod rules;
mod types;

pub use image_set::ReleaseImage;
pub use types::*;

pub const GROUP: &str = "hive.openshift.io";
/// The key under which a Secret holds the install-config.
pub const CONFIG_KEY: &str = "install-config.yaml";
/// The pool of this name takes over the installer's MachineSets.
pub const WORKER_POOL: &str = "worker";
pub const VERSION_LABEL: &str = "hive.openshift.io/version";
pub const IMAGE_ANNOTATION: &str = "hive.openshift.io/image-id-override";
