//! A MachineSet.

use super::{Checker, machine};
use crate::check::declaration::{Makes, known_count};
use crate::check::neighbours::SetSelector;
use crate::check::summary::{Detail, ObjectSummary};
use crate::clouds::on_cloud;
use crate::finding::Report;
use crate::openshift::autoscaling::{ACCELERATOR_LABEL, capacity};
use crate::openshift::machine_api::MachineSetSpec;
use crate::openshift::machine_api::rules::machine::{STALLS, check_selector};

pub(super) fn check(checker: &Checker, report: &mut Report) -> ObjectSummary {
    let (object, mut summary) = checker.decode_object::<MachineSetSpec>(report);
    let spec = &object.spec;
    report.within(&STALLS, &spec.replicas, 0, i64::MAX);
    summary.machines = spec.replicas.if_present().map_or(1, |replicas| replicas.max(0));
    summary.has_replicas = spec.replicas.is_written();
    summary.annotated_bounds = capacity::bounds(&object.metadata.annotations);
    let makes = Makes::Set { lacks_replicas: spec.replicas.is_absent() };
    summary.declaration = checker.declare(makes, known_count(&spec.replicas, 1));
    if spec.template.is_absent() {
        let missing = if spec.is_absent() { spec.origin } else { spec.template.origin };
        report.missing(&STALLS, missing, "for a machine to be created");
        return summary;
    }
    let labels = &spec.template.metadata.labels;
    check_selector(&spec.selector, labels, report);
    if let Some((platform, node)) = machine::check_template(checker, labels, &spec.template.spec, &mut summary, report)
    {
        on_cloud!(platform, C => {
            machine::check_on::<C>(checker, &object.metadata.name, labels, node, &mut summary, report);
        });
    }
    summary.selector = SetSelector::new(&spec.selector, &summary.labels);
    capacity::check(&object.metadata.annotations, summary.dimensions, report);
    let accelerator = spec.template.spec.metadata.labels.text(ACCELERATOR_LABEL);
    summary.detail = accelerator.map(|kind| Box::new(Detail::Accelerator(kind.into())));
    summary
}
