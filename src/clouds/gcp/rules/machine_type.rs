//! Machine types: whether they exist, where, and whether they are enough.

use std::borrow::Cow;

use super::disk::{self, Allowed};
use crate::clouds::gcp::Spec;
use crate::clouds::gcp::facts::{Facts, Type, TypeAnswer};
use crate::clouds::gcp::series::{Series, custom_dimensions};
use crate::finding::{Report, rules, suggest};
use crate::openshift::install_config::Architecture;
use crate::provider::sizes::{self, Needs};
use crate::provider::{MachineRequest, MachineType, zones};
use crate::yaml::Text;

rules! {
    NOT_FOUND = Error "gcp-type-not-found" {
        class: Reference,
        finds: "A machine type that no zone of the region has, or a custom shape that its series does not allow.",
        breaks: "The installer refuses it, or the Machine goes to Failed.",
        fix: "Use a type that the message suggests.",
    }
    NOT_IN_ZONE = Error "gcp-type-not-in-zone" {
        finds: "A machine type that the machine's zone does not offer.",
        breaks: "The installer refuses it, or the Machine goes to Failed.",
        fix: "Use the zones or one of the types that the message lists.",
    }
    TOO_SMALL = Error "gcp-type-too-small" {
        finds: "A type below 4 vCPUs and 15 GiB for the control plane, or 2 and 7.5 for a worker.",
        breaks: "The installer refuses it; a Node of that size cannot carry its load.",
        fix: "Use a type that the message suggests.",
    }
    ARCHITECTURE = Error "gcp-type-architecture" {
        finds: "A machine type of another architecture than its pool.",
        breaks: "The installer refuses it.",
        fix: "Use a type that the message suggests, or change the pool's `architecture`.",
    }
}

/// `zone` is the machine's, if that is known to exist. Returns the type, if it exists.
pub fn check<'f>(
    machine: &MachineRequest<Spec>,
    zone: Option<&Text>,
    facts: &'f Facts,
    report: &mut Report,
) -> Option<Cow<'f, Type>> {
    let Spec { machine_type: name, region, .. } = machine.spec;
    let offered = find(name, region, |like| alternatives(machine, like, facts), facts, report)?;
    let alternatives = || alternatives(machine, Some(&offered), facts);
    if let Some(too_small) = sizes::check_minimum::<Facts>(machine.role, name, &offered, report) {
        too_small.maybe_help(alternatives());
    }
    if let Some(wanted) = machine.architecture.filter(|wanted| wanted.is_present())
        && let Some(own) = Architecture::parse(&offered.architecture).filter(|own| *own != wanted.value)
    {
        let text = format!("machine type {name} is {}, but the pool is {}", own.name(), wanted.name());
        report.add(&ARCHITECTURE, name, text).related(wanted, "the pool's architecture").maybe_help(alternatives());
    }
    if let Some(zone) = zone.filter(|zone| !offered.is_open_in(zone)) {
        let open = usable_zones(&offered.zones, facts);
        let in_other_zones = (!open.is_empty()).then(|| format!("it is offered in {}", suggest::list(&open)));
        let help: Vec<String> = in_other_zones.into_iter().chain(alternatives()).collect();
        let (at, other) = zones::blame(name, zone, !open.is_empty());
        let draft = report.add(&NOT_IN_ZONE, at, format!("machine type {name} is not offered in zone {zone}"));
        draft.about(name).related(other, "chosen here").help(help.join("; "));
    }
    Some(offered)
}

/// Reports a type that does not exist, with the help that `alternatives` gives.
pub fn find<'f>(
    name: &Text,
    region: &str,
    alternatives: impl Fn(Option<&Type>) -> Option<String>,
    facts: &'f Facts,
    report: &mut Report,
) -> Option<Cow<'f, Type>> {
    let text = match report.require_fact(facts.machine_type(name.if_non_empty()?), "machine type", name)? {
        TypeAnswer::Offered(offered) => return Some(offered),
        TypeAnswer::Absent => format!("no zone of {region} has machine type {name}"),
        TypeAnswer::BadShape(why) => format!("machine type {name} is not a shape that its series allows: {why}"),
    };
    sizes::mend_swap(name, facts, report.add(&NOT_FOUND, name, text).about(name).maybe_help(alternatives(None)));
    None
}

/// Those of the `zones` that the project can use.
pub fn usable_zones<'z>(zones: impl IntoIterator<Item = &'z String>, facts: &Facts) -> Vec<&'z String> {
    let is_up = |zone: &&String| facts.locations.peek().is_none_or(|locations| locations.is_up(zone));
    zones.into_iter().filter(is_up).collect()
}

/// Types that would pass, nearest first: by name, and by dimensions where the type exists.
fn alternatives(machine: &MachineRequest<Spec>, like: Option<&Type>, facts: &Facts) -> Option<String> {
    let spec = machine.spec;
    let is_up = |zone: &Text| facts.locations.peek().is_some_and(|locations| locations.is_up(zone));
    let mut needs = Needs::of(machine, |zone| zone.is_written() && is_up(zone));
    // A manifest states no architecture, but its image has one.
    let of_series = Series::of(&spec.machine_type).architecture();
    needs.architecture = Some(machine.architecture.map_or(of_series, |of_pool| of_pool.value));
    let has_gpus = like.map_or(Series::of(&spec.machine_type).has_gpus(), |like| !like.gpus.is_empty());
    let takes_settings = |name: &str| {
        let series = Series::of(name);
        let Allowed::Types(allowed) = disk::allowed_with(machine, name) else { return false };
        let takes_disks = spec.disks.iter().all(|disk| allowed.contains(&disk.disk_type.as_str()));
        let needed_series = spec.confidential_compute.series(machine.release);
        let is_confidential = needed_series.is_none_or(|needed| needed.contains(&series.name));
        takes_disks && is_confidential && series.has_gpus() == has_gpus && (spec.gpus.is_empty() || series.name == "n1")
    };
    suggest(&needs, &spec.machine_type, like, takes_settings, facts)
}

/// `None` while the region's types are not known.
pub fn suggest(
    needs: &Needs,
    asked: &str,
    like: Option<&Type>,
    takes_settings: impl Fn(&str) -> bool,
    facts: &Facts,
) -> Option<String> {
    facts.all_types.get().ok()?;
    let mut fitting = needs.types_that_fit(facts, |listed| !usable_zones(&listed.zones, facts).is_empty());
    fitting.retain(|(name, other)| takes_settings(name) && like.is_none_or(|own| own.has_gpu() == other.has_gpu()));
    // A name that is like none says nothing of the size, and the smallest that fit are the safest guess.
    let is_near_one = suggest::misspelling_of(asked, fitting.iter().map(|(name, _)| *name)).is_some();
    let smallest = (!is_near_one).then(|| Type::minimum(needs.role));
    let dimensions = like.and_then(Type::dimensions).or(custom_dimensions(asked)).or(smallest);
    let names = sizes::nearest(fitting, asked, dimensions, Series::name_of);
    Some(if names.is_empty() {
        "no type of this region has all that is asked for, in all the zones and in this release".to_owned()
    } else {
        format!("types that fit, in all the zones: {}", suggest::list(names))
    })
}
