//! Checks the bootstrap of an install directory. It has no Machine, so its providerSpec is put together from the first
//! master's and from its own Cluster API files, where the findings then point.

use serde_json::Value;

use super::cluster_api::ClusterApiMachine;
use super::directory::at;
use super::inspect::{DISAGREES, Inspector, RECONCILE};
use crate::check::check_provider_spec;
use crate::clouds::{Facts, Listed};
use crate::finding::Report;
use crate::openshift::Role;
use crate::provider::ProviderSpec;
use crate::provider::installer_files::{FieldMapping, InstallerFiles};
use crate::yaml::{Document, FieldPath};

/// Returns the bootstrap as a providerSpec.
pub(super) fn check<C: Listed>(
    inspector: &mut Inspector,
    bootstrap: ClusterApiMachine,
    master: &Value,
    facts: &Facts,
) -> Value {
    let mut spec = bootstrap.as_provider_spec(C::PLATFORM, master);
    let mut mappings = bootstrap.links(C::PLATFORM, master);
    mappings.extend(C::Spec::derive_zone(&mut spec, C::accounts(facts)));
    let is_faulty = check_own_values::<C>(inspector, bootstrap, &spec, &mappings, facts) == Some(true);
    if !is_faulty {
        report_differences::<C>(inspector, bootstrap, master);
    }
    spec
}

/// Returns whether there are errors in them. `None` if a file cannot be parsed, which has been reported.
fn check_own_values<C: Listed>(
    inspector: &mut Inspector,
    bootstrap: ClusterApiMachine,
    spec: &Value,
    mappings: &[FieldMapping],
    facts: &Facts,
) -> Option<bool> {
    let composed = Document::from_value(&bootstrap.infrastructure.file.name, spec).ok()?;
    let mut infrastructure = bootstrap.infrastructure.document()?;
    let mut paired = bootstrap.paired.document()?;
    infrastructure.number = 1;
    paired.number = 2;

    let mut report = Report::new(composed.root()).among([&infrastructure, &paired]);
    check_provider_spec::<C>(Role::Master, inspector.context, facts, &mut report);
    // Any other finding is the master's own, and has been reported there.
    report.move_findings("in the bootstrap, ", |path| {
        let mapping = mappings.iter().find(|mapping| path.starts_with(mapping.provider_spec.as_str()))?;
        let holder = if mapping.in_paired { &paired } else { &infrastructure };
        Some(holder.root().nearest(&FieldPath::from("spec").join(mapping.own.as_str())))
    });
    let is_faulty = report.has_errors();
    inspector.results.absorb(report, inspector.context);
    Some(is_faulty)
}

fn report_differences<C: Listed>(inspector: &mut Inspector, bootstrap: ClusterApiMachine, master: &Value) {
    for mapping in bootstrap.differences(C::PLATFORM, master) {
        // The bootstrap is free to lie elsewhere.
        if C::Spec::DOMAIN_FIELDS.contains(&mapping.provider_spec.as_str()) {
            continue;
        }
        let own = bootstrap.value(&mapping);
        let text =
            format!("the bootstrap has {} {own}, and the masters {}", mapping.own, at(master, &mapping.provider_spec));
        inspector.within(bootstrap.holder(&mapping), &format!("spec.{}", mapping.own), |node, report| {
            report.add(&DISAGREES, node, text).help(format!("unless that is meant, {RECONCILE}")).warning();
        });
    }
}
