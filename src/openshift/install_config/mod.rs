//! The cloud-neutral part of install-config.yaml.

mod limits;
mod ranges;
pub mod rules;
mod types;

pub use limits::{InstallLimits, InstallTarget, NameRule};
pub use types::{Architecture, CredentialsMode, InstallConfig, Pool, Publish, Toggle};

use strum::VariantArray;

use super::Role;
use crate::decode::Decoder;
use crate::finding::Report;
use crate::yaml::{Field, State};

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
        let at = report.absent_item(self.compute.origin, self.compute.len().min(1)).with_state(state);
        let mut pool: Field<Pool> = decoder.decode(at, report);
        pool.name.default_to("worker");
        self.compute.push(pool);
    }

    /// The control plane, then the compute pools that have a name of their own.
    pub fn pools(&self) -> impl Iterator<Item = &Field<Pool>> {
        std::iter::once(&self.control_plane).chain(self.compute_pools())
    }

    pub fn compute_pools(&self) -> impl Iterator<Item = &Field<Pool>> {
        let mut seen = Vec::new();
        self.compute.iter().filter(move |pool| {
            let fresh = pool.role() != Role::Master && !seen.contains(&pool.role());
            seen.extend(fresh.then(|| pool.role()));
            fresh
        })
    }

    /// The pool that sizes machines of this role. Edge machines can also come of edge subnets alone.
    pub fn pool(&self, role: Role) -> &Field<Pool> {
        let own = self.compute_pools().find(|pool| pool.role() == role).or(self.compute_pools().next());
        own.filter(|_| !role.is_control_plane()).unwrap_or(&self.control_plane)
    }

    pub fn is_external(&self) -> bool {
        match self.publish.value {
            Publish::External => true,
            Publish::Internal => false,
            Publish::Mixed => self.operator_publishing_strategy.apiserver.as_str() != "Internal",
        }
    }

    /// The machine networks that parse, the deprecated spelling and the default included.
    pub fn machine_networks(&self) -> Vec<Field<ipnet::IpNet>> {
        let networking = &self.networking;
        let mut listed: Vec<_> = networking.machine_network.iter().map(|entry| entry.cidr.clone()).collect();
        if networking.machine_network.is_blank() {
            let mut only = networking.machine_cidr.clone();
            if only.is_blank() {
                only = networking.machine_network.with_default("10.0.0.0/16");
            }
            listed.push(only);
        }
        listed.iter().filter_map(|cidr| Some(cidr.with(cidr.parse::<ipnet::IpNet>().ok()?.trunc()))).collect()
    }

    /// The installer's infra ID is this, a dash and five random characters.
    pub fn infra_prefix(&self) -> String {
        let words = self.metadata.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let joined = words.collect::<Vec<_>>().join("-");
        joined[..joined.len().min(21)].trim_end_matches('-').to_owned()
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
