//! Kustomizations: the part that each file plays in them, and building the overlays.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::build::{Build, Origin, Output, Tool, failed_build};
use super::kustomization::{Kustomization, kustomization_in};
use super::{Listed, Override, Overrides, Reading, Repository};
use crate::error::Result;
use crate::input::SourceText;
use crate::input::discover::{Identity, Walk};
use crate::input::file_names::{is_kustomization, tidied, without_dots};
use crate::input::kinds::referred_to;
use crate::input::source::outlined_in;
use crate::input::{Listing, Role, Source, Strictly};
use crate::process::{Failure, Program};
use crate::yaml::{DocumentText, Node};

const ORIGIN_ANNOTATION: &str = "config.kubernetes.io/origin";

/// All the kustomizations that the run has met.
#[derive(Default)]
struct Graph {
    all: Vec<Kustomization>,
    by_identity: HashMap<Identity, usize>,
    /// For each, the places of its bases and components.
    below: Vec<Vec<usize>>,
}

impl Graph {
    /// Adds these, and all that they name.
    fn add(&mut self, paths: &[PathBuf]) {
        for path in paths {
            self.index_of(path);
        }
        while let Some(next) = self.all.get(self.below.len()) {
            let below = next.below.clone().iter().map(|path| self.index_of(path)).collect();
            self.below.push(below);
        }
    }

    fn index_of(&mut self, path: &Path) -> usize {
        *self.by_identity.entry(Identity::of(path)).or_insert_with(|| {
            self.all.push(Kustomization::read(path));
            self.all.len() - 1
        })
    }

    /// Those that no other one names. A Component builds to nothing by itself.
    fn overlays(&self) -> Vec<usize> {
        let named: HashSet<usize> = self.below.iter().flatten().copied().collect();
        let is_buildable = |index: &usize| !self.all[*index].is_component;
        let mut overlays: Vec<usize> = (0..self.all.len()).filter(|index| !named.contains(index)).collect();
        let mut reached: HashSet<usize> = overlays.iter().flat_map(|overlay| self.layers_of(*overlay)).collect();
        // What is left names itself in a circle, which is kustomize's to refuse.
        for index in 0..self.all.len() {
            if !reached.contains(&index) {
                reached.extend(self.layers_of(index));
                overlays.push(index);
            }
        }
        overlays.retain(is_buildable);
        overlays
    }

    /// Those of the overlays and of all below them, each once.
    fn overrides_of<'o>(&self, overlays: impl Iterator<Item = &'o usize>) -> Overrides {
        let layers: HashSet<usize> = overlays.flat_map(|overlay| self.layers_of(*overlay)).collect();
        let distinct: HashSet<&Override> = layers.into_iter().flat_map(|layer| &self.all[layer].overrides).collect();
        distinct.into_iter().cloned().collect()
    }

    /// The overlay and all below it, the outermost first.
    fn layers_of(&self, overlay: usize) -> Vec<usize> {
        let mut layers = vec![overlay];
        let mut seen = HashSet::from([overlay]);
        let mut next = 0;
        while let Some(&layer) = layers.get(next) {
            layers.extend(self.below[layer].iter().filter(|below| seen.insert(**below)));
            next += 1;
        }
        layers
    }
}

/// `found` are the kustomizations among the files that `named` stands for.
pub fn read_kustomizations(
    repository: &mut Repository,
    found: &[PathBuf],
    named: &[PathBuf],
    reading: &Reading,
) -> Result<()> {
    let mut graph = Graph::default();
    graph.add(found);
    if reading.named_files == Strictly::AsFound {
        graph.add(&overlays_of_changed_files(repository, named, reading)?);
    }
    add_named_files(repository, &graph, reading)?;
    // One above the paths that were named tells what their files are. Its other files were not asked for.
    let asked_for = graph.all.len();
    let mut overlays = graph.overlays();
    graph.add(&kustomizations_above(named));
    let has_a_patched_file = |overlay: &usize| {
        let own = &graph.all[*overlay];
        let files = own.patch_files.iter().chain(own.resources.iter().filter(|_| !own.overrides.is_empty()));
        *overlay >= asked_for && !own.is_component && files.into_iter().any(|path| repository.index_of(path).is_some())
    };
    overlays.extend((0..graph.all.len()).filter(has_a_patched_file).collect::<Vec<_>>());

    assign_roles(repository, &graph, &overlays);
    repository.listed = Listed::by(&graph.all, repository);
    let charts = graph.all.iter().flat_map(|kustomization| &kustomization.charts);
    repository.inflated_charts = charts.map(|chart| Identity::of(chart)).collect();
    let built = if reading.expand { build_overlays(repository, &graph, &overlays, reading) } else { HashSet::new() };
    for (_, unbuilt) in graph.all.into_iter().enumerate().take(asked_for).filter(|(index, _)| !built.contains(index)) {
        let as_source =
            |file| Source { text: SourceText::held(file), path: None, strictly: Strictly::AsFound, role: Role::Patch };
        repository.sources.extend(unbuilt.inline_patches.into_iter().map(as_source));
        repository.unjudged.extend(unbuilt.json_patches);
    }
    Ok(())
}

