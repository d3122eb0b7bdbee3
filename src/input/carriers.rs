//! Opens the objects that hold definitions: Templates, ACM policies, Hive SyncSets, Secrets and ConfigMaps.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::kinds::{self, Strictly};
use super::linked::{KnownSecret, ObjectName};
use super::list::{self, TypedObject};
use super::listing::{Listing, Unjudged};
use super::sign::has_sign;
use super::values::{Parameters, is_template};
use super::{Caveat, Contents, Definition};
use crate::openshift::Kind;
use crate::openshift::hive::CONFIG_KEY;
use crate::yaml::{Document, Location, Node, NodeKind, SourceFile};

/// Each level of text within text is parsed once more.
pub const MAX_TEXT_DEPTH: u8 = 8;
pub const WITHIN_A_STRANGER: &str =
    "it stands within an object that shiftvet does not open; move it to a file of its own";
const RAW_TEMPLATES: &str = "object-templates-raw";
/// A cluster's own copy has the second.
const CONFIG_KEYS: [&str; 2] = [CONFIG_KEY, "install-config"];

/// What is known of a document from outside it.
#[derive(Clone)]
pub struct Surroundings {
    pub strictly: Strictly,
    pub holds: Holds,
    pub caveat: Option<Caveat>,
    pub is_unenforced: bool,
    /// A Policy has chosen the `remediationAction` for the policies within it.
    pub is_action_chosen: bool,
    pub bundle: Option<Arc<str>>,
    /// Those of the Template that it stands in.
    pub parameters: Parameters,
    pub text_depth: u8,
    /// The Secret whose install-config it is.
    pub holder: Option<ObjectName>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Holds {
    Anything,
    InstallConfig,
    /// The entries of a ConfigurationPolicy.
    ObjectTemplates,
}

/// YAML that a carrier holds as text.
pub struct InnerText {
    pub file: SourceFile,
    pub surroundings: Surroundings,
    /// For an install-config, which is listed even if the text cannot be read.
    pub listing: Option<Listing>,
}

impl Surroundings {
    pub fn of_file(strictly: Strictly) -> Self {
        Self {
            strictly,
            holds: Holds::Anything,
            caveat: None,
            is_unenforced: false,
            is_action_chosen: false,
            bundle: None,
            parameters: Parameters::default(),
            text_depth: 0,
            holder: None,
        }
    }

    fn inside(&self, carrier: Node) -> Self {
        let outer = self.bundle.as_deref().unwrap_or_default();
        let bundle = format!("{outer} {}:{}:{}", carrier.document.source.name(), carrier.line(), carrier.id);
        // Only an object's own slips are meant for us; the file was named for the carrier's sake.
        Self { strictly: Strictly::AsFound, holds: Holds::Anything, bundle: Some(bundle.into()), ..self.clone() }
    }

    fn with_caveat(self, caveat: Caveat) -> Self {
        Self { caveat: self.caveat.or(Some(caveat)), ..self }
    }

    /// `spec` is a Policy's or a ConfigurationPolicy's. The outer action wins, except over `InformOnly`.
    fn under_policy(self, spec: Node, default_action: &str) -> Self {
        let action = spec.get("remediationAction").map_or(default_action, Node::text).to_ascii_lowercase();
        let only_informs = action == "informonly" || (action == "inform" && !self.is_action_chosen);
        let is_disabled = spec.get_text("disabled").eq_ignore_ascii_case("true");
        Self {
            is_unenforced: self.is_unenforced || only_informs || is_disabled,
            is_action_chosen: self.is_action_chosen || !action.is_empty(),
            ..self
        }
    }
}

pub fn open<'d>(document: &'d Document<'d>, surroundings: &Surroundings) -> Contents<'d> {
    let mut contents = Contents::default();
    for root in document.roots() {
        contents.open_root(root, surroundings);
    }
    contents
}

impl<'d> Contents<'d> {
    fn open_root(&mut self, root: Node<'d>, around: &Surroundings) {
        let is_config = match around.holds {
            Holds::ObjectTemplates => return self.open_object_templates(root, around),
            Holds::InstallConfig => kinds::has_install_config_key(root),
            Holds::Anything => kinds::is_install_config_in(root, around.strictly),
        };
        if is_config {
            self.add(Kind::InstallConfig, root, around);
        } else if root.get("kind").is_none() && root.get(RAW_TEMPLATES).is_some() {
            // PolicyGenerator takes such a file.
            self.open_configuration_policy(root, &around.inside(root));
        } else {
            self.open_objects(root, around);
        }
    }

