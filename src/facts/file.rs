//! The facts file: the answers of a live run, sorted, stamped and versioned.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Account, Accounts, Facts, Stamp};
use crate::cloud::{Cloud, Platform, openstack};
use crate::error::{Error, Result, refuse};
use crate::finding::{Finding, rules, suggest};
use crate::render::yaml::without_nulls;
use crate::source::SourceFile;

rules! {
    OLD = Warning "facts-old" {
        finds: "A facts file recorded more than 14 days ago.",
        breaks: "The verdict is about the cloud as it was then. Quota in particular will have moved.",
        fix: "Record it again with `shiftvet facts`.",
    }
}

const VERSION: u64 = 1;
const FRESH_FOR: SignedDuration = SignedDuration::from_hours(14 * 24);

#[derive(Serialize, Deserialize)]
struct File {
    version: u64,
    accounts: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    cloud: Platform,
    #[serde(flatten)]
    stamp: Stamp,
    facts: Value,
}

pub fn load(paths: &[PathBuf]) -> Result<Facts> {
    let mut entries: Vec<(Entry, &PathBuf)> = Vec::new();
    for path in paths {
        for entry in parse(&SourceFile::read(path)?)?.accounts {
            let same =
                |(other, _): &&mut (Entry, _)| other.cloud == entry.cloud && place(&other.stamp) == place(&entry.stamp);
            match entries.iter_mut().find(same) {
                Some((other, _)) => other.absorb(entry)?,
                None => entries.push((entry, path)),
            }
        }
    }
    let mut facts = Facts::default();
    for (entry, path) in entries {
        let added = match entry.cloud {
            Platform::Aws => facts.aws.add(entry),
            Platform::Azure => facts.azure.add(entry),
            Platform::OpenStack => facts.openstack.add(entry),
        };
        added.map_err(|_| Error::Refused(format!("{} is damaged; record it again", path.display())))?;
    }
    Ok(facts)
}

pub fn is_recording(path: &Path) -> bool {
    path.is_file()
        && SourceFile::read(path).is_ok_and(|source| parse(&source).is_ok_and(|file| !file.accounts.is_empty()))
}

fn parse(source: &SourceFile) -> Result<File> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let name = &source.name;
    let file = serde_json::from_str::<File>(source.content());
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

