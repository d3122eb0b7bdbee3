//! The output formats. Each reads the same outcome.

mod github;
pub mod json;
mod sarif;
pub mod table;
pub mod text;

use crate::finding::Finding;
use crate::judge::Outcome;
use crate::source::secrets::printable;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Github,
}

impl Format {
    pub fn render(self, outcome: &Outcome) -> String {
        match self {
            Self::Text => text::render(outcome),
            Self::Json => format!("{:#}\n", json::document(outcome)),
            Self::Sarif => format!("{:#}\n", sarif::document(outcome)),
            Self::Github => github::render(outcome),
        }
    }
}

/// The message and its help as one text, for formats with a single slot.
pub fn full_message(finding: &Finding) -> String {
    let message = printable(&finding.message);
    finding.help.as_ref().map_or_else(|| message.clone(), |help| format!("{message}\nhelp: {}", printable(help)))
}
