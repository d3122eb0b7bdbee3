//! Definitions that name one another across files, and so are kept until all the files are read.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::repository::Trace;
use super::{Caveat, Definition};
use crate::decode::Unknowns;
use crate::openshift::Kind;
use crate::yaml::{DetachedDocument, Document, Location, Node};

/// As it is spelt, placeholders and all. The namespace may be left to `oc` or kustomize, and is then empty.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ObjectName {
    pub namespace: String,
    pub name: String,
}

impl ObjectName {
    pub fn of(object: Node) -> Self {
        let text = |path| object.find(path).map_or("", Node::text).to_owned();
        Self { namespace: text("metadata.namespace"), name: text("metadata.name") }
    }
}

/// A Secret that has data, of which nothing is kept.
#[derive(Clone)]
pub struct KnownSecret {
    pub name: ObjectName,
    pub at: Location,
    pub bundle: Option<Arc<str>>,
    /// It has, or may have, the key under which Hive reads an install-config.
    pub has_config_key: bool,
}

/// A document, and those of its definitions that wait for others.
pub struct Kept {
    pub document: DetachedDocument,
    pub definitions: Vec<KeptDefinition>,
    pub trace: Option<Arc<Trace>>,
}

pub struct KeptDefinition {
    kind: Kind,
    node: u32,
    unknowns: Unknowns,
    caveat: Option<Caveat>,
    is_unenforced: bool,
    bundle: Option<Arc<str>>,
    holder: Option<ObjectName>,
}

impl Definition<'_> {
    /// A patch is judged by itself: it is no second object of its name, and says too little to be linked.
    pub fn waits_for_others(&self) -> bool {
        let is_patch = matches!(self.caveat, Some(Caveat::Patch | Caveat::LonePatch));
        (self.kind.is_of_hive() && !is_patch) || self.holder.is_some()
    }

    pub fn kept(self) -> KeptDefinition {
        let Self { kind, node, unknowns, caveat, is_unenforced, bundle, holder, .. } = self;
        KeptDefinition { kind, node: node.id, unknowns, caveat, is_unenforced, bundle, holder }
    }
}

impl KeptDefinition {
    /// `document` is the one that it was kept with, under whatever number.
    pub fn within<'d>(self, document: &'d Document<'d>) -> Option<Definition<'d>> {
        let Self { kind, node, mut unknowns, caveat, is_unenforced, bundle, holder } = self;
        unknowns.placeholders = unknowns.placeholders.into_iter().map(|(_, node)| (document.number, node)).collect();
        Some(Definition {
            kind,
            node: document.node(node)?,
            unknowns,
            caveat,
            is_unenforced,
            bundle,
            holder,
            is_resource: false,
        })
    }
}

/// Where an object stands, by which the nearest of several with one name is found.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub file: &'a str,
    pub bundle: Option<&'a str>,
}

/// A greater one is nearer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Nearness {
    is_same_bundle: bool,
    is_same_file: bool,
    shared_folders: usize,
    pub is_same_folder: bool,
}

impl<'a> Place<'a> {
    fn order(self) -> (Option<&'a Path>, &'a str) {
        (Path::new(self.file).parent(), self.file)
    }

    pub fn nearness(self, other: Self) -> Nearness {
        let folders = |file| Path::new(file).parent().into_iter().flat_map(Path::components);
        let shared = folders(self.file).zip(folders(other.file)).take_while(|(a, b)| a == b).count();
        Nearness {
            is_same_bundle: self.bundle == other.bundle,
            is_same_file: self.file == other.file,
            shared_folders: shared,
            is_same_folder: folders(self.file).eq(folders(other.file)),
        }
    }

    /// `None` if there is no candidate, or two are as near.
    fn nearest<'p, T>(self, candidates: impl IntoIterator<Item = (Place<'p>, T)>) -> Option<T> {
        let mut ranked: Vec<_> = candidates.into_iter().map(|(place, item)| (self.nearness(place), item)).collect();
        ranked.sort_by_key(|(nearness, _)| Reverse(*nearness));
        let mut ranked = ranked.into_iter();
        let (best, item) = ranked.next()?;
        ranked.next().is_none_or(|(second, _)| second < best).then_some(item)
    }
}

