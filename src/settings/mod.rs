//! shiftvet.yaml: settings that install-config cannot hold, since the installer refuses unknown keys.

mod fleet;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

pub use fleet::Cluster;
use fleet::{AccountEntry, ClusterEntry, Fleet, VarsEntry, read_vars};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::decode::{Strictness, decode, report_duplicates};
use crate::error::{Result, refuse};
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::finding::suppression::{Suppression, SuppressionScope};
use crate::finding::{Finding, Report};
use crate::openshift::Role;
use crate::openshift::machine_api::names::{MAX_LABEL_LENGTH, is_subdomain};
use crate::openshift::machine_api::rules::health_check::{self, HealthCheckSummary};
use crate::openshift::machine_api::rules::machine::check_unique;
use crate::openshift::machine_api::{
    CLUSTER_LABEL, HealthCheckSpec, Labels, ROLE_LABEL, SET_LABEL, Selector, TYPE_LABEL,
};
use crate::provider::InstallPlan;
use crate::yaml::{Field, Flag, Int, List, Node, SourceFile, StringMap, Text, without_nulls};

pub const DEFAULT_PATH: &str = "shiftvet.yaml";

/// Settings of shiftvet.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SettingsFile {
    /// The version of this format: 1.
    version: Int,
    /// Makes warnings fail the run, as `--strict` does.
    strict: Flag,
    /// Findings to suppress.
    ignore: List<Ignore>,
    /// MachineHealthChecks to render with the machines. There are none by default, since they delete machines.
    machine_health_checks: List<HealthCheckEntry>,
    /// Files and folders to leave out, as gitignore patterns.
    exclude: List<String>,
    /// Values for placeholders.
    vars: VarsEntry,
    /// The cloud accounts of the clusters, by a name of your choice.
    accounts: Field<BTreeMap<String, Field<AccountEntry>>>,
    /// The clusters that this repository describes.
    clusters: List<ClusterEntry>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("x-required" = ["rule", "reason"]))]
struct Ignore {
    /// The rule's id.
    rule: Text,
    /// Why the finding is acceptable.
    reason: Text,
    /// Only in this file or folder.
    file: Text,
    /// Only at or below this field, such as `compute[0]`.
    field: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("x-required" = ["name", "spec"]))]
struct HealthCheckEntry {
    /// The object's name.
    name: Text,
    /// The machines to watch, unless `spec` has a selector: `worker`, the default, `master` or `edge`.
    role: Text,
    /// The MachineHealthCheck's spec.
    spec: Field<HealthCheckSpec>,
}

#[derive(Clone, Default)]
pub struct Settings {
    pub strict: bool,
    pub suppressions: Vec<Suppression>,
    pub health_checks: Arc<[HealthCheck]>,
    pub fleet: Fleet,
}

#[derive(Clone)]
pub struct HealthCheck {
    pub name: String,
    pub spec: Value,
    /// What the rules find in it alone.
    findings: Vec<Finding>,
    summary: Option<HealthCheckSummary>,
}

