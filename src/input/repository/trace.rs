//! From a finding in what a tool has printed to the line in the user's files.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::build::{Build, Tool};
use crate::finding::Finding;
use crate::input::carriers::config_in;
use crate::input::list::objects_in;
use crate::yaml::placeholder::placeholders_in;
use crate::yaml::{Document, DocumentText, Location, Node, SourceFile};

/// A shorter value stands on too many lines to be known without its key.
const SHORTEST_TELLING_VALUE: usize = 5;

/// A resource or a template, with the objects that it seems to hold.
pub struct OriginFile {
    pub file: SourceFile,
    objects: Vec<WrittenObject>,
    by_kind_and_name: HashMap<(String, String), usize>,
}

struct WrittenObject {
    kind: String,
    name: String,
    document: Range<usize>,
    lines_before: u32,
    node: u32,
    position: (u32, u32),
}

fn kind_and_name(object: Node) -> (String, String) {
    (object.get_text("kind").to_owned(), object.find("metadata.name").map_or("", Node::text).to_owned())
}

impl OriginFile {
    pub fn new(file: SourceFile) -> Self {
        let mut objects = Vec::new();
        for text in file.documents() {
            let Some(tree) = text.parse_or_outline() else { continue };
            objects.extend(objects_in(tree.root(), &mut Vec::new()).into_iter().map(|object| {
                let (kind, name) = kind_and_name(object.node);
                let document = text.offset..text.offset + text.text.len();
                let (node, position) = (object.node.id, object.node.position());
                WrittenObject { kind, name, document, lines_before: text.lines_before, node, position }
            }));
        }
        let keys = objects.iter().map(|object| (object.kind.clone(), object.name.clone()));
        Self { by_kind_and_name: keys.zip(0..).collect(), file, objects }
    }

    /// The line on which the object that holds `line` starts.
    pub fn start_of_object_at(&self, line: u32) -> Option<u32> {
        let started = &self.objects[..self.objects.partition_point(|object| object.position.0 <= line)];
        started.last().map(|object| object.position.0)
    }

    /// A build may have added to the name, or filled its placeholders.
    fn object_like(&self, built: &(String, String)) -> Option<usize> {
        let (kind, name) = built;
        let shared_length = |written: &WrittenObject| {
            let pieces = literal_pieces(&written.name).into_iter();
            pieces.map(|piece| name.contains(piece).then_some(piece.len())).sum::<Option<usize>>()
        };
        let of_its_kind = self.objects.iter().enumerate().rev().filter(|(_, written)| written.kind == *kind);
        let most_like = || of_its_kind.max_by_key(|(_, written)| shared_length(written)).map(|(index, _)| index);
        self.by_kind_and_name.get(built).copied().or_else(most_like)
    }
}

/// What stands before, between and after the placeholders.
fn literal_pieces(text: &str) -> Vec<&str> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    for placeholder in placeholders_in(text) {
        pieces.extend(text.get(start..placeholder.bytes.start));
        start = placeholder.bytes.end;
    }
    pieces.extend(text.get(start..));
    pieces
}

/// Where one printed document came from.
pub struct Trace {
    pub build: Arc<Build>,
    origin: Arc<OriginFile>,
    object: Option<usize>,
    /// As in `MachineSet gpu-a`.
    built_object: String,
}

impl Trace {
    pub fn new(build: Arc<Build>, origin: Arc<OriginFile>, printed: DocumentText) -> Self {
        let tree = printed.parse_or_outline();
        let built = tree.as_ref().and_then(|tree| tree.roots().next()).map(kind_and_name).unwrap_or_default();
        let built_object = format!("{} {}", built.0, built.1.split([':', '\n']).next().unwrap_or_default());
        Self { build, object: origin.object_like(&built), origin, built_object }
    }

    fn written(&self) -> Option<&WrittenObject> {
        self.origin.objects.get(self.object?)
    }

    /// The line and column at which the object starts in its file.
    pub fn start(&self) -> (u32, u32) {
        self.written().map_or((1, 1), |written| written.position)
    }

    /// `printed` is the document in which they were found.
    pub fn follow(&self, findings: &mut [Finding], printed: &SourceFile) {
        if !findings.is_empty() {
            self.with_trees(printed, |built, object| {
                findings.iter_mut().for_each(|finding| self.follow_finding(finding, built, object));
            });
        }
    }

