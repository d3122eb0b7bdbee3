//! Which files the kustomizations of a revision list.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::Repository;
use super::kustomization::Kustomization;
use crate::input::file_names::without_dots;

#[derive(Default)]
pub struct Listed {
    kustomizations: HashSet<PathBuf>,
    /// By the name that the report has for a file.
    listers: HashMap<Arc<str>, Vec<PathBuf>>,
}

impl Listed {
    pub(super) fn by(all: &[Kustomization], repository: &Repository) -> Self {
        let mut listed = Self::default();
        for kustomization in all.iter().filter(|kustomization| kustomization.is_readable) {
            let path = without_dots(&kustomization.path);
            for index in kustomization.resources.iter().filter_map(|file| repository.index_of(file)) {
                listed.listers.entry(repository.sources[index].name().clone()).or_default().push(path.clone());
            }
            listed.kustomizations.insert(path);
        }
        listed
    }

    /// The files that a kustomization of both revisions lists in this one, and that none lists in the other. A
    /// kustomization that comes or goes only changes how its files are applied.
    pub fn unlike(&self, other: &Self) -> HashSet<Arc<str>> {
        let only_here = self.listers.iter().filter(|(file, _)| !other.listers.contains_key(*file));
        let is_in_both = |lister: &PathBuf| other.kustomizations.contains(lister);
        only_here.filter(|(_, listers)| listers.iter().any(is_in_both)).map(|(file, _)| file.clone()).collect()
    }
}
