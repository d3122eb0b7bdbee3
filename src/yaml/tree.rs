//! A parsed document: a flat list of nodes in reading order, with aliases and merge keys already expanded.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use super::path::Step;
use super::{DocumentText, FieldPath, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeKind {
    /// An unquoted scalar or one tagged as a number, a boolean or null, whose type follows from its spelling.
    Plain,
    /// Text: a quoted or block scalar, or one with any other tag.
    Quoted,
    Sequence,
    Mapping,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Slot<'t> {
    pub text: Cow<'t, str>,
    pub start: u32,
    pub end: u32,
    pub line: u32,
    pub column: u32,
    pub parent: u32,
    /// Nodes in this subtree, itself included.
    pub size: u32,
    /// The place in the parent, if that is a list.
    pub index: u32,
    pub depth: u8,
    pub kind: NodeKind,
    pub is_key: bool,
    pub tagged: bool,
    /// Brought here by an alias or a merge key; the position is that of the original.
    pub copied: bool,
    /// A key that a later one in the same mapping overrides.
    pub overridden: bool,
    pub substitution: Substitution,
    pub is_parameter_text: bool,
}

/// What placeholders have done to a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Substitution {
    None,
    Filled,
    /// One of them has no value. The text holds its spelling.
    Unknown,
}

/// Where a document came from.
#[derive(Clone, Copy)]
pub enum DocumentSource<'t> {
    /// A file, or text that is embedded in one.
    Text(DocumentText<'t>),
    /// A value with this name, such as the object in an AdmissionReview.
    Object(&'t Arc<str>),
}

impl<'t> DocumentSource<'t> {
    /// What findings give as the file.
    pub fn name(self) -> &'t Arc<str> {
        match self {
            Self::Text(written) => &written.file.name,
            Self::Object(name) => name,
        }
    }

    pub fn written(self) -> Option<DocumentText<'t>> {
        match self {
            Self::Text(written) => Some(written),
            Self::Object(_) => None,
        }
    }

    /// Empty for an object.
    pub fn text(self) -> &'t str {
        self.written().map_or("", |written| written.text)
    }

    /// Where the text starts in its file, in bytes.
    pub fn offset(self) -> usize {
        self.written().map_or(0, |written| written.offset)
    }

    /// The line and column in the file, both from 1, of a line of the text (from 1) and a column there (from 0).
    pub(super) fn position(self, line: u32, column: u32) -> (u32, u32) {
        let Self::Text(written) = self else { return (line, column + 1) };
        if let Some(pinned) = written.file.embedding.pinned {
            return pinned;
        }
        let shared = if line == 1 { written.columns_before } else { 0 };
        (written.lines_before + line, written.file.embedding.indent + shared + column + 1)
    }
}

pub struct Document<'t> {
    pub source: DocumentSource<'t>,
    /// Documents that are checked together need different numbers.
    pub number: u16,
    pub(super) slots: Vec<Slot<'t>>,
    /// Sorted by the later key.
    pub(super) duplicates: Vec<DuplicateKey>,
    /// The offsets, in order, of unknown placeholders that stand for whole lines.
    pub(super) gaps: Vec<u32>,
    pub(super) is_outline: bool,
}

/// The ids of two equal keys in one mapping.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct DuplicateKey {
    pub earlier: u32,
    pub later: u32,
}

pub struct Comment<'t> {
    pub text: &'t str,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy)]
pub struct Node<'d> {
    pub document: &'d Document<'d>,
    pub id: u32,
}

