//! The report for people. Colours are written always, and stripped by the stream when they are not wanted.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::table::{table, wrapped};
use super::{changes, definitions};
use crate::check::{Outcome, Section};
use crate::finding::suggest::{count, list};
use crate::finding::{Finding, Reason, Unverified};
use crate::input::Judged;
use crate::openshift::Platform;
use crate::provider::PlannedMachine;
use crate::yaml::Location;
use crate::yaml::secrets::one_line;

/// In pieces of whole lines, so that a long report is never held at once.
pub fn render(outcome: &Outcome) -> impl Iterator<Item = String> {
    let sections = outcome.sections().flat_map(|section| {
        under_cluster(
            section,
            findings(section.findings.iter()).chain([unverified_of(section), definitions::not_judged_whole(section)]),
        )
    });
    let clusters = (!outcome.clusters().is_empty()).then(|| cluster_table(outcome) + "\n");
    sections.chain(outcome.machines().map(plan)).chain(clusters).chain([summary(outcome) + "\n"])
}

/// For `--quiet`. What blocks the run is told too, so that no exit code comes without a word.
pub fn findings_only(outcome: &Outcome) -> impl Iterator<Item = String> {
    outcome.sections().flat_map(|section| {
        let blocking = by_cause(section.unverified.iter().filter(|entry| entry.blocking));
        under_cluster(section, findings(section.findings.iter()).chain([blocking]))
    })
}

/// The findings, then what could not be verified.
pub fn problems(outcome: &Outcome) -> String {
    outcome.sections().flat_map(|section| findings(section.findings.iter()).chain([unverified_of(section)])).collect()
}

pub(super) fn findings<'f>(all: impl Iterator<Item = &'f Finding>) -> impl Iterator<Item = String> {
    all.map(|one| finding(one) + "\n\n")
}

/// But for those that are told with their definitions.
pub(super) fn unverified_of(section: Section) -> String {
    by_cause(section.unverified.iter().filter(|entry| !matches!(entry.why, Reason::NotJudged(_))))
}

fn by_cause<'u>(entries: impl Iterator<Item = &'u Unverified>) -> String {
    let entries: Vec<&Unverified> = entries.collect();
    entries.chunk_by(|a, b| a.why == b.why).map(unverified).map(|text| text + "\n\n").collect()
}

/// A cluster of which there is nothing to say gets no heading.
pub(super) fn under_cluster(section: Section, body: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    let mut body = body.filter(|piece| !piece.is_empty()).peekable();
    let heading = section.cluster.filter(|_| body.peek().is_some()).map(|cluster| match &cluster.name {
        Some(name) => format!("Cluster {}\n\n", one_line(name)),
        None => "Files of no cluster\n\n".to_owned(),
    });
    heading.into_iter().chain(body)
}

fn cluster_table(outcome: &Outcome) -> String {
    let row = |section: Section| {
        let cluster = section.cluster?;
        Some([
            cluster.name.as_deref().map_or("(none)".into(), one_line),
            cluster.release.to_string(),
            section.listings.len().to_string(),
            section.findings.iter().filter(|finding| finding.is_error()).count().to_string(),
            section.unverified.iter().filter(|entry| entry.blocking).count().to_string(),
            cluster.basis.to_string(),
        ])
    };
    table(
        ["CLUSTER", "RELEASE", "DEFINITIONS", "ERRORS", "UNVERIFIED", "REFERENCES"],
        outcome.sections().filter_map(row),
    )
}

fn finding(finding: &Finding) -> String {
    let level = if finding.is_error() { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(one_line(&finding.message)).id(finding.rule.id.to_string()));
    if let Some(at) = &finding.location {
        group = with_place(group, at, AnnotationKind::Primary, &at.field.to_string());
    }
    for (at, label) in &finding.related {
        group = with_place(group, at, AnnotationKind::Context, label);
    }
    if let Some(help) = &finding.help {
        group = group.element(Level::HELP.message(one_line(help)));
    }
    // The renderer's mark for a further place would be taken for a command to GitHub Actions.
    Renderer::styled().term_width(400).render(&[group]).replace("m::: ", "m--> ")
}

fn with_place<'a>(group: Group<'a>, at: &'a Location, kind: AnnotationKind, label: &str) -> Group<'a> {
    let (file, label) = (one_line(&at.file), one_line(label));
    match &at.excerpt {
        Some(excerpt) => {
            let annotation = kind.span(excerpt.marked.clone()).label((!label.is_empty()).then_some(label));
            group.element(Snippet::source(&excerpt.text).path(file).line_start(at.line as usize).annotation(annotation))
        }
        None => group.element(Origin::path(file).line(at.line as usize).char_column(at.column as usize)),
    }
}