impl Entry {
    /// Joins two recordings of one place. The newer answer wins, unless it is "unknown".
    fn absorb(&mut self, mut other: Self) -> Result<()> {
        let projects = [&self.stamp.project, &other.stamp.project];
        if projects[0] != projects[1] && projects.iter().all(|project| !project.is_empty()) {
            refuse!(
                "the facts files hold {} for two projects; give one of them",
                describe(self.cloud, place(&self.stamp))
            );
        }
        if other.stamp.recorded < self.stamp.recorded {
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

/// The file's text, and what it holds in words. `None` if the input named no cloud.
pub fn record(facts: &Facts) -> Result<Option<(String, String)>> {
    let accounts: Vec<Entry> =
        [facts.aws.entries(), facts.azure.entries(), facts.openstack.entries()].into_iter().flatten().collect();
    if accounts.is_empty() {
        return Ok(None);
    }
    let places = suggest::list(accounts.iter().map(|entry| describe(entry.cloud, place(&entry.stamp))));
    let text = serde_json::to_string_pretty(&File { version: VERSION, accounts });
    Ok(Some((text.map_err(|cause| Error::Refused(format!("cannot write the facts: {cause}")))? + "\n", places)))
}

/// Why each question of a recording that has no answer went without one.
pub fn gaps(text: &str) -> BTreeSet<String> {
    fn visit(value: &Value, reasons: &mut BTreeSet<String>) {
        match value.as_object().filter(|members| !members.contains_key("found")) {
            Some(_) if value["unknown"].is_string() => reasons.extend(value["unknown"].as_str().map(str::to_owned)),
            members => members.into_iter().flat_map(|it| it.values()).for_each(|inner| visit(inner, reasons)),
        }
    }
    let mut reasons = BTreeSet::new();
    let accounts = serde_json::from_str::<File>(text).into_iter().flat_map(|file| file.accounts);
    accounts.for_each(|entry| visit(&entry.facts, &mut reasons));
    reasons
}

/// Marks the catalogues of every account in use as wanted, so that a later change can be judged from the file.
pub fn want_catalogues(facts: &Facts) {
    fn want<C: Cloud>(accounts: &Accounts<C>) {
        accounts.used().values().for_each(|account| C::want_catalogues(&account.facts));
    }
    want(&facts.aws);
    want(&facts.azure);
    want(&facts.openstack);
}

/// Refuses recordings that answer for none of the input, and warns about old ones.
pub(super) fn review(facts: &Facts) -> Result<Vec<Finding>> {
    let mut review = Review::default();
    review.visit(&facts.aws);
    review.visit(&facts.azure);
    review.visit(&facts.openstack);
    if review.used.is_empty() && !review.missing.is_empty() {
        let (held, missing) = (suggest::list(review.held), suggest::list(review.missing));
        refuse!("the facts are for {held}, but the input is for {missing}; record facts for it with `shiftvet facts`");
    }
    let mut findings = Vec::new();
    for (cloud, stamp) in review.used {
        let what = describe(cloud, place(&stamp));
        // An OpenStack input does not name its region; clouds.yaml does, where there is one.
        let local = (cloud == Platform::OpenStack).then(|| openstack::configured_region(&stamp.name)).flatten();
        if let Some(region) = local.filter(|region| *region != stamp.region) {
            refuse!("the facts are for {what}, but clouds.yaml puts that cloud in region {region:?}");
        }
        if Timestamp::now().duration_since(stamp.recorded) > FRESH_FOR {
            let text = format!("the facts for {what} are old: recorded on {}", stamp.recorded.strftime("%Y-%m-%d"));
            findings.push(Finding::new(&OLD, None, text).with_help("record them again with `shiftvet facts`"));
        }
    }
    Ok(findings)
}

#[derive(Default)]
struct Review {
    held: Vec<String>,
    used: Vec<(Platform, Stamp)>,
    missing: Vec<String>,
}

impl Review {
    fn visit<C: Cloud>(&mut self, accounts: &Accounts<C>) {
        self.held.extend(accounts.recorded.iter().map(|account| describe(C::PLATFORM, place(&account.stamp))));
        for scope in accounts.used().keys() {
            match accounts.recording(scope).map(|account| (C::PLATFORM, account.stamp.clone())) {
                Some(used) if self.used.contains(&used) => {}
                Some(used) => self.used.push(used),
                None => self.missing.push(describe(C::PLATFORM, (&scope.name, &scope.region))),
            }
        }
    }
}

impl<C: Cloud> Accounts<C> {
    fn add(&mut self, entry: Entry) -> serde_json::Result<()> {
        self.recorded.push(Arc::new(Account { stamp: entry.stamp, facts: serde_json::from_value(entry.facts)? }));
        Ok(())
    }

    fn entries(&self) -> Vec<Entry> {
        let recorded = Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default();
        let entry = |account: &Arc<Account<C::Facts>>| {
            let mut facts = without_nulls(&account.facts);
            if let Some(questions) = facts.as_object_mut() {
                questions.retain(|_, answers| answers.as_object().is_none_or(|answers| !answers.is_empty()));
            }
            Entry { cloud: C::PLATFORM, stamp: Stamp { recorded, ..account.stamp.clone() }, facts }
        };
        self.used().values().map(entry).collect()
    }
}

fn place(stamp: &Stamp) -> (&str, &str) {
    (&stamp.name, &stamp.region)
}

fn describe(cloud: Platform, (name, region): (&str, &str)) -> String {
    let name = if name.is_empty() { String::new() } else { format!(" cloud {name:?}") };
    let region = if region.is_empty() { String::new() } else { format!(" region {region:?}") };
    format!("{}{name}{region}", cloud.name())
}
