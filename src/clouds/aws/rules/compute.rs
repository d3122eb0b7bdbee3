//! A machine's instance type, and how it fits the zones, the AMI and the pool.

use super::image;
use super::zones::open_zones;
use crate::clouds::aws::Spec;
use crate::clouds::aws::facts::{Facts, Image, InstanceType};
use crate::clouds::aws::provider_spec::{ConfidentialCompute, InterfaceType, MarketType, Tenancy};
use crate::finding::{Reason, Report, rules, suggest};
use crate::openshift::Dimensions;
use crate::openshift::install_config::Architecture;
use crate::openshift::install_config::rules::check_disk_size;
use crate::openshift::machine_api::rules::machine::REFUSED;
use crate::provider::sizes::{self, Needs};
use crate::provider::{MachineRequest, MachineType, zones};
use crate::yaml::{Origin, Text};

rules! {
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
    LACKS_FEATURE = Error "aws-instance-type-unsupported" {
        finds: "EFA, IPv6, spot or a Capacity Block on an instance type that does not have it.",
        breaks: "The launch is refused.",
        fix: "Use a type that has it, or do without.",
    }
}

/// `zones` are the usable zones that the machine may land in.
pub fn check(machine: &MachineRequest<Spec>, zones: &[Text], facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    let image = image::check(machine, facts, report);
    if let Some(size) = spec.root_volume().and_then(|volume| volume.volume_size.if_non_empty()) {
        check_disk_size(size, image.map_or(0, |image| image.root_gib.into()), report);
    }
    if machine.role.is_control_plane() && spec.placement.tenancy.value == Tenancy::Host {
        report.add(&REFUSED, &spec.placement.tenancy, "host is refused for a control-plane machine");
    }

    let name = &spec.instance_type;
    let answer = machine.look_up("instance type", name, |name| facts.instance_type(name), report);
    let image_architecture = image.and_then(|image| Architecture::parse(&image.architecture));
    if let Some(built_for) = image_architecture {
        check_image_architecture(machine, built_for, answer.flatten(), report);
    }
    let Some(found) = answer else { return };
    let architecture = machine.architecture.map(|pool| pool.value).or(image_architecture);
    let type_check = TypeCheck { machine, facts, architecture };
    let Some(found) = found else {
        let not_found = report.not_found(&TYPE_NOT_FOUND, "instance type", name, []);
        sizes::mend_swap(name, facts, not_found.maybe_help(type_check.alternatives(None)));
        return;
    };
    type_check.check_architecture(found, report);
    if let Some(too_small) = sizes::check_minimum::<Facts>(machine.role, name, found, report) {
        too_small.maybe_help(type_check.alternatives(None));
    }
    type_check.check_offered(found, zones, report);
    check_sev_snp(spec, found, image, report);
    check_features(spec, found, report);
}

fn check_features(spec: &Spec, found: &InstanceType, report: &mut Report) {
    let is_sold_as = |class: &str| found.usage_classes.as_ref().map(|all| all.iter().any(|one| one == class));
    let (interface, market, spot) = (&spec.network_interface_type, &spec.market_type, &spec.spot_market_options);
    if matches!(interface.value, InterfaceType::Efa) {
        require_feature(&spec.instance_type, "EFA", found.efa, interface.origin, report);
    }
    if market.value == MarketType::CapacityBlock {
        require_feature(&spec.instance_type, "Capacity Blocks", is_sold_as("capacity-block"), market.origin, report);
    } else if market.value == MarketType::Spot || spot.is_present() {
        let at = if spot.is_present() { spot.origin } else { market.origin };
        require_feature(&spec.instance_type, "spot", is_sold_as("spot"), at, report);
    }
}

/// For a type of a dual-stack cluster, unless it is unknown or has been reported.
pub fn check_ipv6(name: &Text, facts: &Facts, report: &mut Report) {
    if let Ok(Some(found)) = facts.instance_type(name) {
        require_feature(name, "IPv6", found.ipv6, name.origin, report);
    }
}

fn require_feature(name: &Text, feature: &str, has_it: Option<bool>, at: Origin, report: &mut Report) {
    let lookup = has_it.ok_or(Reason::Limitation("the facts do not say"));
    if report.optional_fact(lookup, format_args!("that instance type {name} supports {feature}")) == Some(false) {
        report
            .add(&LACKS_FEATURE, at, format!("instance type {name} does not support {feature}"))
            .related(name, "the type");
    }
}

fn check_image_architecture(
    machine: &MachineRequest<Spec>,
    built_for: Architecture,
    instance_type: Option<&InstanceType>,
    report: &mut Report,
) {
    let Some(pool) = machine.architecture.filter(|pool| pool.is_present()) else { return };
    // Then it is the pool that differs from both, and the finding about the type says so.
    let type_agrees_with_image = instance_type.is_some_and(|found| found.runs(built_for) == Some(true));
    if built_for != pool.value && !type_agrees_with_image {
        let id = &machine.spec.ami.id;
        let text = format!("AMI {id} is {}, but the {} pool is {}", built_for.name(), machine.role.base(), pool.name());
        report.add(&ARCHITECTURE, id, text);
    }
}

fn needs_sev_snp(spec: &Spec) -> bool {
    spec.cpu_options.confidential_compute.value == ConfidentialCompute::SevSnp
}