impl Document<'_> {
    /// An empty document has a null root.
    pub fn root(&self) -> Node<'_> {
        Node { document: self, id: 0 }
    }

    /// The root, or each of the objects in an outline.
    pub fn roots(&self) -> impl Iterator<Item = Node<'_>> {
        let outlined = self.root().items().filter(|_| self.is_outline);
        outlined.chain((!self.is_outline).then(|| self.root()))
    }

    pub fn node(&self, id: u32) -> Option<Node<'_>> {
        (id < self.node_count()).then_some(Node { document: self, id })
    }

    /// Every node, in reading order.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.node_count()).map(|id| Node { document: self, id })
    }

    /// A comment starts at any `#` that lies in no scalar.
    pub fn comments(&self) -> impl Iterator<Item = Comment<'_>> {
        let scalars = self.slots.iter().filter(|slot| matches!(slot.kind, NodeKind::Plain | NodeKind::Quoted));
        let mut spans: Vec<(usize, usize)> = scalars.map(|slot| (slot.start as usize, slot.end as usize)).collect();
        spans.sort_unstable();
        let is_in_scalar = move |at: usize| {
            let started = &spans[..spans.partition_point(|(start, _)| *start <= at)];
            started.last().is_some_and(|(_, end)| at < *end)
        };
        let mut line_start = 0;
        self.source.text().split_inclusive('\n').zip(1..).filter_map(move |(text, line)| {
            let start = line_start;
            line_start += text.len();
            let (hash, _) = text.match_indices('#').find(|(at, _)| !is_in_scalar(start + at))?;
            let (line, column) = self.source.position(line, text[..hash].chars().count() as u32);
            Some(Comment { text: text[hash..].trim_end(), line, column })
        })
    }

    pub fn node_count(&self) -> u32 {
        self.slots.len() as u32
    }
}

impl<'d> Node<'d> {
    fn slot(self) -> &'d Slot<'d> {
        &self.document.slots[self.id as usize]
    }

    fn at(self, id: u32) -> Self {
        Self { id, ..self }
    }

    pub fn kind(self) -> NodeKind {
        self.slot().kind
    }

