//! Tells the findings that the plan's own values cause from those of hand edits. The former were given at the config,
//! which passed with them, and are not given again at each file.

use std::collections::HashMap;
use std::sync::Arc;

use crate::check::Outcome;
use crate::finding::{Class, Finding, RuleId};
use crate::yaml::FieldPath;

#[derive(PartialEq, Eq, Hash)]
struct FindingKey {
    file: Arc<str>,
    rule: RuleId,
    field: FieldPath,
    message: String,
}

impl FindingKey {
    fn of(finding: &Finding) -> Option<Self> {
        let at = finding.location.as_ref()?;
        Some(Self {
            file: at.file.clone(),
            rule: finding.rule.id,
            field: at.field.clone(),
            message: finding.message.clone(),
        })
    }
}

/// Removes from `findings` those that the files also get as they are `rendered`, with no hand edit. Each of those
/// excuses one, since a file may have a second document with the same fault.
pub fn remove_planned(findings: &mut Vec<Finding>, rendered: &[Finding], config_outcome: &Outcome) {
    let mut counts: HashMap<FindingKey, usize> = HashMap::new();
    let accepted = rendered.iter().filter(|finding| is_accepted(finding, config_outcome));
    for key in accepted.filter_map(FindingKey::of) {
        *counts.entry(key).or_default() += 1;
    }
    for finding in std::mem::take(findings) {
        match FindingKey::of(&finding).and_then(|key| counts.get_mut(&key)) {
            Some(count) if *count > 0 => *count -= 1,
            _ => findings.push(finding),
        }
    }
}

/// An error needs its like in the config, where it was suppressed or only a warning.
fn is_accepted(finding: &Finding, config_outcome: &Outcome) -> bool {
    if !finding.is_error() {
        return true;
    }
    let of_config = config_outcome.suppressed().iter().chain(config_outcome.findings());
    let mut of_same_rule = of_config.filter(|other| other.rule == finding.rule);
    match finding.class {
        // A name that the plan only warned of, such as the release's own image.
        Class::Reference | Class::Existence => of_same_rule.any(|other| other.about == finding.about),
        _ => of_same_rule.any(Finding::is_error),
    }
}
