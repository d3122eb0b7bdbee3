//! The facts file: the answers of a live run, sorted, dated and versioned.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::layout::one_item_a_line;
use super::{Account, AccountInfo};
use crate::error::{Error, Result, refuse};
use crate::openshift::Platform;
use crate::yaml::{SourceFile, without_nulls};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct FactsFile {
    version: u64,
    accounts: Vec<RecordedAccount>,
}

#[derive(Serialize, Deserialize)]
pub struct RecordedAccount {
    pub cloud: Platform,
    #[serde(flatten)]
    pub info: AccountInfo,
    pub facts: Value,
}

/// The accounts of all the files, each with the file that first had it. Recordings of one place are joined.
pub fn read(paths: &[PathBuf]) -> Result<Vec<(RecordedAccount, &Path)>> {
    let mut accounts: Vec<(RecordedAccount, &Path)> = Vec::new();
    for path in paths {
        for account in parse(&SourceFile::read(path)?)?.accounts {
            match accounts.iter_mut().find(|(earlier, _)| earlier.is_of_same_place(&account)) {
                Some((earlier, _)) => earlier.absorb(account)?,
                None => accounts.push((account, path)),
            }
        }
    }
    Ok(accounts)
}

pub fn to_json(accounts: Vec<RecordedAccount>) -> Result<String> {
    let file = serde_json::to_value(FactsFile { version: VERSION, accounts });
    Ok(one_item_a_line(&file.map_err(|cause| Error::Refused(format!("cannot write the facts: {cause}")))?))
}

/// Names an account in a message.
pub fn describe(cloud: Platform, name: &str, region: &str) -> String {
    let name = if name.is_empty() { String::new() } else { format!(" {} {name:?}", cloud.account_noun()) };
    let region = if region.is_empty() { String::new() } else { format!(" region {region:?}") };
    format!("{}{name}{region}", cloud.name())
}

/// How the questions to an account fared.
#[derive(Default)]
pub struct Replies {
    pub any_answered: bool,
    /// Why the others went without an answer.
    pub failures: BTreeSet<String>,
}

impl Replies {
    /// Takes one answer, or any table of them, as a facts file has it.
    pub fn count(&mut self, answer: &Value) {
        if answer == "absent" || is_found(answer) {
            self.any_answered = true;
        } else if let Some(why) = why_unknown(answer) {
            self.failures.insert(why.to_owned());
        } else if let Some(table) = answer.as_object() {
            for answer in table.values() {
                self.count(answer);
            }
        }
    }
}

pub fn is_recording(path: &Path) -> bool {
    if !path.is_file() {
        return false;
    }
    let file = SourceFile::read(path).and_then(|source| parse(&source));
    file.is_ok_and(|file| !file.accounts.is_empty())
}

fn parse(source: &SourceFile) -> Result<FactsFile> {
    let name = &source.name;
    let error = match serde_json::from_str::<FactsFile>(source.content()) {
        Ok(file) => {
            refuse_other_version(name, file.version)?;
            return Ok(file);
        }
        Err(error) => error,
    };

    /// All that every version's format has.
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    if let Ok(Versioned { version }) = serde_json::from_str(source.content()) {
        refuse_other_version(name, version)?;
    }
    // The parser's own words may quote the file, which could be anything.
    refuse!("{name} is not a facts file, or is damaged at line {}; record one with `shiftvet facts`", error.line())
}

fn refuse_other_version(name: &str, version: u64) -> Result<()> {
    if version != VERSION {
        refuse!("{name} is a facts file of version {version}, and this shiftvet reads version {VERSION}; upgrade it");
    }
    Ok(())
}

impl RecordedAccount {
    pub fn new<F: Serialize>(cloud: Platform, account: &Account<F>) -> Self {
        let mut facts = without_nulls(&account.facts);
        if let Some(questions) = facts.as_object_mut() {
            let is_empty_table = |answers: &Value| answers.as_object().is_some_and(Map::is_empty);
            questions.retain(|_, answers| !is_empty_table(answers));
        }
        // To the second.
        let recorded = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        Self { cloud, info: AccountInfo { recorded, ..account.info.clone() }, facts }
    }

    pub fn describe(&self) -> String {
        describe(self.cloud, &self.info.name, &self.info.region)
    }

