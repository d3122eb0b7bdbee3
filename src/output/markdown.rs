//! A report for a pull request's comment or a job's summary. The verdict comes first.

use std::cmp::Reverse;

use super::{changes, definitions, in_cluster, text, unverified_message};
use crate::check::changes::{Action, Change};
use crate::check::{Outcome, Status};
use crate::finding::suggest::count;
use crate::finding::{Class, Finding};
use crate::provider::quota::{QuotaRow, UsedFrom};
use crate::yaml::secrets::one_line;

/// Of one message or name, in bytes once it is escaped.
const MAX_TEXT: usize = 1_200;
// A GitHub comment holds 65,536 characters. The sections' shares come to 55,000.
const ERRORS_SHARE: usize = 14_000;
const CHANGES_SHARE: usize = 16_000;
const ROLLOUTS_SHARE: usize = 4_000;
const QUOTA_SHARE: usize = 6_000;
const WARNINGS_SHARE: usize = 6_000;
/// For each of the three lists of what is not new, or was not judged.
const ASIDE_SHARE: usize = 3_000;

pub fn render(outcome: &Outcome) -> String {
    let (mut new, old) = changes::new_and_old(outcome);
    // No annotation on a line could stand in for these.
    new.sort_by_key(|finding| !matches!(finding.class, Class::Quota | Class::Change));
    let (errors, warnings): (Vec<&Finding>, Vec<&Finding>) = new.into_iter().partition(|finding| finding.is_error());
    let (blocking, advice): (Vec<_>, Vec<_>) = outcome.unverified().iter().partition(|entry| entry.blocking);
    let blocking =
        blocking.into_iter().map(|entry| format!("- **Unverified:** {}", escape(&unverified_message(entry))));
    let advice = advice.into_iter().map(|entry| format!("- {}", escape(&unverified_message(entry))));
    let in_part = definitions::notices(outcome).map(|(at, why)| format!("- {}", escape(&format!("{at} is {why}"))));
    let old = old.into_iter().map(|finding| format!("- {}", describe(finding)));
    let base = escape(outcome.base().unwrap_or_default());

    let sections = [
        headline(outcome),
        bounded(
            errors.into_iter().map(|finding| format!("- **Error:** {}", describe(finding))).collect(),
            ERRORS_SHARE,
        ),
        bounded(blocking.collect(), ASIDE_SHARE),
        changes_table(outcome.changes()),
        rollouts(outcome.changes()),
        quota_table(outcome),
        bounded(
            warnings.into_iter().map(|finding| format!("- **Warning:** {}", describe(finding))).collect(),
            WARNINGS_SHARE,
        ),
        folded(old.collect(), "finding", &format!("that {base} had too")),
        folded(advice.chain(in_part).collect(), "note", "on what was not checked"),
        escape(&text::summary(outcome)) + "\n",
    ];
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
}

fn headline(outcome: &Outcome) -> String {
    let verdict = match outcome.status() {
        Status::Passed => "passed",
        Status::Wrong => "blocked",
        Status::CouldNotRun => "could not judge all of it",
        Status::Unverified => "unverified",
    };
    let totals = outcome.base().map(|_| format!(", with {}", changes::totals(outcome.changes())));
    format!("### shiftvet: {verdict}{}\n", totals.unwrap_or_default())
}

fn describe(finding: &Finding) -> String {
    let mut text = escape(&in_cluster(&finding.message, finding.cluster.as_ref()));
    text.extend(finding.help.as_ref().map(|help| format!(". Help: {}", escape(help))));
    let place = finding.location.as_ref().map(|at| format!("{}, ", name(&format!("{}:{}", at.file, at.line))));
    format!("{text} ({}`{}`)", place.unwrap_or_default(), finding.rule.id)
}

/// The first lines that fit into `share` characters, and the number of the others.
fn bounded(lines: Vec<String>, share: usize) -> String {
    let mut text = String::new();
    for (index, line) in lines.iter().enumerate() {
        if text.len() + line.len() >= share {
            return format!("{text}\nAnd {} more, which the text and JSON reports have.\n", lines.len() - index);
        }
        text += &format!("{line}\n");
    }
    text
}

fn folded(lines: Vec<String>, noun: &str, rest: &str) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let title = format!("{} {rest}", count(lines.len(), noun));
    format!("<details><summary>{title}</summary>\n\n{}\n</details>\n", bounded(lines, ASIDE_SHARE))
}

fn table(header: &str, rows: Vec<String>, share: usize) -> String {
    if rows.is_empty() { String::new() } else { format!("{header}\n{}", bounded(rows, share)) }
}

