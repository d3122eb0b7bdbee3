//! Rules about a MachineHealthCheck.

use std::collections::HashMap;

use serde_json::Value;

use crate::finding::schema_rules::NOT_ALLOWED;
use crate::finding::{Finding, Report, rules, suggest};
use crate::openshift::machine_api::{HealthCheckSpec, Labels, ROLE_LABEL, Selector, TYPE_LABEL, UnhealthyCondition};
use crate::yaml::{Field, Location, Text};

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
}

const CONDITIONS: [&str; 5] = ["Ready", "MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"];
/// Labels that controllers add to a running Machine, and that a template therefore lacks.
const ADDED_LATER: [&str; 4] = ["instance-type", "region", "zone", "interruptible-instance"];

/// What is kept of a health check until the machines that it selects are known.
#[derive(Clone)]
pub struct HealthCheckSummary {
    selector: Selector,
    selector_at: Location,
    percentage: Option<(i64, Location)>,
}

pub fn check(spec: &HealthCheckSpec, report: &mut Report) -> Option<HealthCheckSummary> {
    let percentage = check_limit(&spec.max_unhealthy, report);
    let startup = &spec.node_startup_timeout;
    if startup.as_str() != "0" {
        check_duration(startup, report);
    }
    if spec.unhealthy_conditions.is_present() && spec.unhealthy_conditions.is_empty() {
        report.add(&NOT_ALLOWED, &spec.unhealthy_conditions, "is empty; at least one condition is required");
    }
    spec.unhealthy_conditions.iter().for_each(|condition| check_condition(condition, report));
    if !spec.selector.check(report) {
        return None;
    }
    if spec.selector.is_empty() {
        let text = "is empty, so it selects every Machine, the control plane included";
        report.add(&TOO_EAGER, &spec.selector, text).help(format!("select by {ROLE_LABEL}"));
    }
    let percentage = percentage.map(|share| (share, report.locate(&spec.max_unhealthy)));
    Some(HealthCheckSummary {
        selector: spec.selector.value.clone(),
        selector_at: report.locate(&spec.selector),
        percentage,
    })
}

/// Returns the limit if it is a percentage above zero.
fn check_limit(limit: &Field<Value>, report: &mut Report) -> Option<i64> {
    let digits = |text: &str| {
        (!text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())).then(|| text.parse().unwrap_or(i64::MAX))
    };
    let (count, percentage) = match &limit.if_present()?.value {
        Value::String(text) => {
            (digits(text), text.strip_suffix('%').filter(|it| it.len() <= 2 || *it == "100").and_then(digits))
        }
        other => (other.as_f64().filter(|count| count.fract() == 0.0).map(|count| count as i64), None),
    };
    let shown = if limit.is_array() || limit.is_object() { "this".into() } else { limit.value.to_string() };
    match count.or(percentage) {
        None => {
            let text = format!(
                "{shown} is not allowed, and remediation would be blocked; it must be a whole number or a percentage from 0% to 100%"
            );
            report.add(&MAX_UNHEALTHY, limit, text).help("write a count such as 1, or a percentage such as 40%");
        }
        Some(..=0) => {
            _ = report.add(
                &NEVER_ACTS,
                limit,
                format!("{shown} allows zero unhealthy machines, so remediation is always blocked"),
            )
        }
        Some(_) => {}
    }
    percentage.filter(|share| *share > 0)
}

fn check_duration(field: &Text, report: &mut Report) {
    if field.is_present() && !is_duration(field) {
        let help = "write a number and one of the units ns, us, ms, s, m and h, such as 300s or 1h30m";
        match report.mistyped(field) {
            Some(draft) => draft.help(help),
            None => report.add(&DURATION, field, format!("{field} is not a duration")).help(help),
        };
    }
}