    /// A scalar's text, unquoted; empty for a collection.
    pub fn text(self) -> &'d str {
        &self.slot().text
    }

    pub fn scalar(self) -> Option<Scalar<'d>> {
        match self.kind() {
            NodeKind::Plain => Some(Scalar::resolve(self.text())),
            NodeKind::Quoted => Some(Scalar::Text(self.text())),
            NodeKind::Sequence | NodeKind::Mapping => None,
        }
    }

    pub fn is_null(self) -> bool {
        self.kind() == NodeKind::Plain && matches!(self.text(), "" | "~" | "null" | "Null" | "NULL")
    }

    pub fn is_key(self) -> bool {
        self.slot().is_key
    }

    /// Whether a tag such as `!!int` gives this scalar its type.
    pub fn is_tagged(self) -> bool {
        self.slot().tagged
    }

    /// Whether this key or scalar has a placeholder without a value.
    pub fn is_unknown(self) -> bool {
        self.slot().substitution == Substitution::Unknown
    }

    /// Whether a Template's `${X}` is in it, which makes it text whatever the value.
    pub fn is_parameter_text(self) -> bool {
        self.slot().is_parameter_text
    }

    /// Whether its text is what the user's file has at its place, so that a correction can be written there.
    pub fn is_as_written(self) -> bool {
        let is_pinned = self.document.source.written().is_some_and(|written| written.file.embedding.pinned.is_some());
        self.slot().substitution == Substitution::None && !is_pinned
    }

    /// Whether a placeholder within this node, or right after it, may add entries to it.
    pub fn has_gaps(self) -> bool {
        let gaps = &self.document.gaps;
        let Some(gap) = gaps.get(gaps.partition_point(|gap| self.id != 0 && *gap < self.slot().start)) else {
            return false;
        };
        let mut later = self.document.slots.iter().skip(self.subtree().end as usize);
        later.find(|slot| !slot.copied).is_none_or(|next| *gap < next.start)
    }

    pub fn is_copied(self) -> bool {
        self.slot().copied
    }

    /// Bytes of the document's text. A block collection ends where its last written scalar does.
    pub fn span(self) -> Range<usize> {
        self.slot().start as usize..self.slot().end as usize
    }

    /// Line in the file and column, both from 1.
    pub fn position(self) -> (u32, u32) {
        self.document.source.position(self.slot().line, self.slot().column)
    }

    pub fn line(self) -> u32 {
        let (line, _) = self.position();
        line
    }

    pub fn column(self) -> u32 {
        let (_, column) = self.position();
        column
    }

    /// Ids of this node and all below it.
    pub fn subtree(self) -> Range<u32> {
        self.id..self.id + self.slot().size
    }

    /// This node and all below it, in reading order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.subtree().map(move |id| self.at(id))
    }

    /// Keys below this node that stand twice in their mapping: the earlier, then the later.
    pub fn duplicate_keys(self) -> impl Iterator<Item = (Self, Self)> {
        let all = &self.document.duplicates;
        let from = all.partition_point(|duplicate| duplicate.later < self.id);
        let to = all.partition_point(|duplicate| duplicate.later < self.subtree().end);
        all[from..to].iter().map(move |duplicate| (self.at(duplicate.earlier), self.at(duplicate.later)))
    }

    pub fn parent(self) -> Option<Self> {
        (self.id != 0).then(|| self.at(self.slot().parent))
    }

    /// This node, its parent, and so on up to the root.
    pub fn self_and_ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// The key of the mapping entry that this node is the key or value of.
    pub fn key(self) -> Option<Self> {
        if self.parent()?.kind() != NodeKind::Mapping {
            return None;
        }
        Some(if self.is_key() { self } else { self.at(self.id - 1) })
    }

    /// The value of a key; any other node itself.
    pub fn value(self) -> Self {
        if self.is_key() { self.at(self.id + 1) } else { self }
    }

    fn children(self) -> impl Iterator<Item = Self> {
        let end = self.subtree().end;
        let within = move |id: u32| (id < end).then(|| self.at(id));
        std::iter::successors(within(self.id + 1), move |node| within(node.subtree().end))
    }

    pub fn items(self) -> impl Iterator<Item = Self> {
        self.children().take_while(|child| !child.is_key())
    }

    /// Keys and values of a mapping. Of two equal keys the later wins.
    pub fn entries(self) -> impl Iterator<Item = (Self, Self)> {
        self.children().filter(|child| child.is_key() && !child.slot().overridden).map(|key| (key, key.value()))
    }

    /// The value under `name` in any letter case, unless it is null.
    pub fn get(self, name: &str) -> Option<Self> {
        let matching = self.entries().filter(|(key, _)| key.text().eq_ignore_ascii_case(name));
        // Go reads the keys in byte order, and the last one stays.
        let (_, value) = matching.max_by_key(|(key, _)| key.text())?;
        if value.is_null() { None } else { Some(value) }
    }

    pub fn get_text(self, name: &str) -> &'d str {
        self.get(name).map_or("", Self::text)
    }

    /// Follows a dotted path of keys and list indexes, such as `spec.taints.0.key`.
    pub fn find(self, path: &str) -> Option<Self> {
        path.split('.').try_fold(self, |node, step| match step.parse() {
            Ok(index) if node.kind() == NodeKind::Sequence => node.items().nth(index),
            _ => node.get(step),
        })
    }

    pub fn to_json(self) -> Value {
        match self.scalar() {
            Some(Scalar::Null) => Value::Null,
            Some(Scalar::Bool(value)) => value.into(),
            Some(Scalar::Int(value)) => value.into(),
            Some(Scalar::Float(value)) => value.into(),
            Some(Scalar::Text(text)) => text.into(),
            None if self.kind() == NodeKind::Sequence => self.items().map(Self::to_json).collect(),
            None => self.entries().map(|(key, value)| (key.text(), value.to_json())).collect(),
        }
    }

    /// The node at `path`, or the nearest above it that exists.
    pub fn nearest(self, path: &FieldPath) -> Self {
        let mut node = self;
        for step in path.steps() {
            let below = match step {
                Step::Key(key) => node.get(key),
                Step::Index(index) => node.items().nth(*index),
            };
            let Some(below) = below else { break };
            node = below;
        }
        node
    }

    /// The path from the root, as the user spelt it.
    pub fn path(self) -> FieldPath {
        let Some(parent) = self.parent() else { return FieldPath::default() };
        match self.key() {
            Some(key) => parent.path().key(key.text()),
            None => parent.path().index(self.slot().index as usize),
        }
    }
}
