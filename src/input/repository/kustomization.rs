//! What one kustomization names. Building it is left to kustomize.

use std::path::{Path, PathBuf};

use super::overrides::Override;
use super::read_if_file;
use crate::input::file_names::{KUSTOMIZATION_NAMES, tidied};
use crate::input::kinds::referred_to;
use crate::input::{Listing, Unjudged};
use crate::yaml::{DocumentText, Node, NodeKind, SourceFile};

#[derive(Default)]
pub struct Kustomization {
    pub path: PathBuf,
    pub is_readable: bool,
    pub is_component: bool,
    /// The kustomizations of its bases and components.
    pub below: Vec<PathBuf>,
    pub resources: Vec<PathBuf>,
    /// Files that go into a Secret or a ConfigMap as they are.
    pub generated_from: Vec<PathBuf>,
    pub patch_files: Vec<PathBuf>,
    /// The patch files that have a `target`, with it.
    pub targets_of_files: Vec<(PathBuf, Override)>,
    /// The folders of the charts that it inflates.
    pub charts: Vec<PathBuf>,
    pub inline_patches: Vec<SourceFile>,
    pub json_patches: Vec<Unjudged>,
    pub overrides: Vec<Override>,
}

pub fn kustomization_in(folder: &Path) -> Option<PathBuf> {
    KUSTOMIZATION_NAMES.iter().map(|name| tidied(&folder.join(name))).find(|path| path.is_file())
}

impl Kustomization {
    /// One that cannot be read names nothing.
    pub fn read(path: &Path) -> Self {
        let mut kustomization = Self { path: path.to_owned(), ..Self::default() };
        for_each_root(read_if_file(path).as_ref(), |root| kustomization.add(root));
        kustomization
    }

    pub fn folder(&self) -> &Path {
        crate::files::folder_of(&self.path)
    }

    fn beside(&self, entry: &str) -> PathBuf {
        tidied(&self.folder().join(entry))
    }

    fn add(&mut self, root: Node) {
        let entries = |key: &'static str| root.get(key).into_iter().flat_map(Node::items);
        self.is_readable = true;
        self.is_component = root.get_text("kind") == "Component";
        for entry in ["resources", "bases", "components"].into_iter().flat_map(entries) {
            let path = self.beside(entry.text());
            match kustomization_in(&path) {
                Some(below) => self.below.push(below),
                None if path.is_file() => self.resources.push(path),
                None => {}
            }
        }
        for generator in ["secretGenerator", "configMapGenerator"].into_iter().flat_map(entries) {
            let files = generator.get("files").into_iter().flat_map(Node::items).map(Node::text);
            let configs = files.filter(|entry| entry.contains("install-config"));
            let paths: Vec<PathBuf> =
                configs.map(|entry| self.beside(entry.rsplit('=').next().unwrap_or(entry))).collect();
            self.generated_from.extend(paths.into_iter().filter(|path| path.is_file()));
        }
        for entry in ["patches", "patchesJson6902", "patchesStrategicMerge"].into_iter().flat_map(entries) {
            self.add_patch(entry);
        }
        for entry in entries("replacements") {
            match entry.get("path") {
                Some(path) => for_each_root(read_if_file(&self.beside(path.text())).as_ref(), |root| {
                    std::iter::once(root).chain(root.items()).for_each(|replacement| self.add_replacement(replacement));
                }),
                None => self.add_replacement(entry),
            }
        }
        let chart_home = self.beside(root.find("helmGlobals.chartHome").map_or("charts", Node::text));
        self.charts.extend(entries("helmCharts").map(|chart| chart_home.join(chart.get_text("name"))));
        entries("transformers").for_each(|entry| self.add_transformers(entry));
    }

    /// `entry` is a path, a patch, or a mapping with one of those and a target.
    fn add_patch(&mut self, entry: Node) {
        let target = entry.get("target");
        let is_text = |node: &Node| node.text().contains('\n') || node.text().starts_with(['{', '[']);
        let file = match entry.get("patch").or(Some(entry).filter(is_text)) {
            Some(text) => Some(self.inline_patches.push_mut(text.inner_text()).clone()),
            None => {
                let path = self.beside(entry.get("path").unwrap_or(entry).text());
                self.targets_of_files.extend(target.map(|target| (path.clone(), Override::of_target(target))));
                read_if_file(&path).inspect(|_| self.patch_files.push(path))
            }
        };
        for_each_root(file.as_ref(), |patch| {
            self.overrides.push(Override::of_patch(patch, target));
            if patch.kind() == NodeKind::Sequence
                && let Some(target) = target
                && let Some(kind) = referred_to(target.get_text("group"), target.get_text("kind"))
            {
                let why =
                    "it is a JSON patch, and the result was not built; use --expand on an overlay that applies it";
                let name = Listing::unjudged(kind, target, why).name;
                self.json_patches.push(Unjudged::blocking(Listing { name, ..Listing::unjudged(kind, patch, why) }));
            }
        });
    }

    fn add_replacement(&mut self, replacement: Node) {
        for target in replacement.get("targets").into_iter().flat_map(Node::items) {
            let mut change = target.get("select").map(Override::of_target).unwrap_or_default();
            for path in target.get("fieldPaths").into_iter().flat_map(Node::items) {
                change.add_dotted_field(path.text());
            }
            self.overrides.push(change);
        }
    }

    /// The built-in ones that patch or replace are written as the entries of a kustomization are.
    fn add_transformers(&mut self, entry: Node) {
        let file = if entry.text().contains('\n') {
            Some(entry.inner_text())
        } else {
            read_if_file(&self.beside(entry.text()))
        };
        for_each_root(file.as_ref(), |transformer| {
            let entries = |key: &str| transformer.get(key).into_iter().flat_map(Node::items);
            if transformer.get("patch").or_else(|| transformer.get("path")).is_some() {
                self.add_patch(transformer);
            }
            entries("paths").for_each(|path| self.add_patch(path));
            entries("replacements").for_each(|replacement| self.add_replacement(replacement));
        });
    }
}

/// A kustomization or a patch may itself be a template.
pub fn for_each_root(file: Option<&SourceFile>, mut visit: impl FnMut(Node)) {
    for tree in file.into_iter().flat_map(SourceFile::documents).filter_map(DocumentText::parse_or_outline) {
        tree.roots().filter(|root| !root.is_null()).for_each(&mut visit);
    }
}
