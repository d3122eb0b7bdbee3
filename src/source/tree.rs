//! A parsed document: a flat list of nodes in reading order, with aliases and merge keys already expanded.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::Value;

use super::{Chunk, Scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An unquoted scalar or one tagged as a number, a boolean or null, whose type follows from its spelling.
    Plain,
    /// Text: a quoted or block scalar, or one with any other tag.
    Quoted,
    Sequence,
    Mapping,
}

#[derive(Clone)]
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
    pub kind: Kind,
    pub is_key: bool,
    pub tagged: bool,
    /// Brought here by an alias or a merge key; the position is that of the original.
    pub copied: bool,
    /// A key that a later one in the same mapping overrides.
    pub overridden: bool,
}

pub struct Document<'t> {
    pub chunk: Chunk<'t>,
    pub(super) slots: Vec<Slot<'t>>,
    /// Keys that stand twice in one mapping: the earlier, then the later. Sorted by the later.
    pub(super) duplicates: Vec<(u32, u32)>,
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

    pub fn node(&self, id: u32) -> Option<Node<'_>> {
        (id < self.node_count()).then_some(Node { document: self, id })
    }

    /// Every node, in reading order.
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.node_count()).map(|id| Node { document: self, id })
    }

    /// A comment starts at any `#` that lies in no scalar.
    pub fn comments(&self) -> impl Iterator<Item = Comment<'_>> {
        let scalars = self.slots.iter().filter(|slot| matches!(slot.kind, Kind::Plain | Kind::Quoted));
        let mut spans: Vec<(usize, usize)> = scalars.map(|slot| (slot.start as usize, slot.end as usize)).collect();
        spans.sort_unstable();
        let mut line_start = 0;
        self.chunk.text.split_inclusive('\n').zip(self.chunk.lines_before + 1..).filter_map(move |(text, line)| {
            let start = line_start;
            line_start = start + text.len();
            let in_scalar =
                |at: usize| spans[..spans.partition_point(|span| span.0 <= at)].last().is_some_and(|span| at < span.1);
            let (hash, _) = text.match_indices('#').find(|(at, _)| !in_scalar(start + at))?;
            Some(Comment { text: text[hash..].trim_end(), line, column: text[..hash].chars().count() as u32 + 1 })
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

    pub fn kind(self) -> Kind {
        self.slot().kind
    }

    /// A scalar's text, unquoted; empty for a collection.
    pub fn text(self) -> &'d str {
        &self.slot().text
    }

    pub fn scalar(self) -> Option<Scalar<'d>> {
        match self.kind() {
            Kind::Plain => Some(Scalar::resolve(self.text())),
            Kind::Quoted => Some(Scalar::Text(self.text())),
            Kind::Sequence | Kind::Mapping => None,
        }
    }

    pub fn is_null(self) -> bool {
        self.kind() == Kind::Plain && matches!(self.text(), "" | "~" | "null" | "Null" | "NULL")
    }

    pub fn is_key(self) -> bool {
        self.slot().is_key
    }

    /// Whether a tag such as `!!int` gives this scalar its type.
    pub fn is_tagged(self) -> bool {
        self.slot().tagged
    }

    pub fn is_copied(self) -> bool {
        self.slot().copied
    }

    /// Bytes of the chunk's text. A block collection ends where its last written scalar does.
    pub fn span(self) -> Range<usize> {
        self.slot().start as usize..self.slot().end as usize
    }

    /// Line in the file and column, both from 1.
    pub fn position(self) -> (u32, u32) {
        self.document.chunk.position(self.slot().line, self.slot().column)
    }

    /// Ids of this node and all below it.
    pub fn subtree(self) -> Range<u32> {
        self.id..self.id + self.slot().size
    }

    /// Keys below this node that stand twice in their mapping: the earlier, then the later.
    pub fn duplicate_keys(self) -> impl Iterator<Item = (Self, Self)> {
        let all = &self.document.duplicates;
        let [from, to] = [self.id, self.subtree().end].map(|id| all.partition_point(|&(_, later)| later < id));
        all[from..to].iter().map(move |&(first, second)| (self.at(first), self.at(second)))
    }

    pub fn parent(self) -> Option<Self> {
        (self.id != 0).then(|| self.at(self.slot().parent))
    }

    /// The key of the mapping entry that this node is the key or value of.
    pub fn key(self) -> Option<Self> {
        let in_mapping = self.parent()?.kind() == Kind::Mapping;
        in_mapping.then(|| if self.is_key() { self } else { self.at(self.id - 1) })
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
        matching.max_by_key(|(key, _)| key.text()).map(|(_, value)| value).filter(|value| !value.is_null())
    }

    pub fn get_text(self, name: &str) -> &'d str {
        self.get(name).map_or("", Self::text)
    }

    /// Follows a dotted path of keys and list indexes, such as `spec.taints.0.key`.
    pub fn find(self, path: &str) -> Option<Self> {
        path.split('.').try_fold(self, |node, step| match step.parse() {
            Ok(index) if node.kind() == Kind::Sequence => node.items().nth(index),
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
            None if self.kind() == Kind::Sequence => self.items().map(Self::to_json).collect(),
            None => self.entries().map(|(key, value)| (key.text(), value.to_json())).collect(),
        }
    }

    /// The path from the root as the user spelt it, such as `compute[0].platform`.
    pub fn path(self) -> String {
        let Some(parent) = self.parent() else { return String::new() };
        let above = parent.path();
        match self.key() {
            Some(key) if above.is_empty() => key.text().to_owned(),
            Some(key) => format!("{above}.{}", key.text()),
            None => format!("{above}[{}]", self.slot().index),
        }
    }
}
