//! Holds each set against what its cluster, or the cluster's other definitions, say.

mod infra_ids;

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Context;
use super::membership::Member;
use super::summary::ObjectSummary;
use crate::clouds::on_cloud;
use crate::finding::{Finding, Rule, Severity, rules, suggest};
use crate::openshift::Kind;
use crate::openshift::cluster::{Payload, RunningCluster};
use crate::openshift::machine_api::SET_LABEL;
use crate::provider::Cloud;
use crate::provider::ties::{Aspect, Tie, Ties};
use crate::yaml::{FieldPath, Location};

rules! {
    INFRA_ID = Warning "cluster-infra-id" {
        finds: "A set that is labelled with another infra ID than its cluster's, or with one that is a slip away from another cluster's.",
        breaks: "Its instances are tagged for no cluster: load balancers and health checks miss them, and a destroy leaves them running.",
        fix: "Use the cluster's `status.infrastructureName`, in the labels and in the selector.",
    }
    PLACE = Warning "cluster-place" {
        finds: "A set on another cloud, or in another region, than its cluster. An error if the cluster itself says that it is on another cloud.",
        breaks: "The controller cannot make the machine, or its Node is never initialised.",
        fix: "Use the cluster's own.",
    }
    NETWORK = Warning "cluster-network" {
        finds: "A set that is on none of its control plane's networks.",
        breaks: "Unless the networks are joined, its machines never get their Ignition config.",
        fix: "Use a subnet of the cluster's network, or suppress this if the networks are joined.",
    }
    ARCHITECTURE = Warning "cluster-architecture" {
        finds: "A set of another architecture than its control plane. An error if the cluster says that its release is for another one alone, and nothing if that is for all.",
        breaks: "On a single-architecture release, its machines boot and never join.",
        fix: "Run `oc adm upgrade --to-multi-arch` first; then suppress this.",
    }
    API_BALANCER = Warning "cluster-api-load-balancer" {
        finds: "Workers that join a load balancer of the control plane.",
        breaks: "They count as unhealthy targets of the API, and may not reach it through a load balancer that they are behind.",
        fix: "Remove it from the set.",
    }
}

/// The values that a cluster has of one aspect, each with the first definition that shows it.
type Usual<'o> = BTreeMap<&'o str, Member<'o>>;

pub(super) fn check(objects: &[ObjectSummary], witnesses: &[ObjectSummary], context: &Context) -> Vec<Finding> {
    let mut members = Vec::with_capacity(witnesses.len() + objects.len());
    members.extend(witnesses.iter().filter_map(Member::witness).chain(objects.iter().filter_map(Member::of)));
    let told = context.running.as_deref().cloned().unwrap_or_default();
    let mut findings = Vec::new();
    for (infra_id, mut members) in infra_ids::sort(&members, context, &mut findings) {
        // On another cloud or in another region, all else differs as a matter of course.
        findings.extend(take_strangers(Aspect::Cloud, &mut members, &told, context));
        members.sort_by_key(|member| member.object.platform);
        for of_one_cloud in members.chunk_by(|a, b| a.object.platform == b.object.platform) {
            let mut members = of_one_cloud.to_vec();
            findings.extend(take_strangers(Aspect::Region, &mut members, &told, context));
            findings.extend(other_architectures(&members, told.payload));
            findings.extend(behind_the_api(infra_id, &members));
            findings.extend(take_strangers(Aspect::Network, &mut members, &told, context));
        }
    }
    findings
}

/// A network that another rule has faulted, as one that does not exist, is not told of twice.
pub(super) fn drop_faulted_networks(findings: &mut Vec<Finding>, others: &[Finding]) {
    let place = |at: &Location| (at.file.clone(), at.line, at.column);
    let networks = findings.iter().filter(|finding| *finding.rule == NETWORK);
    let mut unfaulted: HashMap<_, FieldPath> =
        networks.filter_map(|finding| finding.location.as_ref()).map(|at| (place(at), at.field.clone())).collect();
    for at in others.iter().filter_map(|other| other.location.as_ref()) {
        if unfaulted.get(&place(at)).is_some_and(|field| at.field.starts_with(field)) {
            unfaulted.remove(&place(at));
        }
    }
    let is_faulted = |at: &Location| !unfaulted.contains_key(&place(at));
    findings.retain(|finding| *finding.rule != NETWORK || !finding.location.as_ref().is_some_and(is_faulted));
}

/// A Machine that has a set would only repeat what is said of that.
fn is_held(member: Member) -> bool {
    let stands_alone = !member.is_of_control_plane() && member.object.labels.get(SET_LABEL).is_none();
    !member.is_witness && (member.object.kind != Kind::Machine || stands_alone)
}

fn of_control_plane<'o>(aspect: Aspect, members: &[Member<'o>]) -> Usual<'o> {
    let masters = members.iter().rev().filter(|member| member.is_of_control_plane());
    masters.flat_map(|member| member.values(aspect).map(|value| (value, *member))).collect()
}

