//! Runs the rules over definitions. Nothing here does I/O: the answers come from the facts.

mod alike;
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
mod masters;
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
pub mod summary;
pub mod suppress;

use std::sync::OnceLock;

pub use baseline::Baseline;
pub use census::Census;
pub use clusters::{ClusterBasis, Section};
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

/// Enough to keep every thread busy when some items take longer than others.
const SHARES_A_THREAD: usize = 16;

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
    let check_file = |file: &SourceFile, results: &mut Results| {
        let first_config = FirstConfig::default();
        let check = |text, results: &mut Results| check_document(text, &first_config, context, facts, results);
        results.append(check_each(file.documents().collect(), check));
    };
    check_each(files.iter().collect(), check_file).with_kept_checked(context, facts)
}

fn check_each<T: Send>(items: Vec<T>, check: impl Fn(T, &mut Results) + Sync) -> Results {
    let check_all = |items: Vec<T>| {
        let mut results = Results::default();
        items.into_iter().for_each(|item| check(item, &mut results));
        results
    };
    if items.len() <= 1 {
        return check_all(items);
    }
    let share = items.len().div_ceil(rayon::current_num_threads() * SHARES_A_THREAD);
    let shares: Vec<Results> = items.into_par_iter().chunks(share).map(check_all).collect();
    Results::joined(shares)
}

fn check_document(
    text: DocumentText,
    first_config: &FirstConfig,
    context: &Context,
    facts: &Facts,
    results: &mut Results,
) {
    let document = match input::parse(text, &mut results.findings) {
        Ok(Some(document)) => document,
        Ok(None) => return,
        Err(refusal) => return results.refusals.push(refusal),
    };
    let contents = input::contents_of(&document);
    results.findings.extend(contents.faults);
    results.skipped += contents.skipped;
    let has_definitions = !contents.definitions.is_empty();
    check_definitions(contents.definitions, text, first_config, context, facts, results);
    if has_definitions {
        results.suppressions.extend(suppression::from_comments(&document));
    }
}

/// `definitions` are those of the document `text`.
fn check_definitions(
    mut definitions: Vec<Definition>,
    text: DocumentText,
    first_config: &FirstConfig,
    context: &Context,
    facts: &Facts,
    results: &mut Results,
) {
    let is_extra =
        matches!(definitions.as_slice(), [only] if only.kind == Kind::InstallConfig && first_config.precedes(text));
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

/// The offset of a file's first install-config. It is sought once, when one is met that may not be the first.
#[derive(Default)]
struct FirstConfig(OnceLock<Option<usize>>);

impl FirstConfig {
    fn precedes(&self, text: DocumentText) -> bool {
        let is_config =
            |other: &DocumentText| other.parse_or_outline().is_some_and(|tree| input::is_install_config(tree.root()));
        let find = || text.file.documents().find(is_config).map(|first| first.offset);
        text.offset > 0 && self.0.get_or_init(find).is_some_and(|first| first < text.offset)
    }
}
