//! A text to check, and the part that it plays in its repository.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::carriers::{Surroundings, open};
use super::file_names::without_template_ending;
use super::kinds::Strictly;
use super::listing::{Judged, Listing};
use super::repository::{Overrides, Trace, apply_overrides};
use super::{Caveat, Definition};
use crate::common::digest;
use crate::error::{Result, refuse};
use crate::openshift::machine_api::GROUP;
use crate::openshift::{Kind, hive};
use crate::yaml::{DocumentText, SourceFile};

#[derive(Clone)]
pub struct Source {
    pub text: SourceText,
    /// `None` for text that is no file of its own, and so cannot be corrected.
    pub path: Option<PathBuf>,
    pub strictly: Strictly,
    pub role: Role,
}

#[derive(Clone)]
pub enum SourceText {
    Held(Box<SourceFile>),
    /// A file that is read whenever it is needed, since a large repository's do not all fit in memory.
    OnDisk {
        name: Arc<str>,
        /// Its part was worked out from the text as it was, so no other text may be judged in its place.
        digest: u64,
        mentions: Mentions,
    },
}

/// Signs that a text bears on other files.
#[derive(Clone, Copy)]
pub struct Mentions {
    pub hive: bool,
    pub policy_generator: bool,
}

impl Mentions {
    fn of(file: &SourceFile) -> Self {
        let has = |word: &str| memchr::memmem::find(file.text.as_bytes(), word.as_bytes()).is_some();
        Self { hive: has(hive::GROUP) || has(hive::CONFIG_KEY), policy_generator: has("PolicyGenerator") }
    }
}

impl SourceText {
    pub fn held(file: SourceFile) -> Self {
        Self::Held(Box::new(file))
    }

    pub fn left_on_disk(file: &SourceFile) -> Self {
        Self::OnDisk { name: file.name.clone(), digest: digest(&file.text), mentions: Mentions::of(file) }
    }
}

#[derive(Clone)]
pub enum Role {
    Plain,
    ChartTemplate,
    Patch,
    /// A kustomization's resource, with what its overlays change.
    Base(Arc<Overrides>),
    /// PolicyGenerator wraps it in a `musthave` policy, with these patches.
    PolicyInput(Arc<Overrides>),
    /// PolicyGenerator wraps it in a `mustnothave` policy, so it creates nothing.
    Forbidden,
    /// One document that kustomize or Helm has printed.
    Built(Arc<Trace>),
}

impl Source {
    pub fn name(&self) -> &Arc<str> {
        match &self.text {
            SourceText::Held(file) => &file.name,
            SourceText::OnDisk { name, .. } => name,
        }
    }

    pub fn read(&self) -> Result<Cow<'_, SourceFile>> {
        let (name, expected) = match &self.text {
            SourceText::Held(file) => return Ok(Cow::Borrowed(file)),
            SourceText::OnDisk { name, digest, .. } => (name, *digest),
        };
        let file = SourceFile::read(self.path.as_deref().unwrap_or(Path::new(&**name)))?;
        if digest(&file.text) != expected {
            refuse!("{name} changed while it was being checked");
        }
        Ok(Cow::Owned(SourceFile { name: name.clone(), ..file }))
    }

    /// Empty if it can no longer be read, which its check then tells.
    pub fn file(&self) -> Cow<'_, SourceFile> {
        self.read().unwrap_or_else(|_| Cow::Owned(SourceFile::new(self.name(), String::new())))
    }

    /// From now on, nothing that happens to its file changes its text.
    pub fn hold(&mut self) -> Result<()> {
        if let Cow::Owned(file) = self.read()? {
            self.text = SourceText::held(file);
        }
        Ok(())
    }

    pub fn mentions(&self) -> Mentions {
        match &self.text {
            SourceText::Held(file) => Mentions::of(file),
            SourceText::OnDisk { mentions, .. } => *mentions,
        }
    }

    pub fn with_text_of(&self, file: &SourceFile) -> Self {
        Self {
            text: SourceText::held(file.clone()),
            path: self.path.clone(),
            strictly: self.strictly,
            role: self.role.clone(),
        }
    }

    pub fn surroundings(&self) -> Surroundings {
        let (caveat, bundle) = match &self.role {
            Role::Plain | Role::Base(_) | Role::ChartTemplate | Role::Forbidden => (None, None),
            Role::Patch => (Some(Caveat::Patch), None),
            Role::PolicyInput(_) => (Some(Caveat::MustHave), Some(self.name().clone())),
            Role::Built(trace) => (None, Some(trace.build.description.clone())),
        };
        // What a template becomes may be committed beside it.
        let name = self.name();
        let bundle = bundle.or_else(|| (without_template_ending(name) != &**name).then(|| name.clone()));
        Surroundings { caveat, bundle, ..Surroundings::of_file(self.strictly) }
    }

    /// Adds what a build would still do to a definition of this text.
    pub fn unbuilt<'d>(&self, definition: Definition<'d>) -> Definition<'d> {
        match &self.role {
            Role::ChartTemplate => definition.with_caveat(Caveat::Chart),
            Role::Base(overrides) => {
                apply_overrides(Definition { is_resource: true, ..definition }, overrides, Caveat::Base)
            }
            Role::PolicyInput(overrides) => apply_overrides(definition, overrides, Caveat::Generated),
            Role::Plain | Role::Patch | Role::Forbidden | Role::Built(_) => definition,
        }
    }
}

