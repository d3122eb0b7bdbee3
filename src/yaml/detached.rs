//! A parsed document that outlives the text it was cut from.

use std::borrow::Cow;

use super::tree::{DuplicateKey, Slot};
use super::{Document, DocumentSource, DocumentText, Embedding, SourceFile};

pub struct DetachedDocument {
    /// The document's own text, at its place in its file.
    pub file: SourceFile,
    pub tree: Tree,
}

pub struct Tree {
    slots: Vec<Slot<'static>>,
    duplicates: Vec<DuplicateKey>,
    gaps: Vec<u32>,
}

impl Document<'_> {
    /// `text` is what it was parsed from.
    pub fn detached(&self, text: DocumentText) -> DetachedDocument {
        let DocumentText { file, lines_before, columns_before, .. } = text;
        let embedding = Embedding { lines_before, columns_before, ..file.embedding };
        let owned = |slot: &Slot| Slot { text: Cow::Owned(slot.text.to_string()), ..*slot };
        let tree = Tree {
            slots: self.slots.iter().map(owned).collect(),
            duplicates: self.duplicates.clone(),
            gaps: self.gaps.clone(),
        };
        DetachedDocument { file: SourceFile::embedded(&file.name, text.text.to_owned(), embedding), tree }
    }
}

impl Tree {
    /// `file` is the one that it was detached with.
    pub fn attached(self, file: &SourceFile, number: u16) -> Document<'_> {
        let Embedding { lines_before, columns_before, .. } = file.embedding;
        let source =
            DocumentSource::Text(DocumentText { file, text: &file.text, offset: 0, lines_before, columns_before });
        Document { source, number, slots: self.slots, duplicates: self.duplicates, gaps: self.gaps, is_outline: false }
    }
}
