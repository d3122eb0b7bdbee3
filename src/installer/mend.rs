//! Makes an install directory agree with a verified plan. The result depends only on the plan and on what no mending
//! changes, so a run that was interrupted is completed by the next.

use serde_json::Value;

use super::cluster_api::copy;
use super::directory::{CLUSTER_API, Directory, Entry, MACHINE_API, at};
use super::merge::{describe, merge};
use crate::cloud::{Cloud, Platform, on_cloud};
use crate::error::{Result, refuse};
use crate::judge::Verified;
use crate::machine_api::{ObjectKind, TEMPLATE_KEY};
use crate::plan::{Blueprint, Role};
use crate::render::write::{Changes, is_leftover, names_in};
use crate::render::yaml::to_text;
use crate::render::{HEALTH_CHECK_PREFIX, Manifest, OS_STREAM_LABEL, is_rendered_name};
use crate::schema;
use crate::source::SourceFile;
use crate::source::edit::{self, Edit, value_of};

pub struct Mended {
    /// The directory as it will be.
    pub directory: Directory,
    pub changes: Changes,
    /// What changes, in words.
    pub notes: Vec<String>,
}

pub fn mend(directory: &Directory, verified: Verified, manifests: &[Manifest]) -> Result<Mended> {
    let result = Directory {
        entries: Vec::new(),
        path: directory.path.clone(),
        infra_id: directory.infra_id.clone(),
        config: directory.config.clone(),
    };
    let done = Mended { directory: result, changes: Changes::default(), notes: Vec::new() };
    let mut mender = Mender { before: directory, plan: verified.blueprint(), done };
    mender.machine_api(manifests)?;
    if directory.has_cluster_api() {
        mender.cluster_api()?;
    }
    mender.sweep()?;
    Ok(mender.done)
}

struct Mender<'a> {
    before: &'a Directory,
    plan: &'a Blueprint,
    done: Mended,
}

