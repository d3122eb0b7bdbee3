//! From pools to machines.

mod blueprint;
pub mod quota;
pub mod stream;

use std::collections::{BTreeMap, BTreeSet};

pub use blueprint::{Blueprint, PlannedMachine, SetBlueprint};
use serde::Serialize;

use crate::cloud::Cloud;
use crate::facts::Lookup;
use crate::finding::Report;
use crate::install_config::{Architecture, InstallConfig};
use crate::release::Release;
use crate::source::{Field, Int, List, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Bootstrap,
    Master,
    Worker,
    Edge,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Bootstrap => "bootstrap",
            Self::Master => "master",
            Self::Worker => "worker",
            Self::Edge => "edge",
        }
    }

    pub fn is_control_plane(self) -> bool {
        matches!(self, Self::Bootstrap | Self::Master)
    }

    /// The role whose Ignition config, profile and groups this one uses.
    pub fn base(self) -> &'static str {
        if self.is_control_plane() { "master" } else { "worker" }
    }

    /// The least vCPUs and MiB of memory, which are the same on every cloud.
    pub fn minimum(self) -> (i64, i64) {
        if self.is_control_plane() { (4, 16384) } else { (2, 8192) }
    }

    /// The reason that a machine of this size is too small, if it is.
    pub fn shortfall(self, vcpus: i64, memory_mib: i64) -> Option<String> {
        let (least_vcpus, least_memory) = self.minimum();
        let gib = |mib: i64| (mib as f64 / 102.4).round() / 10.0;
        let who = if self.is_control_plane() { "control-plane" } else { "worker" };
        (vcpus < least_vcpus || memory_mib < least_memory).then(|| {
            let (has, needs) = (gib(memory_mib), gib(least_memory));
            format!("has {vcpus} vCPUs and {has} GiB of memory; a {who} machine needs {least_vcpus} and {needs} GiB")
        })
    }
}

/// The installer refuses a smaller disk where it checks at all; the boot image alone takes 16 GiB.
pub const LEAST_DISK_GIB: i64 = 25;
pub const ADVISED_DISK_GIB: i64 = 100;

/// What to do where the installer, left to its defaults, could choose something that fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Report an error: the user may go on to run the installer alone.
    #[default]
    Check,
    /// Manifests are being made: choose what works, and warn.
    Choose,
}

/// An install-config, and what it is judged against.
pub struct Install<'a> {
    pub config: &'a InstallConfig,
    pub infra_id: &'a str,
    pub release: Release,
    pub mode: Mode,
    pub stream: Option<&'a stream::Stream>,
    pub bootstrap_size: Option<&'a str>,
    pub precedent: &'a Precedent,
}

/// Choices that the installer has already made in an install directory. Where the config leaves the choice open and
/// they work, the plan keeps them.
#[derive(Clone, Debug, Default)]
pub struct Precedent {
    /// By pool name.
    pub pools: BTreeMap<String, PoolPrecedent>,
    /// Its id, or the name that it will have.
    pub bootstrap_subnet: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct PoolPrecedent {
    /// An empty name holds the place of a zone that is not known.
    pub zones: Vec<String>,

    /// The providerSpec's boot image, as the installer wrote it.
    pub image: serde_json::Value,
}

impl Install<'_> {
    pub fn name(&self, suffix: impl std::fmt::Display) -> String {
        format!("{}-{suffix}", self.infra_id)
    }

    pub fn precedent(&self, role: Role) -> Option<&PoolPrecedent> {
        self.precedent.pools.get(role.name())
    }

    /// Zones that the pool leaves to the installer, in the order of the precedent where there is one.
    pub fn default_zones(&self, role: Role, field: &List<String>, mut zones: Vec<&str>) -> List<String> {
        if let Some(earlier) = self.precedent(role) {
            let place = |zone: &str| earlier.zones.iter().position(|it| it == zone);
            zones.sort_by_key(|zone| place(zone).or(place("")).unwrap_or(usize::MAX));
        }
        field.standing_for(zones.into_iter().map(|zone| field.standing_for(zone)).collect::<Vec<Text>>())
    }

