//! Workflow commands, which GitHub Actions shows as annotations.

use super::{definitions, full_message, text, unverified_message};
use crate::check::Outcome;
use crate::yaml::Location;
use crate::yaml::secrets::{printable, scrub};

/// One command a piece.
pub fn render(outcome: &Outcome) -> impl Iterator<Item = String> {
    // GitHub shows only the first few of each level, so the faults that the base had come last.
    let (old, new): (Vec<_>, Vec<_>) = outcome.findings().iter().partition(|finding| finding.existed_before);
    let findings = new.into_iter().chain(old).map(|finding| {
        let level = finding.severity.to_string();
        command(&level, finding.location.as_ref(), &finding.rule.id.to_string(), &full_message(finding))
    });
    let unverified = outcome.unverified().iter().map(|entry| {
        let level = if entry.blocking { "error" } else { "notice" };
        command(level, entry.location.as_ref(), "unverified", &printable(&unverified_message(entry)))
    });
    let notices = definitions::notices(outcome)
        .map(|(at, message)| command("notice", Some(&at), "not judged whole", &printable(&message)));
    findings.chain(unverified).chain(notices).chain([command(
        "notice",
        None,
        "shiftvet",
        &printable(&text::summary(outcome)),
    )])
}

fn command(level: &str, at: Option<&Location>, title: &str, message: &str) -> String {
    let place = at.map_or(String::new(), |at| {
        let file = escape_property(&scrub(at.file.trim_start_matches("./")));
        format!("file={file},line={},col={},", at.line, at.column)
    });
    format!("::{level} {place}title={title}::{}\n", escape_message(message))
}

fn escape_message(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}
