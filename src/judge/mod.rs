//! Runs the rules over documents. Nothing here does I/O: the answers come from the facts.

mod config;
mod foreign;
mod list;
mod manifest;
mod outcome;

use std::collections::{BTreeMap, BTreeSet};

pub use foreign::UNSUPPORTED_PLATFORM;
pub use list::{TypedObject, objects_in};
pub use manifest::{kind_of, platform_of};
pub use outcome::{Outcome, SUPPRESSED, Status, Verified};
use rayon::prelude::*;

use crate::error::Error;
use crate::facts::Facts;
use crate::finding::suppress::{self, Suppression};
use crate::finding::{Finding, Report, Unverified, rules};
use crate::install_config::rules::IGNORED_DOCUMENT;
use crate::install_config::{Architecture, is_install_config};
use crate::machine_api::rules::fleet::Digest;
use crate::plan::stream::Stream;
use crate::plan::{Blueprint, Mode, Precedent};
use crate::release::Release;
use crate::source::{Chunk, Location, Node, ParseError, SourceFile};

rules! {
    SYNTAX = Error "yaml-syntax" {
        class: Unreadable,
        finds: "A document that is not valid YAML or JSON. Values in its excerpt are masked, since any may be secret.",
        breaks: "Nothing can read it.",
        fix: "Correct the line that the message names, or the one before it.",
    }
    NEWER_RELEASE = Warning "release-unknown" {
        finds: "An OpenShift release that is newer than the ones shiftvet knows.",
        breaks: "Its defaults and names may differ from those that were checked.",
        fix: "Upgrade shiftvet.",
    }
}

/// Advice looks at this many zones of a pool, which is more than any region has.
const MAX_POOL_ZONES: usize = 128;
/// The most values that copying a machine into each of its zones may come to.
const MAX_SPREAD: usize = 500_000;

#[derive(Clone)]
pub struct Options {
    pub release: Release,
    /// The installer's default architecture, and that of its release unless it has several.
    pub architectures: (Architecture, Option<Architecture>),
    pub mode: Mode,
    pub offline: bool,
    /// The clouds.yaml entry named outside the input, or empty.
    pub os_cloud: String,
    pub infra_id: Option<String>,
    pub stream: Option<Stream>,
    pub bootstrap_size: Option<String>,
    pub precedent: Precedent,
    /// Names in manifests that an installer has yet to create.
    pub creates: BTreeSet<String>,
}

impl Options {
    pub fn new(release: Release) -> Self {
        Self {
            release,
            architectures: (Architecture::Amd64, None),
            mode: Mode::Check,
            offline: false,
            os_cloud: String::new(),
            infra_id: None,
            stream: None,
            bootstrap_size: None,
            precedent: Precedent::default(),
            creates: BTreeSet::new(),
        }
    }
}

/// What the rules found, before suppressions and the rules about several objects.
#[derive(Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    /// Keyed so that a reference made a thousand times is listed once.
    unverified: BTreeMap<(String, String, bool), Unverified>,
    /// Documents that shiftvet cannot judge at all. The others are judged all the same.
    pub refusals: Vec<Error>,
    pub blueprints: Vec<Blueprint>,
    pub objects: Vec<Digest>,
    suppressions: Vec<Suppression>,
    pub configs: usize,
    /// Documents of other kinds.
    pub skipped: usize,
}

impl Verdict {
    pub fn is_empty(&self) -> bool {
        self.findings.is_empty() && self.objects.is_empty() && self.blueprints.is_empty()
    }

    pub fn merge(mut self, mut later: Self) -> Self {
        self.findings.append(&mut later.findings);
        self.refusals.append(&mut later.refusals);
        self.blueprints.append(&mut later.blueprints);
        self.objects.append(&mut later.objects);
        self.suppressions.append(&mut later.suppressions);
        self.add_unverified(later.unverified.into_values());
        self.configs += later.configs;
        self.skipped += later.skipped;
        self
    }