fn unverified(entries: &[&Unverified]) -> String {
    let blocking = entries.iter().any(|entry| entry.blocking);
    let level = if blocking { Level::ERROR.with_name("unverified") } else { Level::NOTE.with_name("not checked") };
    let names: Vec<&str> = entries.iter().map(|entry| entry.what.as_str()).collect();
    // No other command would tell the rest of these.
    let is_whole = entries.iter().any(|entry| entry.why == Reason::OnlyRuns);
    let what = one_line(&if is_whole { names.join(", ") } else { list(names) });
    let why = entries.first().map(|entry| one_line(&entry.why.to_string())).unwrap_or_default();
    Renderer::styled().render(&[level.primary_title(what).element(Level::NOTE.with_name("why").message(why))])
}

fn plan((platform, machines): (Platform, &[PlannedMachine])) -> String {
    let file = machines.first().map(|machine| one_line(&machine.file)).unwrap_or_default();
    format!("Plan for {file} on {}:\n{}\n{}\n", platform.name(), machine_table(machines), origins(machines))
}

/// A long run of machines that are alike takes one row.
fn machine_table(machines: &[PlannedMachine]) -> String {
    const LONGEST_LISTED_RUN: usize = 5;
    let are_alike = |a: &PlannedMachine, b: &PlannedMachine| {
        a.role == b.role && a.size == b.size && a.zone == b.zone && a.disk == b.disk
    };
    let row = |name: String, machine: &PlannedMachine| {
        [name, machine.size.clone(), machine.zone.clone(), machine.disk.clone()]
    };
    let mut rows = Vec::new();
    for run in machines.chunk_by(are_alike) {
        match run {
            [first, .., last] if run.len() > LONGEST_LISTED_RUN => {
                rows.push(row(format!("{} to {}", first.name, last.name), first))
            }
            _ => rows.extend(run.iter().map(|machine| row(machine.name.clone(), machine))),
        }
    }
    table(["MACHINE", "TYPE", "ZONE", "DISK"], rows)
}

/// Says which fields gave the machines their values.
fn origins(machines: &[PlannedMachine]) -> String {
    let mut text = String::new();
    for run in machines.chunk_by(|a, b| a.origins == b.origins) {
        let Some(from) = run.first().map(|machine| &machine.origins) else { continue };
        let mut roles: Vec<&str> = run.iter().map(|machine| machine.role.name()).collect();
        roles.dedup();
        let sources =
            format!("{}: type from {}, zone from {}, disk from {}", list(roles), from.size, from.zone, from.disk);
        text += &wrapped(&sources, "  ", "    ");
    }
    text
}

pub fn summary(outcome: &Outcome) -> String {
    if outcome.base().is_some() {
        return changes::summary(outcome);
    }
    let clusters = outcome.clusters().iter().filter(|cluster| cluster.name.is_some()).count();
    if clusters > 0 {
        return format!(
            "Checked {} in {}: {}.",
            what_was_checked(outcome),
            count(clusters, "cluster"),
            tallies(outcome)
        );
    }
    let others = if outcome.has_other_releases() { ", or each Hive cluster's own release" } else { "" };
    let release = format!("{}{others}", outcome.release());
    format!(
        "Checked {} for OpenShift {release}: {}. References were {}.",
        what_was_checked(outcome),
        tallies(outcome),
        outcome.basis()
    )
}

fn what_was_checked(outcome: &Outcome) -> String {
    let mut checked = Vec::new();
    for (number, noun) in [(outcome.configs(), "install-config"), (outcome.objects().len(), "object")] {
        if number > 0 {
            checked.push(count(number, noun));
        }
    }
    if checked.is_empty() { "the input".into() } else { list(checked) }
}

fn tallies(outcome: &Outcome) -> String {
    let mut tallies = vec![count(outcome.errors().count(), "error"), count(outcome.warnings().count(), "warning")];
    tallies.extend(gaps(outcome));
    if outcome.skipped() > 0 {
        tallies.push(format!("{} skipped", count(outcome.skipped(), "other document")));
    }
    tallies.join(", ")
}

/// How much was not judged, or was silenced.
pub(super) fn gaps(outcome: &Outcome) -> Vec<String> {
    let mut gaps = Vec::new();
    let is_reference =
        |entry: &&Unverified| entry.blocking && !matches!(entry.why, Reason::NotJudged(_) | Reason::NotBuilt(_));
    let blocking = outcome.unverified().iter().filter(is_reference).count();
    if blocking > 0 {
        gaps.push(format!("{} unverified", count(blocking, "reference")));
    }
    let not_whole = outcome.listings().iter().filter(|listing| listing.judged != Judged::Whole).count();
    if not_whole > 0 {
        gaps.push(format!("{} not judged whole", count(not_whole, "definition")));
    }
    if !outcome.suppressed().is_empty() {
        gaps.push(format!("{} suppressed", outcome.suppressed().len()));
    }
    gaps
}
