//! Applies suppressions, and warns about those that do nothing.

use std::collections::{BTreeSet, HashMap};

use crate::finding::suppression::{Suppression, SuppressionScope};
use crate::finding::{Catalogue, Class, Finding, Rule, RuleId, rules};

rules! {
    UNUSED = Warning "suppression-unused" {
        class: Suppression,
        finds: "A suppression that matches no finding.",
        breaks: "It would hide a real fault that appears there later.",
        fix: "Remove it.",
    }
    INVALID = Warning "suppression-invalid" {
        class: Suppression,
        finds: "A suppression with no reason, or for a rule that does not exist or cannot be suppressed.",
        breaks: "It has no effect.",
        fix: "Write `# shiftvet: ignore[rule-id] why this is fine`.",
    }
}

pub struct Sorted<'s> {
    pub kept: Vec<Finding>,
    pub suppressed: Vec<Finding>,
    /// Warnings about suppressions that cannot work.
    pub invalid: Vec<Finding>,
    /// Sound suppressions that matched no finding, with their rules.
    pub unused: Vec<(&'s Suppression, &'static Rule)>,
}

pub fn apply<'s>(suppressions: &[&'s Suppression], findings: Vec<Finding>, catalogue: &Catalogue) -> Sorted<'s> {
    let mut sorted = Sorted { kept: Vec::new(), suppressed: Vec::new(), invalid: Vec::new(), unused: Vec::new() };
    if suppressions.is_empty() {
        return Sorted { kept: findings, ..sorted };
    }
    let index = FindingIndex::new(&findings);
    let mut is_suppressed = vec![false; findings.len()];
    for &suppression in suppressions {
        let rule = match rule_of(suppression, catalogue) {
            Ok(rule) => rule,
            Err(warning) => {
                sorted.invalid.push(*warning);
                continue;
            }
        };
        let mut covered = index.candidates(suppression, rule);
        covered.retain(|&position| suppression.reaches(&findings[position]));
        if covered.is_empty() {
            sorted.unused.push((suppression, rule));
        }
        for position in covered {
            is_suppressed[position] = true;
        }
    }
    for (finding, is_suppressed) in findings.into_iter().zip(is_suppressed) {
        if is_suppressed { sorted.suppressed.push(finding) } else { sorted.kept.push(finding) }
    }
    sorted
}

pub fn unused_warning(suppression: &Suppression) -> Finding {
    let text = format!("the suppression of {} is unused: it matches no finding", suppression.rule);
    Finding::new(&UNUSED, Some(suppression.location.clone()), text)
}

/// The rule that it suppresses, or a warning that says why it suppresses none.
fn rule_of(suppression: &Suppression, catalogue: &Catalogue) -> Result<&'static Rule, Box<Finding>> {
    let invalid = |text: String| Finding::new(&INVALID, Some(suppression.location.clone()), text);
    let id = &suppression.rule;
    let warning = match catalogue.find(id) {
        None => invalid(format!("there is no rule {id:?} to suppress"))
            .with_help(catalogue.nearest(id, "the nearest rules are")),
        Some(rule) if rule.class == Class::Unreadable => {
            invalid(format!("{id} cannot be suppressed: what it finds cannot be read, so cannot be checked"))
        }
        Some(_) if suppression.reason.is_empty() => invalid(format!("the suppression of {id} gives no reason")),
        Some(rule) => return Ok(rule),
    };
    Err(Box::new(warning))
}

/// For each rule, the file, line and position of its findings. A fleet may have thousands of both them and comments.
struct FindingIndex<'f>(HashMap<RuleId, BTreeSet<(&'f str, u32, usize)>>);

impl<'f> FindingIndex<'f> {
    fn new(findings: &'f [Finding]) -> Self {
        let mut by_rule: HashMap<RuleId, BTreeSet<_>> = HashMap::new();
        for (position, finding) in findings.iter().enumerate() {
            let line = finding.location.as_ref().map_or(0, |at| at.line);
            by_rule.entry(finding.rule.id).or_default().insert((finding.file(), line, position));
        }
        Self(by_rule)
    }

    fn candidates(&self, suppression: &Suppression, rule: &Rule) -> Vec<usize> {
        let Some(places) = self.0.get(&rule.id) else { return Vec::new() };
        let file = &*suppression.location.file;
        match &suppression.scope {
            SuppressionScope::Lines(lines) => {
                let on_its_lines = places.range((file, *lines.start(), 0)..=(file, *lines.end(), usize::MAX));
                on_its_lines.map(|(_, _, position)| *position).collect()
            }
            SuppressionScope::Matching { .. } => places.iter().map(|(_, _, position)| *position).collect(),
        }
    }
}
