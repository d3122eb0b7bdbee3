//! Changing a control plane on AWS. A new zone needs a subnet like those of the zones in use.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::facts::{Facts, RouteTable, Subnet};
use super::provider_spec::{Filter, LoadBalancer, LoadBalancerKind, Reference};
use super::rules::network::{SUBNET_NOT_FOUND, subnets_of};
use super::rules::selection::Selectable;
use super::{FailureDomain, Spec};
use crate::error::Result;
use crate::finding::{Report, suggest};
use crate::openshift::{Release, Role};
use crate::provider::MachineRequest;
use crate::provider::rollout::change::{ChangeContext, ChangeNotes, Changeable, LostBalancer, UNDECIDED, differing};
use crate::yaml::{Field, List, Text};

impl Changeable for Spec {
    const LISTS_ONE_DOMAIN: bool = true;

    fn lost_balancers(old: &Spec, new: &Spec, facts: &Facts) -> Vec<LostBalancer> {
        let mut lost = Vec::new();
        for balancer in old.load_balancers.iter() {
            let Some(name) = balancer.name.if_non_empty() else { continue };
            let is_kept = new.load_balancers.iter().any(|kept| kept.name == *name);
            // Dropping the name of one that does not exist is a repair.
            if is_kept || !may_exist(balancer, facts) {
                continue;
            }
            // The installer ends the external one's name in `-ext`. Any other may be the internal one.
            let vital = new.load_balancers.is_empty() || !name.ends_with("-ext");
            lost.push(LostBalancer { name: name.value.clone(), vital });
        }
        lost
    }

    fn resize(context: &ChangeContext<Self>) -> Result<Vec<(String, Value)>> {
        let ChangeContext { change, template, .. } = context;
        let mut values = Vec::new();
        values.extend(differing("instanceType", &template.instance_type.value, change.size.clone()));

        let ebs = template.root_volume().cloned().unwrap_or_default();
        let mut disk = Vec::new();
        disk.extend(differing("volumeSize", &ebs.volume_size.value, change.disk_size));
        disk.extend(differing("volumeType", &ebs.volume_type.value, change.disk_type.clone()));
        if let Some(root) = template.root_device() {
            values.extend(disk.into_iter().map(|(key, value)| (format!("blockDevices.{root}.ebs.{key}"), value)));
        } else if change.disk_size.is_some() || change.disk_type.is_some() {
            let device = json!({"ebs": Value::from_iter(disk)});
            values.push(match template.block_devices.len() {
                0 => ("blockDevices".into(), json!([device])),
                end => (format!("blockDevices.{end}"), device),
            });
        }
        Ok(values)
    }

    /// A subnet alone also fixes the zone.
    fn zone(spec: &Spec, facts: &Facts, report: &Report) -> String {
        match spec.placement.availability_zone.if_non_empty() {
            Some(zone) => zone.value.clone(),
            None => subnets(spec, facts, report).first().map(|subnet| subnet.zone.clone()).unwrap_or_default(),
        }
    }

    fn spec_for_new_zone(zone: &str, context: &ChangeContext<Self>, notes: &mut ChangeNotes) -> Option<Spec> {
        let zone = Text::derived(zone);
        let facts = context.facts;
        // All are looked up before any is needed, so that they are asked for side by side.
        let model = find_model(context, notes.report);
        let zones = facts.zones.get();
        let all_subnets = facts.subnets.get();
        let tables = facts.route_tables.get();

        // A zone that does not exist is reported by the machine's rules.
        let is_unknown_zone = zones.is_ok_and(|zones| zones.iter().all(|known| known.name != zone.value));
        if is_unknown_zone || context.specs_by_domain.iter().all(|spec| spec.subnet.is_blank()) {
            return context.specs_by_domain.first().map(|spec| moved_to(&zone, spec));
        }
        let all_subnets = notes.report.require_fact(all_subnets, "the subnet for zone", &zone)?;
        let tables = notes.report.require_fact(tables, "the subnet for zone", &zone)?;
        let Some(model) = model else {
            let text = format!("cannot choose a subnet in {zone}, because none of the subnets in use was found");
            notes.report.add(&UNDECIDED, notes.at, text).about(&zone);
            return None;
        };

        let mut spec = moved_to(&zone, model.spec);
        let candidates =
            all_subnets.iter().filter(|subnet| subnet.zone == zone.value && is_same_kind(subnet, model.subnet, tables));
        let candidates = most_alike(candidates.collect(), model.subnet, &subnets(&spec, facts, notes.report));
        let visibility = if model.subnet.is_public(tables) { "public" } else { "private" };
        let [chosen] = candidates[..] else {
            report_no_choice(&zone, visibility, model.subnet, &candidates, notes);
            return None;
        };
        select_subnet(&mut spec, model.subnet, chosen, facts, notes.report);
        notes.notes.push(format!(
            "{} gets the {visibility} subnet {}. Make sure that the API load balancers serve that zone.",
            zone.value, chosen.id
        ));
        Some(spec)
    }

