//! Changing a control plane on OpenStack, where a failure domain also places the root volume.

use std::collections::BTreeSet;

use serde_json::Value;

use super::provider_spec::{DomainVolume, RootVolume};
use super::{FailureDomain, Spec};
use crate::error::{Result, refuse};
use crate::finding::suggest;
use crate::provider::rollout::change::{Change, ChangeContext, ChangeNotes, Changeable, UNDECIDED, at, differing};
use crate::yaml::{Field, Text};

impl Changeable for Spec {
    const LISTS_ONE_DOMAIN: bool = true;
    const PLACES_VOLUMES: bool = true;

    fn resize(context: &ChangeContext<Self>) -> Result<Vec<(String, Value)>> {
        let ChangeContext { change, template, .. } = context;
        let changes_volume =
            change.disk_size.is_some() || volume_type(change, 0).is_some() || !change.volume_zones.is_empty();
        if changes_volume && !template.root_volume.is_present() {
            refuse!("the template has no `rootVolume`, so the disk comes with the flavor; change that with --type");
        }
        let values = [
            differing("flavor", &template.flavor.value, change.size.clone()),
            differing("rootVolume.diskSize", &template.root_volume.disk_size.value, change.disk_size),
        ];
        Ok(values.into_iter().flatten().collect())
    }

    fn disk_zone(spec: &Spec) -> &str {
        &spec.root_volume.availability_zone
    }

    fn spec_for_new_zone(zone: &str, context: &ChangeContext<Self>, notes: &mut ChangeNotes) -> Option<Spec> {
        let first = context.specs_by_domain.first()?;
        let mut spec = Spec { availability_zone: Text::derived(zone), ..first.clone() };
        // The check of the result reports a zone that cannot be used.
        if let Ok(zones) = context.facts.compute_zones.get()
            && !zones.iter().any(|listed| listed.name == zone && listed.available)
        {
            return Some(spec);
        }
        if first.root_volume.availability_zone.is_non_empty() && context.change.volume_zones.is_empty() {
            let volume_zone = volume_zone_for(&spec.availability_zone, context, notes)?;
            notes.notes.push(format!("{zone} gets the volume zone {volume_zone}; --volume-zones chooses another."));
            spec.root_volume.availability_zone = Text::derived(volume_zone);
        }
        let first_type = &first.root_volume.volume_type.value;
        let types_differ =
            context.specs_by_domain.iter().any(|other| other.root_volume.volume_type.value != *first_type);
        if types_differ && volume_type(context.change, 0).is_none() {
            notes
                .notes
                .push(format!("{zone} gets the first volume type, {first_type}; --volume-types chooses another."));
        }
        Some(spec)
    }

    fn place_volume(spec: &mut Spec, change: &Change, position: usize) {
        if let Some(zone) = at(&change.volume_zones, position) {
            spec.root_volume.availability_zone = Text::derived(zone);
        }
        if let Some(volume_type) = volume_type(change, position) {
            spec.root_volume.volume_type = Text::derived(volume_type);
        }
    }

    fn domains_for(specs_by_domain: &[Spec], written: &[FailureDomain]) -> Vec<FailureDomain> {
        let with_volumes = volumes_belong_in_domains(specs_by_domain, written);
        let mut domains = Vec::new();
        for spec in specs_by_domain {
            let mut domain =
                FailureDomain { availability_zone: spec.availability_zone.or_absent(), ..FailureDomain::default() };
            if with_volumes && let Some(volume) = spec.root_volume.if_present() {
                domain.root_volume = Field::derived(DomainVolume {
                    availability_zone: volume.availability_zone.or_absent(),
                    volume_type: volume.volume_type.or_absent(),
                });
            }
            domains.push(domain);
        }
        domains
    }
}

fn volume_type(change: &Change, position: usize) -> Option<&String> {
    at(&change.volume_types, position).or(change.disk_type.as_ref())
}

