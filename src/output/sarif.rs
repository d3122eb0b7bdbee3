//! SARIF 2.1.0, for code-scanning services.

use std::collections::BTreeMap;
use std::iter::once;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::json::list;
use super::streamed::Streamed;
use super::{definitions, full_message, unverified_message};
use crate::check::{Outcome, Status};
use crate::finding::Rule;
use crate::yaml::Location;

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'*').remove(b'-').remove(b'.').remove(b'_');

pub fn document(outcome: &Outcome) -> Streamed<'_> {
    let used: BTreeMap<_, _> = outcome.findings().iter().map(|finding| (finding.rule.id, finding.rule)).collect();
    let describe = |rule: &&Rule| {
        json!({
            "id": rule.id,
            "shortDescription": {"text": rule.finds},
            "fullDescription": {"text": format!("{} {}", rule.finds, rule.breaks)},
            "help": {"text": rule.fix},
            "defaultConfiguration": {"level": rule.severity},
        })
    };
    let rules: Value = used.values().map(describe).collect();
    // GitHub refuses a result without a location, so one about the whole run points at the first input.
    let planned = outcome.plans().iter().flat_map(|plan| &plan.machines).map(|machine| &machine.file);
    let first_file = planned.chain(outcome.objects().iter().map(|object| &object.file)).next();
    let first_file = first_file.or(outcome.listings().first().map(|listing| &listing.file));
    let start = first_file.map(|file| Location { file: file.clone(), line: 1, column: 1, ..Location::default() });
    let results = outcome.findings().iter().map(move |finding| {
        json!({
            "ruleId": finding.rule.id,
            "ruleIndex": used.keys().position(|id| *id == finding.rule.id),
            "level": finding.severity,
            "message": {"text": full_message(finding)},
            "locations": finding.location.as_ref().or(start.as_ref()).into_iter().map(location).collect::<Vec<_>>(),
        })
    });
    let notifications = outcome.unverified().iter().map(|entry| {
        json!({
            "level": if entry.blocking { "error" } else { "note" },
            "message": {"text": unverified_message(entry)},
            "locations": entry.location.iter().map(location).collect::<Vec<_>>(),
        })
    });
    let notices = definitions::notices(outcome)
        .map(|(at, message)| json!({"level": "note", "message": {"text": message}, "locations": [location(&at)]}));
    let is_successful = matches!(outcome.status(), Status::Passed | Status::Wrong);
    let invocation = Streamed::object(
        json!({"executionSuccessful": is_successful}),
        [("toolExecutionNotifications", list(notifications.chain(notices)))],
    );
    let tool = json!({"driver": {"name": "shiftvet", "version": env!("CARGO_PKG_VERSION"), "rules": rules}});
    let lists = [("invocations", Streamed::list(once(invocation))), ("results", list(results))];
    let run = Streamed::object(json!({"tool": tool, "columnKind": "unicodeCodePoints"}), lists);
    let schema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
    Streamed::object(json!({"$schema": schema, "version": "2.1.0"}), [("runs", Streamed::list(once(run)))])
}

fn location(at: &Location) -> Value {
    let path = utf8_percent_encode(at.file.trim_start_matches("./"), ESCAPED_IN_PATH).to_string();
    let uri = if path.starts_with('/') { format!("file://{path}") } else { path };
    let fields = if at.field.is_empty() { json!([]) } else { json!([{"fullyQualifiedName": at.field}]) };
    json!({
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": at.line, "startColumn": at.column}},
        "logicalLocations": fields,
    })
}
