//! An install directory, between `create manifests` and `create cluster`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::consumed_config::{consumed_config, platform_named_in};
use super::file::{Folder, InstallFile};
use crate::check::Context;
use crate::clouds::on_cloud;
use crate::error::{Result, refuse};
use crate::files::{FileId, names_in};
use crate::generate::OS_STREAM_LABEL;
use crate::input::{discover, is_manifest_name};
use crate::openshift::machine_api::names::is_subdomain;
use crate::openshift::{Kind, Platform, Release, Role};
use crate::provider::Cloud;
use crate::provider::installer_files::InstallerFiles;
use crate::yaml::SourceFile;
use crate::yaml::edit::value_of;

pub const CONFIG_FILE: &str = "install-config.yaml";
pub const INFRASTRUCTURE: &str = "manifests/cluster-infrastructure-02-config.yml";
const CONSUMED_CONFIG: &str = "manifests/cluster-config.yaml";
const VERSION_RECORD: &str = "openshift/openshift-install-manifests.yaml";
const STATE: &str = ".openshift_install_state.json";

pub struct Directory {
    pub path: PathBuf,
    pub infra_id: String,
    /// `None` for a cloud that shiftvet does not check.
    pub platform: Option<Platform>,
    /// The install-config that the installer consumed. Its lines are those of the file that holds it.
    pub config: SourceFile,
    /// The files that describe the machines of the install.
    pub files: Vec<InstallFile>,
    /// Every other YAML or JSON file, at any depth. Each is checked as it would be alone.
    pub other_files: Vec<SourceFile>,
    /// Install directories further down.
    pub nested: Vec<PathBuf>,
}

/// A reason why the installer would drop what is in the directory.
pub struct Defect {
    pub why: String,
    pub help: &'static str,
}

impl Directory {
    pub fn is_one(path: &Path) -> bool {
        path.join(INFRASTRUCTURE).is_file() && path.join(CONSUMED_CONFIG).is_file()
    }

    /// Whether the installer has worked in `path` at all.
    pub fn is_used(path: &Path) -> bool {
        let traces = [STATE, Folder::ClusterApi.path(), INFRASTRUCTURE];
        Self::has_installed(path) || traces.iter().any(|name| path.join(name).exists())
    }

    /// Whether it has gone past `create manifests` there.
    pub fn has_installed(path: &Path) -> bool {
        ["metadata.json", "auth", "bootstrap.ign"].iter().any(|name| path.join(name).exists())
    }

    pub fn require(path: &Path) -> Result<()> {
        if !Self::is_one(path) {
            let shown = path.display();
            refuse!(
                "{shown} has no {INFRASTRUCTURE} and {CONSUMED_CONFIG}; run `openshift-install create manifests --dir {shown}` \
                 first, and shiftvet before `create ignition-configs` or `create cluster`, which consume them"
            );
        }
        Ok(())
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::require(path)?;
        let infra_id = read_infra_id(path)?;
        let files = read_machine_files(path)?;
        let config = consumed_config(&SourceFile::read(&path.join(CONSUMED_CONFIG))?)?;
        let platform = platform_named_in(&value_of(&config.text).unwrap_or_default());
        let mut directory = Self {
            path: path.to_owned(),
            infra_id,
            platform,
            config,
            files,
            other_files: Vec::new(),
            nested: Vec::new(),
        };
        directory.read_the_rest()?;
        Ok(directory)
    }

    fn read_the_rest(&mut self) -> Result<()> {
        let own_path = self.path.clone();
        let found =
            discover(std::slice::from_ref(&self.path), move |folder| folder != own_path && Self::is_one(folder))?;
        self.nested = found.claimed;
        let already_read: HashSet<_> = self.files.iter().map(|file| FileId::at(file.path())).collect();
        for path in found.files {
            if !already_read.contains(&FileId::at(&path)) && path != self.path.join(CONFIG_FILE) {
                self.other_files.push(SourceFile::read(&path)?);
            }
        }
        Ok(())
    }

    /// The same install, with none of its files.
    pub fn emptied(&self) -> Self {
        Self {
            path: self.path.clone(),
            infra_id: self.infra_id.clone(),
            platform: self.platform,
            config: self.config.clone(),
            files: Vec::new(),
            other_files: Vec::new(),
            nested: Vec::new(),
        }
    }

    pub fn path_of(&self, folder: Folder, name: &str) -> PathBuf {
        self.path.join(folder.path()).join(name)
    }

    /// Adds a file in memory only.
    pub fn add(&mut self, folder: Folder, name: &str, text: &str) {
        let source = SourceFile::new(&self.path_of(folder, name).to_string_lossy(), text.to_owned());
        self.files.push(InstallFile::new(folder, name, source));
    }

