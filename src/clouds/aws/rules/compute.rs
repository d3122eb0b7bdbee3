//! Regions, zones, instance types and AMIs, and how they fit together.

use super::network::{check_filters, lead, zones_of_subnet};
use crate::clouds::aws::facts::{Facts, Image, InstanceType, Zone};
use crate::clouds::aws::provider_spec::{ConfidentialCompute, Tenancy};
use crate::clouds::aws::{Spec, defaults};
use crate::finding::{Reason, Report, rules, suggest};
use crate::openshift::install_config::Architecture;
use crate::openshift::install_config::rules::check_disk_size;
use crate::openshift::machine_api::rules::machine::REFUSED;
use crate::openshift::{Dimensions, Role};
use crate::provider::sizes::{self, Needs};
use crate::provider::{MachineRequest, MachineType, zones};
use crate::yaml::Text;

rules! {
    REGION_NOT_FOUND = Error "aws-region-not-found" {
        class: Reference,
        finds: "A region that does not exist, or that the account has not enabled.",
        breaks: "Nothing can be created there.",
        fix: "Correct the name, or enable the region.",
    }
    ZONE_NOT_FOUND = Error "aws-zone-not-found" {
        class: Reference,
        finds: "A zone that is not in the region, is not open to the account, or has none of the cluster's subnets.",
        breaks: "The installer refuses it, or the Machine goes to Failed.",
        fix: "Use one of the zones that the message lists.",
    }
    TYPE_NOT_FOUND = Error "aws-instance-type-not-found" {
        class: Reference,
        finds: "An instance type that the region does not have. Letter case matters.",
        breaks: "The instance is never launched.",
        fix: "Use the type that the message suggests.",
    }
    NOT_OFFERED = Error "aws-zone-not-offered" {
        finds: "An instance type that a zone does not offer, be it the bootstrap's or a spare failure domain.",
        breaks: "The launch fails after the network has been built, or when a machine is next replaced.",
        fix: "Use the zones that offer it, or a type that all the zones offer.",
    }
    TOO_SMALL = Error "aws-instance-type-too-small" {
        finds: "A type below 4 vCPUs and 16 GiB for the control plane, or 2 and 8 for a worker.",
        breaks: "The installer refuses it; a Node of that size cannot carry its load.",
        fix: "Use the type that the message suggests.",
    }
    ARCHITECTURE = Error "aws-architecture" {
        finds: "An instance type, AMI and pool that are not of one architecture, or confidential computing that one of them lacks.",
        breaks: "The launch is refused, or the machine cannot run the release.",
        fix: "Make them agree.",
    }
    AMI_NOT_FOUND = Error "aws-ami-not-found" {
        class: Reference,
        finds: "An AMI that does not exist in the region, is not shared with the account, or is not available. For the release's own AMI this is a warning.",
        breaks: "The instance is never launched.",
        fix: "Use an AMI of this region, or leave `amiID` out.",
    }
}

/// The zones that offer a type: none if there is no such type. `None` while that is not known.
pub fn offered_zones<'f>(name: &str, facts: &'f Facts) -> Option<&'f [String]> {
    // An unreadable type has no name to ask about.
    let name = Some(name).filter(|name| !name.is_empty())?;
    Some(facts.instance_type(name).ok()?.map_or(&[], |found| found.zones.as_slice()))
}

/// Returns whether it is worth asking about anything else.
pub fn check_region(region: &Text, facts: &Facts, report: &mut Report) -> bool {
    if region.is_unread() {
        return false;
    }
    if !defaults::is_region_name(region) {
        report.add(&REGION_NOT_FOUND, region, format!("{region} is not a region's name, such as us-east-1"));
        return false;
    }
    // A region that does not exist shows only as a failed call.
    let region_is_silent = match facts.zones.get() {
        Ok(zones) => zones.is_empty(),
        Err(reason) => matches!(reason, Reason::Failed(_)),
    };
    if !region_is_silent || !region.is_non_empty() {
        return true;
    }
    let Ok(regions) = facts.regions.get() else { return true };
    match regions.get(&region.value) {
        Some(true) => return true,
        Some(false) => {
            report.add(&REGION_NOT_FOUND, region, format!("region {region} is not enabled for this account"))
        }
        None => report.not_found(&REGION_NOT_FOUND, "region", region, regions.keys().map(String::as_str)),
    };
    false
}