/// A hook names only what has changed. The overlays that are built from that may lie anywhere in the working folder.
fn overlays_of_changed_files(repository: &Repository, named: &[PathBuf], reading: &Reading) -> Result<Vec<PathBuf>> {
    let changed: HashSet<Identity> =
        named.iter().filter(|path| path.is_file()).map(|path| Identity::of(path)).collect();
    if changed.is_empty() {
        return Ok(Vec::new());
    }
    let mut walk = Walk::new(reading.selection(), |_| false);
    let mut graph = Graph::default();
    for root in &reading.overlay_roots {
        let files = walk.files_in(root)?;
        graph.add(&files.iter().filter(|path| is_kustomization(path)).map(|path| tidied(path)).collect::<Vec<_>>());
    }
    let has_changed = |layer: &Kustomization| {
        let ours = layer.resources.iter().filter(|path| repository.index_of(path).is_some());
        ours.chain(&layer.patch_files).chain([&layer.path]).any(|path| changed.contains(&Identity::of(path)))
    };
    let changed_layers: Vec<bool> = graph.all.iter().map(has_changed).collect();
    let is_reached = |overlay: &usize| graph.layers_of(*overlay).iter().any(|layer| changed_layers[*layer]);
    Ok(graph
        .overlays()
        .iter()
        .filter(|overlay| is_reached(overlay))
        .map(|overlay| graph.all[*overlay].path.clone())
        .collect())
}

/// A base may lie outside the folders that were walked, and a resource may have any name.
fn add_named_files(repository: &mut Repository, graph: &Graph, reading: &Reading) -> Result<()> {
    let mut files = Vec::new();
    for kustomization in &graph.all {
        repository.taken.insert(&kustomization.path);
        files.extend(
            [&kustomization.resources, &kustomization.patch_files, &kustomization.generated_from].into_iter().flatten(),
        );
    }
    let mut seen = HashSet::new();
    files.retain(|path| seen.insert(*path) && repository.index_of(path).is_none() && !reading.excludes.covers(path));
    let unrelated = repository.unrelated;
    repository.add_files(files.into_iter().map(|path| (path.clone(), Strictly::AsFound)).collect(), reading)?;
    // The walk has counted them.
    repository.unrelated = unrelated;
    Ok(())
}

fn kustomizations_above(named: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders: Vec<&Path> = named.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    folders.sort_unstable();
    folders.dedup();
    folders.into_iter().filter_map(kustomization_in).collect()
}

fn assign_roles(repository: &mut Repository, graph: &Graph, overlays: &[usize]) {
    // For each kustomization, the overlays that are built from it.
    let mut above: Vec<Vec<usize>> = vec![Vec::new(); graph.all.len()];
    for &overlay in overlays {
        graph.layers_of(overlay).into_iter().for_each(|layer| above[layer].push(overlay));
    }
    let mut listers_by_file: HashMap<usize, Vec<usize>> = HashMap::new();
    for (lister, kustomization) in graph.all.iter().enumerate() {
        for file in kustomization.resources.iter().filter_map(|path| repository.index_of(path)) {
            listers_by_file.entry(file).or_default().push(lister);
        }
    }
    // The files of one base are many, and share their overrides.
    let mut overrides_by_listers: HashMap<Vec<usize>, Arc<Overrides>> = HashMap::new();
    for (file, listers) in listers_by_file {
        if matches!(repository.sources[file].role, Role::Plain) {
            let overrides = overrides_by_listers.entry(listers).or_insert_with_key(|listers| {
                Arc::new(graph.overrides_of(listers.iter().flat_map(|lister| &above[*lister])))
            });
            repository.sources[file].role = Role::Base(overrides.clone());
        }
    }
    for path in graph.all.iter().flat_map(|kustomization| &kustomization.patch_files) {
        if let Some(file) = repository.index_of(path) {
            repository.sources[file].role = Role::Patch;
        }
    }
}

/// An overlay that may make a definition.
struct Overlay<'g> {
    layers: Vec<usize>,
    kustomization: &'g Kustomization,
    /// The places of its resources and patches among the sources.
    files: Vec<usize>,
}

