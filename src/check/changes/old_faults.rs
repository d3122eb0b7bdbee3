//! The faults that the base had. They do not count against a change, unless it makes machines from them.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::check::{Outcome, Results};
use crate::common::digest;
use crate::finding::{Class, DefinitionId, Finding, Fingerprint, Severity};

pub struct OldFaults {
    /// The revision, as the user named it.
    pub base: Arc<str>,
    /// `None` if it holds nothing.
    pub outcome: Option<Outcome>,
}

/// What makes a finding the same one in both revisions.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    OfDefinition(Fingerprint),
    /// A finding about several definitions, or about text that holds none. It has no file if that has moved.
    InFile {
        fault: u64,
        file: Option<Arc<str>>,
    },
}

impl Finding {
    /// To be called before the message is given anything that depends on the file.
    pub(in crate::check) fn belong_to(&mut self, definition: DefinitionId) {
        let fault = self.fingerprint.map_or_else(|| fault_of(self), |earlier| earlier.fault);
        self.fingerprint = Some(Fingerprint { definition, fault });
    }
}

/// An edit elsewhere may move a value in its list, or the lines that a message names.
fn fault_of(finding: &Finding) -> u64 {
    static POSITIONS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\[\d+\]|\S+:\d+:\d+|line \d+").ok());
    let message = POSITIONS.as_ref().map(|positions| positions.replace_all(&finding.message, ""));
    let key = finding.location.as_ref().and_then(|at| at.field.keys().last());
    digest((finding.rule.id, finding.severity == Severity::Error, key, message.as_deref().unwrap_or(&finding.message)))
}

fn files_of(results: &Results) -> HashSet<Arc<str>> {
    let with_findings = results.findings.iter().filter_map(|finding| Some(finding.location.as_ref()?.file.clone()));
    results.listings.iter().map(|listing| listing.file.clone()).chain(with_findings).collect()
}

impl Identity {
    /// `None` for a finding about the run itself, such as the age of its facts.
    fn of(finding: &Finding, other_sides_files: &HashSet<Arc<str>>) -> Option<Self> {
        let file = &finding.location.as_ref()?.file;
        let in_file = || Self::InFile { fault: fault_of(finding), file: other_sides_files.get(file).cloned() };
        Some(finding.fingerprint.map_or_else(in_file, Self::OfDefinition))
    }
}

impl OldFaults {
    pub(in crate::check) fn excuse(&self, results: &mut Results) {
        let Some(earlier) = &self.outcome else { return };
        let (old_files, new_files) = (files_of(&earlier.results), files_of(results));
        let mut known: HashMap<Identity, usize> = HashMap::new();
        for identity in
            earlier.findings().iter().chain(earlier.suppressed()).filter_map(|old| Identity::of(old, &new_files))
        {
            *known.entry(identity).or_default() += 1;
        }
        let making_machines: HashSet<DefinitionId> =
            results.changes.iter().filter(|change| change.makes_machines()).map(|change| change.name.id()).collect();
        for finding in
            results.findings.iter_mut().filter(|finding| !finding.existed_before && finding.class != Class::Change)
        {
            // Each old fault excuses one new one, so that a copy of a mistake still fails.
            let Some(left @ 1..) = Identity::of(finding, &old_files).and_then(|identity| known.get_mut(&identity))
            else {
                continue;
            };
            *left -= 1;
            if finding.is_error()
                && finding.fingerprint.is_some_and(|print| making_machines.contains(&print.definition))
            {
                finding.message +=
                    &format!(" ({} has this fault too, but this change makes machines from it)", self.base);
            } else {
                (finding.severity, finding.existed_before) = (Severity::Warning, true);
            }
        }
    }
}
