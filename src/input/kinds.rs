//! Tells what a document is. Our kinds are known through slips of spelling, so that a slip is an error and not a
//! skipped document.

use super::file_names::without_template_ending;
use super::list::TypedObject;
use super::listing::{Listing, Unjudged};
use crate::finding::{Finding, Report, suggest};
use crate::openshift::Kind;
use crate::openshift::machine_api::rules::machine::WRONG_KIND;
use crate::openshift::machine_api::{GROUP, NAMESPACE, is_our_group};
use crate::yaml::Node;

const INSTALL_CONFIG_KEYS: [&str; 6] =
    ["apiVersion", "baseDomain", "pullSecret", "controlPlane", "compute", "platform"];

/// How readily a document is taken for a definition.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictly {
    /// The user named the file, so it is meant to hold one.
    AsNamed,
    /// It lies among other programs' files, which may look like one.
    AsFound,
}

/// An install-config has no `kind`, so it is known by its keys, or by its file's name.
pub fn is_install_config(root: Node) -> bool {
    is_install_config_in(root, Strictly::AsNamed)
}

pub(super) fn is_install_config_in(root: Node, strictly: Strictly) -> bool {
    let has = |name: &str| has_key(root, name);
    let kind = root.get_text("kind").to_ascii_lowercase().replace('-', "");
    let is_of_an_api = strictly == Strictly::AsFound && root.get_text("apiVersion").contains('/');
    if !kind.is_empty() {
        return !is_of_an_api && (kind == "installconfig" || (has("baseDomain") && has("platform")));
    }
    let file_name = without_template_ending(root.document.source.name().rsplit('/').next().unwrap_or_default());
    let has_the_name = ["install-config.yaml", "install-config.yml"].contains(&file_name);
    let has_a_like_name = file_name.starts_with("install-config");
    let keys_found = INSTALL_CONFIG_KEYS.into_iter().filter(|key| has(key)).count();
    match strictly {
        Strictly::AsNamed if has_the_name => !root.is_null(),
        Strictly::AsNamed => {
            keys_found >= if has_a_like_name { 1 } else { 3 } || (has("apiVersion") && has("platform"))
        }
        // Helm values and Ansible variables have some of these keys too, but no `apiVersion` or `metadata`.
        Strictly::AsFound if has_the_name => keys_found >= 1,
        Strictly::AsFound if has_a_like_name => keys_found >= 2 && (has("apiVersion") || has("metadata")),
        Strictly::AsFound if has("apiVersion") => keys_found >= 3 && !is_of_an_api,
        Strictly::AsFound => {
            keys_found == INSTALL_CONFIG_KEYS.len() - 1 && has("metadata") && !file_name.contains("values")
        }
    }
}

pub(super) fn has_install_config_key(root: Node) -> bool {
    root.get("kind").is_none() && INSTALL_CONFIG_KEYS.into_iter().any(|key| has_key(root, key))
}

fn has_key(mapping: Node, name: &str) -> bool {
    mapping.entries().any(|(key, _)| key.text().eq_ignore_ascii_case(name))
}

/// Like [`kind_of`], but among other files it passes over what only looks like one of our objects.
pub(super) fn kind_in(object: TypedObject, strictly: Strictly) -> Result<Option<Kind>, Vec<Finding>> {
    let node = object.node;
    let is_reference = !["metadata", "spec", "status"].iter().any(|key| has_key(node, key));
    // A providerSpec has the Machine API's group too.
    let is_provider_spec = object.kind.contains("Provider") || (object.kind.is_empty() && !has_key(node, "spec"));
    let speaks_of_us = |node: Node| node.text().contains(GROUP) || ["providerSpec", NAMESPACE].contains(&node.text());
    let is_a_strangers = !is_our_group(object.api_version) && Kind::object_named(object.kind).is_some();
    let only_looks_like_one = strictly == Strictly::AsFound
        && (is_reference || is_provider_spec || (is_a_strangers && !node.descendants().any(speaks_of_us)));
    if only_looks_like_one || node.get("kind").is_some_and(Node::is_unknown) { Ok(None) } else { kind_of(object) }
}

/// The listing of an object of the Machine API whose kind is a placeholder.
pub(super) fn of_unknown_kind(object: TypedObject) -> Option<Unjudged> {
    let is_unknown = is_our_group(object.api_version) && object.node.get("kind").is_some_and(Node::is_unknown);
    let why = "its kind is a placeholder; give the value with --var";
    is_unknown.then(|| Unjudged::blocking(Listing::unjudged("unknown", object.node, why)))
}

/// The kind of definition that a patch's target names. `group` may have a version, or be empty.
pub(super) fn referred_to(group: &str, kind: &str) -> Option<&'static str> {
    let mut listed = Kind::served().filter(|known| *known != Kind::ClusterImageSet);
    listed.find(|known| known.name() == kind && (group.is_empty() || group.starts_with(known.group()))).map(Kind::name)
}

/// Hive and the autoscalers have other kinds too, which are none of our business.
fn kind_beside_the_machine_api(object: TypedObject) -> Option<Kind> {
    let (group, _) = object.api_version.split_once('/')?;
    let is_meant = |written: &str, right: &str| written == right || suggest::misspelling_of(written, [right]).is_some();
    // `hiveinternal.openshift.io` and its like are other APIs, so a slip counts in only one of the two.
    let is_it = |kind: &Kind| {
        (group == kind.group() && is_meant(object.kind, kind.name()))
            || (object.kind == kind.name() && is_meant(group, kind.group()))
    };
    Kind::AUTOSCALERS.into_iter().chain(Kind::HIVE).filter(is_it).min_by_key(|kind| kind.name() != object.kind)
}

/// `None` for an object of another API.
pub(super) fn kind_of(object: TypedObject) -> Result<Option<Kind>, Vec<Finding>> {
    if let Some(kind) = kind_beside_the_machine_api(object) {
        return Ok(Some(kind));
    }
    let exact = Kind::object_named(object.kind);
    if !is_our_group(object.api_version) {
        let is_ours = exact.is_some() && is_ours_despite_its_group(object);
        return Ok(if is_ours { exact } else { None });
    }
    let names = Kind::OBJECTS.map(Kind::name);
    let meant = exact.or_else(|| Kind::object_named(suggest::misspelling_of(object.kind, names)?));
    // A wrong kind that comes from a list has been reported there.
    if meant.is_some() || object.typed_by_list {
        return Ok(meant);
    }
    let mut report = Report::new(object.node);
    let draft = match object.node.get("kind") {
        Some(kind) => report.add(&WRONG_KIND, kind, format!("{GROUP} has no kind {:?}", object.kind)),
        None => report.add(&WRONG_KIND, object.node, "this object has no `kind`"),
    };
    draft.help(suggest::choices(object.kind, "its kinds are", names));
    Err(report.into_findings())
}

fn is_ours_despite_its_group(object: TypedObject) -> bool {
    let has = |path| object.node.find(path).is_some();
    // Cluster API has a Machine and a MachineSet too, and only its own name their cluster.
    if has("spec.clusterName") {
        return false;
    }
    match object.api_version.split_once('/') {
        None => true,
        Some((group, _)) => {
            group.contains("openshift") && (has("spec.template.spec.providerSpec") || has("spec.providerSpec"))
        }
    }
}
