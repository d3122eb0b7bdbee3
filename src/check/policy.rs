//! The one pass in which suppressions and severities are applied. Callers state what they want beforehand.

use std::collections::HashSet;

use super::changes::{self, OldFaults};
use super::outcome::is_unresolved;
use super::{Baseline, Context, Outcome, Results, check_files, suppress};
use crate::clouds::FactSource;
use crate::error::Result;
use crate::finding::suppression::{FileIndex, Suppression, SuppressionScope};
use crate::finding::{Catalogue, Class, Finding, Reason, Severity, Unverified};
use crate::input::Judged;
use crate::provider::Mode;
use crate::settings::Settings;
use crate::yaml::SourceFile;

pub struct Policy<'a> {
    catalogue: &'a Catalogue,
    settings: &'a Settings,
    overrides: Vec<Override<'a>>,
    baseline: Option<Baseline<'a>>,
    old_faults: Option<OldFaults>,
    /// Whether a suppression that matches nothing gets a warning.
    reports_unused: bool,
    /// Whether the settings and the run as a whole get findings, besides the definitions.
    reports_on_run: bool,
}

/// Says which findings matter more, or less, to this use of the checker than their rules say.
type Override<'a> = Box<dyn Fn(&Finding) -> Option<Adjustment> + 'a>;

pub struct Adjustment {
    pub severity: Severity,
    /// Replaces the finding's own help.
    pub help: Option<String>,
}

impl<'a> Policy<'a> {
    pub fn new(catalogue: &'a Catalogue, settings: &'a Settings) -> Self {
        Self {
            catalogue,
            settings,
            overrides: Vec::new(),
            baseline: None,
            old_faults: None,
            reports_unused: true,
            reports_on_run: true,
        }
    }

    pub fn with_override(mut self, adjust: impl Fn(&Finding) -> Option<Adjustment> + 'a) -> Self {
        self.overrides.push(Box::new(adjust));
        self
    }

    /// For a run that checks only some of the objects, so that the others' suppressions cannot match.
    pub fn for_some_objects(self) -> Self {
        Self { reports_unused: false, ..self }
    }

    /// For a run that compares two revisions.
    pub fn excusing(self, old_faults: OldFaults) -> Self {
        Self { old_faults: Some(old_faults), ..self }
    }

    /// For answering somebody who sent one object, and can change neither the settings nor the run.
    #[cfg_attr(not(feature = "cluster"), allow(dead_code))]
    pub fn for_one_object(self, baseline: Option<Baseline<'a>>) -> Self {
        Self { reports_unused: false, reports_on_run: false, baseline, ..self }
    }

    /// Checks `files` until the facts are settled, and applies the policy to the results.
    pub fn check_files(
        &self,
        files: &[SourceFile],
        context: &Context,
        fact_source: &mut FactSource,
    ) -> Result<Outcome> {
        let results = fact_source.settle(|facts| Ok(check_files(files, context, facts)))?;
        self.apply(results, context, fact_source)
    }

    pub fn apply(&self, results: Results, context: &Context, fact_source: &FactSource) -> Result<Outcome> {
        let mut outcome = self.apply_without_baseline(results, context, fact_source)?;
        if let Some(baseline) = &self.baseline
            && outcome.findings().iter().any(|finding| outcome.fails_the_run(finding))
            && let Ok(earlier) = self.apply_without_baseline((baseline.check_earlier)(), context, fact_source)
        {
            baseline.mark_existing(&earlier, &mut outcome.results.findings);
        }
        Ok(outcome)
    }

    fn apply_without_baseline(
        &self,
        mut results: Results,
        context: &Context,
        fact_source: &FactSource,
    ) -> Result<Outcome> {
        let mut unverified = results.conclude(context, fact_source)?;
        let all_was_asked = !context.offline && unverified.is_empty();
        let suppressed = self.suppress(&mut results, all_was_asked);
        unverified.extend(left_unverified(&suppressed, context));
        if !self.reports_on_run {
            results.findings.retain(|finding| finding.location.is_some() && finding.class != Class::Suppression);
        }
        for finding in &mut results.findings {
            if let Some(Adjustment { severity, help }) = self.overrides.iter().find_map(|adjust| adjust(finding)) {
                finding.severity = severity;
                finding.help = help.or(finding.help.take());
            }
        }
        if let Some(old_faults) = &self.old_faults {
            old_faults.excuse(&mut results);
            changes::forget_drift_that_a_change_tells(&mut results);
        }
        results.findings.sort_by_cached_key(|finding| {
            let place = finding.location.as_ref().map(|at| (at.file.clone(), at.line, at.column));
            (place, finding.severity, finding.rule.id)
        });
        results.listings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        Ok(Outcome {
            release: results.own_release().unwrap_or(context.release),
            results,
            unverified,
            suppressed,
            basis: fact_source.basis(),
            strict: self.settings.strict,
            offline: context.offline,
            clusters: Vec::new(),
            base: self.old_faults.as_ref().map(|old_faults| old_faults.base.clone()),
        })
    }