/// Returns whether the machine names a zone that is known to be usable.
pub fn check(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) -> bool {
    let named = &machine.spec.placement.availability_zone;
    if !named.is_blank() {
        let usable = named.is_non_empty() && check_zone(machine, named, facts, report);
        check_in_zones(machine, if usable { std::slice::from_ref(named) } else { &[] }, facts, report);
        return usable;
    }
    let mut zones = zones_of_subnet(machine, facts, report);
    // A subnet proves that its zone exists, so the list of zones is not needed.
    if facts.zones.peek().is_some() {
        zones.retain(|zone| check_zone(machine, zone, facts, report));
    }
    check_in_zones(&MachineRequest { pool_zones: &zones, ..*machine }, &zones, facts, report);
    false
}

/// `zones` are the usable zones that the machine may land in.
fn check_in_zones(machine: &MachineRequest<Spec>, zones: &[Text], facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    let image = check_image(machine, facts, report);
    if let Some(volume) = spec.root_volume().filter(|volume| volume.volume_size.is_non_empty()) {
        check_disk_size(&volume.volume_size, image.map_or(0, |image| image.root_gib.into()), report);
    }
    if machine.role.is_control_plane() && spec.placement.tenancy.value == Tenancy::Host {
        report.add(&REFUSED, &spec.placement.tenancy, "host is refused for a control-plane machine");
    }
    let name = &spec.instance_type;
    let found = machine.look_up("instance type", name, |name| facts.instance_type(name), report);
    check_image_architecture(machine, image, found.flatten(), report);
    let Some(found) = found else { return };
    let wanted = machine.architecture.map(|pool| pool.value).or_else(|| Architecture::parse(&image?.architecture));
    let suggestions = Suggestions { machine, facts, architecture: wanted };
    match found {
        Some(found) => check_type(&suggestions, found, image, zones, report),
        None => {
            _ = report.not_found(&TYPE_NOT_FOUND, "instance type", name, []).maybe_help(suggestions.alternatives(None))
        }
    }
}

/// Where the type agrees with the AMI, it is the pool that differs from both, and `check_type` says so.
fn check_image_architecture(
    machine: &MachineRequest<Spec>,
    image: Option<&Image>,
    kind: Option<&InstanceType>,
    report: &mut Report,
) {
    let (id, built_for) = (&machine.spec.ami.id, image.and_then(|image| Architecture::parse(&image.architecture)));
    let Some((built_for, pool)) = built_for.zip(machine.architecture.filter(|pool| pool.is_present())) else { return };
    if built_for != pool.value && kind.and_then(|kind| kind.runs(built_for)) != Some(true) {
        let text = format!("AMI {id} is {}, but the {} pool is {}", built_for.name(), machine.role.base(), pool.name());
        report.add(&ARCHITECTURE, id, text);
    }
}

/// The zones that the machine could move to. A pool keeps to edge zones or to the others.
fn open_zones<'f>(machine: &MachineRequest<Spec>, facts: &'f Facts) -> Vec<&'f str> {
    let own_kind = |zone: &&Zone| !machine.is_planned() || zone.is_edge() == (machine.role == Role::Edge);
    let usable = facts.zones.get().into_iter().flatten().filter(|zone| zone.is_usable()).filter(own_kind);
    let mut names: Vec<&str> = usable.map(|zone| zone.name.as_str()).collect();
    let offered =
        machine.spec.instance_type.if_non_empty().and_then(|kind| offered_zones(kind, facts)).unwrap_or_default();
    if offered.iter().any(|zone| names.contains(&zone.as_str())) {
        names.retain(|name| offered.iter().any(|zone| zone == name));
    }
    names
}

