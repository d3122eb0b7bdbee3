//! Makes an install directory agree with a verified plan. The result depends only on the plan and on what no mending
//! changes, so a second run changes nothing.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::cluster_api::copy;
use super::directory::{CLUSTER_API, Directory, InstallFile, MACHINE_API, at};
use super::merge::{describe, merge};
use super::ownership::Ownership;
use crate::check::Verified;
use crate::clouds::on_cloud;
use crate::decode::schema;
use crate::error::{Result, refuse};
use crate::files::{self, Allowed, Changes, Inputs, Owner};
use crate::finding::suggest;
use crate::generate::{Manifest, OS_STREAM_LABEL, is_rendered_name};
use crate::openshift::Kind;
use crate::openshift::machine_api::TEMPLATE_KEY;
use crate::provider::{Cloud, InstallPlan, PlannedMachineSet};
use crate::yaml::edit::{self, Edit, value_of};
use crate::yaml::{FieldPath, SourceFile, to_text};

pub struct Reconciled {
    /// The directory as it will be.
    pub directory: Directory,
    /// Those of its files that the plan sets, without any hand edit.
    pub rendered: Directory,
    pub changes: Changes,
    /// What changes, in words.
    pub notes: Vec<String>,
}

pub fn reconcile(
    directory: &Directory,
    verified: Verified,
    manifests: &[Manifest],
    installer_sets: &[PlannedMachineSet<Value>],
    force: bool,
) -> Result<Reconciled> {
    let empty = || Directory {
        entries: Vec::new(),
        path: directory.path.clone(),
        infra_id: directory.infra_id.clone(),
        platform: directory.platform,
        config: directory.config.clone(),
        other_files: Vec::new(),
        nested: Vec::new(),
    };
    // The directory's own files were read in order to be mended. What a link there leads to may be anything.
    let mut inputs = Inputs::read_so_far();
    let paths = directory.entries.iter().map(|entry| Path::new(&*entry.file.name));
    for path in paths.filter(|path| !path.is_symlink()) {
        inputs.forget(path);
    }
    let changes = Changes::protecting(inputs).forced(force);
    let result = Directory { other_files: directory.other_files.clone(), ..empty() };
    let done = Reconciled { directory: result, rendered: empty(), changes, notes: Vec::new() };
    let plan = verified.plan()?;
    let ownership = Ownership { directory, planned_sets: &plan.sets, installer_sets };
    let mut reconciler = Reconciler { before: directory, plan, ownership, force, done };
    reconciler.machine_api(manifests)?;
    if directory.has_cluster_api() {
        reconciler.cluster_api()?;
    }
    reconciler.sweep();
    Ok(reconciler.done)
}

struct Reconciler<'a> {
    before: &'a Directory,
    plan: &'a InstallPlan,
    ownership: Ownership<'a>,
    force: bool,
    done: Reconciled,
}

impl<'a> Reconciler<'a> {
    fn has(&self, folder: &str, name: &str) -> bool {
        self.done.directory.entries.iter().any(|it| it.folder == folder && it.name == name)
    }

    /// Makes the file part of the mended directory, and returns its path.
    fn keep(&mut self, folder: &'static str, name: &str, text: &str) -> PathBuf {
        let path = self.before.path.join(folder).join(name);
        let file = SourceFile::new(&path.to_string_lossy(), text.to_owned());
        self.done.directory.entries.push(InstallFile::new(folder, name.to_owned(), file));
        path
    }

    fn note_rendered(&mut self, folder: &'static str, name: &str, text: &str) {
        let file = SourceFile::new(&self.before.path.join(folder).join(name).to_string_lossy(), text.to_owned());
        self.done.rendered.entries.push(InstallFile::new(folder, name.to_owned(), file));
    }

