//! Picks the ControlPlaneMachineSets and Machines out of whatever was given.

use std::collections::HashMap;

use super::text::{CpmsText, is_export};
use crate::error::{Result, refuse};
use crate::finding::{Finding, suggest};
use crate::input::{self, Definition};
use crate::openshift::Kind;
use crate::openshift::machine_api::paths::CPMS_MACHINE_LABELS;
use crate::openshift::machine_api::{CLUSTER_LABEL, label};
use crate::yaml::{Document, Node, SourceFile};

/// The documents of `files`. One that cannot be parsed may be a Machine, so it goes to `faults`.
pub fn parse<'t>(files: &'t [SourceFile], faults: &mut Vec<Finding>) -> Result<Vec<Document<'t>>> {
    let mut documents = Vec::new();
    for text in files.iter().flat_map(SourceFile::documents) {
        documents.extend(input::parse(text, faults)?);
    }
    Ok(documents)
}

#[derive(Default)]
pub struct Objects<'d> {
    /// No two have the same `spec`.
    sets: Vec<Node<'d>>,
    machines: Vec<Node<'d>>,
    /// How many objects of any kind each file holds.
    counts_by_file: HashMap<&'d str, usize>,
}

impl<'d> Objects<'d> {
    pub fn find(documents: &'d [Document], faults: &mut Vec<Finding>) -> Self {
        let mut objects = Self::default();
        for document in documents {
            let contents = input::contents_of(document);
            faults.extend(contents.faults);
            let count = contents.definitions.len() + contents.skipped;
            *objects.counts_by_file.entry(document.source.name()).or_default() += count;
            for definition in contents.definitions {
                objects.add(definition);
            }
        }
        objects
    }

    fn add(&mut self, definition: Definition<'d>) {
        let node = definition.node;
        let spec = |set: Node| set.get("spec").map(Node::to_json);
        match definition.kind {
            Kind::Machine => self.machines.push(node),
            Kind::Cpms if self.sets.iter().all(|set| spec(*set) != spec(node)) => self.sets.push(node),
            _ => {}
        }
    }

    fn text_of(&self, set: Node) -> Result<CpmsText> {
        let objects_in_file = self.counts_by_file.get(file_of(set)).copied().unwrap_or_default();
        CpmsText::cut_out(set, objects_in_file)
    }

    /// The set of the file that `--edited` names.
    fn only_set(&self) -> Result<CpmsText> {
        match self.sets.as_slice() {
            [set] => self.text_of(*set),
            sets => refuse!("--edited must hold one ControlPlaneMachineSet, and holds {}", sets.len()),
        }
    }

    fn has_machines_beside(&self, set: Node) -> bool {
        self.machines.iter().any(|machine| file_of(*machine) == file_of(set))
    }

    /// Why `set` rather than `other` seems to be the one in the cluster, if it does.
    fn sign_of_being_current(&self, set: Node, other: Node) -> Option<&'static str> {
        if is_export(set) && !is_export(other) {
            Some("it was exported from a cluster")
        } else if self.has_machines_beside(set) && !self.has_machines_beside(other) {
            Some("it stands with the Machines")
        } else {
            None
        }
    }

    fn tell_apart(&self, first: Node<'d>, second: Node<'d>, provenance: Provenance) -> Result<CurrentAndEdited<'d>> {
        let both = format!("{} and {}", file_and_line(first), file_and_line(second));
        if label(first, CPMS_MACHINE_LABELS, CLUSTER_LABEL) != label(second, CPMS_MACHINE_LABELS, CLUSTER_LABEL) {
            refuse!("{both} are of different clusters; give one cluster at a time");
        }
        let mut for_first = self.sign_of_being_current(first, second);
        let for_second = self.sign_of_being_current(second, first);
        let user_chose_the_order = provenance == Provenance::Files || file_of(first) == file_of(second);
        if for_first.is_none() && user_chose_the_order {
            for_first = Some("it comes first");
        }
        // An edit can start from an export as well, and a wrong guess would reverse it. So no sign outranks another.
        match (for_first, for_second) {
            (Some(why), None) => Ok(CurrentAndEdited { current: first, edited: second, why }),
            (None, Some(why)) => Ok(CurrentAndEdited { current: second, edited: first, why }),
            _ => refuse!("cannot tell which of {both} is the edited one; name it with --edited"),
        }
    }
}

struct CurrentAndEdited<'d> {
    current: Node<'d>,
    edited: Node<'d>,
    /// What shows which one is current.
    why: &'static str,
}

fn file_of<'d>(node: Node<'d>) -> &'d str {
    node.document.source.name()
}

fn file_and_line(node: Node) -> String {
    let (line, _) = node.position();
    format!("{}:{line}", file_of(node))
}

/// Where the objects came from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Provenance {
    /// What it lacks does not exist.
    Cluster,
    /// In the order that the user chose.
    Files,
    Folders,
}

pub struct Input<'d> {
    /// The set that the cluster has.
    pub current: Option<CpmsText>,
    /// The set that the user wants instead.
    pub edited: Option<CpmsText>,
    pub machines: Vec<Node<'d>>,
    pub provenance: Provenance,
    pub notes: Vec<String>,
}

impl<'d> Input<'d> {
    pub fn new(given: Objects<'d>, edited: Option<Objects>, provenance: Provenance) -> Result<Self> {
        let mut notes = Vec::new();
        let mut edited = match edited {
            Some(objects) => Some(objects.only_set()?),
            None => None,
        };
        let current = match given.sets.as_slice() {
            [] => None,
            [set] => Some(given.text_of(*set)?),
            [first, second] if edited.is_none() => {
                let sets = given.tell_apart(*first, *second, provenance)?;
                notes.push(format!(
                    "{} is taken as the current set, since {}, and {} as the edit.",
                    file_and_line(sets.current),
                    sets.why,
                    file_and_line(sets.edited)
                ));
                edited = Some(given.text_of(sets.edited)?);
                Some(given.text_of(sets.current)?)
            }
            sets => refuse!(
                "there are ControlPlaneMachineSets at {}; give the current one, and an edited one with --edited",
                suggest::list(sets.iter().copied().map(file_and_line))
            ),
        };
        Ok(Self { current, edited, machines: given.machines, provenance, notes })
    }

    /// The set to which the flags are applied.
    pub fn set_to_change(&self) -> Option<&CpmsText> {
        self.edited.as_ref().or(self.current.as_ref())
    }

    /// Whether writing the result over the file `name` loses nothing but the set that it replaces.
    pub fn can_overwrite(&self, name: &str) -> bool {
        self.set_to_change().is_some_and(|set| set.is_a_document() && *set.file == *name)
    }
}
