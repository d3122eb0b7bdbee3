//! PolicyGenerator, which wraps plain manifests in ACM policies. It is a plugin of kustomize, and is never run.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Repository;
use super::kustomization::for_each_root;
use super::overrides::{Override, Overrides};
use crate::files::{folder_of, names_in};
use crate::input::Role;
use crate::yaml::Node;

/// What a generator does with one file.
struct Wrapped {
    path: PathBuf,
    compliance_type: String,
    overrides: Arc<Overrides>,
}

pub fn assign_roles(repository: &mut Repository) {
    let mut wrapped = Vec::new();
    for source in repository.sources.iter().filter(|source| source.mentions().policy_generator) {
        let Some(path) = &source.path else { continue };
        for_each_root(Some(&source.file()), |root| {
            if root.get_text("kind") == "PolicyGenerator" {
                wrapped.extend(manifests_of(root, folder_of(path)));
            }
        });
    }
    // A file that one policy forbids and another demands is judged.
    wrapped.sort_by_key(|manifest| manifest.compliance_type != "mustnothave");
    for Wrapped { path, compliance_type, overrides } in wrapped {
        let Some(index) = repository.index_of(&path) else { continue };
        repository.sources[index].role = match compliance_type.as_str() {
            "mustnothave" => Role::Forbidden,
            "mustonlyhave" if overrides.is_empty() => Role::Plain,
            _ => Role::PolicyInput(overrides),
        };
    }
}

fn manifests_of(generator: Node, folder: &Path) -> Vec<Wrapped> {
    let mut wrapped = Vec::new();
    for policy in generator.get("policies").into_iter().flat_map(Node::items) {
        for manifest in policy.get("manifests").into_iter().flat_map(Node::items) {
            let levels = [Some(manifest), Some(policy), generator.get("policyDefaults")];
            let compliance_type = levels.into_iter().flatten().find_map(|level| level.get("complianceType"));
            let patches = manifest.get("patches").into_iter().flat_map(Node::items);
            let overrides: Arc<Overrides> = Arc::new(patches.map(|patch| Override::of_patch(patch, None)).collect());
            let path = folder.join(manifest.get_text("path"));
            let files = if path.is_dir() {
                names_in(&path).unwrap_or_default().iter().map(|name| path.join(name)).collect()
            } else {
                vec![path]
            };
            wrapped.extend(files.into_iter().map(|path| Wrapped {
                path,
                compliance_type: compliance_type.map_or("", Node::text).to_ascii_lowercase(),
                overrides: overrides.clone(),
            }));
        }
    }
    wrapped
}