/// The API server takes a volume in a domain only with both its zone and its type, so one that all domains share may
/// have to stay in the template.
fn volumes_belong_in_domains(specs_by_domain: &[Spec], written: &[FailureDomain]) -> bool {
    let volumes: Vec<&RootVolume> = specs_by_domain.iter().map(|spec| &spec.root_volume.value).collect();
    let are_there_already = written.iter().any(|domain| domain.root_volume.is_present());
    let differ = volumes
        .array_windows()
        .any(|[one, next]| one.availability_zone != next.availability_zone || one.volume_type != next.volume_type);
    let are_complete =
        volumes.iter().all(|volume| volume.availability_zone.is_non_empty() && volume.volume_type.is_non_empty());
    are_there_already || differ || (written.is_empty() && are_complete)
}

/// The two zones of a failure domain.
struct Zones<'a> {
    compute: &'a str,
    volume: &'a str,
}

/// The volume zone for a new compute zone, where those in use leave no doubt. Nothing in the cloud pairs the two.
fn volume_zone_for(zone: &Text, context: &ChangeContext<Spec>, notes: &mut ChangeNotes) -> Option<String> {
    let listed = notes.report.require_fact(context.facts.volume_zones.get(), "the volume zone for", zone)?;
    let available: Vec<&str> = listed.iter().filter(|zone| zone.available).map(|zone| zone.name.as_str()).collect();
    let in_use: Vec<Zones> = context
        .specs_by_domain
        .iter()
        .map(|spec| Zones { compute: &spec.availability_zone, volume: &spec.root_volume.availability_zone })
        .collect();
    let found = shared_volume_zone(&in_use, &available).or_else(|| volume_zone_by_name(zone, &in_use, &available));
    if found.is_none() {
        let text = format!("cannot tell which volume zone goes with {zone}");
        let help = format!("give --volume-zones, with one of {} for each zone", suggest::list(available));
        notes.report.add(&UNDECIDED, notes.at, text).about(zone).help(help);
    }
    found
}

/// The volume zone that all domains use, if it already serves several compute zones or is the only one.
fn shared_volume_zone(in_use: &[Zones], available: &[&str]) -> Option<String> {
    let first = in_use.first()?;
    let is_shared = in_use.iter().all(|zones| zones.volume == first.volume);
    let serves_several = in_use.iter().any(|zones| zones.compute != first.compute);
    if is_shared && (serves_several || available.len() == 1) { Some(first.volume.to_owned()) } else { None }
}

/// Where every volume zone is named after its compute zone in one way, the available one that is so named for the new.
fn volume_zone_by_name(new_zone: &str, in_use: &[Zones], available: &[&str]) -> Option<String> {
    let mut names = BTreeSet::new();
    for zones in in_use {
        if zones.compute.is_empty() || !zones.volume.contains(zones.compute) {
            return None;
        }
        names.insert(zones.volume.replace(zones.compute, new_zone));
    }
    let name = names.pop_first()?;
    if names.is_empty() && available.contains(&name.as_str()) { Some(name) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_use<'a>(domains: &[(&'a str, &'a str)]) -> Vec<Zones<'a>> {
        domains.iter().map(|&(compute, volume)| Zones { compute, volume }).collect()
    }

    #[test]
    fn a_volume_zone_is_shared_if_it_serves_several_zones_or_is_the_only_one() {
        let one = in_use(&[("az0", "nova")]);
        let two = in_use(&[("az0", "nova"), ("az1", "nova")]);
        assert_eq!(shared_volume_zone(&two, &["nova", "other"]).unwrap(), "nova");
        assert_eq!(shared_volume_zone(&one, &["nova"]).unwrap(), "nova");
        assert_eq!(shared_volume_zone(&one, &["nova", "other"]), None);
    }

    #[test]
    fn a_volume_zone_follows_the_naming_that_all_domains_share() {
        let alike = in_use(&[("az0", "cinder-az0"), ("az1", "cinder-az1")]);
        let unlike = in_use(&[("az0", "cinder-az0"), ("az1", "ceph-az1")]);
        assert_eq!(volume_zone_by_name("az2", &alike, &["cinder-az2"]).unwrap(), "cinder-az2");
        assert_eq!(volume_zone_by_name("az2", &alike, &["cinder-az0"]), None);
        assert_eq!(volume_zone_by_name("az2", &unlike, &["cinder-az2", "ceph-az2"]), None);
    }
}
