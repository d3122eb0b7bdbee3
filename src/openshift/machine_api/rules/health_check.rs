//! Rules about a MachineHealthCheck.

use serde_json::Value;

pub use super::watched_machines::{HealthCheckSummary, MachineCounts};
use crate::finding::schema_rules::NOT_ALLOWED;
use crate::finding::{Report, Rule, rules, suggest};
use crate::openshift::machine_api::duration::{is_duration, seconds_in};
use crate::openshift::machine_api::{HealthCheckSpec, ROLE_LABEL, UnhealthyCondition};
use crate::yaml::{Field, Text};

rules! {
    MAX_UNHEALTHY = Error "health-check-max-unhealthy" {
        finds: "A `maxUnhealthy` that is neither a count nor a percentage.",
        breaks: "The API server refuses it. Where it was stored all the same, all remediation is blocked.",
        fix: "Use a whole number, or a percentage from 0% to 100%.",
    }
    DURATION = Error "health-check-duration" {
        finds: "A timeout that is not a Go duration, such as `1d` or `300`.",
        breaks: "The API server refuses it, or stores what the controller cannot read.",
        fix: "Use a number with a unit up to hours: `300s`, `10m`, `24h`.",
    }
    NEVER_ACTS = Warning "health-check-never-acts" {
        finds: "A limit that is or rounds to zero, a condition that no Node reports, or a selector that matches none of the machines given.",
        breaks: "Unhealthy machines are never replaced.",
        fix: "Raise the limit, or correct the spelling.",
    }
    TOO_EAGER = Warning "health-check-too-eager" {
        finds: "An empty selector, a condition without a timeout, or one that holds for healthy Nodes.",
        breaks: "Machines that were not meant, the control plane among them, can be deleted.",
        fix: "Select a role or a MachineSet, and give each condition a timeout.",
    }
    SLOW_START = Warning "health-check-startup-timeout" {
        finds: "A `nodeStartupTimeout` of 10 minutes, the default, or less, over AWS's metal instances.",
        breaks: "They can take longer to start, and are then replaced again and again.",
        fix: "Set `nodeStartupTimeout: 25m`.",
    }
}

const DEFAULT_STARTUP_SECONDS: f64 = 600.0;

const CONDITIONS: [&str; 5] = ["Ready", "MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"];

/// `None` if the selector cannot be used.
pub fn check(spec: &HealthCheckSpec, report: &mut Report) -> Option<HealthCheckSummary> {
    let percentage = check_limit(&spec.max_unhealthy, report);
    let startup = &spec.node_startup_timeout;
    if startup.as_str() != "0" {
        check_duration(startup, report);
    }
    if spec.unhealthy_conditions.is_present() && spec.unhealthy_conditions.is_empty() {
        report.add(&NOT_ALLOWED, &spec.unhealthy_conditions, "is empty; at least one condition is required");
    }
    for condition in spec.unhealthy_conditions.iter() {
        check_condition(condition, report);
    }
    if !spec.selector.check(report) {
        return None;
    }
    if spec.selector.is_empty() && !report.may_have_more_keys(&spec.selector.match_labels) {
        let text = "is empty, so it selects every Machine, the control plane included";
        report.add(&TOO_EAGER, &spec.selector, text).help(format!("select by {ROLE_LABEL}"));
    }
    let percentage = percentage.map(|percentage| (percentage, report.locate(&spec.max_unhealthy)));
    Some(HealthCheckSummary {
        selector: spec.selector.value.clone(),
        selector_at: report.locate(&spec.selector),
        percentage,
        short_startup_at: waits_briefly(startup).then(|| report.locate(startup)),
    })
}

/// Zero turns the timeout off.
fn waits_briefly(timeout: &Text) -> bool {
    timeout.is_absent()
        || seconds_in(timeout).is_some_and(|seconds| seconds > 0.0 && seconds <= DEFAULT_STARTUP_SECONDS)
}

/// A value of `maxUnhealthy`.
#[derive(Debug, PartialEq)]
enum Limit {
    Count(i64),
    Percentage(i64),
}

