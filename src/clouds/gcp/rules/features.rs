//! GPUs and confidential computing, and what they ask of the rest of a machine.

use super::machine_type::usable_zones;
use crate::clouds::gcp::Spec;
use crate::clouds::gcp::facts::Facts;
use crate::clouds::gcp::provider_spec::{Gpu, Maintenance};
use crate::clouds::gcp::series::{Series, is_custom};
use crate::finding::{Report, rules, suggest};
use crate::yaml::Text;

rules! {
    GPU = Error "gcp-gpu" {
        finds: "GPUs that the machine type cannot take, that the zone lacks, or that are more than one machine can have.",
        breaks: "The webhook refuses the object, or the Machine goes to Failed.",
        fix: "Use an n1 type with `gpus`, or a type that comes with its GPUs and no `gpus`, in a zone that the message lists.",
    }
    MAINTENANCE = Error "gcp-host-maintenance" {
        finds: "A machine with GPUs or encrypted memory that is to migrate when its host is serviced.",
        breaks: "The installer or the webhook refuses it, or the instance is never created.",
        fix: "Set `onHostMaintenance: Terminate`.",
    }
    CONFIDENTIAL = Error "gcp-confidential-series" {
        finds: "Confidential computing on a machine series that lacks that technology.",
        breaks: "The installer or the webhook refuses it.",
        fix: "Use a series that the message lists.",
    }
}

/// The models that the machine controller can attach to an n1 type.
const ATTACHABLE_GPUS: [&str; 5] =
    ["nvidia-tesla-t4", "nvidia-tesla-p4", "nvidia-tesla-p100", "nvidia-tesla-v100", "nvidia-tesla-k80"];

/// What needs no cloud.
pub fn check_settings(spec: &Spec, report: &mut Report) {
    let Spec { machine_type: name, on_host_maintenance: maintenance, confidential_compute: confidential, .. } = spec;
    let series = Series::of(name);
    if let Some(needed) = confidential.series() {
        // `Migrate` is the default, and so counts as blank.
        if maintenance.is_blank() {
            let draft = report.add(&MAINTENANCE, maintenance, "must be Terminate with `confidentialCompute`");
            draft.related(confidential, "asked for here");
        }
        if name.is_present() && !needed.contains(&series.name) {
            let text = format!("machine type {name} cannot have `confidentialCompute: {:?}`", confidential.value);
            let help = format!("use series {}", suggest::alternatives(needed));
            report.add(&CONFIDENTIAL, name, text).related(confidential, "asked for here").help(help);
        }
    }
    let has_gpus = series.has_gpus() || !spec.gpus.is_empty();
    if has_gpus && maintenance.is_present() && maintenance.value == Maintenance::Migrate {
        report.add(&MAINTENANCE, maintenance, "must be Terminate, since a machine with GPUs cannot migrate");
    }
    if let Some(second) = spec.gpus.get(1) {
        report.add(&GPU, second, "is a second entry; a machine can have one model of GPU");
    }
    if let Some(gpu) = spec.gpus.first() {
        check_attachable(gpu, name, report);
    }
}

fn check_attachable(gpu: &Gpu, machine_type: &Text, report: &mut Report) {
    let Gpu { model, count } = gpu;
    report.within(&GPU, count, 0, i64::MAX);
    if !report.require_reference(&GPU, model, "") {
        return;
    }
    let series = Series::of(machine_type);
    if series.has_gpus() {
        report.add(&GPU, model, format!("machine type {machine_type} comes with its GPUs")).help("remove `gpus`");
    } else if machine_type.is_present() && (series.name != "n1" || is_custom(machine_type)) {
        let text = format!("GPUs cannot be added to machine type {machine_type}");
        report
            .add(&GPU, model, text)
            .related(machine_type, "the type")
            .help("use a listed n1 type, such as n1-standard-4");
    } else if !is_attachable(model) {
        let help = suggest::choices(model, "the models are", ATTACHABLE_GPUS);
        report.add(&GPU, model, format!("{model} cannot be added to an n1 type")).help(help).unresolved();
    }
}

fn is_attachable(model: &str) -> bool {
    ATTACHABLE_GPUS.contains(&model)
}

/// `zone` is the machine's, unless that has been reported.
pub fn check_gpus(spec: &Spec, zone: Option<&Text>, facts: &Facts, report: &mut Report) {
    let Some(Gpu { model, count }) = spec.gpus.first().map(|gpu| &gpu.value) else { return };
    let Some(zone) = zone.filter(|_| is_attachable(model)) else { return };
    let Some(most_by_zone) = report.require_fact(facts.gpus.get(model), "GPU", model) else { return };
    match most_by_zone.and_then(|by_zone| by_zone.get(zone.as_str())) {
        Some(most) if count.value > *most => {
            let text = format!("a machine can have at most {most} GPUs of model {model}");
            report.add(&GPU, count, text).help(format!("use {most} or fewer"));
        }
        Some(_) => {}
        None => {
            let zones = usable_zones(most_by_zone.into_iter().flat_map(|by_zone| by_zone.keys()), facts);
            let help = format!("of this region's zones, it is in {}", suggest::list(zones));
            let draft = report.add(&GPU, model, format!("GPU {model} is not offered in zone {zone}"));
            draft.about(zone).related(zone, "the zone").help(help);
        }
    }
}
