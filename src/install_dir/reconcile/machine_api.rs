//! Puts each rendered manifest into the file that holds its object, or else into a new one.

use serde_json::Value;

use super::Reconciler;
use super::merge::merge;
use crate::clouds::on_cloud;
use crate::decode::schema;
use crate::error::Result;
use crate::files::{self, Allowed, Owner};
use crate::generate::{Manifest, OS_STREAM_LABEL, is_rendered_name};
use crate::install_dir::cluster_api::set_or_remove;
use crate::install_dir::directory::Directory;
use crate::install_dir::file::{Folder, InstallFile, at};
use crate::openshift::Kind;
use crate::openshift::machine_api::paths;
use crate::provider::Cloud;
use crate::yaml::FieldPath;
use crate::yaml::edit::Edit;

impl Reconciler<'_> {
    pub(super) fn reconcile_machine_api(&mut self, manifests: &[Manifest]) -> Result<()> {
        let spec_schema = on_cloud!(self.plan.platform, C => schema::of::<<C as Cloud>::Spec>());
        let control_plane_specs = control_plane_specs(self.before);
        let rendered: Vec<InstallFile> = manifests
            .iter()
            .map(|manifest| InstallFile::new(Folder::Openshift, &manifest.file.name, manifest.file.clone()))
            .collect();

        let mut new_manifests = Vec::new();
        for manifest in &rendered {
            let Some(file) = file_for(self.before, manifest, &rendered) else {
                new_manifests.push(manifest);
                continue;
            };
            let siblings = if manifest.kind == Some(Kind::MachineSet) { &[][..] } else { &control_plane_specs };
            self.update(file, |object| overlay(object, manifest, &spec_schema, siblings))?;
            self.after.rendered.add(file.folder, &file.name, &manifest.source.text);
        }
        // Only now is it known which names the existing files keep.
        for manifest in new_manifests {
            self.write_new(manifest);
        }
        Ok(())
    }

    fn write_new(&mut self, manifest: &InstallFile) {
        let folder = manifest.folder;
        let name = self.free_name(manifest);
        let text = files::stamped(&name, &manifest.source.text);
        self.after.directory.add(folder, &name, &text);
        self.after.rendered.add(folder, &name, &text);
        let owner = match self.before.file(folder, &name) {
            Some(old) if old.source.text == text => return,
            Some(old) => self.ownership.owner(old, &self.after.directory.files),
            None => Owner::Shiftvet,
        };
        self.after.notes.push(format!("{folder}/{name}: written"));
        self.after.changes.replace(self.before.path_of(folder, &name), text, Allowed::Owned(owner));
    }

    /// The manifest's own name, or a longer one where that is taken by a file that stays.
    fn free_name(&self, manifest: &InstallFile) -> String {
        let is_replaceable = |old| manifest.kind == Some(Kind::HealthCheck) || self.ownership.is_surplus(old);
        let is_free = |name: &str| {
            self.after.directory.file(manifest.folder, name).is_none()
                && self.before.file(manifest.folder, name).is_none_or(is_replaceable)
        };
        let mut name = manifest.name.clone();
        while !is_free(&name) {
            name.insert(name.len() - ".yaml".len(), '0');
        }
        name
    }
}

fn control_plane_specs(directory: &Directory) -> Vec<&Value> {
    let files = directory.objects(Kind::Machine).chain(directory.objects(Kind::Cpms));
    files.map(InstallFile::provider_spec).filter(|spec| spec.is_object()).collect()
}

fn is_same_object(a: &InstallFile, b: &InstallFile) -> bool {
    a.kind == b.kind && a.object_name() == b.object_name()
}

/// The file that already holds the object of `manifest`, which is one of `rendered`.
fn file_for<'d>(directory: &'d Directory, manifest: &InstallFile, rendered: &[InstallFile]) -> Option<&'d InstallFile> {
    // A health check is shiftvet's alone, and is replaced whole.
    if manifest.kind == Some(Kind::HealthCheck) {
        return None;
    }
    let own_file = directory.file(manifest.folder, &manifest.name);
    let others = directory.files.iter().filter(|file| file.folder == manifest.folder && is_rendered_name(&file.name));
    if let Some(file) = own_file.into_iter().chain(others).find(|file| is_same_object(file, manifest)) {
        return Some(file);
    }
    // Its own file counts when only the object's name in it is wrong.
    let own_file = own_file?;
    let is_misnamed = if manifest.kind == Some(Kind::MachineSet) {
        // A set whose name differs in more than its infra ID is another set.
        is_same_object(&own_file.with_text(directory.text_with_own_id(own_file)), manifest)
    } else {
        own_file.kind == manifest.kind && !rendered.iter().any(|other| is_same_object(own_file, other))
    };
    is_misnamed.then_some(own_file)
}

/// Lays `manifest` over the existing `object`. `siblings` are the providerSpecs that its own has to agree with.
fn overlay(object: &mut Value, manifest: &InstallFile, spec_schema: &Value, siblings: &[&Value]) {
    let mut desired = manifest.value.clone();
    // Whether the operator may replace machines is the user's to say.
    if object["spec"]["state"] == "Inactive" {
        Edit::remove("spec.state").apply_to(&mut desired);
    }
    // The installer knows its own stream.
    for labels in ["metadata.labels", "spec.template.metadata.labels", paths::CPMS_MACHINE_LABELS] {
        Edit::remove(FieldPath::from(labels).key(OS_STREAM_LABEL)).apply_to(&mut desired);
    }

    // Only the providerSpec is merged with a schema, so outside it no key is removed.
    let spec_path = manifest.provider_spec_path();
    let mut provider_spec = at(object, spec_path).clone();
    merge(&mut provider_spec, manifest.provider_spec(), spec_schema, siblings);
    merge(object, &desired, &Value::Null, &[]);
    Edit::set(spec_path, provider_spec).apply_to(object);

    // An empty platform is how the installer says that there are no failure domains.
    if at(object, paths::CPMS_FAILURE_DOMAINS)["platform"] != "" {
        set_or_remove(paths::CPMS_FAILURE_DOMAINS, at(&desired, paths::CPMS_FAILURE_DOMAINS)).apply_to(object);
    }
}
