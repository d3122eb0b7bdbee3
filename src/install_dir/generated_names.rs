//! The names that the installer gives its files, and the objects in them.

use super::directory::Directory;
use super::file::{Folder, InstallFile};
use crate::clouds::on_cloud;
use crate::generate::{CONTROL_PLANE_FILE, is_numbered_name};
use crate::openshift::Kind;
use crate::provider::Cloud;
use crate::provider::installer_files::InstallerFiles;

impl Directory {
    /// Whether the file, and the object in it, are named as the installer names its own.
    pub fn has_generated_name(&self, file: &InstallFile) -> bool {
        if file.folder == Folder::ClusterApi {
            return file.name.starts_with("10_") && file.name.ends_with(&format!("_{}.yaml", file.object_name()));
        }
        match file.kind {
            Some(Kind::Machine) => is_numbered_name(&file.name) && file.object_name().contains("-master-"),
            Some(Kind::MachineSet) => is_numbered_name(&file.name) && self.has_generated_set_name(file),
            Some(Kind::Cpms) => file.name == CONTROL_PLANE_FILE,
            _ => false,
        }
    }

    /// `<infra ID>-worker-<zone>`, where the zone is a number on OpenStack, and the region and a number on Azure.
    fn has_generated_set_name(&self, set: &InstallFile) -> bool {
        let Some(platform) = self.platform else { return false };
        let name = set.object_name();
        let Some((_, suffix)) = name.rsplit_once("-worker-").or(name.rsplit_once("-edge-")) else { return false };
        on_cloud!(platform, C => <C as Cloud>::Spec::is_generated_suffix(suffix, set.provider_spec()))
    }
}