    /// Takes the suppressed findings out of `results` and returns them, and puts in the warnings about suppressions.
    fn suppress(&self, results: &mut Results, all_was_asked: bool) -> Vec<Finding> {
        let findings = std::mem::take(&mut results.findings);
        let suppressions: Vec<&Suppression> = results.suppressions.iter().chain(&self.settings.suppressions).collect();
        let sorted = suppress::apply(&suppressions, findings, self.catalogue);
        let mut findings = sorted.kept;
        findings.extend(sorted.invalid);
        let not_whole = results.listings.iter().filter(|listing| listing.judged != Judged::Whole);
        let partly_judged: HashSet<&str> = not_whole.map(|listing| &*listing.file).collect();
        let configs = results.plans.iter().filter_map(|plan| plan.machines.first()).map(|machine| &*machine.file);
        let files = results.objects.iter().map(|object| &*object.file).chain(configs);
        let files = if sorted.unused.is_empty() { FileIndex::default() } else { FileIndex::of(files) };
        for (suppression, rule) in sorted.unused {
            let was_in_sight = match suppression.scope {
                SuppressionScope::Lines(_) => !partly_judged.contains(&*suppression.location.file),
                SuppressionScope::Matching { .. } => partly_judged.is_empty(),
            };
            // Whether these fire depends on the change at hand.
            let depends_on_base =
                rule.class == Class::Change || (rule.class == Class::Quota && self.old_faults.is_some());
            let was_asked = all_was_asked || !self.catalogue.needing_facts.contains(&rule);
            let could_have_fired = was_in_sight && was_asked && !depends_on_base;
            if self.reports_unused && could_have_fired && is_about_this_run(suppression, &files) {
                findings.push(suppress::unused_warning(suppression));
            }
        }
        results.findings = findings;
        sorted.suppressed
    }
}

/// The settings may be shared with runs on other files.
fn is_about_this_run(suppression: &Suppression, files: &FileIndex) -> bool {
    match &suppression.scope {
        SuppressionScope::Matching { file: pattern, .. } if !pattern.is_empty() => {
            files.named_by(pattern).next().is_some()
        }
        SuppressionScope::Matching { .. } | SuppressionScope::Lines(_) => true,
    }
}

/// What the suppressed findings leave unchecked.
fn left_unverified(suppressed: &[Finding], context: &Context) -> Vec<Unverified> {
    let mut listed = HashSet::new();
    let mut unverified = Vec::new();
    for finding in suppressed.iter().filter(|finding| is_unresolved(finding)) {
        // No check lies behind such a name, but no manifest may have it.
        if finding.class == Class::Existence && context.mode == Mode::Check {
            continue;
        }
        let place = finding.location.as_ref().map_or("the input".to_owned(), |at| at.field.to_string());
        let what = format!("what depends on {place} ({})", finding.rule.id);
        if listed.insert(what.clone()) {
            let location = finding.location.clone();
            unverified
                .push(Unverified { blocking: !context.offline, ..Unverified::new(what, Reason::Suppressed, location) });
        }
    }
    unverified
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::Status;
    use crate::finding::Topic;
    use crate::openshift::Release;
    use crate::openshift::machine_api::rules::health_check::{DURATION, RULES, TOO_EAGER};

    /// One error, of `DURATION`, on the line that gets the comment.
    fn outcome(policy: Policy, comment: &str, offline: bool) -> Outcome {
        let text = format!(
            "apiVersion: machine.openshift.io/v1beta1\nkind: MachineHealthCheck\nmetadata: {{name: a}}\nspec:\n  \
             selector: {{matchLabels: {{a: b}}}}\n  nodeStartupTimeout: soon {comment}\n"
        );
        let context = Context { offline, ..Context::new(Release::NEWEST) };
        policy.check_files(&[SourceFile::new("a.yaml", text)], &context, &mut FactSource::offline()).unwrap()
    }

    fn catalogue() -> Catalogue {
        Catalogue { topics: vec![Topic { name: "", rules: RULES.to_vec() }], needing_facts: vec![&TOO_EAGER] }
    }

    fn rules(outcome: &Outcome) -> Vec<String> {
        outcome.findings().iter().map(|finding| finding.rule.id.to_string()).collect()
    }

    fn lenient(finding: &Finding) -> Option<Adjustment> {
        (*finding.rule == DURATION).then_some(Adjustment { severity: Severity::Warning, help: None })
    }

    #[test]
    fn an_override_changes_the_verdict_unless_the_run_is_strict() {
        for (strict, status) in [(false, Status::Passed), (true, Status::Wrong)] {
            let (catalogue, settings) = (catalogue(), Settings { strict, ..Settings::default() });
            let outcome = outcome(Policy::new(&catalogue, &settings).with_override(lenient), "", false);
            assert_eq!((outcome.status(), outcome.warnings().count()), (status, 1));
        }
    }

    #[test]
    fn only_a_suppression_with_a_reason_hides_a_finding() {
        let (catalogue, settings) = (catalogue(), Settings::default());
        let with = |comment| outcome(Policy::new(&catalogue, &settings), comment, false);
        assert_eq!(with("# ignore[health-check-duration] why").status(), Status::Passed);
        assert_eq!(rules(&with("# ignore[health-check-duration]")), ["health-check-duration", "suppression-invalid"]);
    }

    #[test]
    fn a_suppression_is_unused_only_if_its_rule_had_its_chance() {
        let (catalogue, settings) = (catalogue(), Settings::default());
        let policy = || Policy::new(&catalogue, &settings);
        let comment = "# ignore[health-check-duration,health-check-too-eager] why";
        assert_eq!(rules(&outcome(policy(), comment, false)), ["suppression-unused"]);
        assert_eq!(rules(&outcome(policy(), comment, true)), [""; 0]);
        assert_eq!(rules(&outcome(policy().for_some_objects(), comment, false)), [""; 0]);
    }
}
