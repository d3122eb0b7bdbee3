//! Corrects one document, and reads the result back to prove that only what was meant has changed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use serde_json::Value;

use crate::finding::{Fix, suggest};
use crate::openshift::machine_api::TEMPLATE_KEY;
use crate::yaml::{Document, DocumentText, Node, NodeKind, SourceFile};

/// Each proof parses the document again. Corrections that would take more are left as findings.
const MAX_PROOFS: usize = 64;

/// New text for one key or scalar.
struct Replacement<'f> {
    bytes: Range<usize>,
    text: String,
    /// Every node that reads these bytes, aliases included.
    nodes: Vec<u32>,
    meant: &'f Value,
}

/// The document's text with those of `fixes` that can be proved right. `None` if there is none.
pub fn proven_text(written: DocumentText, fixes: &[&Fix]) -> Option<String> {
    let document = written.parse().ok()?;
    let replacements = replacements(&document, fixes);
    let mut accepted: Vec<&Replacement> = Vec::new();
    let mut proven = None;
    // All are tried at once. A group that fails is halved, until the one that spoils it stands alone.
    let mut groups = vec![replacements.as_slice()];
    for _ in 0..MAX_PROOFS {
        let Some(group) = groups.pop() else { break };
        let trial: Vec<&Replacement> = accepted.iter().copied().chain(group).collect();
        let text = spliced(written.text, &trial);
        if changes_only_what_is_meant(&document, &text, &trial) {
            accepted = trial;
            proven = Some(text);
        } else if group.len() > 1 {
            let (earlier, later) = group.split_at(group.len() / 2);
            groups.extend([later, earlier]);
        }
    }
    proven
}

/// In the order of the text. Bytes are corrected only if every node that reads them asks for the same.
fn replacements<'f>(document: &Document, fixes: &[&'f Fix]) -> Vec<Replacement<'f>> {
    let mut meant: HashMap<u32, &Value> = HashMap::new();
    // The nodes were numbered with the placeholders filled, which may have made more of them.
    let is_in_place = |fix: &&&Fix| {
        fix.nodes.iter().all(|id| document.node(*id).is_some_and(|node| node.span().start == fix.node_offset))
    };
    for fix in fixes.iter().filter(is_in_place) {
        meant.extend(fix.nodes.iter().map(|id| (*id, &fix.value)));
    }
    let mut readers: BTreeMap<usize, Vec<Node>> = BTreeMap::new();
    for node in document.nodes().filter(|node| node.scalar().is_some() && !node.span().is_empty()) {
        readers.entry(node.span().start).or_default().push(node);
    }
    let untouchable = nodes_that_replace_machines(document);
    let replacement = |nodes: Vec<Node>| {
        let first = *nodes.first()?;
        let value = *meant.get(&first.id)?;
        if nodes.iter().any(|node| meant.get(&node.id) != Some(&value) || untouchable.contains(&node.id)) {
            return None;
        }
        let (bytes, text) = spelling(first, value)?;
        Some(Replacement { bytes, text, nodes: nodes.iter().map(|node| node.id).collect(), meant: value })
    };
    readers.into_values().filter_map(replacement).collect()
}

/// The state and template of every ControlPlaneMachineSet that is, or is meant to be, Active.
fn nodes_that_replace_machines(document: &Document) -> HashSet<u32> {
    let says_active = |value: Node| value.text().trim().eq_ignore_ascii_case("active");
    let is_template_key = |node: &Node| {
        node.is_key() && node.text().len() + 2 >= TEMPLATE_KEY.len() && {
            suggest::misspelling_of(node.text(), [TEMPLATE_KEY]).is_some()
        }
    };
    let mut nodes = HashSet::new();
    for template in document.nodes().filter(is_template_key).filter_map(Node::parent) {
        let Some((template_key, spec)) = template.key().zip(template.parent()) else { continue };
        for (state_key, state) in spec.entries().filter(|(_, value)| says_active(*value)) {
            nodes.extend([state_key.id, state.id, template_key.id]);
            nodes.extend(template.subtree());
        }
    }
    nodes
}

