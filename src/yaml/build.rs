//! Builds the tree from parser events, within fixed limits.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_saphyr::granit_parser::{Event, Marker, ScalarStyle, Span};

use super::tree::Slot;
use super::{Document, DocumentSource, NodeKind, ParseError, tag};

pub(super) const MAX_DEPTH: u8 = 64;
const MAX_NODES: usize = 2_000_000;
const MAX_COPIED_NODES: usize = 200_000;
const MAX_COPIED_BYTES: usize = 16 << 20;

pub(super) fn offset(marker: &Marker) -> u32 {
    marker.byte_offset().unwrap_or_default() as u32
}

/// Turns a scalar of the text being parsed into one that lives as long as the document.
pub(super) trait Keep<'s, 't>: Fn(Cow<'s, str>) -> Cow<'t, str> + Copy {}

impl<'s, 't, F: Fn(Cow<'s, str>) -> Cow<'t, str> + Copy> Keep<'s, 't> for F {}

/// A collection whose end has not been read yet.
struct Open {
    id: usize,
    anchor: usize,
    /// In a mapping, the key that waits for its value.
    key: Option<usize>,
    items: u32,
}

pub(super) struct Builder<'t> {
    document: Document<'t>,
    open: Vec<Open>,
    anchors: HashMap<usize, Vec<Slot<'t>>>,
    /// Nodes and bytes that anchors and aliases have duplicated.
    copied: (usize, usize),
}

impl<'t> Builder<'t> {
    pub fn new(source: DocumentSource<'t>) -> Self {
        let slots = Vec::with_capacity((source.text().len() / 12).min(4096));
        let document = Document { source, number: 0, slots, duplicates: Vec::new() };
        Self { document, open: Vec::new(), anchors: HashMap::new(), copied: (0, 0) }
    }

    pub fn node_count(&self) -> usize {
        self.document.slots.len()
    }

    pub fn finish(mut self) -> Result<Document<'t>, ParseError> {
        if self.document.slots.is_empty() {
            self.push(NodeKind::Plain, Cow::Borrowed(""), Span::empty(Marker::new(0, 1, 0)))?;
        }
        self.document.duplicates.sort_unstable_by_key(|&(_, later)| later);
        Ok(self.document)
    }

    pub fn take<'s>(&mut self, event: Event<'s>, span: Span, keep: impl Keep<'s, 't>) -> Result<(), ParseError> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let (kind, text) = match &tag {
                    Some(tag) => tag::resolve(tag, keep(value)).map_err(|why| self.wrong(&why, offset(&span.start)))?,
                    None if matches!(style, ScalarStyle::Plain { .. }) => (NodeKind::Plain, keep(value)),
                    None => (NodeKind::Quoted, keep(value)),
                };
                let id = self.push(kind, text, span)?;
                self.document.slots[id].tagged = tag.is_some();
                self.complete(id, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => self.begin(NodeKind::Sequence, anchor_id, span),
            Event::MappingStart { anchor_id, .. } => self.begin(NodeKind::Mapping, anchor_id, span),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(span),
            Event::Alias { anchor_id, .. } => {
                let Some(nodes) = self.anchors.get(&anchor_id).cloned() else {
                    return Err(self.wrong("an alias stands inside its own anchor", offset(&span.start)));
                };
                self.extend_parent(offset(&span.end));
                let id = self.graft(&nodes)?;
                self.complete(id, 0)
            }
            Event::DocumentStart { .. } if !self.document.slots.is_empty() => {
                Err(self.wrong("a second document starts here; put a line `---` before it", offset(&span.start)))
            }
            _ => Ok(()),
        }
    }

    /// A scalar with no anchor and no tag.
    pub fn scalar(&mut self, kind: NodeKind, text: Cow<'t, str>, span: Span) -> Result<(), ParseError> {
        let id = self.push(kind, text, span)?;
        self.complete(id, 0)
    }

    fn wrong(&self, message: &str, at: u32) -> ParseError {
        self.document.source.syntax_error(message.into(), at as usize)
    }

    fn push(&mut self, kind: NodeKind, text: Cow<'t, str>, span: Span) -> Result<usize, ParseError> {
        let id = self.document.slots.len();
        if id >= MAX_NODES {
            return Err(self.document.source.limit(format!("{MAX_NODES} values a document")));
        }
        self.document.slots.push(Slot {
            text,
            start: offset(&span.start),
            end: offset(&span.end),
            line: span.start.line() as u32,
            column: span.start.col() as u32,
            parent: self.open.last().map_or(0, |open| open.id as u32),
            size: 1,
            index: 0,
            depth: self.open.len() as u8,
            kind,
            is_key: false,
            tagged: false,
            copied: false,
            overridden: false,
        });
        Ok(id)
    }

    pub fn begin(&mut self, kind: NodeKind, anchor: usize, span: Span) -> Result<(), ParseError> {
        if self.open.len() >= usize::from(MAX_DEPTH) {
            return Err(self.document.source.limit(format!("{MAX_DEPTH} levels of nesting")));
        }
        let id = self.push(kind, Cow::Borrowed(""), span)?;
        self.open.push(Open { id, anchor, key: None, items: 0 });
        Ok(())
    }

    pub fn end(&mut self, span: Span) -> Result<(), ParseError> {
        let Some(Open { id, anchor, .. }) = self.open.pop() else { return Ok(()) };
        let size = (self.document.slots.len() - id) as u32;
        let slot = &mut self.document.slots[id];
        slot.size = size;
        // Only a bracket has a width.
        if !span.is_empty() {
            slot.end = slot.end.max(offset(&span.end));
        }
        if slot.kind == NodeKind::Mapping {
            self.mark_duplicates(id);
        }
        self.complete(id, anchor)
    }

    fn extend_parent(&mut self, end: u32) {
        if let Some(open) = self.open.last() {
            let parent = &mut self.document.slots[open.id];
            parent.end = parent.end.max(end);
        }
    }

    /// Files a finished node under its anchor and in its parent.
    fn complete(&mut self, id: usize, anchor: usize) -> Result<(), ParseError> {
        if anchor != 0 {
            let nodes = self.document.slots[id..].to_vec();
            self.charge(&nodes)?;
            self.anchors.insert(anchor, nodes);
        }
        let Slot { start, end, kind, copied, .. } = self.document.slots[id];
        if !copied && end > start {
            self.extend_parent(end);
        }
        let slots = &mut self.document.slots;
        let Some(open) = self.open.last_mut() else { return Ok(()) };
        if slots[open.id].kind == NodeKind::Sequence {
            slots[id].index = open.items;
            open.items += 1;
            return Ok(());
        }
        match open.key.take() {
            Some(key) if slots[key].text == "<<" && slots[key].kind == NodeKind::Plain => self.merge(key),
            Some(_) => Ok(()),
            None if matches!(kind, NodeKind::Plain | NodeKind::Quoted) => {
                slots[id].is_key = true;
                open.key = Some(id);
                Ok(())
            }
            None => Err(self.wrong("a list or mapping is used as a key; is this an unfilled {{ template }}?", start)),
        }
    }

    /// Replaces a `<<` entry by the entries that it names. In a list the first mapping wins, so it goes last.
    fn merge(&mut self, key: usize) -> Result<(), ParseError> {
        let taken = self.document.slots.split_off(key);
        while self.document.duplicates.pop_if(|(_, later)| *later as usize >= key).is_some() {}
        let value = &taken[1..];
        let mappings = if value[0].kind == NodeKind::Sequence { children(value) } else { vec![value] };
        for mapping in mappings.into_iter().rev() {
            if mapping[0].kind != NodeKind::Mapping {
                return Err(self.wrong("`<<` takes a mapping or a list of mappings", taken[0].start));
            }
            for child in children(mapping) {
                let id = self.graft(child)?;
                self.document.slots[id].is_key = child[0].is_key;
            }
        }
        Ok(())
    }

    /// Appends a copy of a subtree to the open collection.
    fn graft(&mut self, nodes: &[Slot<'t>]) -> Result<usize, ParseError> {
        self.charge(nodes)?;
        let id = self.document.slots.len();
        let mut ancestors = vec![self.open.last().map_or(0, |open| open.id as u32)];
        for (index, node) in nodes.iter().enumerate() {
            let below = node.depth - nodes[0].depth;
            let depth = self.open.len() as u8 + below;
            if depth > MAX_DEPTH {
                return Err(self.document.source.limit(format!("{MAX_DEPTH} levels of nesting")));
            }
            ancestors.truncate(usize::from(below) + 1);
            let parent = ancestors[usize::from(below)];
            let is_key = index > 0 && node.is_key;
            self.document.slots.push(Slot { parent, depth, is_key, copied: true, ..node.clone() });
            ancestors.push((id + index) as u32);
        }
        Ok(id)
    }

    fn charge(&mut self, nodes: &[Slot<'t>]) -> Result<(), ParseError> {
        self.copied.0 += nodes.len();
        self.copied.1 += nodes.iter().map(|node| node.text.len()).sum::<usize>();
        if self.copied.0 > MAX_COPIED_NODES || self.copied.1 > MAX_COPIED_BYTES {
            let limit = format!("aliases may expand to {MAX_COPIED_NODES} values or {} MiB", MAX_COPIED_BYTES >> 20);
            return Err(self.document.source.limit(limit));
        }
        Ok(())
    }

    fn mark_duplicates(&mut self, mapping: usize) {
        let slots = &mut self.document.slots;
        let next = |key: usize| Some(key + 1 + slots.get(key + 1)?.size as usize).filter(|&id| id < slots.len());
        let first = Some(mapping + 1).filter(|&id| id < slots.len());
        if first.and_then(next).is_none() {
            return;
        }
        let mut keys: Vec<usize> = std::iter::successors(first, |&key| next(key)).collect();
        keys.sort_by_key(|&key| &slots[key].text);
        for pair in keys.windows(2) {
            if slots[pair[0]].text == slots[pair[1]].text {
                slots[pair[0]].overridden = true;
                self.document.duplicates.push((pair[0] as u32, pair[1] as u32));
            }
        }
    }
}

fn children<'s, 't>(subtree: &'s [Slot<'t>]) -> Vec<&'s [Slot<'t>]> {
    let mut rest = &subtree[1..];
    let mut found = Vec::new();
    while let Some(first) = rest.first() {
        let (child, later) = rest.split_at(first.size as usize);
        found.push(child);
        rest = later;
    }
    found
}
