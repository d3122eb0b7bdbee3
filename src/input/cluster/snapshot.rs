//! All that a cluster holds of machines, and what it says of itself.

use crate::finding::{Reason, Unverified};
use crate::openshift::Kind;
use crate::openshift::cluster::RunningCluster;
use crate::yaml::SourceFile;

#[derive(Default)]
pub struct Snapshot {
    /// One for each object, named like `MachineSet/name`.
    pub files: Vec<SourceFile>,
    pub cluster: RunningCluster,
    /// Kinds of which some may be missing.
    pub unread_kinds: Vec<Kind>,
    /// What could not be read.
    pub gaps: Vec<Unverified>,
}

pub fn gap(what: &str, why: String) -> Unverified {
    Unverified::not_checked(what, Reason::Unlinked(why), None)
}
