//! Findings that the user has accepted, by a comment or in the settings.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;

use super::{Class, Finding, catalogue, rules, suggest};
use crate::source::{Document, Location};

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

/// What every suppressing comment contains.
const MARKER: &str = "ignore[";

#[derive(Clone)]
pub struct Suppression {
    pub rule: String,
    pub reason: String,
    pub reach: Reach,
    pub location: Location,
}

#[derive(Clone)]
pub enum Reach {
    /// Lines of the file that holds the comment.
    Lines(RangeInclusive<u32>),
    /// Paths that end in `file` and fields at or below `field`; either may be empty.
    Matching { file: String, field: String },
}

/// A comment covers the entry on its line, or the next one if it stands alone, with everything below that entry.
pub fn from_comments(document: &Document) -> Vec<Suppression> {
    let mut found = Vec::new();
    if !document.chunk.text.contains(MARKER) {
        return found;
    }
    let nodes = (1..document.node_count()).filter_map(|id| document.node(id));
    let mut entries = nodes.filter(|node| !node.is_copied() && (node.is_key() || node.key().is_none())).peekable();
    for comment in document.comments() {
        let text = comment.text.trim_start_matches([' ', '#']);
        let text = text.strip_prefix("shiftvet:").unwrap_or(text).trim_start();
        let Some((rules, reason)) = text.strip_prefix(MARKER).and_then(|rest| rest.split_once(']')) else { continue };
        while entries.next_if(|node| node.position().0 < comment.line).is_some() {}
        let lines = entries.peek().map(|node| {
            let below = node.value().subtree().filter_map(|id| document.node(id));
            let written = below.filter(|node| !node.is_copied() && !node.is_null());
            node.position().0..=written.map(|node| node.position().0).fold(node.position().0, u32::max)
        });
        let file = document.chunk.file.name.clone();
        let location = Location { file, line: comment.line, column: comment.column, ..Location::default() };
        found.extend(rules.split(',').map(|rule| Suppression {
            rule: rule.trim().to_owned(),
            reason: reason.trim_matches([' ', ':', '-']).to_owned(),
            reach: Reach::Lines(lines.clone().unwrap_or(comment.line..=comment.line)),
            location: location.clone(),
        }));
    }
    found
}

impl Suppression {
    fn covers(&self, finding: &Finding) -> bool {
        let place = finding.location.as_ref();
        finding.rule.id == self.rule
            && match &self.reach {
                Reach::Lines(lines) => {
                    place.is_some_and(|at| at.file == self.location.file && lines.contains(&at.line))
                }
                Reach::Matching { file, field } => {
                    let below = |path: &str| {
                        path.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
                    };
                    (file.is_empty() || place.is_some_and(|at| names_file(file, &at.file)))
                        && (field.is_empty() || place.is_some_and(|at| below(&at.field)))
                }
            }
    }

    fn defect(&self) -> Option<Finding> {
        let invalid = |text: String| Finding::new(&INVALID, Some(self.location.clone()), text);
        let rule = &self.rule;
        let known = catalogue::find(rule);
        if known.is_none() {
            let help = suggest::choices(rule, "the nearest rules are", catalogue::all().map(|rule| rule.id));
            Some(invalid(format!("there is no rule {rule:?} to suppress")).with_help(help))
        } else if known.is_some_and(|rule| rule.class == Class::Unreadable) {
            Some(invalid(format!("{rule} cannot be suppressed: what it finds cannot be read, so cannot be checked")))
        } else {
            self.reason.is_empty().then(|| invalid(format!("the suppression of {rule} gives no reason")))
        }
    }
}

pub fn names_file(pattern: &str, file: &str) -> bool {
    Path::new(file).ancestors().any(|path| path.ends_with(pattern.trim_start_matches("./")))
}

/// Removes the suppressed findings and returns them. `could_match` says whether a suppression had its
/// chance in this run, and so is worth a warning if it went unused.
pub fn apply(
    suppressions: &[Suppression],
    findings: &mut Vec<Finding>,
    could_match: impl Fn(&Suppression) -> bool,
) -> Vec<Finding> {
    if suppressions.is_empty() {
        return Vec::new();
    }
    let (mut warnings, mut hidden) = (Vec::new(), vec![false; findings.len()]);
    let places = findings.iter().enumerate().map(|(index, finding)| {
        let (file, line) = finding.location.as_ref().map_or(("", 0), |at| (&*at.file, at.line));
        (finding.rule.id, file, line, index)
    });
    let places: BTreeSet<_> = places.collect();
    for suppression in suppressions {
        if let Some(defect) = suppression.defect() {
            warnings.push(defect);
            continue;
        }
        let (rule, file) = (suppression.rule.as_str(), &*suppression.location.file);
        let candidates = match &suppression.reach {
            Reach::Lines(lines) => {
                places.range((rule, file, *lines.start(), 0)..=(rule, file, *lines.end(), usize::MAX))
            }
            Reach::Matching { .. } => places.range((rule, "", 0, 0)..),
        };
        let of_rule = candidates.take_while(|(id, ..)| *id == rule).map(|(.., index)| *index);
        let covered = of_rule.filter(|index| suppression.covers(&findings[*index]));
        let covered: Vec<usize> = covered.collect();
        for index in &covered {
            hidden[*index] = true;
        }
        if covered.is_empty() && could_match(suppression) {
            let text = format!("the suppression of {} is unused: it matches no finding", suppression.rule);
            warnings.push(Finding::new(&UNUSED, Some(suppression.location.clone()), text));
        }
    }
    let mut suppressed = Vec::new();
    for (finding, is_hidden) in std::mem::take(findings).into_iter().zip(hidden) {
        if is_hidden { suppressed.push(finding) } else { findings.push(finding) }
    }
    findings.extend(warnings);
    suppressed
}
