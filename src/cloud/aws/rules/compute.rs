//! Regions, zones, instance types and AMIs, and how they fit together.

use super::network::{check_filters, lead, zones_of_subnet};
use crate::cloud::aws::facts::{Facts, Image, InstanceType, Zone};
use crate::cloud::aws::provider_spec::{ConfidentialCompute, Tenancy};
use crate::cloud::aws::{Spec, defaults};
use crate::facts::NOT_ASKED;
use crate::finding::{Report, rules, suggest};
use crate::install_config::Architecture;
use crate::install_config::rules::check_disk_size;
use crate::machine_api::rules::machine::REFUSED;
use crate::plan::{Request, Role};
use crate::source::Text;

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
    if region.is_invalid() {
        return false;
    }
    if !defaults::is_region_name(region) {
        report.add(&REGION_NOT_FOUND, region, format!("{region} is not a region's name, such as us-east-1"));
        return false;
    }
    // A region that does not exist shows only as a failed call.
    let failed = facts.zones.get().map_or_else(|why| why.0 != NOT_ASKED, Vec::is_empty);
    let Some(regions) = (failed && region.is_given()).then(|| facts.regions.get().ok()).flatten() else { return true };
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
pub fn check(machine: &Request<Spec>, facts: &Facts, report: &mut Report) -> bool {
    let named = &machine.spec.placement.availability_zone;
    if !named.is_blank() {
        let usable = named.is_given() && check_zone(machine, named, facts, report);
        check_in_zones(machine, if usable { std::slice::from_ref(named) } else { &[] }, facts, report);
        return usable;
    }
    let mut zones = zones_of_subnet(machine, facts, report);
    // A subnet proves that its zone exists, so the list of zones is not needed.
    if facts.zones.peek().is_some() {
        zones.retain(|zone| check_zone(machine, zone, facts, report));
    }
    check_in_zones(&Request { pool_zones: &zones, ..*machine }, &zones, facts, report);
    false
}

/// `zones` are the usable zones that the machine may land in.
fn check_in_zones(machine: &Request<Spec>, zones: &[Text], facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    let image = check_image(machine, facts, report);
    if let Some(volume) = spec.root_volume().filter(|volume| volume.volume_size.is_given()) {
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
    let advice = Advice { machine, facts, architecture: wanted };
    match found {
        Some(found) => check_type(&advice, found, image, zones, report),
        None => _ = report.not_found(&TYPE_NOT_FOUND, "instance type", name, []).maybe_help(advice.alternatives(None)),
    }
}

/// Where the type agrees with the AMI, it is the pool that differs from both, and `check_type` says so.
fn check_image_architecture(
    machine: &Request<Spec>,
    image: Option<&Image>,
    kind: Option<&InstanceType>,
    report: &mut Report,
) {
    let (id, built_for) = (&machine.spec.ami.id, image.and_then(|image| Architecture::parse(&image.architecture)));
    let Some((built_for, pool)) = built_for.zip(machine.architecture.filter(|pool| pool.is_set())) else { return };
    if built_for != pool.value && !kind.is_some_and(|kind| kind.runs(built_for)) {
        let text = format!("AMI {id} is {}, but the {} pool is {}", built_for.name(), machine.role.base(), pool.name());
        report.add(&ARCHITECTURE, id, text);
    }
}

/// The zones that the machine could move to. A pool keeps to edge zones or to the others.
fn open_zones<'f>(machine: &Request<Spec>, facts: &'f Facts) -> Vec<&'f str> {
    let own_kind = |zone: &&Zone| !machine.is_planned() || zone.is_edge() == (machine.role == Role::Edge);
    let usable = facts.zones.get().into_iter().flatten().filter(|zone| zone.is_usable()).filter(own_kind);
    let mut names: Vec<&str> = usable.map(|zone| zone.name.as_str()).collect();
    let offered = machine.spec.instance_type.given().and_then(|kind| offered_zones(kind, facts)).unwrap_or_default();
    if offered.iter().any(|zone| names.contains(&zone.as_str())) {
        names.retain(|name| offered.iter().any(|zone| zone == name));
    }
    names
}

fn check_zone(machine: &Request<Spec>, zone: &Text, facts: &Facts, report: &mut Report) -> bool {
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
    let Some(zones) = report.need(facts.zones.get(), "zone", zone) else { return false };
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

fn check_image<'f>(machine: &Request<Spec>, facts: &'f Facts, report: &mut Report) -> Option<&'f Image> {
    let (ami, region) = (&machine.spec.ami, machine.spec.region());
    if ami.id.is_blank() && check_filters(&AMI_NOT_FOUND, "AMI", ami, report) {
        let values = ami.filters.iter().flat_map(|filter| filter.values.iter());
        if let Some(value) = values.chain(lead(ami)).find_map(|value| machine.existing(value)) {
            report.unverified(
                format!("the AMI with {value}"),
                "shiftvet looks AMIs up by `id` only",
                true,
                value.origin,
            );
        }
    }
    let id = ami.id.given()?;
    // The release's own image is the installer's word, and a recording need not have it.
    let found = match id.is_written() {
        true => report.need(facts.images.get(id), "AMI", id)?,
        false => report.consult(facts.images.get(id), format_args!("the release's AMI {id}"))?,
    };
    let fault = match found {
        Some(image) if image.state == "available" => return Some(image),
        Some(image) => format!("is {}, not available", image.state),
        None => format!("does not exist in {region}, or is not shared with this account"),
    };
    report.add(&AMI_NOT_FOUND, id, format!("AMI {id} {fault}")).warning_if(!id.is_written());
    None
}

