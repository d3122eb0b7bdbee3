//! The faults that an object had before a change. They do not count against the change.

use std::collections::HashMap;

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
        let mut known: HashMap<Identity, usize> = HashMap::new();
        failing.for_each(|finding| *known.entry(Identity::of(finding, self.before)).or_default() += 1);
        for finding in findings {
            // Each old fault excuses one new one, so that a copy of a mistake still fails.
            if let Some(left @ 1..) = known.get_mut(&Identity::of(finding, self.after)) {
                *left -= 1;
                finding.existed_before = true;
            }
        }
    }
}

/// What makes a finding the same one after an edit, which may have moved it in its list.
#[derive(PartialEq, Eq, Hash)]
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::clouds::Basis;
    use crate::finding::Severity;
    use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
    use crate::openshift::Release;

    fn at(path: &str) -> Location {
        Location { field: path.into(), ..Location::default() }
    }

    fn error_at(path: &str) -> Finding {
        Finding::new(&NOT_ALLOWED, Some(at(path)), "is wrong")
    }

    /// For each of the `new` findings, whether the `old` ones excuse it.
    fn excused(before: Value, old: Vec<Finding>, after: Value, mut new: Vec<Finding>) -> Vec<bool> {
        let earlier = Outcome {
            results: Results::of_findings(old),
            unverified: Vec::new(),
            suppressed: Vec::new(),
            release: Release::NEWEST,
            basis: Basis::Offline,
            strict: false,
            offline: true,
            clusters: Vec::new(),
            base: None,
        };
        Baseline { before: &before, after: &after, check_earlier: &Results::default }.mark_existing(&earlier, &mut new);
        new.iter().map(|finding| finding.existed_before).collect()
    }

    #[test]
    fn a_fault_may_move_in_its_list_but_not_be_copied_or_changed() {
        let before = json!({"zones": ["bad"]});
        let after = json!({"zones": ["worse", "bad", "bad"]});
        let new = vec![error_at("zones.0"), error_at("zones.1"), error_at("zones.2")];
        assert_eq!(excused(before, vec![error_at("zones.0")], after, new), [false, true, false]);
    }

    #[test]
    fn the_same_value_under_another_rule_or_key_is_a_new_fault() {
        let object = json!({"zone": "bad", "size": "bad"});
        let new = vec![Finding { rule: &REQUIRED, ..error_at("zone") }, error_at("size"), error_at("zone")];
        assert_eq!(excused(object.clone(), vec![error_at("zone")], object, new), [false, false, true]);
    }

    #[test]
    fn a_fault_about_two_fields_is_new_when_the_related_one_changes() {
        let conflict = || vec![Finding { related: vec![(at("size"), String::new())], ..error_at("zone") }];
        let with_size = |size: &str| json!({"zone": "a", "size": size});
        assert_eq!(excused(with_size("small"), conflict(), with_size("small"), conflict()), [true]);
        assert_eq!(excused(with_size("small"), conflict(), with_size("large"), conflict()), [false]);
    }

    #[test]
    fn a_fault_in_a_block_is_known_by_its_message() {
        let before = json!({"disks": [{"size": 1}]});
        let after = json!({"disks": [{"size": 5}, {"size": 2}]});
        let new = vec![Finding::new(&NOT_ALLOWED, Some(at("disks.0")), "is wrong otherwise"), error_at("disks.1")];
        assert_eq!(excused(before, vec![error_at("disks.0")], after, new), [false, true]);
    }

    #[test]
    fn an_old_warning_excuses_no_error() {
        let object = json!({"zone": "bad"});
        let warning = Finding { severity: Severity::Warning, ..error_at("zone") };
        assert_eq!(excused(object.clone(), vec![warning], object, vec![error_at("zone")]), [false]);
    }
}
