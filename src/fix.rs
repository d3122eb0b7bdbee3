//! Applies the corrections that have exactly one right answer.

use serde_json::Value;

use crate::facts::{Facts, Oracle};
use crate::finding::{Finding, Fix};
use crate::judge::{self, Options, Outcome};
use crate::machine_api::TEMPLATE_KEY;
use crate::machine_api::rules::fleet::DRIFT;
use crate::settings::Settings;
use crate::source::SourceFile;
use crate::source::read::WRONG_TYPE;
use crate::source::secrets::{mask_values, names_secret};

/// A corrected key can bring further slips to light below it.
const MAX_ROUNDS: usize = 8;

/// The new text of each file that changes, by its index. No correction needs the cloud.
pub fn corrections(files: &[SourceFile], options: &Options, settings: &Settings) -> Vec<(usize, String)> {
    let options = Options { offline: true, ..options.clone() };
    let examine = |files: &[SourceFile]| {
        let outcome =
            Outcome::new(judge::judge(files, &options, &Facts::default()), &options, &Oracle::offline(), settings);
        outcome.map(|outcome| outcome.findings).unwrap_or_default()
    };
    let drift = |findings: &[Finding]| findings.iter().filter(|it| it.rule.id == DRIFT.id).count();
    let (mut current, mut findings) = (files.to_vec(), examine(files));
    for _ in 0..MAX_ROUNDS {
        // A correction to a master's Machine can set it apart from its set, which would replace it.
        let attempts =
            [false, true].into_iter().filter_map(|spare_machines| round(&current, &findings, spare_machines));
        let mut judged = attempts.map(|files| (examine(&files), files));
        let Some(next) = judged.find(|(after, _)| drift(after) <= drift(&findings)) else { break };
        (findings, current) = next;
    }
    current
        .into_iter()
        .enumerate()
        .filter(|(index, file)| file.text != files[*index].text)
        .map(|(index, file)| (index, file.text))
        .collect()
}

/// `None` if nothing can be corrected.
fn round(files: &[SourceFile], findings: &[Finding], spare_machines: bool) -> Option<Vec<SourceFile>> {
    let mut by_file: std::collections::HashMap<&str, Vec<&Fix>> = std::collections::HashMap::new();
    // Without its set in sight, there is no telling what a master can take; quotes alone change no value.
    let blind = !files.iter().any(|file| file.text.contains(TEMPLATE_KEY));
    let masters: Vec<&str> =
        files.iter().filter(|file| blind && file.text.contains("master")).map(|file| &*file.name).collect();
    for (rule, (at, fix)) in
        findings.iter().filter_map(|it| Some((it.rule.id, it.location.as_ref().zip(it.fix.as_ref())?)))
    {
        let spared = spare_machines || rule != WRONG_TYPE.id && masters.contains(&&*at.file);
        if !(spared && at.field.contains("spec.providerSpec") && !at.field.contains("template")) {
            by_file.entry(&at.file).or_default().push(fix);
        }
    }
    let corrected: Vec<SourceFile> =
        files.iter().map(|file| correct(file, by_file.remove(&*file.name).unwrap_or_default())).collect();
    corrected.iter().zip(files).any(|(new, old)| new.text != old.text).then_some(corrected)
}

fn correct(file: &SourceFile, mut fixes: Vec<&Fix>) -> SourceFile {
    fixes.sort_by_key(|fix| fix.bytes.start);
    fixes.dedup_by_key(|fix| fix.bytes.start);
    let (chunks, mut text, mut copied) = (file.chunks(), String::new(), 0);
    for fix in fixes {
        let chunk = chunks[..chunks.partition_point(|chunk| chunk.offset <= fix.bytes.start)].last();
        let Some((chunk, old)) = chunk.zip(file.text.get(fix.bytes.clone())).filter(|_| fix.bytes.start >= copied)
        else {
            continue;
        };
        let new = in_same_quotes(old, &fix.text);
        if chunk.text.contains(TEMPLATE_KEY) {
            let mut trial = chunk.text.to_owned();
            trial.replace_range(fix.bytes.start - chunk.offset..fix.bytes.end - chunk.offset, &new);
            if active_sets(&trial) != active_sets(chunk.text) {
                continue;
            }
        }
        text.extend([&file.text[copied..fix.bytes.start], &new]);
        copied = fix.bytes.end;
    }
    SourceFile { text: text + &file.text[copied..], ..file.clone() }
}

/// A corrected word keeps its quotes, which JSON needs, unless they are what is wrong.
fn in_same_quotes(old: &str, new: &str) -> String {
    match old.chars().next().filter(|first| matches!(first, '"' | '\'')) {
        Some(quote) if old.trim_matches(quote) != new && !new.starts_with('"') => format!("{quote}{new}{quote}"),
        _ => new.to_owned(),
    }
}

/// The state and template of every ControlPlaneMachineSet that is, or is meant to be, Active. Comparing these, and
/// not the places of the corrections, also catches a change made through an anchor, and one that would activate a set.
fn active_sets(text: &str) -> Vec<Value> {
    let file = SourceFile::new("", text.to_owned());
    let mut found = Vec::new();
    for document in file.chunks().into_iter().filter_map(|chunk| chunk.parse().ok()) {
        let keys = (0..document.node_count())
            .filter_map(|id| document.node(id))
            .filter(|node| node.is_key() && node.text() == TEMPLATE_KEY);
        for spec in keys.filter_map(|key| key.parent()?.parent()) {
            if spec.entries().any(|(_, value)| value.text().eq_ignore_ascii_case("active")) {
                let fixed = spec.entries().filter(|(_, value)| {
                    value.text().eq_ignore_ascii_case("active") || value.get(TEMPLATE_KEY).is_some()
                });
                found.push(fixed.map(|(key, value)| (key.text(), value.to_json())).collect());
            }
        }
    }
    found
}

/// A unified diff without context, since the lines around a correction may be secret.
pub fn diff(name: &str, old: &str, new: &str) -> String {
    let diff = similar::TextDiff::from_lines(old, new).unified_diff().context_radius(0).header(name, name).to_string();
    let hide = |(index, line): (usize, &str)| match line.split_at_checked(1) {
        Some((sign @ ("+" | "-"), rest)) if index > 1 && names_secret(rest) => format!("{sign}{}\n", mask_values(rest)),
        _ => format!("{line}\n"),
    };
    diff.lines().enumerate().map(hide).collect()
}
