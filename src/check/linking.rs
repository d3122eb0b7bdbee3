//! Checks the definitions that were kept until all the files had been read.

use std::collections::HashMap;
use std::sync::Arc;

use super::kinds::hive::{FIRST_IMPLIED_NUMBER, check_linked};
use super::{Context, Results};
use crate::clouds::Facts;
use crate::finding::Finding;
use crate::input::Definition;
use crate::input::linked::Kept;
use crate::input::repository::Trace;
use crate::yaml::{Document, SourceFile};

impl Results {
    pub(super) fn with_kept_checked(mut self, context: &Context, facts: &Facts) -> Self {
        let (kept, secrets) = (std::mem::take(&mut self.kept), std::mem::take(&mut self.secrets));
        if kept.is_empty() {
            return self;
        }
        let (mut files, mut trees, mut waiting, mut traces) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for Kept { document, definitions, trace } in kept {
            files.push(document.file);
            trees.push(document.tree);
            waiting.push(definitions);
            traces.push(trace);
        }
        // Only the documents of one cluster have to differ in their numbers.
        let numbers = (0..FIRST_IMPLIED_NUMBER).cycle();
        let documents: Vec<Document> = trees
            .into_iter()
            .zip(&files)
            .zip(numbers)
            .map(|((tree, file), number)| tree.attached(file, number))
            .collect();
        let within = waiting
            .into_iter()
            .zip(&documents)
            .flat_map(|(kept, document)| kept.into_iter().filter_map(|one| one.within(document)));
        let definitions: Vec<Definition> = within.collect();

        let mut linked = check_linked(definitions, &secrets, context, facts);
        let built = files.iter().zip(&traces).filter_map(|(file, trace)| Some((file, trace.as_deref()?)));
        let by_name: HashMap<_, _> =
            built.clone().map(|(file, trace)| (Arc::as_ptr(&file.name), (file, trace))).collect();
        for declaration in linked.declarations_mut() {
            if let Some((file, trace)) = by_name.get(&Arc::as_ptr(&declaration.at.file)) {
                trace.follow_places(declaration.places_mut(), file);
            }
        }
        let traced: Vec<Finding> =
            built.flat_map(|(file, trace)| take_traced(&mut linked.findings, file, trace)).collect();
        linked.findings.extend(traced);
        self.merge(linked)
    }
}

/// Takes out the findings of one built document, and points them at the user's lines.
fn take_traced(findings: &mut Vec<Finding>, printed: &SourceFile, trace: &Trace) -> Vec<Finding> {
    let is_its_own =
        |finding: &mut Finding| finding.location.as_ref().is_some_and(|at| Arc::ptr_eq(&at.file, &printed.name));
    let mut own: Vec<Finding> = findings.extract_if(.., is_its_own).collect();
    trace.follow(&mut own, printed);
    own
}
