//! Helm charts: which files are their templates, and building them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::build::{Build, Origin, Output, Tool, failed_build};
use super::kustomization::for_each_root;
use super::trace::OriginFile;
use super::{Reading, Repository, read_if_file};
use crate::error::Result;
use crate::files::{folder_of, names_in};
use crate::finding::{Reason, Unverified};
use crate::input::discover::{Identity, read_all};
use crate::input::file_names::{chart_of_template, is_chart};
use crate::input::kinds::referred_to;
use crate::input::sign::has_sign;
use crate::input::source::outlined_in;
use crate::input::{Caveat, Excludes, Listing, Role, Unjudged};
use crate::openshift::Kind;
use crate::openshift::machine_api::NAMESPACE;
use crate::process::{Failure, Program};
use crate::yaml::{DocumentText, Node, SourceFile};

/// What a chart has that may become a definition, by the places of the files among the sources.
#[derive(Default)]
struct Chart {
    templates: Vec<usize>,
    /// Whole objects that stand in its values, for a template to print.
    in_values: Vec<Listing>,
}

/// `found` are the folders of all the charts that the walk has met.
pub fn read_charts(repository: &mut Repository, found: &[PathBuf], reading: &Reading) -> Result<()> {
    let values = if reading.expand { read_all(&reading.helm_values)? } else { Vec::new() };
    let mut charts = related_charts(repository);
    // What these would print shows only in a build.
    let values_may_hold_one = values.iter().any(|file| has_sign(file.text.as_bytes()));
    for chart in found.iter().filter(|chart| reading.expand && (values_may_hold_one || has_packed_subchart(chart))) {
        charts.entry(outermost(chart).to_owned()).or_default();
    }
    let is_to_build = |folder: &Path| reading.expand && !repository.inflated_charts.contains(&Identity::of(folder));
    let outputs: Vec<_> =
        charts.par_iter().map(|(folder, _)| is_to_build(folder).then(|| run_helm(folder, reading))).collect();
    for ((folder, chart), output) in charts.into_iter().zip(outputs) {
        let failure = match output {
            Some(Ok(text)) => {
                add_chart(repository, &folder, &chart.templates, text, &values, &reading.excludes);
                continue;
            }
            Some(Err(failure)) => Some(failed_build(Tool::Helm, &folder.join("Chart.yaml"), &failure)),
            None => reading.expand.then(|| left_to_kustomize(&folder)),
        };
        let holds_one = |index: &usize| !outlined_in(&repository.sources[*index].file()).is_empty();
        if !chart.in_values.is_empty() || chart.templates.iter().any(holds_one) {
            repository.failed_builds.extend(failure);
        }
        repository.unjudged.extend(chart.in_values.into_iter().map(Unjudged::blocking));
    }
    Ok(())
}

/// The charts that have a file with a sign of a definition. Their templates get their role.
fn related_charts(repository: &mut Repository) -> BTreeMap<PathBuf, Chart> {
    let mut charts: BTreeMap<PathBuf, Chart> = BTreeMap::new();
    // Most folders are in no chart, and have many files.
    let mut is_in_a_chart: HashMap<PathBuf, bool> = HashMap::new();
    for (index, source) in repository.sources.iter_mut().enumerate() {
        let Some(path) = &source.path else { continue };
        let folder = path.parent().unwrap_or(path);
        if !*is_in_a_chart.entry(folder.to_owned()).or_insert_with(|| may_be_in_a_chart(folder)) {
            continue;
        }
        if let Some(folder) = chart_of_template(path).or_else(|| chart_of_included_file(path)) {
            source.role = Role::ChartTemplate;
            charts.entry(outermost(folder).to_owned()).or_default().templates.push(index);
        } else if path.ends_with("values.yaml") && is_chart(folder_of(path)) {
            charts
                .entry(outermost(folder_of(path)).to_owned())
                .or_default()
                .in_values
                .extend(objects_in_values(&source.file()));
        }
    }
    charts
}

fn may_be_in_a_chart(folder: &Path) -> bool {
    let absolute = std::path::absolute(folder).unwrap_or_default();
    folder.ancestors().chain(absolute.ancestors()).any(is_chart)
}

/// Templates take these in through `.Files`.
fn chart_of_included_file(path: &Path) -> Option<&Path> {
    path.ancestors()
        .skip(1)
        .filter(|folder| folder.ends_with("files"))
        .filter_map(Path::parent)
        .find(|folder| is_chart(folder))
}