    /// Lets `change` work on the entry's value, with stale infra IDs already replaced, and keeps the other bytes.
    fn patch(&mut self, entry: &InstallFile, change: impl FnOnce(&mut Value)) -> Result<()> {
        let renewed = entry.text_with_own_id(self.before);
        let mut value = value_of(&renewed)?;
        change(&mut value);
        let mut changes = Vec::new();
        describe(&entry.value, &value, "", &mut changes);
        if changes.is_empty() {
            self.keep(entry.folder, &entry.name, &entry.file.text);
            return Ok(());
        }
        let mut text = if entry.is_one_document() {
            edit::rewrite_or_reformat(&renewed, &value)?
        } else {
            edit::rewrite(&renewed, &value)?
        };
        let lost = edit::lost_comments(&SourceFile::new("", renewed), &text);
        if !lost.is_empty() && !self.force {
            refuse!(
                "{} cannot be mended and keep the comments on line {}, so nothing was written; move them, or pass \
                 --force to give them up",
                entry.file.name,
                suggest::list(lost)
            );
        }
        if Owner::of(&entry.name, &entry.file.text) == Owner::Shiftvet {
            text = files::stamped(&entry.name, &text);
        }
        let path = self.keep(entry.folder, &entry.name, &text);
        self.done.notes.push(format!("{}/{}: {}", entry.folder, entry.name, changes.join("; ")));
        self.done.changes.replace(path, text, Allowed::Edit { was: entry.file.text.clone() });
        Ok(())
    }

    fn machine_api(&mut self, manifests: &[Manifest]) -> Result<()> {
        let desired: Vec<Value> = manifests.iter().map(Manifest::value).collect::<Result<_>>()?;
        let spec_schema = on_cloud!(self.plan.platform, C => schema::of::<<C as Cloud>::Spec>());
        let mut new_manifests = Vec::new();
        for (manifest, object) in manifests.iter().zip(&desired) {
            let before = self.before;
            match self.file_for(manifest, object, &desired) {
                Some(entry) => {
                    self.note_rendered(entry.folder, &entry.name, &manifest.file.text);
                    self.patch(entry, |value| overlay(before, &spec_schema, entry, manifest.kind, value, object))?
                }
                None => new_manifests.push(manifest),
            }
        }
        new_manifests.into_iter().for_each(|manifest| self.add(manifest));
        Ok(())
    }

