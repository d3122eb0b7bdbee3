//! What an account has to offer, in terms that all clouds share.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::quota::{LimitKind, Quota};
use crate::facts::{AccountInfo, Scope};
use crate::finding::{Lookup, Rule};
use crate::openshift::install_config::Architecture;
use crate::openshift::{Dimensions, Role};

/// The answers for one account. Its fields are the facts file's format.
pub trait AccountFacts: Clone + Default + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Fields that are filled from the credentials, and so do not show that the cloud has answered.
    const KNOWN_FROM_CREDENTIALS: &'static [&'static str] = &[];

    /// Marks the lists from which a later change of size or zone can be checked as wanted.
    fn want_catalogues(&self);

    /// Takes the lists of sizes and zones that it lacks from `other`. They are slow to fetch, and seldom change.
    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    fn borrow_catalogues(&mut self, other: &Self);

    /// Why a recording cannot be of the account that this machine's own settings give its name to.
    fn conflict_with_local_settings(_recording: &AccountInfo) -> Option<String> {
        None
    }

    /// Whether the webhook may ask about a place that a request names. A region can decide which host gets the
    /// credentials, so unless the operator has `listed` the regions, it must be one of the provider's public cloud.
    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    fn is_safe_to_ask(scope: &Scope, listed: &[String]) -> bool;
}

pub trait Offerings {
    type MachineType: MachineType;

    /// The cloud's word for a machine type, such as "flavor".
    const TYPE_NOUN: &'static str;
    const TYPE_TOO_SMALL: &'static Rule;
    const QUOTA_EXCEEDED: &'static Rule;

    /// Every type that the account can see, with its name.
    fn machine_types(&self) -> Lookup<Vec<(&str, &Self::MachineType)>>;

    /// Those of a type that the rules have asked for already.
    fn dimensions_of(&self, name: &str) -> Option<Dimensions>;

    /// Likewise.
    fn architecture_of(&self, _name: &str) -> Option<Architecture> {
        None
    }

    /// `name` is that of a [`super::quota::QuotaUse`].
    fn quota(&self, name: &str) -> Lookup<Quota>;

    /// The same, for a cloud on which finding out what is in use takes further requests. It makes none of those.
    fn quota_limit(&self, name: &str) -> Lookup<Quota> {
        self.quota(name)
    }

    /// The room in a place that [`super::MachineRules::places`] has named. What is in use may be left out unless
    /// it is `with_usage`.
    fn room(&self, kind: LimitKind, id: &str, with_usage: bool) -> Lookup<Quota>;

    /// Asks early for what [`Self::quota`] needs beyond the limit, which saves a round trip.
    fn want_usage(&self) {}

    fn is_quota_of_all_regions(_name: &str) -> bool {
        false
    }
}

/// An instance type, VM size or flavor. `None` means that the cloud does not say.
pub trait MachineType {
    /// The least that the installer takes on this cloud.
    fn minimum(role: Role) -> Dimensions {
        role.minimum()
    }

    fn dimensions(&self) -> Option<Dimensions>;

    fn runs(&self, architecture: Architecture) -> Option<bool>;

    /// Whether this account can have one in the zone.
    fn is_open_in(&self, zone: &str) -> bool;

    fn gpus(&self) -> Option<Gpus>;

    /// The account may not use it in any zone.
    fn is_barred(&self) -> bool {
        false
    }

    fn architecture(&self) -> Option<Architecture> {
        [Architecture::Amd64, Architecture::Arm64].into_iter().find(|one| self.runs(*one) == Some(true))
    }

    fn has_gpu(&self) -> Option<bool> {
        self.gpus().map(|gpus| gpus.count > 0 || gpus.model.is_some())
    }
}

#[derive(Default)]
pub struct Gpus {
    /// 0 for a share of one, too.
    pub count: i64,
    /// In the cloud's words, such as `NVIDIA T4`.
    pub model: Option<String>,
}
