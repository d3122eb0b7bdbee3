//! The cloud-neutral part of install-config.yaml.

mod capabilities;
mod disk_setup;
pub mod gates;
pub mod ip_families;
mod limits;
mod mirrors;
mod network_plugin;
mod proxy;
pub mod ranges;
pub mod releases;
pub mod rules;
mod secrets;
pub mod ssh_key;
mod types;

pub use limits::{InstallLimits, InstallTarget, InstallerRun, NameRule, TargetInstaller};
pub use types::{Architecture, CredentialsMode, InstallConfig, IpFamily, Pool, Publish, Toggle};

use strum::VariantArray;

use super::Role;
use crate::decode::Decoder;
use crate::finding::{Report, Rule};
use crate::yaml::{Field, State};

pub const RULES: &[&[&Rule]] =
    &[rules::RULES, gates::RULES, capabilities::RULES, network_plugin::RULES, secrets::RULES];

/// Several times the largest cluster that OpenShift is tested with.
pub const MAX_REPLICAS: i64 = 10_000;

impl InstallConfig {
    /// Decodes the cloud-neutral fields, and fills in the installer's defaults for them.
    pub fn decode(decoder: &Decoder, default_architecture: Architecture, report: &mut Report) -> Self {
        let mut config: Self = decoder.decode(decoder.root, report).value;
        config.add_default_worker_pool(decoder, report);
        config.control_plane.name = config.control_plane.name.with_default("master");
        for pool in std::iter::once(&mut config.control_plane).chain(config.compute.iter_mut()) {
            if pool.replicas.is_absent() {
                pool.replicas = pool.replicas.with_default(if pool.role() == Role::Edge { 0 } else { 3 });
            }
            if pool.architecture.is_absent() {
                pool.architecture = pool.architecture.with_default(default_architecture);
            }
        }
        config
    }

    fn add_default_worker_pool(&mut self, decoder: &Decoder, report: &mut Report) {
        // A pool of any other name has been reported, and may be meant for the workers.
        if self.compute.iter().any(|pool| pool.role() != Role::Edge) {
            return;
        }
        let state = if self.compute.is_unread() { self.compute.origin.state } else { State::Absent };
        // It comes after the edge pool, if there is one.
        let index = self.compute.len().min(1);
        let at = report.absent_item(self.compute.origin, index).with_state(state);
        let mut pool: Field<Pool> = decoder.decode(at, report);
        pool.name.default_to("worker");
        self.compute.push(pool);
    }

    /// The control plane, then the compute pools that have a name of their own.
    pub fn pools(&self) -> impl Iterator<Item = &Field<Pool>> {
        std::iter::once(&self.control_plane).chain(self.compute_pools())
    }

    /// The first pool of each compute role. Any other has been reported.
    pub fn compute_pools(&self) -> impl Iterator<Item = &Field<Pool>> {
        let mut roles_taken = Vec::new();
        self.compute.iter().filter(move |pool| {
            let role = pool.role();
            if role == Role::Master || roles_taken.contains(&role) {
                return false;
            }
            roles_taken.push(role);
            true
        })
    }

    /// The pool that sizes machines of this role. Edge machines can also come of edge subnets alone.
    pub fn pool(&self, role: Role) -> &Field<Pool> {
        if role.is_control_plane() {
            return &self.control_plane;
        }
        let own = self.compute_pools().find(|pool| pool.role() == role);
        own.or_else(|| self.compute_pools().next()).unwrap_or(&self.control_plane)
    }

    pub fn is_external(&self) -> bool {
        match self.publish.value {
            Publish::External => true,
            Publish::Internal => false,
            Publish::Mixed => self.operator_publishing_strategy.apiserver.as_str() != "Internal",
        }
    }

    /// The installer's infra ID is this, a dash and five random characters.
    pub fn infra_prefix(&self) -> String {
        const MAX_LENGTH: usize = 21;
        let words = self.metadata.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let joined = words.collect::<Vec<_>>().join("-");
        joined[..joined.len().min(MAX_LENGTH)].trim_end_matches('-').to_owned()
    }
}

impl Pool {
    pub fn role(&self) -> Role {
        match self.name.as_str() {
            "master" => Role::Master,
            "edge" => Role::Edge,
            _ => Role::Worker,
        }
    }
}

impl IpFamily {
    pub fn is_dual_stack(self) -> bool {
        self != Self::IPv4
    }
}

impl Architecture {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn kernel_name(self) -> &'static str {
        match self {
            Self::Amd64 => "x86_64",
            Self::Arm64 => "aarch64",
            other => other.name(),
        }
    }

    /// From any cloud's spelling.
    pub fn parse(text: &str) -> Option<Self> {
        if text == "x64" {
            return Some(Self::Amd64);
        }
        let is_named =
            |known: &Self| known.name().eq_ignore_ascii_case(text) || known.kernel_name().eq_ignore_ascii_case(text);
        Self::VARIANTS.iter().copied().find(is_named)
    }
}