    fn domains_for(specs_by_domain: &[Spec], written: &[FailureDomain]) -> Vec<FailureDomain> {
        let share_one_subnet = specs_by_domain.windows(2).all(|specs| specs[0].subnet == specs[1].subnet);
        let subnet_is_in_template =
            share_one_subnet && !written.is_empty() && written.iter().all(|domain| domain.subnet.is_absent());
        let domain_of = |spec: &Spec| {
            let zone = &spec.placement.availability_zone;
            let FailureDomain { placement, subnet } = FailureDomain::new(zone, &spec.subnet);
            FailureDomain {
                placement: if zone.is_non_empty() { placement } else { Field::default() },
                subnet: if subnet_is_in_template || spec.subnet.is_blank() { Field::default() } else { subnet },
            }
        };
        specs_by_domain.iter().map(domain_of).collect()
    }
}

fn may_exist(balancer: &LoadBalancer, facts: &Facts) -> bool {
    let listed = match balancer.kind.value {
        LoadBalancerKind::Network => &facts.network_load_balancers,
        LoadBalancerKind::Classic => &facts.classic_load_balancers,
    };
    listed.get().ok().is_none_or(|names| names.contains(&balancer.name.value))
}

/// The failure domain or Machine that a new zone takes after.
struct Model<'a> {
    spec: &'a Spec,
    subnet: &'a Subnet,
}

/// The first whose subnet is found.
fn find_model<'a>(context: &ChangeContext<'a, Spec>, report: &Report) -> Option<Model<'a>> {
    for spec in context.specs_by_domain.iter().chain(context.machines.iter().copied()) {
        if let Some(subnet) = subnets(spec, context.facts, report).first() {
            return Some(Model { spec, subnet });
        }
    }
    None
}

fn moved_to(zone: &Text, spec: &Spec) -> Spec {
    let mut moved = spec.clone();
    moved.placement = Field::derived(spec.placement.value.clone());
    moved.placement.availability_zone = zone.clone();
    moved
}

/// The subnets that a machine could land in. What is wrong with its reference is left to the machine's rules.
fn subnets<'f>(spec: &Spec, facts: &'f Facts, report: &Report) -> Vec<&'f Subnet> {
    let request = MachineRequest {
        is_installers: false,
        role: Role::Master,
        spec,
        release: Release::NEWEST,
        architecture: None,
        creates: &BTreeSet::new(),
        pool_zones: &[],
    };
    let mut found = subnets_of(&request, facts, report);
    if let Some(zone) = spec.placement.availability_zone.if_non_empty() {
        found.retain(|subnet| subnet.zone == zone.value);
    }
    found
}

fn is_same_kind(subnet: &Subnet, model: &Subnet, tables: &[RouteTable]) -> bool {
    subnet.vpc == model.vpc && subnet.is_public(tables) == model.is_public(tables)
}

/// Narrows the candidates by each likeness that some of them have, the strongest first.
fn most_alike<'f>(mut candidates: Vec<&'f Subnet>, model: &Subnet, already_selected: &[&Subnet]) -> Vec<&'f Subnet> {
    prefer(&mut candidates, |subnet| already_selected.iter().any(|selected| selected.id == subnet.id));
    if let Some(name) = name_without_zone(model) {
        prefer(&mut candidates, |subnet| name_without_zone(subnet).as_ref() == Some(&name));
    }
    let keys = kubernetes_tag_keys(model);
    if !keys.is_empty() {
        prefer(&mut candidates, |subnet| kubernetes_tag_keys(subnet) == keys);
    }
    candidates
}

/// Keeps only the preferred candidates, if there are any.
fn prefer(candidates: &mut Vec<&Subnet>, is_preferred: impl Fn(&Subnet) -> bool) {
    if candidates.iter().any(|subnet| is_preferred(subnet)) {
        candidates.retain(|subnet| is_preferred(subnet));
    }
}

/// Names hold the zone, or end in its last letter.
fn name_without_zone(subnet: &Subnet) -> Option<String> {
    let name = subnet.tags.get("Name")?;
    let zone_letter = subnet.zone.chars().last()?;
    if name.contains(&subnet.zone) {
        return Some(name.replace(&subnet.zone, ""));
    }
    name.strip_suffix(zone_letter).map(str::to_owned)
}

