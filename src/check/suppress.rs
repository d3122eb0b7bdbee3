//! Applies suppressions, and warns about those that do nothing.

use std::collections::{BTreeSet, HashMap};

use crate::finding::suppression::{FileIndex, Suppression, SuppressionScope};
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
    let mut is_used_by_scope = HashMap::new();
    for &suppression in suppressions {
        let rule = match rule_of(suppression, catalogue) {
            Ok(rule) => rule,
            Err(warning) => {
                sorted.invalid.push(*warning);
                continue;
            }
        };
        let key = (rule.id, &suppression.location.file, &suppression.scope);
        let is_used = *is_used_by_scope.entry(key).or_insert_with(|| {
            let mut covered = index.candidates(suppression, rule);
            covered.retain(|&position| suppression.reaches(&findings[position]));
            covered.iter().for_each(|&position| is_suppressed[position] = true);
            !covered.is_empty()
        });
        if !is_used {
            sorted.unused.push((suppression, rule));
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

/// A fleet may have thousands of both findings and suppressions.
struct FindingIndex<'f> {
    /// The rule, file, line and position of each.
    by_place: BTreeSet<(RuleId, &'f str, u32, usize)>,
    /// The rule, field and position of each.
    by_field: BTreeSet<(RuleId, String, usize)>,
    files: FileIndex<'f>,
}

impl<'f> FindingIndex<'f> {
    fn new(findings: &'f [Finding]) -> Self {
        let each =
            || findings.iter().zip(0..).map(|(finding, position)| (finding, finding.location.as_ref(), position));
        Self {
            by_place: each()
                .map(|(finding, at, position)| (finding.rule.id, finding.file(), at.map_or(0, |at| at.line), position))
                .collect(),
            by_field: each()
                .map(|(finding, at, position)| {
                    (finding.rule.id, at.map(|at| at.field.to_string()).unwrap_or_default(), position)
                })
                .collect(),
            files: FileIndex::of(findings.iter().map(Finding::file)),
        }
    }

    fn candidates(&self, suppression: &Suppression, rule: &Rule) -> Vec<usize> {
        let on_lines = |file, first, last| {
            self.by_place.range((rule.id, file, first, 0)..=(rule.id, file, last, usize::MAX)).map(|entry| entry.3)
        };
        match &suppression.scope {
            SuppressionScope::Lines(lines) => {
                on_lines(&*suppression.location.file, *lines.start(), *lines.end()).collect()
            }
            SuppressionScope::Matching { file, field } if file.is_empty() => {
                let from_field = self.by_field.range((rule.id, field.clone(), 0)..);
                from_field
                    .take_while(|(id, own, _)| *id == rule.id && own.starts_with(field))
                    .map(|entry| entry.2)
                    .collect()
            }
            SuppressionScope::Matching { file, .. } => {
                self.files.named_by(file).flat_map(|file| on_lines(file, 0, u32::MAX)).collect()
            }
        }
    }
}
