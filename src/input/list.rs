//! Opens lists of objects as `oc` does: anything with `items` is a list, whatever its kind.

use crate::decode::keys::{DUPLICATE_KEY, MISSPELT};
use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED, WRONG_TYPE};
use crate::finding::{Finding, Report, suggest};
use crate::openshift::Kind;
use crate::openshift::machine_api::is_our_group;
use crate::openshift::machine_api::rules::machine::WRONG_KIND;
use crate::yaml::{Node, NodeKind};

/// An object of any kind, and what it is to `oc`.
#[derive(Clone, Copy)]
pub struct TypedObject<'d> {
    pub node: Node<'d>,
    pub api_version: &'d str,
    pub kind: &'d str,
    /// It has neither `apiVersion` nor `kind`, and so takes both from its list.
    pub typed_by_list: bool,
}

impl<'d> TypedObject<'d> {
    fn new(node: Node<'d>) -> Self {
        Self { node, api_version: node.get_text("apiVersion"), kind: node.get_text("kind"), typed_by_list: false }
    }

    fn item_of(list: Self, node: Node<'d>) -> Self {
        let own = Self::new(node);
        if own.api_version.is_empty() && own.kind.is_empty() && !list.item_kind().is_empty() {
            Self { node, api_version: list.api_version, kind: list.item_kind(), typed_by_list: true }
        } else {
            own
        }
    }

    fn item_kind(self) -> &'d str {
        self.kind.strip_suffix("List").unwrap_or(self.kind)
    }

    fn our_item_kind(self) -> Option<Kind> {
        Kind::object_named(self.item_kind())
    }

    /// Whether this list is of the Machine API, or holds something that is.
    fn concerns_us(self) -> bool {
        let lacks_group = self.kind.ends_with("List") && !self.api_version.contains('/');
        if is_our_group(self.api_version) || (lacks_group && self.our_item_kind().is_some()) {
            return true;
        }
        if self.kind == "List" {
            // Wherever a slip of spelling or indentation has put the objects.
            let mut nodes = self.node.descendants();
            return nodes.any(|node| node.is_key() && node.text() == "apiVersion" && is_our_group(node.value().text()));
        }
        self.items().any(|item| is_our_group(item.get_text("apiVersion")))
    }

    fn items(self) -> impl Iterator<Item = Node<'d>> {
        items_key(self.node).into_iter().flat_map(|key| key.value().items())
    }
}

/// The objects in a document, in order. What is wrong with a list that concerns the Machine API goes to `faults`.
pub fn objects_in<'d>(root: Node<'d>, faults: &mut Vec<Finding>) -> Vec<TypedObject<'d>> {
    let mut objects = Vec::new();
    collect(TypedObject::new(root), &mut objects, faults);
    objects
}

fn collect<'d>(object: TypedObject<'d>, objects: &mut Vec<TypedObject<'d>>, faults: &mut Vec<Finding>) {
    let node = object.node;
    if node.kind() == NodeKind::Sequence {
        for item in node.items() {
            collect(TypedObject::new(item), objects, faults);
        }
    } else if is_list(object) {
        if object.concerns_us() {
            let mut report = Report::new(node);
            check_type(object, &mut report);
            check_keys(object, &mut report);
            check_items(object, &mut report);
            faults.extend(report.into_findings());
        }
        for item in object.items().filter(|item| item.scalar().is_none()) {
            collect(TypedObject::item_of(object, item), objects, faults);
        }
    } else if !node.is_null() {
        objects.push(object);
    }
}

fn is_list(object: TypedObject) -> bool {
    let items = object.node.entries().find(|(key, _)| key.text() == "items").map(|(_, items)| items);
    let has_sequence = items.is_some_and(|items| items.kind() == NodeKind::Sequence);
    let is_named_list = object.kind.ends_with("List");
    // Within a list, `oc` takes `items` of any other shape for an ordinary field.
    let is_list_to_oc = has_sequence || (items.is_some() && object.node.parent().is_none());
    if is_named_list && has_sequence {
        return true;
    }
    // Other programs' files have `items` too, and kinds such as `AllowList`. Each of those is one skipped document.
    (is_named_list || is_list_to_oc) && object.concerns_us()
}