fn check_zone(machine: &MachineRequest<Spec>, zone: &Text, facts: &Facts, report: &mut Report) -> bool {
    let region = &machine.spec.placement.region;
    let usable = || open_zones(machine, facts);
    if !zone.starts_with(region.as_str()) {
        let help = facts.zones.peek().map(|_| format!("its zones for this machine are {}", suggest::list(usable())));
        report
            .add(&ZONE_NOT_FOUND, zone, format!("zone {zone} is not in region {region}"))
            .related(region, "the region")
            .maybe_help(help);
        return false;
    }
    let Some(zones) = report.require_fact(facts.zones.get(), "zone", zone) else { return false };
    match zones.iter().find(|it| it.name == zone.value) {
        Some(found) if found.is_usable() => return true,
        Some(found) if found.opted_in => report
            .add(&ZONE_NOT_FOUND, zone, format!("zone {zone} is not available"))
            .help(format!("available: {}", suggest::list(usable()))),
        Some(found) => report
            .add(&ZONE_NOT_FOUND, zone, format!("the account has not opted in to zone {zone}"))
            .help(format!("opt in to the zone group {}", found.group)),
        None => report.not_found(&ZONE_NOT_FOUND, "zone", zone, []).help(suggest::choices(
            zone,
            "this machine can use",
            usable(),
        )),
    };
    false
}

fn check_image<'f>(machine: &MachineRequest<Spec>, facts: &'f Facts, report: &mut Report) -> Option<&'f Image> {
    let (ami, region) = (&machine.spec.ami, machine.spec.region());
    if ami.id.is_blank() && check_filters(&AMI_NOT_FOUND, "AMI", ami, report) {
        let values = ami.filters.iter().flat_map(|filter| filter.values.iter());
        if let Some(value) = values.chain(lead(ami)).find_map(|value| machine.existing(value)) {
            report.unverified(
                format!("the AMI with {value}"),
                Reason::Limitation("shiftvet looks AMIs up by `id` only"),
                value.origin,
            );
        }
    }
    let id = ami.id.if_non_empty()?;
    // The release's own image is the installer's word, and a recording need not have it.
    let found = match id.is_written() {
        true => report.require_fact(facts.images.get(id), "AMI", id)?,
        false => report.optional_fact(facts.images.get(id), format_args!("the release's AMI {id}"))?,
    };
    let fault = match found {
        Some(image) if image.state == "available" => return Some(image),
        Some(image) => format!("is {}, not available", image.state),
        None => format!("does not exist in {region}, or is not shared with this account"),
    };
    report.add(&AMI_NOT_FOUND, id, format!("AMI {id} {fault}")).warning_if(!id.is_written());
    None
}

