//! A text to check, and the part that it plays in its repository.

use std::path::PathBuf;
use std::sync::Arc;

use super::carriers::{Surroundings, open};
use super::file_names::without_template_ending;
use super::kinds::Strictly;
use super::listing::{Judged, Listing};
use super::repository::{Override, Trace, apply_overrides};
use super::{Caveat, Definition};
use crate::openshift::Kind;
use crate::openshift::machine_api::GROUP;
use crate::yaml::{DocumentText, SourceFile};

#[derive(Clone)]
pub struct Source {
    pub file: SourceFile,
    /// `None` for text that is no file of its own, and so cannot be corrected.
    pub path: Option<PathBuf>,
    pub strictly: Strictly,
    pub role: Role,
}

#[derive(Clone)]
pub enum Role {
    Plain,
    ChartTemplate,
    Patch,
    /// A kustomization's resource, with what its overlays change.
    Base(Arc<[Override]>),
    /// PolicyGenerator wraps it in a `musthave` policy, with these patches.
    PolicyInput(Arc<[Override]>),
    /// PolicyGenerator wraps it in a `mustnothave` policy, so it creates nothing.
    Forbidden,
    /// One document that kustomize or Helm has printed.
    Built(Arc<Trace>),
}

impl Source {
    pub fn with_text_of(&self, file: &SourceFile) -> Self {
        Self { file: file.clone(), path: self.path.clone(), strictly: self.strictly, role: self.role.clone() }
    }

    pub fn surroundings(&self) -> Surroundings {
        let (caveat, bundle) = match &self.role {
            Role::Plain | Role::Base(_) | Role::ChartTemplate | Role::Forbidden => (None, None),
            Role::Patch => (Some(Caveat::Patch), None),
            Role::PolicyInput(_) => (Some(Caveat::MustHave), Some(self.file.name.clone())),
            Role::Built(trace) => (None, Some(trace.build.description.clone())),
        };
        // What a template becomes may be committed beside it.
        let name = &self.file.name;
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
    let texts = sources.iter().flat_map(|source| source.file.documents()).filter(|text| text.text.contains("Secret"));
    let mut names = Vec::new();
    for document in texts.filter_map(DocumentText::parse_or_outline) {
        let secrets = document.nodes().filter(|node| node.get_text("kind").ends_with("Secret"));
        let named = secrets.filter_map(|secret| secret.find("spec.target.name").or(secret.find("metadata.name")));
        names.extend(named.map(|name| name.text().to_owned()));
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
