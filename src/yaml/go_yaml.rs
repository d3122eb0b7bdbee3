//! Where the Go YAML library under `oc` and the installer parts from the YAML 1.2 that our parser reads.

use super::{Document, Node, NodeKind};

/// The first tab that Go refuses: one that indents a line, even a blank one, or that follows a list's dash.
pub(super) fn stray_tab(document: &Document) -> Option<usize> {
    let text = document.source.text();
    // `oc` reads a document that opens with a brace as JSON.
    if memchr::memchr(b'\t', text.as_bytes()).is_none() || opens_with_bracket(document.root()) {
        return None;
    }
    let may_hold_tabs = |node: &Node| !node.is_copied() && (node.scalar().is_some() || opens_with_bracket(*node));
    let mut holders = document.nodes().filter(may_hold_tabs).peekable();
    // Of the holders that start before the tab, the one that ends last.
    let mut furthest: Option<Node> = None;
    for tab in indenting_tabs(text) {
        while let Some(holder) = holders.next_if(|holder| holder.span().start <= tab.offset) {
            if furthest.is_none_or(|earlier| holder.span().end >= earlier.span().end) {
                furthest = Some(holder);
            }
        }
        let is_allowed = furthest.is_some_and(|holder| tab.offset < holder.span().end || tab.trails_unquoted(holder));
        if !is_allowed {
            return Some(tab.offset);
        }
    }
    None
}

/// A tab with nothing but spaces and dashes before it on its line.
struct Tab {
    offset: usize,
    /// From 0.
    column: usize,
}

fn indenting_tabs(text: &str) -> impl Iterator<Item = Tab> {
    let mut next_line_start = 0;
    text.split_inclusive(['\n', '\r']).filter_map(move |line| {
        let line_start = next_line_start;
        next_line_start += line.len();
        let column = line.len() - line.trim_start_matches([' ', '-']).len();
        let is_indenting = line[column..].starts_with('\t') && !line.starts_with("---");
        is_indenting.then_some(Tab { offset: line_start + column, column })
    })
}

impl Tab {
    /// White space after an unquoted value may hold tabs, once it is indented further than the entry.
    fn trails_unquoted(&self, value: Node) -> bool {
        if value.kind() != NodeKind::Plain || value.is_key() {
            return false;
        }
        let gap = value.document.source.text().get(value.span().end..self.offset).unwrap_or_default();
        self.column >= entry_column(value) && gap.trim_end().is_empty()
    }
}

/// The column, from 1, of a value's key or dash.
fn entry_column(value: Node) -> usize {
    if let Some(key) = value.key() {
        return key.column() as usize;
    }
    let text = value.document.source.text();
    let dash = text.get(..value.span().start).and_then(|before| before.rfind('-')).unwrap_or_default();
    let line_start = text[..dash].rfind(['\n', '\r']).map_or(0, |line_break| line_break + 1);
    dash - line_start + 1
}

fn opens_with_bracket(node: Node) -> bool {
    let first_byte = node.document.source.text().as_bytes().get(node.span().start);
    node.scalar().is_none() && matches!(first_byte, Some(b'[' | b'{'))
}

/// A character that looks like a space or like nothing, as pasted from a web page or a chat.
pub fn is_invisible(c: char) -> bool {
    (c.is_whitespace() && !c.is_ascii()) || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

/// An invisible character in the place of a space that YAML needs. The parser stumbles there or on the next line.
pub(super) fn false_space(text: &str, error_at: usize) -> Option<(usize, char)> {
    let line_end = text.get(error_at..)?.find('\n').map_or(text.len(), |length| error_at + length);
    let previous_line_start = text[..line_end].rmatch_indices('\n').nth(1).map_or(0, |(at, _)| at);
    let both_lines = &text[previous_line_start..line_end];
    let (index, character) = both_lines.char_indices().find(|(_, c)| is_invisible(*c))?;
    let at = previous_line_start + index;
    let before = text[..at].trim_end_matches(' ');
    let needs_a_space = before.is_empty() || before.ends_with([':', '-', '\n']);
    needs_a_space.then_some((at, character))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::edit::value_of;

    #[test]
    fn a_tab_may_stand_in_a_scalar_in_brackets_or_well_after_unquoted_text() {
        for text in ["a: |\n  x\n  \ty\n", "a: [x,\n \ty]\n", "a: x\n  \t\nb: 1\n"] {
            assert!(value_of(text).is_ok(), "{text:?}");
        }
    }

    #[test]
    fn a_tab_may_not_indent_a_blank_line_or_follow_a_dash() {
        for text in ["a: 'x'\n\t\nb: 1\n", "a:\n-\tx\n"] {
            assert!(value_of(text).unwrap_err().to_string().contains("tab"), "{text:?}");
        }
    }

    #[test]
    fn an_invisible_character_is_blamed_only_where_a_space_is_needed() {
        assert_eq!(false_space("a:\u{a0}x\nb: 1\n", 6), Some((2, '\u{a0}')));
        assert_eq!(false_space("a: x\u{a0}y\nb: 1\n", 8), None);
    }
}
