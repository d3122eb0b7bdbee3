//! `shiftvet explain`

use serde_json::{Value, json};

use super::catalogue::CATALOGUE;
use super::shared::Format;
use crate::error::{Result, refuse};
use crate::finding::Rule;
use crate::output::table::table;

/// List the rules, or explain one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  shiftvet explain openstack-zone-not-found")]
pub struct Explain {
    /// A rule's id
    rule: Option<String>,
}

impl Explain {
    pub fn text(self, format: Format) -> Result<String> {
        let Some(id) = self.rule else { return Ok(list_all(format)) };
        let Some(rule) = CATALOGUE.find(&id) else {
            refuse!("there is no rule {id:?}; {}", CATALOGUE.nearest(&id, "the nearest are"));
        };
        if format == Format::Json {
            return Ok(format!("{:#}\n", as_json(rule)));
        }
        let Rule { severity, finds, breaks, fix, .. } = rule;
        Ok(format!("{id} ({severity})\n\nFinds:      {finds}\nOtherwise:  {breaks}\nFix:        {fix}\n"))
    }
}

fn list_all(format: Format) -> String {
    if format == Format::Json {
        return format!("{:#}\n", CATALOGUE.rules().map(as_json).collect::<Value>());
    }
    let rows = CATALOGUE.rules().map(|rule| [rule.id.to_string(), rule.severity.to_string(), rule.finds.to_owned()]);
    table(["RULE", "SEVERITY", "FINDS"], rows)
}

fn as_json(rule: &Rule) -> Value {
    let topic = CATALOGUE.topics.iter().find(|topic| topic.rules.contains(&rule)).map(|topic| topic.name);
    json!({"id": rule.id, "topic": topic, "severity": rule.severity, "finds": rule.finds, "breaks": rule.breaks, "fix": rule.fix})
}
