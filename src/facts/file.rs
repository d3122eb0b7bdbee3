//! The facts file: the answers of a live run, sorted, stamped and versioned.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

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
    let text = serde_json::to_string_pretty(&FactsFile { version: VERSION, accounts });
    Ok(text.map_err(|cause| Error::Refused(format!("cannot write the facts: {cause}")))? + "\n")
}

/// Names an account in a message.
pub fn describe(cloud: Platform, name: &str, region: &str) -> String {
    let name = if name.is_empty() { String::new() } else { format!(" cloud {name:?}") };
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
        if answer == "absent" || answer.get("found").is_some() {
            self.any_answered = true;
        } else if let Some(why) = answer["unknown"].as_str() {
            self.failures.insert(why.to_owned());
        } else if let Some(table) = answer.as_object() {
            table.values().for_each(|answer| self.count(answer));
        }
    }
}

pub fn is_recording(path: &Path) -> bool {
    path.is_file()
        && SourceFile::read(path).is_ok_and(|source| parse(&source).is_ok_and(|file| !file.accounts.is_empty()))
}

fn parse(source: &SourceFile) -> Result<FactsFile> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let name = &source.name;
    let file = serde_json::from_str::<FactsFile>(source.content());
    let version = file.as_ref().map(|file| file.version).ok();
    let version = version.or_else(|| serde_json::from_str::<Versioned>(source.content()).ok().map(|it| it.version));
    match (file, version) {
        (Ok(file), Some(VERSION)) => Ok(file),
        (_, Some(other)) if other != VERSION => {
            refuse!("{name} is a facts file of version {other}, and this shiftvet reads version {VERSION}; upgrade it")
        }
        // The parser's own words may quote the file, which could be anything.
        (file, _) => {
            let line = file.err().map_or(1, |error| error.line());
            refuse!("{name} is not a facts file, or is damaged at line {line}; record one with `shiftvet facts`")
        }
    }
}

impl RecordedAccount {
    pub fn new<F: Serialize>(cloud: Platform, account: &Account<F>) -> Self {
        let mut facts = without_nulls(&account.facts);
        if let Some(questions) = facts.as_object_mut() {
            questions.retain(|_, answers| answers.as_object().is_none_or(|answers| !answers.is_empty()));
        }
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
        let projects = [&self.info.project, &other.info.project];
        if projects[0] != projects[1] && projects.iter().all(|project| !project.is_empty()) {
            refuse!("the facts files hold {} for two projects; give one of them", self.describe());
        }
        if other.info.recorded < self.info.recorded {
            std::mem::swap(self, &mut other);
        }
        merge(&mut self.facts, other.facts);
        Ok(())
    }
}

fn merge(older: &mut Value, newer: Value) {
    match (older, newer) {
        (_, Value::Object(newer)) if newer.get("unknown").is_some_and(Value::is_string) => {}
        (Value::Object(older), Value::Object(newer)) if !newer.contains_key("found") => {
            for (key, value) in newer {
                merge(older.entry(key).or_insert_with(|| value.clone()), value);
            }
        }
        (older, newer) => *older = newer,
    }
}
