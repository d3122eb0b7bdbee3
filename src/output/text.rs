//! The report for people. Colours are written always, and stripped by the stream when they are not wanted.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::table::table;
use crate::check::Outcome;
use crate::finding::suggest::{count, list};
use crate::finding::{Finding, Unverified};
use crate::provider::{InstallPlan, PlannedMachine};
use crate::yaml::Location;
use crate::yaml::secrets::one_line;

pub fn render(outcome: &Outcome) -> String {
    let plans: String = outcome.plans().iter().map(plan).collect();
    format!("{}{plans}{}\n", problems(outcome), summary(outcome))
}

/// The findings, then what could not be verified.
pub fn problems(outcome: &Outcome) -> String {
    let findings = outcome.findings().iter().map(finding);
    let same_cause = |a: &Unverified, b: &Unverified| a.why == b.why;
    findings.chain(outcome.unverified().chunk_by(same_cause).map(unverified)).map(|text| text + "\n\n").collect()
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
    Renderer::styled().term_width(400).render(&[group])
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

fn unverified(entries: &[Unverified]) -> String {
    let blocking = entries.iter().any(|entry| entry.blocking);
    let level = if blocking { Level::ERROR.with_name("unverified") } else { Level::NOTE.with_name("not checked") };
    let what = one_line(&list(entries.iter().map(|entry| &entry.what)));
    let why = entries.first().map(|entry| one_line(&entry.why.to_string())).unwrap_or_default();
    Renderer::styled().render(&[level.primary_title(what).element(Level::NOTE.with_name("why").message(why))])
}

fn plan(plan: &InstallPlan) -> String {
    let alike = |a: &PlannedMachine, b: &PlannedMachine| {
        (a.role, &a.size, &a.zone, &a.disk) == (b.role, &b.size, &b.zone, &b.disk)
    };
    let rows = plan.machines.chunk_by(alike).flat_map(|run| {
        let row = |name: String, it: &PlannedMachine| [name, it.size.clone(), it.zone.clone(), it.disk.clone()];
        match run {
            [first, _, _, _, _, .., last] => vec![row(format!("{} to {}", first.name, last.name), first)],
            few => few.iter().map(|it| row(it.name.clone(), it)).collect(),
        }
    });
    let mut origins: Vec<(Vec<&str>, &PlannedMachine)> = Vec::new();
    for machine in &plan.machines {
        match origins.last_mut().filter(|(_, other)| other.origins == machine.origins) {
            Some((roles, _)) if roles.contains(&machine.role.name()) => {}
            Some((roles, _)) => roles.push(machine.role.name()),
            None => origins.push((vec![machine.role.name()], machine)),
        }
    }
    let sources = origins.into_iter().map(|(roles, machine)| {
        let from = &machine.origins;
        format!("  {}: type from {}, zone from {}, disk from {}\n", list(roles), from.size, from.zone, from.disk)
    });
    let file = plan.machines.first().map(|machine| one_line(&machine.file)).unwrap_or_default();
    let machines = table(["MACHINE", "TYPE", "ZONE", "DISK"], rows);
    format!("Plan for {file} on {}:\n{machines}\n{}\n", plan.platform.name(), sources.collect::<String>())
}

pub fn summary(outcome: &Outcome) -> String {
    let some = |number: usize, text: String| (number > 0).then_some(text);
    let checked = [("install-config", outcome.configs()), ("object", outcome.objects().len())];
    let checked: Vec<String> =
        checked.into_iter().filter_map(|(noun, number)| some(number, count(number, noun))).collect();
    let blocking = outcome.unverified().iter().filter(|entry| entry.blocking).count();
    let tallies = [
        Some(count(outcome.errors().count(), "error")),
        Some(count(outcome.warnings().count(), "warning")),
        some(blocking, format!("{} unverified", count(blocking, "reference"))),
        some(outcome.suppressed().len(), format!("{} suppressed", outcome.suppressed().len())),
        some(outcome.skipped(), format!("{} skipped", count(outcome.skipped(), "other document"))),
    ];
    let tallies = tallies.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let checked = if checked.is_empty() { "the input".into() } else { list(checked) };
    format!("Checked {checked} for OpenShift {}: {tallies}. References were {}.", outcome.release(), outcome.basis())
}
