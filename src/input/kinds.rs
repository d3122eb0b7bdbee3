//! Tells what a document is. Our kinds are known through slips of spelling, so that a slip is an error and not a
//! skipped document.

use super::list::TypedObject;
use crate::finding::{Finding, Report, suggest};
use crate::openshift::Kind;
use crate::openshift::machine_api::rules::machine::WRONG_KIND;
use crate::openshift::machine_api::{GROUP, is_our_group};
use crate::yaml::Node;

const INSTALL_CONFIG_KEYS: [&str; 6] =
    ["apiVersion", "baseDomain", "pullSecret", "controlPlane", "compute", "platform"];

/// An install-config has no `kind`, so it is known by its keys, or by its file's name.
pub fn is_install_config(root: Node) -> bool {
    let has = |name: &str| root.entries().any(|(key, _)| key.text().eq_ignore_ascii_case(name));
    let kind = root.get_text("kind").to_ascii_lowercase().replace('-', "");
    if !kind.is_empty() {
        return kind == "installconfig" || (has("baseDomain") && has("platform"));
    }
    let file_name = root.document.source.name().rsplit('/').next().unwrap_or_default();
    if ["install-config.yaml", "install-config.yml"].contains(&file_name) && !root.is_null() {
        return true;
    }
    let keys_needed = if file_name.starts_with("install-config") { 1 } else { 3 };
    let keys_found = INSTALL_CONFIG_KEYS.into_iter().filter(|key| has(key)).count();
    keys_found >= keys_needed || (has("apiVersion") && has("platform"))
}

/// `None` for an object of another API.
pub(super) fn kind_of(object: TypedObject) -> Result<Option<Kind>, Vec<Finding>> {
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