fn kubernetes_tag_keys(subnet: &Subnet) -> Vec<&String> {
    subnet.tags.keys().filter(|key| key.starts_with("kubernetes.io/")).collect()
}

/// There is no candidate, or there are several.
fn report_no_choice(zone: &Text, visibility: &str, model: &Subnet, candidates: &[&Subnet], notes: &mut ChangeNotes) {
    let draft = if candidates.is_empty() {
        let text = format!("{} has no {visibility} subnet in zone {zone}", model.vpc);
        notes.report.add(&SUBNET_NOT_FOUND, notes.at, text)
    } else {
        let ids = suggest::list(candidates.iter().map(|subnet| &subnet.id));
        let text = format!("zone {zone} has several {visibility} subnets like {}: {ids}", model.id);
        notes.report.add(&UNDECIDED, notes.at, text)
    };
    let help = "to use a subnet of your own choice, add the failure domain by hand and pass it with --edited";
    draft.about(zone).help(help);
}

/// Makes a providerSpec that selects `old` select `new`: by its filters if they can be made to, or else by id.
fn select_subnet(spec: &mut Spec, old: &Subnet, new: &Subnet, facts: &Facts, report: &Report) {
    if spec.subnet.id.is_blank() {
        for filter in spec.subnet.filters.iter_mut() {
            retarget(filter, old, new);
        }
    }
    let selects_only_new = matches!(subnets(spec, facts, report)[..], [only] if only.id == new.id);
    if !selects_only_new {
        spec.subnet = Field::derived(Reference::by_id(Text::derived(&new.id)));
    }
}

/// Makes a filter that names something of `old` name the same of `new`. Wildcards and lists are left alone.
fn retarget(filter: &mut Filter, old: &Subnet, new: &Subnet) {
    if let [value] = filter.values.as_slice()
        && old.tested_value(&filter.name) == Some(value.as_str())
        && let Some(new_value) = new.tested_value(&filter.name)
    {
        filter.values = List::of([new_value.to_owned()]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const INTERNAL_ELB: (&str, &str) = ("kubernetes.io/role/internal-elb", "1");

    fn ids_most_alike(candidates: &[Subnet], model: &Subnet, already_selected: &[&Subnet]) -> Vec<String> {
        most_alike(candidates.iter().collect(), model, already_selected)
            .iter()
            .map(|subnet| subnet.id.clone())
            .collect()
    }

    fn candidates() -> [Subnet; 3] {
        [
            Subnet::example("database", "us-east-1b", &[("Name", "db-b")]),
            Subnet::example("nodes", "us-east-1b", &[("Name", "nodes-us-east-1b")]),
            Subnet::example("tagged", "us-east-1b", &[INTERNAL_ELB]),
        ]
    }

    #[test]
    fn a_like_name_counts_for_more_than_like_tags() {
        let model = |name| Subnet::example("model", "us-east-1a", &[("Name", name), INTERNAL_ELB]);
        assert_eq!(ids_most_alike(&candidates(), &model("nodes-us-east-1a"), &[]), ["nodes"]);
        assert_eq!(ids_most_alike(&candidates(), &model("db-a"), &[]), ["database"]);
        assert_eq!(ids_most_alike(&candidates(), &model("other"), &[]), ["tagged"]);
    }

    #[test]
    fn a_subnet_that_the_filters_already_select_comes_first() {
        let candidates = candidates();
        let model = Subnet::example("model", "us-east-1a", &[("Name", "nodes-us-east-1a")]);
        assert_eq!(ids_most_alike(&candidates, &model, &[&candidates[0]]), ["database"]);
    }

    #[test]
    fn without_any_likeness_all_candidates_stay() {
        let model = Subnet::example("model", "us-east-1a", &[]);
        assert_eq!(ids_most_alike(&candidates(), &model, &[]), ["database", "nodes", "tagged"]);
    }

    #[test]
    fn only_a_filter_with_the_old_subnets_own_value_is_retargeted() {
        let old = Subnet::example("old", "us-east-1a", &[("Name", "nodes-a")]);
        let new = Subnet::example("new", "us-east-1b", &[("Name", "nodes-b")]);
        let retargeted = |name: &str, value: &str| {
            let mut filter = Filter { name: Text::derived(name), values: List::of([value.to_owned()]) };
            retarget(&mut filter, &old, &new);
            filter.values[0].value.clone()
        };
        assert_eq!(retargeted("tag:Name", "nodes-a"), "nodes-b");
        assert_eq!(retargeted("availability-zone", "us-east-1a"), "us-east-1b");
        assert_eq!(retargeted("tag:Name", "nodes-*"), "nodes-*");
    }
}
