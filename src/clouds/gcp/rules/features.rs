//! GPUs, confidential computing and spot machines, and what they ask of the rest of a machine.

use super::machine_type::usable_zones;
use crate::clouds::gcp::facts::Facts;
use crate::clouds::gcp::provider_spec::{Gpu, Maintenance};
use crate::clouds::gcp::series::{CONFIDENTIAL_TECHNOLOGIES, Series, is_custom};
use crate::clouds::gcp::{Spec, defaults};
use crate::finding::{Report, rules, suggest};
use crate::openshift::machine_api::rules::machine::INEFFECTIVE;
use crate::provider::MachineRequest;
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
        finds: "Confidential computing on a machine series or in a release that lacks that technology.",
        breaks: "The installer or the webhook refuses it.",
        fix: "Use a series that the message lists.",
    }
    INTERRUPTIBLE = Warning "gcp-interruptible-control-plane" {
        finds: "A spot or preemptible control-plane machine.",
        breaks: "Google may stop all of them at once, and etcd with them.",
        fix: "Remove `preemptible` or `provisioningModel`.",
    }
}

/// The models that the machine controller can attach to an n1 type.
const ATTACHABLE_GPUS: [&str; 5] =
    ["nvidia-tesla-t4", "nvidia-tesla-p4", "nvidia-tesla-p100", "nvidia-tesla-v100", "nvidia-tesla-k80"];

/// What needs no cloud.
pub fn check_settings(machine: &MachineRequest<Spec>, report: &mut Report) {
    let spec = machine.spec;
    check_confidential(machine, report);
    check_interruptible(machine, report);
    let (name, maintenance) = (&spec.machine_type, &spec.on_host_maintenance);
    let series = Series::of(name);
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

fn check_confidential(machine: &MachineRequest<Spec>, report: &mut Report) {
    let Spec { machine_type: name, on_host_maintenance: maintenance, confidential_compute: technology, .. } =
        machine.spec;
    let Some(needed) = technology.series(machine.release) else { return };
    if maintenance.value != Maintenance::Terminate && !maintenance.is_unread() {
        let draft = report.add(&MAINTENANCE, maintenance, "must be Terminate with `confidentialCompute`");
        draft.related(technology, "asked for here");
    }
    if needed.is_empty() {
        let text = format!("{:?} needs OpenShift {} or later", technology.value, CONFIDENTIAL_TECHNOLOGIES);
        report.add(&CONFIDENTIAL, technology, text).help("use Enabled, with series n2d or c2d");
    } else if name.is_present() && !needed.contains(&Series::name_of(name)) {
        let text = format!("machine type {name} cannot have `confidentialCompute: {:?}`", technology.value);
        let help = format!("in OpenShift {}, use series {}", machine.release, suggest::alternatives(needed));
        report.add(&CONFIDENTIAL, name, text).related(technology, "asked for here").help(help);
    }
}

fn check_interruptible(machine: &MachineRequest<Spec>, report: &mut Report) {
    let Spec { preemptible, provisioning_model: model, .. } = machine.spec;
    if model.is_present() && machine.release < defaults::SPOT_MACHINES {
        let text =
            format!("is ignored before OpenShift {}, so the machine has the full price", defaults::SPOT_MACHINES);
        report.add(&INEFFECTIVE, model, text).help("use `preemptible: true`");
    } else if machine.role.is_control_plane() && machine.spec.is_interruptible() {
        let at = if preemptible.value { preemptible.origin } else { model.origin };
        report.add(&INTERRUPTIBLE, at, "lets Google stop this control-plane machine at any time");
    }
}

fn check_attachable(gpu: &Gpu, machine_type: &Text, report: &mut Report) {
    let Gpu { model, count } = gpu;
    if count.is_present() && ![1, 2, 4, 8].contains(&count.value) {
        report
            .add(&GPU, count, format!("a machine cannot have {count} GPUs"))
            .help("use 1, 2, 4 or, for some models, 8");
    }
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

/// `zone` is the machine's, if that is known to exist.
pub fn check_gpus(spec: &Spec, zone: Option<&Text>, facts: &Facts, report: &mut Report) {
    let Some(Gpu { model, count }) = spec.gpus.first().map(|gpu| &gpu.value) else { return };
    if !is_attachable(model) {
        return;
    }
    let Some(most_by_zone) = report.require_fact(facts.gpus.get(model), "GPU", model) else { return };
    let Some(zone) = zone else { return };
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
