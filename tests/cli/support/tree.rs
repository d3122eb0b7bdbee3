//! Install directories, and the stand-in for the installer.

use std::collections::BTreeMap;
use std::path::Path;

use super::Sandbox;

pub const INSTALLER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/support/openshift-install");
pub const CONTROL_PLANE: &str = "openshift/99_openshift-machine-api_master-control-plane-machine-set.yaml";
pub const MASTER: &str = "openshift/99_openshift-cluster-api_master-machines-";
pub const SET: &str = "openshift/99_openshift-cluster-api_worker-machineset-";
/// What stands in every file that only the installer should read.
pub const SECRET: &str = "kind: Secret\napiVersion: v1\ndata:\n  userData: cGxhbnRlZC1zZWNyZXQ=\n";

impl Sandbox {
    /// The text of every file below a folder, by its path there.
    pub fn tree(&self, folder: impl AsRef<Path>) -> BTreeMap<String, String> {
        let root = self.path(folder);
        let files = walkdir::WalkDir::new(&root).into_iter().flatten().filter(|entry| entry.file_type().is_file());
        files
            .map(|file| (file.path().strip_prefix(&root).unwrap().to_str().unwrap().to_owned(), self.read(file.path())))
            .collect()
    }

    /// Makes `folder` hold exactly these files.
    pub fn plant(&self, folder: &str, tree: &BTreeMap<String, String>) {
        _ = std::fs::remove_dir_all(self.path(folder));
        tree.iter().for_each(|(name, text)| self.write(Path::new(folder).join(name), text));
    }
}
