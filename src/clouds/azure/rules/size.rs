//! VM sizes: whether the subscription may use them, where, and for what.

use std::collections::BTreeMap;

use super::zone::{check_ultra_zone, check_zone, check_zone_exists};
use crate::clouds::azure::Spec;
use crate::clouds::azure::facts::{Facts, Size};
use crate::clouds::azure::provider_spec::SecurityType;
use crate::finding::{Reason, Report, rules, suggest};
use crate::openshift::install_config::{Architecture, Toggle};
use crate::provider::sizes::{self, Needs};
use crate::provider::{MachineRequest, MachineType};
use crate::yaml::{Origin, Text};

rules! {
    NOT_FOUND = Error "azure-size-not-found" {
        class: Reference,
        finds: "A VM size that the region does not list.",
        breaks: "The installer refuses it, or the Machine goes to Failed.",
        fix: "Use a size that the message suggests.",
    }
    RESTRICTED = Error "azure-size-restricted" {
        finds: "A size that is listed, but closed to the subscription in the region or the zone.",
        breaks: "SkuNotAvailable, after network, storage and DNS have been built.",
        fix: "Use the open zones or another size, or ask Azure support for access.",
    }
    TOO_SMALL = Error "azure-size-too-small" {
        finds: "A size below 4 vCPUs and 16 GiB for the control plane, or 2 and 8 for a worker.",
        breaks: "The installer refuses it; a Node of that size cannot carry its load.",
        fix: "Use a size that the message suggests.",
    }
    INCAPABLE = Error "azure-size-capability" {
        finds: "A size that lacks what is asked of it: the architecture, premium or Ultra disks, accelerated networking, encryption at host, trusted launch or confidential computing.",
        breaks: "The VM is never created, or cannot run the release.",
        fix: "Use a size that the message suggests, or drop the feature.",
    }
}

/// Families that the installer refuses: one runs only Windows, and its image cannot boot the NVMe-only others.
const REFUSED_FAMILIES: [&str; 3] = ["standardNVSv4Family", "standardEIBDSv5Family", "standardEIBSv5Family"];

pub const NOT_REPORTED: Reason = Reason::Limitation("Azure's list of sizes does not say");

type Sizes = BTreeMap<String, Size>;
/// Gives `None` where Azure's reply does not say.
type Test = Box<dyn Fn(&Size) -> Option<bool>>;

/// Something that a machine asks of its size.
struct Need {
    what: String,
    /// The field that asks for it.
    at: Origin,
    met: Test,
}

pub fn check<'f>(machine: &MachineRequest<Spec>, facts: &'f Facts, report: &mut Report) -> Option<&'f Size> {
    let (name, region) = (&machine.spec.vm_size, &machine.spec.location.value);
    let sizes = machine.look_up("VM size", name, |_| facts.sizes.get(), report)?;
    let needs = needs(machine, sizes);
    let suggestions = Suggestions { machine, sizes, facts, needs: &needs };
    let zone_exists = check_zone_exists(&suggestions, facts.size(name), report);
    let Some(size) = facts.size(name) else {
        report
            .add(&NOT_FOUND, name, format!("size {name} is not listed in {region}"))
            .about(name)
            .help(suggestions.alternatives(None));
        return None;
    };
    if size.restricted {
        let text = format!("size {name} is restricted: it is closed to this subscription in all of {region}");
        report.add(&RESTRICTED, name, text).help(suggestions.alternatives(Some(size)));
    }
    report.optional_fact(size.dimensions().ok_or(NOT_REPORTED), format_args!("that size {name} is large enough"));
    if let Some(too_small) = sizes::check_minimum::<Facts>(machine.role, name, size, report) {
        too_small.help(suggestions.alternatives(Some(size)));
    }
    if zone_exists && check_zone(&suggestions, size, report) {
        check_ultra_zone(&suggestions, size, report);
    }
    for need in &needs {
        let known = (need.met)(size).ok_or(NOT_REPORTED);
        // Most machines ask for these without saying so, and old replies never tell.
        if report.optional_fact(known, format_args!("that size {name} supports {}", need.what)) == Some(false) {
            let draft = report.add(
                &INCAPABLE,
                name,
                format!("size {name} does not support {}{}", need.what, own_architecture(need, size)),
            );
            draft.about(&need.what).related(need.at, "asked for here").help(suggestions.alternatives(Some(size)));
        }
    }
    Some(size)
}

fn own_architecture(need: &Need, size: &Size) -> String {
    let own = size.architecture().filter(|_| Architecture::parse(&need.what).is_some());
    own.map(|own| format!(", the pool's architecture; it is {}", own.name())).unwrap_or_default()
}

impl Size {
    pub fn architecture(&self) -> Option<Architecture> {
        Architecture::parse(self.capability("CpuArchitectureType")?)
    }

    pub fn lacks_ultra_in(&self, zone: &str) -> bool {
        !self.ultra_zones.is_empty() && !self.ultra_zones.iter().any(|ultra| ultra == zone)
    }

    fn has_ultra(&self) -> bool {
        !self.ultra_zones.is_empty() || self.flag("UltraSSDAvailable") == Some(true)
    }
}