/// The key `items`, or else a slip for it, so that the objects under that are checked too.
fn items_key(list: Node) -> Option<Node> {
    let keys = || list.entries().map(|(key, _)| key);
    let is_slip = |key: &Node| suggest::misspelling_of(&key.text().to_ascii_lowercase(), ["items"]).is_some();
    keys().find(|key| key.text() == "items").or_else(|| keys().find(is_slip))
}

/// `oc` looks up the list's own type, unless it is plain `List`.
fn check_type(list: TypedObject, report: &mut Report) {
    let Some(kind) = list.node.get("kind") else {
        report.add(&WRONG_KIND, list.node, "this list has no `kind`").help("add `kind: List`");
        return;
    };
    let ours = is_our_group(list.api_version);
    match (list.our_item_kind(), list.node.get("apiVersion")) {
        (Some(item_kind), Some(version)) if ours || !list.api_version.contains('/') => {
            let right = item_kind.api_version();
            if list.api_version != right {
                let text = format!("{:?} is not served; it must be {right}", list.api_version);
                report.add(&WRONG_KIND, version, text).fix(right);
            }
        }
        (Some(item_kind), None) if list.items().any(|item| TypedObject::item_of(list, item).typed_by_list) => {
            let help = format!("add `apiVersion: {}`", item_kind.api_version());
            report.add(&REQUIRED, kind, "needs an `apiVersion` beside it, for the items to take").help(help);
        }
        (None, _) if ours && list.kind != "List" => {
            let names = Kind::OBJECTS.map(|kind| format!("{}List", kind.name()));
            let help = suggest::choices(list.kind, "its lists are", names.iter().map(String::as_str));
            report.add(&WRONG_KIND, kind, format!("the Machine API has no list {:?}", list.kind)).help(help);
        }
        _ => {}
    }
    if list.node.parent().and_then(Node::key).is_some_and(|key| key.text() == "items") {
        let draft = report.add(&WRONG_KIND, kind, "`oc` refuses a list within a list, though kustomize opens it");
        draft.help("move its items into the outer list").warning();
    }
}

fn check_keys(list: TypedObject, report: &mut Report) {
    let is_own = |key: Node| !key.is_copied() && key.parent().is_some_and(|parent| parent.id == list.node.id);
    for (first, second) in list.node.duplicate_keys().filter(|(first, second)| is_own(*first) && is_own(*second)) {
        let text = format!("is a duplicate of the key on line {}", first.line());
        report.add(&DUPLICATE_KEY, second, text).related(first, "first given here");
    }
    match items_key(list.node) {
        None => {
            report.add(&REQUIRED, list.node.get("kind").unwrap_or(list.node), "is a list, but has no `items`");
        }
        Some(key) if key.text() != "items" => {
            report.add(&MISSPELT, key, "is not a known key; did you mean `items`?").fix("items");
        }
        Some(key) if list.node.get("spec").is_some() && is_our_group(list.api_version) => {
            report.add(&NOT_ALLOWED, key, "makes this object a list to `oc`, which then drops its `spec`");
        }
        Some(_) => {}
    }
}

fn check_items(list: TypedObject, report: &mut Report) {
    let Some(items) = items_key(list.node).map(Node::value).filter(|items| !items.is_null()) else { return };
    if items.kind() != NodeKind::Sequence {
        report.add(&WRONG_TYPE, items, "must be a list of objects").help("put each object after a dash");
    }
    for node in items.items() {
        let item = TypedObject::item_of(list, node);
        if node.kind() != NodeKind::Mapping {
            report.add(&WRONG_TYPE, node, "must be an object");
        } else if item.kind.is_empty() && item.api_version.is_empty() {
            report.add(&WRONG_KIND, node, "this object has no `kind`, and its list gives it none");
        }
    }
}