/// Returns the kustomizations that went into a build.
fn build_overlays(repository: &mut Repository, graph: &Graph, overlays: &[usize], reading: &Reading) -> HashSet<usize> {
    let related = overlays.iter().filter_map(|&overlay| Overlay::if_related(overlay, graph, repository));
    let related: Vec<Overlay> = related.collect();
    let outputs: Vec<_> =
        related.par_iter().map(|overlay| run_kustomize(overlay.kustomization.folder(), reading)).collect();
    let mut built = HashSet::new();
    for (overlay, output) in related.into_iter().zip(outputs) {
        let path = &overlay.kustomization.path;
        let layers = || overlay.layers.iter().map(|layer| &graph.all[*layer]);
        match output {
            Ok((text, wrapper)) => {
                let inputs = layers().flat_map(|layer| layer.patch_files.iter().rev().chain([&layer.path]));
                let inputs = inputs.filter_map(|path| repository.file_at(path)).collect();
                let build = Build::new(Tool::Kustomize, overlay.kustomization.folder(), inputs);
                let folder = overlay.kustomization.folder();
                let output = Output { build: Arc::new(build), text, default_origin: path.clone() };
                let first_built = repository.sources.len();
                repository.add_output(&output, |document| origin_of(document, &wrapper, folder));
                let idle = idle_patches(layers(), &repository.sources[first_built..], repository);
                repository.withdrawn.extend(overlay.files.iter().filter(|file| !idle.contains(file)));
                built.extend(overlay.layers);
            }
            Err(failure) => {
                let sources = overlay.files.iter().map(|file| repository.sources[*file].file());
                let mut texts = sources.chain(layers().flat_map(|layer| &layer.inline_patches).map(Cow::Borrowed));
                if texts.any(|file| !outlined_in(&file).is_empty())
                    || layers().any(|layer| !layer.json_patches.is_empty())
                {
                    repository.failed_builds.push(failed_build(Tool::Kustomize, path, &failure));
                }
            }
        }
    }
    built
}

/// The patch files whose targets match nothing, which kustomize passes over in silence.
fn idle_patches<'k>(
    layers: impl Iterator<Item = &'k Kustomization>,
    built: &[Source],
    repository: &Repository,
) -> HashSet<usize> {
    let printed: Vec<Listing> = built.iter().flat_map(|source| outlined_in(&source.file())).collect();
    let is_idle = |file: &usize, change: &Override| {
        let patch = repository.sources[*file].file();
        let is_applied = printed.iter().any(|listing| change.may_have_selected(listing.kind, &listing.name));
        !is_applied && referred_to("", &change.kind).is_some() && !patch.text.contains("$patch")
    };
    let targeted = layers.flat_map(|layer| &layer.targets_of_files);
    targeted.filter_map(|(path, change)| repository.index_of(path).filter(|file| is_idle(file, change))).collect()
}

impl<'g> Overlay<'g> {
    fn if_related(overlay: usize, graph: &'g Graph, repository: &Repository) -> Option<Self> {
        let layers = graph.layers_of(overlay);
        let kustomizations = || layers.iter().map(|layer| &graph.all[*layer]);
        let paths = kustomizations().flat_map(|layer| layer.resources.iter().chain(&layer.patch_files));
        let files: Vec<usize> = paths.filter_map(|path| repository.index_of(path)).collect();
        let patches_one = |layer: &Kustomization| {
            !layer.json_patches.is_empty() || layer.inline_patches.iter().any(|patch| !outlined_in(patch).is_empty())
        };
        let is_related = !files.is_empty() || kustomizations().any(patches_one);
        is_related.then(|| Self { layers, kustomization: &graph.all[overlay], files })
    }
}

/// Only a kustomization can ask for the origins of objects, so one is wrapped around the user's, outside their tree.
/// Returns the output, and the folder that its origins start from.
fn run_kustomize(folder: &Path, reading: &Reading) -> Result<(String, PathBuf), Failure> {
    let wrapper = tempfile::tempdir()?;
    let wrapper_path = wrapper.path().canonicalize()?;
    // kustomize takes no absolute path.
    let overlay = relative_path(&wrapper_path, &folder.canonicalize()?);
    let content = serde_json::json!({"resources": [overlay.to_string_lossy()], "buildMetadata": ["originAnnotations"]});
    std::fs::write(wrapper_path.join("kustomization.yaml"), content.to_string())?;
    for (program, command) in [("kustomize", "build"), ("oc", "kustomize"), ("kubectl", "kustomize")] {
        match Program::on_path(program).capture(&[OsStr::new(command), wrapper_path.as_os_str()], reading.time_limit) {
            Err(Failure::Missing) => {}
            Err(failure) => return Err(failure),
            Ok(output) => return Ok((String::from_utf8_lossy(&output).into_owned(), wrapper_path)),
        }
    }
    Err(Failure::Missing)
}

/// The file that first gave an object, by a path from `overlay`. What a generator made is passed over, since the file
/// that it was made of is judged.
fn origin_of(document: DocumentText, wrapper: &Path, overlay: &Path) -> Origin {
    let Ok(parsed) = document.parse() else { return Origin::Unknown };
    let annotation = parsed.root().find("metadata.annotations").and_then(|all| all.get(ORIGIN_ANNOTATION));
    let Some(annotation) = annotation.map(Node::inner_text) else { return Origin::Unknown };
    let Some(Ok(origin)) = annotation.documents().next().map(DocumentText::parse) else { return Origin::Unknown };
    let origin = origin.root();
    match origin.get("path") {
        _ if origin.get("configuredIn").is_some() => Origin::PassedOver,
        Some(path) if origin.get("repo").is_none() => {
            let file = without_dots(&wrapper.join(path.text()));
            let from_overlay = overlay.canonicalize().map(|overlay| relative_path(&overlay, &file));
            Origin::File(from_overlay.map_or(file, |relative| tidied(&overlay.join(relative))))
        }
        _ => Origin::Unknown,
    }
}

/// Both are absolute, and have no dots.
fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}
