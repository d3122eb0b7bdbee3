//! What one cluster's definitions are checked against, besides the facts.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Observed;
use crate::input::Vars;
use crate::openshift::cluster::RunningCluster;
use crate::openshift::install_config::{Architecture, InstallerRun, TargetInstaller};
use crate::openshift::{Kind, Release};
use crate::provider::stream::Stream;
use crate::provider::{InstallerChoices, Mode};
use crate::settings::HealthCheck;

/// How much is in sight, which decides what a link that leads nowhere means.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(feature = "cluster"), allow(dead_code))]
pub enum Sight {
    /// What is not among them may well exist.
    Files,
    /// All but Secrets, and the kinds in [`Context::unread_kinds`].
    Cluster,
    /// An object that is being applied, before or after what it names.
    OneObject,
}

/// What is kept of each definition's machines, once it has been checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counting {
    Off,
    /// Enough for the quota ledger.
    Machines,
    /// Enough to compare it with another revision.
    Changes,
}

/// Whether the cluster that an install-config describes exists.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Ahead,
    /// It is one of a fleet, and the settings do not say.
    Unsaid,
    /// The settings have a kubeconfig context for it.
    Reachable,
    Installed,
}

impl Stage {
    pub fn runs(self) -> bool {
        matches!(self, Self::Reachable | Self::Installed)
    }
}

#[derive(Clone)]
pub struct Context {
    pub stage: Stage,
    /// Where the cluster itself was read.
    pub running: Option<Arc<RunningCluster>>,
    /// The settings say that the definitions belong together, or the cluster holds them all.
    pub is_one_cluster: bool,
    /// Only in an audit.
    pub observed: Option<Arc<Observed>>,
    pub counting: Counting,
    pub sight: Sight,
    pub unread_kinds: Vec<Kind>,
    pub release: Release,
    /// The user, the installer or a release image gave the release; it is not assumed.
    pub is_release_named: bool,
    pub installer_run: InstallerRun,
    /// The architecture of a pool that names none.
    pub default_architecture: Architecture,
    /// `None` for a multi-architecture release, or one that is not known.
    pub release_architecture: Option<Architecture>,
    pub mode: Mode,
    pub offline: bool,
    /// Whether an install-config for another platform gets the cloud-neutral rules, and not a refusal.
    pub takes_other_platforms: bool,
    /// The values of placeholders.
    pub vars: Vars,
    /// The account that the user named outside the input, such as an entry of clouds.yaml, or empty.
    pub account_name: String,
    /// Hive creates the public DNS zone before the install.
    pub makes_dns_zone: bool,
    pub infra_id: Option<String>,
    pub stream: Option<Stream>,
    pub bootstrap_size: Option<String>,
    pub installer_choices: InstallerChoices,
    /// Names in manifests that an installer has yet to create.
    pub creates: BTreeSet<String>,
    /// The MachineHealthChecks to render with an install-config's machines.
    pub health_checks: Arc<[HealthCheck]>,
}

impl Context {
    /// Whether an object of this kind that is not in sight does not exist.
    pub fn sees_every(&self, kind: Kind) -> bool {
        self.sight == Sight::Cluster && !self.unread_kinds.contains(&kind)
    }

    /// That a hub runs says nothing about the clusters that it installs. In a comparison, the base tells.
    pub fn for_hive(&self) -> Self {
        let is_said = self.stage == Stage::Installed && self.counting != Counting::Changes;
        let is_the_hubs = self.running.is_some() && !self.is_release_named;
        let release = if is_the_hubs { Release::NEWEST } else { self.release };
        Self { stage: if is_said { Stage::Installed } else { Stage::Ahead }, release, ..self.clone() }
    }

    /// The cluster's release counts, unless the user has named one.
    pub fn in_cluster(self, cluster: RunningCluster) -> Self {
        let release = cluster.release().filter(|_| !self.is_release_named).unwrap_or(self.release);
        let is_one_cluster = self.is_one_cluster || cluster.infra_id.is_some();
        Self { release, is_one_cluster, running: Some(Arc::new(cluster)), ..self }
    }

    /// Whether the cluster that was read has another infra ID, so that a carrier with this one is on its way elsewhere.
    pub fn is_another_cluster(&self, infra_id: &str) -> bool {
        let own = self.running.as_ref().and_then(|cluster| cluster.infra_id.as_deref());
        !infra_id.is_empty() && own.is_some_and(|own| own != infra_id)
    }

    pub fn named_release(&self) -> Option<Release> {
        self.is_release_named.then_some(self.release)
    }

    /// Without a `release`, it keeps the one that it has.
    pub fn name_release(&mut self, release: Option<Release>) {
        if let Some(release) = release {
            self.release = release;
            self.is_release_named = true;
        }
    }

    pub fn installer(&self) -> TargetInstaller {
        TargetInstaller { release: self.release, run: self.installer_run }
    }

    pub fn new(release: Release) -> Self {
        Self {
            stage: Stage::Ahead,
            running: None,
            is_one_cluster: false,
            observed: None,
            counting: Counting::Off,
            is_release_named: false,
            installer_run: InstallerRun::Later,
            sight: Sight::Files,
            unread_kinds: Vec::new(),
            release,
            default_architecture: Architecture::Amd64,
            release_architecture: None,
            mode: Mode::Check,
            offline: false,
            takes_other_platforms: false,
            vars: Vars::new(),
            account_name: String::new(),
            makes_dns_zone: false,
            infra_id: None,
            stream: None,
            bootstrap_size: None,
            installer_choices: InstallerChoices::default(),
            creates: BTreeSet::new(),
            health_checks: Arc::default(),
        }
    }
}
