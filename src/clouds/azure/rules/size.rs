//! VM sizes: whether the subscription may use them, where, and for what.

use std::collections::BTreeMap;

use super::features::{self, Feature, RequiredFeature, ultra_asked_at};
use super::zone::{check_ultra_zone, check_zone, check_zone_exists};
use crate::clouds::azure::Spec;
use crate::clouds::azure::facts::{Facts, Size};
use crate::finding::{Reason, Report, rules, suggest};
use crate::provider::sizes::{self, Needs};
use crate::provider::{MachineRequest, MachineType};
use crate::yaml::Text;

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
        finds: "A size that lacks what is asked of it: the architecture, premium or Ultra disks, accelerated networking, encryption at host, trusted launch, confidential computing, spot, or room for an ephemeral OS disk.",
        breaks: "The VM is never created, or cannot run the release.",
        fix: "Use a size that the message suggests, or drop the feature.",
    }
}

pub const NOT_REPORTED: Reason = Reason::Limitation("Azure's list of sizes does not say");

pub fn check<'f>(machine: &MachineRequest<Spec>, facts: &'f Facts, report: &mut Report) -> Option<&'f Size> {
    let name = &machine.spec.vm_size;
    let region = &machine.spec.location.value;
    let sizes = machine.look_up("VM size", name, |_| facts.sizes.get(), report)?;
    let suggestions = Suggestions { machine, sizes, facts, features: features::required(machine, sizes) };
    let zone_exists = check_zone_exists(&suggestions, facts.size(name), report);
    let Some(size) = facts.size(name) else {
        let not_found = report.add(&NOT_FOUND, name, format!("size {name} is not listed in {region}"));
        sizes::mend_swap(name, facts, not_found.about(name).help(suggestions.alternatives(None)));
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
    if zone_exists {
        let is_offered = check_zone(&suggestions, size, report);
        if is_offered {
            check_ultra_zone(&suggestions, size, report);
        }
    }
    check_features(&suggestions, size, report);
    Some(size)
}

fn check_features(suggestions: &Suggestions, size: &Size, report: &mut Report) {
    let name = &suggestions.machine.spec.vm_size;
    for required in &suggestions.features {
        let feature = &required.feature;
        let is_supported = required.is_supported_by(size).ok_or(NOT_REPORTED);
        // Most machines ask for these without saying so, and old replies never tell.
        if report.optional_fact(is_supported, format_args!("that size {name} supports {feature}")) != Some(false) {
            continue;
        }
        let mut text = format!("size {name} does not support {feature}");
        if let Feature::Architecture(_) = feature
            && let Some(own) = size.architecture()
        {
            text += &format!(", the pool's architecture; it is {}", own.name());
        }
        report
            .add(&INCAPABLE, name, text)
            .about(feature)
            .related(required.at, "asked for here")
            .help(suggestions.alternatives(Some(size)));
    }
}

/// A machine and the sizes of its region, from which other sizes are suggested.
pub struct Suggestions<'a> {
    pub machine: &'a MachineRequest<'a, Spec>,
    pub sizes: &'a BTreeMap<String, Size>,
    facts: &'a Facts,
    features: Vec<RequiredFeature<'a>>,
}

impl Suggestions<'_> {
    pub fn region_has_zone(&self, zone: &Text) -> bool {
        self.sizes.values().any(|size| size.zones.contains(zone))
    }

    /// Sizes that would pass, nearest first: by name, and by dimensions where the size exists.
    pub fn alternatives(&self, like: Option<&Size>) -> String {
        let machine = self.machine;
        let mut needs = Needs::of(machine, |zone| zone.is_written() && self.region_has_zone(zone));
        // A manifest states no architecture, but its image has one.
        needs.architecture = if machine.is_planned() { None } else { like.and_then(Size::architecture) };
        needs.has_gpu = like.and_then(Size::has_gpu);
        let needs_ultra = ultra_asked_at(machine.spec).is_some();
        let lacks_ultra = |size: &Size| match needs.zones.as_slice() {
            _ if !needs_ultra => false,
            [] => size.zones.iter().any(|zone| size.lacks_ultra_in(zone)),
            listed => listed.iter().any(|zone| size.lacks_ultra_in(zone)),
        };
        let fitting = needs.types_that_fit(self.facts, |size| {
            // Without zones of its own, the pool would get the restricted ones too.
            let is_closed = size.restricted || (needs.zones.is_empty() && !size.restricted_zones.is_empty());
            let lacks_feature = self.features.iter().any(|feature| feature.is_supported_by(size) == Some(false));
            !is_closed && !lacks_feature && !lacks_ultra(size)
        });
        let names = sizes::nearest(fitting, &machine.spec.vm_size, like.and_then(Size::dimensions), |_| "");
        if names.is_empty() {
            return "no size of this region has all that is asked for, in all the zones".into();
        }
        format!("sizes that fit, in all the zones: {}", suggest::list(names))
    }
}