    /// The file that already holds `object`. A health check is shiftvet's alone, and is replaced whole.
    fn file_for(&self, manifest: &Manifest, object: &Value, desired: &[Value]) -> Option<&'a InstallFile> {
        if manifest.kind == Kind::HealthCheck {
            return None;
        }
        let before = self.before;
        let candidates = || before.entries.iter().filter(|it| it.folder == MACHINE_API && is_rendered_name(&it.name));
        let is_object = |value: &Value, object: &Value| {
            value["kind"] == object["kind"] && value["metadata"]["name"] == object["metadata"]["name"]
        };
        let own_file = candidates().find(|entry| entry.name == *manifest.file.name);
        if let Some(holder) = own_file.into_iter().chain(candidates()).find(|entry| is_object(&entry.value, object)) {
            return Some(holder);
        }
        // Its own file counts when only the object's name in it is wrong. A MachineSet of another name is another set.
        own_file.filter(|entry| match manifest.kind {
            Kind::MachineSet => value_of(&entry.text_with_own_id(before)).is_ok_and(|it| is_object(&it, object)),
            _ => entry.value["kind"] == object["kind"] && !desired.iter().any(|other| is_object(&entry.value, other)),
        })
    }

    /// Writes a manifest that no file holds yet. Where the user has a file of its name, it takes a longer one.
    fn add(&mut self, manifest: &Manifest) {
        let existing = |name: &str| self.before.entries.iter().find(|it| it.folder == MACHINE_API && it.name == name);
        let is_free = |name: &str| {
            let is_replaceable = |entry| manifest.kind == Kind::HealthCheck || self.ownership.is_surplus(entry);
            !self.has(MACHINE_API, name) && existing(name).is_none_or(is_replaceable)
        };
        let mut name = manifest.file.name.to_string();
        while !is_free(&name) {
            name.insert(name.len() - ".yaml".len(), '0');
        }
        let old = existing(&name);
        self.note_rendered(MACHINE_API, &name, &manifest.file.text);
        let text = files::stamped(&name, &manifest.file.text);
        let path = self.keep(MACHINE_API, &name, &text);
        if old.is_none_or(|old| old.file.text != text) {
            let owner = old.map_or(Owner::Shiftvet, |old| self.owner(old));
            self.done.notes.push(format!("{MACHINE_API}/{name}: written"));
            self.done.changes.replace(path, text, Allowed::Owned(owner));
        }
    }

    fn owner(&self, entry: &InstallFile) -> Owner {
        self.ownership.owner(entry, &self.done.directory.entries)
    }

    fn cluster_api(&mut self) -> Result<()> {
        let (before, plan) = (self.before, self.plan);
        let masters = plan.masters.iter().enumerate().map(|(index, spec)| (format!("master-{index}"), spec));
        for (name, spec) in masters.chain([("bootstrap".to_owned(), &plan.bootstrap)]) {
            let Some(pair) = before.pair(&name) else {
                let folder = before.path.join(CLUSTER_API);
                refuse!(
                    "{} lacks readable files for {name}, which only the installer can make; start again in an empty directory",
                    folder.display()
                );
            };
            let links = pair.differences(plan.platform, spec);
            for entry in [pair.infrastructure, pair.paired] {
                let own = || links.iter().filter(|link| std::ptr::eq(pair.holder(link), entry));
                let mut edits: Vec<Edit> =
                    own().map(|link| copy(at(spec, &link.provider_spec), &format!("spec.{}", link.own))).collect();
                // Items leave a list from its end, so that the others' indexes hold.
                edits.sort_by_key(|edit| matches!(edit, Edit::Remove(_)));
                let first_removal = edits.partition_point(|edit| matches!(edit, Edit::Set(..)));
                edits[first_removal..].reverse();
                let wrong_references = pair.wrong_references(plan.platform, &before.infra_id, &name, spec).into_iter();
                edits.extend(
                    wrong_references
                        .filter(|(holder, ..)| std::ptr::eq(*holder, entry))
                        .map(|(_, path, right)| Edit::set(path, right)),
                );
                self.patch(entry, |value| edits.iter().for_each(|edit| edit.apply_to(value)))?;
                // Nothing renders such a file. Only values that the plan has just set are checked in it.
                if let Some(patched) = self.done.directory.entries.last() {
                    self.note_rendered(entry.folder, &entry.name, &to_text(&patched.value)?);
                }
            }
        }
        Ok(())
    }

    /// Removes what was generated and has no place in the plan, and carries the rest over.
    fn sweep(&mut self) {
        let unplanned = self.before.entries.iter().filter(|entry| !self.has(entry.folder, &entry.name));
        let (surplus, added): (Vec<&InstallFile>, Vec<&InstallFile>) =
            unplanned.partition(|entry| self.ownership.is_surplus(entry));
        for entry in surplus {
            let (folder, name) = (entry.folder, &entry.name);
            self.done.notes.push(format!("{folder}/{name}: removed, since the plan has no place for it"));
            self.done.changes.remove(self.before.path.join(folder).join(name), Allowed::Owned(self.owner(entry)));
        }
        for entry in added {
            self.keep(entry.folder, &entry.name, &entry.file.text);
        }
    }
}

fn overlay(
    directory: &Directory,
    spec_schema: &Value,
    entry: &InstallFile,
    kind: Kind,
    value: &mut Value,
    desired: &Value,
) {
    let mut desired = desired.clone();
    // Whether the operator may replace machines is the user's to say.
    if value["spec"]["state"] == "Inactive" {
        Edit::remove("spec.state").apply_to(&mut desired);
    }
    // The installer knows its own stream.
    for labels in ["metadata", "spec.template.metadata", &format!("spec.template.{TEMPLATE_KEY}.metadata")] {
        Edit::remove(FieldPath::from(labels).key("labels").key(OS_STREAM_LABEL)).apply_to(&mut desired);
    }
    let (path, domains) = (entry.spec_path(), format!("spec.template.{TEMPLATE_KEY}.failureDomains"));
    let control_plane = directory.objects("Machine").chain(directory.objects("ControlPlaneMachineSet"));
    let siblings: Vec<&Value> = control_plane
        .filter(|it| kind != Kind::MachineSet && it.provider_spec().is_object())
        .map(InstallFile::provider_spec)
        .collect();
    let mut spec = at(value, path).clone();
    merge(&mut spec, at(&desired, path), spec_schema, &siblings);
    merge(value, &desired, &Value::Null, &[]);
    Edit::set(path, spec).apply_to(value);
    if at(value, &domains)["platform"] != "" {
        copy(at(&desired, &domains), &domains).apply_to(value);
    }
}
