//! Workflow commands, which GitHub Actions shows as annotations.

use super::{full_message, text};
use crate::check::Outcome;
use crate::yaml::Location;
use crate::yaml::secrets::{printable, scrub};

pub fn render(outcome: &Outcome) -> String {
    let findings = outcome
        .findings()
        .iter()
        .map(|it| command(&it.severity.to_string(), it.location.as_ref(), &it.rule.id.to_string(), &full_message(it)));
    let unverified = outcome.unverified().iter().map(|entry| {
        let message = printable(&format!("could not verify {}: {}", entry.what, entry.why));
        command(if entry.blocking { "error" } else { "notice" }, entry.location.as_ref(), "unverified", &message)
    });
    findings.chain(unverified).chain([command("notice", None, "shiftvet", &text::summary(outcome))]).collect()
}

fn command(level: &str, at: Option<&Location>, title: &str, message: &str) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let place = at.map_or(String::new(), |at| {
        let file = data(&scrub(at.file.trim_start_matches("./"))).replace(':', "%3A").replace(',', "%2C");
        format!("file={file},line={},col={},", at.line, at.column)
    });
    format!("::{level} {place}title={title}::{}\n", data(message))
}
