//! Rules about one autoscaler by itself.

use super::{ACCELERATOR_LABEL, ClusterAutoscalerSpec, MachineAutoscalerSpec, ResourceLimits};
use crate::finding::{Report, rules};
use crate::openshift::Kind;
use crate::openshift::machine_api::is_duration;
use crate::openshift::machine_api::names::is_label_value;
use crate::yaml::{Int, Text};

rules! {
    REFUSED = Error "autoscaler-refused" {
        finds: "Bounds, limits or durations that the autoscaler's operator refuses.",
        breaks: "`oc apply` fails, or the object is stored and ignored.",
        fix: "Correct the field that the message names.",
    }
    TARGET = Error "autoscaler-target" {
        finds: "A target that is no MachineSet of the Machine API, or that the cluster does not have. Among files, a slip for a set's name and a second autoscaler on one set are warnings.",
        breaks: "The autoscaler is admitted, and does nothing.",
        fix: "Name a MachineSet of `machine.openshift.io/v1beta1`, once.",
    }
    INEFFECTIVE = Warning "autoscaler-ineffective" {
        finds: "Equal bounds, `replicas` outside the bounds, a GPU limit that matches no Node label, or a cluster without a ClusterAutoscaler.",
        breaks: "The set does not scale as it is written.",
        fix: "Do what the message says.",
    }
    CAPPED = Warning "autoscaler-capped" {
        finds: "A limit of the ClusterAutoscaler that is below what the sets and the control plane come to.",
        breaks: "The sets stop short of their maxima, in silence.",
        fix: "Raise the limit, or lower the maxima.",
    }
}

pub fn check_machine_autoscaler(spec: &MachineAutoscalerSpec, report: &mut Report) {
    let (least, most) = (&spec.min_replicas, &spec.max_replicas);
    if check_range(least, most, 1, report) && least.value == most.value {
        report
            .add(&INEFFECTIVE, most, "equals the minimum, so the autoscaler passes over the set")
            .related(least, "the minimum");
    }
    let target = &spec.scale_target_ref;
    if !report.require_present(target) {
        return;
    }
    report.require(&target.name);
    for (field, right) in
        [(&target.api_version, Kind::MachineSet.api_version()), (&target.kind, Kind::MachineSet.name())]
    {
        if report.require_as(&TARGET, field, "for the operator to find the set") && field.as_str() != right {
            report.add(&TARGET, field, format!("{field} cannot be scaled; it must be {right}"));
        }
    }
}

pub fn check_cluster_autoscaler(spec: &ClusterAutoscalerSpec, report: &mut Report) {
    check_limits(&spec.resource_limits, report);
    report.within(&REFUSED, &spec.log_verbosity, 0, i64::MAX);
    let down = &spec.scale_down;
    if down.is_present() {
        report.require_present(&down.enabled);
    }
    let delays = [&down.delay_after_add, &down.delay_after_delete, &down.delay_after_failure, &down.unneeded_time];
    for time in delays.into_iter().chain([&spec.scale_up.new_pod_scale_up_delay, &spec.max_node_provision_time]) {
        refuse_unless(time, is_duration(time), "a duration such as 10m; there is no unit for days", report);
    }
    let threshold = &down.utilization_threshold;
    let is_fraction =
        threshold.starts_with("0.") && threshold.parse::<f64>().is_ok_and(|share| share > 0.0 && share < 1.0);
    refuse_unless(threshold, is_fraction, "between 0 and 1, such as \"0.5\"", report);
    for (index, expander) in spec.expanders.iter().enumerate().filter(|(_, expander)| expander.is_present()) {
        if spec.expanders.iter().take(index).any(|earlier| earlier.is_present() && earlier == expander) {
            report.add(&REFUSED, expander, "stands twice in the list");
            break;
        }
    }
}

fn check_limits(limits: &ResourceLimits, report: &mut Report) {
    report.within(&REFUSED, &limits.max_nodes_total, 0, i64::MAX);
    for range in [&limits.cores, &limits.memory].into_iter().filter(|range| range.is_present()) {
        check_range(&range.min, &range.max, 0, report);
    }
    for gpu in limits.gpus.iter().filter(|gpu| gpu.is_present()) {
        check_range(&gpu.min, &gpu.max, 1, report);
        if report.require(&gpu.kind) && !is_label_value(&gpu.kind) {
            let text = format!("{} cannot be the value of a label, so this limits nothing", gpu.kind);
            let help = format!("label the sets' Nodes with {ACCELERATOR_LABEL}, and give that value here");
            report.add(&INEFFECTIVE, &gpu.kind, text).help(help);
        }
    }
}

/// Returns whether both bounds are there, and sound.
fn check_range(least: &Int, most: &Int, lowest_maximum: i64, report: &mut Report) -> bool {
    let has_least = report.require_present(least) && report.within(&REFUSED, least, 0, i64::MAX);
    let has_most = report.require_present(most) && report.within(&REFUSED, most, lowest_maximum, i64::MAX);
    let is_upside_down = has_least && has_most && least.value > most.value;
    if is_upside_down {
        report.add(&REFUSED, least, format!("{least} is above the maximum, {most}")).related(most, "the maximum");
    }
    has_least && has_most && !is_upside_down
}

fn refuse_unless(field: &Text, is_valid: bool, expected: &str, report: &mut Report) {
    if field.is_non_empty() && !is_valid {
        report.add(&REFUSED, field, format!("{field} is not allowed; it must be {expected}"));
    }
}
