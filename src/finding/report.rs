//! Collects what rules find in one document. Rules name fields; this is where fields become places in the file.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::fmt::Display;

use serde_json::Value;

use super::{Class, Finding, Fix, Rule, Severity, Unverified, suggest};
use crate::facts::Lookup;
use crate::source::read::{NOT_ALLOWED, REQUIRED};
use crate::source::{Document, Field, Int, Location, Node, Origin, Scalar, State, Text};

pub struct Report<'d> {
    pub document: &'d Document<'d>,
    /// The object being judged, which findings without a place of their own point at.
    pub subject: Node<'d>,
    /// Ids past the document's nodes stand for fields that it lacks, in one block for each struct that was read.
    absent: Vec<AbsentBlock>,
    /// Names of keys found in the wrong place, whose absence from the right one is no news.
    excused: BTreeSet<String>,
    drafts: Vec<Draft>,
    unverified: Vec<(Origin, Unverified)>,
}

struct AbsentBlock {
    first: u32,
    parent: u32,
    names: &'static [&'static str],
}

pub struct Draft {
    rule: &'static Rule,
    severity: Severity,
    class: Class,
    at: Origin,
    text: String,
    about: String,
    help: Option<String>,
    related: Vec<(Origin, String)>,
    fix: Option<Value>,
}

impl Draft {
    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.help = Some(help.into());
        self
    }

    pub fn maybe_help(&mut self, help: Option<String>) -> &mut Self {
        self.help = help;
        self
    }

    pub fn related(&mut self, at: impl Into<Origin>, label: impl Into<String>) -> &mut Self {
        self.related.push((at.into(), label.into()));
        self
    }

    pub fn warning(&mut self) -> &mut Self {
        self.warning_if(true)
    }

    pub fn warning_if(&mut self, harmless: bool) -> &mut Self {
        if harmless {
            self.severity = Severity::Warning;
        }
        self
    }

    /// Says that a name did not resolve, under a rule that is not of [`Class::Reference`] as a whole.
    pub fn unresolved(&mut self) -> &mut Self {
        self.class = Class::Reference;
        self
    }

    /// Like [`Self::unresolved`], for a name of which no other rule asks anything: [`Class::Existence`].
    pub fn nonexistent(&mut self) -> &mut Self {
        self.class = Class::Existence;
        self
    }

    /// A rule speaks once about a field, unless its findings there are about different things.
    pub fn about(&mut self, cause: impl Display) -> &mut Self {
        self.about = cause.to_string();
        self
    }

    /// The one right value for the key or scalar that the finding points at.
    pub fn fix(&mut self, value: impl Into<Value>) -> &mut Self {
        self.fix = Some(value.into());
        self
    }
}

impl<'d> Report<'d> {
    pub fn new(subject: Node<'d>) -> Self {
        let (absent, excused, drafts, unverified) = (Vec::with_capacity(48), BTreeSet::new(), Vec::new(), Vec::new());
        Self { document: subject.document, subject, absent, excused, drafts, unverified }
    }

    /// `text` follows the field's name in the message.
    pub fn add(&mut self, rule: &'static Rule, at: impl Into<Origin>, text: impl Into<String>) -> &mut Draft {
        self.drafts.push_mut(Draft {
            rule,
            severity: rule.severity,
            class: rule.class,
            at: at.into(),
            text: text.into(),
            about: String::new(),
            help: None,
            related: Vec::new(),
            fix: None,
        })
    }

    /// The finding that reading has made about this scalar's type, for a rule that knows better what to write.
    pub fn mistyped(&mut self, field: &Text) -> Option<&mut Draft> {
        let node = self.document.node(field.origin.id)?;
        let unquoted = field.is_written() && !matches!(node.scalar()?, Scalar::Text(_));
        let draft = unquoted.then(|| self.drafts.iter_mut().rfind(|draft| draft.at == field.origin))??;
        draft.fix = None;
        Some(draft)
    }

