//! Runs the rules over definitions. Nothing here does I/O: the answers come from the facts.

mod autoscaling;
mod baseline;
mod bounds;
mod census;
pub mod changes;
mod clusters;
mod context;
pub mod cpms_update;
mod declaration;
pub mod fleet;
pub mod forecast;
mod hazards;
mod kinds;
mod linking;
mod membership;
pub mod neighbours;
mod observed;
pub mod outcome;
pub mod own_cluster;
mod policy;
pub mod quota;
pub mod results;
mod scaled_sets;
mod schema;
mod sources;
pub mod suppress;

pub use baseline::Baseline;
pub use census::Census;
pub use clusters::ClusterBasis;
pub use context::{Context, Counting, Sight, Stage};
pub use kinds::{INSTALL_PEAK, check_provider_spec, stuck};
pub use observed::Observed;
pub use outcome::{Outcome, Status, Verified};
pub use policy::{Adjustment, Policy};
use rayon::prelude::*;
pub use results::Results;
pub use schema::schema_of;
pub use sources::{check_repository, check_sources};

use crate::clouds::Facts;
use crate::finding::{Finding, suppression};
use crate::input::linked::Kept;
use crate::input::{self, Definition, Listing, Unjudged};
use crate::openshift::Kind;
use crate::openshift::install_config::rules::IGNORED_DOCUMENT;
use crate::yaml::{DocumentText, Location, SourceFile};

/// Checks definitions that belong together, so that one's values may come from another's document. Those documents
/// need different numbers, and can be dropped afterwards.
pub fn check_group(group: &[Definition], context: &Context, facts: &Facts, results: &mut Results) {
    for definition in group.iter().filter(|definition| !definition.waits_for_others()) {
        kinds::check(definition, group, context, facts, results);
    }
    let linked: Vec<Definition> = group.iter().filter(|definition| definition.waits_for_others()).cloned().collect();
    if !linked.is_empty() {
        results.append(kinds::hive::check_linked(linked, &[], context, facts));
    }
}

/// Checks each definition of `files` as it is written, by itself, on all cores, and keeps their order.
pub fn check_files(files: &[SourceFile], context: &Context, facts: &Facts) -> Results {
    let texts: Vec<DocumentText> = files.iter().flat_map(SourceFile::documents).collect();
    check_each(texts, |text, results| check_document(text, context, facts, results)).with_kept_checked(context, facts)
}

fn check_each<T: Send>(items: Vec<T>, check: impl Fn(T, &mut Results) + Sync) -> Results {
    let add = |mut results: Results, item: T| {
        check(item, &mut results);
        results
    };
    items.into_par_iter().fold(Results::default, add).reduce(Results::default, Results::merge)
}

fn check_document(text: DocumentText, context: &Context, facts: &Facts, results: &mut Results) {
    let document = match input::parse(text, &mut results.findings) {
        Ok(Some(document)) => document,
        Ok(None) => return,
        Err(refusal) => return results.refusals.push(refusal),
    };
    let contents = input::contents_of(&document);
    results.findings.extend(contents.faults);
    results.skipped += contents.skipped;
    let has_definitions = !contents.definitions.is_empty();
    check_definitions(contents.definitions, text, context, facts, results);
    if has_definitions {
        results.suppressions.extend(suppression::from_comments(&document));
    }
}

/// `definitions` are those of the document `text`.
fn check_definitions(
    mut definitions: Vec<Definition>,
    text: DocumentText,
    context: &Context,
    facts: &Facts,
    results: &mut Results,
) {
    let is_extra = matches!(definitions.as_slice(), [only] if only.kind == Kind::InstallConfig && follows_config(text));
    let waiting: Vec<Definition> = definitions.extract_if(.., |one| !is_extra && one.waits_for_others()).collect();
    if let Some(first) = waiting.first() {
        let document = first.node.document.detached(text);
        results.kept.push(Kept {
            document,
            definitions: waiting.into_iter().map(Definition::kept).collect(),
            trace: None,
        });
    }
    // A patch for one says nothing that is needed.
    definitions.retain(|one| one.kind != Kind::ClusterImageSet);
    match definitions.as_slice() {
        [] => {}
        [only] if is_extra => {
            let why = "the installer reads a file's first document only";
            let text = format!("this install-config is not checked: {why}");
            results.findings.push(Finding::new(&IGNORED_DOCUMENT, Some(Location::of(only.node)), text));
            results
                .add_unjudged(Unjudged { listing: Listing::unjudged(only.kind.name(), only.node, why), blocks: false });
        }
        alone @ [_] => check_group(alone, context, facts, results),
        _ => results.append(check_each(definitions, |item, results| check_group(&[item], context, facts, results))),
    }
}

fn follows_config(text: DocumentText) -> bool {
    let mut earlier = text.file.documents().take_while(|other| other.offset < text.offset);
    let is_config =
        |other: DocumentText| other.parse_or_outline().is_some_and(|tree| input::is_install_config(tree.root()));
    text.offset > 0 && earlier.any(is_config)
}
