//! Files that do not belong in the directory: those of another run, and those that the installer cannot load.

use std::collections::HashSet;

use super::{Inspector, RECONCILE, STALE, UNUSABLE};
use crate::install_dir::file::{Folder, InstallFile};
use crate::yaml::FieldPath;

impl<'a> Inspector<'a> {
    /// Returns the files without a stale ID. All that a stale one names is missing, which would be one cause told many times.
    pub(super) fn check_infra_ids(&mut self) -> Vec<&'a InstallFile> {
        let directory = self.directory;
        let mut current = Vec::new();
        for file in &directory.files {
            let Some(stale) = directory.stale_ids(file).pop_last() else {
                current.push(file);
                continue;
            };
            let text = format!("has the stale infra ID {stale:?}; this directory's is {:?}", directory.infra_id);
            self.report_at(file, FieldPath::default(), |root, report| {
                let first_use = root.document.nodes().find(|node| node.text().contains(&stale));
                report.add(&STALE, first_use.unwrap_or(root), text).help(RECONCILE);
            });
        }
        current
    }

    pub(super) fn check_loadable(&mut self) {
        let mut cluster_api_objects = HashSet::new();
        for file in self.directory.files.iter().filter(|file| file.is_readable()) {
            let Some(kind) = file.kind_name() else {
                self.report_stray(file, "holds no Kubernetes object, and the installer stops at such a file");
                continue;
            };
            if file.folder == Folder::ClusterApi {
                let is_first = cluster_api_objects.insert((kind, file.object_name()));
                if !is_first {
                    self.report_stray(file, "describes the same machine as another file here");
                }
            }
        }
    }

    fn report_stray(&mut self, file: &InstallFile, fault: &str) {
        self.report_at(file, FieldPath::default(), |root, report| {
            report.add(&UNUSABLE, root, format!("{} {fault}", file.name)).help("move it out");
        });
    }
}
