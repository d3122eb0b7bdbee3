//! Findings that the user has accepted, by a comment or in the settings.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::ops::RangeInclusive;
use std::path::Path;

use super::Finding;
use crate::yaml::{Document, FieldPath, Location, Node};

/// What every suppressing comment contains.
pub const MARKER: &str = "ignore[";

#[derive(Clone)]
pub struct Suppression {
    pub rule: String,
    pub reason: String,
    pub scope: SuppressionScope,
    pub location: Location,
}

#[derive(Clone, PartialEq, Eq, Hash)]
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
    let mut entries = document.nodes().filter(|node| starts_entry(*node)).peekable();
    // Many comments may stand above one entry.
    let mut lines_by_entry = HashMap::new();
    for comment in document.comments() {
        let Some((rules, reason)) = rules_and_reason(comment.text) else { continue };
        while entries.peek().is_some_and(|entry| entry.line() < comment.line) {
            entries.next();
        }
        let lines = entries.peek().map_or(comment.line..=comment.line, |entry| {
            lines_by_entry.entry(entry.id).or_insert_with(|| lines_of(*entry)).clone()
        });
        let file = document.source.name().clone();
        let location = Location { file, line: comment.line, column: comment.column, ..Location::default() };
        found.extend(rules.split(',').map(|rule| Suppression {
            rule: rule.trim().to_owned(),
            reason: reason.to_owned(),
            scope: SuppressionScope::Lines(lines.clone()),
            location: location.clone(),
        }));
    }
    found
}

/// The two parts of `# ignore[rule, rule] reason`, which may open with `shiftvet:`.
fn rules_and_reason(comment: &str) -> Option<(&str, &str)> {
    let text = comment.trim_start_matches([' ', '#']);
    let text = text.strip_prefix("shiftvet:").unwrap_or(text).trim_start();
    let (rules, reason) = text.strip_prefix(MARKER)?.split_once(']')?;
    Some((rules, reason.trim_matches([' ', ':', '-'])))
}

/// Whether the node is a key or a list's item, written where it stands.
fn starts_entry(node: Node) -> bool {
    let is_item = node.parent().is_some() && node.key().is_none();
    !node.is_copied() && (node.is_key() || is_item)
}

fn lines_of(entry: Node) -> RangeInclusive<u32> {
    let written = entry.value().descendants().filter(|node| !node.is_copied() && !node.is_null());
    let last_line = written.map(Node::line).fold(entry.line(), u32::max);
    entry.line()..=last_line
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

/// Files by each part of their paths, so that a pattern need not be tried on all.
#[derive(Default)]
pub struct FileIndex<'f>(HashMap<&'f OsStr, Vec<&'f str>>);

impl<'f> FileIndex<'f> {
    pub fn of(files: impl Iterator<Item = &'f str>) -> Self {
        let mut index = Self::default();
        for file in files.collect::<BTreeSet<_>>() {
            // A pattern without any part names every file.
            for part in Path::new(file).iter().chain([OsStr::new("")]) {
                index.0.entry(part).or_default().push(file);
            }
        }
        index
    }

    /// A file may come twice.
    pub fn named_by(&self, pattern: &str) -> impl Iterator<Item = &'f str> {
        let with_part = |part| self.0.get(part).map_or(&[][..], Vec::as_slice);
        let rarest = Path::new(pattern.trim_start_matches("./")).iter().map(with_part).min_by_key(|files| files.len());
        rarest.unwrap_or(with_part(OsStr::new(""))).iter().copied().filter(move |file| names_file(pattern, file))
    }
}

fn names_file(pattern: &str, file: &str) -> bool {
    Path::new(file).ancestors().any(|path| path.ends_with(pattern.trim_start_matches("./")))
}

/// The user copies the pattern from a report, where nothing tells a dot in a key from one between keys.
fn names_field(pattern: &str, field: &FieldPath) -> bool {
    field.to_string().strip_prefix(pattern).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::SourceFile;

    fn suppressions(text: &str) -> Vec<Suppression> {
        let file = SourceFile::new("", text.to_owned());
        let document = file.documents().next().unwrap().parse().ok().unwrap();
        from_comments(&document)
    }

    fn scopes(text: &str) -> Vec<RangeInclusive<u32>> {
        let lines = |suppression: Suppression| match suppression.scope {
            SuppressionScope::Lines(lines) => lines,
            SuppressionScope::Matching { .. } => panic!("a comment covers lines"),
        };
        suppressions(text).into_iter().map(lines).collect()
    }

    #[test]
    fn a_comment_covers_the_entry_on_its_line_and_all_below_it() {
        assert_eq!(scopes("a: # ignore[x]\n  b: 1 # ignore[x]\n  c: 2\nd: 3\n"), [1..=3, 2..=2]);
    }

    #[test]
    fn a_comment_alone_covers_the_next_entry_or_item_only() {
        assert_eq!(scopes("# ignore[x]\na: 1\nb:\n# ignore[x]\n- c: 1\n  d: 2\n- e\n"), [2..=2, 5..=6]);
    }

    #[test]
    fn a_comment_does_not_reach_back_to_an_anchor_or_an_earlier_entry() {
        assert_eq!(scopes("a: &a\n  b: 1\nc: *a # ignore[x]\n# ignore[x]\n"), [3..=3, 4..=4]);
    }

    #[test]
    fn text_and_the_middle_of_a_comment_suppress_nothing() {
        assert!(suppressions("a: '# ignore[x]'\nb: |\n  # ignore[x]\nc: 1 # see ignore[x]\n").is_empty());
    }

    #[test]
    fn one_comment_can_give_several_rules_one_reason() {
        let found = suppressions("a: 1 # shiftvet: ignore[x, z]: a lab\n");
        let parts: Vec<_> = found.iter().map(|suppression| (&*suppression.rule, &*suppression.reason)).collect();
        assert_eq!(parts, [("x", "a lab"), ("z", "a lab")]);
    }

    #[test]
    fn patterns_match_whole_names() {
        assert!(names_file("./lab", "clusters/lab/a.yaml") && !names_file("lab", "clusters/biolab/a.yaml"));
        let field = FieldPath::from("compute.0.name");
        assert!(names_field("compute", &field) && names_field("compute[0]", &field) && !names_field("comp", &field));
    }
}
