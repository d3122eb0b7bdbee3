//! The JSON report. Its fields are a promise: add, never rename or remove.

use serde_json::{Value, json};

use crate::finding::Finding;
use crate::judge::Outcome;
use crate::source::secrets::scrub;

pub fn document(outcome: &Outcome) -> Value {
    let machines: Vec<_> = outcome.blueprints.iter().flat_map(|blueprint| &blueprint.machines).collect();
    let mut document = json!({
        "version": 1,
        "findings": outcome.findings.iter().map(finding).collect::<Vec<_>>(),
        "unverified": outcome.unverified,
        "machines": machines,
        "summary": {
            "errors": outcome.errors(),
            "warnings": outcome.findings.len() - outcome.errors(),
            "suppressed": outcome.suppressed.len(),
            "installConfigs": outcome.configs,
            "objects": outcome.objects.len(),
            "skipped": outcome.skipped,
            "openshiftVersion": outcome.release.to_string(),
            "references": outcome.basis,
        },
    });
    hide_secrets(&mut document);
    document
}

fn finding(finding: &Finding) -> Value {
    let at = finding.location.as_ref();
    let related = finding.related.iter().map(|(at, label)| {
        json!({"message": label, "file": at.file, "line": at.line, "column": at.column, "field": at.field})
    });
    json!({
        "rule": finding.rule.id,
        "severity": finding.severity,
        "message": finding.message,
        "help": finding.help.as_deref().unwrap_or(finding.rule.fix),
        "file": at.map(|at| &at.file),
        "line": at.map(|at| at.line),
        "column": at.map(|at| at.column),
        "field": at.map(|at| &at.field),
        "related": related.collect::<Vec<_>>(),
    })
}

pub fn hide_secrets(value: &mut Value) {
    match value {
        Value::String(text) => *text = scrub(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(hide_secrets),
        Value::Object(fields) => fields.values_mut().for_each(hide_secrets),
        _ => {}
    }
}
