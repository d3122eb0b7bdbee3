//! Findings that the user has accepted, by a comment or in the settings.

use std::ops::RangeInclusive;
use std::path::Path;

use super::Finding;
use crate::yaml::{Document, FieldPath, Location};

/// What every suppressing comment contains.
const MARKER: &str = "ignore[";

#[derive(Clone)]
pub struct Suppression {
    pub rule: String,
    pub reason: String,
    pub scope: SuppressionScope,
    pub location: Location,
}

#[derive(Clone)]
pub enum SuppressionScope {
    /// Lines of the file that holds the comment.
    Lines(RangeInclusive<u32>),
    /// Paths that end in `file` and fields at or below `field`; either may be empty.
    Matching { file: String, field: String },
}

/// A comment covers the entry on its line, or the next one if it stands alone, with everything below that entry.
pub fn from_comments(document: &Document) -> Vec<Suppression> {
    let mut found = Vec::new();
    if !document.source.text().contains(MARKER) {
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
        let file = document.source.name().clone();
        let location = Location { file, line: comment.line, column: comment.column, ..Location::default() };
        found.extend(rules.split(',').map(|rule| Suppression {
            rule: rule.trim().to_owned(),
            reason: reason.trim_matches([' ', ':', '-']).to_owned(),
            scope: SuppressionScope::Lines(lines.clone().unwrap_or(comment.line..=comment.line)),
            location: location.clone(),
        }));
    }
    found
}

impl Suppression {
    /// Whether the finding lies in its scope, whatever the rule.
    pub fn reaches(&self, finding: &Finding) -> bool {
        let place = finding.location.as_ref();
        match &self.scope {
            SuppressionScope::Lines(lines) => {
                place.is_some_and(|at| at.file == self.location.file && lines.contains(&at.line))
            }
            SuppressionScope::Matching { file, field } => {
                let in_file = file.is_empty() || place.is_some_and(|at| names_file(file, &at.file));
                let in_field = field.is_empty() || place.is_some_and(|at| names_field(field, &at.field));
                in_file && in_field
            }
        }
    }
}

pub fn names_file(pattern: &str, file: &str) -> bool {
    Path::new(file).ancestors().any(|path| path.ends_with(pattern.trim_start_matches("./")))
}

/// The user copies the pattern from a report, where nothing tells a dot in a key from one between keys.
fn names_field(pattern: &str, field: &FieldPath) -> bool {
    field.to_string().strip_prefix(pattern).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}
