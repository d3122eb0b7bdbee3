//! YAML that stands as text within YAML, such as the install-config in a Secret.

use super::{Embedding, Node, SourceFile};

impl Node<'_> {
    /// The text of a `|` block as it is written, placeholders and all, at its own lines.
    pub fn block_text(self) -> Option<SourceFile> {
        let key = self.key().filter(|_| self.scalar().is_some() && !self.is_copied())?;
        let written = self.document.source.written()?;
        let (header, block) = written.text.get(key.span().end..self.span().end)?.split_once('\n')?;
        if !header.trim_start_matches([':', ' ', '\t']).starts_with('|') {
            return None;
        }
        let spaces = |line: &str| line.len() - line.trim_start_matches(' ').len();
        // A template's statements may stand further left than the block.
        let is_content = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('{');
        let indent = block.lines().find(is_content).or(block.lines().next()).map_or(0, spaces);
        let text = block.split_inclusive('\n').map(|line| &line[spaces(line).min(indent)..]).collect();
        let outer = written.file.embedding;
        let embedding = Embedding {
            lines_before: key.line(),
            columns_before: 0,
            indent: outer.indent + indent as u32,
            pinned: outer.pinned,
        };
        Some(SourceFile::embedded(&written.file.name, text, embedding))
    }

    /// Text that this scalar stands for, and that has no lines of its own. All of it is found at the key.
    pub fn pinned_text(self, text: String) -> SourceFile {
        let pinned = Some(self.key().unwrap_or(self).position());
        SourceFile::embedded(self.document.source.name(), text, Embedding { pinned, ..Embedding::default() })
    }

    /// A block at its own lines, or any other scalar at its key.
    pub fn inner_text(self) -> SourceFile {
        self.block_text().unwrap_or_else(|| self.pinned_text(self.text().to_owned()))
    }
}
