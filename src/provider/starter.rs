//! A cloud's part in writing a first install-config.

use super::inventory::Inventory;
use crate::facts::AccountInfo;
use crate::finding::Lookup;
use crate::openshift::install_config::Architecture;
use crate::openshift::{Release, Role};

pub trait Starter: Inventory {
    /// The key of `platform.<cloud>` that names the account, as [`crate::facts::Scope::name`] does.
    const ACCOUNT_KEY: Option<&str> = None;
    const HAS_REGION_KEY: bool = true;

    /// The types that the installer would try, in its order.
    fn usual_types(_role: Role, _architecture: Architecture, _release: Release) -> Vec<String> {
        Vec::new()
    }

    /// Whether a type that is large enough is a plain choice for a node.
    fn suits(&self, name: &str, machine_type: &Self::MachineType) -> bool;

    /// What `platform.<cloud>` needs besides the region.
    fn settings(&self, _account: &AccountInfo, _base_domain: &str) -> Vec<Setting> {
        Vec::new()
    }
}

/// The account settles it if it leaves one choice.
pub struct Setting {
    pub key: &'static str,
    pub comment: &'static str,
    pub choices: Lookup<Vec<String>>,
    /// With `publish: Internal` it is not needed.
    pub is_for_public_cluster: bool,
}