fn check_sev_snp(spec: &Spec, found: &InstanceType, image: Option<&Image>, report: &mut Report) {
    if !needs_sev_snp(spec) {
        return;
    }
    let setting = &spec.cpu_options.confidential_compute;
    if !found.sev_snp {
        let text = format!("instance type {} does not support AMD SEV-SNP", spec.instance_type);
        report.add(&ARCHITECTURE, setting, text);
    } else if image.is_some_and(|image| image.boot_mode.as_deref() == Some("legacy-bios")) {
        report.add(&ARCHITECTURE, setting, format!("AMD SEV-SNP needs UEFI, and AMI {} boots by BIOS", spec.ami.id));
    }
}

/// The checks of a type whose findings suggest other types.
struct TypeCheck<'a> {
    machine: &'a MachineRequest<'a, Spec>,
    facts: &'a Facts,
    /// The pool's, or else the AMI's.
    architecture: Option<Architecture>,
}

impl TypeCheck<'_> {
    fn check_architecture(&self, found: &InstanceType, report: &mut Report) {
        let Some(wanted) = self.architecture else { return };
        let name = &self.machine.spec.instance_type;
        // The webhook's default follows the cluster's architecture, which a manifest does not tell.
        let is_webhook_default = !name.is_written() && !self.machine.is_planned();
        if is_webhook_default || found.runs(wanted) != Some(false) {
            return;
        }
        let supported = found.architectures.iter().filter_map(|name| Architecture::parse(name));
        let supported = suggest::list(supported.map(Architecture::name));
        let (source, source_origin) = match self.machine.architecture {
            Some(pool) => ("the pool", pool.origin),
            None => ("its AMI", self.machine.spec.ami.id.origin),
        };
        let text = format!("instance type {name} is {supported}, but {source} is {}", wanted.name());
        let help = self.alternatives(Some(found));
        report.add(&ARCHITECTURE, name, text).related(source_origin, wanted.name()).maybe_help(help);
    }

    fn check_offered(&self, found: &InstanceType, zones: &[Text], report: &mut Report) {
        if let Some(why) = &found.why_no_zones {
            let name = &self.machine.spec.instance_type;
            report.unverified(format!("the zones of instance type {name}"), Reason::Failed(why.as_str().into()), name);
            return;
        }
        if found.zones.is_empty() {
            let name = &self.machine.spec.instance_type;
            let text = format!("instance type {name} is offered in no zone of {}", self.machine.spec.region());
            report.add(&NOT_OFFERED, name, text).about(name).maybe_help(self.alternatives(Some(found)));
            return;
        }
        for zone in zones.iter().filter(|zone| !found.is_open_in(zone)) {
            self.report_not_offered(found, zone, report);
        }
    }

    fn report_not_offered(&self, found: &InstanceType, zone: &Text, report: &mut Report) {
        let name = &self.machine.spec.instance_type;
        let pool_zones = self.machine.pool_zones;
        // With the zones left open, or all of them lacking it, the type is what to change.
        let all_lack_it = pool_zones.len() > 1 && !pool_zones.iter().any(|zone| found.is_open_in(zone));
        let (to_edit, other) = zones::blame(name, zone, zone.is_written() && !all_lack_it);

        // One finding names all the zones that its field stands for.
        let shares_finding = |peer: &Text| to_edit.origin == name.origin || peer == zone || peer.origin == zone.origin;
        let lacking =
            pool_zones.iter().filter(|peer| peer.is_non_empty() && !found.is_open_in(peer) && shares_finding(peer));
        let text =
            format!("instance type {name} is not offered in {}", suggest::list(lacking.map(|zone| zone.as_str())));

        let mut help = format!("it is offered in {}", self.zones_to_suggest(found));
        if let Some(types) = self.alternatives(Some(found)) {
            help = format!("{help}; {types}");
        }
        report.add(&NOT_OFFERED, to_edit, text).about(name).related(other, "chosen here").help(help);
    }

    /// The type's zones that the machine could move to, or else all of its zones.
    fn zones_to_suggest(&self, found: &InstanceType) -> String {
        let mut open = open_zones(self.machine, self.facts);
        open.retain(|zone| found.is_open_in(zone));
        if open.is_empty() { suggest::list(&found.zones) } else { suggest::list(open) }
    }

    /// Types that would pass, nearest first: by name, and by size if they should be `sized_like` another.
    fn alternatives(&self, sized_like: Option<&InstanceType>) -> Option<String> {
        let spec = self.machine.spec;
        let zone_exists = |zone: &Text| self.facts.peek_zone(zone).is_some();
        let needs = Needs { architecture: self.architecture, ..Needs::of(self.machine, zone_exists) };
        let needs = needs.like(self.facts.instance_type(&spec.instance_type).ok().flatten());
        let is_eligible = |other: &InstanceType| !other.is_barred() && (other.sev_snp || !needs_sev_snp(spec));
        let fitting = needs.types_that_fit(self.facts, is_eligible);
        let type_exists = self.facts.all_types.peek()?.contains_key(&spec.instance_type.value);
        let dimensions = match sized_like {
            Some(model) => model.dimensions(),
            // A type that exists but is not to be matched is too small, so the smallest come first.
            None if type_exists => Some(Dimensions::default()),
            None => None,
        };
        let names =
            sizes::nearest(fitting, &spec.instance_type, dimensions, |name| name.split('.').next().unwrap_or(name));
        if names.is_empty() {
            return None;
        }
        Some(format!("types that fit, in all the zones: {}", suggest::list(names)))
    }
}