    pub fn file(&self, folder: Folder, name: &str) -> Option<&InstallFile> {
        self.files.iter().find(|file| file.is_at(folder, name))
    }

    /// Machine API objects of one kind, in the order of their files.
    pub fn objects(&self, kind: Kind) -> impl Iterator<Item = &InstallFile> {
        self.files.iter().filter(move |file| file.kind == Some(kind))
    }

    pub fn cpms(&self) -> Option<&InstallFile> {
        self.objects(Kind::Cpms).next()
    }

    /// What the names of the Machines or MachineSets of one role start with.
    pub fn name_prefix(&self, role: Role) -> String {
        format!("{}-{}-", self.infra_id, role.name())
    }

    pub fn has_cluster_api(&self) -> bool {
        self.path.join("cluster-api").is_dir()
    }

    pub fn defects(&self) -> Vec<Defect> {
        const START_AGAIN: &str = "only the installer can make it; start again in an empty directory";
        let shown = self.path.display();
        let mut defects = Vec::new();
        if self.path.join(CONFIG_FILE).exists() {
            let why = format!(
                "{shown} still holds {CONFIG_FILE}, so the installer may discard every manifest and choose a new infra ID"
            );
            defects.push(Defect { why, help: "move that file out of the directory" });
        }
        for role in [Role::Master, Role::Worker].map(Role::name) {
            let secret = format!("{}/99_openshift-cluster-api_{role}-user-data-secret.yaml", Folder::Openshift);
            if !self.path.join(&secret).is_file() {
                let why = format!("{shown} lacks {secret}, so the installer would ignore the {role} manifests");
                defects.push(Defect { why, help: START_AGAIN });
            }
        }
        if !self.has_cluster_api() && self.installer_wrote_cluster_api() {
            let why = format!("{shown} lacks {}, from which this installer builds the masters", Folder::ClusterApi);
            defects.push(Defect { why, help: START_AGAIN });
        }
        defects
    }

    fn installer_wrote_cluster_api(&self) -> bool {
        SourceFile::read(&self.path.join(STATE)).is_ok_and(|state| state.text.contains("10_inframachine_"))
    }

    /// Takes on the release that wrote the directory, unless the user chose one.
    pub fn inform(&self, context: &mut Context) {
        if !context.is_release_named {
            context.release = self.newest_fitting_release();
            context.name_release(self.stated_release());
        }
    }

    fn newest_fitting_release(&self) -> Release {
        let any_file_has = |mark: &str| self.files.iter().any(|file| file.source.text.contains(mark));
        if any_file_has(OS_STREAM_LABEL) {
            return Release(5, 0);
        }
        let old = self.platform.and_then(
            |platform| on_cloud!(platform, C => <C as Cloud>::Spec::old_release(self.has_cluster_api(), &any_file_has)),
        );
        old.unwrap_or(Release(4, 22))
    }

    fn stated_release(&self) -> Option<Release> {
        let file = SourceFile::read(&self.path.join(VERSION_RECORD)).ok()?;
        let record = value_of(&file.text).ok()?;
        record["data"]["version"].as_str()?.parse().ok()
    }
}

fn read_infra_id(path: &Path) -> Result<String> {
    let file = SourceFile::read(&path.join(INFRASTRUCTURE))?;
    let infrastructure = value_of(&file.text).unwrap_or_default();
    match infrastructure["status"]["infrastructureName"].as_str() {
        Some(infra_id) if is_subdomain(infra_id) => Ok(infra_id.to_owned()),
        _ => refuse!("{} has no valid status.infrastructureName", file.name),
    }
}

fn read_machine_files(path: &Path) -> Result<Vec<InstallFile>> {
    let mut files = Vec::new();
    for folder in Folder::ALL {
        let folder_path = path.join(folder.path());
        for name in names_in(&folder_path)?.iter().filter(|name| is_manifest_name(Path::new(name))) {
            let source = SourceFile::read(&folder_path.join(name))?;
            if folder.describes_machines(name, &source.text) {
                files.push(InstallFile::new(folder, name, source));
            }
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Directory {
        /// An AWS install with the infra ID `demo-b2c4d`, and these files by their folders and names.
        pub fn in_memory(files: &[(Folder, &str, &str)]) -> Self {
            let mut directory = Self {
                path: "dir".into(),
                infra_id: "demo-b2c4d".into(),
                platform: Some(Platform::Aws),
                config: SourceFile::new("config", String::new()),
                files: Vec::new(),
                other_files: Vec::new(),
                nested: Vec::new(),
            };
            for (folder, name, text) in files {
                directory.add(*folder, name, text);
            }
            directory
        }
    }
}