    fn open_objects(&mut self, node: Node<'d>, around: &Surroundings) {
        for object in list::objects_in(node, &mut self.faults) {
            if self.open_carrier(object, around) {
                continue;
            }
            match kinds::kind_in(object, around.strictly) {
                Ok(Some(kind)) => self.add(kind, object.node, around),
                Ok(None) => match kinds::of_unknown_kind(object) {
                    Some(unjudged) => self.unjudged.push(unjudged),
                    None => {
                        self.skipped += 1;
                        self.list_strangers_objects(object.node);
                    }
                },
                Err(faults) => self.faults.extend(faults),
            }
        }
    }

    fn add(&mut self, kind: Kind, node: Node<'d>, around: &Surroundings) {
        if node.get("sops").is_some() {
            return self.block(kind.name(), node, "SOPS has encrypted it; pipe `sops --decrypt` to `shiftvet check -`");
        }
        let mut definition = Definition {
            is_unenforced: around.is_unenforced,
            bundle: around.bundle.clone(),
            holder: around.holder.clone().filter(|_| kind == Kind::InstallConfig),
            ..Definition::new(kind, node)
        };
        if let Some(caveat) = around.caveat.filter(|_| kind != Kind::InstallConfig) {
            definition = definition.with_caveat(caveat);
        } else if around.strictly == Strictly::AsFound && is_for_oc_patch(&definition) {
            definition = definition.with_caveat(Caveat::LonePatch);
        }
        self.definitions.push(definition);
    }

    /// Ansible's `k8s` and a ManifestWork apply whole objects, but are no carriers, so they keep no run from passing.
    fn list_strangers_objects(&mut self, stranger: Node) {
        let slots = stranger
            .descendants()
            .filter(|key| key.is_key() && ["definition", "resource_definition", "manifests"].contains(&key.text()));
        for object in slots.flat_map(|key| key.value().items().chain([key.value()])) {
            let version = object.get_text("apiVersion");
            let kind = kinds::referred_to(version, object.get_text("kind"))
                .filter(|_| !version.is_empty() && object.get("spec").is_some());
            self.unjudged.extend(
                kind.map(|kind| Unjudged {
                    listing: Listing::unjudged(kind, object, WITHIN_A_STRANGER),
                    blocks: false,
                }),
            );
        }
    }

    fn block(&mut self, kind: &'static str, node: Node, why: &str) {
        self.unjudged.push(Unjudged::blocking(Listing::unjudged(kind, node, why)));
    }

    /// Returns whether it is a carrier.
    fn open_carrier(&mut self, object: TypedObject<'d>, around: &Surroundings) -> bool {
        let node = object.node;
        let (group, _) = object.api_version.split_once('/').unwrap_or_default();
        let items = |path: &str| node.find(path).into_iter().flat_map(Node::items);
        match (group, object.kind) {
            _ if is_template(node) => {
                let inside = Surroundings { parameters: Parameters::of(node), ..around.inside(node) };
                items("objects").for_each(|item| self.open_objects(item, &inside));
            }
            ("policy.open-cluster-management.io", "Policy") => {
                let templates = items("spec.policy-templates").filter_map(|entry| entry.get("objectDefinition"));
                let inside = around.inside(node).under_policy(node.get("spec").unwrap_or(node), "");
                templates.for_each(|template| self.open_objects(template, &inside));
            }
            ("policy.open-cluster-management.io", "ConfigurationPolicy") => {
                let spec = node.get("spec").unwrap_or(node);
                self.open_configuration_policy(spec, &around.inside(node).under_policy(spec, "inform"));
            }
            ("hive.openshift.io", "SyncSet" | "SelectorSyncSet") => {
                let inside = around.inside(node);
                items("spec.resources").for_each(|item| self.open_objects(item, &inside));
                items("spec.patches").for_each(|patch| self.list_sync_set_patch(patch));
            }
            ("", "Secret" | "ConfigMap") => return self.open_config_holder(object, around),
            ("bitnami.com", "SealedSecret") => {
                let Some(sealed) = node.find("spec.encryptedData").and_then(config_in) else { return false };
                let why = "it is sealed; check the install-config before it is sealed, and exclude this file";
                self.block(Kind::InstallConfig.name(), sealed, why);
            }
            _ => return false,
        }
        true
    }

    fn open_configuration_policy(&mut self, spec: Node<'d>, around: &Surroundings) {
        if let Some(entries) = spec.get("object-templates") {
            self.open_object_templates(entries, around);
        }
        if let Some(raw) = spec.get(RAW_TEMPLATES).filter(|raw| has_sign(raw.text().as_bytes())) {
            self.add_text(raw.inner_text(), Surroundings { holds: Holds::ObjectTemplates, ..around.clone() }, raw);
        }
    }

