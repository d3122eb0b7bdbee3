//! One file for each kind of definition.

mod assumed_release;
mod autoscalers;
mod cpms;
mod extent;
pub(super) mod hive;
mod install_config;
mod machine;
mod machine_set;
mod provider_spec;
pub mod stuck;

pub use install_config::INSTALL_PEAK;
pub(super) use provider_spec::account_for;
pub use provider_spec::check_provider_spec;

use super::declaration::{Declaration, DefinitionName, Makes};
use super::summary::{Detail, ObjectSummary};
use super::{Context, Counting, Results, schema};
use crate::clouds::Facts;
use crate::decode::{Decode, Decoder, Strictness, report_duplicates};
use crate::error::Error;
use crate::finding::{DefinitionId, Report};
use crate::input::{Caveat, Definition, Judged, Listing, Unjudged};
use crate::openshift::machine_api::rules::health_check;
use crate::openshift::machine_api::rules::machine::check_object;
use crate::openshift::machine_api::{HealthCheckSpec, Object};
use crate::openshift::{Kind, platform};

/// Suggestions look at this many zones of a pool, which is more than any region has.
const MAX_POOL_ZONES: usize = 128;
/// The most values that copying a machine into each of its zones may come to.
const MAX_SPREAD: usize = 500_000;

/// What checking one definition needs.
struct Checker<'a> {
    kind: Kind,
    definition: &'a Definition<'a>,
    decoder: Decoder<'a>,
    /// The definitions that belong with it, itself included. A value of theirs is decoded with [`decoder_of`].
    group: &'a [Definition<'a>],
    context: &'a Context,
    facts: &'a Facts,
}

fn decoder_of<'a>(definition: &'a Definition) -> Decoder<'a> {
    Decoder {
        strictness: if definition.kind == Kind::InstallConfig { Strictness::Installer } else { Strictness::Kubernetes },
        root: definition.node.into(),
        schema: schema::generator_of(definition.kind),
        key_applies: platform::key_applies,
        unknowns: &definition.unknowns,
    }
}

pub(super) fn check(
    definition: &Definition,
    group: &[Definition],
    context: &Context,
    facts: &Facts,
    results: &mut Results,
) {
    let check = |definition: &Definition| {
        let check = |context: &Context, facts: &Facts| Judging::begin(definition, group, context, facts).check();
        // The newest release takes every manifest that an older one does.
        match definition.kind {
            Kind::InstallConfig => assumed_release::explained(context, facts, check),
            _ => check(context, facts),
        }
    };
    let mut own = match whole_must_have(definition).map(|whole| check(&whole)) {
        None => check(definition),
        Some(as_whole) if error_count(&as_whole) == 0 => as_whole,
        // What it leaves out is no error, since the object may exist already.
        Some(as_whole) => {
            Some(check(definition)).filter(|as_part| error_count(as_part) < error_count(&as_whole)).unwrap_or(as_whole)
        }
    };
    // What the rest of the object, or its carrier, does with a corrected control plane cannot be seen.
    let may_be_a_master = matches!(definition.kind, Kind::Cpms | Kind::Machine);
    if definition.caveat.is_some() || (may_be_a_master && !definition.is_applied_as_written()) {
        own.forget_fixes();
    }
    results.append(own);
}

fn error_count(results: &Results) -> usize {
    results.findings.iter().filter(|finding| finding.is_error()).count()
}

/// A `musthave` policy mostly holds a whole object, which it creates as it is.
fn whole_must_have<'d>(definition: &Definition<'d>) -> Option<Definition<'d>> {
    let may_be_whole = definition.caveat == Some(Caveat::MustHave) && definition.looks_whole();
    may_be_whole.then(|| Definition {
        is_unenforced: definition.is_unenforced,
        bundle: definition.bundle.clone(),
        holder: definition.holder.clone(),
        ..Definition::new(definition.kind, definition.node)
    })
}

/// One definition while it is being checked.
pub(super) struct Judging<'a> {
    checker: Checker<'a>,
    report: Report<'a>,
    results: Results,
    /// Hive would write it. It is in no file, and so is not listed.
    is_implied: bool,
    /// Whose findings these are, where revisions are compared.
    identity: Option<DefinitionId>,
}

