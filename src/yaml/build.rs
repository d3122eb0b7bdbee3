//! Builds the tree from parser events, within fixed limits.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_saphyr::granit_parser::{Event, Marker, ScalarStyle, Span};

use super::tree::{DuplicateKey, Slot, Substitution};
use super::{Document, DocumentSource, NodeKind, ParseError, tag};

pub(super) const MAX_DEPTH: u8 = 64;
const MAX_NODES: usize = 2_000_000;
const MAX_COPIED_NODES: usize = 200_000;
const MAX_COPIED_BYTES: usize = 16 << 20;
/// The parser numbers anchors from 1.
pub(super) const NO_ANCHOR: usize = 0;

pub(super) fn offset(marker: &Marker) -> u32 {
    marker.byte_offset().unwrap_or_default() as u32
}

/// Turns a scalar of the text being parsed into one that lives as long as the document.
pub(super) trait Keep<'s, 't>: Fn(Cow<'s, str>) -> Cow<'t, str> + Copy {}

impl<'s, 't, F: Fn(Cow<'s, str>) -> Cow<'t, str> + Copy> Keep<'s, 't> for F {}

/// A collection whose end has not been read yet.
struct OpenCollection {
    id: usize,
    anchor: usize,
    /// In a mapping, the key that waits for its value.
    key: Option<usize>,
    items: u32,
}

pub(super) struct Builder<'t> {
    document: Document<'t>,
    open: Vec<OpenCollection>,
    anchors: HashMap<usize, Vec<Slot<'t>>>,
    /// What anchors and aliases have duplicated.
    copied_nodes: usize,
    copied_bytes: usize,
}

impl<'t> Builder<'t> {
    pub fn new(source: DocumentSource<'t>) -> Self {
        const TYPICAL_BYTES_PER_NODE: usize = 12;
        let slots = Vec::with_capacity((source.text().len() / TYPICAL_BYTES_PER_NODE).min(4096));
        let document =
            Document { source, number: 0, slots, duplicates: Vec::new(), gaps: Vec::new(), is_outline: false };
        Self { document, open: Vec::new(), anchors: HashMap::new(), copied_nodes: 0, copied_bytes: 0 }
    }

    pub fn node_count(&self) -> usize {
        self.document.slots.len()
    }

    pub fn finish(mut self) -> Result<Document<'t>, ParseError> {
        if self.document.slots.is_empty() {
            self.push(NodeKind::Plain, Cow::Borrowed(""), Span::empty(Marker::new(0, 1, 0)))?;
        }
        self.document.duplicates.sort_unstable_by_key(|duplicate| duplicate.later);
        Ok(self.document)
    }

    pub fn add_event<'s>(&mut self, event: Event<'s>, span: Span, keep: impl Keep<'s, 't>) -> Result<(), ParseError> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let value = keep(value);
                let (kind, text) = match &tag {
                    Some(tag) => {
                        tag::resolve(tag, value).map_err(|why| self.syntax_error(&why, offset(&span.start)))?
                    }
                    None if matches!(style, ScalarStyle::Plain { .. }) => (NodeKind::Plain, value),
                    None => (NodeKind::Quoted, value),
                };
                let id = self.push(kind, text, span)?;
                self.document.slots[id].tagged = tag.is_some();
                self.complete(id, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => self.begin(NodeKind::Sequence, anchor_id, span),
            Event::MappingStart { anchor_id, .. } => self.begin(NodeKind::Mapping, anchor_id, span),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(span),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id, span),
            Event::DocumentStart { .. } if !self.document.slots.is_empty() => {
                Err(self.syntax_error("a second document starts here; put a line `---` before it", offset(&span.start)))
            }
            _ => Ok(()),
        }
    }

    /// A scalar with no anchor and no tag.
    pub fn scalar(&mut self, kind: NodeKind, text: Cow<'t, str>, span: Span) -> Result<(), ParseError> {
        let id = self.push(kind, text, span)?;
        self.complete(id, NO_ANCHOR)
    }

    fn alias(&mut self, anchor: usize, span: Span) -> Result<(), ParseError> {
        let Some(nodes) = self.anchors.get(&anchor).cloned() else {
            return Err(self.syntax_error("an alias stands inside its own anchor", offset(&span.start)));
        };
        self.extend_parent(offset(&span.end));
        let id = self.append_copy(&nodes)?;
        self.complete(id, NO_ANCHOR)
    }

    /// The parent of the next node. The root is its own.
    fn innermost_open(&self) -> u32 {
        self.open.last().map_or(0, |open| open.id as u32)
    }

    fn syntax_error(&self, message: &str, at: u32) -> ParseError {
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
            parent: self.innermost_open(),
            size: 1,
            index: 0,
            depth: self.open.len() as u8,
            kind,
            is_key: false,
            tagged: false,
            copied: false,
            overridden: false,
            substitution: Substitution::None,
            is_parameter_text: false,
        });
        Ok(id)
    }

    pub fn begin(&mut self, kind: NodeKind, anchor: usize, span: Span) -> Result<(), ParseError> {
        if self.open.len() >= usize::from(MAX_DEPTH) {
            return Err(self.document.source.too_deep());
        }
        let id = self.push(kind, Cow::Borrowed(""), span)?;
        self.open.push(OpenCollection { id, anchor, key: None, items: 0 });
        Ok(())
    }

    pub fn end(&mut self, span: Span) -> Result<(), ParseError> {
        let Some(OpenCollection { id, anchor, .. }) = self.open.pop() else { return Ok(()) };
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
        if anchor != NO_ANCHOR {
            let nodes = self.document.slots[id..].to_vec();
            self.count_copy(&nodes)?;
            self.anchors.insert(anchor, nodes);
        }
        let Slot { start, end, copied, .. } = self.document.slots[id];
        if !copied && end > start {
            self.extend_parent(end);
        }
        self.add_to_parent(id)
    }

    /// The node becomes a list's next item, a mapping's next key, or the value of the key that waits.
    fn add_to_parent(&mut self, id: usize) -> Result<(), ParseError> {
        let slots = &mut self.document.slots;
        let Slot { start, kind, .. } = slots[id];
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
            None => {
                Err(self.syntax_error("a list or mapping is used as a key; is this an unfilled {{ template }}?", start))
            }
        }
    }

    /// Replaces a `<<` entry by the entries that it names. In a list the first mapping wins, so it goes last.
    fn merge(&mut self, key: usize) -> Result<(), ParseError> {
        let entry = self.document.slots.split_off(key);
        // Duplicates within the entry go with it.
        while self.document.duplicates.last().is_some_and(|duplicate| duplicate.later as usize >= key) {
            self.document.duplicates.pop();
        }
        let key_start = entry[0].start;
        let value = &entry[1..];
        let mappings = if value[0].kind == NodeKind::Sequence { children(value) } else { vec![value] };
        for mapping in mappings.into_iter().rev() {
            if mapping[0].kind != NodeKind::Mapping {
                return Err(self.syntax_error("`<<` takes a mapping or a list of mappings", key_start));
            }
            for child in children(mapping) {
                let id = self.append_copy(child)?;
                self.document.slots[id].is_key = child[0].is_key;
            }
        }
        Ok(())
    }

    /// Appends a copy of a subtree to the open collection.
    fn append_copy(&mut self, nodes: &[Slot<'t>]) -> Result<usize, ParseError> {
        self.count_copy(nodes)?;
        let id = self.document.slots.len();
        // The parent for each level of the copy.
        let mut ancestors = vec![self.innermost_open()];
        for (index, node) in nodes.iter().enumerate() {
            let level = node.depth - nodes[0].depth;
            let depth = self.open.len() as u8 + level;
            if depth > MAX_DEPTH {
                return Err(self.document.source.too_deep());
            }
            ancestors.truncate(usize::from(level) + 1);
            let parent = ancestors[usize::from(level)];
            let is_key = index > 0 && node.is_key;
            self.document.slots.push(Slot { parent, depth, is_key, copied: true, ..node.clone() });
            ancestors.push((id + index) as u32);
        }
        Ok(id)
    }

    fn count_copy(&mut self, nodes: &[Slot<'t>]) -> Result<(), ParseError> {
        self.copied_nodes += nodes.len();
        self.copied_bytes += nodes.iter().map(|node| node.text.len()).sum::<usize>();
        if self.copied_nodes > MAX_COPIED_NODES || self.copied_bytes > MAX_COPIED_BYTES {
            let limit = format!("aliases may expand to {MAX_COPIED_NODES} values or {} MiB", MAX_COPIED_BYTES >> 20);
            return Err(self.document.source.limit(limit));
        }
        Ok(())
    }

    /// `mapping` has just ended, so its entries run to the last slot.
    fn mark_duplicates(&mut self, mapping: usize) {
        let slots = &mut self.document.slots;
        let key_after = |key: usize| {
            let value = key + 1;
            let next = value + slots.get(value)?.size as usize;
            (next < slots.len()).then_some(next)
        };
        let first_key = mapping + 1;
        if key_after(first_key).is_none() {
            return;
        }
        let keys = std::iter::successors(Some(first_key), |&key| key_after(key));
        // Go writes keys in order.
        if keys.clone().map(|key| &slots[key].text).is_sorted_by(|earlier, later| earlier < later) {
            return;
        }
        let mut keys: Vec<usize> = keys.collect();
        // The sort is stable, so equal keys stay in reading order.
        keys.sort_by_key(|&key| &slots[key].text);
        for &[earlier, later] in keys.array_windows() {
            if slots[earlier].text == slots[later].text {
                slots[earlier].overridden = true;
                self.document.duplicates.push(DuplicateKey { earlier: earlier as u32, later: later as u32 });
            }
        }
    }
}

/// The subtrees right below the root of `subtree`.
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::yaml::SourceFile;
    use crate::yaml::edit::value_of;

    fn error(text: &str) -> String {
        value_of(text).unwrap_err().to_string()
    }

    #[test]
    fn of_merged_mappings_the_first_wins_and_a_later_key_beats_both() {
        let value = value_of("a: &a {x: 1, z: 1}\nb: &b {x: 2, w: 2}\nc:\n  <<: [*a, *b]\n  z: 3\n").unwrap();
        assert_eq!(value["c"], json!({"x": 1, "w": 2, "z": 3}));
    }

    #[test]
    fn a_key_written_twice_is_listed_and_the_later_value_stays() {
        let file = SourceFile::new("", "a: 1\nb: {a: 2}\na: 3\n".into());
        let document = file.documents().next().unwrap().parse().ok().unwrap();
        let lines: Vec<_> =
            document.root().duplicate_keys().map(|(earlier, later)| (earlier.line(), later.line())).collect();
        assert_eq!(lines, [(1, 3)]);
        assert_eq!(document.root().get_text("a"), "3");
    }

    #[test]
    fn aliases_that_multiply_or_loop_are_refused() {
        let mut text = "a0: &a0 x\n".to_owned();
        for level in 1..8 {
            text += &format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(10));
        }
        assert!(error(&text).contains("aliases may expand to"));
        assert!(error("a: &a [*a]\n").contains("inside its own anchor"));
    }
}
