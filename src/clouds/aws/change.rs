//! Changing a control plane on AWS. A new zone needs a subnet like those of the zones in use.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::facts::{Facts, Subnet};
use super::provider_spec::{Filter, LoadBalancer, LoadBalancerKind, Reference};
use super::rules::network::{SUBNET_NOT_FOUND, subnets_of};
use super::rules::subnets::is_public;
use super::{FailureDomain, Spec};
use crate::error::Result;
use crate::finding::{Report, suggest};
use crate::openshift::Role;
use crate::provider::MachineRequest;
use crate::provider::rollout::change::{ChangeContext, ChangeNotes, Changeable, LostBalancer, UNDECIDED, differing};
use crate::yaml::{Field, List, Text};

impl Changeable for Spec {
    const LISTS_ONE_DOMAIN: bool = true;

    /// The installer ends the external one's name in `-ext`. Any other may be the internal one.
    fn lost_balancers(old: &Spec, new: &Spec, facts: &Facts) -> Vec<LostBalancer> {
        let is_kept = |it: &LoadBalancer| new.load_balancers.iter().any(|kept| kept.name.value == it.name.value);
        // Dropping the name of one that does not exist is a repair.
        let may_exist = |it: &LoadBalancer| {
            let is_network = matches!(it.kind.value, LoadBalancerKind::Network);
            let listed = if is_network { &facts.network_load_balancers } else { &facts.classic_load_balancers };
            listed.get().map_or(true, |names| names.contains(&it.name.value))
        };
        let lost = old.load_balancers.iter().filter(|it| it.name.is_non_empty() && !is_kept(it) && may_exist(it));
        let vital = |name: &str| new.load_balancers.is_empty() || !name.ends_with("-ext");
        lost.map(|it| LostBalancer { name: it.name.value.clone(), vital: vital(&it.name.value) }).collect()
    }

    fn resize(now: &ChangeContext<Self>) -> Result<Vec<(String, Value)>> {
        let (change, devices) = (now.change, &now.template.block_devices);
        let ebs = now.template.root_volume().cloned().unwrap_or_default();
        let size = differing("volumeSize", &ebs.volume_size.value, change.disk_size);
        let disk = size.into_iter().chain(differing("volumeType", &ebs.volume_type.value, change.disk_type.clone()));
        let mut values =
            Vec::from_iter(differing("instanceType", &now.template.instance_type.value, change.size.clone()));
        if let Some(root) = now.template.root_device() {
            values.extend(disk.map(|(key, value)| (format!("blockDevices.{root}.ebs.{key}"), value)));
        } else if change.disk_size.is_some() || change.disk_type.is_some() {
            let device = json!({"ebs": disk.collect::<Value>()});
            values.push(match devices.len() {
                0 => ("blockDevices".into(), json!([device])),
                end => (format!("blockDevices.{end}"), device),
            });
        }
        Ok(values)
    }

    /// A subnet alone also fixes the zone.
    fn zone(spec: &Spec, facts: &Facts, report: &Report) -> String {
        let named = spec.placement.availability_zone.if_non_empty().map(|zone| zone.value.clone());
        named.or_else(|| Some(subnets(spec, facts, report).first()?.zone.clone())).unwrap_or_default()
    }

    fn spec_for_new_zone(zone: &str, now: &ChangeContext<Self>, remarks: &mut ChangeNotes) -> Option<Spec> {
        let (zone, facts, report) = (Text::derived(zone), now.facts, &mut *remarks.report);
        let moved = |model: &Spec| {
            let mut place = model.clone();
            place.placement = Field::derived(model.placement.value.clone());
            place.placement.availability_zone = zone.clone();
            place
        };
        let known = now.specs_by_domain.iter().chain(now.machines.iter().copied());
        let model = known.into_iter().find_map(|spec| Some((spec, *subnets(spec, facts, report).first()?)));
        let exists = facts.zones.get().map_or(true, |zones| zones.iter().any(|it| it.name == zone.value));
        let (all, tables) = (facts.subnets.get(), facts.route_tables.get());
        if !exists || now.specs_by_domain.iter().all(|place| place.subnet.is_blank()) {
            // The judge has the words for a zone that does not exist.
            return now.specs_by_domain.first().map(moved);
        }
        let (all, tables) =
            report.require_fact(all.and_then(|all| Ok((all, tables?))), "the subnet for zone", &zone)?;
        let Some((model, like)) = model else {
            let text = format!("cannot choose a subnet in {zone}, because none of the subnets in use was found");
            report.add(&UNDECIDED, remarks.at, text).about(&zone);
            return None;
        };
        let public = is_public(like, tables);
        let fits = |it: &&Subnet| it.zone == zone.value && it.vpc == like.vpc && is_public(it, tables) == public;
        let mut place = moved(model);
        let candidates = most_alike(all.iter().filter(fits).collect(), like, &subnets(&place, facts, report));
        let kind = if public { "public" } else { "private" };
        let [chosen] = candidates.as_slice() else {
            let (rule, text) = match candidates.len() {
                0 => (&SUBNET_NOT_FOUND, format!("{} has no {kind} subnet in zone {zone}", like.vpc)),
                _ => {
                    let ids = suggest::list(candidates.iter().map(|it| &it.id));
                    (&UNDECIDED, format!("zone {zone} has several {kind} subnets like {}: {ids}", like.id))
                }
            };
            let help = "to use a subnet of your own choice, add the failure domain by hand and pass it with --edited";
            report.add(rule, remarks.at, text).about(&zone).help(help);
            return None;
        };
        if model.subnet.id.is_blank() {
            place.subnet.filters.iter_mut().for_each(|filter| retarget(filter, like, chosen));
        }
        if !subnets(&place, facts, report).iter().map(|it| &it.id).eq([&chosen.id]) {
            place.subnet = Field::derived(Reference::by_id(Text::derived(&chosen.id)));
        }
        let (zone, id) = (&zone.value, &chosen.id);
        remarks.notes.push(format!(
            "{zone} gets the {kind} subnet {id}. Make sure that the API load balancers serve that zone."
        ));
        Some(place)
    }