fn check_type(
    suggestions: &Suggestions,
    found: &InstanceType,
    image: Option<&Image>,
    zones: &[Text],
    report: &mut Report,
) {
    let machine = suggestions.machine;
    let (spec, name) = (machine.spec, &machine.spec.instance_type);
    // The webhook's default follows the cluster's architecture, which a manifest does not tell.
    let certain = name.is_written() || machine.is_planned();
    if let Some(wanted) = suggestions.architecture.filter(|wanted| certain && found.runs(*wanted) == Some(false)) {
        let own =
            suggest::list(found.architectures.iter().filter_map(|it| Architecture::parse(it)).map(Architecture::name));
        let (other, at) =
            machine.architecture.map_or(("its AMI", spec.ami.id.origin), |pool| ("the pool", pool.origin));
        let draft =
            report.add(&ARCHITECTURE, name, format!("instance type {name} is {own}, but {other} is {}", wanted.name()));
        draft.related(at, wanted.name()).maybe_help(suggestions.alternatives(Some(found)));
    }
    if let Some(too_small) = sizes::check_minimum::<Facts>(machine.role, name, found, report) {
        too_small.maybe_help(suggestions.alternatives(None));
    }
    if found.zones.is_empty() {
        let text = format!("instance type {name} is offered in no zone of {}", spec.region());
        report.add(&NOT_OFFERED, name, text).about(name).maybe_help(suggestions.alternatives(Some(found)));
    } else {
        for zone in zones.iter().filter(|zone| !found.zones.contains(zone)) {
            report_not_offered(suggestions, found, zone, report);
        }
    }
    let confidential = &spec.cpu_options.confidential_compute;
    if confidential.value == ConfidentialCompute::SevSnp && !found.sev_snp {
        report.add(&ARCHITECTURE, confidential, format!("instance type {name} does not support AMD SEV-SNP"));
    } else if confidential.value == ConfidentialCompute::SevSnp
        && image.is_some_and(|image| image.boot_mode.as_deref() == Some("legacy-bios"))
    {
        report.add(
            &ARCHITECTURE,
            confidential,
            format!("AMD SEV-SNP needs UEFI, and AMI {} boots by BIOS", spec.ami.id),
        );
    }
}

fn report_not_offered(suggestions: &Suggestions, found: &InstanceType, zone: &Text, report: &mut Report) {
    let (machine, name) = (suggestions.machine, &suggestions.machine.spec.instance_type);
    let mut open = open_zones(machine, suggestions.facts);
    open.retain(|name| found.zones.iter().any(|zone| zone == name));
    let elsewhere =
        format!("it is offered in {}", if open.is_empty() { suggest::list(&found.zones) } else { suggest::list(open) });
    let help = suggestions.alternatives(Some(found)).map_or(elsewhere.clone(), |types| format!("{elsewhere}; {types}"));
    // With the zones left open, or all of them lacking it, the type is what to change.
    let nowhere = !machine.pool_zones.iter().any(|zone| found.zones.contains(zone)) && machine.pool_zones.len() > 1;
    let (at, other) = zones::blame(name, zone, zone.is_written() && !nowhere);
    let lacking = machine
        .pool_zones
        .iter()
        .filter(|peer| peer.is_non_empty() && !found.zones.contains(peer))
        .filter(|peer| at.origin == name.origin || *peer == zone || peer.origin == zone.origin);
    let text = format!("instance type {name} is not offered in {}", suggest::list(lacking.map(|zone| zone.as_str())));
    report.add(&NOT_OFFERED, at, text).about(name).related(other, "chosen here").help(help);
}

struct Suggestions<'a> {
    machine: &'a MachineRequest<'a, Spec>,
    facts: &'a Facts,
    architecture: Option<Architecture>,
}

impl Suggestions<'_> {
    /// Types that would pass, nearest first: by name, and by size where the size was right.
    fn alternatives(&self, like: Option<&InstanceType>) -> Option<String> {
        let spec = self.machine.spec;
        let exists =
            |zone: &Text| self.facts.zones.peek().is_some_and(|all| all.iter().any(|known| known.name == zone.value));
        let needs = Needs { architecture: self.architecture, ..Needs::of(self.machine, exists) };
        let needs_sev_snp = spec.cpu_options.confidential_compute.value == ConfidentialCompute::SevSnp;
        let fitting =
            needs.types_that_fit(self.facts, |other| !other.zones.is_empty() && (other.sev_snp || !needs_sev_snp));
        // A type that exists but is not to be matched is too small, so the smallest come first.
        let is_listed = self.facts.all_types.peek()?.contains_key(&spec.instance_type.value);
        let dimensions = like.and_then(MachineType::dimensions).or(is_listed.then(Dimensions::default));
        let names =
            sizes::nearest(fitting, &spec.instance_type, dimensions, |name| name.split('.').next().unwrap_or(name));
        (!names.is_empty()).then(|| format!("types that fit, in all the zones: {}", suggest::list(names)))
    }
}
