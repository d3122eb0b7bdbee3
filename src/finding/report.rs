//! Collects what rules find in one definition. Rules name fields; this is where fields become places in files.

use std::cell::RefCell;
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use std::ops::Range;

use super::{Class, Draft, Finding, Fix, Reason, Rule, Severity, Unverified};
use crate::yaml::{Document, FieldPath, Location, Node, NodeId, Origin, Scalar, State, StringMap, Text};

pub struct Report<'d> {
    /// The definition being checked, which findings without a place of their own point at.
    pub subject: Node<'d>,
    /// The other documents that its values may come from.
    others: Vec<&'d Document<'d>>,
    /// Fields that the documents lack, in one block for each struct that was decoded.
    absent: Vec<AbsentBlock>,
    /// Names of keys found in the wrong place, whose absence from the right one is no news.
    pub(super) excused: BTreeSet<String>,
    /// Maps that may have more keys than are written: a patch's, and those that are not known at all.
    partial_maps: BTreeSet<NodeId>,
    pub(super) drafts: Vec<Draft>,
    /// The place and the position of the first drafts, filled in when a place is asked about. Removing a draft empties it.
    drafts_by_place: RefCell<BTreeSet<(NodeId, usize)>>,
    unverified: Vec<(Origin, Unverified)>,
}

struct AbsentBlock {
    first: u32,
    parent: Origin,
    children: AbsentChildren,
}

enum AbsentChildren {
    Keys(&'static [&'static str]),
    Item(usize),
}

impl<'d> Report<'d> {
    pub fn new(subject: Node<'d>) -> Self {
        Self {
            subject,
            others: Vec::new(),
            absent: Vec::with_capacity(48),
            excused: BTreeSet::new(),
            partial_maps: BTreeSet::new(),
            drafts: Vec::new(),
            drafts_by_place: RefCell::default(),
            unverified: Vec::new(),
        }
    }

    /// Lets findings point into these documents too.
    pub fn among(mut self, documents: impl IntoIterator<Item = &'d Document<'d>>) -> Self {
        let own_number = self.subject.document.number;
        self.others.extend(documents.into_iter().filter(|document| document.number != own_number));
        self
    }