impl Limit {
    fn parse(value: &Value) -> Option<Self> {
        let Some(text) = value.as_str() else {
            let whole_number = value.as_f64().filter(|number| number.fract() == 0.0)?;
            return Some(Self::Count(whole_number as i64));
        };
        match text.strip_suffix('%') {
            None => parse_digits(text).map(Self::Count),
            Some(digits) if digits.len() <= 2 || digits == "100" => parse_digits(digits).map(Self::Percentage),
            Some(_) => None,
        }
    }
}

/// The schema allows any number of digits, and no sign.
fn parse_digits(text: &str) -> Option<i64> {
    if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    Some(text.parse().unwrap_or(i64::MAX))
}

/// Returns the limit if it is a percentage above zero.
fn check_limit(limit: &Field<Value>, report: &mut Report) -> Option<i64> {
    if !limit.is_present() {
        return None;
    }
    let shown = if limit.is_array() || limit.is_object() { "this".into() } else { limit.value.to_string() };
    match Limit::parse(limit) {
        None => {
            let text = format!(
                "{shown} is not allowed, and remediation would be blocked; it must be a whole number or a percentage from 0% to 100%"
            );
            report.add(&MAX_UNHEALTHY, limit, text).help("write a count such as 1, or a percentage such as 40%");
            None
        }
        Some(Limit::Count(..=0) | Limit::Percentage(0)) => {
            let text = format!("{shown} allows zero unhealthy machines, so remediation is always blocked");
            report.add(&NEVER_ACTS, limit, text);
            None
        }
        Some(Limit::Count(_)) => None,
        Some(Limit::Percentage(percentage)) => Some(percentage),
    }
}

fn check_duration(field: &Text, report: &mut Report) {
    if field.is_present() && !is_duration(field) {
        let help = "write a number and one of the units ns, us, ms, s, m and h, such as 300s or 1h30m";
        report_unless_mistyped(&DURATION, field, "is not a duration", help, report);
    }
}

/// A number or a boolean has been reported by decoding, and that finding gets the `help` instead.
fn report_unless_mistyped(rule: &'static Rule, field: &Text, fault: &str, help: &str, report: &mut Report) {
    match report.mistyped(field) {
        Some(draft) => draft.help(help),
        None => report.add(rule, field, format!("{field} {fault}")).help(help),
    };
}

fn check_condition(condition: &UnhealthyCondition, report: &mut Report) {
    let UnhealthyCondition { kind, status, timeout } = condition;
    for field in [kind, status] {
        if field.is_absent() {
            report.add(&NEVER_ACTS, field, "is missing, so this condition never matches");
        }
        report.allow(field, !field.is_empty(), "a word");
    }
    if let Some(meant) = suggest::misspelling_of(kind, CONDITIONS).filter(|meant| *meant != kind.as_str()) {
        report.add(&NEVER_ACTS, kind, format!("{kind} never matches; did you mean {meant:?}?"));
    } else if kind.as_str() == "NotReady" {
        report.add(&NEVER_ACTS, kind, format!("{kind} never matches")).help("use type Ready with status \"False\"");
    }
    if status.is_non_empty() && !["True", "False", "Unknown"].contains(&status.as_str()) {
        let help = "use \"True\", \"False\" or \"Unknown\"";
        report_unless_mistyped(&NEVER_ACTS, status, "never matches", help, report);
    } else if kind.as_str() == "Ready" && status.as_str() == "True" {
        report.add(&TOO_EAGER, status, "\"True\" makes every ready Node count as unhealthy");
    }
    if timeout.is_absent() {
        report.add(&TOO_EAGER, timeout, "is missing, so a machine is deleted the moment that the condition appears");
    }
    check_duration(timeout, report);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_limit_is_a_whole_number_or_a_percentage_up_to_100() {
        for (value, expected) in [
            (json!(2), Limit::Count(2)),
            (json!(2.0), Limit::Count(2)),
            (json!("2"), Limit::Count(2)),
            (json!("05%"), Limit::Percentage(5)),
            (json!("100%"), Limit::Percentage(100)),
        ] {
            assert_eq!(Limit::parse(&value), Some(expected));
        }
        for value in [json!(0.4), json!("101%"), json!("%"), json!("-1"), json!("4 %"), json!(true)] {
            assert_eq!(Limit::parse(&value), None, "{value}");
        }
    }
}
