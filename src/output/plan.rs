//! A plan, for people at a terminal. Clusters that do not change get no line, and the verdict comes last.

use std::collections::BTreeMap;

use super::table::{self, table, wrapped};
use super::{changes, definitions, in_cluster, text};
use crate::check::changes::{Action, Change};
use crate::check::{Outcome, Section};
use crate::finding::Finding;
use crate::provider::quota::{QuotaRow, UsedFrom};
use crate::yaml::secrets::one_line;

/// What the columns of a quota take, besides its name.
const QUOTA_FIGURES: usize = 50;
/// A longer name has its description on the next line.
const WIDEST_SUBJECT: usize = 40;
const MAX_OLD_FINDINGS: usize = 20;

/// In pieces of whole lines.
pub fn render(outcome: &Outcome) -> impl Iterator<Item = String> {
    let base = one_line(outcome.base().unwrap_or_default());
    let (_, old) = changes::new_and_old(outcome);
    let opening = [changes_by_cluster(outcome.changes()), quota_tables(&changes::wanted_quota(outcome), &base)];
    let closing = [old_findings(&old, &base), wrapped(&one_line(&changes::summary(outcome)), "", "")];
    opening.into_iter().chain(outcome.sections().flat_map(problems)).chain(closing)
}

fn changes_by_cluster(all: &[Change]) -> String {
    let mut by_cluster: BTreeMap<&str, Vec<&Change>> = BTreeMap::new();
    all.iter().for_each(|change| by_cluster.entry(&change.cluster).or_default().push(change));
    let mut text = String::new();
    for (cluster, mut of_cluster) in by_cluster {
        of_cluster.sort_by_key(|change| change.action != Action::Replace);
        let widths = of_cluster.iter().map(|change| changes::subject(change).chars().count());
        let width = widths.filter(|width| *width <= WIDEST_SUBJECT).max().unwrap_or_default();
        text += &format!("{}\n", if cluster.is_empty() { "(no cluster)".into() } else { one_line(cluster) });
        text.extend(of_cluster.into_iter().map(|change| change_lines(change, width)));
        text.push('\n');
    }
    text
}

fn change_lines(change: &Change, width: usize) -> String {
    let sign = match change.action {
        Action::Create => '+',
        Action::Delete => '-',
        Action::Scale if change.number().is_some_and(|number| number < 0) => 'v',
        Action::Scale => '^',
        Action::Replace => '!',
        Action::Retemplate => '~',
    };
    let (subject, description) = (one_line(&changes::subject(change)), one_line(&change.description));
    let indent = " ".repeat(width + 6);
    let mut lines = if subject.chars().count() <= width {
        wrapped(&description, &format!("  {sign} {subject:width$}  "), &indent)
    } else {
        wrapped(&subject, &format!("  {sign} "), "    ") + &wrapped(&description, &indent, &indent)
    };
    let steps = change.forecast.iter().flat_map(|forecast| &forecast.rollout).map(changes::step);
    lines.extend(
        steps.zip(1..).map(|(step, number)| wrapped(&one_line(&step), &format!("      {number}. "), "         ")),
    );
    lines.extend(change.notes.iter().map(|note| wrapped(&one_line(note), "      ", "      ")));
    lines
}

fn quota_tables(rows: &[&QuotaRow], base: &str) -> String {
    let by_place = rows.chunk_by(|a, b| (&a.account, &a.project, &a.region) == (&b.account, &b.project, &b.region));
    let mut text = String::new();
    for rows in by_place {
        let longest_label = rows.iter().map(|row| row.label.chars().count()).max().unwrap_or_default();
        text += &format!("Quota{}\n", one_line(&rows.first().map(|row| row.place()).unwrap_or_default()));
        if longest_label + QUOTA_FIGURES <= table::width() {
            text += &quota_table(rows, |row| &row.label);
        } else {
            text += &quota_table(rows, |row| &row.quota);
            let explained = rows.iter().filter(|row| row.label != row.quota);
            text.extend(explained.map(|row| wrapped(&one_line(&row.label), "  = ", "    ")));
        }
        if rows.iter().any(|row| row.used_from == Some(UsedFrom::Manifests)) {
            text +=
                &wrapped(&format!("By the manifests in {base}; the cloud reports less, or nothing."), "  * ", "    ");
        }
        text.push('\n');
    }
    text
}

fn quota_table(rows: &[&QuotaRow], name: fn(&QuotaRow) -> &String) -> String {
    let figure = |number: Option<i64>| number.map(|number| number.to_string()).unwrap_or_default();
    let cells = |row: &&QuotaRow| {
        let mark = if row.used_from == Some(UsedFrom::Manifests) { "*" } else { "" };
        let verdict = match changes::shortage(row) {
            _ if row.limit.is_none() => "no known limit".into(),
            shortage if shortage.is_empty() => "fits".into(),
            shortage => shortage,
        };
        [
            name(row).clone(),
            figure(row.limit),
            figure(row.used) + mark,
            format!("+{}", row.needed),
            format!("+{}", row.ceiling),
            verdict,
        ]
    };
    table(["QUOTA", "LIMIT", "IN USE", "NEEDED", "AT MOST", "ROOM"], rows.iter().map(cells))
}

fn problems(section: Section) -> impl Iterator<Item = String> {
    let new = text::findings(section.findings.iter().filter(|finding| !finding.existed_before));
    let gaps = text::unverified_of(section) + &definitions::not_judged_whole(section);
    text::under_cluster(section, new.chain([gaps.lines().map(|line| wrapped(line, "", "    ")).collect()]))
}

fn old_findings(old: &[&Finding], base: &str) -> String {
    if old.is_empty() {
        return String::new();
    }
    let mut text = wrapped(&format!("Findings that {base} had too, which block nothing:"), "", "");
    for finding in old.iter().take(MAX_OLD_FINDINGS) {
        let place = finding.location.as_ref().map(|at| format!("{at} ")).unwrap_or_default();
        let line = format!("{place}{} [{}]", in_cluster(&finding.message, finding.cluster.as_ref()), finding.rule.id);
        text += &wrapped(&one_line(&line), "  ", "    ");
    }
    if let Some(others @ 1..) = old.len().checked_sub(MAX_OLD_FINDINGS) {
        text += &format!("  and {others} more, which `shiftvet check` shows\n");
    }
    text + "\n"
}
