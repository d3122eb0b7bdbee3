//! shiftvet.yaml: settings that install-config cannot hold, since the installer refuses unknown keys.

use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::decode::{Strictness, decode, report_duplicates};
use crate::error::{Result, refuse};
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::finding::suppression::{Suppression, SuppressionScope};
use crate::finding::{Finding, Report};
use crate::openshift::Role;
use crate::openshift::machine_api::names::is_subdomain;
use crate::openshift::machine_api::rules::health_check::{self, HealthCheckSummary};
use crate::openshift::machine_api::rules::machine::check_unique;
use crate::openshift::machine_api::{HealthCheckSpec, Labels, ROLE_LABEL, Selector, TYPE_LABEL};
use crate::provider::InstallPlan;
use crate::yaml::{Field, Flag, Int, List, SourceFile, StringMap, Text, without_nulls};

const DEFAULT_PATH: &str = "shiftvet.yaml";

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

#[derive(Default)]
pub struct Settings {
    pub strict: bool,
    pub suppressions: Vec<Suppression>,
    pub health_checks: Arc<[HealthCheck]>,
}

#[derive(Clone)]
pub struct HealthCheck {
    pub name: String,
    pub spec: Value,
    findings: Vec<Finding>,
    watch: Option<HealthCheckSummary>,
}

impl Settings {
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.or(Some(Path::new(DEFAULT_PATH)).filter(|path| path.exists())) else {
            return Ok(Self::default());
        };
        let source = SourceFile::read(path)?;
        let mut settings = Self::default();
        for chunk in source.documents() {
            let document = chunk.parse()?;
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
        check_unique(file.machine_health_checks.iter().map(|entry| &entry.name), report);
        let added = file.machine_health_checks.iter().filter_map(|entry| HealthCheck::new(entry, report));
        self.health_checks = self.health_checks.iter().cloned().chain(added).collect();
    }
}

fn role_labels(role: &str, keys: &[&str]) -> StringMap {
    Field::derived(
        keys.iter().map(|key| ((*key).to_owned(), Text::derived(role))).collect::<std::collections::BTreeMap<_, _>>(),
    )
}

impl HealthCheck {
    fn new(entry: &HealthCheckEntry, settings: &mut Report) -> Option<Self> {
        let HealthCheckEntry { name, role, spec } = entry;
        _ = settings.require(name)
            && settings.allow(name, is_subdomain(name) && name.len() <= 63, "a lower-case DNS name");
        settings.allow(role, ["worker", "master", "edge"].contains(&role.as_str()), "worker, master or edge");
        settings.require_present(spec);
        // What its rules find is wrong input, to be reported with the rest, and not a reason to stop.
        let node = settings.node(spec)?;
        let mut report = Report::new(node);
        let mut spec: Field<HealthCheckSpec> = decode(node, Strictness::ProviderSpec, &mut report);
        if spec.selector.is_absent() {
            let match_labels = role_labels(role.if_non_empty().map_or("worker", |role| role), &[ROLE_LABEL]);
            spec.selector = spec.selector.with_default(Selector { match_labels, ..Selector::default() });
        }
        let watch = health_check::check(&spec, &mut report);
        Some(Self { name: name.value.clone(), spec: without_nulls(&spec), findings: report.into_findings(), watch })
    }

    /// What the rules for any MachineHealthCheck find, against the machines of a plan.
    pub fn check(&self, plan: &InstallPlan) -> Vec<Finding> {
        let of_role = |role: Role| {
            let mut labels = role_labels(role.name(), &[ROLE_LABEL, TYPE_LABEL]);
            labels.insert(crate::openshift::machine_api::CLUSTER_LABEL.into(), Text::derived(&plan.infra_id));
            labels
        };
        let mut machines = vec![(Labels::new(&of_role(Role::Master)), plan.masters.len() as i64)];
        for set in &plan.sets {
            let mut labels = of_role(set.role);
            labels.insert(crate::openshift::machine_api::SET_LABEL.into(), Text::derived(&set.name));
            machines.push((Labels::new(&labels), set.replicas.value));
        }
        let machines = machines.iter().map(|(labels, count)| (labels, *count)).collect();
        self.findings.iter().cloned().chain(self.watch.as_ref().and_then(|watch| watch.check(&machines))).collect()
    }
}