fn is_duration(mut text: &str) -> bool {
    let skip_digits =
        |text: &'_ str| Some(text.bytes().take_while(u8::is_ascii_digit).count()).filter(|count| *count > 0);
    loop {
        let Some(whole) = skip_digits(text) else { return false };
        let fraction = text[whole..].strip_prefix('.').and_then(skip_digits).map_or(0, |count| count + 1);
        let rest = &text[whole + fraction..];
        match ["ns", "us", "µs", "ms", "s", "m", "h"].iter().find_map(|unit| rest.strip_prefix(unit)) {
            Some("") => return true,
            Some(more) => text = more,
            None => return false,
        }
    }
}

fn check_condition(condition: &Field<UnhealthyCondition>, report: &mut Report) {
    let UnhealthyCondition { kind, status, timeout } = &condition.value;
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
        match report.mistyped(status) {
            Some(draft) => draft.help(help),
            None => report.add(&NEVER_ACTS, status, format!("{status} never matches")).help(help),
        };
    } else if (kind.as_str(), status.as_str()) == ("Ready", "True") {
        report.add(&TOO_EAGER, status, "\"True\" makes every ready Node count as unhealthy");
    }
    if timeout.is_absent() {
        report.add(&TOO_EAGER, timeout, "is missing, so a machine is deleted the moment that the condition appears");
    }
    check_duration(timeout, report);
}

/// The machines given, as their labels and their count, by each label that they have.
#[derive(Default)]
pub struct MachineCounts<'a> {
    all: Vec<(&'a Labels, i64)>,
    by_label: HashMap<Label<'a>, Vec<(&'a Labels, i64)>>,
}

impl<'a> FromIterator<(&'a Labels, i64)> for MachineCounts<'a> {
    fn from_iter<I: IntoIterator<Item = (&'a Labels, i64)>>(machines: I) -> Self {
        let mut census = Self { all: machines.into_iter().collect(), by_label: HashMap::new() };
        for machine in &census.all {
            machine.0.pairs().for_each(|label| census.by_label.entry(label).or_default().push(*machine));
        }
        census
    }
}

/// A key as [`Labels::shorten`] gives it, and a value.
type Label<'a> = ([&'a str; 2], &'a str);

impl HealthCheckSummary {
    pub fn check<'a>(&'a self, census: &MachineCounts<'a>) -> Option<Finding> {
        let added_later =
            |key: &str| key.strip_prefix("machine.openshift.io/").is_some_and(|name| ADDED_LATER.contains(&name));
        let selects = |labels: &Labels| {
            self.selector.misses(|key| labels.get(key)).all(|(key, _)| added_later(key) && labels.get(key).is_none())
        };
        let with = |(key, value): (&'a str, &'a str)| {
            census.by_label.get(&(Labels::shorten(key), value)).map_or(&[][..], Vec::as_slice)
        };
        let required = self.selector.match_labels.iter().filter(|(key, _)| !added_later(key));
        let machines = required.map(|(key, value)| with((key, value))).min_by_key(|it| it.len()).unwrap_or(&census.all);
        let selected: Vec<i64> =
            machines.iter().filter(|(labels, _)| selects(labels)).map(|(_, count)| *count).collect();
        let is_master = |key: &str| [ROLE_LABEL, TYPE_LABEL].contains(&key).then_some("master");
        let for_masters = !self.selector.is_empty() && self.selector.first_miss(is_master).is_none();
        let masters_given = !with((ROLE_LABEL, "master")).is_empty();
        if selected.is_empty() && !census.all.is_empty() && (masters_given || !for_masters) {
            let text = "matches none of the Machines and MachineSets given";
            return Some(Finding::new(&NEVER_ACTS, Some(self.selector_at.clone()), text));
        }
        let (share, at) = self.percentage.clone()?;
        let (count, basis) = match selected.iter().sum() {
            0 if selected.is_empty() => (3, "a pool of the default 3 machines".to_owned()),
            0 => return None,
            count => (count, format!("the {} selected", suggest::count(count as usize, "machine"))),
        };
        (share * count < 100).then(|| {
            let text = format!("{share}% of {basis} rounds down to zero, so remediation would be blocked");
            Finding::new(&NEVER_ACTS, Some(at), text)
                .with_help(format!("use 1, or at least {}%", (100 + count - 1) / count))
        })
    }
}
