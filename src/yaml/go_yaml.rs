//! Where the Go YAML library under `oc` and the installer parts from the YAML 1.2 that our parser reads.

use super::{Document, Node, NodeKind};

/// The first tab that Go refuses: one that indents a line, even a blank one, or that follows a list's dash.
pub(super) fn stray_tab(document: &Document) -> Option<usize> {
    let text = document.source.text();
    let bracketed = |node: &Node| {
        node.scalar().is_none() && text.as_bytes().get(node.span().start).is_some_and(|byte| b"[{".contains(byte))
    };
    // `oc` reads a document that opens with a brace as JSON.
    if memchr::memchr(b'\t', text.as_bytes()).is_none() || bracketed(&document.root()) {
        return None;
    }
    let dash_column = |item: Node| {
        let dash = text.get(..item.span().start).and_then(|before| before.rfind('-')).unwrap_or_default();
        dash + 1 - text[..dash].rfind(['\n', '\r']).map_or(0, |end| end + 1)
    };
    let nodes = (0..document.node_count()).filter_map(|id| document.node(id));
    let mut atoms = nodes.filter(|node| !node.is_copied() && (node.scalar().is_some() || bracketed(node))).peekable();
    let (mut last, mut next_line): (Option<Node>, usize) = (None, 0);
    for line in text.split_inclusive(['\n', '\r']) {
        let start = next_line;
        next_line += line.len();
        let column = line.len() - line.trim_start_matches([' ', '-']).len();
        if !line[column..].starts_with('\t') || line.starts_with("---") {
            continue;
        }
        let at = start + column;
        while let Some(node) = atoms.next_if(|node| node.span().start <= at) {
            last = last.filter(|last| last.span().end > node.span().end).or(Some(node));
        }
        let inside = last.is_some_and(|node| node.span().end > at);
        // White space after unquoted text may hold tabs, once it is indented further than the entry.
        let trails_text = last.is_some_and(|node| {
            let entry_column = node.key().map_or_else(|| dash_column(node), |key| key.position().1 as usize);
            let gap = text.get(node.span().end..at).unwrap_or_default();
            node.kind() == NodeKind::Plain && !node.is_key() && column >= entry_column && gap.trim_end().is_empty()
        });
        if !inside && !trails_text {
            return Some(at);
        }
    }
    None
}

/// A character that looks like a space or like nothing, as pasted from a web page or a chat.
pub fn is_invisible(c: char) -> bool {
    c.is_whitespace() && !c.is_ascii() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

/// An invisible character in the place of a space that YAML needs. The parser stumbles there or on the next line.
pub(super) fn false_space(text: &str, error_at: usize) -> Option<(usize, char)> {
    let end = error_at + text.get(error_at..)?.find('\n').unwrap_or(text.len() - error_at);
    let start = text[..end].rmatch_indices('\n').nth(1).map_or(0, |(at, _)| at);
    let (index, found) = text[start..end].char_indices().find(|(_, c)| is_invisible(*c))?;
    let before = text[..start + index].trim_end_matches(' ');
    (before.is_empty() || before.ends_with([':', '-', '\n'])).then_some((start + index, found))
}
