//! shiftvet.yaml: settings that install-config cannot hold, since the installer refuses unknown keys.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Result, refuse};
use crate::finding::Report;
use crate::finding::suppress::{Reach, Suppression};
use crate::source::read::{read, report_duplicates};
use crate::source::{Dialect, Field, Flag, Int, List, SourceFile, Text};

const DEFAULT_PATH: &str = "shiftvet.yaml";

/// Settings of shiftvet.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SettingsFile {
    /// The version of this format: 1.
    version: Int,
    /// Makes warnings fail the run, as `--strict` does.
    strict: Flag,
    /// Findings to suppress.
    ignore: List<Ignore>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("x-required" = ["rule", "reason"]))]
struct Ignore {
    /// The rule's id.
    rule: Text,
    /// Why the finding is acceptable.
    reason: Text,
    /// Only in this file or folder.
    file: Text,
    /// Only at or below this field, such as `compute[0]`.
    field: Text,
}

#[derive(Default)]
pub struct Settings {
    pub strict: bool,
    pub suppressions: Vec<Suppression>,
}

impl Settings {
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let Some(path) = path.or(Some(Path::new(DEFAULT_PATH)).filter(|path| path.exists())) else {
            return Ok(Self::default());
        };
        let source = SourceFile::read(path)?;
        let mut settings = Self::default();
        for chunk in source.chunks() {
            let document = chunk.parse()?;
            let mut report = Report::new(document.root());
            settings.add(&mut report);
            // A setting that is not understood must not be passed over.
            if let Some(finding) = report.finish().0.first() {
                refuse!("{}: {}", finding.location.clone().unwrap_or_default(), finding.message);
            }
        }
        Ok(settings)
    }

    fn add(&mut self, report: &mut Report) {
        report_duplicates(report, report.subject, Dialect::ProviderSpec);
        let file: Field<SettingsFile> = read(report, report.subject, Dialect::ProviderSpec);
        if file.version.is_set() && file.version.value != 1 {
            report.add(&crate::source::read::NOT_ALLOWED, &file.version, "this shiftvet reads version 1; upgrade it");
        }
        self.strict |= file.strict.value;
        self.suppressions.extend(file.ignore.iter().map(|ignore| Suppression {
            rule: ignore.rule.value.clone(),
            reason: ignore.reason.trim().to_owned(),
            reach: Reach::Matching { file: ignore.file.value.clone(), field: ignore.field.value.clone() },
            location: report.locate(&ignore.rule),
        }));
    }
}
