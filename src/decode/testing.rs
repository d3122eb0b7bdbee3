//! Decoded input for the unit tests of rules.

use super::{Decode, Decoder, Strictness, Unknowns};
use crate::finding::{Finding, Report};
use crate::yaml::placeholder::Filling;
use crate::yaml::{Field, Origin, SourceFile};

/// One document, whose placeholders have no values.
pub struct Input {
    file: SourceFile,
    strictness: Strictness,
    is_partial: bool,
}

impl Input {
    pub fn new(text: &str, strictness: Strictness) -> Self {
        Self { file: SourceFile::new("input.yaml", text.to_owned()), strictness, is_partial: false }
    }

    pub fn patch(self) -> Self {
        Self { is_partial: true, ..self }
    }

    pub fn decode<T: Decode>(&self) -> (Field<T>, Vec<Finding>) {
        self.run(|_, _| {})
    }

    /// The messages of decoding and of `rules`.
    pub fn check<T: Decode>(&self, rules: impl FnOnce(&Field<T>, &mut Report)) -> Vec<String> {
        let (_, findings) = self.run(rules);
        findings.into_iter().map(|finding| finding.message).collect()
    }

    fn run<T: Decode>(&self, rules: impl FnOnce(&Field<T>, &mut Report)) -> (Field<T>, Vec<Finding>) {
        let document = self.file.documents().next().unwrap().parse_filled(|_| Filling::Unknown).ok().unwrap();
        let root = document.root();
        let placeholders = document.nodes().filter(|node| node.is_unknown());
        let placeholders = placeholders.map(|node| Origin::from(node).id()).collect();
        let unknowns = Unknowns { is_partial: self.is_partial, placeholders };
        let decoder = Decoder { unknowns: &unknowns, ..Decoder::of::<T>(root, self.strictness) };
        let mut report = Report::new(root);
        let value = decoder.decode(root, &mut report);
        rules(&value, &mut report);
        (value, report.into_findings())
    }
}