/// Where a link leads.
#[derive(Clone, Copy)]
pub enum Target<T> {
    Found(T),
    Missing,
    /// Several have the name, and none is nearer than the rest.
    Ambiguous,
}

/// Objects of one kind, by name and then by namespace. Under `None` are those of all namespaces.
pub struct Directory<'a, T>(HashMap<String, HashMap<Option<String>, Namesakes<'a, T>>>);

/// Each cluster's folder may have one, so they are sorted, and the nearest to a place are its neighbours.
struct Namesakes<'a, T> {
    by_bundle: Vec<(Place<'a>, T)>,
    by_folder: Vec<(Place<'a>, T)>,
}

impl<'a, T: Copy> Namesakes<'a, T> {
    fn nearest(&self, from: Place) -> Option<T> {
        // A tie shows among two on each side.
        let around = |all: &'_ [(Place<'a>, T)], at: usize| all[at.saturating_sub(2)..all.len().min(at + 2)].to_vec();
        let at =
            self.by_bundle.partition_point(|(place, _)| (place.bundle, place.order()) < (from.bundle, from.order()));
        let mut near = around(&self.by_bundle, at);
        if near.iter().all(|(place, _)| place.bundle != from.bundle) {
            near = around(&self.by_folder, self.by_folder.partition_point(|(place, _)| place.order() < from.order()));
        }
        from.nearest(near)
    }
}

impl<'a, T: Copy> Directory<'a, T> {
    pub fn new(objects: impl IntoIterator<Item = (ObjectName, Place<'a>, T)>) -> Self {
        let mut directory = Self(HashMap::new());
        for (ObjectName { namespace, name }, place, object) in objects {
            let by_namespace = directory.0.entry(name).or_default();
            for key in [None, Some(namespace)] {
                let none = || Namesakes { by_bundle: Vec::new(), by_folder: Vec::new() };
                by_namespace.entry(key).or_insert_with(none).by_folder.push((place, object));
            }
        }
        for Namesakes { by_bundle, by_folder } in directory.0.values_mut().flat_map(HashMap::values_mut) {
            by_folder.sort_by_key(|(place, _)| place.order());
            by_bundle.clone_from(by_folder);
            by_bundle.sort_by_key(|(place, _)| place.bundle);
        }
        directory
    }

    /// An object without a namespace may end up in any.
    pub fn find(&self, wanted: &ObjectName, from: Place) -> Target<T> {
        let namespace = Some(wanted.namespace.clone()).filter(|namespace| !namespace.is_empty());
        let namesakes =
            self.0.get(&wanted.name).and_then(|all| all.get(&namespace).or_else(|| all.get(&Some(String::new()))));
        namesakes.map_or(Target::Missing, |namesakes| namesakes.nearest(from).map_or(Target::Ambiguous, Target::Found))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_stays_in_its_namespace_and_takes_the_nearest() {
        let name = |namespace: &str| ObjectName { namespace: namespace.into(), name: "config".into() };
        let at = |file| Place { file, bundle: None };
        let objects = [("", "a/s.yaml"), ("", "b/s.yaml"), ("shop", "c/s.yaml")];
        let directory = Directory::new(objects.map(|(namespace, file)| (name(namespace), at(file), file)));
        let find = |namespace, from| match directory.find(&name(namespace), at(from)) {
            Target::Found(file) => file,
            Target::Missing => "missing",
            Target::Ambiguous => "ambiguous",
        };
        assert_eq!(
            [find("", "b/d.yaml"), find("shop", "b/d.yaml"), find("", "c/d.yaml"), find("", "d.yaml")],
            ["b/s.yaml", "c/s.yaml", "c/s.yaml", "ambiguous"]
        );
    }
}