    pub fn absorb(&mut self, mut report: Report, options: &Options) {
        if options.offline {
            report.forget_unverified();
        }
        let (findings, unverified) = report.finish();
        self.findings.extend(findings);
        self.add_unverified(unverified);
    }

    /// Keeps only what was found at places that `keep` accepts.
    pub fn retain(&mut self, keep: impl Fn(&Location) -> bool) {
        self.findings.retain(|finding| finding.location.as_ref().is_none_or(&keep));
        self.unverified.retain(|_, entry| entry.location.as_ref().is_none_or(&keep));
    }

    /// Takes over the open questions of a verdict about a document that exists in no file.
    pub fn take_unverified(&mut self, other: Self) {
        self.add_unverified(other.unverified.into_values().map(|entry| Unverified { location: None, ..entry }));
    }

    fn add_unverified(&mut self, entries: impl IntoIterator<Item = Unverified>) {
        for entry in entries {
            self.unverified.entry((entry.why.clone(), entry.what.clone(), entry.blocking)).or_insert(entry);
        }
    }
}

/// Judges every document of `files`, on all cores, and keeps their order.
pub fn judge(files: &[SourceFile], options: &Options, facts: &Facts) -> Verdict {
    let judge = Judge { options, facts };
    let chunks: Vec<Chunk> = files.iter().flat_map(SourceFile::chunks).collect();
    chunks
        .into_par_iter()
        .fold(Verdict::default, |verdict, chunk| judge.chunk(chunk, verdict))
        .reduce(Verdict::default, Verdict::merge)
}

#[derive(Clone, Copy)]
struct Judge<'a> {
    options: &'a Options,
    facts: &'a Facts,
}

impl Judge<'_> {
    fn chunk(self, chunk: Chunk, mut verdict: Verdict) -> Verdict {
        let document = match chunk.parse() {
            Ok(document) => document,
            Err(ParseError::Syntax { message, location }) => {
                verdict.findings.push(Finding::new(&SYNTAX, Some(*location), format!("invalid YAML: {message}")));
                return verdict;
            }
            Err(ParseError::Limit(error)) => {
                verdict.refusals.push(error);
                return verdict;
            }
        };
        let (root, judged_before) = (document.root(), verdict.configs + verdict.objects.len());
        if !is_install_config(root) {
            verdict = self.objects(root, verdict);
        } else if follows_config(chunk) {
            let text = "this install-config is not checked: the installer reads a file's first document only";
            verdict.findings.push(Finding::new(&IGNORED_DOCUMENT, Some(Location::of(root)), text));
        } else {
            let mut report = Report::new(root);
            verdict.configs += 1;
            match self.install_config(&mut report) {
                Ok(blueprint) => {
                    verdict.blueprints.extend(blueprint);
                    verdict.absorb(report, self.options);
                }
                Err(error) => verdict.refusals.push(error),
            }
        }
        if verdict.configs + verdict.objects.len() > judged_before {
            verdict.suppressions.extend(suppress::from_comments(&document));
        }
        verdict
    }

    /// An object, or a list of them.
    fn objects(self, root: Node, mut verdict: Verdict) -> Verdict {
        let objects = objects_in(root, &mut verdict.findings);
        if let [object] = objects[..] {
            return self.object(object, verdict);
        }
        let judged = objects.into_par_iter().fold(Verdict::default, |verdict, object| self.object(object, verdict));
        verdict.merge(judged.reduce(Verdict::default, Verdict::merge))
    }

    fn object(self, object: TypedObject, mut verdict: Verdict) -> Verdict {
        let mut report = Report::new(object.node);
        match self.manifest(object, &mut report) {
            Some(digest) => verdict.objects.push(digest),
            None => verdict.skipped += usize::from(!report.has_errors()),
        }
        verdict.absorb(report, self.options);
        verdict
    }
}

fn follows_config(chunk: Chunk) -> bool {
    let earlier = chunk.file.documents().take_while(|other| other.offset < chunk.offset);
    chunk.offset > 0 && earlier.into_iter().any(|other| other.parse().is_ok_and(|it| is_install_config(it.root())))
}
