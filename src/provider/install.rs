//! An install-config in one cloud's types, and what it is checked against.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::Cloud;
use super::stream::Stream;
use crate::decode::Decode;
use crate::decode::keys::UNKNOWN;
use crate::error::Result;
use crate::facts::Scope;
use crate::finding::{Draft, Report};
use crate::openshift::install_config::gates::{self, Gate};
use crate::openshift::install_config::releases::report_if_too_new;
use crate::openshift::install_config::{Architecture, InstallConfig, InstallerRun, TargetInstaller, Toggle};
use crate::openshift::machine_api::names::is_subdomain;
use crate::openshift::{Release, Role};
use crate::yaml::{Field, Int, Origin, Text};

/// `platform.<cloud>` of an install-config.
pub trait PlatformBlock: Decode {
    /// The account to install in. `account_name` is the one that the user named outside the input, or empty.
    fn scope(&self, account_name: &str) -> Scope;

    /// Whether a placeholder or a patch leaves open which account or region is meant.
    fn has_unknown_scope(&self) -> bool;

    /// Refuses settings under which shiftvet cannot check the install at all.
    fn refuse_unsupported(&self, _report: &Report) -> Result<()> {
        Ok(())
    }
}

/// The cluster that pools are expanded for.
pub struct Install<'a, C: Cloud> {
    pub config: &'a InstallConfig,
    pub platform: &'a C::Config,
    pub infra_id: &'a str,
    pub release: Release,
    pub run: InstallerRun,
    pub mode: Mode,
    /// The base domain's public zone is yet to be made, by Hive.
    pub makes_dns_zone: bool,
    pub stream: Option<&'a Stream>,
    pub bootstrap_size: Option<&'a str>,
    pub installer_choices: &'a InstallerChoices,
}

/// Machines of one role that are alike but for their zones.
pub struct MachinePool<C: Cloud> {
    pub role: Role,
    /// It is part of the names of the pool's MachineSets.
    pub name: String,
    pub replicas: Int,
    pub architecture: Field<Architecture>,
    /// Its own block, without what it inherits.
    pub platform: C::Pool,
}

/// What to do where the installer, left to its defaults, could choose something that fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Report an error: the user may go on to run the installer alone.
    #[default]
    Check,
    /// Manifests are being made: choose what works, and warn.
    Choose,
}

/// Choices that the installer has already made in an install directory. Where the config leaves the choice open and
/// they work, the plan keeps them.
#[derive(Clone, Debug, Default)]
pub struct InstallerChoices {
    pub pools: BTreeMap<Role, PoolChoices>,
    /// Its id, or the name that it will have.
    pub bootstrap_subnet: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct PoolChoices {
    /// An empty name holds the place of a zone that is not known.
    pub zones: Vec<String>,

    /// The providerSpec's boot image, as the installer wrote it.
    pub image: serde_json::Value,
}

/// The help for a default that would fail.
pub struct Remedy {
    /// What the user can write, so that the installer does not choose.
    pub advice: String,
    /// What shiftvet has chosen instead.
    pub choice: String,
}

impl Mode {
    pub fn offer(self, remedy: Remedy, default_fails: &mut Draft) {
        match self {
            Self::Check => default_fails.help(remedy.advice),
            Self::Choose => default_fails.help(remedy.choice).warning(),
        };
    }
}

impl<C: Cloud> Install<'_, C> {
    pub fn name(&self, suffix: impl Display) -> String {
        format!("{}-{suffix}", self.infra_id)
    }

    /// The base domain, if the installer needs a public zone of that name to exist. `own_dns` is `userProvisionedDNS`.
    pub fn public_domain(&self, own_dns: &Field<Toggle>) -> Option<Text> {
        let is_needed = self.config.is_external() && own_dns.value == Toggle::Disabled && !self.makes_dns_zone;
        self.base_domain().filter(|_| is_needed && !own_dns.is_unread() && !self.config.publish.is_unread())
    }

    /// `NAME.DOMAIN`. A finding about it points at the name.
    pub fn cluster_domain(&self) -> Option<Text> {
        let name = self.config.metadata.name.if_non_empty().filter(|name| is_subdomain(name))?;
        Some(name.with(format!("{}.{}", name.value, self.base_domain()?.value)))
    }

    fn base_domain(&self) -> Option<Text> {
        let written = self.config.base_domain.if_non_empty()?;
        Some(written.with(written.trim_end_matches('.').to_owned())).filter(|domain| is_subdomain(domain))
    }

    pub fn installer_choices(&self, role: Role) -> Option<&PoolChoices> {
        self.installer_choices.pools.get(&role)
    }

    /// Reports a field that is used, but that the release does not have yet.
    pub fn require_release<T: Clone + Default + PartialEq>(
        &self,
        since: Release,
        field: &Field<T>,
        report: &mut Report,
    ) {
        if field.is_non_empty() {
            report_if_too_new(since, self.release, field.origin, report);
        }
    }

    /// Like [`Self::require_release`], for a field that says something even when it is empty or false.
    pub fn require_release_if_present<T>(&self, since: Release, field: &Field<T>, report: &mut Report) {
        // In a config that it has consumed, such a value may be the installer's own default.
        if field.is_present() && self.run != InstallerRun::Done {
            report_if_too_new(since, self.release, field.origin, report);
        }
    }

    /// Reports a field that the release no longer has. To its installer, that is an unknown key like any other.
    pub fn refuse_from<T>(&self, gone: Release, field: &Field<T>, instead: &str, report: &mut Report) {
        if self.release >= gone && field.is_present() {
            let text = format!("is gone since OpenShift {gone}, and has no effect");
            report.add(&UNKNOWN, field, text).help(format!("use {instead}"));
        }
    }

    /// Reports a field that `is_used`, but whose feature gate is closed.
    pub fn require_gate(&self, gates: &[Gate], field: impl Into<Origin>, is_used: bool, report: &mut Report) {
        if is_used {
            let installer = TargetInstaller { release: self.release, run: self.run };
            gates::require(gates, field.into(), self.config, installer, report);
        }
    }
}