/// Replacements come first, and then the largest, so that what is cut matters the least.
fn changes_table(all: &[Change]) -> String {
    let mut all: Vec<&Change> = all.iter().collect();
    all.sort_by_key(|change| (change.action != Action::Replace, Reverse(change.number().map_or(i64::MAX, i64::abs))));
    let row = |change: &Change| {
        let (subject, machines) = match (change.action, change.number()) {
            (Action::Replace, Some(number)) => ("**control plane**".into(), format!("{number} replaced")),
            (_, Some(0)) => (name(&changes::subject(change)), "0".into()),
            (_, Some(number)) => (name(&changes::subject(change)), format!("{number:+}")),
            (_, None) => (name(&changes::subject(change)), "unknown".into()),
        };
        format!("| {} | {subject} | {} | {machines} |", escape(&change.cluster), escape(&change.description))
    };
    table(
        "| Cluster | Object | Change | Machines |\n|---|---|---|--:|",
        all.into_iter().map(row).collect(),
        CHANGES_SHARE,
    )
}

fn rollouts(all: &[Change]) -> String {
    let mut lines = Vec::new();
    for (change, forecast) in all.iter().filter_map(|change| Some((change, change.forecast.as_ref()?))) {
        let steps = forecast
            .rollout
            .iter()
            .zip(1..)
            .map(|(step, number)| format!("  {number}. {}\n", escape(&changes::step(step))));
        let notes: String = change.notes.iter().map(|note| format!(" {}", escape(note))).collect();
        lines.push(format!(
            "- The rollout in {}.{notes}\n{}",
            escape(&change.cluster),
            steps.collect::<String>().trim_end()
        ));
    }
    bounded(lines, ROLLOUTS_SHARE)
}

fn quota_table(outcome: &Outcome) -> String {
    let mut rows = changes::wanted_quota(outcome);
    rows.sort_by_key(|row| (row.shortfall(row.needed).is_none(), row.shortfall(row.ceiling).is_none()));
    let figure = |number: Option<i64>| number.map_or("-".into(), |number| number.to_string());
    let row = |row: &QuotaRow| {
        let source = if row.used_from == Some(UsedFrom::Manifests) { " declared" } else { "" };
        let shortage = Some(changes::shortage(row)).filter(|text| !text.is_empty()).map(|text| format!("**{text}**"));
        let cells = [
            escape(&format!("{}{}", row.label, row.place())),
            figure(row.limit),
            figure(row.used) + source,
            format!("+{}", row.needed),
            format!("+{}", row.ceiling),
            shortage.unwrap_or_default(),
        ];
        format!("| {} |", cells.join(" | "))
    };
    let header = "| Quota | Limit | In use | Needed | At most | |\n|---|--:|--:|--:|--:|---|";
    table(header, rows.into_iter().map(row).collect(), QUOTA_SHARE)
}

/// As code, if nothing in it could end that.
fn name(text: &str) -> String {
    let text = one_line(text);
    let is_plain = text.len() <= MAX_TEXT && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c));
    if is_plain && !text.is_empty() { format!("`{text}`") } else { escape(&text) }
}

/// The text comes from the pull request. It makes no markup, no link and no mention.
fn escape(text: &str) -> String {
    const NO_LINK: &str = "&#8203;";
    let text = one_line(text);
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_in_word = || before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        match c {
            _ if escaped.len() > MAX_TEXT => return escaped + "…",
            '_' if is_in_word() => escaped.push(c),
            '@' | '#' => escaped += &format!("&#{};{NO_LINK}", u32::from(c)),
            ':' if after.starts_with("//") => escaped += &format!("{c}{NO_LINK}"),
            '.' if before.ends_with("www") => escaped += &format!("{NO_LINK}{c}"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '|' | '~' | '&' | '$' => {
                escaped += &format!("&#{};", u32::from(c))
            }
            '>' | '-' | '+' if at == 0 => escaped += &format!("&#{};", u32::from(c)),
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_arrows_stay_readable() {
        assert_eq!(escape("Standard_D8s_v3 -> m6i.xlarge (L-1216C47A)"), "Standard_D8s_v3 -> m6i.xlarge (L-1216C47A)");
    }

    #[test]
    fn nothing_that_markdown_acts_on_is_left() {
        let escaped = escape("a|b `c` <img> @team #1 [x](https://example.com) www.example.com *d* _e_\n# f");
        for markup in ["|", "`", "<", "@", "[", "://", "www.", "*", "_", "\n", " # ", "#1 "] {
            assert!(!escaped.contains(markup), "{markup} in {escaped}");
        }
    }

    #[test]
    fn a_vast_text_is_cut_after_it_has_been_escaped() {
        assert!(escape(&"@".repeat(100_000)).len() < MAX_TEXT + 20);
    }
}
