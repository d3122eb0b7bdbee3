//! The JSON report. Its fields are a promise: add, never rename or remove.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Value, json};

use crate::check::forecast::Replacement;
use crate::check::{ClusterBasis, Outcome};
use crate::finding::{Finding, RuleId, Severity, Unverified};
use crate::input::{Judged, Listing};
use crate::provider::PlannedMachine;
use crate::provider::quota::QuotaRow;
use crate::yaml::Location;
use crate::yaml::secrets::scrub;

/// What `--format json` prints.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "shiftvet report")]
struct JsonReport<'a> {
    /// The version of this format: 1.
    version: u32,
    findings: Vec<JsonFinding<'a>>,
    /// What could not be checked.
    unverified: Vec<JsonUnverified<'a>>,
    /// Every definition that was met, and how much of it was judged.
    definitions: Vec<JsonDefinition<'a>>,
    /// What each cluster in the settings was judged against.
    clusters: Vec<JsonCluster<'a>>,
    /// The machines of each install-config, and of each of Hive's pools.
    machines: Vec<&'a PlannedMachine>,
    summary: Summary,
    #[serde(flatten)]
    change: Option<ControlPlaneChange<'a>>,
}

/// What `cpms` adds.
#[derive(Default, Serialize, JsonSchema)]
pub struct ControlPlaneChange<'a> {
    /// The resulting ControlPlaneMachineSet. Null unless the change passed.
    pub manifest: Option<&'a str>,
    /// A merge patch for the current set. Null unless there is one, and the change passed.
    pub patch: Option<&'a Value>,
    pub rollout: &'a [Replacement],
    pub quota: &'a [QuotaRow],
    pub notes: &'a [String],
}

/// Its place is null for a finding about the run as a whole.
#[derive(Serialize, JsonSchema)]
struct JsonFinding<'a> {
    rule: RuleId,
    severity: Severity,
    message: &'a str,
    help: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    column: Option<u32>,
    field: Option<String>,
    related: Vec<Related<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct JsonDefinition<'a> {
    file: &'a str,
    line: u32,
    kind: &'a str,
    name: &'a str,
    cluster: Option<&'a str>,
    judged: Extent,
    /// Why it was not judged whole, and the way out. Empty if it was.
    why: &'a str,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Extent {
    Whole,
    Part,
    No,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct JsonCluster<'a> {
    /// Null for the files that belong to no cluster.
    name: Option<&'a str>,
    openshift_version: String,
    /// Completes "references were …".
    references: String,
}

#[derive(Serialize, JsonSchema)]
struct Related<'a> {
    message: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
}

#[derive(Serialize, JsonSchema)]
struct JsonUnverified<'a> {
    what: &'a str,
    why: String,
    /// A reference, without which nothing is rendered; otherwise advice, such as quota.
    blocking: bool,
    #[serde(flatten)]
    place: Option<Place<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Place<'a> {
    file: &'a str,
    line: u32,
    column: u32,
    field: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Summary {
    errors: usize,
    warnings: usize,
    suppressed: usize,
    install_configs: usize,
    objects: usize,
    /// Documents of other kinds. A file with no sign of a definition counts as one.
    skipped: usize,
    /// In a fleet, this and `references` are those of the first of `clusters`.
    openshift_version: String,
    /// Completes "references were …".
    references: String,
}

pub fn schema() -> Value {
    SchemaSettings::draft07().for_serialize().into_generator().into_root_schema_for::<JsonReport>().to_value()
}

/// The keys come out in alphabetical order.
pub fn document(outcome: &Outcome, change: Option<ControlPlaneChange>) -> Value {
    let report = JsonReport {
        version: 1,
        findings: outcome.findings().iter().map(JsonFinding::new).collect(),
        unverified: outcome.unverified().iter().map(JsonUnverified::new).collect(),
        definitions: outcome.listings().iter().map(JsonDefinition::new).collect(),
        clusters: outcome.clusters().iter().map(JsonCluster::new).collect(),
        machines: outcome.machines().flat_map(|(_, machines)| machines).collect(),
        summary: Summary {
            errors: outcome.errors().count(),
            warnings: outcome.warnings().count(),
            suppressed: outcome.suppressed().len(),
            install_configs: outcome.configs(),
            objects: outcome.objects().len(),
            skipped: outcome.skipped(),
            openshift_version: outcome.release().to_string(),
            references: outcome.basis().to_string(),
        },
        change,
    };
    let mut document = json!(report);
    for (key, value) in document.as_object_mut().into_iter().flatten() {
        // A masked value, once applied, would replace every machine.
        if !["manifest", "patch"].contains(&key.as_str()) {
            hide_secrets(value);
        }
    }
    document
}

impl<'a> JsonFinding<'a> {
    fn new(finding: &'a Finding) -> Self {
        let at = finding.location.as_ref();
        Self {
            rule: finding.rule.id,
            severity: finding.severity,
            message: &finding.message,
            help: finding.help.as_deref().unwrap_or(finding.rule.fix),
            file: at.map(|at| &*at.file),
            line: at.map(|at| at.line),
            column: at.map(|at| at.column),
            field: at.map(|at| at.field.to_string()),
            related: finding.related.iter().map(|(at, message)| Related { message, place: Place::new(at) }).collect(),
            cluster: finding.cluster.as_deref(),
        }
    }
}

impl<'a> JsonDefinition<'a> {
    fn new(listing: &'a Listing) -> Self {
        let Listing { file, line, kind, name, judged, cluster } = listing;
        let extent = match judged {
            Judged::Whole => Extent::Whole,
            Judged::Part { .. } => Extent::Part,
            Judged::No { .. } => Extent::No,
        };
        Self { file, line: *line, kind, name, cluster: cluster.as_deref(), judged: extent, why: judged.why() }
    }
}

impl<'a> JsonCluster<'a> {
    fn new(cluster: &'a ClusterBasis) -> Self {
        let ClusterBasis { name, release, basis } = cluster;
        Self { name: name.as_deref(), openshift_version: release.to_string(), references: basis.to_string() }
    }
}

impl<'a> JsonUnverified<'a> {
    fn new(entry: &'a Unverified) -> Self {
        Self {
            what: &entry.what,
            why: entry.why.to_string(),
            blocking: entry.blocking,
            place: entry.location.as_ref().map(Place::new),
            cluster: entry.cluster.as_deref(),
        }
    }
}

impl<'a> Place<'a> {
    fn new(at: &'a Location) -> Self {
        Self { file: &at.file, line: at.line, column: at.column, field: at.field.to_string() }
    }
}

pub fn hide_secrets(value: &mut Value) {
    match value {
        Value::String(text) => *text = scrub(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(hide_secrets),
        Value::Object(fields) => fields.values_mut().for_each(hide_secrets),
        _ => {}
    }
}