    /// Reports a field that is used, but that the release does not have yet.
    pub fn require_release<T: Clone + Default + PartialEq>(
        &self,
        since: Release,
        field: &Field<T>,
        report: &mut Report,
    ) {
        if field.is_given() && self.release < since {
            let text = format!("needs OpenShift {since} or later; {} does not know it", self.release);
            report.add(&crate::install_config::rules::TOO_NEW, field, text);
        }
    }
}

/// The machines of one install.
pub struct Plan<C: Cloud> {
    /// The control plane's providerSpec, less what the failure domains set.
    pub template: C::Spec,
    pub domains: Vec<C::Domain>,
    pub bootstrap: C::Spec,
    pub sets: Vec<Set<C::Spec>>,
    /// Names of things that the installer will create, and that are therefore not missing.
    pub creates: BTreeSet<String>,
    /// What the install takes from quotas besides its machines.
    pub charges: Vec<quota::Charge>,
    /// The machines need the release's boot image, and no CoreOS stream was given.
    pub lacks_boot_image: bool,
}

impl<C: Cloud> Plan<C> {
    /// The control-plane machine of each failure domain, spare ones included. Master `n` is the `n`th, in a circle.
    pub fn master_variants(&self) -> Vec<C::Spec> {
        variants::<C>(&self.template, self.domains.iter())
    }
}

pub fn variants<'a, C: Cloud>(template: &C::Spec, domains: impl Iterator<Item = &'a C::Domain>) -> Vec<C::Spec> {
    let injected: Vec<_> = domains.map(|domain| C::inject(template, domain)).collect();
    if injected.is_empty() { vec![template.clone()] } else { injected }
}

/// How many of `total` machines place `index` of `count` gets. The first ones share the remainder.
pub fn share(total: i64, index: usize, count: usize) -> i64 {
    let (total, index, count) = (total.max(0), index as i64, count.max(1) as i64);
    total / count + i64::from(index < total % count)
}

/// One MachineSet.
pub struct Set<S> {
    pub name: String,
    pub role: Role,
    pub replicas: Int,
    pub spec: S,
    pub node_labels: BTreeMap<String, String>,
}

impl<S> Set<S> {
    /// Set `index` of `count` in its pool.
    pub fn new(name: String, role: Role, total: &Int, (index, count): (usize, usize), spec: S) -> Self {
        let replicas = total.with(share(total.value, index, count));
        Self { name, role, replicas, spec, node_labels: BTreeMap::new() }
    }
}

/// A request for one machine.
pub struct Request<'a, S> {
    pub role: Role,
    pub spec: &'a S,
    /// The pool's architecture. A manifest states none.
    pub architecture: Option<&'a Field<Architecture>>,
    pub creates: &'a BTreeSet<String>,
    /// The zones that the size has to be available in, for suggesting another.
    pub pool_zones: &'a [Text],
}

impl<S> Request<'_, S> {
    /// Whether the machine comes from an install-config, and so also has to pass the installer's own checks.
    pub fn is_planned(&self) -> bool {
        self.architecture.is_some()
    }

    /// The name, if it has to exist already.
    pub fn existing<'t>(&self, name: &'t Text) -> Option<&'t Text> {
        name.given().filter(|name| !self.creates.contains(&name.value))
    }

    /// Asks for a name that has to exist already. `None` if it need not, or if there is no answer.
    pub fn look_up<'f, T>(
        &self,
        noun: &str,
        name: &Text,
        ask: impl FnOnce(&str) -> Lookup<'f, T>,
        report: &mut Report,
    ) -> Option<T> {
        self.existing(name).and_then(|name| report.need(ask(name), noun, name))
    }
}

/// What tells machines apart at a glance.
#[derive(Clone, Default)]
pub struct Shape {
    pub size: Text,
    pub zone: Text,
    /// Such as "120 GiB gp3".
    pub disk: Text,
}
