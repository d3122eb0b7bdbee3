//! `shiftvet explain`

use serde_json::{Value, json};

use crate::error::{Result, refuse};
use crate::finding::{Rule, catalogue, suggest};
use crate::report::Format;
use crate::report::table::table;

/// List the rules, or explain one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  shiftvet explain openstack-zone-not-found")]
pub struct Explain {
    /// A rule's id
    rule: Option<String>,
}

impl Explain {
    pub fn text(self, format: Format) -> Result<String> {
        let groups = catalogue::groups();
        let topic = |rule: &Rule| {
            groups.iter().find(|(_, rules)| rules.iter().any(|it| it.id == rule.id)).map(|(topic, _)| *topic)
        };
        let as_json = |rule: &Rule| json!({"id": rule.id, "topic": topic(rule), "severity": rule.severity, "finds": rule.finds, "breaks": rule.breaks, "fix": rule.fix});
        let Some(id) = self.rule else {
            let rows = catalogue::all().map(|rule| [rule.id, rule.severity.name(), rule.finds].map(str::to_owned));
            return Ok(match format {
                Format::Json => format!("{:#}\n", catalogue::all().map(as_json).collect::<Value>()),
                _ => table(["RULE", "SEVERITY", "FINDS"], rows),
            });
        };
        let Some(rule) = catalogue::find(&id) else {
            refuse!(
                "there is no rule {id:?}; {}",
                suggest::choices(&id, "the nearest are", catalogue::all().map(|rule| rule.id))
            );
        };
        let Rule { finds, breaks, fix, severity, .. } = rule;
        Ok(match format {
            Format::Json => format!("{:#}\n", as_json(rule)),
            _ => {
                format!("{id} ({})\n\nFinds:      {finds}\nOtherwise:  {breaks}\nFix:        {fix}\n", severity.name())
            }
        })
    }
}