    /// Moves places in `printed` to the lines that set their values.
    pub fn follow_places<'p>(&self, places: impl Iterator<Item = &'p mut Location>, printed: &SourceFile) {
        self.with_trees(printed, |built, object| {
            let Some(built) = built else { return };
            for at in places {
                let (written_at, set_at) = self.places_of(at, built, object);
                *at = set_at.unwrap_or(written_at);
            }
        });
    }

    /// Gives `read` the object as it was built, and as it is written.
    fn with_trees(&self, printed: &SourceFile, read: impl FnOnce(Option<Node>, Option<Node>)) {
        let built = printed.documents().next().and_then(DocumentText::parse_or_outline);
        let file = &self.origin.file;
        let tree = self.written().and_then(|written| {
            let text = file.text.get(written.document.clone())?;
            DocumentText {
                file,
                text,
                offset: written.document.start,
                lines_before: written.lines_before,
                columns_before: 0,
            }
            .parse_or_outline()
        });
        let object = tree.as_ref().zip(self.written()).and_then(|(tree, written)| tree.node(written.node));
        // The fields of an install-config start at its own root.
        let holder =
            object.and_then(|object| ["stringData", "data"].into_iter().find_map(|key| config_in(object.get(key)?)));
        let config_text = holder.and_then(Node::block_text);
        let config = config_text.as_ref().and_then(|text| text.documents().next()?.parse_or_outline());
        let config = config.as_ref().and_then(|tree| tree.roots().next());
        read(config.or(built.as_ref().map(Document::root)), config.or(object));
    }

    fn follow_finding(&self, finding: &mut Finding, built: Option<Node>, object: Option<Node>) {
        finding.message += &format!(" (in {}, which {})", self.built_object.trim(), self.build.description);
        let Some(built) = built else { return };
        for (at, _) in &mut finding.related {
            let (written_at, set_at) = self.places_of(at, built, object);
            *at = set_at.unwrap_or(written_at);
        }
        let Some(at) = &mut finding.location else { return };
        match (self.places_of(at, built, object), self.build.tool) {
            ((written_at, None), _) => *at = written_at,
            ((_, Some(set_at)), Tool::Kustomize) => *at = set_at,
            // A template's line stays the place, so that a comment there can suppress the finding.
            ((written_at, Some(set_at)), Tool::Helm) => {
                *at = written_at;
                finding.related.push((set_at, "the value is set here".into()));
            }
        }
    }

    /// Where the field stands in the object's own file, and where another file sets its value.
    fn places_of(&self, at: &Location, built: Node, written: Option<Node>) -> (Location, Option<Location>) {
        let with_field = |place: Location| Location { field: at.field.clone(), ..place };
        let built_value = built.nearest(&at.field);
        let written_value = written.map(|object| object.nearest(&at.field));
        let below_the_object = written_value.filter(|value| Some(value.id) != written.map(|object| object.id));
        let written_at = below_the_object.map_or(at.clone(), |value| with_field(Location::of(value)));
        let is_as_written = written_value.is_some_and(|value| value.text() == built_value.text());
        if is_as_written || built_value.path() != at.field || built_value.text().is_empty() {
            return (written_at, None);
        }
        let key = built_value.key().map_or("", Node::text);
        (written_at, self.line_that_sets(key, built_value.text()).map(with_field))
    }

    fn line_that_sets(&self, key: &str, value: &str) -> Option<Location> {
        let first_line_with = |key: &str| {
            self.build.inputs.iter().find_map(|file| {
                let mut lines = file.text.lines().zip(1..).filter(|(line, _)| line.contains(key));
                let (column, line) = lines.find_map(|(line, number)| Some((column_of_word(line, value)?, number)))?;
                Some(Location { file: file.name.clone(), line, column, ..Location::default() })
            })
        };
        let with_its_key = if key.is_empty() { None } else { first_line_with(key) };
        with_its_key.or_else(|| first_line_with("").filter(|_| value.len() >= SHORTEST_TELLING_VALUE))
    }
}

/// From 1. It stands neither in a longer word nor in a comment.
fn column_of_word(line: &str, word: &str) -> Option<u32> {
    let line = line.split('#').next().unwrap_or_default();
    let is_in_word = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let stands_apart =
        |at: &usize| !line[..*at].ends_with(is_in_word) && !line[at + word.len()..].starts_with(is_in_word);
    let at = line.match_indices(word).map(|(at, _)| at).find(stands_apart)?;
    Some(line[..at].chars().count() as u32 + 1)
}