    fn is_of_same_place(&self, other: &Self) -> bool {
        self.cloud == other.cloud && self.info.name == other.info.name && self.info.region == other.info.region
    }

    /// Joins two recordings of one place. The newer answer wins, unless it is "unknown".
    fn absorb(&mut self, mut other: Self) -> Result<()> {
        let both_name_a_project = !self.info.project.is_empty() && !other.info.project.is_empty();
        if both_name_a_project && self.info.project != other.info.project {
            refuse!("the facts files hold {} for two projects; give one of them", self.describe());
        }
        if other.info.recorded < self.info.recorded {
            std::mem::swap(self, &mut other);
        }
        merge(&mut self.facts, other.facts);
        Ok(())
    }
}

/// A table may have an entry named `found` too, but seldom alone.
fn is_found(answer: &Value) -> bool {
    answer.as_object().is_some_and(|members| members.len() == 1 && members.contains_key("found"))
}

fn why_unknown(answer: &Value) -> Option<&str> {
    answer["unknown"].as_str().filter(|why| *why != "absent")
}

/// Both are one answer, or a table of answers or of tables.
fn merge(older: &mut Value, newer: Value) {
    if why_unknown(&newer).is_some() {
        return;
    }
    let are_tables = !is_found(older) && why_unknown(older).is_none();
    match (older, newer) {
        // What was found is one answer, and replaces the older one whole.
        (Value::Object(older), Value::Object(newer)) if are_tables => {
            for (name, answer) in newer {
                if let Some(older_answer) = older.get_mut(&name) {
                    merge(older_answer, answer);
                } else {
                    older.insert(name, answer);
                }
            }
        }
        (older, newer) => *older = newer,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn recording(second: i64, project: &str, facts: Value) -> RecordedAccount {
        let recorded = Timestamp::from_second(second).unwrap();
        let info = AccountInfo { project: project.into(), recorded, ..AccountInfo::default() };
        RecordedAccount { cloud: Platform::Aws, info, facts }
    }

    #[test]
    fn the_newer_answer_wins_in_either_order_unless_it_is_unknown() {
        let older = json!({
            "zones": {"found": ["a"]},
            "images": {"changed": {"found": {"size": 1, "old": true}}, "gone": {"found": 1}, "kept": "absent", "retried": {"unknown": "denied"}},
        });
        let newer = json!({
            "zones": {"unknown": "timed out"},
            "images": {"changed": {"found": {"size": 2}}, "gone": "absent", "new": {"unknown": "denied"}, "retried": {"found": 3}},
        });
        let expected = json!({
            "zones": {"found": ["a"]},
            "images": {"changed": {"found": {"size": 2}}, "gone": "absent", "kept": "absent", "new": {"unknown": "denied"}, "retried": {"found": 3}},
        });
        for ((first_time, first), (second_time, second)) in [((1, &older), (2, &newer)), ((2, &newer), (1, &older))] {
            let mut joined = recording(first_time, "p", first.clone());
            joined.absorb(recording(second_time, "p", second.clone())).unwrap();
            assert_eq!(joined.facts, expected);
        }
    }

    #[test]
    fn an_entry_of_a_table_may_be_named_like_an_answer() {
        let mut joined = recording(1, "p", json!({"roles": {"kept": "absent"}}));
        joined.absorb(recording(2, "p", json!({"roles": {"found": {"found": 1}, "unknown": "absent"}}))).unwrap();
        assert_eq!(joined.facts, json!({"roles": {"kept": "absent", "found": {"found": 1}, "unknown": "absent"}}));
    }

    #[test]
    fn recordings_of_two_projects_are_not_joined() {
        let mut first = recording(1, "p", json!({}));
        assert!(first.absorb(recording(2, "", json!({}))).is_ok());
        assert!(first.absorb(recording(2, "q", json!({}))).unwrap_err().to_string().contains("two projects"));
    }

    #[test]
    fn another_version_is_told_from_damage() {
        let error = |text: &str| parse(&SourceFile::new("f", text.into())).err().unwrap().to_string();
        assert!(error(r#"{"version": 2, "other": []}"#).starts_with("f is a facts file of version 2"));
        assert!(
            error("{\"version\": 1,\n\"accounts\": 5}").starts_with("f is not a facts file, or is damaged at line 2")
        );
    }
}
