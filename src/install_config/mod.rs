//! The cloud-neutral part of install-config.yaml.

mod ranges;
pub mod rules;
mod types;

pub use types::{Architecture, CredentialsMode, InstallConfig, Pool, Publish, Toggle};

use crate::finding::Report;
use crate::plan::Role;
use crate::source::read::{read, report_duplicates};
use crate::source::{Dialect, Field, Node, Origin, State};

/// Several times the largest cluster that OpenShift is tested with.
pub const MAX_REPLICAS: i64 = 10_000;

/// An install-config has no `kind`, so it is known by its keys, or by its file's name.
pub fn is_install_config(root: Node) -> bool {
    let has = |name: &str| root.entries().any(|(key, _)| key.text().eq_ignore_ascii_case(name));
    let marks = ["baseDomain", "pullSecret", "controlPlane", "compute", "platform"].into_iter().filter(|key| has(key));
    let file = root.document.chunk.file.name.rsplit('/').next().unwrap_or_default();
    let named = ["install-config.yaml", "install-config.yml"].contains(&file) && !root.is_null();
    let least = if file.starts_with("install-config") { 1 } else { 3 };
    match root.get_text("kind").to_ascii_lowercase().replace('-', "").as_str() {
        "installconfig" => true,
        "" => named || marks.count() + usize::from(has("apiVersion")) >= least || has("apiVersion") && has("platform"),
        _ => has("baseDomain") && has("platform"),
    }
}

impl InstallConfig {
    /// Reads the report's subject, and fills in the installer's cloud-neutral defaults.
    pub fn read(architecture: Architecture, report: &mut Report) -> Field<Self> {
        let root = report.subject;
        report_duplicates(report, root, Dialect::Installer);
        let mut config: Field<Self> = read(report, root, Dialect::Installer);
        let unreadable = |pool: &Field<Pool>| !matches!(pool.name.as_str(), "worker" | "edge");
        if !config.compute.iter().any(|pool| pool.role() == Role::Worker || unreadable(pool)) {
            let place = if config.compute.is_empty() { &["[0]"] } else { &["[1]"] };
            let state = if config.compute.is_invalid() { State::Invalid } else { State::Absent };
            let at = Origin { id: report.reserve_absent(config.compute.origin, place), state };
            let mut pool: Field<Pool> = read(report, at, Dialect::Installer);
            pool.name.default_to("worker");
            config.compute.push(pool);
        }
        let config_mut = &mut config.value;
        config_mut.control_plane.name = config_mut.control_plane.name.standing_for("master");
        for pool in std::iter::once(&mut config_mut.control_plane).chain(config_mut.compute.iter_mut()) {
            if pool.replicas.is_absent() {
                pool.replicas = pool.replicas.standing_for(if pool.role() == Role::Edge { 0 } else { 3 });
            }
            if pool.architecture.is_absent() {
                pool.architecture = pool.architecture.standing_for(architecture);
            }
        }
        config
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
                only = networking.machine_network.standing_for("10.0.0.0/16");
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
        match self {
            Self::Amd64 => "amd64",
            Self::Arm64 => "arm64",
            Self::Ppc64le => "ppc64le",
            Self::S390x => "s390x",
        }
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
        let named = |it: &Self| [it.name(), it.kernel_name()].iter().any(|name| name.eq_ignore_ascii_case(text));
        [Self::Amd64, Self::Arm64, Self::Ppc64le, Self::S390x]
            .into_iter()
            .find(named)
            .or((text == "x64").then_some(Self::Amd64))
    }
}
