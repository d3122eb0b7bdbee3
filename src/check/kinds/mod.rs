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
use crate::finding::Report;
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
    context: &'a Context,
    facts: &'a Facts,
}

/// An error says that shiftvet cannot check the definition at all.
pub(super) fn check(
    definition: &Definition,
    context: &Context,
    facts: &Facts,
    report: &mut Report,
    results: &mut Results,
) -> Result<()> {
    let Definition { kind, node, ref unknowns } = *definition;
    let strictness = if kind == Kind::InstallConfig { Strictness::Installer } else { Strictness::Kubernetes };
    let decoder = Decoder {
        strictness,
        root: node.into(),
        schema: schema::generator_of(kind),
        key_applies: platform::key_applies,
        unknowns,
    };
    let checker = Checker { kind, decoder, context, facts };
    report_duplicates(report, node, strictness);
    match kind {
        Kind::InstallConfig => {
            results.configs += 1;
            results.plans.extend(install_config::check(&checker, report)?);
        }
        Kind::Machine => results.objects.push(machine::check(&checker, report)),
        Kind::MachineSet => results.objects.push(machine_set::check(&checker, report)),
        Kind::Cpms => results.objects.push(cpms::check(&checker, report)),
        Kind::HealthCheck => results.objects.push(check_health_check(&checker, report)),
    }
    Ok(())
}

fn check_health_check(checker: &Checker, report: &mut Report) -> ObjectSummary {
    let (object, mut summary) = checker.decode_object::<HealthCheckSpec>(report);
    summary.detail = health_check::check(&object.spec, report).map(|detail| Box::new(Detail::HealthCheck(detail)));
    summary
}

impl Checker<'_> {
    /// Checks what all objects of the Machine API have, and begins the summary.
    fn decode_object<Spec: Decode>(&self, report: &mut Report) -> (Object<Spec>, ObjectSummary) {
        let object: Object<Spec> = self.decoder.decode(report.subject, report).value;
        check_object(self.kind, &object, report);
        (object, ObjectSummary::new(self.kind, report.subject))
    }
}