/// The Secrets that applying these would bring, also by way of an operator.
pub fn secret_names(sources: &[Source]) -> Vec<String> {
    let mut names = Vec::new();
    for file in sources.iter().map(Source::file) {
        for document in
            file.documents().filter(|text| text.text.contains("Secret")).filter_map(DocumentText::parse_or_outline)
        {
            let secrets = document.nodes().filter(|node| node.get_text("kind").ends_with("Secret"));
            let named = secrets.filter_map(|secret| secret.find("spec.target.name").or(secret.find("metadata.name")));
            names.extend(named.map(|name| name.text().to_owned()));
        }
    }
    names
}

/// What a text seems to hold, whether or not it is YAML. The caller says why none of it is judged.
pub fn outlined_in(file: &SourceFile) -> Vec<Listing> {
    let surroundings = Surroundings::of_file(Strictly::AsFound);
    file.documents().flat_map(|text| outlined(text, &surroundings)).collect()
}

pub fn outlined(text: DocumentText, surroundings: &Surroundings) -> Vec<Listing> {
    let Some(tree) = text.parse_or_outline() else { return Vec::new() };
    let contents = open(&tree, surroundings);
    let listing_of = |definition: &Definition| Listing::new(definition.kind.name(), definition.node, Judged::Whole);
    let mut listings: Vec<Listing> =
        contents.definitions.iter().filter(|one| one.kind != Kind::ClusterImageSet).map(listing_of).collect();
    listings.extend(contents.unjudged.into_iter().map(|unjudged| unjudged.listing));
    for inner in contents.texts {
        let found: Vec<Listing> = inner.file.documents().flat_map(|text| outlined(text, &inner.surroundings)).collect();
        listings.extend(inner.listing.filter(|_| found.is_empty()));
        listings.extend(found);
    }
    listings
}

/// For text too broken to have an outline, such as JSON on one line: it counts if it opens as an object of ours.
pub fn last_resort_listing(text: DocumentText) -> Option<Listing> {
    let opens_json = text.text.trim_start().starts_with("{\"");
    let has_our_version = |line: &str| line.starts_with("apiVersion:") && line.contains(GROUP);
    let is_ours = text.text.lines().any(has_our_version) || (opens_json && text.text.contains(&format!("\"{GROUP}/v")));
    let is_named = |kind: &Kind| text.text.split(|c: char| !c.is_alphanumeric()).any(|word| word == kind.name());
    let kind = Kind::OBJECTS.into_iter().rev().find(is_named).filter(|_| is_ours)?;
    let line = text.file.embedding.pinned.map_or(text.lines_before + 1, |(line, _)| line);
    let file = text.file.name.clone();
    Some(Listing { file, line, kind: kind.name(), name: "".into(), judged: Judged::Whole, cluster: None })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changes_on_disk_is_refused_unless_it_is_held() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.yaml");
        std::fs::write(&path, "a: 1\n").unwrap();
        let text = SourceText::left_on_disk(&SourceFile::read(&path).unwrap());
        let on_disk = Source { text, path: Some(path.clone()), strictly: Strictly::AsFound, role: Role::Plain };
        let mut held = on_disk.clone();
        held.hold().unwrap();

        std::fs::write(&path, "a: 2\n").unwrap();
        assert!(on_disk.read().is_err_and(|why| why.to_string().contains("changed while it was being checked")));
        assert_eq!(held.read().unwrap().text, "a: 1\n");
    }
}