impl Mender<'_> {
    fn has(&self, folder: &str, name: &str) -> bool {
        self.done.directory.entries.iter().any(|it| it.folder == folder && it.name == name)
    }

    fn put(&mut self, folder: &'static str, name: &str, text: String, note: Option<String>) {
        let path = self.before.path.join(folder).join(name);
        let file = SourceFile::new(&path.to_string_lossy(), text.clone());
        self.done.directory.entries.push(Entry::new(folder, name.to_owned(), file));
        if let Some(note) = note {
            self.done.notes.push(format!("{folder}/{name}: {note}"));
            self.done.changes.write(path, text);
        }
    }

    /// Lets `change` work on the entry's value, with stale infra IDs already replaced, and keeps the other bytes.
    fn patch(&mut self, entry: &Entry, change: impl FnOnce(&mut Value)) -> Result<()> {
        let own = &self.before.infra_id;
        let replace = |text: String, stale: &String| {
            let parts = text
                .split(own.as_str())
                .map(|part| part.replace(stale, own).replace(&stale.replace('-', "_"), &own.replace('-', "_")));
            parts.collect::<Vec<_>>().join(own)
        };
        let text = entry
            .stale_ids(self.before)
            .iter()
            .filter(|stale| stale.contains('-'))
            .fold(entry.file.text.clone(), replace);
        let mut value = value_of(&text)?;
        change(&mut value);
        let mut changes = Vec::new();
        describe(&entry.value, &value, "", &mut changes);
        let text = if changes.is_empty() {
            entry.file.text.clone()
        } else {
            edit::rewrite(&text, &value).or_else(|_| to_text(&value).map(|text| text + "\n"))?
        };
        self.put(entry.folder, &entry.name, text, (!changes.is_empty()).then(|| changes.join("; ")));
        Ok(())
    }

    fn machine_api(&mut self, manifests: &[Manifest]) -> Result<()> {
        let before = self.before;
        let desired: Vec<Value> = manifests.iter().map(Manifest::value).collect::<Result<_>>()?;
        let ours = || before.entries.iter().filter(|it| it.folder == MACHINE_API && is_rendered_name(&it.name));
        let holds = |entry: &Entry, object: &Value| {
            entry.value["kind"] == object["kind"] && entry.value["metadata"]["name"] == object["metadata"]["name"]
        };
        let mut homeless = Vec::new();
        for (manifest, object) in manifests.iter().zip(&desired) {
            let by_file = ours().find(|it| it.name == *manifest.file.name);
            let by_name = by_file.filter(|it| holds(it, object)).or_else(|| ours().find(|it| holds(it, object)));
            // Its own file counts when only the object's name in it is spoilt.
            let spoilt = |it: &&Entry| {
                it.value["kind"] == object["kind"]
                    && !desired.iter().any(|other| holds(it, other))
                    && !self.is_users_own(it)
                    && !self.is_planned_shape(it)
            };
            match by_name.or(by_file.filter(spoilt)).filter(|_| manifest.kind != ObjectKind::MachineHealthCheck) {
                Some(entry) => self.patch(entry, |value| overlay(before, entry, manifest.kind, value, object))?,
                None => homeless.push(manifest),
            }
        }
        for manifest in homeless {
            let taken = |name: &String| {
                self.has(MACHINE_API, name) || ours().any(|it| it.name == *name && self.is_users_own(it))
            };
            let stem = manifest.file.name.trim_end_matches(".yaml");
            let name = (0..)
                .map(|count| format!("{stem}{}.yaml", "0".repeat(count)))
                .find(|name| !taken(name))
                .unwrap_or_default();
            let unchanged = ours().any(|it| it.name == name && it.file.text == manifest.file.text);
            self.put(MACHINE_API, &name, manifest.file.text.clone(), (!unchanged).then(|| "written".to_owned()));
        }
        Ok(())
    }

    /// A MachineSet that the installer made for one of its default zones. The plan has all of those that work.
    fn is_planned_shape(&self, entry: &Entry) -> bool {
        let spec = entry.provider_spec();
        let region = spec["placement"]["region"].as_str().or(spec["location"].as_str()).unwrap_or_default();
        let rest = entry.object_name().strip_prefix(&format!("{}-worker-{region}", self.before.infra_id));
        let open_zones = self.plan.choices.iter().any(|choice| choice.role == Role::Worker && choice.zones.is_some());
        open_zones && rest.is_some_and(|rest| rest.len() <= 1)
    }

    /// A MachineSet that the user added for this cluster stays, whatever its file is called.
    fn is_users_own(&self, entry: &Entry) -> bool {
        entry.value["kind"] == "MachineSet"
            && entry.stale_ids(self.before).is_empty()
            && !self.is_planned_shape(entry)
            && !self.plan.sets.iter().any(|set| set.name == entry.object_name())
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
                let miswired = pair.miswired(plan.platform, &before.infra_id, &name, spec).into_iter();
                edits.extend(
                    miswired
                        .filter(|(holder, ..)| std::ptr::eq(*holder, entry))
                        .map(|(_, path, right)| Edit::set(path, right)),
                );
                self.patch(entry, |value| edits.iter().for_each(|edit| edit.apply_to(value)))?;
            }
        }
        Ok(())
    }

    /// Removes what the plan has no place for, and carries the rest over.
    fn sweep(&mut self) -> Result<()> {
        let before = self.before;
        for entry in before.entries.iter().filter(|it| !self.has(it.folder, &it.name)).collect::<Vec<_>>() {
            let generated = match entry.folder {
                MACHINE_API => {
                    is_rendered_name(&entry.name)
                        && !self.is_users_own(entry)
                        && (entry.value.is_object() || entry.name.starts_with(HEALTH_CHECK_PREFIX))
                }
                CLUSTER_API => entry.name.starts_with("10_") && entry.value.is_object(),
                _ => false,
            };
            if generated {
                self.done
                    .notes
                    .push(format!("{}/{}: removed, since the plan has no place for it", entry.folder, entry.name));
                self.done.changes.remove(before.path.join(entry.folder).join(&entry.name));
            } else {
                self.put(entry.folder, &entry.name, entry.file.text.clone(), None);
            }
        }
        for folder in [MACHINE_API, CLUSTER_API].map(|folder| before.path.join(folder)) {
            names_in(&folder)?
                .into_iter()
                .filter(|name| is_leftover(name))
                .for_each(|name| self.done.changes.remove(folder.join(name)));
        }
        Ok(())
    }
}

fn overlay(directory: &Directory, entry: &Entry, kind: ObjectKind, value: &mut Value, desired: &Value) {
    let mut desired = desired.clone();
    // Whether the operator may replace machines is the user's to say.
    if value["spec"]["state"] == "Inactive" {
        Edit::remove("spec.state").apply_to(&mut desired);
    }
    // The installer knows its own stream.
    for labels in ["metadata", "spec.template.metadata", &format!("spec.template.{TEMPLATE_KEY}.metadata")] {
        let path = labels.split('.').chain(["labels", OS_STREAM_LABEL]).map(str::to_owned);
        Edit::Remove(path.collect()).apply_to(&mut desired);
    }
    let (path, domains) = (entry.spec_path(), format!("spec.template.{TEMPLATE_KEY}.failureDomains"));
    let control_plane = directory.objects("Machine").chain(directory.objects("ControlPlaneMachineSet"));
    let siblings: Vec<&Value> = control_plane
        .filter(|it| kind != ObjectKind::MachineSet && it.provider_spec().is_object())
        .map(Entry::provider_spec)
        .collect();
    let mut spec = at(value, path).clone();
    let platform = directory.platform().unwrap_or(Platform::Aws);
    merge(&mut spec, at(&desired, path), &on_cloud!(platform, C => schema::of::<<C as Cloud>::Spec>()), &siblings);

    merge(value, &desired, &Value::Null, &[]);
    Edit::set(path, spec).apply_to(value);
    if at(value, &domains)["platform"] != "" {
        copy(at(&desired, &domains), &domains).apply_to(value);
    }
}
