//! A MachineAutoscaler or the ClusterAutoscaler by itself, and what is kept of it for the rules across objects.

use super::Checker;
use crate::check::autoscaling::{GpuLimit, Limit, Limits, Scaler};
use crate::check::summary::{Detail, ObjectSummary};
use crate::finding::Report;
use crate::openshift::autoscaling::{ClusterAutoscalerSpec, MachineAutoscalerSpec, rules};
use crate::yaml::Int;

pub(super) fn check_machine_autoscaler(checker: &Checker, report: &mut Report) -> ObjectSummary {
    let (object, mut summary) = checker.decode_object::<MachineAutoscalerSpec>(report);
    let spec = &object.spec;
    rules::check_machine_autoscaler(spec, report);
    let name = &spec.scale_target_ref.name;
    // A placeholder is the same value wherever it stands.
    if let Some(target) = report.node(name).filter(|_| !report.has_errors_at(&spec.scale_target_ref)) {
        let has_bounds =
            spec.min_replicas.is_present() && spec.max_replicas.is_present() && !report.has_errors_at(spec);
        summary.detail = Some(Box::new(Detail::Scaler(Scaler {
            target: name.with(target.text().to_owned()),
            target_at: report.locate(name),
            bounds: has_bounds.then(|| spec.min_replicas.value..=spec.max_replicas.value),
        })));
    }
    summary
}

pub(super) fn check_cluster_autoscaler(checker: &Checker, report: &mut Report) -> ObjectSummary {
    let (object, mut summary) = checker.decode_object::<ClusterAutoscalerSpec>(report);
    rules::check_cluster_autoscaler(&object.spec, report);
    let limits = &object.spec.resource_limits;
    // 0 means that there is none.
    let limit = |most: &Int| (most.value > 0).then(|| Limit { most: most.value, at: report.locate(most) });
    let gpus = limits.gpus.iter().filter(|gpu| gpu.kind.is_non_empty());
    let gpus =
        gpus.map(|gpu| GpuLimit { kind: gpu.kind.clone(), kind_at: report.locate(&gpu.kind), limit: limit(&gpu.max) });
    summary.detail = Some(Box::new(Detail::Limits(Limits {
        nodes: limit(&limits.max_nodes_total),
        cores: limit(&limits.cores.max),
        memory_gib: limit(&limits.memory.max),
        gpus: gpus.collect(),
    })));
    summary
}
