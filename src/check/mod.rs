//! Runs the rules over definitions. Nothing here does I/O: the answers come from the facts.

mod baseline;
mod context;
pub mod cpms_update;
pub mod fleet;
pub mod forecast;
mod hazards;
mod kinds;
pub mod outcome;
mod policy;
pub mod results;
mod schema;
pub mod suppress;

pub use baseline::Baseline;
pub use context::Context;
pub use kinds::{INSTALL_PEAK, check_provider_spec};
pub use outcome::{Outcome, Status, Verified};
pub use policy::{Adjustment, Policy};
use rayon::prelude::*;
pub use results::Results;
pub use schema::schema_of;

use crate::clouds::Facts;
use crate::finding::{Finding, suppression};
use crate::input::{self, Definition};
use crate::openshift::Kind;
use crate::openshift::install_config::rules::IGNORED_DOCUMENT;
use crate::yaml::{DocumentText, Location, SourceFile};

/// Checks definitions that belong together, so that one's values may come from another's document. Those documents
/// need different numbers, and can be dropped afterwards.
pub fn check_group(group: &[Definition], context: &Context, facts: &Facts, results: &mut Results) {
    for definition in group {
        kinds::check(definition, group, context, facts, results);
    }
}

/// Checks each definition of `files` by itself, on all cores, and keeps their order.
pub fn check_files(files: &[SourceFile], context: &Context, facts: &Facts) -> Results {
    let texts: Vec<DocumentText> = files.iter().flat_map(SourceFile::documents).collect();
    check_each(texts, |text, results| check_document(text, context, facts, results))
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
    match contents.definitions.as_slice() {
        [] => return,
        [only] if only.kind == Kind::InstallConfig && follows_config(text) => {
            let text = "this install-config is not checked: the installer reads a file's first document only";
            return results.findings.push(Finding::new(&IGNORED_DOCUMENT, Some(Location::of(only.node)), text));
        }
        alone @ [_] => check_group(alone, context, facts, results),
        _ => {
            let listed =
                check_each(contents.definitions, |item, results| check_group(&[item], context, facts, results));
            *results = std::mem::take(results).merge(listed);
        }
    }
    results.suppressions.extend(suppression::from_comments(&document));
}

fn follows_config(text: DocumentText) -> bool {
    let mut earlier = text.file.documents().take_while(|other| other.offset < text.offset);
    text.offset > 0
        && earlier.any(|other| other.parse().is_ok_and(|document| input::is_install_config(document.root())))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::{Value, json};

    use super::*;
    use crate::decode::Unknowns;
    use crate::finding::Reason;
    use crate::openshift::Release;
    use crate::yaml::{Document, Origin};

    fn health_check(spec: Value) -> Value {
        json!({"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineHealthCheck", "metadata": {"name": "workers"}, "spec": spec})
    }

    /// The fields of the findings, and the reasons for what is unverified.
    fn check(kind: Kind, object: &Value, placeholders: &[&str], is_partial: bool) -> (Vec<String>, Vec<Reason>) {
        let name: Arc<str> = "object".into();
        let document = Document::from_value(&name, object).ok().unwrap();
        let placeholders =
            placeholders.iter().map(|path| Origin::from(document.root().find(path).unwrap()).id()).collect();
        let definition =
            Definition { unknowns: Unknowns { is_partial, placeholders }, ..Definition::new(kind, document.root()) };
        let mut results = Results::default();
        check_group(&[definition], &Context::new(Release::NEWEST), &Facts::default(), &mut results);
        let fields = results.findings.iter().map(|finding| finding.location.as_ref().unwrap().field.to_string());
        (fields.collect(), results.take_unverified().into_iter().map(|entry| entry.why).collect())
    }

    #[test]
    fn a_placeholder_is_unverified_and_the_rest_is_still_checked() {
        let object = health_check(
            json!({"selector": {"matchLabels": {"a": "b"}}, "nodeStartupTimeout": "$TIMEOUT", "maxUnhealthy": "many"}),
        );
        assert_eq!(
            check(Kind::HealthCheck, &object, &[], false),
            (vec!["spec.maxUnhealthy".into(), "spec.nodeStartupTimeout".into()], vec![])
        );
        assert_eq!(
            check(Kind::HealthCheck, &object, &["spec.nodeStartupTimeout"], false),
            (vec!["spec.maxUnhealthy".into()], vec![Reason::Placeholder])
        );
    }

    #[test]
    fn what_a_patch_leaves_out_is_unverified_and_never_required() {
        let patch = json!({"apiVersion": "machine.openshift.io/v1beta1", "kind": "MachineSet", "metadata": {"name": "a"}, "spec": {"replicas": -1}});
        assert_eq!(
            check(Kind::MachineSet, &patch, &[], false),
            (vec!["spec.replicas".into(), "spec.template".into()], vec![])
        );
        assert_eq!(check(Kind::MachineSet, &patch, &[], true), (vec!["spec.replicas".into()], vec![Reason::Partial]));
    }
}