impl Settings {
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let path = match path {
            Some(path) => path,
            None if Path::new(DEFAULT_PATH).exists() => Path::new(DEFAULT_PATH),
            None => return Ok(Self::default()),
        };
        let source = SourceFile::read(path)?;
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let mut settings =
            Self { fleet: Fleet { folder, file: path.to_owned(), ..Fleet::default() }, ..Self::default() };
        for text in source.documents() {
            let document = text.parse()?;
            let mut report = Report::new(document.root());
            settings.add(&mut report);
            // A setting that is not understood must not be passed over.
            if let Some(finding) = report.into_findings().first() {
                refuse!("{}: {}", finding.location.clone().unwrap_or_default(), finding.message);
            }
        }
        Ok(settings)
    }

    fn add(&mut self, report: &mut Report) {
        report_duplicates(report, report.subject, Strictness::ProviderSpec);
        let file: Field<SettingsFile> = decode(report.subject, Strictness::ProviderSpec, report);
        if file.version.is_present() && file.version.value != 1 {
            report.add(&NOT_ALLOWED, &file.version, "this shiftvet reads version 1; upgrade it");
        }
        self.strict |= file.strict.value;
        self.suppressions.extend(file.ignore.iter().map(|ignore| Suppression {
            rule: ignore.rule.value.clone(),
            reason: ignore.reason.trim().to_owned(),
            scope: SuppressionScope::Matching { file: ignore.file.value.clone(), field: ignore.field.value.clone() },
            location: report.locate(&ignore.rule),
        }));
        self.fleet.exclude.extend(file.exclude.iter().map(|pattern| pattern.value.clone()));
        self.fleet.vars.extend(read_vars(&file.vars, report));
        self.fleet.add_accounts(&file.accounts, report);
        self.fleet.add_clusters(&file.clusters, report);
        check_unique(file.machine_health_checks.iter().map(|entry| &entry.name), report);
        let mut health_checks = self.health_checks.to_vec();
        for entry in file.machine_health_checks.iter() {
            entry.check(report);
            if let Some(spec) = report.node(&entry.spec) {
                health_checks.push(HealthCheck::new(entry, spec));
            }
        }
        self.health_checks = health_checks.into();
    }
}

impl HealthCheckEntry {
    fn check(&self, report: &mut Report) {
        let Self { name, role, spec } = self;
        if report.require(name) {
            report.allow(name, is_subdomain(name) && name.len() <= MAX_LABEL_LENGTH, "a lower-case DNS name");
        }
        report.allow(role, ["worker", "master", "edge"].contains(&role.as_str()), "worker, master or edge");
        report.require_present(spec);
    }
}

impl HealthCheck {
    fn new(entry: &HealthCheckEntry, spec: Node) -> Self {
        // What its rules find is wrong input, to be reported with the rest, and not a reason to stop.
        let mut report = Report::new(spec);
        let mut spec: Field<HealthCheckSpec> = decode(spec, Strictness::ProviderSpec, &mut report);
        if spec.selector.is_absent() {
            let role = entry.role.if_non_empty().map_or("worker", |role| role);
            let match_labels = label_map(&[(ROLE_LABEL, role)]);
            spec.selector = spec.selector.with_default(Selector { match_labels, ..Selector::default() });
        }
        let summary = health_check::check(&spec, &mut report);
        Self { name: entry.name.value.clone(), spec: without_nulls(&spec), findings: report.into_findings(), summary }
    }

    /// What the rules for any MachineHealthCheck find, against the machines of a plan.
    pub fn check(&self, plan: &InstallPlan) -> Vec<Finding> {
        let mut findings = self.findings.clone();
        if let Some(summary) = &self.summary {
            let machines = planned_machines(plan);
            let counts = machines.iter().map(|(labels, count, _)| (labels, *count)).collect();
            findings.extend(summary.check(&counts));
            let slow = machines.iter().filter(|(.., role)| plan.slow_roles.contains(role));
            findings.extend(summary.check_startup_time(&slow.map(|(labels, count, _)| (labels, *count)).collect()));
        }
        findings
    }
}

/// The labels, number and role of the masters, and of each MachineSet's machines.
fn planned_machines(plan: &InstallPlan) -> Vec<(Labels, i64, Role)> {
    let labels_of = |role: Role| {
        label_map(&[(CLUSTER_LABEL, &plan.infra_id), (ROLE_LABEL, role.name()), (TYPE_LABEL, role.name())])
    };
    let mut machines = vec![(Labels::new(&labels_of(Role::Master)), plan.masters.len() as i64, Role::Master)];
    for set in &plan.sets {
        let mut labels = labels_of(set.role);
        labels.insert(SET_LABEL.into(), Text::derived(&set.name));
        machines.push((Labels::new(&labels), set.replicas.value, set.role));
    }
    machines
}

fn label_map(labels: &[(&str, &str)]) -> StringMap {
    let map: BTreeMap<_, _> = labels.iter().map(|&(key, value)| (key.to_owned(), Text::derived(value))).collect();
    Field::derived(map)
}
