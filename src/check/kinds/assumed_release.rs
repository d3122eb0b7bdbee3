//! Errors that come of the release, when nobody named one.

use std::collections::HashSet;
use std::sync::Arc;

use crate::check::{Context, Results};
use crate::clouds::Facts;
use crate::finding::{Finding, suggest};
use crate::openshift::Release;
use crate::yaml::FieldPath;

/// The errors under one release.
struct Errors {
    fields: HashSet<(Arc<str>, FieldPath)>,
    /// Those that have an error in an entry.
    lists: HashSet<(Arc<str>, FieldPath)>,
}

impl Errors {
    fn of(results: Results) -> Self {
        let errors = results.findings.iter().filter(|finding| finding.is_error());
        let places = errors.filter_map(|error| error.location.as_ref());
        Self {
            fields: places.clone().map(|at| (at.file.clone(), at.field.clone())).collect(),
            lists: places.map(|at| (at.file.clone(), at.field.clone().without_last_index())).collect(),
        }
    }

    /// A release that refuses the field for another reason, or an entry of it, or a block around it, is no way out.
    fn include(&self, error: &Finding) -> bool {
        let Some(at) = &error.location else { return true };
        let mut around = std::iter::successors(Some(at.field.clone()), FieldPath::parent);
        around.any(|field| self.fields.contains(&(at.file.clone(), field)))
            || self.lists.contains(&(at.file.clone(), at.field.clone()))
    }
}

/// Runs `check`, and has each error that another release would not give say so. Trying the others finds every such
/// error, whether it comes of a rule, a limit or a default.
pub(super) fn explained(context: &Context, facts: &Facts, check: impl Fn(&Context, &Facts) -> Results) -> Results {
    let mut results = check(context, facts);
    if context.is_release_named || !results.findings.iter().any(Finding::is_error) {
        return results;
    }
    // What the other releases would ask is not asked of the cloud.
    let facts = facts.clone();
    let errors_under = |release: Release| Errors::of(check(&Context { release, ..context.clone() }, &facts));
    let others = Release::all_known().filter(|release| *release != context.release);
    let others: Vec<(Release, Errors)> = others.map(|release| (release, errors_under(release))).collect();
    for error in results.findings.iter_mut().filter(|finding| finding.is_error()) {
        let without_it = others.iter().filter(|(_, errors)| !errors.include(error));
        let without_it: Vec<Release> = without_it.map(|(release, _)| *release).collect();
        if !without_it.is_empty() {
            error.add_help(format!(
                "OpenShift {} was assumed, and this error does not hold for {}; name your release with \
                 --openshift-version, or `openshiftVersion` of a cluster in shiftvet.yaml",
                context.release,
                in_spans(&without_it)
            ));
        }
    }
    results
}

/// "4.14 to 4.16 or 4.22".
fn in_spans(releases: &[Release]) -> String {
    let follows = |earlier: &Release, later: &Release| Release::all_known().find(|next| next > earlier) == Some(*later);
    let spans = releases.chunk_by(follows).map(|span| match span {
        [first, .., last] => format!("{first} to {last}"),
        single => suggest::list(single),
    });
    suggest::alternatives(spans)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_are_joined_even_across_major_versions() {
        let releases = [Release(4, 14), Release(4, 16), Release(4, 17), Release(4, 22), Release(5, 0)];
        assert_eq!(in_spans(&releases), "4.14, 4.16 to 4.17 or 4.22 to 5.0");
    }
}