impl<'a> Judging<'a> {
    fn begin(
        definition: &'a Definition<'a>,
        group: &'a [Definition<'a>],
        context: &'a Context,
        facts: &'a Facts,
    ) -> Self {
        let checker =
            Checker { kind: definition.kind, definition, decoder: decoder_of(definition), group, context, facts };
        let mut report = checker.report_on(definition);
        extent::list_unknowns(definition, &mut report);
        report_duplicates(&mut report, definition.node, checker.decoder.strictness);
        let identity = (context.counting == Counting::Changes).then(|| DefinitionName::of(definition).id());
        Self { checker, report, results: Results::default(), is_implied: false, identity }
    }

    fn alone(definition: &Definition, context: &Context, facts: &Facts) -> Results {
        Judging::begin(definition, std::slice::from_ref(definition), context, facts).check()
    }

    fn implied_if(self, is_implied: bool) -> Self {
        Self { is_implied, ..self }
    }

    /// For what makes machines only through `owner`, such as a cluster's install-config.
    fn on_behalf_of(self, owner: &Judging) -> Self {
        Self { identity: owner.identity, ..self }
    }

    /// With no regard to what it links to.
    fn check(mut self) -> Results {
        let Self { checker, report, results, .. } = &mut self;
        match checker.kind {
            Kind::InstallConfig => {
                results.configs += 1;
                let refusal = install_config::check(checker, report, results).err();
                return self.finish_unless(refusal);
            }
            Kind::Machine => {
                results.objects.push(machine::check(checker, report));
                if let Some(observed) = &checker.context.observed {
                    machine::excuse_if_replaceable(observed, report);
                    stuck::check(checker, observed, report);
                }
            }
            Kind::MachineSet => results.objects.push(machine_set::check(checker, report)),
            Kind::Cpms => results.objects.push(cpms::check(checker, report)),
            Kind::HealthCheck => results.objects.push(check_health_check(checker, report)),
            Kind::MachineAutoscaler => results.objects.push(autoscalers::check_machine_autoscaler(checker, report)),
            Kind::ClusterAutoscaler => results.objects.push(autoscalers::check_cluster_autoscaler(checker, report)),
            Kind::MachinePool | Kind::ClusterDeployment | Kind::ClusterPool | Kind::ClusterImageSet => {
                hive::check_patch(&mut self)
            }
        }
        self.finish()
    }

    /// A `refusal` says that shiftvet cannot check the definition at all.
    fn finish_unless(mut self, refusal: Option<Error>) -> Results {
        let Some(refusal) = refusal else { return self.finish() };
        let listing = Listing::unjudged(self.checker.kind.name(), self.checker.definition.node, &refusal.to_string());
        self.results.add_unjudged(Unjudged::blocking(listing));
        // One in a Secret was not what the user asked for by name.
        self.results
            .refusals
            .extend(Some(refusal).filter(|_| self.checker.definition.holder.is_none() && !self.is_implied));
        self.results
    }

    fn finish(self) -> Results {
        let identity = self.identity;
        let mut results = self.into_results();
        if let Some(identity) = identity {
            results.findings.iter_mut().for_each(|finding| finding.belong_to(identity));
        }
        results
    }

    fn into_results(self) -> Results {
        let Self { checker, mut report, mut results, is_implied, .. } = self;
        let definition = checker.definition;
        let is_certain = extent::is_certain(definition);
        results.plans.retain(|_| is_certain);
        results.pool_plans.retain(|_| is_certain);
        if is_implied {
            report.add_to_messages(&format!(" (in the {} that Hive writes for this pool)", definition.kind.name()));
            results.objects.clear();
            results.absorb(report, checker.context);
            return results;
        }
        for object in &mut results.objects {
            (object.is_certain, object.bundle) = (is_certain, definition.bundle.clone());
        }
        let listing = Listing::new(definition.kind.name(), definition.node, extent::judged(definition, &report));
        if let Some(caveat) = definition.caveat.filter(|caveat| caveat.needs_build()) {
            let unbuilt = Listing { judged: Judged::Part { why: caveat.to_string().into() }, ..listing.clone() };
            results.add_unverified([unbuilt.as_unverified()]);
        }
        results.listings.push(listing);
        results.absorb(report, checker.context);
        results
    }
}

fn check_health_check(checker: &Checker, report: &mut Report) -> ObjectSummary {
    let (object, mut summary) = checker.decode_object::<HealthCheckSpec>(report);
    summary.detail = health_check::check(&object.spec, report).map(|detail| Box::new(Detail::HealthCheck(detail)));
    summary
}

impl<'a> Checker<'a> {
    /// Its findings may point into any document of the group.
    fn report_on(&self, definition: &Definition<'a>) -> Report<'a> {
        Report::new(definition.node).among(self.group.iter().map(|other| other.node.document))
    }

    /// `None` unless the run counts machines.
    fn declare(&self, makes: Makes, count: Option<i64>) -> Option<Box<Declaration>> {
        Declaration::new(self.definition, makes, count, self.context)
    }

    /// Checks what all objects of the Machine API have, and begins the summary.
    fn decode_object<Spec: Decode>(&self, report: &mut Report) -> (Object<Spec>, ObjectSummary) {
        let object: Object<Spec> = self.decoder.decode(report.subject, report).value;
        check_object(self.kind, &object, report);
        (object, ObjectSummary::new(self.kind, report.subject))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::openshift::Release;
    use crate::yaml::{Document, Origin, Text};

    #[test]
    fn a_value_taken_from_a_sibling_is_reported_in_the_siblings_file() {
        let names = ["own.yaml".into(), "sibling.yaml".into()];
        let own = json!({"spec": {"selector": {"matchLabels": {"a": "b"}}}});
        let sibling = json!({"spec": {"timeout": "soon"}});
        let own = Document::from_value(&names[0], &own).ok().unwrap();
        let mut sibling = Document::from_value(&names[1], &sibling).ok().unwrap();
        sibling.number = 1;
        let group = [Definition::new(Kind::HealthCheck, own.root()), Definition::new(Kind::MachineSet, sibling.root())];
        let (context, facts) = (Context::new(Release::NEWEST), Facts::default());
        let checker = Checker {
            kind: Kind::HealthCheck,
            definition: &group[0],
            decoder: decoder_of(&group[0]),
            group: &group,
            context: &context,
            facts: &facts,
        };

        let mut report = checker.report_on(&group[0]);
        let mut spec: HealthCheckSpec = checker.decoder.decode(own.root().get("spec").unwrap(), &mut report).value;
        let set = checker.group.iter().find(|other| other.kind == Kind::MachineSet).unwrap();
        let timeout: Text = decoder_of(set).decode(Origin::from(set.node.find("spec.timeout").unwrap()), &mut report);
        spec.node_startup_timeout.inherit(&timeout);
        health_check::check(&spec, &mut report);

        let places: Vec<_> = report.into_findings().into_iter().flat_map(|finding| finding.location).collect();
        assert_eq!(
            places.iter().map(|at| format!("{} {}", at.file, at.field)).collect::<Vec<_>>(),
            ["sibling.yaml spec.timeout"]
        );
    }
}
