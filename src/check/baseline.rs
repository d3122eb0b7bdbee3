//! The faults that an object had before a change. They do not count against the change.

use serde_json::Value;

use super::{Outcome, Results};
use crate::finding::{Finding, RuleId};
use crate::yaml::Location;

#[cfg_attr(not(feature = "cluster"), allow(dead_code))]
pub struct Baseline<'a> {
    pub before: &'a Value,
    pub after: &'a Value,
    /// Checks `before`. It is called only if the change would otherwise fail, since it may put questions to the cloud.
    pub check_earlier: &'a dyn Fn() -> Results,
}

impl Baseline<'_> {
    pub(super) fn mark_existing(&self, earlier: &Outcome, findings: &mut [Finding]) {
        let failing = earlier.findings().iter().filter(|finding| earlier.fails_the_run(finding));
        let mut known: Vec<Identity> = failing.map(|finding| Identity::of(finding, self.before)).collect();
        for finding in findings {
            let identity = Identity::of(finding, self.after);
            // Each old fault excuses one new one, so that a copy of a mistake still fails.
            if let Some(position) = known.iter().position(|old| *old == identity) {
                known.swap_remove(position);
                finding.existed_before = true;
            }
        }
    }
}

/// What makes a finding the same one after an edit, which may have moved it in its list.
#[derive(PartialEq)]
struct Identity {
    rule: RuleId,
    keys: Vec<String>,
    /// The value at its place, and then at the related ones, since a finding about two fields sits on only one of them.
    values: Vec<Value>,
}

impl Identity {
    fn of(finding: &Finding, object: &Value) -> Self {
        let scalar_at = |at: &Location| {
            let value = at.field.value_in(object);
            (!value.is_object() && !value.is_array() && !value.is_null()).then(|| value.clone())
        };
        // A block changes with any member of it, so there the message stands for the value.
        let own =
            finding.location.as_ref().and_then(scalar_at).unwrap_or_else(|| without_indexes(&finding.message).into());
        let related = finding.related.iter().filter_map(|(at, _)| scalar_at(at));
        Self {
            rule: finding.rule.id,
            keys: finding.location.iter().flat_map(|at| at.field.keys()).map(str::to_owned).collect(),
            values: std::iter::once(own).chain(related).collect(),
        }
    }
}

fn without_indexes(text: &str) -> String {
    let mut parts = text.split('[');
    let head = parts.next().unwrap_or_default().to_owned();
    parts.fold(head, |text, part| text + "[" + part.trim_start_matches(|c: char| c.is_ascii_digit()))
}
