//! Changing a control plane on OpenStack, where a failure domain also places the root volume.

use serde_json::Value;

use super::provider_spec::DomainVolume;
use super::{FailureDomain, Spec};
use crate::error::{Result, refuse};
use crate::finding::suggest;
use crate::provider::rollout::change::{Change, ChangeContext, ChangeNotes, Changeable, UNDECIDED, at, differing};
use crate::yaml::{Field, Text};

impl Changeable for Spec {
    const LISTS_ONE_DOMAIN: bool = true;
    const PLACES_VOLUMES: bool = true;

    fn resize(now: &ChangeContext<Self>) -> Result<Vec<(String, Value)>> {
        let (change, template) = (now.change, now.template);
        let on_volume =
            change.disk_size.is_some() || volume_type(change, 0).is_some() || !change.volume_zones.is_empty();
        if on_volume && !template.root_volume.is_present() {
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

    fn spec_for_new_zone(zone: &str, now: &ChangeContext<Self>, remarks: &mut ChangeNotes) -> Option<Spec> {
        let model = now.specs_by_domain.first()?;
        let mut place = Spec { availability_zone: Text::derived(zone), ..model.clone() };
        // The judge has the words for a zone that cannot be used.
        if now.facts.compute_zones.get().is_ok_and(|zones| !zones.iter().any(|it| it.name == zone && it.available)) {
            return Some(place);
        }
        let volume = &model.root_volume;
        if volume.availability_zone.is_non_empty() && now.change.volume_zones.is_empty() {
            let found = volume_zone_for(&place.availability_zone, now, remarks)?;
            remarks.notes.push(format!("{zone} gets the volume zone {found}; --volume-zones chooses another."));
            place.root_volume.availability_zone = Text::derived(found);
        }
        let mixed = now.specs_by_domain.iter().any(|other| other.root_volume.volume_type != volume.volume_type);
        if mixed && volume_type(now.change, 0).is_none() {
            let kind = &volume.volume_type.value;
            remarks.notes.push(format!("{zone} gets the first volume type, {kind}; --volume-types chooses another."));
        }
        Some(place)
    }

    fn place_volume(place: &mut Spec, change: &Change, position: usize) {
        if let Some(zone) = at(&change.volume_zones, position) {
            place.root_volume.availability_zone = Text::derived(zone);
        }
        if let Some(kind) = volume_type(change, position) {
            place.root_volume.volume_type = Text::derived(kind);
        }
    }

    fn domains_for(specs_by_domain: &[Spec], written: &[FailureDomain]) -> Vec<FailureDomain> {
        let volume = |place: &Spec| DomainVolume {
            availability_zone: place.root_volume.availability_zone.or_absent(),
            volume_type: place.root_volume.volume_type.or_absent(),
        };
        let values = |place: &Spec| [volume(place).availability_zone, volume(place).volume_type];
        // The API server takes a volume in a domain only with both values, so a shared one may have to stay behind.
        let with_volume = written.iter().any(|domain| domain.root_volume.is_present())
            || specs_by_domain.windows(2).any(|pair| values(&pair[0]) != values(&pair[1]))
            || written.is_empty() && specs_by_domain.iter().flat_map(values).all(|value| value.is_non_empty());
        let domain = |place: &Spec| FailureDomain {
            availability_zone: place.availability_zone.or_absent(),
            root_volume: if with_volume && place.root_volume.is_present() {
                Field::derived(volume(place))
            } else {
                Field::default()
            },
        };
        specs_by_domain.iter().map(domain).collect()
    }
}

fn volume_type(change: &Change, position: usize) -> Option<&String> {
    at(&change.volume_types, position).or(change.disk_type.as_ref())
}

/// The volume zone for a new compute zone, where those in use leave no doubt. Nothing in the cloud pairs the two.
fn volume_zone_for(zone: &Text, now: &ChangeContext<Spec>, remarks: &mut ChangeNotes) -> Option<String> {
    let report = &mut *remarks.report;
    let zones = report.require_fact(now.facts.volume_zones.get(), "the volume zone for", zone)?;
    let open: Vec<&str> = zones.iter().filter(|it| it.available).map(|it| it.name.as_str()).collect();
    let pairs: Vec<(&str, &str)> =
        now.specs_by_domain.iter().map(|it| (it.availability_zone.as_str(), Spec::disk_zone(it))).collect();
    let (first_zone, first_volumes) = *pairs.first()?;
    let shared = pairs.iter().all(|(_, volumes)| *volumes == first_volumes)
        && (open.len() == 1 || pairs.iter().any(|(other, _)| *other != first_zone));
    let renamed = |(compute, volumes): &(&str, &str)| {
        (!compute.is_empty() && volumes.contains(compute)).then(|| volumes.replace(compute, zone))
    };
    let by_name = pairs
        .first()
        .and_then(renamed)
        .filter(|name| open.contains(&name.as_str()) && pairs.iter().all(|pair| renamed(pair).as_ref() == Some(name)));
    let found = shared.then(|| first_volumes.to_owned()).or(by_name);
    if found.is_none() {
        let help = format!("give --volume-zones, with one of {} for each zone", suggest::list(open));
        report
            .add(&UNDECIDED, remarks.at, format!("cannot tell which volume zone goes with {zone}"))
            .about(zone)
            .help(help);
    }
    found
}
