//! `--fix`: the corrections that have exactly one right answer.

mod proof;

use std::collections::{HashMap, HashSet};

use crate::check::fleet::DRIFT;
use crate::check::{Context, Policy, check_sources};
use crate::clouds::FactSource;
use crate::finding::schema_rules::WRONG_TYPE;
use crate::finding::{Finding, Fix};
use crate::input::Source;
use crate::openshift::machine_api::TEMPLATE_KEY;
use crate::yaml::secrets::{mask_values, names_secret, one_line};
use crate::yaml::{Location, SourceFile};

/// A corrected key can bring further slips to light below it.
const MAX_ROUNDS: usize = 8;

/// Which Machines' providerSpecs may be corrected. A correction can set a master apart from its set, which would
/// then replace it.
#[derive(Clone, Copy, PartialEq)]
enum Machines {
    Correct,
    Leave,
}

/// The new text of a file.
pub struct Correction {
    /// Its index among the files given.
    pub file: usize,
    pub text: String,
}

/// Files, with what is found in them.
struct Checked {
    files: Vec<SourceFile>,
    findings: Vec<Finding>,
}

pub fn corrections(sources: &[Source], context: &Context, policy: &Policy, facts: &mut FactSource) -> Vec<Correction> {
    let mut check = |files: Vec<SourceFile>| {
        let in_their_roles: Vec<Source> =
            sources.iter().zip(&files).map(|(source, file)| source.with_text_of(file)).collect();
        let results = facts.settle(|facts| Ok(check_sources(&in_their_roles, context, facts)));
        let outcome = results.and_then(|results| policy.apply(results, context, &FactSource::offline()));
        Checked { files, findings: outcome.map(|outcome| outcome.findings().to_vec()).unwrap_or_default() }
    };
    let mut current = check(sources.iter().map(|source| source.file().into_owned()).collect());
    for _ in 0..MAX_ROUNDS {
        let Some(corrected) = correct_without_drift(&current, &mut check) else { break };
        current = corrected;
    }
    let changed =
        current.files.into_iter().enumerate().filter(|(index, file)| file.text != sources[*index].file().text);
    changed.map(|(index, file)| Correction { file: index, text: file.text }).collect()
}

/// One round of corrections, unless each way of making it would have a control plane replace a further machine.
fn correct_without_drift(before: &Checked, mut check: impl FnMut(Vec<SourceFile>) -> Checked) -> Option<Checked> {
    for machines in [Machines::Correct, Machines::Leave] {
        let after = check(correct_once(&before.files, &before.findings, machines)?);
        if drift(&after.findings).is_subset(&drift(&before.findings)) {
            return Some(after);
        }
    }
    None
}

/// What each control plane would replace, and why.
fn drift(findings: &[Finding]) -> HashSet<(&str, &str)> {
    let warnings = findings.iter().filter(|finding| *finding.rule == DRIFT);
    warnings.map(|warning| (warning.file(), warning.message.as_str())).collect()
}

/// `None` if nothing can be corrected.
fn correct_once(files: &[SourceFile], findings: &[Finding], machines: Machines) -> Option<Vec<SourceFile>> {
    // Without its set in sight, there is no telling what a master can take.
    let has_control_plane_set = files.iter().any(|file| file.text.contains(TEMPLATE_KEY));
    let lone_masters = files.iter().filter(|file| !has_control_plane_set && file.text.contains("master"));
    let lone_masters: HashSet<&str> = lone_masters.map(|file| &*file.name).collect();

    let mut fixes_by_file: HashMap<&str, Vec<&Fix>> = HashMap::new();
    for finding in findings {
        let (Some(at), Some(fix)) = (&finding.location, &finding.fix) else { continue };
        let changes_only_quotes = *finding.rule == WRONG_TYPE;
        let may_replace_a_master =
            machines == Machines::Leave || !changes_only_quotes && lone_masters.contains(&*at.file);
        if !(may_replace_a_master && is_in_a_machines_provider_spec(at)) {
            fixes_by_file.entry(&at.file).or_default().push(fix);
        }
    }
    let correct = |file: &SourceFile| correct_file(file, &fixes_by_file.remove(&*file.name).unwrap_or_default());
    let corrected: Vec<SourceFile> = files.iter().map(correct).collect();
    let has_changed = corrected.iter().zip(files).any(|(new, old)| new.text != old.text);
    has_changed.then_some(corrected)
}

fn is_in_a_machines_provider_spec(at: &Location) -> bool {
    let mut keys = at.field.keys().skip_while(|key| *key == "items");
    keys.next() == Some("spec") && keys.next().is_some_and(|key| key.starts_with("providerSpec"))
}

fn correct_file(file: &SourceFile, fixes: &[&Fix]) -> SourceFile {
    let mut fixes_by_document: HashMap<usize, Vec<&Fix>> = HashMap::new();
    for fix in fixes {
        fixes_by_document.entry(fix.document_offset).or_default().push(fix);
    }
    let mut text = String::new();
    let mut copied_up_to = 0;
    for document in file.documents() {
        let Some(fixes) = fixes_by_document.get(&document.offset) else { continue };
        let Some(corrected) = proof::proven_text(document, fixes) else { continue };
        text.push_str(&file.text[copied_up_to..document.offset]);
        text.push_str(&corrected);
        copied_up_to = document.offset + document.text.len();
    }
    text.push_str(&file.text[copied_up_to..]);
    SourceFile { name: file.name.clone(), text, ..*file }
}

/// A unified diff without context, since the lines around a correction may be secret.
pub fn diff(name: &str, old: &str, new: &str) -> String {
    let name = one_line(name);
    let mut shown = format!("--- {name}\n+++ {name}\n");
    for line in similar::TextDiff::from_lines(old, new).unified_diff().context_radius(0).to_string().lines() {
        match line.split_at_checked(1) {
            Some((sign @ ("+" | "-"), rest)) if names_secret(rest) => shown.extend([sign, &mask_values(rest)]),
            _ => shown.push_str(line),
        }
        shown.push('\n');
    }
    shown
}