    fn domains_for(specs_by_domain: &[Spec], written: &[FailureDomain]) -> Vec<FailureDomain> {
        let one_subnet = specs_by_domain.windows(2).all(|pair| pair[0].subnet == pair[1].subnet);
        let in_template = one_subnet && !written.is_empty() && written.iter().all(|it| it.subnet.is_absent());
        let domain = |place: &Spec| {
            let zone = &place.placement.availability_zone;
            let FailureDomain { placement, subnet } = FailureDomain::new(zone, &place.subnet);
            FailureDomain {
                placement: if zone.is_non_empty() { placement } else { Field::default() },
                subnet: if in_template || place.subnet.is_blank() { Field::default() } else { subnet },
            }
        };
        specs_by_domain.iter().map(domain).collect()
    }
}

/// The subnets that a machine could land in. What is wrong with its reference is left to the judge.
fn subnets<'f>(spec: &Spec, facts: &'f Facts, report: &Report) -> Vec<&'f Subnet> {
    let request =
        MachineRequest { role: Role::Master, spec, architecture: None, creates: &BTreeSet::new(), pool_zones: &[] };
    let mut found = subnets_of(&request, facts, &mut Report::new(report.subject));
    found.retain(|subnet| spec.placement.availability_zone.if_non_empty().is_none_or(|zone| zone.value == subnet.zone));
    found
}

/// Narrows the candidates by each sign of kinship that some of them show, the strongest first.
fn most_alike<'f>(mut candidates: Vec<&'f Subnet>, like: &Subnet, already_selected: &[&Subnet]) -> Vec<&'f Subnet> {
    // Names end in the zone, or in its last letters.
    let stem = |subnet: &Subnet| {
        let name = subnet.tags.get("Name")?;
        let letter = subnet.zone.chars().last()?;
        let without_zone = name.contains(&subnet.zone).then(|| name.replace(&subnet.zone, ""));
        without_zone.or_else(|| name.strip_suffix(letter).map(str::to_owned))
    };
    let owners = |subnet: &Subnet| -> Vec<String> {
        subnet.tags.keys().filter(|key| key.starts_with("kubernetes.io/")).cloned().collect()
    };
    let signs: [&dyn Fn(&Subnet) -> bool; 3] = [
        &|it| already_selected.iter().any(|selected| selected.id == it.id),
        &|it| stem(it).is_some() && stem(it) == stem(like),
        &|it| !owners(it).is_empty() && owners(it) == owners(like),
    ];
    for sign in signs {
        if candidates.iter().any(|it| sign(it)) {
            candidates.retain(|it| sign(it));
        }
    }
    candidates
}

/// Makes a filter that names something of `old` name the same of `new`. Wildcards and lists are left alone.
fn retarget(filter: &mut Filter, old: &Subnet, new: &Subnet) {
    let tested = |subnet: &Subnet| match filter.name.as_str() {
        "subnet-id" => Some(subnet.id.clone()),
        "availability-zone" | "availabilityZone" => Some(subnet.zone.clone()),
        other => subnet.tags.get(other.strip_prefix("tag:")?).cloned(),
    };
    if let (Some(old), Some(new), [value]) = (tested(old), tested(new), filter.values.as_slice())
        && value.value == old
    {
        filter.values = List::of([new]);
    }
}