/// The outermost chart that this file is a part of.
pub fn chart_of(path: &Path) -> Option<&Path> {
    let is_at_its_top =
        ["Chart.yaml", "values.yaml"].iter().any(|name| path.ends_with(name)) && is_chart(folder_of(path));
    chart_of_template(path)
        .or_else(|| chart_of_included_file(path))
        .or(is_at_its_top.then(|| folder_of(path)))
        .map(outermost)
}

fn has_packed_subchart(chart: &Path) -> bool {
    names_in(&chart.join("charts")).unwrap_or_default().iter().any(|name| name.ends_with(".tgz"))
}

fn objects_in_values(values: &SourceFile) -> Vec<Listing> {
    let why = Caveat::Chart.to_string();
    let mut listings = Vec::new();
    for_each_root(Some(values), |root| {
        for node in root.descendants() {
            let version = node.get_text("apiVersion");
            if let Some(kind) = referred_to(version, node.get_text("kind"))
                .filter(|_| !version.is_empty() && node.get("spec").is_some())
            {
                listings.push(Listing::unjudged(kind, node, &why));
            } else if let Some(block) =
                Some(node).filter(|node| has_sign(node.text().as_bytes())).and_then(Node::block_text)
            {
                listings.extend(outlined_in(&block).into_iter().map(|listing| listing.because(&why)));
            }
        }
    });
    listings
}

fn left_to_kustomize(chart: &Path) -> Unverified {
    let why = "a kustomization inflates it with values of its own, which --expand does not do; pipe \
        `kustomize build --enable-helm` to `shiftvet check -`";
    Unverified::new(format!("the build of {}", chart.display()), Reason::NotBuilt(why.into()), None)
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

fn add_chart(
    repository: &mut Repository,
    chart: &Path,
    templates: &[usize],
    text: String,
    values: &[SourceFile],
    excludes: &Excludes,
) {
    let inputs = values.iter().rev().cloned().chain(repository.file_at(&chart.join("values.yaml"))).collect();
    let build = Arc::new(Build::new(Tool::Helm, chart, inputs));
    let first_built = repository.sources.len();
    let output = Output { build, text, default_origin: chart.join("Chart.yaml") };
    repository.add_output(&output, |document| match origin_of(document, chart) {
        Origin::File(template) if excludes.covers(&template) => Origin::PassedOver,
        origin => origin,
    });

    let printed: Vec<Listing> =
        repository.sources[first_built..].iter().flat_map(|source| outlined_in(&source.file())).collect();
    let printed_kinds: HashSet<&str> = printed.iter().map(|listing| listing.kind).collect();
    let mut printed_at: HashMap<(&str, &str), Vec<u32>> = HashMap::new();
    printed.iter().for_each(|listing| printed_at.entry((&listing.file, listing.kind)).or_default().push(listing.line));
    let asks_the_cluster = chart_uses_lookup(chart);
    for &index in templates {
        let file = &*repository.sources[index].file();
        let (written, origin) = (outlined_in(file), OriginFile::new(file.clone()));
        let blocks = asks_the_cluster || file.text.contains("lookup");
        // What a `define` or an included file holds is printed by another file.
        let is_included = file.text.contains("define ") || chart_of_template(Path::new(&*file.name)).is_none();
        let is_printed = |listing: &&Listing| {
            let lines = printed_at.get(&(&*listing.file, listing.kind)).map_or(&[][..], Vec::as_slice);
            // Names that are all placeholders cannot be told apart, but they can be counted.
            let are_all_printed = !lines.is_empty() && lines.len() >= written.len();
            origin.start_of_object_at(listing.line).is_some_and(|start| lines.contains(&start))
                || are_all_printed
                || (is_included && printed_kinds.contains(listing.kind))
        };
        let why = if blocks {
            "Helm printed nothing for it, and its chart needs a cluster for `lookup`; pipe \
             `helm template --dry-run=server` to `shiftvet check -`"
        } else {
            "Helm printed nothing for it with these values; name other values in `helmValues`"
        };
        let left_out = written.iter().filter(|listing| !is_printed(listing)).cloned();
        repository.unjudged.extend(left_out.map(|listing| Unjudged { listing: listing.because(why), blocks }));
    }
    repository.withdrawn.extend(templates);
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
