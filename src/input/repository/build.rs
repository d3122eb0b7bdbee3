//! What kustomize or Helm has printed, as sources that point back at the user's files.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Repository;
use super::trace::{OriginFile, Trace};
use crate::finding::suppression::{self, Suppression};
use crate::finding::{Reason, Unverified};
use crate::input::SourceText;
use crate::input::carriers::MAX_TEXT_DEPTH;
use crate::input::sign::has_sign;
use crate::input::{Role, Source, Strictly};
use crate::process::Failure;
use crate::yaml::{DocumentText, Embedding, Location, Node, SourceFile};

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Tool {
    Kustomize,
    Helm,
}

pub struct Build {
    pub tool: Tool,
    /// As in `kustomize builds from overlays/prod`.
    pub description: Arc<str>,
    /// Patches, kustomizations and values. Of two that set a value, the earlier wins.
    pub inputs: Vec<SourceFile>,
}

impl Build {
    pub fn new(tool: Tool, folder: &Path, inputs: Vec<SourceFile>) -> Self {
        Self { tool, description: format!("{tool} builds from {}", folder.display()).into(), inputs }
    }
}

pub struct Output {
    pub build: Arc<Build>,
    pub text: String,
    /// Stands for a file that is remote, or packed.
    pub default_origin: PathBuf,
}

/// Where a printed document came from.
pub enum Origin {
    File(PathBuf),
    /// It is excluded, or is judged as the file that it was made of.
    PassedOver,
    Unknown,
}

impl Repository {
    pub(super) fn add_output(&mut self, output: &Output, origin_of: impl Fn(DocumentText) -> Origin) {
        let printed = SourceFile::new("", output.text.clone());
        let mut origins: HashMap<PathBuf, Arc<OriginFile>> = HashMap::new();
        for document in printed.documents().filter(|document| has_sign(document.text.as_bytes())) {
            let path = match origin_of(document) {
                Origin::File(path) if path.is_file() => path,
                Origin::File(_) | Origin::Unknown => output.default_origin.clone(),
                Origin::PassedOver => continue,
            };
            let origin = origins.entry(path).or_insert_with_key(|path| {
                let unread = || SourceFile::new(&path.to_string_lossy(), String::new());
                Arc::new(OriginFile::new(self.file_at(path).unwrap_or_else(unread)))
            });
            let trace = Trace::new(output.build.clone(), origin.clone(), document);
            let embedding = Embedding { pinned: Some(trace.start()), ..Embedding::default() };
            let file = SourceFile::embedded(&origin.file.name, document.text.to_owned(), embedding);
            self.sources.push(Source {
                text: SourceText::held(file),
                path: None,
                strictly: Strictly::AsFound,
                role: Role::Built(Arc::new(trace)),
            });
        }
        self.add_suppressions(origins.values().map(|origin| &origin.file).chain(&output.build.inputs));
    }

    /// A base goes into many builds, and its comments count once.
    fn add_suppressions<'f>(&mut self, files: impl Iterator<Item = &'f SourceFile>) {
        let mut known: HashSet<Arc<str>> = self.suppressions.iter().map(|known| known.location.file.clone()).collect();
        for file in files.filter(|file| file.text.contains(suppression::MARKER) && known.insert(file.name.clone())) {
            self.suppressions.extend(comments_in(file, MAX_TEXT_DEPTH));
        }
    }
}

/// Those in blocks of text too, such as an inline patch or a Secret's install-config.
fn comments_in(file: &SourceFile, depth: u8) -> Vec<Suppression> {
    let mut found = Vec::new();
    for tree in file.documents().filter_map(DocumentText::parse_or_outline) {
        found.extend(suppression::from_comments(&tree));
        let blocks = tree.nodes().filter(|node| depth > 0 && node.text().contains(suppression::MARKER));
        found.extend(blocks.filter_map(Node::block_text).flat_map(|block| comments_in(&block, depth - 1)));
    }
    found
}

/// `file` is the kustomization, or the chart's `Chart.yaml`.
pub fn failed_build(tool: Tool, file: &Path, failure: &Failure) -> Unverified {
    let why = match failure {
        Failure::Missing if tool == Tool::Kustomize => {
            "--expand needs `kustomize`, `oc` or `kubectl`, and none is on the PATH; install one".to_owned()
        }
        Failure::Missing => format!("--expand needs `{tool}`, which is not on the PATH; install it"),
        Failure::Complaint(complaint) => format!("`{tool}` failed: {}", gist(tool, complaint)),
        other => format!("`{tool}` {other}"),
    };
    let location = Location { file: file.to_string_lossy().into(), line: 1, column: 1, ..Location::default() };
    Unverified::new(format!("the build of {}", file.display()), Reason::NotBuilt(why), Some(location))
}

/// The error itself, up to where the tool may start to quote a document, which may be a Secret.
fn gist(tool: Tool, complaint: &str) -> String {
    const LONGEST: usize = 500;
    const QUOTATIONS: [&str; 6] = ["map[", "{", "`", "\\n", " anchor", "KV pairs"];
    const MORE_OF_KUSTOMIZE: [&str; 2] = ["[", "\""];
    let lines: Vec<&str> = complaint.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let start = lines.iter().position(|line| line.to_ascii_lowercase().starts_with("error")).unwrap_or_default();
    // Helm 4 gives the place, the action and the cause a line each.
    let has_action = lines.get(start + 1).is_some_and(|line| line.starts_with("executing "));
    let error = lines.iter().skip(start).take(if has_action { 3 } else { 1 }).copied().collect::<Vec<_>>().join(" ");
    let error = error.trim_start_matches("Error: ").trim_start_matches("error: ");
    // kustomize first tells of each folder on the way to the cause.
    let in_last_folder =
        error.rsplit_once("recursed accumulation of path '").and_then(|(_, rest)| rest.split_once("': "));
    let error = in_last_folder.map_or(error, |(_, cause)| cause);
    let marks = QUOTATIONS.iter().chain(MORE_OF_KUSTOMIZE.iter().filter(|_| tool == Tool::Kustomize));
    let end = marks.filter_map(|mark| error.find(mark)).fold(error.floor_char_boundary(LONGEST), usize::min);
    let rest = if end < error.len() { format!("…; run `{tool}` yourself for the rest") } else { String::new() };
    format!("{}{rest}", &error[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_complaint_loses_its_warnings_and_what_it_quotes() {
        let complaint =
            "# Warning: 'bases' is deprecated\nError: missing metadata.name in object {\"data\": \"hunter2\"}\nmore\n";
        assert!(gist(Tool::Kustomize, complaint).starts_with("missing metadata.name in object …"));
        for quoting in ["loading KV pairs: literal sources [a=hunter2]", "yaml: unknown anchor 'hunter2' referenced"] {
            assert!(!gist(Tool::Kustomize, quoting).contains("hunter2"));
        }
    }
}