/// The bytes to replace and their new text, in the style of the old.
fn spelling(node: Node, value: &Value) -> Option<(Range<usize>, String)> {
    let span = node.span();
    let written = node.document.source.text().get(span.clone())?;
    let is_in_quotes = written.starts_with(['"', '\'']);
    let text = match value.as_str() {
        None => value.to_string(),
        // The text is right, and only the lack of quotes makes it a number or a boolean.
        Some(word) if node.kind() == NodeKind::Plain && word == node.text() => value.to_string(),
        Some(word) if is_in_quotes => format!("{0}{word}{0}", &written[..1]),
        Some(word) => word.to_owned(),
    };
    if is_in_quotes {
        return Some((span, text));
    }
    // A block scalar's span takes in the white space around its word.
    let word = node.text().trim();
    let start = span.start + written.rfind(word)?;
    Some((start..start + word.len(), text))
}

fn spliced(text: &str, replacements: &[&Replacement]) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied_up_to = 0;
    for replacement in replacements {
        result.push_str(text.get(copied_up_to..replacement.bytes.start).unwrap_or_default());
        result.push_str(&replacement.text);
        copied_up_to = replacement.bytes.end;
    }
    result + text.get(copied_up_to..).unwrap_or_default()
}

fn changes_only_what_is_meant(before: &Document, text: &str, replacements: &[&Replacement]) -> bool {
    let is_json = |text: &str| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    if is_json(before.source.text()) && !is_json(text) {
        return false;
    }
    let file = SourceFile::new("", text.to_owned());
    let documents: Vec<DocumentText> = file.documents().collect();
    let [written] = documents.as_slice() else { return false };
    let Ok(after) = written.parse() else { return false };

    let mut meant: HashMap<u32, &Value> = HashMap::new();
    for replacement in replacements {
        meant.extend(replacement.nodes.iter().map(|id| (*id, replacement.meant)));
    }
    let is_right = |(old, new): (Node, Node)| match meant.get(&old.id) {
        Some(value) => new.to_json() == **value,
        None => (old.kind(), old.text()) == (new.kind(), new.text()),
    };
    let same_shape = before.nodes().map(Node::subtree).eq(after.nodes().map(Node::subtree));
    let same_duplicates = before.root().duplicate_keys().count() == after.root().duplicate_keys().count();
    let same_comments = before.comments().map(|comment| comment.text).eq(after.comments().map(|comment| comment.text));
    same_shape && same_duplicates && same_comments && before.nodes().zip(after.nodes()).all(is_right)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Corrects the values at dotted paths.
    fn corrected(text: &str, wanted: &[(&str, Value)]) -> Option<String> {
        let file = SourceFile::new("", text.to_owned());
        let written = file.documents().next().unwrap();
        let document = written.parse().ok().unwrap();
        let fix = |(path, value): &(&str, Value)| Fix {
            document_offset: 0,
            node_offset: document.root().find(path).unwrap().span().start,
            nodes: vec![document.root().find(path).unwrap().id],
            value: value.clone(),
        };
        let fixes: Vec<Fix> = wanted.iter().map(fix).collect();
        proven_text(written, &fixes.iter().collect::<Vec<_>>()).filter(|result| result != text)
    }

    #[test]
    fn a_value_keeps_its_style() {
        for (before, after) in [
            ("a: old # why\n", "a: new # why\n"),
            ("a: 'old'\n", "a: 'new'\n"),
            ("a: >-\n  old\nb: 1\n", "a: >-\n  new\nb: 1\n"),
            ("{\"a\": \"old\"}", "{\"a\": \"new\"}"),
        ] {
            assert_eq!(corrected(before, &[("a", json!("new"))]).unwrap(), after);
        }
    }

    #[test]
    fn shared_bytes_change_only_if_every_reader_asks() {
        let text = "a: &count \"3\"\nb: *count\n";
        assert_eq!(corrected(text, &[("b", json!(3))]), None);
        assert_eq!(corrected(text, &[("a", json!(3)), ("b", json!(3))]).unwrap(), "a: &count 3\nb: *count\n");
    }

    #[test]
    fn one_that_cannot_be_proved_does_not_hold_up_the_others() {
        let wanted = [("a", json!(1)), ("b", json!(2)), ("c", json!(3))];
        assert_eq!(corrected("a: '1'\nb: !!str 2\nc: '3'\n", &wanted).unwrap(), "a: 1\nb: !!str 2\nc: 3\n");
    }
}
