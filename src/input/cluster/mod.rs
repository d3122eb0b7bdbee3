//! Reading the objects of a cluster.

#[cfg(feature = "cluster")]
pub mod client;
#[cfg(feature = "cluster")]
mod description;
#[cfg(feature = "cluster")]
pub mod links;
#[cfg(feature = "cluster")]
mod sign_in;
mod snapshot;

use std::path::PathBuf;

pub use snapshot::{Snapshot, gap};

/// The annotation in which `oc apply` keeps a copy of the whole object.
pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Which cluster to read.
#[cfg_attr(not(feature = "cluster"), expect(dead_code))]
pub struct Target {
    pub namespace: String,
    pub context: Option<String>,
    pub kubeconfig: Option<PathBuf>,
}

/// Why a command that needs a cluster cannot run in this build.
#[cfg(not(feature = "cluster"))]
pub fn omitted() -> crate::error::Error {
    crate::error::Error::Refused("this build has no cluster support; build it with the Cargo feature `cluster`".into())
}

/// Stands where the client was left out of the build.
#[cfg(not(feature = "cluster"))]
pub mod client {
    use crate::{error::Result, openshift::Kind, yaml::SourceFile};

    pub fn read(_: &super::Target, _: &[Kind], _: std::time::Duration) -> Result<Vec<SourceFile>> {
        Err(super::omitted())
    }

    pub fn snapshot(_: &super::Target, _: std::time::Duration) -> Result<super::Snapshot> {
        Err(super::omitted())
    }
}
