//! Says that a value is of the wrong type, and how to write it.

use crate::finding::schema_rules::WRONG_TYPE;
use crate::finding::{Draft, Report};
use crate::yaml::{Node, NodeKind, Scalar, Text, secrets};

/// Each completes "must be …".
#[derive(Clone, Copy, strum::Display)]
pub(super) enum Expected {
    #[strum(to_string = "text")]
    Text,
    #[strum(to_string = "a whole number")]
    WholeNumber,
    #[strum(to_string = "true or false")]
    Boolean,
    #[strum(to_string = "a list")]
    List,
    #[strum(to_string = "a mapping")]
    Mapping,
}

pub(super) fn report(report: &mut Report, node: Node, expected: Expected) {
    let draft = report.add(&WRONG_TYPE, node, format!("must be {expected}, but is {}", describe(node)));
    advise(draft, node, expected);
}

fn describe(node: Node) -> String {
    match node.scalar() {
        None if node.kind() == NodeKind::Sequence => "a list".to_owned(),
        None => "a mapping".to_owned(),
        Some(_) if secrets::holds_secret(node) => "a single value".to_owned(),
        Some(Scalar::Text(text)) => format!("the text {}", Text::derived(text)),
        Some(_) => node.text().to_owned(),
    }
}

fn advise(draft: &mut Draft, node: Node, expected: Expected) {
    let unquoted = Scalar::resolve(node.text());
    let fits_unquoted =
        matches!((expected, unquoted), (Expected::WholeNumber, Scalar::Int(_)) | (Expected::Boolean, Scalar::Bool(_)));
    match expected {
        _ if fits_unquoted && node.is_tagged() => {
            draft.help("remove the tag, and any quotes");
        }
        // A secret gets no correction, since a diff would show it.
        _ if fits_unquoted && secrets::holds_secret(node) => {
            draft.help("remove the quotes");
        }
        Expected::Boolean if let Scalar::Bool(meant) = unquoted => {
            draft.help("remove the quotes").fix(meant);
        }
        // Without its quotes, "0120" would be octal.
        Expected::WholeNumber if let Ok(meant) = node.text().parse::<i64>() => {
            draft.help(format!("write {meant}, without quotes")).fix(meant);
        }
        Expected::List if node.scalar().is_some() => {
            draft.help("put it in brackets, or after a dash");
        }
        _ => {}
    }
}
