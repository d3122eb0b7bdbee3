//! The JSON report. Its fields are a promise: add, never rename or remove.

use std::borrow::Cow;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Value, json};

use super::streamed::Streamed;
use crate::check::changes::{Action, Change};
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
    /// What `plan` foresees. No other command has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<Vec<JsonChange<'a>>>,
    /// Each quota that the machines draw on.
    quota: Vec<&'a QuotaRow>,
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
    #[serde(skip)]
    pub quota: &'a [QuotaRow],
    pub notes: &'a [String],
}

#[derive(Serialize, JsonSchema)]
struct JsonChange<'a> {
    /// Its name in the settings; without them its infra ID, or for an install-config or in Hive its name.
    cluster: &'a str,
    kind: &'a str,
    name: &'a str,
    action: Action,
    /// The change in number, signed; for `replace`, how many. Null if it is not known.
    machines: Option<i64>,
    description: &'a str,
    /// The fields of its template that differ.
    fields: &'a [String],
    /// Null for a definition that is gone.
    file: Option<&'a str>,
    line: Option<u32>,
    /// For a `replace` that could be forecast, as `cpms` gives it.
    rollout: &'a [Replacement],
    /// What the forecast assumes.
    notes: &'a [String],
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
    /// In `plan`: the base has it too, so it is a warning, and does not fail the run.
    #[serde(rename = "existedBefore", skip_serializing_if = "Option::is_none")]
    existed_before: Option<bool>,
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
pub fn document<'a>(outcome: &'a Outcome, change: Option<ControlPlaneChange>) -> Streamed<'a> {
    let report = JsonReport {
        version: 1,
        findings: Vec::new(),
        unverified: Vec::new(),
        definitions: Vec::new(),
        clusters: outcome.clusters().iter().map(JsonCluster::new).collect(),
        machines: outcome.machines().flat_map(|(_, machines)| machines).collect(),
        changes: outcome.base().map(|_| outcome.changes().iter().map(JsonChange::new).collect()),
        quota: change.as_ref().map_or_else(|| outcome.quota(), |change| change.quota.iter().collect()),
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
    let lists = [
        ("findings", list(outcome.findings().iter().map(JsonFinding::new))),
        ("unverified", list(outcome.unverified().iter().map(JsonUnverified::new))),
        ("definitions", list(outcome.listings().iter().map(JsonDefinition::new))),
    ];
    Streamed::object(document, lists)
}

/// Each item loses its secrets.
pub(super) fn list<'a>(items: impl Iterator<Item = impl Serialize + 'a> + 'a) -> Streamed<'a> {
    Streamed::list(items.map(|item| {
        let mut value = json!(item);
        hide_secrets(&mut value);
        Streamed::Whole(value)
    }))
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
            existed_before: finding.existed_before.then_some(true),
            cluster: finding.cluster.as_deref(),
        }
    }
}

impl<'a> JsonChange<'a> {
    fn new(change: &'a Change) -> Self {
        Self {
            cluster: &change.cluster,
            kind: change.name.kind.name(),
            name: &change.name.name,
            action: change.action,
            machines: change.number(),
            description: &change.description,
            fields: &change.fields,
            file: change.at.as_ref().map(|at| &*at.file),
            line: change.at.as_ref().map(|at| at.line),
            rollout: change.forecast.as_ref().map_or(&[], |forecast| &forecast.rollout),
            notes: &change.notes,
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

fn hide_secrets(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(scrubbed) = scrub(text) {
                *text = scrubbed;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(hide_secrets),
        Value::Object(fields) => fields.values_mut().for_each(hide_secrets),
        _ => {}
    }
}