pub fn wants_ultra(spec: &Spec) -> Option<Origin> {
    let disk = spec.managed_disks().map(|disk| &disk.storage_account_type).find(|kind| kind.as_str() == "UltraSSD_LRS");
    (spec.ultra_ssd_capability.value == Toggle::Enabled)
        .then_some(spec.ultra_ssd_capability.origin)
        .or(disk.map(|kind| kind.origin))
}

fn needs(machine: &MachineRequest<Spec>, sizes: &Sizes) -> Vec<Need> {
    let spec = machine.spec;
    let mut needs = Vec::new();
    let mut need = |what: &str, at: Origin, met: Test| needs.push(Need { what: what.to_owned(), at, met });
    if let Some(pool) = machine.architecture.filter(|pool| pool.is_present()) {
        let wanted = pool.value;
        need(wanted.name(), pool.origin, Box::new(move |size| size.runs(wanted)));
        let refused = |size: &Size| {
            size.family.as_ref().is_some_and(|family| REFUSED_FAMILIES.iter().any(|it| it.eq_ignore_ascii_case(family)))
        };
        need(
            "this release's boot image; the installer refuses its family",
            Origin::NOWHERE,
            Box::new(move |size| Some(!refused(size))),
        );
    }
    if let Some(kind) =
        spec.managed_disks().map(|disk| &disk.storage_account_type).find(|kind| kind.starts_with("Premium"))
    {
        need(&format!("premium disks ({})", kind.value), kind.origin, Box::new(|size| size.flag("PremiumIO")));
    }
    // A default follows the size, and so asks nothing of another.
    if spec.accelerated_networking.value && spec.accelerated_networking.is_written() {
        need(
            "accelerated networking",
            spec.accelerated_networking.origin,
            Box::new(|size| size.flag("AcceleratedNetworkingEnabled")),
        );
    }
    if let Some(at_host) = spec.security_profile.encryption_at_host.if_non_empty() {
        need("encryption at host", at_host.origin, Box::new(|size| size.flag("EncryptionAtHostSupported")));
    }
    if let count @ 1.. = spec.data_disks.len() {
        need(
            &suggest::count(count, "data disk"),
            spec.data_disks.origin,
            Box::new(move |size| Some(size.number("MaxDataDiskCount")? >= count as f64)),
        );
    }
    // Azure names the next two only on the sizes that have them. Silence means no if the reply names them anywhere.
    let confidential =
        |size: &Size| size.capability("ConfidentialComputingType").is_some_and(|kind| ["SNP", "TDX"].contains(&kind));
    if let Some(at) = wants_ultra(spec) {
        let told = sizes.values().any(Size::has_ultra);
        // The installer takes them only with a size that has zones.
        let planned = machine.is_planned();
        need(
            "Ultra disks",
            at,
            Box::new(move |size| told.then(|| size.has_ultra() && !(planned && size.zones.is_empty()))),
        );
    }
    match spec.security_type() {
        Some(kind) if kind.value == SecurityType::ConfidentialVM => {
            let told = sizes.values().any(confidential);
            need("confidential VMs", kind.origin, Box::new(move |size| told.then(|| confidential(size))));
        }
        Some(kind) => {
            let barred = move |size: &Size| size.flag("TrustedLaunchDisabled") == Some(true) || confidential(size);
            need(
                "trusted launch",
                kind.origin,
                Box::new(move |size| if barred(size) { Some(false) } else { size.boots("V2") }),
            );
        }
        None => {}
    }
    needs
}

pub struct Suggestions<'a> {
    pub machine: &'a MachineRequest<'a, Spec>,
    pub sizes: &'a Sizes,
    facts: &'a Facts,
    needs: &'a [Need],
}

impl Suggestions<'_> {
    pub fn exists(&self, zone: &Text) -> bool {
        self.sizes.values().any(|size| size.zones.contains(zone))
    }

    /// Sizes that would pass, nearest first: by name, and by dimensions where the size exists.
    pub fn alternatives(&self, like: Option<&Size>) -> String {
        let machine = self.machine;
        let mut needs = Needs::of(machine, |zone| zone.is_written() && self.exists(zone));
        // A manifest states no architecture, but its image has one.
        needs.architecture = like.filter(|_| !machine.is_planned()).and_then(Size::architecture);
        let needs_ultra = wants_ultra(machine.spec).is_some();
        let lacks_ultra = |size: &Size| match needs.zones.as_slice() {
            [] => size.zones.iter().any(|zone| size.lacks_ultra_in(zone)),
            listed => listed.iter().any(|zone| size.lacks_ultra_in(zone)),
        };
        let fitting = needs.types_that_fit(self.facts, |size| {
            // Without zones of its own, the pool would get the restricted ones too.
            let is_closed = size.restricted || needs.zones.is_empty() && !size.restricted_zones.is_empty();
            let lacks_a_need =
                needs_ultra && lacks_ultra(size) || self.needs.iter().any(|need| (need.met)(size) == Some(false));
            !is_closed && !lacks_a_need
        });
        let names = sizes::nearest(fitting, &machine.spec.vm_size, like.and_then(Size::dimensions), |_| "");
        if names.is_empty() {
            return "no size of this region has all that is asked for, in all the zones".into();
        }
        format!("sizes that fit, in all the zones: {}", suggest::list(names))
    }
}
