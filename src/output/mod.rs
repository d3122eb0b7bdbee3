//! The output formats. Each reads the same outcome.

mod changes;
mod definitions;
pub mod forecast;
pub mod github;
pub mod inventory;
pub mod json;
pub mod markdown;
pub mod plan;
pub mod sarif;
mod streamed;
pub mod table;
pub mod text;

use std::sync::Arc;

use crate::finding::{Finding, Unverified};
use crate::yaml::secrets::printable;

/// The message and its help as one text, for formats with a single slot.
pub fn full_message(finding: &Finding) -> String {
    let message = printable(&in_cluster(&finding.message, finding.cluster.as_ref()));
    finding.help.as_ref().map_or_else(|| message.clone(), |help| format!("{message}\nhelp: {}", printable(help)))
}

pub fn unverified_message(entry: &Unverified) -> String {
    in_cluster(&format!("could not verify {}: {}", entry.what, entry.why), entry.cluster.as_ref())
}

fn in_cluster(message: &str, cluster: Option<&Arc<str>>) -> String {
    cluster.map_or_else(|| message.to_owned(), |cluster| format!("[{cluster}] {message}"))
}

/// A finding on one line, for an event or an admission response.
#[cfg(feature = "cluster")]
pub fn sentence(finding: &Finding) -> String {
    let place = finding.location.as_ref().filter(|at| !at.field.is_empty()).map(|at| format!("at {}, ", at.field));
    let help = finding.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
    crate::yaml::secrets::one_line(&format!(
        "{}{}{help} [{}]",
        place.unwrap_or_default(),
        finding.message,
        finding.rule.id
    ))
}