    /// Reports a name that is not among those that the cloud has, with the nearest that is.
    pub fn not_found<'a>(
        &mut self,
        rule: &'static Rule,
        noun: &str,
        name: &Text,
        known: impl IntoIterator<Item = &'a str>,
    ) -> &mut Draft {
        let text = format!("{noun} {name} does not exist, or these credentials cannot see it");
        self.add(rule, name, text).about(name).help(suggest::choices(name, "the cloud has", known))
    }

    /// Reports a blank field under `rule`. Returns whether the field has a value.
    pub fn require_as<T: Clone + Default + PartialEq>(
        &mut self,
        rule: &'static Rule,
        field: &Field<T>,
        why: &str,
    ) -> bool {
        if field.is_blank() {
            self.missing(rule, field.origin, why);
        }
        field.is_given()
    }

    pub fn require<T: Clone + Default + PartialEq>(&mut self, field: &Field<T>) -> bool {
        self.require_as(&REQUIRED, field, "")
    }

    /// Like [`Self::require_as`], for a value without which the checks behind it cannot be made.
    pub fn require_reference<T: Clone + Default + PartialEq>(
        &mut self,
        rule: &'static Rule,
        field: &Field<T>,
        why: &str,
    ) -> bool {
        let earlier = self.drafts.len();
        let given = self.require_as(rule, field, why);
        if let Some(draft) = self.drafts.get_mut(earlier) {
            draft.unresolved();
        }
        given
    }

    /// Like [`Self::require`], for a field that may be empty as long as it is there.
    pub fn require_present<T>(&mut self, field: &Field<T>) -> bool {
        if field.is_absent() {
            self.missing(&REQUIRED, field.origin, "");
        }
        field.is_set()
    }

    pub fn missing(&mut self, rule: &'static Rule, at: Origin, why: &str) {
        if !self.path(at).rsplit('.').next().is_some_and(|name| self.excused.contains(&name.to_ascii_lowercase())) {
            self.add(rule, at, format!("is required {why}").trim_end());
        }
    }

    pub fn excuse_missing(&mut self, name: &str) {
        self.excused.insert(name.to_ascii_lowercase());
    }

    /// Reports text that is set but not `valid`. Returns whether it is set and valid.
    pub fn allow(&mut self, field: &Text, valid: bool, expected: &str) -> bool {
        if field.is_set() && !valid {
            self.add(&NOT_ALLOWED, field, format!("{field} is not allowed; it must be {expected}"));
        }
        field.is_set() && valid
    }

    /// Reports a number that is set but out of range. Returns whether it is set and in range.
    pub fn within(&mut self, rule: &'static Rule, field: &Int, least: i64, most: i64) -> bool {
        let valid = (least..=most).contains(&field.value);
        if field.is_set() && !valid {
            let range = if most == i64::MAX { format!("at least {least}") } else { format!("from {least} to {most}") };
            self.add(rule, field, format!("{field} is not allowed; it must be {range}"));
        }
        field.is_set() && valid
    }

    /// The answer that a reference depends on. Without one, the reference is unverified and nothing is rendered.
    pub fn need<T>(&mut self, lookup: Lookup<T>, noun: &str, name: &Text) -> Option<T> {
        lookup.map_err(|why| self.unverified(format!("{noun} {name}"), why.0, true, name.origin)).ok()
    }

    /// The answer that a piece of advice depends on. Going without is listed, and blocks nothing.
    pub fn consult<T>(&mut self, lookup: Lookup<T>, what: impl Display) -> Option<T> {
        lookup.map_err(|why| self.unverified(what.to_string(), why.0, false, Origin::NOWHERE)).ok()
    }

    pub fn unverified(&mut self, what: String, why: &str, blocking: bool, at: Origin) {
        self.unverified.push((at, Unverified { what, why: why.to_owned(), blocking, location: None }));
    }

    pub fn forget_unverified(&mut self) {
        self.unverified.clear();
    }

    /// Gives ids to the fields `names` below `parent`, and returns the first.
    pub fn reserve_absent(&mut self, parent: Origin, names: &'static [&'static str]) -> u32 {
        let first = self.absent.last().map_or(self.document.node_count(), |last| last.first + last.names.len() as u32);
        self.absent.push(AbsentBlock { first, parent: parent.id, names });
        first
    }

    /// The nearest node that exists, and the rest of the path from there.
    fn resolve(&self, id: u32) -> (Node<'d>, String) {
        if let Some(node) = self.document.node(id) {
            return (node, String::new());
        }
        let block = self.absent[..self.absent.partition_point(|block| block.first <= id)].last();
        let Some((block, name)) = block.and_then(|block| Some((block, block.names.get((id - block.first) as usize)?)))
        else {
            return (self.subject, String::new());
        };
        let (node, above) = self.resolve(block.parent);
        (node, format!("{above}{}{name}", if name.starts_with('[') { "" } else { "." }))
    }

    pub fn path(&self, at: impl Into<Origin>) -> String {
        let (node, rest) = self.resolve(at.into().id);
        format!("{}{rest}", node.path()).trim_start_matches('.').to_owned()
    }

    pub fn locate(&self, at: impl Into<Origin>) -> Location {
        let at = at.into();
        let (node, _) = self.resolve(at.id);
        let first_key = node.entries().next().filter(|_| node.key().is_none()).map(|(key, _)| key);
        Location { field: self.path(at), ..Location::of(first_key.unwrap_or(node)) }
    }

    pub fn has_errors(&self) -> bool {
        self.drafts.iter().any(|draft| draft.severity == Severity::Error)
    }

    /// Whether an error has been reported at this field or below it. It may be suppressed, so this is no reason to
    /// skip a check.
    pub fn has_errors_at(&self, at: impl Into<Origin>) -> bool {
        self.errors_at(at.into()).next().is_some()
    }

    /// Whether this field, or one below it, has an error that no suppression turns into a pass.
    pub fn is_unresolved_at(&self, at: impl Into<Origin>) -> bool {
        self.errors_at(at.into()).any(|draft| matches!(draft.class, Class::Unreadable | Class::Key | Class::Reference))
    }

    /// The paths, from `at`, of the values below it that do not fit their schema.
    pub fn unreadable_below(&self, at: impl Into<Origin>) -> Vec<String> {
        let at = at.into();
        let above = self.path(at);
        let unreadable = self.errors_at(at).filter(|draft| draft.class == Class::Unreadable);
        unreadable
            .filter_map(|draft| Some(self.path(draft.at).strip_prefix(&above)?.trim_start_matches('.').to_owned()))
            .collect()
    }

    fn errors_at(&self, at: Origin) -> impl Iterator<Item = &Draft> {
        let below = self.document.node(at.id).map_or(at.id..at.id.saturating_add(1), Node::subtree);
        self.drafts.iter().filter(move |draft| draft.severity == Severity::Error && below.contains(&draft.at.id))
    }

    pub fn finish(self) -> (Vec<Finding>, Vec<Unverified>) {
        let mut findings: Vec<Finding> = Vec::new();
        let mut finding_by_cause = HashMap::new();
        for draft in &self.drafts {
            // Copies made by an alias are one cause, at the anchor.
            let place = self.document.node(draft.at.id).map(|node| node.span().start).ok_or(draft.at.id);
            match finding_by_cause.entry((draft.rule.id, draft.severity == Severity::Error, place, &draft.about)) {
                Entry::Vacant(cause) => {
                    cause.insert(findings.len());
                    findings.push(self.finding(draft));
                }
                Entry::Occupied(cause) => {
                    if let Some(fix) = &mut findings[*cause.get()].fix
                        && draft.fix.as_ref() == Some(&fix.value)
                    {
                        fix.nodes.push(draft.at.id);
                    }
                }
            }
        }
        let unverified = self.unverified.iter().map(|(at, entry)| Unverified {
            location: (*at != Origin::NOWHERE).then(|| self.locate(*at)),
            ..entry.clone()
        });
        (findings, unverified.collect())
    }

    fn finding(&self, draft: &Draft) -> Finding {
        let written = draft.related.iter().filter(|(at, _)| at.state == State::Written && at.id != draft.at.id);
        let document_offset = self.document.chunk.offset;
        let fix = draft.fix.clone().map(|value| Fix { document_offset, nodes: vec![draft.at.id], value });
        Finding {
            severity: draft.severity,
            class: draft.class,
            about: draft.about.clone(),
            help: draft.help.clone(),
            related: written.map(|(at, label)| (self.locate(*at), label.clone())).collect(),
            fix,
            ..Finding::new(draft.rule, Some(self.locate(draft.at)), &draft.text)
        }
    }
}
