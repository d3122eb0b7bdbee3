//! The part of shiftvet.yaml that describes a repository: its clusters, their accounts, and what to leave out.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::facts::Logins;
use crate::finding::schema_rules::{NOT_ALLOWED, WRONG_TYPE};
use crate::finding::{Report, suggest};
use crate::input::Vars;
use crate::openshift::machine_api::rules::machine::check_unique;
use crate::openshift::{Platform, Release};
use crate::yaml::{Field, Flag, List, Opaque, Text};

/// Each is taken as it is spelt, so that `2` and `4.20` need no quotes.
pub(super) type VarsEntry = Field<BTreeMap<String, Field<Opaque>>>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct AccountEntry {
    /// The recording that is used unless `--live` is given. `shiftvet facts` writes it.
    facts: Text,
    /// The AWS profile to sign in with.
    aws_profile: Text,
    /// The entry of clouds.yaml to sign in with.
    os_cloud: Text,
    /// The Azure service principal's file.
    azure_auth_location: Text,
    /// The GCP key file.
    gcp_credentials: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["name", "paths"]))]
pub(super) struct ClusterEntry {
    /// A label for reports and for `--cluster`.
    name: Text,
    /// Its files and folders.
    paths: List<String>,
    /// The key in `accounts` of the account that it runs in.
    account: Text,
    /// Its context in the kubeconfig.
    context: Text,
    /// Whether it runs already, so that its own DNS records and quota do not count against its install-config.
    /// Default: true if it has a `context`.
    installed: Flag,
    /// Its release, such as "4.18".
    openshift_version: Field<Opaque>,
    /// Values for placeholders, which win over the file's.
    vars: VarsEntry,
    /// Builds its kustomizations and charts, as `--expand` does.
    expand: Flag,
    /// Values files for its charts. A later one wins.
    helm_values: List<String>,
}

#[derive(Clone, Default)]
pub struct Fleet {
    /// The folder of the settings file, which paths and patterns start from. Empty for the working folder.
    pub folder: PathBuf,
    pub file: PathBuf,
    pub exclude: Vec<String>,
    pub vars: Vars,
    pub accounts: BTreeMap<String, Account>,
    pub clusters: Vec<Cluster>,
}

#[derive(Clone)]
pub struct Account {
    pub facts: Option<PathBuf>,
    pub logins: Logins,
    /// The name of the account within a file of several, or empty.
    pub entry_name: String,
}

#[derive(Clone)]
pub struct Cluster {
    pub name: Arc<str>,
    pub paths: Vec<PathBuf>,
    pub account: Option<String>,
    pub release: Option<Release>,
    /// `None` if the settings do not tell.
    pub is_installed: Option<bool>,
    /// The entry of the kubeconfig that reaches it.
    pub context: Option<String>,
    pub vars: Vars,
    pub expand: bool,
    pub helm_values: Vec<PathBuf>,
}

pub(super) fn read_vars(entry: &VarsEntry, report: &mut Report) -> Vars {
    let mut vars = Vars::new();
    for (name, value) in entry.iter() {
        match report.node(value) {
            Some(node) if node.scalar().is_some() => _ = vars.insert(name.clone(), node.text().to_owned()),
            _ => _ = report.add(&WRONG_TYPE, value, "must be text; put a list or a mapping in quotes"),
        }
    }
    vars
}

impl Fleet {
    pub(super) fn add_accounts(&mut self, entries: &BTreeMap<String, Field<AccountEntry>>, report: &mut Report) {
        check_unique(entries.values().map(|entry| &entry.facts), report);
        for (name, entry) in entries {
            let mut logins = Logins::new();
            logins.extend(entry.aws_profile.if_non_empty().map(|profile| (Platform::Aws, profile.value.clone())));
            for (platform, file) in
                [(Platform::Azure, &entry.azure_auth_location), (Platform::Gcp, &entry.gcp_credentials)]
            {
                logins
                    .extend(file.if_non_empty().map(|file| (platform, self.path(file).to_string_lossy().into_owned())));
            }
            let facts = entry.facts.if_non_empty().map(|file| self.path(file));
            self.accounts.insert(name.clone(), Account { facts, logins, entry_name: entry.os_cloud.value.clone() });
        }
    }

    pub(super) fn add_clusters(&mut self, entries: &List<ClusterEntry>, report: &mut Report) {
        check_unique(entries.iter().map(|entry| &entry.name), report);
        for entry in entries.iter() {
            report.require(&entry.name);
            report.require(&entry.paths);
            let account = entry.account.if_non_empty();
            if let Some(unknown) = account.filter(|account| !self.accounts.contains_key(account.as_str())) {
                let known = suggest::choices(unknown, "its accounts are", self.accounts.keys().map(String::as_str));
                report.add(&NOT_ALLOWED, unknown, format!("`accounts` has no {unknown}; {known}"));
            }
            let version = report.node(&entry.openshift_version).filter(|version| !version.is_null());
            let release = version.and_then(|version| match version.text().parse::<Release>() {
                Ok(release) => Some(release),
                Err(why) => {
                    report.add(&NOT_ALLOWED, version, why);
                    None
                }
            });
            let said_installed = entry.installed.if_present().map(|flag| flag.value);
            self.clusters.push(Cluster {
                name: entry.name.as_str().into(),
                paths: entry.paths.iter().map(|path| self.path(path)).collect(),
                account: account.map(|account| account.value.clone()),
                release,
                is_installed: said_installed,
                context: entry.context.if_non_empty().map(|context| context.value.clone()),
                vars: read_vars(&entry.vars, report),
                expand: entry.expand.value,
                helm_values: entry.helm_values.iter().map(|path| self.path(path)).collect(),
            });
        }
    }

    /// A key file mostly lies in the user's home, which the shell would have spelt out.
    fn path(&self, written: &str) -> PathBuf {
        match written.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((below, home)) => home.join(below),
            None if written == "-" => self.folder.join("./-"),
            None => self.folder.join(Path::new(written)),
        }
    }
}