/// The values that more than half of the members have.
fn of_most<'o>(aspect: Aspect, members: &[Member<'o>]) -> Usual<'o> {
    let mut counts: HashMap<&str, (Member, usize)> = HashMap::new();
    let mut known = 0;
    for member in members {
        known += usize::from(member.values(aspect).next().is_some());
        member.values(aspect).for_each(|value| counts.entry(value).or_insert((*member, 0)).1 += 1);
    }
    counts.into_iter().filter(|(_, (_, count))| count * 2 > known).map(|(value, (first, _))| (value, first)).collect()
}

/// Takes out the members that are somewhere else than their cluster, and returns the finding about each.
fn take_strangers(aspect: Aspect, members: &mut Vec<Member>, told: &RunningCluster, context: &Context) -> Vec<Finding> {
    let (rule, noun, said): (&'static Rule, _, _) = match aspect {
        Aspect::Cloud => (&PLACE, "cloud", told.platform.map(|platform| platform.name())),
        Aspect::Region => (&PLACE, "region", told.region.as_deref()),
        _ => (&NETWORK, "network", None),
    };
    if said.is_none() && members.windows(2).all(|pair| pair[0].values(aspect).eq(pair[1].values(aspect))) {
        return Vec::new();
    }
    let mut usual = of_control_plane(aspect, members);
    // Samples in separate folders often share a made-up infra ID.
    let is_together = |pair: &[Member]| {
        pair[0].object.folder() == pair[1].object.folder() && pair[0].object.bundle == pair[1].object.bundle
    };
    if usual.is_empty() && (context.is_one_cluster || members.windows(2).all(is_together)) {
        usual = of_most(aspect, members);
    }
    let names: HashSet<&str> = usual.keys().map(|value| Tie::without_holder(value)).collect();
    // Where either leaves out the holder, the name alone decides.
    let is_usual = |own: &str| {
        let name = Tie::without_holder(own);
        usual.contains_key(own) || usual.contains_key(name) || (own == name && names.contains(name))
    };
    let finding = |member: &Member| {
        let own = member.values(aspect).next().filter(|_| is_held(*member))?;
        let at = || Some(member.place_of(aspect, own));
        if let Some(said) = said {
            let text = || format!("the {noun} is {own} here, and {said} in the cluster's Infrastructure");
            let severity = if aspect == Aspect::Cloud { Severity::Error } else { rule.severity };
            return (own != said).then(|| Finding { severity, ..Finding::new(rule, at(), text()) });
        }
        let (value, witness) = usual.first_key_value().filter(|_| !member.values(aspect).any(is_usual))?;
        let text = format!("the {noun} is {own} here, and {} in {}", suggest::list(usual.keys()), witness.describe());
        Some(Finding {
            related: vec![(witness.place_of(aspect, value), "the cluster's".into())],
            ..Finding::new(rule, at(), text)
        })
    };
    let mut findings = Vec::new();
    members.retain(|member| finding(member).map(|found| findings.push(found)).is_none());
    findings
}

fn other_architectures<'a>(members: &'a [Member], payload: Option<Payload>) -> impl Iterator<Item = Finding> + 'a {
    let aspect = Aspect::Architecture;
    let usual = of_control_plane(aspect, members);
    members.iter().filter(|member| is_held(**member)).filter_map(move |member| {
        let own = member.values(aspect).next()?;
        let finding = |text: String| Finding::new(&ARCHITECTURE, Some(member.place_of(aspect, own)), text);
        match payload {
            Some(Payload::Only(only)) if only.name() != own => {
                let text = format!("the type is {own}, and the cluster's release is for {} alone", only.name());
                Some(Finding {
                    severity: Severity::Error,
                    ..finding(text).with_help("`oc adm upgrade --to-multi-arch` changes that")
                })
            }
            Some(_) => None,
            None => {
                let (value, master) = usual.first_key_value().filter(|_| !usual.contains_key(own))?;
                let text = format!(
                    "the type is {own} and the control plane's is {value}, which takes the multi-architecture release"
                );
                let related = vec![(master.place_of(aspect, value), "the control plane's".into())];
                Some(Finding { related, ..finding(text).with_help("suppress this if the cluster runs it") })
            }
        }
    })
}

/// The control plane is seldom in Git, so the installer's names count too.
fn behind_the_api(infra_id: &str, members: &[Member]) -> Vec<Finding> {
    let aspect = Aspect::LoadBalancer;
    let of_masters = of_control_plane(aspect, members);
    let mut findings = Vec::new();
    for member in members.iter().filter(|member| is_held(**member) && !member.is_of_control_plane()) {
        let endings = member
            .object
            .platform
            .map_or(&[][..], |platform| on_cloud!(platform, C => <C as Cloud>::Spec::API_BALANCERS));
        let is_apis = |name: &&str| {
            of_masters.contains_key(name) || name.strip_prefix(infra_id).is_some_and(|ending| endings.contains(&ending))
        };
        for name in member.values(aspect).filter(is_apis) {
            let text = format!("load balancer {name:?} is the control plane's, and these workers would join it");
            let related =
                of_masters.get(name).map(|master| (master.place_of(aspect, name), "the control plane's".into()));
            findings.push(Finding {
                related: related.into_iter().collect(),
                ..Finding::new(&API_BALANCER, Some(member.place_of(aspect, name)), text)
            });
        }
    }
    findings
}
