//! What an overlay changes in its base. Without a build, those values are not known.

use std::collections::BTreeSet;

use crate::input::{Caveat, Definition};
use crate::substrings::Substrings;
use crate::yaml::{Node, NodeKind, Origin};

/// One patch or replacement.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Override {
    /// Empty for any kind.
    pub kind: String,
    /// Empty for any name. It may be a pattern.
    pub name: String,
    /// Each is the keys and indexes from the object down to a value that is set.
    pub fields: Vec<Vec<String>>,
}

impl Override {
    /// It changes the objects that a `target` or a `select` names, in ways still to be added.
    pub fn of_target(target: Node) -> Self {
        Self { kind: target.get_text("kind").to_owned(), name: target.get_text("name").to_owned(), fields: Vec::new() }
    }

    /// `patch` is a list of JSON operations, or a partial object. The latter names its own target, unless one is given.
    pub fn of_patch(patch: Node, target: Option<Node>) -> Self {
        let own_target = || Self {
            kind: patch.get_text("kind").to_owned(),
            name: patch.find("metadata.name").map_or("", Node::text).to_owned(),
            fields: Vec::new(),
        };
        let mut change = target.map_or_else(own_target, Self::of_target);
        for operation in patch.items() {
            let steps = operation.get_text("path").split('/').skip(1);
            change.fields.push(steps.map(|step| step.replace("~1", "/").replace("~0", "~")).collect());
        }
        if let Some(spec) = patch.get("spec") {
            change.add_leaves(spec, &mut vec!["spec".to_owned()]);
        }
        change
    }

    /// kustomize does not know these kinds, so it replaces a list whole.
    fn add_leaves(&mut self, node: Node, path: &mut Vec<String>) {
        if node.kind() != NodeKind::Mapping || node.get("$patch").is_some() {
            return self.fields.push(path.clone());
        }
        for (key, value) in node.entries() {
            path.push(key.text().to_owned());
            self.add_leaves(value, path);
            path.pop();
        }
    }

    /// A replacement's path has dots between its steps, and brackets around a key that has dots of its own.
    pub fn add_dotted_field(&mut self, path: &str) {
        let mut steps = Vec::new();
        let mut rest = path;
        while !rest.is_empty() {
            let bracketed = rest.strip_prefix('[').and_then(|inner| inner.split_once(']'));
            let (step, after) = bracketed.or_else(|| rest.split_once('.')).unwrap_or((rest, ""));
            steps.push(step.to_owned());
            rest = after.trim_start_matches('.');
        }
        self.fields.push(steps);
    }

    /// A kustomization in between may have given the object a prefix or a suffix.
    fn may_select(&self, kind: &str, name: &str) -> bool {
        self.is_for_kind(kind) && (self.is_for_any_name() || self.name.contains(name))
    }

    /// For an object that has been built, and so has all its prefixes and suffixes.
    pub fn may_have_selected(&self, kind: &str, name: &str) -> bool {
        self.is_for_kind(kind) && (self.is_for_any_name() || name.contains(&self.name))
    }

    fn is_for_kind(&self, kind: &str) -> bool {
        !kind.is_empty() && (self.kind.is_empty() || self.kind == kind || is_pattern(&self.kind))
    }

    fn is_for_any_name(&self) -> bool {
        self.name.is_empty() || is_pattern(&self.name)
    }
}

fn is_pattern(text: &str) -> bool {
    text.contains(['*', '[', '(', '|', '+', '?', '^', '$'])
}

/// Those that bear on some files, arranged so that an object is not tried against each.
pub struct Overrides {
    all: Vec<Override>,
    /// Places in `all`.
    for_any_name: Vec<usize>,
    names: Substrings,
}

impl FromIterator<Override> for Overrides {
    fn from_iter<I: IntoIterator<Item = Override>>(overrides: I) -> Self {
        let all: Vec<Override> = overrides.into_iter().collect();
        let for_any_name = (0..all.len()).filter(|place| all[*place].is_for_any_name()).collect();
        let names = Substrings::of(all.iter().map(|change| change.name.as_str()).enumerate());
        Self { all, for_any_name, names }
    }
}

impl Overrides {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    fn that_may_select(&self, kind: &str, name: &str) -> Vec<&Override> {
        if kind.is_empty() {
            return Vec::new();
        }
        let by_name = self.names.that_may_hold(name).iter().map(|hit| &hit.place);
        let places: BTreeSet<&usize> = by_name.chain(&self.for_any_name).collect();
        let candidates = places.into_iter().map(|place| &self.all[*place]);
        candidates.filter(|change| change.may_select(kind, name)).collect()
    }
}

/// An override may select the definition itself, or a carrier around it.
pub fn apply_overrides<'d>(mut definition: Definition<'d>, overrides: &Overrides, caveat: Caveat) -> Definition<'d> {
    let own_nodes = definition.node.subtree();
    for object in definition.node.self_and_ancestors() {
        let name = object.find("metadata.name").map_or("", Node::text);
        for change in overrides.that_may_select(object.get_text("kind"), name) {
            let changed = change.fields.iter().filter_map(|field| value_at(object, field));
            let own = changed.filter(|value| own_nodes.contains(&value.id) && value.id != own_nodes.start);
            definition.unknowns.placeholders.extend(own.map(|value| Origin::from(value).id()));
            definition = definition.with_caveat(caveat);
        }
    }
    definition
}

/// A step that picks items by a rule, or adds one, stands for the whole list.
fn value_at<'d>(object: Node<'d>, field: &[String]) -> Option<Node<'d>> {
    let mut node = object;
    for step in field {
        node = match step.parse() {
            _ if node.kind() != NodeKind::Sequence => node.get(step)?,
            Ok(index) => node.items().nth(index)?,
            Err(_) => break,
        };
    }
    Some(node)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_keep_a_key_with_dots_together() {
        let mut change = Override::default();
        change.add_dotted_field("metadata.labels.[machine.openshift.io/role].0");
        assert_eq!(change.fields, [["metadata", "labels", "machine.openshift.io/role", "0"]]);
    }
}
