//! Helm charts: which files are their templates, and building them.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::build::{Build, Origin, Output, Tool, failed_build};
use super::kustomization::for_each_root;
use super::{Reading, Repository, read_if_file};
use crate::error::Result;
use crate::files::folder_of;
use crate::input::file_names::{chart_of_template, is_chart};
use crate::input::source::outlined_in;
use crate::input::{Listing, Role, Unjudged};
use crate::openshift::Kind;
use crate::openshift::machine_api::NAMESPACE;
use crate::process::{Failure, Program};
use crate::yaml::{DocumentText, Node, SourceFile};

pub fn read_charts(repository: &mut Repository, reading: &Reading) -> Result<()> {
    // For each chart that has a file with a sign of a definition, the places of the templates among them.
    let mut charts: BTreeMap<PathBuf, Vec<usize>> = BTreeMap::new();
    for (index, source) in repository.sources.iter_mut().enumerate() {
        let Some(path) = &source.path else { continue };
        if let Some(chart) = chart_of_template(path) {
            source.role = Role::ChartTemplate;
            charts.entry(outermost(chart).to_owned()).or_default().push(index);
        } else if path.ends_with("values.yaml") && is_chart(folder_of(path)) {
            // A template may print whole objects from its values.
            charts.entry(outermost(folder_of(path)).to_owned()).or_default();
        }
    }
    if !reading.expand || charts.is_empty() {
        return Ok(());
    }
    let values: Vec<SourceFile> =
        reading.helm_values.iter().map(|path| SourceFile::read(path)).collect::<Result<_>>()?;
    let outputs: Vec<_> = charts.par_iter().map(|(chart, _)| run_helm(chart, reading)).collect();
    for ((chart, templates), output) in charts.into_iter().zip(outputs) {
        match output {
            Ok(text) => add_chart(repository, &chart, &templates, text, &values),
            Err(failure) if templates.iter().any(|index| !outlined_in(&repository.sources[*index].file).is_empty()) => {
                repository.failed_builds.push(failed_build(Tool::Helm, &chart.join("Chart.yaml"), &failure));
            }
            Err(_) => {}
        }
    }
    Ok(())
}

/// A subchart is built through its parent, whose values override its own.
fn outermost(mut chart: &Path) -> &Path {
    while let Some(parent) = chart.parent().filter(|above| above.ends_with("charts")).and_then(Path::parent)
        && is_chart(parent)
    {
        chart = parent;
    }
    if chart.as_os_str().is_empty() { Path::new(".") } else { chart }
}

fn run_helm(chart: &Path, reading: &Reading) -> Result<String, Failure> {
    // An absolute path is never taken for a flag, or for a chart in a registry.
    let mut arguments: Vec<OsString> = vec!["template".into(), chart.canonicalize()?.into()];
    // The release's namespace and the cluster's APIs are not the chart's to know.
    arguments.push(format!("--namespace={NAMESPACE}").into());
    for kind in Kind::OBJECTS {
        let version = kind.api_version();
        arguments.push(format!("--api-versions={version},{version}/{}", kind.name()).into());
    }
    for file in &reading.helm_values {
        // Helm reads this flag as a line of CSV.
        let quoted = format!("--values=\"{}\"", file.canonicalize()?.to_string_lossy().replace('"', "\"\""));
        arguments.push(quoted.into());
    }
    let arguments: Vec<&OsStr> = arguments.iter().map(OsString::as_os_str).collect();
    Ok(String::from_utf8_lossy(&Program::on_path("helm").capture(&arguments, reading.time_limit)?).into_owned())
}

fn add_chart(repository: &mut Repository, chart: &Path, templates: &[usize], text: String, values: &[SourceFile]) {
    let inputs = values.iter().rev().cloned().chain(repository.file_at(&chart.join("values.yaml"))).collect();
    let build = Arc::new(Build::new(Tool::Helm, chart, inputs));
    let first_built = repository.sources.len();
    let output = Output { build, text, default_origin: chart.join("Chart.yaml") };
    repository.add_output(&output, |document| origin_of(document, chart));

    let printed: Vec<Listing> =
        repository.sources[first_built..].iter().flat_map(|source| outlined_in(&source.file)).collect();
    let printed_kinds: HashSet<&str> = printed.iter().map(|listing| listing.kind).collect();
    let printed_from: HashSet<(&str, &str)> = printed.iter().map(|listing| (&*listing.file, listing.kind)).collect();
    let asks_the_cluster = chart_uses_lookup(chart);
    for &index in templates {
        let file = &repository.sources[index].file;
        // What a `define` holds is printed by another file.
        let is_printed = |listing: &Listing| {
            printed_from.contains(&(&*listing.file, listing.kind))
                || (file.text.contains("define ") && printed_kinds.contains(listing.kind))
        };
        let blocks = asks_the_cluster || file.text.contains("lookup");
        let why = if blocks {
            "Helm printed nothing for it, and its chart needs a cluster for `lookup`; pipe \
             `helm template --dry-run=server` to `shiftvet check -`"
        } else {
            "Helm printed nothing for it with these values; name other values in `helmValues`"
        };
        let left_out = outlined_in(file).into_iter().filter(|listing| !is_printed(listing));
        repository.unjudged.extend(left_out.map(|listing| Unjudged { listing: listing.because(why), blocks }));
    }
    repository.built_from.extend(templates);
}

/// Whether a helper, which any template may include, asks the cluster.
fn chart_uses_lookup(chart: &Path) -> bool {
    let entries = std::fs::read_dir(chart.join("templates")).into_iter().flatten().flatten();
    let helpers = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(b"_"));
    helpers.filter_map(|entry| read_if_file(&entry.path())).any(|file| file.text.contains("lookup "))
}

/// The `NAME/templates/x.yaml` in the comment that Helm puts before each document.
pub fn source_name<'t>(document: DocumentText<'t>) -> Option<&'t str> {
    document.text.lines().take(2).find_map(|line| line.strip_prefix("# Source: ")).map(str::trim_end)
}

fn origin_of(document: DocumentText, chart: &Path) -> Origin {
    let Some((_, mut rest)) = source_name(document).and_then(|name| name.split_once('/')) else {
        return Origin::Unknown;
    };
    let mut folder = chart.to_owned();
    while let Some((name, below)) = rest.strip_prefix("charts/").and_then(|rest| rest.split_once('/')) {
        let Some(subchart) = subchart_named(&folder, name) else { return Origin::Unknown };
        (folder, rest) = (subchart, below);
    }
    Origin::File(folder.join(rest))
}

/// Helm gives a subchart's alias or its name, and neither need be its folder's.
fn subchart_named(chart: &Path, alias: &str) -> Option<PathBuf> {
    let mut name = alias.to_owned();
    for_each_root(read_if_file(&chart.join("Chart.yaml")).as_ref(), |root| {
        let mut dependencies = root.get("dependencies").into_iter().flat_map(Node::items);
        if let Some(aliased) = dependencies.find(|dependency| dependency.get_text("alias") == alias) {
            name = aliased.get_text("name").to_owned();
        }
    });
    let has_the_name = |folder: &PathBuf| {
        let mut is_named = false;
        for_each_root(read_if_file(&folder.join("Chart.yaml")).as_ref(), |root| {
            is_named |= root.get_text("name") == name
        });
        is_named
    };
    std::fs::read_dir(chart.join("charts")).ok()?.flatten().map(|entry| entry.path()).find(has_the_name)
}