    /// `None` for a field that no document has.
    pub fn node(&self, at: impl Into<Origin>) -> Option<Node<'d>> {
        let at = at.into();
        let mut documents = std::iter::once(self.subject.document).chain(self.others.iter().copied());
        documents.find(|document| document.number == at.document)?.node(at.node)
    }

    /// `text` is a sentence, or goes on from the field's name.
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
            may_be_own: false,
        })
    }

    /// The finding that decoding has made about this scalar's type, for a rule that knows better what to write.
    pub fn mistyped(&mut self, field: &Text) -> Option<&mut Draft> {
        let is_text = matches!(self.node(field)?.scalar()?, Scalar::Text(_));
        if is_text || !field.is_written() {
            return None;
        }
        let Origin { document, node, .. } = field.origin;
        let last = self
            .positions_of_drafts(document, node..node + 1)
            .into_iter()
            .rfind(|position| self.drafts[*position].at == field.origin)?;
        let draft = &mut self.drafts[last];
        draft.fix = None;
        Some(draft)
    }

    /// Lists a reference that could not be checked. Nothing is rendered then.
    pub fn unverified(&mut self, what: impl Into<String>, why: Reason, at: impl Into<Origin>) {
        self.unverified.push((at.into(), Unverified::new(what, why, None)));
    }

    /// Lists advice that could not be given. It blocks nothing.
    pub fn not_checked(&mut self, what: impl Into<String>, why: Reason, at: impl Into<Origin>) {
        self.unverified.push((at.into(), Unverified::not_checked(what, why, None)));
    }

    pub fn forget_unverified(&mut self, is_forgotten: impl Fn(&Reason) -> bool) {
        self.unverified.retain(|(_, entry)| !is_forgotten(&entry.why));
    }

    pub fn unverified_entries(&self) -> impl Iterator<Item = &Unverified> {
        self.unverified.iter().map(|(_, entry)| entry)
    }

    /// Runs rules whose errors cannot happen yet, and so are warnings. Those that repeat an earlier error are dropped.
    pub fn as_warnings(&mut self, suffix: &str, check: impl FnOnce(&mut Self)) {
        let known = self.drafts.len();
        check(self);
        self.drafts_by_place.take();
        for mut draft in self.drafts.split_off(known) {
            let is_same_cause = |earlier: &Draft| {
                earlier.rule == draft.rule
                    && earlier.about == draft.about
                    && (earlier.at == draft.at || !draft.about.is_empty())
            };
            if !self.drafts[..known].iter().any(is_same_cause) {
                draft.text.push_str(suffix);
                draft.warning();
                self.drafts.push(draft);
            }
        }
    }

    /// Makes warnings of the errors at this path or below it, each with `help` in place of its own.
    pub fn soften_errors_below(&mut self, above: &FieldPath, help: &str) {
        for index in 0..self.drafts.len() {
            if self.drafts[index].severity == Severity::Error && self.path(self.drafts[index].at).starts_with(above) {
                self.drafts[index].warning().help(help);
            }
        }
    }

    pub fn drafts_of(&mut self, rule: &'static Rule) -> impl Iterator<Item = &mut Draft> {
        self.drafts.iter_mut().filter(move |draft| draft.rule == rule)
    }

    pub fn add_to_messages(&mut self, suffix: &str) {
        self.drafts.iter_mut().for_each(|draft| draft.text.push_str(suffix));
    }

    pub fn has_error_of(&self, class: Class) -> bool {
        self.drafts.iter().any(|draft| draft.severity == Severity::Error && draft.class == class)
    }

    /// For a subject that was put together from other documents, and is in no file. Each finding moves to where
    /// `source_of` says that its field came from, and gets the `preface`; the others are dropped.
    pub fn move_findings(&mut self, preface: &str, source_of: impl Fn(&FieldPath) -> Option<Node<'d>>) {
        self.drafts_by_place.take();
        for mut draft in std::mem::take(&mut self.drafts) {
            let Some(source) = source_of(&self.path(draft.at)) else { continue };
            draft.at = source.into();
            draft.text.insert_str(0, preface);
            draft.related.clear();
            draft.fix = None;
            self.drafts.push(draft);
        }
        for (at, _) in &mut self.unverified {
            *at = Origin::NOWHERE;
        }
    }

    pub fn note_partial_map(&mut self, map: Origin) {
        self.partial_maps.insert(map.id());
    }

    /// Whether the map is known to have no such key. A patch says so only with a null.
    pub fn lacks_key(&self, map: &StringMap, key: &str) -> bool {
        match map.get(key) {
            Some(value) => value.is_absent(),
            None => !self.may_have_more_keys(map),
        }
    }

    pub fn may_have_more_keys(&self, map: &StringMap) -> bool {
        self.partial_maps.contains(&map.origin.id())
    }

    /// Numbers the fields `names` below `parent` in turn, and returns the origin of the first.
    pub fn absent_keys(&mut self, parent: Origin, names: &'static [&'static str]) -> Origin {
        self.add_absent(parent, AbsentChildren::Keys(names))
    }

    /// The origin of an item that the list lacks.
    pub fn absent_item(&mut self, list: Origin, index: usize) -> Origin {
        self.add_absent(list, AbsentChildren::Item(index))
    }

    fn add_absent(&mut self, parent: Origin, children: AbsentChildren) -> Origin {
        let first = self.absent.last().map_or(0, |last| match last.children {
            AbsentChildren::Keys(names) => last.first + names.len() as u32,
            AbsentChildren::Item(_) => last.first + 1,
        });
        self.absent.push(AbsentBlock { first, parent, children });
        Origin::absent(first)
    }

    /// The nearest node that exists, and the field's whole path.
    fn resolve(&self, at: Origin) -> (Node<'d>, FieldPath) {
        match self.node(at) {
            Some(node) => (node, node.path()),
            None => self.resolve_absent(at.node).unwrap_or_else(|| (self.subject, self.subject.path())),
        }
    }

    fn resolve_absent(&self, number: u32) -> Option<(Node<'d>, FieldPath)> {
        let block = self.absent[..self.absent.partition_point(|block| block.first <= number)].last()?;
        let position = (number - block.first) as usize;
        let step = match block.children {
            AbsentChildren::Keys(names) => FieldPath::default().key(*names.get(position)?),
            AbsentChildren::Item(index) if position == 0 => FieldPath::default().index(index),
            AbsentChildren::Item(_) => return None,
        };
        let (node, above) = self.resolve(block.parent);
        Some((node, above.join(step)))
    }

    pub fn path(&self, at: impl Into<Origin>) -> FieldPath {
        let (_, path) = self.resolve(at.into());
        path
    }

    pub fn locate(&self, at: impl Into<Origin>) -> Location {
        let (node, field) = self.resolve(at.into());
        // A mapping without a key of its own is shown by its first key.
        let shown = match node.entries().next() {
            Some((first_key, _)) if node.key().is_none() => first_key,
            _ => node,
        };
        Location { field, ..Location::of(shown) }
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
    pub fn unreadable_below(&self, at: impl Into<Origin>) -> Vec<FieldPath> {
        let at = at.into();
        let unreadable = self.errors_at(at).filter(|draft| draft.class == Class::Unreadable);
        unreadable.filter_map(|draft| self.path(draft.at).strip_prefix(&self.path(at))).collect()
    }

    fn errors_at(&self, at: Origin) -> impl Iterator<Item = &Draft> {
        let nodes = self.node(at).map_or(at.node..at.node.saturating_add(1), Node::subtree);
        let drafts = self.positions_of_drafts(at.document, nodes).into_iter().map(|position| &self.drafts[position]);
        drafts.filter(|draft| draft.severity == Severity::Error)
    }

    /// A list of thousands may have a fault in each item.
    fn positions_of_drafts(&self, document: u16, nodes: Range<u32>) -> Vec<usize> {
        let mut by_place = self.drafts_by_place.borrow_mut();
        let known = by_place.len();
        by_place.extend(self.drafts[known..].iter().zip(known..).map(|(draft, position)| (draft.at.id(), position)));
        by_place
            .range(((document, nodes.start), 0)..((document, nodes.end), 0))
            .map(|(_, position)| *position)
            .collect()
    }

    pub fn into_findings(self) -> Vec<Finding> {
        let (findings, _) = self.finish();
        findings
    }

    pub fn finish(self) -> (Vec<Finding>, Vec<Unverified>) {
        let mut findings: Vec<Finding> = Vec::new();
        let mut finding_by_cause = HashMap::new();
        for draft in &self.drafts {
            // Copies made by an alias are one cause, at the anchor.
            let place = self.node(draft.at).map_or(draft.at.node as usize, |node| node.span().start);
            let is_error = draft.severity == Severity::Error;
            match finding_by_cause.entry((draft.rule.id, is_error, draft.at.document, place, &draft.about)) {
                Entry::Vacant(cause) => {
                    cause.insert(findings.len());
                    findings.push(self.finding(draft));
                }
                Entry::Occupied(cause) => {
                    if let Some(fix) = &mut findings[*cause.get()].fix
                        && draft.fix.as_ref() == Some(&fix.value)
                    {
                        fix.nodes.push(draft.at.node);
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
        let written = draft.related.iter().filter(|(at, _)| at.state == State::Written && at.id() != draft.at.id());
        let fix = match (&draft.fix, self.node(draft.at)) {
            (Some(value), Some(node)) if node.is_as_written() => Some(Fix {
                document_offset: node.document.source.offset(),
                node_offset: node.span().start,
                nodes: vec![node.id],
                value: value.clone(),
            }),
            _ => None,
        };
        Finding {
            severity: draft.severity,
            class: draft.class,
            about: draft.about.clone(),
            help: draft.help.clone(),
            related: written.map(|(at, label)| (self.locate(*at), label.clone())).collect(),
            fix,
            may_be_own: draft.may_be_own,
            ..Finding::new(draft.rule, Some(self.locate(draft.at)), &draft.text)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
    use crate::yaml::SourceFile;

    fn parse(file: &SourceFile, number: u16) -> Document<'_> {
        let mut document = file.documents().next().unwrap().parse().ok().unwrap();
        document.number = number;
        document
    }

    fn places(report: Report) -> Vec<String> {
        let locations = report.into_findings().into_iter().flat_map(|finding| finding.location);
        locations.map(|at| format!("{at} {}", at.field)).collect()
    }

    #[test]
    fn the_same_node_of_two_documents_is_two_places() {
        let files =
            [SourceFile::new("pool.yaml", "zone: a\n".into()), SourceFile::new("cluster.yaml", "name: b\n".into())];
        let (pool, cluster) = (parse(&files[0], 0), parse(&files[1], 1));
        let mut report = Report::new(pool.root()).among([&cluster]);
        report.add(&NOT_ALLOWED, cluster.root().get("name").unwrap(), "is wrong");
        assert!(!report.has_errors_at(pool.root()));
        report.add(&NOT_ALLOWED, pool.root().get("zone").unwrap(), "is wrong");
        assert_eq!(places(report), ["cluster.yaml:1:7 name", "pool.yaml:1:7 zone"]);
    }

    #[test]
    fn an_absent_field_points_at_its_nearest_parent() {
        let file = SourceFile::new("config.yaml", "a: 1\ncompute: []\n".into());
        let document = parse(&file, 0);
        let mut report = Report::new(document.root());
        let pool = report.absent_item(document.root().get("compute").unwrap().into(), 0);
        let name = report.absent_keys(pool, &["name", "replicas"]);
        report.missing(&REQUIRED, name, "");
        assert_eq!(places(report), ["config.yaml:2:1 compute[0].name"]);
    }

    #[test]
    fn a_fault_that_an_alias_copies_is_told_once() {
        let file = SourceFile::new("config.yaml", "a: &zone x\nb: *zone\n".into());
        let document = parse(&file, 0);
        let mut report = Report::new(document.root());
        for (_, value) in document.root().entries() {
            report.add(&NOT_ALLOWED, value, "is wrong");
        }
        assert_eq!(places(report).len(), 1);
    }
}