    fn open_object_templates(&mut self, entries: Node<'d>, around: &Surroundings) {
        for entry in entries.items() {
            let Some(object) = entry.get("objectDefinition") else { continue };
            // Two entries may well speak of one object.
            let inside = around.inside(entry);
            match entry.get_text("complianceType").to_ascii_lowercase().as_str() {
                "mustnothave" => self.skipped += 1,
                "mustonlyhave" => self.open_objects(object, &inside),
                _ => self.open_objects(object, &inside.with_caveat(Caveat::MustHave)),
            }
        }
    }

    fn list_sync_set_patch(&mut self, patch: Node) {
        if let Some(kind) = kinds::referred_to(patch.get_text("apiVersion"), patch.get_text("kind")) {
            self.block(
                kind,
                patch,
                "it is a SyncSet's patch for an object that is not in sight; check the patched object",
            );
        }
    }

    /// Returns whether the Secret or ConfigMap has an install-config.
    fn open_config_holder(&mut self, holder: TypedObject<'d>, around: &Surroundings) -> bool {
        let is_secret = holder.kind == "Secret";
        if is_secret {
            self.secrets.extend(known_secret(holder.node, around));
        }
        let under = |field: &str| holder.node.get(field).and_then(config_in);
        let (value, is_encoded) = match (under("stringData"), under("data")) {
            (Some(text), _) => (text, false),
            (None, Some(data)) => (data, is_secret),
            (None, None) => return false,
        };
        let inside = Surroundings {
            holds: Holds::InstallConfig,
            holder: is_secret.then(|| ObjectName::of(holder.node)),
            // It is applied with what stands beside its Secret.
            bundle: around.bundle.clone(),
            ..around.inside(holder.node)
        };
        if !is_encoded {
            self.add_text(value.inner_text(), inside, value);
            return true;
        }
        let encoded: String = value.text().split_whitespace().collect();
        match BASE64_STANDARD.decode(encoded).ok().and_then(|bytes| String::from_utf8(bytes).ok()) {
            Some(text) => self.add_text(value.pinned_text(text), inside, value),
            None => self.unjudged.push(Unjudged::blocking(unread_config(value))),
        }
        true
    }

    fn add_text(&mut self, file: SourceFile, around: Surroundings, value: Node) {
        if around.text_depth >= MAX_TEXT_DEPTH {
            let why = format!("it lies more than {MAX_TEXT_DEPTH} levels deep in text within text; check it by itself");
            return self.block("ConfigurationPolicy", value, &why);
        }
        let listing = (around.holds == Holds::InstallConfig).then(|| unread_config(value));
        let surroundings = Surroundings { text_depth: around.text_depth + 1, ..around };
        self.texts.push(InnerText { file, surroundings, listing });
    }
}

/// A value that is empty is filled in by something else, and is no install-config yet.
pub(super) fn config_in(data: Node) -> Option<Node> {
    let value = CONFIG_KEYS.into_iter().find_map(|key| data.get(key))?;
    let is_text = matches!(value.kind(), NodeKind::Plain | NodeKind::Quoted);
    (is_text && (value.is_unknown() || !value.text().trim().is_empty())).then_some(value)
}

/// One without data is filled in by something else.
fn known_secret(secret: Node, around: &Surroundings) -> Option<KnownSecret> {
    let data: Vec<Node> = ["stringData", "data"].into_iter().filter_map(|key| secret.get(key)).collect();
    let keys = || data.iter().flat_map(|data| data.entries()).map(|(key, _)| key);
    let may_have_more = around.caveat.is_some() || secret.has_gaps() || data.iter().any(|data| data.is_unknown());
    let has_config_key = may_have_more || keys().any(|key| key.text() == CONFIG_KEY || key.is_unknown());
    let (line, column) = secret.position();
    let at = Location { file: secret.document.source.name().clone(), line, column, ..Location::default() };
    let is_patch = matches!(around.caveat, Some(Caveat::Patch));
    (!is_patch && (has_config_key || keys().next().is_some())).then(|| KnownSecret {
        name: ObjectName::of(secret),
        at,
        bundle: around.bundle.clone(),
        has_config_key,
    })
}

fn unread_config(value: Node) -> Listing {
    let why = "the value is a placeholder, or is encrypted, or is no install-config; check the text that it stands for";
    Listing::unjudged(Kind::InstallConfig.name(), value.key().unwrap_or(value), why)
}

/// No kustomization names such a file, so only its name and its gaps tell.
fn is_for_oc_patch(definition: &Definition) -> bool {
    let node = definition.node;
    let path = node.document.source.name().to_ascii_lowercase();
    let mut words = path.rsplit('/').take(2).flat_map(|part| part.split(|c: char| !c.is_ascii_alphabetic()));
    let has_name = node.find("metadata.name").or_else(|| node.find("metadata.generateName")).is_some();
    !definition.looks_whole() && (!has_name || words.any(|word| ["patch", "patches"].contains(&word)))
}