fn check_type(advice: &Advice, found: &InstanceType, image: Option<&Image>, zones: &[Text], report: &mut Report) {
    let machine = advice.machine;
    let (spec, name) = (machine.spec, &machine.spec.instance_type);
    // The webhook's default follows the cluster's architecture, which a manifest does not tell.
    let certain = name.is_written() || machine.is_planned();
    if let Some(wanted) = advice.architecture.filter(|wanted| certain && !found.runs(*wanted)) {
        let own =
            suggest::list(found.architectures.iter().filter_map(|it| Architecture::parse(it)).map(Architecture::name));
        let (other, at) =
            machine.architecture.map_or(("its AMI", spec.ami.id.origin), |pool| ("the pool", pool.origin));
        let draft =
            report.add(&ARCHITECTURE, name, format!("instance type {name} is {own}, but {other} is {}", wanted.name()));
        draft.related(at, wanted.name()).maybe_help(advice.alternatives(Some(found)));
    }
    if let Some(reason) = machine.role.shortfall(found.vcpus.into(), found.memory_mib) {
        report.add(&TOO_SMALL, name, format!("instance type {name} {reason}")).maybe_help(advice.alternatives(None));
    }
    if found.zones.is_empty() {
        let text = format!("instance type {name} is offered in no zone of {}", spec.region());
        report.add(&NOT_OFFERED, name, text).about(name).maybe_help(advice.alternatives(Some(found)));
    } else {
        for zone in zones.iter().filter(|zone| !found.zones.contains(zone)) {
            report_not_offered(advice, found, zone, report);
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

fn report_not_offered(advice: &Advice, found: &InstanceType, zone: &Text, report: &mut Report) {
    let (machine, name) = (advice.machine, &advice.machine.spec.instance_type);
    let mut open = open_zones(machine, advice.facts);
    open.retain(|name| found.zones.iter().any(|zone| zone == name));
    let elsewhere =
        format!("it is offered in {}", if open.is_empty() { suggest::list(&found.zones) } else { suggest::list(open) });
    let help = advice.alternatives(Some(found)).map_or(elsewhere.clone(), |types| format!("{elsewhere}; {types}"));
    // With the zones left open, or all of them lacking it, the type is what to change.
    let nowhere = !machine.pool_zones.iter().any(|zone| found.zones.contains(zone)) && machine.pool_zones.len() > 1;
    let (at, other) = if name.is_written() && (nowhere || !zone.is_written()) { (name, zone) } else { (zone, name) };
    let lacking = machine
        .pool_zones
        .iter()
        .filter(|peer| peer.is_given() && !found.zones.contains(peer))
        .filter(|peer| at.origin == name.origin || *peer == zone || peer.origin == zone.origin);
    let text = format!("instance type {name} is not offered in {}", suggest::list(lacking.map(|zone| zone.as_str())));
    report.add(&NOT_OFFERED, at, text).about(name).related(other, "chosen here").help(help);
}

impl InstanceType {
    fn runs(&self, architecture: Architecture) -> bool {
        self.architectures.iter().any(|name| Architecture::parse(name) == Some(architecture))
    }
}

struct Advice<'a> {
    machine: &'a Request<'a, Spec>,
    facts: &'a Facts,
    architecture: Option<Architecture>,
}

impl Advice<'_> {
    /// Types that would pass, nearest first: by name, and by size where the size was right.
    fn alternatives(&self, like: Option<&InstanceType>) -> Option<String> {
        let (machine, name) = (self.machine, &self.machine.spec.instance_type);
        let real = |zone: &&Text| self.facts.zones.peek().is_some_and(|all| all.iter().any(|it| it.name == zone.value));
        let passes = |it: &InstanceType| {
            machine.role.shortfall(it.vcpus.into(), it.memory_mib).is_none()
                && self.architecture.is_none_or(|wanted| it.runs(wanted))
                && (it.sev_snp || machine.spec.cpu_options.confidential_compute.value != ConfidentialCompute::SevSnp)
                && !it.zones.is_empty()
                && machine.pool_zones.iter().filter(real).all(|zone| it.zones.contains(zone))
        };
        let all = self.facts.all_types.get().ok()?;
        let mut names =
            suggest::by_likeness(name, all.iter().filter(|(_, it)| passes(it)).map(|(name, _)| name.as_str()));
        if let Some((vcpus, memory)) = like.map(|it| (it.vcpus, it.memory_mib)).or(all.get(&name.value).map(|_| (0, 0)))
        {
            let family = name.split('.').next();
            names.sort_by_key(|other| {
                all.get(*other).map(|it| {
                    (other.split('.').next() != family, it.vcpus.abs_diff(vcpus), it.memory_mib.abs_diff(memory))
                })
            });
        }
        names.truncate(3);
        (!names.is_empty()).then(|| format!("types that fit, in all the zones: {}", suggest::list(names)))
    }
}
