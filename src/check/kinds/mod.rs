//! One file for each kind of definition.

mod cpms;
mod install_config;
mod machine;
mod machine_set;
mod provider_spec;

pub use install_config::INSTALL_PEAK;
pub use provider_spec::check_provider_spec;

use super::fleet::{Detail, ObjectSummary};
use super::{Context, Results, schema};
use crate::clouds::Facts;
use crate::decode::{Decode, Decoder, Strictness, report_duplicates};
use crate::error::Result;
use crate::finding::{Reason, Report};
use crate::input::Definition;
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
    let checker = Checker { kind: definition.kind, decoder: decoder_of(definition), group, context, facts };
    let mut report = checker.report_on(definition);
    if definition.unknowns.is_partial {
        report.unverified("the fields that it leaves out", Reason::Partial, definition.node);
    }
    match check_by_kind(&checker, &mut report, results) {
        Ok(()) => results.absorb(report, context),
        Err(refusal) => results.refusals.push(refusal),
    }
}

/// An error says that shiftvet cannot check the definition at all.
fn check_by_kind(checker: &Checker, report: &mut Report, results: &mut Results) -> Result<()> {
    report_duplicates(report, report.subject, checker.decoder.strictness);
    match checker.kind {
        Kind::InstallConfig => {
            results.configs += 1;
            results.plans.extend(install_config::check(checker, report)?);
        }
        Kind::Machine => results.objects.push(machine::check(checker, report)),
        Kind::MachineSet => results.objects.push(machine_set::check(checker, report)),
        Kind::Cpms => results.objects.push(cpms::check(checker, report)),
        Kind::HealthCheck => results.objects.push(check_health_check(checker, report)),
    }
    Ok(())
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
