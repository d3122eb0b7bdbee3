//! The annotations from which the autoscaler imagines a Node of a set that has none. The machine controller writes
//! them, so they need not be there, but it leaves alone those that are.

use super::rules::INEFFECTIVE;
use crate::finding::{Report, rules};
use crate::openshift::Dimensions;
use crate::yaml::{StringMap, Text};

rules! {
    CAPACITY = Warning "autoscaler-capacity" {
        finds: "A MachineSet's capacity annotation that does not parse, or that is not its machine type's.",
        breaks: "The set stays at zero, or grows for pods that do not fit it.",
        fix: "Remove the annotation; the machine controller writes the right one.",
    }
}

const CAPACITY_PREFIX: &str = "capacity.cluster-autoscaler.kubernetes.io/";
const BOUND_PREFIX: &str = "machine.openshift.io/cluster-api-autoscaler-node-group-";
const MIB: f64 = (1 << 20) as f64;

/// `dimensions` are those of the set's machine type, if they are known.
pub fn check(annotations: &StringMap, dimensions: Option<Dimensions>, report: &mut Report) {
    for (key, value) in annotations.iter().filter(|(_, value)| value.is_non_empty()) {
        let Some(name) = key.strip_prefix(CAPACITY_PREFIX) else { continue };
        let (is_valid, expected) = match name {
            "cpu" | "memory" | "ephemeral-disk" => (quantity(value).is_some(), "a quantity such as 4 or 16Gi"),
            "gpu-count" | "maxPods" => (value.parse::<u32>().is_ok(), "a whole number"),
            "labels" => (value.split(',').all(|label| label.contains('=')), "a list of key=value"),
            "taints" => (value.split(',').all(has_effect), "a list of key=value:Effect, such as a=b:NoSchedule"),
            _ => continue,
        };
        if !is_valid {
            report.add(&CAPACITY, value, format!("{value} is not {expected}, so the set may not scale from zero"));
        } else if let Some(dimensions) = dimensions {
            check_against_type(name, value, dimensions, report);
        }
    }
    check_bounds(annotations, report);
}

fn has_effect(taint: &str) -> bool {
    taint
        .rsplit_once(':')
        .is_some_and(|(_, effect)| ["NoSchedule", "PreferNoSchedule", "NoExecute"].contains(&effect.trim()))
}

fn check_against_type(name: &str, value: &Text, dimensions: Dimensions, report: &mut Report) {
    /// A Node has a little less than its type.
    const TOLERANCE: f64 = 0.15;
    let (real, shown) = match name {
        "cpu" => (dimensions.vcpus as f64, format!("{} vCPUs", dimensions.vcpus)),
        "memory" => (dimensions.memory_mib as f64 * MIB, format!("{} MiB", dimensions.memory_mib)),
        _ => return,
    };
    if quantity(value).is_some_and(|written| (written - real).abs() > real * TOLERANCE) {
        report.add(&CAPACITY, value, format!("is {value}, but the machine type has {shown}"));
    }
}

/// The least and the most machines, if the annotations give both, and the autoscaler would heed them.
pub fn bounds(annotations: &StringMap) -> Option<(u32, u32)> {
    if annotations.is_empty() {
        return None;
    }
    let bound = |name: &str| annotations.text(&format!("{BOUND_PREFIX}{name}"))?.parse::<u32>().ok();
    bound("min-size").zip(bound("max-size")).filter(|(least, most)| least <= most)
}

/// People write by hand what a MachineAutoscaler would.
fn check_bounds(annotations: &StringMap, report: &mut Report) {
    if annotations.is_empty() {
        return;
    }
    let bounds = ["min-size", "max-size"].map(|name| {
        let bound = annotations.get(&format!("{BOUND_PREFIX}{name}"))?.if_non_empty()?;
        let number = bound.parse::<u32>().ok();
        if number.is_none() {
            report.add(
                &INEFFECTIVE,
                bound,
                format!("{bound} is not a whole number, so the autoscaler passes over the set"),
            );
        }
        Some((bound, number?))
    });
    if let [Some((field, least)), Some((_, most))] = bounds
        && least > most
    {
        report.add(
            &INEFFECTIVE,
            field,
            format!("{least} is above the maximum, {most}, so the autoscaler passes over the set"),
        );
    }
}

/// A Kubernetes quantity.
fn quantity(text: &str) -> Option<f64> {
    const PREFIXES: &str = "kMGTPE";
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let number = digits.parse::<f64>().ok().filter(|number| number.is_finite() && *number >= 0.0)?;
    let power = |letter: char| PREFIXES.find(letter).map(|index| index as i32 + 1);
    let factor = match text[digits.len()..].chars().collect::<Vec<_>>()[..] {
        [] => 1.0,
        ['m'] => 0.001,
        ['K', 'i'] => 1024.0,
        [letter, 'i'] if letter != 'k' => 1024_f64.powi(power(letter)?),
        [letter] => 1000_f64.powi(power(letter)?),
        _ => return None,
    };
    Some(number * factor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_are_read_as_kubernetes_reads_them() {
        for (text, value) in [("4", 4.0), ("500m", 0.5), ("16Gi", 17_179_869_184.0), ("2k", 2000.0), ("1e3", 1000.0)] {
            assert_eq!(quantity(text), Some(value), "{text}");
        }
        for text in ["16GB", "16 Gi", "Gi", "2K", "2ki", "-1", "inf"] {
            assert_eq!(quantity(text), None, "{text}");
        }
    }
}
