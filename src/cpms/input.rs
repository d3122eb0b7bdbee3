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
    for chunk in files.iter().flat_map(SourceFile::documents) {
        documents.extend(input::parse(chunk, faults)?);
    }
    Ok(documents)
}

#[derive(Default)]
pub struct Objects<'d> {
    /// Each differs from the others.
    sets: Vec<Node<'d>>,
    machines: Vec<Node<'d>>,
    /// How many objects of any kind each file holds.
    counts: HashMap<&'d str, usize>,
}

impl<'d> Objects<'d> {
    pub fn find(documents: &'d [Document], faults: &mut Vec<Finding>) -> Self {
        let mut objects = Self::default();
        for document in documents {
            let contents = input::contents_of(document);
            faults.extend(contents.faults);
            *objects.counts.entry(document.source.name()).or_default() += contents.definitions.len() + contents.skipped;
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
            Kind::Cpms | Kind::MachineSet | Kind::HealthCheck | Kind::InstallConfig => {}
        }
    }

    fn manifest(&self, set: Node) -> Result<CpmsText> {
        CpmsText::cut_out(set, self.counts.get(file_of(set)) == Some(&1))
    }

    /// Which of two sets is the one in the cluster, and how that shows.
    fn tell_apart(&self, [a, b]: [Node<'d>; 2], in_order: bool) -> Result<([Node<'d>; 2], &'static str)> {
        if label(a, CPMS_MACHINE_LABELS, CLUSTER_LABEL) != label(b, CPMS_MACHINE_LABELS, CLUSTER_LABEL) {
            refuse!("{} and {} are of different clusters; give one cluster at a time", place(a), place(b));
        }
        let with_machines = |set: Node| self.machines.iter().any(|machine| file_of(*machine) == file_of(set));
        let signs = [
            ([a, b].map(is_export), "it was exported from a cluster"),
            ([a, b].map(with_machines), "it stands with the Machines"),
            ([in_order || file_of(a) == file_of(b), false], "it comes first"),
        ];
        // An edit can start from an export as well, and a wrong guess would reverse it. So no sign outranks another.
        let mut telling = signs.into_iter().filter(|([first, second], _)| first != second);
        match telling.next() {
            Some((sign, why)) if telling.all(|(other, _)| other == sign) => {
                Ok((if sign[0] { [a, b] } else { [b, a] }, why))
            }
            _ => {
                refuse!("cannot tell which of {} and {} is the edited one; name it with --edited", place(a), place(b))
            }
        }
    }
}

fn file_of<'d>(node: Node<'d>) -> &'d str {
    node.document.source.name()
}

fn place(node: Node) -> String {
    format!("{}:{}", file_of(node), node.position().0)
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
        let mut edited = match edited.as_ref().map(|objects| (objects, objects.sets.as_slice())) {
            None => None,
            Some((objects, [set])) => Some(objects.manifest(*set)?),
            Some((_, sets)) => refuse!("--edited must hold one ControlPlaneMachineSet, and holds {}", sets.len()),
        };
        let current = match given.sets.as_slice() {
            [] => None,
            [set] => Some(given.manifest(*set)?),
            [a, b] if edited.is_none() => {
                let ([old, new], why) = given.tell_apart([*a, *b], provenance == Provenance::Files)?;
                let (current, changed) = (place(old), place(new));
                notes.push(format!("{current} is taken as the current set, since {why}, and {changed} as the edit."));
                edited = Some(given.manifest(new)?);
                Some(given.manifest(old)?)
            }
            sets => refuse!(
                "there are ControlPlaneMachineSets at {}; give the current one, and an edited one with --edited",
                suggest::list(sets.iter().copied().map(place))
            ),
        };
        Ok(Self { current, edited, machines: given.machines, provenance, notes })
    }

    /// Whether writing the result over the file `name` loses nothing but the set that it replaces.
    pub fn can_overwrite(&self, name: &str) -> bool {
        self.edited.as_ref().or(self.current.as_ref()).is_some_and(|set| set.is_whole_file() && *set.file == *name)
    }
}
